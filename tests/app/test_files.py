"""Bringing tables in and taking the work away, through the window and the command line."""

import json
import os
import subprocess
import sys
import threading
import warnings
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, QRect, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox, QPlainTextEdit, QTextBrowser

from casesculpt import Settings, load, run
from casesculpt_app.figures.stills import Still
from casesculpt_app.shell import dialogs
from casesculpt_app.shell.figure_dialog import FigureDialog
from casesculpt_app.shell.import_view import ImportView
from casesculpt_app.widgets import preferences
from tests.app.driving import LEFT, PLAIN, pixels

ODD = "<b>&bold</b>"


@pytest.fixture
def fruit(tmp_path):
    rng, path = np.random.default_rng(1), tmp_path / "fruit.csv"
    kinds = ["apple", ODD, "apple", ODD, "Apple ", ODD]
    rows = [
        f"F{i:03},{rng.normal(i % 2, 0.6):.2f},{rng.normal(5):.1f},"
        f"{rng.choice(['sun', 'shade'])},{kinds[i % 6]}"
        for i in range(60)
    ]
    path.write_text("id,<i>size</i>,weight,site,kind\n" + "\n".join(rows))
    return path


def open_file(user, path):
    user.answer_with_path(open=path)
    user.key("Ctrl+O")


def test_window_command_line_and_script_keep_the_same_rows(user, cli, fruit, tmp_path):
    open_file(user, fruit)
    assert user.page.settings.predictor.currentText() == "k-NN"
    assert user.page.picker.target.currentText() == "kind (a guess)"
    assert preferences.recent_files() == [str(fruit)]
    user.answer_with_path(save=tmp_path / "window.csv")
    user.key("Ctrl+E")
    user.menu("Copy as Python")
    names = {}
    exec(QApplication.clipboard().text(), names)
    status, out, _ = cli("compress", fruit, "--out", tmp_path / "command.csv", "--json")
    result = json.loads(out[out.index("{") :])
    assert status == 0 and (tmp_path / "window.csv").read_text() == (tmp_path / "command.csv").read_text()
    assert (names["kept"] + 1).tolist() == result["kept_rows"] == (user.page.kept_rows() + 1).tolist()
    assert user.page.stage.headline.text() == f"{result['kept']} of {result['cases']} cases kept"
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
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(fruit))])
    arguments = (Qt.DropAction.CopyAction, data, LEFT, PLAIN)
    with warnings.catch_warnings(action="ignore"):  # Older Qt has only the form that newer Qt deprecates.
        QApplication.sendEvent(user.window, QDragEnterEvent(QPointF(400, 300).toPoint(), *arguments))
    QApplication.sendEvent(user.window, QDropEvent(QPointF(400, 300), *arguments))
    user.settle()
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
        user.wait(lambda: not view.lane.busy)

    settle()
    assert (
        view.class_counts.facts == [(ODD, "30"), ("apple", "30")]
        and view.choice("id", "role").currentText() == "Name"
    )
    user.click(
        view.merges.viewport(), QPointF(10, view.merges.visualItemRect(view.merges.item(0)).center().y())
    )
    settle()
    assert len(view.class_counts.facts) == 3
    user.choose(view.choice("weight", "role"), "class")
    settle()
    assert "continuous" in view.problem.message.text() and not view.use.isEnabled()
    user.type(view.bins, 3)
    settle()
    user.choose(view.choice("site", "role"), "ignored")
    settle()
    user.click(view.use)
    assert (
        user.shot.run.dataset.feature_names == ["<i>size</i>", "kind"]
        and len(user.page.stage.classes.entries) == 3
    )


def test_a_separate_test_file(user, fruit, tmp_path):
    open_file(user, fruit)
    (tmp_path / "test.csv").write_text("\n".join(fruit.read_text().splitlines()[:11]))
    user.answer_with_path(open=tmp_path / "test.csv")
    user.menu("Use a separate test file")
    assert (
        user.page.stage.headline.text() == "60 of 60 cases kept"
        and user.page.stage.result.text().endswith("of 10")
    )


def test_a_workspace_reopens_to_the_same_picture_and_unsaved_edits_ask(user, fruit, tmp_path, monkeypatch):
    page, asked = user.page, []
    open_file(user, fruit)
    for key in ("Right", "Del", "Right", "Right"):
        user.key(key)
    user.wait(lambda: not page.stage.map.moving)
    picture, caption, title = pixels(page.stage), page.caption(), page.inspector.title.text()
    ghost = page.timeline.scrubber.track.curves[1]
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
    user.wait(lambda: not page.stage.map.moving)
    assert (page.caption(), page.inspector.title.text(), asked) == (caption, title, [1])
    assert np.abs(pixels(page.stage).astype(int) - picture).max() <= 1
    reopened = page.timeline.scrubber.track.curves[1]
    assert (reopened.name, reopened.values.tolist()) == ("before your edit", ghost.values.tolist())
    user.key("Ctrl+Z")
    assert not user.shot.run.edits and len(page.timeline.scrubber.track.curves) == 1


def test_figures_match_the_screen_and_keep_text_as_text(user, fruit, tmp_path):
    open_file(user, fruit)
    for name in ("map.png", "map.svg", "map.pdf"):
        user.answer_with_path(save=tmp_path / name)
        user.menu("Figure")
        user.click(user.window.findChildren(FigureDialog)[-1].save_button)
    screen, saved = pixels(user.page.stage), Image.open(tmp_path / "map.png").convert("RGB")
    assert saved.width == 1600
    assert (
        np.abs(np.asarray(saved.resize(screen.shape[1::-1], Image.Resampling.BOX), int) - screen).mean() < 4
    )
    texts = [each.text for each in ET.parse(tmp_path / "map.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert {ODD, "45 of 45 cases kept", "0", "1"} <= set(texts)
    assert (tmp_path / "map.pdf").read_bytes().startswith(b"%PDF")

    user.menu("Figure")
    dialog = user.window.findChildren(FigureDialog)[-1]
    user.choose(dialog.view, "Before and after")
    user.wait(lambda: dialog.still)
    assert dialog.still.size.width() > 2 * user.page.stage.width()
    user.click(dialog.copy_button)
    assert QImage(QApplication.clipboard().image()).width() == 1600 and user.shot.frame.step == 0


@pytest.mark.parametrize(
    ("view", "shape", "size"),
    [
        ("Map", (1, 1), (900, 900)),
        ("Before and after", (16, 9), (1920, 1080)),
        ("Window", (4, 3), (800, 600)),
    ],
)
def test_a_figure_takes_a_shape_and_leaves_the_window_as_it_was(user, tmp_path, view, shape, size):
    def layout():
        parts = (user.window, user.page.stage, user.page.inspector)
        return [part.size() for part in parts], user.page.playback.step, user.page.playback.touring

    before = layout()
    user.menu("Figure")
    dialog = user.window.findChildren(FigureDialog)[-1]
    user.choose(dialog.shape, shape)
    user.choose(dialog.view, view)
    user.type(dialog.pixels, size[0])
    user.wait(lambda: dialog.still)
    assert dialog.still.size.width() / dialog.still.size.height() == pytest.approx(size[0] / size[1], 0.005)
    user.answer_with_path(save=tmp_path / "shaped.png")
    user.click(dialog.save_button)
    with Image.open(tmp_path / "shaped.png") as figure:
        assert figure.size == size
    user.wait(lambda: layout() == before)

    user.menu("Figure")
    dialog = user.window.findChildren(FigureDialog)[-1]
    user.choose(dialog.view, view, settle=False)
    user.choose(dialog.shape, shape, settle=False)
    dialog.reject()
    user.wait(lambda: layout() == before)


def test_what_is_scrolled_out_of_sight_stays_out_of_a_figure(user):
    body, timeline = user.window.body, user.page.timeline
    user.window.resize(1280, 960)
    user.settle()
    scroller = user.page.inspector.body.verticalScrollBar()
    assert scroller.maximum() > 0
    below = QRect(timeline.mapTo(body, QPoint()), timeline.size())
    first = Still.of(body).image(1).copy(below)
    scroller.setValue(scroller.maximum())
    assert Still.of(body).image(1).copy(below) == first


def test_news_outlasts_the_progress_that_covers_it(user):
    gate, activity = threading.Event(), user.window.activity
    activity.announce("Saved it")
    user.window.library.lane.start(lambda: gate.wait(30), lambda _: None)
    user.wait(lambda: activity.text.text() == "Reading…")
    gate.set()
    user.wait(lambda: activity.text.text() == "Saved it")


def test_a_film_can_be_made_or_cancelled(user, tmp_path):
    user.choose(user.page.picker.data, "moons")
    user.type(user.page.picker.controls["size"], 16)
    user.answer_with_path(save=tmp_path / "run.gif")
    user.menu("Film of the run", settle=False)
    user.wait(lambda: user.window.exports.filming.visited > 1)
    user.window.exports.filming.dialog.close()
    user.settle()
    assert not list(tmp_path.glob("*.gif")) and user.shot.frame.step == 0
    user.menu("Film of the run")
    with Image.open(tmp_path / "run.gif") as film:
        assert film.n_frames == user.page.final_step() + 1 > 2


def test_help_and_the_error_dialog(user):
    for title, words in (
        ("Shortcuts", "Ctrl+O"),
        ("Glossary", "Competence."),
        ("About CaseSculpt", "IJCAI 2025"),
    ):
        user.menu(title)
        assert words in user.window.findChildren(QTextBrowser)[-1].toPlainText()
    dialogs.report_error(user.window, ZeroDivisionError("surprise"))
    assert "ZeroDivisionError: surprise" in user.window.findChild(QPlainTextEdit).toPlainText()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere.csv"], "no file"),
        (["iris", "--predictor", "oracle"], "Unknown predictor"),
        (["iris", "--stop", "soon"], "Unknown stop rule"),
        (["iris", "--k", "0"], "k must be"),
        (["iris", "--target", "colour"], "no column"),
        (["iris", "--out", "kept.doc"], "must end in"),
        (["digits", "--predictor", "ap"], "--sample 150"),
    ],
)
def test_the_command_line_refuses_in_one_line(cli, arguments, cause):
    status, out, err = cli("compress", *arguments)
    assert status == 1 and not out and cause in err.splitlines()[-1] and "Traceback" not in err


def python(*arguments, **environment):
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=kept | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_it_points_to_the_command_line():
    ended = python("-m", "casesculpt_app")
    assert ended.returncode == 1 and "no display" in ended.stderr and "casesculpt compress" in ended.stderr


def test_render_needs_no_display(tmp_path):
    ended = python(
        "-m",
        "casesculpt_app",
        "render",
        "iris",
        "--step",
        40,
        "--size",
        "900x700",
        "--out",
        tmp_path / "f.png",
    )
    assert ended.returncode == 0, ended.stderr
    with Image.open(tmp_path / "f.png") as figure:
        assert figure.size == (900, 700) and len(figure.getcolors(1 << 24)) > 500


def test_help_and_the_first_paint_load_no_heavy_library(tmp_path):
    script = (
        "import sys; from casesculpt_app import cli; cli.build(); assert 'PySide6' not in sys.modules\n"
        "from casesculpt_app.shell.launch import application, Window\n"
        "application(); Window(remember=False).grab()\n"
        "print(*{'sklearn', 'numba', 'pandas'} & set(sys.modules))"
    )
    ended = python("-c", script, QT_QPA_PLATFORM="offscreen")
    assert (ended.returncode, ended.stdout.strip()) == (0, ""), ended.stderr


@pytest.mark.parametrize("predictor", ["coat", "logistic"])
def test_closing_in_mid_run_exits_with_status_0(tmp_path, predictor):
    script = f"""
from PySide6.QtCore import QTimer
from casesculpt_app import cli
from casesculpt_app.shell.launch import application
app = application()
def act():
    window = next(w for w in app.topLevelWidgets() if w.inherits("QMainWindow"))
    page = window.compress
    page.compression.set(predictor={predictor!r}, sample={300 if predictor == "logistic" else None})
    if page.playback.growing and page.compression.lane.busy:
        page.playback.play()
        print("closing", flush=True)
        window.close()
timer = QTimer(interval=20)
timer.timeout.connect(act)
timer.start()
cli.main([{str(tmp_path / "big.csv")!r}])
"""
    rng = np.random.default_rng(0)
    (tmp_path / "big.csv").write_text(
        "x,y,class\n"
        + "".join(f"{rng.normal(i % 2):.4f},{rng.normal():.4f},{'ab'[i % 2]}\n" for i in range(5000))
    )
    ended = python("-c", script, QT_QPA_PLATFORM="offscreen", XDG_CONFIG_HOME=str(tmp_path))
    assert (ended.returncode, ended.stdout.split()[:1]) == (0, ["closing"]), ended.stderr
    assert "Traceback" not in ended.stderr


def test_running_out_of_memory_gets_one_message(cli, monkeypatch):
    monkeypatch.setattr("casesculpt.compress.runs.prepare", lambda *_: np.empty(2**60, np.uint8))
    status, _, errors = cli("compress", "iris")
    assert status == 1 and errors.splitlines()[-1].startswith("casesculpt: There is not enough memory")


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
    user.window.library.take(lambda: gate.wait(30) and load("wine"))
    user.key("Del", settle=False)
    gate.set()
    user.settle()
    assert asked == [1] and user.shot.run.dataset.name == "Iris" and len(user.shot.run.edits) == 1


@pytest.mark.parametrize("command", ["compress", "stream", "compare"])
def test_no_spelling_of_its_name_lets_an_input_be_overwritten(cli, fruit, monkeypatch, command):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(fruit.parent))
    before = fruit.read_text()
    assert cli(command, fruit, f"--out=~/{fruit.name}")[0] == 1 and fruit.read_text() == before


def test_standard_input_is_an_input_too(fruit):
    with fruit.open() as source:
        line = [sys.executable, "-m", "casesculpt_app", "stream", "-", "--out", fruit]
        assert "is being read" in subprocess.run(line, stdin=source, capture_output=True, text=True).stderr


def test_other_files_and_outputs_must_make_sense(cli, fruit, tmp_path):
    other = tmp_path / "other.csv"
    assert "another output" in cli("compress", fruit, "--out", other, "--cases", other)[2]
    other.write_text("\n".join(line.rpartition(",")[0] for line in fruit.read_text().splitlines()))
    assert "has no classes" in cli("compress", fruit, "--test", other)[2]
    other.write_text(fruit.read_text().replace("pple", "x").replace(ODD, "y"))
    assert "shares no class" in cli("compress", fruit, "--reference", other)[2]
