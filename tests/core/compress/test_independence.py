"""Copies, groups and giveaway columns, which would flatter a score."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from casesculpt import (
    KNN,
    EnergyCompress,
    Settings,
    ShrinkingKNN,
    StreamSettings,
    load,
    open_workspace,
    replay,
    run,
)
from casesculpt.compress.examining import Examiner
from casesculpt.compress.reports import summary
from casesculpt.compress.runs import prepare
from casesculpt.data.kinship import find_copies
from casesculpt.data.sources import Sources
from casesculpt.data.split import held_out
from casesculpt.workspace import Workspace, save_workspace
from tests.conftest import FAULTS
from tests.core import literal
from tests.core.data.samples import of_columns, read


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
    told = np.mean([result.evaluation().after.mean() for result in results])
    assert told == pytest.approx(np.mean([result.predict(fresh) == fresh.y for result in results]), abs=0.05)
    report = summary(results[0])
    assert report["test_groups"] == 75 and "1,200 of the 1,500 rows are copies" in report["notes"][0]


@pytest.mark.parametrize("predictor", [KNN(), ShrinkingKNN()], ids=repr)
def test_copies_do_not_vouch_for_each_other(predictor):
    data, fresh = load(FAULTS / "copies.csv"), load(FAULTS / "copies_fresh.csv")
    model = EnergyCompress(predictor).fit(data.X, data.y)
    assert model.trace_.plain_accuracy[0] < 0.75
    assert model.score(fresh.X, fresh.y) > KNN().fit(data.X, data.y).score(fresh.X, fresh.y) - 0.02


def test_a_saved_run_still_leaves_groups_out(tmp_path):
    result = run(load(FAULTS / "grouped_noise.csv"))
    save_workspace(Workspace(result.sources, result), tmp_path / "a.casesculpt")
    reopened = open_workspace(tmp_path / "a.casesculpt").run
    assert result.trace.plain_accuracy[0] < 0.75
    np.testing.assert_allclose(Examiner(reopened.trace).competence(5), Examiner(result.trace).competence(5))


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


def test_a_default_row_that_recurs_is_no_copy():
    rows = np.random.default_rng(0).normal(size=(400, 5))
    for default in (0, np.nan):
        rows[::4] = default
        assert find_copies(rows) is None


def test_a_table_of_short_answers_that_was_pasted_four_times_has_copies():
    answers = np.random.default_rng(0).integers(0, 4, (200, 5)) * 1.0
    firsts = find_copies(np.tile(answers, (4, 1))).reshape(4, -1)
    assert (firsts == firsts[0]).all()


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


def people(name, spell, count=24, noise=0.02):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(count), 8)
    X, ill = (
        rng.normal(size=(count, 3))[who] + rng.normal(0, noise, (len(who), 3)),
        rng.permutation(count) % 2,
    )
    return of_columns(
        **{name: list(map(spell, who.tolist()))}, a=X[:, 0], b=X[:, 1], c=X[:, 2], outcome=ill[who]
    )


@pytest.mark.parametrize(
    ("name", "spell", "count"),
    [
        *((name, str, 24) for name in ("record_id", "ID", "MRN", "mouse", "Subject no", "case_no", "who")),
        ("sample_id", str, 10), ("subject", str, 8), ("who", "P{:02}".format, 24), ("farm code", str, 12),
        ("USUBJID", "AB-101-{:03}".format, 24), ("contact", "p{}@example.org".format, 24),
        ("Name", lambda number: "Ann" + "e" * number, 24),
    ],
)  # fmt: skip
def test_an_identifier_that_repeats_is_a_group(name, spell, count):
    data = people(name, spell, count)
    result = run(data)
    assert data.feature_names == ["a", "b", "c"] and len(set(data.groups)) == count
    assert len(result.test) and not set(data.groups[result.test]) & set(data.groups[result.train])


@pytest.mark.parametrize(("spell", "count"), [(str, 40), ("Z{:03}".format, 16)])
def test_a_subjects_rows_need_only_be_somewhat_alike(spell, count):
    assert len(set(people("who", spell, count, noise=0.7).groups)) == count


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("age", np.arange(192) // 8 + 20), ("store_id", np.arange(192) % 9),
        ("household", np.arange(192) % 6), ("num_employee", np.arange(192) % 30),
        ("month", np.arange(192) // 16), ("serotype", [f"S{row // 12}" for row in range(192)]),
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
    outcomes = [run(data, Settings(seed=seed)).evaluation() for seed in range(10)]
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
    rare = np.arange(300) % 50 == 0
    assert "flag gives" in of_columns(flag=rare * 1, x=rng.normal(size=300), target=rare).cautions[0]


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
    assert data.columns[0].role == "name" and run(data).evaluation().after.mean() < 0.65
