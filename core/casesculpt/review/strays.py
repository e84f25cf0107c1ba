"""Cases that are unlike any other, whatever their class."""

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.space.distance import Distance
from casesculpt.space.neighbours import index_of, nearest

_SAMPLE, _FEWEST_ROWS = 500, 20
_SPREADS_BEYOND, _LEAST_TIMES = 4, 1.5


def strangeness(X: Floats, distance: Distance, kin: Ints | None, seed: int) -> Floats:
    """For a stray, how many times farther its nearest row lies than is usual; 0 for the others.

    A sample tells what is usual. A row that is near to one of a sample is no stray, so ever fewer rows meet
    ever larger samples. In a large table, only the farthest few thousand go on each time.
    """
    found, rows = np.zeros(len(X)), np.arange(len(X))
    if len(X) < _FEWEST_ROWS:
        return found
    index, shuffled = index_of(X, distance, None, kin), np.random.RandomState(seed).permutation(rows)
    sample, turn = shuffled[:_SAMPLE], shuffled.argsort()
    apart = nearest(index, X[sample], 1, sample)[1][:, 0]
    if (apart := apart[(apart > 0) & (apart < np.inf)]).size < _FEWEST_ROWS:
        return found
    usual, far = np.percentile(apart, [50, 90])
    fence = max(far + _SPREADS_BEYOND * (far - usual), _LEAST_TIMES * far)
    for size, most in ((_SAMPLE, 5000), (10 * _SAMPLE, 1000), (len(X), 1000)):
        away = nearest(index, X[rows], 1, rows, turn < size)[1][:, 0]
        farthest = np.argsort(-away, kind="stable")[: min(most, np.count_nonzero(away > fence))]
        rows, away = rows[farthest], away[farthest]
        if not len(rows):
            break
    found[rows] = np.where(away < np.inf, away / usual, 0)
    return found
