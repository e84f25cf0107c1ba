"""Tables over plain columns. Cells are made only when they come into sight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from casesculpt.arrays import Array, Ints
from casesculpt.scenes.shapes import looks
from casesculpt_app import engine
from casesculpt_app.widgets.controls import tip
from casesculpt_app.widgets.layouts import having
from casesculpt_app.widgets.marks import mark_icon
from casesculpt_app.widgets.painted import CUT_MIDDLE
from casesculpt_app.widgets.theme import appearance, px

_Role = Qt.ItemDataRole
_MOST_RANGES = 300


@dataclass(frozen=True, eq=False)
class TableColumn:
    """The functions go by row id. `keys` gives every row's sort key; `icon` puts a mark in the cell."""

    title: str
    text: Callable[[int], str]
    keys: Callable[[], Array] | None = None
    numeric: bool = False
    icon: Callable[[int], QIcon | None] | None = None
    hint: str = ""


def outcome_column(title: str, target: "engine.Target", y: Array, sorts: bool = True) -> TableColumn:
    def icon(row: int) -> QIcon | None:
        return mark_icon(code) if (code := int(looks(target, y[row]))) >= 0 else None

    return TableColumn(title, lambda row: target.rough(y[row]), (lambda: y) if sorts else None, icon=icon)


class _Model(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.columns: Sequence[TableColumn] = ()
        self.rows: Ints = np.empty(0, int)

    def rowCount(self, parent: Any = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and section < len(self.columns):
            column = self.columns[section]
            if role == _Role.TextAlignmentRole:
                return _alignment(column)
            return {_Role.DisplayRole: column.title, _Role.ToolTipRole: tip(column.hint or column.title)}.get(
                role
            )  # type: ignore[call-overload]
        return None

    def data(self, index: Any, role: int = _Role.DisplayRole) -> Any:
        column = self.columns[index.column()]
        if role == _Role.DisplayRole:
            return column.text(int(self.rows[index.row()]))
        if role == _Role.TextAlignmentRole:
            return _alignment(column)
        if role == _Role.DecorationRole and column.icon:
            return column.icon(int(self.rows[index.row()]))
        return None


def _alignment(column: TableColumn) -> Qt.AlignmentFlag:
    return (
        Qt.AlignmentFlag.AlignRight if column.numeric else Qt.AlignmentFlag.AlignLeft
    ) | Qt.AlignmentFlag.AlignVCenter


class RowTable(QTableView):
    chosen = Signal(object)
    """The ids of the rows that the user selected."""

    def __init__(self, title: str, fills: bool = False) -> None:
        """If it `fills`, the first column takes what room the others leave."""
        super().__init__()
        self._fills = fills
        having(self, accessibleName=title, showGrid=False, wordWrap=False, tabKeyNavigation=False)
        self._model, self._unsorted = _Model(self), np.empty(0, int)
        self.selected, self._quiet = frozenset[int](), False
        self.setModel(self._model)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTextElideMode(CUT_MIDDLE)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._arrange)
        appearance().changed.connect(self._restyle)
        self._restyle()

    @property
    def rows(self) -> Ints:
        return self._model.rows

    def show_table(self, columns: Sequence[TableColumn], rows: Ints) -> None:
        is_new = [column.title for column in columns] != [column.title for column in self._model.columns]
        self._unsorted = rows
        if is_new:
            self._model.beginResetModel()
            self._model.columns, self._model.rows = columns, rows[:0]
            self._model.endResetModel()
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self._model.columns = columns
        self._arrange()
        if is_new:
            self._fit_columns()

    def show_selection(self, selected: frozenset[int]) -> None:
        if selected != self.selected:
            self.selected = selected
            self._mark(reveal=True)

    def keyboardSearch(self, search: str) -> None:
        """None: a stray letter would move the selection, after reading every row."""

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._quiet:
            spans = [self.rows[span.top() : span.bottom() + 1] for span in self.selectionModel().selection()]  # type: ignore[attr-defined]
            self.selected = frozenset(np.concatenate([self.rows[:0], *spans]).tolist())
            self.chosen.emit(self.selected)

    def _arrange(self) -> None:
        header, rows, columns = self.horizontalHeader(), self._unsorted, self._model.columns
        section = header.sortIndicatorSection()
        if 0 <= section < len(columns) and (keys_of := columns[section].keys):
            keys = keys_of()[rows]
            order = keys.argsort(kind="stable")
            if header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder:
                present = len(keys) - int((keys != keys).sum())  # Empty cells stay at the bottom.
                order = np.concatenate([order[:present][::-1], order[present:]])
            rows = rows[order]
        if len(rows) != len(self.rows):
            self._model.beginResetModel()
            self._model.rows = rows
            self._model.endResetModel()
            self._mark()
        elif not np.array_equal(rows, self.rows):
            self._model.rows = rows
            self._mark()
        self.viewport().update()

    def _mark(self, reveal: bool = False) -> None:
        places, selection = np.flatnonzero(np.isin(self.rows, list(self.selected))), QItemSelection()
        for span in np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)[
            : _MOST_RANGES if len(places) else 0
        ]:
            selection.select(self._index(span[0]), self._index(span[-1], len(self._model.columns) - 1))
        self._quiet = True
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._quiet = False
        if reveal and len(places):
            self.scrollTo(self._index(places[0], max(self.columnAt(0), 0)))

    def _index(self, place: int, column: int = 0) -> QModelIndex:
        return self._model.index(int(place), column)

    def _fit_columns(self) -> None:
        metrics, sample = self.fontMetrics(), self.rows[:: 1 + len(self.rows) // 12].tolist()
        for place, column in enumerate(self._model.columns[:60]):
            widest = max(
                metrics.horizontalAdvance(text) for text in [column.title, *map(column.text, sample)]
            )
            self.setColumnWidth(
                place,
                min(px(140 if self._fills else 220), max(px(44), widest) + px(54 if column.icon else 32)),
            )

        if self._fills and self._model.columns:
            self.horizontalHeader().setMinimumSectionSize(px(60))
            self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def _restyle(self) -> None:
        self.verticalHeader().setMinimumSectionSize(px(16))
        self.verticalHeader().setDefaultSectionSize(px(22))
        self._fit_columns()
