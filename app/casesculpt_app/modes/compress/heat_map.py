"""The drawer's influence heat map."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPen

from casesculpt.arrays import Floats, Ints
from casesculpt.scenes.selection import Selection
from casesculpt.words import number, signed
from casesculpt_app import engine
from casesculpt_app.state.compress_viewing import CompressViewing
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.marks import stamp
from casesculpt_app.widgets.painted import Painted, write
from casesculpt_app.widgets.theme import faded, px, theme

_MOST_HEAT_ROWS, _MOST_HEAT_COLUMNS = 200, 1000
_SMALLEST_CELL = 3


class HeatMap(Painted):
    """Kept cases by reference cases, under a one-line note."""

    def __init__(self, viewing: CompressViewing) -> None:
        super().__init__("Influence heat map")
        self._viewing, self.worker, self.note = viewing, Worker(self), ""
        self._scene: engine.CompressScene | None = None
        self.shape = (0, 0)
        self.values: Floats = np.empty((0, 0))
        self.rows = self.columns = np.empty(0, int)

    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(px(14), px(32), 0, 0)

    def clear(self) -> None:
        self.worker.cancel()
        self._scene, self.shape, self.note = None, (0, 0), ""
        self.update()

    def cell_rect(self, row: int, column: int) -> QRectF:
        area = self.area()
        width, height = area.width() / self.shape[1], area.height() / self.shape[0]
        return QRectF(area.left() + column * width, area.top() + row * height, width, height)

    def cell_at(self, position: QPointF) -> tuple[int, int] | None:
        area = self.area()
        row = int((position.y() - area.top()) / area.height() * self.shape[0] // 1)
        column = int((position.x() - area.left()) / area.width() * self.shape[1] // 1)
        return (row, column) if 0 <= row < self.shape[0] and 0 <= column < self.shape[1] else None

    def show_scene(self, scene: "engine.CompressScene") -> None:
        playing, frame, run = self._viewing.playback.playing, scene.frame, scene.run
        if self._scene and self._scene.frame is frame:
            self._scene = scene
            self.update()
            return
        if playing and self.worker.busy:
            return

        def by_class(rows: Ints, most: int) -> Ints:
            order = np.argsort(frame.y[rows], kind="stable")
            return order[:: max(1, -(-len(order) // most))]

        rows = frame.ranked[by_class(frame.ranked, _MOST_HEAT_ROWS)]
        places = by_class(run.references, _MOST_HEAT_COLUMNS)

        def done(values: Floats) -> None:
            self._scene, self.values, self.shape = scene, values, values.shape
            self.rows, self.columns = rows, run.references[places]
            is_sample = len(rows) < len(frame.ranked) or len(places) < len(run.references)
            some = "a sample of the " if is_sample else ""
            self.note = (
                f"Step {frame.step:,}: {some}kept cases (rows) × reference cases (columns), "
                f"by {run.target.noun}. Violet helps, red harms."
            )
            self.update()
            if self._viewing.scene and self.isVisible():
                self.show_scene(self._viewing.scene)

        if not playing:
            self.shape, self.note = (0, 0), "Working out influences…"
            self.update()
        self.worker.start(lambda: engine.influence_matrix(run, frame.step, rows)[:, places], done)

    def in_words(self) -> str:
        return self.note

    def draw(self, painter: QPainter) -> None:
        write(painter, QRectF(0, 0, self.width(), px(17)), self.note, theme().muted)
        if not (self._scene and all(self.shape)):
            return
        area, t, naming = self.area(), theme(), self._scene.naming
        y = naming.target.groups(self._scene.frame.y)
        values = _pooled(
            self.values, int(area.height()) // _SMALLEST_CELL, int(area.width()) // _SMALLEST_CELL
        )
        size = np.abs(values)
        share = (
            np.minimum(size / (np.percentile(size[size > 0], 98) if size.any() else 1), 1)[..., None] ** 0.7
        )
        surface, helps, harms = (np.array(QColor(colour).getRgb()) for colour in (t.surface, t.help, t.harm))
        # Harm is the stronger of the two, so that they differ in greyscale.
        helps, harms = 0.7 * helps + 0.3 * surface, 0.7 * harms + 0.3 * np.array(QColor(t.ink).getRgb())
        pixels = (surface + share * (np.where(values[..., None] > 0, helps, harms) - surface)).astype(
            np.uint8
        )
        pixels = np.ascontiguousarray(pixels)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawImage(
            area, QImage(pixels.data, values.shape[1], values.shape[0], QImage.Format.Format_RGBA8888).copy()
        )
        painter.setPen(faded(t.line, 0.6))
        for rows, is_column in ((self.rows, False), (self.columns, True)):
            for code, first, count in zip(
                *np.unique(y[rows], return_index=True, return_counts=True), strict=True
            ):
                cell = self.cell_rect(0, first) if is_column else self.cell_rect(first, 0)
                if is_column:
                    strip = QRectF(cell.left(), area.top() - px(8), cell.width() * count - 2, 2)
                    painter.drawLine(QLineF(cell.left(), area.top(), cell.left(), area.bottom()))
                else:
                    strip = QRectF(area.left() - px(8), cell.top(), 2, cell.height() * count - 2)
                    painter.drawLine(QLineF(area.left(), cell.top(), area.right(), cell.top()))
                painter.fillRect(strip, t.class_colour(look := naming.group(int(code))[0]))
                room = round(max(strip.width(), strip.height()))
                stamp(painter, strip.center(), "kept", look, min(px(9), max(room, 3)))
        painter.setPen(QPen(QColor(t.accent), 1.5))
        for place in np.flatnonzero(self.rows == (self._scene.focus.row if self._scene.focus.rows else -1)):
            painter.drawRect(
                self.cell_rect(int(place), 0).united(self.cell_rect(int(place), self.shape[1] - 1))
            )

    def describe(self, position: QPointF) -> str:
        if self._scene is None or (cell := self.cell_at(position)) is None:
            return ""
        name, run = self._scene.naming.case, self._scene.run
        weight = run.trace.weights(self._scene.step)[run.references == self.columns[cell[1]]][0]
        part = self.values[cell] * weight * self._scene.frame.unit
        case, reference = name(self.rows[cell[0]]), name(self.columns[cell[1]])
        amount = f"{signed(part)} {self._scene.naming.unit[0]}s"
        return f"Influence of {case} on {reference}: {amount}; raw {number(self.values[cell])}"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if cell := self.cell_at(event.position()):
            self._viewing.select(Selection.of([self.rows[cell[0]]]), "worth")


def _pooled(values: Floats, rows: int, columns: int) -> Floats:
    """At most so many cells, each the strongest of those it covers. Plain scaling would lose sparse ones."""
    low = high = values
    for axis, most in enumerate((rows, columns)):
        count = max(1, min(most, values.shape[axis]))
        starts = np.arange(count) * values.shape[axis] // count
        low, high = np.minimum.reduceat(low, starts, axis), np.maximum.reduceat(high, starts, axis)
    return np.where(-low > high, low, high)
