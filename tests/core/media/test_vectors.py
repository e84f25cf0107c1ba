import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist

from casesculpt import InputError, Settings, load, load_model, open_workspace, run
from casesculpt.compress.exports import script, write_cases, write_kept
from casesculpt.data.sources import Sources
from casesculpt.loading import from_arrays
from casesculpt.predictors.registry import PREDICTORS
from casesculpt.scenes.exhibits import Exhibits
from casesculpt.workspace import Workspace, save_workspace
from tests.media import clusters, help_desk

VECTORS, TREES = clusters()


@pytest.fixture
def table(tmp_path):
    np.save(tmp_path / "v.npy", VECTORS)
    pd.DataFrame({"tree": TREES}).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def test_every_way_in_gives_the_same_array(table, tmp_path):
    frame = pd.DataFrame({"embedding": list(VECTORS), "tree": TREES})
    lists = frame.assign(embedding=VECTORS.tolist())
    np.savez_compressed(tmp_path / "v.npz", y=TREES, X=np.asfortranarray(VECTORS), other=VECTORS[:5])
    frame.to_parquet(tmp_path / "t.parquet")
    lists.to_csv(tmp_path / "lists.csv", index=False)
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, lists.to_dict("records"))))
    for data in (
        *(load(table, vectors=each) for each in (tmp_path / "v.npy", str(tmp_path / "v.npz"), VECTORS)),
        *(load(tmp_path / name) for name in ("t.parquet", "t.jsonl", "lists.csv")),
        *map(load, (frame, lists, pl.DataFrame({"embedding": VECTORS, "tree": TREES}))),
        load(frame, vectors="embedding"),
    ):
        assert np.array_equal(data.X, VECTORS) and data.y.tolist() == TREES.tolist()
    assert load(tmp_path / "t.parquet").table.cells[0].dtype == np.float32


@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "cosine"])
def test_vectors_are_not_standardised(table, distance):
    result = run(load(table, vectors=VECTORS), Settings(distance=distance))
    expected = cdist(VECTORS, VECTORS, distance.replace("manhattan", "cityblock"))
    assert result.space.distance(result.X, result.X) == pytest.approx(expected, abs=1e-6)


def test_learning_gives_them_one_weight():
    frame = pd.DataFrame({"a": VECTORS[:, 5], "v": list(VECTORS), "b": list("xy") * 60, "tree": TREES})
    result = run(load(frame), Settings(similarity="weights"))
    assert (
        len(result.space.importance) == 3
        and np.ptp(result.space.distance.scale[result.space.owners == 1]) == 0
    )
    assert result.predict(frame).tolist() == result.classes_[result.model().answers(result.X)].tolist()


def test_texts_beside_vectors_only_show_the_rows():
    data = load(help_desk(), vectors=clusters(240)[0])
    assert data.feature_names == ["vectors"] and Exhibits(Sources(data)).text(3) == help_desk().message[3]


def test_they_leave_as_they_came(cli, table, tmp_path):
    out = ["--out", tmp_path / "k.csv", "--out-vectors", tmp_path / "k.npy", "--model", tmp_path / "m"]
    both = ["--vectors", tmp_path / "v.npy", "--test", table, "--test-vectors", tmp_path / "v.npy"]
    kept = np.array(json.loads(cli("compress", table, *both, *out, "--json")[1])["kept_rows"]) - 1
    assert (tmp_path / "k.csv").read_text().split() == ["tree", *TREES[kept]]
    assert np.array_equal(np.load(tmp_path / "k.npy"), VECTORS[kept])
    assert "is being read" in cli("compress", table, *both, "--out-vectors", tmp_path / "v.npy")[2]

    model = load_model(tmp_path / "m")
    answers = model.predict(VECTORS)
    assert (answers == TREES).mean() > 0.9 and model.predict(VECTORS[4]).tolist() == [answers[4]]
    for rows in ([tmp_path / "v.npy"], [table, "--vectors", tmp_path / "v.npy"]):
        assert cli("predict", tmp_path / "m", *rows, "--out", tmp_path / "p.csv")[0] == 0
        assert pd.read_csv(tmp_path / "p.csv")["predicted tree"].tolist() == answers.tolist()
    with pytest.raises(InputError, match="have 5 numbers, but the cases' have 12"):
        model.predict(VECTORS[:, :5])
    with pytest.raises(InputError, match="Give its vectors too"):
        model.predict(table)


def test_a_list_column_is_written_so_that_it_reads_back(tmp_path):
    result = run(load(pd.DataFrame({"v": list(VECTORS), "tree": TREES})))
    write_kept(result, tmp_path / "k.csv")
    assert np.array_equal(load(tmp_path / "k.csv").X.astype(np.float32), VECTORS[result.kept()])


def test_workspaces_and_scripts_hold_them(table, tmp_path):
    result = run(load(table, vectors=tmp_path / "v.npy"), Settings(predictor="vote"))
    exec(script(result), names := {})
    save_workspace(Workspace(result.sources, result), tmp_path / "w")
    (tmp_path / "v.npy").unlink()
    opened = open_workspace(tmp_path / "w").run
    assert np.array_equal(opened.X, VECTORS) and opened.kept().tolist() == names["kept"].tolist()
    write_cases(opened, tmp_path / "c.csv", 0, VECTORS[:, :2])
    assert pd.read_csv(tmp_path / "c.csv").columns[-1] == "tree"


def test_a_missing_vector_is_passed_over():
    cells = [None, [1.0, np.nan] * 6, *VECTORS[2:]]
    data = load(pd.DataFrame({"v": cells, "tree": TREES}))
    assert data.ids.tolist() == list(range(2, 120)) and "Rows 1 and 2 have nothing" in " ".join(data.notes)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda file: np.save(file, VECTORS[1:]), "119 vectors and t.csv has 120 rows"),
        (lambda file: np.save(file, VECTORS[:, 0]), "a row of numbers for each case"),
        (lambda file: np.save(file, VECTORS.astype(str)), "a row of numbers for each case"),
        (lambda file: np.save(file, VECTORS.astype(object)), "Python objects"),
        (lambda file: np.save(file, np.zeros((120, 5000), np.float16)), "the limit is 4,096"),
        (lambda file: np.save(file, VECTORS * 1e30), "too large"),
        (lambda file: np.savez(file, a=VECTORS, b=VECTORS), "holds a and b"),
        (lambda file: (np.save(file, VECTORS), file.truncate(500)), "cut short"),
        (lambda file: file.write(b"1,2,3"), "not a NumPy file"),
    ],
)
def test_a_bad_file_names_its_fault(table, tmp_path, write, message):
    with open(tmp_path / "bad.npy", "wb") as file:
        write(file)
    with pytest.raises(InputError, match=message):
        run(load(table, vectors=tmp_path / "bad.npy"))


@pytest.mark.parametrize(("cell", "message"), [([1, 2], "row 8 has 2 numbers"), ("[1 ... 2]", "cut short")])
def test_a_bad_list_names_its_row(cell, message):
    cells = VECTORS.tolist()
    cells[7] = cell
    with pytest.raises(InputError, match=message):
        run(load(pd.DataFrame({"v": cells, "tree": TREES})))


@pytest.mark.parametrize("predictor", PREDICTORS)
def test_every_predictor_treats_them_as_unscaled_columns(predictor):
    vectors, trees = clusters(20, 70)
    settings = Settings(predictor=predictor, scaling="none", similarity="given", stop=6)
    whole = run(load(pd.DataFrame({"tree": trees}), "tree", vectors=vectors), settings)
    apart = run(from_arrays(vectors, trees), settings)
    assert whole.trace.order.tolist() == apart.trace.order.tolist()
    assert whole.predict(vectors).tolist() == apart.predict(apart.dataset).tolist()
