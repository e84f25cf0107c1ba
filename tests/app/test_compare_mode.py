import json
import multiprocessing
import sys

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from casesculpt import load
from casesculpt.experiments import grid
from casesculpt.experiments.design import Design
from casesculpt.files.writing import write_rows
from casesculpt_app.figures.stills import Still
from casesculpt_app.state import comparison
from casesculpt_app.state.comparison import QUICK_PREDICTORS
from casesculpt_app.state.workers import join_workers
from tests.app.driving import cell_text, map_figures, matrix_figures, pause, pixels


def go_to(user, tabs, title, settle=True):
    place = [tabs.tabText(index) for index in range(tabs.count())].index(title)
    user.click(tabs, tabs.tabRect(place).center(), settle)


def tick(user, ticks, name):
    box = ticks.boxes[name]
    user.click(box, QPoint(7, box.height() // 2))


def click_row(user, table, place):
    user.click(table.viewport(), table.visualRect(table.model().index(place, 1)).center())


@pytest.fixture
def page(user):
    go_to(user, user.window.tabs, "Compare")
    return user.page


def test_maps_start_by_themselves_follow_the_ticks_and_open_their_run(user, page):
    maps = page.maps.maps
    titles = [maps.texts(panel)[0] for panel in maps.panels]
    assert titles == [
        "All cases",
        "EnergyCompress",
        "CNNR",
        "ENN",
        "XLDIS",
        "LSSm",
        "IB3",
        "Medoids",
        "Random",
    ]
    figures, picture = map_figures(page), pixels(maps)
    assert figures["knn", "random"][0] == figures["knn", "ec"][0] < figures["knn", ""][0] == 112
    for box in maps.boxes():
        area = picture[int(box.center().y()) : int(box.bottom()), int(box.left()) : int(box.right())]
        assert len(np.unique(area.reshape(-1, 3), axis=0)) > 50
    tick(user, page.settings.rivals, "enn")
    user.choose(page.settings.predictor, "coat")
    assert page.maps.headline.text().endswith("CoAT") and len(maps.panels) == 8
    kept = map_figures(page)["coat", "ec"][0]
    assert maps.texts(maps.panels[1])[2] == f"{kept} of 112 kept"
    user.click(maps, maps.boxes()[1].center())
    assert user.window.bench.mode_name == "compress" and len(user.scene.run.kept()) == kept


def test_the_figure_one_preset_fills_in_and_can_be_stopped(user, page):
    user.choose(page.settings.across, "figure1", settle=False)
    user.wait(lambda: len(map_figures(page)) >= 7 and ("coat", "ec") in map_figures(page))
    user.click(page.run_button)
    figures, maps = map_figures(page), page.maps.maps
    assert figures["knn", "ec"] == (14, 149 / 150) and figures["svm-rbf", ""] == (150, 146 / 150)
    before, after = maps.boxes()[:2]
    assert before.left() == after.left() and before.bottom() < after.top()
    assert "not on test rows" in page.maps.subline.text() and not page.settings.picker.isVisible()


def test_a_size_limit_offers_a_sample(user, page):
    user.choose(page.settings.picker.data, "moons")
    user.choose(page.settings.predictor, "ap")
    assert "at most 150" in user.window.banner.message.text() and page.maps.message.isVisible()
    user.click(user.window.banner.buttons["Use a sample of 150"], settle=False)
    user.wait(lambda: page.maps.maps.panels)
    assert len(page.maps.maps.panels[0].run.cases) == 150 and not user.window.banner.isVisible()


def test_the_curve_shows_every_split_and_opens_the_one_clicked(user, page):
    go_to(user, page.tabs, "Accuracy and size")
    user.type(page.settings.splits, 3)
    plot, table = page.curve.plot, page.curve.table
    assert "3 splits" in page.curve.protocol.text() and plot.points["cnnr"].shape == (3, 2)
    assert (cell_text(table, 1, "Selector"), cell_text(table, 1, "Kept")) == (
        "CNNR",
        f"{plot.points['cnnr'][:, 0].mean():.1%}",
    )
    points = plot.points["ib3"]
    split = int(np.abs(points - points.mean(axis=0)).sum(axis=1).argmax())
    spot = np.array([points[split, 0] ** 0.5, 100 * points[split, 1]])
    assert f"IB3, split {split + 1}" in plot.describe(spot)
    user.click_map(plot, spot)
    assert user.window.bench.mode_name == "compress" and user.scene.run.settings.seed == split


def test_a_row_opens_its_run_and_tables_are_saved(user, page, tmp_path):
    go_to(user, page.tabs, "Tables")
    table = page.tables.table
    assert len(table.rows) == 27 and cell_text(table, 0, "Runs") == "10"
    for name, sign in (("t.csv", "Gain (points)"), ("t.md", "| CoAT | CNNR |"), ("t.tex", "CoAT & CNNR &")):
        user.answer_with_path(save=tmp_path / name)
        user.click(page.export_button)
        assert sign in (tmp_path / name).read_text("utf-8")
    user.choose(page.table, "upper_bound")
    assert page.tables.note.text().startswith("Not a result") and cell_text(table, 0, "Random, best-on-test")
    user.choose(page.table, "runs")
    kept = cell_text(table, 4, "Kept")
    click_row(user, table, 4)
    made = user.scene.run
    assert user.window.bench.mode_name == "compress" and (made.settings.seed, made.settings.predictor) == (
        4,
        "coat",
    )
    assert f"{len(made.kept()) / len(made.cases):.1%}" == kept


def test_the_matrix_and_the_saved_form(user, page, tmp_path):
    page.mode.set(view="tables", table="matrix", data="current", grid=Design("paper", QUICK_PREDICTORS))
    user.settle()
    matrix, figures = page.tables.matrix, matrix_figures(page)
    assert matrix.isVisible() and len(figures) == 9 and figures["coat", "coat"] > figures["coat", "knn"]
    Still.of(page.figures()["Tables"]).writer(tmp_path / "matrix.svg", 1)()
    assert f"{figures['coat', 'coat']:.1%}" in (tmp_path / "matrix.svg").read_text("utf-8")
    saved = json.loads(json.dumps(page.mode.remembered()))
    page.mode.recall({"view": "curve"})
    assert page.curve.isVisible()
    page.mode.recall(saved)
    user.settle()
    assert matrix.isVisible() and matrix_figures(page) == figures
    user.click(matrix, matrix.cell_rect(2, 0).center())
    assert user.scene.run.settings.predictor == "knn"


def test_a_folder_waits_for_run_and_a_stray_click_loses_nothing(user, page, tmp_path, monkeypatch):
    data, name = load("wine"), "vin &amp; 猫.csv" if sys.platform == "win32" else "<b>vin & 猫.csv"
    write_rows(data.table, range(len(data)), tmp_path / name)
    (tmp_path / "empty.csv").write_text("a,b\n")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    go_to(user, page.tabs, "Tables", settle=False)
    user.choose(page.settings.data, "choose a folder")
    user.type(page.settings.splits, 2)
    user.choose(page.table, "data_sets")
    assert "Press Run" in page.tables.message.text() and not page.export_button.isEnabled()
    page.run_button.setFocus()
    QTest.keyClick(page.run_button, Qt.Key.Key_Space)
    user.settle()
    assert cell_text(page.tables.table, 0, "Data") == name and "empty.csv" in page.tables.notes.text()
    tick(user, page.settings.rivals, "ib3")
    assert not page.tables.table.isVisible()
    tick(user, page.settings.rivals, "ib3")
    assert page.tables.table.isVisible() and page.run_button.text() == "Run again"
    assert str(tmp_path) not in json.dumps(page.mode.remembered())


def test_a_long_grid_fills_in_is_cancelled_carries_on_and_leaves_no_process(user, page, monkeypatch):
    monkeypatch.setattr(comparison, "_SECONDS_BETWEEN_REPORTS", 0)
    monkeypatch.setattr(grid, "effective_n_jobs", lambda _: 2)
    others, activity, table = set(multiprocessing.active_children()), user.window.activity, page.tables.table
    go_to(user, page.tabs, "Tables", settle=False)
    user.choose(page.settings.data, "built_in")
    user.type(page.settings.splits, 500)
    user.click(page.run_button, settle=False)
    user.wait(lambda: table.isVisible() and activity.cancel_button.isVisible())
    assert "so far" in page.tables.subline.text() and page.run_button.text() == "Stop"
    user.click(activity.cancel_button)
    stopped, runs = page.tables.subline.text(), int(cell_text(table, 0, "Runs"))
    assert join_workers(30) and stopped.startswith("stopped") and page.run_button.text() == "Carry on"
    pause(0.1)
    assert page.tables.subline.text() == stopped

    user.click(page.run_button, settle=False)
    assert int(cell_text(table, 0, "Runs")) == runs
    user.wait(
        lambda: int(cell_text(table, 0, "Runs")) > runs and set(multiprocessing.active_children()) - others
    )
    user.window.close()
    assert join_workers(30) and not set(multiprocessing.active_children()) - others
