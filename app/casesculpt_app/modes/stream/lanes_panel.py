"""The method at work: its sieves, or its one set, and what the lane on show made of the arriving case."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from casesculpt.scenes.selection import RUSH
from casesculpt.stream.registry import METHODS
from casesculpt_app import engine
from casesculpt_app.modes.stream.cascade import Cascade
from casesculpt_app.modes.stream.sieves import Headings, Sieves
from casesculpt_app.modes.stream.slots import Slots
from casesculpt_app.state.streaming import StreamViewing
from casesculpt_app.widgets.controls import Line, check, label
from casesculpt_app.widgets.layouts import column, dress, hint_only, panel, row, scrolling
from casesculpt_app.widgets.side_by_side import SideBySideTable

_FALL_SECONDS, _TOLD_FALL_SECONDS = 0.7, 1.4


class LanesPanel(QFrame):
    def __init__(self, viewing: StreamViewing) -> None:
        super().__init__()
        self._viewing = viewing
        self.title = Line("title")
        self.every = hint_only(
            check("Show all", lambda _: self.show_scene(viewing.scene), "Every sieve, as a lane")
        )
        self.cascade, self.sieves, self.slots = Cascade(), Sieves(), Slots()
        self.headings, self._scroll = Headings(self.sieves), scrolling(column(self.sieves))
        self.about, self.standing, self.verdict = label(role="muted", wrap=True), Line("field"), Line("muted")
        self.beside = SideBySideTable(
            "The arriving case beside the one retrieved for it", few=3, unfolds=False
        )
        self.beside.chosen.connect(viewing.select)
        self._many = panel(column(self.headings, self._scroll, gap=0, grow=self._scroll))
        self._shown_lane = panel(column(self.standing, self.verdict, gap=0))
        self._slots = scrolling(column(self.slots))
        body = column(self.cascade, self._many, self._slots)
        self.heading = row(self.title, self.every, gap=4, grow=self.title)
        dress(
            self,
            column(
                self.heading,
                self.about,
                body,
                self._shown_lane,
                self.beside.exhibits,
                self.beside,
                gap=3,
                grow=body,
            ),
            (8, 3, 8, 3),
        )
        self.setMinimumWidth(280)
        self._in_sight: tuple[object, ...] = ()
        self._reveal_soon = QTimer(self, singleShot=True, interval=0)
        self._reveal_soon.timeout.connect(self._reveal)
        self._scroll.verticalScrollBar().rangeChanged.connect(lambda: self._reveal_soon.start())
        for lanes in (self.cascade, self.sieves):
            lanes.chosen.connect(lambda lane: viewing.show_lane(None if lane == viewing.lane else lane))
        self.slots.chosen.connect(viewing.select)
        self.show_scene(None)

    def show_scene(self, scene: "engine.StreamScene | None") -> None:
        has_sieves, playback = (
            scene is not None and scene.frame.leader.guess is not None,
            self._viewing.playback,
        )
        shows_all = has_sieves and self.every.isChecked()
        self.cascade.setVisible(has_sieves and not shows_all)
        self._many.setVisible(shows_all)
        self._slots.setVisible(not has_sieves)
        self.every.setVisible(has_sieves)
        self.beside.setVisible(not shows_all)
        self._shown_lane.setVisible(shows_all or not has_sieves)
        self.standing.setText(scene.sieves.standing(scene.frame.shown) if scene else "")
        self.verdict.setText(scene.sieves.verdict(scene.frame.shown) if scene else "")
        self.beside.show_table(scene.beside(scene.frame.arriving) if scene and not shows_all else None)
        if scene is None or not has_sieves:
            self.title.setText(engine.ONE_LANE if scene else "")
            self.about.setText(METHODS[scene.replay.settings.method].summary if scene else "")
            self.slots.show_scene(scene)
            return
        if not shows_all:
            falling = _TOLD_FALL_SECONDS if playback.is_telling else _FALL_SECONDS
            self.cascade.show_scene(scene, 0 if scene.beat == RUSH else falling)
            self.title.setText(scene.sieves.title(len(self.cascade.rows)))
            self.about.setText(scene.sieves.about_sieves())
            return
        self.title.setText(scene.sieves.title())
        self.about.setText(scene.sieves.about_guesses())
        self.sieves.show_scene(scene, 0 if scene.beat == RUSH else playback.blend_seconds)
        if self._in_sight != (scene.replay, scene.frame.shown.id):
            self._in_sight = scene.replay, scene.frame.shown.id
            self._reveal_soon.start()

    def _reveal(self) -> None:
        """Once the layout has made room for the lanes."""
        if scene := self.sieves.scene:
            self._scroll.ensureVisible(0, round(self.sieves.centre_of(scene.frame.shown.id).y()), 0, 120)
