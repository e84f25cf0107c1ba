"""What Compress and Stream share: a view of a run, a step, and the scene that follows from them."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from casesculpt.arrays import Floats
from casesculpt.scenes.selection import Spotlight
from casesculpt.space.views import View
from casesculpt_app import engine
from casesculpt_app.state.playback import Playback
from casesculpt_app.state.workers import Worker


class Viewing(QObject):
    """`scene` is None from the moment that its inputs change, so an old result is never shown as new."""

    changed = Signal()
    """The view, the layers or the selection."""
    projected = Signal()
    """There is a new `projection`; the map answers with `set_canvas`."""
    scene_changed = Signal()
    blanked = Signal(str)
    """No scene is coming, for this reason."""
    refused = Signal(object)
    found_better = Signal(object)
    """A view that agrees better came too late to be shown unasked."""
    staged_changed = Signal()
    previews_tsne = True

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.playback, self.projecting, self.drawing = Playback(self), Worker(self), Worker(self)
        self.view: View | None = None
        """None until the opening view has been found."""
        self.switched_by_itself = self.is_zoomed = False
        self.spotlight = Spotlight()
        self.projection: engine.Projection | None = None
        self.scene: engine.Scene | None = None
        self.staged: engine.Staged | None = None
        """The lesson's page that is on show."""
        self._subject: engine.Mappable | None = None
        self._projections: dict[View, engine.Projection] = {}
        self._last_places: dict[View, Floats] = {}
        self._scenes: Any = None
        self._canvas: engine.Canvas | None = None
        self._owed: bool | None = None  # whether the scene that is owed is in a hurry
        self.playback.moved.connect(self.refresh)

    @property
    def busy(self) -> bool:
        return self.projecting.busy or self.drawing.busy

    @property
    def is_untouched(self) -> bool:
        """Whether the user has yet to do anything that a change of view would disturb."""
        return not self.playback.playing and not self.is_zoomed

    def set_view(self, view: View) -> None:
        self.view = view
        self.changed.emit()
        self._project()

    def set_spotlight(self, spotlight: Spotlight) -> None:
        self.spotlight = spotlight
        self.changed.emit()
        self.refresh()

    def show_staged(self, staged: "engine.Staged | None") -> None:
        if staged is not self.staged:
            self.staged = staged
            self.staged_changed.emit()
            self.refresh()

    def set_canvas(self, canvas: "engine.Canvas") -> None:
        self._canvas = canvas
        self.refresh()

    def refresh(self, hurry: bool = True) -> None:
        """Ask for a scene. While one is on its way, only the latest wish is remembered."""
        if self._scenes is None or self._canvas is None:
            return
        if self.drawing.busy:
            self._owed = hurry or bool(self._owed)
        else:
            self.drawing.start(self._request(self._canvas, hurry), self._show, self.refused.emit)

    def clear(self) -> None:
        self.scene = self._subject = self.staged = None
        self._drop_scenes()
        self.projecting.cancel()
        self.playback.reset()
        self.scene_changed.emit()

    def _scenes_in(self, projection: "engine.Projection") -> Any:
        """What makes the subject's scenes in this view."""
        raise NotImplementedError

    def _request(self, canvas: "engine.Canvas", hurry: bool) -> Callable[[], "engine.Scene"]:
        """The work of making the scene that is wanted now."""
        raise NotImplementedError

    def _wanted_view(self) -> View | None:
        return self.view

    def _show(self, scene: "engine.Scene") -> None:
        self.scene, owed, self._owed = scene, self._owed, None
        self.playback.shown()
        if owed is not None:
            self.refresh(owed)
        self.scene_changed.emit()
        self.playback.keep_up()

    def _drop_scenes(self) -> None:
        self._scenes = self._owed = None
        self.drawing.cancel()

    def _project(self) -> None:
        """A linear view shows at once, and a slower, better one takes its place."""
        subject, view, self.switched_by_itself = self._subject, self._wanted_view(), False
        if subject is None:
            return

        def settle(projection: "engine.Projection") -> None:
            is_unasked = self.view is None and projection.view.kind == "tsne"
            if not is_unasked and projection.view in self._last_places and projection is not self.projection:
                projection = projection.facing(self._last_places[projection.view])
            self._projections[projection.view] = projection
            if is_unasked and self.projection and not self.is_untouched:
                self.view = self.projection.view
                self._projections[self.view] = self.projection
                self.found_better.emit(projection.view)
                return
            self.switched_by_itself, self.view = is_unasked, self.view or projection.view
            self._use(projection)

        def finish(quick: "engine.Judged | None") -> None:
            if quick:
                self._use(quick[0])
            if view is not None:
                self.projecting.start(lambda: subject.project(view), settle, self.refused.emit)
            elif quick and quick[1] < engine.GOOD_ENOUGH:
                self.projecting.start(lambda: engine.best_view(subject, quick)[0], settle, self.refused.emit)
            elif quick:
                settle(quick[0])

        if view in self._projections:
            self.projecting.cancel()
            self._use(self._projections[view])
        elif view is None or (view.kind == "tsne" and self.previews_tsne and self._scenes is None):
            self.projecting.start(lambda: engine.quick_view(subject), finish, self.refused.emit)
        else:
            finish(None)

    def _use(self, projection: "engine.Projection") -> None:
        if (is_new := projection is not self.projection) or self._scenes is None:
            self._drop_scenes()
            self.projection, self._scenes = projection, self._scenes_in(projection)
            self._last_places[projection.view] = projection.xy
            if is_new:
                self.projected.emit()
            if not self.drawing.busy:
                self.refresh()
        self.changed.emit()
