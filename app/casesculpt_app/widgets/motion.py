"""One eased value from 0 to 1, which views blend their last two states by."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from casesculpt_app.widgets.theme import appearance

UNNOTICED_MS = 70
"""A result that comes back this soon replaces the old one without a blank in between."""


class Motion(QObject):
    advanced = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._started, self._seconds = 0.0, 0.0
        self._timer = QTimer(self, interval=16, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)

    @property
    def value(self) -> float:
        elapsed = time.monotonic() - self._started
        return 1.0 if elapsed >= self._seconds else 1 - (1 - elapsed / self._seconds) ** 2

    def start(self, seconds: float) -> None:
        # A blend that ends before the next screen refresh would never be seen.
        self._seconds = 0 if seconds < 0.02 or appearance().reduced_motion else seconds
        self._started = time.monotonic()
        if self._seconds:
            self._timer.start()
        else:
            self._timer.stop()
        self.advanced.emit()

    def _advance(self) -> None:
        if self.value == 1:
            self._timer.stop()
        self.advanced.emit()
