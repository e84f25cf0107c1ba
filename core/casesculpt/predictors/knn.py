"""k nearest neighbours: E(t, r) = 1 − votes(r) / n among the min(k, n) nearest."""

from numbers import Integral
from typing import Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.distance import Distance
from casesculpt.errors import InputError
from casesculpt.jit import kernel
from casesculpt.neighbours import NeighbourLists
from casesculpt.predictors.base import Cases, Predictor, State
from casesculpt.predictors.knn_appraiser import VoteAppraiser
from casesculpt.search import NOBODY, NeighbourIndex

MAX_NEIGHBOURS = 100


class VoteState(State):
    predictor: "KNN"

    def __init__(self, predictor: "KNN", queries: Floats, own: Ints, alive: Mask) -> None:
        super().__init__(predictor, own, alive)
        k = int(predictor.n_neighbors)
        if "index" not in predictor.cache:
            predictor.cache["index"] = NeighbourIndex(self.cases.X, self.cases.distance)
        # One more than k: the next one takes the place of a neighbour that leaves.
        self.lists = NeighbourLists(predictor.cache["index"], queries, own, alive, k + 1, k + 17)

    def copy(self) -> Self:
        twin = super().copy()
        twin.lists = self.lists.copy()
        return twin

    def move_to(self, alive: Mask) -> None:
        self.lists.move_to(alive)
        self.alive = alive.copy()

    def scores(self) -> Ints:
        return self.scores_without(NOBODY)

    def scores_without(self, case: int) -> Ints:
        scores = np.zeros((len(self.own), self.cases.n_classes), np.int32)
        k = self.predictor.k_for(int(np.count_nonzero(self.alive)) - (case != NOBODY))
        _vote(self.lists.cases, self.lists.order, self.alive, self.cases.y, k, int(case), scores)
        return scores

    def energies(self) -> Floats:
        return 1 + self.scaled(self.scores(), scaled=False)


class KNN(Predictor):
    """The vote of the `n_neighbors` nearest cases; equal distances go by index."""

    local = True
    state_type, appraiser_type = VoteState, VoteAppraiser
    max_cases = 1_000_000
    title = "k-NN"

    def __init__(self, n_neighbors: int = 7, distance: str | Distance = "euclidean") -> None:
        self.n_neighbors = n_neighbors
        self.distance = distance

    def fit_cases(self, cases: Cases, classes: Array) -> Self:
        if not isinstance(self.n_neighbors, Integral) or not 1 <= self.n_neighbors <= MAX_NEIGHBOURS:
            raise InputError(
                f"k must be a whole number from 1 to {MAX_NEIGHBOURS}, not {self.n_neighbors!r}."
            )
        return super().fit_cases(cases, classes)

    def k_for(self, cases: int) -> int:
        """How many may vote in a case base of this size."""
        return int(self.n_neighbors)

    def unit(self, scores: Array, sizes: Ints, scaled: bool) -> Floats:
        return 1 / np.maximum(np.minimum(sizes, self.n_neighbors) if scaled else sizes, 1)

    def query_cost(self) -> float:
        return 1500 + 0.05 * self.cases_.X.size


@kernel
def _vote(lists: Ints, order: Ints, alive: Mask, y: Ints, k: int, left_out: int, scores: Ints) -> None:
    for t in range(len(lists)):
        votes = 0
        for place in range(lists.shape[1]):
            case = lists[t, place]
            if case == NOBODY or votes == k:
                break
            if alive[case] and case != left_out:
                scores[order[t], y[case]] -= 1
                votes += 1
