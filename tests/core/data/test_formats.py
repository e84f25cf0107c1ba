import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from casesculpt import InputError, load
from casesculpt.files.reading import sheet_names, table_from_text
from tests.core.data.samples import (
    HEADERS,
    as_text,
    assert_same_meaning,
    read,
    sample_rows,
    write_opendocument,
)

ROWS = sample_rows()
CLEAN = as_text([HEADERS, *ROWS])
ARFF_HEAD = """% A comment
@RELATION animals
@attribute length numeric % in cm
@attribute 'weight' INTEGER
@attribute colour {red, green, 'bleu-été'}
@attribute class {cat,dog,émeu}
"""
ARFF = ARFF_HEAD + "@data\n" + as_text(ROWS)
SPARSE = (
    ARFF_HEAD
    + "@data\n"
    + "".join(
        "{"
        + ", ".join(f"{index} {cell}" for index, cell in enumerate(row) if cell not in ("red", "cat"))
        + "}\n"
        for row in ROWS
    )
)
KEEL = (
    ARFF_HEAD.replace("numeric", "real [-20.0, 20.0]").replace("INTEGER", "integer[100,900]")
    + "@inputs length, weight, colour\n@outputs class\n@data\n"
    + as_text(ROWS).replace(",", ", ")
)
ORANGE = as_text(
    [HEADERS, ["c", "continuous", "red green bleu-été", "d"], ["", "", "", "class"], *ROWS], "\t"
)
PREFIXED = as_text([["C#length", "weight", "D#colour", "cD#class"], *ROWS], "\t")
LIBSVM = "+1 1:0.5 3:2\n-1 2:1e-2 # a remark\n+1 qid:3 1:-1 2:4 3:1\n-1\n"


@pytest.mark.parametrize("content", [ARFF, SPARSE, KEEL, ORANGE, PREFIXED], ids=range(5))
def test_declared_formats_read_like_csv(content):
    dataset = read(content)
    assert_same_meaning(dataset, read(CLEAN))
    assert dataset.table.headers == HEADERS


def test_a_declared_class_is_no_guess_and_declared_types_hold():
    dataset = read("a\tb\tc\tnote\nd\td\tc\ts\nclass\t\t\tmeta\nx\t1\t2\tone\ny\t2\t3\ttwo\nx\t1\t5\tthree\n")
    assert (dataset.target_column, dataset.target_is_guess) == ("a", False)
    assert dataset.categories == [["1", "2"], None]
    assert dataset.label(1) == "two"


@given(
    st.lists(st.tuples(*[st.text("ab ,'\"\\%{}\n", max_size=6)] * 2), min_size=1, max_size=5), st.booleans()
)
def test_arff_quoting(rows, sparse):
    def line(row):
        cells = ["'" + c.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'" for c in row]
        return f"{{0 {cells[0]}, 1 {cells[1]}}}" if sparse else " , ".join(cells)

    head = "@relation r\n@attribute a string\n@attribute 'b c' string\n@data\n"
    table = table_from_text(head + "\n".join(map(line, rows)))
    assert (table.headers, table.rows()) == (["a", "b c"], [list(row) for row in rows])


@given(st.lists(st.tuples(st.integers(-9, 9), st.text("ab ,\"'", max_size=5)), min_size=1, max_size=6))
def test_orange_rows(rows):
    rows = [[str(number), label] for number, label in rows]
    assert table_from_text(as_text([["n", "k"], ["c", "d"], ["", "class"], *rows], "\t")).rows() == rows


def test_libsvm():
    dataset = read(LIBSVM)
    assert dataset.y.tolist() == ["+1", "-1", "+1", "-1"]
    assert dataset.X.tolist() == [[0.5, 0, 2], [0, 0.01, 0], [-1, 4, 1], [0, 0, 0]]


@pytest.mark.parametrize("seed", range(5))
def test_libsvm_agrees_with_scikit_learn(tmp_path, seed):
    from sklearn.datasets import dump_svmlight_file

    random = np.random.default_rng(seed)
    X = random.normal(size=(20, 6)).round(6) * (random.random((20, 6)) < 0.5)
    X[0] = 1
    y = random.integers(0, 3, 20)
    dump_svmlight_file(X, y, str(tmp_path / "data"), zero_based=bool(seed % 2))
    dataset = load(tmp_path / "data")
    np.testing.assert_allclose(dataset.X, X, rtol=1e-14)
    assert dataset.y.astype(int).tolist() == y.tolist()


@pytest.mark.parametrize("content", [ARFF, SPARSE, KEEL, ORANGE, PREFIXED, LIBSVM], ids=range(6))
def test_damage_is_read_or_refused_with_a_message(content):
    random = np.random.default_rng(0)
    content = content[:400]
    for _ in range(40):
        cut = random.integers(len(content))
        damaged = (
            content[:cut]
            + random.choice(["", *"',{}\t\n:\""])
            + content[cut + random.choice([0, 1, 9, 999]) :]
        )
        with suppress(InputError):
            assert len(read(damaged)) > 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF_HEAD, "no @data"),
        (ARFF_HEAD + "@data\n", "no rows"),
        (ARFF + "1,2\n", "Line 48 .* 2 values for 4"),
        (SPARSE + "{0 1, 1", "cut short"),
        (SPARSE + "{9 1}", "9 1"),
        (ARFF.replace("INTEGER", "relational"), "relational"),
        (ORANGE + "1\t2\n", "Line 44"),
        (LIBSVM + "+1 1:2 2:", "Line 5"),
        (LIBSVM + "+1 999999999:2", "limit"),
    ],
    ids=range(9),
)
def test_refusals(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.fixture
def workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"strings_to_numbers": True}) as book:
        book.add_worksheet("About").write_column(0, 0, ["Animals", "See the next sheet"])
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "Animals")
        for place, row in enumerate([HEADERS, *ROWS]):
            sheet.write_row(place + 2, 1, row)
        other = book.add_worksheet("Other")
        other.write_row(0, 0, ["when", "ok", "n"])
        other.write_datetime(1, 0, datetime(2020, 1, 2), book.add_format({"num_format": "dd/mm/yy"}))
        other.write_row(1, 1, [True, 3.0])
        book.add_worksheet("Blank")
    return tmp_path / "book.xlsx"


def test_a_workbook_opens_on_its_table(workbook):
    assert sheet_names(workbook) == ["About", "Data", "Other", "Blank"]
    assert_same_meaning(load(workbook), read(CLEAN))
    for sheet in ("other", 3):
        assert load(workbook, sheet=sheet).table.rows() == [["2020-01-02", "TRUE", "3"]]


@pytest.mark.parametrize("name", ["animals.xls", "animals.xlsb"])
def test_binary_workbooks(tmp_path, name):
    """The fixtures were written with xlwt and pyxlsbwriter."""
    path = Path(__file__).parents[2] / "fixtures" / name
    table = load(path).table
    assert (sheet_names(path), len(table)) == (["About", "Data"], 6)
    assert table.headers == ["seen", "länge", "count", "ok", "class"]
    assert table.row(1) == ["2020-01-02", "0.35", "1", "TRUE", "émeu"]
    (tmp_path / name).write_bytes(path.read_bytes()[:2500])
    with pytest.raises(InputError, match="cut short"):
        load(tmp_path / name)


def test_workbook_refusals(workbook):
    with pytest.raises(InputError, match="About, Data"):
        load(workbook, sheet="Absent")
    with pytest.raises(InputError, match="empty"):
        load(workbook, sheet="Blank")
    workbook.write_bytes(workbook.read_bytes()[:3000])
    with pytest.raises(InputError, match="cut short"):
        load(workbook)


def test_a_vast_sheet_is_refused_before_it_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "vast.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, 1)
        sheet.write(1_000_000, 16_000, 1)
    with pytest.raises(InputError, match="limit"):
        load(tmp_path / "vast.xlsx")


def test_opendocument(tmp_path):
    def cell(value):
        with suppress(ValueError):
            return f'<table:table-cell office:value-type="float" office:value="{float(value)}"/>'
        return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in [HEADERS, *ROWS]
    )
    write_opendocument(tmp_path / "book.ods", rows)
    assert_same_meaning(load(tmp_path / "book.ods"), read(CLEAN))


def test_real_files_read_as_expected(shared):
    def named(column):
        return f"column {column + 1}" if isinstance(column, int) else column

    for expected in json.loads((shared / "files" / "expected.json").read_text("utf-8")):
        found = load(shared / "files" / expected["file"]).describe()
        assert found["target"] == named(expected["target"]), expected["file"]
        for key in ("rows", "class_counts", "missing_cells"):
            assert found[key] == expected[key], expected["file"]
        for key in ("id_columns", "numeric_features", "categorical_features"):
            assert found[key] == list(map(named, expected[key])), expected["file"]


def test_the_travel_case_base_has_an_identifier_and_no_class(shared):
    found = load(shared / "travel.csv").describe()
    assert (found["target"], found["id_columns"]) == (None, ["JourneyCode"])


def test_formatting_far_from_the_table_is_no_reason_to_refuse(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "styled.xlsx") as book:
        sheet = book.add_worksheet()
        for place, row in enumerate([HEADERS, *ROWS]):
            sheet.write_row(place, 0, row)
        sheet.write_blank(200_000, 1023, None, book.add_format({"bold": True}))
    assert load(tmp_path / "styled.xlsx").table.rows() == ROWS


def test_a_damaged_workbook_is_read_or_refused_with_a_message(workbook):
    random = np.random.default_rng(0)
    raw = np.frombuffer(workbook.read_bytes(), np.uint8)
    for _ in range(100):
        damaged = raw.copy()
        damaged[random.integers(4, len(raw), 2)] = random.integers(256)
        workbook.write_bytes(damaged.tobytes())
        with suppress(InputError):
            assert len(load(workbook)) > 0


def test_a_table_as_json_has_the_documented_keys():
    table = read("@relation r\n@attribute x numeric\n@attribute c {a,b}\n@data\n1.50,a\n2,b\n").table
    found = json.loads(json.dumps(table.to_json()))
    assert set(found) == {
        *("name", "headers", "has_header", "rows", "types", "roles", "separator", "notes"),
        *("levels", "blanks", "first_feature", "cell_types"),
    }
    assert found["rows"] == [["1.50", "a"], ["2", "b"]]
    assert (found["types"], found["levels"]) == (["number", "category"], [None, ["a", "b"]])
