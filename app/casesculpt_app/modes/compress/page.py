"""Compress mode: watch EnergyCompress delete cases, ask why, and try what-ifs."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from casesculpt.scenes.selection import RUSH
from casesculpt_app import engine
from casesculpt_app.modes.compress.competence import CompetencePanel
from casesculpt_app.modes.compress.drawer import Drawer
from casesculpt_app.modes.compress.drawing import Drawing
from casesculpt_app.modes.compress.exports import CompressExports
from casesculpt_app.modes.compress.guide import Guide
from casesculpt_app.modes.compress.inspector import Inspector
from casesculpt_app.modes.compress.map_card import CompressMap
from casesculpt_app.modes.compress.settings_panel import CompressControls
from casesculpt_app.modes.compress.timeline import CompressTimeline
from casesculpt_app.modes.page import Page
from casesculpt_app.state.playback import RACING_MS
from casesculpt_app.state.workbench import Workbench
from casesculpt_app.widgets.controls import breakable
from casesculpt_app.widgets.data_picker import DataPicker
from casesculpt_app.widgets.layouts import ACROSS, DOWN, STRETCH, column, panel, split
from casesculpt_app.widgets.motion import UNNOTICED_MS
from casesculpt_app.widgets.notices import without_options
from casesculpt_app.widgets.staging import Staging
from casesculpt_app.widgets.theme import appearance, px

_INSPECTOR_MS = 150


class CompressPage(Page):
    timeline: CompressTimeline

    def __init__(self, bench: Workbench, parent: QWidget) -> None:
        super().__init__(bench, mode := bench.compress, parent)
        self.compression, self.viewing = compression, viewing = mode.compression, mode.viewing
        self.picker, self.settings = (
            DataPicker(bench.library),
            CompressControls(compression, viewing, bench.notices),
        )
        self.stage, self.drawer = CompressMap(mode), Drawer(mode)
        self.competence, self.inspector = CompetencePanel(viewing), Inspector(mode)
        self.timeline, self.drawing = CompressTimeline(mode), Drawing(mode.sketch, viewing, self.stage.map)
        self.guide = Guide(mode, self._show_the_gallery, self.save_kept_rows)
        self.staging = staging = Staging(self.stage)
        for pane in (self.competence, self.inspector, self.drawer):
            pane.heading.addWidget(staging.button_for(pane))
        self.timeline.extras.addWidget(staging.button_for(self.timeline))
        self._middle = split(DOWN, {self.stage: 500, self.drawer: 1})
        self._middle.setStretchFactor(1, 0)
        centre = panel(column(self.guide, self._middle, gap=6, grow=self._middle))
        self._top = top = self.with_settings(column(self.picker, self.settings, STRETCH), centre)
        self.rows = split(DOWN, {top: 505, self.timeline: 160})
        self._side = split(DOWN, {self.competence: 200, self.inspector: 465})
        self.columns = split(ACROSS, {self.rows: 910, self._side: 346})
        self._side.setMinimumWidth(px(335))
        self.setLayout(column(self.columns))
        self.timeline.bind_keys(self)

        self._clear_soon = QTimer(self, singleShot=True, interval=UNNOTICED_MS)
        self._clear_soon.timeout.connect(self._clear_views)
        self._inspect_soon = QTimer(self, singleShot=True, interval=_INSPECTOR_MS)
        self._inspect_soon.timeout.connect(
            lambda: self.inspector.show_scene(viewing.scene) if viewing.scene else None
        )
        self._show_soon = QTimer(self, singleShot=True, interval=RACING_MS)
        self._show_soon.timeout.connect(self._show_panels)
        self.stage.spoke.connect(self.timeline.caption.setText)
        self.drawer.toggled.connect(self._share_height)
        staging.buttons[self.drawer].clicked.connect(
            lambda: None if self.drawer.current else self.drawer.toggle()
        )
        mode.sketch.toggled.connect(self._make_way_for_drawing)
        viewing.review_wanted.connect(lambda: bench.set_mode("review"))
        compression.grown.connect(self._show_notes)
        viewing.scene_changed.connect(self._show)
        appearance().changed.connect(self._fit_presenting)

    @property
    def busy(self) -> bool:
        workers = (
            self.inspector,
            self.stage.before_worker,
            self.timeline.worker,
            self.settings.similarity.worker,
        )
        is_filling = self.compression.run is not None and not self.drawer.is_settled
        return (
            super().busy or is_filling or any(each.busy for each in workers) or self._inspect_soon.isActive()
        )

    def figures(self) -> dict[str, QWidget]:
        tab = self.drawer.current
        opened = {self.drawer.tabs[tab].text(): self.drawer.pages[tab]} if tab else {}
        views = {
            "Map": self.stage,
            "Competence": self.competence,
            "Inspector": self.inspector,
            "Timeline": self.timeline.scrubber,
        }
        return views | opened

    def setting_text(self) -> str:
        return engine.reports.setting_text(run) if (run := self.compression.run) else ""

    def save_kept_rows(self) -> None:
        CompressExports(self).kept_rows()

    def kept(self) -> "engine.Ints":
        return CompressExports(self).kept()

    def _show(self) -> None:
        if not (self.viewing.playback.is_racing and self.viewing.scene and not self._clear_soon.isActive()):
            self._show_panels()
        elif not self._show_soon.isActive():
            self._show_soon.start()

    def _show_panels(self) -> None:
        self._show_soon.stop()
        scene = self.viewing.scene
        if scene is None:
            self._clear_soon.start(400 if self.drawing.sketch.active else UNNOTICED_MS)
            return
        self._clear_soon.stop()
        self.competence.show_scene(scene)
        self.drawer.refresh()
        # Redoing a case's whole story at speed would cost the map its frames.
        if self.drawing.sketch.active or (scene.wish.beat == RUSH and (scene.focus.rows or scene.focus.spot)):
            if not self._inspect_soon.isActive():
                self._inspect_soon.start()
        else:
            self.inspector.show_scene(scene)

    def _show_the_gallery(self) -> None:
        self.guide.close_all()
        self.bench.compress.set_panels("Gallery")
        if self.staging and self.staging.pane is not self.drawer:
            self.staging.toggle(self.drawer)

    def _make_way_for_drawing(self) -> None:
        if self.drawing.sketch.active:
            self.put_the_map_back()
            self.guide.close_all()

    def _clear_views(self) -> None:
        self.competence.show_scene(None)
        self.inspector.show_scene(None)
        self.drawer.clear()
        self.timeline.follow_run()
        if self.compression.run is None:
            self.settings.notes.setText("")

    def _show_notes(self) -> None:
        if run := self.compression.run:
            notes = [breakable(without_options(note)) for note in engine.all_notes(run)]
            self.settings.notes.setText(
                "\n\n".join(notes if len(notes) <= 6 else [*notes[:6], "The columns view has more."])
            )

    def _share_height(self, drawer_is_open: bool) -> None:
        if self.staging and self.staging.pane:
            if not drawer_is_open and self.staging.pane is self.drawer:
                self.staging.put_back()
            else:
                return
        height = self._middle.height()
        drawer = min(round(0.42 * height), px(330)) if drawer_is_open else 1
        self._middle.setStretchFactor(0, 2)
        self._middle.setStretchFactor(1, drawer_is_open)
        self._middle.setSizes([height - drawer, drawer])

    def _fit_sidebar(self) -> None:
        super()._fit_sidebar()
        self.drawer.setVisible(
            (self.only is None and not appearance().presenting) or bool(self.drawer.current)
        )

    def _panes_within(self) -> dict[QWidget, list[str]]:
        return {
            self._top: ["stage"],
            self.timeline: ["timeline"],
            self.rows: ["stage", "timeline"],
            self.competence: ["competence"],
            self.inspector: ["inspector"],
            self._side: ["competence", "inspector"],
            self.timeline.options: [],
            self.timeline.test_curve: [],
        }

    def _fit_presenting(self) -> None:
        self._side.setMinimumWidth(px(335))
