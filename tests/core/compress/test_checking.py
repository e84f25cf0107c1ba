"""Checked stopping."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from casesculpt import (
    KNN,
    Cancelled,
    Edit,
    EnergyCompress,
    InputError,
    Settings,
    WeightedVote,
    load,
    open_workspace,
    run,
)
from casesculpt.compress import checking
from casesculpt.compress.partition import Split
from casesculpt.compress.runs import prepare
from casesculpt.data.split import folds_holding
from casesculpt.loading import from_arrays
from casesculpt.work import watching
from casesculpt.workspace import Workspace, save_workspace
from tests.conftest import FAULTS
from tests.core.awkward import KINDS, awkward_data


def with_settings(result, **changes):
    return replace(result, settings=replace(result.settings, **changes))


@pytest.mark.parametrize(("predictor", "similarity"), [("knn", "given"), ("vote", "discriminant")])
def test_the_check_is_the_whole_job_done_again_without_each_fold(predictor, similarity):
    result = run(load("wine"), Settings(predictor, similarity=similarity))
    check, data, train = result.folds.found, result.dataset, result.train
    right, plain = np.zeros(len(check.shares)), 0
    for held in folds_holding(result.folds.strata, len(train), 0):
        again = prepare(result.sources, result.settings, Split(train[~held], train[:0], train[held])).finish()
        for place, share in enumerate(check.shares):
            step = len(again.cases) - max(round(share * len(again.cases)), 3)
            right[place] += (again.predict(data, step) == data.y)[again.test].sum()
        knn = prepare(result.sources, Settings(), again.split)
        plain += (knn.predict(data, 0) == data.y)[again.test].sum()
    assert check.rows == len(train) and check.accuracy * check.rows == pytest.approx(right)
    assert (check.plain_knn * check.rows, check.commonest) == pytest.approx((plain, 53 / 133))


@pytest.mark.parametrize("seed", range(6))
def test_folds_cover_the_rows_once_and_keep_kin_together(seed):
    rng = np.random.default_rng(seed)
    y, kin = rng.integers(0, 4, 200), rng.integers(0, 60, 200)
    folds = folds_holding(y, 200, seed, kin)
    assert len(folds) == 5 and (sum(folds) == 1).all()
    assert not any({*kin[fold]} & {*kin[~fold]} for fold in folds)
    assert len(folds_holding(y, 30, seed)) == 1


def test_copies_do_not_vouch_for_each_other_out_of_fold():
    data = load(FAULTS / "copies.csv")
    assert run(data, Settings("vote")).folds.found.accuracy[0] < 0.8
    model = pickle.loads(pickle.dumps(EnergyCompress(WeightedVote(), stop=0.5).fit(data.X, data.y)))
    assert model.trace_.choose("checked").band[1] < 0.8


@pytest.mark.parametrize("predictor", ["vote", "knn", "coat"])
def test_more_tolerance_keeps_fewer_cases_and_holds_out_of_fold(predictor):
    result = run(load("digits"), Settings(predictor, sample=150 if predictor == "coat" else 400, tolerance=0))
    check, sizes = result.folds.found, []
    for points in (0, 1, 3, 10, 100):
        sizes.append(len(with_settings(result, tolerance=points).kept()))
        at = np.abs(check.shares * len(result.cases) - sizes[-1]).argmin()
        assert check.smooth(check.accuracy)[at] >= check.accuracy[0] - points / 100 - 1e-9
    assert sizes == sorted(sizes, reverse=True) and sizes[0] > sizes[-1] == 10


@pytest.mark.parametrize(
    ("changes", "cause"), [({"tolerance": -1}, "from 0 to 100"), ({"tolerance": 1, "stop": 9}, "only one")]
)
def test_a_tolerance_that_makes_no_sense_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        run(load("iris"), Settings(**changes))


def test_the_guard_holds_knn_back_where_it_would_lose():
    rng = np.random.default_rng(0)
    centres, y = rng.normal(size=(120, 8)), np.arange(6000) % 120
    X, y = centres[y] + rng.normal(0, 0.45, (6000, 8)), y % 24
    guarded, bare = (EnergyCompress(stop=stop).fit(X[:1200], y[:1200]) for stop in (None, "one_se"))
    assert guarded.step_ < bare.step_ and guarded.trace_.order.tolist() == bare.trace_.order.tolist()
    assert guarded.score(X[1200:], y[1200:]) > bare.score(X[1200:], y[1200:])
    assert guarded.score(X[1200:], y[1200:]) > KNN().fit(X[:1200], y[:1200]).score(X[1200:], y[1200:]) - 0.025


@pytest.mark.parametrize("seed", range(1000, 1000 + len(KINDS)))
def test_the_default_never_collapses_on_awkward_data(seed):
    _, training, fresh = awkward_data(seed)
    model = EnergyCompress(WeightedVote()).fit(*training)
    assert model.score(*fresh) > model.trace_.at(0).model().score(*fresh) - 0.1
    assert set(training[1][model.sample_indices_]) == set(training[1])


def test_an_island_of_one_case_is_kept_but_a_stray_in_a_crowd_is_not():
    rng, y = np.random.default_rng(0), np.r_[np.repeat([0, 1], 30), 0, 0]
    X = np.vstack([rng.normal(size=(60, 2)) + 6 * y[:60, None], [[14, 14], [6, 6]]])
    kept = EnergyCompress(WeightedVote(similarity="given")).fit(X, y).sample_indices_
    assert 60 in kept and 61 not in kept and len(kept) < 10


def test_a_rare_class_is_not_given_up():
    rng = np.random.default_rng(0)
    y = rng.random(6000) < 0.04
    X = rng.normal(size=(6000, 3)) + 1.6 * y[:, None]
    model = EnergyCompress(WeightedVote()).fit(X[:1000], y[:1000])
    recalls = [each.predict(X[1000:][y[1000:]]).mean() for each in (model.trace_.at(0).model(), model)]
    assert recalls[1] >= recalls[0] and len(model.sample_indices_) < 100


def test_a_fixed_size_runs_no_folds_and_steps_come_before_them():
    assert not run(load("iris"), Settings("vote", stop=0.1)).folds.is_done
    begun = run(load("iris"), Settings("vote"), until=3)
    assert begun.trace.steps == 3 and not begun.folds.is_done and "unfinished" in repr(begun)
    assert begun.finish().is_decided


def test_a_fold_on_its_own_core_gives_the_same_and_can_be_cancelled(monkeypatch):
    data = load("digits")
    plain = run(data)
    monkeypatch.setattr(checking, "_WORTH_A_CORE", range(10**6))
    monkeypatch.setattr(checking, "CORES", 2)
    assert run(data).folds.found.to_json() == plain.folds.found.to_json()
    begun = run(data, until=5)

    def cancel(stage, done):
        if begun.trace.steps > 20:
            raise Cancelled

    with pytest.raises(Cancelled), watching(cancel):
        begun.finish()
    assert not begun.folds.is_done and begun.finish().step == plain.step


def test_too_few_rows_for_folds_still_give_a_result():
    result = run(from_arrays([[0], [1], [9], [10]], list("aabb")), Settings("vote", test_share=0))
    assert result.predict(result.dataset).tolist() == list("aabb")


def test_a_workspace_and_a_correction_keep_what_was_learnt(tmp_path, monkeypatch):
    result = run(load("wine"), Settings("vote", tolerance=2))
    corrected = result.edited(Edit("relabel", result.cases[:9], 0, "cultivar 3")).finish()
    assert corrected.learnt.bandwidth == result.learnt.bandwidth
    assert corrected.folds.found.accuracy[0] < result.folds.found.accuracy[0]
    save_workspace(Workspace(result.sources, result), tmp_path / "w.casesculpt")
    monkeypatch.setattr(type(result.space), "learn", None)
    monkeypatch.setattr("casesculpt.predictors.vote.fit_bandwidth", None)
    reopened = open_workspace(tmp_path / "w.casesculpt").run
    assert reopened.is_decided and reopened.kept().tolist() == result.kept().tolist()
    assert np.array_equal(reopened.predict_proba(reopened.dataset), result.predict_proba(result.dataset))
