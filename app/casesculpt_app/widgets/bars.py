"""Signed bars: a scrolling list with names, and a profile that shows thousands at a glance."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QFrame, QScrollBar, QSizePolicy

from casesculpt.scenes.shapes import Bars
from casesculpt.scenes.spoken import read_out, sentences
from casesculpt_app.widgets import layouts
from casesculpt_app.widgets.controls import Tool
from casesculpt_app.widgets.marks import stamp
from casesculpt_app.widgets.motion import Motion
from casesculpt_app.widgets.painted import CENTRE, RIGHT, Painted, cut_for, write, write_name
from casesculpt_app.widgets.theme import faded, font, px, theme
from casesculpt_app.widgets.thumbnails import draw_thumbnail

_NAMES_SHARE = {"text": 0.72, "picture": 0.45}
_SHORTEST_SLIDE = 0.2  # Any quicker, and rows are always passing through each other.


class _Columns(NamedTuple):
    """Where the names end, a feature's width (0 if there is no room), and where the other parts lie."""

    names: float
    cell: float
    bars: float
    values: float
    end: float


def _sign_colour(value: float) -> QColor:
    return QColor(theme().harm if value < 0 else theme().help)


class BarList(Painted):
    """Paints only the rows in sight, so its cost does not grow with their number.

    A list inside a panel that scrolls leaves the wheel to the panel, and is turned by a `Pager`.
    """

    chosen = Signal(int)

    def __init__(self, title: str, ring: str = "next", scrolls: bool = True) -> None:
        super().__init__(title)
        self._ring, self._scrolls, self._name_width = ring, scrolls, 0
        self.gone: int | None = None
        """A row to strike out."""
        self.bars: Bars | None = None
        self.empty, self.selected, self.ringed = "", frozenset[int](), frozenset[int]()
        self._earlier: dict[int, tuple[float, float, float]] = {}
        self._motion = Motion(self)
        self._motion.advanced.connect(self.update)
        self.scroller = QScrollBar(Qt.Orientation.Vertical, self)
        self.scroller.valueChanged.connect(lambda: self._motion.start(0))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def row_height(self) -> int:
        return px(24 if self._kind == "picture" else 19)

    @property
    def _kind(self) -> str:
        return self.bars.exhibits.kind if self.bars and self.bars.exhibits else ""

    @property
    def top(self) -> int:
        """Where the rows begin, under any headings."""
        return px(15) if self.bars and self.bars.headings and self._columns().cell else 0

    def minimumSizeHint(self) -> QSize:
        return QSize(px(150), 3 * self.row_height)

    def show_bars(self, bars: Bars | None, empty: str = "", seconds: float = 0) -> None:
        seconds *= seconds >= _SHORTEST_SLIDE
        self._earlier = self._layout(extra=3) if seconds else {}
        self.bars, self.empty = bars if bars is not None and len(bars) else None, empty
        if self.bars:
            names = "#000", *(self.bars.name(int(row)) for row in (self.bars.rows[0], self.bars.rows.max()))
            self._name_width = px(32) + max(map(QFontMetrics(font(11.5)).horizontalAdvance, names))
        self._fit_scroller()
        self._motion.start(seconds)

    def show_selection(
        self, selected: frozenset[int], ringed: frozenset[int] = frozenset(), reveal: bool = True
    ) -> None:
        is_new, self.selected, self.ringed = reveal and selected != self.selected, selected, ringed
        if is_new:
            self._reveal_selected()
        self.update()

    def reveal(self, place: int) -> None:
        if not self.scroller.value() <= place < self.scroller.value() + self.scroller.pageStep():
            self.scroller.setValue(place - self.scroller.pageStep() // 2)

    def shown_rows(self) -> list[int]:
        return list(self._layout())

    def in_words(self) -> str:
        if (bars := self.bars) is None:
            return self.empty
        places = np.flatnonzero(np.isin(bars.rows, [*self.selected]))
        marked = read_out([bars.reading(place) for place in places.tolist()])
        return sentences(bars.in_words(), marked and f"Highlighted: {marked}")

    def draw(self, painter: QPainter) -> None:
        if self.hasFocus() and not self.selected:
            painter.setPen(QColor(theme().accent))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -10, -0.5), 4, 4)
        if self.bars is None:
            write(painter, QRectF(self.rect()), self.empty, theme().muted, CENTRE)
            return
        bars, height, progress = self.bars, self.row_height, self._motion.value
        names, cell, start_of_bars, values, end = self._columns()
        cells = [
            QRectF(names + cell * at, 0, cell - px(6), height)
            for at in range(len(bars.headings) if cell else 0)
        ]
        for row, target in self._layout().items():
            start = self._earlier.get(row, target)
            top, zero, length = (a + (b - a) * progress for a, b in zip(start, target, strict=True))
            if progress < 1:  # A row that slides past another covers it.
                painter.fillRect(QRectF(0, top, end + 3, height), QColor(theme().surface))
            if row in self.selected:
                painter.setPen(QColor(theme().accent) if self.hasFocus() else Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme().selection))
                painter.drawRoundedRect(QRectF(0.5, top + 0.5, end + 2, height - 1), 4, 4)
            centre, value = QPointF(px(10), top + height / 2), bars.values[self._places[row]]
            stamp(painter, centre, "kept", int(bars.codes[row]), px(8))
            if row in self.ringed:
                stamp(painter, centre, self._ring, 0, px(15))
            name, left = bars.name(row), px(22)
            if bars.exhibits and self._kind == "picture":
                draw_thumbnail(
                    painter,
                    QRectF(left, round(top) + 1, height - 2, height - 2),
                    bars.exhibits,
                    row,
                    int(bars.codes[row]),
                )
                left += height + px(3)
            cut = Qt.TextElideMode.ElideRight if self._kind == "text" else cut_for(name)
            write(painter, QRectF(left, top, names - left - px(4), height), name, cut=cut)
            for box, text in zip(cells, bars.cells(row) if cells else (), strict=True):
                write(painter, box.translated(0, top), text)
            write(painter, QRectF(values, top, end - values, height), bars.text(value), theme().muted, RIGHT)
            painter.fillRect(QRectF(start_of_bars + zero - 0.5, top, 1, height), QColor(theme().line))
            if row == self.gone:
                painter.fillRect(QRectF(px(20), top + height // 2, end - px(20), 1), QColor(theme().ink))
            if abs(value) >= 1e-9 or bars.merits is not None:
                length = np.copysign(max(abs(length), 1.5), value)
                painter.fillRect(
                    QRectF(start_of_bars + zero, top + px(5), length, height - px(10)).normalized(),
                    _sign_colour(value if bars.merits is None else bars.merits[self._places[row]]),
                )
        painter.setFont(font(10))
        for box, heading in zip(cells, bars.headings, strict=False):
            write_name(painter, QRectF(box.left(), 0, box.width() + px(3), self.top), heading)

    def describe(self, position: QPointF) -> str:
        row = self._row_at(position)
        return "" if row is None or self.bars is None else self.bars.describe(row)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (row := self._row_at(event.position())) is not None:
            self.chosen.emit(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        move = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key()))
        if move is None or self.bars is None:
            event.ignore()
            return
        place = self.bars.place_of(min(self.selected)) if self.selected else None
        place = 0 if place is None else max(0, min(place + move, len(self.bars) - 1))
        self.chosen.emit(int(self.bars.rows[place]))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.scroller.isVisible():
            self.scroller.event(event)
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.scroller.setGeometry(self.width() - 9, 0, 9, self.height())
        self._fit_scroller()
        self._reveal_selected()

    def _reveal_selected(self) -> None:
        if (
            self.bars
            and len(self.selected) == 1
            and (place := self.bars.place_of(min(self.selected))) is not None
        ):
            self.reveal(place)

    def _fit_scroller(self) -> None:
        fitting = max(1, (self.height() - self.top) // self.row_height)
        self.scroller.setPageStep(fitting)
        self.scroller.setMaximum(max(0, len(self.bars or ()) - fitting))
        self.scroller.setVisible(self._scrolls and self.scroller.maximum() > 0)

    def _columns(self) -> _Columns:
        end, count = self.width() - (13 if self._scrolls else 4), len(self.bars.headings) if self.bars else 0
        names = min(self._name_width, 0.58 * end) if count else _NAMES_SHARE.get(self._kind, 0.58) * end
        cell = min((end - px(44 + 56) - names) / max(count, 1), px(110))
        cell = cell if count and cell >= px(48) else 0
        return _Columns(names, cell, names + cell * count, end - px(44), end)

    def _layout(self, extra: int = 0) -> dict[int, tuple[float, float, float]]:
        """The rows in sight: each one's top, its bar's zero and its bar's length."""
        if self.bars is None:
            return {}
        first, columns, top = self.scroller.value(), self._columns(), self.top
        zero, scale = self.bars.zero_and_scale(columns.values - columns.bars - 4)
        rows = self.bars.rows[first : first + self.scroller.pageStep() + extra].tolist()
        self._places = {row: first + i for i, row in enumerate(rows)}
        return {
            row: (top + i * self.row_height, zero, self.bars.values[first + i] * scale)
            for i, row in enumerate(rows)
        }

    def _row_at(self, position: QPointF) -> int | None:
        rows, place = self.shown_rows(), int((position.y() - self.top) // self.row_height)
        return rows[place] if 0 <= place < len(rows) else None


class Pager(QFrame):
    """Turns a list by as many rows as it shows."""

    def __init__(self, listed: BarList) -> None:
        super().__init__()
        self._scroller, turn = listed.scroller, QScrollBar.SliderAction
        self.back = Tool(
            "chevron-left", "Earlier bars", lambda: self._scroller.triggerAction(turn.SliderPageStepSub)
        )
        self.on = Tool(
            "chevron-right", "More bars", lambda: self._scroller.triggerAction(turn.SliderPageStepAdd)
        )
        self.setLayout(layouts.row(self.back, self.on, gap=0))
        self._scroller.valueChanged.connect(self._follow)
        self._scroller.rangeChanged.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.back.setEnabled(self._scroller.value() > 0)
        self.on.setEnabled(self._scroller.value() < self._scroller.maximum())


class Profile(Painted):
    """Every bar at once, upright. Where bars outnumber pixels, each column shows the largest of its bars."""

    picked = Signal(int)
    """A place in the bars' order."""

    def __init__(self, title: str, height: int) -> None:
        super().__init__(title)
        self.bars: Bars | None = None
        self._height, self._window = height, (0, 0)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(px(150), px(self._height))

    def show_bars(self, bars: Bars | None) -> None:
        self.bars = bars if bars is not None and len(bars) else None
        self.update()

    def steer(self, listed: BarList) -> None:
        """Serve as the overview of a list: show which part is in sight, and scroll it on a click."""

        def follow() -> None:
            self._window = (
                listed.scroller.value(),
                listed.scroller.pageStep() * bool(listed.scroller.maximum()),
            )
            self.update()

        listed.scroller.valueChanged.connect(follow)
        listed.scroller.rangeChanged.connect(follow)
        self.picked.connect(lambda place: listed.scroller.setValue(place - listed.scroller.pageStep() // 2))

    def in_words(self) -> str:
        return self.bars.in_words() if self.bars else ""

    def draw(self, painter: QPainter) -> None:
        if self.bars is None:
            return
        values, width, height = self.bars.values, self._span(), self.height() - 2
        first, count = self._window
        if count:
            window = QRectF(
                width * first / len(values), 0, max(3, width * count / len(values)), self.height()
            )
            painter.fillRect(window, faded(theme().muted, 0.16))
        starts = np.unique(np.arange(width) * len(values) // width)
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        zero, scale = self.bars.zero_and_scale(height)
        lengths = np.where(-low > high, low, high) * scale
        base = height + 1 - zero
        pitch = width / len(starts)
        painter.setPen(QColor(theme().line))
        painter.drawLine(QLineF(0, base, self.width(), base))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, pitch > 4)
        for sign in (-1, 1):
            places = np.flatnonzero(lengths * sign > 1e-9)
            tall = np.maximum(np.abs(lengths[places]), 1)
            tops, thick = base - tall * (sign > 0), pitch - (pitch > 4)
            painter.setBrush(_sign_colour(sign))
            boxes = zip((places * pitch).tolist(), tops.tolist(), tall.tolist(), strict=True)
            painter.drawRects([QRectF(left, top, thick, length) for left, top, length in boxes])

    def describe(self, position: QPointF) -> str:
        return self.bars.describe(int(self.bars.rows[self._place_at(position)])) if self.bars else ""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.bars:
            self.picked.emit(self._place_at(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def _span(self) -> int:
        return max(1, min(self.width(), px(16) * len(self.bars or ())))

    def _place_at(self, position: QPointF) -> int:
        count = len(self.bars or ())
        return max(0, min(int(position.x() / self._span() * count), count - 1))
