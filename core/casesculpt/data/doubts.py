"""Columns of measurements that could be read in more than one way. Each check gives a message, or ""."""

from itertools import islice

import numpy as np

from casesculpt.data.columns import first_of
from casesculpt.data.contents import MOST_CODES, Contents
from casesculpt.files.amounts import parse_either
from casesculpt.files.cells import has_percentages, spread, unpack

_SAMPLE = 60


def mixed_percentages(column: Contents, first_row: int) -> str:
    """49% beside 0.51: the bare numbers may be shares, or percentages that lost their sign."""
    if column.numbers is None or not has_percentages(column.cells):
        return ""
    sizes, signed = np.abs(np.nan_to_num(column.numbers.values)), np.strings.find(column.cells, b"%") >= 0
    bare = ~signed & (sizes > 0)
    if not bare.any() or sizes[bare].max() > 1:
        return ""
    return (
        f"{first_of(column.name, column.cells, bare, first_row)}, has no % sign, though others there do. "
        "Write them all the same way, or ignore the column."
    )


def spoilt_measurements(column: Contents, first_row: int) -> str:
    """For a column that passes for labels only because cells such as <0.5 keep it from being numbers."""
    numbers = column.rejected
    if numbers is None or not numbers.odd.any():
        return ""
    amounts = [parse_either(text, column.decimal) for text in islice(column.texts, _SAMPLE)]
    odd = unpack(spread(column.cells[numbers.odd], _SAMPLE))
    # Cells that start with a letter, such as V57 or PC 17599, show that the numbers are codes too.
    coded = 2 * sum(text.strip()[0].isalpha() for text in odd) > len(odd)
    if coded or sum(map(bool, amounts)) <= max(MOST_CODES, len(amounts) / 2):
        return ""
    return (
        f"{first_of(column.name, column.cells, numbers.odd, first_row)}, is not a plain number, or not in "
        "the same unit as the rest. Correct such cells, count them as missing (--type COLUMN=number), "
        "read the column as labels (--type COLUMN=category), or ignore it."
    )
