"""Draw: brush, place, drag and erase cases, while the regions and the bars follow."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QButtonGroup, QFrame

from casesculpt.arrays import Floats
from casesculpt.space.views import View
from casesculpt_app.modes.compress.map_card import CompressMap
from casesculpt_app.state.compression import Compression
from casesculpt_app.state.library import Library
from casesculpt_app.state.sketch import MOST_POINTS, NO_POINTS, DrawnCases, Sketch
from casesculpt_app.state.viewing import Viewing
from casesculpt_app.widgets.controls import Choice, Tool, button, row
from casesculpt_app.widgets.marks import Marks, mark_icon, mark_size
from casesculpt_app.widgets.theme import px

_TOOLS = {
    "place": ("map-marker-plus-outline", "Place", "Click to place a case; drag a case to move it"),
    "brush": ("spray", "Brush", "Drag to spray cases"),
    "erase": ("eraser", "Erase", "Drag over cases to erase them"),
}
_BLANK = (0.0, 0.0, 10.0, 6.0)
_BRUSH_PIXELS = 16
_HEADROOM = 1.14  # The tool bar must not cover the topmost cases.
_WORTH_WAITING = 0.5
_MOVE_MS = 12
_AXES = ("x", "y")
# Every drawn case is in the case base, at the distances that the eye sees.
_SETTINGS: dict[str, Any] = {
    "test_share": 0.0,
    "scaling": "none",
    "weights": None,
    "sample": None,
    "learn_in": None,
    "protocol": "everyday",
}


class Drawing(QFrame):
    """The tool bar, and the map's gesture while it is in sight."""

    changed = Signal()

    def __init__(
        self, library: Library, compression: Compression, viewing: Viewing, stage: CompressMap
    ) -> None:
        super().__init__()
        self.setProperty("role", "tools")
        self._library, self._compression, self._viewing, self._stage = library, compression, viewing, stage
        self._map, self.sketch = stage.map, Sketch(self)
        self._sent: DrawnCases | None = None
        self._held: int | None = None
        self._listed = NO_POINTS.labels
        # A mouse reports far more often than the screen shows, and each move is a whole new data set.
        self._move_soon = QTimer(
            self, singleShot=True, interval=_MOVE_MS, timerType=Qt.TimerType.PreciseTimer
        )
        self._move_soon.timeout.connect(self._move_held)
        self._last: Floats = np.zeros(2)
        self._random = np.random.default_rng(0)
        self.tools = {
            name: Tool(picture, title, hint=hint) for name, (picture, title, hint) in _TOOLS.items()
        }
        group = QButtonGroup(self)
        for tool in self.tools.values():
            tool.setCheckable(True)
            group.addButton(tool)
        self.tools["place"].setChecked(True)
        self.brush = Choice("Class to draw", {}, lambda _: None)
        self.brush.setMinimumContentsLength(8)
        self.done = button("Done", self.finish, role="primary")
        layout = row(
            *self.tools.values(),
            self.brush,
            Tool("delete-sweep-outline", "Erase all", self._erase_all),
            self.done,
            gap=3,
        )
        layout.setContentsMargins(3, 3, 3, 3)
        self.setLayout(layout)
        self._map.float_over(self, right=False)
        self.hide()
        self.sketch.changed.connect(self._follow_sketch)
        viewing.shot_changed.connect(self._follow_shot)
        compression.refused.connect(self._send)

    @property
    def active(self) -> bool:
        return self._stage.is_drawing

    @property
    def is_unsaved(self) -> bool:
        return self.sketch.points is not self.sketch.saved

    def start(self, blank: bool) -> None:
        """From a blank plane, or from the rows where the map shows them now."""
        shot, points, bounds = self._viewing.shot, NO_POINTS, _BLANK
        if not blank and shot:
            run, projection = shot.run, shot.projection
            rows = np.sort(np.concatenate([run.train, run.test]))
            rows = rows[:: -(-len(rows) // MOST_POINTS)]
            points = DrawnCases(
                projection.xy[rows] / projection.units, run.classes[run.y[rows]].astype(object)
            )
            left, bottom, width, height = np.array(projection.bounds) / np.tile(projection.units, 2)
            bounds = (left, bottom, width, height * _HEADROOM)
        was_unsaved = self.is_unsaved and not blank
        self.sketch.points, self.sketch.past, self.sketch.future, self._sent = points, [], [], None
        self.sketch.saved = NO_POINTS if was_unsaved else points
        self.brush.set_options({})  # The last drawing's class may be new to this one.
        self._set_active(True)
        self._map.set_plane(bounds, np.ones(2), _AXES)
        self._follow_sketch()

    def finish(self) -> None:
        if self.active:
            self._set_active(False)
            self._send(now=True)
            self._viewing.refresh()
            if self._compression.sources is None:
                self._stage.blank("Nothing was drawn. Choose some data.")

    def abandon(self) -> None:
        """Other data has taken the sketch's place."""
        self.sketch.saved = self._sent = self.sketch.points
        self._set_active(False)

    def press(self, point: Floats) -> None:
        self.sketch.begin_stroke()
        xy, self._last = self.sketch.points.xy, point
        if self.tools["place"].isChecked():
            self._held = self._map.nearest(point, xy, np.arange(len(xy)), reach=8)
            if self._held is None and len(xy) < MOST_POINTS:
                self._held = len(xy)
                self.sketch.add(point, self._label())
        else:
            self._dab(point)

    def drag(self, point: Floats) -> None:
        self._viewing.playback.dragging = True
        if self._held is not None:
            self._last = point
            if not self._move_soon.isActive():
                self._move_soon.start()
        elif self.tools["erase"].isChecked() or self._pixels_from(point, self._last) > _BRUSH_PIXELS / 2:
            self._dab(point)

    def release(self, point: Floats) -> None:
        if self._move_soon.isActive():
            self._move_held()
        self._held = None
        self._end_drag()
        self.sketch.end_stroke()
        self.changed.emit()

    def _move_held(self) -> None:
        self._move_soon.stop()
        if self._held is not None and self._held < len(self.sketch.points.xy):  # An undo may have taken it.
            self.sketch.move(self._held, self._last)

    def _end_drag(self) -> None:
        self._viewing.playback.dragging = False
        self._compression.go_past_the_start()

    def _dab(self, point: Floats) -> None:
        self._last = point
        if self.tools["erase"].isChecked():
            self.sketch.erase(self._pixels_from(point, self.sketch.points.xy) < px(_BRUSH_PIXELS))
        elif self.tools["brush"].isChecked():
            spread = px(_BRUSH_PIXELS) * self._map.visible_rect()[2] / self._map.box.width()
            self.sketch.add(self._random.normal(point, spread), self._label())

    def _pixels_from(self, point: Floats, xy: Floats) -> Floats:
        return np.linalg.norm(self._map.to_pixels(xy) - self._map.to_pixels(point), axis=-1)

    def _label(self) -> str:
        return self.brush.values[max(self.brush.currentIndex(), 0)]

    def _erase_all(self) -> None:
        self.sketch.begin_stroke()
        self.sketch.erase(np.ones(len(self.sketch.points.xy), bool))
        self.sketch.end_stroke()

    def _set_active(self, active: bool) -> None:
        self._stage.is_drawing, self._map.gesture, self._held = active, self if active else None, None
        self._end_drag()
        self._map.viewport().setCursor(Qt.CursorShape.CrossCursor if active else Qt.CursorShape.ArrowCursor)
        self.setVisible(active)
        self.changed.emit()

    def _follow_sketch(self) -> None:
        if self.sketch.points.labels is not self._listed or not self.brush.values:
            self._list_brushes()
        self._show_marks()
        self._send()
        self.changed.emit()

    def _list_brushes(self) -> None:
        self._listed = self.sketch.points.labels
        brushes, chosen = self.sketch.brushes, self._label() if self.brush.values else None
        drawn = self.sketch.classes
        self.brush.set_options(
            {name: name + " (new)" * (len(drawn) > 1 and name not in drawn) for name in brushes}
        )
        self.brush.show_value(chosen if chosen in brushes else brushes[0])
        for index, name in enumerate(brushes):
            self.brush.setItemIcon(index, mark_icon(self.sketch.code(name)))

    def _follow_shot(self) -> None:
        if self.active and self._viewing.shot:
            self._show_marks()
            QTimer.singleShot(0, self, self._send)  # The other views have yet to see this shot.

    def _show_marks(self) -> None:
        (xy, labels), shot = self.sketch.points, self._viewing.shot
        code_of = {name: self.sketch.code(name) for name in self.sketch.classes}
        codes, size = np.array([code_of[name] for name in labels], int), mark_size(len(xy))
        alive = (
            shot.frame.alive
            if shot and len(shot.frame.alive) == len(xy) and shot.frame.step
            else np.ones(len(xy), bool)
        )
        self._map.show_layers(
            [
                Marks(xy[~alive], "ghost", 0.62 * size, codes[~alive]),
                Marks(xy[alive], "kept", size, codes[alive]),
            ]
        )

    def _send(self, *_: object, now: bool = False) -> None:
        """One version of the sketch is computed at a time; cancelling each for the next would show none."""
        from casesculpt.data.loading import from_arrays
        from casesculpt.data.sources import Sources

        points, viewing, compression = self.sketch.points, self._viewing, self._compression
        workers = (compression.worker, viewing.projecting, viewing.shooting)
        is_near = viewing.shot is None and any(
            worker.busy and worker.elapsed < _WORTH_WAITING for worker in workers
        )
        if points is self._sent or not (now or (self.active and not (is_near and self._sent))):
            return
        self._sent = points
        viewing.forget(View("features"))
        if len(points.xy):
            sources = Sources(from_arrays(points.xy.round(5), points.labels.astype(str), _AXES, "Drawing"))
            compression.use(
                sources, replace(compression.settings, **_SETTINGS), self._viewing.playback.dragging
            )
            self._library.adopt(sources)
        else:
            compression.clear()
            self._library.clear()
            self._stage.blank("Click or brush to draw cases of two classes.")
