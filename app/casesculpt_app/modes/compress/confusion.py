"""The drawer's confusion matrix. Many classes scroll under their names, so every count stays legible."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QStyledItemDelegate, QTableView

from casesculpt.arrays import Ints
from casesculpt.scenes.selection import Selection
from casesculpt_app import engine
from casesculpt_app.modes.compress.predicted import PredictedPlot
from casesculpt_app.state.compress_viewing import CompressViewing
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.controls import Choice, Line, tip
from casesculpt_app.widgets.layouts import column, having
from casesculpt_app.widgets.marks import mark_icon
from casesculpt_app.widgets.painted import CENTRE, write
from casesculpt_app.widgets.theme import appearance, faded, font, px, theme

_Role = Qt.ItemDataRole
_MOST_CLASSES_AT_A_GLANCE, _LISTED_MISTAKES = 6, 5


class _Counts(QAbstractTableModel):
    def __init__(self, parent: QFrame) -> None:
        super().__init__(parent)
        self.names: list[str] = []
        self.counts: Ints = np.empty((0, 0), int)

    def rowCount(self, parent: Any = None) -> int:
        return len(self.names)

    columnCount = rowCount

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DecorationRole and orientation == Qt.Orientation.Vertical:
            return mark_icon(section)
        if role == _Role.ToolTipRole:
            return tip(self.names[section])
        return self.names[section] if role == _Role.DisplayRole else None

    def data(self, index: Any, role: int = _Role.DisplayRole) -> Any:
        true, predicted = index.row(), index.column()
        count = self.counts[true, predicted]
        if role == _Role.ToolTipRole:
            return tip(f"{count:,} of class {self.names[true]}, predicted as {self.names[predicted]}")
        return str(count) if role == _Role.DisplayRole and count else None


class _Cells(QStyledItemDelegate):
    """Shaded by their share of the true class. The right answers are bold too, for greyscale."""

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        t, counts, is_right = theme(), index.model().counts[index.row()], index.row() == index.column()
        box, share = QRectF(option.rect.adjusted(0, 0, -1, -1)), counts[index.column()] / max(counts.sum(), 1)
        shade = faded(t.help if is_right else t.harm, 0.14 + 0.36 * share**0.5)
        painter.fillRect(box, shade if share else faded(t.muted, 0.07))
        painter.setFont(font(11.5, bold=is_right))
        write(painter, box, index.data() or "", align=CENTRE)
        if option.widget.hasFocus() and index == option.widget.currentIndex():
            painter.drawRect(box.adjusted(0, 0, -1, -1))


class Confusion(QFrame):
    def __init__(self, viewing: CompressViewing) -> None:
        super().__init__()
        self._viewing = viewing
        self._model = _Counts(self)
        self.worker = Worker(self)
        self.note = Line("muted")
        self._scene: engine.CompressScene | None = None
        self.judged = self.extra = Choice(
            "Rows to count", {"test": "Test rows", "references": "Reference cases"}, lambda _: self._recount()
        )
        self.judged.setMinimumContentsLength(12)
        self.table = having(
            QTableView(), accessibleName="Confusion matrix", showGrid=False, tabKeyNavigation=False
        )
        self.table.setProperty("role", "matrix")
        self.table.setModel(self._model)
        self.table.setItemDelegate(_Cells(self))
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.table.clicked.connect(self._select)
        for header in (self.table.horizontalHeader(), self.table.verticalHeader()):
            having(header, sectionResizeMode=QHeaderView.ResizeMode.Fixed, minimumSectionSize=1)
            header.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.plot = PredictedPlot(viewing)
        self.plot.hide()
        body = column(self.table, self.plot)
        self.setLayout(column(self.note, body, gap=2, grow=body))
        appearance().changed.connect(self._fit)

    @property
    def counts(self) -> Ints:
        return self._model.counts

    def show_scene(self, scene: "engine.CompressScene") -> None:
        self._scene = scene
        self._recount()

    def clear(self) -> None:
        self._scene = None
        self.plot.hide()
        self._show([], np.empty((0, 0), int), "")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter:
            self._select(self.table.currentIndex())
        else:
            event.ignore()

    def _rows(self, scene: "engine.CompressScene") -> Ints:
        return scene.run.test if self.judged.currentIndex() == 0 else scene.run.references

    def _recount(self) -> None:
        if (scene := self._scene) is None:
            return
        rows, names = self._rows(scene), [str(name) for name in scene.run.target.labels]
        is_plotted = scene.naming.is_numeric and len(rows) > 0
        self.plot.setVisible(is_plotted)
        self.table.setVisible(not is_plotted)
        if is_plotted:
            self.note.setText(self.plot.show_rows(scene, rows))
        elif len(rows):
            cells = scene.frame.y[rows] * len(names) + scene.frame.predicted[rows]
            counts = np.bincount(cells, minlength=len(names) ** 2).reshape(len(names), -1)
            self._show(names, counts, _note(names, counts))
        else:
            self._show(
                [], np.empty((0, 0), int), "There are no test rows. Choose the reference cases instead."
            )

    def _show(self, names: list[str], counts: Ints, note: str) -> None:
        if names != self._model.names:
            self._model.beginResetModel()
            self._model.names, self._model.counts = names, counts
            self._model.endResetModel()
        self._model.counts = counts
        self.note.setText(note)
        self._fit()
        self.table.viewport().update()

    def _fit(self) -> None:
        """Cells share the room, but never get too small for their numbers."""
        names, metrics = self._model.names, self.fontMetrics()
        count, longest = max(len(names), 1), max(map(metrics.horizontalAdvance, names), default=0)
        left = min(longest + px(30), self.width() // 4)
        narrowest = max(
            metrics.horizontalAdvance(str(self.counts.sum(axis=1).max(initial=10))) + 2, min(longest, px(48))
        )
        across, down = self.table.horizontalHeader(), self.table.verticalHeader()
        down.setFixedWidth(left)
        across.setFixedHeight(px(19))
        across.setDefaultSectionSize(max(narrowest, min((self.width() - left - 10) // count, px(150))))
        down.setDefaultSectionSize(max(px(16), min((self.height() - px(42)) // count, px(34))))

    def _select(self, index: QModelIndex) -> None:
        if self._scene and index.isValid():
            rows, frame = self._rows(self._scene), self._scene.frame
            in_cell = (frame.y[rows] == index.row()) & (frame.predicted[rows] == index.column())
            self._viewing.select(Selection.of(rows[in_cell]))


def _note(names: list[str], counts: Ints) -> str:
    mistakes = counts * (1 - np.eye(len(names), dtype=int))
    if len(names) <= _MOST_CLASSES_AT_A_GLANCE or not mistakes.any():
        return "True class (rows) against predicted class (columns). Click a cell to select its rows."
    worst = np.unravel_index(np.argsort(-mistakes, axis=None, kind="stable")[:_LISTED_MISTAKES], counts.shape)
    pairs = [
        f"{names[a]} as {names[b]} ({mistakes[a, b]})" for a, b in zip(*worst, strict=True) if mistakes[a, b]
    ]
    return f"Rows are true classes. Most often mistaken: {', '.join(pairs)}."
