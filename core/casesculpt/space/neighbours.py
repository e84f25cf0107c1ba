"""Nearest-neighbour lists that follow a changing set of cases, with no n × n matrix."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import inline, lean
from casesculpt.space.distance import Distance
from casesculpt.space.search import NOBODY, NeighbourIndex, Shortlists
from casesculpt.space.tabulated import TabulatedDistance, TabulatedIndex
from casesculpt.space.wide import WideIndex, is_wide

Index = NeighbourIndex | WideIndex | TabulatedIndex
_BETWEEN_SAVES, _WORTH_SAVING, _MOST_SAVED = 0.75, 3000, 8_000_000  # The last is about 100 MB of entries.


def index_of(X: Floats, distance: Distance, ranks: Ints | None = None, kin: Ints | None = None) -> Index:
    if isinstance(distance, TabulatedDistance):
        return TabulatedIndex(X, distance, ranks, kin)
    return (WideIndex if is_wide(X, distance) else NeighbourIndex)(X, distance, ranks, kin)


class _Snapshot(NamedTuple):
    size: int
    alive: Mask
    cases: Ints
    distances: Floats


class NeighbourLists:
    """For each query, its nearest cases by (distance, rank), with spares for when some leave.

    A list may hold cases that have left, but it holds *every* present case up to its last entry.
    So it stays right while cases leave, and is refilled only when fewer than `needed` remain.

    Row i belongs to query `order[i]`: near queries change together, so they lie together in memory.
    """

    def __init__(
        self, index: Index, queries: Floats, own: Ints, alive: Mask, needed: int, spare: int = 0
    ) -> None:
        self._index, self.needed, self.alive = index, needed, alive.copy()
        self._points: Any
        self.order, self._points = index.arrange(queries)
        self.own = own[self.order]
        self.cases = np.empty((len(queries), min(needed + spare, len(alive) + 1)), np.int32)
        self.distances = np.empty(self.cases.shape)
        self._retile()
        self._refill(np.arange(len(queries)), "Finding neighbours")
        self._drop_tiles()
        self._saved = [self._snapshot()] if spare else []  # Shared with every copy.

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.alive, twin.cases, twin.distances = self.alive.copy(), self.cases.copy(), self.distances.copy()
        return twin

    def taking(self, rows: Ints, own: Ints) -> Self:
        """Only these lists, each now without its case in `own`."""
        twin = copy.copy(self)
        twin._points, twin._saved = self._points._replace(places=self._points.places[rows]), []
        twin.alive, twin.order, twin.own = self.alive.copy(), self.order[rows], own
        twin.cases, twin.distances = self.cases[rows], self.distances[rows]
        twin._retile()
        twin._refill(np.flatnonzero(own != self.own[rows]))
        return twin

    def move_to(self, alive: Mask) -> Ints | None:
        """Returns the rows whose `needed` nearest have changed, or None if any may have."""
        returning, rows = alive & ~self.alive, None
        if start := self._better_start(alive, returning):
            self.cases[:], self.distances[:] = start.cases, start.distances
            self._drop_tiles()
            returning = alive & ~start.alive
        elif not returning.any():
            masks, has_lost = (
                (np.append(each, False) for each in (self.alive, alive)),
                np.empty(len(self.cases), bool),
            )
            _find_losers(self.cases, *masks, self.needed, has_lost)
            rows = np.flatnonzero(has_lost)
        if returning.any():
            self._merge(np.arange(len(self.cases)), self._index.tiles(returning), alive)
            self._drop_tiles()
        self.alive = alive.copy()
        if len(dry := self._short_of(self.needed, rows)):
            self.top_up(dry)
        return rows

    def nearest(self, count: int) -> Ints:
        """(rows, count) present cases, nearest first, padded with NOBODY."""
        out = np.empty((len(self.cases), count), np.int32)
        _nearest(self.cases, self.alive, out)
        return out

    def top_up(self, dry: Ints) -> None:
        """Refill these lists. Now and then refill all that run low too: a batch is much cheaper."""
        size = np.count_nonzero(self.alive)
        if self._tiled and size >= 0.9 * self._tiled:
            self._refill(dry)
            return
        self._retile()
        self._refill(self._short_of(self.needed + (self.cases.shape[1] - self.needed) // 8))
        has_room = 0 < len(self._saved) * self.cases.size <= _MOST_SAVED and len(self.cases) >= _WORTH_SAVING
        if has_room and not any(size <= each.size < size / _BETWEEN_SAVES for each in self._saved):
            self._saved.append(self._snapshot())

    def _snapshot(self) -> _Snapshot:
        return _Snapshot(int(self.alive.sum()), self.alive.copy(), self.cases.copy(), self.distances.copy())

    def _better_start(self, alive: Mask, returning: Mask) -> _Snapshot | None:
        """For a long jump, the lists as they once were a little before that point, so that few run dry."""
        size, now = np.count_nonzero(alive), np.count_nonzero(self.alive)
        is_far_back = np.count_nonzero(returning) > size / 4
        if not self._saved or not (is_far_back or size < _BETWEEN_SAVES * now):
            return None
        before = [each for each in self._saved if not (alive & ~each.alive).any()]
        best = min(before, key=lambda each: each.size, default=self._saved[0])
        return best if is_far_back or best.size < now else None

    def _short_of(self, count: int, among: Ints | None = None) -> Ints:
        rows = np.arange(len(self.cases)) if among is None else among
        _running_low(self.cases, rows, self.alive, count, low := np.empty(len(rows), bool))
        return rows[low]

    def _drop_tiles(self) -> None:
        """They are as large as the cases, and far quicker to make than to search."""
        self._tiled = 0
        self._tiles: Any = None

    def _retile(self) -> None:
        self._drop_tiles()
        self._tiles, self._tiled = self._index.tiles(self.alive), int(self.alive.sum())

    def _refill(self, rows: Ints, stage: str = "") -> None:
        self._merge(rows, self._tiles, self.alive, afresh=True, stage=stage)

    def _merge(self, rows: Ints, tiles: Any, alive: Mask, afresh: bool = False, stage: str = "") -> None:
        lists = Shortlists(self.own, self.cases, self.distances)
        self._index.search(rows, afresh, self._points, lists, tiles, alive, stage)


def nearest(
    index: Index, queries: Floats, count: int, own: Ints | None = None, among: Mask | None = None
) -> tuple[Ints, Floats]:
    """Each query's `count` nearest cases, and their distances. Query t may not use case `own[t]`."""
    own = np.full(len(queries), NOBODY) if own is None else own
    lists = NeighbourLists(
        index, queries, own, np.ones(len(index.order), bool) if among is None else among, count
    )
    cases, distances = np.empty_like(lists.cases), np.empty_like(lists.distances)
    cases[lists.order], distances[lists.order] = lists.cases, lists.distances
    return cases, distances


@inline
def nth_present(lists: Ints, t: int, alive: Mask, count: int) -> int:
    """The `count`-th present case of list t, or NOBODY."""
    for place in range(lists.shape[1]):
        case = lists[t, place]
        count -= alive[case]
        if case == NOBODY or count == 0:
            return case
    return NOBODY


@inline
def next_present(lists: Ints, t: int, alive: Mask, after: int) -> int:
    """The first present case of list t beyond the case `after`, or NOBODY."""
    start = np.int32(0)
    for place in range(lists.shape[1]):
        start = np.int32(start + (lists[t, place] == after) * (place + 1))
    for place in range(start, 0 if after == NOBODY else lists.shape[1]):
        case = lists[t, place]
        if case == NOBODY or alive[case]:
            return case
    return NOBODY


@inline
def may_hold_more(lists: Ints, t: int) -> bool:
    """Whether there may be cases beyond the end of list t."""
    return lists[t, lists.shape[1] - 1] != NOBODY


@lean
def _nearest(lists: Ints, alive: Mask, out: Ints) -> None:
    for t in range(len(lists)):
        found = 0
        for place in range(lists.shape[1]):
            case = lists[t, place]
            if case == NOBODY or found == out.shape[1]:
                break
            out[t, found] = case
            found += alive[case]
        for place in range(found, out.shape[1]):
            out[t, place] = NOBODY


@lean
def _running_low(cases: Ints, rows: Ints, alive: Mask, count: int, low: Mask) -> None:
    for i, t in enumerate(rows):
        low[i] = may_hold_more(cases, t) and nth_present(cases, t, alive, count) == NOBODY


@lean
def _find_losers(lists: Ints, before: Mask, after: Mask, count: int, has_lost: Mask) -> None:
    """Which lists lose one of their `count` nearest. The masks end in an entry for NOBODY."""
    nobody = np.uint32(len(before) - 1)
    for t in range(len(lists)):
        had, has = 0, 0
        for place in range(lists.shape[1]):
            case = min(np.uint32(lists[t, place]), nobody)
            had, has = had + before[case], has + after[case]
            if had == count:
                break
        has_lost[t] = has < had
