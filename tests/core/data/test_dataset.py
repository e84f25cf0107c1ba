import io
import json
import tracemalloc
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from casesculpt import InputError
from casesculpt.data.finding import read_chunks
from casesculpt.files.amounts import parse_either, read_numbers
from casesculpt.files.archive import Archive, reading_archive, write_archive
from casesculpt.files.cells import distinct, pack, unpack
from casesculpt.files.options import ImportOptions
from casesculpt.files.reading import table_from_text
from casesculpt.loading import from_arrays, loaded
from tests.core.data.samples import HEADERS, as_text, assert_same_meaning, of_columns, read, sample_rows

N = 120
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=N).round(3).tolist()
CLASSES = ["a", "b"] * (N // 2)
CLEAN = as_text([HEADERS, *sample_rows()])


def cycle(*cells):
    return [cells[row % len(cells)] for row in range(N)]


def beside(cells, name="v", **options):
    return of_columns(options, **{name: cells, "x2": X, "class": CLASSES})


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.integers(-99, 99), min_size=1),
    st.booleans(),
)
def test_numbers_are_read_exactly(values, comma):
    texts = [repr(value).replace(".", "," if comma else ".") for value in values]
    assert read_numbers(pack(texts), "," if comma else ".").values.tolist() == values


@given(
    st.lists(
        st.text("0123.,-e_ ", max_size=10).filter(lambda text: " e" not in text), min_size=1, max_size=4
    ),
    st.sampled_from(".,"),
)
def test_a_column_of_numbers_agrees_with_cell_by_cell_reading(texts, decimal):
    expected = [(parse_either(text, decimal) or [np.nan])[0] for text in texts]
    np.testing.assert_array_equal(read_numbers(pack(texts), decimal).values, expected)


@given(st.lists(st.text("aé", max_size=3) | st.text("ab", max_size=70)))
def test_distinct_cells(texts):
    codes, spellings = distinct(pack(texts))
    assert unpack(spellings) == list(dict.fromkeys(texts))
    assert unpack(spellings[codes]) == texts


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "-2,000"], [1234.5, 12, -2000]),
        (["1.234,5", "12", "−2,5"], [1234.5, 12, -2.5]),
        (["1\xa0234.5", "(3)", "4-"], [1234.5, -3, -4]),
        (["$5", "-$2.50", "$1,000"], [5, -2.5, 1000]),
        (["12%", "7.5 %", "３%"], [12, 7.5, 3]),
        (["5 kg", "6.5 kg", "7"], [5, 6.5, 7]),
        (["R$ 5", "R$ 1.234,50"], [5, 1234.5]),
        (["USD 5", "7USD", "9"], [5, 7, 9]),
        (["CHF 1'200.-", "CHF 7.50"], [1200, 7.5]),
        (['="12"', "'7", "'2.5'"], [12, 7, 2.5]),
        (["00202", "00043", "02000"], [202, 43, 2000]),
        (["45 m²", "60m2"], [45, 60]),
        (["2.5", "3.5", "4.5", "1,5"], [2.5, 3.5, 4.5, 1.5]),
        (["1.5", "NA", "?", "", "-", "None", "#DIV/0!", "2"], [1.5, *[np.nan] * 6, 2]),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    np.testing.assert_array_equal(beside(cycle(*cells)).values[: len(cells), 0], values)


@pytest.mark.parametrize(
    "cells", [["5 kg", "5 g"], ["1", "2", "3+"], ["1_1", "1_2"], ["120/80", "130/85"], ["02134", "10001"]]
)
def test_what_only_looks_like_numbers_is_a_category(cells):
    assert sorted(beside(cycle(*cells)).categories[0]) == sorted(cells)


def test_a_slip_among_numbers_is_missing_and_named():
    dataset = beside([*X[:6], "1.2x", *X[7:]])
    assert np.isnan(dataset.values[6, 0])
    assert any("“1.2x” in column v, row 7" in note for note in dataset.notes)


@pytest.mark.parametrize(
    ("usual", "slips"),
    [(X, ["18 months"]), (X, ["1.2 million"]), (X, ["refused"] * 30), (cycle(1, 2, 3), ["2x", "l"])],
)
def test_words_among_numbers_leave_them_numbers(usual, slips):
    dataset = beside([*slips, *usual[len(slips) :]])
    np.testing.assert_array_equal(dataset.values[:, 0], [np.nan] * len(slips) + usual[len(slips) :])
    assert any(f"“{slips[0]}” in column v, row 1" in note for note in dataset.notes)


@pytest.mark.parametrize("usual", [X, cycle(*range(20, 50))])
def test_many_bounds_among_measurements_are_not_guessed_at(usual):
    cells = ["<5"] * 20 + usual[20:]
    with pytest.raises(InputError, match="“<5” in column v, row 1"):
        beside(cells).require_features()
    assert np.isnan(beside(cells, types={"v": "number"}).values[:20, 0]).all()
    beside(["V57"] * 20 + usual[20:]).require_features()


def test_an_ambiguous_comma_is_not_guessed():
    text = "a\tclass\n1,234\tx\n987\ty\n2,500\tx\n"
    with pytest.raises(InputError, match=r"“1,234”.*--decimal"):
        read(text).require_features()
    with pytest.raises(InputError, match=r"“1\.234”.*--decimal"):
        read(text.replace(",", ".").replace("\t", ";")).require_features()
    assert read(text, decimal="comma").X[:, 0].tolist() == [1.234, 987, 2.5]
    assert read(text, decimal="point").X[:, 0].tolist() == [1234, 987, 2500]
    assert read("a;b;class\n1.234;0,5;x\n987;1,5;y\n").X[:, 0].tolist() == [1234, 987]


def test_infinity_is_named():
    dataset = beside([*X[:4], "-inf", *X[5:]])
    with pytest.raises(InputError, match="column v, row 5, is infinite"):
        dataset.require_features()


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["None", "mild", "?"], ["None", "mild"]),
        (["NA", "EU", "APAC"], ["APAC", "EU", "NA"]),
        (["NA", *["male", "female"] * 4], ["female", "male"]),
        (["NA", *"MF" * 4], ["F", "M"]),
        (["NA", "A", "B"], ["A", "B", "NA"]),
        (["+", "-"], ["+", "-"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["Yes", "Yes", "yes", "YES ", "No"], ["No", "Yes"]),
        (["Yes", "No", "No", "NO", "no", "Yes\u200b", "Yes"], ["No", "Yes"]),
        (["<=50K", "<=50K", ">50K", ">50K", "<=50K.", ">50K."], ["<=50K", ">50K"]),
        (["10", "9", "+1", "+1", "1.0"], ["+1", "9", "10"]),
        (["été", "été", "e\u0301te\u0301", "hiver"], ["hiver", "été"]),
    ],
)
def test_labels(cells, labels):
    assert of_columns(x=X, target=cycle(*cells)).classes.tolist() == labels


def test_merges_are_listed_and_can_be_undone():
    columns = {"x": X, "class": cycle("cat", "cat", "Cat", "dog", "dog", "dog ")}
    merges = of_columns(**columns).merges
    assert [(merge.label, merge.spellings) for merge in merges] == [
        ("cat", ("Cat", "cat")),
        ("dog", ("dog", "dog ")),
    ]
    assert of_columns({"unmerged": [("class", "cat")]}, **columns).classes.tolist() == ["Cat", "cat", "dog"]


def test_missing_spellings_can_be_chosen():
    assert np.isnan(beside(cycle("1", "2", "-999"), missing=["-999"]).values[2, 0])
    assert beside(cycle("NA", *["low", "high"] * 4), not_missing=["NA"]).categories[0] == [
        "NA",
        "high",
        "low",
    ]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("PassengerId", RANDOM.permutation(N), "identifier"),
        ("Lfd", range(1, N + 1), "identifier"),
        ("Sample code number", RANDOM.integers(1e5, 1e7, N), "identifier"),
        ("v", [f"P{row}" for row in range(N)], "identifier"),
        ("v", [f"a rather long remark about case {row}" for row in range(N)], "text"),
        ("v", cycle("2020-01-02", "2021-11-30T10:00:00Z"), "date"),
        ("v", cycle("1/2/2020", "3 March 2021", "Jan 5, 2020"), "date"),
        ("v", cycle("5-Jan", "Feb-21", "3/2020", "4. März 2020"), "date"),
        ("v", cycle(20200131, 20191201), "date"),
        ("v", cycle(20200131, 20194567), "number"),
        ("Remarks", cycle("", "", "checked", "redo"), "text"),
        ("v", cycle("7", "7.0"), "constant"),
        ("v", cycle("", "?"), "empty"),
        ("v", sorted(RANDOM.normal(size=N)), "number"),
        ("income", sorted(RANDOM.choice(10**7, N, replace=False)), "number"),
        ("age", range(1, N + 1), "number"),
        ("v", range(1900, 1900 + N), "number"),
        ("acid", RANDOM.permutation(N) * 3, "number"),
        ("glycemic index", RANDOM.permutation(N) + 5, "number"),
        ("v", cycle("April", "May"), "category"),
    ],
)
def test_kinds(name, cells, kind):
    column = beside(cells, name).columns[0]
    assert column.kind == kind
    assert (column.role == "feature") == (kind in ("number", "category")) == (not column.reason)


def test_roles_and_types_can_be_chosen():
    assert beside(range(N), "id").label(3) == "3"
    assert beside(X).label(3) == "#4"
    assert beside(range(N), "id", roles={"id": "feature"}).feature_names == ["id", "x2"]
    assert beside(cycle(1, 2, 10), types={1: "category"}).categories[0] == ["1", "2", "10"]
    assert beside(cycle("p", "q"), roles={"v": "class"}).target_column == "v"
    with pytest.raises(InputError, match=r"no column 'w'.*v, x2, class"):
        beside(X, target="w")


def test_groups():
    assert beside([row // 4 for row in range(N)], "patient_id").groups.tolist() == [
        row // 4 for row in range(N)
    ]
    assert beside(cycle("p", "", "q"), roles={"v": "group"}).groups[:6].tolist() == [0, 2, 1, 0, 3, 1]
    linked = of_columns({"roles": {"a": "group", "b": "group"}}, a="ppqr", b="stty", x=X[:4])
    assert linked.groups.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("columns", "guess"),
    [
        ({"a": X, "Label": cycle(0, 1), "sex": cycle("m", "f")}, "Label"),
        ({"a": X, "b": cycle(1, 2, 3)}, "b"),
        ({"a": cycle(1, 2, 3), "b": X}, "a"),
        ({"a": cycle("p", "q"), "b": cycle(*range(16))}, "a"),
        ({"x": X, "y": X[::-1]}, None),
        ({"a": X, "year": cycle(2019, 2020)}, None),
    ],
)
def test_the_class_is_guessed(columns, guess):
    dataset = of_columns(**columns)
    assert (dataset.target_column, dataset.target_is_guess) == (guess, guess is not None)
    assert of_columns({"target": "none"}, **columns).target_column is None


@pytest.mark.parametrize(
    ("cells", "message"),
    [(cycle("a"), "only one class"), ([f"c{r}" for r in range(N)], "nearly every")],
)
def test_unusable_classes_are_shown_and_then_refused(cells, message):
    dataset = of_columns({"target": 2}, x=X, v=cells)
    with pytest.raises(InputError, match=message):
        dataset.require_outcomes()


def test_no_usable_column():
    with pytest.raises(InputError, match=r"no usable column.*only one value"):
        of_columns(a=cycle(1), target=CLASSES).require_features()


@given(st.lists(st.integers(-3, 3) | st.floats(-9, 9), min_size=2, max_size=30), st.integers(2, 5))
def test_bins_are_ordered_and_never_empty(values, bins):
    dataset = of_columns({"target": "v", "bins": bins, "decimal": "."}, x=X[: len(values)], v=values)
    assert all(dataset.class_counts.values())
    assert len(dataset.class_counts) == len(dataset.classes) <= bins
    assert (np.diff(dataset.outcomes[np.argsort(values)]) >= 0).all()


def test_arrays_for_notebooks():
    dataset = read("n,k,class\n1,p,a\n,q,b\n9,q,\n3,p,a\n")
    assert dataset.ids.tolist() == [0, 1, 3]
    assert dataset.X.tolist() == [[1, 1, 0], [2, 0, 1], [3, 1, 0]]
    assert dataset.y.tolist() == ["a", "b", "a"]


def test_from_arrays_keeps_every_column_exactly():
    points = np.column_stack([np.arange(N), np.ones(N), RANDOM.normal(size=N)])
    dataset = from_arrays(points, np.arange(N) % 12, ["id", "class", "x"])
    np.testing.assert_array_equal(dataset.X, points)
    assert dataset.classes.tolist() == [str(number) for number in range(12)]
    assert len(from_arrays(np.empty((0, 2)), [])) == 0
    assert from_arrays(points, None).target_column is None


def test_arrays_stay_arrays_and_out_of_reach_of_later_changes():
    points = RANDOM.normal(size=(2000, 50))
    tracemalloc.start()
    dataset = from_arrays(points, np.arange(2000) % 2)
    held, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1.2 * points.nbytes and most < 1.6 * points.nbytes
    first, points[:] = points[0].tolist(), 0
    assert [float(text) for _, text in dataset.preview(0)[:-1]] == first == dataset.values[0].tolist()


def test_a_column_of_an_array_can_be_read_as_anything_that_its_text_can():
    table = from_arrays([[1, 0.5], [2, np.nan], [1, -1], [2, 7]], list("abab")).table
    as_text = replace(table, cells=[pack(table.column(index)) for index in range(3)])
    for options in ({}, {"types": {"x1": "category"}}, {"missing": ("-1",)}, {"target": "x1"}):
        assert_same_meaning(*(loaded(each, ImportOptions(**options)) for each in (table, as_text)))


def test_a_table_and_its_options_survive_saving(tmp_path):
    for dataset in (
        read(CLEAN, types={"weight": "category"}),
        from_arrays(RANDOM.normal(size=(9, 2)), CLASSES[:9]),
        from_arrays(RANDOM.normal(size=(9, 2)), None),
    ):
        write_archive(Archive(dataset.options.to_json(), {"main": dataset.table}, {}), tmp_path / "saved")
        with reading_archive(tmp_path / "saved") as (facts, tables, arrays):
            pass
        options = {name: value for name, value in facts.items() if name not in ("format", "tables")}
        assert ImportOptions.from_json(options) == dataset.options and not arrays
        assert [cells.dtype.kind for cells in tables["main"].cells] == [
            cells.dtype.kind for cells in dataset.table.cells
        ]
        assert_same_meaning(loaded(tables["main"], dataset.options), dataset)


@pytest.mark.parametrize(
    ("row", "head"),
    [(["1"], {}), ([1, 2, 3, 4], {}), (list("1234"), {"types": ["?"] * 4}), (list("1234"), {"headers": 3}),
     (list("123"), {"number_columns": [0]}), (list("1234"), {"cell_types": ["ss"] * 4})],
)  # fmt: skip
def test_a_damaged_saved_table_is_refused(row, head, tmp_path):
    write_archive(Archive({}, {"main": read(CLEAN).table}, {}), path := tmp_path / "saved")
    with ZipFile(path) as archive:
        index = json.loads(archive.read("workspace.json"))
    index["tables"]["main"] |= head
    with ZipFile(path, "w") as archive:
        archive.writestr("workspace.json", json.dumps(index))
        archive.writestr("main.jsonl", json.dumps(row))
    with pytest.raises(InputError, match="damaged"), reading_archive(path):
        pass


def test_another_file_is_read_with_the_same_codes(tmp_path):
    first = read(CLEAN)
    (tmp_path / "b.csv").write_text("Class;colour;weight;length\nDOG;red;5;1,5\nyak;pink;?;2\n")
    second = first.read_like(tmp_path / "b.csv")
    np.testing.assert_array_equal(second.values, [[1.5, 5, 2], [2, np.nan, 3]])
    assert second.y.tolist() == ["dog", "yak"]
    assert second.target.labels.tolist() == [*first.target.labels, "yak"]
    assert second.X.shape[1] == first.X.shape[1]
    assert_same_meaning(first.read_like(first.table), first)


def test_names_match_as_other_programs_respell_them():
    first = read("# hours-per-week,class\n1,a\n2,b\n")
    assert first.read_like(table_from_text("class,Hours.per.week\nb,7\na,8\n")).values.tolist() == [[7], [8]]


@pytest.mark.parametrize("texts", [("0.25", "50%"), ("25%", "0.5")])
def test_percentages_in_one_file_and_shares_in_the_other_are_not_compared(texts):
    first, second = (f"rate,class\n{text},a\n0,b\n" for text in texts)
    with pytest.raises(InputError, match="percentages and shares"):
        read(first).read_like(table_from_text(second))


def test_another_file_may_lack_the_class_or_the_header():
    first = read(CLEAN)
    second = first.read_like(table_from_text("1.5,200,red\n2.5,300,green\n"))
    assert (second.target_column, second.outcomes.tolist()) == (None, [-1, -1])
    assert second.values.tolist() == [[1.5, 200, 2], [2.5, 300, 1]]
    with pytest.raises(InputError, match=r"lacks.*weight"):
        first.read_like(table_from_text("length,colour\n1,red\n2,red\n"))


def test_a_late_category_has_one_code_in_every_chunk():
    late = [["1", "2", colour, "cat"] for colour in ["pink", "grey"] * 10 + ["grey", "Pink"] * 10]
    first, *rest = read_chunks(io.BytesIO((CLEAN + as_text(late) + "x,2,red,cat\n").encode()), rows=20)
    model = loaded(first)
    second, third = (model.read_like(chunk) for chunk in rest[1:3])
    assert second.values[:2, 2].tolist() == third.values[1::-1, 2].tolist()
    assert second.values[0, 2] != second.values[1, 2] > 2
    assert third.categories == model.categories
    with pytest.raises(InputError, match="column length, row 81"):
        model.read_like(rest[3])


def test_a_first_chunk_keeps_columns_that_vary_later():
    rows = [[row % 7, row // 30, "ab"[row // 30]] for row in range(60)]
    dataset = loaded(next(read_chunks(io.BytesIO(as_text([["p", "q", "r"], *rows]).encode()), rows=20)))
    assert (dataset.feature_names, dataset.target_column) == (["p", "q"], "r")


def test_a_full_stop_after_the_other_files_labels_makes_no_new_class():
    second = read(CLEAN).read_like(table_from_text("1.5,200,red,dog.\n2.5,300,green,cat.\n"))
    assert second.y.tolist() == ["dog", "cat"]


def test_na_among_the_numbers_makes_it_missing_among_labels_too():
    assert of_columns(x=["NA", *X[1:]], target=cycle("NA", "A", "B")).classes.tolist() == ["A", "B"]
