"""Data that could give a useless model or a flattering score, under default settings."""

import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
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
    StreamSettings,
    load,
    replay,
    run,
)
from casesculpt.compress.change import Change
from casesculpt.compress.outcome import Outcome, summary
from casesculpt.compress.runs import prepare
from casesculpt.compress.sources import Sources
from casesculpt.data.kinship import find_copies
from casesculpt.data.loading import from_arrays
from casesculpt.data.split import held_out
from casesculpt.experiments.design import Design
from casesculpt.experiments.results import compare
from tests.conftest import FAULTS
from tests.core import literal
from tests.core.data.samples import of_columns, read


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
    kept, plain, balanced = np.array([weak_class_run(seed) for seed in range(60)]).T
    assert kept.min() > 7 and ((plain <= -0.1) & (balanced < 0.03)).sum() <= 2


@pytest.mark.parametrize("stop", [None, "best", "loss", 2, 0.01])
@pytest.mark.parametrize("rare", ["fraud", "zz"])
def test_no_stop_rule_lets_every_case_vote(stop, rare):
    result = run(read((FAULTS / "fraud.csv").read_text().replace("fraud", rare)), Settings(stop=stop))
    assert len(result.kept()) > 7
    assert isinstance(stop, int | float) or Outcome.at(result).after.sum() >= 85


def test_a_real_trade_is_in_the_headline():
    rng = np.random.default_rng(0)
    y = rng.random(6000) < 0.08
    outcome = Outcome.at(run(from_arrays(rng.normal(size=(6000, 2)) + 1.1 * y[:, None], y)))
    before, after = map(outcome.balanced_accuracy, (outcome.before, outcome.after))
    assert after > before + 0.03 and outcome.after.sum() < outcome.before.sum()
    assert f"{outcome.before.sum():,} → {outcome.after.sum():,}" in outcome.headline
    assert f"balanced over the classes: {before:.0%} → {after:.0%}" in outcome.headline


def test_a_file_sorted_by_class_does_as_well_as_a_shuffled_one():
    ordered, shuffled = (load(FAULTS / f"survey_{name}.csv") for name in ("sorted", "shuffled"))
    for data in (ordered, shuffled):
        outcome = Outcome.at(run(data))
        assert min(outcome.before.mean(), outcome.after.mean()) > 0.76
        assert EnergyCompress().fit(data.X, data.y).score(shuffled.X, shuffled.y) > 0.78
    results = compare([ordered, shuffled], Design("whole", rivals=("enn", "ib3"), splits=20), n_jobs=1)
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
    X, codes = data.values[data.ids], data.codes[data.ids]
    X, order = np.where(np.isnan(X), np.nanmedian(X, axis=0), X), np.argsort(codes, kind="stable")
    mixed = np.random.default_rng(0).permutation(len(X))
    tables = [
        from_arrays(X[mixed], codes[mixed]),
        from_arrays(X[order], codes[order]),
        from_arrays(X[mixed], -codes[mixed]),
    ]
    return np.array(
        [[Outcome.at(run(t, Settings(seed=seed))).after.mean() for t in tables] for seed in seeds]
    )


def test_sorting_and_renaming_leave_the_mean_accuracy(shared):
    paths = [
        *sorted((shared / "uci").glob("*.csv")),
        FAULTS / "survey_sorted.csv",
        FAULTS / "survey_shuffled.csv",
    ]
    shuffled, ordered, renamed = np.vstack([order_effects(load(path), range(5)) for path in paths]).T
    assert (renamed == shuffled).all()
    assert abs((ordered - shuffled).mean()) < 2.5 * (ordered - shuffled).std() / len(ordered) ** 0.5


@pytest.mark.parametrize(
    "settings",
    [{}, {"recipe": "paper"}, {"protocol": "paper"}, {"predictor": "logistic", "sample": 400}, {"seed": 3}],
    ids=str,
)
def test_copies_stay_on_one_side_of_every_split(settings):
    data = load(FAULTS / "copies.csv")
    result = prepare(Sources(data), Settings(**settings))
    only_references = np.setdiff1d(result.references, result.cases)
    cases, references, test = (
        {tuple(row) for row in data.values[part]} for part in (result.cases, only_references, result.test)
    )
    assert test and not (cases & test or cases & references or references & test)


def test_the_score_on_copies_is_that_of_fresh_rows():
    data, fresh = load(FAULTS / "copies.csv"), load(FAULTS / "copies_fresh.csv")
    results = [run(data, Settings(seed=seed)) for seed in range(5)]
    told = np.mean([Outcome.at(result).after.mean() for result in results])
    assert told == pytest.approx(np.mean([result.predict(fresh) == fresh.y for result in results]), abs=0.05)
    report = summary(results[0])
    assert report["test_groups"] == 75 and "1,200 of the 1,500 rows are copies" in report["notes"][0]


@pytest.mark.parametrize("name", ["copies.csv", "grouped_noise.csv"])
def test_a_stream_holds_out_whole_groups(name):
    data = load(FAULTS / name)
    result = replay(data, StreamSettings(rivals=(), capacity=5))
    held = result.arrivals.held_out
    assert len(held) == len(data) // 6 and not set(data.kin[held]) & set(data.kin[result.ids])


def test_a_test_file_that_shares_rows_or_people_is_said_to_flatter():
    for name, words in (("copies.csv", "a copy"), ("grouped_noise.csv", "a row of their group")):
        head, *lines = (FAULTS / name).read_text().splitlines()
        notes = summary(
            run(read("\n".join([head, *lines[:100]])), test=read("\n".join([head, *lines[100:]])))
        )["notes"]
        assert any(words in note and "flatters" in note for note in notes)


@pytest.mark.parametrize(("width", "levels"), [(1, 40), (2, 30), (4, 2), (12, 2), (16, 2), (6, 5), (8, 5)])
@pytest.mark.parametrize("together", [0, 0.8])
def test_rows_that_are_alike_by_chance_are_no_copies(width, levels, together):
    rng = np.random.default_rng(0)
    answers = together * rng.normal(size=(2000, 1)) + (1 - together**2) ** 0.5 * rng.normal(
        size=(2000, width)
    )
    assert find_copies(np.digitize(answers, np.linspace(-2, 2, levels + 1)[1:-1]) * 1.0) is None


@given(st.integers(0, 999))
def test_copies_are_the_equal_rows(seed):
    rng = np.random.default_rng(seed)
    rows = np.where(rng.random((60, 5)) < 0.05, np.nan, rng.normal(size=(60, 5)))[rng.integers(0, 60, 100)]
    equal = ((rows[:, None] == rows) | (np.isnan(rows[:, None]) & np.isnan(rows))).all(axis=2)
    assert find_copies(rows).tolist() == equal.argmax(axis=1).tolist()


@given(st.integers(0, 999), st.sampled_from([0.25, 0.5, 0.125]))
def test_groups_are_held_out_as_defined(seed, share):
    rng = np.random.default_rng(seed)
    y, groups = literal.awkward_table(seed, 50)[1], np.unique(rng.integers(0, 20, 50), return_inverse=True)[1]
    chosen, counts = np.zeros(50, bool), np.bincount(y)
    for group in np.random.RandomState(seed).permutation(groups.max() + 1):
        now, then = (
            np.bincount(y[rows], minlength=len(counts)) for rows in (chosen, chosen | (groups == group))
        )
        if np.abs(then - share * counts).sum() < np.abs(now - share * counts).sum() and (then < counts).all():
            chosen |= groups == group
    assert held_out(y, share, seed, groups).tolist() == chosen.tolist()


def people(name, spell, count=24):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(count), 8)
    X, ill = rng.normal(size=(count, 3))[who] + rng.normal(0, 0.02, (len(who), 3)), rng.permutation(count) % 2
    return of_columns(
        **{name: list(map(spell, who.tolist()))}, a=X[:, 0], b=X[:, 1], c=X[:, 2], outcome=ill[who]
    )


@pytest.mark.parametrize(
    ("name", "spell", "count"),
    [
        *((name, str, 24) for name in ("record_id", "ID", "MRN", "mouse", "Subject no", "case_no", "who")),
        ("sample_id", str, 10), ("subject", str, 8), ("who", "P{:02}".format, 24), ("farm code", str, 12),
        ("Name", lambda number: "Ann" + "e" * number, 24),
    ],
)  # fmt: skip
def test_an_identifier_that_repeats_is_a_group(name, spell, count):
    data = people(name, spell, count)
    result = run(data)
    assert data.feature_names == ["a", "b", "c"] and len(set(data.groups)) == count
    assert len(result.test) and not set(data.groups[result.test]) & set(data.groups[result.train])


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("age", np.arange(192) // 8 + 20), ("store_id", np.arange(192) % 9),
        ("patient age", np.arange(192) % 30),
        ("subject", np.resize(["art", "law", "maths", "music", "physics", "sport", "history"], 192)),
    ],
)  # fmt: skip
def test_a_feature_that_repeats_is_no_group(name, cells):
    data = of_columns(**{name: cells}, x=np.sin(np.arange(192)), outcome=np.arange(192) // 96)
    assert data.groups is None and name in data.feature_names


@pytest.mark.parametrize("name", ["repeated_record_id.csv", "grouped_noise.csv"])
def test_noise_in_groups_is_about_half_right_and_no_real_change(name):
    data = load(FAULTS / name)
    outcomes = [Outcome.at(run(data, Settings(seed=seed))) for seed in range(10)]
    assert 0.3 < np.mean([outcome.after.mean() for outcome in outcomes]) < 0.7
    assert all(outcome.within_noise and "counting 6 groups" in outcome.headline for outcome in outcomes)


def test_a_column_that_gives_the_class_away_is_named():
    assert load(FAULTS / "leak.csv").notes[0].startswith("class_code gives the class away")
    rng = np.random.default_rng(0)
    y = np.sort(rng.random(2000) < 0.04)
    leaks = {
        "refund": y * rng.uniform(5, 90, 2000), "ward": np.where(y, "ICU", rng.choice(list("abc"), 2000)),
        "billed": np.where(y, rng.normal(size=2000).astype(str), ""), "n": np.arange(2000) / 7,
    }  # fmt: skip
    for name, cells in leaks.items():
        data = of_columns(**{name: cells}, x=rng.normal(size=2000), few=rng.integers(0, 2, 2000), target=y)
        assert data.cautions[0].startswith(f"{name} gives the class away"), name


@pytest.mark.parametrize(
    "source",
    [
        "iris",
        "wine",
        "breast-cancer",
        "digits",
        "zoo",
        "pima",
        FAULTS / "survey_sorted.csv",
        FAULTS / "fraud.csv",
    ],
    ids=lambda s: getattr(s, "name", s),
)
def test_honest_data_gets_no_caution(source):
    assert load(source).cautions == []


@pytest.mark.parametrize("name", ["MRN", "accession", "Accession no", "barcode", "order", "specimen"])
def test_record_numbers_are_identifiers(name):
    data = read((FAULTS / "record_numbers.csv").read_text().replace("MRN", name))
    assert data.columns[0].role == "name" and Outcome.at(run(data)).after.mean() < 0.65


def test_few_test_rows_are_said_to_be_too_few():
    digits = load("digits")
    outcomes = [
        Outcome.at(run(from_arrays(digits.X[:150], digits.y[:150]), Settings(seed=s))) for s in range(10)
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


def test_other_rows_are_matched_by_name(tmp_path):
    data = load("wine")
    frame = pd.DataFrame(data.table.rows(), columns=data.table.headers)
    frame.iloc[::-1, ::-1].to_csv(tmp_path / "other.csv", index=False)
    other, result = load(tmp_path / "other.csv"), run(data)
    expected = result.predict(data)[::-1].tolist()
    assert result.predict(other).tolist() == result.predict(tmp_path / "other.csv").tolist() == expected
    assert Outcome.at(run(data, test=other)).after.mean() > 0.93
    assert run(data, reference=other).X[len(data) :].tolist() == data.values[::-1].tolist()
    frame.rename(columns={"alcohol": "spirit"}).to_csv(tmp_path / "other.csv", index=False)
    with pytest.raises(InputError, match=r"lacks columns.*alcohol"):
        result.predict(load(tmp_path / "other.csv"))
    with pytest.raises(InputError, match="ndarray"):
        result.predict(data.X)


def test_another_data_set_keeps_its_own_options_and_takes_the_models_codes():
    data = read(
        "x,colour,class\n" + "".join(f"{n}.5,{['blue', 'red'][n % 2]},{'ab'[n % 2]}\n" for n in range(20))
    )
    other = read("colour\tx\nred\t1,250\nred\t-999\n", decimal="comma", missing=["-999"])
    np.testing.assert_array_equal(data.read_like(other).values, [[1.25, 1], [np.nan, 1]])


def test_libsvm_files_may_differ_in_width(cli, tmp_path):
    wide, narrow = load(FAULTS / "wide_train.svm"), FAULTS / "narrow_test.svm"
    assert wide.read_like(narrow).values[0].tolist() == [1.45, 10.417, 19.056, 0]
    assert cli("compress", wide.source, "--predict", narrow, tmp_path / "out.csv")[0] == 0
    predicted = [line.split(",")[-1] for line in (tmp_path / "out.csv").read_text().split()]
    assert predicted == ["1", "-1"] * 10
    (tmp_path / "test.svm").write_text("1 1:4 2:10 3:20\n-1 1:-3 2:10 3:20\n")
    assert "2 → 2 of 2" in cli("compress", wide.source, "--test", tmp_path / "test.svm")[1]
    assert wide.read_like(read("1 1:4 9:1\n-1 0:7 2:5\n")).values.tolist() == [[4, 0, 0, 0], [0, 5, 0, 0]]
    assert read("1 0:1 1:2\n-1 2:3\n").read_like(read("1 1:5\n-1 1:6\n")).values.tolist() == [
        [0, 5, 0],
        [0, 6, 0],
    ]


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
