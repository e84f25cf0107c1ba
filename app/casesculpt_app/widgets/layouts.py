"""Rows, columns and panels, and setting a widget up in one expression."""

from collections.abc import Iterable
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QFrame,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QWidget,
)

STRETCH = None
ACROSS, DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
Widget = TypeVar("Widget", bound=QWidget)
Part = QWidget | QLayout | None


def having(widget: Widget, **properties: Any) -> Widget:
    """Set Qt properties by name. Constructors take them too, but their type stubs omit the inherited ones."""
    for name, value in properties.items():
        getattr(widget, f"set{name[0].upper()}{name[1:]}")(value)
    return widget


def _box(direction: QBoxLayout.Direction, parts: Iterable[Part], gap: int, grow: Part) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setSpacing(gap)
    box.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part, part is grow)
        elif part is not None:
            box.addWidget(part, part is grow)
    return box


def row(*parts: Part, gap: int = 8, grow: Part = None) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, gap, grow)


def column(*parts: Part, gap: int = 8, grow: Part = None) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, gap, grow)


def dress(widget: Widget, layout: QLayout, margins: tuple[int, ...], role: str = "card") -> Widget:
    """`margins` are left, top, right and bottom. The style sheet goes by `role`."""
    widget.setProperty("role", role)
    layout.setContentsMargins(*margins)
    widget.setLayout(layout)
    return widget


def panel(layout: QLayout, role: str = "plain", margins: tuple[int, int] = (0, 0)) -> QFrame:
    """A widget round a layout. The role "card" gives it a surface and a border."""
    return dress(QFrame(), layout, (*margins, *margins), role)


def card(layout: QLayout) -> QFrame:
    return panel(layout, "card", (12, 9))


def scrolling(layout: QLayout) -> QScrollArea:
    area = having(
        QScrollArea(), widgetResizable=True, horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff
    )
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    content = panel(layout)
    content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    area.setWidget(content)
    return area


def split(direction: Qt.Orientation, shares: dict[QWidget, int]) -> QSplitter:
    """Panes that the user can resize. They grow in proportion to their shares."""
    made = QSplitter(direction, handleWidth=8, childrenCollapsible=False)
    for place, part in enumerate(shares):
        made.addWidget(part)
        made.setStretchFactor(place, 1)
    made.setSizes([10 * share for share in shares.values()])
    return made


def hint_only(widget: Widget) -> Widget:
    """Left out of figures."""
    widget.setProperty("hint", True)
    return widget


def restore_sizes(sizes: dict[QSplitter, list[int]]) -> None:
    for _ in range(2):  # A pane that is laid out by its size may only then let go of the room.
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        for splitter, own in sizes.items():
            splitter.setSizes(own)
