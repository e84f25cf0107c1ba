"""The program as a whole: starting, ending, refusing, and what it says meanwhile."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QPlainTextEdit, QTextBrowser

from casesculpt_app.shell import dialogs
from tests.app.driving import ODD


def test_news_outlasts_the_progress_that_covers_it(user):
    gate, activity = threading.Event(), user.window.activity
    user.window.bench.notices.announced.emit("Saved it")
    user.window.bench.library.worker.start(lambda: gate.wait(30), lambda _: None)
    user.wait(lambda: activity.text.text() == "Reading…")
    gate.set()
    user.wait(lambda: activity.text.text() == "Saved it")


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
        encoding="utf-8",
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
    if page.playback.growing and page.compression.worker.busy:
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


@pytest.mark.parametrize("command", ["compress", "stream", "compare"])
def test_no_spelling_of_its_name_lets_an_input_be_overwritten(cli, fruit, monkeypatch, command):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(fruit.parent))
    before = fruit.read_text()
    assert cli(command, fruit, f"--out=~/{fruit.name}")[0] == 1 and fruit.read_text() == before


@pytest.mark.parametrize("command", ["compress", "review", "stream", "compare"])
def test_an_output_that_cannot_be_written_is_refused_before_the_work(cli, tmp_path, monkeypatch, command):
    status, out, err = cli(command, "iris", "--out", tmp_path / "absent" / "a.csv")
    assert status == 1 and not out and "no folder" in err and err.count("…") <= 2
    monkeypatch.setattr(os, "access", lambda *_: False)  # Nothing is read-only for root.
    status, out, err = cli(command, "iris", "--out", tmp_path / "a.csv")
    assert status == 1 and not out and "is read-only" in err and err.count("…") <= 2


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
