"""The menu that gives cases another outcome: one of the classes, or a number that is typed."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLineEdit, QMenu, QWidget, QWidgetAction

from casesculpt.errors import InputError
from casesculpt.words import brief
from casesculpt_app import engine
from casesculpt_app.widgets.controls import button, label, literal
from casesculpt_app.widgets.layouts import column, having, panel, row
from casesculpt_app.widgets.marks import mark_icon


class OutcomeMenu(QMenu):
    """`asked` gives the data and the outcome to start from, if there are any. `chosen` gets a spelled one."""

    def __init__(
        self,
        parent: QWidget,
        asked: Callable[[], "tuple[engine.Dataset, Any] | None"],
        chosen: Callable[[str], Any],
    ) -> None:
        super().__init__(parent)
        self._asked, self._chosen = asked, chosen
        self.value = having(QLineEdit(), accessibleName="New value")
        self.value.returnPressed.connect(self._set)
        self.heading, self._typing = label(role="field"), QWidgetAction(parent)
        line = row(self.value, button("Set", self._set, role="primary"), grow=self.value)
        self._typing.setDefaultWidget(panel(column(self.heading, line, gap=3), margins=(8, 6)))
        self.aboutToShow.connect(self._fill)

    def _fill(self) -> None:
        self.clear()
        if (asked := self._asked()) is None:
            return
        self._data, outcome = asked
        for code, name in enumerate(self._data.classes.tolist()):
            self.addAction(mark_icon(code), literal(name), partial(self._chosen, name))
        if self._data.is_numeric:
            self.addAction(self._typing)
            self.heading.setText(f"Set {brief(self._data.target_column)} to")
            self.value.setText(self._data.target.word(outcome).replace(".", self._data.decimal_mark))
            self.value.selectAll()
            self.value.setFocus()

    def _set(self) -> None:
        amount = engine.parse_either(self.value.text().strip(), self._data.decimal_mark)
        try:
            word = self._data.target.spelled(amount and amount[0])
        except InputError:
            self.heading.setText("Type a number, such as 12.5")
            return
        self.close()
        self._chosen(word)
