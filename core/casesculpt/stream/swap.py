"""One set of cases, improved by swaps. With a sliding window it follows drift."""

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import inline, kernel
from casesculpt.space.distance import Distance
from casesculpt.stream.base import StreamSelector
from casesculpt.stream.journal import ONLY_LANE
from casesculpt.stream.settings import MOST_EVALUATION_CASES, require_count
from casesculpt.stream.utility import as_columns, distances, is_among, measure

ROUNDING = 1e-12
"""Losses within this share of L count as equal."""


class Swap(StreamSelector):
    """Takes each new case until it is full. Then the arriving case replaces the member whose loss costs
    least with that case there (ties: the oldest), if that lowers L.

    With a `window`, W is that many latest cases, the arriving one included.
    """

    def __init__(
        self,
        capacity: int = 50,
        window: int | None = None,
        *,
        distance: str | Distance = "euclidean",
        n_initial: int = 500,
    ) -> None:
        super().__init__(capacity, distance=distance, n_initial=n_initial)
        self.window = window

    def members(self) -> Ints:
        return np.array(self._cases, np.int64)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_count("window", self.window or 0, 0, MOST_EVALUATION_CASES)

    def _start(self, W: Floats) -> None:
        self._columns = np.zeros((W.shape[1], self.window)) if self.window else as_columns(W)
        self._cases: list[int] = []
        self._kept = as_columns(W[:0])
        size = self._columns.shape[1]
        # For each evaluation case: its nearest member, and the distances to that and to the next.
        self._nearest, self._first, self._second = np.zeros(size, np.int64), *np.full((2, size), np.inf)

    def _offer(self, points: Floats, labels: Ints) -> None:
        formula, row = self._distance.formula, 0
        ranks = self._nearest, self._first, self._second
        while row < len(points):
            full = len(self._cases) == self.capacity
            skipped, leaving = _next_swap(
                points[row:],
                self._offered + row,
                bool(self.window),
                full,
                self._kept,
                self._columns,
                *formula,
                *ranks,
            )
            row += skipped
            if row == len(points):
                return
            case = self._offered + row
            # Only the evaluation cases with the newcomer or the leaver among their two nearest are affected.
            movers = np.vstack([points[row], self._kept[:, leaving]]) if full else points[row : row + 1]
            affected = (distances(movers, self._columns, *formula) <= self._second).any(axis=0)
            if full:
                self._nearest -= self._nearest > leaving
                self._journal.drop(ONLY_LANE, [self._cases.pop(leaving)], case + 1)
                self._kept[:, leaving:-1] = self._kept[:, leaving + 1 :]
                self._kept[:, -1] = points[row]
            else:
                self._kept = as_columns(np.vstack([self._kept.T, points[row]]))
            self._cases.append(case)
            self._journal.accept(ONLY_LANE, [case])
            _rerank(affected, self._kept, self._columns, *formula, *ranks)
            row += 1


@kernel
def _next_swap(
    points: Floats,
    case: int,
    sliding: bool,
    full: bool,
    kept: Floats,
    columns: Floats,
    scale: Floats,
    is_category: Mask,
    form: int,
    nearest: Ints,
    first: Floats,
    second: Floats,
) -> tuple[int, int]:
    """The first point that is taken, and the place of the member that it replaces (−1 for none)."""
    to_kept, costs, away = np.empty(kept.shape[1]), np.empty(kept.shape[1]), np.empty(len(first))
    size = len(first)
    for row in range(len(points)):
        if sliding:
            w, size = (case + row) % len(first), min(case + row + 1, len(first))
            columns[:, w] = points[row]
            measure(points[row], kept, scale, is_category, form, to_kept)
            nearest[w], first[w], second[w] = _two_nearest(to_kept)
        if not full:
            if not is_among(points[row], kept, scale, is_category, form, to_kept):
                return row, -1
            continue
        measure(points[row], columns, scale, is_category, form, away[:size])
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
def _rerank(
    affected: Mask,
    kept: Floats,
    columns: Floats,
    scale: Floats,
    is_category: Mask,
    form: int,
    nearest: Ints,
    first: Floats,
    second: Floats,
) -> None:
    to_kept = np.empty(kept.shape[1])
    for w in np.flatnonzero(affected):
        measure(columns[:, w].copy(), kept, scale, is_category, form, to_kept)
        nearest[w], first[w], second[w] = _two_nearest(to_kept)


@inline
def _two_nearest(away: Floats) -> tuple[int, float, float]:
    nearest, first, second = 0, np.inf, np.inf
    for place in range(len(away)):
        if away[place] < first:
            nearest, first, second = place, away[place], first
        elif away[place] < second:
            second = away[place]
    return nearest, first, second
