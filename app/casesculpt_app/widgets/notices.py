"""Messages and progress, shown in the window without blocking it."""

import re
from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QPushButton

from casesculpt_app.state.notices import Fixes, Notices
from casesculpt_app.widgets.controls import Line, Tool, button, label
from casesculpt_app.widgets.layouts import dress, having, row
from casesculpt_app.widgets.painted import RIGHT

_QUIET_SECONDS, _NEWS_MS = 0.25, 6000
_OPTION_NAME = re.compile(r" \(--[^)]*\)")  # The engine's messages name command-line options.


def without_options(message: str) -> str:
    return _OPTION_NAME.sub("", message)


class Banner(QFrame):
    """What went wrong, and buttons that put it right."""

    def __init__(self) -> None:
        super().__init__()
        self.message, self._fixes = label(wrap=True), row()
        self.buttons: dict[str, QPushButton] = {}
        layout = row(self.message, self._fixes, Tool("close", "Dismiss", self.hide), grow=self.message)
        dress(self, layout, (12, 6, 6, 6), "banner")
        self.hide()

    def say(self, message: str, fixes: Fixes | None = None) -> None:
        message = without_options(message)
        for old in self.buttons.values():
            old.hide()
            old.deleteLater()
        self.buttons = {title: button(title, self.hide) for title in fixes or {}}
        for title, fix in (fixes or {}).items():
            self.buttons[title].clicked.connect(lambda _=False, fix=fix: fix())
            self._fixes.addWidget(self.buttons[title])
        self.message.setText(message)
        self.setVisible(bool(message))


class Activity(QFrame):
    """Progress of whichever watched worker is busy. Work that ends at once never shows."""

    def __init__(self, notices: Notices) -> None:
        super().__init__()
        self._watched = notices.watched
        notices.progressed.connect(self._follow)
        notices.announced.connect(self._announce)
        self._cancel: Callable[[], None] = lambda: None
        self._latest = ""
        self.text = Line("muted", RIGHT)
        self._bar = having(QProgressBar(), textVisible=False, accessibleName="Progress")
        self._bar.setFixedWidth(110)
        self._news = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._news.timeout.connect(self._follow)
        self.cancel_button = Tool("close", "Cancel", lambda: self._cancel())
        self.setLayout(row(self.text, self._bar, self.cancel_button, grow=self.text))
        self.hide()

    def _follow(self) -> None:
        busy = next((entry for entry in self._watched if entry.worker.elapsed > _QUIET_SECONDS), None)
        if busy:
            worker, describe, self._cancel = busy
            self.text.setText(describe())
            self._bar.setRange(0, 1000 if worker.progress[1] else 0)
            self._bar.setUpdatesEnabled(False)  # Or it would repaint the whole window here and now.
            self._bar.setValue(round(1000 * worker.progress[1]))
            self._bar.setUpdatesEnabled(True)
        else:
            self.text.setText(self._latest)
        self._bar.setVisible(busy is not None)
        self.cancel_button.setVisible(busy is not None)
        self.setVisible(busy is not None or self._news.isActive())

    def _announce(self, news: str) -> None:
        self._latest = news
        if news:
            self._news.start()
        else:
            self._news.stop()
        self._follow()
