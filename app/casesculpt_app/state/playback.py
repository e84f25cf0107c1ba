"""Which step is wanted, and whether it moves by itself."""

import math
import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_TICK_MS = 16
_SLOWEST_STEPS_A_SECOND = 3.0
_LONGEST_RUN_SECONDS = 40.0
_MOST_LAG_SECONDS = 0.1
_STEP_BLEND, _LONGEST_BLEND = 0.28, 0.6


class Playback(QObject):
    """Playing drops frames rather than queueing them: it moves on only once a step has been `shown`."""

    moved = Signal()
    changed = Signal()
    """The length, the speed or whether it plays."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.step = self.last = self._expected = 0
        self.growing, self.speed = False, 1.0
        self.touring = False
        """Whether an export, rather than the user, is choosing the steps."""
        self.dragging = False
        """Whether the user is dragging cases about, so that a blend would only lag behind the hand."""
        self._awaited, self._owed, self._clock = False, 0.0, 0.0
        self._until, self._own_speed = math.inf, 1.0
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def steps_a_second(self) -> float:
        return self.speed * max(_SLOWEST_STEPS_A_SECOND, self._expected / _LONGEST_RUN_SECONDS)

    @property
    def blend_seconds(self) -> float:
        """How long a view may take to move to a new step."""
        if self.dragging:
            return 0.0
        return min(_LONGEST_BLEND, 1 / self.steps_a_second) if self.playing else _STEP_BLEND

    def set_length(self, last: int, expected: int | None = None) -> None:
        """With `expected`, more steps are still being computed."""
        self.last, self.growing, self._expected = last, expected is not None, expected or last
        self.changed.emit()
        self.seek(self.step)

    def reset(self, step: int = 0) -> None:
        self.pause()
        self.step, self._awaited = step, False
        self.set_length(step)

    def seek(self, step: int) -> None:
        step = max(0, min(int(step), self.last))
        if step != self.step:
            self.step, self._awaited = step, True
            self.moved.emit()

    def go_to(self, step: int) -> None:
        """A jump by the user, which stops playing."""
        self.pause()
        self.seek(step)

    def shown(self) -> None:
        self._awaited = False

    def play(self) -> None:
        if self.step >= self.last and not self.growing:
            self.seek(0)
        self._owed, self._clock, self._until = 0.6, time.monotonic(), math.inf
        self._timer.start()
        self.changed.emit()

    def play_range(self, first: int, last: int, seconds: float) -> None:
        """Play from one step to another, at the speed that takes nearest to this long."""
        pace = (last - first) / seconds / (self.steps_a_second / self.speed)
        self.seek(first)
        self.play()
        self._until, self._own_speed = last, self.speed
        self.set_speed(min(SPEEDS, key=lambda speed: abs(speed - pace)))

    def pause(self) -> None:
        if self.playing:
            self._timer.stop()
            if self._until < math.inf:
                self.speed = self._own_speed
            self.changed.emit()

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        else:
            self.play()

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self.changed.emit()

    def _tick(self) -> None:
        now, rate = time.monotonic(), self.steps_a_second
        self._owed = min(self._owed + (now - self._clock) * rate, 1 + _MOST_LAG_SECONDS * rate)
        self._clock = now
        if self._owed >= 1 and not self._awaited:
            steps, self._owed = divmod(self._owed, 1)
            self.seek(int(min(self.step + steps, self._until)))
        if self.step >= self._until or (self.step >= self.last and not self.growing):
            self.pause()
