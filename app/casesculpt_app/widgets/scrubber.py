"""A measure against the step, which doubles as the control that picks the step."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QMouseEvent, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QSizePolicy

from casesculpt.arrays import Array, Floats
from casesculpt.scenes.tracks import Curve, Level, Symbol, Track
from casesculpt_app.widgets.marks import star
from casesculpt_app.widgets.painted import LEFT, RIGHT, Painted, write
from casesculpt_app.widgets.theme import appearance, faded, font, px, theme

_Entry = tuple[Symbol, str, QRectF]
"""In the legend: a symbol, its words and their place."""


class Scrubber(Painted):
    scrubbed = Signal(int)

    def __init__(self, title: str, height: int = 64, with_legend: bool = True) -> None:
        super().__init__(title)
        self.track: Track | None = None
        self.step, self._height, self._with_legend = 0, height, with_legend
        self._paths: tuple[QRectF, list[QPainterPath]] | None = None
        self._entries: tuple[object, list[_Entry]] | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def sizeHint(self) -> QSize:
        return QSize(px(160), px(self._height))

    def show_track(self, track: Track | None) -> None:
        self.track, self._paths, self._entries = track, None, None
        self.update()

    def show_step(self, step: int) -> None:
        self.step = step
        self.update()

    def x_of(self, step: Array | float) -> Array:
        area = self._area()
        return area.left() + area.width() * (self.track.along(step) if self.track else np.asarray(step))

    def in_words(self) -> str:
        return self.track.in_words(self.step) if self.track else ""

    def draw(self, painter: QPainter) -> None:
        area, track, t = self._area(), self.track, theme()
        painter.fillRect(area, faded(t.muted, 0.07))
        if track is None:
            return
        for value, y in zip(track.range, (area.bottom() - px(5), area.top() + px(5)), strict=True):
            text = track.text(value)
            write(painter, QRectF(0, y - px(8), area.left() - 6, px(16)), text, t.muted, RIGHT)
        if track.sizes:
            self._draw_sizes(painter, track)
        elif self._is_tall:
            below = QRectF(area.left(), area.bottom() + 2, area.width(), px(16))
            for text, side in (("start", LEFT), (f"step {track.last:,}", RIGHT)):
                write(painter, below, text, t.muted, side)
        if track.band:
            top, bottom = self._y_of(np.array(track.band[::-1]))
            painter.fillRect(
                QRectF(area.left(), top - 1, area.width(), bottom - top + 2), faded(t.accent, 0.15)
            )
        if self._paths is None or self._paths[0] != area:
            self._paths = (area, [self._path(curve) for curve in track.curves])
        painter.save()
        if track.chosen is not None or track.limits:
            painter.setClipRect(area)  # A collapse leaves the plot; flat on the floor it would look steady.
        self._draw_references(painter, track)
        for curve, path in reversed(list(zip(track.curves, self._paths[1], strict=True))):
            # Qt strokes a long path far faster when it is one pixel wide.
            is_bold = path.elementCount() < 400 or appearance().presenting
            painter.strokePath(path, _pen(curve, px(16) / 10 if is_bold else 1))
        painter.restore()
        if peaks := track.peaks:
            for place in zip(self.x_of(peaks.steps).tolist(), self._y_of(peaks.values).tolist(), strict=True):
                _draw_peak(painter, QPointF(*place))
        for x in self.x_of(np.array(track.ticks)).tolist():
            painter.fillRect(QRectF(x - 1, area.bottom() - px(7), 2, px(7)), QColor(t.harm))
        x = float(self.x_of(min(self.step, track.last)))
        painter.setPen(QPen(QColor(t.ink), 1.5))
        painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
        if track.chosen is not None:
            star(painter, self._point(track.chosen), px(13))
        if np.isfinite(self._value(self.step)):
            painter.setPen(QPen(QColor(t.surface), 1.5))
            painter.setBrush(QColor(t.ink))
            painter.drawEllipse(self._point(min(self.step, track.last)), px(4), px(4))
        if self._with_legend:
            self._draw_legend(painter, track)

    def describe(self, position: QPointF) -> str:
        if self.track is None or not np.isfinite(self._value(step := self._step_at(position))):
            return ""
        return f"Step {step:,}\n{self.track.reading(step)}\n{self.track.meaning}".strip()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.track:
            self.scrubbed.emit(self._step_at(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def _draw_sizes(self, painter: QPainter, track: Track) -> None:
        area, free = self._area(), 0.0
        for step, text in track.sizes.items():
            x, width = float(self.x_of(step)), painter.fontMetrics().horizontalAdvance(text)
            left = max(x - width / 2, area.left())
            if left >= free and left + width < self.width():
                painter.fillRect(QRectF(x - 0.5, area.top(), 1, area.height()), faded(theme().muted, 0.12))
                write(painter, QRectF(left, area.bottom() + 1, width, px(14)), text, theme().muted)
                free = left + width + px(16)

    def _draw_references(self, painter: QPainter, track: Track) -> None:
        area, main = self._area(), track.curves[0]
        if main.spread is not None:
            x, edges = (
                self.x_of(main.steps),
                np.r_[main.values + main.spread, (main.values - main.spread)[::-1]],
            )
            painter.fillPath(
                pg.arrayToQPath(np.r_[x, x[::-1]], self._y_of(edges)), faded(theme().accent, 0.15)
            )
        for level in track.levels:
            y = float(self._y_of(np.array(level.value)))
            painter.setPen(_pen(level, 1))
            painter.drawLine(QLineF(area.left(), y, area.right(), y))

    def _draw_legend(self, painter: QPainter, track: Track) -> None:
        for symbol, text, box in self._legend():
            x, middle = box.left(), box.center().y()
            if isinstance(symbol, Curve | Level):
                painter.setPen(_pen(symbol, 1.8))
                painter.drawLine(QLineF(x, middle, x + px(13), middle))
            elif symbol == "star":
                star(painter, QPointF(x + px(7), middle), px(10))
            elif symbol == "peak":
                _draw_peak(painter, QPointF(x + px(7), middle))
            else:
                painter.fillRect(QRectF(x, middle - px(4), px(13), px(8)), faded(theme().accent, 0.22))
            shown = track.reading(self.step) if symbol is track.curves[0] else text
            write(painter, box.adjusted(px(17), 0, px(8), 0), shown, theme().muted)

    def _legend(self) -> list[_Entry]:
        if (track := self.track) is None or not self._with_legend:
            return []
        if self._entries is None or self._entries[0] != (self.width(), appearance().scale):
            advance, x, y = QFontMetrics(font(11.5)).horizontalAdvance, px(44), 0
            placed: list[_Entry] = []
            for symbol, text in track.legend:
                width = px(18) + advance(text if placed else f"{text}: {track.text(track.range[1])}")
                if placed and x + width > self.width():
                    x, y = px(44), y + px(15)
                placed.append((symbol, text, QRectF(x, y, width, px(15))))
                x += width + px(12)
            self._entries = (self.width(), appearance().scale), placed
        return self._entries[1]

    @property
    def _is_tall(self) -> bool:
        """Whether there is room to number the steps."""
        return self.height() > px(75)

    def _area(self) -> QRectF:
        left, top = px(44), 3 + max((box.bottom() for _, _, box in self._legend()), default=0)
        below = px(17) if self._is_tall or (self.track and self.track.sizes) else 3
        return QRectF(self.rect()).adjusted(left, top, -px(7), -below)

    def _y_of(self, values: Floats) -> Floats:
        area = self._area().adjusted(0, px(5), 0, -px(5))
        return area.bottom() - area.height() * (self.track.height(values) if self.track else values)

    def _path(self, curve: Curve) -> QPainterPath:
        steps, values, columns = curve.steps, curve.values, max(2, int(self._area().width()))
        if len(steps) > 2 * columns:
            starts = np.arange(columns) * len(steps) // columns
            extremes = [np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)]
            steps, values = np.repeat(steps[starts], 2), np.stack(extremes, axis=1).ravel()
        return pg.arrayToQPath(self.x_of(steps), self._y_of(values), connect="finite")

    def _value(self, step: int) -> float:
        return self.track.value(step) if self.track else np.nan

    def _point(self, step: int) -> QPointF:
        area, y = self._area(), self._y_of(np.array([self._value(step)]))[0]
        return QPointF(float(self.x_of(step)), float(np.clip(y, area.top(), area.bottom())))

    def _step_at(self, position: QPointF) -> int:
        area, track = self._area(), self.track
        if track is None:
            return 0
        if track.chosen is not None and abs(self.x_of(track.chosen) - position.x()) < 3:
            return track.chosen
        return track.step_at(min(max((position.x() - area.left()) / area.width(), 0), 1))


def _pen(line: Curve | Level, width: float) -> QPen:
    pen = QPen(faded(getattr(theme(), line.colour), line.opacity), width * line.width)
    if line.dashes:
        pen.setDashPattern(line.dashes)
    return pen


def _draw_peak(painter: QPainter, at: QPointF) -> None:
    painter.setPen(QPen(QColor(theme().surface), 1))
    painter.setBrush(QColor(theme().harm))
    painter.drawEllipse(at, px(3.5), px(3.5))
