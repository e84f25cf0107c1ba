"""Files as programs and people really write them."""

import json
import unicodedata

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from casesculpt import InputError, load
from casesculpt.files import reading
from tests.core.data.samples import read

VECTORS = np.random.default_rng(0).normal(size=(12, 5)).round(3)
LABELS = ["a", "b"] * 6


def lines_of(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_json_lines_take_nan_and_words_among_numbers():
    sizes = [float("nan"), "n/a", None, *range(3, 12)]
    data = read(lines_of({"size": size, "label": label} for size, label in zip(sizes, LABELS, strict=True)))
    np.testing.assert_array_equal(data.values[:, 0], [np.nan] * 3 + sizes[3:])


def test_json_lines_name_the_line_that_is_wrong():
    with pytest.raises(InputError, match=r"Line 4 .*trailing comma.*“\{\"x\": 3,\}”"):
        read('{"x": 1}\n{"x": 2}\n\n{"x": 3,}\n')


def test_json_keys_may_come_and_go_between_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK", 200)
    early = [{"tags": [1, 2], "meta": None}] * 20
    late = [{"tags": [1, 2, 3], "meta": {"source": "web"}, "v": [0.5, n]} for n in range(20)]
    (tmp_path / "a.jsonl").write_text(lines_of(early + late))
    table = load(tmp_path / "a.jsonl").table
    assert table.headers == ["tags", "meta.source", "v"] and table.types == {2: "vector"}
    assert table.column(1) == [""] * 20 + ["web"] * 20
    assert [len(json.loads(cell)) for cell in table.column(0)] == [2] * 20 + [3] * 20
    np.testing.assert_array_equal(table.cells[2][:, 1], [np.nan] * 20 + [*range(20)])


@pytest.mark.parametrize(
    "spell",
    [
        lambda vector: json.dumps(list(map(str, vector))),
        lambda vector: str(list(vector)),
        lambda vector: repr(vector.astype(np.float32)),
        lambda vector: str(tuple(vector.tolist())),
        lambda vector: "{" + ",".join(map(str, vector)) + "}",
        lambda vector: " ".join(map(str, vector)),
    ],
)
def test_vectors_as_programs_print_them(spell):
    text = pd.DataFrame({"v": list(map(spell, VECTORS)), "label": LABELS}).to_csv(index=False)
    np.testing.assert_allclose(read(text, separator=",").X, VECTORS, atol=1e-6)


def test_ranges_are_no_vectors():
    text = pd.DataFrame({"band": ["(0.5, 1.5)", "(1.5, 2.5)"] * 6, "label": LABELS}).to_csv(index=False)
    assert read(text).columns[0].kind == "category"


def test_vectors_in_batches_of_one(tmp_path):
    np.save(tmp_path / "v.npy", VECTORS[:, None])
    np.testing.assert_allclose(load(pd.DataFrame({"label": LABELS}), vectors=tmp_path / "v.npy").X, VECTORS)


def test_a_survey_option_called_na_is_a_tick_box():
    data = read("Cat,N/A,Age,label\n" + "Cat,,N/A,a\n,N/A,,b\nCat,,,b\n" * 5)
    assert [column.kind for column in data.columns[:3]] == ["tick", "tick", "empty"]
    assert data.values[:3, 1].tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        ("x,mass,label\n1.5,3000,a\n2.5,950,b\n", "x;mass\n1,5;4.271\n", [1.5, 4271]),
        ("x,mass,label\n1.5,3.25,a\n2.5,9.5,b\n", "x;mass\n1,125;4,271\n", [1.125, 4.271]),
        ("x;mass;label\n1,5;3,25;a\n2,5;9,5;b\n", "x,mass\n1.125,4.271\n", [1.125, 4.271]),
        ("x;mass;label\n1,5;3.000;a\n2,5;950;b\n", "x;mass\n2;4.271\n", [2, 4271]),
    ],
)
def test_a_second_file_may_have_another_decimal_mark(tmp_path, first, second, values):
    (tmp_path / "b.csv").write_text(second)
    assert read(first).read_like(tmp_path / "b.csv").values.tolist() == [values]


def test_parquet_with_a_named_index_and_text_as_bytes(tmp_path):
    frame = pd.DataFrame({"x": VECTORS[:, 0], "label": [label.encode() for label in LABELS]})
    frame.set_axis(pd.Index(np.arange(12) ** 2, name="bird")).to_parquet(tmp_path / "a.parquet")
    data = load(tmp_path / "a.parquet")
    assert data.feature_names == ["x"] and data.y.tolist() == LABELS


@pytest.mark.parametrize(("stored", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_label_file_finds_pictures_however_accents_are_stored(tmp_path, stored, typed):
    for number in range(12):
        Image.new("L", (2, 2), number).save(tmp_path / unicodedata.normalize(stored, f"é{number}.png"))
    names = [unicodedata.normalize(typed, f"é{number}.png") for number in range(12)]
    pd.DataFrame({"file": names, "label": LABELS}).to_csv(tmp_path / "a.csv", index=False)
    data = load(tmp_path / "a.csv")
    assert data.feature_names == ["file"] and len(data.ids) == 12
