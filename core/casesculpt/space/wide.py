"""Exact search among wide rows, where boxes rule out next to nothing.

A list is filled from the first of these that provably holds all of its neighbours: the query's deep pool
in the graph of all cases; a fresh pool of the present cases; the search over tiles. The graph also serves
later indexes whose rows are among its own, such as those of folds.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from weakref import ref

import numpy as np
import pandas as pd

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import kernel
from casesculpt.space.distance import MANHATTAN, Distance
from casesculpt.space.pools import Pools, halves_of, pools_among, pools_of
from casesculpt.space.search import (
    NOBODY,
    WIDE,
    Indexed,
    NeighbourIndex,
    Points,
    Shortlists,
    Tiles,
    group_of,
    parts_of,
    scratch_for,
    settle,
)
from casesculpt.work import in_slices, one_blas_thread

WIDE_ENOUGH = range(2000, 500_000)
"""The numbers of cases for which products pay. Among more, what boxes do rule out counts for more."""
_DEPTH, _MOST_POOLED, _QUERIES_AT_ONCE, _FEW_MEMBERS = 256, 26_000_000, 512, 128
_LEAST_LIKENESS = 0.97  # Of two distances' scales. Below it, one's bounds say too little of the other.
_graphs: "list[ref[Graph]]" = []


def is_wide(X: Floats, distance: Distance) -> bool:
    scale, is_category, form = distance.formula
    return len(X) in WIDE_ENOUGH and len(scale) >= WIDE and form != MANHATTAN and not is_category.any()


@dataclass(frozen=True, eq=False)
class Graph:
    """Each row's pool of the others. `scale` turns differences of `rows` into those of the bounds."""

    rows: Floats
    scale: Floats
    pools: Pools

    @cached_property
    def _keys(self) -> pd.Index:
        return _keys_of(self.rows)

    def find(self, rows: Floats) -> Ints:
        """A different row of the graph with the same values for each, or NOBODY."""
        places = self._keys.get_indexer(_keys_of(rows))
        for some in parts_of(*rows.shape):
            places[some][(self.rows[places[some]] != rows[some]).any(axis=1)] = NOBODY
        return places


def _keys_of(rows: Floats) -> pd.Index:
    """A checksum, and which of the rows with that checksum it is."""
    sums = pd.Series(np.einsum("ij,j->i", rows, np.sqrt(np.arange(rows.shape[1]) + np.pi)))
    return pd.MultiIndex.from_arrays([sums, sums.groupby(sums, dropna=False).cumcount()])


class _Link(NamedTuple):
    graph: Graph
    cases: Ints  # for each row of the graph, or NOBODY
    stretch: float  # from a bound in the graph to one on an estimate here


class WidePoints(NamedTuple):
    exact: Floats
    rough: Floats
    places: Ints
    in_graph: Ints | None


class Members:
    """Some of the cases, packed for either search once it needs them."""

    def __init__(self, index: NeighbourIndex, members: Mask) -> None:
        self._index, self.mask, self.cases = index, members.copy(), np.flatnonzero(members)

    @cached_property
    def tiles(self) -> Tiles:
        return self._index.tiles(self.mask)

    @cached_property
    def rough(self) -> tuple[Floats, Floats]:
        rough = self._index.points.rough if self.mask.all() else self._index.points.rough[self.cases]
        return rough, halves_of(rough)


class WideIndex:
    """As `NeighbourIndex`."""

    def __init__(self, X: Floats, distance: Distance, ranks: Ints | None, kin: Ints | None) -> None:
        self._tiled = NeighbourIndex(X, distance, ranks, kin)
        self.distance, self.order = distance, self._tiled.order
        self._scale = distance.formula.scale * self._tiled.indexed.unit
        _graphs[:] = [graph for graph in _graphs if graph()]
        self._link = next(filter(None, (self._linked_to(graph()) for graph in _graphs[::-1])), None)

    def _linked_to(self, graph: Graph | None) -> _Link | None:
        exact = self._tiled.points.exact
        if graph is None or graph.rows.shape[1] != exact.shape[1] or len(graph.rows) > 2 * len(exact):
            return None
        ratios = self._scale[graph.scale > 0] / graph.scale[graph.scale > 0]
        if not len(ratios) or not ratios.min() > _LEAST_LIKENESS * ratios.max():
            return None
        if ((places := graph.find(exact)) == NOBODY).any():
            return None
        cases = np.full(len(graph.rows), NOBODY)
        cases[places] = np.arange(len(exact))
        return _Link(graph, cases, 2 * ratios.min() ** 2 * (1 - 1e-9))

    def arrange(self, queries: Floats) -> tuple[Ints, WidePoints]:
        (order, points), own = self._tiled.arrange(queries), self._tiled.points
        if self._link is None and points.exact is own.exact:
            depth = min(_DEPTH, _MOST_POOLED // len(own.exact))
            graph = Graph(own.exact, self._scale, pools_among(own.rough, depth, "Finding neighbours"))
            self._link = _Link(graph, own.places, 2.0)
            _graphs.append(ref(graph))
            return order, WidePoints(*points, own.places)
        return order, WidePoints(*points, self._link and self._link.graph.find(points.exact))

    def tiles(self, members: Mask) -> Members:
        return Members(self._tiled, members)

    def search(
        self,
        rows: Ints,
        afresh: bool,
        points: Any,
        lists: Shortlists,
        tiles: Members,
        alive: Mask,
        stage: str,
    ) -> None:
        queries, index, usable = (
            Points(*points[:3]),
            self._tiled.indexed,
            np.append(tiles.mask & alive, False),
        )
        wanted, width = lists.cases.shape[1], queries.exact.shape[1]
        if afresh:
            lists.cases[rows], lists.distances[rows] = NOBODY, np.inf

        def unfilled(some: Ints, pooled: Ints, pools: Pools, cases: Ints, stretch: float) -> Ints:
            return some[~_fill(some, pooled, pools, cases, stretch, queries, lists, usable, index)]

        def from_the_graph(part: slice) -> Ints:
            assert self._link
            graph, cases, stretch = self._link
            return unfilled(
                rows[part], points.in_graph[queries.places[rows[part]]], graph.pools, cases, stretch
            )

        def from_fresh_pools(part: slice) -> Ints:
            left = []
            for some in np.array_split(rows[part], 1 + len(rows[part]) // _QUERIES_AT_ONCE):
                pools = pools_of(queries.rough[queries.places[some]], rough, halves, wanted + wanted // 4 + 8)
                left.append(unfilled(some, np.arange(len(some)), pools, tiles.cases, 2.0))
            return np.concatenate(left)

        if points.in_graph is not None:
            rows = np.concatenate(in_slices(from_the_graph, len(rows), wanted * width, stage))
        if len(rows) and len(tiles.cases) > _FEW_MEMBERS:
            (rough, halves), cost = tiles.rough, (len(tiles.cases) / 40 + wanted) * width
            with one_blas_thread():
                rows = np.concatenate(in_slices(from_fresh_pools, len(rows), cost, stage))
        if len(rows):
            self._tiled.search(rows, False, queries, lists, tiles.tiles, alive, stage)


@kernel
def _fill(
    rows: Ints, pooled: Ints, pools: Pools, cases: Ints, stretch: float, queries: Points, lists: Shortlists,
    usable: Mask, index: Indexed,
) -> Mask:  # fmt: skip
    """Merge each list's pool into it, as far as its reach. Returns which lists no other case can enter."""
    wanted, is_filled = lists.cases.shape[1], np.zeros(len(rows), np.bool_)
    scratch = scratch_for(2 * wanted)
    for i in range(len(rows)):
        t, pool = rows[i], pooled[i]
        if pool == NOBODY:
            continue
        barred, horizon, size, present = index.kin[lists.own[t]], pools.horizons[pool], pools.counts[pool], 0
        for place in range(size):
            present += usable[cases[pools.cases[pool, place]]]
        if present < wanted and lists.cases[t, -1] == NOBODY and horizon < np.inf:
            continue
        group, place = group_of(rows[i : i + 1], 2 * wanted, queries, lists, index), 0
        while place < size and not pools.bounds[pool, place] * stretch > group.reach[0]:
            case = cases[pools.cases[pool, place]]
            group.found[0, group.counts[0]] = case
            group.counts[0] += usable[case] and index.kin[case] != barred
            place += 1
            if group.counts[0] == wanted:
                settle(group, np.int64(0), queries, lists, index, scratch)
        settle(group, np.int64(0), queries, lists, index, scratch)
        is_filled[i] = horizon * stretch > group.reach[0]
    return is_filled
