"""How accuracy falls with size on rows that steered nothing: the whole job is done again in folds."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.compress.case_base import merits_along
from casesculpt.compress.loop import grow
from casesculpt.compress.trace import Trace
from casesculpt.data.split import folds_holding
from casesculpt.data.target import Target
from casesculpt.errors import InputError
from casesculpt.predictors.knn import KNN
from casesculpt.predictors.regressors import KNNRegressor
from casesculpt.space.distance import Distance
from casesculpt.work import CORES, alongside, part_of

_HELD_ROWS, _MOST_ASKED = 2900, 10_000
_STAGE, _WORTH_A_CORE = "Checking out of fold", range(8000, 400_000)  # More would not fit in memory twice.
_FROM_SHARE_TO_SHARE, _SHARES_SMOOTHED = 0.9, 5


class Fold(NamedTuple):
    """The job done without some training rows; those rows; and the distance if nothing is learnt."""

    trace: Trace
    X: Floats
    target: Target
    given: Distance


@dataclass(frozen=True, eq=False)
class Check:
    """The mean merit out of fold at each of some falling `shares` of the cases, the first of which is 1.

    An `error` is the standard error of the change from all cases, which is paired row by row.
    """

    shares: Floats
    accuracy: Floats
    error: Floats
    balanced: Floats
    balanced_error: Floats
    rows: int
    plain_knn: float
    commonest: float

    @classmethod
    def of(cls, shares: Floats, merits: Array, strata: Ints) -> Self:
        """`merits` has a row for each share, then for plain k-NN and for the best guess."""
        right, counts, rows = merits[:-2] * 1.0, np.bincount(strata), len(strata)
        weights, change = 1 / counts[strata] / np.count_nonzero(counts), right - right[0]
        plain = right.mean(axis=1), change.std(axis=1) / np.sqrt(rows)
        balanced = (right * weights).sum(axis=1), np.linalg.norm(change * weights, axis=1)
        return cls(shares, *plain, *balanced, rows, *merits[-2:].mean(axis=1).tolist())

    def to_json(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        """Raises one of Python's own errors if it is not whole."""
        shares, *curves = np.array([saved[each.name] for each in fields(cls)[:5]], float)
        if shares[0] != 1 or saved["rows"] < 1:
            raise ValueError("The check does not start from all cases.")
        return cls(shares, *curves, int(saved["rows"]), float(saved["plain_knn"]), float(saved["commonest"]))  # type: ignore[call-arg]

    @staticmethod
    def smooth(values: Floats) -> Floats:
        """The mean over sizes up to about a fifth larger and smaller. That of all cases stays."""
        return np.r_[values[0], uniform_filter1d(values, _SHARES_SMOOTHED, mode="nearest")[1:]]

    def noise(self, accuracy: Floats | float) -> Floats:
        """One standard error of such an accuracy, by Agresti and Coull, so that it is never zero."""
        share = (accuracy * self.rows + 2) / (self.rows + 4)
        return np.sqrt(share * (1 - share) / self.rows)


@dataclass(eq=False)
class Folds:
    """`without` repeats the job, given the training rows to hold out. `kin` stay in one fold."""

    without: Callable[[Mask], Fold]
    strata: Ints
    kin: Ints | None
    seed: int
    is_done: bool = False
    found: Check | None = None
    """Even when it is done, there is none if the rows are too few to hold any out."""

    def check(self) -> Check | None:
        if not self.is_done:
            self.found, self.is_done = self._check(), True
        return self.found

    def check_after(self, trace: Trace) -> None:
        """Grow the trace and check it. A large table's fold gets a core of its own, after the first step."""
        if CORES > 1 and not self.is_done and len(self.strata) in _WORTH_A_CORE:
            grow(trace, max(trace.steps, 0) + 1)
            with alongside(self.check, _STAGE):
                grow(trace)
        grow(trace)
        self.check()

    def _check(self) -> Check | None:
        least = np.count_nonzero(np.bincount(self.strata)) / len(self.strata)
        shares = _FROM_SHARE_TO_SHARE ** np.arange(1 + np.ceil(np.log(least) / np.log(_FROM_SHARE_TO_SHARE)))
        folds, merits, strata = folds_holding(self.strata, _HELD_ROWS, self.seed, self.kin), [], []
        for number, held in enumerate(folds):
            with part_of(_STAGE, number, len(folds)):
                try:
                    trace, X, target, given = self.without(held)
                except InputError:  # What is left of a tiny table may be one class, or all alike.
                    continue
                asked = np.sort(np.random.RandomState(self.seed).permutation(len(X))[:_MOST_ASKED])
                if not len(asked := asked[~trace.problem.wild_among(X[asked], target.y[asked])]):
                    continue
                merits.append(_merits(Fold(trace, X[asked], target.take(asked), given), shares))
                strata.append(self.strata[held][asked])
        return Check.of(shares, np.hstack(merits), np.concatenate(strata)) if merits else None


def merits_at(trace: Trace, shares: Floats, X: Floats, target: Target) -> Array:
    """(shares, rows), never with fewer cases than one of each class."""
    cases, start = trace.problem.cases, int(trace.sizes[0])
    fewest = 1 if trace.problem.is_numeric else np.count_nonzero(cases.target.counts(cases.initial))
    sizes = np.maximum(np.round(shares * start).astype(int), fewest)
    steps, places = np.unique(start - sizes, return_inverse=True)
    return merits_along(map(trace.at, steps.tolist()), X, target)[places]


def _merits(fold: Fold, shares: Floats) -> Array:
    (trace, X, target, given), cases = fold, fold.trace.problem.cases
    along, predictor = merits_at(trace, shares, X, target), trace.problem.predictor
    knn = KNNRegressor() if trace.problem.is_numeric else KNN()
    if type(predictor) is type(knn) and predictor.n_neighbors == knn.n_neighbors and given is cases.distance:
        plain = along[0]
    else:
        plain = target.merits(knn.fit_cases(replace(cases, distance=given)).answers(X))
    return np.vstack([along, plain, target.merits(np.full(len(X), cases.target.guess()))])
