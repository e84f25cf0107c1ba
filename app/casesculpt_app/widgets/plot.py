"""A pyqtgraph plot in the app's theme, whose axes survive export."""

import html
from typing import Any

import pyqtgraph as pg
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFrame

from casesculpt.words import brief
from casesculpt_app.widgets.theme import appearance, font, px, theme


class _Axis(pg.AxisItem):
    picture: Any

    def updateAutoSIPrefix(self) -> None:
        """Even when switched off, pyqtgraph would go on multiplying the ticks of a small range by 1,000."""

    def paint(self, painter: QPainter, *_: Any) -> None:
        # pyqtgraph replays a QPicture here, which loses the tick labels in SVG and PDF.
        if not self.picture:
            self.picture = (self.generateDrawSpecs(painter),)
        if self.picture[0] is not None:
            self.drawPicture(painter, *self.picture[0])


class Plot(pg.PlotWidget):
    def __init__(self, title: str) -> None:
        super().__init__(axisItems={side: _Axis(side) for side in ("left", "bottom")}, enableMenu=False)
        self.setAccessibleName(title)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.getPlotItem().hideButtons()
        self.getPlotItem().layout.setContentsMargins(0, 4, 0, 2)
        self._titles = ("", "")
        appearance().changed.connect(self.restyle)
        self.restyle()

    def name_axes(self, across: str, up: str) -> None:
        if (across, up) != self._titles:
            self._titles = (across, up)
            self.restyle()

    def name_ticks(self, across: list[str] | None = None, up: list[str] | None = None) -> None:
        """Names for the places 0, 1, 2… of an axis, instead of numbers."""
        for side, names in (("bottom", across), ("left", up)):
            self.getAxis(side).setTicks([list(enumerate(name[:14] for name in names))] if names else None)

    def restyle(self) -> None:
        self.setBackground(theme().surface)
        for side, title in zip(("bottom", "left"), self._titles, strict=True):
            axis = self.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(theme().line)
            axis.setTextPen(theme().muted)
            axis.setStyle(tickFont=font(10.5), tickLength=3, maxTickLevel=1, maxTextLevel=0)
            axis.setTickDensity(1.3 / appearance().scale)
            if side == "bottom":
                axis.setHeight(px(31 if title else 19))
            axis.setLabel(
                html.escape(brief(title, 48)), **{"color": theme().muted, "font-size": f"{px(11)}px"}
            )
