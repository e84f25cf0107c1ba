"""Footprint deletion (Smyth and Keane, IJCAI 1995)."""

import numpy as np

from casesculpt.arrays import Mask
from casesculpt.jit import kernel
from casesculpt.stream.footprint import Footprint

AUXILIARY, SUPPORT, SPANNING, PIVOTAL = range(4)


class FootprintDeletion(Footprint):
    """Deletes auxiliary cases first, then support, spanning and pivotal ones, looking afresh each time.

    No other case solves a pivotal case. An auxiliary case is solved by one that solves all that it does and
    more, and a support case by one that solves just the same. The rest are spanning. Within a kind, the case
    that most others solve goes first, then the newest.

    Parameters:
        capacity, lower, radius, distance, n_initial: as for `CNNFootprint`.
    Attributes:
        sample_indices_, n_seen_, radius_: likewise.
    Example:
        >>> from casesculpt import FootprintDeletion
        >>> X = [[0], [1], [2], [10], [11], [20]]
        >>> FootprintDeletion(capacity=6, lower=3, radius=1).fit(X).sample_indices_.tolist()
        [0, 3, 5]
    """

    def _survivors(self, solves: Mask, count: int) -> Mask:
        return _delete_down_to(solves, count)


@kernel
def _delete_down_to(solves: Mask, count: int) -> Mask:
    """`solves` is symmetric, so a case's coverage and its reachability are the same set."""
    size = len(solves)
    stay, coverage = np.ones(size, np.bool_), solves.sum(axis=1)
    neighbours = [np.flatnonzero(solves[case]) for case in range(size)]
    # a's coverage lies within b's exactly when they share all of it.
    shared = np.zeros((size, size), np.int32)
    for solvers in neighbours:
        for a in solvers:
            for b in solvers:
                shared[a, b] += 1
    for _ in range(size - count):
        doomed, lowest = np.intp(0), (PIVOTAL + 1, 0)
        for a in np.arange(size):
            if stay[a]:
                kind = PIVOTAL if coverage[a] == 1 else SPANNING
                for b in neighbours[a]:
                    if b != a and stay[b] and shared[a, b] == coverage[a]:
                        kind = min(kind, AUXILIARY if coverage[b] > coverage[a] else SUPPORT)
                if (kind, -coverage[a]) <= lowest:
                    doomed, lowest = a, (kind, -coverage[a])
        stay[doomed] = False
        for a in neighbours[doomed]:
            coverage[a] -= 1
            for b in neighbours[doomed]:
                shared[a, b] -= 1
    return stay
