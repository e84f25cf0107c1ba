"""The one entry: split, encode, build the distance and compress. Every front end calls it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.compress.edits import Edit
from casesculpt.compress.problem import Problem
from casesculpt.compress.recipes import recipe_for
from casesculpt.compress.settings import Settings
from casesculpt.compress.sources import Sources
from casesculpt.compress.stopping import Choice, require_stop
from casesculpt.compress.trace import Trace
from casesculpt.data.dataset import Dataset
from casesculpt.data.encoding import Encoding
from casesculpt.data.split import held_out, stratified
from casesculpt.distance import Distance
from casesculpt.errors import InputError
from casesculpt.maps.projection import Projection
from casesculpt.maps.views import View
from casesculpt.predictors.base import Predictor
from casesculpt.predictors.registry import make_predictor

FEWEST_ROWS = 3
_TEST_ROWS_FOR_A_SAMPLE = 2000


class Split(NamedTuple):
    """Row ids. `given` rows serve only as reference cases."""

    train: Ints
    given: Ints
    test: Ints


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
    def choice(self) -> Choice:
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

    def predict(self, other: Dataset, step: int | None = None) -> Array:
        """Classes for every row of a table that was read with `dataset.read_like`."""
        if self.settings.learn_in:
            raise InputError(
                "A model learnt in the 2D view cannot place new rows. Turn that option off first."
            )
        return self.model(step).predict(self.encoding(other.values))

    def project(self, view: View, xy: Floats | None = None) -> Projection:
        return Projection.fit(
            view, self.X, self.y, self.train, self.distance, self.feature_names, self.settings.seed, xy
        )

    def edited(self, edit: Edit) -> Self:
        """This run with one more edit, whose rows are ids. Call `finish` to go on from there."""
        for row in edit.rows:
            if not 0 <= row < len(self.y):
                raise InputError(f"There is no row with id {row}.")
            if self.case_of[row] < 0:
                role = "a test row" if row in self.test else "not one of the cases"
                raise InputError(f"{self.sources.label(row)} is {role}, so it cannot be edited.")
        in_trace = Edit(edit.action, self.case_of[list(edit.rows)], edit.step, edit.label)
        return replace(self, trace=self.trace.edited(in_trace), edits=(*self.edits, edit))

    def edited_where_possible(self, edit: Edit) -> Self:
        """The same for an edit made under other settings: rows that are no longer cases are passed over."""
        return replace(self.edited(self.within_cases(edit)), edits=(*self.edits, edit))

    def within_cases(self, edit: Edit) -> Edit:
        return Edit(edit.action, [row for row in edit.rows if self.case_of[row] >= 0], edit.step, edit.label)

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
    """Compress a data set. `reference` and `test` are other tables, read with `dataset.read_like`."""
    current = prepare(Sources(dataset, reference, test), settings or Settings())
    for edit in edits:
        current = current.edited(edit)
    return current.finish()


def prepare(
    sources: Sources,
    settings: Settings,
    split: Split | None = None,
    layout: tuple[Mask, Ints] | None = None,
    places: Floats | None = None,
) -> Run:
    """A run that has not started. A saved one brings its split, layout, and any places it learnt from."""
    dataset = sources.main
    dataset.require_features()
    dataset.require_classes()
    if settings.stop is not None:
        require_stop(settings.stop)
    split = split or _split(sources, settings)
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
        view = Projection.fit(
            settings.learn_in, X, y, train, distance, dataset.feature_names, settings.seed, places
        )
        X = view.xy if places is not None else view.xy / view.units
        distance = Distance.fit(X[train])

    predictor = make_predictor(settings.predictor, settings.k, distance=distance)
    recipe = recipe_for(settings.recipe, predictor, settings.margin)
    known = classes[: is_known.sum()]
    problem = Problem.pose(predictor, recipe, X[seen], y[seen], len(train), known, settings.seed, layout)
    return Run(sources, settings, split, encoding, X, y, classes, distance, Trace(problem))


def _split(sources: Sources, settings: Settings) -> Split:
    rows, codes, seed = sources.labelled(sources.main), sources.codes, settings.seed

    def draw(pool: Ints, size: int, leave_one: bool = False) -> tuple[Ints, Ints]:
        chosen = stratified(codes[pool], size, seed, leave_one) if len(pool) else np.zeros(0, bool)
        return pool[chosen], pool[~chosen]

    if settings.protocol == "paper":
        rows = rows[~np.isnan(sources.values[rows]).any(axis=1)]
        size = min(100, int(0.2 * len(rows)))
        test, rows = draw(rows, size, leave_one=True)
        given, rows = draw(rows, size, leave_one=True)
        return Split(draw(rows, 50)[0], given, test)

    test, groups = sources.labelled(sources.test), sources.main.groups
    if sources.test is None and len(rows):
        is_test = held_out(codes[rows], settings.test_share, seed, None if groups is None else groups[rows])
        rows, test = rows[~is_test], rows[is_test]
    if settings.sample and len(rows) > settings.sample:
        rows, test = draw(rows, settings.sample)[0], draw(test, _TEST_ROWS_FOR_A_SAMPLE)[0]
    return Split(rows, sources.labelled(sources.reference), test)
