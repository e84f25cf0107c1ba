"""The terms of k-NN's competences, kept current from one deletion to the next."""

from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import kernel, lean
from casesculpt.predictors.scoring import LossShape, loss, signature
from casesculpt.space.neighbours import may_hold_more, next_present, nth_present
from casesculpt.space.search import NOBODY

_LOSS, _OFFSET = 0, 1
_LINK, _ROW, _NEWCOMER, LISTED = range(4)  # `LISTED` holds the rows that need more work


class Ballots(NamedTuple):
    """Reference cases and their voters. A class is its place in `favoured`, so the lowest wins a tie."""

    near: Ints  # the k + 1 nearest present cases
    y: Ints
    favoured: Ints
    order: Ints
    truth: Ints
    weights: Floats
    own: Ints
    alive: Mask
    units: Floats  # a vote's worth with 0, 1 and 2 cases fewer than now
    shape: LossShape


class Totals(NamedTuple):
    key: Floats
    gap_change: Floats
    tally: Ints
    sums: Floats  # the loss, and the offset common to all keys


class Holders(NamedTuple):
    """For each case, a linked list of the places in `near` that hold it; link // width is the row."""

    head: Ints
    following: Ints
    work: Ints  # a column for each holder of the case that is leaving
    touched: Mask
    changed: Ints


@kernel
def add_terms(rows: Ints, sign: int, ballots: Ballots, totals: Totals) -> None:
    """Add, or take back, what these reference cases bring to every total.

    A change of unit shifts the loss for any candidate alike, so it goes to the common offset, and only
    the rest to the k nearest.
    """
    near, y, favoured, order, truth, weights, own, alive, units, shape = ballots
    key, gap_change, tally, sums = totals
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


def holders_in(near: Ints, n: int) -> Holders:
    head, following = np.full(n, NOBODY, np.int32), np.empty(near.size, np.int32)
    _link(near.ravel(), head, following)
    work = np.empty((4, len(near)), np.int64)
    return Holders(head, following, work, np.zeros(n, bool), np.empty(n, np.int64))


@lean
def _link(places: Ints, head: Ints, following: Ints) -> None:
    for link, case in enumerate(places):
        if case != NOBODY:
            following[link], head[case] = head[case], link


@lean
def replace(
    case: int, refilled: bool, lists: Ints, holders: Holders, ballots: Ballots, totals: Totals
) -> tuple[int, int]:
    """Give the place of `case` to the next nearest wherever it was held, unless some lists have run dry.

    Returns how many cases are in `changed`, and how many rows are `LISTED` to be refilled first.
    Where all who are held, and the newcomer, are of one class, no term changes.
    """
    head, following, work, touched, changed = holders
    near, y, alive = ballots.near, ballots.y, ballots.alive
    width, count, dry, mixed, link = near.shape[1], 0, 0, 0, head[case]
    while link != NOBODY:
        work[_LINK, count], work[_ROW, count] = link, np.uint32(link) // np.uint32(width)
        count, link = count + 1, following[link]
    for i in range(count):
        t = work[_ROW, i]
        if refilled:  # The last that was held may be `case`, which a fresh list lacks.
            work[_NEWCOMER, i] = nth_present(lists, t, alive, width)
        else:
            work[_NEWCOMER, i], work[LISTED, dry] = next_present(lists, t, alive, near[t, width - 1]), t
            dry += work[_NEWCOMER, i] == NOBODY and may_hold_more(lists, t)
    if dry:
        return 0, dry

    for i in range(count):
        t, newcomer = work[_ROW, i], work[_NEWCOMER, i]
        is_mixed = newcomer == NOBODY or y[newcomer] != y[case]
        for place in range(0 if is_mixed else width):
            is_mixed |= y[np.uint32(near[t, place])] != y[case]
        work[LISTED, mixed] = t
        mixed += is_mixed
    rows = work[LISTED, :mixed]
    add_terms(rows, np.int64(-1), ballots, totals)
    for i in range(count):
        t, newcomer, place = work[_ROW, i], work[_NEWCOMER, i], 0
        for later in range(width):
            near[t, place] = near[t, later]
            place += near[t, later] != case
        near[t, width - 1] = newcomer
        if newcomer != NOBODY:
            following[work[_LINK, i]], head[newcomer] = head[newcomer], work[_LINK, i]
    add_terms(rows, np.int64(1), ballots, totals)

    found = 0
    for t in rows:
        for place in range(width):
            other = near[t, place]
            if other != NOBODY and not touched[other]:
                touched[other], changed[found] = True, other
                found += 1
    for i in range(found):
        touched[changed[i]] = False
    return found, 0
