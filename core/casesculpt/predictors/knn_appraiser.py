"""k-NN's competences, kept current from one deletion to the next."""

from typing import TYPE_CHECKING

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import kernel
from casesculpt.predictors.base import Appraiser
from casesculpt.predictors.scoring import LossShape, loss, signature
from casesculpt.space.neighbours import may_hold_more, next_present, nth_present
from casesculpt.space.search import NOBODY

if TYPE_CHECKING:
    from casesculpt.predictors.knn import VoteState

_LOSS, _OFFSET = 0, 1
_LINK, _ROW, _NEWCOMER, _LISTED = range(4)  # `_LISTED` holds the rows that need more work


class VoteAppraiser(Appraiser):
    """Only a reference case's k nearest sway its votes, so a deletion touches few terms.

    While every gap keeps its unit, the terms of the touched reference cases are taken back and
    added again. The raw unit 1/n moves at each step, but with λ·(n − 1) ≥ k no hinge is reached and
    the loss is λ + gap/n: then plain vote gaps are summed and scaled afterwards. The last few
    steps, where neither holds, add all terms afresh.
    """

    state: "VoteState"

    def _begin(self) -> None:
        state, scoring = self.state, self.scoring
        self._ownless = bool((state.own == NOBODY).all())
        self._size = size = int(state.alive.sum())
        self._k = k = state.predictor.k_for(size)
        self._linear = not scoring.scaled and self._is_steady()
        self._near, self.changed = state.lists.nearest(k + 1), None
        self._links: tuple[Ints, Ints] | None = None
        self.key[:], self.gap_change[:] = 0, 0
        self.tally, self._sums = np.zeros(state.cases.n_classes + 1, np.int64), np.zeros(2)
        units = 1 / np.clip(size - np.arange(3), 1, k if scoring.scaled else None)
        lists, order = state.lists, state.lists.order
        ranks, favoured = state.cases.target.ranks, state.cases.target.favoured
        self._terms = (
            ranks[state.cases.y], favoured, order, ranks[scoring.y[order]], scoring.weights[order],
            lists.own, lists.alive,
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
        if self._links is None:
            self._links = _link_holders(self._near, len(self.key))
            self._holders = np.empty((4, len(self._near)), np.int64)
            self._touched, self._changed = np.zeros(len(self.key), bool), np.empty(len(self.key), np.int64)
        lists.alive[case] = False
        count, dry = _holders_of(case, *self._links, lists.cases, lists.alive, self._near, self._holders)
        if dry:
            lists.top_up(np.sort(self._holders[_LISTED, :dry]))
        changed = _replace(
            case, count, self._holders, *self._links, lists.cases, self._touched, self._changed,
            self._near, *self._terms,
        )  # fmt: skip
        self.changed = self._changed[:changed]
        self._publish()

    def _publish(self) -> None:
        total, offset = self._sums.tolist()
        if self._linear:
            gap, n = total - self._k, self._size
            self.loss = self.scoring.shape[0] + gap / n
            self.offset, self.key_unit = gap / (n - 1) - gap / n, 1 / (n - 1)
        else:
            self.loss, self.offset, self.key_unit = total, offset, 1.0


@kernel
def _add_terms(
    rows: Ints, sign: int, near: Ints,
    y: Ints, favoured: Ints, order: Ints, truth: Ints, weights: Floats, own: Ints, alive: Mask,
    units: Floats, shape: LossShape, key: Floats, gap_change: Floats, tally: Ints, sums: Floats,
) -> None:  # fmt: skip
    """Add, or take back, what these reference cases bring to every total.

    `units[i]` is a vote's worth with i cases fewer than now. A change of unit shifts the loss for
    any candidate alike, so it goes to the common offset, and only the rest to the k nearest.
    Classes are numbered by their places in `favoured`, so that a tied vote goes to the lowest.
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
        tally[favoured[true]] += sign * (winner == true)
        tally[classes] += sign * signature(order[t]) * favoured[winner]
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
    """For each case, a linked list of the places that hold it; link // width is the row."""
    head, following = np.full(n, NOBODY, np.int32), np.empty(near.size, np.int32)
    for link, case in enumerate(near.ravel()):
        if case != NOBODY:
            following[link], head[case] = head[case], link
    return head, following


@kernel
def _holders_of(
    case: int, head: Ints, following: Ints, lists: Ints, alive: Mask, near: Ints, holders: Ints
) -> tuple[int, int]:
    """Fill `holders` for `case`. Returns how many hold it, and how many of their lists have run dry."""
    width, count, dry, link = near.shape[1], 0, 0, head[case]
    while link != NOBODY:
        holders[_LINK, count], holders[_ROW, count] = link, np.uint32(link) // np.uint32(width)
        count, link = count + 1, following[link]
    for i in range(count):
        t = holders[_ROW, i]
        holders[_NEWCOMER, i], holders[_LISTED, dry] = next_present(lists, t, alive, near[t, width - 1]), t
        dry += holders[_NEWCOMER, i] == NOBODY and may_hold_more(lists, t)
    return count, dry


@kernel
def _replace(
    case: int, count: int, holders: Ints, head: Ints, following: Ints, lists: Ints,
    touched: Mask, changed: Ints, near: Ints,
    y: Ints, favoured: Ints, order: Ints, truth: Ints, weights: Floats, own: Ints, alive: Mask,
    units: Floats, shape: LossShape, key: Floats, gap_change: Floats, tally: Ints, sums: Floats,
) -> int:  # fmt: skip
    """Give the place of `case` to the next nearest wherever it was held; counts the cases put in `changed`.

    Where all who are held, and the newcomer, are of one class, no term changes.
    """
    width, mixed = near.shape[1], 0
    for i in range(count):
        t = holders[_ROW, i]
        if holders[_NEWCOMER, i] == NOBODY:
            holders[_NEWCOMER, i] = nth_present(lists, t, alive, width)
        is_mixed = holders[_NEWCOMER, i] == NOBODY or y[holders[_NEWCOMER, i]] != y[case]
        for place in range(0 if is_mixed else width):
            is_mixed |= y[np.uint32(near[t, place])] != y[case]
        holders[_LISTED, mixed] = t
        mixed += is_mixed
    rows = holders[_LISTED, :mixed]
    terms = (y, favoured, order, truth, weights, own, alive, units, shape, key, gap_change, tally, sums)
    _add_terms(rows, np.int64(-1), near, *terms)
    for i in range(count):
        t, newcomer, place = holders[_ROW, i], holders[_NEWCOMER, i], 0
        for later in range(width):
            near[t, place] = near[t, later]
            place += near[t, later] != case
        near[t, width - 1] = newcomer
        if newcomer != NOBODY:
            following[holders[_LINK, i]], head[newcomer] = head[newcomer], holders[_LINK, i]
    _add_terms(rows, np.int64(1), near, *terms)

    found = 0
    for t in rows:
        for place in range(width):
            other = near[t, place]
            if other != NOBODY and not touched[other]:
                touched[other], changed[found] = True, other
                found += 1
    for i in range(found):
        touched[changed[i]] = False
    return found
