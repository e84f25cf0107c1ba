import csv
import errno
import os
import zipfile
from datetime import date, datetime, time, timedelta

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from casesculpt import InputError, load
from casesculpt.data.finding import read_table
from casesculpt.files.formulas import guard, unguard
from casesculpt.files.reading import table_from_text
from casesculpt.files.table import Table
from casesculpt.files.writing import replacing, require_separate, write_rows, write_table
from tests.conftest import FAULTS
from tests.core.data.samples import HEADERS, as_text, read, sample_rows, sheet_of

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
    with pytest.raises(InputError, match="is read-only"):
        write_table(tmp_path / "a.csv", ["a"], [[1]])


def test_negative_amounts_of_money_are_written_as_they_came(tmp_path):
    text = "owed,class\n-$2.50,a\n-3 €,b\n"
    write_rows(table_from_text(text), [0, 1], tmp_path / "kept.csv")
    assert (tmp_path / "kept.csv").read_text("utf-8-sig") == text


def test_each_cell_keeps_its_type(cli, tmp_path):
    source, out, cases = FAULTS / "typed_cells.xlsx", tmp_path / "kept.xlsx", tmp_path / "cases.xlsx"
    assert (
        cli("compress", source, "--out", out, "--cases", cases, "--predict", source, tmp_path / "p.xlsx")[0]
        == 0
    )
    original = sheet_of(source)
    assert len(kept := sheet_of(out)) > 8 and all(row in original for row in kept)
    assert (
        [row[7:] for row in sheet_of(cases)]
        == [row[:-1] for row in sheet_of(tmp_path / "p.xlsx")]
        == original
    )
    assert cli("stream", source, "--out", out)[0] == 0 and all(row in original for row in sheet_of(out))


def test_text_that_looks_typed_stays_text_beside_cells_that_are(tmp_path):
    cells = [
        0.1 + 0.2,
        "12",
        12.0,
        "TRUE",
        True,
        "2020-01-02",
        date(2020, 1, 2),
        datetime(2020, 1, 2, 3, 4, 5),
        time(10, 5),
        timedelta(hours=10),
        timedelta(days=2, seconds=30),
        1234567890123456.0,
        "=1+1",
    ]
    typed = load(FAULTS / "typed_cells.xlsx").table
    write_table(tmp_path / "a.xlsx", ["v", "n"], [[cell, 1.5] for cell in cells], like=typed)
    write_rows(load(tmp_path / "a.xlsx", header=True).table, range(len(cells)), tmp_path / "b.xlsx")
    assert [row[0] for row in sheet_of(tmp_path / "b.xlsx")[1:]] == [(type(cell), cell) for cell in cells]


@pytest.mark.parametrize("days", [1e10, 1e18, 1e300, -1e12])
@pytest.mark.parametrize("form", ["[h]:mm:ss", "yyyy-mm-dd"])
def test_a_huge_duration_or_date_is_read_or_gets_one_message(cli, tmp_path, days, form):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "took"])
        sheet.write(1, 0, 1)
        sheet.write_number(1, 1, days, book.add_format({"num_format": form}))
    status, out, err = cli("describe", tmp_path / "a.xlsx")
    assert (status, "1 rows" in out) == (0, True) or (status, len(err.splitlines())) == (1, 1)


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_only_text_that_needs_it_gets_the_mark_that_excel_wants(tmp_path, suffix):
    for name, start in (("Größe", b"\xef\xbb\xbfGr"), ("size", b"size")):
        write_table(path := tmp_path / f"a.{suffix}", [name, "class"], [[1.5, "a"], [2.5, "b"]])
        assert path.read_bytes().startswith(start) and load(path).feature_names == [name]


def test_files_are_told_apart_where_the_drive_numbers_none(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).touch()
    stat = os.stat
    monkeypatch.setattr(
        os,
        "stat",
        lambda *given, **more: os.stat_result((stat(*given, **more)[0], 0, *stat(*given, **more)[2:])),
    )
    require_separate([tmp_path / "a"], [tmp_path / "b"])
    with pytest.raises(InputError, match="is being read"):
        require_separate([tmp_path / "a"], [tmp_path / "." / "a"])


def test_a_file_that_excel_holds_open_is_said_to_be(tmp_path, monkeypatch):
    def refuse(*_):
        monkeypatch.setattr("sys.platform", "win32")
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(InputError, match="open in another program, such as Excel"):
        write_table(tmp_path / "a.csv", ["a"], [[1]])
