"""The local set smoother."""

from dataclasses import dataclass

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.selectors.base import Selector, classmates, distance_blocks
from casesculpt.space.distance import Distance
from casesculpt.space.neighbours import nearest
from casesculpt.space.search import NeighbourIndex


@dataclass(eq=False, repr=False)
class LSSm(Selector):
    """Keep a case that lies in at least as many local sets as there are cases whose nearest enemy it is.

    A case's local set is the cases nearer to it than its nearest enemy, itself among them. Of
    equally near enemies, the lowest index counts.

    Leyva, González and Pérez, "Three new instance selection methods based on local sets", 2015.

    Parameters:
        distance: a name ("euclidean", "manhattan", "cosine" or "gower"), or a fitted `Distance`.
    Attributes:
        sample_indices_: the rows that are kept.
    Example:
        >>> from casesculpt import LSSm
        >>> LSSm().fit([[0], [1], [2], [3], [7], [8], [9]], [0, 1, 0, 0, 1, 1, 1]).sample_indices_.tolist()
        [0, 2, 4, 5, 6]
    """

    distance: str | Distance = "euclidean"

    def select(self, X: Floats, y: Ints) -> Mask:
        distance, classes = Distance.of(self.distance, X), classmates(y)
        index, balance = NeighbourIndex(X, distance), np.zeros(len(y), int)
        for rows in classes if len(classes) > 1 else []:
            enemies, distances = nearest(index, X[rows], 1, among=y != y[rows[0]])
            balance -= np.bincount(enemies[:, 0], minlength=len(y))
            # Whatever is nearer than the nearest enemy is a classmate.
            for part, block in distance_blocks(X[rows], distance):
                balance[rows] += (block < distances[part]).sum(axis=0)
        return balance >= 0
