"""Columns of measurements that could be read in more than one way. Each check gives a message, or ""."""

from itertools import islice

import numpy as np

from casesculpt.data.amounts import parse_either, read_numbers
from casesculpt.data.columns import first_of
from casesculpt.data.contents import Contents

_SAMPLE = 60


def mixed_percentages(column: Contents, first_row: int) -> str:
    """49% beside 0.51: the bare numbers may be shares, or percentages that lost their sign."""
    if column.numbers is None or column.cells.dtype == object or b"%" not in column.cells.tobytes():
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
    """For a column that passes for names only because cells such as <0.5 keep it from being numbers."""
    amounts = [parse_either(text, column.decimal) for text in islice(column.texts, _SAMPLE)]
    measured = [amount for amount in amounts if amount and (amount[1] or amount[0] % 1)]
    if column.numbers or 2 * len(measured) <= len(amounts):
        return ""
    odd = read_numbers(column.cells, column.decimal, column.options.missing).odd
    return (
        f"{first_of(column.name, column.cells, odd, first_row)}, is not a plain number, or not in the same "
        "unit as the rest. Correct such cells, count them as missing by making the column a number "
        "(--type COLUMN=number), or ignore the column."
    ) * bool(odd.any())
