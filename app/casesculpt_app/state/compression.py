"""The settings and edits of Compress mode, and the run that follows from them."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from casesculpt.compress.edits import Edit, corrections_in
from casesculpt.compress.settings import Settings
from casesculpt.data.catalogue import BUILT_IN
from casesculpt.errors import InputError, TooLarge
from casesculpt.predictors.registry import FOR_NUMBERS
from casesculpt_app import engine
from casesculpt_app.state.workers import Worker

if TYPE_CHECKING:
    from casesculpt.data.dataset import Decisions

_RUNS_REMEMBERED = 3


class Compression(QObject):
    """`run` is None from the moment that its inputs change, so an old result is never shown as new."""

    changed = Signal()
    """Settings or edits."""
    outdated = Signal()
    started = Signal()
    """There is a new `run`, perhaps still growing."""
    grown = Signal()
    refused = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.settings, self.worker = Settings(predictor="coat"), Worker(self)
        self.sources: engine.Sources | None = None
        self.decisions: Decisions = {}
        self.run: engine.Run | None = None
        self.edits: tuple[Edit, ...] = ()
        self.future: list[Edit] = []
        self.saved_edits: tuple[Edit, ...] | None = ()
        self.resume_at, self.seconds_guessed = 0, 0.0
        self._predictor_is_chosen = self._start_only = self.is_overruled = False
        self._own_settings: Settings | None = None
        self._runs: dict[tuple[Edit, ...], engine.Run] = {}
        self._saved_before: dict[tuple[Edit, ...], engine.Measures | None] = {}
        self._growing: list[engine.Run] = []
        self.worker.progressed.connect(self._follow_growth)

    @property
    def before_edit(self) -> "engine.Measures | None":
        """The measures of the run before the last edit."""
        earlier = self._runs.get(self.edits[:-1]) if self.edits else None
        return earlier.trace.measures if earlier else self._saved_before.get(self.edits)

    def use(
        self, sources: "engine.Sources", borrowed: Settings | None = None, start_only: bool = False
    ) -> None:
        """New data or decisions. A file opens with the weighted vote, unless the user chose what can take it.

        A lesson, a drawing or a saved run brings `borrowed` settings, which last only as long as its data.
        With `start_only`, for data that is about to change again, the run waits for `go_past_the_start`.
        """
        self._start_only, self.decisions, sources = start_only, sources.main.decisions, sources.as_read
        is_new = self.sources is None or self.sources.main is not sources.main
        if not self.suits(sources):
            self.edits, self.future, self.saved_edits = (), [], ()
        if borrowed:
            self._borrow(borrowed)
        elif is_new:
            self.settings = self.settings_for(sources)
            self._own_settings = self._own_settings if self.suits(sources) else None
        self.sources = sources
        self._restart(may_fall_back=is_new and not borrowed)

    def suits(self, sources: "engine.Sources") -> bool:
        """Whether the edits are about these rows."""
        return self.sources is not None and sources.main.has_rows_of(self.sources.main)

    def settings_for(self, sources: "engine.Sources") -> Settings:
        """The present settings, or for other data those that it would open with."""
        old = self.sources.main if self.sources else None
        if old is sources.main:
            return self.settings
        stays = self.suits(sources)
        fresh: dict[str, Any] = {"learn_in": None} if stays else {"sample": None, "learn_in": None}
        if (
            (self._own_settings and not stays)
            or old is None
            or old.feature_names != sources.main.feature_names
        ):
            fresh["weights"] = None
            if (
                self.settings.weights and not self._own_settings
            ):  # Setting a weight held the similarity fixed.
                fresh["similarity"] = None
        is_classic = sources.main.source in BUILT_IN and not sources.main.media
        if not (stays or self._predictor_is_chosen or is_classic):
            fresh["predictor"] = "vote"
        settings = replace(self.settings if stays else self._own_settings or self.settings, **fresh)
        if old is not None and old.is_numeric != sources.main.is_numeric:  # It is in another unit.
            settings = replace(settings, tolerance=None)
        if sources.main.is_numeric:
            predictor = settings.predictor if settings.predictor in FOR_NUMBERS else "vote"
            settings = replace(settings, predictor=predictor, margin=None)
        return settings

    def _borrow(self, settings: Settings) -> None:
        self._own_settings, self.settings = self._own_settings or self.settings, settings

    def set(self, **changes: Any) -> None:
        settings = replace(self.settings, **changes)
        self._predictor_is_chosen |= "predictor" in changes and self._own_settings is None
        if settings == self.settings:
            return
        moves_the_stop = changes.keys() <= {"stop", "tolerance"}
        if not moves_the_stop and not isinstance(settings.recipe, str):
            # Only the saved run keeps an old form.
            settings = replace(settings, recipe=settings.recipe.family)
        self.settings = settings
        if moves_the_stop and self.run:
            self._runs = {edits: replace(run, settings=settings) for edits, run in self._runs.items()}
            self.run = replace(self.run, settings=settings)
            self.changed.emit()
            self._finish(self.run)
        else:
            self._restart()

    def adopt(self, run: "engine.Run", before_edit: "engine.Measures | None" = None) -> None:
        """Show a run that was made elsewhere: in a workspace, or in Compare."""
        self.worker.cancel()
        self._borrow(run.settings)
        self.sources, self.future = run.sources.as_read, []
        self.decisions = run.dataset.decisions
        self.edits = self.saved_edits = run.edits
        self._runs, self._saved_before = {run.edits: run}, {run.edits: before_edit}
        self._compute()

    def plan(self, sources: "engine.Sources", settings: Settings, edits: tuple[Edit, ...]) -> None:
        """Take up a workspace that was saved before it had a run."""
        self._borrow(settings)
        self.sources, self.future, self._runs, self._saved_before = sources.as_read, [], {}, {}
        self.decisions = sources.main.decisions
        self.edits = self.saved_edits = edits
        self._compute()

    def edit(self, edit: Edit) -> None:
        self.future = []
        self._set_edits((*self.edits, edit), edit.step + (edit.action in ("delete", "restore")))

    def give_up_relabelling(self, rows: frozenset[int]) -> None:
        """A review has taken these rows over. The run is redone when it is next shown."""

        def without(edit: Edit) -> Edit:
            others = [row for row in edit.rows if edit.action != "relabel" or row not in rows]
            return Edit(edit.action, others, 0, edit.label)

        self.future = [edit for edit in self.future if edit.action != "relabel"]
        if rows.isdisjoint(corrections_in(self.edits)):
            return
        self.worker.cancel()
        self.edits = tuple(edit for edit in map(without, self.edits) if edit.rows)
        self.future, self.run, self.is_overruled = [], None, True
        self.changed.emit()
        self.outdated.emit()

    @property
    def past(self) -> tuple[Edit, ...]:
        return self.edits

    def undo(self) -> None:
        if self.edits:
            self.future.append(self.edits[-1])
            self._set_edits(self.edits[:-1], self.edits[-1].step)

    def redo(self) -> None:
        if self.future:
            later = self.future[:-1]
            self.edit(self.future[-1])
            self.future = later
            self.changed.emit()

    def clear(self) -> None:
        """There is no data to work on."""
        self.worker.cancel()
        self.sources = self.run = None
        self.edits, self.saved_edits, self.future = (), (), []
        self.changed.emit()
        self.outdated.emit()

    def stop(self) -> None:
        """Keep the steps that are done."""
        self._follow_growth()
        self.worker.cancel()
        self.grown.emit()

    def resume(self) -> None:
        if self.run is None:
            self._compute()
        else:
            self.worker.start(self.run.finish, self._finish, self._refuse)

    def go_past_the_start(self) -> None:
        if self._start_only:
            self._start_only = False
            self.resume()

    def _set_edits(self, edits: tuple[Edit, ...], step: int) -> None:
        self.edits, self.resume_at = edits, step
        self._compute()

    def _restart(self, may_fall_back: bool = False) -> None:
        is_saved, self._runs, self.resume_at = self.edits == self.saved_edits, {}, 0
        self.edits, self.future = tuple(map(Edit.at_start, self.edits)), list(map(Edit.at_start, self.future))
        self.saved_edits, self._saved_before = self.edits if is_saved else self.saved_edits, {}
        self._compute(may_fall_back)

    def _compute(self, may_fall_back: bool = False) -> None:
        self.changed.emit()
        sources, settings, edits = (
            self.sources and self.sources.reviewed(self.decisions),
            self.settings,
            self.edits,
        )
        self.is_overruled = False
        until = 1 if self._start_only else None
        if sources is None:
            return
        known = max((log for log in self._runs if edits[: len(log)] == log), key=len, default=None)
        start = None if known is None else self._runs[known]
        # The worker leaves the run here, where the progress timer finds it once it has steps to play.
        self.run, self._growing, self.seconds_guessed = None, (growing := []), 0.0
        self.outdated.emit()

        def announce(begun: "engine.Run") -> None:
            engine.all_notes(begun)  # Finds the copies and groups here, off the GUI thread.
            self.seconds_guessed = begun.problem.predictor.run_seconds(len(begun.references))
            growing.append(begun)

        def work(settings: Settings = settings) -> "engine.Run":
            later = edits[len(known or ()) :]
            try:
                return engine.run(
                    sources, settings, later, strict=False, earlier=start, started=announce, until=until
                )
            except TooLarge:
                if growing or not may_fall_back or settings.predictor == "knn":
                    raise
                return work(replace(settings, predictor="knn" if settings.predictor == "vote" else "vote"))

        self.worker.start(work, self._finish, self._refuse)

    def _follow_growth(self) -> None:
        if not self.worker.busy or not self._growing:
            return
        run = self._growing[0]
        if self.run is None and run.trace.steps > max(run.trace.segments[-1].start, self.resume_at):
            self._publish(run)
        if self.run:
            self.grown.emit()

    def _publish(self, run: "engine.Run") -> None:
        self._runs.pop(self.edits, None)
        recent = list(self._runs.items())[-_RUNS_REMEMBERED:]
        first = [((), self._runs[()])] if () in self._runs else []
        self.run, self._runs = run, dict([*first, *recent, (self.edits, run)])
        if run.settings != self.settings:
            self.settings = run.settings
            self.changed.emit()
        self.started.emit()

    def _finish(self, run: "engine.Run") -> None:
        if self.run is None:
            self._publish(run)
        assert self.run is not None
        if self.run.trace.finished and not self.worker.busy and self.run.lacks_its_check:
            self.worker.start(self.run.folds.check, lambda _: self.grown.emit(), self._refuse)
        self.grown.emit()

    def _refuse(self, error: InputError) -> None:
        if self.edits and self.edits[:-1] in self._runs and not isinstance(error, TooLarge):
            self._set_edits(self.edits[:-1], self.edits[-1].step)
        self.refused.emit(error)
