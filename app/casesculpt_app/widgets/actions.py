"""Actions as data, and the menus that are built from them."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

Key = QKeySequence.StandardKey


class Action(NamedTuple):
    """`when` greys the entry while its menu is open, and guards its shortcuts at other times."""

    title: str
    run: Callable[[], Any]
    keys: Key | str | list[Key | str] = ""
    when: Callable[[], Any] = lambda: True
    ticked: Callable[[], Any] | None = None
    mode: str = ""
    """If it belongs to one. Elsewhere it is hidden, and its keys are free."""


Entry = Action | QMenu | None
"""None is a separator."""


class MenuBuilder:
    def __init__(self, window: QWidget) -> None:
        self._window = window
        self.actions: dict[str, QAction] = {}
        self._modes: dict[QAction, str] = {}

    def show_mode(self, name: str) -> None:
        for action, mode in self._modes.items():
            action.setVisible(mode == name)

    def menu(self, title: str, entries: Iterable[Entry]) -> QMenu:
        menu = QMenu(title, self._window)
        for entry in entries:
            if isinstance(entry, Action):
                self._add(menu, entry)
            elif entry:
                menu.addMenu(entry)
            else:
                menu.addSeparator()
        return menu

    def _add(self, menu: QMenu, entry: Action) -> None:
        action = self.actions[entry.title.replace("&", "").rstrip("…")] = menu.addAction(entry.title)
        keys = entry.keys if isinstance(entry.keys, list) else [entry.keys]
        action.setShortcuts([QKeySequence(key) for key in keys])
        if entry.mode:
            self._modes[action] = entry.mode
        action.triggered.connect(lambda: entry.when() and entry.run())
        menu.aboutToShow.connect(lambda: action.setEnabled(action.isVisible() and bool(entry.when())))
        menu.aboutToHide.connect(lambda: action.setEnabled(True))
        if ticked := entry.ticked:
            action.setCheckable(True)
            menu.aboutToShow.connect(lambda: action.setChecked(bool(ticked())))
        self._window.addAction(action)  # So that the shortcut works while presenting hides the menu bar.
