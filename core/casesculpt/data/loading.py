"""The one way in: files, pasted text, streams, arrays and built-in sets."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from difflib import get_close_matches
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from casesculpt.data.catalogue import BUILT_IN, find_built_in
from casesculpt.data.dataset import Dataset, interpret
from casesculpt.errors import InputError, cause_of
from casesculpt.files.arff import is_arff, read_arff
from casesculpt.files.cells import pack
from casesculpt.files.containers import (
    ZIP,
    archived,
    archived_tables,
    require_readable,
    unpacked,
)
from casesculpt.files.delimited import read_delimited
from casesculpt.files.libsvm import is_libsvm, read_libsvm
from casesculpt.files.limits import require_bytes, require_shape
from casesculpt.files.options import NO_CLASS, ImportOptions
from casesculpt.files.orange import orange_dialect, read_orange
from casesculpt.files.recognising import is_workspace
from casesculpt.files.table import Table
from casesculpt.files.text import BLOCK, Text
from casesculpt.files.trimming import LONGEST_FOOTER, without_footer, without_padding
from casesculpt.files.workbooks import is_workbook, list_sheets, read_workbook
from casesculpt.work import checkpoint

Source = str | os.PathLike[str]

_HELD_BACK = 2 * LONGEST_FOOTER  # So that a footer is always in the last chunk, under some rows of data.
_DEEPEST_PACKING = 3


def load(
    source: Source, target: str | int | None = None, options: ImportOptions | None = None, **choices: Any
) -> Dataset:
    """Read a file or a built-in set.

    `choices` are fields of `ImportOptions` or, for a generated set, its controls (`size`, `seed`, …).
    """
    known = {field.name for field in fields(ImportOptions)}
    controls = {name: choices.pop(name) for name in list(choices) if name not in known}
    options = replace(options or ImportOptions(), **choices)
    if target is not None:
        options = replace(options, target=target)
    place = locate(source)
    return interpret(_read(place, options, controls), options, place)


def locate(source: Source) -> str:
    """A file's absolute path, or else the name of a built-in set."""
    path = Path(os.path.expanduser(source))
    if not os.path.exists(path) or os.path.isdir(path):
        if name := find_built_in(str(source)):
            return name
        if os.path.isdir(path):
            raise InputError(f"{source} is a folder, not a file.")
        close = get_close_matches(str(source).lower(), BUILT_IN, 1)
        hint = f"Did you mean {close[0]}?" if close else f"The built-in sets are: {', '.join(BUILT_IN)}."
        bare = not path.suffix and len(path.parts) < 2
        raise InputError(
            f"There is no file {source}" + (f", and no built-in set of that name. {hint}" if bare else ".")
        )
    return os.path.abspath(path)


def read_table(
    path: Source, options: ImportOptions | None = None, likely_encoding: str | None = None
) -> Table:
    return _read(locate(path), options or ImportOptions(), {}, likely_encoding)


def _read(
    place: str, options: ImportOptions, controls: dict[str, Any], likely_encoding: str | None = None
) -> Table:
    allowed = BUILT_IN[place].controls if place in BUILT_IN else {}
    if unknown := [name for name in controls if name not in allowed]:
        raise InputError(f"{Path(place).name} has no option {unknown[0]!r}.")
    if place in BUILT_IN:
        from casesculpt.data.built_in import built_in_table

        return built_in_table(place, controls)
    if is_workspace(place):
        raise InputError(
            f"{Path(place).name} is a workspace, not a table. Open it in the window, or render it."
        )
    with _opened(place) as stream:
        return _read_whole(Path(place).name, stream, os.path.getsize(place), options, likely_encoding)


def table_from_text(text: str, name: str = "Pasted table", options: ImportOptions | None = None) -> Table:
    raw = text.encode(errors="replace")
    return _read_whole(name, BytesIO(raw), len(raw), replace(options or ImportOptions(), encoding="utf-8"))


def sheet_names(path: Source) -> list[str]:
    """A workbook's sheets, or an archive's tables."""
    place = locate(path)
    if place in BUILT_IN:
        return []
    with _opened(place) as stream:
        if not is_workbook(start := stream.read(8)):
            return []
        require_bytes(Path(place).name, os.path.getsize(place))
        name, raw = Path(place).name, start + stream.read()
        return (raw.startswith(ZIP) and archived_tables(name, raw)) or list_sheets(name, raw)


def from_arrays(
    X: ArrayLike, y: ArrayLike | None, feature_names: Sequence[str] | None = None, name: str = "Data"
) -> Dataset:
    """Every column of `X` is a numeric feature, whatever it looks like, and `y` holds classes."""
    return interpret(
        table_from_arrays(X, y, feature_names, name), ImportOptions(NO_CLASS if y is None else None)
    )


def table_from_arrays(
    X: ArrayLike, y: ArrayLike | None, feature_names: Sequence[str] | None, name: str
) -> Table:
    values = np.asarray(X, np.float64)
    if values.ndim != 2:
        raise InputError(f"X must have rows and columns, not the shape {values.shape}.")
    width = values.shape[1]
    headers = [f"x{number + 1}" for number in range(width)] if feature_names is None else list(feature_names)
    if len(headers) != width:
        raise InputError(f"There are {len(headers)} feature names for {width} columns.")
    cells = [pack([repr(value).removesuffix(".0") for value in column]) for column in values.T.tolist()]
    types, roles = dict.fromkeys(range(width), "number"), dict.fromkeys(range(width), "feature")
    if y is not None:
        labels = np.asarray(y)
        if labels.shape != (len(values),):
            raise InputError(f"y must hold one class for each of the {len(values)} rows of X.")
        headers.append("class")
        cells.append(pack([str(label) for label in labels.tolist()]))
        types[width], roles[width] = "category", "class"
    return Table(name, headers, cells, types=types, roles=roles)


def read_chunks(
    source: Source | BinaryIO, options: ImportOptions | None = None, rows: int = 20_000
) -> Iterator[Table]:
    """Delimited text in tables of `rows` rows, in bounded memory. Any other format is one chunk."""
    options = options or ImportOptions()
    if not isinstance(source, str | os.PathLike):
        title = str(getattr(source, "name", "<stdin>"))
        yield from _chunks(
            "standard input" if title in ("<stdin>", "0") else Path(title).name, source, options, rows
        )
    elif (place := locate(source)) in BUILT_IN:
        yield replace(read_table(place), streamed=True)
    else:
        with _opened(place) as stream:
            yield from _chunks(Path(place).name, stream, options, rows)


def _chunks(name: str, stream: BinaryIO, options: ImportOptions, rows: int) -> Iterator[Table]:
    found = _parts(name, _blocks_of(stream), options)
    if isinstance(found, Table):
        yield replace(_finished(found), streamed=True)
        return
    waiting: list[Table] = []
    given = 0
    for part in found:
        checkpoint()
        waiting.append(part)
        if sum(map(len, waiting)) > rows + _HELD_BACK:
            rest = Table.joined(waiting)
            while len(rest) > rows + _HELD_BACK:
                yield replace(rest.take(slice(rows)), first_row=given, streamed=True, partial=True)
                rest, given = rest.take(slice(rows, None)), given + rows
            waiting = [rest]
    rest = Table.joined(waiting)
    rest = without_footer(rest) if given else _finished(rest)
    for start in range(0, len(rest), rows):
        is_part = given > 0 or len(rest) > rows
        yield replace(
            rest.take(slice(start, start + rows)), first_row=given + start, streamed=True, partial=is_part
        )


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    try:
        with open(path, "rb") as stream:
            yield stream
    except OSError as error:
        raise InputError(f"{path} cannot be read: {cause_of(error)}.") from error


def _read_whole(
    name: str, stream: BinaryIO, size: int, options: ImportOptions, likely_encoding: str | None = None
) -> Table:
    require_bytes(name, size)
    found = _parts(name, _blocks_of(stream), options, likely_encoding)
    if isinstance(found, Table):
        return _finished(found)
    parts = []
    for part in found:
        parts.append(part)
        require_shape(name, part.first_row + len(part), len(part.headers))
        require_bytes(f"{name}, unpacked,", (len(parts) - 2) * BLOCK)
        checkpoint("Reading the file", min(len(parts) * BLOCK / max(size, 1), 1))
    return _finished(Table.joined(parts))


def _blocks_of(stream: BinaryIO) -> Iterator[bytes]:
    return iter(partial(stream.read, BLOCK), b"")


def _parts(
    name: str, raw: Iterator[bytes], options: ImportOptions, likely_encoding: str | None = None
) -> Table | Iterator[Table]:
    """The whole table, or for delimited text its blocks. The content decides the format, not the name."""
    for _ in range(_DEEPEST_PACKING):
        first = next(raw, b"")
        raw = chain([first], raw)
        if is_workbook(first):
            whole = b"".join(_limited(name, raw))
            if not (first.startswith(ZIP) and (tables := archived_tables(name, whole))):
                return read_workbook(name, whole, options)
            raw, options = archived(name, whole, tables, options.sheet, BLOCK), replace(options, sheet=None)
        elif inside := unpacked(name, raw, first, BLOCK):
            raw = inside
        else:
            break
    if first.startswith(b"PAR1") and b"\0" in first:
        from casesculpt.files.parquet import read_parquet

        return read_parquet(name, b"".join(_limited(name, raw)))
    require_readable(name, first)
    text = Text(name, options.encoding, likely_encoding)

    def noted(table: Table) -> Table:
        return replace(table, notes=(*text.notes, *table.notes), encoding=text.encoding)

    blocks = text.blocks(raw)
    head = next(blocks, b"")
    blocks = chain([head], blocks)
    if reader := _declared_reader(head):
        return noted(
            reader(
                name, [line for block in _limited(name, blocks) for line in block.decode().split("\n")[:-1]]
            )
        )
    return map(noted, read_delimited(name, blocks, options))


def _limited(name: str, blocks: Iterator[bytes]) -> Iterator[bytes]:
    """A small file can unpack to more than memory holds."""
    size = 0
    for block in blocks:
        require_bytes(f"{name}, unpacked,", size := size + len(block))
        yield block


def _declared_reader(head: bytes) -> Callable[[str, list[str]], Table] | None:
    """For the formats that declare their columns."""
    lines = head[:200_000].decode(errors="ignore").split("\n")
    telling = [line.strip() for line in lines if line.strip() and line.lstrip()[0] not in "%#"][:20]
    if is_arff(telling):
        return read_arff
    return read_orange if orange_dialect(lines[:-1] or [""]) else read_libsvm if is_libsvm(telling) else None


def _finished(table: Table) -> Table:
    if not len(table):
        raise InputError(f"{table.name} has a header but no rows.")
    return table if table.types or table.blanks else without_padding(without_footer(table))
