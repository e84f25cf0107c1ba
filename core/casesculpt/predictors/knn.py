"""k nearest neighbours: E(t, r) = 1 − votes(r) / n among the min(k, n) nearest."""

from numbers import Integral
from typing import Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.distance import Distance
from casesculpt.errors import InputError
from casesculpt.jit import kernel
from casesculpt.neighbours import NOBODY, NeighbourIndex, NeighbourLists, is_short, list_present
from casesculpt.predictors.base import Appraiser, Cases, Predictor, State
from casesculpt.predictors.scoring import LossShape, loss, signature

MAX_NEIGHBOURS = 100
_LOSS, _OFFSET = 0, 1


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
        _vote(self.lists.cases, self.alive, self.cases.y, k, int(case), scores)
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
        self._near, self.changed = state.lists.nearest(k + 1), None
        self._holders: tuple[Ints, Ints] | None = None
        self.key[:], self.gap_change[:] = 0, 0
        self.tally, self._sums = np.zeros(state.cases.n_classes + 1, np.int64), np.zeros(2)
        units = 1 / np.clip(size - np.arange(3), 1, k if scoring.scaled else None)
        self._terms = (
            state.cases.y, scoring.y, scoring.weights, state.own, state.lists.alive,
            np.ones(3) if self._linear else units, (float(k), 0.0, np.inf) if self._linear else scoring.shape,
            self.key, self.gap_change, self.tally, self._sums,
        )  # fmt: skip
        _add_terms(np.arange(len(self._near)), 1, self._near, *self._terms)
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
        if self._holders is None:
            self._holders = _link_holders(self._near, len(self.key))
            self._touched = np.zeros(len(self.key), bool)
        lists.alive[case] = False
        rows, dry = _holders_of(case, *self._holders, lists.cases, lists.alive, lists.needed)
        if len(dry):
            lists.top_up(dry)
        if len(rows):
            _add_terms(rows, -1, self._near, *self._terms)
            self.changed = _replace(case, *self._holders, lists.cases, lists.alive, self._near, self._touched)
            _add_terms(rows, 1, self._near, *self._terms)
        else:
            self.changed = rows
        self._publish()

    def _publish(self) -> None:
        total, offset = self._sums.tolist()
        if self._linear:
            gap, n = total - self._k, self._size
            self.loss = self.scoring.shape[0] + gap / n
            self.offset, self.key_unit = gap / (n - 1) - gap / n, 1 / (n - 1)
        else:
            self.loss, self.offset, self.key_unit = total, offset, 1.0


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
def _vote(lists: Ints, alive: Mask, y: Ints, k: int, left_out: int, scores: Ints) -> None:
    for t in range(len(lists)):
        votes = 0
        for place in range(lists.shape[1]):
            case = lists[t, place]
            if case == NOBODY or votes == k:
                break
            if alive[case] and case != left_out:
                scores[t, y[case]] -= 1
                votes += 1


@kernel
def _add_terms(
    rows: Ints, sign: int, near: Ints, y: Ints, truth: Ints, weights: Floats, own: Ints, alive: Mask,
    units: Floats, shape: LossShape, key: Floats, gap_change: Floats, tally: Ints, sums: Floats,
) -> None:  # fmt: skip
    """Add, or take back, what these reference cases bring to every total.

    `units[i]` is a vote's worth with i cases fewer than now. A change of unit shifts the loss for
    any candidate alike, so it goes to the common offset, and only the rest to the k nearest.
    """
    k, classes = near.shape[1] - 1, len(tally) - 1
    votes, labels = np.zeros(classes, np.int64), np.empty(k + 1, np.uint32)
    key_term, gap_term, known = np.empty(classes), np.empty(classes), np.zeros(classes, np.bool_)
    for t in rows:
        count = 0
        while count <= k and near[t, count] != NOBODY:
            labels[count] = y[np.uint32(near[t, count])]
            count += 1
        voters, true, weight = min(count, k), truth[t], sign * weights[t]
        for j in range(voters):
            votes[labels[j]] += 1
        best, rival = classes - 1, 0
        for j in range(voters):
            best = max(best, votes[labels[j]] * classes + classes - 1 - labels[j])
            rival = max(rival, votes[labels[j]] * (labels[j] != true))
        winner, gap = classes - 1 - best % classes, rival - votes[true]
        skipped = 1 if own[t] != NOBODY and alive[own[t]] else 0
        unit, unit_less = units[skipped], units[skipped + 1]
        before, shifted = loss(gap * unit, shape), loss(gap * unit_less, shape)
        tally[true] += sign * (winner == true)
        tally[classes] += sign * signature(t) * winner
        sums[_LOSS] += weight * before
        sums[_OFFSET] += weight * (shifted - before)
        if skipped:
            key[own[t]] -= weight * (shifted - before)
            gap_change[own[t]] -= weight * gap * (unit_less - unit)
        if count > k:
            votes[labels[k]] += 1
        for j in range(voters):
            leaving = labels[j]
            if count > k and leaving == labels[k]:
                continue  # A classmate takes its place, and no vote changes.
            if not known[leaving]:
                votes[leaving] -= 1
                rival = 0
                for i in range(count):
                    rival = max(rival, votes[labels[i]] * (labels[i] != true))
                gap_less, known[leaving] = rival - votes[true], True
                votes[leaving] += 1
                key_term[leaving] = weight * (loss(gap_less * unit_less, shape) - shifted)
                gap_term[leaving] = weight * (gap_less - gap) * unit_less
            key[np.uint32(near[t, j])] += key_term[leaving]
            gap_change[np.uint32(near[t, j])] += gap_term[leaving]
        for j in range(count):
            votes[labels[j]], known[labels[j]] = 0, False


@kernel
def _link_holders(near: Ints, n: int) -> tuple[Ints, Ints]:
    """For each case, a linked list of the reference cases that hold it; link // width is the row."""
    head, following = np.full(n, NOBODY), np.empty(near.size, np.int64)
    for link, case in enumerate(near.ravel()):
        if case != NOBODY:
            following[link], head[case] = head[case], link
    return head, following


@kernel
def _holders_of(
    case: int, head: Ints, following: Ints, lists: Ints, alive: Mask, width: int
) -> tuple[Ints, Ints]:
    """The reference cases that hold `case`, and those of them whose list has no one to replace it."""
    count, link = 0, head[case]
    while link != NOBODY:
        count, link = count + 1, following[link]
    rows, dry = np.empty(count, np.int64), np.empty(count, np.int64)
    dry_count, link = 0, head[case]
    for i in range(count):
        rows[i], link = link // width, following[link]
        if is_short(lists, rows[i], alive, width):
            dry[dry_count] = rows[i]
            dry_count += 1
    return rows, dry[:dry_count]


@kernel
def _replace(
    case: int, head: Ints, following: Ints, lists: Ints, alive: Mask, near: Ints, touched: Mask
) -> Ints:
    """Give the place of `case` to the next nearest wherever it was held; returns the cases touched."""
    width, changed, count, link = near.shape[1], np.empty(len(head), np.int64), 0, head[case]
    while link != NOBODY:
        t, onward = link // width, following[link]
        list_present(lists, t, alive, near)
        newcomer = near[t, width - 1]
        if newcomer != NOBODY:
            following[link], head[newcomer] = head[newcomer], link
        for place in range(width):
            other = near[t, place]
            if other != NOBODY and not touched[other]:
                touched[other], changed[count] = True, other
                count += 1
        link = onward
    for i in range(count):
        touched[changed[i]] = False
    return changed[:count]
