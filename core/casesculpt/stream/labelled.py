"""How classes count in a stream's utility (ours), so that none is lost for being rare or among others.

The class is one more term of the distance, so f keeps its form and stays monotone and submodular.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.space.distance import COSINE, EUCLIDEAN, Distance, Formula

_LEAST_SHARE = 0.25  # Of an equal share of the evaluation set.


@dataclass(frozen=True, eq=False)
class LabelledDistance(Distance):
    """For rows whose last column is their class. Two rows that are `typical` apart in their features are
    twice as far apart if their classes differ. NaN is no class, and differs from all."""

    inner: Distance
    typical: float
    is_numeric: bool = False
    """Then the last column is a number, in units that count as much as another class."""

    @classmethod
    def extending(cls, distance: Distance, typical: float, is_numeric: bool = False) -> Self:
        return cls(
            distance.kind, distance.centre, distance.scale, distance.levels, distance, typical, is_numeric
        )

    def points(self, X: Floats) -> Floats:
        return np.ascontiguousarray(np.column_stack([self.inner.points(X[:, :-1]), X[:, -1]]))

    @cached_property
    def formula(self) -> Formula:
        scale, is_category, form = self.inner.formula
        # The Euclidean form adds squares, and the cosine form half squares.
        weights = {EUCLIDEAN: 3**0.5 * self.typical, COSINE: (2 * self.typical) ** 0.5}
        return Formula(
            np.append(scale, weights.get(form, self.typical)),
            np.append(is_category, not self.is_numeric),
            form,
        )


def with_rare_classes_repeated(sample: Ints, labels: Ints) -> Ints:
    """`sample` indexes `labels`. A class with too little of it gets more of its cases, over and over."""
    classes = np.unique(labels[labels >= 0])
    least = max(int(_LEAST_SHARE * len(sample) / len(classes)), 1)
    added = []
    for label in classes:
        cases = np.flatnonzero(labels == label)
        sampled = np.isin(cases, sample)
        added.append(np.resize(np.r_[cases[~sampled], cases[sampled]], max(least - sampled.sum(), 0)))
    return np.sort(np.concatenate([sample, *added]))
