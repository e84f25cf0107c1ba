"""Plays a lesson: sets up the real window for each moment, captions it, and points at what to look at."""

import re
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPen, QRegion
from PySide6.QtWidgets import QFrame, QWidget

from casesculpt_app.lessons.moments import Moment, Steps, act_out, lessons, moment_at
from casesculpt_app.modes.pages import Pages
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.controls import Line, Tool, button, label
from casesculpt_app.widgets.layouts import column, dress, row
from casesculpt_app.widgets.painted import Painted
from casesculpt_app.widgets.theme import theme

_RIM = 5


class Highlight(Painted):
    """A frame round the widget to look at."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__("Look here")
        self.setParent(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.target: QWidget | None = None

    def follow(self) -> None:
        self.setVisible(bool(self.target and self.target.isVisible()))
        if self.target:
            room = 2 if self.target.property("role") == "card" else 2 + _RIM
            place = QRect(self.target.mapTo(self.window(), QPoint()), self.target.size()).adjusted(
                -room, -room, room, room
            )
            if place != self.geometry():
                self.setGeometry(place)
                # Only the rim is covered, so that playing does not repaint the frame.
                self.setMask(QRegion(self.rect()) - QRegion(self.rect().adjusted(_RIM, _RIM, -_RIM, -_RIM)))
                self.raise_()

    def draw(self, painter: QPainter) -> None:
        painter.setPen(QPen(QColor(theme().accent), 3))
        painter.drawRoundedRect(QRectF(self.rect()).adjusted(1.5, 1.5, -1.5, -1.5), 8, 8)


class LessonPlayer(QFrame):
    """The window stays live throughout; turning the page sets the scene again."""

    def __init__(self, pages: Pages) -> None:
        super().__init__()
        self._pages, self._bench = pages, pages.bench
        self._worker, self.spotlight = Worker(self), Highlight(pages.window())
        self._lesson: dict[str, Any] = {}
        self._steps: Steps | None = None
        self._condition: Any = None
        self.moment, self.figures = 0, dict[str, Any]()
        self.title, self.caption = Line("field"), label(role="caption", wrap=True)
        self.back = button("Back", lambda: self.turn(-1), "Page Up")
        self.next = button("Next", lambda: self.turn(1), "Page Down", role="primary")
        self.leave = Tool("close", "Leave the lesson", self.end)
        words = column(self.title, self.caption, gap=1)
        dress(self, row(words, self.back, self.next, self.leave, grow=words), (14, 6, 8, 6), "lesson")
        self._timer = QTimer(self, interval=20)
        self._timer.timeout.connect(self._advance)
        self.spotlight.hide()
        self.hide()

    @property
    def busy(self) -> bool:
        return self._steps is not None or self._worker.busy

    @property
    def length(self) -> int:
        return len(self._lesson["moment"])

    def begin(self, name: str) -> None:
        self._lesson = lessons()[name]
        self._pages.compress.guide.close_all()
        self._go_to(0)

    def turn(self, direction: int) -> None:
        if self.moment + direction == self.length:
            self.end()
        elif self.moment + direction >= 0:
            self._go_to(self.moment + direction)

    def end(self) -> None:
        self._steps = self.spotlight.target = None
        self._worker.cancel()
        self._timer.stop()
        self.spotlight.hide()
        self.hide()

    def _go_to(self, moment: int) -> None:
        if not self._bench.may_discard():
            return
        self.moment, self.spotlight.target = moment, None
        self._pages.current.put_the_map_back()
        self._worker.cancel()
        self.title.setText(f"{self._lesson['title']} · {moment + 1} of {self.length}")
        self.caption.setMinimumHeight(2 * self.caption.fontMetrics().lineSpacing())
        self.caption.setText("Setting the scene…")
        self.back.setEnabled(moment > 0)
        self.next.setText("Finish" if moment == self.length - 1 else "Next")
        self.show()
        script = moment_at(self._lesson, moment)
        self._steps, self._condition = act_out(self._bench, script, partial(self._speak, script)), None
        self._timer.start()
        self._advance()

    def _advance(self) -> None:
        self.spotlight.follow()
        while self._steps is not None and (self._condition is None or self._condition()):
            self._condition = next(self._steps, None)
            if self._condition is None:
                self._steps = None

    def _speak(self, script: Moment, is_intact: bool) -> None:
        from casesculpt_app.lessons.figures import figures_for, subject_of

        def show(figures: dict[str, Any]) -> None:
            self.figures = figures
            words = " ".join(script.caption.format(**figures).split())
            self.caption.setText(re.sub(r" -(?=\d)", " −", words))

        subject = subject_of(self._bench) if is_intact else None
        if subject is None:
            self.caption.setText("Turn the page to pick the lesson up again.")
            return
        self.spotlight.target = getattr(self._pages.current, script.point) if script.point else None
        self._worker.start(lambda: figures_for(script.caption, subject), show)
