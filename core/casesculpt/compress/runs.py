"""The one entry: split the rows, fit the space and compress. Every front end calls it."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.compress.checking import Fold, Folds
from casesculpt.compress.editing import edited
from casesculpt.compress.edits import Edit, corrections_in, relabellings
from casesculpt.compress.evaluation import ErrorEvaluation, Evaluation
from casesculpt.compress.loop import grow
from casesculpt.compress.model import Model
from casesculpt.compress.model_file import save_model
from casesculpt.compress.partition import Casting, Split, cast, inseparable, split_rows, strata
from casesculpt.compress.problem import Problem
from casesculpt.compress.recipes import recipe_for
from casesculpt.compress.settings import Settings
from casesculpt.compress.stopping import WITH_FOLDS, Stop, StopChoice, choose, rule_for
from casesculpt.compress.trace import Trace
from casesculpt.data.dataset import Dataset
from casesculpt.data.finding import Source
from casesculpt.data.sources import Sources
from casesculpt.data.target import Target
from casesculpt.display import as_html
from casesculpt.errors import InputError
from casesculpt.files.writing import Destination
from casesculpt.maps.decision import agreement, agreement_rows
from casesculpt.maps.projection import Projection
from casesculpt.predictors.base import Predictor
from casesculpt.predictors.registry import make_predictor
from casesculpt.space.base import Placed, Space
from casesculpt.space.fitting import Rows, fit_space
from casesculpt.space.views import View

FEWEST_ROWS = 3
_log = logging.getLogger(__name__)


class Learnt(NamedTuple):
    """What a run took from its training rows before the first deletion."""

    similarity: str
    arrays: dict[str, Array]
    bandwidth: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """An immutable snapshot of a run's inputs, with its trace. Rows are named by their ids.

    X and `target` cover every row. The trace numbers its cases by their place in `train`. Classes that
    occur only in test rows come last in the target, and the model does not know them. The `split` still has
    the rows that a review dropped; `train` and `test` do not.
    """

    sources: Sources
    settings: Settings
    split: Split
    space: Space
    X: Floats
    target: Target
    trace: Trace
    folds: Folds
    edits: tuple[Edit, ...] = ()

    @property
    def dataset(self) -> Dataset:
        return self.sources.main

    @cached_property
    def corrected(self) -> Sources:
        """The data with every class that was changed by hand: what exports write."""
        return self.sources.corrected(corrections_in(self.edits))

    @cached_property
    def train(self) -> Ints:
        return self.split.among(self.target.known).train

    @cached_property
    def test(self) -> Ints:
        return self.split.among(self.target.known).test

    @property
    def problem(self) -> Problem:
        return self.trace.problem

    @cached_property
    def cases(self) -> Ints:
        """The ids of CB0."""
        return self.train[self.problem.cases.initial]

    @cached_property
    def references(self) -> Ints:
        return np.concatenate(self.split.among(self.target.known)[:2])[self.problem.references]

    @cached_property
    def case_of(self) -> Ints:
        """For each row id, its number in the trace; −1 if it is not in CB0."""
        places = np.full(len(self.X), -1)
        places[self.cases] = np.flatnonzero(self.problem.cases.initial)
        return places

    @property
    def classes_(self) -> Array:
        """Those that can be predicted."""
        return self.dataset.typed(self.problem.target.labels)

    @property
    def learnt(self) -> Learnt:
        bandwidth = self.problem.predictor.fixed.get("bandwidth_")
        return Learnt(
            self.space.similarity, self.space.saved, None if bandwidth is None else float(bandwidth)
        )

    @property
    def rule(self) -> Stop:
        return rule_for(self.problem.recipe, self.settings.stop, self.settings.tolerance)

    @property
    def is_decided(self) -> bool:
        """Whether `choice` is final, and there at once."""
        return self.trace.finished and (self.folds.is_done or self.rule not in WITH_FOLDS)

    @property
    def choice(self) -> StopChoice:
        return self._final_choice if self.is_decided else self._choose()

    @cached_property
    def _final_choice(self) -> StopChoice:
        return self._choose()

    def _choose(self) -> StopChoice:
        return choose(self.trace, self.settings.stop, self.folds, self.settings.tolerance)

    @property
    def step(self) -> int:
        """The step that the stop rule picks."""
        return self.choice.step

    def kept(self, step: int | None = None) -> Ints:
        """The ids of the cases kept at a step, by default the chosen one."""
        return self.train[self.trace.alive(self.step if step is None else step)]

    def labels(self, step: int) -> Array:
        """Every row's outcome at a step, changes by hand included."""
        y = self.target.y.copy()
        y[self.train] = self.trace.at(step).problem.cases.y
        return y

    def model(self, step: int | None = None) -> Predictor:
        """The predictor on the cases kept at a step. It takes rows in the run's space."""
        return self.trace.at(self.step if step is None else step).model()

    def evaluation(self, step: int | None = None, answers: Iterable[Ints] | None = None) -> Evaluation:
        """How the test rows fare. The `answers` for `split.test`, at 0 and at the step, may be known."""
        step, asked = self.step if step is None else step, self.split.test
        before, after = answers or (self.model(each).answers(self.X[asked]) for each in (0, step))
        target = replace(self.target, y=self.trace.at(step).problem.cases.y)
        cases, kept = (target.counts(self.trace.alive(each)) for each in (0, step))
        kind = ErrorEvaluation if self.problem.is_numeric else Evaluation

        def against(truth: Target) -> Evaluation:
            has_class, kin = truth.known, self.sources.kin
            test, groups = truth.take(has_class), None if kin is None else kin[asked[has_class]]
            first, last = test.merits(before[has_class]), test.merits(after[has_class])
            return kind(cases, kept, test, first, last, groups, target.take(self.trace.alive(0)).guess())

        found, as_read = against(self.target.take(asked)), self._test_rows_as_read
        changed = int(as_read.differs(self.target.y[asked]).sum())
        return replace(found, changed=changed, as_read=against(as_read)) if changed else found

    @cached_property
    def _test_rows_as_read(self) -> Target:
        return self.sources.as_read.target.take(self.split.test).numbered_like(self.target)

    def takeaway(self, step: int | None = None) -> Model:
        """The cases kept at a step, with all that it takes to predict a raw row."""
        step = self.step if step is None else step
        return Model.of(self.corrected.main, self.kept(step), self.settings, self.space, self.model(step))

    def predict(self, other: Dataset | Source, step: int | None = None) -> Array:
        """The answer for every row of a data set, a frame or a file, whose columns are matched by name."""
        return self.takeaway(step).predict(other)

    def predict_proba(self, other: Dataset | Source, step: int | None = None) -> Floats:
        """(rows, `classes_`)."""
        return self.takeaway(step).predict_proba(other)

    def save_model(self, path: Destination, step: int | None = None) -> None:
        """For `load_model` and `casesculpt predict`. No deleted row is in it."""
        save_model(self.takeaway(step), path)

    def project(self, view: View, xy: Floats | None = None) -> Projection:
        placed = Placed(self.space, self.X)
        return Projection.fit(view, placed, self.target, self.train, self.settings.seed, xy)

    def agreement(self, projection: Projection) -> float:
        """How often a map in this view shows what the model predicts from every case."""
        rows = agreement_rows(self.test, self.train)
        queries = np.vstack([projection.cases_at(projection.xy[rows]), self.X[rows]])
        return agreement(*np.split(self.problem.predictor.state(queries).predictions(), 2))

    def require_possible(self, edits: Iterable[Edit]) -> None:
        for edit in edits:
            for row in edit.rows:
                if not 0 <= row < len(self.X):
                    raise InputError(f"There is no row with id {row}.")
                if not self._allows(edit.action, row):
                    role = "a test row" if row in self.test else "not one of the cases"
                    raise InputError(f"{self.sources.label(row)} is {role}, so it cannot be edited.")

    def edited(self, *edits: Edit) -> "Run":
        """With more edits, and still to `finish`. Rows that are not cases are passed over."""
        corrections, log, last_relabelling = corrections_in(self.edits), list(self.edits), None
        for edit in edits:
            if edit.action == "relabel":
                edit = Edit(edit.action, edit.rows, edit.step, self.target.spelled(edit.label))
                if all(self._class_of(row, corrections) == str(edit.label) for row in edit.rows):
                    continue
                corrections, last_relabelling = corrections | corrections_in([edit]), len(log)
            log.append(edit)
        current, done = self, len(self.edits)
        if last_relabelling is not None:
            sources, done = self.sources.corrected(corrections), 0
            current = prepare(sources, self.settings, self.split, learnt=self.learnt)
        trace = current.trace
        for place, edit in enumerate(log[done:], done):
            if edit.action != "relabel":
                step, cases = edit.step, current.case_of[list(current.where_possible(edit).rows)]
                if place < (last_relabelling or 0):  # It was made on another run, which may have been longer.
                    step = min(step, max(grow(trace, step).steps - trace.finished, 0))
                trace = edited(trace, Edit(edit.action, cases, step))
        return replace(current, trace=trace, edits=tuple(log))

    def where_possible(self, edit: Edit) -> Edit:
        rows = [row for row in edit.rows if self._allows(edit.action, row)]
        return Edit(edit.action, rows, edit.step, edit.label)

    def _allows(self, action: str, row: int) -> bool:
        """Any row of the table that has a class can be relabelled. The other edits are for cases."""
        if action == "relabel":
            return row < len(self.dataset) and self.target.known[row]
        return self.case_of[row] >= 0

    def _class_of(self, row: int, corrections: dict[int, str]) -> str:
        before = self.dataset.as_reviewed.target
        return corrections.get(row, before.word(before.y[row]))

    def finish(self) -> Self:
        if self.rule in WITH_FOLDS:
            self.folds.check_after(self.trace)
        grow(self.trace)
        return self

    @property
    def lacks_its_check(self) -> bool:
        """Where the recipe checks out of fold, the timeline shows that under any stop rule."""
        return not self.folds.is_done and (not self.is_decided or self.problem.recipe.stop in WITH_FOLDS)

    def __repr__(self) -> str:
        state = self.evaluation().headline if self.is_decided else f"at step {self.trace.steps:,}, unfinished"
        return f"<Run of {self.dataset.name!r}: {state}>"

    def _repr_html_(self) -> str | None:
        if not self.is_decided:
            return None
        found = self.evaluation()
        counts = {"Cases": found.cases, "Kept": found.kept, "Test rows": found.test.counts()}
        counts |= {f"{found.noun.title()} {when}": each for when, each in found.by_group.items()}
        lines = [
            found.headline,
            found.guessing_text() if len(self.test) else "",
            *self.takeaway().description,
        ]
        return as_html(self.dataset.name, lines, pd.DataFrame(counts, self.target.group_names))


def run(
    dataset: Dataset | Sources,
    settings: Settings | None = None,
    edits: Iterable[Edit] = (),
    reference: Dataset | None = None,
    test: Dataset | None = None,
    *,
    strict: bool = True,
    earlier: Run | None = None,
    started: Callable[[Run], object] | None = None,
    until: int | None = None,
) -> Run:
    """Compress a data set.

    Parameters:
        dataset: From `load`.
        settings: By default `Settings()`.
        edits: Changes by hand, in order.
        reference, test: Other tables, whose columns are matched by name.
        strict: Whether to refuse an edit of a row that is not a case, rather than pass over it.
        earlier: A run of the same data and settings to go on from. `edits` then follow its own.
        started: Given the run before it deletes anything, so that another thread can watch it grow.
        until: Stop at this step; `finish()` goes on.
    Returns:
        The run, with `kept()`, `step`, `predict()`, `save_model()`, and its `cases` and `test` rows.
    Example:
        >>> from casesculpt import load, run
        >>> result = run(load("iris"))
        >>> len(result.cases), len(result.test)
        (112, 38)
    """
    sources = dataset if isinstance(dataset, Sources) else Sources(dataset, reference, test)
    result, edits = earlier or prepare(sources, settings or Settings()), tuple(edits)
    if strict:
        result.require_possible(edits)
    result = result.edited(*edits)
    if started:
        started(result)
    if until is None:
        return result.finish()
    grow(result.trace, until)
    return result


def prepare(
    sources: Sources,
    settings: Settings,
    split: Split | None = None,
    casting: Casting | None = None,
    learnt: Learnt | None = None,
) -> Run:
    """A run that has not started. A saved one brings its split, its casting and what its space had learnt."""
    dataset = sources.main
    dataset.require_features()
    dataset.require_outcomes()
    split = split or split_rows(sources, settings)
    train, given, _ = split.among(sources.target.known)
    seen = np.concatenate([train, given])
    if len(train) < min(FEWEST_ROWS, settings.sample or FEWEST_ROWS):
        raise InputError(f"Only {len(train)} rows are left to learn from; at least {FEWEST_ROWS} are needed.")
    _log.info("%d training and %d test rows, with %s", len(train), len(split.test), settings)
    steady = sources.as_reviewed.target  # So that a correction moves no row, in the space or by role.
    predictor = make_predictor(settings.predictor, settings.k, dataset.outcome)
    recipe = recipe_for(settings.recipe, predictor, settings.margin)
    rule_for(recipe, settings.stop, settings.tolerance)
    kin = None if (everyones := inseparable(sources, recipe)) is None else everyones[train]
    casting = casting or cast(predictor, recipe, steady.take(seen), len(train), settings.seed, kin)
    casting.require_fit_for(predictor, recipe, steady)
    vouched_for = np.flatnonzero(np.isin(train, [*dataset.decisions]))
    casting = casting._replace(vouched_for=tuple(vouched_for.tolist()))
    as_the_paper = seen if settings.protocol == "paper" else None
    rows = Rows(dataset, sources.values, steady, train, as_the_paper, kin, sources.media)
    wanted = settings.space if learnt is None else settings.space._replace(similarity=learnt.similarity)
    space, X = fit_space(rows, wanted, learnt and learnt.arrays)
    met_X = X[seen].astype(float, copy=False)
    if not (np.ptp(met_X, axis=0) * space.given.scale).any():
        raise InputError(
            "The training rows are all alike in every feature that counts, so no case is nearer than another."
        )
    predictor = predictor.measuring(space.distance)
    if learnt and learnt.bandwidth:
        predictor.set_params(bandwidth=learnt.bandwidth)
    target, met = sources.target.learnt_from(seen)
    trace = Trace(Problem.pose(predictor, recipe, met_X, met, casting, settings.seed))
    # The folds learn afresh, but the same kind of similarity.
    again = partial(
        _without, sources, replace(settings, similarity=space.similarity), Split(train, given, train[:0])
    )
    folds = Folds(again, strata(steady.take(train), recipe), kin, settings.seed)
    return Run(sources, settings, split, space, X, target, trace, folds, relabellings(dataset.corrections))


def _without(sources: Sources, settings: Settings, split: Split, held: Mask) -> Fold:
    again = prepare(sources, settings, Split(split.train[~held], split.given, split.train[held]))
    return Fold(grow(again.trace), again.X[again.test], again.target.take(again.test), again.space.given)
