"""The condensed nearest neighbour rule."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import kernel
from casesculpt.selectors.base import TERMS_BETWEEN_CHECKPOINTS, Selector, scan_order
from casesculpt.space.distance import BLOCK, Distance, Formula, measure
from casesculpt.work import checkpoint


class _Condensed(NamedTuple):
    """Each row's nearest kept case is kept up to date, so a distance is worked out once in all passes."""

    kept: Mask
    nearest: Ints
    away: Floats


@dataclass(eq=False, repr=False)
class CNNR(Selector):
    """Start with one case a class, and add each case that the kept set's 1-NN gets wrong.

    Passes repeat until one adds none; equal distances go by index.

    Hart, "The Condensed Nearest Neighbor Rule", IEEE Transactions on Information Theory, 1968.

    Parameters:
        distance: a name ("euclidean", "manhattan", "cosine" or "gower"), or a fitted `Distance`.
        random_state: seeds the order of the scan; None scans the rows as they came.
    Attributes:
        sample_indices_: the rows that are kept.
    Example:
        >>> from casesculpt import CNNR
        >>> X, y = [[0], [1], [2], [7], [8], [9]], [0, 0, 0, 1, 1, 1]
        >>> CNNR(random_state=None).fit(X, y).sample_indices_.tolist()
        [0, 3]
    """

    distance: str | Distance = "euclidean"
    random_state: int | None = 0

    def select(self, X: Floats, y: Ints) -> Mask:
        distance, order = Distance.of(self.distance, X), scan_order(len(y), self.random_state)
        columns, formula = np.ascontiguousarray(distance.points(X).T), distance.formula
        kept, nearest = np.zeros(len(y), bool), np.full(len(y), len(y))
        condensed = _Condensed(kept, nearest, np.full(len(y), np.inf))
        for case in order[np.unique(y[order], return_index=True)[1]]:
            _keep(case, columns, formula, condensed)
        while (~kept & (y[nearest] != y)).any():
            place = 0
            while place < len(y):
                checkpoint()
                place += _scan(order[place:], y, columns, formula, condensed)
        return kept


@kernel
def _keep(case: int, columns: Floats, formula: Formula, condensed: _Condensed) -> None:
    kept, nearest, away = condensed
    kept[case], point, room = True, columns[:, case].copy(), np.empty(BLOCK)
    for start in range(0, len(kept), BLOCK):
        block = room[: min(BLOCK, len(kept) - start)]
        measure(point, columns, start, formula, block)
        for j in range(len(block)):
            d, row = block[j], start + j
            if d < away[row] or (d == away[row] and case < nearest[row]):
                away[row], nearest[row] = d, case


@kernel
def _scan(cases: Ints, y: Ints, columns: Floats, formula: Formula, condensed: _Condensed) -> int:
    """Go on with a pass until a checkpoint is due; returns how many cases were scanned."""
    terms = 0
    for place, case in enumerate(cases):
        if terms > TERMS_BETWEEN_CHECKPOINTS:
            return place
        if not condensed.kept[case] and y[condensed.nearest[case]] != y[case]:
            _keep(case, columns, formula, condensed)
            terms += columns.size
    return len(cases)
