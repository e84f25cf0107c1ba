"""One cell of an experiment: a run, its rivals on the same cases, and how each does on the test rows."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Array, Floats, Mask
from casesculpt.compress.case_base import CaseBase, merits_along
from casesculpt.compress.partition import split_rows
from casesculpt.compress.runs import Run, prepare
from casesculpt.compress.subsets import merits
from casesculpt.data.sources import Sources
from casesculpt.errors import InputError, TooLarge
from casesculpt.experiments.design import CONTROL, ENERGY_COMPRESS, SAME_SIZE, Cell, Design, selector_label
from casesculpt.predictors.base import Predictor
from casesculpt.predictors.registry import make_predictor
from casesculpt.selectors.registry import make_selector
from casesculpt.space.registry import AUTO
from casesculpt.work import Cancelled

_MOST_STEPS_TESTED = 600
_FEWEST_COMPLETE_ROWS = 5


class Score(NamedTuple):
    """Shares from 0 to 1. For numbers, the accuracy is R², and the `error` is in their own unit."""

    accuracy: float
    balanced: float
    kept: float
    error: float = math.nan

    @property
    def shown(self) -> float:
        return self.accuracy if math.isnan(self.error) else self.error


class SizeCurve(NamedTuple):
    """Test accuracy as cases are deleted, against the falling share that is kept."""

    kept: Floats
    accuracy: Floats
    shown: Floats
    """The same, or for numbers the error."""

    @property
    def best(self) -> int:
        """The last point of highest accuracy. It is picked on the test rows, so it is only an upper bound."""
        return int(np.flatnonzero(self.accuracy == self.accuracy.max())[-1])


@dataclass(frozen=True, eq=False)
class Trial:
    """`after` goes by selector, and `curves` has EnergyCompress's and random deletion's.

    `transfer` is each predictor's accuracy on the cases that this cell's predictor kept. `learning` has the
    scores before and after compression, with the similarity as given and then learnt.
    """

    cell: Cell
    cases: int
    test_rows: int
    before: Score
    after: dict[str, Score]
    curves: dict[str, SizeCurve]
    transfer: dict[str, float]
    learning: tuple[Score, ...] = ()


@dataclass(frozen=True)
class Failure:
    """With a `limit`, a sample of that many training rows would do."""

    cell: Cell
    cause: str
    limit: int = 0


def prepared(sources: Sources, design: Design, cell: Cell) -> Run:
    """A cell's run, not yet started."""
    settings, data = design.settings(cell.predictor, cell.split), sources.main
    gaps = np.isnan(data.values).any(axis=1)
    if design.protocol == "whole" or not gaps.any():
        return prepare(sources, settings)
    if (complete := int((~gaps & (data.target.known)).sum())) < _FEWEST_COMPLETE_ROWS:
        raise InputError(
            f"Only {complete} rows have no missing cell, and this protocol uses no others. "
            "Choose the protocol with every row (--protocol whole)."
        )
    return prepare(sources, settings, split_rows(sources, settings, complete_only=True))


def selected(run: Run, selector: str) -> Mask:
    """Which training rows a selector keeps of the run's CB0. Some need the run to be finished."""
    if selector == ENERGY_COMPRESS:
        return run.trace.alive(run.step)
    cases, size = run.problem.cases, len(run.kept()) if selector in SAME_SIZE else None
    rival = make_selector(selector, distance=run.space.distance, random_state=run.settings.seed, size=size)
    # The rivals break ties by position, so they get the cases and classes in the run's order of precedence.
    kept, order = cases.initial.copy(), cases.ranks.argsort()
    order = order[kept[order]]
    if run.problem.is_numeric and selector not in SAME_SIZE:
        raise InputError(f"{selector_label(selector)} needs classes, and the outcome is a number.")
    strata = cases.target.strata if run.problem.is_numeric else cases.classes.ranks[cases.y]
    kept[order] = rival.select(cases.X[order], strata[order])
    return kept


def attempt(sources: Sources, design: Design, cell: Cell) -> Trial | Failure:
    """Whatever goes wrong in one cell stays there."""
    try:
        return _trial(prepared(sources, design, cell), design, cell)
    except Cancelled:
        raise
    except InputError as error:
        return Failure(cell, str(error), error.limit if isinstance(error, TooLarge) else 0)
    except Exception as error:
        return Failure(cell, f"{type(error).__name__}: {error}")


def _trial(run: Run, design: Design, cell: Cell) -> Trial:
    if not len(run.test):
        raise InputError("There are too few rows to hold any out for testing.")
    predictor, initial = run.problem.predictor, run.problem.cases.initial
    if predictor.refits:
        predictor.set_params(n_jobs=1)  # The cells already fill the cores.
    kept = {name: selected(run.finish(), name) for name in design.selectors}
    after = {name: _score(run, predictor, cases) for name, cases in kept.items()}
    transfer = {cell.predictor: after[ENERGY_COMPRESS].accuracy}
    for name in design.predictors:
        with suppress(TooLarge):
            if name not in transfer:
                other = make_predictor(name, design.k, run.dataset.outcome, distance=run.space.distance)
                other.require_size(len(run.cases), 0, run.target.n_scores)
                other.fit_cases(run.problem.cases)
                transfer[name] = _score(run, other, kept[ENERGY_COMPRESS]).accuracy

    steps = np.flatnonzero(run.trace.sizes)
    if len(steps) > _MOST_STEPS_TESTED:  # Small case bases change the most, so they are tested more densely.
        spaced = (len(steps) - 1) * (1 - np.linspace(0, 1, _MOST_STEPS_TESTED // 3) ** 2)
        steps = np.union1d(steps[spaced.astype(int)], [run.step])
    luck = np.full(len(initial), len(initial))
    luck[initial] = np.random.RandomState(run.settings.seed).permutation(len(run.cases))
    start, sizes, test = run.trace.at(0), run.trace.sizes[steps], run.target.take(run.test)
    orders: dict[str, Iterable[CaseBase]] = {
        ENERGY_COMPRESS: map(run.trace.at, steps.tolist()),
        CONTROL: (replace(start, alive=luck < size) for size in sizes),
    }
    curves = {}
    for name, bases in orders.items():
        along = merits_along(bases, run.X[run.test], test)
        curves[name] = SizeCurve(
            sizes / len(run.cases), _accuracy(run, along), test.shown(along.mean(axis=1))
        )
    before = _score(run, predictor, initial)
    learning = _off_and_on(run) if design.learning else ()
    return Trial(cell, len(run.cases), len(run.test), before, after, curves, transfer, learning)


def _off_and_on(run: Run) -> tuple[Score, ...]:
    was_given = run.settings.space.similarity == "given"
    other = prepare(run.sources, replace(run.settings, similarity=AUTO if was_given else "given"), run.split)
    if other.problem.predictor.refits:
        other.problem.predictor.set_params(n_jobs=1)
    both = (run, other.finish()) if was_given else (other.finish(), run)
    return tuple(
        _score(each, each.problem.predictor, each.trace.alive(step))
        for each in both
        for step in (0, each.step)
    )


def _score(run: Run, predictor: Predictor, kept: Mask) -> Score:
    test, right = run.target.take(run.test), merits(run, predictor, kept, run.test)
    accuracy, share = float(_accuracy(run, right)), int(kept.sum()) / len(run.cases)
    if run.problem.is_numeric:
        return Score(accuracy, math.nan, share, test.measure(right))
    return Score(accuracy, test.balanced(right), share)


def _accuracy(run: Run, merits: Array) -> Floats:
    """For numbers, R² on the test rows: the share of the squared error of guessing that is saved."""
    if not run.problem.is_numeric:
        return merits.mean(axis=-1)
    guessing = run.target.take(run.test).merits(run.problem.cases.target.guess())
    return 1 - merits.mean(axis=-1) / (guessing.mean() or -1)
