"""Two groups of rows, feature by feature."""

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from casesculpt.scenes.spoken import read_out, sentences
from casesculpt_app import engine
from casesculpt_app.widgets.controls import label
from casesculpt_app.widgets.layouts import column
from casesculpt_app.widgets.painted import RIGHT, Painted, write
from casesculpt_app.widgets.theme import faded, font, px, theme

_LINE, _KEY, _WIDEST = 28, 18, 330


class Contrasts(Painted):
    """A bar spans the middle half of a group, with a notch at its median. A category's is its share."""

    def __init__(self) -> None:
        super().__init__("The two groups, feature by feature")
        self.profile: engine.GroupProfile | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    @property
    def _across(self) -> int:
        return max(1, self.width() // px(_WIDEST))

    def sizeHint(self) -> QSize:
        lines = -(-len(self.profile.contrasts) // self._across) if self.profile else 0
        return QSize(px(150), px(_KEY) + px(_LINE) * lines if lines else 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.updateGeometry()

    def in_words(self) -> str:
        if not (self.profile and self.profile.contrasts):
            return ""
        pairs = [f"{each.name}: {' against '.join(each.texts)}" for each in self.profile.contrasts]
        return sentences(" against ".join(self.profile.names).capitalize(), read_out(pairs))

    def draw(self, painter: QPainter) -> None:
        if not (self.profile and self.profile.contrasts):
            return
        t, x, width = theme(), 0, self.width() / self._across
        colours = QColor(t.accent), faded(t.muted, 0.55)
        painter.setFont(font(10.5))
        for colour, name, size in zip(colours, self.profile.names, self.profile.sizes, strict=True):
            painter.fillRect(QRectF(x, px(5), px(14), px(7)), colour)
            write(painter, QRectF(x + px(18), 0, px(140), px(_KEY)), text := f"{size:,} {name}", t.muted)
            x += px(32) + painter.fontMetrics().horizontalAdvance(text)
        if not all(each.is_category for each in self.profile.contrasts):
            write(painter, QRectF(x, 0, self.width() - x, px(_KEY)), "middle half; median", t.muted)
        for place, each in enumerate(self.profile.contrasts):
            line, at = divmod(place, self._across)
            box = QRectF(at * width, px(_KEY) + line * px(_LINE), width - px(14), px(_LINE))
            painter.setFont(font(11.5, bold=each.is_clear))
            write(
                painter,
                box.adjusted(0, 0, -0.56 * box.width(), 0),
                each.name,
                t.ink if each.is_clear else t.muted,
            )
            painter.setFont(font(10))
            left, length = box.left() + 0.46 * box.width(), 0.54 * box.width() - px(44)
            for group, (colour, span, text) in enumerate(zip(colours, each.spans, each.texts, strict=True)):
                top, (least, low, middle, high, most) = box.top() + px(5 + 10 * group), left + length * span
                painter.fillRect(QRectF(left, top, length, px(7)), faded(t.muted, 0.07))
                painter.fillRect(QRectF(least, top + px(3), most - least, 1), colour)
                painter.fillRect(QRectF(low, top, max(high - low, 3), px(7)), colour)
                if not each.is_category and high - low > 4:
                    painter.fillRect(QRectF(middle - 1, top, 2, px(7)), QColor(t.surface))
                write(
                    painter,
                    QRectF(box.left(), top - px(2), box.width(), px(11)),
                    text,
                    t.muted if group else t.accent,
                    RIGHT,
                )

    def describe(self, position: QPointF) -> str:
        place = int(
            (position.y() - px(_KEY)) // px(_LINE) * self._across
            + position.x() * self._across // self.width()
        )
        if not self.profile or not 0 <= place < len(self.profile.contrasts):
            return ""
        each = self.profile.contrasts[place]
        figures = ", ".join(map(": ".join, zip(self.profile.names, each.texts, strict=True)))
        measure = "Share" if each.is_category else "Median"
        return f"{each.name}\n{measure} among the {figures}" + (
            "" if each.is_clear else "\nThis could be chance."
        )


class ProfileView(QFrame):
    def __init__(self, is_narrow: bool = False) -> None:
        super().__init__()
        self._between = "\n" if is_narrow else " "
        self.words, self.contrasts = label(wrap=True), Contrasts()
        self.setLayout(column(self.words, self.contrasts, gap=4))

    def show_profile(self, profile: "engine.GroupProfile | None") -> None:
        self.words.setText(self._between.join(filter(None, profile.sentences)) if profile else "")
        self.contrasts.profile = profile
        self.contrasts.restyle()
