"""The reference cases as the k-NN kernels take them, with crowds of identical ones merged.

Identical rows have the same nearest cases, so deleting one of those would touch every one of them, and a
table of few distinct rows would take quadratic time. They differ only in that none may use its own case.
That matters just to the k + 2 whose cases come first, which keep a row each: a *seat*. All others with one
outcome share a row. When a seated case leaves, its row's neighbours are exactly those of the next in line.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.jit import inline, lean
from casesculpt.predictors.base import Cases
from casesculpt.space.neighbours import NeighbourLists
from casesculpt.space.search import NOBODY

ROWS_A_SEAT = 4
"""With fewer identical rows than this for each seat, merging saves little."""


class Panellists(NamedTuple):
    """For each neighbour list: the outcome, and totals over the reference cases that it stands for."""

    truth: Array
    weights: Floats
    counts: Ints
    signatures: Ints


class Seating(NamedTuple):
    """For each case, about the reference case that is its own row. NOBODY stands for none."""

    seat: Ints
    shared_row: Ints
    crowd: Ints
    behind: Ints  # the next case in its crowd's line
    weights: Floats
    signatures: Ints
    first_in_line: Ints  # for each crowd


def nobody_seated(cases: int) -> Seating:
    seat, shared_row, crowd, behind, signatures = np.full((5, cases), NOBODY)
    return Seating(seat, shared_row, crowd, behind, np.zeros(cases), signatures, np.full(0, NOBODY))


def merged(
    lists: NeighbourLists, panel: Panellists, patterns: Ints, cases: Cases
) -> tuple[NeighbourLists, Panellists, Seating] | None:
    """None if there is no crowd. Lists with one number in `patterns` are for identical rows."""
    own, seats = lists.own, lists.needed + 1
    kin = np.arange(len(cases)) if cases.kin is None else cases.kin
    has_kin = np.append(np.bincount(kin)[kin] > 1, False)[own]
    crowds = _numbered(patterns, np.where(has_kin, kin[own], NOBODY))
    is_crowded = np.bincount(crowds)[crowds] >= ROWS_A_SEAT * seats
    if not len(members := np.flatnonzero(is_crowded)):
        return None
    line = np.flatnonzero(is_crowded & ~has_kin & np.append(lists.alive, False)[own])
    line = line[np.lexsort((cases.ranks[own[line]], crowds[line]))]
    place = np.arange(len(line)) - np.searchsorted(crowds[line], crowds[line])
    is_apart = ~is_crowded
    is_apart[line[place < seats]] = True
    apart, groups = np.flatnonzero(is_apart), _numbered(crowds[members], panel.truth[members])
    shared_row, seat = np.full(len(own), NOBODY), np.where(is_apart, is_apart.cumsum() - 1, NOBODY)
    shared_row[members] = len(apart) + groups
    firsts = members[np.unique(groups, return_index=True)[1]]
    rows, row_of = np.r_[apart, firsts], np.where(is_apart, seat, shared_row)
    totals: list[Array] = [np.bincount(row_of, each, len(rows)).astype(each.dtype) for each in panel[1:]]

    seating, waiting = nobody_seated(len(cases)), own[line]
    for by_case, by_row in zip(seating, (seat, shared_row, crowds), strict=False):
        by_case[waiting] = by_row[line]
    seating.weights[waiting], seating.signatures[waiting] = panel.weights[line], panel.signatures[line]
    seating.behind[waiting[:-1]] = np.where(place[1:] > 0, waiting[1:], NOBODY)
    first_in_line = np.full(crowds.max() + 1, NOBODY)
    first_in_line[crowds[line[place == seats]]] = waiting[place == seats]
    barred = np.r_[own[apart], np.where(has_kin[firsts], own[firsts], NOBODY)]
    return (
        lists.taking(rows, barred),
        Panellists(panel.truth[rows], *totals),
        seating._replace(first_in_line=first_in_line),
    )


def _numbered(first: Array, second: Array) -> Ints:
    """A number from 0 for each distinct pair."""
    return pd.factorize(pd.factorize(first)[0] * len(second) + pd.factorize(second)[0])[0]


@inline
def next_in_line(case: int, alive: Mask, seating: Seating) -> int:
    """Takes from its line the case that is to have the seat of this one, if there is any."""
    if seating.seat[case] == NOBODY:
        return NOBODY
    crowd = seating.crowd[case]
    heir = seating.first_in_line[crowd]
    while heir != NOBODY and not alive[heir]:
        heir = seating.behind[heir]
    seating.first_in_line[crowd] = NOBODY if heir == NOBODY else seating.behind[heir]
    return heir


@lean
def change_seats(case: int, heir: int, lists: Ints, own: Ints, seating: Seating, panel: Panellists) -> None:
    """The row of `case` joins the shared one, and the row of `heir` leaves it for the seat."""
    seat = seating.seat[heir] = seating.seat[case]
    for member, sign in ((case, 1), (heir, -1)):
        row = seating.shared_row[member]
        panel.weights[row] += sign * seating.weights[member]
        panel.counts[row] += sign
        panel.signatures[row] += sign * seating.signatures[member]
    own[seat], panel.truth[seat] = heir, panel.truth[seating.shared_row[heir]]
    panel.weights[seat], panel.signatures[seat] = seating.weights[heir], seating.signatures[heir]
    for place in range(lists.shape[1]):
        if lists[seat, place] == heir:
            lists[seat, place] = case  # A list may hold a case that has left.
