"""The footprint methods of Smyth and McKenna, run periodically on a stream as in Zhang, Zhang and Leake."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.jit import kernel
from casesculpt.space.distance import Formula, distances
from casesculpt.stream.base import StreamSelector
from casesculpt.stream.journal import ONLY_LANE
from casesculpt.stream.settings import require_count, require_radius
from casesculpt.stream.utility import as_columns, is_among

MOST_CASES = 2000
_RADIUS_SAMPLE = 300


@dataclass(eq=False, repr=False)
class Footprint(StreamSelector):
    """Adds every case and, on reaching `capacity`, shrinks to `lower` cases (by default half).

    A case solves those of its class within `radius`, itself included. The default radius takes in
    1 / `lower` of the pairs of evaluation cases, so that about `lower` cases can solve them all.
    """

    lower: int | None = None
    radius: float | None = None

    @property
    def radius_(self) -> float:
        self._require_current()
        return self._radius

    def members(self) -> Ints:
        return self._cases[: self._size].copy()

    @abstractmethod
    def _survivors(self, solves: Mask, count: int) -> Mask:
        """Which `count` cases stay. solves[a, b] says that a solves b; cases are in order of arrival."""

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_count("capacity of a footprint method", self.capacity, most=MOST_CASES)
        require_radius(self.radius)
        if self.lower is not None:
            require_count("lower size", self.lower, most=max(self.capacity - 1, 1))

    def _start(self, W: Floats) -> None:
        self._lower = self.lower or max(self.capacity // 2, 1)
        self._radius = self._default_radius(W) if self.radius is None else self.radius
        room = max(self.capacity, 2)  # At a capacity of one, the arriving case competes with the member.
        self._kept, self._size = np.zeros((W.shape[1], room)), 0
        self._cases, self._labels = np.zeros((2, room), np.int64)

    def _default_radius(self, W: Floats) -> float:
        sample = W[:: -(-len(W) // _RADIUS_SAMPLE)].copy()
        apart = distances(sample, as_columns(sample), self._distance.formula)
        pairs = apart[np.triu_indices(len(sample), 1)]
        return float(np.quantile(pairs, 1 / self._lower, method="lower")) if len(pairs) else 0.0

    def _offer(self, points: Floats, labels: Ints) -> None:
        formula, row = self._distance.formula, 0
        while row < len(points):
            taken = row + _fill(points[row:], self._skip_identical, self._kept, self._size, formula)
            places = slice(self._size, self._size + len(taken))
            self._cases[places], self._labels[places] = self._offered + taken, labels[taken]
            self._journal.accept(ONLY_LANE, self._cases[places])
            self._size = places.stop
            if self._size < len(self._cases):
                return
            self._shrink()
            row = taken[-1] + 1

    def _shrink(self) -> None:
        apart = distances(as_columns(self._kept), self._kept, self._distance.formula)
        stay = self._survivors((apart <= self._radius) & (self._labels[:, None] == self._labels), self._lower)
        self._journal.drop(ONLY_LANE, self._cases[~stay], int(self._cases[-1]) + 1)
        self._size = self._lower
        for array in (self._kept.T, self._cases, self._labels):
            array[: self._size] = array[stay]


class CNNFootprint(Footprint):
    """Rescans in order of arrival, keeping each case that the kept ones do not solve, up to the lower size.

    Places that are left over go to the first of the cases passed by.

    Parameters:
        capacity: the size at which the case base shrinks.
        lower: the size that it shrinks to; None is half of `capacity`.
        radius: how far a case solves others of its class; None takes it from the evaluation set.
        distance: a name ("euclidean", "manhattan", "cosine" or "gower"), or a fitted `Distance`.
        n_initial: how many first cases make the evaluation set, if no `X_eval` is given.
    Attributes:
        sample_indices_, n_seen_: the kept cases' positions in the stream, and how many have arrived.
        radius_: the radius in use.
    Example:
        >>> from casesculpt import CNNFootprint
        >>> X = [[0], [1], [2], [10], [11], [20]]
        >>> CNNFootprint(capacity=6, lower=3, radius=1).fit(X).sample_indices_.tolist()
        [0, 2, 3]
    """

    def _survivors(self, solves: Mask, count: int) -> Mask:
        return _rescan(solves, np.argsort(self._rank(solves), kind="stable"), count)

    def _rank(self, solves: Mask) -> Array:
        """The lowest is scanned first; ties go by arrival."""
        return np.zeros(len(solves))


class RCFootprint(CNNFootprint):
    """Rescans by falling relative coverage: Σ 1 / |cases that solve c′| over the c′ that c solves.

    Parameters:
        capacity, lower, radius, distance, n_initial: as for `CNNFootprint`.
    Attributes:
        sample_indices_, n_seen_, radius_: likewise.
    Example:
        >>> from casesculpt import RCFootprint
        >>> X = [[0], [1], [2], [10], [11], [20]]
        >>> RCFootprint(capacity=6, lower=3, radius=1).fit(X).sample_indices_.tolist()
        [1, 3, 5]
    """

    def _rank(self, solves: Mask) -> Array:
        return -(solves @ (1 / solves.sum(axis=0))).round(9)  # Equal sums must tie in any order of terms.


class COVFootprint(CNNFootprint):
    """Rescans by falling coverage, the number of cases that a case solves.

    Parameters:
        capacity, lower, radius, distance, n_initial: as for `CNNFootprint`.
    Attributes:
        sample_indices_, n_seen_, radius_: likewise.
    Example:
        >>> from casesculpt import COVFootprint
        >>> X = [[0], [1], [2], [10], [11], [20]]
        >>> COVFootprint(capacity=6, lower=3, radius=1).fit(X).sample_indices_.tolist()
        [1, 3, 5]
    """

    def _rank(self, solves: Mask) -> Array:
        return -solves.sum(axis=1)


class RFCFootprint(CNNFootprint):
    """Rescans by rising reachability, the number of cases that solve a case.

    Parameters:
        capacity, lower, radius, distance, n_initial: as for `CNNFootprint`.
    Attributes:
        sample_indices_, n_seen_, radius_: likewise.
    Example:
        >>> from casesculpt import RFCFootprint
        >>> X = [[0], [1], [2], [10], [11], [20]]
        >>> RFCFootprint(capacity=6, lower=3, radius=1).fit(X).sample_indices_.tolist()
        [0, 2, 5]
    """

    def _rank(self, solves: Mask) -> Array:
        return solves.sum(axis=0)


@kernel
def _fill(points: Floats, skip_identical: bool, kept: Floats, size: int, formula: Formula) -> Ints:
    """Copy points into the free columns of `kept` until it is full, and give their rows."""
    taken, spare = np.empty(kept.shape[1] - size, np.int64), np.empty(kept.shape[1])
    count = 0
    for row in range(len(points)):
        if count == len(taken):
            break
        if not (skip_identical and is_among(points[row], kept, formula, spare[: size + count])):
            for column in range(len(kept)):
                kept[column, size + count] = points[row, column]
            taken[count] = row
            count += 1
    return taken[:count]


@kernel
def _rescan(solves: Mask, order: Ints, count: int) -> Mask:
    stay, solved = np.zeros(len(order), np.bool_), np.zeros(len(order), np.bool_)
    for topping_up in (False, True):
        for case in order:
            if count and not stay[case] and (topping_up or not solved[case]):
                stay[case] = True
                solved |= solves[case]
                count -= 1
    return stay
