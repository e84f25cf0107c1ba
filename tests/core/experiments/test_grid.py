import multiprocessing
import os
import time
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from joblib import parallel_config
from scipy.stats import ttest_rel

from casesculpt import CNNR, KNN, Cancelled, CoAT, InputError, Settings, load, run
from casesculpt.compress.reports import accuracy_on_test_rows
from casesculpt.data.sources import Sources
from casesculpt.experiments import grid, trials
from casesculpt.experiments.design import FIGURE_ONE, Cell, Design
from casesculpt.experiments.gallery import gallery
from casesculpt.experiments.results import Results, band, compare, paired_p
from casesculpt.experiments.tables import summary
from casesculpt.loading import from_arrays
from casesculpt.work import watching

SMALL = Design(predictors=("knn", "coat"), splits=3, seed=5)


@pytest.fixture(scope="module")
def results():
    return compare(["iris", "glass"], SMALL, n_jobs=1)


def test_a_cell_is_the_run_that_compress_would_make(results):
    trial = results.of("knn", 1)[2]
    made = run(load("glass"), Settings(recipe="paper", protocol="paper", seed=7))
    outcome, X, y = made.evaluation(), made.X, made.target.y
    assert (trial.cases, trial.test_rows) == (50, 42)
    assert trial.before.accuracy == outcome.before.mean()
    assert trial.after["ec"][:3] == pytest.approx(
        (outcome.after.mean(), outcome.balanced_accuracy(outcome.after), len(made.kept()) / 50)
    )
    assert trial.curves["ec"].accuracy.tolist() == accuracy_on_test_rows(made)[1][:-1].tolist()
    assert np.array_equal(results.run(trial.cell).finish().kept(), made.kept())

    rival = CNNR(made.space.distance, random_state=7).fit_resample(X[made.cases], y[made.cases])
    assert trial.after["cnnr"].accuracy == KNN(7, made.space.distance).fit(*rival).score(
        X[made.test], y[made.test]
    )
    assert trial.after["random"].kept == trial.after["ec"].kept


def test_the_matrix_predicts_with_the_cases_kept_for_another_predictor(results):
    trial = results.of("knn", 0)[0]
    made = results.run(trial.cell).finish()
    other = CoAT(distance=made.space.distance).fit(made.X[made.kept()], made.target.y[made.kept()])
    assert trial.transfer["coat"] == other.score(made.X[made.test], made.target.y[made.test])
    assert trial.transfer["knn"] == trial.after["ec"].accuracy


def test_the_tables_hold_the_means_and_paired_tests_of_the_runs(results):
    found, runs = summary(results), results.of("coat")
    before, after, enn = np.array([(t.before[0], t.after["ec"][0], t.after["enn"][0]) for t in runs]).T
    ours, rival = (
        next(row for row in found["table3"] if (row["predictor"], row["selector"]) == ("CoAT", name))
        for name in ("EnergyCompress", "ENN")
    )
    assert ours["gain"] == pytest.approx((after - before).mean())
    assert ours["gain_sd"] == pytest.approx((after - before).reshape(2, 3).mean(axis=1).std(ddof=1))
    assert ours["p"] == pytest.approx(ttest_rel(after, before).pvalue) and ours["p_ec"] is None
    assert rival["p_ec"] == pytest.approx(ttest_rel(enn, after).pvalue)
    assert found["matrix"][1]["coat"] == found["table4"][1]["after"] == pytest.approx(after.mean())
    borrowed = [t.transfer["coat"] for t in results.of("knn")]
    assert found["matrix_tests"][0]["coat"] == pytest.approx(ttest_rel(borrowed, after).pvalue)
    best = np.array([t.curves["ec"].accuracy.max() for t in runs])
    assert (best >= after).all()
    assert found["upper_bound"][1]["ec_bound"] == pytest.approx((best - before).mean())
    assert band(runs[:3], "ec").mean[-1] == pytest.approx(before[:3].mean())


def test_paired_tests_without_variation():
    assert paired_p([0, 0, 0]) == 1 and paired_p([0.1, 0.1]) == 0.5 and np.isnan(paired_p([0.3]))


def test_a_long_curve_is_thinned_but_holds_the_chosen_step(monkeypatch):
    monkeypatch.setattr(trials, "_MOST_STEPS_TESTED", 30)
    (trial,) = compare(["wine"], Design("whole", rivals=(), splits=1)).trials
    kept, accuracy, _ = trial.curves["ec"]
    assert len(kept) <= 11 and kept[0] == 1
    assert accuracy[kept == trial.after["ec"].kept].tolist() == [trial.after["ec"].accuracy]


def test_processes_and_other_back_ends_give_the_same_results(results, monkeypatch):
    monkeypatch.setattr(grid, "_SECONDS_TO_JUDGE_BY", 0)
    monkeypatch.setattr(grid, "_SECONDS_WORTH_PROCESSES", 0)
    others, seen, outcomes = set(multiprocessing.active_children()), set(), []
    for outcome in grid.run_grid(results.data, SMALL, n_jobs=2):
        outcomes.append(outcome)
        seen |= set(multiprocessing.active_children()) - others
    assert len(seen) == 2 and not any(child.is_alive() for child in seen)
    assert summary(Results(SMALL, results.data, outcomes)) == summary(results)
    with parallel_config("threading", n_jobs=2):
        assert summary(compare(["iris", "glass"], SMALL)) == summary(results)


def test_cancelling_ends_processes_in_the_middle_of_their_cells():
    others, workers = set(multiprocessing.active_children()), set()

    def cancel_once_started(*_):
        workers.update(set(multiprocessing.active_children()) - others)
        if len(workers) == 2:
            raise Cancelled

    jobs = {Cell(0, split, "knn"): partial(time.sleep, 600) for split in range(6)}
    with pytest.raises(Cancelled), watching(cancel_once_started):
        list(grid.in_processes(jobs, 2))
    assert not any(worker.is_alive() for worker in workers)


def test_a_process_that_dies_loses_only_its_own_cell():
    cells = [Cell(0, split, "knn") for split in range(4)]
    jobs = {cell: partial(SimpleNamespace, cell=cell, cause="") for cell in cells}
    jobs[cells[1]] = partial(os._exit, 1)
    causes = [(outcome.cell, outcome.cause) for outcome in grid.in_processes(jobs, 2)]
    assert sorted((cell.split, "abruptly" in cause) for cell, cause in causes) == [
        (0, False), (1, True), (2, False), (3, False),
    ]  # fmt: skip


def test_a_failed_cell_is_reported_and_loses_no_other(monkeypatch):
    real = trials.selected

    def selected(made, name):
        return 1 / 0 if made.settings.seed == 1 else real(made, name)

    monkeypatch.setattr(trials, "selected", selected)
    found = compare(["pima"], Design("whole", ("knn", "ap"), ("enn",), splits=3), n_jobs=1)
    assert [trial.cell for trial in found.trials] == [Cell(0, 0, "knn"), Cell(0, 2, "knn")]
    assert "1 of 3 splits failed: ZeroDivisionError" in found.notes[0]
    assert "at most 150 cases" in found.notes[1] and "--sample 150" in found.notes[1]
    assert summary(found)["table4"][1]["after"] is None


def test_everyday_use_caps_the_cases_and_counts_only_larger_sets_and_complete_rows():
    tiny = from_arrays(np.arange(100.0)[:, None], np.arange(100) % 2, name="tiny")
    design = Design("everyday", ("knn", "coat"), (), splits=1)
    found = compare([load("blobs", size=1000), tiny, "hepatitis"], design, n_jobs=1)
    assert found.names == ["Blobs", "Hepatitis"] and "100 rows or fewer: tiny" in found.notes[0]
    assert [(t.cases, t.test_rows) for t in found.trials] == [(600, 250), (120, 250), (60, 20), (60, 20)]
    made = found.run(found.trials[2].cell)
    assert not np.isnan(made.dataset.values[np.concatenate(made.split)]).any()
    assert compare([tiny], design).names == ["tiny"]


@pytest.mark.parametrize(
    "change", [{"protocol": "x"}, {"predictors": ("x",)}, {"rivals": ("x",)}, {"splits": -1}, {"stop": "x"}]
)
def test_a_bad_design_is_refused_before_any_work(change):
    with pytest.raises(InputError, match=r"Unknown|splits"):
        compare(["iris"], Design(**change))


@pytest.mark.parametrize("predictor", ["knn", "coat", "svm-rbf"])
def test_a_rival_that_keeps_nothing_leaves_all_classes_tied(predictor):
    data = from_arrays(np.arange(16.0)[:, None], np.arange(16) % 8)
    design = Design("whole", (predictor,), ("enn",), splits=1, recipe="paper")
    (trial,) = compare([data], design).trials
    *_, last = gallery(Sources(data), [design.settings(predictor)], ["enn"])
    assert trial.after["enn"].kept == 0 == last.panels[1].selection.kept.sum()
    assert not last.panels[1].selection.field.winner.any()


def test_figure_one_has_the_papers_accuracies():
    *_, last = gallery(Sources(load("iris")), FIGURE_ONE[:3], ["ec"])
    accuracies = [round(panel.selection.right / panel.selection.judged, 2) for panel in last.panels]
    assert accuracies == [0.95, 0.99, 0.97, 1.0, 0.96, 0.99]
    assert last.panels[-1].selection.kept.sum() == 14
