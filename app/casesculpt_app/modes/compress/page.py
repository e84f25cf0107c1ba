"""Compress mode: watch EnergyCompress delete cases, ask why, and try what-ifs."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSplitter, QWidget

from casesculpt_app import engine
from casesculpt_app.modes.compress.competence import CompetencePanel
from casesculpt_app.modes.compress.drawer import Drawer
from casesculpt_app.modes.compress.drawing import Drawing
from casesculpt_app.modes.compress.exports import CompressExports
from casesculpt_app.modes.compress.inspector import Inspector
from casesculpt_app.modes.compress.map_card import CompressMap
from casesculpt_app.modes.compress.settings_panel import CompressControls
from casesculpt_app.modes.compress.timeline import CompressTimeline
from casesculpt_app.modes.page import Page
from casesculpt_app.state.workbench import Workbench
from casesculpt_app.widgets.controls import breakable
from casesculpt_app.widgets.data_picker import DataPicker
from casesculpt_app.widgets.layouts import STRETCH, column
from casesculpt_app.widgets.motion import UNNOTICED_MS
from casesculpt_app.widgets.notices import without_options
from casesculpt_app.widgets.theme import appearance, px

_FAST_STEPS_A_SECOND, _INSPECTOR_MS = 8, 150


def _splitter(direction: Qt.Orientation, *parts: QWidget) -> QSplitter:
    made = QSplitter(direction, handleWidth=8, childrenCollapsible=False)
    for part in parts:
        made.addWidget(part)
    return made


class CompressPage(Page):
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
        self._middle = _splitter(Qt.Orientation.Vertical, self.stage, self.drawer)
        self._side = _splitter(Qt.Orientation.Vertical, self.competence, self.inspector)
        self.columns = _splitter(Qt.Orientation.Horizontal, self._middle, self._side)
        self.columns.setStretchFactor(0, 1)
        self._middle.setStretchFactor(0, 1)
        self._side.setSizes([400, 600])
        self.columns.setSizes([1, px(310)])
        self._side.setMinimumWidth(300)
        self.arrange(column(self.picker, self.settings, STRETCH), self.columns, self.timeline)
        self.timeline.bind_keys(self)

        self._clear_soon = QTimer(self, singleShot=True, interval=UNNOTICED_MS)
        self._clear_soon.timeout.connect(self._clear_views)
        self._inspect_soon = QTimer(self, singleShot=True, interval=_INSPECTOR_MS)
        self._inspect_soon.timeout.connect(
            lambda: self.inspector.show_scene(viewing.scene) if viewing.scene else None
        )
        self.stage.spoke.connect(self.timeline.caption.setText)
        self.drawer.toggled.connect(self._share_height)
        compression.grown.connect(self._show_notes)
        viewing.scene_changed.connect(self._show)
        appearance().changed.connect(self._fit_presenting)

    @property
    def busy(self) -> bool:
        workers = self.inspector.history_worker, self.timeline.worker, self.settings.similarity.worker
        is_filling = self.compression.run is not None and not self.drawer.is_settled
        return (
            super().busy or is_filling or any(each.busy for each in workers) or self._inspect_soon.isActive()
        )

    def figures(self) -> dict[str, QWidget]:
        opened = {self.drawer.current: self.drawer.pages[self.drawer.current]} if self.drawer.current else {}
        views = {
            "Map": self.stage,
            "Competence": self.competence,
            "Inspector": self.inspector,
            "Timeline": self.timeline.scrubber,
        }
        return views | opened

    def save_kept_rows(self) -> None:
        CompressExports(self).kept_rows()

    def _show(self) -> None:
        scene, playback = self.viewing.scene, self.viewing.playback
        if scene is None:
            self._clear_soon.start(400 if self.drawing.sketch.active else UNNOTICED_MS)
            return
        self._clear_soon.stop()
        self.competence.show_scene(scene)
        self.drawer.refresh()
        # Nobody can read the inspector at speed, and redoing it would cost the map its frames.
        if self.drawing.sketch.active or (
            playback.playing and playback.steps_a_second > _FAST_STEPS_A_SECOND
        ):
            if not self._inspect_soon.isActive():
                self._inspect_soon.start()
        else:
            self.inspector.show_scene(scene)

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
        height = self._middle.height()
        drawer = min(round(0.36 * height), px(330)) if drawer_is_open else 1
        self._middle.setStretchFactor(0, 2)
        self._middle.setStretchFactor(1, drawer_is_open)
        self._middle.setSizes([height - drawer, drawer])

    def _fit_presenting(self) -> None:
        self.drawer.setVisible(not appearance().presenting or bool(self.drawer.current))
        self._side.setMinimumWidth(px(290))
