import csv
import errno
import os
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from casesculpt import InputError, load
from casesculpt.data.formulas import guard, unguard
from casesculpt.data.loading import read_table, table_from_text
from casesculpt.data.table import Table
from casesculpt.data.writing import replacing, write_rows, write_table
from tests.core.data.samples import HEADERS, as_text, read, sample_rows

SUFFIXES = ["csv", "tsv", "xlsx"]
AWKWARD = [
    "=1+1",
    "@SUM(A1)",
    "+cmd",
    "-2+3",
    "'=x",
    "-1",
    "+1",
    "007",
    "1.50",
    'a "b", c',
    "two\nlines",
    "é",
    "-",
]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("headers", [[["=name", *HEADERS]], []])
def test_written_rows_read_back_the_same(tmp_path, suffix, headers):
    rows = [[AWKWARD[place % len(AWKWARD)], *row] for place, row in enumerate(sample_rows())]
    table = Table.from_rows("t", headers[0] if headers else None, rows)
    ids = np.arange(39, 9, -1)
    write_rows(table, ids, tmp_path / f"kept.{suffix}")
    back = read_table(tmp_path / f"kept.{suffix}")
    assert (back.has_header, back.headers) == (table.has_header, table.headers)
    assert back.rows() == [rows[row] for row in ids]


@given(st.text("'=+-@ 1a.", max_size=6))
def test_guarding_is_undone(text):
    assert unguard(guard(text)) == text


def test_no_cell_becomes_a_formula(tmp_path):
    for suffix in ("csv", "xlsx"):
        write_table(tmp_path / f"a.{suffix}", ["=h"], [[cell] for cell in AWKWARD])
    with open(tmp_path / "a.csv", encoding="utf-8-sig", newline="") as stream:
        cells = [row[0] for row in csv.reader(stream)]
    assert cells[:8] == ["'=h", "'=1+1", "'@SUM(A1)", "'+cmd", "'-2+3", "''=x", "-1", "+1"]
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_values_of_any_type(tmp_path, suffix):
    write_table(tmp_path / f"a.{suffix}", "abc", [[np.int64(1), np.float64(-0.5), None], [2, np.nan, "x"]])
    assert read_table(tmp_path / f"a.{suffix}").rows() == [["1", "-0.5", ""], ["2", "", "x"]]


def test_decimal_commas_keep_their_meaning(tmp_path):
    dataset = read(as_text([["a", "class"], ["1,234", "x"], ["2,500", "y"]], ";"))
    write_rows(dataset.table, [0, 1], tmp_path / "a.csv")
    assert load(tmp_path / "a.csv").X.tolist() == dataset.X.tolist() == [[1.234], [2.5]]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch, suffix):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / f"a.{suffix}"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_table(path, ["a"], [[1]])
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_an_interrupted_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a.svg") as temporary:
        assert temporary.suffix == ".svg"
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_places_that_cannot_be_written(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    for name, message in [
        ("absent/a.csv", "no folder"),
        ("folder.csv", "a folder"),
        ("a.doc", "must end in"),
    ]:
        with pytest.raises(InputError, match=message):
            write_table(tmp_path / name, ["a"], [[1]])


def test_an_unwritable_folder(tmp_path):
    tmp_path.chmod(0o500)
    if os.access(tmp_path, os.W_OK):
        pytest.skip("this user may write anywhere")
    with pytest.raises(InputError, match="Permission denied"):
        write_table(tmp_path / "a.csv", ["a"], [[1]])


def test_negative_amounts_of_money_are_written_as_they_came(tmp_path):
    text = "owed,class\n-$2.50,a\n-3 €,b\n"
    write_rows(table_from_text(text), [0, 1], tmp_path / "kept.csv")
    assert (tmp_path / "kept.csv").read_text("utf-8-sig") == text
