"""Rows that are not independent: copies of one row, and the members of a group."""

import numpy as np
import pandas as pd

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.work import checkpoint

_FEWEST_COPIES = 3  # One or two repeats can be chance in any table.
_FEWEST_ALONE = 20
_RARE = 0.1  # Rows like this one that chance alone would give.


def join_groups(*groupings: Ints | None) -> Ints | None:
    """A row with no group (−1) is a group of its own. Rows that share a group in any way stay together."""
    groups = None
    for codes in groupings:
        if codes is not None:
            codes = np.where(codes < 0, codes.max(initial=-1) + np.cumsum(codes < 0), codes)
            groups = codes if groups is None else _connected(groups, codes)
    return groups


def _connected(first: Ints, second: Ints) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = first.max() + 1
    links = coo_array((np.ones(len(first)), (first, offset + second)), shape=(offset + second.max() + 1,) * 2)
    return np.unique(connected_components(links, directed=False)[1][first], return_inverse=True)[1]


def find_copies(values: Floats, has_media: bool = False) -> Ints | None:
    """For each row, the first row that it is a copy of, or itself. None if the table has no copies.

    Rows that are alike by chance, as where few combinations of answers exist, are not copies.
    No two texts, pictures or vectors are alike by chance.
    """
    rows, fewest_repeats = np.arange(len(values)), 1 if has_media else _FEWEST_COPIES
    if (whole := _fingerprints(values, fewest_repeats)) is None:
        return None
    patterns = pd.factorize(whole)[0]
    sizes = np.bincount(patterns)
    if len(rows) - len(sizes) < fewest_repeats:
        return None
    firsts = np.unique(patterns, return_index=True)[1]
    if has_media:
        copies = np.where(np.isnan(values).all(axis=1), rows, firsts[patterns])
        return copies if (copies != rows).any() else None
    expected, has_near_miss = _alike_by_chance(values[firsts], whole[firsts], sizes)
    single, repeated = sizes == 1, (sizes > 1) & ~np.isnan(values[firsts]).all(axis=1)
    # Chance leaves many rows without a twin. If hardly any is, the whole table was copied.
    if (alone := sizes @ np.exp(-expected)) >= _FEWEST_ALONE and single.sum() < alone / 5:
        return np.where(repeated[patterns], firsts[patterns], rows)
    # Each further repeat makes chance less likely, but a common pattern is never taken for copies.
    copied = repeated & (expected < _RARE ** (1 / np.maximum(sizes - 1, 1)))
    if copied.any() and single.any() and has_near_miss[repeated].mean() > has_near_miss[single].mean() + 0.25:
        copied &= ~has_near_miss  # Rows repeat where they crowd, which is how chance works.
    by_chance = expected[expected < 1].sum() / 2  # Among many rare patterns, a few do recur.
    fewest = max(_FEWEST_COPIES + 3 * by_chance, (sizes[repeated] - 1).sum() / 3)
    is_lone_default = copied.sum() < 2  # Such as a row of zeros.
    if is_lone_default or (sizes[copied] - 1).sum() < fewest:
        return None
    return np.where(copied[patterns], firsts[patterns], rows)


def identical_rows(values: Floats) -> Ints | None:
    """For each row, the first with the same values, whether by chance or not. None if the rows all differ."""
    if (whole := _fingerprints(values, 1)) is None:
        return None
    _, firsts, patterns = np.unique(whole, return_index=True, return_inverse=True)
    return firsts[patterns] if len(firsts) < len(values) else None


def _fingerprints(values: Floats, fewest_repeats: int) -> Array | None:
    """Of whole rows; None if the first column alone shows that there are too few repeats."""
    if not values.size or len(values) - len(pd.unique(values[:, 0])) < fewest_repeats:
        return None
    columns = (_fingerprint(values, column) for column in range(values.shape[1]))
    return sum(columns, np.zeros(len(values), np.uint64))


def _fingerprint(values: Floats, column: int) -> Array:
    checkpoint()
    cells = np.nan_to_num(values[:, column], nan=np.inf) + 0.0  # One spelling for missing, and for zero.
    return pd.util.hash_array(pd.util.hash_array(cells) + np.uint64(column))


def _alike_by_chance(patterns: Floats, whole: Array, sizes: Ints) -> tuple[Floats, Mask]:
    """For each distinct row, how many rows like it chance would give, and whether it has a near miss.

    Independent columns give one estimate. Where columns go together there are more, and then there are
    near misses too, which differ in one cell only. True copies have none.
    """
    others = np.maximum(sizes.sum() - sizes, 1)
    if_independent, by_near_misses = np.full(len(sizes), float(sizes.sum())), np.zeros(len(sizes))
    for column in range(patterns.shape[1]):
        own = _fingerprint(patterns, column)
        alike, variety = _others_alike(own, sizes)
        share = np.maximum(alike / others, 1 / variety)
        if_independent *= share
        by_near_misses += _others_alike(whole - own, sizes)[0] * share / np.maximum(1 - share, 1 / others)
    return np.maximum(if_independent, by_near_misses / patterns.shape[1]), by_near_misses > 0


def _others_alike(keys: Array, sizes: Ints) -> tuple[Floats, int]:
    """For each distinct row, the other rows with its key; and the number of keys."""
    codes, found = pd.factorize(keys)
    return np.bincount(codes, sizes)[codes] - sizes, len(found)
