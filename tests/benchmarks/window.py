"""The real window, painting included. Run it on a display, or under `xvfb-run`, to include the screen."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtTest import QTest

from casesculpt import View
from casesculpt.scenes.selection import Selection
from casesculpt.teaching.lessons import lesson_titles
from casesculpt_app.shell.launch import application
from casesculpt_app.shell.window import Window
from casesculpt_app.state.workers import join_workers
from tests.app.driving import LEFT, PLAIN, User, pause, to_widget
from tests.benchmarks.commands import importing
from tests.benchmarks.measuring import best_time, classes, measured, timed, write_csv

_BARE = """
import os, pyqtgraph as pg
app = pg.mkQApp()
paint = pg.PlotWidget.paintEvent
leave = lambda: pg.QtCore.QTimer.singleShot(0, lambda: os._exit(0))
pg.PlotWidget.paintEvent = lambda *event: (paint(*event), leave())[0]
plot = pg.PlotWidget(); plot.resize(1280, 720); plot.show(); app.exec()
"""
_OURS = """
import os, sys, time
from PySide6.QtCore import QTimer
from casesculpt_app import cli
from casesculpt_app.shell.launch import application
from casesculpt_app.shell.trailer import Trailer
app, last, longest = application(), None, 0
def look():
    global last, longest
    now, window = time.perf_counter(), next(w for w in app.topLevelWidgets() if w.inherits("QMainWindow"))
    last, longest = now, max(longest, now - (last or now))
    if window.compress.viewing.scene or (sys.argv[1] == "film" and window.findChild(Trailer)):
        window.grab(); print(longest, flush=True); os._exit(0)
if sys.argv[1] == "shown":
    from casesculpt_app.shell.window import Window
    paint = Window.paintEvent
    Window.paintEvent = lambda *event: (paint(*event), QTimer.singleShot(0, lambda: os._exit(0)))[0]
timer = QTimer(interval=2); timer.timeout.connect(look); timer.start()
cli.main([])
"""


class Watch(QObject):
    """Counts a widget's paints, and finds the longest that the event loop went without turning."""

    def __init__(self):
        super().__init__()
        self.timer = QTimer(self, interval=2, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self._turn)
        self.timer.start()
        self.reset()

    def reset(self):
        self.paints, self.stall, self._last = 0, 0.0, time.perf_counter()

    def _turn(self):
        now = time.perf_counter()
        self.stall, self._last = max(self.stall, now - self._last), now

    def eventFilter(self, watched, event):
        self.paints += event.type() == QEvent.Type.Paint
        return False


def starting(folder):
    def launch(script, *arguments, **environment):
        environment = {**os.environ, "XDG_CONFIG_HOME": str(folder), **environment}
        return subprocess.run(
            [sys.executable, "-c", script, *arguments], env=environment, capture_output=True, check=True
        ).stdout

    seconds = timed(launch, _OURS, "film", NUMBA_CACHE_DIR=str(folder / "none"))[0]
    yield {"feature": "Very first start, to the recording", "input": "iris", "seconds": seconds}
    seconds, stall = timed(launch, _OURS, "playable", NUMBA_CACHE_DIR=str(folder / "kernels"))
    yield {
        "feature": "Very first start, to playable",
        "input": "iris",
        "seconds": seconds,
        "note": f"longest stall {1000 * float(stall):.0f} ms",
    }
    peer = {"peer": "a bare pyqtgraph window", "peer_seconds": best_time(launch, _BARE)}
    yield {"feature": "Start, to window", "input": "", "seconds": best_time(launch, _OURS, "shown"), **peer}
    peer, seconds = (
        importing("pyqtgraph, sklearn.datasets, numba, pandas"),
        best_time(launch, _OURS, "playable"),
    )
    note = (
        f"difference {seconds - peer['peer_seconds']:+.2f} s; "
        f"longest stall {1000 * float(launch(_OURS, 'playable')):.0f} ms"
    )
    yield {"feature": "Start, to playable", "input": "iris", "seconds": seconds, **peer, "note": note}


class Bench:
    def __init__(self, folder):
        self.app, self.folder, self.window = application(), folder, Window(remember=False)
        self.user, self.page, self.watch, self.size = (
            User(self.window, pytest.MonkeyPatch()),
            self.window.compress,
            Watch(),
            "",
        )
        self.window.files.may_discard = lambda again=False: True
        self.window.show()
        self.window.start()

    def act(self, feature, action, until=None):
        """From the action to its picture, or with no `until`, to the end of all that it starts."""

        def work():
            action()
            self.user.wait(until) if until else self.user.settle()
            self.app.processEvents()

        self.user.settle()
        self.watch.reset()
        took = measured(work)
        self.user.settle()
        return {
            "feature": feature,
            "input": self.size,
            **took,
            "note": f"longest stall {1000 * self.watch.stall:.0f} ms",
        }

    def open(self, size, source):
        self.size, old = size, self.user.scene
        return self.act(
            "Open, to first picture",
            lambda: self.window.files.open(str(source)),
            lambda: self.user.scene not in (None, old) and not self.window.bench.library.worker.busy,
        )

    def slowest(self, rows):
        return max(rows, key=lambda row: row["seconds"])

    def play(self, feature, view):
        playback = self.window.page.playback
        playback.go_to(0)
        self.user.settle()
        view.viewport().installEventFilter(self.watch)
        self.watch.reset()
        chosen, playback.chosen = playback.chosen, None  # Or it might stop early.
        playback.play()
        pause(3)
        playback.pause()
        playback.chosen = chosen
        view.viewport().removeEventFilter(self.watch)
        note = f"{self.watch.paints / 3:.0f} frames a second; longest stall {1000 * self.watch.stall:.0f} ms"
        return {"feature": feature, "input": self.size, "seconds": 3 / self.watch.paints, "note": note}

    def seek(self, feature, step_shown):
        playback = self.window.page.playback
        steps = [round(share * playback.last) for share in (0.7, 0.1, 0.5, 0.9, 0.02)]
        return self.slowest(
            self.act(feature, lambda s=s: playback.go_to(s), lambda s=s: step_shown() == s) for s in steps
        )

    def compress(self, predictor):
        user, page = self.user, self.page
        page.compression.set(predictor=predictor)
        yield self.play(f"Play a frame, {predictor}", page.stage.map)
        yield self.seek(f"Slowest jump, {predictor}", lambda: user.scene.frame.step)
        rows = user.scene.frame.ranked[:: len(user.scene.frame.ranked) // 4].tolist()
        yield self.slowest(
            self.act(
                f"Slowest selection, {predictor}",
                lambda r=r: page.viewing.select(Selection.of([r])),
                lambda r=r: r in user.scene.focus.rows,
            )
            for r in rows
        )
        page.mode.clear_selection()

    def drag(self, predictor):
        page, view, shots = self.page, self.page.stage.map, []
        page.compression.set(predictor=predictor)
        self.user.settle()
        page.viewing.scene_changed.connect(count := lambda: self.user.scene and shots.append(1))
        start = to_widget(view, page.drawing.sketch.points.xy[0]).toPoint()
        QTest.mousePress(view.viewport(), LEFT, PLAIN, start)
        started = time.perf_counter()
        while (elapsed := time.perf_counter() - started) < 2:
            QTest.mouseMove(
                view.viewport(),
                start + type(start)(round(90 * np.sin(4 * elapsed)), round(50 * np.cos(4 * elapsed))),
            )
            pause(0.008)
        QTest.mouseRelease(view.viewport(), LEFT, PLAIN, start)
        page.viewing.scene_changed.disconnect(count)
        return {
            "feature": f"Redraw while dragging, {predictor}",
            "input": "150 cases",
            "seconds": 2 / len(shots),
            "note": f"{len(shots) / 2:.0f} a second",
        }

    def cancel(self, predictor):
        self.page.compression.set(predictor=predictor, seed=self.page.compression.settings.seed + 1)
        pause(0.7)
        self.page.compression.stop()
        self.page.compression.clear()
        return {
            "feature": f"Cancel, until the work has stopped, {predictor}",
            "input": self.size,
            "seconds": timed(join_workers, 30)[0],
        }

    def review(self, size, source):
        """With the copy that recovers unsaved decisions being written, as in the program."""
        self.size, bench, times = size, self.window.bench, []
        bench.set_mode("review")
        self.user.settle()
        old, page = bench.review.now, self.window.page
        opening = partial(self.window.files.open, str(source))
        yield self.act("Open in Review, to first case", opening, lambda: bench.review.now not in (None, old))

        def press(key):
            QTest.keySequence(page.listing.table, key)
            page.card.repaint()

        bench.review.show_list("every")
        self.user.key("S")
        self.window.remembers = True
        for key in "FKDS" * 15:
            times.append(timed(press, key)[0])
            pause(0.25)
        assert len(bench.library.ledger.decisions) == 45
        self.window.remembers = False
        self.window.recovery.forget()
        note = f"95% within {1000 * np.percentile(times, 95):.0f} ms; slowest {1000 * max(times):.0f} ms"
        yield {"feature": "Next case, median", "input": size, "seconds": np.median(times), "note": note}
        self.user.answer_with_path(self.folder / "corrected.csv")
        yield self.act("Save the corrected table", page.save_corrected, lambda: not bench.writer.busy)

    def the_rest(self):
        user, page, window = self.user, self.page, self.window
        page.compression.set(seed=1)  # Forgets the views that were tried on opening.
        for kind in ("lda", "tsne", "pca"):
            yield self.act(
                f"View {kind}",
                lambda k=kind: page.viewing.set_view(View(k)),
                lambda k=kind: user.scene.projection.view.kind == k,
            )
        for title in page.drawer.tabs:
            yield self.act(f"Drawer: {title}", lambda t=title: page.mode.set_panels(t))
        page.mode.set_panels("")
        yield self.act("Delete by hand", lambda: page.mode.edit_focus("delete"), lambda: user.scene)
        yield self.act("Undo", page.compression.undo, lambda: user.scene)
        page.playback.go_to(page.mode.final_step())
        for title, name in (
            ("Kept rows", "kept.csv"),
            ("Kept rows", "kept.xlsx"),
            ("Table of every case", "cases.csv"),
        ):
            user.answer_with_path(save=self.folder / name)
            yield self.act(f"Export {name}", window.menus.actions[title].trigger)
        yield self.act("Copy figure", window.figures.copy_figure)
        path = str(self.folder / "w.casesculpt")
        yield self.act("Save a workspace", lambda: window.files.save_to(path))
        old = user.scene
        yield self.act(
            "Open a workspace", lambda: window.files.open(path), lambda: user.scene not in (None, old)
        )


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from starting(folder)
        bench = Bench(folder)
        files = {
            rows: write_csv(folder / f"{rows}.csv", *classes(rows, 16, count))
            for rows, count in ((1334, 3), (26_667, 26), (100_000, 3), (133_334, 3))
        }
        X = classes(26_667, 16)[0]
        pd.DataFrame(X.round(4)).add_prefix("x").assign(price=X[:, :4].sum(axis=1).round(3)).to_csv(
            folder / "number.csv", index=False
        )
        bench.open("iris", "iris")
        for size, source in (("iris", "iris"), ("1,000 cases", files[1334])):
            yield bench.open(size, source)
            bench.page.viewing.set_view(View())
            for predictor in ("knn", "vote", "coat", "ctcoat"):
                yield from bench.compress(predictor)
        bench.page.compression.set(predictor="knn")
        yield bench.open("20,000 cases, 26 classes", files[26_667])
        bench.page.viewing.set_view(View())
        yield from bench.compress("vote")
        yield from bench.compress("knn")
        yield from bench.the_rest()
        yield bench.open("20,000 cases, a number", folder / "number.csv")
        yield from bench.compress("vote")
        yield bench.open("100,000 cases", files[133_334])
        bench.page.viewing.set_view(View())
        yield from bench.compress("vote")
        yield bench.cancel("knn")
        bench.open("6,000 cases", write_csv(folder / "8000.csv", *classes(8000)))
        yield bench.cancel("coat")
        bench.page.compression.set(predictor="knn")
        bench.open("iris", "iris")
        yield bench.cancel("forest")

        bench.page.compression.set(predictor="knn")
        bench.open("iris", "iris")
        bench.page.mode.draw(blank=False)
        yield from map(bench.drag, ("knn", "coat", "ctcoat"))
        bench.open("iris", "iris")
        for name in lesson_titles():
            bench.size = name
            yield bench.act("Open a lesson", partial(bench.window.classroom.teach, name))
        bench.window.escape()
        bench.open("iris", "iris")
        yield bench.act("Open Compare, to every map", lambda: bench.window.bench.set_mode("compare"))
        yield bench.act("Open Stream", lambda: bench.window.bench.set_mode("stream"))
        bench.size, stream = "stream of 20,000", bench.window.page
        stream.streaming.set(length=20_000)
        yield bench.act("Open in Stream", lambda: bench.window.files.open(str(files[26_667])))
        yield bench.play("Play a frame, Stream", stream.stage.map)
        yield bench.seek("Slowest jump, Stream", lambda: stream.viewing.scene.step)
        yield from bench.review("1,334 rows", files[1334])
        yield from bench.review("100,000 rows", files[100_000])
