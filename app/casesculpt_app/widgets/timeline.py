"""The transport buttons, the scrubber and the step's sentence."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QBoxLayout,
    QFrame,
    QSizePolicy,
    QSlider,
    QTabBar,
    QWidget,
)

from casesculpt.scenes.tracks import position_text
from casesculpt_app.state.playback import RACING_MS, SPEED_NAMES, TELLING, Playback
from casesculpt_app.widgets.controls import Choice, Line, Tool
from casesculpt_app.widgets.layouts import STRETCH, column, dress, panel, row
from casesculpt_app.widgets.scrubber import Scrubber
from casesculpt_app.widgets.theme import px

_TALL = 380


class Timeline(QFrame):
    """`skip` gives the next step worth seeing; `chosen`, if the mode has one, the step to keep."""

    def __init__(
        self,
        playback: Playback,
        skip_title: str,
        skip: Callable[[], int],
        chosen: Callable[[], int] | None = None,
        height: int = 64,
    ) -> None:
        super().__init__()
        self._playback = playback
        go = playback.go_to
        moves: dict[str, tuple[str, str, str, Callable[[], None]]] = {
            "start": ("page-first", "Go to the start", "Home", lambda: go(0)),
            "back": ("chevron-left", "Step back", "Left", lambda: go(playback.step - 1)),
            "play": ("play", "Play or pause", "Space", playback.toggle),
            "forward": ("chevron-right", "Step forward", "Right", lambda: go(playback.step + 1)),
            "skip": ("chevron-double-right", skip_title, "N", lambda: go(skip())),
            **({"chosen": ("star", "Go to the chosen step", "C", lambda: go(chosen()))} if chosen else {}),
            "end": ("page-last", "Go to the end", "End", lambda: go(playback.last)),
        }
        self.buttons = {
            name: Tool(picture, title, action, f"{title} ({key})", "primary" if name == "play" else "")
            for name, (picture, title, key, action) in moves.items()
        }
        self._keys = {key: action for _, _, key, action in moves.values()}
        self.speed = Choice("Speed", SPEED_NAMES, playback.set_speed)
        self.speed.setToolTip("Speed. “Explain” tells each step slowly.")
        self.speed.setMinimumContentsLength(4)
        self.position, self.caption = Line("muted"), Line("caption")
        self.scrubber = Scrubber("Timeline", height)
        self.scrubber.scrubbed.connect(go)
        status = row(self.speed, self.position, grow=self.position)
        self.beside = column(row(*self.buttons.values(), gap=0), status, gap=4)
        self.position.setMinimumWidth(px(128))
        transport = panel(column(self.beside, STRETCH, gap=0))
        transport.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        self.extras = row(self.caption, grow=self.caption)
        self._chart = chart = row(transport, self.scrubber, grow=self.scrubber)
        dress(self, column(self.extras, chart, gap=0, grow=chart), (12, 4, 8, 4))
        self.scrubber.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.MinimumExpanding)
        self._was_playing = False
        playback.changed.connect(self._follow)
        playback.moved.connect(self._follow_step)
        self._follow_soon = QTimer(self, singleShot=True, interval=RACING_MS)
        self._follow_soon.timeout.connect(self._follow)
        self._follow()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """With much height, as in the map's place, the curve gets the whole width too."""
        way = QBoxLayout.Direction
        self._chart.setDirection(way.TopToBottom if self.height() > px(_TALL) else way.LeftToRight)

    def bind_keys(self, page: QWidget) -> None:
        """The keys work wherever the focus is, for as long as `page` is in sight."""
        for key in self._keys:
            QShortcut(QKeySequence(key), page).activated.connect(partial(self._press, key))

    def _press(self, key: str) -> None:
        """A button, slider or tab that has the focus keeps the keys that work it."""
        focused = QApplication.focusWidget()
        if key == "Space" and isinstance(focused, QAbstractButton):
            focused.animateClick()
        elif key in ("Left", "Right") and isinstance(focused, QSlider | QTabBar):
            code = QKeySequence(key)[0].key()  # type: ignore[index]
            focused.event(QKeyEvent(QEvent.Type.KeyPress, code, Qt.KeyboardModifier.NoModifier))
        else:
            self._keys[key]()

    def _follow_step(self) -> None:
        if not self._playback.is_racing:
            self._follow()
        elif not self._follow_soon.isActive():
            self._follow_soon.start()

    def _follow(self) -> None:
        playback = self._playback
        if playback.playing != self._was_playing:
            self._was_playing = playback.playing
            self.buttons["play"].set_icon("pause" if playback.playing else "play")
        for button in self.buttons.values():
            button.setEnabled(playback.last > 0 or playback.growing)
        self.speed.show_value(TELLING if playback.is_telling else playback.speed)
        self.scrubber.show_step(playback.step)
        position = position_text(playback.step, playback.last) + ("…" if playback.growing else "")
        self.position.setText(position if playback.last or playback.growing else "")
