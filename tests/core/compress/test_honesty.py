"""Data that could give a useless model or a flattering score, under default settings."""

import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import scale

from casesculpt import (
    CNNR,
    IB3,
    KNN,
    EnergyCompress,
    InputError,
    RandomSelector,
    Settings,
    SieveStreaming,
    load,
    run,
)
from casesculpt.data.change import Change
from casesculpt.experiments.design import Design
from casesculpt.experiments.results import compare
from casesculpt.loading import from_arrays
from tests.conftest import FAULTS
from tests.core import literal
from tests.core.data.samples import read


def weak_class_run(seed):
    """Cases kept, and the gains in plain and balanced accuracy on fresh rows."""
    rng = np.random.default_rng(seed)
    rows, width, others = rng.choice([200, 400, 1000, 3000]), rng.choice([2, 4, 8, 16]), rng.choice([1, 1, 2])
    share, shift = rng.uniform(0.01, 0.1), rng.uniform(0, 1.5)

    def table(count):
        y = np.where(rng.random(count) < share, 0, rng.integers(1, others + 1, count))
        y[:2] = 0
        X = rng.normal(size=(count, width)) + (y == 0)[:, None] * shift / width**0.5
        X[:, 0] -= 2.5 * (y == 2)
        return X, y

    result, (X, y) = run(from_arrays(*table(rows))), table(5000)
    before, after = (result.model(step).predict(X) == y.astype(str) for step in (0, result.step))
    recalls = np.bincount(y, after * 1.0 - before) / np.bincount(y)
    return len(result.kept()), after.mean() - before.mean(), recalls.mean()


def test_a_weak_rare_class_never_costs_the_model():
    kept, plain, balanced = np.array([weak_class_run(seed) for seed in range(20)]).T
    assert kept.min() > 7 and ((plain <= -0.1) & (balanced < 0.03)).sum() <= 2


@pytest.mark.parametrize("stop", [None, "best", "loss", 2, 0.01])
@pytest.mark.parametrize("rare", ["fraud", "zz"])
def test_no_stop_rule_lets_every_case_vote(stop, rare):
    result = run(read((FAULTS / "fraud.csv").read_text().replace("fraud", rare)), Settings(stop=stop))
    assert len(result.kept()) > 7
    assert isinstance(stop, int | float) or result.evaluation().after.sum() >= 85


@pytest.mark.parametrize("stop", [None, "best", "loss"])
def test_a_class_that_can_only_just_win_a_vote_is_kept_whole(stop):
    rng, y = np.random.default_rng(0), np.arange(200) < 4
    X = rng.normal(size=(200, 3)) + 20 * y[:, None]
    model = EnergyCompress(KNN(7), stop=stop).fit(X, y)
    assert len(model.sample_indices_) < 100 and model.predict(rng.normal(20, 1, (9, 3))).all()


def test_a_real_trade_is_in_the_headline():
    rng = np.random.default_rng(0)
    y = rng.random(6000) < 0.08
    outcome = run(from_arrays(rng.normal(size=(6000, 2)) + 1.1 * y[:, None], y)).evaluation()
    before, after = map(outcome.balanced_accuracy, (outcome.before, outcome.after))
    assert after > before + 0.03 and outcome.after.sum() < outcome.before.sum()
    assert f"{outcome.before.sum():,} → {outcome.after.sum():,}" in outcome.headline
    assert f"balanced over the classes: {before:.0%} → {after:.0%}" in outcome.headline


def test_a_file_sorted_by_class_does_as_well_as_a_shuffled_one():
    ordered, shuffled = (load(FAULTS / f"survey_{name}.csv") for name in ("sorted", "shuffled"))
    for data in (ordered, shuffled):
        outcome = run(data).evaluation()
        assert min(outcome.before.mean(), outcome.after.mean()) > 0.76
        assert EnergyCompress().fit(data.X, data.y).score(shuffled.X, shuffled.y) > 0.78
    results = compare(
        [ordered, shuffled], Design("whole", rivals=("enn", "ib3"), splits=20, stop="one_se"), n_jobs=1
    )
    for rival in ("enn", "ib3"):
        means = [
            np.mean([trial.after[rival].accuracy for trial in results.of("knn", data)]) for data in (0, 1)
        ]
        assert means[0] == pytest.approx(means[1], abs=0.05), rival


@pytest.mark.parametrize("predictor", ["knn", "knn-shrinking", "coat", "ctcoat", "naive-bayes"])
@pytest.mark.parametrize("seed", range(3))
def test_the_classes_names_change_nothing(predictor, seed):
    X, y = literal.awkward_table(2 * seed, 40 if predictor == "naive-bayes" else 120, classes=4)
    y = y if seed else np.arange(len(y)) % 4  # Classes of one size tie for the last test row too.
    found = []
    for names in map(np.array, (list("abcd"), list("dcba"), list("cadb"))):
        result = run(from_arrays(X, names[y]), Settings(predictor, k=4, test_share=0.23, seed=seed))
        model = EnergyCompress(KNN(4)).fit(X, names[y])
        predicted = [
            names.tolist().index(label) for label in (*result.predict(result.dataset), *model.predict(X))
        ]
        found.append((result.kept().tolist(), model.sample_indices_.tolist(), predicted))
    assert found[0] == found[1] == found[2]


def order_effects(data, seeds):
    """For each seed, the test accuracy as the rows come, sorted by class, and under other class names."""
    X, codes = data.values[data.ids], data.outcomes[data.ids]
    X, order = np.where(np.isnan(X), np.nanmedian(X, axis=0), X), np.argsort(codes, kind="stable")
    mixed = np.random.default_rng(0).permutation(len(X))
    tables = [
        from_arrays(X[mixed], codes[mixed]),
        from_arrays(X[order], codes[order]),
        from_arrays(X[mixed], -codes[mixed]),
    ]
    return np.array(
        [[run(t, Settings(seed=seed)).evaluation().after.mean() for t in tables] for seed in seeds]
    )


def test_sorting_and_renaming_leave_the_mean_accuracy(shared):
    paths = [
        *sorted((shared / "uci").glob("*.csv")),
        FAULTS / "survey_sorted.csv",
        FAULTS / "survey_shuffled.csv",
    ]
    shuffled, ordered, renamed = np.vstack([order_effects(load(path), range(1)) for path in paths]).T
    assert (renamed == shuffled).all()
    assert abs((ordered - shuffled).mean()) < 2.5 * (ordered - shuffled).std() / len(ordered) ** 0.5


def test_few_test_rows_are_said_to_be_too_few():
    digits = load("digits")
    outcomes = [
        run(from_arrays(digits.X[:150], digits.y[:150]), Settings(seed=s)).evaluation() for s in range(10)
    ]
    for outcome in outcomes:
        assert (
            outcome.change.low <= outcome.after.mean() - outcome.before.mean() + 1e-12 <= outcome.change.high
        )
        assert " points, likely " in outcome.headline
        assert outcome.change.estimate > -0.02 or outcome.verdict in (
            "too few test rows to tell",
            "a real loss",
        )
    rows = np.arange(1000)
    assert Change.between(rows > 40, rows < 950).verdict == "within noise"


@pytest.mark.parametrize(("units", "size"), [(6, 8), (40, 1), (75, 5), (600, 1)])
@pytest.mark.parametrize(("gained", "lost"), [(0.02, 0.02), (0.05, 0.15), (0.25, 0.25)])
def test_the_interval_holds_the_true_change(units, size, gained, lost):
    rng, groups, hits = np.random.default_rng(0), np.repeat(np.arange(units), size), 0
    for _ in range(300):
        moves = rng.choice([1, -1, 0], units, p=[gained, lost, 1 - gained - lost])[groups]
        change = Change.between(moves <= 0, moves >= 0, groups)
        hits += change.low <= gained - lost <= change.high
    assert hits >= 0.92 * 300


def test_competences_are_right_from_several_threads():
    data = load("breast-cancer")
    trace = EnergyCompress().fit(scale(data.X), data.y).trace_
    expected, wrong = {step: trace.competence(step) for step in range(0, 560, 20)}, []

    def ask(seed):
        for step in np.random.default_rng(seed).choice(list(expected), 250).tolist():
            wrong.append(not np.allclose(trace.competence(step), expected[step], equal_nan=True))

    threads = [threading.Thread(target=ask, args=(seed,)) for seed in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(wrong), sum(wrong)) == (1000, 0)


@pytest.mark.parametrize("estimator", [EnergyCompress(), KNN(), CNNR(), SieveStreaming()], ids=repr)
def test_odd_input_gets_a_value_error_that_names_the_cause(estimator):
    X, y = pd.DataFrame({"x": np.arange(20.0)}), ["a", "b"] * 10
    for labels in (pd.Series([pd.NA, *y[1:]], dtype="string"), [None, *y[1:]], pd.Series([np.nan, *y[1:]])):
        with pytest.raises(ValueError, match="no class in row 0"):
            estimator.fit(X, labels)
    with pytest.raises(ValueError, match="mixes text"):
        estimator.fit(X, pd.Series([1, *y[1:]]))
    days = pd.date_range("2020-01-01", periods=20)
    with pytest.raises(ValueError, match="Column when of X holds dates"):
        estimator.fit(X.assign(when=days), y)
    with pytest.raises(ValueError, match="date"):
        estimator.fit(X.assign(when=days.date), y)


@pytest.mark.parametrize("kind", [EnergyCompress, CNNR, IB3, RandomSelector])
def test_a_random_state_seeds(kind):
    X, y = literal.awkward_table(0, 80)
    first, again = (kind(random_state=np.random.RandomState(5)).fit(X, y).sample_indices_ for _ in range(2))
    assert first.tolist() == again.tolist()


@pytest.mark.parametrize("classes", [300, 1200])
def test_there_is_one_limit_on_classes(classes):
    X, y = np.arange(3.0 * classes)[:, None], np.arange(3 * classes) // 3
    for fit in (lambda: run(from_arrays(X, y)), lambda: EnergyCompress().fit(X, y)):
        with pytest.raises(InputError, match=f"{classes:,} classes; the limit is 200"):
            fit()
