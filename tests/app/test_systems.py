"""Other systems, odd outputs and signals."""

import os
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from PySide6.QtGui import QFontDatabase, QFontInfo, QRawFont

from casesculpt import load
from casesculpt_app import system
from tests.app.test_program import python
from tests.conftest import FAULTS

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "casesculpt_app"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals, /proc or /dev/full")


def main_after(setup, *arguments, **environment):
    script = f"import sys\n{setup}\nfrom casesculpt_app.cli import main\nmain(sys.argv[1:])"
    return python("-c", script, *arguments, **environment)


def test_redirected_output_is_utf_8_whatever_the_code_page(tmp_path):
    setup = "sys.stdout.reconfigure(encoding='cp1252'); sys.stderr.reconfigure(encoding='cp1252')"
    ended = main_after(setup, "compress", FAULTS / "chinese_gbk.csv")
    assert ended.returncode == 0 and "→" in ended.stdout and "苹果" in ended.stdout, ended.stderr
    ended = python("-m", "casesculpt_app", "compress", "iris", PYTHONIOENCODING="ascii")
    assert ended.returncode == 0 and "cases kept" in ended.stdout, ended.stderr


def test_there_need_be_no_console(tmp_path):
    setup = "sys.stdin = sys.stdout = sys.stderr = None"
    assert main_after(setup, "compress", "iris", "--out", tmp_path / "kept.csv").returncode == 0
    assert len(load(tmp_path / "kept.csv")) > 7


def launch_as_on_windows(setup, *arguments):
    """With no streams, and with each message box printed instead."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    module, function = project["gui-scripts"]["casesculpt-window"].split(":")
    script = f"""
import sys
from unittest.mock import Mock
import {module} as launcher
out = sys.stdout
launcher._HAS_CONSOLE, launcher.ctypes = False, Mock()
launcher.ctypes.windll.user32.MessageBoxW = lambda _, text, *rest: print("Box:", ascii(text), file=out)
sys.stdin = sys.stdout = sys.stderr = None
{setup}
launcher.{function}()
"""
    return python("-c", script, *arguments, QT_QPA_PLATFORM="offscreen")


def test_the_launcher_opens_a_file_with_no_console(fruit):
    setup = """
from PySide6.QtCore import QTimer
from casesculpt_app.shell import launch
app, window = launch.application(), launch.Window(remember=False)
launch.Window = lambda: window
def look():
    if "fruit" in window.windowTitle():
        print("opened", file=out, flush=True)
        timer.stop()
        window.close()
timer = QTimer(interval=20)
timer.timeout.connect(look)
timer.start()
"""
    ended = launch_as_on_windows(setup, fruit)
    assert (ended.returncode, ended.stdout.strip()) == (0, "opened"), ended.stderr


@pytest.mark.parametrize(
    ("setup", "option", "status", "words"),
    [
        ("sys.modules['PySide6'] = None", "iris", 1, "PySide6"),
        ("", "--colour", 2, "No such option"),
        ("", "--help", 0, "Open the window"),
    ],
)
def test_the_launcher_says_in_a_box_why_no_window_opens(setup, option, status, words):
    ended = launch_as_on_windows(setup, option)
    assert ended.returncode == status and ended.stdout.startswith("Box:") and words in ended.stdout


@pytest.mark.skipif(sys.platform != "win32", reason="needs pythonw")
def test_workers_run_with_no_console():
    script = """
import os, sys
from contextlib import closing
from casesculpt.experiments.workers import OwnProcesses, as_they_come
with closing(OwnProcesses(1)) as backend:
    [worker] = as_they_come([os.getpid], backend, 2)
sys.exit(sys.stderr is not None or worker == os.getpid())
"""
    line = [Path(sys.executable).with_name("pythonw.exe"), "-c", script]
    assert subprocess.run(line, creationflags=subprocess.DETACHED_PROCESS, timeout=300).returncode == 0


@on_linux
@pytest.mark.parametrize("command", ["describe iris", "compare iris --splits 1 --predictor knn --out t.csv"])
def test_a_full_disk_for_the_output_gets_one_message(tmp_path, command):
    with open("/dev/full", "w") as full:
        ended = subprocess.run(
            [*COMMAND, *command.split()], stdout=full, stderr=subprocess.PIPE, text=True, cwd=tmp_path
        )
    assert ended.returncode == 1 and "Traceback" not in ended.stderr and "Exception" not in ended.stderr
    assert (
        ended.stderr.splitlines()[-1] == "casesculpt: The output cannot be written: No space left on device."
    )
    assert (tmp_path / "t.csv").exists() == ("t.csv" in command)


def test_kernels_run_where_no_cache_can_be_written():
    script = (
        "from numba.core import caching\n"
        "caching._CacheLocator.ensure_cache_path = lambda self: open('/no/such/folder', 'w')\n"
        "import numpy as np\nfrom casesculpt import Distance\n"
        "print(Distance.fit(np.eye(2), 'manhattan')(np.eye(2), np.eye(2)).sum())"
    )
    ended = python("-c", script)
    assert ended.stdout.strip() == "4.0", ended.stderr


@pytest.mark.parametrize(("machine", "allowed"), [("x86_64", False), ("arm64", True)])
def test_an_intel_mac_gets_a_numba_that_has_a_wheel(machine, allowed):
    wanted = map(
        Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    )
    mac = {"sys_platform": "darwin", "platform_machine": machine}
    rules = [
        each.specifier
        for each in wanted
        if each.name == "numba" and (not each.marker or each.marker.evaluate(mac))
    ]
    assert all("0.62.1" in rule for rule in rules) and all("0.63" in rule for rule in rules) == allowed


def children_of(pid):
    found = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, group = status.read_text().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        found += [status.parent.name] * (int(group) == pid and state != "Z")
    return found


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


@on_linux
def test_sigterm_ends_the_workers_of_compare():
    line = [*COMMAND, "compare", "wine", "--splits", "900", "--predictor", "svm-rbf", "--jobs", "2"]
    with subprocess.Popen(line, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            wait_for(lambda: len(children_of(process.pid)) >= 4)
            process.terminate()
            assert process.wait(60) == 128 + signal.SIGTERM
            wait_for(lambda: not children_of(process.pid))
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise


@on_linux
@pytest.mark.parametrize(("order", "number"), [("shuffled", signal.SIGINT), ("file", signal.SIGTERM)])
def test_an_interrupted_stream_writes_what_it_kept(tmp_path, order, number):
    rows = "".join(f"{row * 0.37 % 9:.3f},{row * 0.91 % 7:.3f},{'ab'[row % 2]}\n" for row in range(9000))
    line = [*COMMAND, "stream", "-", "--order", order, "--out", tmp_path / "kept.csv"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(line, **pipes, text=True) as process:
        process.stdin.write(f"x,y,class\n{rows}1.5,2")  # More than a pipe holds, so the command is reading.
        process.stdin.flush()
        time.sleep(0.3)
        process.send_signal(number)
        assert process.wait(120) == 128 + number
        assert "interrupted after" in process.stderr.read()
    kept = (tmp_path / "kept.csv").read_text().splitlines()[1:]
    assert len(kept) > 10 and set(kept) <= set(rows.splitlines())


@on_linux
def test_only_the_cores_that_are_allowed_are_used():
    script = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
    script += "from casesculpt import work; print(work.CORES)"
    assert python("-c", script).stdout.strip() == "1"


def test_compare_expands_wildcards(cli, tmp_path):
    for name in ("a.csv", "b.csv"):
        shutil.copy(FAULTS / "tick_boxes.csv", tmp_path / name)
    status, out, _ = cli(
        "compare", tmp_path / "*.csv", "--splits", 1, "--predictor", "knn", "--distance", "gower"
    )
    assert status == 0 and out.startswith("2 data sets") and "Gower distance" in out


def test_waylands_libraries_are_checked(monkeypatch):
    monkeypatch.setattr(system, "_IS_LINUX", True)
    monkeypatch.setattr(system, "_loads", lambda library: "wayland" not in library)
    monkeypatch.delenv("QT_QPA_PLATFORM", raising=False)
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    with pytest.raises(ValueError, match="libwayland-client0 libwayland-cursor0"):
        system.require_display()


def test_text_is_drawn_in_a_text_font(user):
    font = QFontInfo(user.page.stage.headline.font())
    assert "Latin" in str(QFontDatabase.writingSystems(font.family())) and "icon" not in font.family().lower()
    assert QRawFont.fromFont(user.page.stage.headline.font()).supportsCharacter(ord("g"))


def test_a_skip_fails_where_the_reference_data_is_there(tmp_path):
    tests = tmp_path / "checkout" / "tests"
    tests.mkdir(parents=True)
    shutil.copy(ROOT / "tests" / "conftest.py", tests)
    (tests / "test_it.py").write_text("def test_it(shared): pass")
    elsewhere = {"CASESCULPT_TEST_DATA": str(tmp_path / "nowhere"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert python("-m", "pytest", tests, **elsewhere).returncode == 0
    (tmp_path / "shared" / "data").mkdir(parents=True)
    ended = python("-m", "pytest", tests, **elsewhere)
    assert ended.returncode == 1 and "The reference data is there" in ended.stdout


def test_the_log_tells_what_was_done_and_holds_no_cell(tmp_path):
    table, log = tmp_path / "pets.csv", tmp_path / "log.txt"
    table.write_text(
        "size,kind\n" + "".join(f"{i % 2 + i / 50},{('emu', 'yak')[i % 2]}\n" for i in range(40))
    )
    assert python("-m", "casesculpt_app", "compress", table, CASESCULPT_LOG=str(log)).returncode == 0
    text = log.read_text("utf-8")
    assert "40 rows" in text and "reached step 30" in text and "yak" not in text
