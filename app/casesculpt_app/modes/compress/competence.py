"""The competence bars: every kept case, from the next to go to the most useful."""

from PySide6.QtWidgets import QFrame

from casesculpt.scenes.selection import Selection
from casesculpt_app import engine
from casesculpt_app.state.compress_viewing import CompressViewing
from casesculpt_app.widgets.bars import BarList, Profile
from casesculpt_app.widgets.controls import Line, label
from casesculpt_app.widgets.layouts import column, dress, row
from casesculpt_app.widgets.painted import RIGHT

_MEANING = (
    "How much a case helps the reference cases: the mean of its influences, loss without it − loss with it. "
    "Below zero, the case base is better off without it."
)


class CompetencePanel(QFrame):
    def __init__(self, viewing: CompressViewing) -> None:
        super().__init__()
        self._viewing = viewing
        self._shown: object = None
        self._followed: object = None  # the run whose next case is in focus; coming back to it shows the top
        self.list, self.profile = BarList("Competence of each case"), Profile("Competence of all cases", 30)
        self.profile.steer(self.list)
        self.list.chosen.connect(lambda chosen: viewing.select(Selection.of([chosen])))
        order = Line("muted", RIGHT)
        order.setText("next to go first")
        heading = row(label("Competence", "title", hint=_MEANING), order, grow=order)
        dress(self, column(heading, self.profile, self.list, gap=4, grow=self.list), (10, 8, 6, 6))

    def show_scene(self, scene: "engine.CompressScene | None") -> None:
        if scene is None:
            self._shown = self._followed = None
            self.list.scroller.setValue(0)
            self.list.show_bars(None)
            self.profile.show_bars(None)
            return
        if (frame := scene.frame) is not self._shown:
            bars = scene.bars()
            self.list.show_bars(
                bars, "No case is left.", self._viewing.playback.blend_seconds if self._shown else 0
            )
            self.profile.show_bars(bars)
            self._shown = frame
        doomed = frozenset(() if frame.next_row is None else [frame.next_row])
        if scene.focus.rows:
            self.list.show_selection(scene.focus.rows, doomed)
        else:
            if self._followed is not scene.run.trace:
                self.list.scroller.setValue(0)
            self.list.show_selection(doomed, doomed, reveal=False)
        self._followed = None if scene.focus.rows else scene.run.trace
