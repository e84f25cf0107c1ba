"""What a set of cases is worth: how near it brings the evaluation cases to a member."""

from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats
from casesculpt.errors import InputError
from casesculpt.jit import kernel, lean
from casesculpt.space.distance import FIRST, Distance, Formula, finish, measure, sum_terms
from casesculpt.stream.labelled import LabelledDistance
from casesculpt.work import in_slices


class EvaluationSet(NamedTuple):
    """W as the kernels take it."""

    columns: Floats
    formula: Formula
    base: Floats  # each case's distance to e₀
    total: float


class Utility:
    """f(S) = 1 − L(S + e₀) / L({e₀}), where L is the mean distance from W to the nearest member.

    e₀ is the medoid of W, and has no class. A set is summed up by `near`, each evaluation case's distance
    to S + e₀. All rows here are points, as `Distance.points` gives them.
    """

    def __init__(self, W: Floats, distance: Distance) -> None:
        self.columns, self.formula = as_columns(W), distance.formula
        if isinstance(distance, LabelledDistance) and not distance.is_numeric:
            W = W.copy()
            W[:, -1] = np.nan
        totals = in_slices(lambda rows: _totals(W[rows], self.columns, self.formula), len(W), W.size)
        self.base = self.reach(W[[np.concatenate(totals).argmin()]])
        self.total = float(self.base.sum())
        if not np.isfinite(self.total):
            raise InputError("The numbers are too large to measure distances between them. Scale them down.")
        self.evaluation = EvaluationSet(self.columns, self.formula, self.base, self.total)

    def reach(self, points: Floats) -> Floats:
        """Each evaluation case's distance to the nearest of `points`; infinite if there are none."""
        return _reach(points, self.columns, self.formula)

    def near(self, points: Floats) -> Floats:
        return np.minimum(self.base, self.reach(points))

    def value(self, near: Floats) -> float:
        return 1 - float(near.sum()) / self.total if self.total else 0.0

    def __call__(self, points: Floats) -> float:
        return self.value(self.near(points))


def as_columns(points: Floats) -> Floats:
    return np.array(points.T, order="C")


@lean
def is_among(point: Floats, columns: Floats, formula: Formula, out: Floats) -> bool:
    """Whether one of the first len(out) points of `columns` is identical to `point`."""
    sum_terms(point, columns, FIRST, formula, out)
    zeros = 0
    for j in range(len(out)):
        zeros += out[j] == 0
    return zeros > 0


@kernel
def _totals(points: Floats, columns: Floats, formula: Formula) -> Floats:
    totals, away = np.empty(len(points)), np.empty(columns.shape[1])
    for i in range(len(points)):
        measure(points[i], columns, FIRST, formula, away)
        totals[i] = away.sum()
    return totals


@kernel
def _reach(points: Floats, columns: Floats, formula: Formula) -> Floats:
    least, terms = np.full(columns.shape[1], np.inf), np.empty(columns.shape[1])
    for i in range(len(points)):
        sum_terms(points[i], columns, FIRST, formula, terms)
        for j in range(len(terms)):
            least[j] = min(least[j], terms[j])
    for j in range(len(least)):
        least[j] = finish(least[j], formula.form)
    return least
