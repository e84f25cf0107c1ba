"""Stream mode: watch the sieves fill as the cases arrive, next to their rivals."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabBar, QWidget

from casesculpt.stream.registry import MEASURES
from casesculpt_app import engine
from casesculpt_app.modes.page import Page
from casesculpt_app.modes.stream.case_panel import CasePanel
from casesculpt_app.modes.stream.charts import Charts
from casesculpt_app.modes.stream.lanes_panel import LanesPanel
from casesculpt_app.modes.stream.settings_panel import RivalsButton, StreamControls
from casesculpt_app.state.workbench import Workbench
from casesculpt_app.widgets.controls import label
from casesculpt_app.widgets.data_picker import DataPicker
from casesculpt_app.widgets.layouts import STRETCH, column, having, panel, row
from casesculpt_app.widgets.map_card import MapCard
from casesculpt_app.widgets.scrubber import Curve, Track
from casesculpt_app.widgets.timeline import Timeline


class StreamPage(Page):
    def __init__(self, bench: Workbench, parent: QWidget) -> None:
        super().__init__(bench, streaming := bench.stream, parent)
        self.streaming, self.viewing = streaming, (viewing := streaming.viewing)
        self._case_in_sight: int | None = None
        self.picker, self.settings = DataPicker(bench.library, classless=True), StreamControls(streaming)
        self.stage, self.lanes = MapCard(viewing, label(role="warning", wrap=True)), LanesPanel(viewing)
        self.charts, self.case, self.rivals = Charts(), CasePanel(viewing), RivalsButton(streaming)
        self.timeline = Timeline(viewing.playback, "Skip to the next acceptance", streaming.next_acceptance)
        self.pair = _side_by_side({self.stage: 440, self.lanes: 370})
        columns = _side_by_side({self.pair: 818, self._side_card(): 240})
        self.arrange(column(self.picker, self.settings, STRETCH), columns, self.timeline)
        self.timeline.bind_keys(self)

        self.stage.map.clicked.connect(lambda point: viewing.select(self.stage.row_at(point)))
        self.stage.spoke.connect(self._show)

    def figures(self) -> dict[str, QWidget]:
        return {"Map and lanes": self.pair, "Map": self.stage, "Lanes": self.lanes, "Charts": self.charts}

    def save_kept_rows(self) -> None:
        self.mode.pause()
        scene, data = self.viewing.scene, self.bench.library.corrected
        if scene and data and (path := self.ask_path(f"Save the {len(scene.kept):,} kept rows", "kept.csv")):
            self.bench.writer.write(
                path,
                lambda: engine.write_rows(engine.corrected_table(data.main), sorted(scene.kept), path),
                note=scene.replay.suited_for,
            )

    def _side_card(self) -> QWidget:
        self.tabs = having(
            QTabBar(), accessibleName="Side view", expanding=False, focusPolicy=Qt.FocusPolicy.TabFocus
        )
        self.tabs.setUsesScrollButtons(False)  # Large text widens the panel instead.
        stack = QStackedWidget()
        for title, view in (("Charts", self.charts), ("Case", self.case)):
            self.tabs.addTab(title)
            stack.addWidget(view)
        self.tabs.currentChanged.connect(stack.setCurrentIndex)
        return panel(column(row(self.tabs, STRETCH, self.rivals, gap=0), stack, gap=4), "card", (8, 6))

    def _show(self, caption: str) -> None:
        """The other views go blank when the map does."""
        scene = self.viewing.scene if self.stage.scene else None
        replay = scene.replay if scene else None
        if replay is not self.charts.replay:
            self.timeline.scrubber.show_track(_track(replay) if replay else None)
        if scene and scene.case != self._case_in_sight:
            self._case_in_sight = scene.case
            self.tabs.setCurrentIndex(scene.case is not None)
        self.timeline.caption.setText(caption)
        self.lanes.show_scene(scene)
        self.case.show_scene(scene)
        self.charts.show_step(replay, scene.step if scene else 0)


def _side_by_side(widths: dict[QWidget, int]) -> QSplitter:
    made = QSplitter(handleWidth=8, childrenCollapsible=False)
    for place, part in enumerate(widths):
        made.addWidget(part)
        made.setStretchFactor(place, 1)
    made.setSizes([10 * width for width in widths.values()])
    return made


def _track(replay: "engine.Replay") -> Track:
    measure = "competence" if len(replay.arrivals.held_out) else "size"
    own, best = replay.trace.charts[measure], replay.reference.charts[measure]
    curves = [
        Curve(MEASURES[measure], own.steps, own.values, "help"),
        Curve("offline greedy", best.steps, best.values, "muted", "dashed"),
    ]
    return Track(replay.length, curves, "{:.2f}" if measure == "competence" else "{:,.0f}")
