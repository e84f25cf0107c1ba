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
        capacity: the size at which the case base shrinks.
        lower: the size that it shrinks to; None is half of `capacity`.
        radius: how far a case solves others of its class; None takes it from the evaluation set.
        distance: a name ("euclidean", "manhattan", "cosine" or "gower"), or a fitted `Distance`.
        n_initial: how many first cases make the evaluation set, if no `X_eval` is given.
    Attributes:
        sample_indices_: the positions in the stream of the kept cases.
        n_seen_: how many cases have arrived.
        n_features_in_: the number of columns.
        radius_: the radius in use.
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
