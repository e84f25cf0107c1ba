"""Model files, and frames."""

import json
import zipfile
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from casesculpt import InputError, Settings, View, load, load_model, open_workspace, replay, run
from casesculpt.experiments.design import Design
from casesculpt.experiments.results import compare
from casesculpt.predictors.registry import PREDICTORS
from casesculpt.workspace import Workspace, save_workspace
from tests.conftest import FAULTS

FIXTURES = FAULTS.parent


def birds(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    kind = rng.integers(0, 3, rows)
    frame = pd.DataFrame(
        {
            "ring id": [f"R{seed}-{row:04}" for row in range(rows)],
            "wing": (kind * 2 + rng.normal(size=rows)).round(5),
            "eggs": pd.array(rng.integers(0, 30, rows), "Int64"),
            "nest": np.array(["reed", "cliff", "<b>tree</b>", "roof"])[kind + rng.integers(0, 2, rows)],
            "tagged": rng.random(rows) < 0.5,
            "seen": [date(2020, 1, 1) + timedelta(int(days)) for days in rng.integers(0, 900, rows)],
            "species": np.array(["gull", "tern", "=auk"])[kind],
        }
    )
    frame.loc[::11, "wing"], frame.loc[::13, "eggs"], frame.loc[::17, "nest"] = np.nan, pd.NA, None
    return frame


@pytest.fixture(scope="module")
def result():
    return run(load(birds(), target="species"), Settings("vote", similarity="discriminant", stop=15))


@pytest.fixture
def saved(result, tmp_path):
    result.save_model(tmp_path / "birds.casemodel")
    return tmp_path / "birds.casemodel"


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas, pd.DataFrame.convert_dtypes])
def test_a_frame_reads_as_its_file_does(kind, tmp_path):
    birds().to_csv(tmp_path / "birds.csv", index=False)
    from_file, from_frame = load(tmp_path / "birds.csv"), load(kind(birds()))
    assert [(c.name, c.kind, c.role, c.missing) for c in from_frame.columns] == [
        (c.name, c.kind, c.role, c.missing) for c in from_file.columns
    ]
    assert np.array_equal(from_frame.values, from_file.values, equal_nan=True)
    assert from_frame.y.tolist() == from_file.y.tolist() and from_frame.label(3) == "R0-0003"
    assert dict(from_frame.preview(0))["wing"] == "" and from_frame.table.cells[1].dtype == float


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize(
    ("labels", "dtype"),
    [
        ([10, 2, -1], "int64"),
        ([10, 2, 2**60 + 1], "int64"),
        ([10, 2, None], "Int64"),
        ([True, False, True], "bool"),
        ([True, False, None], "boolean"),
        ([0.5, 1.5, 2.0], "float64"),
        (["10", "2", "x"], "str"),
        (["1", "2", "3"], "str"),
        ([10, 2, 7], "category"),
        (["b", "a", "c"], "category"),
    ],
)
def test_labels_keep_their_type(kind, labels, dtype, tmp_path):
    frame = pd.DataFrame(
        {"x": np.arange(60) % 3 * 9 + np.arange(60) / 50, "y": pd.Series(labels * 20, dtype=dtype)}
    )
    known = [label for label in labels * 20 if label is not None]
    result = run(load(kind(frame), target="y"), Settings("vote"))
    result.save_model(tmp_path / "m.casemodel")
    save_workspace(Workspace(result.sources, result), tmp_path / "w.casesculpt")
    rows = kind(frame[frame["y"].notna()][["x"]])
    for each in (result, load_model(tmp_path / "m.casemodel"), open_workspace(tmp_path / "w.casesculpt").run):
        answers = each.predict(rows).tolist()
        assert answers == known and type(answers[0]) is type(labels[0])
        assert each.classes_[each.predict_proba(rows).argmax(axis=1)].tolist() == known
    assert result.dataset.y.tolist() == known


def test_a_frames_own_column_labels_and_index_are_heeded():
    frame = pd.DataFrame(
        np.c_[np.arange(30) % 2, np.random.default_rng(0).normal(size=(30, 2))], [f"n{i}" for i in range(30)]
    )
    data = load(frame, target=0)
    assert (data.target_column, data.feature_names, data.label(4)) == ("0", ["1", "2"], "n4")
    frame.iloc[:, 1] = 5  # The data set has its own copy.
    assert data.table.cells[1][0] != 5


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (pd.DataFrame({"x": []}), "no rows"),
        (birds()["wing"], "Series"),
        (pl.LazyFrame({"x": [1]}), "LazyFrame"),
        ({"a": [1], "b": [1, 2]}, "do not make a table"),
    ],
)
def test_what_is_no_table_is_refused(rows, cause):
    with pytest.raises(InputError, match=cause):
        load(rows)


@pytest.mark.parametrize("distance", ["euclidean", "cosine", "gower"])
@pytest.mark.parametrize("name", PREDICTORS)
def test_a_loaded_model_agrees_exactly_with_its_run(name, distance, tmp_path):
    similarity = {"euclidean": "discriminant", "cosine": "weights", "gower": "given"}[distance]
    result = run(
        load(birds(), target="species"),
        Settings(name, distance=distance, similarity=similarity, sample=30),
        until=3,
    )
    result.save_model(tmp_path / "m.casemodel", step=3)
    new = birds(50, 1).drop(columns=["species", "ring id"]).iloc[:, ::-1].rename(columns=str.upper)
    new.loc[:5, "NEST"] = "a new place"
    model, X = load_model(tmp_path / "m.casemodel"), result.space.place(result.dataset.read_like(new).values)
    assert model.predict(new).tolist() == result.model(3).predict(X).tolist()
    assert np.array_equal(model.predict_proba(pl.from_pandas(new)), result.model(3).predict_proba(X))
    assert model.predict(new[7:8]).tolist() == model.predict(new)[7:8].tolist()


def test_the_neighbours_add_up_to_the_answer(saved):
    model, new = load_model(saved), birds(9, 1)
    voters = model.neighbours(new)
    shares = voters.pivot_table("share", "row", "class", "sum")[model.classes_]
    np.testing.assert_allclose(shares, model.predict_proba(new), atol=1e-9)
    assert (voters.groupby("row")["distance"].diff().dropna() >= 0).all()
    assert voters["name"].tolist() == birds()["ring id"][voters["id"]].tolist()
    assert model.neighbours(new, 2)["rank"].tolist() == [1, 2] * 9


def test_the_file_has_no_pickle_and_nothing_of_a_row_that_is_not_kept(tmp_path):
    frame = birds()
    frame.loc[run(load(frame, target="species"), until=0).test[1], "nest"] = "only in a test row"
    result = run(load(frame, target="species"), Settings("vote", stop=15))
    result.save_model(tmp_path / "m.casemodel")
    with zipfile.ZipFile(tmp_path / "m.casemodel") as archive:
        everything = b"".join(map(archive.read, archive.namelist()))
        assert all(
            np.load(archive.open(name), allow_pickle=False).dtype != object
            for name in archive.namelist()
            if name.endswith(".npy")
        )
    assert [
        row for row, ring in enumerate(frame["ring id"]) if ring.encode() in everything
    ] == result.kept().tolist()
    wings = {row for row, wing in frame["wing"].dropna().items() if np.float64(wing).tobytes() in everything}
    assert len(wings - set(result.kept())) <= 1  # the median, which fills gaps
    assert b"only in a test row" not in everything and b"2020-" not in everything


def test_a_missing_column_is_named(saved):
    with pytest.raises(InputError, match="lacks columns that the model has: wing and nest"):
        load_model(saved).predict(birds().drop(columns=["wing", "nest"]))


def rewritten(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member])
    with zipfile.ZipFile(other := path.with_name("other.casemodel"), "w") as archive:
        for name, content in members.items():
            if content is not None:
                archive.writestr(name, content)
    return other


def test_a_damaged_file_gets_one_message(saved, tmp_path):
    whole = saved.read_bytes()
    with zipfile.ZipFile(saved) as archive:
        names, wrong_shape = archive.namelist(), archive.read("favoured.npy")
    for name in names:
        for change in (
            lambda _: None,
            lambda raw: raw[: len(raw) // 2],
            lambda raw: wrong_shape if raw != wrong_shape else b"",
        ):
            with pytest.raises(InputError, match=r"other\.casemodel (is damaged|cannot be opened)"):
                load_model(rewritten(saved, name, change))
    for content in (b"", whole[:-40], b"wing,nest\n1,2\n"):
        saved.write_bytes(content)
        with pytest.raises(InputError, match="is damaged, or is not a CaseSculpt model"):
            load_model(saved)


def test_a_newer_format_and_the_wrong_kind_of_file_are_named(result, saved, tmp_path):
    with pytest.raises(InputError, match="newer CaseSculpt, in format 99"):
        load_model(rewritten(saved, "model.json", lambda raw: json.dumps(json.loads(raw) | {"format": 99})))
    save_workspace(Workspace(result.sources, result), tmp_path / "w.casesculpt")
    with pytest.raises(InputError, match="is a workspace, not a model"):
        load_model(tmp_path / "w.casesculpt")
    with pytest.raises(InputError, match="is a model, not a table"):
        load(saved)
    with pytest.raises(InputError, match="would be overwritten"):
        result.save_model(tmp_path / "w.casesculpt")
    with pytest.raises(InputError, match="2D view"):
        run(result.dataset, Settings(learn_in=View())).save_model(saved)


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("model-1*/*.casemodel")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_every_released_format_gives_its_answers(path):
    """Format 2 is for numbers, and is tested with them."""
    expected, model = json.loads(path.with_suffix(".json").read_text()), load_model(path)
    assert model.predict(path.parent / "rows.csv").tolist() == expected["classes"]
    np.testing.assert_allclose(
        model.predict_proba(path.parent / "rows.csv"), expected["probabilities"], atol=1e-4
    )


def test_results_are_short_in_a_notebook_and_text_stays_text():
    result = run(load(birds().dropna(), target="nest"), Settings("vote"))
    for each in (result, result.takeaway()):
        assert len(repr(each)) < 250 and f"{len(result.kept())} " in repr(each)
        assert "&lt;b&gt;tree" in each._repr_html_() and "<b>tree" not in each._repr_html_()


def test_so_are_a_replay_and_a_comparison():
    data = load(birds().dropna().rename(columns={"nest": "<b>"}), target="<b>")
    streamed, compared = replay(data), compare([data], Design("whole", splits=2), n_jobs=1)
    assert repr(streamed).endswith(f"Sieve-Streaming kept {len(streamed.kept)} of {streamed.length} cases>")
    assert "Offline greedy" in streamed._repr_html_() and "Gower distance" in streamed._repr_html_()
    before = np.mean([trial.before.accuracy for trial in compared.trials])
    assert len(repr(compared)) < 250 and f"<td>{before:.3g}</td>" in compared._repr_html_()
