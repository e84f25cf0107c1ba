"""Support vector machines, with gamma and the Platt sigmoids fixed on CB0 as the similarity is.

Then only support vectors have influence, and most candidates need no fit.
"""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.distance import Distance
from casesculpt.errors import require_choice
from casesculpt.predictors.base import Cases
from casesculpt.predictors.refitting import RefittingPredictor

TOLERANCE = 1e-6
_SLOPES = (0.5, 50.0)
_MOST_ITERATIONS = 2_000_000


class SVM(RefittingPredictor):
    """scikit-learn's SVC with its defaults, and a tighter solver tolerance.

    Each pair of classes has a sigmoid through the decision boundary, so with two classes the
    probabilities never contradict the machine. Pairs are coupled as by Price et al. (1994).
    """

    max_cases = 600

    def __init__(
        self,
        kernel: str = "rbf",
        C: float = 1.0,
        distance: str | Distance = "euclidean",
        n_jobs: int | None = -1,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.distance = distance
        self.n_jobs = n_jobs

    def fit_cases(self, cases: Cases, classes: Array) -> Self:
        require_choice("kernel", self.kernel, ("linear", "poly", "rbf"))
        vectors, y = cases.distance.vectors(cases.X)[cases.initial], cases.y[cases.initial]
        self.gamma_ = 1 / (vectors.shape[1] * vectors.var()) if vectors.var() > 0 else 1.0
        self.slopes_ = np.ones((cases.n_classes, cases.n_classes))
        if len(np.unique(y)) > 1:
            machine = self._machine(vectors, y)
            for first, second, decision in zip(*_pairs(machine), _decisions(machine, vectors).T, strict=True):
                self.slopes_[first, second] = _platt_slope(decision[y == first], decision[y == second])
        return super().fit_cases(cases, classes)

    def query_cost(self) -> float:
        return 1000 + len(self.cases_) * (10.0 + self.cases_.X.shape[1])

    def _machine(self, vectors: Floats, y: Ints) -> Any:
        # The tight tolerance can meet the cap on iterations, and a run would warn for each such fit.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return SVC(
                C=self.C, kernel=self.kernel, gamma=self.gamma_, tol=TOLERANCE, max_iter=_MOST_ITERATIONS,
                decision_function_shape="ovo", random_state=0,
            ).fit(vectors, y)  # fmt: skip

    def _fit(self, vectors: Floats, y: Ints) -> tuple[Callable[[Floats], Floats], Mask]:
        machine = self._machine(vectors, y)
        count = len(machine.classes_)
        first, second = np.triu_indices(count, 1)

        def probabilities(queries: Floats) -> Floats:
            odds = np.exp((_decisions(machine, queries) * self.slopes_[_pairs(machine)]).clip(-100, 100))
            coupled = 1 / (1 + (1 / odds) @ np.eye(count)[first] + odds @ np.eye(count)[second])
            return coupled / coupled.sum(axis=1, keepdims=True)

        # With no vector on the margin, the offset is a midpoint that any case may move.
        on_margin = (machine.dual_coef_ != 0) & (np.abs(machine.dual_coef_) < self.C - TOLERANCE)
        by_class = on_margin @ np.eye(count)[np.repeat(np.arange(count), machine.n_support_)]
        support = np.full(len(y), not (by_class[second - 1, first] + by_class[first, second]).all())
        support[machine.support_] = True
        return probabilities, support


def _pairs(machine: Any) -> tuple[Ints, Ints]:
    first, second = np.triu_indices(len(machine.classes_), 1)
    return machine.classes_[first], machine.classes_[second]


def _decisions(machine: Any, vectors: Floats) -> Floats:
    """(rows, pairs), positive for the pair's first class; scikit-learn flips the sign with two classes."""
    values = machine.decision_function(vectors)
    return -values[:, None] if values.ndim == 1 else values


def _platt_slope(positive: Floats, negative: Floats) -> float:
    """The slope that best fits Platt's smoothed targets."""
    values = np.concatenate([positive, negative])
    sizes = len(positive), len(negative)
    targets = np.repeat([(sizes[0] + 1) / (sizes[0] + 2), 1 / (sizes[1] + 2)], sizes)

    def gradient(slope: float) -> float:
        return float((expit(slope * values) - targets) @ values)

    low, high = _SLOPES
    return low if gradient(low) >= 0 else high if gradient(high) <= 0 else brentq(gradient, low, high)
