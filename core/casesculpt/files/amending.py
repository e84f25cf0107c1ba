"""A file as it came, with a few cells changed and a few rows taken out. Every other byte stays."""

import codecs
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import PurePath

from casesculpt.errors import InputError
from casesculpt.files import arff
from casesculpt.files.cells import text_at
from casesculpt.files.dialects import Dialect, OpenQuote
from casesculpt.files.formulas import unguard
from casesculpt.files.options import ImportOptions
from casesculpt.files.reading import table_from_bytes
from casesculpt.files.table import Table

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_JSON_VALUE = r'"(?:[^"\\]|\\.)*"|[^\s,}]+'
Record = tuple[int, int, Callable[[str], tuple[str, str, str]]]
"""A row's first line, the line after its last, and what cuts its text into before, the cell, and after."""


def own_suffix(table: Table) -> str | None:
    """That of the file that `amended` gives, which is not packed. None if the table has no original."""
    if table.original is None or table.name.lower().endswith(".zip"):
        return None
    return PurePath(re.sub(r"\.(gz|bz2|xz)$", "", table.name, flags=re.IGNORECASE)).suffix


def amended(
    table: Table, column: int, like: Mapping[int, int | str], dropped: Collection[int]
) -> bytes | None:
    """In `column`, each row in `like` gets the very cell of the row that it names, or that text.

    The result is read again, and is None unless it is exactly the table that was meant.
    """
    assert table.original is not None
    rows = [row for row in range(len(table)) if row not in dropped]
    donors = [each if isinstance(each := like.get(row, row), int) else row for row in rows]
    texts = {place: text for place, row in enumerate(rows) if isinstance(text := like.get(row), str)}
    with suppress(InputError, LookupError, UnicodeError):
        if table.original.startswith(b"PAR1"):
            from casesculpt.files.arrow import parquet_with

            return None if texts else parquet_with(table.original, rows, column, donors)
        raw = _amended_text(table, table.original, column, like, dropped)
        options = ImportOptions(header=table.has_header, separator=table.separator, encoding=table.encoding)
        again = table_from_bytes(table.name, raw, options)
        meant = [cells[donors if at == column else rows].tolist() for at, cells in enumerate(table.cells)]
        for place, text in texts.items():
            meant[column][place] = text.encode()
        # LIBSVM's last features are not there if only dropped rows had them.
        found = [cells.tolist() for cells in again.cells]
        if len(found) > column and repr(found) == repr(meant[: len(found) if table.first_feature else None]):
            return raw
    return None


def _amended_text(
    table: Table, raw: bytes, column: int, like: Mapping[int, int | str], dropped: Collection[int]
) -> bytes:
    codec = table.encoding or "utf-8"
    if codec == "utf-16":  # Its mark then stays, as a letter.
        codec += "-be" if raw.startswith(codecs.BOM_UTF16_BE) else "-le"
    text = raw.decode(codec)
    mark = text[: text.startswith("\ufeff")]
    lines = _LINE.findall(text[len(mark) :])
    records, changed = _records(table, [line.rstrip("\r\n") for line in lines], column), lines.copy()

    def cut(row: int) -> tuple[str, str, str]:
        first, end, parts = records[row]
        return parts("".join(lines[first:end]))

    for row in (*like, *dropped):
        first, end, _ = records[row]
        changed[first:end] = [""] * (end - first)
        if row not in dropped:
            (before, cell, after), new = cut(row), like[row]
            old = text_at(table.cells[column], row)
            changed[first] = (
                before + (cut(new)[1] if isinstance(new, int) else cell.replace(old, new)) + after
            )
    return (mark + "".join(changed)).encode(codec)


def _records(table: Table, lines: list[str], column: int) -> list[Record]:
    telling = {at: line.strip() for at, line in enumerate(lines) if line.strip()[:1] not in ("", "%", "#")}
    if table.first_feature is not None:
        cut = partial(_around, r"(\S+)")
    elif table.cell_types:
        name = re.escape(table.headers[column].rpartition(".")[2])
        cut = partial(_around, rf'"(?:[^"]*\.)?{name}"\s*:\s*({_JSON_VALUE})')
        telling = {at: line for at, line in telling.items() if line.startswith("{")}
    elif arff.is_arff(list(telling.values())):
        cut = partial(arff.around_value, column, table.levels.get(column, ["0"])[0])
        telling = dict(list(telling.items())[-len(table) :])
    else:
        return _delimited_records(table, lines, column)
    return [(at, at + 1, cut) for at in telling]


def _around(pattern: str, text: str, place: int = 0) -> tuple[str, str, str]:
    start, end = list(re.finditer(pattern, text))[place].span(1)
    return text[:start], text[start:end], text[end:]


def _delimited_records(table: Table, lines: list[str], column: int) -> list[Record]:
    for mark in table.separator or "\t,;":
        dialects = [Dialect(mark), Dialect(mark, spaced=True)]
        if mark in "\t ":
            dialects = [*dialects[: mark == "\t"], Dialect(mark, aligned=True), Dialect("  ", aligned=True)]
        for dialect in dialects:
            with suppress(OpenQuote):
                if len(records := list(_matching(table, lines, dialect, column))) == len(table):
                    return records
    raise LookupError("The rows are not where they were.")


def _matching(table: Table, lines: list[str], dialect: Dialect, column: int) -> Iterator[Record]:
    """Titles, remarks and empty rows lie between the table's rows, and empty columns between its columns."""
    rows = iter(table.rows())
    row, pattern = next(rows, None), dialect.cell_pattern
    for first, cells in dialect.split(lines, final=True):
        if row is None:
            return
        place = column
        if cells != row:
            theirs, ours = ([at for at, cell in enumerate(each) if cell.strip()] for each in (cells, row))
            if [unguard(cells[at]).strip() for at in theirs] != [row[at].strip() for at in ours]:
                continue
            place = theirs[ours.index(column)] if column in ours else column + theirs[0] - ours[0]
        yield first, first + 1 + "".join(cells).count("\n"), partial(_around, pattern, place=place)
        row = next(rows, None)
