"""A bar for each class, in its colour: votes, probabilities or counts."""

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QSizePolicy

from casesculpt.scenes.shapes import PLAIN_BAR
from casesculpt.scenes.spoken import read_out
from casesculpt_app import engine
from casesculpt_app.widgets.marks import stamp
from casesculpt_app.widgets.painted import RIGHT, Painted, write
from casesculpt_app.widgets.theme import faded, px, theme

_LINE = 19


class SupportBars(Painted):
    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.supports: list[engine.Support] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(px(100), px(_LINE) * len(self.supports))

    def show_supports(self, supports: "list[engine.Support]") -> None:
        is_resized, self.supports = len(supports) != len(self.supports), supports
        if is_resized:
            self.updateGeometry()
        self.update()

    def in_words(self) -> str:
        return read_out([f"{each.name}: {each.text}" for each in self.supports])

    def draw(self, painter: QPainter) -> None:
        for place, (code, name, length, text) in enumerate(self.supports):
            box = QRectF(0, place * px(_LINE), self.width() - 4, px(_LINE) - 2)
            painter.fillRect(box, faded(theme().muted, 0.08))
            filled = box.adjusted(0, 0, -box.width() * (1 - min(max(length, 0), 1)), 0)
            if code == PLAIN_BAR:
                painter.fillRect(filled, faded(theme().accent, 0.3))
            else:
                painter.fillRect(filled, faded(theme().class_colour(code), 0.42))
                stamp(painter, QPointF(px(10), box.center().y()), "kept", code, px(8))
            room = painter.fontMetrics().horizontalAdvance(text) + px(10)
            write(painter, box.adjusted(px(6 if code == PLAIN_BAR else 20), 0, -room, 0), name)
            write(painter, box.adjusted(0, 0, -px(4), 0), text, align=RIGHT)

    def describe(self, position: QPointF) -> str:
        shown = self.supports[int(position.y() // px(_LINE)) :][:1]
        return "".join(f"{each.name}: {each.text}" for each in shown)
