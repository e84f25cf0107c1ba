"""Bringing tables in and taking the work away, through the window and the command line."""

import json
import threading

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

from casesculpt import Settings, load, run
from casesculpt_app.shell import dialogs
from casesculpt_app.shell.import_view import ImportView
from casesculpt_app.widgets import preferences
from tests.app.driving import ODD, column_box, is_moving, kept_rows, open_file, pixels


def test_window_command_line_and_script_keep_the_same_rows(user, cli, fruit, tmp_path):
    open_file(user, fruit)
    assert user.page.settings.predictor.currentText() == "Weighted vote"
    assert user.page.picker.target.currentText() == "kind (a guess)"
    assert preferences.recent_files() == [str(fruit)]
    user.answer_with_path(save=tmp_path / "window.csv")
    user.key("Ctrl+E")
    user.menu("Copy as Python")
    names = {}
    exec(QApplication.clipboard().text(), names)
    status, out, _ = cli(
        "compress", fruit, "--predictor", "vote", "--out", tmp_path / "command.csv", "--json"
    )
    result = json.loads(out[out.index("{") :])
    assert status == 0 and (tmp_path / "window.csv").read_text() == (tmp_path / "command.csv").read_text()
    assert (names["kept"] + 1).tolist() == result["kept_rows"] == (kept_rows(user.page) + 1).tolist()
    assert user.page.stage.headline.text() == result["headline"].split(" · ")[0]
    assert set((tmp_path / "window.csv").read_text().splitlines()) < set(fruit.read_text().splitlines())


def test_the_other_exports(user, fruit, tmp_path):
    open_file(user, fruit)
    for title, rows in (
        ("Table of every case", 60),
        ("Influence matrix", 46),
        ("Predictions for a new file", 60),
    ):
        user.answer_with_path(save=tmp_path / "out.csv", open=fruit)
        user.menu(title)
        assert len((tmp_path / "out.csv").read_text().splitlines()) == rows + 1
    user.menu("Kept rows, compressing every row")
    assert 2 <= len(load(tmp_path / "out.csv")) < 60
    before = fruit.read_text()
    user.answer_with_path(save=fruit)
    user.menu("Kept rows")
    assert "is being read" in user.window.banner.message.text() and fruit.read_text() == before
    user.answer_with_path(save=tmp_path / "nowhere" / "out.csv")
    user.menu("Kept rows")
    assert "no folder" in user.window.banner.message.text()


def test_drop_paste_and_users_text(user, fruit):
    user.drop(fruit)
    assert [entry.name for entry in user.page.stage.classes.entries] == [ODD, "apple"]
    assert user.page.inspector.title.text().startswith("F0")
    assert all(
        each.textFormat() == Qt.TextFormat.PlainText
        for each in user.window.findChildren(QLabel)
        if "<" in each.text()
    )
    QApplication.clipboard().setText("\n".join(fruit.read_text().replace(",", "\t").splitlines()[:41]))
    user.key("Ctrl+V")
    assert user.page.stage.headline.text() == "30 of 30 cases kept"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("x,class\n1.5,a\n2.5,a\n3.5,a\n", "one class"),
        ("x,class\n1.5,a\n2.5,b\n", "at least 3"),
    ],
)
def test_a_bad_file_names_the_cause_and_leaves_the_last_one(user, tmp_path, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    open_file(user, tmp_path / "bad.csv")
    assert cause in user.window.banner.message.text()
    assert (user.page.picker.data.currentText(), user.page.stage.headline.text()) == (
        "Iris",
        "112 of 112 cases kept",
    )


def test_the_import_view_changes_roles_bins_and_merges(user, fruit):
    open_file(user, fruit)
    user.click(user.page.picker.columns)
    view = user.window.findChild(ImportView)

    def settle():
        user.wait(lambda: not view.worker.busy)

    settle()
    assert (
        view.class_counts.facts == [(ODD, "30 rows"), ("apple", "30 rows")]
        and column_box(view, "id", "role").currentText() == "Name"
    )
    user.click(
        view.merges.viewport(), QPointF(10, view.merges.visualItemRect(view.merges.item(0)).center().y())
    )
    settle()
    assert len(view.class_counts.facts) == 3
    user.choose(column_box(view, "weight", "role"), "class")
    settle()
    assert view.class_title.text() == "Number: weight" and view.use.isEnabled()
    user.type(view.bins, 3)
    settle()
    user.choose(column_box(view, "site", "role"), "ignored")
    settle()
    user.click(view.use)
    assert (
        user.scene.run.dataset.feature_names == ["<i>size</i>", "kind"]
        and len(user.page.stage.classes.entries) == 3
    )


def test_a_separate_test_file(user, fruit, tmp_path):
    open_file(user, fruit)
    (tmp_path / "test.csv").write_text("\n".join(fruit.read_text().splitlines()[:11]))
    user.answer_with_path(open=tmp_path / "test.csv")
    user.menu("Use a separate test file")
    assert (
        user.page.stage.headline.text() == "60 of 60 cases kept"
        and "of 10 (" in user.page.stage.result.text()
    )


def test_a_workspace_reopens_to_the_same_picture_and_unsaved_edits_ask(user, fruit, tmp_path, monkeypatch):
    page, asked = user.page, []
    open_file(user, fruit)
    for key in ("Right", "Del", "Right", "Right"):
        user.key(key)
    user.wait(lambda: not is_moving(page.stage.map))
    picture, caption, title = pixels(page.stage), page.timeline.caption.text(), page.inspector.title.text()
    ghost = page.timeline.scrubber.track.curves[-1]
    monkeypatch.setattr(
        dialogs, "ask_about_edits", lambda _: asked.append(1) or QMessageBox.StandardButton.Cancel
    )
    assert not user.window.close() and asked == [1]
    monkeypatch.setattr(dialogs, "ask_about_saving", lambda *_: False)
    user.answer_with_path(save=tmp_path / "w.casesculpt")
    user.key("Ctrl+S")
    user.choose(page.picker.data, "wine")
    fruit.unlink()
    open_file(user, tmp_path / "w.casesculpt")
    user.wait(lambda: not is_moving(page.stage.map))
    assert (page.timeline.caption.text(), page.inspector.title.text(), asked) == (caption, title, [1])
    assert np.abs(pixels(page.stage).astype(int) - picture).max() <= 1
    reopened = page.timeline.scrubber.track.curves[-1]
    assert (reopened.name, reopened.values.tolist()) == ("before your edit", ghost.values.tolist())
    user.key("Ctrl+Z")
    assert not user.scene.run.edits and len(page.timeline.scrubber.track.curves) == 1


def test_exports_follow_a_new_stop_rule(user, tmp_path):
    user.click(user.page.settings.more.toggle)
    user.choose(user.page.settings.stop, "loss")
    user.answer_with_path(save=tmp_path / "kept.csv")
    user.menu("Kept rows")
    assert len(load(tmp_path / "kept.csv")) == len(run(load("iris"), Settings("coat", stop="loss")).kept())


def test_an_edit_made_while_a_file_loads_is_not_lost_unasked(user, monkeypatch):
    gate, asked = threading.Event(), []
    monkeypatch.setattr(
        dialogs, "ask_about_edits", lambda _: asked.append(1) or QMessageBox.StandardButton.Cancel
    )
    user.window.bench.library.take(lambda: gate.wait(30) and load("wine"))
    user.key("Del", settle=False)
    gate.set()
    user.settle()
    assert asked == [1] and user.scene.run.dataset.name == "Iris" and len(user.scene.run.edits) == 1
