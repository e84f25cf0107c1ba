"""The heading of a panel about one case."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

from casesculpt_app.widgets.controls import Line


class Title(Line):
    """A case's name, its class and its fate, parted by " · ". The name and the class share the cuts."""

    def __init__(self) -> None:
        super().__init__("title")

    def shortened(self, metrics: QFontMetrics) -> str:
        parts = self.text().split(" · ")
        widths = [metrics.horizontalAdvance(part) + 1 for part in parts]
        room = self.width() - (len(parts) - 1) * metrics.horizontalAdvance(" · ") - sum(widths[2:])
        name_room = max(3 * room // 5, room - sum(widths[1:2]))
        parts[0] = metrics.elidedText(parts[0], Qt.TextElideMode.ElideMiddle, name_room)
        room -= metrics.horizontalAdvance(parts[0])
        parts[1:2] = [metrics.elidedText(part, Qt.TextElideMode.ElideRight, room) for part in parts[1:2]]
        return "\N{LEFT-TO-RIGHT MARK} · ".join(parts)
