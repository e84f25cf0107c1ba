"""The competence bars: every kept case, from the next to go to the most useful."""

from PySide6.QtWidgets import QFrame

from casesculpt.scenes.selection import RUSH, Selection
from casesculpt.scenes.shapes import COMPETENCE
from casesculpt_app import engine
from casesculpt_app.state.compress_viewing import CompressViewing
from casesculpt_app.widgets.bars import BarList, Profile
from casesculpt_app.widgets.controls import Line, label
from casesculpt_app.widgets.layouts import column, dress, row


class CompetencePanel(QFrame):
    def __init__(self, viewing: CompressViewing) -> None:
        super().__init__()
        self._viewing = viewing
        self._shown: object = None
        self._followed: object = None  # the run whose next case is in focus; coming back to it shows the top
        self.list, self.profile = BarList("Competence of each case"), Profile("Competence of all cases", 22)
        self.profile.steer(self.list)
        self.list.chosen.connect(lambda chosen: viewing.select(Selection.of([chosen])))
        self._unit = unit = Line("muted")
        self.heading = row(label("Competence", "title", hint=COMPETENCE), unit, gap=6, grow=unit)
        dress(self, column(self.heading, self.profile, self.list, gap=2, grow=self.list), (10, 3, 6, 6))

    def show_scene(self, scene: "engine.CompressScene | None") -> None:
        if scene is None:
            self._shown = self._followed = None
            self.list.scroller.setValue(0)
            self.list.show_bars(None)
            self.profile.show_bars(None)
            return
        if (frame := scene.ranking) is not self._shown:
            bars, slides = scene.bars(), self._shown and scene.wish.beat != RUSH
            self.list.show_bars(
                bars, "No case is left.", self._viewing.playback.blend_seconds if slides else 0
            )
            self.profile.show_bars(bars)
            self._shown = frame
            self._unit.setText(*scene.naming.about_bars)
        doomed = frozenset(() if scene.ringed is None else [scene.ringed])
        self.list.gone = None if frame is scene.frame else frame.next_row
        if scene.focus.rows:
            self.list.show_selection(scene.focus.rows, doomed)
        else:
            if self._followed is not scene.run.trace:
                self.list.scroller.setValue(0)
            self.list.show_selection(doomed, doomed, reveal=False)
        self._followed = None if scene.focus.rows else scene.run.trace
