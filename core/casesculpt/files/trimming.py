"""Drop what stands among, under or beside a table's rows and is no data."""

import re
from dataclasses import replace

import numpy as np

from casesculpt.files.amounts import is_blank, is_number, looks_numeric
from casesculpt.files.table import Table

LONGEST_FOOTER = 12
_STATISTIC = re.compile("count|mean|median|average|avg|sd|std|stdev|min|max", re.IGNORECASE)
_SUMMARY = re.compile(
    rf"(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|{_STATISTIC.pattern})\b[.:]?(?: ?\(.*\))?"
    r"|(?:source|notes?):.*|\* .*",
    re.IGNORECASE,
)
_ALSO_NAMES = {"max", "min", "sd", "std", "count"}  # Summaries only above other statistics.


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
    """Drop the totals and remarks under a table."""
    end, captions = len(table), []
    while end > max(2, len(table) - LONGEST_FOOTER) and (caption := _caption(table, end - 1)):
        end -= 1
        captions.append(caption)
    if captions and captions[-1].lower() in _ALSO_NAMES and not any(map(_STATISTIC.match, captions[:-1])):
        end, captions = end + 1, captions[:-1]
    if not captions:
        return table
    note = f"The rows under the table are skipped, from “{captions[-1][:50]}”."
    return replace(table.take(slice(end)), notes=(*table.notes, note))


def _caption(table: Table, place: int) -> str:
    """The words that mark this row as no case, or "". A word that the column uses elsewhere is data."""
    filled = [(index, cell) for index, cell in enumerate(table.row(place)) if not is_blank(cell)]
    if not filled or is_number(filled[0][1]):
        return ""
    (index, cell), others = filled[0], [cell for _, cell in filled[1:]]
    text, among_numbers = cell.strip(), looks_numeric(table.cells[index][:place])
    if (table.cells[index] == cell.encode()).sum() > 1:
        return ""
    if among_numbers:
        return text if _SUMMARY.match(text) or (not others and " " in text) else ""
    return text if _SUMMARY.fullmatch(text) and all(map(is_number, others)) else ""


def without_padding(table: Table) -> Table:
    """Drop the nameless, empty columns that a trailing separator leaves."""
    width = len(table.headers)
    while width > 1 and not (table.has_header and table.headers[width - 1].strip()):
        if any(cell.strip() for cell in table.cells[width - 1][table.cells[width - 1] != b""]):
            break
        width -= 1
    return table.select(range(width))
