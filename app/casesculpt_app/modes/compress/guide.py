"""The line above the map that welcomes a newcomer, and that says what next when Play reaches the ★."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QPushButton

from casesculpt_app import engine
from casesculpt_app.state.compressing import Compressing
from casesculpt_app.widgets.controls import Tool, button, label
from casesculpt_app.widgets.layouts import dress, row

_WHY = (
    "This model answers by consulting stored examples, or cases. Fewer cases are quicker to search, "
    "easier to check, and often as accurate. Watch the least useful go, one by one."
)


class Guide(QFrame):
    lesson_requested = Signal()
    welcomed = Signal()
    """The welcome has done its work."""

    def __init__(
        self, mode: Compressing, show_the_kept: Callable[[], None], save_kept_rows: Callable[[], None]
    ) -> None:
        super().__init__()
        self._mode, playback, self.is_welcoming = mode, mode.viewing.playback, False
        self.text = label(wrap=True)
        self.first = {
            "play": button("Play", playback.play, role="primary"),
            "lesson": button("Take the first lesson", self.lesson_requested.emit),
        }
        self.next = {
            "kept": button("Look through them", show_the_kept, role="primary"),
            "save": button("Save them…", save_kept_rows),
        }
        self.dismiss = Tool("close", "Dismiss", self.close_all)
        layout = row(
            self.text, *self.first.values(), *self.next.values(), self.dismiss, gap=6, grow=self.text
        )
        dress(self, layout, (12, 4, 4, 4), "lesson")
        mode.viewing.scene_changed.connect(self._follow)
        playback.changed.connect(
            lambda: self.first["play"].setEnabled(not playback.playing and playback.last > 0)
        )
        self.hide()

    def welcome(self) -> None:
        self.is_welcoming, self._mode.viewing.playback.to_tell = True, 1
        self._say(_WHY, self.first)

    def close_all(self) -> None:
        self._end_the_welcome()
        self._mode.viewing.show_outcome(False)
        self.hide()

    def _end_the_welcome(self) -> None:
        if self.is_welcoming:
            self.is_welcoming, self._mode.viewing.playback.to_tell = False, 0
            self.welcomed.emit()

    def _follow(self) -> None:
        scene: engine.CompressScene | None = self._mode.viewing.scene
        if not (scene and self._mode.viewing.shows_outcome):
            self.setVisible(self.is_welcoming)
        elif self.is_welcoming or self.isHidden():
            self._end_the_welcome()
            self._say(scene.outcome(), self.next)

    def _say(self, text: str, buttons: dict[str, QPushButton]) -> None:
        self.text.setText(text)
        for each in (*self.first.values(), *self.next.values()):
            each.setVisible(each in buttons.values())
        self.show()
