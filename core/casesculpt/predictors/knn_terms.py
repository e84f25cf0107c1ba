"""The terms of k-NN's competences, kept current from one deletion to the next."""

from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import kernel
from casesculpt.predictors.holders import (
    LISTED,
    LOSS,
    OFFSET,
    ROW,
    Holders,
    Totals,
    hand_over,
    is_mixed,
)
from casesculpt.predictors.panels import Panellists
from casesculpt.predictors.scoring import LossShape, loss
from casesculpt.space.search import NOBODY


class Ballots(NamedTuple):
    """Reference cases and their voters. A class is its place in `favoured`, so the lowest wins a tie."""

    near: Ints  # the k + 1 nearest present cases
    y: Ints
    favoured: Ints
    panel: Panellists
    own: Ints
    alive: Mask
    units: Floats  # a vote's worth with 0, 1 and 2 cases fewer than now
    shape: LossShape


@kernel
def add_terms(rows: Ints, sign: int, ballots: Ballots, totals: Totals) -> None:
    """Add, or take back, what these reference cases bring to every total.

    A change of unit shifts the loss for any candidate alike, so it goes to the common offset, and only
    the rest to the k nearest.
    """
    near, y, favoured, (truth, weights, counts, signatures), own, alive, units, shape = ballots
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
        tally[favoured[true]] += sign * counts[t] * (winner == true)
        tally[classes] += sign * signatures[t] * favoured[winner]
        sums[LOSS] += weight * before
        sums[OFFSET] += weight * (shifted - before)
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


def replace(case: int, count: int, holders: Holders, ballots: Ballots, totals: Totals) -> int:
    """The `count` holders of `case` take their newcomers. Returns how many rows are `LISTED` as changed."""
    work, mixed = holders.work, 0
    for i in range(count):
        work[LISTED, mixed] = work[ROW, i]
        mixed += is_mixed(i, case, ballots.y, holders)
    rows = work[LISTED, :mixed]
    add_terms(rows, np.int64(-1), ballots, totals)
    for i in range(count):
        hand_over(i, case, holders)
    add_terms(rows, np.int64(1), ballots, totals)
    return mixed
