"""Find the table among a sheet's or a file's first rows: titles, the header, and the width."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from casesculpt.files.amounts import CURRENCY, is_blank, is_number
from casesculpt.files.headings import Row, continues, has_fillers, is_for_machines, is_incomplete, joined

SAMPLE_ROWS = 150
_MOST_TITLES = 40
_LONGEST_PREAMBLE = 10
_COMPARED_COLUMNS = 60
_RULE = re.compile(r"[-=_:+| ]*[-=_]{3}[-=_:+| ]*")
_UNIT = re.compile(
    rf"[(\[].*[)\]]|[%-]|°.?|(?:[kmcµμnd]?(?:[gmlsL]|mol)|{CURRENCY})(?:[/^].*|[23²³])?"
    r"|units?|years?|yrs?|days?|min|h|mmHg|bpm|"
)
_HEADER_WORDS = {"class", "label", "target", "id", "name", "species"}


@dataclass(frozen=True)
class Layout:
    """The data starts at row `start`. A row has `width` cells; those after `used` are blank padding."""

    start: int
    width: int
    used: int
    headers: Row | None
    notes: list[str] = field(default_factory=list)
    starts_with_number: bool = False

    def fits(self, row: Row) -> bool:
        return len(row) == self.width or (len(row) >= self.used and reach(row) <= self.width)

    def padded(self, row: Row) -> Row:
        return row if len(row) == self.width else _padded(row, self.width)


def _padded(row: Row, width: int) -> Row:
    return (row + [""] * width)[:width]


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
    top = _Top(rows)
    layout = _place_header(top, header, by_words)
    starts = [row[0] for row in rows[layout.start :] if row and not is_comment(row)]
    return replace(layout, starts_with_number=_numeric(starts))


def _place_header(top: "_Top", header: bool | None, by_words: bool) -> Layout:
    first = next(filter(top.is_full, top.early), 0)
    if header is not False:
        first = next(filter(top.follows_preamble, top.early[first + 1 :]), first)
    if header is False or not (header or top.is_header(first) or top.is_survey_header(first)):
        start = 0
        while start < first and _is_title(
            top.rows[start], top.below(start), top.used, by_words or top.has_gap(start, first)
        ):
            start += 1
        return Layout(top.places[start], top.width, top.used, None, _skipped(start, top.rows[0]))

    last = first
    while last + 2 < len(top.early) and top.is_more_header(last + 1):
        last += 1
    naming = last
    while naming > first and top.only_explains(naming):
        naming -= 1
    names = top.heading(naming) or (top.heading(first) and _padded(top.rows[naming], top.width))
    if names is None or top.has_data_above(first):  # The reader will name the line that does not fit.
        return Layout(top.places[0], top.width, top.used, None)
    highest = naming  # What stands higher still is a title, which can be as wide as the table.
    while highest and top.completes(highest - 1, names):
        highest -= 1
        names = joined(_padded(top.rows[highest], top.used), _padded(names, top.used))
    notes = _skipped(highest, top.rows[0])
    if highest < naming:
        notes.append(f"The columns' names are joined from {naming - highest + 1} rows.")
    if naming < last:
        notes.append("Units or descriptions under the header are skipped.")
    used = max(top.used, reach(names))
    return Layout(top.places[last] + 1, top.width, used, _padded(names, top.width), notes)


class _Top:
    """The first rows that are not filler, where each stood, and the width that most of them have."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.places = [place for place, row in enumerate(rows) if not is_filler(row)]
        self.rows = [rows[place] for place in self.places]
        self.early = range(min(len(self.rows), _MOST_TITLES))
        plain = [row for row in self.rows if not is_comment(row)]
        if not plain or (2 * len(plain) < len(self.rows) and is_comment(self.rows[-1])):
            plain = self.rows  # Rows named "#1", "#2" and so on.
        self.commented = len(plain) < len(self.rows)

        later = plain[min(len(plain) // 2, _MOST_TITLES) :]
        single = 2 * sum(len(row) == 1 for row in later) > len(later)
        widths = Counter(len(row) for row in reversed(plain) if single or len(row) > 1)
        self.width = widths.most_common(1)[0][0]
        body = [row for row in later if len(row) == self.width] or [r for r in plain if len(r) == self.width]
        self.used = max(map(reach, body))
        self.columns = sum(any(cell.strip() for cell in cells) for cells in zip(*body, strict=True))

    def below(self, position: int) -> list[Row]:
        return [row for row in self.rows[position + 1 :] if len(row) >= self.used]

    def has_gap(self, start: int, end: int) -> bool:
        return self.places[end] - self.places[start] > end - start

    def has_data_above(self, position: int) -> bool:
        return sum(reach(row) > 1 and is_number(row[0]) for row in self.rows[:position]) > 1

    def heading(self, position: int) -> Row | None:
        """The row as a header, if it is wide enough. R gives its row names no header."""
        row = self.rows[position]
        is_one_short = 1 < len(row) == self.used - 1 and all(row)
        if is_one_short and _are_row_names([other[0] for other in self.below(position)]):
            row = ["", *row]
        elif len(row) > self.width and row[0] == "#":
            row = row[1:]
        return row if len(row) >= self.used and reach(row) <= self.width else None

    def is_full(self, position: int) -> bool:
        row, following = self.heading(position), self.rows[position + 1 : position + 2]
        if row is None or (self.commented and is_comment(row) and any(map(is_comment, following))):
            return False
        filled = sum(bool(cell.strip()) for cell in row)
        return 2 * filled > self.columns or (self.columns == 2 and not row[0])

    def is_header(self, position: int, strictly: bool = False) -> bool:
        row = self.heading(position) or []
        return self.is_full(position) and _is_header(row, self.below(position), strictly)

    def is_units(self, position: int) -> bool:
        return _are_units(self.rows[position], self.below(position))

    def is_more_header(self, position: int) -> bool:
        row, above = _padded(self.rows[position], self.used), _padded(self.rows[position - 1], self.used)
        if self.is_header(position, strictly=True) or self.is_units(position):
            return True
        this_and_next = self.rows[position : position + 2]
        if any(map(is_for_machines, this_and_next)) and not is_for_machines(self.rows[-1]):
            return True
        return reach(self.rows[position]) <= self.width and continues(above, row, self.below(position))

    def is_survey_header(self, position: int) -> bool:
        second = position + 1
        return second + 1 < len(self.rows) and has_fillers(self.rows[second]) and self.is_more_header(second)

    def only_explains(self, position: int) -> bool:
        """Whether this row gives units or descriptions for the names above it."""
        row, above = self.rows[position], self.rows[position - 1]
        if self.is_units(position) or is_for_machines(row):
            return True
        is_wordier = len(" ".join(row).split()) > len(" ".join(above).split()) + 1
        names_are_above = self.variety(position - 1) == self.columns
        return names_are_above and (self.variety(position) < self.columns or is_wordier)

    def completes(self, position: int, names: Row) -> bool:
        """Whether this row has the groups that the names under it need to be told apart."""
        row = self.rows[position]
        is_title = self.variety(position) == 1 and bool(row[0].strip())
        if is_title or is_comment(row) or self.has_gap(position, position + 1) or reach(row) > self.width:
            return False
        has_the_first_name = not names[0].strip() and bool(row[0].strip())
        return is_incomplete(names[: self.used]) or (has_the_first_name and is_incomplete(row))

    def variety(self, position: int) -> int:
        """Names all differ, where units repeat or are left out."""
        return len({cell.strip() for cell in self.rows[position]} - {""})

    def follows_preamble(self, position: int) -> bool:
        """A header after a blank line, under a few lines such as "Author, Ann"."""
        row, above = self.rows[position], self.rows[:position]
        if position > _LONGEST_PREAMBLE or not self.has_gap(position - 1, position) or row in above:
            return False
        below = self.below(position)
        others = [other for other in (*above, *below) if other != row]
        familiar = any(cell == its for other in others for cell, its in zip(row, other, strict=False) if cell)
        fresh = not familiar and not any(map(is_number, row)) and len(below) > 1
        return fresh and not self.has_data_above(position) and self.is_header(position)


def _skipped(count: int, first: Row) -> list[str]:
    lines = "line above the table is" if count == 1 else "lines above the table are"
    return [f"{count} {lines} skipped, from “{' '.join(first).strip()[:50]}”."] if count else []


def _is_measured(cell: str) -> bool:
    return is_number(cell) and not cell.strip().isdecimal()


def _are_row_names(cells: Row) -> bool:
    return len(set(cells)) == len(cells) > 0 and not any(map(_is_measured, cells[:20]))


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
    stated = any(not is_blank(cell) for cell in units) or not "".join(row).strip("- ")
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
        elif cell.casefold() in (values := {other.strip().casefold() for other in cells}):
            recurring += values != {cell.casefold(), ""}  # A tick may repeat its box's name.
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
    fractions = any(map(_is_measured, body[0][:_COMPARED_COLUMNS]))
    named = any(cell.strip().lower() in _HEADER_WORDS for cell in row)
    by_number = counting and (words or len(steps) >= 5 or (fractions and (steps[0] == 0 or steps[0] > 1800)))
    return not recurring and bool(named or by_number)
