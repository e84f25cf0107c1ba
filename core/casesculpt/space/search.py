"""Exact nearest-neighbour search by brute force over tiles, skipping the tiles that lie too far.

Distances are first estimated in 32 bits, which is several times faster. An estimate only rules cases
out, with a margin that covers its rounding; the few that remain are measured by `Distance`'s own
kernel, so that ties fall exactly as they do everywhere else.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import inline, kernel
from casesculpt.space.distance import COSINE, MANHATTAN, Distance, finish, sum_terms
from casesculpt.space.estimates import TILE, estimate
from casesculpt.work import checkpoint

NOBODY = -1
_MIXED = -2
_GROUP = 32
_NARROWEST = 1e-150  # Keeps the square of the unit finite.
_FARTHEST_ESTIMATE = 1e12  # Squares of more might overflow, so such a query measures every case.


class Points(NamedTuple):
    """Rows as the kernels take them."""

    exact: Floats
    rough: Floats  # centred, scaled and in 32 bits


class Tiles(NamedTuple):
    """Nearby cases packed together, with a box round each pack."""

    cases: Ints  # (tiles, TILE); the last tile ends in NOBODY
    columns: Floats  # (tiles, width, TILE)
    low: Floats  # (width, tiles)
    high: Floats
    first: Ints  # each tile's lowest tie key
    shared_kin: Ints  # what all of a tile's cases have, or _MIXED


class NeighbourIndex:
    """The cases in an order that keeps near ones together. Equal distances go by `ranks`, or by index.

    A query that may not use a case may not use any with the same number in `kin` either.
    """

    def __init__(
        self, X: Floats, distance: Distance, ranks: Ints | None = None, kin: Ints | None = None
    ) -> None:
        self.distance, cases = distance, np.arange(len(X))
        self._kin = np.append(cases if kin is None else kin, NOBODY).astype(np.int32)
        # The rank above the case in one number, which sorts ties. The last entry answers for NOBODY.
        self._tie_keys = np.append((cases if ranks is None else ranks).astype(np.int64) << 32 | cases, NOBODY)
        exact, (scale, is_category, _) = distance.points(X), distance.formula
        # A median, so that one outlier does not cost all other rows their precision.
        sample = np.sort(exact[:: 1 + len(exact) // 64], axis=0)
        self._centre = sample[len(sample) // 2] if len(exact) else 0.0
        self._unit = 1 / float((np.abs(exact - self._centre) * scale).max(initial=_NARROWEST))
        self._caps = _in_32_bits(np.where(is_category, scale, np.inf), self._unit)
        self.points, self.order = self._with_estimates(exact), spatial_order(exact, scale)

    def locate(self, X: Floats) -> Points:
        return self._with_estimates(self.distance.points(X))

    def _with_estimates(self, exact: Floats) -> Points:
        return Points(exact, _in_32_bits((exact - self._centre) * self.distance.formula[0], self._unit))

    def tiles(self, members: Mask) -> Tiles:
        chosen = self.order[members[self.order]]
        filled = np.concatenate([chosen, np.repeat(chosen[-1:], -len(chosen) % TILE)]).reshape(-1, TILE)
        exact, rough = (np.ascontiguousarray(part[filled].transpose(0, 2, 1)) for part in self.points)
        first, kin = self._tie_keys[filled].min(axis=1), self._kin[filled]
        shared_kin = np.where((kin == kin[:, :1]).all(axis=1), kin[:, 0], _MIXED)
        filled.ravel()[len(chosen) :] = NOBODY
        return Tiles(filled, rough, exact.min(axis=2).T.copy(), exact.max(axis=2).T.copy(), first, shared_kin)

    def merge(
        self,
        tiles: Tiles,
        alive: Mask,
        queries: Points,
        own: Ints,
        rows: Ints,
        cases: Ints,
        distances: Floats,
    ) -> None:
        """Merge the tiles' present cases into the sorted lists of `rows`."""
        _merge(
            rows, *queries, own, alive, *tiles, self.points.exact, self._tie_keys, self._kin, self._caps,
            self._unit, *self.distance.formula, cases, distances,
        )  # fmt: skip


@np.errstate(over="ignore")
def _in_32_bits(values: Floats, unit: float) -> Floats:
    return (values * unit).astype(np.float32)


def spatial_order(points: Floats, scale: Floats) -> Ints:
    """The leaves of a k-d tree, left to right; each but the last holds exactly a tile of points."""
    order, spans = np.arange(len(points)), [(0, len(points))]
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
def _merge(
    rows: Ints, exact: Floats, rough: Floats, own: Ints, alive: Mask,
    members: Ints, columns: Floats, low: Floats, high: Floats, first: Ints, shared_kin: Ints,
    case_points: Floats, tie_keys: Ints, kin: Ints, caps: Floats, unit: float,
    scale: Floats, is_category: Mask, form: int, cases: Ints, distances: Floats,
) -> None:  # fmt: skip
    """A group of queries visits the tiles together, nearest first, so that each is loaded once.

    Each query gathers the cases whose estimate is within its `reach`, which closes in as they come.
    They are measured after the last tile, or sooner if ties leave a crowd of them.
    """
    wanted, width, tiles = cases.shape[1], exact.shape[1], len(members)
    squared, is_plain = form != MANHATTAN, form != MANHATTAN
    for c in range(width):
        is_plain &= not is_category[c]
    to_rough, crowd = unit * unit if squared else unit, wanted + wanted // 2 + 4
    room = crowd + TILE + wanted
    found, estimates = np.empty((_GROUP, room), np.int64), np.empty((_GROUP, room), np.float32)
    counts, takers = np.empty(_GROUP, np.int64), np.empty(_GROUP, np.int64)
    reach, slack, bounds = np.empty(_GROUP), np.empty(_GROUP), np.empty(_GROUP)
    group, group_low, group_high = np.empty((width, _GROUP)), np.empty((width, 1)), np.empty((width, 1))
    from_middle, from_group, visits = np.empty(tiles), np.empty(tiles), np.empty(tiles, np.int64)
    totals, gathered, measured = np.empty(TILE, np.float32), np.empty((width, room)), np.empty(room)

    for start in range(0, len(rows) if tiles else 0, _GROUP):
        size = min(_GROUP, len(rows) - start)
        for g in range(size):
            t, extent = rows[start + g], 0.0
            for c in range(width):
                group[c, g], extent = exact[t, c], extent + abs(rough[t, c])
                group_low[c, 0] = min(group_low[c, 0], exact[t, c]) if g else exact[t, c]
                group_high[c, 0] = max(group_high[c, 0], exact[t, c]) if g else exact[t, c]
            slack[g] = _slack(extent, unit)
            counts[g], reach[g] = 0, _reach_of(distances[t, wanted - 1], unit, form, slack[g], width)
        _box_gaps(group, group, size // 2, low, high, tiles, scale, is_category, form, from_middle)
        _box_gaps(group_low, group_high, 0, low, high, tiles, scale, is_category, form, from_group)
        nearest = 0
        for tile in range(tiles):
            nearest = tile if from_middle[tile] < from_middle[nearest] else nearest
        visits[0], planned, visited = nearest, 1, 0

        while visited <= planned:
            is_last, tile, taking = visited == planned, visits[min(visited, planned - 1)], 0
            _box_gaps(low, high, tile, group, group, size, scale, is_category, form, bounds)
            for g in range(size):
                takers[taking] = g
                taking += is_last | (bounds[g] * to_rough <= reach[g])
            for taker in range(taking):
                g = takers[taker]
                t, count = rows[start + g], counts[g]
                if not is_last:
                    barred = kin[own[t]]
                    if shared_kin[tile] == barred:
                        continue
                    worst = (distances[t, wanted - 1], tie_keys[cases[t, wanted - 1]])
                    if worst[1] != NOBODY and (finish(bounds[g], form), first[tile]) > worst:
                        continue  # Among many duplicates, only their ranks can rule a tile out.
                    hits = estimate(rough, t, columns, tile, caps, is_plain, squared, reach[g], totals)
                    if not hits:
                        continue
                    while hits:
                        j, hits = trailing_zeros(hits), hits & (hits - np.uint64(1))
                        case = members[tile, j]
                        found[g, count], estimates[g, count] = case, totals[j]
                        count += (case != NOBODY) & (kin[case] != barred) & alive[case]
                if count > wanted and (is_last or count > crowd or reach[g] == np.inf):
                    count = _close_in(found, estimates, reach, g, count, wanted, form, slack[g], width)
                if count > crowd or (is_last and count):
                    for i in range(count):
                        for c in range(width):
                            gathered[c, i] = case_points[found[g, i], c]
                    sum_terms(exact[t], gathered, 0, scale, is_category, form, measured[:count])
                    _admit(cases, distances, t, found[g], measured, count, form, tie_keys)
                    reach[g] = min(reach[g], _reach_of(distances[t, wanted - 1], unit, form, slack[g], width))
                    count = 0
                counts[g] = count
            if visited == 0:  # The nearest tile tells which others are worth sorting.
                widest = 0.0
                for g in range(size):
                    widest = max(widest, reach[g])
                for other in range(tiles):
                    if other != nearest and from_group[other] * to_rough <= widest:
                        visits[planned] = other
                        planned += 1
                _sort_by(from_middle, visits, planned)
            visited += 1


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


@kernel
def _close_in(
    found: Ints, estimates: Floats, reach: Floats, g: int, count: int, wanted: int,
    form: int, slack: float, width: int,
) -> int:  # fmt: skip
    """Bisect for a reach that surely holds `wanted` cases, and drop those beyond; returns how many stay."""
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
    reach[g], kept = min(reach[g], _widened(length, form, slack, width)), 0
    for i in range(count):
        found[g, kept], estimates[g, kept] = found[g, i], estimates[g, i]
        kept += estimates[g, i] <= reach[g]
    return kept


@kernel
def _admit(
    cases: Ints, distances: Floats, t: int, found: Ints, totals: Floats, count: int, form: int, tie_keys: Ints
) -> None:
    """Merge measured cases into list t. Counting ranks has no branch to mispredict, so it beats a sort."""
    last, kept = cases.shape[1] - 1, 0
    worst = (distances[t, last], tie_keys[cases[t, last]])
    for i in range(count):
        found[kept], totals[kept] = tie_keys[found[i]], finish(totals[i], form)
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


@kernel
def _box_gaps(
    one_low: Floats, one_high: Floats, one: int, low: Floats, high: Floats, count: int,
    scale: Floats, is_category: Mask, form: int, out: Floats,
) -> None:  # fmt: skip
    """The least sum of terms from one box to each other. Rounding is monotone, so it never overshoots."""
    for i in range(count):
        out[i] = 0.0
    for c in range(len(scale)):
        start, end, factor, most = (
            one_low[c, one],
            one_high[c, one],
            scale[c],
            1.0 if is_category[c] else np.inf,
        )
        for i in range(count):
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
