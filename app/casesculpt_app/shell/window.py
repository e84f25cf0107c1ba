"""The main window: three modes over one library of data."""

from importlib import import_module
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QMenuBar, QSizePolicy, QStackedWidget, QTabBar, QToolButton

from casesculpt.files.options import ImportOptions
from casesculpt_app.lessons.player import LessonPlayer
from casesculpt_app.modes.compress.page import CompressPage
from casesculpt_app.modes.page import Page
from casesculpt_app.shell.exports import Exports
from casesculpt_app.shell.files import Files
from casesculpt_app.shell.menus import Menus
from casesculpt_app.shell.recovery import Recovery
from casesculpt_app.state.library import Library
from casesculpt_app.state.workers import Worker, stop_work
from casesculpt_app.widgets import preferences
from casesculpt_app.widgets.controls import STRETCH, Tool, column, having, panel, row
from casesculpt_app.widgets.data_picker import DataPicker
from casesculpt_app.widgets.notices import Activity, Banner
from casesculpt_app.widgets.theme import appearance

MODES = {"compress": "CompressPage", "stream": "StreamPage", "compare": "ComparePage"}


class Window(QMainWindow):
    """A window that does not `remember` neither reads nor writes the user's preferences."""

    mode_changed = Signal()

    def __init__(self, remember: bool = True) -> None:
        super().__init__()
        having(self, acceptDrops=True, windowTitle="CaseSculpt[*]")
        self.remembers = remember
        preferences.restore_appearance() if remember else appearance().set()
        self.library, self.banner, self.activity = Library(self), Banner(), Activity()
        self.activity.watch(self.library.worker, "Reading")
        self.pages: dict[str, Page] = {}
        self.mode, self._stack = "", QStackedWidget()
        self.tabs = having(
            QTabBar(), accessibleName="Mode", expanding=False, focusPolicy=Qt.FocusPolicy.TabFocus
        )
        self.tabs.setProperty("role", "modes")
        for mode in MODES:
            self.tabs.addTab(mode.title())
        self.files, self.exports, self.lessons = Files(self), Exports(self), LessonPlayer(self)
        self.set_mode("compress")
        self.tabs.currentChanged.connect(lambda index: self.set_mode(list(MODES)[index]))
        self.menu_bar = QMenuBar()
        self.menu_bar.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.menus = Menus(self)
        self._tools = panel(
            row(
                Tool(
                    "folder-open-outline", "Open", self.files.choose, "Open a table or a workspace"
                ).with_text(),
                _menu_button("tray-arrow-down", "Export", self.menus.export),
                Tool(
                    "presentation", "Present", self.toggle_presenting, "Full screen, with large type (F5)"
                ).with_text(),
                gap=2,
            )
        )
        # The menus share a line with the modes, which leaves the map more height.
        header = row(self.tabs, self.menu_bar, self.activity, STRETCH, self._tools, gap=18)
        header.setStretch(2, 100)
        body = column(header, self.banner, self.lessons, self._stack, gap=6, grow=self._stack)
        self.body = panel(body, margins=(8, 6))
        self.setCentralWidget(self.body)
        self.library.changed.connect(self._follow_data)
        self.recovery = Recovery(self)
        self.compress.unsaved_changed.connect(self._follow_edits)
        self._warming = Worker(self)
        self.resize(1280, 720)
        if remember and (saved := preferences.store()).contains("geometry"):
            self.restoreGeometry(saved.value("geometry"))  # type: ignore[arg-type]
            self.compress.columns.restoreState(saved.value("columns"))  # type: ignore[arg-type]
        self.compress.stage.map.setFocus()

    @property
    def page(self) -> Page:
        return self.pages[self.mode]

    @property
    def compress(self) -> CompressPage:
        page = self.pages["compress"]
        assert isinstance(page, CompressPage)
        return page

    def start(self, file: str | None = None, options: ImportOptions | None = None) -> None:
        if self.remembers:
            self.library.changed.connect(self.recovery.offer, type=Qt.ConnectionType.SingleShotConnection)
        self.files.open(file or "iris", options)
        self.compress.viewing.shot_changed.connect(self._warm_up)

    def page_for(self, mode: str) -> Any:
        if mode not in self.pages:
            page = self.pages[mode] = _page_type(mode)(self.library, self.banner, self.activity, self._stack)
            self._stack.addWidget(page)
            for picker in page.findChildren(DataPicker):
                picker.open_requested.connect(self.files.choose)
                picker.columns_requested.connect(self.files.edit_columns)
            page.run_requested.connect(self._show_run)
        return self.pages[mode]

    def set_mode(self, mode: str) -> None:
        if mode == self.mode:
            return
        if self.mode:
            self.page.set_active(False)
        self.banner.say("")
        self.mode = mode
        self._stack.setCurrentWidget(self.page_for(mode))
        self.tabs.setCurrentIndex(list(MODES).index(mode))
        self.page.set_active(True)
        if not self.tabs.hasFocus():
            self.page.setFocus()  # Otherwise the first box gets it, and an arrow key changes the data.
        self.mode_changed.emit()

    def new_drawing(self) -> None:
        self.set_mode("compress")
        self.compress.draw(blank=True)

    def is_settled(self) -> bool:
        return (
            not (self.library.worker.busy or self.exports.busy or self.lessons.busy)
            and self.page.is_settled()
        )

    def toggle_presenting(self) -> None:
        presenting = not appearance().presenting
        # A small projector's pixels are large already, and the map needs what room there is.
        enlarged = min(max(self.screen().size().height() / 620, 1.2), 1.45)
        appearance().set(presenting=presenting, presenting_scale=enlarged)
        self.menu_bar.setVisible(not presenting)
        self._tools.setVisible(not presenting)
        self.setWindowState(
            self.windowState() ^ Qt.WindowState.WindowFullScreen
            if presenting != self.isFullScreen()
            else self.windowState()
        )

    def escape(self) -> None:
        """Back out of one thing: a selection, drawing, then presenting."""
        if self.page.clear_selection():
            return
        if self.compress.drawing.active:
            self.compress.drawing.finish()
        elif appearance().presenting:
            self.toggle_presenting()

    def turn_page(self, direction: int) -> None:
        """What a clicker does: the next moment of a lesson, or else the next step."""
        if self.lessons.isVisible():
            self.lessons.turn(direction)
        elif playback := self.page.playback:
            playback.go_to(playback.step + direction)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            _accept_as_copy(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        _accept_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        _accept_as_copy(event)
        self.files.open(next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_discard():
            event.ignore()
            return
        if appearance().presenting:
            self.toggle_presenting()
        if self.remembers:
            saved = preferences.store()
            saved.setValue("geometry", self.saveGeometry())
            saved.setValue("columns", self.compress.columns.saveState())
        self.recovery.forget()
        stop_work(self)
        QTimer.singleShot(0, self, lambda: stop_work(self))  # Hiding and losing focus start timers again.

    def _show_run(self, run: Any) -> None:
        edits = self.compress.compression.edits
        # The run brings the corrections along, so only other edits can be lost.
        keeps_edits = run.sources.as_read is self.library.sources and all(
            e.action == "relabel" for e in edits
        )
        was_unsaved = keeps_edits and self.compress.has_unsaved_edits
        if keeps_edits or self.files.may_discard():
            self.compress.show_run(run)
            if was_unsaved:
                self.compress.mark_unsaved()
            self.set_mode("compress")

    def _follow_data(self) -> None:
        self.activity.announce("")
        data = self.library.dataset  # Qt shows the modified mark in the place of [*].
        self.setWindowTitle(
            "CaseSculpt[*]" if data is None else data.name.replace("[*]", "[*][*]") + "[*] — CaseSculpt"
        )

    def _follow_edits(self) -> None:
        self.setWindowModified(self.compress.has_unsaved_edits)
        if self.remembers:
            self.recovery.follow()

    def _warm_up(self) -> None:
        """Once there is a picture, load or compile the other kernels, and import the other modes."""
        if (shot := self.compress.viewing.shot) and shot.sharp:
            from casesculpt.warming import warm_up

            self.compress.viewing.shot_changed.disconnect(self._warm_up)
            self._warming.start(warm_up, lambda _: _import_pages())


def _accept_as_copy(event: QDropEvent) -> None:
    """After a move, which Shift proposes, the file manager would delete the file."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()


def _page_type(mode: str) -> Any:
    return getattr(import_module(f"casesculpt_app.modes.{mode}.page"), MODES[mode])


def _import_pages() -> None:
    for mode in MODES:
        _page_type(mode)


def _menu_button(picture: str, title: str, menu: QMenu) -> Tool:
    made = Tool(picture, title).with_text()
    made.setMenu(menu)
    menu.aboutToHide.connect(lambda: made.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False))
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return made
