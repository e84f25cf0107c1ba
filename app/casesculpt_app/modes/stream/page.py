"""Stream mode: watch the sieves fill as the cases arrive, next to their rivals."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from casesculpt.stream.registry import COVERAGE
from casesculpt_app import engine
from casesculpt_app.modes.page import Page
from casesculpt_app.modes.stream.case_panel import CasePanel
from casesculpt_app.modes.stream.charts import Charts
from casesculpt_app.modes.stream.lanes_panel import LanesPanel
from casesculpt_app.modes.stream.settings_panel import RivalsButton, StreamControls
from casesculpt_app.modes.stream.slots import Slots
from casesculpt_app.state.workbench import Workbench
from casesculpt_app.widgets.controls import label
from casesculpt_app.widgets.data_picker import DataPicker
from casesculpt_app.widgets.layouts import ACROSS, DOWN, STRETCH, column, having, panel, row, scrolling, split
from casesculpt_app.widgets.map_card import MapCard
from casesculpt_app.widgets.staging import Staging
from casesculpt_app.widgets.timeline import Timeline


class StreamPage(Page):
    def __init__(self, bench: Workbench, parent: QWidget) -> None:
        super().__init__(bench, streaming := bench.stream, parent)
        self.streaming, self.viewing = streaming, (viewing := streaming.viewing)
        self._case_in_sight: int | None = None
        self._tracked: tuple[object, object] = None, None
        self.picker, self.settings = DataPicker(bench.library, classless=True), StreamControls(streaming)
        self.stage, self.lanes = MapCard(viewing, label(role="warning", wrap=True)), LanesPanel(viewing)
        self.charts, self.case, self.rivals = Charts(), CasePanel(viewing), RivalsButton(streaming)
        self.slots = Slots()
        self.slots.chosen.connect(viewing.select)
        self.timeline = Timeline(viewing.playback, "Skip to the next acceptance", streaming.next_acceptance)
        self.goal = label(role="muted", wrap=True, hint=COVERAGE)
        self.goal.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.stage.above.addWidget(self.goal)
        self.staging = staging = Staging(self.stage)
        self.lanes.heading.addWidget(staging.button_for(self.lanes))
        self.timeline.extras.addWidget(staging.button_for(self.timeline))
        self.pair = split(ACROSS, {self.stage: 450, self.lanes: 350})
        self._side = self._side_card(staging)
        columns = split(ACROSS, {self.pair: 808, self._side: 250})
        self._top = top = self.with_settings(column(self.picker, self.settings, STRETCH), columns)
        self.setLayout(column(split(DOWN, {top: 545, self.timeline: 120})))
        self.timeline.bind_keys(self)

        self.stage.map.clicked.connect(lambda point: viewing.select(self.stage.row_at(point)))
        self.stage.spoke.connect(self._show)

    def figures(self) -> dict[str, QWidget]:
        return {"Map and lanes": self.pair, "Map": self.stage, "Lanes": self.lanes, "Charts": self.charts}

    def setting_text(self) -> str:
        return self.streaming.settings.text

    def save_kept_rows(self) -> None:
        self.mode.pause()
        scene, data = self.viewing.scene, self.bench.library.corrected
        if scene and data and (path := self.ask_path(f"Save the {len(scene.kept):,} kept rows", "kept.csv")):
            self.bench.writer.write(
                path,
                lambda: engine.write_rows(engine.corrected_table(data.main), sorted(scene.kept), path),
                note=scene.replay.suited_for,
            )

    def kept(self) -> "engine.Ints":
        self.mode.pause()
        assert self.viewing.scene is not None
        return np.sort(self.viewing.scene.kept)

    def _panes_within(self) -> dict[QWidget, list[str]]:
        return {
            self.stage: ["stage"],
            self.lanes: ["lanes"],
            self._top: ["stage", "lanes"],
            self.timeline: ["timeline"],
            self._side: [],
        }

    def _side_card(self, staging: Staging) -> QWidget:
        self.tabs = having(
            QTabBar(), accessibleName="Side view", expanding=False, focusPolicy=Qt.FocusPolicy.TabFocus
        )
        self.tabs.setUsesScrollButtons(False)  # Large text widens the panel instead.
        stack = QStackedWidget()
        for title, view in (
            ("Charts", self.charts),
            ("Case", self.case),
            ("Kept", scrolling(column(self.slots))),
        ):
            self.tabs.addTab(title)
            stack.addWidget(view)
        self.tabs.currentChanged.connect(stack.setCurrentIndex)
        made = panel(
            column(heading := row(self.tabs, STRETCH, self.rivals, gap=0), stack, gap=4), "card", (8, 3)
        )
        heading.addWidget(staging.button_for(made))
        return made

    def _show(self, caption: str) -> None:
        """The other views go blank when the map does."""
        scene = self.viewing.scene if self.stage.scene else None
        replay = scene.replay if scene else None
        if self._tracked != (replay, staged := self.viewing.staged):
            self._tracked, track = (replay, staged), staged and staged.track
            self.timeline.scrubber.show_track(replay and (track or engine.stream_track(replay)))
        if scene and scene.case != self._case_in_sight:
            self._case_in_sight = scene.case
            self.tabs.setCurrentIndex(scene.case is not None)
        if scene:  # Only things that can be read or looked at are worth a second list.
            self.tabs.setTabVisible(2, bool(scene.naming.exhibits.kind))
        self.slots.show_scene(scene)
        self.timeline.caption.setText(caption)
        self.goal.setMinimumHeight(3 * self.goal.fontMetrics().lineSpacing())  # So that the map stays put.
        self.goal.setText(scene.verdict_so_far() if scene else "")
        self.lanes.show_scene(scene)
        self.case.show_scene(scene)
        self.charts.show_step(replay, scene.step if scene else 0)
