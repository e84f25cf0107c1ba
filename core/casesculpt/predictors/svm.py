"""Support vector machines, with gamma and the Platt sigmoids fixed on CB0 as the similarity is.

Then only support vectors have influence, and most candidates need no fit.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.errors import require_choice
from casesculpt.predictors.base import Cases
from casesculpt.predictors.refitting import RefittingPredictor
from casesculpt.space.tabulated import DistanceChoice

TOLERANCE = 1e-6
_SLOPES = (0.5, 50.0)
_MOST_ITERATIONS = 2_000_000


@dataclass(eq=False, repr=False)
class SVM(RefittingPredictor):
    """scikit-learn's SVC with its defaults, and a tighter solver tolerance.

    Each pair of classes has a sigmoid through the decision boundary, so with two classes the
    probabilities never contradict the machine. Pairs are coupled as by Price et al. (1994).

    Parameters:
        kernel: "linear", "poly" or "rbf".
        C: the penalty on a case inside the margin.
        distance: a name or a fitted `Distance`, which scales and encodes the rows.
        n_jobs: processes for the refits; −1 is one for each core.
        similarity: "given", or what to learn: "weights", "discriminant" or "auto".
    Attributes:
        classes_, cases_: the sorted class labels, and the encoded case base.
        gamma_: the kernel's coefficient, fixed on the starting case base.
        slopes_: the sigmoid's slope for each pair of classes.
    Example:
        >>> from casesculpt import SVM
        >>> SVM().fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).predict([[7.5]]).item()
        'b'
    """

    max_cases = 600
    fixes: ClassVar = {"gamma_": 0, "slopes_": 2}

    kernel: str = "rbf"
    C: float = 1.0
    distance: DistanceChoice = "euclidean"
    n_jobs: int | None = -1
    similarity: str = "given"

    def fit_cases(self, cases: Cases) -> Self:
        require_choice("kernel", self.kernel, ("linear", "poly", "rbf"))
        vectors, y = cases.distance.vectors(cases.X)[cases.initial], cases.y[cases.initial]
        self.gamma_ = 1 / (vectors.shape[1] * vectors.var()) if vectors.var() > 0 else 1.0
        self.slopes_ = np.ones((cases.n_classes, cases.n_classes))
        if len(np.unique(y)) > 1:
            machine = self._machine(vectors, y)
            for (first, second), decision in zip(machine.pairs.T, machine.decisions(vectors).T, strict=True):
                self.slopes_[first, second] = _platt_slope(decision[y == first], decision[y == second])
        return super().fit_cases(cases)

    def query_cost(self) -> float:
        return 1000 + len(self.cases_) * (10.0 + self.cases_.X.shape[1])

    def _machine(self, vectors: Floats, y: Ints) -> "Machine":
        solver = SVC(
            C=self.C,
            kernel=self.kernel,
            gamma=self.gamma_,
            tol=TOLERANCE,
            max_iter=_MOST_ITERATIONS,
            random_state=0,
        )
        # The tight tolerance can meet the cap on iterations, and a run would warn for each such fit.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return Machine(solver.fit(vectors, y), y)

    def _fit(self, vectors: Floats, y: Ints) -> tuple[Callable[[Floats], Floats], Mask]:
        machine = self._machine(vectors, y)
        slopes, (first, second) = self.slopes_[*machine.pairs], machine.pairs[:, :, None] == machine.classes

        def probabilities(queries: Floats) -> Floats:
            odds = np.exp((machine.decisions(queries) * slopes).clip(-100, 100))
            coupled = 1 / (1 + (1 / odds) @ first + odds @ second)
            return coupled / coupled.sum(axis=1, keepdims=True)

        return probabilities, machine.support(vectors, y)


class Machine:
    """A fitted SVC as plain arrays. Its own `decision_function` spends most of a small call on checks."""

    def __init__(self, solver: Any, y: Ints) -> None:
        self._solver, self.classes = solver, solver.classes_
        first, second = np.array(list(combinations(range(len(self.classes)), 2))).T
        self.pairs = self.classes[[first, second]]
        sign = -1 if len(self.classes) == 2 else 1  # scikit-learn flips it for two.
        of_class, coefficients = y[solver.support_, None], sign * solver.dual_coef_.T
        self._weights = coefficients[:, second - 1] * (of_class == self.pairs[0])
        self._weights += coefficients[:, first] * (of_class == self.pairs[1])
        self._offsets = sign * solver.intercept_

    def decisions(self, vectors: Floats) -> Floats:
        """(rows, pairs), positive for the pair's first class."""
        solver = self._solver
        if solver.kernel == "rbf":
            kernel = np.exp(-solver.gamma * cdist(vectors, solver.support_vectors_, "sqeuclidean"))
        else:
            kernel = vectors @ solver.support_vectors_.T
            kernel = kernel if solver.kernel == "linear" else (solver.gamma * kernel) ** solver.degree
        return kernel @ self._weights + self._offsets

    def support(self, vectors: Floats, y: Ints) -> Mask:
        """The training rows that the machine depends on."""
        support, sizes = np.zeros(len(y), bool), np.abs(self._weights)
        support[self._solver.support_] = True
        # With no vector on the margin, a pair's offset is a midpoint that the next nearest rows bound.
        loose = np.flatnonzero(~((sizes > TOLERANCE) & (sizes < self._solver.C - TOLERANCE)).any(axis=0))
        decisions = self.decisions(vectors) if len(loose) else sizes
        for pair in loose:
            idle = np.ones(len(y), bool)
            idle[self._solver.support_] = sizes[:, pair] == 0
            for label, side in zip(self.pairs[:, pair], (1, -1), strict=True):
                margins = np.where(idle & (y == label), side * decisions[:, pair], np.inf)
                support |= np.isfinite(margins) & (margins <= margins.min() + 10 * TOLERANCE)
        return support


def _platt_slope(positive: Floats, negative: Floats) -> float:
    """The slope that best fits Platt's smoothed targets."""
    values = np.concatenate([positive, negative])
    sizes = len(positive), len(negative)
    targets = np.repeat([(sizes[0] + 1) / (sizes[0] + 2), 1 / (sizes[1] + 2)], sizes)

    def gradient(slope: float) -> float:
        return float((expit(slope * values) - targets) @ values)

    low, high = _SLOPES
    return low if gradient(low) >= 0 else high if gradient(high) <= 0 else brentq(gradient, low, high)
