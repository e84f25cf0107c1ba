"""Which reference cases hold each case among their nearest, so that a deletion touches only those."""

from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import inline, lean
from casesculpt.space.neighbours import may_hold_more, next_present, nth_present
from casesculpt.space.search import NOBODY

LOSS, OFFSET = 0, 1
_LINK, ROW, NEWCOMER, LISTED = range(4)  # `LISTED` holds the rows that need more work


class Totals(NamedTuple):
    key: Floats
    gap_change: Floats
    tally: Ints
    sums: Floats  # the loss, and the offset common to all keys


class Holders(NamedTuple):
    """For each case, a linked list of the places in `near` that hold it; link // width is the row."""

    near: Ints  # each reference case's k + 1 nearest present cases
    head: Ints
    following: Ints
    work: Ints  # a column for each holder of the case that is leaving
    touched: Mask
    changed: Ints


def holders_in(near: Ints, n: int) -> Holders:
    head, following = np.full(n, NOBODY, np.int32), np.empty(near.size, np.int32)
    _link(near.ravel(), head, following)
    work = np.empty((4, len(near) + 3), np.int64)  # A change of seats lists three rows more.
    return Holders(near, head, following, work, np.zeros(n, bool), np.empty(n, np.int64))


@lean
def _link(places: Ints, head: Ints, following: Ints) -> None:
    for link, case in enumerate(places):
        if case != NOBODY:
            following[link], head[case] = head[case], link


@inline
def find_newcomers(case: int, refilled: bool, lists: Ints, alive: Mask, holders: Holders) -> tuple[int, int]:
    """Returns how many rows hold `case`, and how many are `LISTED` because their lists have run dry."""
    near, head, following, work, _, _ = holders
    width, count, dry, link = near.shape[1], 0, 0, head[case]
    while link != NOBODY:
        work[_LINK, count], work[ROW, count] = link, np.uint32(link) // np.uint32(width)
        count, link = count + 1, following[link]
    for i in range(count):
        t = work[ROW, i]
        if refilled:  # The last that was held may be `case`, which a fresh list lacks.
            work[NEWCOMER, i] = nth_present(lists, t, alive, width)
        else:
            work[NEWCOMER, i], work[LISTED, dry] = next_present(lists, t, alive, near[t, width - 1]), t
            dry += work[NEWCOMER, i] == NOBODY and may_hold_more(lists, t)
    return count, dry


@inline
def is_mixed(i: int, case: int, y: Ints, holders: Holders) -> bool:
    """Where all who are held, and the newcomer, are of one class, no term changes."""
    near, t, newcomer = holders.near, holders.work[ROW, i], holders.work[NEWCOMER, i]
    mixed = newcomer == NOBODY or y[newcomer] != y[case]
    for place in range(0 if mixed else near.shape[1]):
        mixed |= y[np.uint32(near[t, place])] != y[case]
    return mixed


@inline
def hand_over(i: int, case: int, holders: Holders) -> None:
    """The i-th holder of `case` takes its newcomer instead."""
    near, head, following, work, _, _ = holders
    t, newcomer, place = work[ROW, i], work[NEWCOMER, i], 0
    for later in range(near.shape[1]):
        near[t, place] = near[t, later]
        place += near[t, later] != case
    near[t, near.shape[1] - 1] = newcomer
    if newcomer != NOBODY:
        following[work[_LINK, i]], head[newcomer] = head[newcomer], work[_LINK, i]


@inline
def list_changed(rows: Ints, holders: Holders) -> int:
    """Put every case that these rows hold in `changed`, once. Returns how many there are."""
    near, touched, changed, found = holders.near, holders.touched, holders.changed, 0
    for t in rows:
        for place in range(near.shape[1]):
            other = near[t, place]
            if other != NOBODY and not touched[other]:
                touched[other], changed[found] = True, other
                found += 1
    for i in range(found):
        touched[changed[i]] = False
    return found
