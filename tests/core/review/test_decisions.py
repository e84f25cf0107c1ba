"""What decisions do to runs, streams and workspaces; and what a run does about wrong labels by itself."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

from casesculpt import (
    KNN,
    Edit,
    EnergyCompress,
    InputError,
    Settings,
    WeightedVote,
    load,
    open_workspace,
    replay,
    run,
)
from casesculpt.compress.exports import script
from casesculpt.data.sources import Sources
from casesculpt.workspace import Workspace, save_workspace


@pytest.fixture(scope="module")
def plain():
    return run(load("iris"))


def decided(plain):
    """Two fixes and two drops, half of them in test rows."""
    data, (a, b), (c, d) = plain.dataset, plain.train[[0, 50]], plain.test[[0, 20]]
    return data.reviewed({a: "virginica", b: None, c: "virginica", d: None})


def test_a_run_has_the_decisions_and_the_same_split(plain):
    result = run(data := decided(plain))
    dropped = [row for row, label in data.decisions.items() if label is None]
    assert {*result.train} == {*plain.train} - {*dropped} and {*result.test} == {*plain.test} - {*dropped}
    assert result.target.word(result.labels(0)[plain.train[0]]) == "virginica"
    assert plain.train[0] not in result.train[result.problem.doubted]  # A person has vouched for it.
    assert not np.isin(replay(data).ids, dropped).any() and replay(data).target is data.target


def test_the_headline_also_scores_the_original_test_labels(plain):
    result = run(data := decided(plain))
    evaluation, predicted = result.evaluation(), result.predict(data)
    right = (predicted == plain.dataset.classes[plain.dataset.outcomes])[plain.test].sum()
    assert evaluation.as_read.after.sum() == right and len(evaluation.after) == 37
    assert "2 test rows were corrected; by the original labels" in evaluation.headline
    assert f"→ {right} of 38" in evaluation.as_read_text and "corrected" not in plain.evaluation().headline


@pytest.mark.parametrize("predictor", ["knn", "vote"])
def test_decisions_on_test_rows_steer_nothing(predictor):
    first = run(data := load("wine"), settings := Settings(predictor, similarity="weights"))
    second = run(data.reviewed({first.test[0]: None, first.test[-1]: "cultivar 1"}), settings)
    assert np.array_equal(first.trace.events, second.trace.events) and first.step == second.step


def test_a_dropped_row_no_longer_steers_the_scaling():
    rows = pd.DataFrame(load("iris").X).add_prefix("x").assign(kind=load("iris").y)
    rows.loc[3, "x2"] = 1e6
    result = run(load(rows).reviewed({3: None}), Settings(test_share=0))
    assert result.space.given.scale[2] == pytest.approx(1 / rows.x2.drop(3).std(ddof=0))


def test_a_workspace_and_a_script_give_the_reviewed_run_again(plain, tmp_path):
    result = run(decided(plain), edits=[Edit("relabel", [plain.train[5]], label="versicolor")])
    save_workspace(Workspace(Sources(result.dataset), result), tmp_path / "w.casesculpt")
    again, names = open_workspace(tmp_path / "w.casesculpt"), {}
    exec(script(result), names)
    assert again.sources.main.decisions == result.dataset.decisions
    assert np.array_equal(again.corrected.main.outcomes, result.dataset.outcomes)
    for other in (again.run, names["result"]):
        assert np.array_equal(other.kept(), result.kept())
        assert other.evaluation().headline == result.evaluation().headline


@pytest.mark.parametrize("decisions", [{150: None}, {-1: None}, {0: "rose"}])
def test_a_decision_that_fits_no_row_or_class_is_refused(decisions):
    with pytest.raises(InputError):
        load("iris").reviewed(decisions)


@pytest.mark.parametrize("predictor", [KNN(), WeightedVote(similarity="given")], ids=["knn", "vote"])
def test_few_wrong_labels_are_kept(predictor):
    data, rng = load("digits"), np.random.default_rng(0)
    y, is_wrong = data.outcomes.copy(), rng.random(len(data)) < 0.1
    y[is_wrong] = (y[is_wrong] + rng.integers(1, 10, is_wrong.sum())) % 10
    model = EnergyCompress(predictor).fit(data.X[::2], y[::2])
    assert is_wrong[::2][model.sample_indices_].mean() < 0.02
    assert model.score(data.X[1::2], data.outcomes[1::2]) > 0.92
    doubted = model.trace_.problem.doubted
    assert np.array_equal(model.trace_.events[: len(doubted)], doubted)


@pytest.mark.parametrize("seed", range(4))
def test_doubt_spares_pinned_cases_and_much_of_every_class(seed):
    X, y = make_classification(200, 4, weights=[0.93], class_sep=0.3, flip_y=0.1, random_state=seed)
    y[:3] = 2
    first = EnergyCompress(stop=0.5).fit(X, y)
    doubted = first.trace_.problem.doubted
    assert (np.bincount(y[doubted], minlength=3) <= [0.6, 0.6, 0] * np.bincount(y)).all()
    assert {*doubted[:2]} <= {*EnergyCompress(stop=0.5).fit(X, y, pinned=doubted[:2]).sample_indices_}
