"""Compress mode: its run, its view and its sketch, kept in step with the library."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from PySide6.QtCore import QObject, Signal

from casesculpt.compress.edits import Edit, corrections_in
from casesculpt.compress.settings import SIMILARITY
from casesculpt.errors import InputError
from casesculpt.predictors.registry import FOR_NUMBERS
from casesculpt.scenes.selection import LAYERS, Selection
from casesculpt.space.views import View
from casesculpt.stream.settings import require_count
from casesculpt_app import engine
from casesculpt_app.state.compress_viewing import CompressViewing
from casesculpt_app.state.compression import Compression
from casesculpt_app.state.library import Library
from casesculpt_app.state.mode import Mode
from casesculpt_app.state.notices import Notices, size_fixes
from casesculpt_app.state.sketch import Sketching


class Compressing(Mode):
    unsaved_changed = Signal()
    """There may be new edits to save, or none any more."""
    panels_changed = Signal()
    """The `drawer`'s open tab, or whether the timeline has the `test_curve`."""
    viewing: CompressViewing

    def __init__(self, parent: QObject, library: Library, notices: Notices) -> None:
        super().__init__(parent, library, notices)
        self.compression = compression = Compression(self)
        self.viewing = CompressViewing(compression)
        self.sketch = Sketching(library, compression, self.viewing)
        self.drawer, self.test_curve = "", False
        library.changed.connect(self._catch_up)
        library.overruled.connect(compression.give_up_relabelling)
        library.ledger.changed.connect(self._share)
        compression.changed.connect(self._share)
        compression.outdated.connect(self._withdraw_refusal)
        for refused in (compression.refused, self.viewing.refused):
            refused.connect(self._explain)
        for changed in (self.sketch.changed, self.sketch.toggled, library.draft.changed):
            changed.connect(self.unsaved_changed)
        self.viewing.projected.connect(self._announce_view)
        notices.watch(compression.worker, self._progress_text, self._stop)
        self._watch(self.viewing)

    @property
    def busy(self) -> bool:
        return self.compression.worker.busy or self.viewing.busy

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        if active:
            self._catch_up()
        else:
            self.sketch.finish()

    def set_panels(self, drawer: str | None = None, test_curve: bool | None = None) -> None:
        self.drawer = self.drawer if drawer is None else drawer
        self.test_curve = self.test_curve if test_curve is None else test_curve
        self.panels_changed.emit()

    def edit_focus(self, action: str, label: str | None = None) -> bool:
        """Edit the cases in focus; False if the action suits none of them."""
        if (scene := self.viewing.scene) is None:
            return False
        rows, target = scene.editable(action), scene.run.corrected.target
        if rows := [row for row in rows if action != "relabel" or target.word(target.y[row]) != label]:
            self.viewing.select(Selection.of(scene.focus.rows or rows))
            self.compression.edit(Edit(action, rows, scene.step, label))
        return bool(rows)

    @property
    def history(self) -> Sketching | Compression:
        return self.sketch if self.sketch.active else self.compression

    def clear_selection(self) -> bool:
        had_one = self.viewing.selection != Selection() or self.viewing.shows_outcome
        self.viewing.show_outcome(False)
        self.viewing.select(Selection(), "worth")
        return had_one

    def final_step(self) -> int:
        run = self.compression.run
        return run.step if run and run.is_decided else self.viewing.playback.step

    def remembered(self) -> dict[str, Any]:
        viewing = self.viewing
        return {
            "step": viewing.playback.step if self.compression.run else self.compression.resume_at,
            "view": viewing.view and asdict(viewing.view),
            "selection": sorted(viewing.selection.rows),
            "spot": viewing.selection.spot,
            "asks_why": viewing.question == "prediction",
            "working": viewing.question == "working",
            "colour_by": viewing.colour_by,
            "layers": sorted(viewing.layers),
            "drawer": self.drawer,
        }

    def recall(self, saved: dict[str, Any]) -> None:
        rows = len(self.library.sources) if self.library.sources else 0
        if (view := saved.get("view")) and self.viewing.view is None:
            self.viewing.forget(View.from_json(view))
        require_count("step", saved["step"], least=0)
        self.compression.resume_at = saved["step"]
        self.viewing.playback.seek(saved["step"])
        self.viewing.set_layers(frozenset(saved["layers"]) & frozenset(LAYERS))
        spot = saved["spot"] and (saved["spot"][0], saved["spot"][1])
        self.viewing.select(
            Selection(frozenset(row for row in saved["selection"] if 0 <= row < rows), spot),
            "working" if saved.get("working") else "prediction" if saved["asks_why"] else "worth",
        )
        self.viewing.set_colours(saved.get("colour_by") and str(saved["colour_by"]))
        self.set_panels(drawer=str(saved["drawer"]))

    def show_run(
        self,
        run: "engine.Run",
        projection: "engine.Projection | None" = None,
        before_edit: "engine.Measures | None" = None,
        controls: dict[str, Any] | None = None,
    ) -> None:
        """Show a run that was made elsewhere, with its data."""
        self.sketch.abandon()
        self.viewing.forget()
        if projection:
            self.viewing.recall(run, projection)
        self.compression.resume_at = 0
        self.compression.adopt(run, before_edit)
        if self.library.sources is not run.sources.as_read:
            self.library.adopt(run.sources.as_reviewed, controls)

    def show_workspace(self, workspace: "engine.Workspace") -> None:
        if workspace.run:
            self.show_run(workspace.run, workspace.projection, workspace.before_edit)
        elif workspace.settings:
            self.sketch.abandon()
            self.viewing.forget()
            self.compression.plan(workspace.sources, workspace.settings, workspace.edits)

    def draw(self, blank: bool) -> None:
        if (blank or self.viewing.scene) and (
            (self.sketch.is_unsaved and not blank and not self.library.draft.is_unsaved)
            or self.library.may_replace()
        ):
            self.sketch.start(blank)
            self.set_panels(drawer="")

    @property
    def has_unsaved_edits(self) -> bool:
        """A review's decisions and a lesson included."""
        ledger = self.library.ledger
        return (
            self.compression.edits != self.compression.saved_edits
            or self.sketch.is_unsaved
            or ledger.decisions != ledger.saved
            or self.library.draft.is_unsaved
        )

    def saving(self) -> Callable[[], None]:
        """Returns what to call once the present edits are safely written."""
        edits, points = self.compression.edits, self.sketch.points
        ledger, decisions = self.library.ledger, self.library.ledger.decisions

        lesson = self.library.draft.lesson

        def mark_saved() -> None:
            self.library.draft.saved = lesson
            self.compression.saved_edits, self.sketch.saved, ledger.saved = edits, points, decisions
            self.unsaved_changed.emit()

        return mark_saved

    def mark_unsaved(self) -> None:
        self.compression.saved_edits = None
        self.unsaved_changed.emit()

    @property
    def is_up_to_date(self) -> bool:
        """Whether the run is about the library's data, with its decisions."""
        library, compression = self.library, self.compression
        is_same = compression.sources is library.sources and compression.decisions == library.ledger.decisions
        return is_same and not compression.is_overruled

    def _catch_up(self) -> None:
        sources, compression = self.library.sources, self.compression
        if sources is not None and not self.is_up_to_date:
            if not compression.suits(sources):
                self.sketch.abandon()
                compression.saved_edits = compression.edits
            if self.active:
                is_new = compression.sources is None or compression.sources.main is not sources.main
                self.viewing.forget(None if is_new else self.viewing.view)
                compression.use(self.library.reviewed or sources)
        self._share()

    def _share(self) -> None:
        """Tell the other modes what holds for them too."""
        library, compression = self.library, self.compression
        if (sources := library.sources) is not None:
            settings = compression.settings_for(sources)
            library.similarity = {name: getattr(settings, name) for name in SIMILARITY}
            if compression.suits(sources):
                reviewed = library.reviewed or sources
                library.corrections = reviewed.main.changes_among(corrections_in(compression.edits))
        self.unsaved_changed.emit()

    def _announce_view(self) -> None:
        if self.viewing.switched_by_itself and self.active:
            self.notices.announced.emit("Switched to t-SNE, which agrees better with the model")

    def _progress_text(self) -> str:
        worker = self.compression.worker
        stage, done = worker.progress
        if stage.startswith(("Checking", "Learning")):  # The clock has run through other stages.
            return f"{stage}…"
        left = (
            worker.elapsed * (1 - done) / done
            if done > 0.03 and worker.elapsed > 2
            else self.compression.seconds_guessed - worker.elapsed
        )
        amount = f"{left:.0f} s" if left < 90 else f"{left / 60:.0f} min"
        estimate = f" about {amount} left" if left >= 2 else ""
        return f"{stage or 'Getting ready'}…{estimate}"

    def _stop(self) -> None:
        self.compression.stop()
        fixes = {"Carry on": self.compression.resume}
        self._refuse("Stopped before the end, so no step has been chosen.", fixes, "Stopped.")

    def _explain(self, error: InputError) -> None:
        fixes, sources = size_fixes(error, self.compression.set), self.compression.sources
        if sources and sources.main.is_numeric and self.compression.settings.predictor not in FOR_NUMBERS:
            fixes = {"Use the weighted vote": lambda: self.compression.set(predictor="vote")}
        if fixes or not self.sketch.active:
            self._refuse(error, fixes)
        else:
            self.viewing.blanked.emit("")
