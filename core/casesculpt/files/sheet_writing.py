"""Write a table as an Excel workbook."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from io import BytesIO
from math import isfinite
from typing import Any

from xlsxwriter import Workbook

from casesculpt.errors import InputError
from casesculpt.files.cells import spell
from casesculpt.work import checkpoint

_ROWS, _COLUMNS, _CELL_LETTERS = 1_048_576, 16_384, 32_767
_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).removesuffix(".0")


def workbook_of(headers: Sequence[str] | None, rows: list[list[Any]], is_typed: bool) -> bytes:
    """Unless the cells came with types, text that spells a number becomes one."""
    width = max(map(len, [headers or (), *rows]))
    if len(rows) + (headers is not None) > _ROWS or width > _COLUMNS:
        raise InputError(f"A sheet holds {_ROWS:,} rows and {_COLUMNS:,} columns. Save this as CSV.")
    # A column is never part numbers and part text that looks like numbers: sums would skip the text.
    as_text = set(range(width)) if is_typed else _respelled_columns(rows)
    buffer = BytesIO()
    with Workbook(buffer, {"in_memory": True}) as workbook:
        sheet, bold = workbook.add_worksheet(), workbook.add_format({"bold": True})
        formats = {kind: workbook.add_format({"num_format": form}) for kind, form in _FORMATS.items()}
        for index, header in enumerate(headers or ()):
            sheet.write_string(0, index, str(header), bold)
        sheet.freeze_panes(int(headers is not None), 0)
        dated = set()
        for place, row in enumerate(rows, int(headers is not None)):
            checkpoint()
            for index, cell in enumerate(row):
                if isinstance(cell, str) and index not in as_text:
                    cell = _as_number(cell)
                if isinstance(cell, bool):
                    sheet.write_boolean(place, index, cell)
                elif isinstance(cell, int | float):
                    sheet.write_number(place, index, _Exact(cell))
                elif isinstance(cell, timedelta):
                    sheet.write_number(place, index, _Exact(cell / timedelta(days=1)), formats[timedelta])
                elif not isinstance(cell, str):
                    sheet.write_datetime(place, index, cell, formats[type(cell)])
                    dated.add(index)
                elif len(cell) > _CELL_LETTERS:
                    raise InputError(f"Row {place + 1:,} has a cell too long for a sheet. Save this as CSV.")
                elif cell:
                    sheet.write_string(place, index, cell)
        for index in dated:  # A date that does not fit shows as ####.
            sheet.set_column(index, index, 19)
    return buffer.getvalue()


def _as_number(text: str) -> str | float:
    """The number, if it reads back with the very same spelling and is no long code."""
    is_long_code = text.isdecimal() and len(text) > 15
    with suppress(ValueError):
        if isfinite(value := float(text)) and spell(value) == text and not is_long_code:
            return value
    return text


def _respelled_columns(rows: list[list[Any]]) -> set[int]:
    found = set()
    for row in rows:
        checkpoint()
        for index, cell in enumerate(row):
            with suppress(ValueError):
                if isinstance(cell, str) and isfinite(float(cell)) and _as_number(cell) is cell:
                    found.add(index)
    return found
