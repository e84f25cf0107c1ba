"""Which rows are cases, which are reference cases, and which are held out to test on."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from casesculpt.arrays import Ints, Mask
from casesculpt.compress.recipes import Recipe, named_recipe
from casesculpt.compress.settings import Settings
from casesculpt.data.sources import Sources
from casesculpt.data.split import held_out, stratified
from casesculpt.data.target import Target
from casesculpt.errors import InputError, TooLarge
from casesculpt.predictors.base import Predictor

_TEST_ROWS_FOR_A_SAMPLE = 2000
_MOSTLY_COPIES = 0.4


class Split(NamedTuple):
    """Row ids. `given` rows serve only as reference cases."""

    train: Ints
    given: Ints
    test: Ints

    def among(self, is_labelled: Mask) -> "Split":
        return Split(*(rows[is_labelled[rows]] for rows in self))


class Casting(NamedTuple):
    """Over the training rows and then the given ones: which are in CB0, and the reference set's places."""

    initial: Mask
    references: Ints
    reference_pool: int
    """How many rows the reference set was drawn from; more than its size if it is a sample."""
    kin: Ints | None = None
    """For each training row, a number that it shares with the rows that it is scored without."""
    vouched_for: tuple[int, ...] = ()
    """The cases whose labels a person has checked."""
    doubted: Ints | None = None
    """The cases that go first, if they are known already."""

    def require_fit_for(self, predictor: Predictor, recipe: Recipe, target: Target) -> None:
        """Asked before any similarity is learnt, so that the refusal is quick."""
        try:
            predictor.require_size(int(self.initial.sum()), len(self.references), target.n_scores)
        except TooLarge as error:
            error.limit = error.limit * 3 // 2 if recipe.sets_rows_aside(predictor) else error.limit
            raise


def strata(target: Target, recipe: Recipe) -> Ints:
    """What to draw rows by. Numbered as they appear, they do not depend on the classes' names."""
    return pd.factorize(target.strata)[0] if recipe.ignores_order else target.strata


def inseparable(sources: Sources, recipe: Recipe) -> Ints | None:
    """For each row, a number that it shares with the rows that must stay on its side of any split."""
    main = sources.main
    # The paper split its sets as they are, stray copies and all, and `paper` must give its figures.
    if recipe.minds_copies or main.surplus_copies >= _MOSTLY_COPIES * len(main):
        return main.kin
    return main.groups


def split_rows(sources: Sources, settings: Settings, complete_only: bool = False) -> Split:
    """By the classes as the file has them, so that correcting a label moves no row."""
    sources, recipe = sources.as_read, named_recipe(settings.recipe)
    rows, seed, kin = sources.labelled("main"), settings.seed, inseparable(sources, recipe)
    codes = strata(sources.target, recipe)

    def sample(pool: Ints, size: int) -> Ints:
        return pool[stratified(codes[pool], size, seed)] if len(pool) else pool

    def hold_out(pool: Ints, share: float) -> tuple[Ints, Ints]:
        if not len(pool):
            return pool, pool
        chosen = held_out(codes[pool], share, seed, None if kin is None else kin[pool])
        return pool[chosen], pool[~chosen]

    if complete_only or settings.protocol == "paper":
        rows = rows[~np.isnan(sources.values[rows]).any(axis=1)]
    if settings.protocol == "paper":
        size = min(100, int(0.2 * len(rows)))
        test, rows = hold_out(rows, size / max(len(rows), 1))
        given, rows = hold_out(rows, size / max(len(rows), 1))
        return Split(sample(rows, 50), given, test)

    test = sources.labelled("test")
    if sources.test is None:
        test, rows = hold_out(rows, settings.test_share)
    if settings.sample and len(rows) > settings.sample:
        rows, test = sample(rows, settings.sample), sample(test, _TEST_ROWS_FOR_A_SAMPLE)
    return Split(rows, sources.labelled("reference"), test)


def cast(
    predictor: Predictor,
    recipe: Recipe,
    target: Target,
    training: int,
    seed: int,
    kin: Ints | None = None,
    pinned: tuple[int, ...] = (),
) -> Casting:
    """`target` has the `training` rows first, then any that are given for reference only."""
    y = strata(target, recipe)
    initial, is_reference = np.ones(training, bool), np.ones(len(y), bool)
    if recipe.sets_rows_aside(predictor):
        is_reference[:training] = held_out(y[:training], training // 3 / training, seed, kin)
        is_reference[[row for row in pinned if 0 <= row < training]] = False
        initial = ~is_reference[:training]
        if not is_reference.any():
            raise InputError(f"{training} rows are too few to set a third aside as the reference set.")
    elif not recipe.leaves_own_row_out and len(y) > training:
        is_reference[:training] = False
    pool = np.flatnonzero(is_reference)
    if recipe.most_references and not predictor.local:
        return Casting(initial, pool[stratified(y[pool], recipe.most_references, seed)], len(pool))
    leaves_kin_out = kin is not None and predictor.local and recipe.leaves_own_row_out and recipe.minds_copies
    return Casting(initial, pool, len(pool), pd.factorize(kin)[0] if leaves_kin_out else None)
