"""EnergyCompress as a scikit-learn estimator."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from numbers import Integral
from threading import Lock
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.compress.checking import Fold, Folds
from casesculpt.compress.editing import edited
from casesculpt.compress.edits import Edit
from casesculpt.compress.examining import Examiner
from casesculpt.compress.loop import grow
from casesculpt.compress.partition import cast, strata
from casesculpt.compress.problem import Problem
from casesculpt.compress.recipes import Recipe, recipe_for
from casesculpt.compress.stopping import WITH_FOLDS, Stop, StopChoice, choose, rule_for
from casesculpt.compress.trace import Trace
from casesculpt.data.kinship import find_copies
from casesculpt.data.target import Target
from casesculpt.errors import InputError
from casesculpt.predictors.base import Predictor
from casesculpt.predictors.knn import KNN
from casesculpt.predictors.regressors import Averaging, for_numbers
from casesculpt.space.base import Space
from casesculpt.space.examples import Examples
from casesculpt.space.tabulated import is_tabulated
from casesculpt.validation import checked_cases, checked_rows, rows_of, seed_from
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

    def choose(self, stop: Stop | None = None, tolerance: float | None = None) -> StopChoice:
        return choose(self, stop, self._folds, tolerance)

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
    target: Target
    training: int
    seed: int
    kin: Ints | None

    @property
    def strata(self) -> Ints:
        return strata(self.target, self.recipe)[: self.training]

    def begin(self, pins: Edit) -> tuple[Trace, Space]:
        predictor, recipe, X, target, training, seed, kin = self
        casting = cast(predictor, recipe, target, training, seed, kin, pins.rows)
        casting.require_fit_for(predictor, recipe, target)
        casting = casting._replace(vouched_for=tuple(row for row in pins.rows if 0 <= row < training))
        space = predictor.space_for(Examples(X[:training], target.take(slice(training)), kin, seed))
        trace = Trace(Problem.pose(predictor.measuring(space.distance), recipe, X, target, casting, seed))
        return edited(trace, pins) if pins.rows else trace, space

    def without(self, held: Mask) -> Fold:
        out, kin = np.flatnonzero(held), None if self.kin is None else self.kin[~held]
        rest = np.delete(np.arange(len(self.X)), out)
        target, met = self.target.learnt_from(rest)
        job = self._replace(X=self.X[rest], target=met, training=self.training - len(out), kin=kin)
        trace, space = job.begin(Edit("pin", ()))
        return Fold(grow(trace), self.X[out], target.take(out), space.given)


class _Compressor(BaseEstimator, ABC):
    predictor: Predictor | None
    recipe: str
    stop: Stop | None
    random_state: int | np.random.RandomState | None
    tolerance: float | None

    @abstractmethod
    def _suited(self, predictor: Predictor) -> Predictor:
        """For this kind of outcome."""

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
        predictor, margin = self._suited(predictor), getattr(self, "margin", None)
        recipe, seed = recipe_for(self.recipe, predictor, margin), seed_from(self.random_state)
        rule = rule_for(recipe, self.stop, self.tolerance)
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
        with watching(progress):
            copies = find_copies(X[:training]) if recipe.minds_copies else None
            job = _Job(predictor, recipe, X, predictor.target_type.of(y), training, seed, copies)
            trace, space = job.begin(Edit("pin", pinned))
            # The folds learn afresh, but the same kind of similarity, and from the same table of distances.
            distance = space.given if is_tabulated(space.given) else predictor.distance
            job = job._replace(predictor=predictor.measuring(distance, space.similarity))
            folds = Folds(job.without, job.strata, copies, seed)
            if rule in WITH_FOLDS:
                folds.check_after(trace)
            self.trace_ = FittedTrace(grow(trace), folds)
            self.step_ = self.trace_.choose(self.stop, self.tolerance).step
        self.similarity_, self.feature_importances_ = space.similarity, space.importance
        base = self.trace_.at(self.step_)
        self.sample_indices_, self.predictor_ = np.flatnonzero(base.alive), base.model()
        return self

    @property
    def suspicion_(self) -> Floats:
        """(cases,): the chance that the label is wrong."""
        return self.trace_.problem.suspicion

    def fit_resample(self, X: Any, y: Any, **fit_parameters: Any) -> tuple[Any, Any]:
        """The kept rows of X and y, in the containers that they came in."""
        kept = self.fit(X, y, **fit_parameters).sample_indices_
        return rows_of(X, kept), rows_of(y, kept)

    def predict(self, X: Any) -> Array:
        rows = self._checked(X)
        return self.predictor_.predict(rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(
            self.predictor if isinstance(self.predictor, Predictor) else KNN()
        ).input_tags
        return tags

    def _checked(self, X: Any) -> Floats:
        check_is_fitted(self)
        return checked_rows(self, X)


@dataclass(eq=False, repr=False)
class EnergyCompress(ClassifierMixin, _Compressor):
    """Delete the least competent case, step by step, and keep the step that the stop rule picks.

    Badra, Marquer, Lesot, Couceiro and Leake, "EnergyCompress: A General Case Base Learning
    Strategy", IJCAI 2025.

    Parameters:
        predictor: By default `KNN()`.
        recipe: "recommended" or "paper".
        stop: "checked", "guarded", "one_se", "best", "loss", or a size or share. None is the recipe's.
        margin: The loss's λ. None is the recipe's.
        random_state: Seeds the order of ties, and the reference set where that is a sample.
        tolerance: In place of `stop`: the points of out-of-fold accuracy that may be lost.
    Attributes:
        sample_indices_: The rows of X that are kept.
        step_, predictor_: The chosen step, and the predictor on its cases.
        similarity_, feature_importances_: The similarity in use, and how much each feature counts in it.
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
    tolerance: float | None = None

    def _suited(self, predictor: Predictor) -> Predictor:
        if isinstance(predictor, Averaging):
            raise InputError(f"{predictor!r} predicts a number. Use it with EnergyCompressRegressor.")
        return predictor

    @property
    def classes_(self) -> Array:
        return self.predictor_.classes_

    def predict_proba(self, X: Any) -> Floats:
        rows = self._checked(X)
        return self.predictor_.predict_proba(rows)

    def energies(self, X: Any) -> Array:
        rows = self._checked(X)
        return self.predictor_.energies(rows)


@dataclass(eq=False, repr=False)
class EnergyCompressRegressor(RegressorMixin, _Compressor):
    """`EnergyCompress` for an outcome that is a number. A reference case's loss is its squared error.

    Parameters:
        predictor: A `KNNRegressor`, which is the default, or a `WeightedVoteRegressor`.
        recipe, stop, random_state: As for `EnergyCompress`.
        tolerance: In place of `stop`: by how many per cent the out-of-fold error may rise.

    Attributes:
        sample_indices_, step_, predictor_, trace_: As for `EnergyCompress`.
        similarity_, feature_importances_: Likewise.
        suspicion_: For each case, how likely its outcome is to be mistyped.

    Example:
        >>> from casesculpt import EnergyCompressRegressor, WeightedVoteRegressor, load
        >>> data = load("curve")
        >>> len(EnergyCompressRegressor(WeightedVoteRegressor(), stop=20).fit(data.X, data.y).sample_indices_)
        20
    """

    predictor: Predictor | None = None
    recipe: str = "recommended"
    stop: Stop | None = None
    random_state: int | np.random.RandomState | None = 0
    tolerance: float | None = None

    fewest_rows = 2

    def _suited(self, predictor: Predictor) -> Predictor:
        return for_numbers(predictor)
