"""Exact nearest-neighbour lists that follow a changing set of cases, with no n × n matrix."""

import copy
from typing import NamedTuple, Self

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.distance import EUCLIDEAN, MANHATTAN, Distance, finish, sum_terms
from casesculpt.jit import inline, kernel
from casesculpt.work import checkpoint, in_slices

NOBODY = -1
_TILE = 128
_GROUP = 32


class Tiles(NamedTuple):
    """Nearby cases packed together, with a box round each pack so that far ones are skipped."""

    cases: Ints  # (tiles, _TILE); the last tile repeats its last case
    columns: Floats  # (tiles, width, _TILE)
    low: Floats  # (width, tiles)
    high: Floats
    first: Ints  # each tile's lowest case


class NeighbourIndex:
    """The cases in an order that keeps near ones together."""

    def __init__(self, X: Floats, distance: Distance) -> None:
        self.distance = distance
        self.points = distance.points(X)
        self.order = spatial_order(self.points, distance.formula[0], _TILE)

    def tiles(self, members: Mask) -> Tiles:
        cases = self.order[members[self.order]]
        cases = np.concatenate([cases, np.repeat(cases[-1:], -len(cases) % _TILE)]).reshape(-1, _TILE)
        columns = np.ascontiguousarray(self.points[cases].transpose(0, 2, 1))
        low, high = columns.min(axis=2).T.copy(), columns.max(axis=2).T.copy()
        return Tiles(cases, columns, low, high, cases.min(axis=1))


def spatial_order(points: Floats, scale: Floats, leaf: int) -> Ints:
    """The leaves of a k-d tree, left to right; each but the last holds exactly `leaf` points."""
    order, spans = np.arange(len(points)), [(0, len(points))]
    while spans:
        lo, hi = spans.pop()
        if hi - lo > leaf:
            checkpoint()
            rows = order[lo:hi]
            sample = points[rows[:: 1 + len(rows) // 64]]
            widest = (np.abs(sample - sample.sum(axis=0) / len(sample)).sum(axis=0) * scale).argmax()
            order[lo:hi] = rows[points[rows, widest].argsort(kind="stable")]
            middle = lo + leaf * (-(-(hi - lo) // leaf) // 2)
            spans += [(lo, middle), (middle, hi)]
    return order


class NeighbourLists:
    """For each query, its nearest cases by (distance, index), with spares for when some leave.

    A list may hold cases that have left, but it holds *every* present case up to its last entry.
    So it stays right while cases leave, and is refilled only when fewer than `needed` remain.
    """

    def __init__(
        self, index: NeighbourIndex, queries: Floats, own: Ints, alive: Mask, needed: int, spare: int = 0
    ) -> None:
        self._index, self._own, self.needed = index, own, needed
        self._points = index.distance.points(queries)
        scale = index.distance.formula[0]
        many_tiles = len(index.points) > 8 * _TILE
        self._order = (
            spatial_order(self._points, scale, 4 * _GROUP) if many_tiles else np.arange(len(queries))
        )
        self.alive = alive.copy()
        self.cases = np.empty((len(queries), min(needed + spare, len(alive) + 1)), np.int32)
        self.distances = np.empty(self.cases.shape)
        self._retile()
        self._refill(self._order, "Finding neighbours")
        self._origin = (self.alive.copy(), self.cases.copy(), self.distances.copy()) if spare else None

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.alive, twin.cases, twin.distances = self.alive.copy(), self.cases.copy(), self.distances.copy()
        return twin

    def move_to(self, alive: Mask) -> None:
        returning = alive & ~self.alive
        if self._origin and returning.sum() > alive.sum() / 4:
            self.cases[:], self.distances[:] = self._origin[1:]
            self.alive, self._tiled = self._origin[0].copy(), 0
            returning = alive & ~self.alive
        if returning.any():
            self._merge(self._order, self._index.tiles(returning), alive)
            self._tiled = 0
        self.alive = alive.copy()
        dry = self._short_of(self.needed)
        if len(dry):
            self.top_up(dry)

    def nearest(self, count: int) -> Ints:
        """(queries, count) present cases, nearest first, padded with NOBODY."""
        out = np.empty((len(self.cases), count), np.int32)
        _nearest(self.cases, self.alive, out)
        return out

    def top_up(self, dry: Ints) -> None:
        """Refill these lists. Now and then refill all that run low too: a batch is much cheaper."""
        if not self._tiled or self.alive.sum() < 0.9 * self._tiled:
            self._retile()
            dry = self._short_of(self.needed + (self.cases.shape[1] - self.needed) // 8)
        self._refill(dry)

    def _short_of(self, count: int) -> Ints:
        return self._order[_running_low(self.cases, self.alive, count)[self._order]]

    def _retile(self) -> None:
        self._tiles, self._tiled = self._index.tiles(self.alive), int(self.alive.sum())

    def _refill(self, rows: Ints, stage: str = "") -> None:
        self._merge(rows, self._tiles, self.alive, afresh=True, stage=stage)

    def _merge(self, rows: Ints, tiles: Tiles, alive: Mask, afresh: bool = False, stage: str = "") -> None:
        def search(part: slice) -> None:
            if afresh:
                self.cases[rows[part]], self.distances[rows[part]] = NOBODY, np.inf
            _merge(
                rows[part], self._points, self._own, alive, *tiles, *self._index.distance.formula,
                self.cases, self.distances,
            )  # fmt: skip

        in_slices(search, len(rows), tiles.columns.size / 2 + 40 * self.cases.shape[1], stage)


def nearest(index: NeighbourIndex, queries: Floats, count: int) -> tuple[Ints, Floats]:
    """Each query's `count` nearest cases, and their distances."""
    everyone, nobody = np.ones(len(index.points), bool), np.full(len(queries), NOBODY)
    lists = NeighbourLists(index, queries, nobody, everyone, count)
    return lists.cases, lists.distances


# These index the whole arrays, because a view of a row costs two atomic reference counts.


@inline
def list_present(lists: Ints, t: int, alive: Mask, out: Ints) -> None:
    """Write list t's first present cases to row t of `out`, padded with NOBODY."""
    found = 0
    for place in range(lists.shape[1]):
        case = lists[t, place]
        if case == NOBODY or found == out.shape[1]:
            break
        out[t, found] = case
        found += alive[case]
    for place in range(found, out.shape[1]):
        out[t, place] = NOBODY


@inline
def is_short(lists: Ints, t: int, alive: Mask, count: int) -> bool:
    """Whether list t holds fewer present cases than `count`, though there may be more beyond it."""
    if lists[t, lists.shape[1] - 1] == NOBODY:
        return False
    found = 0
    for place in range(lists.shape[1]):
        found += alive[np.uint32(lists[t, place])]
    return found < count


@kernel
def _nearest(cases: Ints, alive: Mask, out: Ints) -> None:
    for t in range(len(cases)):
        list_present(cases, t, alive, out)


@kernel
def _running_low(cases: Ints, alive: Mask, count: int) -> Mask:
    low = np.empty(len(cases), np.bool_)
    for t in range(len(cases)):
        low[t] = is_short(cases, t, alive, count)
    return low


@kernel
def _box_bounds(
    point: Floats, low: Floats, high: Floats, scale: Floats, is_category: Mask, form: int, out: Floats
) -> None:
    """The least distance from `point` to each box. Rounding is monotone, so this never overshoots."""
    out[:] = 0.0
    for c in range(len(point)):
        value, factor, lows, highs = point[c], scale[c], low[c], high[c]
        most = 1.0 if is_category[c] else np.inf
        for i in range(len(out)):
            term = min(max(lows[i] - value, value - highs[i], 0.0), most) * factor
            out[i] += term if form == MANHATTAN else term * term
    for i in range(len(out)):
        out[i] = finish(out[i], form)


@kernel
def _merge(
    rows: Ints, points: Floats, own: Ints, alive: Mask,
    members: Ints, columns: Floats, low: Floats, high: Floats, first: Ints,
    scale: Floats, is_category: Mask, form: int, cases: Ints, distances: Floats,
) -> None:  # fmt: skip
    """Merge the tiles' present cases into the lists of `rows`; a group shares each tile's load."""
    bounds, totals = np.empty((_GROUP, len(members))), np.empty(_TILE)
    last = cases.shape[1] - 1
    for start in range(0, len(rows) if len(members) else 0, _GROUP):
        group = rows[start : start + _GROUP]
        for g in range(len(group)):
            _box_bounds(points[group[g]], low, high, scale, is_category, form, bounds[g])
        for tile in _rising(bounds[len(group) // 2]):
            for g in range(len(group)):
                t = group[g]
                worst, bound = distances[t, last], bounds[g, tile]
                if bound > worst or (bound == worst and first[tile] > cases[t, last] != NOBODY):
                    continue
                sum_terms(points[t], columns[tile], 0, scale, is_category, form, totals)
                reach = _widest_total(worst, form)
                hits = 0
                for j in range(_TILE):
                    hits += totals[j] <= reach
                for j in range(_TILE if hits else 0):
                    if totals[j] > reach:
                        continue
                    case = members[tile, j]
                    if case == own[t] or not alive[case]:
                        continue
                    d, place = finish(totals[j], form), last + 1
                    while place > 0 and distances[t, place - 1] > d:
                        place -= 1
                    while place > 0 and distances[t, place - 1] == d and cases[t, place - 1] > case:
                        place -= 1
                    if place > last or (place > 0 and cases[t, place - 1] == case):
                        continue
                    for later in range(last, place, -1):
                        cases[t, later], distances[t, later] = cases[t, later - 1], distances[t, later - 1]
                    cases[t, place], distances[t, place] = case, d
                    reach = _widest_total(distances[t, last], form)


@inline
def _widest_total(distance: float, form: int) -> float:
    """A sum of terms above which the distance is surely greater; the square root merges close sums."""
    if form == EUCLIDEAN:
        return distance * distance * (1 + 1e-14)
    return distance if form == MANHATTAN else 2 * distance


@kernel
def _rising(values: Floats) -> Ints:
    """Positions by rising value, then position: a Shell sort, which compiles far sooner than argsort."""
    order, stride = np.arange(len(values)), len(values) // 3 + 1
    while True:
        for i in range(stride, len(order)):
            item, j = order[i], i
            while j >= stride and (values[order[j - stride]], order[j - stride]) > (values[item], item):
                order[j] = order[j - stride]
                j -= stride
            order[j] = item
        if stride == 1:
            return order
        stride = (stride + 1) // 3 if stride > 2 else 1
