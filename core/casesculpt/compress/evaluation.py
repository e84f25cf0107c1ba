"""The truth about a step: what was kept, and how the test rows fare before and after."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.compress.captions import brief
from casesculpt.compress.runs import Run
from casesculpt.data.change import Change
from casesculpt.predictors.base import Predictor, State
from casesculpt.predictors.knn import KNN
from casesculpt.work import checkpoint

_POINTS_WORTH_TELLING = 0.03
_ROWS_TO_TIME = 500


class Follower:
    """A state over fixed queries that follows a run from step to step, through any change of labels."""

    def __init__(self, run: Run, queries: Floats) -> None:
        self._run, self._queries = run, queries
        self._state: State | None = None

    def predictions(self, step: int) -> Ints:
        if not len(self._queries):
            return np.empty(0, int)
        predictor, alive = self._run.trace.era(step).problem.predictor, self._run.trace.alive(step)
        if self._state is None or self._state.predictor is not predictor:
            self._state = predictor.state(self._queries, alive=alive)
        elif not np.array_equal(self._state.alive, alive):
            self._state.move_to(alive)
        return self._state.predictions()


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Counts are by class code. `before` and `after` say which test rows are predicted right."""

    cases: Ints
    kept: Ints
    test_y: Ints
    before: Mask
    after: Mask
    test_groups: Ints | None

    @classmethod
    def of(cls, run: Run, step: int, before: Ints, after: Ints) -> Self:
        """`before` and `after` are the class codes predicted for the test rows."""
        y, truth = run.trace.era(step).problem.cases.y, run.y[run.test]
        count = len(run.classes)
        cases, kept = (np.bincount(y[run.trace.alive(s)], minlength=count) for s in (0, step))
        groups = None if (kin := run.sources.kin) is None else kin[run.test]
        return cls(cases, kept, truth, before == truth, after == truth, groups)

    @classmethod
    def at(cls, run: Run, step: int | None = None) -> Self:
        step = run.step if step is None else step
        codes = [predicted_codes(run.model(s), run.X[run.test]) for s in (0, step)]
        return cls.of(run, step, *codes)

    def by_class(self, right: Mask | None = None) -> Ints:
        """Test rows of each class, or those of them that are right."""
        return np.bincount(self.test_y if right is None else self.test_y[right], minlength=len(self.cases))

    def accuracy(self, right: Mask) -> float | None:
        return float(right.mean()) if len(right) else None

    def balanced_accuracy(self, right: Mask) -> float | None:
        rows = self.by_class()
        return float((self.by_class(right)[rows > 0] / rows[rows > 0]).mean()) if len(right) else None

    @cached_property
    def change(self) -> Change | None:
        return Change.between(self.before, self.after, self.test_groups) if len(self.test_y) else None

    @property
    def within_noise(self) -> bool:
        return self.change is None or self.change.within_noise

    @property
    def headline(self) -> str:
        judged = f" ({self.verdict}: {self.change_text})" if self.verdict else ""
        return " · ".join(filter(None, [self.kept_text, self.test_text + judged, self.balanced_text]))

    @property
    def kept_text(self) -> str:
        return f"{self.kept.sum():,} of {self.cases.sum():,} cases kept"

    @property
    def is_untouched(self) -> bool:
        return np.array_equal(self.cases, self.kept) and np.array_equal(self.before, self.after)

    @property
    def test_text(self) -> str:
        if self.change is None:
            return "no test rows, so accuracy is unchecked"
        right = f"{self.before.sum():,}" + ("" if self.is_untouched else f" → {self.after.sum():,}")
        return f"test rows right: {right} of {len(self.test_y):,}"

    @property
    def verdict(self) -> str:
        if self.change is None or self.is_untouched:
            return ""
        is_trade = self.change.high < 0 < self._balanced[1] - self._balanced[0]
        return self.change.verdict + (", traded for rarer classes" if is_trade else "")

    @cached_property
    def _balanced(self) -> tuple[float, float]:
        return self.balanced_accuracy(self.before) or 0.0, self.balanced_accuracy(self.after) or 0.0

    @property
    def change_text(self) -> str:
        if self.change is None:
            return ""
        units, rows = self.change.units, len(self.test_y)
        counted = f", counting {units:,} group{'s' if units > 1 else ''}" if units < 0.9 * rows else ""
        return f"{self.change.text}{counted}"

    def guessing_text(self, classes: Array) -> str:
        commonest = self.cases.argmax()
        return f"Always guessing {brief(classes[commonest])} gets {self.by_class()[commonest]:,} right"

    @property
    def balanced_text(self) -> str:
        """Only where it tells another story than the plain accuracy does."""
        if (change := self.change) is None:
            return ""
        before, after = self._balanced
        is_trade = (after - before) * change.estimate < 0 and not change.within_noise
        if not is_trade and abs(after - before - change.estimate) < _POINTS_WORTH_TELLING:
            return ""
        return f"balanced over the classes: {before:.0%} → {after:.0%}"


def predicted_codes(model: Predictor, X: Floats) -> Ints:
    if not len(X):
        return np.empty(0, int)
    order = np.argsort(model.classes_)
    return order[np.searchsorted(model.classes_, model.predict(X), sorter=order)]


def accuracy_on_test_rows(run: Run, most_points: int | None = None) -> tuple[Ints, Floats]:
    """Steps, and the test accuracy at each. Picking a step by this curve spoils it."""
    last = run.trace.steps
    steps = np.unique(np.linspace(0, last, min(most_points or last + 1, last + 1)).round().astype(int))
    follower, accuracy = Follower(run, run.X[run.test]), []
    for step in steps:
        checkpoint()
        accuracy.append((follower.predictions(step) == run.y[run.test]).mean())
    return steps, np.array(accuracy)


def prediction_seconds(run: Run, step: int) -> float:
    """The time to predict one row from a step's cases, measured on a batch."""
    rows, model = run.X[(run.test if len(run.test) else run.train)[:_ROWS_TO_TIME]], run.model(step)
    model.predict(rows[:1])  # Indexing or fitting the cases happens once, and is not prediction.
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.05:
        started = time.perf_counter()
        model.predict(rows)
        times.append(time.perf_counter() - started)
    return min(times) / len(rows)


def time_text(run: Run, step: int) -> str:
    before, after = (f"{1e6 * prediction_seconds(run, s):,.1f}" for s in (0, step))
    return f"Time to predict a row: {before} µs with every case, {after} µs with those kept."


def k_at(run: Run, step: int) -> int | None:
    predictor = run.problem.predictor
    return predictor.k_for(int(run.trace.sizes[step])) if isinstance(predictor, KNN) else None


def all_notes(run: Run) -> list[str]:
    """What bears on the score comes first."""
    cautions = run.dataset.cautions
    return [*cautions, *notes_on(run), *(note for note in run.sources.notes if note not in cautions)]


def notes_on(run: Run) -> list[str]:
    """What the user should know about how the run was set up."""
    problem, notes = run.problem, []
    used = np.concatenate(run.split)
    if (labelled := int((run.sources.codes >= 0).sum())) > len(used):
        notes.append(f"A stratified sample is in use: {len(used):,} of {labelled:,} rows.")
    if aside := len(run.train) - len(run.cases):
        notes.append(f"{aside:,} training rows are set aside as the reference set.")
    if problem.reference_pool > len(problem.references):
        notes.append(
            f"The reference set is a sample: {len(problem.references):,} of {problem.reference_pool:,} rows."
        )
    notes += _notes_on_test_rows(run)
    if problem.predictor.local and run.settings.k >= len(run.cases):
        notes.append(
            f"k is {run.settings.k}, but there are only {len(run.cases)} cases, so all of them vote."
        )
    if run.trace.finished and (k := k_at(run, run.step)) not in (None, run.settings.k):
        notes.append(f"At the chosen step k is {k}. Use that k with the kept rows.")
    if problem.recipe.family == "recommended" and not problem.recipe.guards_accuracy:
        notes.append("This run has an earlier form of the recommended recipe, which may stop too late.")
    if run.settings.learn_in:
        notes.append("The model learns from the 2D view only, not from the full features.")
    return notes


def _notes_on_test_rows(run: Run) -> list[str]:
    sources, notes, seen = run.sources, [], np.concatenate([run.train, run.split.given])
    for relation, codes in (("a copy", sources.copies), ("a row of their group", sources.groups)):
        if codes is not None and (shared := np.isin(codes[run.test], codes[seen]).sum()):
            notes.append(
                f"{shared:,} test rows have {relation} among the training rows, which flatters the score."
            )
    if not notes and sources.copies is not None and len(run.test):
        notes.append("A row and its copies stay on one side of the test split.")
    has_much_kin = sources.main.kin is not None and sources.main.kin.max() < 0.9 * len(sources.main)
    if has_much_kin and run.problem.cases.kin is None and run.problem.cases.initial.all():
        notes.append(
            "Here copies and groups vouch for each other as reference cases, so trust only the test rows."
        )
    if sources.kin is not None and run.settings.test_share and not len(run.test):
        notes.append("No group can be held out for testing, since each holds too much of its class.")
    if corrected := np.isin(run.test, list(run.dataset.corrections)).sum():
        notes.append(f"{corrected:,} of the test rows are scored by a class that you changed.")
    return notes


def summary(run: Run, step: int | None = None) -> dict[str, Any]:
    """A step's result as plain data."""
    step = run.step if step is None else step
    outcome = Evaluation.at(run, step)
    columns = {
        "cases": outcome.cases,
        "kept": outcome.kept,
        "test_rows": outcome.by_class(),
        "test_right_before": outcome.by_class(outcome.before),
        "test_right_after": outcome.by_class(outcome.after),
    }
    return {
        "data": run.dataset.name,
        "target": run.dataset.target,
        "predictor": run.settings.predictor,
        "k": k_at(run, step),
        "step": step,
        **{name: int(counts.sum()) for name, counts in columns.items()},
        "test_accuracy_before": outcome.accuracy(outcome.before),
        "test_accuracy_after": outcome.accuracy(outcome.after),
        "balanced_accuracy_before": outcome.balanced_accuracy(outcome.before),
        "balanced_accuracy_after": outcome.balanced_accuracy(outcome.after),
        "within_noise": outcome.within_noise,
        "change_interval": outcome.change and [outcome.change.low, outcome.change.high],
        "test_groups": outcome.change and outcome.change.units,
        "reference_cases": len(run.references),
        "headline": outcome.headline,
        "classes": {
            str(label): {name: int(counts[code]) for name, counts in columns.items()}
            for code, label in enumerate(run.classes)
        },
        "kept_rows": (run.kept(step) + 1).tolist(),
        "notes": all_notes(run),
    }
