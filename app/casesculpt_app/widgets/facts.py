"""Names beside their values, painted so that a thousand columns cost no more than ten."""

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QSizePolicy

from casesculpt.scenes.spoken import read_out
from casesculpt_app.widgets.marks import stamp
from casesculpt_app.widgets.painted import CUT_MIDDLE, RIGHT, Painted, write
from casesculpt_app.widgets.theme import px, theme


class Facts(Painted):
    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.facts: list[tuple[str, str]] = []
        self._codes: list[int] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(px(150), px(18) * len(self.facts))

    def show_facts(self, facts: list[tuple[str, str]], codes: list[int] | None = None) -> None:
        """With `codes`, each name is a class, and gets its mark."""
        resized, self.facts, self._codes = len(facts) != len(self.facts), facts, codes or []
        if resized:
            self.restyle()
        else:
            self.update()

    def in_words(self) -> str:
        return read_out([": ".join(fact) for fact in self.facts])

    def draw(self, painter: QPainter) -> None:
        height, width, left = px(18), self.width() - 4, px(20) if self._codes else 0
        seen = self.in_sight(painter)
        for place in range(max(0, seen.top() // height), min(len(self.facts), seen.bottom() // height + 1)):
            (name, value), top = self.facts[place], place * height
            if self._codes:
                stamp(painter, QPointF(px(10), top + height / 2), "kept", self._codes[place], px(8))
            split = width - min(painter.fontMetrics().horizontalAdvance(value) + 2, 0.6 * width)
            ink = theme().ink if self._codes else theme().muted
            write(painter, QRectF(left, top, split - left - 8, height), name, ink)
            write(painter, QRectF(split, top, width - split, height), value, align=RIGHT, cut=CUT_MIDDLE)

    def describe(self, position: QPointF) -> str:
        place = int(position.y() // px(18))
        return ": ".join(self.facts[place]) if 0 <= place < len(self.facts) else ""
