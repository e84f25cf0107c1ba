import csv
import gzip
import json

import numpy as np
import pandas as pd
import pytest

from casesculpt import load, open_workspace
from casesculpt.data.sources import Sources
from casesculpt.review.exports import suffix_for, write_corrected, write_log
from casesculpt.workspace import Workspace, save_workspace
from tests.conftest import FAULTS

KINDS = ["cat", "dög", "cat", "dög", "cat", "dög", "cat", "dög"]
ARFF = "% pets\n@relation r\n@attribute a numeric\n@attribute kind {cat,'dög'}\n@attribute b real\n@data\n"
FORMS = {  # What stands above, a row, what stands below, and the encoding.
    "plain.csv": ("a,kind,b\n", "{a},{kind},{b}\n", "", "utf-8"),
    "excel.csv": ("\ufeffa;kind;b\r\n", "{a};{kind};0,{b}\r\n", ";;\r\n", "utf-8"),
    "quoted.csv": ('"","kind","b"\n', '"{a}","{kind}",{b}.50\n', "", "utf-8"),
    "titled.csv": ("Pets of 2020,,,\n\n,a,kind,b\n", ",{a},{kind},{b}\n\n", "Source: a survey\n", "cp1252"),
    "spaced.data": ("a, b, kind\r", "{a}, {b},  {kind} \r", "", "utf-8"),
    "wide.txt": ("a\tkind\tb\r\n", "{a}\t{kind}\t{b}\r\n", "", "utf-16"),
    "aligned.dat": ("  a  b  kind\n", "  {a}  {b}  {kind}\n", "", "utf-8"),
    "texts.csv": ("note,kind,b\n", '"@me, ""{a}""\r\n=cat,dög",{kind},{b}\n', "", "utf-8"),
    "guarded.csv": ("note,kind,b\n", "'=sum {a},{kind},{b}\n", "", "utf-8"),
    "orange.tab": ("a\tkind\tb\nc\td\tc\n\tclass\t\n", "{a}\t{kind}\t{b}\n", "", "utf-8"),
    "dense.arff": (ARFF, "{a}, '{kind}' ,{b} % seen\n", "% end\n", "utf-8"),
    "sparse.arff": (ARFF, "{{0 {a},1 '{kind}',2 {b}}}\n", "", "utf-8"),
    "lines.jsonl": ("", '{{"a": {a}, "kind" : "{kind}", "b": {b}.0}}\n', "\n", "utf-8"),
    "sparse.libsvm": ("# pets\n", "{kind} 1:{a} 2:{b}\n", "", "utf-8"),
}


def spelled(name, kinds):
    above, row, below, encoding = FORMS[name]
    rows = [row.format(a=3 * at % 7 + 1, b=at * at, kind=kind) for at, kind in enumerate(kinds) if kind]
    return (above + "".join(rows) + below).encode(encoding)


def reviewed(path, **options):
    data = load(path, **{"target": 1 if path.suffix == ".libsvm" else "kind"} | options)
    return data.reviewed({0: "dög", 1: "dög", 4: None, 7: "cat"})


FIXED = ["dög", "dög", "cat", "dög", None, "dög", "cat", "cat"]


@pytest.mark.parametrize("name", FORMS)
def test_the_corrected_file_differs_in_nothing_else_even_from_a_workspace(name, tmp_path):
    (path := tmp_path / name).write_bytes(spelled(name, KINDS))
    save_workspace(Workspace(Sources(reviewed(path))), tmp_path / "w.casesculpt")
    path.unlink()
    data = open_workspace(tmp_path / "w.casesculpt").sources.main
    write_corrected(data, out := tmp_path / f"out{suffix_for(data)}")
    assert out.suffix == path.suffix
    assert out.read_bytes().replace(b"\n\n\n", b"\n\n") == spelled(name, FIXED)  # An empty line may stay.


def test_a_released_workspace_gives_the_same_table(tmp_path):
    folder = FAULTS.parent / "format-3"
    write_corrected(open_workspace(folder / "reviewed.casesculpt").corrected.main, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == (folder / "corrected.csv").read_bytes()


def test_a_packed_file_comes_back_unpacked(tmp_path):
    (path := tmp_path / "pets.csv.gz").write_bytes(gzip.compress(spelled("excel.csv", KINDS)))
    write_corrected(data := reviewed(path), out := tmp_path / f"out{suffix_for(data)}")
    assert out.name == "out.csv" and out.read_bytes() == spelled("excel.csv", FIXED)


def test_parquet_keeps_its_schema(tmp_path):
    rows = pd.DataFrame({"a": np.arange(8, dtype=np.int16) ** 2, "kind": pd.Categorical(KINDS)})
    rows.to_parquet(tmp_path / "pets.parquet")
    write_corrected(reviewed(tmp_path / "pets.parquet"), tmp_path / "out.parquet")
    wanted = rows.assign(kind=pd.Categorical(FIXED)).dropna().reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), wanted)


@pytest.mark.parametrize("way", ["workbook", "anonymous", "frame"])
def test_without_the_original_the_cells_still_come_back(way, tmp_path):
    (path := tmp_path / "plain.csv").write_bytes(spelled("plain.csv", KINDS))
    data = reviewed(path)
    if way == "workbook":
        write_corrected(data.as_read, tmp_path / "pets.xlsx")
        data = reviewed(tmp_path / "pets.xlsx")
    elif way == "anonymous":
        save_workspace(Workspace(Sources(data)), tmp_path / "w.casesculpt", anonymous=True)
        data = open_workspace(tmp_path / "w.casesculpt").sources.main
    else:
        data = load(pd.read_csv(path), target="kind").reviewed(data.decisions)
    write_corrected(data, out := tmp_path / f"out{suffix_for(data)}")
    assert data.table.original is None and out.suffix == (".xlsx" if way == "workbook" else ".csv")
    assert load(out).table.rows() == [*csv.reader(spelled("plain.csv", FIXED).decode().splitlines())][1:]


def test_every_real_file_comes_back_with_one_cell_changed(shared, tmp_path):
    for path in sorted((shared / "files").glob("*")):
        if path.suffix in (".json", ".xlsx") or len((data := load(path)).classes) < 2:
            continue
        row, label = data.ids[3], data.classes[data.outcomes[data.ids[3]] - 1]
        write_corrected(data.reviewed({row: label}), out := tmp_path / path.name)
        before, after = (each.read_bytes().splitlines() for each in (path, out))
        assert sum(old != new for old, new in zip(before, after, strict=True)) == 1, path.name
        assert load(out).y[3] == label


def test_the_log_has_each_decision_and_keeps_text_as_text(tmp_path):
    (path := tmp_path / "pets.csv").write_text("name,a,kind\n=cmd x,1,a\nB b,2,b\nC c,4,a\nD d,8,b\n")
    write_log(load(path).reviewed({2: None, 0: "b", 1: "b"}), tmp_path / "log.csv")
    assert (tmp_path / "log.csv").read_text().splitlines()[1:] == [
        "1,'=cmd x,fixed,kind,a,b",
        "2,B b,kept,kind,b,b",
        "3,C c,dropped,kind,a,",
    ]


def test_the_command_ranks_every_row_and_writes_a_workspaces_table(cli, tmp_path):
    write_corrected(load("iris").reviewed({9: "virginica"}), path := tmp_path / "iris.csv")
    status, printed, _ = cli("review", path, "--out", tmp_path / "suspects.csv")
    ranked = pd.read_csv(tmp_path / "suspects.csv")
    assert status == 0 and "1 of 150 labels is probably wrong" in printed and len(ranked) == 150
    assert ranked.iloc[0, :3].tolist() == [10, "virginica", "setosa"] and "petal length" in " ".join(ranked)
    assert json.loads(cli("review", path, "--json")[1])["findings"][0]["row"] == 10
    assert "overwritten" in cli("review", path, "--out", path)[2]
    assert "workspace" in cli("review", path, "--corrected", tmp_path / "fixed.csv")[2]
    save_workspace(Workspace(Sources(load(path).reviewed({9: "setosa"}))), tmp_path / "w.casesculpt")
    assert cli("review", tmp_path / "w.casesculpt", "--corrected", tmp_path / "fixed.csv")[0] == 0
    assert np.array_equal(load(tmp_path / "fixed.csv").y, load("iris").y)
