"""Tables as spreadsheets, survey tools and other programs really save them."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from casesculpt import InputError, load
from casesculpt.data import limits, loading
from casesculpt.data.loading import read_chunks, sheet_names
from casesculpt.data.text import Text
from casesculpt.data.writing import require_separate, write_rows, write_table
from tests.conftest import FAULTS
from tests.core.data.samples import HEADERS, as_text, assert_same_meaning, of_columns, read, sample_rows

ROWS = sample_rows()
CLEAN = as_text([HEADERS, *ROWS])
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
    assert (len(data), data.target, data.class_counts, data.feature_names) == READINGS[name]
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
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml",
            '<office:document-content><office:body><office:spreadsheet><table:table table:name="Data">'
            f'<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>{body}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert load(tmp_path / "a.ods").class_counts == {"a": 5, "b": 5}


def test_merged_classes_saved_as_text_are_named_as_such():
    text = "class,x\n" + "".join(
        f"{'' if row % 10 else 'ab'[row // 10]},{row * 7 % 13}.5\n" for row in range(20)
    )
    with pytest.raises(InputError, match="merged cells"):
        read(text).require_classes()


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


WORDS = {
    "cp1252": [
        "été hiver espèce", "Größe süß grün", "année pêche mûre", "año niño limón", "maçã não três",
        "città però più", "æble rød blå", "µg °C €", "naïve café Zoë", "hæð þorskur ýsa",
    ],
    "cp1250": ["délka třešeň švestka", "tömeg szőlő körte"], "cp1251": ["длина яблоко груша"],
    "cp1253": ["μήκος μήλο αχλάδι"], "cp1254": ["ağırlık kayısı şeftali"], "big5": ["長度 蘋果 類別"],
    "cp932": ["種類 りんご データ"], "cp949": ["길이 사과 종류"],
}  # fmt: skip


def worded(words):
    name, *labels = words.split()
    return f"{name};x;class\n" + "".join(f"{row * 7 % 11};{row % 5};{labels[row % 2]}\n" for row in range(30))


@pytest.mark.parametrize(("encoding", "words"), [(name, each) for name in WORDS for each in WORDS[name]])
def test_code_pages_are_read_and_named(tmp_path, encoding, words):
    for written in (encoding, "utf-8", "utf-16"):
        (tmp_path / "a.csv").write_bytes(worded(words).encode(written))
        data = load(tmp_path / "a.csv")
        assert (
            data.table.rows() == read(worded(words)).table.rows()
            and data.table.headers[0] == words.split()[0]
        )
        told = [note for note in data.notes if "is read as" in note]
        assert [any(f"“{word}”" in note for word in words.split()) for note in told] == [True] * (
            written == encoding
        )


@settings(max_examples=300)
@given(
    st.text(st.characters(min_codepoint=64, codec="utf-8", exclude_characters="\ufeff"), max_size=5),
    st.booleans(),
)
def test_utf_8_is_never_taken_for_anything_else(word, marked):
    text, content = Text("a", None), f"x,class\n1,{word}\n"
    assert (
        b"".join(text.blocks(iter([content.encode("utf-8-sig" if marked else "utf-8")]))).decode() == content
    )
    assert not text.notes


def test_the_encoding_can_be_chosen_and_holds_for_a_second_file(cli, tmp_path):
    (tmp_path / "a.csv").write_bytes(worded("ilgis kriaušė ąžuolas").encode("cp1257"))
    data = load(tmp_path / "a.csv", encoding="windows-1257")
    assert data.classes.tolist() == ["kriaušė", "ąžuolas"]
    assert data.read_like(tmp_path / "a.csv").y.tolist() == data.y.tolist()
    assert "ąžuolas" in cli("describe", tmp_path / "a.csv", "--encoding", "cp1257")[1]
    for encoding, cause in (
        ("utf-8", "not valid UTF-8"),
        ("klingon", "Unknown encoding"),
        ("zlib", "Unknown"),
    ):
        with pytest.raises(InputError, match=cause):
            load(tmp_path / "a.csv", encoding=encoding)


def test_a_code_page_that_shows_late_is_noted(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "BLOCK", 256)
    (tmp_path / "a.csv").write_bytes((worded("n p q") * 4 + "1;2;pêche\n").encode("cp1252"))
    assert any("“pêche”" in note for note in load(tmp_path / "a.csv").notes)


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
    assert read("C# skill,x,class\n1,2,a\n3,4,b\n").table.headers[0] == "C# skill"


@pytest.mark.parametrize("name", ["orange_three_line_header.csv", "orange_prefixes.csv"])
def test_oranges_header_is_found_under_a_title_and_past_empty_lines(name):
    text = (FAULTS / name).read_text()
    for way in ("Plants,,,\n\n" + text, "sep=,\n" + text, text.replace("\n", "\n\n")):
        assert_same_meaning(read(way), read(text))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda raw: zipped({"d/a.csv": raw, "README.txt": "Hi", "__MACOSX/._a.csv": "?"}),
    ],
)
def test_packed_tables(tmp_path, monkeypatch, pack):
    (tmp_path / "a").write_bytes(pack(CLEAN.encode("cp1252")))
    assert_same_meaning(load(tmp_path / "a"), read(CLEAN))
    assert next(read_chunks(io.BytesIO(pack(CLEAN.encode())))).rows() == ROWS
    (tmp_path / "a").write_bytes(pack(CLEAN.encode())[:-30])
    with pytest.raises(InputError, match="cut short"):
        load(tmp_path / "a")
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    (tmp_path / "a").write_bytes(pack(b"x,y\n" + (b"1" * 99 + b",a\n") * 60_000))
    with pytest.raises(InputError, match=r"unpacked.*limit"):
        load(tmp_path / "a")


def test_an_archive_of_several_tables_asks_which(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"test.csv": "x\n1\n", "train.csv": CLEAN}))
    with pytest.raises(InputError, match=r"test\.csv and train\.csv"):
        load(tmp_path / "a.zip")
    assert sheet_names(tmp_path / "a.zip") == ["test.csv", "train.csv"]
    assert len(load(tmp_path / "a.zip", sheet="train.csv")) == 40


def test_parquet_reads_like_csv(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADERS).astype(
        {"length": "float32", "weight": "Int64", "class": "category"}
    )
    frame.loc[3, "weight"] = pd.NA
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.set_axis(np.arange(40) ** 2).assign(when=pd.Timestamp("2020-01-02")).to_parquet(
        tmp_path / "a.parquet"
    )
    assert_same_meaning(load(tmp_path / "a.parquet"), load(tmp_path / "a.csv"))
    (tmp_path / "a.parquet").write_bytes((tmp_path / "a.parquet").read_bytes()[:-9])
    with pytest.raises(InputError, match="cut short"):
        load(tmp_path / "a.parquet")


def test_formats_that_are_not_read_are_named(tmp_path):
    frame, path = pd.DataFrame({"x": [1.5, 2.5]}), tmp_path / "a"
    writers = [
        ("Stata.*export delimited", lambda: frame.to_stata(path, version=114)),
        ("Stata.*export delimited", lambda: frame.to_stata(path, version=118)),
        ("SPSS.*Export", lambda: path.write_bytes(b"$FL2@(#) SPSS DATA FILE" + bytes(99))),
        ("R data.*write.csv", lambda: path.write_bytes(gzip.compress(b"X\n\0\0\0\x03" + bytes(99)))),
        ("Feather", lambda: frame.to_feather(path)),
        ("pickle", lambda: frame.to_pickle(path)),
        (
            "holds no table",
            lambda: path.write_bytes(zipped({"word/document.xml": "", "[Content_Types].xml": ""})),
        ),
    ]
    for cause, write in writers:
        write()
        with pytest.raises(InputError, match=cause):
            load(path)


def sheet_of(path):
    rows = CalamineWorkbook.from_path(str(path)).get_sheet_by_index(0, load_merged_cells=False).to_python()
    return [[(type(cell), cell) for cell in row] for row in rows]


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
