import csv
import gzip
import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casesculpt import InputError, load
from casesculpt.data.finding import read_chunks
from casesculpt.files import limits, text
from casesculpt.files import reading as loading
from casesculpt.files.cells import unpack
from casesculpt.files.dialects import Dialect
from casesculpt.files.layout import is_filler
from casesculpt.files.options import ImportOptions
from casesculpt.files.reading import table_from_text
from casesculpt.files.splitting import split_regular
from casesculpt.work import Cancelled, watching
from tests.core.data.samples import HEADERS, as_text, assert_same_meaning, read, sample_rows

ROWS = sample_rows()
ALL = [HEADERS, *ROWS]
CLEAN = as_text(ALL)
COMMAS = [[cell.replace(".", ",") for cell in row] for row in ALL]
NAMED = [[f"r{number}", *row] for number, row in enumerate(ROWS)]

WAYS = {
    "semicolons": as_text(ALL, ";"),
    "tabs": as_text(ALL, "\t"),
    "bars": as_text(ALL, "|"),
    "spaces": as_text(ALL, " "),
    "decimal commas": as_text(COMMAS, ";"),
    "quoted decimal commas": as_text(COMMAS),
    "decimal commas and tabs": as_text(COMMAS, "\t"),
    "decimal commas and spaces": as_text(COMMAS, " "),
    "decimal commas, no header": as_text(COMMAS[1:], ";"),
    "decimal commas and spaces, no header": as_text(COMMAS[1:], " "),
    "all quoted": as_text(ALL, quoting=csv.QUOTE_ALL),
    "quoted and spaced": as_text(ALL, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n\n" + CLEAN.replace("dog\n", "dog\n\n,,,\n  \n"),
    "title": "Animals, weighed in 2020\n\n" + CLEAN,
    "padded title": "Animals,,,\nSource:,the zoo,,\n,,,\n" + CLEAN,
    "title, no header": "Animals\n" + as_text(ROWS),
    "title as wide as the table": "Animals at the zoo\n" + as_text(ALL, " "),
    "title, spaces, no header": "Animals weighed at the zoo last May\n" + as_text(ROWS, " "),
    "comments": "# made by hand, twice\n" + CLEAN + "# the end\n",
    "units": as_text([HEADERS, ["(cm)", "(g)", "", ""], *ROWS]),
    "a dash for units": as_text([HEADERS, ["", "-", "", ""], *ROWS]),
    "totals": CLEAN + "Total,20000,,\n",
    "statistics": CLEAN + "Mean,500,,\nSD,90,,\nMax,899,,\n",
    "totals with labels": CLEAN + "Total (n=40),20000,All,All\n",
    "a remark under the rows": CLEAN + "Exported on 3 May,,,\n",
    "a row count": CLEAN + "(40 rows)\n",
    "a comment as wide as the table": as_text(ALL[:9]) + "# May, by Ann, checked, twice\n" + as_text(ALL[9:]),
    "a row commented out": as_text(ALL[:9]) + "#1.5,200,red,cat\n" + as_text(ALL[9:]),
    "no header": as_text(ROWS),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on the header": CLEAN.replace("\n", ",\n", 1),
    "trailing separator on the rows": as_text([HEADERS]) + as_text(ROWS).replace("\n", ",\n"),
    "trailing separator on some rows": CLEAN.replace("dog\n", "dog,\n"),
    "trailing separator, no header": as_text(ROWS).replace("\n", ",\n"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces around commas": CLEAN.replace(",", " , "),
    "doubled tabs": as_text(ALL, "\t").replace("\tred", "\t\tred"),
    "all tabs doubled": as_text(ALL, "\t").replace("\t", "\t\t"),
    "aligned": "".join("".join(cell.rjust(12) for cell in row) + "\n" for row in ALL),
    "aligned, with spaces in names": "".join(
        "".join(cell.ljust(14) for cell in row) + "\n" for row in ALL
    ).replace("length     ", "body length"),
    "R's write.csv": as_text([["", *HEADERS], *NAMED]),
    "R's write.table": as_text([HEADERS, *NAMED], " ", quoting=csv.QUOTE_ALL),
    "sep line": "sep=;\n" + as_text(ALL, ";"),
    "joined files": as_text(ALL[:20]) + as_text([HEADERS, *ALL[20:]]),
    "Markdown": "".join(f"| {' | '.join(row)} |\n" for row in [HEADERS, ["---"] * 4, *ROWS]),
}


@pytest.fixture
def small_blocks(monkeypatch):
    for module in (text, loading):
        monkeypatch.setattr(module, "BLOCK", 256)


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_reads_alike(way):
    assert_same_meaning(read(WAYS[way]), read(CLEAN))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_across_blocks(tmp_path, small_blocks, encoding, ending):
    (tmp_path / "a.txt").write_bytes(CLEAN.replace("\n", ending).encode(encoding))
    table = load(tmp_path / "a.txt").table
    assert [table.headers, *table.rows()] == ALL


@settings(max_examples=300)
@given(st.lists(st.text(',,""a1 é-\n', max_size=9), min_size=1, max_size=4), st.integers(2, 3), st.booleans())
def test_the_array_splitter_agrees_with_csv_or_declines(lines, width, spaced):
    block = "\n".join(lines) + "\n"
    columns = split_regular(block.encode(), Dialect(",", spaced=spaced), width)
    if columns is not None:
        expected = list(csv.reader(io.StringIO(block), skipinitialspace=spaced))
        assert [list(row) for row in zip(*map(unpack, columns), strict=True)] == expected
        assert not any(map(is_filler, expected))


CELLS = st.text(',;"a1 é\n\t', max_size=12) | st.text("ab", min_size=60, max_size=70)


@given(st.lists(st.tuples(st.just("k"), CELLS, CELLS), min_size=1, max_size=8), st.sampled_from(",;\t"))
def test_the_array_splitter_takes_all_regular_text(rows, separator):
    columns = split_regular(as_text(rows, separator).encode(), Dialect(separator), 3)
    assert list(zip(*map(unpack, columns), strict=True)) == rows


@pytest.mark.parametrize("seed", range(8))
def test_quoted_line_breaks_survive_block_ends(small_blocks, seed):
    random = np.random.default_rng(seed)
    rows = [[str(row), "".join(random.choice(list('ab,"\n é'), 9)), "x"] for row in range(100)]
    table = table_from_text(
        as_text([["n", "note", "class"], *rows]), options=ImportOptions(separator="comma")
    )
    assert table.rows() == rows


@settings(max_examples=200)
@given(st.text(',;\t "\n\n#a1.?-:@', max_size=60))
def test_any_text_is_read_or_refused_with_a_message(content):
    with suppress(InputError):
        dataset = read(content)
        assert dataset.values.shape == (len(dataset), len(dataset.feature_names))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n,,\n", "is empty"),
        (b"a,b,class\n", "no rows"),
        (np.random.default_rng(0).bytes(3000), "binary"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (b"PK\x03\x04" + bytes(50), "damaged"),
        (b'[{"a": 1}, {"a": 2}]', "JSON"),
        (CLEAN.encode("utf-16")[:-1], "cut short"),
        ((CLEAN + "1.5,20").encode(), r"Line 42 .*row 41.* 2 cells .* 4.*cut short"),
        ((CLEAN + '1.5,20,"re').encode(), "quote on line 42"),
        (as_text([*ALL[:9], [*ALL[9], "more"], *ALL[10:]]).encode(), "Line 10 .* 5 cells"),
        (as_text([HEADERS, ROWS[0][:2], *ROWS]).encode(), "Line 2 .* 2 cells"),
        (as_text([ROWS[0][:3], *ROWS]).encode(), "Line 1 .* 3 cells"),
        (CLEAN.replace(",red", ',"red', 2).encode(), r"quote on line \d .*never closed"),
        (b"pay,class\n" + b"1,234,x\n2,500,y\n3,100,x\n" * 3, "1,234, needs quotes"),
        (b"a,b,class\n1,2,x\n3,4\n5,6,y,7\n", "Line 3 .* 2 cells"),
        (b"a,b,class\n1,2,x\n3,4,y\n\nc,d\n" + b"1,2\n" * 9, "Line 1 .* 3 cells"),
        (b"a,b,class\n" + b"1,5,2,5,x\n2,5,3,1,y\n" * 5, "Line 1 .* 3 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_get_their_cause(tmp_path, content, message):
    (tmp_path / "bad.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "bad.csv")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_limits_are_named(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match="limit"):
        read(CLEAN)


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(InputError, match="no file"):
        load(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder"):
        load(tmp_path)
    with pytest.raises(InputError, match="Did you mean iris"):
        load("irsi")


@pytest.mark.parametrize(
    ("content", "has_header"),
    [
        ("outlook,windy,play\nsun,no,yes\nrain,yes,no\nsun,yes,no\n", True),
        ("sun,no,yes\nrain,yes,no\nsun,yes,yes\nrain,no,no\n", False),
        ("0,1,2\n0.5,1.5,0\n0.7,1.1,1\n0.2,1.9,1\n", True),
        ("country,2019,2020,2021\nChad,1.5,2.5,3\nPeru,2.5,1.5,4\n", True),
        ("400.5,410.5,class\n0.1,0.2,a\n0.3,0.1,b\n0.2,0.2,a\n", True),
        ("1,2,3,a\n4,6,5,b\n1,3,3,a\n", False),
        ("?,2.5,a\n4.5,6.5,b\n1.5,3.5,a\n", False),
    ],
)
def test_the_header_is_told_from_a_row(content, has_header):
    assert read(content).table.has_header == has_header
    assert read(content, header=not has_header).table.has_header != has_header


@pytest.mark.parametrize("units", ["mmHg,mg/dL,,", "score,ratio,text,text", "USD/yr,yrs,name,y/n"])
def test_units_do_not_take_the_place_of_the_names(units):
    table = read(as_text([HEADERS]) + units + "\n" + as_text(ROWS)).table
    assert (table.headers, table.rows()) == (HEADERS, ROWS)


@pytest.mark.parametrize(("last", "footer"), [("Max", ""), ("SD", "Total,9,9\n"), ("Total Recall", "")])
def test_a_name_in_the_last_row_is_no_summary(last, footer):
    table = read(f"name,a,b\nAnn,1,2\nBob,3,1\nCy,2,2\n{last},3,4\n{footer}").table
    assert table.column(0) == ["Ann", "Bob", "Cy", last]


def test_text_with_commas_does_not_change_the_separator():
    rows = [["who", "n", "class"], *([f"Smith, J{row}", str(row * 7 % 5), "ab"[row % 2]] for row in range(9))]
    for separator in ";\t":
        assert read(as_text(rows, separator)).table.rows() == rows[1:]


def test_rows_that_start_with_a_hash_are_data():
    rows = [[f"#{row}", *cells] for row, cells in enumerate(ROWS)]
    table = read(as_text([["#", *HEADERS], *rows])).table
    assert (table.headers, table.rows()) == (["#", *HEADERS], rows)


@pytest.mark.parametrize("size", [1, 7, 40, 100])
def test_chunks_hold_the_rows_of_the_file(small_blocks, size):
    chunks = list(read_chunks(io.BytesIO(WAYS["totals"].encode()), rows=size))
    assert [row for chunk in chunks for row in chunk.rows()] == ROWS
    assert [chunk.first_row for chunk in chunks] == list(range(0, 40, size))
    assert all(chunk.headers == HEADERS for chunk in chunks)


def test_a_stream_is_read_lazily_and_names_its_broken_row(small_blocks):
    stream = io.BytesIO((as_text([HEADERS, *sample_rows(500)]) + "1,2\n" + as_text(ROWS)).encode())
    chunks = read_chunks(stream, rows=20)
    assert len(next(chunks)) == 20
    assert stream.tell() < 2000
    with pytest.raises(InputError, match=r"Line 502 of standard input \(row 501\)"):
        list(chunks)


def test_reading_can_be_cancelled():
    def cancel(stage, done):
        raise Cancelled

    with watching(cancel), pytest.raises(Cancelled):
        read(CLEAN)


@given(
    st.lists(st.lists(st.text("a1.é", min_size=1, max_size=10), min_size=2, max_size=3), min_size=1),
    st.data(),
)
def test_aligned_words_are_split_alike_or_declined(rows, data):
    gaps = st.text(" \t", min_size=1, max_size=3)
    block = "".join("".join(data.draw(gaps) + "k" + cell for cell in row) + "\n" for row in rows)
    columns = split_regular(block.encode(), Dialect(" ", aligned=True), 2)
    assert (columns is None) == any(len(row) == 3 for row in rows)
    if columns is not None:
        assert list(zip(*map(unpack, columns), strict=True)) == [
            tuple(line.split()) for line in block.splitlines()
        ]


@pytest.mark.parametrize("preamble", ["Author,Ann\n\n", "Report\nRows,4\n\n", "Report\n"])
@pytest.mark.parametrize("first", ["1231", "pqqp"])
def test_a_preamble_as_wide_as_a_narrow_table(preamble, first):
    rows = [list(row) for row in zip(first, "abab", strict=True)]
    table = read(preamble + as_text([["x", "class"], *rows])).table
    assert (table.headers, table.rows()) == (["x", "class"], rows)
