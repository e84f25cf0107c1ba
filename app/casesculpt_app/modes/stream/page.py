"""Stream mode: watch the sieves fill as the cases arrive, next to their rivals."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabBar, QWidget

from casesculpt.errors import InputError
from casesculpt.stream.registry import MEASURES
from casesculpt_app.modes.page import Page
from casesculpt_app.modes.stream.case_panel import CasePanel
from casesculpt_app.modes.stream.charts import Charts
from casesculpt_app.modes.stream.lanes_panel import LanesPanel
from casesculpt_app.modes.stream.map_card import StreamMap
from casesculpt_app.modes.stream.settings_panel import RivalsButton, StreamControls
from casesculpt_app.state.library import Library
from casesculpt_app.state.streaming import Streaming, vet_for_streaming
from casesculpt_app.widgets.controls import STRETCH, column, having, panel, row
from casesculpt_app.widgets.data_picker import DataPicker
from casesculpt_app.widgets.motion import UNNOTICED_MS
from casesculpt_app.widgets.notices import Activity, Banner
from casesculpt_app.widgets.scrubber import Curve, Track
from casesculpt_app.widgets.timeline import Timeline

if TYPE_CHECKING:
    from casesculpt.arrays import Ints
    from casesculpt.stream.frames import StreamFrame
    from casesculpt.stream.replays import Replay


class StreamPage(Page):
    def __init__(self, library: Library, banner: Banner, activity: Activity, parent: QWidget) -> None:
        super().__init__(library, banner, activity, parent)
        self.streaming = streaming = Streaming(self)
        self.playback, self._refusal = streaming.playback, ""
        self._case_in_sight: int | None = None
        self.picker, self.settings = DataPicker(library, classless=True), StreamControls(streaming)
        self.stage, self.lanes = StreamMap(streaming), LanesPanel(streaming)
        self.charts, self.case, self.rivals = Charts(), CasePanel(streaming), RivalsButton(streaming)
        self.timeline = Timeline(streaming.playback, "Skip to the next acceptance", streaming.next_acceptance)
        self.scene = _side_by_side({self.stage: 440, self.lanes: 370})
        columns = _side_by_side({self.scene: 818, self._side_card(): 240})
        self.arrange(column(self.picker, self.settings, STRETCH), columns, self.timeline)
        self.timeline.bind_keys(self)

        # A result that comes back within a blink replaces the old one without a blank in between.
        self._blank_soon = QTimer(self, singleShot=True, interval=UNNOTICED_MS)
        self._blank_soon.timeout.connect(lambda: self._blank("Working…"))
        library.changed.connect(self._catch_up)
        streaming.shot_changed.connect(self._show)
        streaming.refused.connect(self._refuse)
        activity.watch(streaming.running, "Getting ready", self._stop)
        activity.watch(streaming.projecting, "Laying out the map", self._stop_projecting)
        activity.watch(streaming.shooting, lambda: "Drawing…", streaming.playback.pause)
        self._catch_up()

    def _catch_up(self) -> None:
        corrected = self.library.corrected
        self.streaming.use(corrected.main if corrected else None)

    @property
    def replay(self) -> "Replay | None":
        return self.streaming.replay

    @property
    def frame(self) -> "StreamFrame | None":
        return self.streaming.shot.frame if self.streaming.shot else None

    def set(self, **settings: Any) -> None:
        """Change some fields of `StreamSettings`. They then hold for other data too."""
        self.streaming.set(**settings)

    def clear_selection(self) -> bool:
        """Let go of the case, or else of the lane. False if neither was chosen."""
        streaming = self.streaming
        if streaming.case is not None:
            streaming.select(None)
        elif streaming.lane is not None:
            streaming.show_lane(None)
        else:
            return False
        return True

    def set_active(self, active: bool) -> None:
        if active:
            self.library.vet = vet_for_streaming
            self._catch_up()
        self.streaming.set_active(active)

    def is_settled(self) -> bool:
        return not (self.library.worker.busy or self.streaming.busy)

    def figures(self) -> dict[str, QWidget]:
        return {"Map and lanes": self.scene, "Map": self.stage, "Lanes": self.lanes, "Charts": self.charts}

    def caption(self) -> str:
        return self.timeline.caption.text()

    def kept_rows(self) -> "Ints | None":
        if (frame := self.frame) is None:
            return None
        return frame.members[frame.members.argsort()]

    def remembered(self) -> dict[str, Any]:
        return self.streaming.remembered()

    def recall(self, saved: dict[str, Any]) -> None:
        self.streaming.recall(saved)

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

    def _show(self) -> None:
        shot = self.streaming.shot
        if shot is None:
            if self._refusal and self.banner.message.text() == self._refusal:
                self.banner.say("")
            self._blank_soon.start()
            return
        self._blank_soon.stop()
        if shot.replay is not self.charts.replay:
            self.timeline.scrubber.show_track(_track(shot.replay))
        if shot.case != self._case_in_sight:
            self._case_in_sight = shot.case
            self.tabs.setCurrentIndex(shot.case is not None)
        self.timeline.caption.setText(shot.frame.sentence)
        for view in (self.stage, self.lanes, self.case):
            view.show_shot(shot)
        self.charts.show_step(shot.replay, shot.frame.step)

    def _blank(self, message: str) -> None:
        self._blank_soon.stop()
        self.stage.blank(message)
        self.lanes.show_shot(None)
        self.case.show_shot(None)
        self.charts.show_step(None, 0)
        self.timeline.scrubber.show_track(None)
        self.timeline.caption.setText("")

    def _stop(self) -> None:
        self.streaming.stop()
        self._say("Stopped.", "Stopped before the end of the stream.", {"Start again": self._restart})

    def _stop_projecting(self) -> None:
        self.streaming.projecting.cancel() if self.streaming.territory else self._stop()

    def _restart(self) -> None:
        self._blank("Working…")
        self.streaming.run()

    def _refuse(self, error: InputError) -> None:
        from casesculpt.stream.footprint import MOST_CASES

        blames_rivals = self.streaming.settings.rivals and self.streaming.settings.capacity > MOST_CASES
        fixes = {"Run without rivals": lambda: self.set(rivals=())} if blames_rivals else {}
        self._say("Nothing to show with these settings.", str(error), fixes)

    def _say(self, on_map: str, message: str, fixes: dict[str, Any]) -> None:
        if self.streaming.shot is None and not self.streaming.busy:
            self._blank(on_map)
        self.banner.say(message, fixes)
        self._refusal = self.banner.message.text()


def _side_by_side(widths: dict[QWidget, int]) -> QSplitter:
    made = QSplitter(handleWidth=8, childrenCollapsible=False)
    for place, part in enumerate(widths):
        made.addWidget(part)
        made.setStretchFactor(place, 1)
    made.setSizes([10 * width for width in widths.values()])
    return made


def _track(replay: "Replay") -> Track:
    measure = "competence" if len(replay.arrivals.held_out) else "size"
    own, best = replay.trace.charts[measure], replay.reference.charts[measure]
    curves = [
        Curve(MEASURES[measure], own.steps, own.values, "help"),
        Curve("offline greedy", best.steps, best.values, "muted", "dashed"),
    ]
    return Track(replay.length, curves, "{:.2f}" if measure == "competence" else "{:,.0f}")
