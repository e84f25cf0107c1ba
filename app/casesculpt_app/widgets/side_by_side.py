"""A case beside its neighbours, feature by feature, with what differs marked."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter
from PySide6.QtWidgets import QSizePolicy

from casesculpt.scenes.spoken import read_out, sentences
from casesculpt_app import engine
from casesculpt_app.widgets.exhibits import SideBySideExhibits
from casesculpt_app.widgets.marks import is_on_screen, stamp
from casesculpt_app.widgets.painted import Painted, cut_for, write, write_name
from casesculpt_app.widgets.theme import font, px, theme

_LINE, _HEAD, _COLUMN = 17, 32, 72


class SideBySideTable(Painted):
    """Shows the first few columns of the data until its last line is clicked. A heading selects its case."""

    chosen = Signal(int)

    def __init__(self, title: str, few: int = 4, unfolds: bool = True) -> None:
        super().__init__(title)
        self.table: engine.SideBySide | None = None
        self.few, self.is_whole, self._unfolds = few, False, unfolds
        self.exhibits = SideBySideExhibits(f"{title}, as they are", steady=not unfolds)
        """To go above the table."""
        self.exhibits.chosen.connect(self.chosen)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    @property
    def lines(self) -> int:
        total = len(self.table.columns) if self.table else 0
        return total if self.is_whole else min(total, self.few)

    @property
    def cases(self) -> int:
        """As many as there is room for."""
        return min(len(self.table.rows), max(2, (self.width() - px(104)) // px(_COLUMN))) if self.table else 0

    def sizeHint(self) -> QSize:
        return QSize(px(150), px(_HEAD) + px(_LINE) * (self.lines + 1) if self.table else 0)

    def show_table(self, table: "engine.SideBySide | None") -> None:
        self.exhibits.show_table(table)
        height, self.table = self.sizeHint().height(), table if table and table.columns else None
        if height != self.sizeHint().height():
            self.updateGeometry()
        self.update()

    def box(self, case: int, line: int) -> QRectF:
        """Line −1 is the heading, and case −1 the features' names."""
        width = min((self.width() - px(100)) / self.cases, px(150))
        left = min(self.width() - width * self.cases, px(190))
        top, height = (0, px(_HEAD)) if line < 0 else (px(_HEAD) + line * px(_LINE), px(_LINE))
        return QRectF(0, top, left, height) if case < 0 else QRectF(left + case * width, top, width, height)

    def in_words(self) -> str:
        if (table := self.table) is None:
            return ""
        naming, rows = table.naming, table.rows[: self.cases]
        cells = [
            f"{column.name}: {', '.join(naming.cell(row, column) or 'unknown' for row in rows)}"
            for column in table.columns[: self.lines]
        ]
        return sentences(read_out(table.called()[: self.cases]), read_out(cells))

    def draw(self, painter: QPainter) -> None:
        if (table := self.table) is None:
            return
        t, seen, any_differs = theme(), self.in_sight(painter), False
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(t.surface if table.are_equals else t.selection))
        painter.drawRoundedRect(self.box(0, -1).adjusted(0, 0, -2, px(_LINE) * self.lines), 4, 4)
        first, fonts = max((seen.top() - px(_HEAD)) // px(_LINE), 0), (font(11.5), font(11.5, bold=True))
        names, *boxes = (self.box(case, 0) for case in range(-1, self.cases))
        for line in range(first, min(self.lines, seen.bottom() // px(_LINE) + 1)):
            down = line * px(_LINE)
            write_name(painter, names.adjusted(0, down, -4, down), table.columns[line].name)
            for box, text, differs in zip(
                boxes, table.cells(line), table.differs(line).tolist(), strict=False
            ):
                if differs:
                    painter.fillRect(box.adjusted(0, down + 1, -2, down - 1), QColor(t.warning_fill))
                    painter.setFont(fonts[True])
                write(
                    painter, box.adjusted(px(5), down, -4, down), text or "–", t.warning if differs else t.ink
                )
                if differs:
                    painter.setFont(fonts[False])
                    any_differs = True
        for box, row, code in zip(boxes, table.rows, table.codes, strict=False):
            box, name = box.adjusted(px(5), -px(18), -3, -px(_LINE)), table.naming.tag(row)
            stamp(painter, QPointF(box.left() + px(4), box.center().y()), "kept", int(code), px(8))
            write(painter, box.adjusted(px(12), 0, 0, 0), name, cut=cut_for(name))
        painter.setFont(font(10))
        for case, title in enumerate(table.titles[: self.cases]):
            write(painter, self.box(case, -1).adjusted(px(5), 0, 0, px(16 - _HEAD)), title, t.muted)
        foot = QRectF(0, px(_HEAD) + px(_LINE) * self.lines, self.width() - 4, px(_LINE))
        if len(table.columns) > self.few and self._unfolds and is_on_screen(painter):
            write(
                painter,
                foot,
                "Fewer columns" if self.is_whole else f"All {len(table.columns):,} columns",
                t.accent,
            )
        if any_differs:
            write(painter, foot, "amber: clearly different", t.warning, Qt.AlignmentFlag.AlignRight)

    def describe(self, position: QPointF) -> str:
        case, line = self._cell_at(position)
        if (table := self.table) is None or line >= self.lines:
            return ""
        if line < 0:
            return "" if case < 0 else table.naming.both(table.rows[case], table.y[case])
        column = table.columns[line]
        if column.role == "class" and case >= 0:
            return f"{column.name}: {table.naming.target.word(table.y[case])}"
        return (
            column.name
            if case < 0
            else f"{column.name}: {table.naming.sources.cell(table.rows[case], column.index)}"
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        case, line = self._cell_at(event.position())
        if self.table and line >= self.lines:
            self.is_whole = self._unfolds and not self.is_whole
            self.restyle()
        elif self.table and case > 0:
            self.chosen.emit(self.table.rows[case])

    def _cell_at(self, position: QPointF) -> tuple[int, int]:
        case = sum(self.box(case, 0).left() <= position.x() for case in range(self.cases)) - 1
        return case, max(int((position.y() - px(_HEAD)) // px(_LINE)), -1)
