"""The view, the selection and the step of Compress mode, and the shot that the views draw."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from casesculpt.space.views import View
from casesculpt_app.state.compression import Compression
from casesculpt_app.state.playback import Playback
from casesculpt_app.state.selection import Selection
from casesculpt_app.state.workers import Worker

if TYPE_CHECKING:
    from casesculpt.arrays import Array
    from casesculpt.compress.runs import Run
    from casesculpt.maps.projection import Projection
    from casesculpt.maps.regions import Canvas, Regions
    from casesculpt.scenes.focus import Focus
    from casesculpt.scenes.frames import Frame, Frames

LAYERS = {
    "regions": "Regions",
    "confidence": "Shade by confidence",
    "start": "Starting boundary",
    "ghosts": "Deleted cases",
    "reference": "Reference-only cases",
    "test": "Test rows",
    "wrong": "Wrong predictions",
    "influence": "Influence lines",
    "sizes": "Size by competence",
}
DEFAULT_LAYERS = frozenset(LAYERS) - {"start", "test", "sizes"}
_SHARPEN_AFTER_MS = 90


@dataclass(frozen=True, eq=False)
class Shot:
    """Everything on screen at one moment, so that the views never mix two."""

    run: "Run"
    projection: "Projection"
    frame: "Frame"
    focus: "Focus"
    canvas: "Canvas"
    pixels: "Array | None"
    sharp: bool

    def name(self, row: int) -> str:
        return f"{self.run.sources.label(row)} ({self.run.classes[self.frame.y[row]]})"


class Viewing(QObject):
    projected = Signal()
    """There is a new `projection`; the map answers by setting `canvas`."""
    shot_changed = Signal()
    changed = Signal()
    """The view, the layers or the selection."""

    def __init__(self, compression: Compression) -> None:
        super().__init__(compression)
        self._compression, self.playback = compression, Playback(self)
        self.view: View | None = None
        """None until the opening view has been found."""
        self.layers, self.selection, self.asks_why = DEFAULT_LAYERS, Selection(), False
        self.switched_by_itself = False
        self.projection: Projection | None = None
        self.shot: Shot | None = None
        self._canvas: Canvas | None = None
        self._scene: tuple[Frames | None, Regions] | None = None
        self._projections: dict[View, Projection] = {}
        self._space: tuple[Any, ...] = ()
        self._wanted: bool | None = None  # whether the shot that is owed is in a hurry
        self.projecting, self.shooting, self._sharpening = Worker(self), Worker(self), Worker(self)
        self._sharpen_soon = QTimer(self, singleShot=True, interval=_SHARPEN_AFTER_MS)
        self._sharpen_soon.timeout.connect(self._sharpen)
        self.playback.moved.connect(self.refresh)
        self.playback.changed.connect(self._follow_playing)
        compression.outdated.connect(self._clear)
        compression.started.connect(self._begin)
        compression.grown.connect(self._follow_growth)

    @property
    def is_settled(self) -> bool:
        busy = (
            self.projecting.busy
            or self.shooting.busy
            or self._sharpening.busy
            or self._sharpen_soon.isActive()
        )
        return not busy and self.shot is not None and self.shot.sharp

    def forget(self, view: View | None = None) -> None:
        """New data: look for its best view, unless one is given."""
        self.view, self.selection = view, Selection()
        self.changed.emit()

    def recall(self, run: "Run", projection: "Projection") -> None:
        """Use saved positions for a run that is about to be adopted."""
        self.view, self._space, self._projections = (
            projection.view,
            _space_of(run),
            {projection.view: projection},
        )

    def set_view(self, view: View) -> None:
        self.view = view
        self.changed.emit()
        if self._compression.settings.learn_in:
            self._compression.set(learn_in=view)
        else:
            self._project()

    def set_layers(self, layers: frozenset[str]) -> None:
        self.layers = layers
        self.changed.emit()
        self.refresh()

    def select(self, selection: Selection, asks_why: bool | None = None) -> None:
        self.selection, self.asks_why = selection, self.asks_why if asks_why is None else asks_why
        self.changed.emit()
        self.refresh()

    def set_canvas(self, canvas: "Canvas") -> None:
        self._canvas = canvas
        self._sharpening.cancel()
        self._sharpen_soon.stop()
        self.refresh()

    def refresh(self, hurry: bool = True) -> None:
        """Ask for a shot. While one is on its way, only the latest wish is remembered."""
        run, projection, scene = self._compression.run, self.projection, self._scene
        if run is None or projection is None or scene is None or self._canvas is None:
            return
        if self.shooting.busy:
            self._wanted = hurry or bool(self._wanted)
            return
        # A table of the last data set may have been clicked in the instant before it was cleared.
        self.selection = replace(
            self.selection, rows=frozenset(r for r in self.selection.rows if r < len(run.y))
        )
        step, selection, asks_why, layers = self.playback.step, self.selection, self.asks_why, self.layers
        canvas = replace(self._canvas, shaded="confidence" in layers, with_first_borders="start" in layers)

        def work() -> "tuple[Frames, Shot]":
            from casesculpt.scenes.focus import Focus
            from casesculpt.scenes.frames import Frames

            frames = scene[0] or Frames(run, projection)
            frame = frames.frame(step)
            focus = Focus.on(frames, frame, selection.rows, selection.spot, asks_why)
            pixels, sharp = None, True
            if "regions" in layers:
                held = (
                    int(run.case_of[focus.row])
                    if selection.rows and focus.row is not None and frame.alive[focus.row]
                    else None
                )
                predictor = run.trace.era(step).problem.predictor
                pixels, sharp = scene[1].picture(predictor, frame.alive[run.train], canvas, hurry, held)
            return frames, Shot(run, projection, frame, focus, canvas, pixels, sharp)

        self.shooting.start(work, self._show, self._compression.refused.emit)

    def _show(self, result: "tuple[Frames, Shot]") -> None:
        assert self._scene is not None and self._compression.run is not None
        frames, self.shot = result[0], replace(result[1], run=self._compression.run)
        self._scene, wanted, self._wanted = (frames, self._scene[1]), self._wanted, None
        self.playback.shown()
        if wanted is not None:
            self.refresh(wanted)
        if not self.shot.sharp and not self._sharpening.busy and not self._sharpen_soon.isActive():
            self._sharpen_soon.start()
        self.shot_changed.emit()

    def _sharpen(self) -> None:
        from casesculpt.maps.regions import build_map

        shot, canvas = self.shot, self._canvas
        if (
            shot is None
            or shot.sharp
            or canvas is None
            or self._scene is None
            or shot.projection is not self.projection
        ):
            return
        regions, predictor = self._scene[1], shot.run.trace.era(shot.frame.step).problem.predictor
        if regions.has_sharp(predictor, canvas):
            if not self.playback.playing or self.playback.steps_a_second < 8:
                self.refresh(hurry=False)
            return

        def done(sharp: Any) -> None:
            regions.sharp = sharp
            self.refresh(hurry=False)

        alive = predictor.cases_.initial if predictor.local else shot.frame.alive[shot.run.train]
        self._sharpening.start(lambda: build_map(predictor, shot.projection, canvas, alive, sharp=True), done)

    def _follow_playing(self) -> None:
        if self.shot and not self.shot.sharp and not self.playback.playing and not self._sharpening.busy:
            self._sharpen_soon.start()

    def _clear(self) -> None:
        self.shot = None
        self._drop_scene()
        self.projecting.cancel()
        self.playback.reset()
        self.shot_changed.emit()

    def _drop_scene(self) -> None:
        self._scene, self._wanted = None, None
        self.shooting.cancel()
        self._sharpening.cancel()
        self._sharpen_soon.stop()

    def _begin(self) -> None:
        run = self._compression.run
        assert run is not None
        if _space_of(run) != self._space:
            self._space, self._projections = _space_of(run), {}
        self._follow_growth()
        self.playback.seek(self._compression.resume_at)
        self._project()

    def _follow_growth(self) -> None:
        if run := self._compression.run:
            if self.shot:  # A new stop rule gives a new run on the same trace.
                self.shot = replace(self.shot, run=run)
            finished, growing = run.trace.finished, self._compression.worker.busy
            last = run.trace.steps - (not finished)
            self.playback.set_length(max(last, 0), len(run.cases) if growing and not finished else None)

    def _project(self) -> None:
        from casesculpt.maps import opening

        run = self._compression.run
        if run is None:
            return
        self.switched_by_itself = False
        view = View("features") if run.settings.learn_in else self.view
        if view in self._projections:
            self.projecting.cancel()
            self._use(self._projections[view])
            return

        def settle(projection: "Projection") -> None:
            self._projections[projection.view] = projection
            self.switched_by_itself = self.view is None and projection.view.kind == "tsne"
            if not run.settings.learn_in:
                self.view = projection.view
            self._use(projection)

        def open_with(quick: "tuple[Projection, float]") -> None:
            """A linear view shows at once, and a slower, better one takes its place."""
            self._use(quick[0])
            if view is not None:
                self.projecting.start(lambda: run.project(view), settle, self._compression.refused.emit)
            elif quick[1] < opening.GOOD_ENOUGH:
                self.projecting.start(lambda: opening.best_view(run, quick)[0], settle)
            else:
                settle(quick[0])

        if view is None or (view.kind == "tsne" and self._scene is None):
            self.projecting.start(lambda: opening.quick_view(run), open_with, self._compression.refused.emit)
        else:
            self.projecting.start(lambda: run.project(view), settle, self._compression.refused.emit)

    def _use(self, projection: "Projection") -> None:
        from casesculpt.maps.regions import Regions

        if self._scene is None or projection is not self.projection:
            self._drop_scene()
            is_new, self.projection, self._scene = (
                projection is not self.projection,
                projection,
                (None, Regions(projection)),
            )
            if is_new:
                self.selection = replace(self.selection, spot=None)
                self.projected.emit()
            if not self.shooting.busy:
                self.refresh()
        self.changed.emit()


def _space_of(run: "Run") -> tuple[Any, ...]:
    """What the rows' places depend on."""
    settings = replace(run.settings, predictor="knn", k=1, recipe="paper", margin=None, stop=None)
    return run.sources.as_read, settings, run.train.tobytes()
