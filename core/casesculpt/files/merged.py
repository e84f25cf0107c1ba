"""Merged cells. A workbook stores the value in the first of them only, though it stands for all."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from io import BytesIO
from typing import Any
from xml.parsers import expat
from zipfile import ZipFile

Area = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last (row, column), from 0."""


def spread_across(rows: list[list[Any]], places: Sequence[int], areas: Sequence[Area]) -> None:
    """`places` are the rows' numbers in the sheet. A title, which has its row to itself, stays one cell."""
    for (top, left), (_, right) in areas:
        at = bisect_left(places, top)
        if right > left and places[at : at + 1] == [top] and left < len(row := rows[at]):
            filled = [index for index, cell in enumerate(row) if cell != ""]
            is_title = filled[0] == left and filled[-1] <= right
            if not is_title:
                row[left : right + 1] = [row[left]] * len(row[left : right + 1])


def spread_down(rows: list[list[Any]], places: Sequence[int], areas: Sequence[Area]) -> None:
    for (top, left), (bottom, right) in areas:
        at = bisect_left(places, top)
        if places[at : at + 1] == [top]:
            for row in rows[at + 1 : bisect_right(places, bottom)]:
                row[left : right + 1] = rows[at][left : right + 1]


def opendocument_areas(raw: bytes, sheet: str) -> list[Area]:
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
        parser = expat.ParserCreate()
        parser.StartElementHandler = start
        parser.Parse(content, True)
    return areas
