"""One case: its row, when it came, and which sieves hold it. With none selected, the arriving one."""

from itertools import groupby

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from casesculpt_app.modes.stream.map_card import case_title
from casesculpt_app.modes.stream.wording import guess_symbol
from casesculpt_app.state.streaming import Shot, Streaming
from casesculpt_app.widgets.controls import STRETCH, Tool, button, column, label, row, scrolling
from casesculpt_app.widgets.facts import Facts
from casesculpt_app.widgets.title import Title


class CasePanel(QFrame):
    def __init__(self, streaming: Streaming) -> None:
        super().__init__()
        self._streaming = streaming
        self._came: int | None = None
        self.title, self.story, self.cells = Title(), label(wrap=True), Facts("Original row")
        self.close_button = Tool("close", "Clear the selection", lambda: streaming.select(None))
        self.go = button("Go to its arrival", lambda: streaming.playback.go_to(self._came or 0))
        self._heading = label("Original row", "field")
        body = scrolling(column(self.story, row(self.go, STRETCH), self._heading, self.cells, STRETCH))
        self.setLayout(column(row(self.title, self.close_button, grow=self.title), body, gap=2, grow=body))

    def showEvent(self, event: QShowEvent) -> None:
        self.show_shot(self._streaming.shot)

    def show_shot(self, shot: Shot | None) -> None:
        if not self.isVisible():
            return
        case = None if shot is None else shot.frame.arriving if shot.case is None else shot.case
        self._came = None if shot is None or case is None else shot.replay.arrival(case)
        selected = shot is not None and shot.case is not None
        self.close_button.setVisible(selected)
        self.go.setVisible(selected and self._came is not None)
        self._heading.setVisible(case is not None)
        if shot is None or case is None:
            self.title.setText("")
            self.story.setText("Click a case on the map to see its row." if shot else "")
            self.cells.show_facts([])
            return
        table = shot.replay.dataset.table
        self.title.setText(case_title(shot, case))
        self.story.setText(_story(shot, case, self._came))
        self.cells.show_facts(list(zip(table.names, table.row(case), strict=True)))


def _story(shot: Shot, case: int, came: int | None) -> str:
    frame = shot.frame
    if came is None:
        return "It is not in this stream."
    if came > frame.step:
        return f"It comes at step {came:,}."
    text = f"It came at step {came:,}."
    if came == frame.step and frame.retrieved is not None:
        name = shot.replay.dataset.label(frame.retrieved)
        text += f" {name} was retrieved for it, at a distance of {frame.retrieval_distance:.3g}."
    if frame.leader.guess is None:
        return f"{text} It is {'in' if case in frame.members else 'not in'} the case base."
    live = [lane for lane in frame.lanes if not lane.retired]
    runs = [list(run) for holds, run in groupby(live, lambda lane: case in lane.members) if holds]
    if not runs:
        return f"{text} No sieve holds it."
    spans = ", ".join(f"{run[0].guess:.3g}" + f" to {run[-1].guess:.3g}" * (len(run) > 1) for run in runs)
    leader = "the leader among them" if case in frame.leader.members else "but not the leader"
    return (
        f"{text} It is in {sum(map(len, runs)):,} of {len(live):,} sieves, {leader}: "
        f"{guess_symbol(shot)}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{spans}."
        + " Its slots are marked in the lanes."
        * (shot.case is not None)
    )
