"""The edited nearest neighbour rule."""

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.selectors.base import Selector, nearest_others
from casesculpt.space.distance import Distance


class ENN(Selector):
    """Drop, all at once, each case that the vote of its `n_neighbors` nearest other cases gets wrong.

    As in k-NN, equal distances go by index, and a tied vote goes to the first class.

    Wilson's rule, as in Tomek, "An Experiment with the Edited Nearest-Neighbor Rule", 1976.
    """

    def __init__(self, n_neighbors: int = 3, distance: str | Distance = "euclidean") -> None:
        self.n_neighbors = n_neighbors
        self.distance = distance

    def select(self, X: Floats, y: Ints) -> Mask:
        votes = np.zeros((len(y), y.max() + 1), np.int32)
        for voters in nearest_others(X, Distance.of(self.distance, X), self.n_neighbors).T:
            votes[np.arange(len(y)), y[voters]] += 1
        return (votes.argmax(axis=1) == y) | ~votes.any(axis=1)
