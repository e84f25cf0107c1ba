"""The method at work: its sieves, or its one set, and what the lane on show made of the arriving case."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from casesculpt.stream.registry import METHODS
from casesculpt_app.modes.stream.sieves import Headings, Sieves
from casesculpt_app.modes.stream.slots import Slots
from casesculpt_app.modes.stream.wording import standing, verdict
from casesculpt_app.state.streaming import Shot, Streaming
from casesculpt_app.widgets.controls import Line, column, label, panel, row, scrolling
from casesculpt_app.widgets.painted import RIGHT


class LanesPanel(QFrame):
    def __init__(self, streaming: Streaming) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._streaming = streaming
        self.title, self.hint = label(" ", "title"), Line("muted", RIGHT)
        self.hint.setProperty("floating", True)  # Left out of figures.
        self.sieves, self.slots = Sieves(), Slots()
        self.headings, self._scroll = Headings(self.sieves), scrolling(column(self.sieves))
        self.about = label(role="muted", wrap=True)
        self.standing, self.verdict = Line("field"), Line("muted")
        self._many = panel(column(self.headings, self._scroll, gap=0, grow=self._scroll))
        self._one = panel(column(self.about, self.slots, grow=self.slots))
        body = column(self._many, self._one)
        top = row(self.title, self.hint, grow=self.hint)
        layout = column(top, body, column(self.standing, self.verdict, gap=0), gap=2, grow=body)
        layout.setContentsMargins(8, 7, 8, 5)
        self.setLayout(layout)
        self.setMinimumWidth(260)
        self._in_sight: tuple[object, ...] = ()
        self._reveal_soon = QTimer(self, singleShot=True, interval=0)
        self._reveal_soon.timeout.connect(self._reveal)
        self._scroll.verticalScrollBar().rangeChanged.connect(lambda: self._reveal_soon.start())
        self.sieves.chosen.connect(lambda lane: streaming.show_lane(None if lane == streaming.lane else lane))
        self.slots.chosen.connect(streaming.select)
        self.show_shot(None)

    def show_shot(self, shot: Shot | None) -> None:
        has_sieves = shot is not None and shot.frame.leader.guess is not None
        self._many.setVisible(has_sieves)
        self._one.setVisible(not has_sieves)
        self.standing.setText(standing(shot, shot.frame.shown) if shot else "")
        self.verdict.setText(verdict(shot, shot.frame.shown) if shot else "")
        if shot is None or not has_sieves:
            self.title.setText("Case base" if shot else " ")
            self.hint.setText("oldest first" if shot and len(shot.frame.members) else "")
            self.about.setText(METHODS[shot.replay.settings.method].summary if shot else "")
            self.slots.show_shot(shot)
            return
        live = sum(not lane.retired for lane in shot.frame.lanes)
        self.title.setText(f"{live:,} sieve{'s' * (live != 1)}")
        hint = "click it again to follow the leader" if shot.picked else "click one to see it on the map"
        self.hint.setText(hint)
        self.sieves.show_shot(shot, self._streaming.playback.blend_seconds)
        if self._in_sight != (shot.replay, shot.frame.shown.id):
            self._in_sight = shot.replay, shot.frame.shown.id
            self._reveal_soon.start()

    def _reveal(self) -> None:
        """Once the layout has made room for the lanes."""
        if shot := self.sieves.shot:
            self._scroll.ensureVisible(0, round(self.sieves.centre_of(shot.frame.shown.id).y()), 0, 120)
