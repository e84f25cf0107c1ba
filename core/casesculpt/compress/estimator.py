"""EnergyCompress as a scikit-learn estimator."""

import warnings
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from numbers import Integral
from threading import Lock
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from casesculpt.arrays import Array, Floats, Mask
from casesculpt.compress.editing import edited
from casesculpt.compress.edits import Edit
from casesculpt.compress.examining import Examiner
from casesculpt.compress.loop import grow
from casesculpt.compress.partition import cast
from casesculpt.compress.problem import Problem
from casesculpt.compress.recipes import Recipe, recipe_for
from casesculpt.compress.stopping import Fold, Folds, Stop, StopChoice, choose, require_stop
from casesculpt.compress.trace import Trace
from casesculpt.data.kinship import find_copies
from casesculpt.data.target import Classes
from casesculpt.errors import InputError
from casesculpt.predictors.base import Predictor
from casesculpt.predictors.knn import KNN
from casesculpt.validation import checked_cases, checked_rows, seed_from
from casesculpt.work import Watcher, watching


class FittedTrace(Trace):
    """A finished trace that can be asked questions, from any thread."""

    _asking = Lock()

    def __init__(self, trace: Trace, folds: Folds) -> None:
        vars(self).update(vars(trace))
        self._examiner, self._folds = Examiner(trace), folds

    def competence(self, step: int) -> Floats:
        """(cases,), NaN for those not in the case base."""
        with self._asking:
            return self._examiner.competence(step)

    def influence(self, step: int, case: int) -> Floats:
        """(reference cases,): the loss without `case` minus the loss with it. Positive helps."""
        with self._asking:
            return self._examiner.consequences(step, case).influence

    def choose(self, stop: Stop | None = None) -> StopChoice:
        return choose(self, stop, self._folds)

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what can be worked out again."""
        trace = copy(self._examiner.trace)
        trace.competences = {}
        return FittedTrace, (trace, self._folds)


class _Job(NamedTuple):
    """The first `training` rows are cases, and any others are for reference only."""

    predictor: Predictor
    recipe: Recipe
    X: Floats
    target: Classes
    training: int
    seed: int

    def compress(self, pins: Edit) -> tuple[Trace, Folds]:
        predictor, recipe, X, target, training, seed = self
        copies = find_copies(X[:training]) if recipe.minds_copies else None
        casting = cast(predictor, recipe, target, training, seed, copies, pins.rows)
        trace = Trace(Problem.pose(predictor, recipe, X, target, casting, seed))
        folds = Folds(self.without, target.strata[:training], copies, seed)
        return grow(edited(trace, pins) if pins.rows else trace), folds

    def without(self, held: Mask) -> Fold:
        out = np.flatnonzero(held)
        rest = np.delete(np.arange(len(self.X)), out)
        job = self._replace(X=self.X[rest], target=self.target.take(rest), training=self.training - len(out))
        return Fold(job.compress(Edit("pin", ()))[0], self.X[out], self.target.take(out))


@dataclass(eq=False, repr=False)
class EnergyCompress(ClassifierMixin, BaseEstimator):
    """Delete the least competent case, step by step, and keep the step that the stop rule picks.

    Badra, Marquer, Lesot, Couceiro and Leake, "EnergyCompress: A General Case Base Learning
    Strategy", IJCAI 2025.

    Parameters:
        predictor: By default `KNN()`.
        recipe: "recommended" or "paper".
        stop: "one_se", "best", "loss", a number of cases or a share of them. None is the recipe's.
        margin: The loss's λ. None is the recipe's.
        random_state: Seeds the order of ties, and the reference set where that is a sample.
    Attributes:
        sample_indices_: The rows of X that are kept.
        step_, predictor_: The chosen step, and the predictor on its cases.
        trace_: Every step's case base, measures, competences and influences.
        classes_, suspicion_: The classes; and for each case, how likely its label is to be wrong.
    Example:
        >>> from casesculpt import EnergyCompress, load
        >>> data = load("iris")
        >>> len(EnergyCompress(stop=30).fit(data.X, data.y).sample_indices_)
        30
    """

    predictor: Predictor | None = None
    recipe: str = "recommended"
    stop: Stop | None = None
    margin: float | None = None
    random_state: int | np.random.RandomState | None = 0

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
        job = _Job(predictor, recipe, X, Classes.of(y), training, seed)
        with watching(progress):
            self.trace_ = FittedTrace(*job.compress(Edit("pin", pinned)))
            self.classes_, self.step_ = job.target.labels, self.trace_.choose(self.stop).step
        base = self.trace_.at(self.step_)
        self.sample_indices_, self.predictor_ = np.flatnonzero(base.alive), base.model()
        return self

    @property
    def suspicion_(self) -> Floats:
        """(cases,): the higher, the more likely that the label is wrong."""
        return self.trace_.problem.suspicion[0]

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
