"""The strip in which a teacher makes a lesson: capture a scene, type its caption, and so on."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QLineEdit, QPlainTextEdit, QTabBar

from casesculpt.teaching.lessons import PANES, Moment
from casesculpt_app import engine
from casesculpt_app.state.directing import Director
from casesculpt_app.state.workbench import Workbench
from casesculpt_app.widgets.controls import Tool, button, check, label
from casesculpt_app.widgets.layouts import STRETCH, column, dress, having, panel, row
from casesculpt_app.widgets.theme import px

_HOW = (
    "Set the window as a page should look, in Compress or Stream: the settings, the step, a selected case. "
    "Then capture it, and type its caption."
)


class LessonMaker(QFrame):
    def __init__(
        self, bench: Workbench, play: Callable[[], None], save: Callable[[], None], export: Callable[[], None]
    ) -> None:
        super().__init__()
        self._bench, self._draft, self._director = bench, bench.library.draft, Director(bench)
        self.title = having(
            QLineEdit(), accessibleName="Title of the lesson", maxLength=80, fixedWidth=px(190)
        )
        self.title.textEdited.connect(self._draft.rename)
        self.tabs = having(QTabBar(), accessibleName="Pages", expanding=False, movable=True, drawBase=False)
        having(self.tabs, focusPolicy=Qt.FocusPolicy.TabFocus, toolTip="Drag a page to move it")
        self.tabs.setProperty("role", "pages")
        self.tabs.currentChanged.connect(self._show_page)
        self.tabs.tabBarClicked.connect(self._go_to)
        self.tabs.tabMoved.connect(self._draft.move)
        self.capture = button("Capture this scene", self._capture, "As a new page, after this one", "primary")
        self.recapture = Tool("camera-retake-outline", "Give this page the scene on screen", self._recapture)
        self.remove = Tool("delete-outline", "Remove this page", lambda: self._draft.remove(self.page))
        self.uses = {
            "play": button("Play", play, "From the first page"),
            "save": button("Save…", save, "In a workspace, with the data"),
            "export": button("Web page…", export, "One file to hand to a class"),
        }
        self.caption = having(
            QPlainTextEdit(), accessibleName="Caption", tabChangesFocus=True, fixedHeight=px(46)
        )
        self.caption.setPlaceholderText("What should the class notice here?")
        self.caption.textChanged.connect(
            lambda: self._draft.amend(self.page, caption=self.caption.toPlainText())
        )
        self.panes = {
            pane: check(title, self._choose_panes) for each in PANES.values() for pane, title in each.items()
        }
        self.plays = check(
            "Play up to it", lambda on: self._draft.amend(self.page, play=on), "From the start"
        )
        options = column(row(label("Show", "field"), *self.panes.values()), self.plays, gap=2)
        self._editor, self._how = (
            panel(row(self.caption, options, gap=12, grow=self.caption)),
            label(_HOW, wrap=True),
        )
        tools = row(self.capture, self.recapture, self.remove, gap=2)
        top = row(
            self.title,
            self.tabs,
            tools,
            STRETCH,
            *self.uses.values(),
            Tool("close", "Close", self.hide),
            gap=6,
        )
        dress(self, column(top, self._editor, self._how, gap=4), (10, 5, 6, 6), "lesson")
        self._draft.changed.connect(self._follow)
        self._director.staged.connect(self._director.strike)
        bench.mode_changed.connect(self._follow)
        self._follow()

    @property
    def page(self) -> int:
        return self.tabs.currentIndex()

    @property
    def busy(self) -> bool:
        return self._director.busy

    def _scene_as_page(self) -> Moment | None:
        bench = self._bench
        bench.mode.pause()
        bench.compress.sketch.finish()
        if bench.mode.viewing and (scene := bench.mode.viewing.scene) and not self.busy:
            return engine.captured(scene, bench.compress.test_curve)
        bench.notices.say("There is no scene to capture yet.")
        return None

    def _capture(self) -> None:
        if moment := self._scene_as_page():
            place = self.page + 1
            self._draft.insert(place, moment)
            self.tabs.setCurrentIndex(place)
            self.caption.setFocus()
            self.caption.selectAll()

    def _recapture(self) -> None:
        if moment := self._scene_as_page():
            old = self._draft.lesson.moments[self.page]
            moment = replace(moment, panes=old.panes) if old.mode == moment.mode else moment
            self._draft.amend(self.page, **vars(moment) | {"caption": old.caption, "play": old.play})

    def _go_to(self, page: int) -> None:
        if page >= 0 and self._director.may_show(moment := self._draft.lesson.moments[page]):
            self._director.show(replace(moment, play=False))

    def _choose_panes(self, _: bool) -> None:
        offered = PANES[self._draft.lesson.moments[self.page].mode]
        chosen = tuple(pane for pane in offered if self.panes[pane].isChecked())
        self._draft.amend(self.page, panes=chosen or ("stage",))

    def _follow(self) -> None:
        lesson = self._draft.lesson
        if self.title.text() != lesson.title:
            self.title.setText(lesson.title)
        with QSignalBlocker(self.tabs):
            while self.tabs.count() > len(lesson.moments):
                self.tabs.removeTab(self.tabs.count() - 1)
            for page in range(len(lesson.moments)):
                if page == self.tabs.count():
                    self.tabs.addTab("")
                self.tabs.setTabText(page, f"Page {page + 1}")
        for part in (self.tabs, self.recapture, self.remove, self._editor, *self.uses.values()):
            part.setVisible(bool(lesson.moments))
        for part in (self.capture, self.recapture):
            part.setEnabled(self._bench.mode_name in PANES)
        self._how.setVisible(not lesson.moments)
        self._show_page()

    def _show_page(self) -> None:
        if not 0 <= self.page < len(self._draft.lesson.moments):
            return
        moment = self._draft.lesson.moments[self.page]
        if self.caption.toPlainText() != moment.caption:
            with QSignalBlocker(self.caption):
                self.caption.setPlainText(moment.caption)
        for pane, box in self.panes.items():
            having(box, visible=pane in PANES[moment.mode], checked=pane in moment.panes)
        self.plays.setChecked(moment.play)
