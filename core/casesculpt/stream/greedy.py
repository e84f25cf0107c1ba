"""The offline reference that the stream methods are drawn against."""

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.jit import kernel
from casesculpt.space.distance import FIRST, measure
from casesculpt.stream.base import StreamSelector
from casesculpt.stream.utility import EvaluationSet, Utility
from casesculpt.work import checkpoint


class OfflineGreedy(StreamSelector):
    """Takes the case of highest gain (ties: the earliest) until it is full or nothing gains.

    It holds the whole stream. Its utility is at least 1 − 1/e of the best.

    Parameters:
        capacity: the most cases that are kept.
        distance: a name ("euclidean", "manhattan", "cosine" or "gower"), or a fitted `Distance`.
        n_initial: how many first cases make the evaluation set, if no `X_eval` is given.
    Attributes:
        sample_indices_, n_seen_: the kept cases' positions in the stream, and how many have arrived.
    Example:
        >>> from casesculpt import OfflineGreedy
        >>> X = [[0], [1], [2], [10], [11], [12], [20], [21], [22]]
        >>> OfflineGreedy(capacity=2).fit(X).sample_indices_.tolist()
        [1, 7]
    """

    _chosen: Ints | None

    def members(self) -> Ints:
        if self._chosen is None:
            self._chosen = np.sort(self._choose(np.concatenate(self._points)) or [0])
        return self._chosen.copy()

    def _start(self, W: Floats) -> None:
        self._utility = Utility(W, self._distance)
        self._points: list[Floats] = []
        self._chosen = None

    def _offer(self, points: Floats, labels: Ints) -> None:
        self._points.append(points.copy())
        self._chosen = None

    def _choose(self, points: Floats) -> list[int]:
        """Gains only ever fall, so a case whose last gain is below the best need not be looked at."""
        utility, near = self._utility, self._utility.base
        bounds = np.full(len(points), np.inf)
        chosen: list[int] = []
        while len(chosen) < self.capacity:
            order, best = np.argsort(-bounds), 0.0
            for start in range(0, len(order), self._slice):
                checkpoint("Running offline greedy", len(chosen) / self.capacity)
                cases = order[start : start + self._slice]
                best = _refresh(cases, bounds, best, points, near, utility.evaluation)
            if best == 0:
                break
            chosen.append(int(bounds.argmax()))
            near = np.minimum(near, utility.reach(points[chosen[-1:]]))
        return chosen


@kernel
def _refresh(
    cases: Ints, bounds: Floats, best: float, points: Floats, near: Floats, evaluation: EvaluationSet
) -> float:
    columns, formula, away = evaluation.columns, evaluation.formula, np.empty(len(near))
    for case in cases:
        if bounds[case] < best or bounds[case] == 0:
            break
        measure(points[case], columns, FIRST, formula, away)
        gain = 0.0
        for w in range(len(near)):
            gain += max(near[w] - away[w], 0.0)
        bounds[case], best = gain, max(best, gain)
    return best
