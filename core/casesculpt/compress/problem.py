"""What a run works on: a fitted predictor, its reference set and a recipe."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.compress.recipes import Recipe
from casesculpt.data.split import stratified
from casesculpt.distance import Distance
from casesculpt.errors import InputError, TooLarge
from casesculpt.predictors.base import NO_OWN_ROW, Appraiser, Cases, Predictor, State
from casesculpt.predictors.scoring import Scoring

MAX_CLASSES = 200


@dataclass(frozen=True, eq=False)
class Problem:
    """X and y hold the training rows, then any rows given only for reference; `references` indexes them."""

    predictor: Predictor
    recipe: Recipe
    X: Floats
    y: Ints
    references: Ints
    reference_pool: int
    """How many rows the reference set was drawn from; more than its size if it is a sample."""

    @classmethod
    def pose(
        cls,
        predictor: Predictor,
        recipe: Recipe,
        X: Floats,
        y: Ints,
        training: int,
        classes: Array,
        seed: int,
        layout: tuple[Mask, Ints] | None = None,
        pinned: tuple[int, ...] = (),
    ) -> Self:
        """The first `training` rows are the cases. `layout` is a saved run's CB0 and reference rows."""
        if len(classes) < 2:
            raise InputError(
                f"There is only one class ({classes[0]}); telling cases apart needs two or more."
            )
        if len(classes) > MAX_CLASSES:
            raise InputError(f"There are {len(classes):,} classes, and the limit is {MAX_CLASSES}.")
        initial, is_reference = np.ones(training, bool), np.ones(len(y), bool)
        sets_aside = recipe.leaves_own_row_out and predictor.refits
        if sets_aside:
            is_reference[:training] = stratified(y[:training], training // 3, seed, leave_one=True)
            is_reference[[row for row in pinned if 0 <= row < training]] = False
            initial = ~is_reference[:training]
            if not is_reference.any():
                raise InputError(f"{training} rows are too few to set a third aside as the reference set.")
        elif not recipe.leaves_own_row_out and len(y) > training:
            is_reference[:training] = False
        pool = np.flatnonzero(is_reference)
        references: Ints = pool
        if recipe.most_references and not predictor.local:
            references = pool[stratified(y[pool], recipe.most_references, seed)]
        if layout:
            initial, references = layout
        try:
            predictor.require_size(int(initial.sum()))
        except TooLarge as error:
            raise TooLarge(str(error), error.limit * 3 // 2 if sets_aside else error.limit) from None
        distance = Distance.of(predictor.distance, X[:training])
        cases = Cases(X[:training], y[:training], len(classes), distance, initial)
        return cls(clone(predictor).fit_cases(cases, classes), recipe, X, y, references, len(pool))

    @property
    def cases(self) -> Cases:
        return self.predictor.cases_

    @cached_property
    def class_counts(self) -> Ints:
        """Reference cases of each class."""
        return np.bincount(self.y[self.references], minlength=self.cases.n_classes)

    @cached_property
    def scoring(self) -> Scoring:
        recipe, y = self.recipe, self.y[self.references]
        common = (recipe.common_share or np.inf) * len(y) / np.count_nonzero(self.class_counts)
        weights = np.minimum(self.class_counts[y], common) ** -recipe.class_weight_power
        ceiling = np.inf if recipe.ceiling is None or not recipe.margin else recipe.ceiling * recipe.margin
        shape = (float(recipe.margin), float(recipe.softness * recipe.margin), float(ceiling))
        return Scoring(y, weights / weights.sum(), shape, recipe.scaled, recipe.breaks_ties_by_gap)

    @cached_property
    def accuracy_weights(self) -> Floats:
        """What one right reference case of each class adds to the stop rule's accuracy."""
        weights = np.maximum(self.class_counts, 1.0) ** -self.recipe.accuracy_weight_power
        return weights / (weights @ self.class_counts)

    def own_rows(self, rows: Ints) -> Ints:
        """For each of these rows, the case that it must be scored without."""
        if not self.recipe.leaves_own_row_out or self.predictor.refits:
            return np.full(len(rows), NO_OWN_ROW)
        return np.where(rows < len(self.cases), rows, NO_OWN_ROW)

    @cached_property
    def _first_state(self) -> State:
        return self.predictor.state(self.X[self.references], self.own_rows(self.references))

    def reference_state(self, alive: Mask) -> State:
        state = self._first_state.copy()
        state.move_to(alive)
        return state

    def appraiser(self, state: State) -> Appraiser:
        return self.predictor.appraiser_type(state, self.scoring)

    def relabelled(self, rows: Ints, code: int) -> Self:
        y = self.y.copy()
        y[rows] = code
        return replace(self, predictor=self.predictor.relabelled(y[: len(self.cases)]), y=y)

    @cached_property
    def suspicion(self) -> tuple[Floats, Ints]:
        """Each training row's own gap at step 0, scored without itself, and the class predicted for it."""
        cases, everyone = self.cases, np.arange(len(self.cases))
        if np.array_equal(self.own_rows(self.references), everyone):
            state = self._first_state
        else:
            state = self.predictor.state(cases.X, everyone)
        scores = state.scores()
        return state.gaps(scores, replace(self.scoring, y=cases.y)), scores.argmin(axis=1)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_first_state"}
