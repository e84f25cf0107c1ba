"""The tabbed drawer under the map, closed at first."""

from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QToolButton

from casesculpt_app.modes.compress.confusion import Confusion
from casesculpt_app.modes.compress.heat_map import HeatMap
from casesculpt_app.modes.compress.kept import KeptGallery, KeptProfile
from casesculpt_app.modes.compress.tables import CasesTable, ClassesTable, SuspectsTable
from casesculpt_app.state.compressing import Compressing
from casesculpt_app.widgets.controls import tip
from casesculpt_app.widgets.layouts import STRETCH, column, dress, having, row
from casesculpt_app.widgets.theme import px

_TABS = {
    "Kept": (KeptProfile, "What kind of cases are kept, against those deleted"),
    "Gallery": (KeptGallery, "The kept cases, class by class"),
    "Table": (CasesTable, "Every row, with its original values"),
    "Classes": (ClassesTable, "Kept cases and recall for each class"),
    "Heat map": (HeatMap, "Each case's influence on each reference case"),
    "Confusion": (Confusion, "True against predicted classes"),
    "Suspects": (SuspectsTable, "Labels that may be wrong"),
}
_FOR_NUMBERS = {
    "Gallery": ("Gallery", "The kept cases, from the lowest values up"),
    "Classes": ("Ranges", "Kept cases and the error for each range of values"),
    "Confusion": ("Predicted", "Predicted against actual values"),
    "Suspects": ("Suspects", "Values that may be mistyped"),
}
_WHILE_PLAYING_MS = 200


class Drawer(QFrame):
    """A click on the open tab closes the drawer. Pages are built when first opened."""

    toggled = Signal(bool)

    def __init__(self, mode: Compressing) -> None:
        super().__init__()
        self._mode, self._viewing, self.current, self._last = mode, mode.viewing, "", "Table"
        self.pages: dict[str, Any] = {}
        self._extras: dict[str, Any] = {}
        self.tabs = {title: having(QToolButton(), text=title, checkable=True) for title in _TABS}
        for title, tab in self.tabs.items():
            having(tab, toolTip=tip(_TABS[title][1]), focusPolicy=Qt.FocusPolicy.TabFocus)
            tab.clicked.connect(
                lambda _=False, title=title: mode.set_panels("" if title == self.current else title)
            )
        self._stack, self.heading = QStackedWidget(), row(*self.tabs.values(), STRETCH, gap=0)
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        dress(self, column(self.heading, self._stack, gap=3, grow=self._stack), (8, 2, 6, 2))
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._follow)
        mode.viewing.playback.changed.connect(self.refresh)
        mode.panels_changed.connect(self._open)
        mode.compression.started.connect(self._name_the_tabs)
        self._open()

    @property
    def is_settled(self) -> bool:
        return not self.current or not (self._soon.isActive() or self.pages[self.current].worker.busy)

    def _name_the_tabs(self) -> None:
        is_numeric = bool((run := self._mode.compression.run) and run.problem.is_numeric)
        for name, tab in self.tabs.items():
            title, hint = (_FOR_NUMBERS if is_numeric else {}).get(name, (name, _TABS[name][1]))
            having(tab, text=title, toolTip=tip(hint))

    def _open(self) -> None:
        title = self._mode.drawer if self._mode.drawer in _TABS else ""
        was_open, self.current, self._last = bool(self.current), title, title or self._last
        if title and title not in self.pages:
            page = self.pages[title] = _TABS[title][0](self._viewing)
            self._stack.addWidget(page)
            if extra := getattr(page, "extra", None):
                extra.setMaximumWidth(px(150))
                self._extras[title] = extra
                self.heading.insertWidget(len(_TABS) + 1, extra)
        for name, tab in self.tabs.items():
            tab.setChecked(name == title)
        for name, extra in self._extras.items():
            extra.setVisible(name == title)
        self._stack.setVisible(bool(title))
        self.setSizePolicy(
            QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred if title else QSizePolicy.Policy.Fixed
        )
        if title:
            self._stack.setCurrentWidget(self.pages[title])
            self._follow()
        if was_open != bool(title):
            self.toggled.emit(bool(title))

    def toggle(self) -> None:
        self._mode.set_panels("" if self.current else self._last)

    def refresh(self) -> None:
        """Tables cannot be read at playing speed, so they follow more slowly."""
        if self.current and not self._soon.isActive():
            self._soon.start(_WHILE_PLAYING_MS if self._viewing.playback.playing else 0)

    def clear(self) -> None:
        for page in self.pages.values():
            page.clear()

    def _follow(self) -> None:
        if self.current and self._viewing.scene:
            self.pages[self.current].show_scene(self._viewing.scene)
