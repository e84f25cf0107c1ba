"""Read Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as InflateError

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from casesculpt.data.layout import SAMPLE_ROWS, find_layout, is_filler
from casesculpt.data.limits import MAX_CELLS, require_bytes, require_shape
from casesculpt.data.options import ImportOptions
from casesculpt.data.table import Table, find_name
from casesculpt.data.trimming import without_repeated_headers
from casesculpt.errors import InputError
from casesculpt.work import checkpoint

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_LAST_CELL = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>]*><(?:v|is|f)\b')


def is_workbook(start: bytes) -> bool:
    return start.startswith((_ZIP, _OLD_EXCEL))


@contextmanager
def _opened(name: str, raw: bytes) -> Iterator[CalamineWorkbook]:
    try:
        if raw.startswith(_ZIP):
            _require_size(name, raw)
        yield CalamineWorkbook.from_filelike(BytesIO(raw))
    except PasswordError as error:
        raise InputError(f"{name} is protected by a password. Save a copy without one.") from error
    except (
        CalamineError,
        BadZipFile,
        InflateError,
        NotImplementedError,
        RuntimeError,
        EOFError,
        OSError,
    ) as error:
        raise InputError(
            f"{name} cannot be read as a workbook: it is damaged, cut short, or another kind of archive."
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


def _worksheets(workbook: CalamineWorkbook) -> list[Any]:
    return [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


def list_sheets(name: str, raw: bytes) -> list[str]:
    with _opened(name, raw) as workbook:
        return [sheet.name for sheet in _worksheets(workbook)]


def read_workbook(name: str, raw: bytes, options: ImportOptions) -> Table:
    with _opened(name, raw) as workbook:
        names = [sheet.name for sheet in _worksheets(workbook)]
        sheet = _choose_sheet(name, workbook, options.sheet)
        require_shape(name, sheet.height, sheet.width)
        rows = []
        for number, row in enumerate(sheet.iter_rows() if sheet.height else ()):
            if number % 500 == 0:
                checkpoint("Reading the workbook", min(number / sheet.height, 1))
            if not is_filler(cells := [spell(value) for value in row]):
                rows.append(cells)
    if not rows:
        raise InputError(f"Sheet “{sheet.name}” of {name} is empty.")
    # The table may start further right than column A.
    margin = next(index for index in range(len(rows[0])) if any(row[index] for row in rows))
    rows = [row[margin:] for row in rows] if margin else rows
    layout = find_layout(rows[:SAMPLE_ROWS], options.header)
    notes = list(layout.notes)
    if len(names) > 1:
        notes.insert(0, f"This is sheet “{sheet.name}”, of: {', '.join(names)}.")
    table = Table.from_rows(name, layout.headers, rows[layout.start :], notes=tuple(notes))
    return without_repeated_headers(table)


def _choose_sheet(name: str, workbook: CalamineWorkbook, wanted: str | int | None) -> Any:
    """The one asked for, or the first that is not a mere cover note beside a larger sheet."""
    listed = _worksheets(workbook)
    names = [sheet.name for sheet in listed]
    if not names:
        raise InputError(f"{name} has no sheet of cells.")
    if wanted is not None:
        index = find_name(names, wanted)
        if index is None:
            raise InputError(f"{name} has no sheet {wanted!r}. Its sheets are: {', '.join(names)}.")
        return workbook.get_sheet_by_name(names[index], load_merged_cells=False)
    sheets = []
    for title in [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible] or names:
        checkpoint("Reading the workbook")
        sheets.append(sheet := workbook.get_sheet_by_name(title, load_merged_cells=False))
        if sheet.height > 50 and sheet.width > 1:
            break
    largest = max(sheet.height * sheet.width for sheet in sheets)
    tables = [sheet for sheet in sheets if sheet.width > 1 and 5 * sheet.height * sheet.width >= largest]
    return (tables or [sheet for sheet in sheets if sheet.height] or sheets)[0]


def spell(value: object) -> str:
    """A cell's value as a spreadsheet shows it when it has no format."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value).replace("\0", "")
