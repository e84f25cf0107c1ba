"""Distances as 16-bit ranks. CoAT only compares, and ranks compare alike at a quarter of the size."""

from typing import NamedTuple, Self

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.jit import kernel
from casesculpt.predictors.base import Cases
from casesculpt.work import in_slices

_STAGE = "Ranking distances"


class CaseRanks(NamedTuple):
    """`between[u, v]` ranks d(u, v) among the distances from u to every case, which `rising[u]` lists."""

    rising: Floats
    between: Ints

    @classmethod
    def of(cls, cases: Cases) -> Self:
        rising = cases.distance(cases.X, cases.X)
        between = np.empty(rising.shape, np.int16)

        def rank(rows: slice) -> None:
            unsorted = rising[rows].copy()
            rising[rows].sort(axis=1)
            _rank_among(rising[rows], unsorted, between[rows])

        in_slices(rank, len(cases), 30 * len(cases), _STAGE)
        return cls(rising, between)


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
        from_case, from_query = np.empty((n, m), np.int16), np.empty((n, m), np.int16)
        nearest_first = np.empty((m, n), np.int16)

        def rank_for_queries(part: slice) -> None:
            block = np.ascontiguousarray(distances[:, part].T)
            ranked = np.empty(block.shape, np.int16)
            _rank_in_order(block, block.argsort(axis=1), ranked, nearest_first[part])
            from_query[:, part] = ranked.T

        in_slices(lambda u: _rank_among(ranks.rising[u], distances[u], from_case[u]), n, 30 * m, _STAGE)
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
