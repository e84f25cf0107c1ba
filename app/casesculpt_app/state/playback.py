"""Which step is wanted, and whether it moves by itself."""

import math
import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from casesculpt.scenes.selection import RUSH, STILL

TELLING = 0.1
"""The speed at which each step tells its story."""
SPEEDS = (TELLING, 0.5, 1.0, 2.0, 4.0, 8.0)
SPEED_NAMES = {speed: "Explain" if speed == TELLING else f"{speed:g}×" for speed in SPEEDS}
RACING_MS = 100
"""How often lists and figures are renewed while playback `is_racing`."""
_TICK_MS = 16
_SLOWEST_STEPS_A_SECOND = 6.0
_LONGEST_RUN_SECONDS = 30.0
_MOST_LAG_SECONDS = 0.1
_STEP_BLEND, _LONGEST_BLEND = 0.28, 0.6


def usual_pace(steps: int) -> float:
    """In steps a second."""
    return max(_SLOWEST_STEPS_A_SECOND, steps / _LONGEST_RUN_SECONDS)


class Playback(QObject):
    """Playing drops frames rather than queueing them: it moves on only once a step has been `shown`."""

    moved = Signal()
    """The step or the beat."""
    arrived = Signal()
    """Playing has stopped at the `chosen` step."""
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
        self.chosen: int | None = None
        self.awaits_choice = False
        """Whether a step is still to be `chosen`."""
        self.beats = {STILL: 2.0}
        """The parts of a step that is told, with their seconds. The step moves on as the last begins."""
        self.pose = STILL
        """The beat while an export is `touring`."""
        self.to_tell = 0
        """The next Play tells this many steps, whatever the speed."""
        self._beat, self._began_at = 0, 0
        self._awaited, self._owed, self._clock, self._moved_at = False, 0.0, 0.0, 0.0
        self._until, self._own_speed = math.inf, 1.0
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def is_telling(self) -> bool:
        return self.playing and (self.speed == TELLING or self.to_tell > 0)

    @property
    def beat(self) -> str:
        if self.is_telling:
            return list(self.beats)[self._beat]
        return RUSH if self.playing else self.pose if self.touring else STILL

    @property
    def steps_a_second(self) -> float:
        if self.is_telling:
            return 1 / sum(self.beats.values())
        return self.speed * usual_pace(self._expected)

    @property
    def is_racing(self) -> bool:
        """Whether several steps pass in each frame, so that only the map is worth drawing every time."""
        return self.playing and self.steps_a_second > 2 * 1000 / _TICK_MS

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
        self.step, self._awaited, self.chosen = step, False, None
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

    def pose_at(self, step: int, beat: str) -> None:
        """For an export."""
        self.pose = beat
        self.go_to(step)
        self.moved.emit()

    def shown(self) -> None:
        self._awaited = False

    def keep_up(self) -> None:
        """Ask for the next step before this one is painted, so that the two go on side by side."""
        if self.playing and not self.is_telling and time.monotonic() - self._moved_at >= _TICK_MS / 1000:
            self._tick()

    def play(self) -> None:
        if self.step >= self.last and not self.growing:
            self.seek(0)
        self._timer.start()
        self._until, self._began_at = math.inf, self.step
        self._begin_again()

    def play_range(self, first: int, last: int, seconds: float) -> None:
        """Play from one step to another, at the speed that takes nearest to this long."""
        pace = (last - first) / seconds / usual_pace(self._expected)
        self.seek(first)
        self.play()
        self._until, self._own_speed = last, self.speed
        self.set_speed(min(SPEEDS[1:], key=lambda speed: abs(speed - pace)))

    def pause(self) -> None:
        if self.playing:
            self._timer.stop()
            self.to_tell = 0
            if self._until < math.inf:
                self.speed = self._own_speed
            self.changed.emit()
            self.moved.emit()

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        else:
            self.play()

    def set_speed(self, speed: float) -> None:
        self.speed, self.to_tell = speed, 0
        self._begin_again()

    def _begin_again(self) -> None:
        self._owed, self._beat, self._clock = 0 if self.is_telling else 0.6, 0, time.monotonic()
        self.changed.emit()
        if self.playing:
            self._awaited |= self.is_telling
            self.moved.emit()

    def _tick(self) -> None:
        now, was = time.monotonic(), self._clock
        stops_at_choice = self._until == math.inf and self.chosen is not None and self._began_at < self.chosen
        end = self.chosen if stops_at_choice else self._until
        assert end is not None
        self._clock = now
        if self.is_telling:
            if self._tell(now - was, min(end, self.last)):
                return
        else:
            rate = self.steps_a_second
            self._owed = min(self._owed + (now - was) * rate, 1 + _MOST_LAG_SECONDS * rate)
            if self._owed >= 1 and not self._awaited:
                (steps, self._owed), self._moved_at = divmod(self._owed, 1), now
                self.seek(int(min(self.step + steps, end)))
        if self.step >= end:
            self.go_to(int(end))  # A step that is chosen late may be behind us.
            if stops_at_choice:
                self.arrived.emit()
        elif self.step >= self.last and not self.growing and not self.awaits_choice:
            self.pause()

    def _tell(self, seconds: float, end: float) -> bool:
        """Whether the story goes on."""
        self._owed += 0 if self._awaited else seconds
        if self._owed < list(self.beats.values())[self._beat]:
            return True
        is_told = self._beat == len(self.beats) - 1
        if self.step >= end:
            return False
        self._owed, self._beat = 0, 0 if is_told else self._beat + 1
        if is_told and self.to_tell:
            self.to_tell -= 1
            self.changed.emit()
        if self._beat == len(self.beats) - 1:
            self.seek(self.step + 1)
        else:
            self._awaited = True
            self.moved.emit()
        return True
