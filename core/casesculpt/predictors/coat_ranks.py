"""Distances as 16-bit ranks. CoAT only compares, and ranks compare alike at a quarter of the size."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.jit import kernel
from casesculpt.predictors.base import Cases
from casesculpt.work import in_slices

_STAGE = "Ranking distances"
_MOST_KEPT, _MOST_SIGNED = 6000, 16_000  # Signed numbers compare faster.


class CaseRanks(NamedTuple):
    """`between[u, v]` ranks d(u, v) among the distances from u to every case, which `rising[u]` lists.

    Those take four times the room of the ranks, so of many cases they are not kept, but sorted again.
    """

    rising: Floats | None
    between: Ints

    @classmethod
    def of(cls, cases: Cases) -> Self:
        n = len(cases)
        between = np.empty((n, n), np.int16 if n <= _MOST_SIGNED else np.uint16)
        for block in _blocks(n):
            rising = cases.distance(cases.X[block], cases.X)
            in_slices(partial(_sort_and_rank, rising, None, between[block]), len(rising), 30 * n, _STAGE)
        return cls(rising if len(rising) == n else None, between)

    def rank(self, cases: Cases, distances: Floats) -> Ints:
        """The ranks that these distances from each case would have among its own."""
        (n, m), ranks = distances.shape, np.empty(distances.shape, self.between.dtype)
        if (kept := self.rising) is not None:
            in_slices(lambda u: _rank_among(kept[u], distances[u], ranks[u]), n, 30 * m, _STAGE)
            return ranks
        for block in _blocks(n):
            rising = cases.distance(cases.X[block], cases.X)
            in_slices(
                partial(_sort_and_rank, rising, distances[block], ranks[block]), len(rising), 10 * n, _STAGE
            )
        return ranks


def _blocks(cases: int) -> list[slice]:
    size = cases if cases <= _MOST_KEPT else _MOST_KEPT**2 // (4 * cases) + 1
    return [slice(start, start + size) for start in range(0, max(cases, 1), max(size, 1))]


def _sort_and_rank(rising: Floats, values: Floats | None, ranks: Ints, rows: slice) -> None:
    """With no `values`, the distances themselves are ranked."""
    asked = rising[rows].copy() if values is None else values[rows]
    rising[rows].sort(axis=1)
    _rank_among(rising[rows], asked, ranks[rows])


class QueryRanks(NamedTuple):
    """d(u, t) ranked two ways, both (cases, queries).

    `from_case` compares with the cases' own `between[u]`, and `from_query` with other cases for the same
    t. `nearest_first[t]` lists the cases, as ~case when the next one is exactly as far.
    """

    between: Ints
    from_case: Ints
    from_query: Ints
    nearest_first: Ints

    @classmethod
    def of(cls, cases: Cases, ranks: CaseRanks, queries: Floats) -> Self:
        distances = cases.distance(cases.X, queries)
        n, m = distances.shape
        from_case, from_query = ranks.rank(cases, distances), np.empty((n, m), ranks.between.dtype)
        nearest_first = np.empty((m, n), np.int16)

        def rank_for_queries(part: slice) -> None:
            block = np.ascontiguousarray(distances[:, part].T)
            ranked = np.empty(block.shape, from_query.dtype)
            _rank_in_order(block, block.argsort(axis=1), ranked, nearest_first[part])
            from_query[:, part] = ranked.T

        in_slices(rank_for_queries, m, 60 * n, _STAGE)
        return cls(ranks.between, from_case, from_query, nearest_first)


@kernel
def _rank_among(rising: Floats, values: Floats, out: Ints) -> None:
    """Twice the number of listed distances below each value, plus one if it is itself listed."""
    below, n = np.empty(values.shape[1], np.uint32), rising.shape[1]
    for u in range(len(values)):
        listed, row, span = rising[u], values[u], n
        below[:] = 0
        while span > 1:  # All the binary searches go in step, with no branch to mispredict.
            half = np.uint32(span // 2)
            for t in range(len(row)):
                below[t] += half * np.uint32(listed[below[t] + half - np.uint32(1)] < row[t])
            span -= span // 2
        for t in range(len(row)):
            count = below[t] + np.uint32(listed[below[t]] < row[t])
            out[u, t] = 2 * np.int64(count) + (listed[min(np.int64(count), n - 1)] == row[t])


@kernel
def _rank_in_order(distances: Floats, order: Ints, ranks: Ints, nearest_first: Ints) -> None:
    n = distances.shape[1]
    for t in range(len(distances)):
        rank = 0
        for j in range(n):
            case = order[t, j]
            tied = j + 1 < n and distances[t, order[t, j + 1]] == distances[t, case]
            ranks[t, case], nearest_first[t, j] = rank, ~case if tied else case
            rank += not tied
