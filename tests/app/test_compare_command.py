import json

import pytest

from casesculpt import load
from casesculpt.files.writing import write_rows

QUICK = ("--predictor", "knn", "--predictor", "coat", "--splits", 2, "--jobs", 1)


@pytest.fixture
def folder(tmp_path):
    for name in ("iris", "wine"):
        data = load(name)
        write_rows(data.table, range(len(data)), tmp_path / f"{name}.CSV")
    (tmp_path / "empty.csv").write_text("a,b\n")
    (tmp_path / "README.md").write_text("Not a table.")
    return tmp_path


def test_a_folder_gives_the_papers_tables_and_names_what_was_left_out(cli, folder):
    status, out, err = cli("compare", folder, *QUICK, "--json")
    found = json.loads(out)
    assert status == 0 and found["data"] == ["iris.CSV", "wine.CSV"] and "Left out empty.csv" in err
    assert (found["protocol"], found["recipe"]) == ("paper", "paper")
    assert [len(found[name]) for name in ("table3", "table4", "matrix", "runs")] == [18, 2, 2, 8]
    assert all(row["ec_bound"] >= row["gain"] for row in found["upper_bound"])


def test_prints_the_result_apart_from_the_upper_bound_and_writes_the_same(cli, tmp_path):
    selectors = ("--selector", "LSSm", "--selector", "energy-compress")
    status, out, _ = cli("compare", "iris", *QUICK, *selectors, "--stop", 10, "--out", tmp_path / "t.md")
    assert status == 0 and "LSSm" in out and "CNNR" not in out
    assert out.index("Table 3") < out.index("Table 4") < out.index("Figure 2") < out.index("Upper bound")
    ours = next(line for line in out.splitlines() if line.startswith("k-NN") and "EnergyCompress" in line)
    assert "20.0%" in ours and f"| {' | '.join(ours.split())} |" in (tmp_path / "t.md").read_text("utf-8")


def test_writes_the_chosen_table_as_csv(cli, tmp_path):
    cli("compare", "iris", *QUICK, "--table", "runs", "--out", tmp_path / "runs.csv")
    header, *rows = (tmp_path / "runs.csv").read_text("utf-8").splitlines()
    assert header.startswith("Data,Predictor,Seed") and len(rows) == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["irs"], "Did you mean iris?"),
        (["iris", "wnie"], "Did you mean wine?"),
        (["iris", "--selector", "drop3"], "Unknown selector 'drop3'"),
        (["iris", "--protocol", "fast"], "Unknown protocol"),
        (["iris", "--out", "t.doc"], "must end in"),
        (["iris", "--out", "no/such/t.md"], "no folder"),
        (["iris", "--sample", 20], "--protocol everyday"),
        (["pima", "--protocol", "whole", "--predictor", "ap"], "--sample 150"),
        (["holidays"], "class"),
    ],
)
def test_bad_input_ends_with_its_cause(cli, arguments, cause):
    status, out, err = cli("compare", *arguments)
    assert status == 1 and not out and cause in err.splitlines()[-1]


def test_never_overwrites_a_data_file(cli, folder):
    before = (folder / "iris.CSV").read_bytes()
    status, _, err = cli("compare", folder, *QUICK, "--out", folder / "iris.CSV")
    assert status == 1 and "overwritten" in err and (folder / "iris.CSV").read_bytes() == before
