"""A seeded user who does anything, at any moment, with small inputs of every kind."""

import random
import re
import time
from collections import Counter, deque

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QMessageBox, QTabBar, QToolButton

from casesculpt.data.catalogue import BUILT_IN
from casesculpt.space.encoders.registry import ENCODERS
from casesculpt.teaching.lessons import GUESS, PICK, lesson_titles
from casesculpt_app.figures.dialog import FigureDialog
from casesculpt_app.shell import dialogs
from casesculpt_app.web import exporting
from casesculpt_app.widgets import paths
from casesculpt_app.widgets.controls import Amount, Choice, Slider
from casesculpt_app.widgets.features import FeatureBars
from casesculpt_app.widgets.map_view import MapView
from casesculpt_app.widgets.painted import Painted
from casesculpt_app.widgets.tables import RowTable
from tests.app.driving import LEFT, ODD, PLAIN, pause
from tests.media import clusters, help_desk, shapes_folder

KEYS = [
    *"CNPRFKDSUXYZ",
    *["Space", "Left", "Right", "Home", "End", "Del", "Esc", "Ctrl+Z", "Ctrl+Shift+Z", "PgDown", "PgUp"],
]
TABLES = {
    "mixed.csv": "name,x,colour,kind\n"
    + "".join(f"n{i},{i * 0.7 % 5:.1f},{'rgb'[i % 3]},{'ab'[i % 7 > 3]}\n" for i in range(40)),
    "prices.csv": "size,colour,price\n"
    + "".join(f"{i % 9},{'rgb'[i % 3]},{i * 1.7 % 20:.1f}\n" for i in range(40)),
    "rents.csv": "size,age,rent\n"
    + "".join(
        f"{i * 1.3 % 9:.1f},{i * 3.7 % 31:.1f},{i * 1.3 % 9 * 2 + i * 0.37 % 3:.2f}\n" for i in range(40)
    ),
    "tiny.csv": "x,class\n1.5,a\n2.5,b\n3.5,a\n9.1,c\n",
    "classless.csv": "x,y\n" + "".join(f"{i * 0.31 % 3:.2f},{i * 0.77 % 2:.2f}\n" for i in range(30)),
    "broken.csv": 'a,b\n1,2,3,4\n"5',
}
INPUTS = {
    "classes": ["mixed.csv"],
    "numbers": ["rents.csv"],
    "text": ["messages.csv"],
    "picture": ["shapes"],
    "vector": ["trees.csv", "trees.npy"],
}
LESSON_PAGE, COMPARISON = "A lesson's web page", "Compare's table"
QUICK_EXPORTS = [
    "Kept rows", "Kept pictures", "Kept vectors", "Kept rows, compressing every row",
    "Model, to predict with elsewhere", "Table of every case", "Influence matrix",
    "Predictions for a new file", "Copy as Python", "Corrected table", "Log of the changes",
    "Ranked suspects", "Figure", "Copy figure", "Save workspace",
]  # fmt: skip
SLOW_EXPORTS = ["Web page", "Film of the run", LESSON_PAGE, COMPARISON]
RESTYLINGS = ["System", "Light", "Dark", "Small", "Normal", "Large", "Larger", "Present"]
LARGE_SETS = set(BUILT_IN) - {"iris", "wine", "zoo", "moons", "rings", "curve"}
DOWNLOADS = {"\0name", *(name for name, entry in ENCODERS.items() if entry.source)}


def write_inputs(folder):
    vectors, kinds = clusters(rows=36, width=6)
    np.save(folder / "trees.npy", vectors)
    trees = "name,kind\n" + "".join(f"t{row},{kind}\n" for row, kind in enumerate(kinds))
    for name, text in (TABLES | {"trees.csv": trees}).items():
        (folder / name).write_text(text)
    messages = help_desk()
    outcome = messages.columns.drop("message")[-1]
    few = messages[messages[outcome].isin(messages[outcome].unique()[:3])].groupby(outcome).head(12)
    few.to_csv(folder / "messages.csv", index=False)
    shapes_folder(folder / "shapes", each=14)


class RandomUser:
    """`taken` counts its actions, and `reached` what they led to. Errands wait for what they need."""

    def __init__(self, user, folder, monkeypatch, seed):
        self.user, self.window, self.bench = user, user.window, user.window.bench
        self.folder, self.random, self._decks = folder, random.Random(seed), {}
        self.taken, self.seconds, self.reached, self.trail = Counter(), Counter(), Counter(), deque(maxlen=30)
        self._news = []
        self.bench.notices.announced.connect(self._news.append)
        write_inputs(folder)
        (folder / "out").mkdir()
        for module, name, stand_in in (
            (paths, "path_to_save", self._path_to_save),
            (paths, "path_to_open", self._path_to_open),
            (
                paths,
                "folder_to_open",
                lambda _, title: str(folder / ("out" if "kept" in title else "shapes")),
            ),
            (paths, "tables_to_open", lambda *_, **__: [str(folder / self.random.choice([*TABLES]))]),
            (dialogs, "ask_about_edits", lambda _: QMessageBox.StandardButton.Discard),
            (dialogs, "ask_about_saving", lambda *_: self.chance(0.3)),
            (exporting, "_ask_about_the_data", lambda _: self.chance(0.3)),
        ):
            monkeypatch.setattr(module, name, stand_in)

    def act(self):
        weights = {self.press_button: 5, self.choose: 4, self.set_number: 2, self.close_dialogs: 2}
        if not QApplication.activeModalWidget():
            weights |= {
                self.close_dialogs: 1, self.click_view: 4, self.use_map: 4, self.press_key: 7,
                self.use_menu: 1.5, self.use_a_buttons_menu: 0.3, self.switch_mode: 1.5, self.resize: 0.2,
                self.relabel: 0.7, self.weigh: 0.5, self.open_data: 1, self.learn: 0.5, self.look: 1,
                self.export: 0.5, self.reopen: 0.15, self.play_a_game: 0.2, self.make_a_page: 0.2,
                self.take_a_lesson: 0.08, self.restyle: 0.06,
            }  # fmt: skip
        action, began = self.random.choices(list(weights), list(weights.values()))[0], time.monotonic()
        self.trail.append(f"{action.__name__} in {self.bench.mode_name}")
        action()
        pause(self.random.choice([0, 0, 0.005, 0.02, 0.06]))
        self.taken[action.__name__] += 1
        self.seconds[action.__name__] += time.monotonic() - began
        self.reached.update(self._in_sight())

    # Whatever comes to hand.

    def press_button(self):
        if (button := self.any(QAbstractButton)) and not (hasattr(button, "menu") and button.menu()):
            if self.note(button.accessibleName() or button.text()) in RESTYLINGS:
                return
            QTest.mouseClick(button, LEFT, PLAIN, QPoint(8, button.height() // 2))

    def choose(self):
        if box := self.any(Choice):
            values = [value for value in box.values if value not in LARGE_SETS | DOWNLOADS]
            if values:
                self._pick(box, self.random.choice(values))

    def set_number(self):
        if box := self.any(self.random.choice([Amount, Slider])):
            box.setValue(self.note(box.accessibleName(), self.random.choice([0, 1, 2, 5, 30, 90])))

    def click_view(self):
        if view := self.any(self.random.choice([Painted, Painted, RowTable, QTabBar])):
            self.note(view.accessibleName())
            view = view.viewport() if isinstance(view, RowTable) else view
            self.user.hover(view, spot := self.spot(view))
            QTest.mouseClick(view, LEFT, PLAIN, spot)

    def weigh(self):
        if bars := self.any(FeatureBars):
            self.user.drag(bars, [self.spot(bars), self.spot(bars)], settle=False)

    def use_map(self):
        if view := self.any(MapView):
            spots = [self.spot(view) for _ in range(self.random.choice([1, 1, 1, 4]))]
            held = self.random.choice([PLAIN, Qt.KeyboardModifier.ShiftModifier])
            if self.chance(0.2):
                self.user.wheel(view.viewport(), self.random.randint(-9, 9), settle=False)
            self.user.drag(view.viewport(), spots, held, settle=False)

    def press_key(self):
        QTest.keySequence(self.window, self.note(self.random.choice(KEYS)))

    def use_menu(self):
        rare = {"Quit", *SLOW_EXPORTS, *RESTYLINGS, *lesson_titles().values()}
        offered = [title for title, action in self.window.menus.actions.items() if action.isVisible()]
        self._menu(self.random.choice([title for title in offered if title not in rare]))

    def use_a_buttons_menu(self):
        layers = self.window.compress.stage.layers_menu
        menus = [each.menu() for each in self.window.page.findChildren(QToolButton) if each.isVisible()]
        if entries := self.random.choice([layers, *filter(None, menus)]).actions():
            (entry := self.random.choice(entries)).trigger()
            self.note(entry.text())

    def relabel(self):
        if self.bench.mode_name == "compress" and (scene := self.user.scene):
            target = scene.run.target
            self.bench.compress.edit_focus("relabel", target.word(self.random.choice(target.group_outcomes)))

    def switch_mode(self):
        self.window.tabs.setCurrentIndex(self.note(self.random.choice([0, 0, 0, 1, 1, 2, 3, 3])))

    def restyle(self):
        """Rarely, for every widget is styled again."""
        self._menu(self.deal("styles", RESTYLINGS))

    def resize(self):
        self.window.resize(self.random.randint(900, 1300), self.random.randint(600, 800))

    def close_dialogs(self):
        for dialog in self.window.findChildren(QDialog):
            dialog.close()

    def look(self):
        """Lets the work land, which the next action would otherwise cancel."""
        self.wait(0.6)

    # Errands.

    def open_data(self, kind=None):
        self.window.files.open_dropped(
            [str(self.folder / name) for name in INPUTS[self.note(kind or self.deal("data", INPUTS))]]
        )
        self.wait(0.6)

    def learn(self):
        title, value = self.random.choice(
            [
                *[("Predictor", "vote")] * 3,
                *(("Similarity", each) for each in ("weights", "discriminant", "auto")),
            ]
        )
        for box in self.window.page.findChildren(Choice):
            if box.accessibleName() == title and box.isVisible() and value in box.values:
                self._pick(box, value)
                self.wait(0.6)

    def export(self):
        """The slow ones have every sixth turn."""
        is_slow = self.taken["export"] % 6 == 5
        title = self.note(self.deal("slow", SLOW_EXPORTS) if is_slow else self.deal("quick", QUICK_EXPORTS))
        self._prepare_for(title, is_slow)
        self.wait(10)
        self._news.clear()
        if title == LESSON_PAGE:
            self._capture()
            self._click(self.window.classroom.maker.uses["export"])
        elif title == COMPARISON:
            self._click(self.window.page.export_button)
        else:
            self._menu(title)
        for dialog in self.window.findChildren(FigureDialog):
            for box in (dialog.view, dialog.shape):
                self._pick(box, self.random.choice(box.values))
            self.wait(10, dialog.save_button.isEnabled)
            self._click(dialog.save_button)
        self.wait(60)
        if any(news.startswith(("Saved", "Copied")) for news in self._news):
            self.reached[f"export: {title}"] += 1

    def reopen(self):
        self.wait(60, lambda: not self.bench.writer.busy)
        self._menu("Save workspace")
        self.wait(60, lambda: not self.bench.writer.busy)
        if (path := self.folder / "out" / "saved.casesculpt").exists():
            self.window.files.open(str(path))
            self.wait(60, lambda: not self.bench.library.worker.busy)
            assert self.bench.workspace_path == str(path), "A workspace that was saved does not open."
            self.reached["reopened a workspace"] += 1

    def play_a_game(self):
        self._menu("Compress")
        if not self.user.scene or not 20 <= len(self.user.scene.cases) <= 200:
            self.open_data()
        self.wait(2)
        self._menu(f"Game: {self.deal('games', [GUESS, PICK]).lower()}")
        self.wait(2)
        game = self.window.classroom.game
        if contest := getattr(game, "contest", None):
            for row in self.random.sample(contest.offered.tolist(), min(len(contest.offered), 25)):
                if len(game.picked) < contest.size:
                    self.user.click_map(game.map, contest.projection.xy[row], settle=False)
        elif getattr(game, "rounds", None):
            self._click(self.random.choice(game.choices))
        self.wait(1)
        if game and game.next.isEnabled():
            self._click(game.next)
            self.wait(1)
            self.reached[f"played: {type(game).__name__}"] += 1

    def make_a_page(self):
        if self.bench.mode_name not in ("compress", "stream"):
            self._menu("Compress")
        self._capture()
        if (maker := self.window.classroom.maker) and maker.caption.isVisible():
            QTest.keyClicks(maker.caption, self.random.choice([ODD, "{kept} of {", "Look"]))
            self.reached["made a page"] += 1
            if self.chance(0.5):
                self._click(maker.uses["play"])
                self.wait(2)

    def take_a_lesson(self):
        self._menu(self.deal("lessons", lesson_titles().values()))
        for _ in range(self.random.choice([0, 1, 3])):
            self.window.turn_page(1)
        self.wait(3)

    def _prepare_for(self, title, is_slow):
        modes = ["Compress"]
        if title in ("Corrected table", "Log of the changes", "Ranked suspects"):
            modes = ["Review"]
        elif title == COMPARISON:
            modes = ["Compare"]
        elif "igure" in title or title == "Save workspace":
            modes = ["Compress", "Stream", "Compare", "Review"]
        elif is_slow or title in QUICK_EXPORTS[:3]:
            modes = ["Compress", "Stream"]
        self._menu(self.random.choice(modes))
        kind, data = (
            {"Kept pictures": "picture", "Kept vectors": "vector"}.get(title),
            self.bench.library.dataset,
        )
        if kind or is_slow or data is None or len(data) > 200:
            self.open_data(kind)
        if title == COMPARISON and self.bench.mode_name == "compare":
            self.bench.compare.set(view="curve", predictor="knn")
            self.bench.compare.redesign(splits=2)
        elif modes == ["Review"]:
            self.wait(10)
            self.bench.review.show_list("every")
            self._menu(self.random.choice(["Fix the row", "Drop the row", "Drop the row"]))

    def _capture(self):
        self.window.classroom.make()
        self.wait(2)
        self._click(self.window.classroom.maker.capture)

    def _in_sight(self):
        """What has a result on screen."""
        bench, data = self.bench, self.bench.library.dataset
        shown = bench.mode.viewing.scene if bench.mode.viewing else bench.compare.task.result
        if data is None or shown is None:
            return
        outcome = "numbers" if data.is_numeric else "classes" if data.target_column else "no outcome"
        kind = next((kind for kind in ("text", "picture", "vector") if data.medium(kind)), None)
        yield f"{bench.mode_name}: {kind or outcome}"
        if bench.mode_name == "compress":
            yield f"predictor: {shown.run.settings.predictor}"
            yield f"similarity: {shown.run.space.similarity}"
        if self.window.lessons.staged:
            yield f"lesson: {'built in' if self.window.lessons.name else 'own'}"

    # Hands.

    def chance(self, share):
        return self.random.random() < share

    def deal(self, name, cards):
        """Every card comes once before any comes twice."""
        self._decks[name] = self._decks.get(name) or self.random.sample([*cards], len(cards))
        return self._decks[name].pop()

    def note(self, *details):
        self.trail[-1] += "".join(f", {each}" for each in details)
        return details[-1]

    def wait(self, seconds, condition=None):
        """Until then, or until patience runs out."""
        deadline = time.monotonic() + seconds
        while not (condition or self.window.is_settled)() and time.monotonic() < deadline:
            pause(0.01)

    def any(self, kind):
        """A widget in reach: in the dialog that is open, or else in the window."""
        shown = (dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible())
        scope = QApplication.activeModalWidget() or next(shown, self.window)
        found = [widget for widget in scope.findChildren(kind) if widget.isVisible() and widget.isEnabled()]
        return self.random.choice(found) if found else None

    def spot(self, widget):
        return QPoint(*(self.random.randrange(max(side, 1)) for side in widget.size().toTuple()))

    def _click(self, button):
        if button.isVisible():
            QTest.mouseClick(button, LEFT)

    def _menu(self, title):
        self.user.menu(self.note(title), settle=False)

    def _pick(self, box, value):
        box.setCurrentIndex(index := box.values.index(self.note(box.accessibleName(), value)))
        box.activated.emit(index)

    def _path_to_save(self, parent, title, suggestion, filters):
        suffix = self.random.choice(re.findall(r"\*(\.\w+)", filters))
        return str(self.folder / "out" / f"saved{suffix}")

    def _path_to_open(self, parent, title, filters):
        """Mostly one that suits: more rows like the present ones are its own."""
        data = self.bench.library.dataset
        if "*.npy" in filters.partition(";;")[0] and title != "Open":
            return str(self.folder / "trees.npy")
        if (
            title != "Open"
            and data is not None
            and data.name in [*TABLES, "messages.csv"]
            and self.chance(0.8)
        ):
            return str(self.folder / data.name)
        return str(self.folder / self.random.choice([*TABLES, "trees.npy", "out/saved.casesculpt"]))
