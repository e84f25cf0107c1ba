"""The selection and layers of Compress mode, and the sharp picture that follows each coarse one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer, Signal

from casesculpt.scenes.selection import BEATS, DEFAULT_LAYERS, Selection, Spotlight, Wish
from casesculpt.space.views import View
from casesculpt_app import engine
from casesculpt_app.state.compression import Compression
from casesculpt_app.state.viewing import Viewing
from casesculpt_app.state.workers import Worker

_SHARPEN_AFTER_MS = 90
_BEAT_SECONDS = (2.0, 3.6, 2.4)


class CompressViewing(Viewing):
    review_wanted = Signal()
    scene: "engine.CompressScene | None"

    def __init__(self, compression: Compression) -> None:
        super().__init__(compression)
        self._compression, self._sharpening = compression, Worker(self)
        self.layers, self.selection, self.question = DEFAULT_LAYERS, Selection(), "worth"
        self.colour_by: str | None = None
        self.playback.beats = dict(zip(BEATS, _BEAT_SECONDS, strict=True))
        self._layout: tuple[Any, ...] = ()
        self._sharpen_soon = QTimer(self, singleShot=True, interval=_SHARPEN_AFTER_MS)
        self._sharpen_soon.timeout.connect(self._sharpen)
        self._outcome_at: int | None = None
        self.playback.arrived.connect(lambda: self.show_outcome(True))
        self.playback.changed.connect(self._follow_playing)
        self.projected.connect(lambda: setattr(self, "selection", replace(self.selection, spot=None)))
        compression.outdated.connect(self.clear)
        compression.started.connect(self._begin)
        compression.grown.connect(self._follow_growth)

    @property
    def busy(self) -> bool:
        return super().busy or self._sharpening.busy or self._sharpen_soon.isActive()

    @property
    def is_untouched(self) -> bool:
        return super().is_untouched and self.playback.step == 0 and self.selection == Selection()

    def forget(self, view: View | None = None) -> None:
        """New data: look for its best view, unless one is given."""
        self.view, self.selection, self.colour_by, self._last_places = view, Selection(), None, {}
        self.spotlight = Spotlight()
        self.changed.emit()

    def recall(self, run: "engine.Run", projection: "engine.Projection") -> None:
        """Use saved positions for a run that is about to be adopted."""
        self.view = projection.view
        self._layout = _layout_of(run)
        self._projections = {projection.view: projection}

    def set_view(self, view: View) -> None:
        if self._compression.settings.learn_in:
            self.view = view
            self._compression.set(learn_in=view)
        else:
            super().set_view(view)

    def set_layers(self, layers: frozenset[str]) -> None:
        self.layers = layers
        self.changed.emit()
        self.refresh()

    @property
    def shows_outcome(self) -> bool:
        """Whether Play has just reached the chosen step, so that before and after stand side by side."""
        return self.scene is not None and self.scene.step == self._outcome_at == self.playback.chosen

    @property
    def posed(self) -> "engine.Staged | None":
        """The lesson's page, while the map is at the step that its headings are about."""
        staged, scene = self.staged, self.scene
        return staged if staged and scene and scene.step == staged.scene.step else None

    @property
    def pairing(self) -> "engine.Pairing | None":
        return self.posed.pairing if self.posed else None

    def show_outcome(self, shown: bool) -> None:
        was, self._outcome_at = self._outcome_at, self.playback.step if shown else None
        if self.scene and was != self._outcome_at:
            self.scene_changed.emit()

    def clear(self) -> None:
        self._outcome_at = None
        super().clear()

    def set_colours(self, column: str | None) -> None:
        self.colour_by = column
        self.changed.emit()
        self.refresh()

    def select(self, selection: Selection, question: str | None = None) -> None:
        self.selection, self.question = selection, question or self.question
        self.changed.emit()
        self.refresh()

    def set_canvas(self, canvas: "engine.Canvas") -> None:
        self._stop_sharpening()
        super().set_canvas(canvas)

    def _scenes_in(self, projection: "engine.Projection") -> "engine.CompressScenes":
        assert self._compression.run is not None
        return engine.CompressScenes(self._compression.run, projection)

    def _request(self, canvas: "engine.Canvas", hurry: bool) -> Callable[[], "engine.CompressScene"]:
        # A table of the last data set may have been clicked in the instant before it was cleared.
        rows = frozenset(row for row in self.selection.rows if row < len(self._scenes.run.X))
        self.selection = replace(self.selection, rows=rows)
        column = self.colour_by if self.colour_by in self._scenes.run.dataset.table.names else None
        wish = Wish(self.layers, self.selection, self.question, self.playback.beat, column, self.spotlight)
        if moment := self.staged and self.staged.moment:
            wish = replace(wish, shows_next=moment.shows_next, shows_territory=moment.shows_territory)
        self._scenes.run = self._compression.run  # A new stop rule gives a new run on the same trace.
        return partial(self._scenes.at, self.playback.step, canvas, wish, hurry)

    def _wanted_view(self) -> View | None:
        return View("features") if self._compression.settings.learn_in else self.view

    def _show(self, scene: Any) -> None:
        if self.playback.step != self._outcome_at or self.playback.playing:
            self._outcome_at = None
        if not scene.sharp and not self._sharpening.busy and not self._sharpen_soon.isActive():
            self._sharpen_soon.start()
        super()._show(replace(scene, run=self._compression.run))

    def _drop_scenes(self) -> None:
        super()._drop_scenes()
        self._stop_sharpening()

    def _stop_sharpening(self) -> None:
        self._sharpening.cancel()
        self._sharpen_soon.stop()

    def _sharpen(self) -> None:
        scene, canvas = self.scene, self._canvas
        if not (scene and canvas and self._scenes) or scene.sharp or scene.projection is not self.projection:
            return
        regions, base = self._scenes.regions, scene.run.trace.at(scene.step)
        if regions.has_sharp(base.predictor, canvas):
            if not self.playback.playing or self.playback.steps_a_second < 8:
                self.refresh(hurry=False)
            return

        def done(sharp: Any) -> None:
            regions.sharp = sharp
            self.refresh(hurry=False)

        alive = base.problem.cases.initial if base.predictor.local else base.alive
        self._sharpening.start(
            partial(engine.build_map, base.predictor, scene.projection, canvas, alive, True), done
        )

    def _follow_playing(self) -> None:
        if self.scene and not self.scene.sharp and not self.playback.playing and not self._sharpening.busy:
            self._sharpen_soon.start()

    def _begin(self) -> None:
        self._subject = run = self._compression.run
        assert run is not None
        if _layout_of(run) != self._layout:
            self._layout, self._projections = _layout_of(run), {}
        self._follow_growth()
        self.playback.seek(self._compression.resume_at)
        self._project()

    def _follow_growth(self) -> None:
        if run := self._compression.run:
            if self.scene:  # A new stop rule gives a new run on the same trace.
                self.scene = replace(self.scene, run=run)
            finished, growing = run.trace.finished, self._compression.worker.busy
            last = run.trace.steps - (not finished)
            chosen, self.playback.chosen = self.playback.chosen, run.step if run.is_decided else None
            self.playback.awaits_choice = growing and not run.is_decided
            if (
                self.scene
                and self.scene.step in {chosen, self.playback.chosen}
                and chosen != self.playback.chosen
            ):
                self.refresh()
            self.playback.set_length(max(last, 0), len(run.cases) if growing and not finished else None)


def _layout_of(run: "engine.Run") -> tuple[Any, ...]:
    """What the rows' places depend on."""
    return (
        run.sources.as_read,
        run.dataset.decisions,
        run.settings.space,
        run.settings.protocol,
        run.train.tobytes(),
        run.dataset.corrections if run.problem.is_numeric and run.X.shape[1] == 1 else None,  # On a curve.
    )
