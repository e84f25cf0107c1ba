"""What a user is told beside a result: notes on the run, its timing, and a summary as plain data."""

import time
from typing import Any

import numpy as np

from casesculpt.compress.evaluation import Evaluation
from casesculpt.compress.runs import Run
from casesculpt.predictors.knn import KNN

_ROWS_TO_TIME = 500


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
    if (labelled := int(run.sources.target.known.sum())) > len(used):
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
    if run.space.note:
        notes.append(run.space.note)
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
    evaluation = Evaluation.at(run, step)
    columns = {
        "cases": evaluation.cases,
        "kept": evaluation.kept,
        "test_rows": evaluation.test.counts(),
        "test_right_before": evaluation.test.counts(evaluation.before),
        "test_right_after": evaluation.test.counts(evaluation.after),
    }
    return {
        "data": run.dataset.name,
        "target": run.dataset.target_column,
        "predictor": run.settings.predictor,
        "k": k_at(run, step),
        "step": step,
        **{name: int(counts.sum()) for name, counts in columns.items()},
        "test_accuracy_before": evaluation.accuracy(evaluation.before),
        "test_accuracy_after": evaluation.accuracy(evaluation.after),
        "balanced_accuracy_before": evaluation.balanced_accuracy(evaluation.before),
        "balanced_accuracy_after": evaluation.balanced_accuracy(evaluation.after),
        "within_noise": evaluation.within_noise,
        "change_interval": evaluation.change and [evaluation.change.low, evaluation.change.high],
        "test_groups": evaluation.change and evaluation.change.units,
        "reference_cases": len(run.references),
        "headline": evaluation.headline,
        "classes": {
            str(label): {name: int(counts[code]) for name, counts in columns.items()}
            for code, label in enumerate(run.target.labels)
        },
        "kept_rows": (run.kept(step) + 1).tolist(),
        "notes": all_notes(run),
    }
