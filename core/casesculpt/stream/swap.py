"""One set of cases, improved by swaps. With a sliding window it follows drift."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.jit import kernel, lean
from casesculpt.space.distance import FIRST, Formula, distances, measure
from casesculpt.stream.base import StreamSelector
from casesculpt.stream.journal import ONLY_LANE
from casesculpt.stream.settings import MOST_EVALUATION_CASES, require_count
from casesculpt.stream.utility import as_columns, is_among

ROUNDING = 1e-12
"""Losses within this share of L count as equal."""


class _Served(NamedTuple):
    """The evaluation cases, each with its nearest member, and the distances to that and to the next."""

    columns: Floats
    nearest: Ints
    first: Floats
    second: Floats


@dataclass(eq=False, repr=False)
class Swap(StreamSelector):
    """Takes each new case until it is full. Then the arriving case replaces the member whose loss costs
    least with that case there (ties: the oldest), if that lowers L.

    Parameters:
        capacity: the most cases that are kept.
        window: W is this many latest cases, the arriving one included; None keeps W fixed.
        distance: a name ("euclidean", "manhattan", "cosine" or "gower"), or a fitted `Distance`.
        n_initial: how many first cases make the evaluation set, if no `X_eval` is given.
    Attributes:
        sample_indices_, n_seen_: the kept cases' positions in the stream, and how many have arrived.
    Example:
        >>> from casesculpt import Swap
        >>> Swap(capacity=3).fit([[0], [1], [2], [10], [11], [12], [20], [21], [22]]).sample_indices_.tolist()
        [1, 4, 7]
    """

    window: int | None = None

    def members(self) -> Ints:
        return np.array(self._cases, np.int64)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_count("window", self.window or 0, 0, MOST_EVALUATION_CASES)

    def _start(self, W: Floats) -> None:
        columns = np.zeros((W.shape[1], self.window)) if self.window else as_columns(W)
        first, second = np.full((2, columns.shape[1]), np.inf)
        self._served = _Served(columns, np.zeros(len(first), np.int64), first, second)
        self._cases: list[int] = []
        self._kept = as_columns(W[:0])

    def _offer(self, points: Floats, labels: Ints) -> None:
        formula, served, sliding, row = self._distance.formula, self._served, bool(self.window), 0
        while row < len(points):
            full, case = len(self._cases) == self.capacity, self._offered + row
            skipped, leaving = _next_swap(points[row:], case, sliding, full, self._kept, served, formula)
            row, case = row + skipped, case + skipped
            if row == len(points):
                return
            movers = np.vstack([points[row], self._kept[:, leaving]]) if full else points[row : row + 1]
            if full:
                served.nearest[:] -= served.nearest > leaving
                self._journal.drop(ONLY_LANE, [self._cases.pop(leaving)], case + 1)
                self._kept[:, leaving:-1] = self._kept[:, leaving + 1 :]
                self._kept[:, -1] = points[row]
            else:
                self._kept = as_columns(np.vstack([self._kept.T, points[row]]))
            self._cases.append(case)
            self._journal.accept(ONLY_LANE, [case])
            _rerank(distances(movers, served.columns, formula), self._kept, served, formula)
            row += 1


@kernel
def _next_swap(
    points: Floats, case: int, sliding: bool, full: bool, kept: Floats, served: _Served, formula: Formula
) -> tuple[int, int]:
    """The first point that is taken, and the place of the member that it replaces (−1 for none)."""
    columns, nearest, first, second = served
    to_kept, costs, away = np.empty(kept.shape[1]), np.empty(kept.shape[1]), np.empty(len(first))
    size = len(first)
    for row in range(len(points)):
        if sliding:
            w, size = (case + row) % len(first), min(case + row + 1, len(first))
            columns[:, w] = points[row]
            _serve(w, points[row], kept, served, formula, to_kept)
        if not full:
            if not is_among(points[row], kept, formula, to_kept):
                return row, -1
            continue
        measure(points[row], columns, FIRST, formula, away[:size])
        # Losing a member moves only the cases that it serves: to their second nearest, or to the new case.
        costs[:] = 0.0
        gain = loss = 0.0
        for w in range(size):
            best = min(first[w], away[w])
            loss += first[w]
            gain += first[w] - best
            costs[nearest[w]] += min(second[w], away[w]) - best
        least = costs.min()
        if gain - least > ROUNDING * loss:
            return row, int(np.argmax(costs <= least + ROUNDING * loss))
    return len(points), -1


@kernel
def _rerank(from_movers: Floats, kept: Floats, served: _Served, formula: Formula) -> None:
    """Only the evaluation cases with the newcomer or the leaver among their two nearest are affected."""
    to_kept = np.empty(kept.shape[1])
    for w, second in enumerate(served.second):
        if min(from_movers[0, w], from_movers[-1, w]) <= second:
            _serve(w, served.columns[:, w].copy(), kept, served, formula, to_kept)


@lean
def _serve(w: int, point: Floats, kept: Floats, served: _Served, formula: Formula, away: Floats) -> None:
    """Find the two members nearest to evaluation case w, which lies at `point`."""
    measure(point, kept, FIRST, formula, away)
    nearest, first, second = 0, np.inf, np.inf
    for place in range(len(away)):
        if away[place] < first:
            nearest, first, second = place, away[place], first
        elif away[place] < second:
            second = away[place]
    served.nearest[w], served.first[w], served.second[w] = nearest, first, second
