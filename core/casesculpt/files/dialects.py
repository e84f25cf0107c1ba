"""The ways in which a line of text is cut into cells, and which of them a file uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from casesculpt.files.amounts import is_number
from casesculpt.files.layout import SAMPLE_ROWS, Layout, Row, find_layout, is_comment, is_filler
from casesculpt.files.options import ImportOptions
from casesculpt.files.text import LONGEST_LINE

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))

_QUOTED = r'"((?:[^"]|"")*)"'
# Between aligned columns: tabs, two or more spaces, or any white space.
_ALIGNED = {
    "\t": re.compile(rf"{_QUOTED}(?=\s|$)|([^\t ](?:[^\t]*[^\t ])?)"),
    "  ": re.compile(rf"{_QUOTED}(?=\s|$)|([^\t ]+(?: [^\t ]+)*)"),
    " ": re.compile(rf"{_QUOTED}(?=\s|$)|([^\t ]+)"),
}
_STRAY = {mark: re.compile(r",(?! \S)" if mark == "," else re.escape(mark)) for mark in ",;\t|"}


class OpenQuote(Exception):
    """The lines end inside a quoted cell, whose row starts after `line` lines."""

    def __init__(self, line: int) -> None:
        self.line = line


@dataclass(frozen=True)
class Dialect:
    """In an `aligned` dialect a run of separators counts as one. In a `spaced` one a space follows each."""

    separator: str
    aligned: bool = False
    spaced: bool = False

    @property
    def may_have_bare_quotes(self) -> bool:
        """Text has no tabs or bars, so many programs put it between them as it is."""
        return self.separator in "\t|" and not self.aligned

    @property
    def cell_pattern(self) -> str:
        """Matches each cell of a row's text in turn. Its first group is the cell as it is written."""
        if self.aligned:
            return "(" + _ALIGNED[self.separator].pattern.replace("[^\\t", "[^\\r\\n\\t") + ")"
        mark, spaces = re.escape(self.separator), " *" if self.spaced else ""
        return rf"(?:^|(?<={mark})){spaces}({_QUOTED}(?![^{mark}\r\n])|[^{mark}\r\n]*)"

    def split(self, lines: Sequence[str], final: bool = False) -> Iterator[tuple[int, Row]]:
        """Each row, and the number of lines before it. Lines have no line ends. None follow if `final`."""
        if self.aligned:
            cells = _ALIGNED[self.separator].findall
            for number, line in enumerate(lines):
                yield number, [bare or quoted.replace('""', '"') for quoted, bare in cells(line)]
            return
        if self.may_have_bare_quotes:
            lines = self._with_bare_quotes_escaped(lines, final)
        # The added blank line is a row of its own, unless a quote is still open.
        ended = (line + "\n" for line in [*lines, ""])
        reader = csv.reader(ended, delimiter=self.separator, skipinitialspace=self.spaced)
        before = 0
        try:
            for row in reader:
                if reader.line_num > len(lines):
                    if row:
                        raise OpenQuote(before)
                    return
                if reader.line_num > before + 1 and not self._is_well_quoted(lines[before : reader.line_num]):
                    raise OpenQuote(before)
                yield before, row
                before = reader.line_num
        except csv.Error:  # The cell has run past the longest that is read.
            raise OpenQuote(before) from None

    def _with_bare_quotes_escaped(self, lines: Sequence[str], final: bool) -> list[str]:
        """A quote that wraps no cell is text, if its line and those beside it have all their cells."""
        mark, escaped = self.separator, list(lines)
        counts = [(number, line.count(mark)) for number, line in enumerate(lines) if line.strip()]
        usual = max(Counter(count for _, count in counts if count).most_common(1) or [(-1, 0)])[0]
        whole = [True, *(count == usual for _, count in counts), final]
        for place, (number, _) in enumerate(counts):
            line = lines[number]
            if '"' in line and all(whole[place : place + 3]) and not self._is_well_quoted([line]):
                escaped[number] = mark.join(
                    cell if self._is_well_quoted([cell]) else '"' + cell.replace('"', '""') + '"'
                    for cell in line.split(mark)
                )
        return escaped

    def _is_well_quoted(self, lines: Sequence[str]) -> bool:
        """Two stray quotes would otherwise swallow the rows between them."""
        try:
            list(csv.reader(lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=True))
        except csv.Error:
            return False
        return True


def choose_dialect(lines: Sequence[str], options: ImportOptions) -> tuple[Dialect, Layout, int]:
    """The reading that gives the most rows one width, its layout, and the lines before its data."""
    lines = lines[: 20 * SAMPLE_ROWS]
    text = "\n".join(lines[:SAMPLE_ROWS])
    candidates = []
    for mark in options.separator or "\t;,| ":
        if mark not in text and not options.separator:
            continue
        if mark != " ":
            spaced = 2 * text.count(mark + " ") > text.count(mark) or f'{mark} "' in text
            candidates.append(Dialect(mark, spaced=spaced))
        if mark in _ALIGNED:
            candidates.append(Dialect(mark, aligned=True))
        if mark == " ":
            candidates += [Dialect("  ", aligned=True), Dialect(" ")]
    if not options.separator:
        candidates.append(Dialect("\x1f"))  # One column.

    best: tuple[float, Dialect, Layout, int] | None = None
    for dialect in candidates:
        found: list[tuple[int, Row]] = []
        with suppress(OpenQuote):
            found.extend(islice(dialect.split(lines, final=True), SAMPLE_ROWS))
        rows = [row for _, row in found]
        if all(map(is_filler, rows)):
            continue
        layout = find_layout(rows, options.header, dialect.separator == " ")
        score = _score(dialect, layout, rows)
        if best is None or score > best[0] + 1e-9:
            last = found[-1][0] + 1 + sum(cell.count("\n") for cell in rows[-1])
            best = score, dialect, layout, found[layout.start][0] if layout.start < len(found) else last
        if score >= 1:
            break
    if best is None:
        raise OpenQuote(0)
    return best[1:]


def _score(dialect: Dialect, layout: Layout, rows: list[Row]) -> float:
    """1 for a faultless reading. Misfits count most, then cells that another separator would cut."""
    body = [row for row in rows[layout.start :] if not is_filler(row) and not is_comment(row)]
    body = body or [row for row in rows if not is_filler(row)]
    fitting = [row for row in body if layout.fits(row)]
    cells = [cell.strip() for row in fitting[:20] for cell in row[:50] if cell.strip()]
    uncut = sum(_is_uncut(cell, dialect.separator) for cell in cells) / max(len(cells), 1)
    whole, columns = [*fitting, layout.headers or []], range(min(layout.used, 50))
    hollow = any(not any(row[index].strip() for row in whole if row[index:]) for index in columns)
    skipped = sum(not is_filler(row) for row in rows[: layout.start]) - (layout.headers is not None)
    shifted = layout.headers is not None and not layout.headers[0]
    score = len(fitting) / len(body) - uncut - 0.02 * min(skipped, 5) - 0.001 * (hollow + shifted)
    if len(fitting) < len(body):
        score -= 0.1
    if layout.used == 1:
        score -= 0.7
    # A space also parts words, so it must do clearly better than a real separator.
    return score - 0.015 if dialect.separator.startswith(" ") else score


def _is_uncut(cell: str, separator: str) -> bool:
    parts = cell.split()
    # Cutting "1,5 2,5" at its commas leaves two numbers in a cell.
    enough = 2 if separator == "," else 3
    several_numbers = len(parts) >= enough and all(map(is_number, parts[:enough]))
    stray = any(mark != separator and pattern.search(cell) for mark, pattern in _STRAY.items())
    return (stray or several_numbers) and not is_number(cell)
