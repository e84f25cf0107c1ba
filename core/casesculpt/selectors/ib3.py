"""IB3: one pass that trusts only the cases with a good record."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import inline, kernel
from casesculpt.selectors.base import TERMS_BETWEEN_CHECKPOINTS, Selector, scan_order
from casesculpt.space.distance import FIRST, Distance, Formula, measure
from casesculpt.validation import seed_from
from casesculpt.work import checkpoint

_Z_TO_ACCEPT, _Z_TO_DROP = (NormalDist().inv_cdf((1 + level) / 2) for level in (0.9, 0.7))


class _Records(NamedTuple):
    """The kept cases, packed in order of arrival, and how many cases of each class were `seen`."""

    cases: Ints
    right: Ints
    tried: Ints
    accuracy_floors: Floats
    columns: Floats
    seen: Ints


@dataclass(eq=False, repr=False)
class IB3(Selector):
    """Add a case if the nearest acceptable case gets it wrong, and judge the cases at least that near.

    A case is acceptable when its 90% accuracy interval lies above its class's frequency interval, and
    is dropped when its 70% interval lies below; the intervals are Wilson's. While none is acceptable,
    a random one stands in.

    Aha, Kibler and Albert, "Instance-based learning algorithms", Machine Learning, 1991.

    Parameters:
        distance: a name ("euclidean", "manhattan", "cosine" or "gower"), or a fitted `Distance`.
        random_state: seeds the stand-ins and the order; None takes the rows as they came.
    Attributes:
        sample_indices_: the rows that are kept.
    Example:
        >>> from casesculpt import IB3
        >>> X, y = [[0], [1], [2], [7], [8], [9]], [0, 0, 0, 1, 1, 1]
        >>> IB3(random_state=None).fit(X, y).sample_indices_.tolist()
        [0, 3, 4]
    """

    distance: str | Distance = "euclidean"
    random_state: int | None = 0

    def select(self, X: Floats, y: Ints) -> Mask:
        distance, order = Distance.of(self.distance, X), scan_order(len(y), self.random_state)
        points, luck = distance.points(X), np.random.RandomState(seed_from(self.random_state)).rand(len(y))
        (cases, right, tried), seen = np.zeros((3, len(y)), np.int64), np.zeros(y.max() + 1, np.int64)
        records = _Records(cases, right, tried, np.zeros(len(y)), np.empty(points.shape[::-1]), seen)
        size = start = 0
        while start < len(y):
            checkpoint()
            stop = start + 1 + TERMS_BETWEEN_CHECKPOINTS // ((size + 1000) * (points.shape[1] + 8))
            size = _present(order[start:stop], luck[start:stop], points, y, distance.formula, records, size)
            start = stop
        return np.isin(np.arange(len(y)), cases[:size])


@inline
def _bound(hits: int, tries: int, z: float) -> float:
    """An end of Wilson's interval: the upper for a positive z, the lower for a negative."""
    return (hits + z * z / 2 + z * np.sqrt(hits * (tries - hits) / tries + z * z / 4)) / (tries + z * z)


@kernel
def _present(
    arrivals: Ints, luck: Floats, points: Floats, y: Ints, formula: Formula, records: _Records, size: int
) -> int:
    """Present these cases to the `size` kept ones; returns how many are kept then."""
    cases, right, tried, accuracy_floors, columns, seen = records
    away, frequency_ceilings = np.empty(len(y)), np.empty(len(seen))
    for turn in range(len(arrivals)):
        case, judge = arrivals[turn], -1
        seen[y[case]] += 1
        total = seen.sum()
        for label in range(len(seen)):
            frequency_ceilings[label] = _bound(seen[label], total, _Z_TO_ACCEPT)
        measure(points[case], columns, FIRST, formula, away[:size])
        for j in range(size):
            is_acceptable = accuracy_floors[j] > frequency_ceilings[y[cases[j]]]
            if is_acceptable and (judge < 0 or (away[j], cases[j]) < (away[judge], cases[judge])):
                judge = j
        if judge < 0:
            judge = int(luck[turn] * size)
        is_wrong, left = size == 0 or y[cases[judge]] != y[case], 0
        for j in range(size):
            if away[j] <= away[judge]:
                right[j] += y[cases[j]] == y[case]
                tried[j] += 1
                accuracy_floors[j] = _bound(right[j], tried[j], -_Z_TO_ACCEPT)
                if _bound(right[j], tried[j], _Z_TO_DROP) < _bound(seen[y[cases[j]]], total, -_Z_TO_DROP):
                    continue
            if left < j:
                cases[left], right[left], tried[left] = cases[j], right[j], tried[j]
                accuracy_floors[left] = accuracy_floors[j]
                for c in range(len(columns)):
                    columns[c, left] = columns[c, j]
            left += 1
        size = left + is_wrong
        if is_wrong:
            cases[left], right[left], tried[left], accuracy_floors[left] = case, 0, 0, 0.0
            for c in range(len(columns)):
                columns[c, left] = points[case, c]
    return size
