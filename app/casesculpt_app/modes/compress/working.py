"""Show the working: votes or energies, gap, loss, influence and competence, for one case."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QFrame, QSizePolicy

from casesculpt.arrays import Floats
from casesculpt.words import figure
from casesculpt_app import engine
from casesculpt_app.widgets.controls import label, tip
from casesculpt_app.widgets.layouts import Part, column, row
from casesculpt_app.widgets.painted import RIGHT, Painted, write
from casesculpt_app.widgets.supports import SupportBars
from casesculpt_app.widgets.theme import faded, font, px, theme

_STAGES = 5


class LossCurve(Painted):
    """The loss against the gap, with the reference case's place on it with the case and without."""

    def __init__(self) -> None:
        super().__init__("The loss against the gap")
        self.curve: Floats = np.zeros((2, 0))
        self.points: Floats = np.zeros((2, 2))
        self.sides, self.is_lopsided = ("", ""), True
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(px(150), px(72))

    def in_words(self) -> str:
        if not self.curve.size:
            return ""
        with_it, without = map(figure, self.points[1])
        return f"The loss is {with_it} with the case, and {without} without it."

    def draw(self, painter: QPainter) -> None:
        if not self.curve.size:
            return
        t, area = theme(), QRectF(self.rect()).adjusted(6, px(14), -10, -px(16))
        low, reach = self.curve.min(axis=1), np.ptp(self.curve, axis=1) + 1e-300

        def placed(points: Floats) -> Floats:
            across, up = (points - low[:, None]) / reach[:, None]
            return np.array([area.left() + area.width() * across, area.bottom() - area.height() * up])

        zero = placed(np.zeros((2, 1)))[0, 0]
        if self.is_lopsided:
            painter.fillRect(
                QRectF(zero, area.top(), area.right() - zero, area.height()), faded(t.harm, 0.08)
            )
        painter.setPen(QColor(t.line))
        painter.drawLine(QLineF(area.bottomLeft(), area.bottomRight()))
        painter.strokePath(pg.arrayToQPath(*placed(self.curve)), QPen(QColor(t.muted), 1.5))
        painter.setFont(font(10))
        below = QRectF(area.left(), area.bottom() + 2, area.width(), px(14))
        write(painter, below, self.sides[0], t.muted)
        write(painter, below, self.sides[1], t.muted, RIGHT)
        is_with_on_the_left = self.points[0, 0] <= self.points[0, 1]
        for (x, y), name, is_with in zip(
            placed(self.points).T, ("with it", "without"), (True, False), strict=True
        ):
            painter.setPen(QPen(QColor(t.ink), 1.4))
            painter.setBrush(QColor(t.ink if is_with else t.surface))
            painter.drawEllipse(QPointF(x, y), px(3.5), px(3.5))
            width = painter.fontMetrics().horizontalAdvance(name)
            left = x - width - 2 if is_with == is_with_on_the_left else x + 2
            write(painter, QRectF(min(max(left, 0), self.width() - width), y - px(18), width, px(13)), name)


class WorkingView(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.titles = [label(role="field") for _ in range(_STAGES)]
        self.texts = [label(wrap=True) for _ in range(_STAGES)]
        self.votes, self.loss = (SupportBars("With the case"), SupportBars("Without it")), LossCurve()
        sides = [column(label(each.accessibleName(), "muted"), each, gap=1) for each in self.votes]
        pictures: dict[int, list[Part]] = {0: [votes := row(*sides, gap=4)], 2: [self.loss]}
        votes.setStretch(0, 1)
        votes.setStretch(1, 1)
        stages = zip(self.titles, self.texts, strict=True)
        self.setLayout(
            column(*(column(*pair, *pictures.get(at, ()), gap=1) for at, pair in enumerate(stages)), gap=6)
        )

    def show_scene(self, scene: "engine.CompressScene") -> None:
        working = scene.focus.working
        assert working is not None
        for number, stage in enumerate(working.stages(scene.run, scene.naming)):
            self.titles[number].setText(f"{number + 1}. {stage.title}")
            self.texts[number].setText(stage.text)
            for part in (self.titles[number], self.texts[number]):
                part.setToolTip(tip(stage.hint))
        for bars, supports in zip(self.votes, working.bars(scene.run, scene.naming), strict=True):
            bars.show_supports(supports)
        self.loss.curve, self.loss.points = working.loss_curve(scene.run)
        self.loss.sides, self.loss.is_lopsided = working.sides, not scene.naming.is_numeric
        self.loss.update()
