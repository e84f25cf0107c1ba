"""The drawer's two grids: the influence heat map and the confusion matrix."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPen

from casesculpt.arrays import Floats, Ints
from casesculpt_app.state.lanes import Lane
from casesculpt_app.state.selection import Selection
from casesculpt_app.state.viewing import Shot, Viewing
from casesculpt_app.widgets.controls import Choice, number
from casesculpt_app.widgets.marks import stamp
from casesculpt_app.widgets.painted import CENTRE, RIGHT, Painted, write
from casesculpt_app.widgets.theme import faded, px, theme

_MOST_HEAT_ROWS, _MOST_HEAT_COLUMNS = 200, 1000
_MOST_NAMED_CLASSES = 8


class _Grid(Painted):
    """Rows and columns under a one-line note, with a cell under the pointer."""

    def __init__(self, viewing: Viewing, title: str) -> None:
        super().__init__(title)
        self._viewing, self.lane, self.note = viewing, Lane(self), ""
        self._shot: Shot | None = None
        self.shape = (0, 0)

    def area(self) -> QRectF:
        raise NotImplementedError

    def clear(self) -> None:
        self.lane.cancel()
        self._shot, self.shape, self.note = None, (0, 0), ""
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

    def draw(self, painter: QPainter) -> None:
        write(painter, QRectF(0, 0, self.width(), px(17)), self.note, theme().muted)


class HeatMap(_Grid):
    def __init__(self, viewing: Viewing) -> None:
        super().__init__(viewing, "Influence heat map")
        self.values: Floats = np.empty((0, 0))
        self.rows = self.columns = np.empty(0, int)

    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(px(10), px(29), 0, 0)

    def show_shot(self, shot: Shot) -> None:
        from casesculpt.compress.inspection import influence_matrix

        playing, frame, run = self._viewing.playback.playing, shot.frame, shot.run
        if self._shot and self._shot.frame is frame:
            self._shot = shot
            self.update()
            return
        if playing and self.lane.busy:
            return

        def by_class(rows: Ints, most: int) -> Ints:
            order = np.argsort(frame.y[rows], kind="stable")
            return order[:: max(1, -(-len(order) // most))]

        rows, places = (
            frame.ranked[by_class(frame.ranked, _MOST_HEAT_ROWS)],
            by_class(run.references, _MOST_HEAT_COLUMNS),
        )

        def done(values: Floats) -> None:
            self._shot, self.values, self.shape = shot, values, values.shape
            self.rows, self.columns = rows, run.references[places]
            some = "a sample of the " * (len(rows) < len(frame.ranked) or len(places) < len(run.references))
            self.note = (
                f"Step {frame.step:,}: {some}kept cases (rows) × reference cases (columns), by class. "
                "Violet helps, red harms."
            )
            self.update()
            if self._viewing.shot and self.isVisible():
                self.show_shot(self._viewing.shot)

        if not playing:
            self.shape, self.note = (0, 0), "Working out influences…"
            self.update()
        self.lane.start(lambda: influence_matrix(run, frame.step, rows)[:, places], done)

    def draw(self, painter: QPainter) -> None:
        super().draw(painter)
        if not (self._shot and all(self.shape)):
            return
        area, t, y = self.area(), theme(), self._shot.frame.y
        size = np.abs(self.values)
        share = (
            np.minimum(size / (np.percentile(size[size > 0], 98) if size.any() else 1), 1)[..., None] ** 0.7
        )
        surface, helps, harms = (np.array(QColor(colour).getRgb()) for colour in (t.surface, t.help, t.harm))
        pixels = (surface + share * (np.where(self.values[..., None] > 0, helps, harms) - surface)).astype(
            np.uint8
        )
        pixels = np.ascontiguousarray(pixels)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawImage(
            area, QImage(pixels.data, self.shape[1], self.shape[0], QImage.Format.Format_RGBA8888).copy()
        )
        painter.setPen(QColor(t.line))
        for rows, is_column in ((self.rows, False), (self.columns, True)):
            for code, first, count in zip(
                *np.unique(y[rows], return_index=True, return_counts=True), strict=True
            ):
                cell = self.cell_rect(0, first) if is_column else self.cell_rect(first, 0)
                if is_column:
                    strip = QRectF(cell.left(), area.top() - px(9), cell.width() * count - 1, px(6))
                    painter.drawLine(QLineF(cell.left(), area.top(), cell.left(), area.bottom()))
                else:
                    strip = QRectF(area.left() - px(9), cell.top(), px(6), cell.height() * count - 1)
                    painter.drawLine(QLineF(area.left(), cell.top(), area.right(), cell.top()))
                painter.fillRect(strip, t.class_colour(int(code)))
        painter.setPen(QPen(QColor(t.accent), 1.5))
        for place in np.flatnonzero(self.rows == (self._shot.focus.row if self._shot.focus.rows else -1)):
            painter.drawRect(
                self.cell_rect(int(place), 0).united(self.cell_rect(int(place), self.shape[1] - 1))
            )

    def describe(self, position: QPointF) -> str:
        if self._shot is None or (cell := self.cell_at(position)) is None:
            return ""
        name = self._shot.run.sources.label
        case, reference = name(self.rows[cell[0]]), name(self.columns[cell[1]])
        return f"Influence of {case} on {reference}: {number(self.values[cell])}"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if cell := self.cell_at(event.position()):
            self._viewing.select(Selection.of([self.rows[cell[0]]]), asks_why=False)


class Confusion(_Grid):
    def __init__(self, viewing: Viewing) -> None:
        super().__init__(viewing, "Confusion matrix")
        self.judged = Choice(
            "Rows to count", {"test": "Test rows", "references": "Reference cases"}, lambda _: self._recount()
        )
        self.judged.setMinimumContentsLength(12)
        self.counts = np.empty((0, 0), int)

    def area(self) -> QRectF:
        room, count = QRectF(self.rect()).adjusted(px(120), px(37), 0, 0), max(self.shape[0], 1)
        return QRectF(
            room.left(), room.top(), min(room.width(), px(110) * count), min(room.height(), px(34) * count)
        )

    def show_shot(self, shot: Shot) -> None:
        self._shot = shot
        self._recount()

    def _rows(self, shot: Shot) -> Ints:
        return shot.run.test if self.judged.currentIndex() == 0 else shot.run.references

    def _recount(self) -> None:
        if shot := self._shot:
            rows, count = self._rows(shot), len(shot.run.classes)
            cells = shot.frame.y[rows] * count + shot.frame.predicted[rows]
            self.counts, self.shape = (
                np.bincount(cells, minlength=count * count).reshape(count, count),
                (count, count),
            )
            self.note = (
                "True class (rows) against predicted class (columns). Click a cell to select its rows."
            )
            mistakes = self.counts * (1 - np.eye(count, dtype=int))
            if count > _MOST_NAMED_CLASSES and mistakes.any():  # The cells are then too small for numbers.
                worst = np.unravel_index(np.argsort(-mistakes, axis=None, kind="stable")[:6], mistakes.shape)
                names = shot.run.classes
                pairs = [
                    f"{names[a]} as {names[b]} ({mistakes[a, b]})"
                    for a, b in zip(*worst, strict=True)
                    if mistakes[a, b]
                ]
                self.note = f"Rows are true classes. Most often mistaken: {', '.join(pairs)}."
            if not len(rows):
                self.shape, self.note = (0, 0), "There are no test rows. Choose the reference cases instead."
            self.update()

    def draw(self, painter: QPainter) -> None:
        super().draw(painter)
        if not (self._shot and all(self.shape)):
            return
        t, names, line = theme(), self._shot.run.classes, painter.fontMetrics().height()
        shares = self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1)
        painter.fillRect(self.area(), faded(t.muted, 0.07))
        for code, name in enumerate(names):
            cell = self.cell_rect(code, code)
            size = min(px(8), max(3, round(min(cell.height(), cell.width()) - 1)))
            stamp(painter, QPointF(px(110), cell.center().y()), "kept", code, size)
            roomy = cell.width() > px(60)
            stamp(
                painter,
                QPointF(cell.left() + px(9) if roomy else cell.center().x(), px(27)),
                "kept",
                code,
                size,
            )
            if cell.height() >= line - 3:
                write(painter, QRectF(0, cell.top(), px(100), cell.height()), str(name), align=RIGHT)
            if roomy:
                write(painter, QRectF(cell.left() + px(18), px(18), cell.width() - px(20), px(18)), str(name))
        for true, predicted in np.argwhere(self.counts).tolist():
            cell, colour = self.cell_rect(true, predicted), t.help if true == predicted else t.harm
            painter.fillRect(
                cell.adjusted(0.5, 0.5, -0.5, -0.5),
                faded(colour, 0.14 + 0.36 * shares[true, predicted] ** 0.5),
            )
            if cell.height() >= line - 3:
                write(painter, cell, f"{self.counts[true, predicted]:,}", align=CENTRE)

    def describe(self, position: QPointF) -> str:
        if self._shot is None or (cell := self.cell_at(position)) is None:
            return ""
        true, predicted = self._shot.run.classes[list(cell)]
        return f"{self.counts[cell]:,} of class {true}, predicted as {predicted}"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._shot and (cell := self.cell_at(event.position())):
            rows, frame = self._rows(self._shot), self._shot.frame
            self._viewing.select(
                Selection.of(rows[(frame.y[rows] == cell[0]) & (frame.predicted[rows] == cell[1])])
            )
