"""The truth about a step: what was kept, and how the test rows fare before and after."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import bdtr

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.compress.runs import Run
from casesculpt.predictors.base import Predictor, State
from casesculpt.predictors.knn import KNN
from casesculpt.work import checkpoint

_SIGNIFICANCE = 0.05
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
        return self._state.scores().argmin(axis=1)


@dataclass(frozen=True, eq=False)
class Outcome:
    """Counts are by class code. `before` and `after` say which test rows are predicted right."""

    cases: Ints
    kept: Ints
    test_y: Ints
    before: Mask
    after: Mask

    @classmethod
    def of(cls, run: Run, step: int, before: Ints, after: Ints) -> Self:
        """`before` and `after` are the class codes predicted for the test rows."""
        y, truth = run.trace.era(step).problem.cases.y, run.y[run.test]
        count = len(run.classes)
        cases, kept = (np.bincount(y[run.trace.alive(s)], minlength=count) for s in (0, step))
        return cls(cases, kept, truth, before == truth, after == truth)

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
    def within_noise(self) -> bool:
        """By McNemar's exact test on the rows that changed."""
        gained, lost = int((self.after & ~self.before).sum()), int((self.before & ~self.after).sum())
        return gained == lost or 2 * bdtr(min(gained, lost), gained + lost, 0.5) >= _SIGNIFICANCE

    @property
    def headline(self) -> str:
        return f"{self.kept_text} · {self.test_text}" + (f" ({self.verdict})" if self.verdict else "")

    @property
    def kept_text(self) -> str:
        return f"{self.kept.sum():,} of {self.cases.sum():,} cases kept"

    @property
    def test_text(self) -> str:
        if not len(self.test_y):
            return "no test rows, so accuracy is unchecked"
        if np.array_equal(self.cases, self.kept) and np.array_equal(self.before, self.after):
            return f"test rows right: {self.before.sum():,} of {len(self.test_y):,}"
        return f"test rows right: {self.before.sum():,} → {self.after.sum():,} of {len(self.test_y):,}"

    @property
    def verdict(self) -> str:
        change = int(self.after.sum()) - int(self.before.sum())
        if change == 0:
            return ""
        return "within noise" if self.within_noise else "a real gain" if change > 0 else "a real loss"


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
    if problem.predictor.local and run.settings.k >= len(run.cases):
        notes.append(
            f"k is {run.settings.k}, but there are only {len(run.cases)} cases, so all of them vote."
        )
    if run.trace.finished and (k := k_at(run, run.step)) not in (None, run.settings.k):
        notes.append(f"At the chosen step k is {k}. Use that k with the kept rows.")
    if run.settings.learn_in:
        notes.append("The model learns from the 2D view only, not from the full features.")
    return notes


def summary(run: Run, step: int | None = None) -> dict[str, Any]:
    """A step's result as plain data."""
    step = run.step if step is None else step
    outcome = Outcome.at(run, step)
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
        "within_noise": bool(outcome.within_noise),
        "reference_cases": len(run.references),
        "headline": outcome.headline,
        "classes": {
            str(label): {name: int(counts[code]) for name, counts in columns.items()}
            for code, label in enumerate(run.classes)
        },
        "kept_rows": (run.kept(step) + 1).tolist(),
        "notes": [*run.sources.notes, *notes_on(run)],
    }
