"""What a run works on: a fitted predictor, its reference set and a recipe."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.compress.doubting import doubted_cases, suspicion_among
from casesculpt.compress.partition import Casting
from casesculpt.compress.recipes import Recipe
from casesculpt.data.quantities import Quantities
from casesculpt.data.target import Target
from casesculpt.errors import InputError
from casesculpt.files.limits import MAX_CLASSES
from casesculpt.predictors.base import NO_OWN_ROW, Appraiser, Cases, Predictor, State
from casesculpt.predictors.local import LocalState
from casesculpt.predictors.regressors import Averaging
from casesculpt.predictors.scoring import Scoring, SquaredScoring
from casesculpt.review.opinions import Near
from casesculpt.space.distance import Distance
from casesculpt.space.wild import wild_rows

_REMOTE = 8  # times the usual distance to the nearest case


@dataclass(frozen=True, eq=False)
class Problem:
    """X and `target` hold the training rows, then any given only for reference; `references` indexes them."""

    predictor: Predictor
    recipe: Recipe
    X: Floats
    target: Target
    casting: Casting
    seed: int

    @classmethod
    def pose(
        cls, predictor: Predictor, recipe: Recipe, X: Floats, target: Target, casting: Casting, seed: int
    ) -> Self:
        if isinstance(target, Quantities):
            target = target if target.given_extent else target.learnt_from(np.arange(len(X)))[0]
            if not np.ptp(target.y):
                raise InputError(
                    f"Every outcome is {target.word(target.y[0])}, so there is nothing to predict."
                )
        if len(classes := target.labels) == 1:
            raise InputError(
                f"There is only one class ({classes[0]}); telling cases apart needs two or more."
            )
        if len(classes) > MAX_CLASSES:
            raise InputError(f"There are {len(classes):,} classes; the limit is {MAX_CLASSES}.")
        training = slice(size := len(casting.initial))
        ranks = np.arange(size)
        if recipe.ignores_order:
            # Not the seed's own numbers: a rival that shuffles by those would undo this order.
            ranks = np.random.RandomState([seed, 1]).permutation(size)
            target = target.favouring_the_common(np.r_[ranks, size : len(X)])
        distance = Distance.of(predictor.distance, X[training])
        cases = Cases(X[training], target.take(training), distance, casting.initial, ranks, casting.kin)
        fitted = clone(predictor).fit_cases(cases)
        return cls(fitted, recipe, X, target, casting, seed)

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.target, Quantities)

    @property
    def quantities(self) -> Quantities:
        assert isinstance(self.target, Quantities)
        return self.target

    @property
    def references(self) -> Ints:
        return self.casting.references

    @cached_property
    def doubted(self) -> Ints:
        """The cases that go first, in this order, since their labels may be wrong."""
        if self.casting.doubted is not None:
            return self.casting.doubted
        if self.recipe.most_doubt is None:
            return np.empty(0, int)
        if self.is_numeric:
            return np.setdiff1d(np.flatnonzero(self.is_wild[: len(self.cases)]), self.casting.vouched_for)
        spared, near = np.array(self.casting.vouched_for, int), self._near()
        if near:  # No other case can speak for a remote island, or against it.
            apart = near[1].min(axis=1)
            is_remote = self._needs_own_vote[: len(apart)] & (apart > _REMOTE * np.median(apart))
            spared = np.union1d(spared, np.flatnonzero(is_remote))
        return doubted_cases(self.cases, self.recipe.most_doubt, spared, self.seed, near)

    @cached_property
    def is_wild(self) -> Mask:
        rows = np.arange(len(self.X))
        return self.wild_among(self.X, self.target.y, np.where(rows < len(self.cases), rows, NO_OWN_ROW))

    def wild_among(self, X: Floats, y: Array, own: Ints | None = None) -> Mask:
        """Which of these rows' outcomes are wild, going by the cases."""
        if not isinstance(self.predictor, Averaging):
            return np.zeros(len(X), bool)
        return wild_rows(self.predictor.target, self.predictor.index, X, y, own)

    @cached_property
    def suspicion(self) -> Floats:
        return suspicion_among(self.cases, 0)

    def _near(self) -> Near | None:
        """The cases' neighbours, if the run has to find them anyway."""
        state, count = self._first_state, len(self.cases)
        if not (isinstance(state, LocalState) and self.recipe.leaves_own_row_out):
            return None
        places = state.lists.order.argsort()[:count]
        cases, distances = state.lists.cases[places], state.lists.distances[places]
        is_itself = cases == np.arange(count)[:, None]  # Where it keeps its own vote.
        cases[is_itself], distances[is_itself] = NO_OWN_ROW, np.inf
        return cases, distances

    @property
    def cases(self) -> Cases:
        return self.predictor.cases_

    @cached_property
    def class_counts(self) -> Ints:
        """Reference cases of each class."""
        return self.target.counts(self.references)

    @cached_property
    def scoring(self) -> Scoring:
        recipe, target = self.recipe, self.target.take(self.references)
        if self.is_numeric:
            is_ignored = np.isin(self.references, self.doubted)
            if recipe.most_doubt is not None:
                is_ignored |= self.is_wild[self.references] & (self.references >= len(self.cases))
            counts = ~is_ignored | is_ignored.all()
            return SquaredScoring(target, counts / counts.sum(), (0.0, 0.0, np.inf), True, False)
        common = (recipe.common_share or np.inf) * len(target.y) / np.count_nonzero(self.class_counts)
        weights = np.minimum(self.class_counts[target.y], common) ** -recipe.class_weight_power
        weights[np.isin(self.references, self.doubted)] = 0
        ceiling = np.inf if recipe.ceiling is None or not recipe.margin else recipe.ceiling * recipe.margin
        shape = (float(recipe.margin), float(recipe.softness * recipe.margin), float(ceiling))
        return Scoring(target, weights / weights.sum(), shape, recipe.scaled, recipe.breaks_ties_by_gap)

    @cached_property
    def accuracy_weights(self) -> Floats:
        """What one right reference case of each class adds to the stop rule's accuracy."""
        weights = np.maximum(self.class_counts, 1.0) ** -self.recipe.accuracy_weight_power
        return weights / (weights @ self.class_counts)

    @cached_property
    def accuracies_of(self) -> Floats:
        """Times an appraiser's tally: the stop rule's accuracy, and the plain one."""
        if self.is_numeric:
            return np.array([[1.0, 0], [1, 0]])
        plain = np.full(self.cases.n_classes, 1 / len(self.references))
        return np.pad([self.accuracy_weights, plain], ((0, 0), (0, 1)))

    @cached_property
    def accuracy_noise(self) -> float:
        """The most that the standard error of that accuracy can be. A few rare cases make it large."""
        return float(np.sqrt(self.accuracy_weights**2 @ self.class_counts) / 2)

    def own_rows(self, rows: Ints) -> Ints:
        """For each of these rows, the case that it must be scored without."""
        if not self.recipe.leaves_own_row_out or self.predictor.refits:
            return np.full(len(rows), NO_OWN_ROW)
        return np.where((rows < len(self.cases)) & ~self._needs_own_vote[rows], rows, NO_OWN_ROW)

    @cached_property
    def _needs_own_vote(self) -> Mask:
        """Rows that their class wins, but could hardly win once they and their kin are left out."""
        cases, needs = self.cases, np.zeros(len(self.X), bool)
        if self.is_numeric or not self.recipe.guards_accuracy:
            return needs
        classmates, left_out = np.bincount(cases.y)[cases.y], np.ones(len(cases), int)
        if cases.kin is not None:
            pairs = np.unique(cases.kin * cases.n_classes + cases.y, return_inverse=True)[1]
            left_out = np.bincount(pairs)[pairs]
        is_outvoted = classmates - left_out < self.predictor.bare_majority()
        if len(rows := np.flatnonzero((is_outvoted | self.predictor.lone_cases()) & (classmates > 1))):
            needs[rows] = self.predictor.state(cases.X[rows]).predictions() == cases.y[rows]
        return needs

    @property
    def reference_X(self) -> Floats:
        is_everyone = np.array_equal(self.references, np.arange(len(self.X)))  # Then no copy is needed.
        return self.X if is_everyone else self.X[self.references]

    @cached_property
    def _first_state(self) -> State:
        return self.predictor.state(self.reference_X, self.own_rows(self.references))

    @cached_property
    def clear_gap(self) -> float:
        """The scaled gap of a clear answer: a unanimous one, or else the typical one at the start."""
        if self.predictor.gives_shares:
            return 1.0
        state = self._first_state
        gaps = np.abs(state.gaps(state.scores(), replace(self.scoring, scaled=True)))
        return float(np.median(gaps[gaps > 0])) if gaps.any() else 1.0

    def reference_state(self, alive: Mask) -> State:
        return self._first_state.copy().at(alive)

    def appraiser(self, state: State) -> Appraiser:
        return self.predictor.appraiser_type(state, self.scoring)

    def relabelled(self, rows: Ints, label: str) -> Self:
        target = replace(self.target, y=self.target.y.copy())
        target.y[rows] = target.labels.tolist().index(label)
        cases = replace(self.cases, target=target.take(slice(len(self.cases))))
        return replace(self, predictor=copy(self.predictor).fit_cases(cases), target=target)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_first_state"}
