"""Write tables so that nothing is lost: atomically, and with text that stays text."""

import csv
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.errors import InputError, cause_of
from casesculpt.files.cells import LETTERS
from casesculpt.files.formulas import guard
from casesculpt.files.table import Table
from casesculpt.work import checkpoint

Destination = str | os.PathLike[str]

SUFFIXES = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t", ".xlsx": None}


@contextmanager
def replacing(path: Destination) -> Iterator[Path]:
    """Yields a temporary path with the same suffix, which takes `path`'s place if all goes well."""
    final = Path(os.path.realpath(os.path.expanduser(path)))
    temporary = final.parent / f".{final.stem[:40]}-{token_hex(4)}{Path(path).suffix}"
    try:
        if final.exists() and not final.is_file():
            raise InputError(f"{path} cannot be written: it is a folder or a device, not a file.")
        if final.exists() and not os.access(final, os.W_OK):
            raise InputError(f"{path} cannot be written: it is read-only.")
        _require_folder(path)
        temporary.touch(exist_ok=False)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if final.exists():
            shutil.copymode(final, temporary)
        os.replace(temporary, final)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {cause_of(error)}. Nothing was changed.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def require_separate(outputs: Iterable[Destination | None], inputs: Iterable[Destination | None]) -> None:
    """No output may replace an input, or another output. The input "-" is standard input."""
    taken = {_identity(0 if source == "-" else source): "is being read" for source in inputs if source}
    for path in filter(None, outputs):
        if clash := taken.get(identity := _identity(path)):
            raise InputError(f"{path} {clash}, and would be overwritten. Choose another name.")
        taken[identity] = "is another output too"
        _require_folder(path)  # Now, and not after long work.


def _require_folder(path: Destination) -> None:
    folder = os.path.dirname(final := os.path.realpath(os.path.expanduser(path)))
    if not os.path.isdir(folder):
        raise InputError(f"{path} cannot be written: there is no folder {folder}.")
    if not (os.access(folder, os.W_OK) or os.path.isdir(final)):
        raise InputError(f"{path} cannot be written: the folder {folder} is read-only.")


def _identity(file: Destination | int) -> object:
    place = file if isinstance(file, int) else os.path.normcase(os.path.realpath(os.path.expanduser(file)))
    try:
        status = os.stat(place)
    except OSError:
        return place
    return (status.st_dev, status.st_ino) if status.st_ino else place  # Some network drives number no file.


def require_table_suffix(path: Destination) -> str:
    """Lets a command refuse a name before it starts on long work."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path} cannot be written as a table: its name must end in .csv, .tsv or .xlsx.")
    return suffix


def write_rows(table: Table, ids: Iterable[int] | Ints, path: Destination) -> None:
    """These rows as they came, with every column and spelling."""
    table = table.as_it_came()
    if not table.headers:
        raise InputError(f"{table.name} has only vectors. Write the kept vectors (--out-vectors FILE.npy).")
    write_table(path, table.headers if table.has_header else None, cells_for(path, table.take(ids)), table)


def cells_for(path: Destination, table: Table) -> Iterator[list[Any]]:
    """The rows as they go into this file: a sheet gets back the types that a sheet gave."""
    is_sheet = SUFFIXES[require_table_suffix(path)] is None
    return (table if is_sheet else replace(table, cell_types=[])).as_it_came().values()


def write_table(
    path: Destination,
    headers: Sequence[str] | None,
    rows: Iterable[Sequence[Any]],
    like: Table | None = None,
    decimal: str = ".",
) -> None:
    """None and NaN are left empty.

    Beside cells copied from the table `like`, numbers take its separator and its `decimal` mark.
    """
    separator, plain = SUFFIXES[require_table_suffix(path)], _plain(rows)
    with replacing(path) as temporary:
        if separator is None:
            from casesculpt.files.sheet_writing import workbook_of

            temporary.write_bytes(workbook_of(headers, list(plain), is_typed=bool(like and like.cell_types)))
            return
        if decimal != ".":
            plain = (
                [str(cell).replace(".", decimal) if type(cell) is float else cell for cell in row]
                for row in plain
            )
        # Semicolons stay, since they tell a spreadsheet, and us, that a comma in a number marks decimals.
        if separator == "," and like is not None and like.separator == ";":
            separator = ";"
        _write_text(temporary, chain([] if headers is None else [list(map(str, headers))], plain), separator)


def _write_text(path: Path, rows: Iterable[Sequence[Any]], separator: str) -> None:
    """Excel takes UTF-8 for the local code page unless it starts with a mark, which ASCII can do without."""
    with TemporaryFile("w+", encoding="utf-8", errors="replace", newline="", dir=path.parent) as text:
        guarded = ([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows(guarded)
        text.seek(0)
        is_ascii = all(block.isascii() for block in iter(lambda: text.read(1 << 20), ""))
        text.seek(0)
        with path.open("w", encoding="utf-8" if is_ascii else "utf-8-sig", newline="") as stream:
            shutil.copyfileobj(text, stream)


def _plain(rows: Iterable[Sequence[Any]]) -> Iterator[list[Any]]:
    for number, row in enumerate(rows):
        if number % 500 == 0:
            checkpoint()
        yield [_plain_cell(cell) for cell in row]


def _plain_cell(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n").replace("\r", "\n") if "\r" in cell else cell
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if cell is None or cell != cell:
        return ""
    return cell if type(cell) in LETTERS and cell not in (np.inf, -np.inf) else str(cell)
