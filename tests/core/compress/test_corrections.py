"""A corrected label belongs to the data: it holds at every step, under any settings, in every export."""

from dataclasses import replace

import numpy as np
import pytest

from casesculpt import Edit, Settings, View, load, open_workspace, run
from casesculpt.compress import exports
from casesculpt.compress.reports import summary
from casesculpt.files.writing import write_table
from casesculpt.loading import from_arrays
from casesculpt.workspace import Workspace, save_workspace
from tests.conftest import FAULTS
from tests.core.data.samples import sheet_of


def fixes_of(result):
    return [
        Edit("relabel", [row], step, "virginica")
        for row, step in zip(result.cases[:3], (40, 0, 9), strict=True)
    ]


@pytest.mark.parametrize("step", [0, 1, 5])
def test_every_export_has_every_correction(tmp_path, step):
    first = run(load("iris"))
    rows = first.cases[:3]
    result = run(first.dataset, edits=[Edit("pin", rows), *fixes_of(first)])
    exports.write_kept(result, tmp_path / "kept.csv", step)
    exports.write_cases(result, tmp_path / "cases.csv", step, result.project(View()).xy)
    assert (
        load(tmp_path / "kept.csv").y[np.searchsorted(result.kept(step), rows)].tolist() == ["virginica"] * 3
    )
    assert load(tmp_path / "cases.csv", "class used").y[rows].tolist() == ["virginica"] * 3


def test_a_corrected_run_is_the_run_of_the_corrected_table():
    data, settings = load("iris"), Settings(test_share=0)
    result, y = run(data, settings, fixes_of(run(data, settings))), data.y.copy()
    y[:3] = "virginica"
    assert result.trace.order.tolist() == run(from_arrays(data.X, y), settings).trace.order.tolist()


@pytest.mark.parametrize("predictor", ["knn", "svm-rbf"])
def test_a_correction_moves_no_row_across_a_split(predictor):
    first = run(load("iris"), Settings(predictor, sample=45))
    result = first.edited(*fixes_of(first))
    assert (result.cases.tolist(), result.test.tolist()) == (first.cases.tolist(), first.test.tolist())


def test_the_same_class_is_no_edit_and_the_old_one_no_correction():
    first = run(load("iris"))
    row = first.cases[:1]
    same = first.edited(Edit("relabel", row, 3, "setosa"))
    assert same.edits == () and same.trace is first.trace
    back = (
        first.edited(Edit("relabel", row, 3, "virginica")).edited(Edit("relabel", row, 5, "setosa")).finish()
    )
    assert back.dataset is first.dataset and back.kept().tolist() == first.kept().tolist()


def test_a_correction_of_what_is_now_a_test_row_holds_and_is_told(tmp_path):
    first = run(load("iris"))
    result = run(first.dataset, edits=[Edit("relabel", first.test[:1], 0, "virginica")])
    assert "1 test row was corrected; by the original labels" in summary(result)["headline"]
    save_workspace(Workspace(result.sources, result), tmp_path / "w.casesculpt")
    opened, names = open_workspace(tmp_path / "w.casesculpt").run, {}
    exec(exports.script(result), names)
    for each in (opened, names["result"], run(result.dataset, replace(result.settings, test_share=0))):
        assert each.target.labels[each.target.y[first.test[0]]] == "virginica"


def test_a_class_that_is_corrected_away_is_never_predicted():
    iris = load("iris")
    data = from_arrays(iris.X, ["a typo", *iris.y[1:]])
    result = run(data, Settings("coat"), [Edit("relabel", [0], 0, "setosa")])
    assert set(result.predict(data)) == set(iris.y)


def test_a_bin_goes_in_a_column_of_its_own(tmp_path):
    first = run(load("iris", target=1, bins=3), Settings(test_share=0))
    result = first.edited(Edit("relabel", [0], 0, first.target.labels[2])).finish()
    exports.write_kept(result, tmp_path / "kept.csv", 0)
    table = load(tmp_path / "kept.csv").table
    assert table.select(range(5)).rows() == first.dataset.table.rows()
    assert table.column(5) == [first.target.labels[2], *first.dataset.y[1:]]


def test_a_corrected_cell_has_its_columns_type_even_after_saving(tmp_path):
    rows = [[row + 0.5, row % 2 == 0] for row in range(20)]
    write_table(tmp_path / "a.xlsx", ["x", "class"], rows, like=load(FAULTS / "typed_cells.xlsx").table)
    result = run(load(tmp_path / "a.xlsx"), Settings(test_share=0), [Edit("relabel", [0], 0, "FALSE")])
    save_workspace(Workspace(result.sources, result), tmp_path / "w.casesculpt")
    exports.write_kept(open_workspace(tmp_path / "w.casesculpt").run, tmp_path / "kept.xlsx", 0)
    assert sheet_of(tmp_path / "kept.xlsx")[1:3] == [
        [(float, 0.5), (bool, False)],
        [(float, 1.5), (bool, False)],
    ]


def test_corrections_that_format_1_tied_to_steps_are_all_exported(tmp_path):
    opened = open_workspace(FAULTS.parent / "format-1" / "relabelled.casesculpt").run
    exports.write_cases(opened, tmp_path / "cases.csv", 0, opened.project(View()).xy)
    assert (load(tmp_path / "cases.csv", "class used").y != opened.dataset.y).sum() == 3
    again = opened.edited(Edit("relabel", opened.cases[5:6], 0, "virginica")).finish()
    assert (again.labels(0) != opened.target.y).sum() == 4
