"""The edited nearest neighbour rule."""

from dataclasses import dataclass

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.data.target import Classes
from casesculpt.selectors.base import Selector, nearest_others
from casesculpt.space.distance import Distance


@dataclass(eq=False, repr=False)
class ENN(Selector):
    """Drop, all at once, each case that the vote of its `n_neighbors` nearest other cases gets wrong.

    As in k-NN, equal distances go by index, and a tied vote goes to the first class.

    Wilson's rule, as in Tomek, "An Experiment with the Edited Nearest-Neighbor Rule", 1976.

    Parameters:
        n_neighbors: how many other cases vote.
        distance: a name ("euclidean", "manhattan", "cosine" or "gower"), or a fitted `Distance`.
    Attributes:
        sample_indices_: the rows that are kept.
    Example:
        >>> from casesculpt import ENN
        >>> ENN().fit([[0], [1], [2], [3], [7], [8], [9]], [0, 1, 0, 0, 1, 1, 1]).sample_indices_.tolist()
        [0, 2, 3, 4, 5, 6]
    """

    n_neighbors: int = 3
    distance: str | Distance = "euclidean"

    def select(self, X: Floats, y: Ints) -> Mask:
        votes = np.zeros((len(y), y.max() + 1), np.int32)
        for voters in nearest_others(X, Distance.of(self.distance, X), self.n_neighbors).T:
            votes[np.arange(len(y)), y[voters]] += 1
        return (Classes(y, np.arange(votes.shape[1])).answers(-votes) == y) | ~votes.any(axis=1)
