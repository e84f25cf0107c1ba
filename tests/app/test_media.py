"""Texts, pictures and vectors in the window."""

import html
import shutil
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from casesculpt import load_model
from casesculpt_app.figures.dialog import FigureDialog
from tests.app.driving import LEFT, PLAIN, kept_rows, map_figures, open_file, pixels
from tests.media import clusters, help_desk, shapes_folder

MARKUP = "<b>Help</b> & <img src=x> "


@pytest.fixture
def shapes(tmp_path):
    return shapes_folder(tmp_path / "shapes")


@pytest.fixture
def messages(tmp_path):
    frame = help_desk()
    frame.assign(message=MARKUP + frame["message"]).to_csv(path := tmp_path / "messages.csv", index=False)
    return path


def on_map(view, row):
    """Where a row's thumbnail or snippet is, in the map's viewport."""
    box = view.overlays.shown[row]
    return QRectF(view.box.mapToScene(box.topLeft()), box.size())


def shown_rows(view):
    view.grab()
    return list(view.overlays.shown)


def inside(image, box):
    return image[round(box.top()) : round(box.bottom()), round(box.left()) : round(box.right())].astype(int)


def test_a_dropped_folder_shows_its_pictures_everywhere(user, shapes, tmp_path):
    (shapes / "disc" / "torn.png").write_bytes(b"not a picture")
    user.drop(shapes)
    page, view = user.page, user.page.stage.map
    assert page.stage.headline.text() == "21 of 21 cases kept"
    assert any("disc/torn.png" in each.text() for each in page.findChildren(QLabel) if each.isVisible())

    disc = next(
        row
        for row in shown_rows(view)
        if row >= 14 and view.overlays.row_at(view.overlays.shown[row].center()) == row
    )
    box = on_map(view, disc)
    seen = inside(pixels(view.viewport()), box)
    assert ((seen[..., 0] > 130) & (seen[..., 1:].max(axis=2) < 40)).any()  # The disc's own red.
    assert "<img" in user.hover(view.viewport(), box.center())
    user.click(view.viewport(), box.center())
    assert page.inspector.title.text().startswith(f"{disc - 14:02}.")
    beside = page.inspector.beside.exhibits
    middle = pixels(beside)[round(beside.boxes[0].center().y()), round(beside.boxes[0].center().x())]
    assert middle[0] > 130 and middle[1:].max() < 40

    (out := tmp_path / "out").mkdir()
    user.answer_with_path(open=out)
    user.menu("Kept pictures")
    copies = [path for path in out.rglob("*") if path.is_file()]
    assert len(copies) == len(kept_rows(page)) < 21
    assert all(path.read_bytes() == (shapes / path.parent.name / path.name).read_bytes() for path in copies)


def test_a_workspace_shows_pictures_whose_folder_has_gone(user, shapes, tmp_path):
    user.answer_with_path(open=shapes)
    user.key("Ctrl+Shift+O")
    before = pixels(user.page.inspector.beside.exhibits)
    user.window.files.save_to(str(tmp_path / "w.casesculpt"))
    user.settle()
    shutil.rmtree(shapes)
    open_file(user, "iris")
    assert not shown_rows(user.page.stage.map)
    open_file(user, tmp_path / "w.casesculpt")
    assert shown_rows(user.page.stage.map)
    assert np.array_equal(pixels(user.page.inspector.beside.exhibits), before)


def test_zooming_in_turns_marks_into_snippets_that_stay_text(user, messages, tmp_path):
    open_file(user, messages)
    page, view, texts = user.page, user.page.stage.map, pd.read_csv(messages)["message"]
    assert not shown_rows(view) and view.overlays.names
    for _ in range(8):
        if not shown_rows(view):
            user.wheel(view.viewport(), 1)
    row = shown_rows(view)[0]
    said = user.hover(view.viewport(), on_map(view, row).center())
    assert html.escape(texts[row]) in said and "<img" not in said
    user.click(view.viewport(), on_map(view, row).center())
    assert page.inspector.beside.exhibits.table.rows[0] == row
    labels = [each for each in user.window.findChildren(QLabel) if "<b>" in each.text()]
    assert all(each.textFormat() == Qt.TextFormat.PlainText for each in labels)

    user.answer_with_path(save=tmp_path / "map.svg")
    user.menu("Figure")
    user.click(user.window.findChildren(FigureDialog)[-1].save_button)
    drawn = [
        each.text or "" for each in ET.parse(tmp_path / "map.svg").iter("{http://www.w3.org/2000/svg}text")
    ]
    assert any(text.startswith("<b>Help</b>") for text in drawn)
    user.wheel(view.viewport(), -8)
    assert not shown_rows(view)


def test_a_long_text_is_whole_in_the_inspector(user, tmp_path):
    frame = help_desk()
    frame["message"] = [" ".join([text] * 12) for text in frame["message"]]
    frame.to_csv(tmp_path / "long.csv", index=False)
    open_file(user, tmp_path / "long.csv")
    beside = user.page.inspector.beside.exhibits
    first, text = beside.boxes[0], frame["message"][beside.table.rows[0]]
    assert (
        first.height() > 3 * beside.boxes[1].height() / 2 and beside.height() >= beside.boxes[-1].bottom() - 1
    )
    assert html.escape(text) in user.hover(beside, first.center())


def test_search_and_classes_put_cases_in_the_spotlight(user):
    open_file(user, "help-desk")
    finder, frame, cases = user.page.stage.finder, help_desk(), user.scene.run.cases
    user.key("Ctrl+F")
    QTest.keyClicks(finder.search, "PASSW")
    user.settle()
    matching = [row for row in cases if "passw" in frame["message"][row].lower()]
    assert finder.found.text() == f"{len(matching)} cases, {len(matching)} kept"
    user.click(finder.zoom)
    assert shown_rows(user.page.stage.map) and {*shown_rows(user.page.stage.map)} <= {*matching}
    user.click(finder.clear)
    assert not finder.search.text() and not finder.found.text()

    finder.focus.menu().popup(finder.focus.mapToGlobal(finder.focus.rect().bottomLeft()))
    item = finder.classes.item(2)
    QTest.mouseClick(finder.classes.viewport(), LEFT, PLAIN, finder.classes.visualItemRect(item).center())
    finder.focus.menu().close()
    user.settle()
    assert finder.focus.text() == "1 of 8 classes"
    assert [entry.name for entry in user.page.stage.classes.entries] == [item.text()]
    assert finder.found.text().startswith(f"{(frame['topic'][cases] == item.text()).sum()} cases")


def test_a_model_is_downloaded_only_after_asking(user, hub, tmp_path):
    open_file(user, "help-desk")
    picker, banner, before = user.page.picker.media, user.window.banner, user.page.stage.result.text()
    assert not hub
    user.choose(picker.encoder, "minilm")
    assert banner.isVisible() and "91 MB" in banner.message.text()
    assert {method for method, _ in hub} == {"HEAD"} and picker.encoder.currentText() == "Spelling"
    user.click(banner.buttons["Download"])
    assert picker.encoder.currentText() == "Meaning (MiniLM)" and user.page.stage.result.text() != before
    user.answer_with_path(save=tmp_path / "m.casemodel")
    user.menu("Model, to predict with elsewhere")
    assert load_model(tmp_path / "m.casemodel").predict("The toner has run out").tolist() == ["printer"]


def test_texts_beside_other_features_are_one_choice_away(user, tmp_path):
    frame = help_desk()
    frame.insert(0, "age", np.random.default_rng(0).integers(18, 80, len(frame)))
    frame.to_csv(tmp_path / "both.csv", index=False)
    open_file(user, tmp_path / "both.csv")
    picker, without = user.page.picker.media, user.scene.frame.evaluation.before.mean()
    assert picker.column.currentText() == "Not compared" and not picker.encoder.isVisible()
    user.choose(picker.column, "message")
    assert picker.encoder.isVisible() and user.scene.frame.evaluation.before.mean() > without + 0.2


def test_a_table_and_its_vectors_are_dropped_together(user, tmp_path):
    vectors, trees = clusters()
    np.save(tmp_path / "v.npy", vectors)
    pd.DataFrame({"tree": trees}).to_csv(tmp_path / "trees.csv", index=False)
    user.drop(tmp_path / "v.npy", tmp_path / "trees.csv")
    assert user.page.stage.headline.text() == "90 of 90 cases kept"
    user.answer_with_path(save=tmp_path / "kept.npy")
    user.menu("Kept vectors")
    assert np.array_equal(np.load(tmp_path / "kept.npy"), vectors[kept_rows(user.page)])


@pytest.mark.parametrize("kind", ["texts", "pictures"])
def test_stream_and_compare_take_them_too(user, messages, shapes, kind):
    open_file(user, messages if kind == "texts" else shapes)
    user.key("Ctrl+2")
    user.key("End")
    page = user.page
    user.click(page.tabs, page.tabs.tabRect(2).center())
    slot, first = QPointF(*page.slots.places()[0][0]), int(page.viewing.scene.frame.members[0])
    said = user.hover(page.slots, slot)
    assert ("&lt;b&gt;Help" if kind == "texts" else '<img src="data:') in said
    user.click(page.slots, slot)
    assert page.case.cells.exhibits.isVisible() and page.case.cells.exhibits.table.rows[0] == first
    user.key("Ctrl+3")
    assert (
        min(accuracy for (_, selector), (_, accuracy) in map_figures(user.page).items() if not selector) > 0.3
    )
