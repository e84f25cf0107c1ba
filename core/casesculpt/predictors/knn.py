"""k nearest neighbours: E(t, r) = 1 − votes(r) / n among the min(k, n) nearest."""

from dataclasses import dataclass

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.jit import lean
from casesculpt.predictors.knn_terms import Ballots, add_terms, replace
from casesculpt.predictors.local import MAX_NEIGHBOURS, LocalAppraiser, LocalPredictor, LocalState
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

    def _begin(self) -> None:
        state, scoring = self.state, self.scoring
        self._ownless = bool((state.own == NOBODY).all())
        self._size = size = int(state.alive.sum())
        self._k = k = state.predictor.k_for(size)
        self._linear = not scoring.scaled and self._is_steady()
        self._totals = self._clear()
        units, shape = 1 / np.clip(size - np.arange(3), 1, k if scoring.scaled else None), scoring.shape
        if self._linear:
            units, shape = np.ones(3), (float(k), 0.0, np.inf)
        lists, order, target = state.lists, state.lists.order, state.cases.classes
        y, truth = target.ranks[target.y], target.ranks[scoring.y[order]]
        self._ballots = Ballots(
            lists.nearest(k + 1), y, target.favoured, order, truth, scoring.weights[order],
            lists.own, lists.alive, units, shape,
        )  # fmt: skip
        add_terms(np.arange(len(order)), 1, self._ballots, self._totals)
        self._publish()

    def _is_steady(self) -> bool:
        scoring, k = self.scoring, self._k
        if scoring.scaled:
            return self._size >= k + 2
        margin, softness, ceiling = scoring.shape
        plain = softness == 0 and ceiling == np.inf and not scoring.needs_gap_change
        return plain and self._size >= k + 2 and margin * (self._size - 1) >= k and self._ownless

    def remove(self, case: int) -> None:
        self._size -= 1
        if self._is_steady():
            self._replace(case, replace, self._ballots, self._totals)
            self._publish()
        else:
            self.state.alive = self.state.lists.alive
            super().remove(case)

    def _publish(self) -> None:
        total, offset = self._totals.sums.tolist()
        if self._linear:
            gap, n = total - self._k, self._size
            self.loss = self.scoring.shape[0] + gap / n
            self.offset, self.key_unit = gap / (n - 1) - gap / n, 1 / (n - 1)
        else:
            self.loss, self.offset, self.key_unit = total, offset, 1.0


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
