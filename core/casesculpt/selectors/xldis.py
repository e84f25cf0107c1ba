"""Extended local density-based instance selection."""

from dataclasses import dataclass

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.selectors.base import Selector, classmates, distance_blocks, nearest_others
from casesculpt.space.distance import Distance


@dataclass(eq=False, repr=False)
class XLDIS(Selector):
    """From the densest down, keep a case that is denser than its nearest classmates, and bar those.

    Density is minus the mean distance to the case's class. Of equally dense cases, the lowest index
    counts as the denser, so every class keeps a case.

    Carbonera, "An efficient approach for instance selection", DaWaK 2017.

    Parameters:
        n_neighbors: how many nearest classmates a case is compared with.
        distance: a name ("euclidean", "manhattan", "cosine" or "gower"), or a fitted `Distance`.
    Attributes:
        sample_indices_: the rows that are kept.
    Example:
        >>> from casesculpt import XLDIS
        >>> XLDIS().fit([[0], [1], [2], [7], [8], [9]], [0, 0, 0, 1, 1, 1]).sample_indices_.tolist()
        [1, 4]
    """

    n_neighbors: int = 3
    distance: str | Distance = "euclidean"

    def select(self, X: Floats, y: Ints) -> Mask:
        distance, kept = Distance.of(self.distance, X), np.zeros(len(y), bool)
        for rows in classmates(y):
            neighbours = nearest_others(X[rows], distance, self.n_neighbors)
            sparseness = [block.mean(axis=1) for _, block in distance_blocks(X[rows], distance)]
            densest_first = np.concatenate(sparseness).argsort(kind="stable")
            rank, barred = densest_first.argsort(), np.zeros(len(rows), bool)
            is_peak = rank < rank[neighbours].min(axis=1, initial=len(rows))
            for case in densest_first[is_peak[densest_first]]:
                if not barred[case]:
                    kept[rows[case]] = barred[neighbours[case]] = True
        return kept
