"""k nearest neighbours: E(t, r) = 1 − votes(r) / n among the min(k, n) nearest."""

from dataclasses import dataclass
from numbers import Integral
from typing import Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.errors import InputError
from casesculpt.jit import lean
from casesculpt.predictors.base import Appraiser, Cases, Predictor, State
from casesculpt.predictors.knn_terms import LISTED, Ballots, Holders, Totals, add_terms, holders_in, replace
from casesculpt.space.distance import Distance
from casesculpt.space.neighbours import NeighbourLists
from casesculpt.space.search import NOBODY, NeighbourIndex

MAX_NEIGHBOURS = 100  # Votes are counted in a byte.


class VoteState(State):
    predictor: "KNN"

    def __init__(self, predictor: "KNN", queries: Floats, own: Ints, alive: Mask) -> None:
        super().__init__(predictor, own, alive)
        k = int(predictor.n_neighbors)
        if "index" not in predictor.cache:
            cases = self.cases
            predictor.cache["index"] = NeighbourIndex(cases.X, cases.distance, cases.ranks, cases.kin)
        # One more than k: the next one takes the place of a neighbour that leaves.
        self.lists = NeighbourLists(predictor.cache["index"], queries, own, alive, k + 1, k + 17)
        self._known: tuple[Mask, Ints] | None = None

    def copy(self) -> Self:
        twin = super().copy()
        twin.lists = self.lists.copy()
        return twin

    def move_to(self, alive: Mask) -> None:
        self.lists.move_to(alive)
        self.alive = alive.copy()

    def scores(self) -> Ints:
        if self._known is None or not np.array_equal(self._known[0], self.alive):
            scores = np.empty((len(self.own), self.cases.n_classes), np.int8)
            self._known = self.alive.copy(), self._count(np.arange(len(scores)), NOBODY, scores)
        return self._known[1].copy()

    def scores_without(self, case: int) -> Ints:
        """Only the queries that list the case vote again, unless its leaving changes k."""
        lists, is_local = self.lists.cases, self._voters(case) == self._voters(NOBODY)
        rows = np.flatnonzero(lists == case) // lists.shape[1] if is_local else np.arange(len(lists))
        return self._count(rows, case, self.scores())

    def _voters(self, left_out: int) -> int:
        return self.predictor.k_for(int(np.count_nonzero(self.alive)) - (left_out != NOBODY))

    def _count(self, rows: Ints, left_out: int, scores: Ints) -> Ints:
        lists, k = self.lists, self._voters(left_out)
        _vote(rows, lists.cases, lists.order, self.alive, self.cases.y, k, int(left_out), scores)
        return scores

    def energies(self) -> Floats:
        return 1 + self.scaled(self.scores(), scaled=False)


class VoteAppraiser(Appraiser):
    """Only a reference case's k nearest sway its votes, so a deletion touches few terms.

    While every gap keeps its unit, the terms of the touched reference cases are taken back and
    added again. The raw unit 1/n moves at each step, but with λ·(n − 1) ≥ k no hinge is reached and
    the loss is λ + gap/n: then plain vote gaps are summed and scaled afterwards. The last few
    steps, where neither holds, add all terms afresh.
    """

    state: VoteState

    def _begin(self) -> None:
        state, scoring = self.state, self.scoring
        self._ownless = bool((state.own == NOBODY).all())
        self._size = size = int(state.alive.sum())
        self._k = k = state.predictor.k_for(size)
        self._linear = not scoring.scaled and self._is_steady()
        self._holders: Holders | None = None
        self.key[:], self.gap_change[:], self.changed = 0, 0, None
        self.tally = np.zeros(state.cases.n_classes + 1, np.int64)
        self._totals = Totals(self.key, self.gap_change, self.tally, np.zeros(2))
        units, shape = 1 / np.clip(size - np.arange(3), 1, k if scoring.scaled else None), scoring.shape
        if self._linear:
            units, shape = np.ones(3), (float(k), 0.0, np.inf)
        lists, order, target = state.lists, state.lists.order, state.cases.target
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
        lists = self.state.lists
        if not self._is_steady():
            self.state.alive = lists.alive
            super().remove(case)
            return
        holders = self._holders = self._holders or holders_in(self._ballots.near, len(self.key))
        lists.alive[case] = False
        changed, dry = replace(case, False, lists.cases, holders, self._ballots, self._totals)
        if dry:
            lists.top_up(np.sort(holders.work[LISTED, :dry]))
            changed, _ = replace(case, True, lists.cases, holders, self._ballots, self._totals)
        self.changed = holders.changed[:changed]
        self._publish()

    def _publish(self) -> None:
        total, offset = self._totals.sums.tolist()
        if self._linear:
            gap, n = total - self._k, self._size
            self.loss = self.scoring.shape[0] + gap / n
            self.offset, self.key_unit = gap / (n - 1) - gap / n, 1 / (n - 1)
        else:
            self.loss, self.offset, self.key_unit = total, offset, 1.0


@dataclass(eq=False, repr=False)
class KNN(Predictor):
    """The vote of the `n_neighbors` nearest cases; equal distances go by index.

    Parameters:
        n_neighbors: k, from 1 to 100.
        distance: a name ("euclidean", "manhattan", "cosine" or "gower"), or a fitted `Distance`.
    Attributes:
        classes_, cases_: the sorted class labels, and the encoded case base.
    Example:
        >>> from casesculpt import KNN
        >>> KNN(n_neighbors=3).fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).predict([[7.5]]).item()
        'b'
    """

    local = True
    state_type, appraiser_type = VoteState, VoteAppraiser

    n_neighbors: int = 7
    distance: str | Distance = "euclidean"

    @property
    def max_cases(self) -> int:
        """A million up to k = 7, and beyond that as many as keep the lists the same size."""
        return 16_000 // (max(self._checked_k(), 7) + 9) * 1000

    @property
    def title(self) -> str:
        return f"k-NN with k = {self.n_neighbors}"

    def fit_cases(self, cases: Cases) -> Self:
        self._checked_k()
        return super().fit_cases(cases)

    def _checked_k(self) -> int:
        if not isinstance(self.n_neighbors, Integral) or not 1 <= self.n_neighbors <= MAX_NEIGHBOURS:
            raise InputError(
                f"k must be a whole number from 1 to {MAX_NEIGHBOURS}, not {self.n_neighbors!r}."
            )
        return int(self.n_neighbors)

    def k_for(self, cases: int) -> int:
        """How many may vote in a case base of this size."""
        return int(self.n_neighbors)

    def fewest_cases(self) -> int:
        return next(cases for cases in range(1, MAX_NEIGHBOURS + 2) if cases > self.k_for(cases))

    def bare_majority(self) -> int:
        return self.k_for(len(self.cases_)) // 2 + 1

    def unit(self, scores: Array, sizes: Ints, scaled: bool) -> Floats:
        return 1 / np.maximum(np.minimum(sizes, self.n_neighbors) if scaled else sizes, 1)

    def query_cost(self) -> float:
        return 1500 + 0.05 * self.cases_.X.size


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
