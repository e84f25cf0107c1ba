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
    NEWCOMER,
    ROW,
    Holders,
    Totals,
    hand_over,
)
from casesculpt.predictors.panels import Panellists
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
    panel: Panellists
    terms: Floats  # one row's
    arrivals: Floats  # each newcomer's distance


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
def add_terms(rows: Ints, sign: int, ballots: MeanBallots, totals: Totals) -> None:
    """As the weighted vote's."""
    near, parts, standing, voters, y, panel = ballots[:6]
    for t in rows:
        totals.sums[LOSS] += sign * panel.weights[t] * standing[t, _LOSS]
        if sign > 0:
            standing[t, _SECOND] = weigh(t, np.int64(NOBODY), voters, near[t], parts[t, PULL])[1]
            for j in range(near.shape[1]):
                parts[t, MISS, j] = y[near[t, j]] - panel.truth[t]
            _renew(t, ballots, totals)


@inline
def _renew(t: int, ballots: MeanBallots, totals: Totals) -> None:
    """Replace what one reference case brings to every total."""
    near, parts, standing, key = ballots.near, ballots.parts, ballots.standing, totals.key
    terms, truth = ballots.terms, ballots.panel.truth[t]
    k, count, weight = near.shape[1] - 1, near.shape[1], ballots.panel.weights[t]
    while count and near[t, count - 1] == NOBODY:
        count -= 1
    voting, moment, total = min(count, k), 0.0, 0.0
    for j in range(voting - 1, 0, -1):
        moment, total = moment + parts[t, PULL, j] * parts[t, MISS, j], total + parts[t, PULL, j]
    first, last = parts[t, PULL, 0], parts[t, PULL, k]
    first_moment, last_moment = first * parts[t, MISS, 0], last * parts[t, MISS, k]
    # With no case at all, the answer is the centre.
    before = ((moment + first_moment) / (total + first) if count else truth) ** 2
    less_the_nearest = (moment + last_moment) / (total + last) if count > 1 else truth
    totals.sums[LOSS] += weight * (before - standing[t, _LOSS])
    standing[t, _LOSS] = before
    moment, total = moment + last_moment + first_moment, total + last + first
    for j in range(voting):  # Apart from the scatter below, so that several are divided at once.
        pull = parts[t, PULL, j]
        gap = (moment - pull * parts[t, MISS, j]) / (total - pull)
        terms[j] = weight * (gap * gap - before)
    terms[0] = weight * (less_the_nearest**2 - before)
    for j in range(voting):
        key[np.uint32(near[t, j])] += terms[j] - parts[t, TERM, j]
        parts[t, TERM, j] = terms[j]


def replace(case: int, count: int, holders: Holders, ballots: MeanBallots, totals: Totals) -> int:
    """As the weighted vote's."""
    near, parts, standing, voters, y, panel, _, arrivals = ballots
    work, k, is_plain = holders.work, near.shape[1] - 1, voters.bandwidth == np.inf
    for i in range(count):  # A short loop, so that the rows load from memory side by side.
        t, newcomer = work[ROW, i], work[NEWCOMER, i]
        loaded = standing[t, _LOSS] + panel.truth[t] + panel.weights[t] + near[t, 0]
        for part in range(3):
            loaded += parts[t, part, 0] + parts[t, part, k // 2] + parts[t, part, k]
        arrivals[i] = 0 * loaded + (0.0 if is_plain or newcomer == NOBODY else arrival(voters, t, newcomer))
    for i in range(count):
        t = work[LISTED, i] = work[ROW, i]
        place = place_of(near, t, case)
        hand_over(i, case, holders)
        close_up(parts[t], MISS, place)
        close_up(parts[t], TERM, place)
        newcomer = near[t, k]
        parts[t, MISS, k] = y[newcomer] - panel.truth[t]
        if place < 2 and not is_plain:
            standing[t, _SECOND] = weigh(t, np.int64(NOBODY), voters, near[t], parts[t, PULL])[1]
        else:
            close_up(parts[t], PULL, place)
            if newcomer == NOBODY:
                parts[t, PULL, k] = 0.0
            elif not is_plain:
                parts[t, PULL, k] = weight_at(arrivals[i], standing[t, _SECOND], voters.bandwidth)
        _renew(t, ballots, totals)
    return count
