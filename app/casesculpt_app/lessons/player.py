"""Plays a lesson: the real window shows each page's evidence under its caption, and little else."""

from functools import partial

from PySide6.QtCore import QPoint, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QRegion
from PySide6.QtWidgets import QFrame, QMenu, QToolButton, QWidget

from casesculpt.teaching.lessons import Lesson, lesson_after, lesson_titles, lessons
from casesculpt_app import engine
from casesculpt_app.modes.pages import Pages
from casesculpt_app.state.directing import Director
from casesculpt_app.widgets.controls import Line, Tool, breakable, button, label, literal
from casesculpt_app.widgets.layouts import STRETCH, column, dress, row
from casesculpt_app.widgets.painted import Painted
from casesculpt_app.widgets.supports import SupportBars
from casesculpt_app.widgets.theme import px, theme

_RIM = 5


class Highlight(Painted):
    """A frame round the widget to look at."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__("Look here")
        self.setParent(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.target: QWidget | None = None
        self._timer = QTimer(self, interval=40)
        self._timer.timeout.connect(self._follow)
        self.hide()

    def point_at(self, target: QWidget | None) -> None:
        self.target = target
        self._follow()
        if target:
            self._timer.start()
        else:
            self._timer.stop()

    def _follow(self) -> None:
        self.setVisible(bool(self.target and self.target.isVisible()))
        if self.target:
            corner = self.target.mapTo(self.window(), QPoint())
            place = QRect(corner, self.target.size()).adjusted(-2, -2, 2, 2)
            if place != self.geometry():
                self.setGeometry(place)
                # Only the rim is covered, so that playing does not repaint the frame.
                self.setMask(QRegion(self.rect()) - QRegion(self.rect().adjusted(_RIM, _RIM, -_RIM, -_RIM)))
                self.raise_()

    def draw(self, painter: QPainter) -> None:
        painter.setPen(QPen(QColor(theme().accent), 3))
        painter.drawRoundedRect(QRectF(self.rect()).adjusted(1.5, 1.5, -1.5, -1.5), 8, 8)


class BoardCard(QFrame):
    """A lesson's own small chart."""

    def __init__(self) -> None:
        super().__init__()
        self.title, self.note = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.bars = SupportBars("The lesson's figures")
        dress(self, column(self.title, self.bars, self.note, STRETCH), (12, 10, 10, 10))
        self.hide()

    def show_board(self, board: "engine.Board | None") -> None:
        self.setVisible(board is not None)
        if board:
            self.setFixedWidth(px(290))
            self.title.setText(board.title)
            self.bars.show_supports(board.bars)
            self.note.setText(board.note)


class LessonPlayer(QFrame):
    """The window stays live throughout; turning the page sets the scene again."""

    ended = Signal()

    def __init__(self, pages: Pages) -> None:
        super().__init__()
        self._pages, self._bench, self._director = pages, pages.bench, Director(pages.bench)
        self.spotlight, self.board = Highlight(pages.window()), BoardCard()
        self.lesson, self.name, self.moment = Lesson(), "", 0
        self.staged: engine.Staged | None = None
        self.title, self.caption = Line("field"), label(role="caption", wrap=True)
        self.back = button("Back", lambda: self.turn(-1), "Page Up")
        self.next = button("Next", lambda: self.turn(1), "Page Down", role="primary")
        self.explore = Tool("view-dashboard-outline", "Show every panel", self._arrange)
        self.explore.setCheckable(True)
        self.contents, menu = Tool("format-list-numbered", "Go to another lesson"), QMenu(self)
        for name, title in lesson_titles().items():
            menu.addAction(literal(title), partial(self.begin, name))
        self.contents.setMenu(menu)
        self.contents.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.leave = Tool("close", "Leave the lesson", self.end)
        words, tools = (
            column(self.title, self.caption, gap=1),
            row(self.contents, self.explore, self.leave, gap=0),
        )
        dress(self, row(words, self.back, self.next, tools, grow=words), (14, 6, 8, 6), "lesson")
        self._director.staged.connect(self._speak)
        for changed in (self._bench.mode_changed, self._bench.compress.compression.outdated):
            changed.connect(self._follow_the_settings)
        for changed in (self._bench.library.changed, self._bench.compress.sketch.toggled):
            changed.connect(self._follow_the_data)
        self.hide()

    @property
    def busy(self) -> bool:
        return self._director.busy

    @property
    def shown(self) -> str | None:
        """The name of the lesson on show, if there is one."""
        return self.name if self.isVisible() else None

    def begin(self, name: str) -> None:
        """With no name, the user's own."""
        lesson = lessons()[name] if name else self._bench.library.draft.lesson
        if self._director.may_show(lesson.moments[0]):
            self._director.strike()
            self.lesson, self.name = lesson, name
            self._pages.compress.guide.close_all()
            self._go_to(0)

    def turn(self, direction: int) -> None:
        page = self.moment + direction
        if page < len(self.lesson.moments):
            if page >= 0 and self._director.may_show(self.lesson.moments[page]):
                self._go_to(page)
        elif following := lesson_after(self.name):
            self.begin(following)
        else:
            self.end()

    def end(self) -> None:
        self._director.strike()
        self.staged = None
        self._arrange()
        self.hide()
        self.ended.emit()

    def _go_to(self, page: int) -> None:
        self.moment, is_last = page, page == len(self.lesson.moments) - 1
        self.title.setText(self.lesson.heading(page))
        self.caption.setMinimumHeight(2 * self.caption.fontMetrics().lineSpacing())
        self.caption.setText("Setting the scene…")
        self.back.setEnabled(page > 0)
        self.next.setText("Next" if not is_last else "Next lesson" if lesson_after(self.name) else "Finish")
        self.explore.setChecked(False)
        self.spotlight.point_at(None)
        self.board.show_board(None)
        self.show()
        moment = self.lesson.moments[page]
        self._pages.named(moment.mode).show_only(moment.panes)
        self._director.show(moment)

    def _speak(self, staged: "engine.Staged | None") -> None:
        self.staged = staged
        self.caption.setText(
            breakable(staged.caption) if staged else "Turn the page to pick the lesson up again."
        )
        self._arrange()
        if staged and not self.isAncestorOf(self.window().focusWidget() or self.window()):
            self._pages.current.setFocus()  # Hiding a pane hands the focus to the modes, and the arrows too.

    def _arrange(self) -> None:
        moment = self.staged and self.staged.moment
        for name, page in self._pages.built.items():
            page.show_only(
                moment.panes if moment and moment.mode == name and not self.explore.isChecked() else None
            )
        self.board.show_board(self.staged.board if self.staged and not self.explore.isChecked() else None)
        self.spotlight.point_at(
            getattr(self._pages.current, moment.point) if moment and moment.point else None
        )

    def _follow_the_settings(self) -> None:
        """Under other settings, or in another mode, the caption would speak of what is not there."""
        if self.isVisible() and not self.busy:
            self._director.strike()
            self._speak(None)

    def _follow_the_data(self) -> None:
        if self.isVisible() and not self._director.is_acting:
            self.end()
