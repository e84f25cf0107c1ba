"""The method at work: its sieves, or its one set, and what the lane on show made of the arriving case."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from casesculpt.stream.registry import METHODS
from casesculpt.words import count
from casesculpt_app import engine
from casesculpt_app.modes.stream.sieves import Headings, Sieves
from casesculpt_app.modes.stream.slots import Slots
from casesculpt_app.state.streaming import StreamViewing
from casesculpt_app.widgets.controls import Line, label
from casesculpt_app.widgets.layouts import column, dress, panel, row, scrolling
from casesculpt_app.widgets.painted import RIGHT


class LanesPanel(QFrame):
    def __init__(self, viewing: StreamViewing) -> None:
        super().__init__()
        self._viewing = viewing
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
        dress(self, layout, (8, 7, 8, 5))
        self.setMinimumWidth(260)
        self._in_sight: tuple[object, ...] = ()
        self._reveal_soon = QTimer(self, singleShot=True, interval=0)
        self._reveal_soon.timeout.connect(self._reveal)
        self._scroll.verticalScrollBar().rangeChanged.connect(lambda: self._reveal_soon.start())
        self.sieves.chosen.connect(lambda lane: viewing.show_lane(None if lane == viewing.lane else lane))
        self.slots.chosen.connect(viewing.select)
        self.show_scene(None)

    def show_scene(self, scene: "engine.StreamScene | None") -> None:
        has_sieves = scene is not None and scene.frame.leader.guess is not None
        self._many.setVisible(has_sieves)
        self._one.setVisible(not has_sieves)
        self.standing.setText(scene.standing(scene.frame.shown) if scene else "")
        self.verdict.setText(scene.verdict(scene.frame.shown) if scene else "")
        if scene is None or not has_sieves:
            self.title.setText("Case base" if scene else " ")
            self.hint.setText("oldest first" if scene and len(scene.frame.members) else "")
            self.about.setText(METHODS[scene.replay.settings.method].summary if scene else "")
            self.slots.show_scene(scene)
            return
        live = sum(not lane.retired for lane in scene.frame.lanes)
        self.title.setText(count(live, "sieve"))
        hint = "click it again to follow the leader" if scene.picked else "click one to see it on the map"
        self.hint.setText(hint)
        self.sieves.show_scene(scene, self._viewing.playback.blend_seconds)
        if self._in_sight != (scene.replay, scene.frame.shown.id):
            self._in_sight = scene.replay, scene.frame.shown.id
            self._reveal_soon.start()

    def _reveal(self) -> None:
        """Once the layout has made room for the lanes."""
        if scene := self.sieves.scene:
            self._scroll.ensureVisible(0, round(self.sieves.centre_of(scene.frame.shown.id).y()), 0, 120)
