"""The weighted vote's shares, and the terms of its competences.

Weights are taken relative to the *second* nearest case's, and summed from the farthest inwards. Then
the sums before the nearest is added are the vote without it, with nothing underflowed or cancelled, and
classes whose cases lie equally far tie exactly.
"""

import math
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import inline, kernel, lean
from casesculpt.predictors.holders import (
    LISTED,
    LOSS,
    NEWCOMER,
    ROW,
    Holders,
    Totals,
    hand_over,
    is_mixed,
)
from casesculpt.predictors.panels import Panellists
from casesculpt.predictors.scoring import LossShape, loss
from casesculpt.space.search import NOBODY

_OVERWHELMING = 200.0  # Beside e to this power, other weights round to nothing.
_NOTHING = -700.0  # Lower powers would be denormal, which is slow.
_SECOND, _LOSS, _WINNER = range(3)  # The first is the distance at which a weight is 1.
_STALE = -1.0  # in its place, while all of a row's voters agree


class Voters(NamedTuple):
    """Neighbour lists, and how their distances become weights."""

    lists: Ints
    distances: Floats
    alive: Mask
    bandwidth: float


class WeightedBallots(NamedTuple):
    """Reference cases and their voters. A class is its place in `favoured`, so the lowest wins a tie."""

    near: Ints  # the k + 1 nearest present cases
    pull: Floats  # their weights
    terms: Floats  # what the row has added to their keys
    gap_terms: Floats  # and to their gap changes; with no rows if those are not needed
    standing: Floats  # a column for each of _SECOND, _LOSS and _WINNER
    voters: Voters
    y: Ints
    favoured: Ints
    panel: Panellists
    shape: LossShape
    sums: Floats  # by class; zero between uses
    labels: Ints  # of one row's voters
    met: Ints  # the same, once each
    gaps: Floats  # one row's, without each voter
    arrivals: Floats  # each newcomer's distance


@inline
def weight_at(distance: float, second: float, bandwidth: float) -> float:
    if distance == second or bandwidth == np.inf:  # Even if a distance is infinite.
        return 1.0
    power = (second - distance) / bandwidth * ((second + distance) / bandwidth)
    return math.exp(min(max(power, _NOTHING), _OVERWHELMING))


@lean
def weigh(t: int, left_out: int, voters: Voters, near: Ints, pull: Floats) -> tuple[int, float]:
    """Fill in the nearest present cases of list t and their weights. Returns their number, and `second`."""
    count = 0
    for place in range(voters.lists.shape[1]):
        case = voters.lists[t, place]
        if case == NOBODY or count == len(near):
            break
        near[count], pull[count] = case, voters.distances[t, place]
        count += voters.alive[case] and case != left_out
    second = pull[min(count - 1, 1)] if count else 0.0
    for j in range(len(near)):
        near[j] = near[j] if j < count else NOBODY
        pull[j] = weight_at(pull[j], second, voters.bandwidth) if j < count else 0.0
    return count, second


@kernel
def fill_scores(
    rows: Ints, order: Ints, left_out: int, voters: Voters, y: Ints, k: int, scores: Floats
) -> None:
    """Minus each class's share of the weight."""
    near, pull = np.empty(k, np.int32), np.empty(k)
    for t in rows:
        count, total, row = weigh(t, left_out, voters, near, pull)[0], 0.0, order[t]
        for r in range(scores.shape[1]):
            scores[row, r] = 0.0
        for j in range(count - 1, -1, -1):
            scores[row, y[near[j]]] -= pull[j]
            total += pull[j]
        for r in range(scores.shape[1] if count else 0):
            scores[row, r] /= total


@lean
def add_terms(rows: Ints, sign: int, ballots: WeightedBallots, totals: Totals) -> None:
    """Add these rows to the tally and the loss, or take them out. Adding also renews their terms."""
    near, pull, standing, favoured = ballots.near, ballots.pull, ballots.standing, ballots.favoured
    truth, weights, counts, signatures = ballots.panel
    for t in rows:
        winner = int(standing[t, _WINNER])
        totals.tally[favoured[truth[t]]] += sign * counts[t] * (truth[t] == winner)
        totals.tally[-1] += sign * signatures[t] * favoured[winner]
        totals.sums[LOSS] += sign * weights[t] * standing[t, _LOSS]
        if sign > 0:
            standing[t, _SECOND] = weigh(t, np.int64(NOBODY), ballots.voters, near[t], pull[t])[1]
            _renew(t, ballots, totals)


@lean
def _renew(t: int, ballots: WeightedBallots, totals: Totals) -> None:
    """Replace what one reference case brings to every total."""
    near, pull, terms, gap_terms, standing, _, y, favoured, (truth, weights, counts, signatures) = ballots[:9]
    shape, sums, labels, met, gaps = ballots.shape, ballots.sums, ballots.labels, ballots.met, ballots.gaps
    key, gap_change, tally, grand = totals
    k, count, kinds, total = near.shape[1] - 1, near.shape[1], 0, 0.0
    while count and near[t, count - 1] == NOBODY:
        count -= 1
    true, weight, voting = truth[t], weights[t], min(count, k)
    for j in range(voting - 1, 0, -1):
        label = labels[j] = met[np.uint32(kinds)] = y[np.uint32(near[t, j])]
        kinds += sums[np.uint32(label)] == 0
        sums[np.uint32(label)] += pull[t, j]
        total += pull[t, j]
    nearest, spare = y[near[t, 0]] if count else true, y[near[t, k]] if count > k else true
    first, last = pull[t, 0], pull[t, k]
    met[kinds], met[kinds + 1], kinds = nearest, spare, kinds + 2

    # With the nearest, with the spare in its stead, and with both.
    rival, rival_less, top, runner_up, leader, winner, best = 0.0, 0.0, 0.0, 0.0, true, 0, 0.0
    for i in range(kinds):
        label = met[i]
        now, less = sums[label] + first * (label == nearest), sums[label] + last * (label == spare)
        share, both = now / (total + first), now + last * (label == spare)
        if share > best or (share == best and label < winner):
            winner, best = label, share
        if label != true:
            rival, rival_less = max(rival, now), max(rival_less, less)
            if both > top:
                leader, top, runner_up = label, both, top
            elif label != leader:
                runner_up = max(runner_up, both)
    own = sums[true] + first * (true == nearest)
    gap = (rival - own) / (total + first) if count else 0.0
    gap_less = (rival_less - (sums[true] + last * (true == spare))) / (total + last) if count > 1 else 0.0
    own, total, before = own + last * (true == spare), total + first + last, loss(gap, shape)
    for i in range(kinds):
        sums[met[i]] = 0.0
    if winner != standing[t, _WINNER]:
        ousted, standing[t, _WINNER] = int(standing[t, _WINNER]), winner
        tally[favoured[true]] += counts[t] * (int(winner == true) - int(ousted == true))
        tally[len(sums)] += signatures[t] * (favoured[winner] - favoured[ousted])
    grand[LOSS] += weight * (before - standing[t, _LOSS])
    standing[t, _LOSS] = before
    for j in range(voting):
        gone, label = pull[t, j], labels[j]
        rival = max(top - gone if label == leader else top, runner_up)
        gaps[j] = (rival - (own - gone if label == true else own)) / (total - gone)
    gaps[0] = gap_less
    for j in range(voting if len(gap_terms) else 0):
        gap_change[near[t, j]] += weight * (gaps[j] - gap) - gap_terms[t, j]
        gap_terms[t, j] = weight * (gaps[j] - gap)
    for j in range(voting):
        term = weight * (loss(gaps[j], shape) - before)
        gaps[j], terms[t, j] = term - terms[t, j], term
    for j in range(voting):
        key[np.uint32(near[t, j])] += gaps[j]


@inline
def close_up(values: Floats, t: int, place: int) -> None:
    for later in range(place + 1, values.shape[1]):
        values[t, np.uint32(later - 1)] = values[t, np.uint32(later)]


@inline
def place_of(near: Ints, t: int, case: int) -> int:
    place = np.int32(0)
    for later in range(near.shape[1]):
        place = np.int32(place + later * (near[t, later] == case))
    return int(place)


@inline
def arrival(voters: Voters, t: int, newcomer: int) -> float:
    """How far it is from list t's query."""
    return voters.distances[t, place_of(voters.lists, t, np.int32(newcomer))]


def replace(case: int, count: int, holders: Holders, ballots: WeightedBallots, totals: Totals) -> int:
    """As k-NN's. Weights are worked out afresh when one of the two nearest leaves."""
    near, pull, terms, gap_terms, standing, voters = ballots[:6]
    work, k, mixed, arrivals = holders.work, near.shape[1] - 1, 0, ballots.arrivals
    for i in range(count):  # A short loop, so that the rows load from memory side by side.
        t, newcomer = work[ROW, i], work[NEWCOMER, i]
        loaded = pull[t, 0] + pull[t, k // 2] + pull[t, k] + terms[t, 0] + terms[t, k // 2] + terms[t, k]
        arrivals[i] = arrival(voters, t, newcomer) + 0 * loaded if newcomer != NOBODY else np.inf
    for i in range(count):
        t = work[ROW, i]
        if not is_mixed(i, case, ballots.y, holders):  # Any weights give the same terms: none.
            standing[t, _SECOND] = _STALE
            hand_over(i, case, holders)
            continue
        place = place_of(near, t, case)
        hand_over(i, case, holders)
        close_up(terms, t, place)
        if len(gap_terms):
            close_up(gap_terms, t, place)
        if place < 2 or standing[t, _SECOND] == _STALE:
            standing[t, _SECOND] = weigh(t, np.int64(NOBODY), voters, near[t], pull[t])[1]
        else:
            close_up(pull, t, place)
            pull[t, k] = (
                weight_at(arrivals[i], standing[t, _SECOND], voters.bandwidth)
                if near[t, k] != NOBODY
                else 0.0
            )
        _renew(t, ballots, totals)
        work[LISTED, mixed] = t
        mixed += 1
    return mixed
