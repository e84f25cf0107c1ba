"""Ordinary clicks that must not lose a correction, a setting or a file."""

import os
import subprocess
import sys
import threading
import warnings

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from casesculpt import Edit, Settings, load, open_workspace, run
from casesculpt.compress import runs
from casesculpt.scenes.selection import Selection
from casesculpt.workspace import Workspace, save_workspace
from casesculpt_app.shell import dialogs, recovery
from casesculpt_app.shell.import_view import ImportView
from casesculpt_app.widgets import preferences
from tests.app.driving import LEFT, ODD, answer, column_box, map_figures, open_file
from tests.conftest import FAULTS


@pytest.fixture
def saver(user, monkeypatch):
    """Someone who has agreed that a workspace holds the data."""
    monkeypatch.setattr(dialogs, "ask_about_saving", lambda *_: False)
    return user


def relabel(user, row, label):
    what_if = user.page.inspector.what_if
    user.page.viewing.select(Selection.of([row]))
    user.settle()
    menu = what_if.classes_menu
    menu.popup(what_if.mapToGlobal(what_if.rect().center()))
    action = next(action for action in menu.actions() if action.text().replace("&&", "&") == label)
    user.click(menu, menu.actionGeometry(action).center())


def export(user, title, path):
    user.answer_with_path(save=path)
    user.menu(title)
    return load(path, "class used" if title.startswith("Table") else "kind")


def apples_of(user, count):
    result = user.scene.run
    return [row for row in result.cases if result.target.labels[result.target.y[row]] == "apple"][:count]


def test_corrections_survive_new_settings_and_reach_every_export(user, fruit, tmp_path):
    open_file(user, fruit)
    rows = apples_of(user, 3)
    relabel(user, rows[0], "apple")
    assert not user.scene.run.edits and not user.window.isWindowModified()
    user.key("Right")
    for row in rows[:2]:
        relabel(user, row, ODD)
    user.click(user.page.settings.more.toggle)
    user.type(user.page.settings.test_share, 0)
    relabel(user, rows[2], ODD)
    assert user.window.isWindowModified() and ODD in user.page.inspector.title.text()
    assert export(user, "Table of every case", tmp_path / "cases.csv").y[rows].tolist() == [ODD] * 3
    for row in rows:
        user.page.viewing.select(Selection.of([row]))
        user.settle()
        user.key("P")
    for title in ("Kept rows", "Kept rows, compressing every row"):
        kept = export(user, title, tmp_path / "kept.csv")
        classes = dict(zip(kept.table.column(0), kept.y, strict=True))
        assert [classes[f"F{row:03}"] for row in rows] == [ODD] * 3


def test_stream_and_compare_use_the_corrections(user, fruit, tmp_path):
    open_file(user, fruit)
    everyone = apples_of(user, 99)[3:]
    user.page.viewing.select(Selection.of(everyone))
    user.settle()
    user.page.mode.edit_focus("relabel", ODD)
    user.settle()
    user.key("Ctrl+2")
    user.key("End")
    kept = export(user, "Kept rows", tmp_path / "kept.csv")
    corrected = [
        label for name, label in zip(kept.table.column(0), kept.y, strict=True) if int(name[1:]) in everyone
    ]
    assert corrected and set(corrected) == {ODD}
    user.key("Ctrl+3")
    shown = user.page.comparison.task.result.run
    assert set(shown.target.outcomes(shown.target.y[everyone])) == {ODD}
    user.page.maps.maps.opened.emit(shown)
    user.settle()
    assert user.window.bench.mode_name == "compress" and user.window.isWindowModified()
    assert set(user.scene.run.corrected.main.corrections) == set(everyone)


def test_corrections_survive_a_change_of_columns(user, fruit):
    open_file(user, fruit)
    row = apples_of(user, 1)[0]
    relabel(user, row, ODD)
    user.click(user.page.picker.columns)
    view = user.window.findChild(ImportView)
    user.wait(lambda: not view.worker.busy)
    user.choose(column_box(view, "site", "role"), "ignored")
    user.wait(lambda: not view.worker.busy)
    user.click(view.use)
    result = user.scene.run
    assert "site" not in result.dataset.feature_names and result.target.labels[result.target.y[row]] == ODD
    user.key("Ctrl+Z")
    assert not user.window.isWindowModified() and not user.scene.run.dataset.corrections


def type_names(*names):
    """Into Qt's own file dialog, each time that it opens."""
    waiting = list(names)

    def look():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QFileDialog):
            if (name := waiting.pop(0)) is None:
                dialog.reject()
            else:
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(name))
                QTest.keyClick(dialog, Qt.Key.Key_Return)
        if waiting:
            QTimer.singleShot(5, look)

    QTimer.singleShot(0, look)


def test_saving_over_a_table_is_refused(saver, fruit, tmp_path):
    other, before = tmp_path / "other.csv", fruit.read_bytes()
    other.write_bytes(before)
    saver.window.files.open(str(fruit))
    saver.settle()
    for path, cause in ((fruit, "is being read"), (other, "is not a workspace")):
        type_names(path)
        saver.key("Ctrl+S")
        assert cause in saver.window.banner.message.text() and path.read_bytes() == before


def test_an_export_from_a_workspace_spares_the_table_that_it_came_from(saver, fruit, tmp_path):
    before, path = fruit.read_bytes(), tmp_path / "study.casesculpt"
    saver.window.files.open(str(fruit))
    saver.settle()
    saver.answer_with_path(save=path)
    saver.key("Ctrl+S")
    saver.settle()
    saver.window.files.open(str(path))
    saver.settle()
    saver.answer_with_path(save=fruit)
    saver.menu("Kept rows")
    assert "would be overwritten" in saver.window.banner.message.text() and fruit.read_bytes() == before


@pytest.mark.parametrize("name", ["study v1.2", "results"])
def test_the_suffix_is_added_before_the_question_about_replacing(saver, tmp_path, name):
    path = tmp_path / f"{name}.casesculpt"
    type_names(tmp_path / name)
    saver.key("Ctrl+S")
    first = path.read_bytes()
    saver.key("Del")
    type_names(tmp_path / name, None)
    asked = answer("Cancel")
    saver.key("Ctrl+S")
    assert asked == [f"{path.name} already exists."] and path.read_bytes() == first
    type_names(tmp_path / name)
    answer("Replace")
    saver.key("Ctrl+S")
    assert not saver.window.isWindowModified()
    saver.choose(saver.page.picker.data, "wine")
    open_file(saver, path.rename(tmp_path / name))
    assert saver.page.picker.data.currentText() == "Iris" and len(saver.scene.run.edits) == 1
    assert not list(tmp_path.glob("*.casesculpt"))


def test_an_export_gets_its_suffix_too(user, tmp_path):
    type_names(tmp_path / "kept v1.2")
    user.key("Ctrl+E")
    assert load(tmp_path / "kept v1.2.csv").target_column == "species"


@pytest.mark.parametrize(("source", "predictor"), [("wine", "ctcoat"), ("glass", "ap")])
def test_a_save_before_there_is_a_run_keeps_what_was_on_screen(
    saver, tmp_path, monkeypatch, source, predictor
):
    page = saver.page
    saver.choose(page.settings.predictor, "knn")
    saver.choose(page.picker.data, source)
    saver.choose(page.settings.view.kind, "lda")
    saver.key("Del")
    saver.click(page.settings.more.toggle)
    saver.type(page.settings.seed, 7)
    saver.answer_with_path(save=tmp_path / "w.casesculpt")
    gate, prepare = threading.Event(), runs.prepare
    monkeypatch.setattr(runs, "prepare", lambda *given: gate.wait(60) and prepare(*given))
    saver.choose(page.settings.predictor, predictor, settle=False)
    saver.key("Ctrl+S", settle=False)
    gate.set()
    saver.settle()
    assert open_workspace(tmp_path / "w.casesculpt").run is None
    settings, edits = page.compression.settings, page.compression.edits
    page.compression.set(predictor="knn", seed=0)
    saver.choose(page.picker.data, "iris")
    open_file(saver, tmp_path / "w.casesculpt")
    assert (page.compression.settings, page.compression.edits, len(edits)) == (settings, edits, 1)
    assert (page.settings.seed.value(), page.settings.view.kind.currentText()) == (7, "LDA")
    assert ("at most 150" in saver.window.banner.message.text()) == (predictor == "ap")


def test_a_workspace_that_another_window_saved_is_not_erased_unasked(saver, tmp_path):
    path = tmp_path / "w.casesculpt"
    saver.answer_with_path(save=path)
    saver.key("Ctrl+S")
    saver.key("Ctrl+S")
    theirs = run(load("iris"), edits=[Edit("pin", [0, 1])])
    save_workspace(Workspace(theirs.sources, theirs), path)
    asked = answer("Cancel")
    saver.key("Ctrl+S")
    assert "saved from somewhere else" in asked[0] and open_workspace(path).run.edits == theirs.edits
    answer("Replace")
    saver.key("Ctrl+S")
    assert open_workspace(path).run.edits == ()


KILLED = """
import os, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from casesculpt import Edit
from casesculpt_app import cli
from casesculpt_app.shell import recovery
from casesculpt_app.shell.launch import application
recovery.folder = lambda: Path(sys.argv[2])
app = application()
def act():
    window = next(w for w in app.topLevelWidgets() if w.inherits("QMainWindow"))
    page = window.compress
    if page.viewing.scene and not page.compression.edits:
        page.compression.set(k=3)
        page.compression.edit(Edit("relabel", [1], 0, "apple"))
    elif page.compression.edits and not window.recovery.busy:
        os._exit(9)
timer = QTimer(interval=20)
timer.timeout.connect(act)
timer.start()
cli.main([sys.argv[1]])
"""


def test_edits_are_recovered_after_the_program_is_killed(saver, fruit, tmp_path):
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    line = [sys.executable, "-c", KILLED, fruit, recovery.folder()]
    assert subprocess.run(line, env=environment, capture_output=True, timeout=300).returncode == 9
    window = saver.window
    window.start()
    saver.settle()
    saver.click(window.banner.buttons["Recover them"])
    result = saver.scene.run
    assert (result.dataset.name, result.settings.k, result.dataset.corrections) == (
        "fruit.csv",
        3,
        {1: "apple"},
    )
    assert window.isWindowModified() and not preferences.recent_files()
    saver.answer_with_path(save=tmp_path / "w.casesculpt")
    saver.key("Ctrl+S")
    assert not window.isWindowModified() and not list(recovery.folder().glob("*.casesculpt"))


def test_a_running_windows_copy_is_not_offered_and_goes_when_edits_are_given_up(user):
    user.key("Del")
    user.wait(lambda: not user.window.recovery.busy)
    assert len(open_workspace(next(recovery.folder().glob("*.casesculpt"))).edits) == 1
    user.window.recovery.offer()
    assert not user.window.banner.isVisible()
    answer("Don't save")
    assert user.window.close() and not list(recovery.folder().iterdir())


def test_compare_uses_the_distance_and_weights_and_names_its_protocol(user):
    user.choose(user.page.settings.predictor, "knn")
    user.page.compression.set(distance="manhattan", weights=(1.0, 2.0, 0.0, 0.0))
    user.settle()
    kept, expected = len(user.scene.run.kept()), user.scene.run.space.distance.scale
    user.key("Ctrl+3")
    page = user.page
    assert map_figures(page)["knn", "ec"][0] == kept
    assert (
        "112 training rows" in page.maps.protocol.text()
        and "Manhattan distance, standardised, weighted" in page.maps.protocol.text()
    )
    for place, view, words in ((1, page.curve, "a quarter held out"), (2, page.tables, "50 cases at most")):
        user.click(page.tabs, page.tabs.tabRect(place).center())
        assert (
            words in view.protocol.text()
            and "Manhattan distance, standardised, weighted" in view.protocol.text()
        )
        results = page.comparison.task.result.results
        distance = results.run(results.trials[0].cell).space.distance
        assert distance.kind == "manhattan" and ((distance.scale > 0) == (expected > 0)).all()
    assert "50 cases at most" in page.comparison.task.result.sheets["table3"].markdown()


def test_a_saved_run_keeps_its_recipe_until_a_setting_changes(user):
    open_file(user, FAULTS.parent / "format-1" / "fraud.casesculpt")
    assert user.page.stage.headline.text() == "2 of 300 cases kept (0.7%)"
    assert "earlier form" in user.page.settings.notes.text()
    user.click(user.page.settings.more.toggle)
    user.type(user.page.settings.seed, 1)
    assert user.scene.run.settings == Settings(seed=1) and len(user.scene.run.kept()) > 7


def test_the_columns_view_sets_the_encoding(user, tmp_path):
    rows = "".join(f"{row * 7 % 11};{row % 5};{['kriaušė', 'ąžuolas'][row % 2]}\n" for row in range(30))
    (tmp_path / "a.csv").write_bytes(f"x;y;class\n{rows}".encode("cp1257"))
    open_file(user, tmp_path / "a.csv")
    assert "is read as" in user.page.settings.notes.text() and "--" not in user.page.settings.notes.text()
    user.click(user.page.picker.columns)
    view = user.window.findChild(ImportView)
    user.wait(lambda: not view.worker.busy)
    user.choose(view.reading["encoding"], "cp1257")
    user.wait(lambda: not view.worker.busy)
    assert view.class_counts.facts == [("kriaušė", "15 rows"), ("ąžuolas", "15 rows")]


def test_the_change_is_shown_with_its_interval(user):
    stage = user.page.stage
    assert stage.change.text().endswith("Always guessing virginica gets 12 of 38 (32%).")
    user.key("C")
    change = user.scene.frame.evaluation.change
    assert (
        change.text in stage.change.text() and "within noise" in stage.change.text() and change.within_noise
    )


def test_a_shift_drag_is_a_copy(user, fruit):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(fruit))])
    offered = (
        Qt.DropAction.CopyAction | Qt.DropAction.MoveAction,
        data,
        LEFT,
        Qt.KeyboardModifier.ShiftModifier,
    )
    with warnings.catch_warnings(action="ignore"):  # Older Qt has only the form that newer Qt deprecates.
        events = [
            QDragEnterEvent(QPointF(400, 300).toPoint(), *offered),
            QDropEvent(QPointF(400, 300), *offered),
        ]
    for event in events:
        assert event.proposedAction() == Qt.DropAction.MoveAction
        QApplication.sendEvent(user.window, event)
        assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
    user.settle()


def test_a_macs_delete_key_deletes(user):
    doomed = user.scene.frame.next_row
    user.key("Backspace")
    assert user.scene.run.edits == (Edit("delete", [doomed]),)
