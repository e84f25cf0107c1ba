"""One case: its row, when it came, and which sieves hold it. With none selected, the arriving one."""

from itertools import groupby

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from casesculpt_app import engine
from casesculpt_app.state.streaming import StreamViewing
from casesculpt_app.widgets.controls import Tool, button, label
from casesculpt_app.widgets.layouts import STRETCH, column, row, scrolling
from casesculpt_app.widgets.side_by_side import SideBySideTable
from casesculpt_app.widgets.title import Title


class CasePanel(QFrame):
    def __init__(self, viewing: StreamViewing) -> None:
        super().__init__()
        self._viewing = viewing
        self._came: int | None = None
        self.title, self.story, self.cells = (
            Title(),
            label(wrap=True),
            SideBySideTable("The case beside the one retrieved for it", few=12),
        )
        self.close_button = Tool("close", "Clear the selection", lambda: viewing.select(None))
        self.go = button("Go to its arrival", lambda: viewing.playback.go_to(self._came or 0))
        self.cells.chosen.connect(viewing.select)
        body = scrolling(column(self.cells.exhibits, self.cells, self.story, row(self.go, STRETCH), STRETCH))
        self.setLayout(column(row(self.title, self.close_button, grow=self.title), body, gap=2, grow=body))

    def showEvent(self, event: QShowEvent) -> None:
        self.show_scene(self._viewing.scene)

    def show_scene(self, scene: "engine.StreamScene | None") -> None:
        if not self.isVisible():
            return
        case = None if scene is None else scene.frame.arriving if scene.case is None else scene.case
        self._came = None if scene is None or case is None else scene.replay.arrival(case)
        selected = scene is not None and scene.case is not None
        self.close_button.setVisible(selected)
        self.go.setVisible(selected and self._came is not None)
        if scene is None or case is None:
            self.title.setText("")
            self.story.setText("Click a case on the map to see its row." if scene else "")
            self.cells.show_table(None)
            return
        self.title.setText(scene.title(case))
        self.story.setText(_story(scene, case, self._came))
        self.cells.show_table(scene.beside(case))


def _story(scene: "engine.StreamScene", case: int, came: int | None) -> str:
    frame = scene.frame
    if came is None:
        return "It is not in this stream."
    if came > frame.step:
        return f"It comes at step {came:,}."
    text = f"It came at step {came:,}."
    if came == frame.step and frame.retrieved is not None:
        name = scene.naming.tag(frame.retrieved)
        text += f" {name} was retrieved for it, at a distance of {frame.retrieval_distance:.3g}."
    if frame.leader.guess is None:
        return f"{text} It is {'in' if case in frame.members else 'not in'} the case base."
    live = [lane for lane in frame.lanes if not lane.retired]
    runs = [list(run) for holds, run in groupby(live, lambda lane: case in lane.members) if holds]
    if not runs:
        return f"{text} No sieve holds it."
    ends = [run[:1] + run[1:][-1:] for run in runs]
    spans = ", ".join(" to ".join(f"{lane.guess:.3g}" for lane in pair) for pair in ends)
    leader = "the leader among them" if case in frame.leader.members else "but not the leader"
    marked = "" if scene.case is None else " Its slots are marked in the lanes."
    guesses = f"{scene.sieves.guess_symbol()}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{spans}"
    return f"{text} It is in {sum(map(len, runs)):,} of {len(live):,} sieves, {leader}: {guesses}.{marked}"
