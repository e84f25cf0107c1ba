"""What a user is told beside a result: notes on the run, its timing, and a summary as plain data."""

import time
from typing import Any

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.compress.case_base import merits_along
from casesculpt.compress.checking import Check
from casesculpt.compress.evaluation import ErrorEvaluation, Evaluation
from casesculpt.compress.runs import Run
from casesculpt.compress.stopping import WITH_FOLDS
from casesculpt.predictors.knn import KNN
from casesculpt.predictors.local import LocalPredictor
from casesculpt.predictors.registry import TAKE_K
from casesculpt.space.encoders.pretrained import Pretrained
from casesculpt.space.registry import SPACES
from casesculpt.words import count, figure, listed

_ROWS_TO_TIME, _POOR = 500, 0.75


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
    """A timing of microseconds is mostly noise, so only a clear gain is stated, and roughly."""
    gain = prediction_seconds(run, 0) / prediction_seconds(run, step)
    if gain < 2:
        return "Predicting is not clearly faster with the kept cases, on this computer."
    rounded = float(f"{gain:.1g}")
    return f"Predicting is roughly {rounded:,.0f} times as fast with the kept cases, on this computer."


def accuracy_on_test_rows(run: Run, most_points: int | None = None) -> tuple[Ints, Floats]:
    """Steps, and the test accuracy or error at each. Picking a step by this curve spoils it."""
    last = run.trace.steps
    steps = np.unique(np.linspace(0, last, min(most_points or last + 1, last + 1)).round().astype(int))
    merits = merits_along(map(run.trace.at, steps), run.X[run.test], run.target.take(run.test))
    return steps, run.target.shown(merits.mean(axis=1))


def k_at(run: Run, step: int) -> int | None:
    predictor = run.problem.predictor
    return predictor.k_for(int(run.trace.sizes[step])) if isinstance(predictor, LocalPredictor) else None


def setting_text(run: Run) -> str:
    setting = run.settings.describe(run.space, k_at(run, 0))
    return f"EnergyCompress for {setting}, {run.problem.recipe.family} recipe"


def suited_for(run: Run, step: int | None = None) -> str:
    """Wherever rows leave."""
    setting = run.settings.describe(run.space, k_at(run, run.step if step is None else step))
    if run.space.similarity == "given" and not run.problem.predictor.graded:
        return f"The kept rows are chosen for {setting}."
    return f"The kept rows are chosen for {setting}, and may not suit another. A saved model has both."


def ranked_features(run: Run) -> list[tuple[str, float]]:
    """From the feature that counts most. The most that is learnt is 1."""
    if (
        run.settings.learn_in
        or "importance" not in run.space.learnt
        or len(run.space.weights) == len(run.space.blocks) == 1
    ):
        return []
    importance = run.space.importance
    return [(run.space.axes[at].name, float(importance[at])) for at in np.argsort(-importance, kind="stable")]


def findings(run: Run) -> list[str]:
    """What was learnt, and how the chosen step did out of fold."""
    lines = [f"Compared: {run.settings.space.text(run.space)}."] if run.space.blocks else []
    if ranked := ranked_features(run):
        ignored = sum(not importance for _, importance in ranked)
        most = listed([name for name, importance in ranked[:3] if importance])
        rest = f"; {ignored:,} of the {len(ranked):,} features are ignored" if ignored else ""
        lines.append(
            f"Similarity: {SPACES[run.space.similarity].label.lower()}. Most weight goes to {most}{rest}."
        )
    if (figures := out_of_fold(run, run.step)) and run.problem.is_numeric:
        lines.append(
            "Out of fold, the error is {kept} at this size, {all_cases} with all cases, {plain_knn} for "
            "plain 7-NN on all, and {mean} for the mean.".format(
                **{name: figure(each) for name, each in figures.items()}
            )
        )
    elif figures:
        lines.append(
            "Out of fold: {kept:.1%} right at this size, {all_cases:.1%} with all cases, {plain_knn:.1%} for "
            "plain 7-NN on all, {commonest_class:.1%} for the commonest class.".format(**figures)
        )
    return lines


def out_of_fold(run: Run, step: int) -> dict[str, float] | None:
    if (check := run.folds.found) is None:
        return None
    share = run.trace.sizes[step] / len(run.cases)
    merits = {
        "kept": np.interp(-share, -check.shares, check.smooth(check.accuracy)),
        "all_cases": check.accuracy[0],
        "plain_knn": check.plain_knn,
        "mean" if run.problem.is_numeric else "commonest_class": check.commonest,
    }
    return {name: float(run.target.shown(each)) for name, each in merits.items()} | {"rows": check.rows}


def all_notes(run: Run) -> list[str]:
    """What bears on the score comes first."""
    cautions = run.dataset.cautions
    return [*cautions, *notes_on(run), *(note for note in run.sources.notes if note not in cautions)]


def notes_on(run: Run) -> list[str]:
    """What the user should know about how the run was set up."""
    problem, notes = run.problem, []
    used = np.concatenate(run.split.among(run.target.known))
    if (labelled := int(run.sources.target.known.sum())) > len(used):
        notes.append(f"A stratified sample is in use: {len(used):,} of {labelled:,} rows.")
    if aside := len(run.train) - len(run.cases):
        notes.append(f"{aside:,} training rows are set aside as the reference set.")
    if (pool := problem.casting.reference_pool) > len(problem.references):
        notes.append(f"The reference set is a sample: {len(problem.references):,} of {pool:,} rows.")
    notes += _notes_on_test_rows(run)
    if changed := int(run.dataset.as_reviewed.is_changed.sum()):
        notes.append(f"This run has the review's changes to {count(changed, 'row')}.")
    if doubted := len(problem.doubted):
        what = (
            "Wild values, far from all others and from their neighbours',"
            if problem.is_numeric
            else "Doubtful labels"
        )
        notes.append(f"{what} go first, and judge no other case: {count(doubted, 'case')} here.")
    if isinstance(problem.predictor, KNN) and run.settings.k >= len(run.cases):
        notes.append(
            f"k is {run.settings.k}, but there are only {len(run.cases)} cases, so all of them vote."
        )
    if run.is_decided and run.settings.predictor in TAKE_K and (k := k_at(run, run.step)) != run.settings.k:
        notes.append(f"At the chosen step k is {k}. Use that k with the kept rows.")
    if problem.recipe.family == "recommended" and not (problem.recipe.guards_accuracy or problem.is_numeric):
        notes.append("This run has an earlier form of the recommended recipe, which may stop too late.")
    if run.space.similarity != "given":
        notes.append("The similarity was learnt from every training row, so part of the accuracy is its own.")
    if run.folds.is_done and run.folds.found is None and run.rule in WITH_FOLDS:
        notes.append("There are too few independent rows for folds, so the stop is not checked.")
    notes += _notes_on_encoders(run)
    if run.space.note:
        notes.append(run.space.note)
    return notes


def _notes_on_encoders(run: Run) -> list[str]:
    check, kinds = run.folds.found, {parts[0].kind for parts in run.dataset.media.values()} - {"vector"}
    is_plain = not any(isinstance(block.encoder, Pretrained) for block in run.space.blocks)
    if not (kinds and is_plain and check and _skill(run, check) < _POOR):
        return []
    plain, better = ("Spelling", "meaning") if "text" in kinds else ("Pixels", "subject")
    return [
        f"{plain} may not be enough here. A pretrained model compares by {better} (--encoder pretrained)."
    ]


def _skill(run: Run, check: Check) -> float:
    """The accuracy, or the share of the variance that is explained."""
    return 1 - check.accuracy[0] / (check.commonest or -1) if run.problem.is_numeric else check.accuracy[0]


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
    return notes


def summary(run: Run, step: int | None = None) -> dict[str, Any]:
    """A step's result as plain data."""
    step = run.step if step is None else step
    evaluation = run.evaluation(step)
    counts = {"cases": evaluation.cases, "kept": evaluation.kept, "test_rows": evaluation.test.counts()}
    columns = counts | {f"test_{evaluation.noun}_{when}": each for when, each in evaluation.by_group.items()}
    return {
        "data": run.dataset.name,
        "target": run.dataset.target_column,
        "outcome": run.dataset.outcome,
        "predictor": run.settings.predictor,
        "k": k_at(run, step),
        "similarity": run.space.similarity,
        "scaling": run.settings.scaling,
        "encoded": run.space.encoded or None,
        "feature_importance": dict(ranked_features(run)),
        "out_of_fold": out_of_fold(run, step),
        "step": step,
        **{name: int(each.sum()) for name, each in counts.items()},
        **_test_figures(evaluation),
        "test_rows_corrected": evaluation.changed,
        "doubted_cases": len(run.problem.doubted),
        "within_noise": evaluation.within_noise,
        "change_interval": evaluation.interval,
        "test_groups": evaluation.change and evaluation.change.units,
        "reference_cases": len(run.references),
        "headline": evaluation.headline,
        "ranges" if run.problem.is_numeric else "classes": {
            group: {name: None if np.isnan(each[at]) else each[at].item() for name, each in columns.items()}
            for at, group in enumerate(run.target.group_names)
        },
        "kept_rows": (run.kept(step) + 1).tolist(),
        "notes": all_notes(run),
    }


def _test_figures(evaluation: Evaluation) -> dict[str, float | None]:
    if isinstance(evaluation, ErrorEvaluation):
        names = "test_error_before", "test_error_after", "test_error_of_the_mean"
        return dict(zip(names, evaluation.errors, strict=True)) if evaluation.change else dict.fromkeys(names)
    measures = {
        "test_right": lambda right: int(right.sum()),
        "test_accuracy": evaluation.accuracy,
        "balanced_accuracy": evaluation.balanced_accuracy,
    }
    return {
        f"{name}_{when}": measure(getattr(evaluation, when))  # type: ignore[operator]
        for name, measure in measures.items()
        for when in ("before", "after")
    }


def group_lines(run: Run) -> list[str]:
    """The result for each class or range."""
    found, lines = run.evaluation(), []
    tested, results = found.test.counts(), zip(*found.by_group.values(), strict=True)
    for name, kept, cases, rows, (before, after) in zip(
        run.target.group_names, found.kept, found.cases, tested, results, strict=True
    ):
        result = f"; test rows right: {before:,} → {after:,} of {rows:,}"
        if run.problem.is_numeric:
            result = f"; error {figure(before)} → {figure(after)} on {count(rows, 'test row')}"
        lines.append(f"{name}: {kept:,} of {cases:,} kept{result if rows else ''}")
    return lines
