"""What a set of cases is worth: how near it brings the evaluation cases to a member."""

import numpy as np

from casesculpt.arrays import Floats, Mask
from casesculpt.errors import InputError
from casesculpt.jit import inline, kernel
from casesculpt.space.distance import Distance, finish, sum_terms
from casesculpt.stream.labelled import LabelledDistance
from casesculpt.work import in_slices


class Utility:
    """f(S) = 1 − L(S + e₀) / L({e₀}), where L is the mean distance from W to the nearest member.

    e₀ is the medoid of W, and has no class. A set is summed up by `near`, each evaluation case's distance
    to S + e₀. All rows here are points, as `Distance.points` gives them.
    """

    def __init__(self, W: Floats, distance: Distance) -> None:
        self.columns, self.formula = as_columns(W), distance.formula
        if isinstance(distance, LabelledDistance):
            W = W.copy()
            W[:, -1] = np.nan
        totals = in_slices(
            lambda rows: _totals(W[rows], self.columns, *self.formula), len(W), self.columns.size
        )
        self.base = self.reach(W[[np.concatenate(totals).argmin()]])
        self.total = float(self.base.sum())
        if not np.isfinite(self.total):
            raise InputError("The numbers are too large to measure distances between them. Scale them down.")

    def reach(self, points: Floats) -> Floats:
        """Each evaluation case's distance to the nearest of `points`; infinite if there are none."""
        return _reach(points, self.columns, *self.formula)

    def near(self, points: Floats) -> Floats:
        return np.minimum(self.base, self.reach(points))

    def value(self, near: Floats) -> float:
        return 1 - float(near.sum()) / self.total if self.total else 0.0

    def __call__(self, points: Floats) -> float:
        return self.value(self.near(points))


def as_columns(points: Floats) -> Floats:
    return np.array(points.T, order="C")


@inline
def measure(point: Floats, columns: Floats, scale: Floats, is_category: Mask, form: int, out: Floats) -> None:
    """The distances from `point` to the first len(out) points of `columns`."""
    sum_terms(point, columns, 0, scale, is_category, form, out)
    for j in range(len(out)):
        out[j] = finish(out[j], form)


@inline
def is_among(
    point: Floats, columns: Floats, scale: Floats, is_category: Mask, form: int, out: Floats
) -> bool:
    """Whether one of the first len(out) points of `columns` is identical to `point`."""
    sum_terms(point, columns, 0, scale, is_category, form, out)
    zeros = 0
    for j in range(len(out)):
        zeros += out[j] == 0
    return zeros > 0


@kernel
def distances(points: Floats, columns: Floats, scale: Floats, is_category: Mask, form: int) -> Floats:
    out = np.empty((len(points), columns.shape[1]))
    for i in range(len(points)):
        measure(points[i], columns, scale, is_category, form, out[i])
    return out


@kernel
def _totals(points: Floats, columns: Floats, scale: Floats, is_category: Mask, form: int) -> Floats:
    totals, away = np.empty(len(points)), np.empty(columns.shape[1])
    for i in range(len(points)):
        measure(points[i], columns, scale, is_category, form, away)
        totals[i] = away.sum()
    return totals


@kernel
def _reach(points: Floats, columns: Floats, scale: Floats, is_category: Mask, form: int) -> Floats:
    least, terms = np.full(columns.shape[1], np.inf), np.empty(columns.shape[1])
    for i in range(len(points)):
        sum_terms(points[i], columns, 0, scale, is_category, form, terms)
        for j in range(len(terms)):
            least[j] = min(least[j], terms[j])
    for j in range(len(least)):
        least[j] = finish(least[j], form)
    return least
