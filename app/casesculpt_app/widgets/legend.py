"""Marks with their names, flowing over as many lines as they need."""

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QFontMetrics, QLinearGradient, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from casesculpt.scenes.shapes import LegendEntry, legend_in_words
from casesculpt_app.widgets.marks import stamp
from casesculpt_app.widgets.painted import Painted, write
from casesculpt_app.widgets.theme import font, px, theme

_SCALE = 300


class Legend(Painted):
    """When the lines run out it drops the details, then shortens the names, then says how many are left."""

    def __init__(self, title: str, most_lines: int = 2) -> None:
        super().__init__(title)
        self.entries: list[LegendEntry] = []
        self._most_lines, self._lines, self._with_details = most_lines, 1, True
        self._boxes: list[QRectF] = []
        self._name_widths: list[int] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(px(200), px(19) * self._lines)

    def set_most_lines(self, lines: int) -> None:
        if lines != self._most_lines:
            self._most_lines = lines
            self.restyle()

    def show_entries(self, entries: list[LegendEntry]) -> None:
        if entries == self.entries:
            return
        same_room = [(e.name, e.widest_detail, e.ticks) for e in entries] == [
            (e.name, e.widest_detail, e.ticks) for e in self.entries
        ]
        self.entries = entries
        if same_room:
            self.update()
        else:
            self.restyle()

    def restyle(self) -> None:
        metrics = QFontMetrics(font(11.5))
        for self._with_details, longest in ((True, 170), (True, 90), (False, 170), (False, 70)):
            self._name_widths = [
                min(metrics.horizontalAdvance(e.name) + 1, px(longest)) for e in self.entries
            ]
            self._boxes, x, line = [], 0.0, 0
            for entry, width in zip(self.entries, self._name_widths, strict=True):
                detail = self._with_details and (entry.widest_detail or entry.detail)
                width += px(19) + (metrics.horizontalAdvance(detail) + px(9) if detail else 0)
                if entry.ticks:
                    width = max(min(width + px(_SCALE), self.width()), width + px(60))
                if x and x + width > self.width():
                    x, line = 0, line + 1
                self._boxes.append(QRectF(x, line * px(19), width, px(19)))
                x += width + px(12)
            if line < self._most_lines:
                break
        if line >= self._most_lines:
            room = QRectF(0, 0, self.width() - px(70), px(19) * self._most_lines)
            self._boxes = [
                b
                for b in self._boxes
                if b.bottom() < room.bottom() or room.contains(b.center() + QPointF(b.width() / 2, 0))
            ]
        if (lines := min(line + 1, self._most_lines)) != self._lines:
            self._lines = lines
            QTimer.singleShot(0, self, self.updateGeometry)  # A layout ignores requests made while it works.
        super().restyle()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.restyle()

    def in_words(self) -> str:
        return legend_in_words(self.entries)

    def draw(self, painter: QPainter) -> None:
        for entry, box, width in zip(self.entries, self._boxes, self._name_widths, strict=False):
            if entry.ticks:
                write(painter, QRectF(box.left(), box.top(), width, box.height()), entry.name)
                _draw_scale(painter, box.adjusted(width + px(8), 0, 0, 0), entry.ticks)
                continue
            _draw_sign(painter, QPointF(box.left() + px(8), box.center().y()), entry)
            text = box.adjusted(px(19), 0, 0, 0)
            colour = theme().ink if entry.style == "kept" and entry.code >= 0 else theme().muted
            write(painter, QRectF(text.left(), text.top(), width, text.height()), entry.name, colour)
            if self._with_details and entry.detail:
                detail = f"· {entry.detail}" if entry.code >= 0 and entry.style == "kept" else entry.detail
                write(painter, text.adjusted(width + px(4), 0, px(11), 0), detail, theme().muted)
        if self._boxes and (hidden := len(self.entries) - len(self._boxes)):
            last = self._boxes[-1]
            after = QRectF(last.right() + px(8), last.top(), px(62), last.height())
            write(painter, after, f"+{hidden} more", theme().muted)

    def describe(self, position: QPointF) -> str:
        pairs = zip(self.entries, self._boxes, strict=False)
        return next((entry.hint for entry, box in pairs if box.contains(position)), "")


def _draw_scale(painter: QPainter, box: QRectF, ticks: tuple[tuple[float, str], ...]) -> None:
    t, bar = theme(), QRectF(box.left(), box.top() + 1, box.width(), px(7))
    ramp, free = QLinearGradient(bar.topLeft(), bar.topRight()), box.left() - px(6)
    for at, colour in enumerate(t.shades):
        ramp.setColorAt(at / (len(t.shades) - 1), QColor(colour))
    painter.fillRect(bar, ramp)
    painter.save()
    painter.setFont(font(10))
    for place, text in ticks:
        x, width = bar.left() + place * bar.width(), painter.fontMetrics().horizontalAdvance(text) + 1
        painter.fillRect(QRectF(round(x), bar.top(), 1, bar.height()), QColor(t.surface))
        if (left := min(x - width / 2, box.right() - width)) >= free:
            write(painter, QRectF(left, bar.bottom(), width, box.bottom() - bar.bottom() + 1), text, t.muted)
            free = left + width + px(5)
    painter.restore()


def _draw_sign(painter: QPainter, at: QPointF, entry: LegendEntry) -> None:
    if entry.style in ("help", "harm", "ink"):
        style = Qt.PenStyle.DashLine if entry.style == "harm" else Qt.PenStyle.SolidLine
        painter.setPen(QPen(QColor(getattr(theme(), entry.style)), 1.8, style))
        painter.drawLine(QLineF(at - QPointF(px(7), 0), at + QPointF(px(7), 0)))
    elif entry.style == "dotted":
        painter.setPen(QPen(QColor(theme().muted), 1.5, Qt.PenStyle.DotLine))
        painter.drawLine(QLineF(at - QPointF(px(7), 0), at + QPointF(px(7), 0)))
    elif entry.style == "stripes":
        painter.setPen(QPen(QColor(theme().muted), 1.3))
        for shift in (-4, 0, 4):
            painter.drawLine(QLineF(at + QPointF(px(shift - 2), px(4)), at + QPointF(px(shift + 2), -px(4))))
    elif entry.style:
        is_large = entry.style in ("next", "lit", "flip", "pinned", "rival")
        stamp(painter, at, entry.style, entry.code, px(12 if is_large else 9))
