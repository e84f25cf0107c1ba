"""One case: its row, when it came, and which sieves hold it. With none selected, the arriving one."""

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
        self.story.setText(scene.story(case))
        self.cells.show_table(scene.beside(case))
