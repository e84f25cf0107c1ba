import json
import subprocess
import sys

import pytest

TABLE = "id;size;grade;kind\n" + "".join(
    f"p{row};{row * 7 % 11},5;{row % 3};{['cat', 'Cat', 'cat', 'dog'][row % 4]}\n" for row in range(12)
)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "pets.csv").write_text(TABLE + "p12;?;1;dog\n")
    return tmp_path / "pets.csv"


def test_json(cli, path):
    status, out, _ = cli("describe", path, "--json")
    expected = {
        "rows": 13,
        "target": "kind",
        "class_counts": {"cat": 9, "dog": 4},
        "missing_cells": 1,
        "numeric_features": ["size", "grade"],
        "categorical_features": [],
        "id_columns": ["id"],
    }
    assert status == 0
    assert {key: json.loads(out)[key] for key in expected} == expected


def test_the_report_says_what_was_decided(cli, path):
    out = cli("describe", path)[1]
    for phrase in ("13 rows", "kind, is a guess", "id is left out", "1 missing cell", "“Cat” and “cat”"):
        assert phrase in out


def test_options(cli, path):
    def described(*options):
        return json.loads(cli("describe", path, "--json", *options)[1])

    assert described("--target", "3")["target"] == "grade"
    assert described("--target", "none")["categorical_features"] == ["kind"]
    assert described("--type", "grade=category", "--role", "size=ignored")["numeric_features"] == []
    assert described("--unmerge", "kind=cat")["class_counts"] == {"Cat": 3, "cat": 6, "dog": 4}
    assert len(described("--target", "size", "--bins", "3")["class_counts"]) == 3
    assert described("--no-header")["rows"] == 14


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--target", "colour"], "no column 'colour'"),
        (["--role", "size"], "equals sign"),
        (["--role", "size=boss"], "Unknown role"),
        (["--bins", "1"], "bins"),
        (["--separator", "ab"], "one character"),
    ],
)
def test_bad_options_get_one_message(cli, path, options, cause):
    status, out, error = cli("describe", path, *options)
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert cause in error


def test_the_command_is_light_to_import():
    code = "import sys, casesculpt_app.commands.describe; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
