"""Exact nearest-neighbour search by brute force over tiles, skipping the tiles that lie too far.

Distances are first estimated in 32 bits, which is several times faster. An estimate only rules cases
out, with a margin that covers its rounding; the few that remain are measured by `Distance`'s own
kernel, so that ties fall exactly as they do everywhere else.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import inline, kernel, lean
from casesculpt.space.distance import COSINE, FIRST, MANHATTAN, Distance, Formula, finish, measure_rows
from casesculpt.space.estimates import TILE, estimate
from casesculpt.work import checkpoint, in_slices

NOBODY = -1
_MIXED = -2
_GROUP = 32
WIDE, _CELLS_AT_A_TIME = 64, 2_000_000
_NARROWEST = 1e-150  # Keeps the square of the unit finite.
_FARTHEST_ESTIMATE = 1e12  # Squares of more might overflow, so such a query measures every case.


class Points(NamedTuple):
    """Rows as the kernels take them."""

    exact: Floats
    rough: Floats  # centred, scaled and in 32 bits
    places: Ints  # the row that each list is for


class Tiles(NamedTuple):
    """Nearby cases packed together, with a box round each pack."""

    cases: Ints  # (tiles, TILE); the last tile ends in NOBODY
    columns: Floats  # (tiles, width, TILE)
    low: Floats  # (width, tiles)
    high: Floats
    first: Ints  # each tile's lowest tie key
    shared_kin: Ints  # what all of a tile's cases have, or _MIXED


class Indexed(NamedTuple):
    """What a search needs of the cases, whichever are tiled. `tie_keys` and `kin` end in one for NOBODY."""

    points: Floats
    tie_keys: Ints  # the rank above the case in one number, which sorts ties
    kin: Ints
    formula: Formula
    unit: float  # a rough row's length for a distance of 1
    caps: Floats  # the most that each column adds to an estimate
    is_plain: bool  # whether terms are squared, and none is capped


class Shortlists(NamedTuple):
    """For each query, the case that it may not use, and its nearest so far by (distance, rank)."""

    own: Ints
    cases: Ints
    distances: Floats


class _Group(NamedTuple):
    """Queries that visit the tiles together. Each holds `counts` cases that are yet to be measured."""

    rows: Ints
    columns: Floats  # (width, queries)
    slack: Floats
    reach: Floats  # the estimate beyond which a case is ruled out
    counts: Ints
    found: Ints  # (queries, room)
    estimates: Floats


class _Scratch(NamedTuple):
    bounds: Floats  # from a tile to each query
    takers: Ints
    totals: Floats  # from a query to each case of a tile
    measured: Floats


class NeighbourIndex:
    """The cases in an order that keeps near ones together. Equal distances go by `ranks`, or by index.

    A query that may not use a case may not use any with the same number in `kin` either.
    """

    def __init__(
        self, X: Floats, distance: Distance, ranks: Ints | None = None, kin: Ints | None = None
    ) -> None:
        self.distance, cases = distance, np.arange(len(X))
        kin = np.append(cases if kin is None else kin, NOBODY).astype(np.int32)
        tie_keys = np.append((cases if ranks is None else ranks).astype(np.int64) << 32 | cases, NOBODY)
        exact, (scale, is_category, form) = distance.points(X), distance.formula
        # A median, so that one outlier does not cost all other rows their precision.
        sample = np.sort(exact[:: 1 + len(exact) // 64], axis=0)
        self._centre = sample[len(sample) // 2] if len(exact) else 0.0
        ends = np.array([exact.min(axis=0), exact.max(axis=0)]) if len(exact) else exact
        unit = 1 / float((np.abs(ends - self._centre) * scale).max(initial=_NARROWEST))
        caps = _in_32_bits(np.where(is_category, scale, np.inf), unit)
        is_plain = form != MANHATTAN and not is_category.any()
        self.indexed = Indexed(exact, tie_keys, kin, distance.formula, unit, caps, is_plain)
        self.points = self.locate(exact)
        # Copies then lie in the order of their ranks, so that a few tiles hold all of them that can count.
        self.order = spatial_order(exact, scale, None if ranks is None else ranks.argsort())

    def locate(self, exact: Floats) -> Points:
        rough, scale = np.empty(exact.shape, np.float32), self.distance.formula.scale
        for some in parts_of(*exact.shape):
            rough[some] = _in_32_bits((exact[some] - self._centre) * scale, self.indexed.unit)
        return Points(exact, rough, np.arange(len(exact)))

    def arrange(self, queries: Floats) -> tuple[Ints, Points]:
        """An order that keeps near queries together, and their points in it."""
        exact = self.distance.points(queries)
        points, order = self.points, self.order
        if not np.array_equal(exact, points.exact):
            points = self.locate(exact)
            order = spatial_order(exact, self.distance.formula.scale) if len(order) > 1000 else points.places
        if exact.shape[1] >= WIDE:  # Such rows fill cache lines by themselves, and a copy would be large.
            return order, points._replace(places=order)
        return order, Points(points.exact[order], points.rough[order], points.places)

    def search(
        self,
        rows: Ints,
        afresh: bool,
        points: Points,
        lists: Shortlists,
        tiles: Tiles,
        alive: Mask,
        stage: str,
    ) -> None:
        def some(part: slice) -> None:
            merge(rows[part], afresh, points, lists, tiles, alive, self.indexed)

        in_slices(some, len(rows), tiles.columns.size / 6 + 40 * lists.cases.shape[1], stage)

    def tiles(self, members: Mask) -> Tiles:
        chosen = self.order[members[self.order]]
        filled = np.concatenate([chosen, np.repeat(chosen[-1:], -len(chosen) % TILE)]).reshape(-1, TILE)
        width = self.points.exact.shape[1]
        rough, (low, high) = _aligned((len(filled), width, TILE)), np.empty((2, width, len(filled)))
        for some in parts_of(len(filled), width * TILE):
            rough[some], exact = (
                self.points.rough[filled[some]].transpose(0, 2, 1),
                self.points.exact[filled[some]],
            )
            exact = np.ascontiguousarray(exact.transpose(0, 2, 1))
            low[:, some], high[:, some] = exact.min(axis=2).T, exact.max(axis=2).T
        first, kin = self.indexed.tie_keys[filled].min(axis=1), self.indexed.kin[filled]
        shared_kin = np.where((kin == kin[:, :1]).all(axis=1), kin[:, 0], _MIXED)
        filled.ravel()[len(chosen) :] = NOBODY
        return Tiles(filled, rough, low, high, first, shared_kin)


def parts_of(count: int, width: int) -> list[slice]:
    """So that no temporary array is as large as the rows themselves."""
    size = max(_CELLS_AT_A_TIME // max(width, 1), 1)
    return [slice(start, start + size) for start in range(0, count, size)]


def _aligned(shape: tuple[int, int, int]) -> Floats:
    """Room that starts on a cache line, so that no vector load straddles two."""
    room = np.empty((size := math.prod(shape)) + 16, np.float32)
    return room[-room.ctypes.data % 64 // room.itemsize :][:size].reshape(shape)


@np.errstate(over="ignore")
def _in_32_bits(values: Floats, unit: float) -> Floats:
    return (values * unit).astype(np.float32)


def spatial_order(points: Floats, scale: Floats, start: Ints | None = None) -> Ints:
    """The leaves of a k-d tree, left to right; each but the last holds exactly a tile of points."""
    order, spans = np.arange(len(points)) if start is None else start, [(0, len(points))]
    while spans:
        lo, hi = spans.pop()
        if hi - lo > TILE:
            checkpoint()
            rows = order[lo:hi]
            sample = points[rows[:: 1 + len(rows) // 64]]
            widest = (np.abs(sample - sample.sum(axis=0) / len(sample)).sum(axis=0) * scale).argmax()
            order[lo:hi] = rows[points[rows, widest].argsort(kind="stable")]
            middle = lo + TILE * (-(-(hi - lo) // TILE) // 2)
            spans += [(lo, middle), (middle, hi)]
    return order


@kernel
def merge(
    rows: Ints, afresh: bool, queries: Points, lists: Shortlists, tiles: Tiles, alive: Mask, index: Indexed
) -> None:
    """Merge the tiles' present cases into the lists of `rows`, which are emptied first if `afresh`.

    A group of queries visits the tiles together, nearest first, so that each is loaded once.
    """
    wanted = lists.cases.shape[1]
    room = _crowd(wanted) + TILE + wanted
    scratch = scratch_for(room)
    from_middle, route = np.empty(len(tiles.cases)), np.empty(len(tiles.cases), np.int64)
    if afresh:
        for t in rows:
            for place in range(wanted):
                lists.cases[t, place], lists.distances[t, place] = NOBODY, np.inf
    for start in range(0, len(rows) if len(route) else 0, _GROUP):
        group = group_of(rows[start : start + _GROUP], room, queries, lists, index)
        middle = len(group.rows) // 2
        _box_gaps(group.columns, group.columns, middle, tiles.low, tiles.high, index.formula, from_middle)
        route[0] = from_middle.argmin()
        _visit(route[:1], group, queries, lists, tiles, alive, index, scratch)
        planned = _plan(route, group, tiles, index)  # The nearest tile tells which others are worth sorting.
        _sort_by(from_middle, route, planned)
        _visit(route[1:planned], group, queries, lists, tiles, alive, index, scratch)
        for g in range(len(group.rows)):
            _close_in(group, g, wanted, index.formula.form)
            settle(group, g, queries, lists, index, scratch)


@inline
def scratch_for(room: int) -> _Scratch:
    bounds, takers, totals = np.empty(_GROUP), np.empty(_GROUP, np.int64), np.empty(TILE, np.float32)
    return _Scratch(bounds, takers, totals, np.empty(room))


@inline
def group_of(rows: Ints, room: int, queries: Points, lists: Shortlists, index: Indexed) -> _Group:
    (exact, rough, places), size, width = queries, len(rows), queries.exact.shape[1]
    columns, slack, reach = np.empty((width, size)), np.empty(size), np.empty(size)
    counts, found = np.empty(size, np.int64), np.empty((size, room), np.int64)
    for g in range(size):
        t, extent = rows[g], 0.0
        for c in range(width):
            columns[c, g], extent = exact[places[t], c], extent + abs(rough[places[t], c])
        counts[g], slack[g] = 0, _slack(extent, index.unit)
        reach[g] = _reach_of(lists.distances[t, -1], index.unit, index.formula.form, slack[g], width)
    return _Group(rows, columns, slack, reach, counts, found, np.empty((size, room), np.float32))


@inline
def _plan(route: Ints, group: _Group, tiles: Tiles, index: Indexed) -> int:
    """Extend the route from its first tile to all that a query may reach; returns its length."""
    columns, widest, planned = group.columns, 0.0, 1
    low, high, gaps = np.empty((len(columns), 1)), np.empty((len(columns), 1)), np.empty(len(route))
    for g in range(len(group.rows)):
        widest = max(widest, group.reach[g])
        for c in range(len(columns)):
            low[c, 0] = min(low[c, 0], columns[c, g]) if g else columns[c, g]
            high[c, 0] = max(high[c, 0], columns[c, g]) if g else columns[c, g]
    _box_gaps(low, high, FIRST, tiles.low, tiles.high, index.formula, gaps)
    to_rough = _to_rough(index.unit, index.formula.form)
    for tile in range(len(route)):
        if tile != route[0] and gaps[tile] * to_rough <= widest:
            route[planned] = tile
            planned += 1
    return planned


@lean
def _visit(
    route: Ints, group: _Group, queries: Points, lists: Shortlists, tiles: Tiles, alive: Mask,
    index: Indexed, scratch: _Scratch,
) -> None:  # fmt: skip
    """Each query gathers cases from the tiles within its reach, which closes in as they come."""
    form, wanted, bounds = index.formula.form, lists.cases.shape[1], scratch.bounds[: len(group.rows)]
    to_rough, crowd = _to_rough(index.unit, form), _crowd(wanted)
    for tile in route:
        _box_gaps(tiles.low, tiles.high, tile, group.columns, group.columns, index.formula, bounds)
        taking = 0
        for g in range(len(bounds)):
            scratch.takers[taking] = g
            taking += bounds[g] * to_rough <= group.reach[g]
        for g in scratch.takers[:taking]:
            t = group.rows[g]
            barred = index.kin[lists.own[t]]
            if tiles.shared_kin[tile] == barred or _is_beaten(tiles.first[tile], bounds[g], lists, t, index):
                continue
            if not _gather(group, g, queries, barred, tiles, tile, alive, index, scratch.totals):
                continue
            if group.counts[g] > crowd or group.reach[g] == np.inf:
                _close_in(group, g, wanted, form)
            if group.counts[g] > crowd:  # Only measuring can thin out ties.
                settle(group, g, queries, lists, index, scratch)


@inline
def _is_beaten(tie_key: int, bound: float, lists: Shortlists, t: int, index: Indexed) -> bool:
    """Whether list t ends before a tile begins. Among many duplicates, only their ranks can tell."""
    worst = (lists.distances[t, -1], index.tie_keys[lists.cases[t, -1]])
    return worst[1] != NOBODY and (finish(bound, index.formula.form), tie_key) > worst


@inline
def _gather(
    group: _Group, g: int, queries: Points, barred: int, tiles: Tiles, tile: int, alive: Mask,
    index: Indexed, totals: Floats,
) -> bool:  # fmt: skip
    """Give query g the tile's cases within its reach that it may use; returns whether any was in reach."""
    t, count, reach, squared = group.rows[g], group.counts[g], group.reach[g], index.formula.form != MANHATTAN
    rough, row = queries.rough, queries.places[t]
    hits = estimate(rough, row, tiles.columns, tile, index.caps, index.is_plain, squared, reach, totals)
    if not hits:
        return False
    while hits:
        j, hits = trailing_zeros(hits), hits & (hits - np.uint64(1))
        case = tiles.cases[tile, j]
        group.found[g, count], group.estimates[g, count] = case, totals[j]
        count += (case != NOBODY) & (index.kin[case] != barred) & alive[case]
    group.counts[g] = count
    return True


@inline
def _crowd(wanted: int) -> int:
    """How many cases a query may gather before it must drop some."""
    return wanted + wanted // 2 + 4


@inline
def _to_rough(unit: float, form: int) -> float:
    """What turns a sum of terms into an estimate."""
    return unit if form == MANHATTAN else unit * unit


@inline
def _slack(extent: float, unit: float) -> float:
    """How far rounding or underflow can move a rough row whose values add up to `extent` in size."""
    return extent * 2.0**-21 + 1e-18 + 1e-160 * unit if extent < _FARTHEST_ESTIMATE else np.inf


@inline
def _widened(length: float, form: int, slack: float, width: int) -> float:
    """The estimate above which a case is surely farther than one at this length, true or estimated."""
    length = (length + 2 * slack) * (1 + (width + 8) * 2.0**-21)
    return length if form == MANHATTAN else length * length


@inline
def _reach_of(distance: float, unit: float, form: int, slack: float, width: int) -> float:
    return _widened((np.sqrt(2 * distance) if form == COSINE else distance) * unit, form, slack, width)


@lean
def _close_in(group: _Group, g: int, wanted: int, form: int) -> None:
    """Bisect for a reach that surely holds `wanted` of query g's cases, and drop those beyond."""
    _, columns, slack, reach, counts, found, estimates = group
    count = counts[g]
    if count <= wanted:
        return
    low, high = np.float32(0), np.float32(0)
    for i in range(count):
        high = estimates[g, i] if estimates[g, i] > high else high
    for _ in range(10):
        middle, within = (low + high) * np.float32(0.5), np.int32(0)
        for i in range(count):
            within = np.int32(within + (estimates[g, i] <= middle))
        low, high = (middle, high) if within < wanted else (low, middle)
        if wanted <= within <= wanted + wanted // 8:
            break
    length = np.float64(high) if form == MANHATTAN else np.sqrt(np.float64(high))
    reach[g], kept = min(reach[g], _widened(length, form, slack[g], len(columns))), 0
    for i in range(count):
        found[g, kept], estimates[g, kept] = found[g, i], estimates[g, i]
        kept += estimates[g, i] <= reach[g]
    counts[g] = kept


@lean
def settle(
    group: _Group, g: int, queries: Points, lists: Shortlists, index: Indexed, scratch: _Scratch
) -> None:
    """Measure the cases that query g has gathered, and merge them into its list."""
    t, count, found, points = group.rows[g], group.counts[g], group.found[g], index.points
    width, measured = points.shape[1], scratch.measured
    measure_rows(queries.exact[queries.places[t]], points, found[:count], index.formula, measured)
    _admit(lists, t, found, measured, count, index.tie_keys)
    reach = _reach_of(lists.distances[t, -1], index.unit, index.formula.form, group.slack[g], width)
    group.counts[g], group.reach[g] = 0, min(group.reach[g], reach)


@lean
def _admit(lists: Shortlists, t: int, found: Ints, totals: Floats, count: int, tie_keys: Ints) -> None:
    """Merge measured cases into list t. Counting ranks has no branch to mispredict, so it beats a sort."""
    _, cases, distances = lists
    last, kept = cases.shape[1] - 1, 0
    worst = (distances[t, last], tie_keys[cases[t, last]])
    for i in range(count):
        found[kept], totals[kept] = tie_keys[found[i]], totals[i]
        kept += (totals[kept], found[kept]) < worst
    count = kept
    for place in range(last + 1 if kept else 0):
        key, is_new = tie_keys[cases[t, place]], True
        if key == NOBODY:
            break
        for i in range(kept):
            is_new &= found[i] != key
        found[count], totals[count] = key, distances[t, place]
        count += is_new
    for i in range(count):
        key, distance, rank = found[i], totals[i], 0
        for j in range(count):
            rank += (totals[j] < distance) | ((totals[j] == distance) & (found[j] < key))
        if rank <= last:
            cases[t, rank], distances[t, rank] = key & 0xFFFFFFFF, distance


@lean
def _box_gaps(
    one_low: Floats, one_high: Floats, one: int, low: Floats, high: Floats, formula: Formula, out: Floats
) -> None:
    """The least sum of terms from one box to each other. Rounding is monotone, so it never overshoots."""
    scale, is_category, form = formula
    for i in range(len(out)):
        out[i] = 0.0
    for c in range(len(scale)):
        start, end, factor = one_low[c, one], one_high[c, one], scale[c]
        most = 1.0 if is_category[c] else np.inf
        for i in range(len(out)):
            term = min(max(low[c, i] - end, start - high[c, i], 0.0), most) * factor
            out[i] += term if form == MANHATTAN else term * term


@inline
def _sort_by(values: Floats, items: Ints, count: int) -> None:
    """By rising value, then item: a Shell sort, which compiles far sooner than argsort."""
    stride = count // 3 + 1
    while stride:
        for i in range(stride, count):
            item, j = items[i], i
            while j >= stride and (values[items[j - stride]], items[j - stride]) > (values[item], item):
                items[j] = items[j - stride]
                j -= stride
            items[j] = item
        stride = (stride + 1) // 3 if stride > 2 else stride - 1
