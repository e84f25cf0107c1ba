"""The random user breaks nothing. CASESCULPT_ACTIONS=10000 gives the long version; `-s` shows its report."""

import gc
import logging
import os
import re
import sys
import threading
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from casesculpt.warming import warm_up
from casesculpt_app.shell.window import MODES
from casesculpt_app.state.comparison import Report
from casesculpt_app.state.workers import join_workers
from tests.app.random_user import INPUTS, QUICK_EXPORTS, SLOW_EXPORTS, RandomUser

ACTIONS = int(os.environ.get("CASESCULPT_ACTIONS", 96))
READINGS = max(8, ACTIONS // 250)
SEED = int(os.environ.get("CASESCULPT_SEED", 0))
ENOUGH_TO_REACH_EVERYTHING = 5000
EVERYTHING = {
    *(f"{mode}: {kind}" for mode in MODES for kind in INPUTS),
    *(f"export: {title}" for title in QUICK_EXPORTS + SLOW_EXPORTS),
    *("predictor: vote", "similarity: weights", "similarity: discriminant", "reopened a workspace"),
    *("lesson: built in", "lesson: own", "made a page", "played: Guessing", "played: Picking"),
}


def assert_compress_is_current(window):
    page, library = window.compress, window.bench.library
    if scene := page.viewing.scene:
        assert scene.run.trace is page.compression.run.trace
        assert page.compression.run.settings == page.compression.settings
        if window.bench.mode_name == "compress":
            assert scene.run.sources.as_read is library.sources
            assert scene.run.dataset.decisions == library.ledger.decisions
            assert page.stage.scene is None or page.stage.scene.frame is scene.frame
    if contest := getattr(window.classroom.game, "contest", None):
        assert contest.run.trace is page.compression.run.trace


def assert_stream_is_current(window):
    streaming, library = window.bench.stream, window.bench.library
    if scene := streaming.viewing.scene:
        assert scene.replay is streaming.replay and scene.replay.settings == streaming.settings
        assert streaming.dataset.as_read is library.dataset
        assert window.bench.mode_name != "stream" or scene.replay.dataset is library.corrected.main


def assert_review_is_current(window):
    review, library = window.bench.review, window.bench.library
    if window.bench.mode_name == "review" and review.now:
        assert review.now.data is library.corrected.main
        assert review.now.findings.data.as_read is library.dataset
        assert not review.viewing.scene or review.viewing.scene.now.data.as_read is library.dataset


def assert_compare_is_current(window):
    comparison, library = window.bench.compare, window.bench.library
    choices, result = comparison.choices, comparison.task.result
    if window.bench.mode_name != "compare" or result is None or library.sources is None:
        return
    design = replace(choices.design, **library.similarity)
    if isinstance(result, Report):
        ran = result.results
        assert (ran.design.protocol, ran.design.splits, ran.design.k) == (
            design.protocol,
            design.splits,
            design.k,
        )
        assert (choices.view, choices.data) != ("tables", "current") or ran.data[0] is library.corrected
        assert choices.view != "curve" or (ran.data[0], *ran.design.predictors) == (
            library.corrected,
            choices.predictor,
        )
        # A cell's crash goes no further than its own line in the notes.
        assert not [each.cause for each in ran.failures if re.match(r"\w+(Error|Warning): ", each.cause)]
    elif choices.across != "figure1":
        assert window.page.maps.maps.gallery is result
        assert result.run.sources.as_read is library.sources
        assert (result.run.settings.seed, result.run.settings.k) == (design.seed, design.k)


def assert_nothing_is_stale(window):
    assert_compress_is_current(window)
    assert_stream_is_current(window)
    assert_review_is_current(window)
    assert_compare_is_current(window)
    if (staged := window.lessons.staged) and not window.lessons.busy:
        assert staged.moment.mode == window.bench.mode_name
        assert staged.sources.as_read is window.bench.library.sources


class Footprint(NamedTuple):
    widgets: int
    megabytes: int
    threads: int


def footprint(user):
    """Back at the first screen."""
    window = user.window
    window.lessons.end()
    window.classroom.leave_the_game()
    window.bench.set_mode("compress")
    window.files.open("iris")
    user.wait(lambda: not window.bench.library.worker.busy)
    window.compress.compression.set(predictor="knn", weights=None, similarity=None)
    window.compress.mode.pause()
    window.bench.compare.tasks["tables"].stop()
    user.settle()
    assert join_workers(120)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    status = Path("/proc/self/statm")
    megabytes = int(status.read_text().split()[1]) // 256 if status.exists() else 0
    return Footprint(len(QApplication.allWidgets()), megabytes, threading.active_count())


def assert_no_growth(footprints):
    """The first half is for caches to fill. A leak lifts even the lowest of the last readings."""
    count = len(footprints)
    middle = Footprint(*map(max, zip(*footprints[count // 4 : count // 2], strict=True)))
    end = Footprint(*map(min, zip(*footprints[-count // 4 :], strict=True)))
    assert end.widgets <= 1.05 * middle.widgets
    assert end.megabytes <= 1.2 * middle.megabytes
    assert end.threads <= middle.threads + (os.cpu_count() or 1)  # The engine's pool fills as it is needed.


@pytest.mark.parametrize("leak", [(15, 0, 0), (0, 60, 0), (0, 0, os.cpu_count() or 1)])
def test_the_check_for_growth_sees_a_leak(leak):
    readings = [[700 + leak[0] * turn, 600 + leak[1] * turn, 1 + leak[2] * turn] for turn in range(8)]
    with pytest.raises(AssertionError):
        assert_no_growth(readings)


def report(someone):
    for name, times in someone.taken.most_common():
        print(f"{times:6,} {name} ({someone.seconds[name]:.0f} s)")
    for name, times in sorted(someone.reached.items()):
        print(f"{times:6,} {name}")
    print("Not reached:", sorted(EVERYTHING - set(someone.reached)))


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_random_user_breaks_nothing(user, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # Compare then starts no processes.
    monkeypatch.setattr(sys, "excepthook", lambda *error: logging.error("Unforeseen", exc_info=error))
    user.answer_with_path()
    for mode in MODES:  # What is built or compiled on first use is no leak.
        user.window.bench.set_mode(mode)
        user.settle()
    user.window.classroom.make()
    for tab in [*user.window.compress.drawer.tabs, ""]:
        user.window.compress.mode.set_panels(tab)
    warm_up()
    someone, footprints = RandomUser(user, tmp_path, monkeypatch, SEED), []
    try:
        for done in range(1, ACTIONS + 1):
            someone.act()
            assert_nothing_is_stale(user.window)
            if done % (ACTIONS // READINGS) == 0:
                someone.close_dialogs()
                footprints.append(footprint(user))
                print(f"After {done:,} actions: {footprints[-1]}", flush=True)
            assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
    except BaseException:  # Workers race, so the seed alone may not bring it back.
        print("The last actions:", *someone.trail, sep="\n  ")
        raise
    finally:
        report(someone)
        someone.close_dialogs()
    assert_no_growth(footprints)
    assert ACTIONS < ENOUGH_TO_REACH_EVERYTHING or set(someone.reached) >= EVERYTHING
    user.window.compress.compression.set(predictor="logistic")  # The window closes in mid-run.
