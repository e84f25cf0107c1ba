"""The base of the small charts that paint themselves."""

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QHelpEvent, QPainter, QPaintEvent, QTextLayout, QTextOption
from PySide6.QtWidgets import QToolTip, QWidget

from casesculpt_app.widgets.controls import tip
from casesculpt_app.widgets.marks import is_on_screen
from casesculpt_app.widgets.theme import appearance, font, theme

LEFT, CENTRE, RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignHCenter, Qt.AlignmentFlag.AlignRight
WRAPPED = Qt.TextFlag.TextWordWrap | Qt.TextFlag.TextExpandTabs
CUT_MIDDLE = Qt.TextElideMode.ElideMiddle  # Identifiers mostly differ at the end.


class Painted(QWidget):
    """Follows the theme, and asks `describe` for the tooltip at each point."""

    def __init__(self, title: str) -> None:
        super().__init__(accessibleName=title)
        appearance().changed.connect(self.restyle)

    def restyle(self) -> None:
        self.updateGeometry()
        self.update()

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def describe(self, position: QPointF) -> str:
        return ""

    def in_words(self) -> str:
        """What is drawn now, for a screen reader."""
        return ""

    def in_sight(self, painter: QPainter) -> QRect:
        """The part worth painting. A figure may show more than the window does."""
        return self.visibleRegion().boundingRect() if is_on_screen(painter) else self.rect()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font(11.5))
            self.draw(painter)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (text := self.describe(QPointF(event.pos()))):
            QToolTip.showText(event.globalPos(), tip(text), self)
            return True
        return super().event(event)


def write(
    painter: QPainter,
    box: QRectF,
    text: str,
    colour: str | None = None,
    align: Qt.AlignmentFlag = LEFT,
    cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    """One line of text, cut with … if it does not fit."""
    painter.setPen(QColor(colour or theme().ink))
    shown = painter.fontMetrics().elidedText(text.replace("\n", " "), cut, round(box.width()) + 1)
    painter.drawText(box, align | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, shown)


def write_lines(painter: QPainter, box: QRectF, text: str) -> None:
    """As many lines as fit, the last cut with … if there is more."""
    metrics, rest = painter.fontMetrics(), text
    lines = max(int(box.height() + 2) // metrics.lineSpacing(), 1)
    for number in range(lines):
        end = len(rest) if number == lines - 1 else _line_end(rest, painter.font(), box.width())
        write(
            painter,
            QRectF(box.left(), box.top() + number * metrics.lineSpacing(), box.width(), metrics.height()),
            rest[:end].rstrip(),
        )
        if not (rest := rest[end:]):
            return


def _line_end(text: str, face: QFont, width: float) -> int:
    layout, option = QTextLayout(text, face), QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.beginLayout()
    (line := layout.createLine()).setLineWidth(width)
    units = line.textLength() if line.isValid() else 0
    layout.endLayout()
    return len(text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore"))  # Qt counts in UTF-16.


def write_name(painter: QPainter, box: QRectF, name: str) -> None:
    """A column's name. Its unit, in brackets, is the first to go when room is short."""
    fits = painter.fontMetrics().horizontalAdvance(name) <= box.width()
    write(painter, box, name if fits else name.partition(" (")[0], theme().muted)


def cut_for(name: str) -> Qt.TextElideMode:
    """Words are known by their start."""
    return Qt.TextElideMode.ElideRight if name.count(" ") > 1 else CUT_MIDDLE
