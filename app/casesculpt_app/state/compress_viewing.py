"""The selection and layers of Compress mode, and the sharp picture that follows each coarse one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer

from casesculpt.scenes.selection import DEFAULT_LAYERS, Selection
from casesculpt.space.views import View
from casesculpt_app import engine
from casesculpt_app.state.compression import Compression
from casesculpt_app.state.viewing import Viewing
from casesculpt_app.state.workers import Worker

_SHARPEN_AFTER_MS = 90


class CompressViewing(Viewing):
    scene: "engine.CompressScene | None"

    def __init__(self, compression: Compression) -> None:
        super().__init__(compression)
        self._compression, self._sharpening = compression, Worker(self)
        self.layers, self.selection, self.asks_why = DEFAULT_LAYERS, Selection(), False
        self._layout: tuple[Any, ...] = ()
        self._sharpen_soon = QTimer(self, singleShot=True, interval=_SHARPEN_AFTER_MS)
        self._sharpen_soon.timeout.connect(self._sharpen)
        self.playback.changed.connect(self._follow_playing)
        self.projected.connect(lambda: setattr(self, "selection", replace(self.selection, spot=None)))
        compression.outdated.connect(self.clear)
        compression.started.connect(self._begin)
        compression.grown.connect(self._follow_growth)

    @property
    def busy(self) -> bool:
        return super().busy or self._sharpening.busy or self._sharpen_soon.isActive()

    def forget(self, view: View | None = None) -> None:
        """New data: look for its best view, unless one is given."""
        self.view, self.selection = view, Selection()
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

    def select(self, selection: Selection, asks_why: bool | None = None) -> None:
        self.selection, self.asks_why = selection, self.asks_why if asks_why is None else asks_why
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
        return partial(
            self._scenes.at, self.playback.step, canvas, self.layers, self.selection, self.asks_why, hurry
        )

    def _wanted_view(self) -> View | None:
        return View("features") if self._compression.settings.learn_in else self.view

    def _show(self, scene: Any) -> None:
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
            self.playback.set_length(max(last, 0), len(run.cases) if growing and not finished else None)


def _layout_of(run: "engine.Run") -> tuple[Any, ...]:
    """What the rows' places depend on."""
    return run.sources.as_read, run.settings.space, run.settings.protocol, run.train.tobytes()
