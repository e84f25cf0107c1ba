"""Tells a screen reader what the maps and charts show."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

from casesculpt_app.state.workbench import Workbench
from casesculpt_app.widgets.map_view import MapView
from casesculpt_app.widgets.painted import Painted

PLAYING = "Playing. Pause to hear what this shows."
_DELAY_MS = 100


class Narrator(QObject):
    """Soon after the window repaints, each view in it is put into words. None is while a run plays."""

    def __init__(self, window: QWidget, bench: Workbench) -> None:
        super().__init__(window)
        self._window, self._bench, self._was_playing = window, bench, False
        self._soon = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._soon.timeout.connect(self._narrate)
        window.installEventFilter(self)

    @property
    def busy(self) -> bool:
        return self._soon.isActive()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.UpdateRequest and self._window.isVisible() and not self.busy:
            self._soon.start()
        return False

    def _narrate(self) -> None:
        viewing = self._bench.mode.viewing
        was_playing, self._was_playing = self._was_playing, bool(viewing and viewing.playback.playing)
        if was_playing and self._was_playing:
            return
        views: list[MapView | Painted] = [
            *self._window.findChildren(MapView),
            *self._window.findChildren(Painted),
        ]
        for view in views:
            if view.isVisible():
                words = PLAYING if self._was_playing else view.in_words()
                if words != view.accessibleDescription():  # Or a reader would say it all again.
                    view.setAccessibleDescription(words)
