"""Find the table among a sheet's or a file's first rows: titles, the header, and the width."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from casesculpt.data.amounts import is_blank, is_number
from casesculpt.data.table import Table

Row = list[str]

SAMPLE_ROWS = 150
_MOST_TITLES = 40
_COMPARED_COLUMNS = 60
_RULE = re.compile(r"[-=_:+| ]*[-=_]{3}[-=_:+| ]*")
_UNIT = re.compile(r"[(\[].*[)\]]|[%$€£-]|°.?|[kmcµμnd]?[gmlsL](?:[/^].*|[23²³])?|units?|years?|days?|min|h|")
_HEADER_WORDS = {"class", "label", "target", "id", "name", "species"}
_FOOTER = re.compile(
    r"(?:(?:grand )?totals?|sum|mean|average|summe|gesamt):?|(?:source|notes?):.*", re.IGNORECASE
)


@dataclass(frozen=True)
class Layout:
    """The data starts at row `start`. A row has `width` cells; those after `used` are blank padding."""

    start: int
    width: int
    used: int
    headers: Row | None
    notes: list[str] = field(default_factory=list)

    def fits(self, row: Row) -> bool:
        return len(row) == self.width or (len(row) >= self.used and reach(row) <= self.width)

    def padded(self, row: Row) -> Row:
        return row if len(row) == self.width else (row + [""] * self.width)[: self.width]


def reach(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return end


def is_filler(row: Row) -> bool:
    """A blank row, or a ruled line."""
    text = "".join(row).strip()
    return not text or (bool(_RULE.fullmatch(text)) and any(len(cell) > 2 for cell in row))


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(("#", "%", "//", "```"))


def find_layout(rows: Sequence[Row], header: bool | None, by_words: bool = False) -> Layout:
    """`rows` are the first rows, blank ones included. At least one is not filler.

    They were cut `by_words` if spaces are the separator, so that a title has many cells.
    """
    places = [place for place, row in enumerate(rows) if not is_filler(row)]
    plain = [rows[place] for place in places if not is_comment(rows[place])] or [
        rows[place] for place in places
    ]
    body = plain[min(len(plain) // 2, _MOST_TITLES) :]
    widths = Counter(map(len, body))
    width = max(widths, key=lambda size: (widths[size], size == len(plain[0])))
    body = [row for row in body if len(row) == width]
    used = max(map(reach, body))
    columns = sum(any(cell.strip() for cell in cells) for cells in zip(*body, strict=True))

    def below(position: int) -> list[Row]:
        return [rows[place] for place in places[position + 1 :] if len(rows[place]) >= used]

    def heading(position: int) -> Row | None:
        row = rows[places[position]]
        if len(row) == used - 1 and _are_row_names([cells[0] for cells in below(position)]) and all(row):
            row = ["", *row]
        elif len(row) > width and row[0] == "#":
            row = row[1:]
        return row if len(row) >= used and reach(row) <= width else None

    def full(position: int) -> bool:
        row = heading(position)
        if row is None or (
            is_comment(row) and position + 1 < len(places) and is_comment(rows[places[position + 1]])
        ):
            return False
        return 2 * sum(bool(cell.strip()) for cell in row) > columns or (
            columns == 2 and not row[0] and bool(row[1])
        )

    def heads(position: int, strictly: bool) -> bool:
        return full(position) and _is_header(heading(position) or [], below(position), strictly)

    early = range(min(len(places), _MOST_TITLES))
    first = next(filter(full, early), 0)
    if header is False or not (header or heads(first, False)):
        start = 0
        while start < first and _is_title(
            rows[places[start]], below(start), used, by_words or places[first] - places[start] > first - start
        ):
            start += 1
        return Layout(places[start], width, used, None, _skipped(start, rows[places[0]]))

    # A title can be as wide as the table, and a header can have a row of units under it.
    last = first
    while last + 2 < len(early) and (
        heads(last + 1, True) or _are_units(rows[places[last + 1]], below(last + 1))
    ):
        last += 1
    units = last > first and _are_units(rows[places[last]], below(last))
    chosen = last - units
    names = heading(chosen)
    if names is None:  # Told that there is a header, but it does not fit: the reader will name the line.
        return Layout(places[0], width, used, None)
    notes = _skipped(chosen, rows[places[0]]) + ["The row of units under the header is skipped."] * units
    layout = Layout(places[last] + 1, width, max(used, reach(names)), None, notes)
    return replace(layout, headers=layout.padded(names))


def _skipped(count: int, first: Row) -> list[str]:
    lines = "line above the table is" if count == 1 else "lines above the table are"
    return [f"{count} {lines} skipped, from “{' '.join(first).strip()[:50]}”."] if count else []


def _are_row_names(cells: Row) -> bool:
    measured = any(is_number(cell) and not cell.strip().isdecimal() for cell in cells[:20])
    return len(set(cells)) == len(cells) > 0 and not measured


def _is_title(row: Row, body: Sequence[Row], used: int, set_apart: bool) -> bool:
    """With no header under it, only what cannot be a damaged row of data or a header that is too short."""
    filled = [cell for cell in row if cell.strip()]
    if is_comment(row):
        return True
    if is_number(filled[0]) or (row[0] and any(row[0] == cells[0] for cells in body)):
        return False
    prose = 2 * sum(map(is_number, filled)) <= len(filled) and abs(len(filled) - used) > 1
    return len(filled) == 1 or (prose and (set_apart or ":" in filled[0] or filled[1].startswith(" ")))


def _numeric(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells[:16] if not is_blank(cell)]
    return sum(map(is_number, filled)) > 0.7 * len(filled)


def _are_units(row: Row, body: Sequence[Row]) -> bool:
    above_numbers = [cell.strip() for cell, *cells in zip(row, *body, strict=False) if _numeric(cells)]
    units = [cell for cell in above_numbers if _UNIT.fullmatch(cell)]
    stated = any(not is_blank(cell) for cell in units)
    return stated and not any(map(is_number, above_numbers)) and 2 * len(units) > len(above_numbers)


def _is_header(row: Row, body: Sequence[Row], strictly: bool) -> bool:
    """A header differs from what is under it: words above numbers, or labels that never recur."""
    if not body:
        return not any(map(is_number, row))
    columns = list(zip(row, *([other for other in body if other != row] or body), strict=False))
    if len(columns) > _COMPARED_COLUMNS:
        columns = columns[: _COMPARED_COLUMNS // 2] + columns[-_COMPARED_COLUMNS // 2 :]
    words, novel, recurring, numbers = 0, 0, 0, []
    for cell, *cells in columns:
        cell = cell.strip()
        if is_blank(cell):
            continue
        if is_number(cell):
            numbers.append(cell)
        elif _numeric(cells):
            words += 1
        elif cell.casefold() in {other.strip().casefold() for other in cells}:
            recurring += 1
        else:
            novel += 1
    if strictly:
        return words > 0 and not numbers and not recurring
    if not numbers:
        return words > 0 or novel > 3 * recurring
    if words >= len(numbers) + recurring:
        return True
    # Columns named by number: 0, 1, 2 from pandas, or years.
    steps = [int(cell) for cell in row if cell.strip().isdecimal()]
    counting = len(steps) >= max(2, len(numbers)) and (np.diff(steps) == 1).all()
    fractions = any(is_number(cell) and not cell.strip().isdecimal() for cell in body[0][:_COMPARED_COLUMNS])
    named = any(cell.strip().lower() in _HEADER_WORDS for cell in row)
    if recurring:
        return False
    return named or bool(
        counting and (words or len(steps) >= 5 or (fractions and (steps[0] == 0 or steps[0] > 1800)))
    )


def without_repeated_headers(table: Table) -> Table:
    """Files that were joined end to end repeat their header."""
    if not table.has_header or len(table.headers) < 2:
        return table
    repeats = np.flatnonzero(table.cells[-1] == table.headers[-1].encode())
    for cells, header in zip(table.cells, table.headers, strict=True):
        repeats = repeats[cells[repeats] == header.encode()]
        if not len(repeats):
            return table
    table = table.take(np.delete(np.arange(len(table)), repeats))
    return replace(table, notes=(*table.notes, "Rows that repeat the header are skipped."))


def without_footer(table: Table) -> Table:
    """Drop the totals and source notes under a table. A word that the column uses elsewhere is data."""
    while len(table) > 2:
        row = table.row(len(table) - 1)
        texts = [
            (index, cell) for index, cell in enumerate(row) if not is_blank(cell) and not is_number(cell)
        ]
        if len(texts) != 1 or not _FOOTER.fullmatch(texts[0][1].strip()):
            break
        index, text = texts[0]
        if any(row[:index]) or (table.cells[index] == text.encode()).sum() > 1:
            break
        note = f"The last row, “{text.strip()[:50]}”, is skipped as a summary."
        table = replace(table.take(slice(-1)), notes=(*table.notes, note))
    return table


def without_padding(table: Table) -> Table:
    """Drop the nameless, empty columns that a trailing separator leaves."""
    width = len(table.headers)
    while width > 1 and not (table.has_header and table.headers[width - 1].strip()):
        if any(cell.strip() for cell in table.cells[width - 1][table.cells[width - 1] != b""]):
            break
        width -= 1
    return table.select(range(width))
