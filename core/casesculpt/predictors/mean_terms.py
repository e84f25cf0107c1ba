"""The weighted mean of the nearest outcomes, and the terms of its competences.

Weights and the order of the sums are the weighted vote's. A row's error is Σ w·(y − truth) / Σ w, so the
error without a voter needs only that voter's part taken off both sums, and the next nearest's put on.
"""

from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.jit import inline, kernel, lean
from casesculpt.predictors.holders import (
    LISTED,
    LOSS,
    ROW,
    Holders,
    Totals,
    find_newcomers,
    hand_over,
    list_changed,
)
from casesculpt.predictors.vote_terms import Voters, arrival, close_up, place_of, weigh, weight_at
from casesculpt.space.search import NOBODY

PULL, MISS, TERM = range(3)
_SECOND, _LOSS = range(2)


class MeanBallots(NamedTuple):
    """Reference cases and their voters. Outcomes are in spreads from the centre."""

    near: Ints  # the k + 1 nearest present cases
    parts: (
        Floats  # for each of them: its weight, its outcome less the truth, and what the row adds to its key
    )
    standing: Floats  # a column for each of _SECOND and _LOSS
    voters: Voters
    y: Floats
    truth: Floats
    weights: Floats


@kernel
def fill_means(
    rows: Ints, order: Ints, left_out: int, voters: Voters, y: Floats, k: int, centre: float, scores: Floats
) -> None:
    """Summed as differences from the nearest, so that equal outcomes give exactly that outcome."""
    near, pull = np.empty(k, np.int32), np.empty(k)
    for t in rows:
        count, moment, total = weigh(t, left_out, voters, near, pull)[0], 0.0, 0.0
        for j in range(count - 1, -1, -1):
            moment, total = moment + pull[j] * (y[near[j]] - y[near[0]]), total + pull[j]
        scores[order[t], 0] = y[near[0]] + moment / total if count else centre


@lean
def start_terms(ballots: MeanBallots, totals: Totals) -> None:
    near, parts, standing, voters, y, truth, _ = ballots
    for t in range(len(near)):
        standing[t, _SECOND] = weigh(t, np.int64(NOBODY), voters, near[t], parts[t, PULL])[1]
        for j in range(near.shape[1]):
            parts[t, MISS, j] = y[near[t, j]] - truth[t]
        _renew(t, ballots, totals)


@inline
def _renew(t: int, ballots: MeanBallots, totals: Totals) -> None:
    """Replace what one reference case brings to every total."""
    near, parts, standing, key = ballots.near, ballots.parts, ballots.standing, totals.key
    k, count, weight = near.shape[1] - 1, near.shape[1], ballots.weights[t]
    while count and near[t, count - 1] == NOBODY:
        count -= 1
    voting, moment, total = min(count, k), 0.0, 0.0
    for j in range(voting - 1, 0, -1):
        moment, total = moment + parts[t, PULL, j] * parts[t, MISS, j], total + parts[t, PULL, j]
    first, last = parts[t, PULL, 0], parts[t, PULL, k]
    first_moment, last_moment = first * parts[t, MISS, 0], last * parts[t, MISS, k]
    # With no case at all, the answer is the centre.
    before = ((moment + first_moment) / (total + first) if count else ballots.truth[t]) ** 2
    less_the_nearest = (moment + last_moment) / (total + last) if count > 1 else ballots.truth[t]
    totals.sums[LOSS] += weight * (before - standing[t, _LOSS])
    standing[t, _LOSS] = before
    moment, total = moment + last_moment + first_moment, total + last + first
    for j in range(voting):
        pull = parts[t, PULL, j]
        gap = (moment - pull * parts[t, MISS, j]) / (total - pull) if j else less_the_nearest
        term = weight * (gap * gap - before)
        key[np.uint32(near[t, j])] += term - parts[t, TERM, j]
        parts[t, TERM, j] = term


@lean
def replace(
    case: int, refilled: bool, lists: Ints, holders: Holders, ballots: MeanBallots, totals: Totals
) -> tuple[int, int]:
    """As the weighted vote's."""
    near, parts, standing, voters, y, truth, _ = ballots
    count, dry = find_newcomers(case, refilled, lists, voters.alive, holders)
    if dry:
        return 0, dry
    work, k, is_plain = holders.work, near.shape[1] - 1, voters.bandwidth == np.inf
    for i in range(count):
        t = work[LISTED, i] = work[ROW, i]
        place = place_of(near, t, case)
        hand_over(i, case, holders)
        close_up(parts[t], MISS, place)
        close_up(parts[t], TERM, place)
        newcomer = near[t, k]
        parts[t, MISS, k] = y[newcomer] - truth[t]
        if place < 2 and not is_plain:
            standing[t, _SECOND] = weigh(t, np.int64(NOBODY), voters, near[t], parts[t, PULL])[1]
        else:
            close_up(parts[t], PULL, place)
            if newcomer == NOBODY:
                parts[t, PULL, k] = 0.0
            elif not is_plain:
                parts[t, PULL, k] = weight_at(
                    arrival(voters, t, newcomer), standing[t, _SECOND], voters.bandwidth
                )
        _renew(t, ballots, totals)
    return list_changed(work[LISTED, :count], holders), 0
