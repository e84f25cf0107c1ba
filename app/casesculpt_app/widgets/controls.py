"""Small makers for labels, buttons and inputs, so that they look and behave alike."""

import html
import re
import sys
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QFontMetrics, QIcon, QKeyEvent, QPainter, QPaintEvent, QPixmap, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QToolButton,
    QWidget,
)

from casesculpt_app.widgets.layouts import STRETCH, column, having, panel, row
from casesculpt_app.widgets.theme import appearance, px, theme
from casesculpt_app.widgets.thumbnails import as_html

_SMALLEST_TEXT = 11


def tip(text: str) -> str:
    """A tooltip that wraps, and that shows users' text as text."""
    picture = getattr(text, "picture", None)
    above = "" if picture is None else f"{as_html(picture, px(112))}<br>"
    return "<qt>" + above + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def literal(text: str) -> str:
    """Text for a menu, tab or button, where & would mark a shortcut."""
    return text.replace("&", "&&")


def breakable(text: str) -> str:
    """Text for a narrow label, where a very long word must be able to wrap."""
    return re.sub(r"\S{22,}", lambda word: "\u200b".join(word[0]), text)


def label(text: str = "", role: str = "", wrap: bool = False, hint: str = "") -> QLabel:
    made = having(QLabel(text), textFormat=Qt.TextFormat.PlainText, wordWrap=wrap, toolTip=tip(hint))
    made.setProperty("role", role)
    if wrap:  # One long word must not widen the panel.
        made.setMinimumWidth(1)
    return made


class Line(QLabel):
    """One line, whose text never moves the layout. To fit, it shrinks a little, and then ends in …"""

    def __init__(self, role: str = "", align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft) -> None:
        super().__init__(" ", textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._text, self._align = "", align

    def text(self) -> str:
        return self._text

    def setText(self, text: str, hint: str = "") -> None:
        if text != self._text or hint:
            self._text = " ".join(text.splitlines())
            self.setAccessibleName(text)
            self.setToolTip(tip(hint or text))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            shown = self._text
            if (width := self.fontMetrics().horizontalAdvance(shown)) > self.width():
                smaller, size = self.font(), self.font().pixelSize()
                least = max(round(0.76 * size), min(size, _SMALLEST_TEXT))
                smaller.setPixelSize(max(least, size * self.width() // width))
                painter.setFont(smaller)
                shown = self.shortened(painter.fontMetrics())
            painter.drawText(self.rect(), self._align | Qt.AlignmentFlag.AlignVCenter, shown)

    def shortened(self, metrics: QFontMetrics) -> str:
        return metrics.elidedText(self._text, Qt.TextElideMode.ElideRight, self.width())


@lru_cache(maxsize=256)
def _icon(name: str, colour: str, disabled: str, side: int, ratio: float) -> QIcon:
    """As pixmaps: qtawesome would set the glyph anew, in Python, for every frame of the map beneath."""
    import qtawesome

    glyph, made = qtawesome.icon(f"mdi6.{name}", color=colour, color_disabled=disabled), QIcon()
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Disabled):
        made.addPixmap(glyph.pixmap(QSize(side, side), ratio, mode), mode)
    return made


class Tool(QToolButton):
    """An icon button that follows the theme. `name` is a Material Design icon."""

    def __init__(
        self, name: str, title: str, action: Callable[[], Any] | None = None, hint: str = "", role: str = ""
    ) -> None:
        super().__init__()
        having(self, accessibleName=title, toolTip=tip(hint or title), focusPolicy=Qt.FocusPolicy.TabFocus)
        self.setProperty("role", role)
        self.set_icon(name)
        appearance().changed.connect(self._restyle)
        if action:
            self.clicked.connect(lambda: action())

    def with_text(self) -> "Tool":
        self.setText(literal(self.accessibleName()))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        return self

    def set_icon(self, name: str) -> None:
        self._name = name
        self._restyle()

    def _restyle(self) -> None:
        self.setIconSize(QSize(px(18), px(18)))
        self._ratio = 0.0  # of the screen that the icon was drawn for
        if "qtawesome" not in sys.modules:
            room = QPixmap(self.iconSize())
            room.fill(Qt.GlobalColor.transparent)
            self.setIcon(room)
        else:
            self._draw_icon()

    def _draw_icon(self) -> None:
        colours = {"primary": theme().on_accent, "fold": theme().muted}
        colour = colours.get(self.property("role"), theme().ink)
        self._ratio = self.devicePixelRatioF()
        self.setIcon(_icon(self._name, colour, theme().line, px(18), self._ratio))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._ratio != self.devicePixelRatioF():
            self._ratio = self.devicePixelRatioF()
            # The icon font takes a fifth of the start-up time, so the window shows first.
            if "qtawesome" in sys.modules:
                self._draw_icon()
            else:
                QTimer.singleShot(0, self, self._draw_icon)
        super().paintEvent(event)


def name_the_inner_button(widget: QWidget, name: str) -> None:
    """Qt gives no name to the icon that it puts in a search box or a menu bar."""
    for inner in widget.findChildren(QToolButton):
        inner.setAccessibleName(name)


def button(text: str, action: Callable[[], Any] | None = None, hint: str = "", role: str = "") -> QPushButton:
    made = having(
        QPushButton(literal(text)), toolTip=tip(hint), autoDefault=False, focusPolicy=Qt.FocusPolicy.TabFocus
    )
    made.setProperty("role", role)
    if action:
        made.clicked.connect(lambda: action())
    return made


class Choice(QComboBox):
    """Picks one of some values. `chosen` hears only the user, never `show_value`."""

    def __init__(self, title: str, options: Mapping[Any, str], chosen: Callable[[Any], Any]) -> None:
        super().__init__()
        having(self, accessibleName=title, maxVisibleItems=24, minimumContentsLength=4)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.values: list[Any] = []
        self.set_options(options)
        self.activated.connect(lambda index: chosen(self.values[index]))

    def set_options(self, options: Mapping[Any, str], hints: Mapping[Any, str] | None = None) -> None:
        if self.values == list(options) and list(options.values()) == [
            *map(self.itemText, range(self.count()))
        ]:
            return
        self.values = list(options)
        self.clear()
        self.addItems(list(options.values()))
        for value, hint in (hints or {}).items():
            self.setItemData(self.values.index(value), tip(hint), Qt.ItemDataRole.ToolTipRole)

    def show_value(self, value: Any) -> None:
        self.setCurrentIndex(self.values.index(value) if value in self.values else -1)

    def paintEvent(self, event: QPaintEvent) -> None:
        """As Qt does it, but a long name ends in … rather than in half a letter."""
        option: Any = QStyleOptionComboBox()
        self.initStyleOption(option)
        box, text = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, text, self).width()
        room -= 0 if option.currentIcon.isNull() else self.iconSize().width() + 4
        option.currentText = self.fontMetrics().elidedText(
            self.currentText() or self.placeholderText(), Qt.TextElideMode.ElideRight, room
        )
        with QPainter(self) as painter:
            self.style().drawComplexControl(box, option, painter, self)
            self.style().drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(px(420), self.view().sizeHintForColumn(0) + px(28)))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling a panel must not change what passes under the pointer.


class Amount(QDoubleSpinBox):
    """A number box. `chosen` hears only the user, and gets an int when there are no decimals."""

    def __init__(
        self,
        title: str,
        low: float,
        high: float,
        chosen: Callable[[Any], Any],
        decimals: int = 0,
        step: float = 1,
        suffix: str = "",
    ) -> None:
        super().__init__()
        having(self, accessibleName=title, decimals=decimals, keyboardTracking=False, suffix=suffix)
        self.setRange(low, high)
        self.setSingleStep(step)
        self.setValue(low)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(64)
        self.valueChanged.connect(lambda value: chosen(value if decimals else round(value)))

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self):
            self.setValue(value)

    def event(self, event: QEvent) -> bool:
        is_space = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Space
        if is_space and event.type() == QEvent.Type.ShortcutOverride:
            return False  # A number has no use for it, so it plays.
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.clearFocus()  # The arrows step through the run again.

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


def sample_box(unset: str, chosen: Callable[[int | None], Any]) -> Amount:
    """How many training rows to use; zero reads as `unset`."""
    made = Amount("Sample", 0, 1_000_000, lambda rows: chosen(max(rows, 2) if rows else None), step=100)
    made.setSpecialValueText(unset)
    return made


class Slider(QSlider):
    """From `low` to `high` in steps of `step`. `chosen` hears only the user."""

    def __init__(
        self, title: str, low: float, high: float, step: float, chosen: Callable[[float], Any]
    ) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        having(self, accessibleName=title)
        self._step = step
        self.setRange(round(low / step), round(high / step))
        self.valueChanged.connect(lambda ticks: chosen(round(ticks * step, 6)))

    def show_value(self, value: float) -> None:
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(round(value / self._step))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def check(text: str, chosen: Callable[[bool], Any], hint: str = "") -> QCheckBox:
    made = having(QCheckBox(literal(text)), toolTip=tip(hint), focusPolicy=Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda: chosen(made.isChecked()))
    return made


def field(title: str, control: QWidget, hint: str = "") -> QFrame:
    """A control under its name. The hint holds the paper's term and formula."""
    made = panel(column(label(title, "field"), control, gap=3))
    made.setToolTip(tip(hint))
    return made


class Foldout(QFrame):
    """Rare settings, folded away."""

    def __init__(self, title: str, content: QLayout) -> None:
        super().__init__()
        self.body, self.toggle = panel(content), Tool("chevron-right", title, role="fold").with_text()
        self.toggle.setCheckable(True)
        self.toggle.toggled.connect(self._unfold)
        self.setLayout(column(row(self.toggle, STRETCH), self.body, gap=4))
        self.body.hide()

    def _unfold(self, is_open: bool) -> None:
        self.body.setVisible(is_open)
        self.toggle.set_icon("chevron-down" if is_open else "chevron-right")
