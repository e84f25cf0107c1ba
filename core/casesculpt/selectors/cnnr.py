"""The condensed nearest neighbour rule."""

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import kernel
from casesculpt.selectors.base import TERMS_BETWEEN_CHECKPOINTS, Selector, scan_order
from casesculpt.space.distance import Distance, finish, sum_terms
from casesculpt.work import checkpoint

_BLOCK = 512


class CNNR(Selector):
    """Start with one case a class, and add each case that the kept set's 1-NN gets wrong.

    Passes repeat until one adds none; equal distances go by index. `random_state` seeds the order
    of the scan, and None scans the rows as they came.

    Hart, "The Condensed Nearest Neighbor Rule", IEEE Transactions on Information Theory, 1968.
    """

    def __init__(self, distance: str | Distance = "euclidean", random_state: int | None = 0) -> None:
        self.distance = distance
        self.random_state = random_state

    def select(self, X: Floats, y: Ints) -> Mask:
        distance, order = Distance.of(self.distance, X), scan_order(len(y), self.random_state)
        points = distance.points(X)
        columns = np.ascontiguousarray(points.T)
        # Each row's nearest kept case is kept up to date, so a distance is worked out once in all passes.
        kept, nearest, away = np.zeros(len(y), bool), np.full(len(y), len(y)), np.full(len(y), np.inf)
        state = (points, columns, *distance.formula, kept, nearest, away)
        for case in order[np.unique(y[order], return_index=True)[1]]:
            _keep(case, *state)
        while (~kept & (y[nearest] != y)).any():
            place = 0
            while place < len(y):
                checkpoint()
                place = _scan(order, place, 1 + TERMS_BETWEEN_CHECKPOINTS // columns.size, y, *state)
        return kept


@kernel
def _keep(
    case: int, points: Floats, columns: Floats, scale: Floats, is_category: Mask, form: int,
    kept: Mask, nearest: Ints, away: Floats,
) -> None:  # fmt: skip
    kept[case], room = True, np.empty(_BLOCK)
    for start in range(0, len(kept), _BLOCK):
        totals = room[: min(_BLOCK, len(kept) - start)]
        sum_terms(points[case], columns, start, scale, is_category, form, totals)
        for j in range(len(totals)):
            d, row = finish(totals[j], form), start + j
            if d < away[row] or (d == away[row] and case < nearest[row]):
                away[row], nearest[row] = d, case


@kernel
def _scan(
    order: Ints, place: int, most: int, y: Ints, points: Floats, columns: Floats, scale: Floats,
    is_category: Mask, form: int, kept: Mask, nearest: Ints, away: Floats,
) -> int:  # fmt: skip
    """Go on with a pass until `most` cases are added; returns the place reached."""
    while place < len(order) and most:
        case = order[place]
        if not kept[case] and y[nearest[case]] != y[case]:
            _keep(case, points, columns, scale, is_category, form, kept, nearest, away)
            most -= 1
        place += 1
    return place
