"""A case and its neighbours as what they are: texts one under another, or pictures in a row."""

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from casesculpt.scenes.spoken import read_out
from casesculpt_app import engine
from casesculpt_app.widgets.marks import stamp
from casesculpt_app.widgets.painted import CENTRE, WRAPPED, Painted, write, write_lines
from casesculpt_app.widgets.theme import font, px, theme
from casesculpt_app.widgets.thumbnails import draw_thumbnail

_CAPTION, _PADDING, _PICTURE, _SMALL_PICTURE, _NEIGHBOUR_LINES = 15, 4, 84, 48, 2


class SideBySideExhibits(Painted):
    """The first case's text is whole. A `steady` view keeps one height instead, for a stream at speed."""

    chosen = Signal(int)

    def __init__(self, title: str, steady: bool = False) -> None:
        super().__init__(title)
        self.table: engine.SideBySide | None = None
        self.boxes: list[QRectF] = []
        self._steady = steady
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.hide()

    def show_table(self, table: "engine.SideBySide | None") -> None:
        self.table = table if table and table.naming.exhibits.kind else None
        self.setVisible(self.table is not None)
        self.restyle()

    def restyle(self) -> None:
        height, self.boxes = self.sizeHint().height(), self._laid_out(self.table) if self.table else []
        if height != self.sizeHint().height():
            self.updateGeometry()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.restyle()

    def sizeHint(self) -> QSize:
        return QSize(px(150), round(self.boxes[-1].bottom()) if self.boxes else 0)

    def _laid_out(self, table: "engine.SideBySide") -> list[QRectF]:
        exhibits, width, count = (
            table.naming.exhibits,
            max(self.width(), px(100)),
            2 if self._steady else len(table.rows),
        )
        if exhibits.kind == "picture":
            pitch = min(width / max(count, 2), px(130))
            side = min(pitch - 2 * px(_PADDING), px(_SMALL_PICTURE if self._steady else _PICTURE))
            return [
                QRectF(at * pitch, 0, pitch, side + 2 * px(_CAPTION) + px(_PADDING)) for at in range(count)
            ]
        metrics, boxes, top = QFontMetrics(font(11.5)), [], 0
        for at in range(count):
            lines = _NEIGHBOUR_LINES * metrics.lineSpacing()
            if not self._steady:
                text = exhibits.line(table.rows[at], 400) if at else exhibits.text(table.rows[at])
                whole = metrics.boundingRect(
                    QRect(0, 0, width - 2 * px(_PADDING) - 2, 0), WRAPPED, text
                ).height()
                lines = min(lines, whole) if at else whole
            boxes.append(QRectF(0, top, width - 2, px(_CAPTION) + lines + px(_PADDING)))
            top = round(boxes[-1].bottom()) + 1
        return boxes

    def in_words(self) -> str:
        return read_out(self.table.called()[: len(self.boxes)]) if self.table else ""

    def draw(self, painter: QPainter) -> None:
        if (table := self.table) is None:
            return
        t, exhibits, pad, caption = theme(), table.naming.exhibits, px(_PADDING), px(_CAPTION)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(t.surface if table.are_equals else t.selection))
        painter.drawRoundedRect(self.boxes[0], 4, 4)
        for at, (box, row, code) in enumerate(zip(self.boxes, table.rows, table.codes, strict=False)):
            inside, kind = box.adjusted(pad, caption, -pad, -pad), table.naming.kind(table.y[at])
            head = QRectF(inside.left(), box.top(), inside.width(), caption)
            painter.setFont(font(10))
            if exhibits.kind == "picture":
                side = inside.height() - caption
                write(painter, head, table.titles[at], t.muted, CENTRE)
                draw_thumbnail(
                    painter,
                    QRectF(round(inside.center().x() - side / 2), inside.top(), side, side),
                    exhibits,
                    row,
                    code,
                )
                painter.setFont(font(11))
                write(painter, head.translated(0, caption + side + 1), kind, align=CENTRE)
                continue
            stamp(painter, QPointF(head.left() + px(4), head.center().y()), "kept", int(code), px(8))
            write(
                painter,
                head.adjusted(px(13), 0, 0, 0),
                " · ".join(filter(None, [table.titles[at], kind])),
                t.muted,
            )
            painter.setFont(font(11.5))
            if at or self._steady:
                write_lines(painter, inside, exhibits.line(row, 400))
            else:
                painter.setPen(QColor(t.ink))
                painter.drawText(inside, WRAPPED | Qt.TextFlag.TextDontClip, exhibits.text(row))

    def describe(self, position: QPointF) -> str:
        at, table = self._case_at(position), self.table
        return "" if at is None or table is None else table.naming.told(table.rows[at], table.y[at])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.table and (at := self._case_at(event.position())):
            self.chosen.emit(self.table.rows[at])

    def _case_at(self, position: QPointF) -> int | None:
        boxes = self.boxes[: len(self.table.rows) if self.table else 0]
        return next((at for at, box in enumerate(boxes) if box.contains(position)), None)
