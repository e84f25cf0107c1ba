"""The card round a mode's map: the headline and classes above it, the key and the agreement below."""

from PySide6.QtWidgets import QFrame, QLabel, QWidget

from casesculpt.arrays import Floats
from casesculpt_app.widgets.controls import Line, Tool, column, label, panel, row
from casesculpt_app.widgets.legend import Legend
from casesculpt_app.widgets.map_view import MapView
from casesculpt_app.widgets.theme import appearance

FIRST_WORDS = "Getting ready… The very first start takes a little longer."
MOST_CLASSES_IN_FULL = 8


class MapCard(QFrame):
    """`alert` is shown above the map when there is something to warn of; `tools` float over the map."""

    def __init__(self, alert: QLabel, *tools: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.headline, self.result, self.alert = label(" ", "headline"), Line("subline"), alert
        self.classes, self.key, self.agreement = Legend("Classes", 3), Legend("Key", 2), Line("muted")
        self.map = MapView()
        self.map.describe = self._describe
        fit = Tool("fit-to-screen-outline", "Fit the map", self.map.fit, "Fit the map (or double-click it)")
        self.map.float_over(panel(column(fit, *tools, gap=0), "tools", (2, 2)))
        top = row(self.headline, self.result, gap=12, grow=self.result)
        self.foot = row(self.agreement, grow=self.agreement)
        self.above = column(top, gap=0)
        layout = column(self.above, self.classes, alert, self.map, self.key, self.foot, gap=3, grow=self.map)
        layout.setContentsMargins(12, 8, 12, 6)
        self.setLayout(layout)
        self.map.viewport_changed.connect(self._send_canvas)
        appearance().changed.connect(self._send_canvas)

    def blank(self, message: str) -> None:
        self.headline.setText(" ")
        self.result.setText("")
        self.agreement.setText("")
        self.warn("")
        self.classes.show_entries([])
        self.key.show_entries([])
        self.map.show_message(message, veiled=True)

    def warn(self, message: str) -> None:
        self.alert.setText(message)
        self.alert.setVisible(bool(message))

    def _describe(self, point: Floats) -> str:
        """The tooltip at a point of the plane."""
        raise NotImplementedError

    def _send_canvas(self) -> None:
        """Ask for regions that suit the map's present viewport and theme."""
        raise NotImplementedError
