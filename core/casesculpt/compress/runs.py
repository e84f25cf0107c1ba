"""The one entry: split, encode, build the distance and compress. Every front end calls it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.compress.edits import Edit, corrections_in, relabellings
from casesculpt.compress.partition import Casting, Split, cast, inseparable, split_rows
from casesculpt.compress.problem import Problem
from casesculpt.compress.recipes import recipe_for
from casesculpt.compress.settings import Settings
from casesculpt.compress.stopping import StopChoice, require_stop
from casesculpt.compress.trace import Trace
from casesculpt.data.dataset import Dataset
from casesculpt.data.sources import Sources
from casesculpt.errors import InputError
from casesculpt.maps.projection import Projection
from casesculpt.predictors.base import Predictor
from casesculpt.predictors.registry import make_predictor
from casesculpt.space.distance import Distance
from casesculpt.space.encoding import Encoding
from casesculpt.space.views import View

FEWEST_ROWS = 3


@dataclass(frozen=True, eq=False)
class Run:
    """An immutable snapshot of a run's inputs, with its trace. Rows are named by their ids.

    X and y cover every row. The trace numbers its cases by their place in `train`. Classes that
    occur only in test rows come last in `classes`, and the model does not know them.
    """

    sources: Sources
    settings: Settings
    split: Split
    encoding: Encoding
    X: Floats
    y: Ints
    classes: Array
    distance: Distance
    trace: Trace
    edits: tuple[Edit, ...] = ()

    @property
    def dataset(self) -> Dataset:
        return self.sources.main

    @cached_property
    def corrected(self) -> Sources:
        """The data with every class that was changed by hand: what exports write."""
        return self.sources.corrected(corrections_in(self.edits))

    @property
    def train(self) -> Ints:
        return self.split.train

    @property
    def test(self) -> Ints:
        return self.split.test

    @property
    def problem(self) -> Problem:
        return self.trace.eras[0].problem

    @cached_property
    def cases(self) -> Ints:
        """The ids of CB0."""
        return self.train[self.problem.cases.initial]

    @cached_property
    def references(self) -> Ints:
        return np.concatenate([self.train, self.split.given])[self.problem.references]

    @cached_property
    def case_of(self) -> Ints:
        """For each row id, its number in the trace; −1 if it is not in CB0."""
        places = np.full(len(self.y), -1)
        places[self.cases] = np.flatnonzero(self.problem.cases.initial)
        return places

    @property
    def feature_names(self) -> list[str]:
        return ["Across the view", "Up the view"] if self.settings.learn_in else self.dataset.feature_names

    @property
    def choice(self) -> StopChoice:
        return self.trace.choose(self.settings.stop)

    @property
    def step(self) -> int:
        """The step that the stop rule picks."""
        return self.choice.step

    def kept(self, step: int | None = None) -> Ints:
        """The ids of the cases kept at a step, by default the chosen one."""
        return self.train[self.trace.alive(self.step if step is None else step)]

    def labels(self, step: int) -> Ints:
        """Every row's class code at a step, changes by hand included."""
        y = self.y.copy()
        y[self.train] = self.trace.era(step).problem.cases.y
        return y

    def model(self, step: int | None = None) -> Predictor:
        """The predictor on the cases kept at a step. It takes rows encoded like `X`."""
        step = self.step if step is None else step
        return self.trace.era(step).problem.predictor.keeping(self.trace.alive(step))

    def predict(self, other: Dataset | str | PathLike[str], step: int | None = None) -> Array:
        """Classes for every row of a data set or a file, whose columns are matched by name."""
        if self.settings.learn_in:
            raise InputError(
                "A model learnt in the 2D view cannot place new rows. Turn that option off first."
            )
        return self.model(step).predict(self.encoding(self.dataset.read_like(other).values))

    def project(self, view: View, xy: Floats | None = None) -> Projection:
        return Projection.fit(
            view, self.X, self.y, self.train, self.distance, self.feature_names, self.settings.seed, xy
        )

    def edited(self, *edits: Edit) -> "Run":
        """This run with more edits, whose rows are ids. Call `finish` to go on from there."""
        for edit in edits:
            for row in edit.rows:
                if not 0 <= row < len(self.y):
                    raise InputError(f"There is no row with id {row}.")
                if not self._allows(edit.action, row):
                    role = "a test row" if row in self.test else "not one of the cases"
                    raise InputError(f"{self.sources.label(row)} is {role}, so it cannot be edited.")
        return self.edited_where_possible(*edits)

    def edited_where_possible(self, *edits: Edit) -> "Run":
        """The same for edits made under other settings: rows that are no longer cases are passed over."""
        corrections, log, last_relabelling = corrections_in(self.edits), list(self.edits), None
        for edit in edits:
            if edit.action == "relabel":
                if str(edit.label) not in self.classes:
                    raise InputError(f"{edit.label!r} is not one of the classes.")
                if all(self._class_of(row, corrections) == str(edit.label) for row in edit.rows):
                    continue
                corrections, last_relabelling = corrections | corrections_in([edit]), len(log)
            log.append(edit)
        current, done = self, len(self.edits)
        if last_relabelling is not None:
            places = self.X if self.settings.learn_in else None
            current, done = (
                prepare(self.sources.corrected(corrections), self.settings, self.split, None, places),
                0,
            )
        trace = current.trace
        for place, edit in enumerate(log[done:], done):
            if edit.action != "relabel":
                step, cases = edit.step, current.case_of[list(current.where_possible(edit).rows)]
                if place < (last_relabelling or 0):  # It was made on another run, which may have been longer.
                    step = min(step, max(trace.grow(until=step).steps - trace.finished, 0))
                trace = trace.edited(Edit(edit.action, cases, step))
        return replace(current, trace=trace, edits=tuple(log))

    def where_possible(self, edit: Edit) -> Edit:
        rows = [row for row in edit.rows if self._allows(edit.action, row)]
        return Edit(edit.action, rows, edit.step, edit.label)

    def _allows(self, action: str, row: int) -> bool:
        """Any row of the table that has a class can be relabelled. The other edits are for cases."""
        if action == "relabel":
            return row < len(self.dataset) and self.y[row] >= 0
        return self.case_of[row] >= 0

    def _class_of(self, row: int, corrections: dict[int, str]) -> str:
        data = self.dataset.as_read
        return corrections.get(row, str(data.classes[data.codes[row]]))

    def finish(self) -> Self:
        self.trace.grow()
        return self


def run(
    dataset: Dataset,
    settings: Settings | None = None,
    edits: Iterable[Edit] = (),
    reference: Dataset | None = None,
    test: Dataset | None = None,
) -> Run:
    """Compress a data set. `reference` and `test` are other tables, whose columns are matched by name."""
    return prepare(Sources(dataset, reference, test), settings or Settings()).edited(*edits).finish()


def prepare(
    sources: Sources,
    settings: Settings,
    split: Split | None = None,
    casting: Casting | None = None,
    places: Floats | None = None,
) -> Run:
    """A run that has not started. A saved one brings its split, casting, and any places it learnt from."""
    dataset = sources.main
    dataset.require_features()
    dataset.require_classes()
    if settings.stop is not None:
        require_stop(settings.stop)
    split = split or split_rows(sources, settings)
    train, seen = split.train, np.concatenate([split.train, split.given])
    if len(train) < min(FEWEST_ROWS, settings.sample or FEWEST_ROWS):
        raise InputError(f"Only {len(train)} rows are left to learn from; at least {FEWEST_ROWS} are needed.")

    as_paper = settings.protocol == "paper"
    encoding = Encoding.fit(sources.values[train], dataset.categorical & (not as_paper))
    X = encoding(sources.values)
    if settings.weights is not None and len(settings.weights) != X.shape[1]:
        raise InputError(f"There are {X.shape[1]} features, but {len(settings.weights)} weights.")
    weights = None if settings.weights is None else np.array(settings.weights)
    distance = Distance.fit(
        X[seen if as_paper else train], settings.distance, settings.scaling, encoding.levels, weights
    )
    spans = np.ptp(X[seen], axis=0) * distance.scale
    if not spans.any():
        raise InputError(
            "The training rows are all alike in every feature that counts, so no case is nearer than another."
        )

    is_known = np.isin(np.arange(len(sources.classes)), sources.codes[seen])
    known_first = np.argsort(~is_known, kind="stable")
    classes, y = sources.classes[known_first], np.append(np.argsort(known_first), -1)[sources.codes]
    if settings.learn_in:
        view = Projection.fit(  # By the classes as read, so that correcting one moves no mark.
            settings.learn_in,
            X,
            sources.as_read.codes,
            train,
            distance,
            dataset.feature_names,
            settings.seed,
            places,
        )
        X = view.xy if places is not None else view.xy / view.units
        distance = Distance.fit(X[train])

    predictor = make_predictor(settings.predictor, settings.k, distance=distance)
    recipe = recipe_for(settings.recipe, predictor, settings.margin)
    if casting is None:
        kin = inseparable(sources, recipe)
        strata = sources.as_read.codes[seen]
        casting = cast(
            predictor, recipe, strata, len(train), settings.seed, None if kin is None else kin[train]
        )
    problem = Problem.pose(
        predictor, recipe, X[seen], y[seen], classes[: is_known.sum()], casting, settings.seed
    )
    edits = relabellings(dataset.corrections)
    return Run(sources, settings, split, encoding, X, y, classes, distance, Trace(problem), edits)
