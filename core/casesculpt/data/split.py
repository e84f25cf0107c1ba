"""Seeded, stratified choices of rows."""

import numpy as np

from casesculpt.arrays import Ints, Mask

FOLDS = 5


def stratified(y: Ints, size: int, seed: int, leave_one: bool = False) -> Mask:
    """Choose `size` rows with the classes in proportion.

    With `leave_one`, no class is taken whole, so fewer may be chosen. Otherwise every class gets a
    row, if there is room.
    """
    counts = np.bincount(y)
    most = np.maximum(counts - leave_one, 0)
    size = min(size, int(most.sum()))
    least = np.zeros_like(counts) if leave_one or size < (counts > 0).sum() else np.minimum(counts, 1)
    fair = counts * size / len(y)
    quota = np.clip(fair.astype(int), least, most)
    while (missing := size - quota.sum()) != 0:  # Largest remainders first.
        movable = quota < most if missing > 0 else quota > least
        quota[np.where(movable, (fair - quota) * np.sign(missing), -np.inf).argmax()] += np.sign(missing)
    # The legacy generator's streams are frozen, so a seed means the same rows in every NumPy release.
    shuffled = np.random.RandomState(seed).permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    place_in_class = np.arange(len(y)) - np.repeat(counts.cumsum() - counts, counts)
    chosen = np.zeros(len(y), bool)
    chosen[by_class] = place_in_class < np.repeat(quota, counts)
    return chosen


def held_out(y: Ints, share: float, seed: int, groups: Ints | None = None) -> Mask:
    """The test rows. Each class keeps a training row, and a group stays on one side."""
    if groups is None:
        return stratified(y, int(np.ceil(share * len(y) - 1e-9)), seed, leave_one=True)
    groups, counts = np.unique(groups, return_inverse=True)[1], np.bincount(y)
    pairs, sizes = np.unique(groups * len(counts) + y, return_counts=True)
    members = list(zip((pairs % len(counts)).tolist(), sizes.tolist(), strict=True))  # by group, then class
    starts = np.searchsorted(pairs // len(counts), np.arange(groups.max() + 2)).tolist()
    wanted, left, chosen = (share * counts).tolist(), counts.tolist(), np.zeros(len(starts) - 1, bool)
    for group in np.random.RandomState(seed).permutation(len(chosen)).tolist():
        own, closer = members[starts[group] : starts[group + 1]], 0.0
        for label, size in own:
            closer += abs(wanted[label]) - abs(wanted[label] - size) if size < left[label] else -np.inf
        if closer > 1e-9:
            chosen[group] = True
            for label, size in own:
                wanted[label], left[label] = wanted[label] - size, left[label] - size
    return chosen[groups]


def folds_holding(y: Ints, rows: int, seed: int, groups: Ints | None = None) -> list[Mask]:
    """The rows held out by each of five folds, or by as few as hold this many. A group stays in one."""
    folds, left = list[Mask](), np.arange(len(y))
    for remaining in range(FOLDS, 0, -1):
        if len(y) - len(left) < rows and len(left):
            kin = None if groups is None else groups[left]
            held = held_out(y[left], 1 / remaining, seed, kin) if remaining > 1 else np.ones(len(left), bool)
            folds.append(np.isin(np.arange(len(y)), left[held]))
            left = left[~held]
    return [fold for fold in folds if 0 < fold.sum() <= len(y) / 2]
