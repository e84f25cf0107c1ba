"""IB3: one pass that trusts only the cases with a good record."""

from statistics import NormalDist

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import inline, kernel
from casesculpt.selectors.base import TERMS_BETWEEN_CHECKPOINTS, Selector, scan_order
from casesculpt.space.distance import Distance, finish, sum_terms
from casesculpt.validation import seed_from
from casesculpt.work import checkpoint

_Z_TO_ACCEPT, _Z_TO_DROP = (NormalDist().inv_cdf((1 + level) / 2) for level in (0.9, 0.7))
_CASE, _RIGHT, _TRIED = range(3)


class IB3(Selector):
    """Add a case if the nearest acceptable case gets it wrong, and judge the cases at least that near.

    A case is acceptable when its 90% accuracy interval lies above its class's frequency interval, and
    is dropped when its 70% interval lies below; the intervals are Wilson's. While none is acceptable,
    a random one stands in. `random_state` seeds that and the order; None takes the rows as they came.

    Aha, Kibler and Albert, "Instance-based learning algorithms", Machine Learning, 1991.
    """

    def __init__(self, distance: str | Distance = "euclidean", random_state: int | None = 0) -> None:
        self.distance = distance
        self.random_state = random_state

    def select(self, X: Floats, y: Ints) -> Mask:
        distance, order = Distance.of(self.distance, X), scan_order(len(y), self.random_state)
        points, luck = distance.points(X), np.random.RandomState(seed_from(self.random_state)).rand(len(y))
        columns, records = np.empty(points.shape[::-1]), np.zeros((len(y), 3), np.int64)
        accuracy_floors, seen = np.zeros(len(y)), np.zeros(y.max() + 1, np.int64)
        state, size, start = (columns, records, accuracy_floors, seen), 0, 0
        while start < len(y):
            checkpoint()
            part = slice(start, start + 1 + TERMS_BETWEEN_CHECKPOINTS // ((size + 1000) * (len(columns) + 8)))
            size = _present(order[part], luck[part], points, y, *distance.formula, *state, size)
            start = part.stop
        return np.isin(np.arange(len(y)), records[:size, _CASE])


@inline
def _bound(hits: int, tries: int, z: float) -> float:
    """An end of Wilson's interval: the upper for a positive z, the lower for a negative."""
    return (hits + z * z / 2 + z * np.sqrt(hits * (tries - hits) / tries + z * z / 4)) / (tries + z * z)


@kernel
def _present(
    cases: Ints, luck: Floats, points: Floats, y: Ints, scale: Floats, is_category: Mask, form: int,
    columns: Floats, records: Ints, accuracy_floors: Floats, seen: Ints, size: int,
) -> int:  # fmt: skip
    """Present these cases to the `size` kept ones, which are packed in order of arrival."""
    away, frequency_ceilings = np.empty(len(y)), np.empty(len(seen))
    for turn in range(len(cases)):
        case, judge = cases[turn], -1
        seen[y[case]] += 1
        total = seen.sum()
        for label in range(len(seen)):
            frequency_ceilings[label] = _bound(seen[label], total, _Z_TO_ACCEPT)
        sum_terms(points[case], columns, 0, scale, is_category, form, away[:size])
        for j in range(size):
            away[j] = finish(away[j], form)
            if accuracy_floors[j] > frequency_ceilings[y[records[j, _CASE]]] and (
                judge < 0 or (away[j], records[j, _CASE]) < (away[judge], records[judge, _CASE])
            ):
                judge = j
        if judge < 0:
            judge = int(luck[turn] * size)
        is_wrong, left = size == 0 or y[records[judge, _CASE]] != y[case], 0
        for j in range(size):
            if away[j] <= away[judge]:
                label = y[records[j, _CASE]]
                records[j, _RIGHT] += label == y[case]
                records[j, _TRIED] += 1
                right, tried = records[j, _RIGHT], records[j, _TRIED]
                accuracy_floors[j] = _bound(right, tried, -_Z_TO_ACCEPT)
                if _bound(right, tried, _Z_TO_DROP) < _bound(seen[label], total, -_Z_TO_DROP):
                    continue
            if left < j:
                accuracy_floors[left] = accuracy_floors[j]
                for field in range(3):
                    records[left, field] = records[j, field]
                for c in range(len(columns)):
                    columns[c, left] = columns[c, j]
            left += 1
        size = left + is_wrong
        if is_wrong:
            records[left, _CASE], records[left, _RIGHT], records[left, _TRIED] = case, 0, 0
            accuracy_floors[left] = 0.0
            for c in range(len(columns)):
                columns[c, left] = points[case, c]
    return size
