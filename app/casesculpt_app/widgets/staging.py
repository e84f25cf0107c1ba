"""Lets any chart take the map's place."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QSplitter, QWidget

from casesculpt_app.widgets.controls import Tool
from casesculpt_app.widgets.layouts import hint_only, restore_sizes


class Staging(QObject):
    """The map and every pane lie directly in splitters."""

    def __init__(self, stage: QWidget) -> None:
        super().__init__(stage)
        self._stage, self.buttons = stage, dict[QWidget, Tool]()
        self.pane: QWidget | None = None
        self._sizes: dict[QSplitter, list[int]] = {}

    def button_for(self, pane: QWidget) -> Tool:
        hint = "Show it in the map's place, or put it back"
        self.buttons[pane] = hint_only(Tool("arrow-expand", "Enlarge", partial(self.toggle, pane), hint))
        return self.buttons[pane]

    def toggle(self, pane: QWidget) -> None:
        is_staged = pane is self.pane
        self.put_back()
        if is_staged:
            return
        centre, home = _splitter_of(self._stage), _splitter_of(pane)
        self.pane, self._home = pane, (home, home.indexOf(pane))
        self._sizes = {each: each.sizes() for each in (centre, home)}
        centre.insertWidget(centre.indexOf(self._stage), pane)
        self._stage.hide()
        room = sum(self._sizes[centre])
        centre.setSizes([room if centre.widget(at) is pane else 1 for at in range(centre.count())])
        self.buttons[pane].set_icon("arrow-collapse")

    def put_back(self) -> bool:
        """Whether there was a pane to put back."""
        if (pane := self.pane) is None:
            return False
        self.pane, (home, place) = None, self._home
        home.insertWidget(place, pane)
        self._stage.show()
        restore_sizes(self._sizes)
        self.buttons[pane].set_icon("arrow-expand")
        return True


def _splitter_of(pane: QWidget) -> QSplitter:
    parent = pane.parentWidget()
    assert isinstance(parent, QSplitter)
    return parent
