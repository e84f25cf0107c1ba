"""The paper's four charts, which grow as the stream plays. Methods differ by dashes and letter."""

import math
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen, QPixmap, QResizeEvent

from casesculpt.arrays import Floats
from casesculpt.scenes.spoken import read_out
from casesculpt.scenes.tracks import HINDSIGHT
from casesculpt.stream.registry import COVERAGE, MEASURES, METHODS, dashes_of
from casesculpt_app import engine
from casesculpt_app.widgets.marks import is_on_screen, letters_for, stamp
from casesculpt_app.widgets.painted import RIGHT, Painted, write
from casesculpt_app.widgets.theme import appearance, faded, font, px, theme

_LETTERS = letters_for({name: method.label for name, method in METHODS.items()})
_BADGE = 12
_TITLES = MEASURES | {"retrieval_distance": "Total retrieval distance"}
_MEANINGS = {
    "competence": COVERAGE,
    "size": "The number of cases in the case base.",
    "retrieval_distance": "The distance from each arriving case to the one retrieved, added up.",
    "seconds": "The time spent on maintenance so far, on this computer.",
}
_SPANS = (50, 200, 1000, 5000, 20_000, 100_000, 1_000_000)
_PIXELS_A_SWING = 14


class Entrant(NamedTuple):
    """A method's line. The reference has no `code`, and so no mark."""

    trace: "engine.StreamTrace"
    code: int | None
    dashes: tuple[float, ...]
    style: str = ""

    def pen(self) -> QPen:
        t = theme()
        looks = {
            "ours": (QColor(t.help), 2.0),
            "rival": (QColor(t.ink), 1.2),
            "": (faded(t.muted, 0.35), 3.0),
        }
        colour, width = looks[self.style]
        pen = QPen(colour, width * appearance().scale, c=Qt.PenCapStyle.FlatCap)
        if self.dashes:
            pen.setDashPattern(self.dashes)
        return pen


class Chart(NamedTuple):
    title: QRectF
    area: QRectF
    low: float
    high: float

    def y_of(self, values: Floats | float) -> Floats:
        share = (np.asarray(values) - self.low) / (self.high - self.low)
        return self.area.bottom() - self.area.height() * share


class Charts(Painted):
    """The axis widens in jumps to hold the step. Curves are drawn once for each `span`, and uncovered."""

    def __init__(self) -> None:
        super().__init__("Charts")
        self.replay: engine.Replay | None = None
        self.step, self.span = 0, 1
        self.entrants: list[Entrant] = []
        self.charts: dict[str, Chart] = {}
        self._keys: list[QRectF] = []
        self._curves: QPixmap | None = None
        self.setMinimumSize(190, 200)

    def show_step(self, replay: "engine.Replay | None", step: int) -> None:
        self.step = step
        span = min(next(s for s in _SPANS if s > step), replay.length) if replay else 1
        if replay is not self.replay or span != self.span:
            self.replay, self.span, self.entrants = replay, span, entrants_of(replay) if replay else []
            self.restyle()
        self.update()

    def values(self, measure: str) -> dict[str, float]:
        """Where each line ends at the step in sight, by the method's label."""
        ends = {each.trace.label: _value(each.trace.charts[measure], self.step) for each in self.entrants}
        return {name: value for name, value in ends.items() if value is not None}

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.restyle()

    def restyle(self) -> None:
        self._curves, self._keys, self.charts = None, [], {}
        metrics, x, y = QFontMetrics(font(11)), 0, 0
        for entrant in self.entrants:
            width = px(33) + metrics.horizontalAdvance(entrant.trace.label)
            if x and x + width > self.width():
                x, y = 0, y + px(16)
            self._keys.append(QRectF(x, y, width, px(16)))
            x += width + px(8)
        top, across = y + px(20), 2 if self.width() > 0.9 * self.height() else 1
        wide, high = self.width() / across, (self.height() - top - px(14)) * across / len(_MEANINGS)
        for place, measure in enumerate(_MEANINGS if self.entrants else ()):
            cell = QRectF(place % across * wide, top + place // across * high, wide, high)
            cell.adjust(px(14) * (place % across), 0, 0, 0)
            title = QRectF(cell.left(), cell.top(), cell.width() - px(8), px(16))
            area = cell.adjusted(px(36), px(23), -px(8), -px(7))
            self.charts[measure] = Chart(title, area, *self._range(measure))
        super().restyle()

    def in_words(self) -> str:
        charts = (
            f"{_TITLES[measure]} at step {self.step:,}: {read_out(ends)}"
            for measure in self.charts
            if (ends := [f"{name} {_short(value)}" for name, value in self.values(measure).items()])
        )
        return " ".join(charts)

    def draw(self, painter: QPainter) -> None:
        if self.replay is None:
            return
        painter.setFont(font(11))
        for entrant, box in zip(self.entrants, self._keys, strict=True):
            y = box.center().y()
            painter.setPen(entrant.pen())
            painter.drawLine(QLineF(box.left(), y, box.left() + px(28), y))
            if entrant.code is not None:
                stamp(painter, QPointF(box.left() + px(23), y), entrant.style, entrant.code, px(_BADGE))
            write(painter, box.adjusted(px(32), 0, 2, 0), entrant.trace.label)
        share = self.step / self.span
        for measure, chart in self.charts.items():
            self._draw_axes(painter, measure, chart, self.replay)
            x = chart.area.left() + chart.area.width() * share
            painter.save()
            painter.setClipRect(chart.area.adjusted(-1, -3, x - chart.area.right(), 3))
            if is_on_screen(painter):
                painter.drawPixmap(0, 0, self._all_curves())
            else:
                self._draw_curves(painter, measure, chart)
            painter.restore()
            self._draw_ends(painter, chart, self.values(measure), x)

    def _draw_ends(self, painter: QPainter, chart: Chart, values: dict[str, float], x: float) -> None:
        """Each line's letter. Those that would cover each other stand side by side."""
        size, taken = px(_BADGE), list[QPointF]()
        shift = QPointF(size if x < chart.area.center().x() else -size, 0)
        for entrant in self.entrants:
            if entrant.code is not None and values.get(entrant.trace.label, -1) >= chart.low:
                at = QPointF(x, float(chart.y_of(values[entrant.trace.label])))
                while any((at - other).manhattanLength() < size - 1 for other in taken):
                    at += shift
                taken.append(at)
                stamp(painter, at, entrant.style, entrant.code, size)

    def describe(self, position: QPointF) -> str:
        if self._keys and self._keys[-1].contains(position):
            return HINDSIGHT
        for measure, chart in self.charts.items():
            if chart.title.united(chart.area).contains(position):
                lines = [f"{name}: {_short(value)}" for name, value in self.values(measure).items()]
                return "\n".join([f"{MEASURES[measure]} at step {self.step:,}", *lines, _MEANINGS[measure]])
        return "A band shows the range of swings that are too quick to draw; its line is their mean."

    def _series(self, entrant: Entrant, measure: str) -> "engine.Series":
        """Up to the end of the axis, exactly."""
        whole = entrant.trace.charts[measure]
        part, end = whole.until(self.span - 1), _value(whole, self.span)
        if end is None:
            return whole
        return replace(whole, steps=np.r_[part.steps, self.span], values=np.r_[part.values, end])

    def _range(self, measure: str) -> tuple[float, float]:
        """Round ends. Coverage leaves out its first climb, which would flatten the differences."""
        assert self.replay is not None
        every = [self._series(each, measure) for each in self.entrants]
        high, low = max(series.values.max(initial=0) for series in every), 0.0
        if measure == "competence" and self.span > _SPANS[0]:
            start = min(self.replay.settings.capacity, self.span // 4) / 2
            low = min(series.values[series.steps >= start].min(initial=high) for series in every)
            low = max(low - 0.3 * (high - low), 0)
        unit = 10.0 ** math.floor(math.log10(high - low)) / 2 if high > low else 1
        unit = max(unit, 1) if measure == "size" else unit
        low = math.floor(low / unit) * unit
        return low, max(math.ceil(high / unit) * unit, low + unit)

    def _draw_axes(self, painter: QPainter, measure: str, chart: Chart, replay: "engine.Replay") -> None:
        t, area, own = theme(), chart.area, _value(replay.trace.charts[measure], self.step)
        painter.setFont(font(11, bold=True))
        figure = "" if own is None else _short(own)
        room = painter.fontMetrics().horizontalAdvance(figure) + px(4)
        write(painter, chart.title.adjusted(0, 0, -room, 0), _TITLES[measure], t.muted)
        write(painter, chart.title, figure, t.ink, RIGHT)
        painter.fillRect(area, faded(t.muted, 0.07))
        painter.setFont(font(10))
        if own is None:
            write(painter, area, " not measured", t.muted)
            return
        for value, y in ((chart.low, area.bottom() - px(3)), (chart.high, area.top() + px(3))):
            box = QRectF(chart.title.left() - px(4), y - px(7), px(36), px(14))
            write(painter, box, re.sub(r"^0(?=\.00)", "", _short(value)), t.muted, RIGHT)
        if area.bottom() > self.height() - px(25):
            below = QRectF(area.left(), area.bottom() + px(4), area.width(), px(14))
            write(painter, below, "0", t.muted)
            write(painter, below, f"{self.span:,} cases", t.muted, RIGHT)

    def _all_curves(self) -> QPixmap:
        ratio = self.devicePixelRatioF()
        if self._curves is None or self._curves.devicePixelRatio() != ratio:
            self._curves = QPixmap(self.size() * ratio)
            self._curves.setDevicePixelRatio(ratio)
            self._curves.fill(Qt.GlobalColor.transparent)
            with QPainter(self._curves) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                for measure, chart in self.charts.items():
                    self._draw_curves(painter, measure, chart)
        return self._curves

    def _draw_curves(self, painter: QPainter, measure: str, chart: Chart) -> None:
        area = chart.area
        painter.save()
        painter.setClipRect(area.adjusted(-1, -3, 1, 1), Qt.ClipOperation.IntersectClip)
        for entrant in reversed(self.entrants):
            series, pen = self._series(entrant, measure), entrant.pen()
            if len(series.steps) < 2:
                continue
            x, y = area.left() + area.width() * series.steps / series.steps[-1], chart.y_of(series.values)
            cuts = (np.diff(self._series(entrant, "size").values) < 0).sum()
            swings = measure in ("size", "competence") and cuts * _PIXELS_A_SWING > area.width()
            swings = swings and len(entrant.trace.lanes) == 1
            bins = max(int(min(area.width() / 6, cuts / 2) if swings else area.width() / 1.5), 2)
            if len(x) > 2 * bins:
                starts = np.arange(bins) * len(x) // bins
                top, bottom = np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)
                x, y = (
                    np.r_[v[0], np.add.reduceat(v, starts) / np.diff(starts, append=len(v)), v[-1]]
                    for v in (x, y)
                )
                if swings:
                    y[-1] = y[-2]
                    top, bottom = np.r_[y[0], top, top[-1]], np.r_[y[0], bottom[1], bottom[1:], bottom[-1]]
                    band = pg.arrayToQPath(np.r_[x, x[::-1]], np.r_[top, bottom[::-1]])
                    painter.fillPath(band, faded(pen.color(), 0.1))
            painter.strokePath(pg.arrayToQPath(x, y), pen)
        painter.restore()


def entrants_of(replay: "engine.Replay") -> list[Entrant]:
    """A method has the same line and letter in every chart, whether it is on show or a rival."""
    entrants = []
    for name, trace in replay.traces.items():
        dashes = dashes_of(name)
        entrants.append(Entrant(trace, _LETTERS[name], dashes, "rival" if dashes else "ours"))
    return [*entrants, Entrant(replay.reference, None, ())]


def _value(series: "engine.Series", step: int) -> float | None:
    return float(np.interp(step, series.steps, series.values)) if len(series.steps) else None


def _short(value: float) -> str:
    if value >= 10_000:
        return f"{value / 1000:.3g}k" if value < 999_500 else f"{value / 1e6:.3g}M"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 0.1 else f"{round(value, 4):.2g}"
