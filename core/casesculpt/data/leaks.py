"""Find the features that give the outcome away by themselves."""

import numpy as np
import pandas as pd

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.data.target import Target

_FEWEST_ROWS, _ROWS_OF_A_CLASS, _MOST_CELLS = 20, 300, 2_000_000
_SLIPS = 0.045


def giveaways(values: Floats, categorical: Mask, target: Target, kin: Ints | None) -> Ints:
    """The columns by which, once the rows are sorted, nearly every row follows one of its own stratum."""
    if not len(target.labels) and values.shape[1] < 2:  # A curve in one feature is no leak.
        return np.empty(0, int)
    codes = target.strata
    rows = np.random.RandomState(0).permutation(np.flatnonzero(codes >= 0))  # So that ties show no order.
    if kin is not None:
        rows = rows[~pd.Index(kin[rows]).duplicated()]
    counts = np.sort(np.bincount(codes[rows], minlength=2))
    affordable = max(_FEWEST_ROWS, _MOST_CELLS // (values.shape[1] * len(counts) + 1))
    # Equal shares, or any column would pass beside a class that has nearly all the rows.
    most = min(_ROWS_OF_A_CLASS, max(2 * counts[-2], _FEWEST_ROWS), affordable)
    rows = rows[pd.Series(rows).groupby(codes[rows]).cumcount().to_numpy() < most]
    if len(rows) < _FEWEST_ROWS or counts[-2] < 5:
        return np.empty(0, int)
    cells = np.nan_to_num(values[rows], nan=np.inf)  # A gap can give the class away too.
    order = cells.argsort(axis=0, kind="stable")
    cells, classes = np.take_along_axis(cells, order, axis=0), codes[rows][order]
    same, breaks = cells[1:] == cells[:-1], classes[1:] != classes[:-1]
    ties, borders = same.sum(axis=0), len(np.unique(codes[rows])) - 1
    by_value = ((breaks & same).sum(axis=0) <= _SLIPS * ties) & (ties >= 0.75 * len(rows))
    by_range = (breaks.sum(axis=0) - borders <= _SLIPS * len(rows)) & ~categorical & (4 * borders < len(rows))
    return np.flatnonzero(by_value | by_range)
