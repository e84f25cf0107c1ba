"""A measure against the step, which doubles as the control that picks the step."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QMouseEvent, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QSizePolicy

from casesculpt.arrays import Array, Floats
from casesculpt_app.widgets.marks import star
from casesculpt_app.widgets.painted import LEFT, RIGHT, Painted, write
from casesculpt_app.widgets.theme import appearance, faded, font, px, theme

_LINES = {"solid": Qt.PenStyle.SolidLine, "dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}


@dataclass(frozen=True, eq=False)
class Curve:
    """`colour` names a colour of the theme. `line` is "solid", "dashed" or "dotted"."""

    name: str
    steps: Array
    values: Floats
    colour: str = "accent"
    line: str = "solid"
    spread: Floats | None = None
    """One standard error, drawn as a band round it."""
    pen: Callable[[], QPen] | None = None
    """In place of the colour and the line."""


class Level(NamedTuple):
    """A figure to judge the main curve against."""

    name: str
    value: float
    colour: str
    line: str


@dataclass(frozen=True, eq=False)
class Track:
    """The first curve is the main one. `band` is the range that counts as good as the best."""

    last: int
    curves: list[Curve]
    template: str = "{:.0%}"
    band: tuple[float, float] | None = None
    band_name: str = ""
    chosen: int | None = None
    """The axis is scaled to the steps up to this one, so that a final collapse does not flatten the rest."""
    ticks: list[int] = field(default_factory=list)
    levels: list[Level] = field(default_factory=list)
    """The last may lie far below, and then is only named."""
    sizes: dict[float, str] = field(default_factory=dict)
    """Labels, by step. With them the axis goes by the root of what is left, since the end matters most."""
    chosen_name: str = "chosen"
    meaning: str = ""
    is_an_error: bool = False
    """Then lower is better, and the last level may lie far above."""


_Entry = tuple[Curve | Level | str, str, QRectF]
"""In the legend: a symbol, its words and their place."""


class Scrubber(Painted):
    scrubbed = Signal(int)

    def __init__(self, title: str, height: int = 64, with_legend: bool = True) -> None:
        super().__init__(title)
        self.track: Track | None = None
        self.step, self._height, self._with_legend = 0, height, with_legend
        self._paths: tuple[QRectF, list[QPainterPath]] | None = None
        self._entries: tuple[object, list[_Entry]] | None = None
        self._range = (0.0, 1.0)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def sizeHint(self) -> QSize:
        return QSize(px(160), px(self._height))

    def show_track(self, track: Track | None) -> None:
        self.track, self._paths, self._entries = track, None, None
        if track:
            until = track.last if track.chosen is None else track.chosen
            marked = [*(track.band or ()), *(level.value for level in track.levels[:-1])]
            edges = [
                (c, c.values + side * (0 if c.spread is None else c.spread))
                for c in track.curves
                for side in (-1, 1)
            ]
            values = np.concatenate([*(edge[c.steps <= until] for c, edge in edges), marked])
            values = values[np.isfinite(values)]
            low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
            every = np.concatenate([*(edge for _, edge in edges), [level.value for level in track.levels]])
            every = every[np.isfinite(every)]
            least = 0.02 * high if track.is_an_error else 0.01
            room = max((high - low) / 3, least) if track.levels else max(high - low, 0.08 * abs(high))
            low, high = max(low - room, every.min(initial=low)), min(high + room, every.max(initial=high))
            high = min(high, 1) if track.levels and not track.is_an_error else high
            self._range = (low, high) if high > low else (low - (abs(low) or 1) * 0.1, high)
        self.update()

    def show_step(self, step: int) -> None:
        self.step = step
        self.update()

    def x_of(self, step: Array | float) -> Array:
        area, done = self._area(), np.asarray(step) / max(self.track.last if self.track else 1, 1)
        if self.track and self.track.sizes:
            done = 1 - np.sqrt(np.maximum(1 - done, 0))
        return area.left() + area.width() * done

    def draw(self, painter: QPainter) -> None:
        area, track, t = self._area(), self.track, theme()
        painter.fillRect(area, faded(t.muted, 0.07))
        if track is None:
            return
        for value, y in zip(self._range, (area.bottom() - px(5), area.top() + px(5)), strict=True):
            text = track.template.format(value).replace("-", "−")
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
        if track.chosen is not None:
            painter.setClipRect(area)  # A collapse leaves the plot; flat on the floor it would look steady.
        self._draw_references(painter, track)
        for curve, path in reversed(list(zip(track.curves, self._paths[1], strict=True))):
            # Qt strokes a long path far faster when it is one pixel wide.
            is_bold = path.elementCount() < 400 or appearance().presenting
            painter.strokePath(path, _pen(curve, px(16) / 10 if is_bold else 1))
        painter.restore()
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
        if self.track is None or not np.isfinite(value := self._value(step := self._step_at(position))):
            return ""
        reading = f"{self.track.curves[0].name}: {self.track.template.format(value)}"
        return f"Step {step:,}\n{reading}\n{self.track.meaning}".strip()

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
        value = self._value(self.step)
        for symbol, text, box in self._legend():
            x, middle = box.left(), box.center().y()
            if isinstance(symbol, Curve | Level):
                painter.setPen(_pen(symbol, 1.8))
                painter.drawLine(QLineF(x, middle, x + px(13), middle))
            elif symbol == "star":
                star(painter, QPointF(x + px(7), middle), px(10))
            else:
                painter.fillRect(QRectF(x, middle - px(4), px(13), px(8)), faded(theme().accent, 0.22))
            now = (
                f": {track.template.format(value)}"
                if symbol is track.curves[0] and np.isfinite(value)
                else ""
            )
            write(painter, box.adjusted(px(17), 0, px(8), 0), text + now, theme().muted)

    def _legend(self) -> list[_Entry]:
        if (track := self.track) is None or not self._with_legend:
            return []
        if self._entries is None or self._entries[0] != (self.width(), appearance().scale):
            entries: list[tuple[Curve | Level | str, str]] = [(curve, curve.name) for curve in track.curves]
            for level in track.levels:
                below = " ↓" if level.value < self._range[0] else " ↑" if level.value > self._range[1] else ""
                entries.append((level, f"{level.name} {track.template.format(level.value)}{below}"))
            entries += [("star", track.chosen_name)] if track.chosen is not None else []
            entries += [("band", track.band_name)] if track.band and track.band_name else []
            entries += [("band", "± one standard error")] if track.curves[0].spread is not None else []
            advance, x, y = QFontMetrics(font(11.5)).horizontalAdvance, px(44), 0
            placed: list[_Entry] = []
            for symbol, text in entries:
                width = px(18) + advance(
                    text if placed else f"{text}: {track.template.format(self._range[1])}"
                )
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
        (low, high), area = self._range, self._area().adjusted(0, px(5), 0, -px(5))
        return area.bottom() - area.height() * (values - low) / (high - low)

    def _path(self, curve: Curve) -> QPainterPath:
        steps, values, columns = curve.steps, curve.values, max(2, int(self._area().width()))
        if len(steps) > 2 * columns:
            starts = np.arange(columns) * len(steps) // columns
            extremes = [np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)]
            steps, values = np.repeat(steps[starts], 2), np.stack(extremes, axis=1).ravel()
        return pg.arrayToQPath(self.x_of(steps), self._y_of(values), connect="finite")

    def _value(self, step: int) -> float:
        curve = self.track.curves[0] if self.track else None
        if curve is None or not len(curve.steps):
            return np.nan
        return float(np.interp(step, curve.steps, curve.values, right=np.nan))

    def _point(self, step: int) -> QPointF:
        area, y = self._area(), self._y_of(np.array([self._value(step)]))[0]
        return QPointF(float(self.x_of(step)), float(np.clip(y, area.top(), area.bottom())))

    def _step_at(self, position: QPointF) -> int:
        area, track = self._area(), self.track
        if track is None:
            return 0
        if track.chosen is not None and abs(self.x_of(track.chosen) - position.x()) < 3:
            return track.chosen
        along = min(max((position.x() - area.left()) / area.width(), 0), 1)
        return round(track.last * (1 - (1 - along) ** 2 if track.sizes else along))


def _pen(curve: Curve | Level, width: float) -> QPen:
    if isinstance(curve, Curve) and curve.pen:
        return curve.pen()
    return QPen(QColor(getattr(theme(), curve.colour)), width, _LINES[curve.line])
