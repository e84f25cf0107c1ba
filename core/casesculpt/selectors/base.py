"""The interface behind every rival selector, and the searches that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.errors import InputError
from casesculpt.space.distance import Distance
from casesculpt.space.neighbours import nearest
from casesculpt.space.search import NeighbourIndex
from casesculpt.validation import checked_cases, rows_of, seed_from
from casesculpt.work import checkpoint

TERMS_BETWEEN_CHECKPOINTS = 20_000_000
_DISTANCES_AT_ONCE = 1_000_000


class Selector(BaseEstimator, ABC):
    """Chooses cases without knowing the predictor. After fitting, `sample_indices_` are the kept rows."""

    @abstractmethod
    def select(self, X: Floats, y: Ints) -> Mask:
        """Which rows to keep, given class codes."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = checked_cases(self, X, y)
        self.sample_indices_ = np.flatnonzero(self.select(X, np.unique(y, return_inverse=True)[1]))
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The kept rows of X and y, in the containers that they came in."""
        kept = self.fit(X, y).sample_indices_
        return rows_of(X, kept), rows_of(y, kept)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = True
        return tags


def scan_order(count: int, seed: Any) -> Ints:
    """Shuffled, since many files are sorted by class; with no seed, the rows as they came."""
    return np.arange(count) if seed is None else np.random.RandomState(seed_from(seed)).permutation(count)


def classmates(y: Ints) -> list[Ints]:
    return [np.flatnonzero(y == code) for code in np.unique(y)]


def nearest_others(X: Floats, distance: Distance, count: int) -> Ints:
    """(rows, count): each row's nearest other rows, fewer if there are not so many."""
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"The number of neighbours must be a whole number, 1 or more, not {count!r}.")
    return nearest(NeighbourIndex(X, distance), X, min(count, len(X)), np.arange(len(X)))[0][:, : len(X) - 1]


def distance_blocks(X: Floats, distance: Distance) -> Iterator[tuple[slice, Floats]]:
    """The matrix of distances within X, a few rows at a time."""
    height = max(1, min(_DISTANCES_AT_ONCE // len(X), TERMS_BETWEEN_CHECKPOINTS // X.size))
    for start in range(0, len(X), height):
        checkpoint()
        rows = slice(start, start + height)
        yield rows, distance(X[rows], X)
