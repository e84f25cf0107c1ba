"""Tables as spreadsheets, survey tools and other programs really save them."""

import numpy as np
import pytest
import xlsxwriter

from casesculpt import InputError, load
from casesculpt.data.finding import read_chunks
from casesculpt.files import reading as loading
from casesculpt.files.writing import write_table
from tests.conftest import FAULTS
from tests.core.data.samples import (
    HEADERS,
    as_text,
    assert_same_meaning,
    of_columns,
    read,
    sample_rows,
    write_opendocument,
)

ROWS = sample_rows()
FRUIT = (40, "fruit", {"apple": 20, "pear": 20}, ["length", "mass"])
XY = {"x": 15, "y": 15}
READINGS = {
    "tick_boxes.csv": (60, "commutes", {"no": 30, "yes": 30}, ["age", "bus", "train"]),
    "merged_class.xlsx": (40, "Species", {"apple": 20, "pear": 20}, ["length", "mass"]),
    "merged_feature.xlsx": (40, "class", {"dry": 20, "wet": 20}, ["Site", "depth"]),
    "merged_header.xlsx": (
        40,
        "Variety",
        {"early": 20, "late": 20},
        ["Leaf length", "Leaf width", "Stem length", "Stem width"],
    ),
    "survey_two_headers.csv": (
        40,
        "Did you cycle today?",
        {"No": 20, "Yes": 20},
        ["Do you own a bike?", "How far is your work?", "Bus", "Train"],
    ),
    "survey_three_headers.csv": (20, "Q3", {"No": 10, "Yes": 10}, ["Duration (in seconds)", "Q1", "Q2"]),
    "polish_cp1250.csv": (40, "gatunek", {"jabłko": 20, "śliwka": 20}, ["długość", "masa"]),
    "chinese_gbk.csv": (40, "类别", {"梨": 20, "苹果": 20}, ["长度", "重量"]),
    "lone_quote.tsv": (40, "kind", {"ham": 30, "spam": 10}, ["length"]),
    "orange_three_line_header.csv": (40, "y", {"0": 20, "1": 20}, ["p", "q", "r"]),
    "orange_prefixes.csv": (40, "y", {"0": 20, "1": 20}, ["Point", "cd|3out", "bb0"]),
    "orange_flags.tab": (30, "kind", XY, ["a"]),
    "orange_missing.tab": (35, "kind", XY, ["a", "b"]),
    "cased_labels.arff": (30, "class", {"ABC": 10, "Abc": 10, "abc": 10}, ["a", "b"]),
    "quoted_question_mark.arff": (30, "class", {"?": 15, "y": 15}, ["a", "b"]),
    "forty_classes.arff": (400, "who", {f"s{number}": 10 for number in range(40)}, ["a", "g"]),
    "comment_after_value.arff": (30, "class", XY, ["a", "b"]),
    "sparse_weights.arff": (30, "class", XY, ["a", "b"]),
    "type_first.csv": (30, "type", {"edible": 15, "toxic": 15}, ["cap", "smell", "habitat"]),
    **dict.fromkeys(["fruit.csv.gz", "fruit.zip", "fruit.parquet"], FRUIT),
}


@pytest.mark.parametrize("name", READINGS)
def test_a_file_reads_as_its_maker_meant(name):
    data = load(FAULTS / name)
    assert (len(data), data.target_column, data.class_counts, data.feature_names) == READINGS[name]
    assert not np.isnan(data.values).any()
    assert next(read_chunks(FAULTS / name)).rows() == data.table.rows()


@pytest.mark.parametrize("marks", [["x"], ["X", "x", "x "], ["1"], ["✓"], ["Yes"], ["3"]])
def test_a_tick_box_is_yes_or_no(marks):
    cells = [marks[row % len(marks)] if row % 4 == 1 else "" for row in range(24)]
    data = of_columns(x=np.sin(range(24)), box=cells, target=list("ab") * 12)
    assert data.values[:, 1].tolist() == [row % 4 == 1 for row in range(24)] and not data.columns[1].missing
    assert data.read_like(read("x,box\n1.5,\n2.5,\n")).values[:, 1].tolist() == [0, 0]
    ticked = of_columns({"target": "box"}, x=np.sin(range(24)), box=cells)
    assert list(ticked.class_counts.values()) == [18, 6]


def test_a_constant_with_a_gap_marked_as_one_is_no_tick_box():
    assert of_columns(x=[1.5, 2.5, 3.1], v=["UK", "?", "UK"], target=list("aba")).feature_names == ["x"]


def test_a_word_in_nearly_every_row_is_no_tick():
    site = ["Leeds" if row % 20 else "" for row in range(40)]
    assert of_columns(x=np.sin(range(40)), site=site, target=list("ab") * 20).feature_names == ["x"]


def test_another_file_may_tick_the_same_box_in_another_way():
    data = of_columns(x=np.sin(range(24)), box=["x", "", ""] * 8, target=list("ab") * 12)
    other = read("x,box\n1.5,TRUE\n2.5,FALSE\n3.5,1\n4.5,no\n5.5,X\n")
    assert data.read_like(other).values[:, 1].tolist() == [1, 0, 1, 0, 1]


def test_a_last_tick_box_is_the_class_unless_it_ends_a_list():
    columns = {"x": np.sin(range(24)), "smoker": ["yes", "no"] * 12}
    assert of_columns(**columns, left=["x", "", ""] * 8).target_column == "left"
    assert of_columns(**columns, bus=["x", "", ""] * 8, train=["", "x", ""] * 8).target_column == "smoker"


def test_merged_sites_fill_their_rows():
    assert np.bincount(load(FAULTS / "merged_feature.xlsx").values[:, 0].astype(int)).tolist() == [10] * 4


@pytest.mark.parametrize(("top", "left"), [(0, 0), (3, 2)])
def test_merged_cells_of_every_kind_in_one_sheet(tmp_path, top, left):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()

        def put(row, column, value, down=0, across=0):
            if down or across:
                sheet.merge_range(top + row, left + column, top + row + down, left + column + across, "")
            sheet.write(top + row, left + column, value)

        put(0, 0, "Harvest of 2020", across=5)
        put(1, 0, "Kind", down=1)
        put(1, 1, "Sales", across=1)
        put(1, 3, "Leaf", across=1)
        put(1, 5, "Age", down=1)
        for column, name in enumerate([2019, 2020, "length", "width"], 1):
            put(2, column, name)
        for row in range(20):
            for column in range(1, 5):
                put(3 + row, column, row * 7 % 11 + column / 4)
        for row in (0, 10):
            put(3 + row, 0, f"k{row}", down=9)
            put(3 + row, 5, row, down=9)
    data = load(tmp_path / "a.xlsx", "Kind")
    assert data.feature_names == ["Sales 2019", "Sales 2020", "Leaf length", "Leaf width", "Age"]
    assert data.class_counts == {"k0": 10, "k10": 10} and data.values[:, 4].tolist() == [0] * 10 + [10] * 10


def test_merged_cells_in_opendocument(tmp_path):
    def cell(text, more=""):
        return (
            f'<table:table-cell office:value-type="string"{more}><text:p>{text}</text:p></table:table-cell>'
        )

    spanned, covered = ' table:number-rows-spanned="5"', "<table:covered-table-cell/>"
    rows = [cell("x") + cell("class")] + [
        cell(f"{row}.5") + (covered if row % 5 else cell("ab"[row // 5], spanned)) for row in range(10)
    ]
    body = "".join(f"<table:table-row><table:table-cell/>{row}</table:table-row>" for row in rows)
    empty = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    write_opendocument(tmp_path / "a.ods", empty + body)
    assert load(tmp_path / "a.ods").class_counts == {"a": 5, "b": 5}


def test_merged_classes_saved_as_text_are_named_as_such():
    text = "class,x\n" + "".join(
        f"{'' if row % 10 else 'ab'[row // 10]},{row * 7 % 13}.5\n" for row in range(20)
    )
    with pytest.raises(InputError, match="merged cells"):
        read(text).require_outcomes()


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("Size,,colour,class\nlength,weight,,", ["Size length", "Size weight", "colour", "class"]),
        ("A,A,B,B\nlow,high,low,high", ["A low", "A high", "B low", "B high"]),
        ("A,B,,\nsize,size,colour,class", ["A size", "B size", "colour", "class"]),
        (
            "How long?,How heavy?,Colour?,Pet?\nResponse,Open-Ended Response,Response,Response",
            ["How long?", "How heavy?", "Colour?", "Pet?"],
        ),
        ("Q1,Q2,Q3,Q4\nHow long is it?,How heavy?,Its colour?,Which pet?", ["Q1", "Q2", "Q3", "Q4"]),
        ("Report of May,,by Ann,\nlength,weight,colour,class", HEADERS),
    ],
)
def test_headers_of_several_rows(head, names):
    table = read(f"{head}\n{as_text(ROWS)}").table
    assert (table.names, table.rows()) == (names, ROWS)


def test_a_second_header_over_words_alone():
    rows = [
        [["Yes", "No"][row % 2], ["Near", "Far", "Abroad"][row % 3], "ab"[row % 5 > 2]] for row in range(30)
    ]
    table = read(as_text([["Bike?", "Far?", "Cycled?"], ["Response"] * 3, *rows])).table
    assert (table.names, table.rows()) == (["Bike?", "Far?", "Cycled?"], rows)


@pytest.mark.parametrize(
    "head",
    [
        "Respondent ID,Age,Return?,Travel?,\n,Response,Response,Bus,Train",
        "Respondent ID,Age,Return?,Bus,Train",
    ],
)
def test_a_survey_may_end_with_a_list_of_options(head):
    rows = [
        [
            str(1000 + row * 37),
            "yo"[row % 2],
            ["yes", "no"][row % 5 > 2],
            "Bus" * (row % 3 > 0),
            "Train" * (row % 2),
        ]
        for row in range(30)
    ]
    table = read(f"{head}\n{as_text(rows)}").table
    assert (table.names, table.rows()) == (["Respondent ID", "Age", "Return?", "Bus", "Train"], rows)


@pytest.mark.parametrize(
    "names", [["colour", "size", "class"], ["Other", "Other", "class"], ["", "size", "class"]]
)
def test_an_unusual_first_row_is_still_data(names):
    rows = [
        ["purple", "tiny", "maybe"],
        *([["red", "blue"][n % 2], "sml"[n % 3], "ab"[n % 5 > 2]] for n in range(30)),
    ]
    assert read(as_text([names, *rows])).table.rows() == rows


@pytest.mark.parametrize("separator", "\t|")
@pytest.mark.parametrize("block", [200, 1 << 20])
def test_quotes_that_wrap_no_cell_are_text(monkeypatch, separator, block):
    monkeypatch.setattr(loading, "BLOCK", block)
    rows = [["ham", f"see you at {row}"] for row in range(200)]
    for row, text in {
        3: '"open',
        9: 'shut"',
        50: '"Yes" she said',
        170: '"one',
        171: '"two',
        199: '"last',
    }.items():
        rows[row][1] = text
    assert read("".join(separator.join(row) + "\n" for row in [["kind", "text"], *rows])).table.rows() == rows
    rows[20][1] = rows[120][1] = "two\nlines"
    assert read(as_text([["kind", "text"], *rows], separator)).table.rows() == rows


ARFF = "@relation r\n@attribute a numeric\n@attribute c {%s}\n@data\n%s\n"


@pytest.mark.parametrize(
    ("levels", "rows", "classes"),
    [
        ("'?',y", "1,'?'\n2,?\n3,y", {"?": 1, "y": 1}),
        ("10%,20%", "1,10%\n2,20% % a comment", {"10%": 1, "20%": 1}),
        ("x,y", "1,x%a, b\n2,y, {3}\n{0 1, 1 y},{2}\n{0 5}", {"x": 2, "y": 2}),
        ("1,1.0,NA", "1,1\n2,1.0\n3,NA", {"1": 1, "1.0": 1, "NA": 1}),
        ("yes,no", "1,yes\n2,yes\n3,Yes\n4,no", {"no": 1, "yes": 3}),
    ],
)
def test_an_arff_declaration_decides(levels, rows, classes):
    assert read(ARFF % (levels, rows), target="c").class_counts == classes


def test_an_undeclared_value_is_named_with_its_line():
    with pytest.raises(InputError, match=r"Line 36 .*“zzz” for class"):
        load(FAULTS / "undeclared_value.arff")


def test_oranges_missing_marks_hold_among_numbers_and_in_a_workbook(tmp_path):
    rows = [
        ["a", "b", "kind"],
        ["c", "c", "d"],
        ["", "ignore", "class"],
        ["~", "1", "x"],
        ["2", "2", "y"],
        ["3", "3", "~"],
    ]
    write_table(tmp_path / "a.xlsx", None, rows)
    for data in (read(as_text(rows, ";")), load(tmp_path / "a.xlsx")):
        assert (data.feature_names, data.class_counts, data.columns[0].missing) == (
            ["a"],
            {"x": 1, "y": 1},
            1,
        )
    assert read("S#1,C#2,class\n1,2,a\n3,4,b\n").feature_names == ["S#1", "C#2"]
    assert read("C# skill,x,class\n1,2,a\n3,4,b\n").table.headers[0] == "C# skill"


@pytest.mark.parametrize("name", ["orange_three_line_header.csv", "orange_prefixes.csv"])
def test_oranges_header_is_found_under_a_title_and_past_empty_lines(name):
    text = (FAULTS / name).read_text()
    for way in ("Plants,,,\n\n" + text, "sep=,\n" + text, text.replace("\n", "\n\n")):
        assert_same_meaning(read(way), read(text))
