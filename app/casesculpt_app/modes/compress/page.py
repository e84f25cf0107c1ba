"""Compress mode: watch EnergyCompress delete cases, ask why, and try what-ifs."""

from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from casesculpt.compress.edits import corrections_in
from casesculpt.compress.settings import SIMILARITY, Settings
from casesculpt.errors import InputError, TooLarge
from casesculpt.predictors.registry import TAKE_K
from casesculpt.space.views import View
from casesculpt.stream.settings import require_count
from casesculpt_app.modes.compress.competence import CompetencePanel
from casesculpt_app.modes.compress.drawer import Drawer
from casesculpt_app.modes.compress.drawing import Drawing
from casesculpt_app.modes.compress.inspector import Inspector
from casesculpt_app.modes.compress.map_card import CompressMap
from casesculpt_app.modes.compress.settings_panel import CompressControls
from casesculpt_app.modes.compress.timeline import CompressTimeline
from casesculpt_app.modes.page import Page
from casesculpt_app.state.compression import Compression, vet_for_compression
from casesculpt_app.state.library import Library
from casesculpt_app.state.selection import Selection
from casesculpt_app.state.viewing import LAYERS, Viewing
from casesculpt_app.widgets.controls import STRETCH, breakable, column
from casesculpt_app.widgets.data_picker import DataPicker
from casesculpt_app.widgets.motion import UNNOTICED_MS
from casesculpt_app.widgets.notices import Activity, Banner, without_options
from casesculpt_app.widgets.theme import appearance, px

if TYPE_CHECKING:
    from casesculpt.arrays import Floats, Ints
    from casesculpt.compress.runs import Run
    from casesculpt.data.sources import Sources
    from casesculpt.maps.projection import Projection
    from casesculpt.workspace import Workspace

_FAST_STEPS_A_SECOND, _INSPECTOR_MS = 8, 150


def _splitter(direction: Qt.Orientation, *parts: QWidget) -> QSplitter:
    made = QSplitter(direction, handleWidth=8, childrenCollapsible=False)
    for part in parts:
        made.addWidget(part)
    return made


class CompressPage(Page):
    unsaved_changed = Signal()
    """There may be new edits to save, or none any more."""

    def __init__(self, library: Library, banner: Banner, activity: Activity, parent: QWidget) -> None:
        super().__init__(library, banner, activity, parent)
        self.compression = compression = Compression(self)
        self.viewing = viewing = Viewing(compression)
        self.playback, self._active, self._refusal = viewing.playback, False, ""
        self.picker, self.settings = DataPicker(library), CompressControls(compression, viewing)
        self.stage, self.drawer = CompressMap(compression, viewing), Drawer(viewing)
        self.competence, self.inspector = CompetencePanel(viewing), Inspector(compression, viewing)
        self.timeline = CompressTimeline(compression, viewing)
        self.drawing = Drawing(library, compression, viewing, self.stage)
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
            lambda: self.inspector.show_shot(viewing.shot) if viewing.shot else None
        )
        self.stage.draw.clicked.connect(
            lambda: self.drawing.finish() if self.drawing.active else self.draw(blank=False)
        )
        self.drawer.toggled.connect(self._share_height)
        library.changed.connect(self._catch_up)
        compression.changed.connect(self._share)
        self.drawing.changed.connect(self.unsaved_changed)
        compression.grown.connect(self._show_notes)
        compression.refused.connect(self._refuse)
        compression.outdated.connect(self._withdraw_refusal)
        viewing.shot_changed.connect(self._show)
        viewing.projected.connect(self._announce_view)
        appearance().changed.connect(self._fit_presenting)
        activity.watch(compression.worker, self._progress_text, self._stop)
        activity.watch(viewing.projecting, "Laying out the map")
        activity.watch(viewing.shooting, lambda: "Drawing…", self.playback.pause)

    def set_active(self, active: bool) -> None:
        self._active = active
        self.viewing.playback.pause()
        if active:
            self.library.vet = vet_for_compression
            self._catch_up()
        else:
            self.drawing.finish()

    def is_settled(self) -> bool:
        workers = (
            self.library.worker,
            self.compression.worker,
            self.inspector.history_worker,
            self.timeline.worker,
        )
        if any(worker.busy for worker in workers) or self._inspect_soon.isActive():
            return False
        return self.compression.run is None or (self.viewing.is_settled and self.drawer.is_settled)

    def figures(self) -> dict[str, QWidget]:
        opened = {self.drawer.current: self.drawer.pages[self.drawer.current]} if self.drawer.current else {}
        views = {
            "Map": self.stage,
            "Competence": self.competence,
            "Inspector": self.inspector,
            "Timeline": self.timeline.scrubber,
        }
        return views | opened

    def caption(self) -> str:
        return self.timeline.caption.text()

    def clear_selection(self) -> bool:
        had_one = self.viewing.selection != Selection()
        self.viewing.select(Selection(), asks_why=False)
        return had_one

    def final_step(self) -> int:
        return self.compression.run.step if self.compression.run else 0

    def kept_rows(self) -> "Ints | None":
        return self.viewing.shot.run.kept(self.viewing.shot.frame.step) if self.viewing.shot else None

    def remembered(self) -> dict[str, Any]:
        viewing = self.viewing
        return {
            "step": viewing.playback.step if self.compression.run else self.compression.resume_at,
            "view": viewing.view and asdict(viewing.view),
            "selection": sorted(viewing.selection.rows),
            "spot": viewing.selection.spot,
            "asks_why": viewing.asks_why,
            "layers": sorted(viewing.layers),
            "drawer": self.drawer.current,
        }

    def recall(self, saved: dict[str, Any]) -> None:
        rows = len(self.library.sources.codes) if self.library.sources else 0
        if (view := saved.get("view")) and self.viewing.view is None:
            self.viewing.forget(View.from_json(view))
        require_count("step", saved["step"], least=0)
        self.compression.resume_at = saved["step"]
        self.viewing.playback.seek(saved["step"])
        self.viewing.set_layers(frozenset(saved["layers"]) & frozenset(LAYERS))
        spot = saved["spot"] and (saved["spot"][0], saved["spot"][1])
        self.viewing.select(
            Selection(frozenset(row for row in saved["selection"] if 0 <= row < rows), spot),
            saved["asks_why"],
        )
        self.drawer.open(saved["drawer"] if saved["drawer"] in self.drawer.tabs else "")

    def show_run(
        self, run: "Run", projection: "Projection | None" = None, before_edit: "Floats | None" = None
    ) -> None:
        """Show a run that was made elsewhere, with its data."""
        self.drawing.abandon()
        self.viewing.forget()
        if projection:
            self.viewing.recall(run, projection)
        self.compression.resume_at = 0
        self.compression.adopt(run, before_edit)
        if self.library.sources is not run.sources.as_read:
            self.library.adopt(run.sources.as_read)

    def show_workspace(self, workspace: "Workspace") -> None:
        if workspace.run:
            self.show_run(workspace.run, workspace.projection, workspace.before_edit)
        elif workspace.settings:
            self.drawing.abandon()
            self.viewing.forget()
            self.compression.plan(workspace.sources, workspace.settings, workspace.edits)

    def show_data(
        self, sources: "Sources", settings: Settings, view: View | None, controls: dict[str, Any]
    ) -> None:
        """Show data under settings that last only as long as it does."""
        self.drawing.abandon()
        self.viewing.forget(view)
        self.compression.use(sources, settings)
        if self.library.sources is not sources:
            self.library.adopt(sources, controls)

    def draw(self, blank: bool) -> None:
        if (blank or self.viewing.shot) and (
            (self.drawing.is_unsaved and not blank) or self.library.may_replace()
        ):
            self.drawing.start(blank)
            self.drawer.open("")

    @property
    def has_unsaved_edits(self) -> bool:
        return self.compression.edits != self.compression.saved_edits or self.drawing.is_unsaved

    def saving(self) -> Callable[[], None]:
        """Returns what to call once the present edits are safely written."""
        edits, points = self.compression.edits, self.drawing.sketch.points

        def mark_saved() -> None:
            self.compression.saved_edits, self.drawing.sketch.saved = edits, points
            self.unsaved_changed.emit()

        return mark_saved

    def mark_unsaved(self) -> None:
        self.compression.saved_edits = None
        self.unsaved_changed.emit()

    def undo(self) -> None:
        self.drawing.sketch.undo() if self.drawing.active else self.compression.undo()

    def redo(self) -> None:
        self.drawing.sketch.redo() if self.drawing.active else self.compression.redo()

    def _catch_up(self) -> None:
        sources, compression = self.library.sources, self.compression
        if sources is not None and sources is not compression.sources:
            if not compression.suits(sources):
                self.drawing.abandon()
                compression.saved_edits = compression.edits
            if self._active:
                is_new = compression.sources is None or compression.sources.main is not sources.main
                self.viewing.forget(None if is_new else self.viewing.view)
                compression.use(sources)
        self._share()

    def _share(self) -> None:
        """Tell the other modes what holds for them too."""
        library, compression = self.library, self.compression
        if (sources := library.sources) is not None:
            settings = compression.settings_for(sources)
            library.similarity = {name: getattr(settings, name) for name in SIMILARITY}
            if compression.suits(sources):
                library.corrections = sources.main.changes_among(corrections_in(compression.edits))
        self.unsaved_changed.emit()

    def _show(self) -> None:
        shot, playback = self.viewing.shot, self.viewing.playback
        if shot is None:
            self._clear_soon.start(400 if self.drawing.active else UNNOTICED_MS)
            return
        self._clear_soon.stop()
        self.timeline.caption.setText(shot.frame.caption)
        self.competence.show_shot(shot)
        self.drawer.refresh()
        # Nobody can read the inspector at speed, and redoing it would cost the map its frames.
        if self.drawing.active or (playback.playing and playback.steps_a_second > _FAST_STEPS_A_SECOND):
            if not self._inspect_soon.isActive():
                self._inspect_soon.start()
        else:
            self.inspector.show_shot(shot)

    def _clear_views(self) -> None:
        self.competence.show_shot(None)
        self.inspector.show_shot(None)
        self.drawer.clear()
        self.timeline.caption.setText("")
        self.timeline.follow_run()
        if self.compression.run is None:
            self.settings.notes.setText("")

    def _show_notes(self) -> None:
        from casesculpt.compress.evaluation import all_notes

        if run := self.compression.run:
            notes = [breakable(without_options(note)) for note in all_notes(run)]
            self.settings.notes.setText(
                "\n\n".join(notes[:6] + ["The columns view has more."] * (len(notes) > 6))
            )

    def _announce_view(self) -> None:
        if self.viewing.switched_by_itself and self._active:
            self.activity.announce("Switched to t-SNE, which agrees better with the model")

    def _share_height(self, drawer_is_open: bool) -> None:
        height = self._middle.height()
        drawer = min(round(0.36 * height), px(330)) if drawer_is_open else 1
        self._middle.setStretchFactor(0, 2)
        self._middle.setStretchFactor(1, drawer_is_open)
        self._middle.setSizes([height - drawer, drawer])

    def _fit_presenting(self) -> None:
        self.drawer.setVisible(not appearance().presenting or bool(self.drawer.current))
        self._side.setMinimumWidth(px(290))

    def _progress_text(self) -> str:
        worker = self.compression.worker
        stage, done = worker.progress
        left = (
            worker.elapsed * (1 - done) / done
            if done > 0.03 and worker.elapsed > 2
            else self.compression.seconds_guessed - worker.elapsed
        )
        estimate = (
            ""
            if left < 2
            else f" about {left:.0f} s left"
            if left < 90
            else f" about {left / 60:.0f} min left"
        )
        return f"{stage or 'Getting ready'}…{estimate}"

    def _stop(self) -> None:
        self.compression.stop()
        if self.compression.run is None:
            self.stage.blank("Stopped.")
        self._say(
            "Stopped before the end, so no step has been chosen.", {"Carry on": self.compression.resume}
        )

    def _refuse(self, error: InputError) -> None:
        fixes: dict[str, Any] = {}
        if isinstance(error, TooLarge):
            if self.compression.settings.predictor not in TAKE_K:
                fixes["Use k-NN"] = lambda: self.compression.set(predictor="knn")
            fixes[f"Use a sample of {error.limit:,}"] = lambda: self.compression.set(sample=error.limit)
        if self.drawing.active and not fixes:
            self.stage.blank("")
            self.stage.result.setText("Draw at least three cases, of two classes, to see the regions.")
            return
        if not self.compression.worker.busy and self.viewing.shot is None:
            self.stage.blank("Nothing to show with these settings.")
        self._say(str(error), fixes)

    def _say(self, message: str, fixes: dict[str, Any]) -> None:
        self.banner.say(message, fixes)
        self._refusal = self.banner.message.text()

    def _withdraw_refusal(self) -> None:
        if self._refusal and self.banner.message.text() == self._refusal:
            self.banner.say("")
