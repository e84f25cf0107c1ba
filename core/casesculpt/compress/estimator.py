"""EnergyCompress as a scikit-learn estimator."""

import warnings
from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from casesculpt.arrays import Array, Floats
from casesculpt.compress.edits import Edit
from casesculpt.compress.partition import cast
from casesculpt.compress.problem import Problem
from casesculpt.compress.recipes import recipe_for
from casesculpt.compress.stopping import Stop, require_stop
from casesculpt.compress.trace import Trace
from casesculpt.data.kinship import find_copies
from casesculpt.errors import InputError
from casesculpt.predictors.base import Predictor
from casesculpt.predictors.knn import KNN
from casesculpt.validation import checked_cases, checked_rows, seed_from
from casesculpt.work import Watcher, watching


class EnergyCompress(ClassifierMixin, BaseEstimator):
    """Delete the least competent case, step by step, and keep the step that the stop rule picks.

    Badra, Marquer, Lesot, Couceiro and Leake, "EnergyCompress: A General Case Base Learning
    Strategy", IJCAI 2025.

    `predictor` defaults to `KNN()`. `recipe` is "recommended" or "paper". `stop` is "one_se", "best",
    "loss", a number of cases or a share of them; None for it or for `margin` takes the recipe's.
    `random_state` seeds the order of ties, and the reference set where that is a sample.

    After fitting: `sample_indices_` (kept rows of X), `step_`, `trace_`, `suspicion_`, `predictor_`.
    """

    def __init__(
        self,
        predictor: Predictor | None = None,
        recipe: str = "recommended",
        stop: Stop | None = None,
        margin: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.predictor = predictor
        self.recipe = recipe
        self.stop = stop
        self.margin = margin
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        X_ref: Any = None,
        y_ref: Any = None,
        pinned: Iterable[int] = (),
        progress: Watcher | None = None,
    ) -> Self:
        """`pinned` rows are never deleted. `progress(stage, share)` may raise `Cancelled` to stop."""
        predictor = KNN() if self.predictor is None else self.predictor
        if not isinstance(predictor, Predictor):
            raise InputError(
                f"The predictor must be one such as KNN() or CoAT(), not {predictor!r}. "
                "Wrap a scikit-learn classifier as Probabilistic(classifier)."
            )
        recipe, seed = recipe_for(self.recipe, predictor, self.margin), seed_from(self.random_state)
        require_stop(recipe.stop if self.stop is None else self.stop)
        X, y = checked_cases(self, X, y)
        training = len(X)
        if isinstance(predictor, KNN) and isinstance(k := predictor.n_neighbors, Integral) and training <= k:
            warnings.warn(
                f"k is {k}, but there are only {training} cases, so all of them vote.", stacklevel=2
            )
        if (X_ref is None) != (y_ref is None):
            raise InputError("Give X_ref and y_ref together.")
        if X_ref is not None:
            X_ref, y_ref = checked_cases(self, X_ref, y_ref, reset=False)
            X, y = np.vstack([X, X_ref]), np.concatenate([y, y_ref])
        classes, codes = np.unique(y, return_inverse=True)
        with watching(progress):
            pins = Edit("pin", pinned)
            copies = find_copies(X[:training]) if recipe.minds_copies else None
            casting = cast(predictor, recipe, codes, training, seed, copies, pins.rows)
            trace = Trace(Problem.pose(predictor, recipe, X, codes, classes, casting, seed))
            self.trace_ = (trace.edited(pins) if pins.rows else trace).grow()
        self.classes_, self.step_ = classes, self.trace_.choose(self.stop).step
        kept = self.trace_.alive(self.step_)
        self.sample_indices_ = np.flatnonzero(kept)
        self.predictor_ = self.trace_.eras[0].problem.predictor.keeping(kept)
        return self

    @property
    def suspicion_(self) -> Floats:
        """(cases,): the higher, the more likely that the label is wrong."""
        return self.trace_.eras[0].problem.suspicion[0]

    def fit_resample(self, X: Any, y: Any, **fit_parameters: Any) -> tuple[Any, Any]:
        """The kept rows of X and y, in the containers that they came in."""
        kept = self.fit(X, y, **fit_parameters).sample_indices_
        return _safe_indexing(X, kept), _safe_indexing(y, kept)

    def predict(self, X: Any) -> Array:
        rows = self._checked(X)
        return self.predictor_.predict(rows)

    def energies(self, X: Any) -> Array:
        rows = self._checked(X)
        return self.predictor_.energies(rows)

    def _checked(self, X: Any) -> Floats:
        check_is_fitted(self)
        return checked_rows(self, X)
