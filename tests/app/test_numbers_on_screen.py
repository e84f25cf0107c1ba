"""An outcome that is a number, in the window and on the command line."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from casesculpt import load_model
from casesculpt.scenes.shapes import Path
from casesculpt_app.shell.import_view import ImportView
from casesculpt_app.widgets.theme import theme
from tests.app.driving import answer, cell_text, marks, open_file, pixels, row_centre, to_widget
from tests.core.test_numbers_in_files import flats


def figures(text):
    return [float(each.replace(",", "")) for each in re.findall(r"\d[\d,]*\.?\d*", text)]


def type_value(user, menu, text):
    menu.popup(user.window.geometry().center())
    user.wait(menu.isVisible)
    QTest.keyClicks(menu.value, text)
    QTest.keyClick(menu.value, Qt.Key.Key_Return)
    user.settle()


def test_travel_plays_explains_and_exports_a_model_that_prices_a_raw_row(user, shared, tmp_path):
    open_file(user, path := next(shared.rglob("travel.csv")))
    page, table = user.page, pd.read_csv(path)
    user.choose(page.picker.target, "Price")
    user.click(page.timeline.buttons["play"], settle=False)
    user.wait(lambda: user.scene and user.scene.step > 3)
    user.key("C")
    result, stage = user.scene.run, page.stage
    assert [entry.name for entry in stage.classes.entries if entry.ticks] == ["Price"]
    assert marks(page, "kept") == len(result.kept()) and marks(page, "over") and marks(page, "under")

    bars = page.competence.list
    user.click(bars, row_centre(bars, row := bars.shown_rows()[1]))
    shown, trace = page.inspector.bars.bars, result.trace
    without = trace.alive(result.step) & (result.train != row)
    other, vote = shown.rows[0], result.problem.predictor
    asked = result.X[[other]], result.case_of[[other]]
    with_it, without_it = (
        vote.state(*asked, each).predictions()[0] for each in (trace.alive(result.step), without)
    )
    assert shown.values[0] == pytest.approx(with_it - without_it)
    assert shown.text(shown.values[0])[0] == ("↑" if with_it > without_it else "↓")
    assert f"from {without_it:.0f} to {with_it:.0f}" in page.inspector.sentence.text()

    user.answer_with_path(save=tmp_path / "travel.casemodel")
    user.menu("Model, to predict with elsewhere")
    user.wait((tmp_path / "travel.casemodel").exists)
    rows = table.iloc[result.test]
    priced = load_model(tmp_path / "travel.casemodel").predict(rows.drop(columns="Price"))
    error, guessing = (
        np.sqrt(np.mean((each - rows.Price) ** 2)) for each in (priced, table.Price[result.train].mean())
    )
    assert figures(stage.result.text())[1:] == [round(error), len(rows)]
    assert "likely" in stage.change.text() and figures(stage.change.text())[-1] == round(guessing)


def test_the_ground_and_the_marks_share_the_scale_of_the_key(user):
    user.choose(user.page.picker.data, "hills")
    page, view = user.page, user.page.stage.map
    page.viewing.set_layers(frozenset({"regions"}))
    user.key("End")
    user.key("Home")
    scene, scale = user.scene, np.array([theme().shade(at).getRgb()[:3] for at in np.linspace(0, 1, 50)])
    left, bottom, width, height = scene.canvas.rect
    for spot, y in (((2.8, 3.9), 850), ((7.2, 4.7), 150), ((5, 0.6), 300)):
        rows, columns = scene.pixels.shape[:2]
        pixel = scene.pixels[
            int((1 - (spot[1] - bottom) / height) * rows), int((spot[0] - left) / width * columns)
        ]
        tints, tint = scale - 255.0, pixel[2::-1] - 255.0
        place = (tints @ tint / np.linalg.norm(tints, axis=1)).argmax() / 49
        assert place == pytest.approx(scene.run.target.fractions(np.array(y)), abs=0.15)
    top = scene.run.cases[scene.frame.y[scene.run.cases].argmax()]
    at = to_widget(view, scene.projection.xy[top])
    assert (
        np.abs(
            pixels(view)[round(at.y()), round(at.x())] - np.array(QColor(theme().shades[-1]).getRgb()[:3])
        ).max()
        < 40
    )


def test_the_drawer_has_ranges_and_predicted_against_actual(user):
    user.choose(user.page.picker.data, "hills")
    drawer, result = user.page.drawer, user.scene.run
    user.key("C")
    assert (drawer.tabs["Classes"].text(), drawer.tabs["Confusion"].text()) == ("Ranges", "Predicted")
    for name in drawer.tabs:
        user.click(drawer.tabs[name])
    user.click(drawer.tabs["Classes"])
    ranges, y = drawer.pages["Classes"].table, result.target.y
    assert cell_text(ranges, 0, "height") == "under 200"
    assert cell_text(ranges, 0, "Kept") == str((y[result.kept()] < 200).sum())
    user.click(drawer.tabs["Confusion"])
    plot, predicted = drawer.pages["Confusion"].plot, result.model().predict(result.X)
    assert plot.isVisible() and not drawer.pages["Confusion"].table.isVisible()
    worst = result.test[np.abs(predicted - y)[result.test].argmax()]
    user.click_map(plot, (y[worst], predicted[worst]))
    assert figures(user.page.inspector.sentence.text())[:2] == pytest.approx(
        [predicted[worst], y[worst]], abs=0.51
    )
    user.choose(user.page.picker.data, "iris")
    assert drawer.tabs["Confusion"].text() == "Confusion" and not plot.isVisible()


def test_a_what_if_sets_a_value_and_other_predictors_refuse(user):
    user.choose(user.page.picker.data, "curve")
    page, row, menu = user.page, user.scene.focus.row, user.page.inspector.what_if.classes_menu
    assert any(isinstance(layer, Path) for layer in page.stage.map.layers)
    type_value(user, menu, "many")
    assert menu.isVisible() and "Type a number" in menu.heading.text()
    menu.close()
    type_value(user, menu, "5000,5")
    assert "y 5000.5" in page.inspector.title.text() and "looks wild" in page.inspector.sentence.text()
    user.key("Ctrl+Z")
    assert user.scene.frame.y[row] < 120
    user.choose(page.settings.predictor, "coat")
    assert "CoAT needs classes" in str(user.window.bench.notices.problem)


def test_drawing_sets_a_value_by_its_box_or_by_its_height(user):
    user.choose(user.page.picker.data, "hills")
    page, view = user.page, user.page.stage.map
    user.click(page.stage.draw)
    user.type(page.drawing.value, 750)
    left, bottom, _, height = page.drawing.sketch.bounds
    user.click_map(view, (left - 0.3, bottom + height / 2))
    assert user.scene.frame.y[-1] == 750 and len(user.scene.frame.y) == 601
    page.drawing.sketch.abandon()
    user.choose(page.picker.data, "curve")
    user.click(page.stage.draw)
    user.click_map(view, (6, 90))
    assert not page.drawing.value.isVisible() and user.scene.frame.y[-1] == pytest.approx(90, abs=1)
    assert "misleadingly high" in page.inspector.sentence.text()
    page.drawing.sketch.abandon()


def test_the_columns_view_decides_for_whole_numbers(user, tmp_path):
    flats().assign(price=lambda rows: rows.price // 500).astype({"price": int}).to_csv(
        tmp_path / "f.csv", index=False
    )
    open_file(user, tmp_path / "f.csv")
    user.choose(user.page.picker.target, "price")
    assert "right" in user.page.stage.result.text()
    user.click(user.page.picker.columns)
    view = user.window.findChild(ImportView)
    user.choose(view.outcome, "number")
    user.wait(lambda: not view.worker.busy)
    user.click(view.use)
    assert user.page.stage.result.text().startswith("error in price")


def test_review_stream_and_compare(user, tmp_path):
    table = flats().drop(columns="town").assign(price=lambda rows: rows.area * 20 + rows.price % 7 // 1)
    meant, table.loc[7, "price"] = table.price[7], 10 * table.price[7]
    table.to_csv(tmp_path / "flats.csv", index=False)
    open_file(user, tmp_path / "flats.csv")
    bench = user.window.bench
    bench.set_mode("review")
    user.settle()
    card = user.page.card
    assert user.page.stage.headline.text() == "1 of 120 values looks mistyped"
    assert f"slipped: {meant:.0f} would fit" in card.reasons.text()
    user.key("F")
    assert bench.library.corrected.main.outcomes[7] == meant
    bench.review.select([3])
    type_value(user, card.classes_menu, "1500")
    assert bench.library.ledger.decisions == {7: f"{meant:.0f}", 3: "1500"}

    bench.set_mode("stream")
    user.settle()
    user.key("End")
    assert "gives their price with an error of" in bench.stream.viewing.scene.verdict_so_far()
    bench.set_mode("compare")
    user.settle()
    assert [panel.selector for panel in bench.compare.task.result.panels] == ["", "ec", "medoids", "random"]
    bench.compare.redesign(splits=2)
    bench.compare.set(view="curve")
    user.settle()
    assert bench.compare.task.result.results.is_numeric and not bench.notices.problem
    answer("Don't save")
    user.window.files.open("iris")
    user.settle()
    assert "cnnr" in bench.compare.choices.design.rivals


def test_the_commands(cli, tmp_path):
    flats().to_csv(path := tmp_path / "flats.csv", index=False)
    model, out = tmp_path / "m.casemodel", tmp_path / "out.csv"
    code, printed, _ = cli(
        "compress", path, "--outcome", "number", "--predictor", "vote", "--model", model, "--json"
    )
    result = json.loads(printed)
    assert (code, result["target"], result["outcome"]) == (0, "price", "number")
    assert result["test_error_after"] < result["test_error_of_the_mean"] / 4
    assert sum(each["kept"] for each in result["ranges"].values()) == result["kept"]
    assert "guessing the mean" in cli("compress", path, "--target", "price")[1]
    assert cli("predict", model, path, "--out", out)[0] == 0
    assert pd.read_csv(out)["predicted price"].corr(flats().price) > 0.95
    assert "No value looks clearly mistyped" in cli("review", path, "--target", "price")[1]
    assert "price is a number to predict" in cli("describe", path, "--target", "price")[1]
    code, _, said = cli("compress", path, "--target", "price", "--predictor", "coat")
    assert code and "needs classes" in said
