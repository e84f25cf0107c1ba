"""k nearest neighbours: E(t, r) = 1 − votes(r) / n among the min(k, n) nearest."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.jit import lean
from casesculpt.predictors.holders import LOSS
from casesculpt.predictors.knn_terms import Ballots, add_terms
from casesculpt.predictors.local import MAX_NEIGHBOURS, LocalAppraiser, LocalPredictor, LocalState
from casesculpt.predictors.panels import Panellists
from casesculpt.space.search import NOBODY
from casesculpt.space.tabulated import DistanceChoice


class CountState(LocalState):
    score_type = np.int8

    def _count(self, rows: Ints, left_out: int, scores: Array) -> None:
        lists = self.lists
        _vote(
            rows, lists.cases, lists.order, self.alive, self.cases.y, self.voters(left_out), left_out, scores
        )


class CountAppraiser(LocalAppraiser):
    """Terms can be taken back and added again while every gap keeps its unit.

    The raw unit 1/n moves at each step, but with λ·(n − 1) ≥ k no hinge is reached and
    the loss is λ + gap/n: then plain vote gaps are summed and scaled afterwards. The last few
    steps, where neither holds, add all terms afresh.
    """

    add_terms = staticmethod(add_terms)

    def _ballots(self, panel: Panellists) -> Ballots:
        state, scoring, lists, target = self.state, self.scoring, self.lists, self.state.cases.classes
        self._ownless = bool((state.own == NOBODY).all())
        self._k = k = state.predictor.k_for(self.size)
        self._linear = not scoring.scaled and self._is_steady(self.size)
        self._least_steady = bisect_left(range(self.size), True, key=self._is_steady)
        units, shape = 1 / np.clip(self.size - np.arange(3), 1, k if scoring.scaled else None), scoring.shape
        if self._linear:
            units, shape = np.ones(3), (float(k), 0.0, np.inf)
        y = target.ranks[target.y].astype(np.int16)
        return Ballots(lists.nearest(k + 1), y, target.favoured, panel, lists.own, lists.alive, units, shape)

    def _is_steady(self, size: int) -> bool:
        scoring, k = self.scoring, self._k
        if scoring.scaled:
            return size >= k + 2
        margin, softness, ceiling = scoring.shape
        plain = softness == 0 and ceiling == np.inf and not scoring.needs_gap_change
        return plain and size >= k + 2 and margin * (size - 1) >= k and self._ownless

    @property
    def steady_steps(self) -> int:
        return self.size - self._least_steady

    def key_units(self, sizes: Ints) -> Floats:
        return 1 / (sizes - 1) if self._linear else super().key_units(sizes)

    def figures(self, sizes: Ints, tallies: Ints, sums: Floats) -> tuple[Array, Floats]:
        if self._linear:
            return tallies, self.scoring.shape[0] + (sums[:, LOSS] - self._k) / sizes
        return super().figures(sizes, tallies, sums)

    def publish(self) -> None:
        super().publish()
        total, self.offset = self.totals.sums.tolist()
        if self._linear:
            self.offset = (total - self._k) / (self.size - 1) - (total - self._k) / self.size


@dataclass(eq=False, repr=False)
class KNN(LocalPredictor):
    """The vote of the `n_neighbors` nearest cases; equal distances go by index.

    Parameters:
        n_neighbors: k, from 1 to 100.
        distance: a name, a fitted `Distance`, "precomputed", or a function of two rows.
        similarity: "given", or what to learn: "weights", "discriminant" or "auto".
    Attributes:
        classes_, cases_: the sorted class labels, and the encoded case base.
    Example:
        >>> from casesculpt import KNN
        >>> KNN(n_neighbors=3).fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).predict([[7.5]]).item()
        'b'
    """

    state_type, appraiser_type = CountState, CountAppraiser

    n_neighbors: int = 7
    distance: DistanceChoice = "euclidean"
    similarity: str = "given"

    @property
    def max_cases(self) -> int:
        """A million up to k = 7, and beyond that as many as keep the lists the same size."""
        return 16_000 // (max(self.checked_k(), 7) + 9) * 1000

    @property
    def title(self) -> str:
        return f"k-NN with k = {self.n_neighbors}"

    def fewest_cases(self) -> int:
        return next(cases for cases in range(1, MAX_NEIGHBOURS + 2) if cases > self.k_for(cases))

    def bare_majority(self) -> int:
        return self.k_for(len(self.cases_)) // 2 + 1

    def unit(self, scores: Array, sizes: Ints, scaled: bool) -> Floats:
        return 1 / np.maximum(np.minimum(sizes, self.n_neighbors) if scaled else sizes, 1)


@lean
def _vote(
    rows: Ints, lists: Ints, order: Ints, alive: Mask, y: Ints, k: int, left_out: int, scores: Ints
) -> None:
    for t in rows:
        votes = 0
        for r in range(scores.shape[1]):
            scores[order[t], r] = 0
        for place in range(lists.shape[1]):
            case = lists[t, place]
            if case == NOBODY or votes == k:
                break
            if alive[case] and case != left_out:
                scores[order[t], y[case]] -= 1
                votes += 1
