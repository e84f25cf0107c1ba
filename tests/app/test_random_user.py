"""A seeded user who does anything, at any moment. CASESCULPT_ACTIONS=10000 gives the long version."""

import gc
import os
import random
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QMessageBox,
    QTabBar,
    QToolButton,
    QWidget,
)

from casesculpt.warming import warm_up
from casesculpt_app.modes.stream.page import StreamPage
from casesculpt_app.shell import dialogs
from casesculpt_app.shell.window import MODES
from casesculpt_app.web import exporting
from casesculpt_app.widgets.controls import Amount, Choice, Slider
from casesculpt_app.widgets.features import FeatureBars
from casesculpt_app.widgets.map_view import MapView
from casesculpt_app.widgets.painted import Painted
from casesculpt_app.widgets.tables import RowTable
from tests.app.driving import LEFT, PLAIN, pause

ACTIONS = int(os.environ.get("CASESCULPT_ACTIONS", 120))
READINGS = max(12, ACTIONS // 250)
SEED = int(os.environ.get("CASESCULPT_SEED", 0))
KEYS = [
    "Space",
    "Left",
    "Right",
    "Home",
    "End",
    "C",
    "N",
    "Del",
    "P",
    "R",
    "Ctrl+Z",
    "Ctrl+Shift+Z",
    "Esc",
    *"FKDSU",
    "PgDown",
]
TABLES = {
    "mixed.csv": "name,x,colour,kind\n"
    + "".join(f"n{i},{i * 0.7 % 5:.1f},{'rgb'[i % 3]},{'ab'[i % 7 > 3]}\n" for i in range(40)),
    "prices.csv": "size,colour,price\n"
    + "".join(f"{i % 9},{'rgb'[i % 3]},{i * 1.7 % 20:.1f}\n" for i in range(40)),
    "tiny.csv": "x,class\n1.5,a\n2.5,b\n3.5,a\n9.1,c\n",
    "classless.csv": "x,y\n" + "".join(f"{i * 0.31 % 3:.2f},{i * 0.77 % 2:.2f}\n" for i in range(30)),
    "broken.csv": 'a,b\n1,2,3,4\n"5',
}


class RandomUser:
    def __init__(self, user, folder):
        self.user, self.window, self.folder, self.random = user, user.window, folder, random.Random(SEED)

    def any(self, kind):
        """A widget in reach: in the dialog that is open, or else in the window."""
        scope = next((d for d in self.window.findChildren(QDialog) if d.isVisible()), self.window)
        found = [widget for widget in scope.findChildren(kind) if widget.isVisible() and widget.isEnabled()]
        return self.random.choice(found) if found else None

    def spot(self, widget):
        return QPoint(
            self.random.randrange(max(widget.width(), 1)), self.random.randrange(max(widget.height(), 1))
        )

    def press_button(self):
        if (button := self.any(QAbstractButton)) and not (isinstance(button, QToolButton) and button.menu()):
            QTest.mouseClick(button, LEFT, PLAIN, QPoint(8, button.height() // 2))

    def choose(self):
        if (box := self.any(Choice)) and box.count():
            box.setCurrentIndex(index := self.random.randrange(box.count()))
            box.activated.emit(index)

    def set_number(self):
        if box := self.any(self.random.choice([Amount, Slider])):
            box.setValue(self.random.choice([0, 1, 2, 5, 30, 90]))

    def click_view(self):
        if view := self.any(self.random.choice([Painted, Painted, RowTable, QTabBar])):
            view = view.viewport() if isinstance(view, RowTable) else view
            QTest.mouseClick(view, LEFT, PLAIN, self.spot(view))

    def weigh(self):
        if bars := self.any(FeatureBars):
            self.user.drag(bars, [self.spot(bars), self.spot(bars)], settle=False)

    def use_map(self):
        if view := self.any(MapView):
            spots = [self.spot(view) for _ in range(self.random.choice([1, 1, 1, 4]))]
            self.user.drag(
                view.viewport(),
                spots,
                self.random.choice([PLAIN, Qt.KeyboardModifier.ShiftModifier]),
                settle=False,
            )
            if self.random.random() < 0.2:
                self.user.wheel(view.viewport(), self.random.randint(-9, 9), settle=False)

    def press_key(self):
        QTest.keySequence(self.window, self.random.choice(KEYS))

    def use_menu(self):
        title = self.random.choice([title for title in self.window.menus.actions if title != "Quit"])
        ending = (
            ".casesculpt"
            if "workspace" in title
            else ".gif"
            if "Film" in title
            else ".html"
            if "Web" in title
            else self.random.choice([".csv", ".svg"])
        )
        self.user.answer_with_path(
            self.folder / f"saved{ending}", self.folder / self.random.choice([*TABLES, "saved.casesculpt"])
        )
        self.user.menu(title, settle=False)

    def relabel(self):
        if self.window.bench.mode_name == "compress" and (scene := self.user.scene):
            target = scene.run.target
            self.window.compress.mode.edit_focus(
                "relabel", target.word(self.random.choice(target.group_outcomes))
            )

    def switch_mode(self):
        self.window.tabs.setCurrentIndex(self.random.choice([0, 0, 0, 1, 2, 3, 3]))

    def resize(self):
        self.window.resize(self.random.randint(900, 1500), self.random.randint(600, 950))

    def close_dialogs(self):
        for dialog in self.window.findChildren(QDialog):
            dialog.close()

    def act(self):
        weights = {
            self.press_button: 5, self.choose: 4, self.set_number: 2, self.click_view: 4, self.use_map: 4,
            self.press_key: 7, self.use_menu: 2, self.switch_mode: 1, self.resize: 0.4, self.close_dialogs: 4,
            self.relabel: 1, self.weigh: 1,
        }  # fmt: skip
        self.random.choices(list(weights), list(weights.values()))[0]()
        pause(self.random.choice([0, 0, 0.005, 0.02, 0.06]))


def assert_nothing_is_stale(window):
    page = window.compress
    if scene := page.viewing.scene:
        assert scene.run.trace is page.compression.run.trace
        assert page.compression.run.settings == page.compression.settings
        assert (
            window.bench.mode_name != "compress" or scene.run.sources.as_read is window.bench.library.sources
        )
        assert (
            window.bench.mode_name != "compress"
            or scene.run.dataset.decisions == window.bench.library.ledger.decisions
        )
    if window.bench.mode_name == "review" and (now := window.bench.review.now):
        assert now.data is window.bench.library.corrected.main
    if (stream := window.findChild(StreamPage)) and stream.streaming.viewing.scene:
        assert stream.streaming.viewing.scene.replay.settings == stream.streaming.settings
        assert stream.streaming.dataset.as_read is window.bench.library.dataset
        assert (
            window.bench.mode_name != "stream"
            or stream.streaming.dataset is window.bench.library.corrected.main
        )


def footprint(user):
    """Widgets and resident megabytes, back at the first screen."""
    window = user.window
    window.lessons.end()
    window.classroom.leave_the_game()
    window.bench.set_mode("compress")
    window.files.open("iris")
    user.wait(lambda: not window.bench.library.worker.busy)
    window.compress.compression.set(predictor="knn", weights=None, similarity=None)
    window.compress.mode.pause()
    user.settle()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    status = Path("/proc/self/statm")
    return len(window.findChildren(QWidget)), int(
        status.read_text().split()[1]
    ) / 256 if status.exists() else 0


def assert_no_growth(footprints):
    """The first half is for caches to fill. A leak lifts even the lowest of the last readings."""
    count = len(footprints)
    middle, end = footprints[count // 4 : count // 2], footprints[-count // 4 :]
    assert min(widgets for widgets, _ in end) <= 1.05 * max(widgets for widgets, _ in middle)
    assert min(size for _, size in end) <= 1.2 * max(size for _, size in middle)


@pytest.mark.parametrize("leak", [(12, 0), (0, 50)])
def test_the_check_for_growth_sees_a_leak(leak):
    with pytest.raises(AssertionError):
        assert_no_growth([(700 + leak[0] * turn, 600 + leak[1] * turn) for turn in range(READINGS)])


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_random_user_breaks_nothing(user, tmp_path, monkeypatch):
    for name, text in TABLES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(dialogs, "ask_about_edits", lambda _: QMessageBox.StandardButton.Discard)
    monkeypatch.setattr(dialogs, "ask_about_saving", lambda *_: False)
    monkeypatch.setattr(exporting, "_ask_about_the_data", lambda _: False)
    user.answer_with_path()
    for mode in MODES:  # What is built or compiled on first use is no leak.
        user.window.bench.set_mode(mode)
        user.settle()
    user.window.classroom.make()
    for tab in [*user.window.compress.drawer.tabs, ""]:
        user.window.compress.mode.set_panels(tab)
    warm_up()
    someone, footprints = RandomUser(user, tmp_path), []
    for _ in range(READINGS):
        for _ in range(ACTIONS // READINGS):
            someone.act()
            assert_nothing_is_stale(user.window)
        someone.close_dialogs()
        footprints.append(footprint(user))
    print("widgets and megabytes:", [(widgets, round(megabytes)) for widgets, megabytes in footprints])
    assert_no_growth(footprints)
    user.window.compress.compression.set(predictor="logistic")  # The window closes in mid-run.
