"""Cases that are unlike any other, whatever their class."""

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.space.distance import Distance
from casesculpt.space.neighbours import index_of, nearest

_SAMPLE, _FEWEST_ROWS = 1000, 20
_SPREADS_BEYOND, _LEAST_TIMES = 4, 1.5


def strangeness(X: Floats, distance: Distance, kin: Ints | None, seed: int) -> Floats:
    """For a stray, how many times farther its nearest row lies than is usual; 0 for the others.

    A sample tells what is usual. A row that is near to one of the sample is no stray, and needs no search.
    """
    found, rows = np.zeros(len(X)), np.arange(len(X))
    if len(X) < _FEWEST_ROWS:
        return found
    index, sample = index_of(X, distance, None, kin), np.random.RandomState(seed).permutation(rows)[:_SAMPLE]
    apart = nearest(index, X[sample], 1, sample)[1][:, 0]
    if (apart := apart[(apart > 0) & (apart < np.inf)]).size < _FEWEST_ROWS:
        return found
    usual, far = np.percentile(apart, [50, 90])
    fence = max(far + _SPREADS_BEYOND * (far - usual), _LEAST_TIMES * far)
    for among in (np.isin(rows, sample), None):
        away = nearest(index, X[rows], 1, rows, among)[1][:, 0]
        rows, away = rows[away > fence], away[away > fence]
        if not len(rows):
            break
    found[rows] = np.where(away < np.inf, away / usual, 0)
    return found
