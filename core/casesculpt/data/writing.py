"""Write tables so that nothing is lost: atomically, and with text that stays text."""

import csv
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from secrets import token_hex
from typing import Any

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.data.formulas import guard
from casesculpt.data.table import Table
from casesculpt.data.workbooks import spell
from casesculpt.errors import InputError
from casesculpt.work import checkpoint

Destination = str | os.PathLike[str]

SUFFIXES = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t", ".xlsx": None}
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LETTERS = 1_048_576, 16_384, 32_767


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
        if not final.parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {final.parent}.")
        temporary.touch(exist_ok=False)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if final.exists():
            shutil.copymode(final, temporary)
        os.replace(temporary, final)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. Nothing was changed."
        ) from error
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


def _identity(file: Destination | int) -> object:
    place = file if isinstance(file, int) else os.path.realpath(os.path.expanduser(file))
    try:
        status = os.stat(place)
    except OSError:
        return place
    return status.st_dev, status.st_ino


def require_table_suffix(path: Destination) -> str:
    """Lets a command refuse a name before it starts on long work."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path} cannot be written as a table: its name must end in .csv, .tsv or .xlsx.")
    return suffix


def write_rows(table: Table, ids: Iterable[int] | Ints, path: Destination) -> None:
    """These rows as they came, with every column and spelling."""
    chosen = table.take(ids)
    rows = (
        row for start in range(0, len(chosen), 2000) for row in chosen.take(slice(start, start + 2000)).rows()
    )
    write_table(path, table.headers if table.has_header else None, rows, table)


def write_table(
    path: Destination,
    headers: Sequence[str] | None,
    rows: Iterable[Sequence[Any]],
    like: Table | None = None,
    decimal: str = ".",
) -> None:
    """Cells are text or numbers; None and NaN are left empty.

    Beside cells copied from the table `like`, numbers take its separator and its `decimal` mark.
    """
    if decimal != "." and SUFFIXES[require_table_suffix(path)]:
        rows = (
            [str(cell).replace(".", decimal) if type(cell) is float else cell for cell in row]
            for row in _plain(rows)
        )
    # Semicolons stay, since they tell a spreadsheet, and us, that a comma in a number marks decimals.
    _write(path, headers, rows, ";" if like is not None and like.separator == ";" else ",")


def _write(
    path: Destination, headers: Sequence[str] | None, rows: Iterable[Sequence[Any]], comma: str
) -> None:
    separator = SUFFIXES[require_table_suffix(path)]
    with replacing(path) as temporary:
        if separator is None:
            temporary.write_bytes(_workbook(headers, list(_plain(rows))))
            return
        with temporary.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            writer = csv.writer(
                stream, delimiter=comma if separator == "," else separator, lineterminator="\n"
            )
            if headers is not None:
                writer.writerow([guard(str(header)) for header in headers])
            for row in _plain(rows):
                writer.writerow([guard(cell) if isinstance(cell, str) else cell for cell in row])


def _plain(rows: Iterable[Sequence[Any]]) -> Iterator[list[str | float]]:
    for number, row in enumerate(rows):
        if number % 500 == 0:
            checkpoint()
        yield [_one_line_end(cell) if isinstance(cell, str) else _plain_cell(cell) for cell in row]


def _one_line_end(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _plain_cell(cell: Any) -> str | float:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if cell is None or cell != cell:
        return ""
    return cell if type(cell) in (int, float) and abs(cell) != np.inf else str(cell)


def _as_number(cell: str | float) -> float | None:
    """The number, if a spreadsheet would give back the very same spelling."""
    if not isinstance(cell, str):
        return cell
    with suppress(ValueError):
        if np.isfinite(value := float(cell)) and spell(float(f"{value:.15g}")) == cell:
            return value
    return None


def _is_respelled(cell: str | float) -> bool:
    with suppress(ValueError):
        return bool(np.isfinite(float(cell))) and _as_number(cell) is None
    return False


def _workbook(headers: Sequence[str] | None, rows: list[list[str | float]]) -> bytes:
    from xlsxwriter import Workbook

    width = max(map(len, [headers or (), *rows]))
    if len(rows) + (headers is not None) > _SHEET_ROWS or width > _SHEET_COLUMNS:
        raise InputError(
            f"A sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns. Save this as CSV."
        )
    # A column is never part numbers and part text that looks like numbers: sums would skip the text.
    as_text = {index for row in _plain(rows) for index, cell in enumerate(row) if _is_respelled(cell)}
    buffer = BytesIO()
    with Workbook(buffer, {"in_memory": True}) as workbook:
        sheet, bold = workbook.add_worksheet(), workbook.add_format({"bold": True})
        for index, header in enumerate(headers or ()):
            sheet.write_string(0, index, str(header), bold)
        sheet.freeze_panes(int(headers is not None), 0)
        for place, row in enumerate(_plain(rows), int(headers is not None)):
            for index, cell in enumerate(row):
                number = None if index in as_text and isinstance(cell, str) else _as_number(cell)
                if number is not None:
                    sheet.write_number(place, index, number)
                elif len(str(cell)) > _CELL_LETTERS:
                    raise InputError(f"Row {place + 1:,} has a cell too long for a sheet. Save this as CSV.")
                elif cell:
                    sheet.write_string(place, index, cell)
    return buffer.getvalue()
