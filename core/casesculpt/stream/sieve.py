"""Sieve-Streaming and Sieve-Streaming++.

Badanidiyuru, Mirzasoleiman, Karbasi and Krause (KDD 2014), as Zhang, Zhang and Leake (ICCBR workshops
2016) apply it to case bases; Kazemi and others (ICML 2019).

Few cases change anything, so a kernel runs ahead to the next one that does, and Python deals with it.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.jit import kernel, lean
from casesculpt.space.distance import FIRST, measure
from casesculpt.stream.base import StreamSelector
from casesculpt.stream.journal import ONLY_LANE
from casesculpt.stream.settings import require_epsilon
from casesculpt.stream.utility import EvaluationSet, Utility, as_columns, is_among


@dataclass(eq=False)
class Sieve:
    lane: int
    guess: float
    utility: float = 0.0
    cases: list[int] = field(default_factory=list)
    points: list[Floats] = field(default_factory=list, repr=False)


@dataclass(eq=False, repr=False)
class SieveStreaming(StreamSelector):
    """One sieve for each guess v = (1+ε)^i in [M, 2kM], where M is the largest single gain so far.

    A sieve S with room accepts a case whose gain is at least (v/2 − f(S)) / (k − |S|). The sieve of
    highest utility is the case base, and has at least (½ − ε) of the best utility that k cases can have.

    Parameters:
        capacity: the most cases that are kept.
        epsilon: ε, the step between sieves; a smaller one is slower and has a better guarantee.
        distance: a name ("euclidean", "manhattan", "cosine" or "gower"), or a fitted `Distance`.
        n_initial: how many first cases make the evaluation set, if no `X_eval` is given.
    Attributes:
        sample_indices_, n_seen_: the kept cases' positions in the stream, and how many have arrived.
        sieves_: the live sieves, by rising guess.
        utility_: f of the case base, on the evaluation set.
    Example:
        >>> from casesculpt import SieveStreaming
        >>> X = [[0], [1], [2], [10], [11], [12], [20], [21], [22]]
        >>> SieveStreaming(capacity=2).fit(X).sample_indices_.tolist()
        [1, 6]
    """

    epsilon: float = 0.1

    @property
    def sieves_(self) -> list[Sieve]:
        """The live sieves, by rising guess."""
        self._require_current()
        return list(self._sieves.values())

    @property
    def utility_(self) -> float:
        """f of the case base, on the evaluation set."""
        self._require_current()
        return self._leader.utility

    def members(self) -> Ints:
        return np.array(self._leader.cases, np.int64)

    def candidates(self) -> Ints:
        return np.unique([case for sieve in (self._leader, *self._sieves.values()) for case in sieve.cases])

    def threshold(self, guess: float, utility: float, size: int) -> float | None:
        return (guess / 2 - utility) / (self.capacity - size) if size < self.capacity else None

    def _span(self) -> tuple[float, float]:
        """The lowest and highest guess worth a sieve."""
        return self._largest, 2 * self.capacity * self._largest

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_epsilon(self.epsilon, self.capacity)

    def _start(self, W: Floats) -> None:
        self._evaluation = Utility(W, self._distance).evaluation
        self._sieves: dict[int, Sieve] = {}
        self._powers = range(0)
        self._near = np.empty((len(W), 0))  # (evaluation cases, sieves)
        self._thresholds = np.empty(0)
        self._largest = self._best = 0.0
        self._lanes_opened = 0
        self._leader = Sieve(ONLY_LANE, 0.0)
        self._retrievable = as_columns(W[:0])

    def _offer(self, points: Floats, labels: Ints) -> None:
        if self._offered == 0:  # While no case has any gain, the result is the first.
            self._leader = Sieve(ONLY_LANE, 0.0, 0.0, [0], [points[0].copy()])
            self._journal.accept(ONLY_LANE, [0])
        evaluation, row = self._evaluation, 0
        away = np.empty(len(evaluation.base))
        while evaluation.total and row < len(points):
            # When the sieves are out of date, any case must stop the scan.
            largest = self._largest if self._wanted_powers() == self._powers else -1.0
            skipped, single = _next_that_matters(
                points[row:], self._retrievable, evaluation, largest, self._near, self._thresholds, away
            )
            row += skipped
            if row < len(points):
                self._largest = max(self._largest, single)
                self._renew_sieves(self._offered + row + 1)
                self._sift(self._offered + row, points[row].copy(), away)
                row += 1

    def _wanted_powers(self) -> range:
        if not self._largest:
            return range(0)
        (low, high), ratio = self._span(), 1 + self.epsilon
        # Logarithms round, so start just outside and let the powers themselves decide.
        first, last = math.floor(math.log(low, ratio)) - 1, math.ceil(math.log(high, ratio)) + 1
        while ratio**first < low:
            first += 1
        while ratio**last > high:
            last -= 1
        return range(first, last + 1)

    def _renew_sieves(self, step: int) -> None:
        old, new = self._powers, self._wanted_powers()
        if new == old:
            return
        if not old:
            self._journal.retire(ONLY_LANE, step)
        for power in old:
            if power not in new:
                self._journal.retire(self._sieves.pop(power).lane, step)
        staying = len(self._sieves)  # Both ends only ever rise.
        for power in new[staying:]:
            self._lanes_opened += 1
            self._sieves[power] = Sieve(self._lanes_opened, (1 + self.epsilon) ** power)
            self._journal.open(self._lanes_opened, self._sieves[power].guess, step)
        near = np.empty((len(self._near), len(new)))
        near[:, :staying] = self._near[:, len(old) - staying :]
        near[:, staying:] = self._evaluation.base[:, None]
        self._powers, self._near = new, near
        self._thresholds = np.array([self._asks(sieve) for sieve in self._sieves.values()])

    def _sift(self, case: int, point: Floats, away: Floats) -> None:
        sieves, evaluation = list(self._sieves.values()), self._evaluation
        takers, utilities = _admit(away, evaluation.base, evaluation.total, self._near, self._thresholds)
        for place, utility in zip(takers.tolist(), utilities.tolist(), strict=True):
            sieve = sieves[place]
            sieve.cases.append(case)
            sieve.points.append(point)
            sieve.utility = utility
            self._thresholds[place] = self._asks(sieve)
            self._journal.accept(sieve.lane, [case])
        leader = max(sieves, key=lambda sieve: sieve.utility)
        if leader is not self._leader:
            self._journal.lead(leader.lane, case + 1)
        if self._skip_identical and (leader is not self._leader or leader.cases[-1] == case):
            self._retrievable = as_columns(np.array(leader.points))
        self._leader, self._best = leader, max(self._best, leader.utility)

    def _asks(self, sieve: Sieve) -> float:
        threshold = self.threshold(sieve.guess, sieve.utility, len(sieve.cases))
        return math.inf if threshold is None else threshold


class SieveStreamingPlusPlus(SieveStreaming):
    """One sieve for each threshold τ = (1+ε)^i from max(best f, M) / (2k(1+ε)) up to M.

    A sieve with room accepts a case whose gain is at least τ. The guarantee is that of `SieveStreaming`.

    Parameters:
        capacity, epsilon, distance, n_initial: as for `SieveStreaming`.
    Attributes:
        sample_indices_, n_seen_, sieves_, utility_: likewise.
    Example:
        >>> from casesculpt import SieveStreamingPlusPlus
        >>> X = [[0], [1], [2], [10], [11], [12], [20], [21], [22]]
        >>> SieveStreamingPlusPlus(capacity=2).fit(X).sample_indices_.tolist()
        [0, 6]
    """

    def threshold(self, guess: float, utility: float, size: int) -> float | None:
        return guess if size < self.capacity else None

    def _span(self) -> tuple[float, float]:
        return max(self._best, self._largest) / (2 * self.capacity * (1 + self.epsilon)), self._largest


@kernel
def _next_that_matters(
    points: Floats, retrievable: Floats, evaluation: EvaluationSet, largest: float,
    near: Floats, thresholds: Floats, away: Floats,
) -> tuple[int, float]:  # fmt: skip
    """The first point that raises M or that a sieve accepts, and its f({e}); `away` gets its distances.

    No sieve gains on an evaluation case that e₀ serves as well, so only the others are visited. And f is
    submodular, so no sieve gains more than f({e}): those that ask for more, or are full, are left out.
    """
    columns, formula, base, total = evaluation
    served, gains = np.empty(len(base), np.uint32), np.empty(len(thresholds))
    spare = np.empty(retrievable.shape[1])
    for row in range(len(points)):
        if len(spare) and is_among(points[row], retrievable, formula, spare):
            continue
        measure(points[row], columns, FIRST, formula, away)
        count = np.uint64(0)
        for w in range(len(base)):
            served[count] = w
            count += np.uint64(away[w] < base[w])
        single = 0.0
        for w in served[:count]:
            single += base[w] - away[w]
        single /= total
        if single > largest:
            return row, single
        low, high = 0, len(thresholds)
        while low < high and thresholds[low] > single:
            low += 1
        while low < high and thresholds[high - 1] > single:
            high -= 1
        if low < high:
            _gains(away, served[:count], near, low, high, gains)
            for sieve in range(low, high):
                if gains[sieve] > 0 and gains[sieve] / total >= thresholds[sieve]:
                    return row, single
    return len(points), 0.0


@lean
def _gains(away: Floats, served: Ints, near: Floats, low: int, high: int, out: Floats) -> None:
    """Sieves run along the inner loop, so it is vectorised while each sum keeps its order."""
    first, last = np.uint64(low), np.uint64(high)  # Unsigned indices need no wrap-around test.
    out[:] = 0.0
    for w in served:
        distance = away[w]
        for sieve in range(first, last):
            out[sieve] += max(near[w, sieve] - distance, 0.0)


@kernel
def _admit(away: Floats, base: Floats, total: float, near: Floats, thresholds: Floats) -> tuple[Ints, Floats]:
    """Bring `near` up to date for the sieves that accept, and give them with their new utilities."""
    gains = np.empty(len(thresholds))
    _gains(away, np.flatnonzero(away < base).astype(np.uint32), near, 0, len(gains), gains)
    takers = np.flatnonzero((gains > 0) & (gains / total >= thresholds))
    saved = np.zeros(len(takers))
    for w in range(len(base)):
        for place, sieve in enumerate(takers):
            near[w, sieve] = min(near[w, sieve], away[w])
            saved[place] += base[w] - near[w, sieve]
    return takers, saved / total
