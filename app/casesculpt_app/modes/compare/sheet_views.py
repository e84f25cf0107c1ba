"""A table of results as rows, and Figure 2's as a shaded matrix."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QIcon, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QAbstractItemView, QStyle, QStyledItemDelegate

from casesculpt.arrays import Floats
from casesculpt.scenes.spoken import read_out
from casesculpt_app import engine
from casesculpt_app.widgets.painted import CENTRE, RIGHT, Painted, write
from casesculpt_app.widgets.tables import RowTable, TableColumn
from casesculpt_app.widgets.theme import faded, font, px, theme

_SIGNIFICANCE = 0.05


class _Cells(QStyledItemDelegate):
    """Tints the rows that stand out, and lines the text up with the headings."""

    def __init__(self, table: "SheetTable") -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        row, t = self._table.row_at(index), theme()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(t.selection))
        elif row and row.stands_out:
            painter.fillRect(option.rect, QColor(t.window if not t.dark else t.raised))
        option.font.setWeight(font(bold=bool(row and row.stands_out)).weight())
        option.rect = option.rect.adjusted(5, 0, -5, 0)
        super().paint(painter, option, index)


class SheetTable(RowTable):
    opened = Signal(object)
    """The `Cell` that the clicked row stands for."""

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.sheet: engine.Sheet | None = None
        self.needed_width = 0
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.setItemDelegate(_Cells(self))
        self.clicked.connect(self._open)

    def row_at(self, index: QModelIndex) -> "engine.Row | None":
        return self.sheet.rows[self.rows[index.row()]] if self.sheet and index.isValid() else None

    def show_sheet(self, sheet: "engine.Sheet", mark: Callable[[int], QIcon | None] | None = None) -> None:
        """`mark` gives each row a mark in its first column."""

        def shown(column: "engine.SheetColumn") -> TableColumn:
            values = [row.values[column.key] for row in sheet.rows]
            return TableColumn(
                column.title, lambda row: column.spell(values[row]), lambda: np.array(values),
                column.kind != "text", hint=column.hint,
            )  # fmt: skip

        self.sheet, (first, *others) = sheet, map(shown, sheet.columns)
        self.show_table([replace(first, icon=mark), *others], np.arange(len(sheet.rows)))
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Each column as wide as its text, with what room is left shared out."""
        if not (sheet := getattr(self, "sheet", None)):
            return
        cells, titles, widths = QFontMetrics(font(bold=True)), QFontMetrics(font(11.5, bold=True)), []
        for column, shown in zip(sheet.columns, self._model.columns, strict=False):
            rows = range(0, len(sheet.rows), 1 if column.kind == "text" else 1 + len(sheet.rows) // 50)
            widest = max(map(cells.horizontalAdvance, set(map(shown.text, rows))), default=0)
            widest = min(widest, px(240)) + (px(24) if shown.icon else 0)
            widths.append(max(widest + 28, titles.horizontalAdvance(column.title) + 18))
        self.needed_width = sum(widths) + 12  # With room for a scroll bar.
        spare = min(px(50), max(0, self.viewport().width() - sum(widths)) // max(len(widths), 1))
        for place, width in enumerate(widths):
            self.setColumnWidth(place, width + spare)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter:
            self._open(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _open(self, index: QModelIndex) -> None:
        if (row := self.row_at(index)) and row.cell:
            self.opened.emit(row.cell)


class Matrix(Painted):
    """`values[i, j]` is the accuracy when `names[i]` selects and `names[j]` predicts."""

    opened = Signal(object)

    def __init__(self) -> None:
        super().__init__("Select with one predictor, predict with another")
        self.names: list[str] = []
        self.values: Floats = np.empty((0, 0))
        self._p: Floats = self.values
        self._sheet: engine.Sheet | None = None

    def show_sheets(self, accuracies: "engine.Sheet", tests: "engine.Sheet") -> None:
        self._sheet, self.names = accuracies, [column.title for column in accuracies.columns[1:]]
        self.values, self._p = accuracies.figures, tests.figures
        self.update()

    def forget(self) -> None:
        self.names, self.values = [], np.empty((0, 0))

    def cell_rect(self, row: int, column: int) -> QRectF:
        count, top = len(self.names), px(56)
        left = max(map(QFontMetrics(font(13)).horizontalAdvance, [*self.names, "Selected with"])) + px(16)
        width = min(px(190), (self.width() - left) / count)
        height = min(px(120), (self.height() - top - px(28)) / count)
        x = max(left, (self.width() - count * width) / 2)
        y = top + max(0, self.height() - top - px(28) - count * height) / 3
        return QRectF(x + column * width, y + row * height, width, height)

    def in_words(self) -> str:
        return read_out([self._reading(*place) for place in np.argwhere(~np.isnan(self.values)).tolist()])

    def draw(self, painter: QPainter) -> None:
        if not self.names:
            return
        t, last = theme(), len(self.names) - 1
        whole, known = (
            self.cell_rect(0, 0).united(self.cell_rect(last, last)),
            self.values[~np.isnan(self.values)],
        )
        low, high = (known.min(), known.max()) if len(known) else (0, 1)
        painter.setFont(font(11.5, bold=True))
        above = QRectF(whole.left(), whole.top() - px(54), whole.width(), px(18))
        write(painter, above, "Predicted with", t.muted, CENTRE)
        beside = QRectF(0, whole.top() - px(24), whole.left() - px(10), px(22))
        write(painter, beside, "Selected with", t.muted, RIGHT)
        painter.setFont(font(11.5))
        key = "Outlined: the same predictor does both.   * Differs from its column's outline (p < 0.05)."
        half = min(whole.center().x(), self.width() - whole.center().x())
        below = QRectF(whole.center().x() - half, whole.bottom() + px(6), 2 * half, px(20))
        write(painter, below, key, t.muted, CENTRE)
        for place, name in enumerate(self.names):
            box = self.cell_rect(place, place)
            painter.setFont(font(13))
            write(painter, QRectF(0, box.top(), whole.left() - px(10), box.height()), name, align=RIGHT)
            painter.setFont(font(13 if box.width() > px(115) else 11))
            heading = QRectF(box.left() + 2, whole.top() - px(38), box.width() - 4, px(35))
            painter.drawText(heading, CENTRE | Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap, name)
        for (row, column), value in np.ndenumerate(self.values):
            box = self.cell_rect(row, column).adjusted(2, 2, -2, -2)
            strength = 0 if math.isnan(value) else 0.06 + 0.46 * (value - low) / max(high - low, 0.05)
            painter.setPen(QPen(QColor(t.ink), 1.6) if row == column else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(faded(t.accent, float(strength)) if strength else QColor(t.window))
            painter.drawRoundedRect(box, 6, 6)
            painter.setFont(
                font(17 if box.width() > px(110) and box.height() > px(40) else 13, row == column)
            )
            star = "*" if self._p[row, column] < _SIGNIFICANCE else ""
            text = "–" if math.isnan(value) else f"{value:.1%}{star}"
            write(painter, box, text, align=CENTRE)

    def describe(self, position: QPointF) -> str:
        if (place := self._place_at(position)) is None or math.isnan(self.values[place]):
            return ""
        chooser, user = (self.names[side] for side in place)
        test = (
            ""
            if math.isnan(self._p[place])
            else f" Against those selected for {user}: p = {self._p[place]:.2g}."
        )
        return f"{self._reading(*place)}.{test}\nClick to open a typical {chooser} run in Compress."

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        place = self._place_at(event.position()) if event.button() == Qt.MouseButton.LeftButton else None
        if place and self._sheet and (cell := self._sheet.rows[place[0]].cell):
            self.opened.emit(cell)

    def _reading(self, chooser: int, user: int) -> str:
        share = self.values[chooser, user]
        return f"{self.names[user]} gets {share:.1%} with the cases selected for {self.names[chooser]}"

    def _place_at(self, position: QPointF) -> tuple[int, int] | None:
        places = ((row, column) for row, column in np.ndindex(self.values.shape))
        return next((place for place in places if self.cell_rect(*place).contains(position)), None)
