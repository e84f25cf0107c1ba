"""For wide rows: each query's likeliest neighbours, from 32-bit matrix products.

|a − b|² / 2 = |a|² / 2 + |b|² / 2 − a·b. Taking a little off each half covers all rounding, so the result is
a lower *bound*. A pool holds the cases with the lowest bounds, and no other has one below its *horizon*.
"""

from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.jit import inline, kernel, lean
from casesculpt.work import checkpoint, in_parallel, one_blas_thread

_BLOCK = 768


class Pools(NamedTuple):
    """Each holds `counts` cases. A full one drops all but about the `depth` lowest."""

    cases: Ints
    bounds: Floats
    counts: Ints
    horizons: Floats
    depth: int


def pools_among(rows: Floats, depth: int, stage: str) -> Pools:
    """Every row's pool of the others. Each product serves both of its rows, which halves the work."""
    pools, halves, starts = _empty(len(rows), depth), halves_of(rows), range(0, len(rows), _BLOCK)

    def compare(pair: tuple[int, int]) -> None:
        one, other = (slice(start, start + _BLOCK) for start in pair)
        _collect(rows[one] @ rows[other].T, halves[one], halves[other], *pair, one != other, pools)

    with one_blas_thread():
        for turn in range(len(starts)):  # In a turn, no block is in two pairs.
            checkpoint(stage, turn / len(starts))
            others = (starts[(turn - block) % len(starts)] for block in range(len(starts)))
            in_parallel(compare, [pair for pair in zip(starts, others, strict=True) if pair[0] <= pair[1]])
    return _sorted(pools)


@np.errstate(all="ignore")  # A query that is too far off gets no finite bound, and is searched for otherwise.
def pools_of(queries: Floats, cases: Floats, halves: Floats, depth: int) -> Pools:
    pools, own_halves, size = _empty(len(queries), depth), halves_of(queries), _BLOCK**2 // len(queries) + 1
    for start in range(0, len(cases), size):
        some = slice(start, start + size)
        _collect(queries @ cases[some].T, own_halves, halves[some], 0, start, False, pools)
    return _sorted(pools)


def halves_of(rows: Floats) -> Floats:
    lengths = np.einsum("ij,ij->i", rows, rows)
    return lengths * np.float32(0.5 - (rows.shape[1] + 16) * 2.0**-23) - np.float32(1e-30)


def _empty(count: int, depth: int) -> Pools:
    shape = count, depth + depth // 2
    cases, bounds = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    return Pools(cases, bounds, np.zeros(count, np.int32), np.full(count, np.inf, np.float32), depth)


def _sorted(pools: Pools) -> Pools:
    """Bits of floats from zero up sort as the floats do, and one sort of 64-bit keys beats an argsort."""
    cases, bounds, counts = pools[:3]

    def sort(start: int) -> None:
        some = slice(start, start + _BLOCK)
        rising = np.where(np.arange(cases.shape[1]) < counts[some, None], np.abs(bounds[some]), np.inf)
        keys = rising.view(np.int32).astype(np.int64) << 32 | cases[some]
        keys.sort(axis=1)
        cases[some], bounds.view(np.int32)[some] = keys & 0xFFFFFFFF, keys >> 32

    in_parallel(sort, range(0, len(cases), _BLOCK))
    return pools


@kernel
def _collect(
    products: Floats, halves: Floats, other_halves: Floats, first: int, first_other: int, both_ways: bool,
    pools: Pools,
) -> None:  # fmt: skip
    size = len(other_halves)
    bounds, hits, is_hit = np.empty(size, np.float32), np.empty(size + 1, np.uint32), np.empty(size, np.uint8)
    theirs = pools.horizons[first_other : first_other + size] if both_ways else np.zeros(size, np.float32)
    for i in range(len(halves)):
        half, horizon, count = halves[i], pools.horizons[first + i], np.uint32(0)
        for j in range(size):
            bound = half + other_halves[j] - products[i, j]
            bounds[j] = bound = bound if bound > 0 else np.float32(0)
            is_hit[j] = (bound < horizon) | (bound < theirs[j])
        for j in range(size):
            hits[count] = j
            count = np.uint32(count + is_hit[j])
        for hit in range(count):
            j = hits[hit]
            _offer(first + i, first_other + j, bounds[j], pools)
            if both_ways:
                _offer(first_other + j, first + i, bounds[j], pools)


@inline
def _offer(query: int, case: int, bound: float, pools: Pools) -> None:
    row = np.uint32(query)
    count = np.uint32(pools.counts[row])
    pools.cases[row, count], pools.bounds[row, count] = case, bound
    pools.counts[row] = count + (bound < pools.horizons[row])
    if pools.counts[row] == pools.cases.shape[1]:
        _thin_out(query, pools)


@lean
def _thin_out(query: int, pools: Pools) -> None:
    """Bisect for a horizon with about `depth` cases below it. Where many tie, there may be far fewer."""
    cases, bounds = pools.cases[query], pools.bounds[query]
    low, high = np.float32(0), np.float32(0)
    for i in range(len(bounds)):
        high = bounds[i] if bounds[i] > high else high
    for _ in range(24):
        middle, below = (low + high) * np.float32(0.5), np.int32(0)
        for i in range(len(bounds)):
            below = np.int32(below + (bounds[i] < middle))
        low, high = (low, middle) if below > pools.depth + pools.depth // 8 else (middle, high)
        if pools.depth <= below <= pools.depth + pools.depth // 8:
            break
    kept = np.uint32(0)
    for i in range(len(bounds)):
        cases[kept], bounds[kept] = cases[i], bounds[i]
        kept = np.uint32(kept + (bounds[i] < low))
    pools.counts[query], pools.horizons[query] = kept, low
