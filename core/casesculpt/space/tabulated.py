"""The user's own distance: a matrix, or a function of two rows. Neighbours are then found by sorting."""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.errors import InputError
from casesculpt.space.distance import Distance
from casesculpt.space.search import NOBODY, Points, Shortlists
from casesculpt.work import checkpoint

PRECOMPUTED = "precomputed"
MOST_TABULATED = 10_000
RowDistance = Callable[[Floats, Floats], float]
DistanceChoice = str | Distance | RowDistance


def is_tabulated(choice: Any) -> bool:
    return isinstance(choice, TabulatedDistance) or (
        choice == PRECOMPUTED or (callable(choice) and not isinstance(choice, Distance))
    )


@dataclass(frozen=True, eq=False)
class TabulatedDistance(Distance):
    """`table` is between the training rows. With no `function`, a row *is* its distances to those."""

    table: Floats
    numbers: dict[bytes, int]
    function: RowDistance | None

    @classmethod
    def among(cls, X: Floats, choice: Any) -> Self:
        if len(X) > MOST_TABULATED:
            raise InputError(f"Your own distance takes at most {MOST_TABULATED:,} cases, not {len(X):,}.")
        function, (rows, width) = None if choice == PRECOMPUTED else choice, X.shape
        if function is None and rows != width:
            raise InputError(f"Precomputed distances must be a square matrix, not {rows:,} × {width:,}.")
        table = _checked(X if function is None else _called(function, X, X))
        numbers = {_key(row): number for number, row in enumerate(X)}
        return cls(
            PRECOMPUTED, np.zeros(width), np.ones(width), np.zeros(width, int), table, numbers, function
        )

    def __call__(self, A: Floats, B: Floats) -> Floats:
        a, b = (np.array([self.numbers.get(_key(row), NOBODY) for row in rows], int) for rows in (A, B))
        if self.function is None:  # One side is always cases.
            return np.array(_checked(A[:, b] if (b != NOBODY).all() else B[:, a].T), order="C")
        out, new_a, new_b = self.table[np.ix_(a, b)], a == NOBODY, b == NOBODY
        out[new_a] = _called(self.function, A[new_a], B)
        out[np.ix_(~new_a, new_b)] = _called(self.function, A[~new_a], B[new_b])
        return _checked(out)

    def vectors(self, X: Floats) -> Floats:
        raise InputError("This needs the rows' features, so it cannot use your own distance.")


def _key(row: Floats) -> bytes:
    return blake2b(row.tobytes(), digest_size=16).digest()


def _called(function: RowDistance, A: Floats, B: Floats) -> Floats:
    out = np.empty((len(A), len(B)))
    for row in range(len(A) if len(B) else 0):
        checkpoint("Measuring distances", row / len(A))
        out[row] = cdist(A[row, None], B, function)
    return out


def _checked(distances: Floats) -> Floats:
    if not (np.isfinite(distances).all() and (distances >= 0).all()):
        raise InputError("Negative values in data, or infinite ones: a distance must be zero or more.")
    return distances


class TabulatedIndex:
    """As `NeighbourIndex`. A query's point is its distance to every case."""

    def __init__(self, X: Floats, distance: Distance, ranks: Ints | None, kin: Ints | None) -> None:
        self._X, self.distance, self.order = X, distance, np.arange(len(X))
        self._by_rank = self.order if ranks is None else ranks.argsort()
        self._kin = np.append(self.order if kin is None else kin, NOBODY)

    def arrange(self, queries: Floats) -> tuple[Ints, Points]:
        order = np.arange(len(queries))
        return order, Points(self.distance(queries, self._X), np.empty(0), order)

    def tiles(self, members: Mask) -> Mask:
        return members.copy()

    def search(
        self,
        rows: Ints,
        afresh: bool,
        points: Points,
        lists: Shortlists,
        tiles: Mask,
        alive: Mask,
        stage: str,
    ) -> None:
        present, width = self._by_rank[alive[self._by_rank]], lists.cases.shape[1]
        for t in rows:
            checkpoint()
            away = points.exact[points.places[t]]
            usable = present[self._kin[present] != self._kin[lists.own[t]]]
            found = usable[away[usable].argsort(kind="stable")[:width]]
            lists.cases[t], lists.distances[t] = NOBODY, np.inf
            lists.cases[t, : len(found)], lists.distances[t, : len(found)] = found, away[found]
