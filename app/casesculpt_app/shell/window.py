"""The main window: the modes over one workbench."""

from functools import partial

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDragMoveEvent,
    QDropEvent,
    QKeySequence,
    QResizeEvent,
    QShortcut,
)
from PySide6.QtWidgets import QMainWindow, QMenu, QTabBar, QToolButton

from casesculpt.files.options import ImportOptions
from casesculpt.teaching.lessons import lesson_titles
from casesculpt_app import engine
from casesculpt_app.lessons.classroom import Classroom
from casesculpt_app.modes.page import Page
from casesculpt_app.modes.pages import Pages, import_pages
from casesculpt_app.shell.exports import FigureExports
from casesculpt_app.shell.files import Files
from casesculpt_app.shell.menus import Menus
from casesculpt_app.shell.narrator import Narrator
from casesculpt_app.shell.recovery import Recovery
from casesculpt_app.shell.trailer import Trailer
from casesculpt_app.state.workbench import MODES, Workbench
from casesculpt_app.state.workers import Worker, stop_work
from casesculpt_app.widgets import preferences
from casesculpt_app.widgets.controls import Tool
from casesculpt_app.widgets.layouts import STRETCH, column, having, panel, row
from casesculpt_app.widgets.notices import Activity, Banner
from casesculpt_app.widgets.theme import appearance

_ROOMY, _ROOMY_SCALE = (1750, 950), 1.18


class Window(QMainWindow):
    """A window that does not `remember` neither reads nor writes the user's preferences."""

    def __init__(self, remember: bool = True) -> None:
        super().__init__()
        having(self, acceptDrops=True, windowTitle="CaseSculpt[*]")
        self.remembers = remember
        if remember:
            preferences.restore_appearance()
        else:
            appearance().set()
        self.bench = bench = Workbench(self, lambda again=False: self.files.may_discard(again))
        self.files: Files = Files(self, bench, remember)
        self.banner, self.activity, self.pages = Banner(), Activity(bench.notices), Pages(bench, self)
        self.compress, self.figures = self.pages.compress, FigureExports(self.pages)
        self.classroom = Classroom(self.pages, self.files.save_workspace, self.figures.web_page)
        self.lessons, self.recovery = self.classroom.player, Recovery(bench, self.files)
        self.menus = Menus(self.pages, self.files, self.figures, self.classroom, self.toggle_presenting)
        self.tabs = having(
            QTabBar(), accessibleName="Mode", expanding=False, focusPolicy=Qt.FocusPolicy.TabFocus
        )
        self.tabs.setProperty("role", "modes")
        for mode in MODES:
            self.tabs.addTab(mode.title())
        self.tabs.currentChanged.connect(lambda index: bench.set_mode(list(MODES)[index]))
        self.pages.open_requested.connect(self.files.choose)
        self.pages.folder_requested.connect(self.files.choose_folder)
        self.pages.columns_requested.connect(self.files.edit_columns)
        for key, action in (
            ("Esc", self.escape),
            ("PgDown", partial(self.turn_page, 1)),
            ("PgUp", partial(self.turn_page, -1)),
        ):
            QShortcut(QKeySequence(key), self).activated.connect(action)
        open_ = Tool("folder-open-outline", "Open", self.files.choose, "Open a table or a workspace")
        export = _menu_button("tray-arrow-down", "Export", self.menus.export)
        present = Tool("presentation", "Present", self.toggle_presenting, "Full screen, with large type (F5)")
        self._tools = panel(row(open_.with_text(), export, present.with_text(), gap=2))
        # The menus share a line with the modes, which leaves the map more height.
        header = row(self.tabs, self.menus.bar, self.activity, STRETCH, self._tools, gap=18)
        header.setStretch(2, 100)
        body = column(header, self.banner, self.classroom.layout, gap=6, grow=self.classroom.layout)
        self.body = panel(body, margins=(8, 6))
        self.setCentralWidget(self.body)
        bench.notices.said.connect(self.banner.say)
        bench.mode_changed.connect(self._follow_mode)
        bench.library.changed.connect(self._follow_data)
        bench.compress.unsaved_changed.connect(self._follow_edits)
        if remember:  # Otherwise nobody is there to ask.
            bench.lesson_opened.connect(self.classroom.offer_the_lesson)
        guide = self.compress.guide
        guide.lesson_requested.connect(lambda: self.classroom.teach(next(iter(lesson_titles()))))
        guide.welcomed.connect(lambda: preferences.store().setValue("welcomed", True))
        if remember and not preferences.store().contains("welcomed"):
            guide.welcome()
        self._warming, self.narrator = Worker(self), Narrator(self, bench)
        self._fit_soon = QTimer(self, singleShot=True, interval=0)
        self._fit_soon.timeout.connect(lambda: appearance().set(room=self._room))
        self.resize(1280, 720)
        if remember and (saved := preferences.store()).contains("geometry"):
            self.restoreGeometry(saved.value("geometry"))  # type: ignore[arg-type]
            self.compress.columns.restoreState(saved.value("panes", QByteArray()))  # type: ignore[arg-type]
        self.compress.stage.map.setFocus()

    @property
    def page(self) -> Page:
        return self.pages.current

    def start(
        self, file: str | None = None, options: ImportOptions | None = None, handed_over: bool = False
    ) -> None:
        """A workspace that `show` has `handed_over` is removed once it is open, which tells `show` so."""
        if self.remembers:
            self.bench.library.changed.connect(
                self.recovery.offer, type=Qt.ConnectionType.SingleShotConnection
            )
        if handed_over and file:
            self.files.open_handed_over(file)
        else:
            self.files.open(file or "iris", options)
        self.bench.compress.viewing.scene_changed.connect(self._warm_up)
        if self.remembers and not file and not preferences.store().contains("has_started"):
            Trailer(self.compress, self.bench.compress.viewing)

    def is_settled(self) -> bool:
        return not (self.bench.writer.busy or self.figures.busy or self.classroom.busy or self.page.busy)

    def toggle_presenting(self) -> None:
        presenting = not appearance().presenting
        # A small projector's pixels are large already, and the map needs what room there is.
        enlarged = min(max(self.screen().size().height() / 620, 1.2), 1.45)
        appearance().set(presenting=presenting, presenting_scale=enlarged)
        self.menus.bar.setVisible(not presenting)
        self._tools.setVisible(not presenting)
        # If the layout outgrew a small screen, Qt would resize the window, and so end full screen.
        self.setMinimumSize(*(1, 1) if presenting else (0, 0))
        self.setWindowState(
            self.windowState() ^ Qt.WindowState.WindowFullScreen
            if presenting != self.isFullScreen()
            else self.windowState()
        )

    def escape(self) -> None:
        """Back out of one thing: a game, a selection, an enlarged chart, drawing, then presenting."""
        if (
            self.classroom.leave_the_game()
            or self.bench.mode.clear_selection()
            or self.page.put_the_map_back()
        ):
            return
        if self.bench.compress.sketch.active:
            self.bench.compress.sketch.finish()
        elif appearance().presenting:
            self.toggle_presenting()

    def turn_page(self, direction: int) -> None:
        """What a clicker does: the next moment of a lesson, or else the next step."""
        if not self.classroom.turn_page(direction) and (playback := self.page.playback):
            playback.go_to(playback.step + direction)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._room != appearance().room:
            self._fit_soon.start()

    @property
    def _room(self) -> float:
        """In a large window, text and marks grow a little too."""
        return _ROOMY_SCALE if self.width() >= _ROOMY[0] and self.height() >= _ROOMY[1] else 1.0

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            _accept_as_copy(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        _accept_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        _accept_as_copy(event)
        self.files.open_dropped([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_discard():
            event.ignore()
            return
        if appearance().presenting:
            self.toggle_presenting()
        self.lessons.end()
        if self.remembers:
            saved = preferences.store()
            saved.setValue("geometry", self.saveGeometry())
            saved.setValue("panes", self.compress.columns.saveState())
        self.recovery.forget()
        stop_work(self)
        QTimer.singleShot(0, self, lambda: stop_work(self))  # Hiding and losing focus start timers again.

    def _follow_mode(self) -> None:
        self.tabs.setCurrentIndex(list(MODES).index(self.bench.mode_name))
        if not self.tabs.hasFocus():
            self.page.setFocus()  # Otherwise the first box gets it, and an arrow key changes the data.

    def _follow_data(self) -> None:
        data = self.bench.library.dataset  # Qt shows the modified mark in the place of [*].
        self.setWindowTitle(
            "CaseSculpt[*]" if data is None else data.name.replace("[*]", "[*][*]") + "[*] — CaseSculpt"
        )

    def _follow_edits(self) -> None:
        self.setWindowModified(self.bench.compress.has_unsaved_edits)
        if self.remembers:
            self.recovery.follow()

    def _warm_up(self) -> None:
        """Once there is a picture, load or compile the other kernels, and import the other modes."""
        if (scene := self.bench.compress.viewing.scene) and scene.sharp:
            self.bench.compress.viewing.scene_changed.disconnect(self._warm_up)
            if self.remembers:
                preferences.store().setValue("has_started", True)
            self._warming.start(engine.warm_up, lambda _: import_pages())


def _accept_as_copy(event: QDropEvent) -> None:
    """After a move, which Shift proposes, the file manager would delete the file."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()


def _menu_button(picture: str, title: str, menu: QMenu) -> Tool:
    made = Tool(picture, title).with_text()
    made.setMenu(menu)
    menu.aboutToHide.connect(lambda: made.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False))
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return made
