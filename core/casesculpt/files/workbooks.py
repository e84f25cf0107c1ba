"""Read Excel and OpenDocument workbooks."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any
from xml.parsers.expat import ExpatError, ParserCreate
from zipfile import BadZipFile, ZipFile
from zlib import error as InflateError

import numpy as np
import python_calamine as calamine

from casesculpt.errors import InputError
from casesculpt.files.cells import LETTERS, TEXT, pack, spell
from casesculpt.files.containers import ZIP
from casesculpt.files.layout import SAMPLE_ROWS, find_layout, is_filler
from casesculpt.files.limits import MAX_CELLS, require_bytes, require_shape
from casesculpt.files.options import ImportOptions
from casesculpt.files.orange import from_header, orange_table
from casesculpt.files.table import Table, find_name, numbered
from casesculpt.files.trimming import without_repeated_headers
from casesculpt.work import checkpoint

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_DAMAGE = (ExpatError, calamine.CalamineError, BadZipFile, InflateError, RuntimeError, EOFError, OSError)
_LAST_CELL = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>]*><(?:v|is|f)\b')
Area = tuple[tuple[int, int], tuple[int, int]]
"""Merged cells: the first and the last (row, column), from 0. Only the first stores the value of all."""


def is_workbook(start: bytes) -> bool:
    return start.startswith((ZIP, _OLD_EXCEL))


@contextmanager
def _opened(name: str, raw: bytes) -> Iterator[calamine.CalamineWorkbook]:
    try:
        if raw.startswith(ZIP):
            _require_size(name, raw)
        yield calamine.CalamineWorkbook.from_filelike(BytesIO(raw))
    except calamine.PasswordError as error:
        raise InputError(f"{name} is protected by a password. Save a copy without one.") from error
    except _DAMAGE as error:
        raise InputError(
            f"{name} cannot be read as a workbook: it is damaged, cut short, or another kind of archive."
        ) from error
    except BaseException as error:
        # The library panics at some such cells, with an exception that cannot be imported.
        if not (isinstance(error, OverflowError) or type(error).__name__ == "PanicException"):
            raise
        raise InputError(
            f"{name} has a cell that cannot be read, such as a huge duration. Correct it."
        ) from error


def _require_size(name: str, raw: bytes) -> None:
    """A small archive can unpack to more than memory holds, and a sheet is loaded as a full rectangle."""
    with ZipFile(BytesIO(raw)) as archive:
        require_bytes(f"{name}, unpacked,", sum(entry.file_size for entry in archive.infolist()))
        for entry in archive.namelist():
            if entry.startswith("xl/worksheets/") and entry.endswith(".xml"):
                with archive.open(entry) as sheet:
                    corner = _LAST_CELL.search(sheet.read(4096))
                if corner and int(corner[2]) * _column_number(corner[1]) > MAX_CELLS:
                    # Formatting alone stretches the declared size, so ask the cells that hold something.
                    filled = _FILLED_CELL.findall(archive.read(entry)) or [(b"A", b"1")]
                    widest = max(map(_column_number, {letters for letters, _ in filled}))
                    require_shape(name, int(filled[-1][1]), widest)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _worksheets(workbook: calamine.CalamineWorkbook) -> list[Any]:
    return [sheet for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]


def list_sheets(name: str, raw: bytes) -> list[str]:
    with _opened(name, raw) as workbook:
        return [sheet.name for sheet in _worksheets(workbook)]


def read_workbook(name: str, raw: bytes, options: ImportOptions) -> Table:
    with _opened(name, raw) as workbook:
        names = [sheet.name for sheet in _worksheets(workbook)]
        sheet = _choose_sheet(name, workbook, options.sheet)
        require_shape(name, sheet.height, sheet.width)
        rows, places, areas = [], [], _merged_areas(raw, sheet)
        for number, row in enumerate(sheet.iter_rows() if sheet.height else ()):
            if number % 500 == 0:
                checkpoint("Reading the workbook", min(number / sheet.height, 1))
            if not (isinstance(row[0], str) and is_filler([spell(value) for value in row])):
                rows.append(row)
                places.append(number)
    if not rows:
        raise InputError(f"Sheet “{sheet.name}” of {name} is empty.")
    # The table may start further right than column A.
    margin = next(index for index in range(len(rows[0])) if any(row[index] != "" for row in rows))
    top = [[spell(value) for value in row] for row in rows[:SAMPLE_ROWS]]
    _spread_across(top, places[:SAMPLE_ROWS], areas)  # For the header only: in a row it would count twice.
    top = [row[margin:] for row in top]
    if from_header(list(enumerate(top))):
        found = [(place, list(map(spell, row[margin:]))) for place, row in zip(places, rows, strict=True)]
        return orange_table(name, from_header(found))
    layout = find_layout(top, options.header)
    notes = tuple(layout.notes)
    if len(names) > 1:
        notes = (f"This is sheet “{sheet.name}”, of: {', '.join(names)}.", *notes)
    rows = rows[layout.start :]
    _spread_down(rows, places[layout.start :], areas)
    cells, letters = [], []
    for index in range(margin, margin + len(top[0])):
        checkpoint()
        cells.append(pack([spell(row[index]) for row in rows]))
        letters.append(np.array([LETTERS.get(type(row[index]), TEXT) for row in rows], "S1"))
    headers = layout.headers or numbered(len(cells))
    table = Table(name, headers, cells, layout.headers is not None, notes=notes, cell_types=letters)
    return without_repeated_headers(table)


def _merged_areas(raw: bytes, sheet: Any) -> list[Area]:
    """With columns counted as in `iter_rows`, which starts at the first that is used."""
    try:
        areas = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        areas = _opendocument_areas(raw, sheet.name)
    skipped = sheet.start[1] if sheet.start else 0
    return [
        ((top, left - skipped), (bottom, right - skipped))
        for (top, left), (bottom, right) in areas
        if left >= skipped
    ]


def _sheet_called(workbook: calamine.CalamineWorkbook, title: str) -> Any:
    try:
        return workbook.get_sheet_by_name(title, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return workbook.get_sheet_by_name(title, load_merged_cells=False)


def _choose_sheet(name: str, workbook: calamine.CalamineWorkbook, wanted: str | int | None) -> Any:
    """The one asked for, or the first that is not a mere cover note beside a larger sheet."""
    listed = _worksheets(workbook)
    names = [sheet.name for sheet in listed]
    if not names:
        raise InputError(f"{name} has no sheet of cells.")
    if wanted is not None:
        index = find_name(names, wanted)
        if index is None:
            raise InputError(f"{name} has no sheet {wanted!r}. Its sheets are: {', '.join(names)}.")
        return _sheet_called(workbook, names[index])
    sheets = []
    for title in [
        sheet.name for sheet in listed if sheet.visible == calamine.SheetVisibleEnum.Visible
    ] or names:
        checkpoint("Reading the workbook")
        sheets.append(sheet := _sheet_called(workbook, title))
        if sheet.height > 50 and sheet.width > 1:
            break
    largest = max(sheet.height * sheet.width for sheet in sheets)
    tables = [sheet for sheet in sheets if sheet.width > 1 and 5 * sheet.height * sheet.width >= largest]
    return (tables or [sheet for sheet in sheets if sheet.height] or sheets)[0]


def _spread_across(rows: list[list[Any]], places: Sequence[int], areas: Sequence[Area]) -> None:
    """`places` are the rows' numbers in the sheet. A title, which has its row to itself, stays one cell."""
    for (top, left), (_, right) in areas:
        at = bisect_left(places, top)
        if right > left and places[at : at + 1] == [top] and left < len(row := rows[at]):
            filled = [index for index, cell in enumerate(row) if cell != ""]
            is_title = filled[0] == left and filled[-1] <= right
            if not is_title:
                row[left : right + 1] = [row[left]] * len(row[left : right + 1])


def _spread_down(rows: list[list[Any]], places: Sequence[int], areas: Sequence[Area]) -> None:
    for (top, left), (bottom, right) in areas:
        at = bisect_left(places, top)
        if places[at : at + 1] == [top]:
            for row in rows[at + 1 : bisect_right(places, bottom)]:
                row[left : right + 1] = rows[at][left : right + 1]


def _opendocument_areas(raw: bytes, sheet: str) -> list[Area]:
    """The workbook library gives none for this format."""
    with ZipFile(BytesIO(raw)) as archive:
        content = archive.read("content.xml")
    areas: list[Area] = []
    is_wanted, row, next_row, column = False, 0, 0, 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_wanted, row, next_row, column

        def count(what: str) -> int:
            return int(attributes.get(f"table:number-{what}", 1))

        if tag == "table:table":
            is_wanted, next_row = attributes.get("table:name") == sheet, 0
        elif tag == "table:table-row":
            row, next_row, column = next_row, next_row + count("rows-repeated"), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            last = (row + count("rows-spanned") - 1, column + count("columns-spanned") - 1)
            if is_wanted and last != (row, column):
                areas.append(((row, column), last))
            column += count("columns-repeated")

    if b"-spanned" in content:
        parser = ParserCreate()
        parser.StartElementHandler = start
        parser.Parse(content, True)
    return areas
