"""The one distance object: every predictor, selector and stream method measures with it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.choices import DISTANCES, SCALINGS
from casesculpt.errors import InputError, require_choice
from casesculpt.jit import inline, lean
from casesculpt.work import in_slices

MANHATTAN, EUCLIDEAN, COSINE = 0, 1, 2
BLOCK = 512  # Points measured at a time, so that their sums stay in the cache.
FIRST = np.int64(0)  # As a `start`. A plain 0 would have the kernel compiled again for that literal.
_SQUARABLE = 1e152


class Formula(NamedTuple):
    """A distance as the kernels take it."""

    scale: Floats
    is_category: Mask
    form: int  # how the columns' terms add up


@dataclass(frozen=True, eq=False)
class Distance:
    """A distance between rows of numbers and category codes.

    Rows stay in their own units and each *difference* is scaled, so that equal differences give
    exactly equal distances; standardising the rows first would split such ties by rounding. Two
    categories differ by 0 or 1. `Distance.fit` makes one from rows.

    Parameters:
        kind: "euclidean", "manhattan", "cosine" or "gower".
        centre: each column's origin, for `vectors` and the cosine.
        scale: what each column's differences are multiplied by.
        levels: each column's number of categories, 0 for a number.
    Attributes:
        formula: the distance as the kernels take it.
    Example:
        >>> from casesculpt import Distance, load
        >>> X = load("iris").X[:2]
        >>> Distance.fit(X, "manhattan")(X, X).round(1).tolist()
        [[0.0, 0.7], [0.7, 0.0]]
    """

    kind: str
    centre: Floats
    scale: Floats
    levels: Ints

    @classmethod
    def fit(
        cls,
        X: Floats,
        kind: str = "euclidean",
        scaling: str = "none",
        levels: Ints | None = None,
        weights: Floats | None = None,
    ) -> Self:
        """Take the scales from the rows X. Gower always scales by range, and averages its terms."""
        require_choice("distance", kind, DISTANCES)
        require_choice("scaling", scaling, SCALINGS)
        width = X.shape[1]
        levels = np.zeros(width, np.int64) if levels is None else np.asarray(levels, np.int64)
        weights = np.ones(width) if weights is None else np.asarray(weights, float)
        require_weights(weights)
        if kind == "gower":
            scaling, weights = "range", weights / weights.sum()
        centre, spread = _centre_and_spread(X, scaling)
        # A constant column says nothing about these rows, so it must not count for later ones.
        scale = np.divide(weights, spread, out=np.zeros(width), where=spread > 0)
        widest = (np.ptp(X, axis=0) * scale).max(initial=0) if len(X) else 0
        if widest and not 1 / _SQUARABLE < widest < _SQUARABLE:
            raise InputError(f"The rows differ by up to {widest:.1e}, too extreme to measure. Rescale them.")
        return cls(kind, np.where(levels > 0, 0.0, centre), np.where(levels > 0, weights, scale), levels)

    @classmethod
    def of(cls, distance: Any, X: Floats) -> "Distance":
        """An estimator's `distance` parameter, which is a name or a fitted object."""
        if (callable(distance) and not isinstance(distance, Distance)) or distance == "precomputed":
            raise InputError("Only the predictors that work by distances alone take your own distance.")
        return distance if isinstance(distance, Distance) else cls.fit(X, distance)

    def __sklearn_clone__(self) -> Self:
        """It never changes, and may hold a large table."""
        return self

    @property
    def features(self) -> Ints:
        """Which column of a row each column of its `vectors` comes from."""
        return np.r_[np.flatnonzero(self.levels == 0), np.repeat(np.arange(len(self.levels)), self.levels)]

    def __call__(self, A: Floats, B: Floats) -> Floats:
        """The (len(A), len(B)) matrix of distances."""
        points, columns = self.points(A), np.ascontiguousarray(self.points(B).T)
        out = np.empty((len(A), len(B)))
        in_slices(lambda at: _pairwise(points[at], columns, self.formula, out[at]), len(A), columns.size)
        return out

    def vectors(self, X: Floats) -> Floats:
        """Rows as scaled vectors, categories one-hot, that lie as far apart as this distance says."""
        numbers = self.levels == 0
        one_hot = 0.5 if self.kind in ("manhattan", "gower") else np.sqrt(0.5)
        parts = [(X[:, numbers] - self.centre[numbers]) * self.scale[numbers]]
        for column in np.flatnonzero(~numbers):
            parts.append((X[:, [column]] == np.arange(self.levels[column])) * (one_hot * self.scale[column]))
        return np.hstack(parts)

    def points(self, X: Floats) -> Floats:
        """Rows as the kernels take them. 1 − cosine is half the squared distance of unit vectors."""
        if self.kind != "cosine":
            return np.require(X, float, ["C", "W"])
        vectors = self.vectors(X)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.ascontiguousarray(vectors / np.where(lengths > 0, lengths, 1))

    @cached_property
    def formula(self) -> Formula:
        if self.kind == "cosine":
            width = int(np.maximum(self.levels, 1).sum())
            return Formula(np.ones(width), np.zeros(width, bool), COSINE)
        form = EUCLIDEAN if self.kind == "euclidean" else MANHATTAN
        return Formula(self.scale.copy(), self.levels > 0, form)


@dataclass(frozen=True, eq=False)
class MappedDistance(Distance):
    """Euclidean, after a learnt `transform` of the vectors. Rows stay in their own features."""

    transform: Callable[[Floats], Floats]

    def vectors(self, X: Floats) -> Floats:
        return self.transform(super().vectors(X))

    def points(self, X: Floats) -> Floats:
        return np.require(self.vectors(X), float, ["C", "W"])

    @cached_property
    def formula(self) -> Formula:
        width = self.vectors(self.centre[None]).shape[1]
        return Formula(np.ones(width), np.zeros(width, bool), EUCLIDEAN)


def require_weights(weights: Floats) -> None:
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise InputError("Feature weights must be zero or more, and at least one must be above zero.")


def _centre_and_spread(X: Floats, scaling: str) -> tuple[Floats, Floats]:
    if scaling == "none":
        return np.zeros(X.shape[1]), np.ones(X.shape[1])
    extent = np.ptp(X, axis=0)
    if scaling == "range":
        return X.min(axis=0), extent
    unit = np.where(extent > 0, extent, 1)  # Dividing first keeps the squares of huge values finite.
    deviation = np.where(extent > 0, (X / unit).std(axis=0) * unit, 0)
    if scaling == "standard":
        return X.mean(axis=0), deviation
    low, median, high = np.percentile(X, [25, 50, 75], axis=0)
    return median, np.where(high > low, high - low, deviation)


def distances(points: Floats, columns: Floats, formula: Formula) -> Floats:
    out = np.empty((len(points), columns.shape[1]))
    _pairwise(points, columns, formula, out)
    return out


@lean
def sum_terms(point: Floats, columns: Floats, start: int, formula: Formula, out: Floats) -> None:
    """Sum the terms from `point` to the len(out) points of `columns` (width, points) from `start` on."""
    scale, is_category, form = formula
    out[:] = 0.0
    for c in range(len(point)):
        value, factor, others = point[c], scale[c], columns[c, start : start + len(out)]
        if is_category[c]:
            cost = factor if form == MANHATTAN else factor * factor
            for j in range(len(out)):
                out[j] += cost if others[j] != value else 0.0
        elif form == MANHATTAN:
            for j in range(len(out)):
                out[j] += abs(value - others[j]) * factor
        else:
            for j in range(len(out)):
                term = (value - others[j]) * factor
                out[j] += term * term


@inline
def finish(total: float, form: int) -> float:
    """The distance, from its summed terms."""
    return np.sqrt(total) if form == EUCLIDEAN else total * (0.5 if form == COSINE else 1.0)


@lean
def measure(point: Floats, columns: Floats, start: int, formula: Formula, out: Floats) -> None:
    """The distances from `point` to the len(out) points of `columns` from `start` on."""
    sum_terms(point, columns, start, formula, out)
    for j in range(len(out)):
        out[j] = finish(out[j], formula.form)


@lean
def measure_rows(point: Floats, points: Floats, rows: Ints, formula: Formula, out: Floats) -> None:
    """As `measure`, to the very last bit, for scattered `rows` of `points`. Four are summed side by side."""
    (scale, is_category, form), last = formula, len(rows) - 1
    for i in range(0, len(rows), 4):
        at = i, min(i + 1, last), min(i + 2, last), min(i + 3, last)
        p, q, r, s = points[rows[at[0]]], points[rows[at[1]]], points[rows[at[2]]], points[rows[at[3]]]
        sums = 0.0, 0.0, 0.0, 0.0
        for c in range(len(point)):
            how = point[c], scale[c], is_category[c], form
            terms = _term(p[c], how), _term(q[c], how), _term(r[c], how), _term(s[c], how)
            sums = sums[0] + terms[0], sums[1] + terms[1], sums[2] + terms[2], sums[3] + terms[3]
        for j in range(4):
            out[at[j]] = finish(sums[j], form)


@lean
def _term(other: float, how: tuple[float, float, bool, int]) -> float:
    value, factor, is_category, form = how
    term = ((value != other) if is_category else value - other) * factor
    return abs(term) if form == MANHATTAN else term * term


@lean
def _pairwise(points: Floats, columns: Floats, formula: Formula, out: Floats) -> None:
    for start in range(0, columns.shape[1], BLOCK):
        for i in range(len(points)):
            measure(points[i], columns, start, formula, out[i, start : start + BLOCK])
