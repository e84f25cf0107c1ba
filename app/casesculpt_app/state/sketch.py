"""Cases that the user draws on the map. Each version of the sketch becomes the data."""

from dataclasses import replace
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from casesculpt.arrays import Array, Floats, Mask
from casesculpt.space.views import Rect, View
from casesculpt_app import engine
from casesculpt_app.state.compress_viewing import CompressViewing
from casesculpt_app.state.compression import Compression
from casesculpt_app.state.library import Library

AXES = ("x", "y")
_BLANK = (0.0, 0.0, 10.0, 6.0)
_HEADROOM = 1.14  # The tool bar must not cover the topmost cases.
_WORTH_WAITING = 0.5
# Every drawn case is in the case base, at the distances that the eye sees.
_SETTINGS: dict[str, Any] = {
    "test_share": 0.0,
    "scaling": "none",
    "weights": None,
    "sample": None,
    "learn_in": None,
    "protocol": "whole",
    "similarity": "given",
}
MOST_POINTS = 2000


class DrawnCases(NamedTuple):
    xy: Floats
    labels: Array
    """Classes, or numbers."""


NO_POINTS = DrawnCases(np.empty((0, 2)), np.empty(0, object))


class Sketch(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, points: DrawnCases = NO_POINTS) -> None:
        super().__init__(parent)
        self.points = self.saved = points
        self.past: list[DrawnCases] = []
        self.future: list[DrawnCases] = []

    @property
    def classes(self) -> list[str]:
        """Those drawn so far, in the order that a data set gives them."""
        labels = sorted({label for label in self.points.labels.tolist() if isinstance(label, str)})
        return sorted(labels, key=int) if all(label.isdecimal() for label in labels) else labels

    @property
    def brushes(self) -> list[str]:
        """The classes to draw with: those in use, and a new one."""
        unused = [letter for letter in ascii_uppercase if letter not in self.classes]
        return self.classes + unused[: 1 if self.classes else 2]

    def code(self, label: str) -> int:
        """The class code that this label has, or would get."""
        classes = self.classes
        return classes.index(label) if label in classes else sum(other < label for other in classes or ["A"])

    def begin_stroke(self) -> None:
        """What follows, up to the next stroke, is undone as one."""
        self.past.append(self.points)
        self.future = []

    def end_stroke(self) -> None:
        if self.past and self.past[-1] is self.points:
            self.past.pop()

    def add(self, xy: Floats, label: str | float) -> None:
        if len(self.points.xy) < MOST_POINTS:
            self._set(
                DrawnCases(
                    np.vstack([self.points.xy, xy]), np.append(self.points.labels, np.array([label], object))
                )
            )

    def move(self, index: int, xy: Floats) -> None:
        moved = self.points.xy.copy()
        moved[index] = xy
        self._set(self.points._replace(xy=moved))

    def erase(self, doomed: Mask) -> None:
        if doomed.any():
            self._set(DrawnCases(self.points.xy[~doomed], self.points.labels[~doomed]))

    def undo(self) -> None:
        if self.past:
            self.future.append(self.points)
            self._set(self.past.pop())

    def redo(self) -> None:
        if self.future:
            self.past.append(self.points)
            self._set(self.future.pop())

    def _set(self, points: DrawnCases) -> None:
        self.points = points
        self.changed.emit()


class Sketching(Sketch):
    toggled = Signal()
    """Drawing has begun, within `bounds`, or has ended."""

    def __init__(self, library: Library, compression: Compression, viewing: CompressViewing) -> None:
        super().__init__(compression)
        self._library, self._compression, self._viewing = library, compression, viewing
        self.active = False
        self.bounds: Rect = _BLANK
        self.scale: engine.Quantities | None = None
        """For a drawing of numbers."""
        self.is_curve = False
        """Whether a case's number is its height."""
        self.units: Floats = np.ones(2)
        self.axes = AXES
        self._sent: DrawnCases | None = None
        self.changed.connect(self._send)
        compression.refused.connect(lambda _: self._send())
        viewing.scene_changed.connect(self._follow_scene)

    @property
    def is_unsaved(self) -> bool:
        return self.points is not self.saved

    def start(self, blank: bool) -> None:
        """From a blank plane, or from the rows where the map shows them now."""
        scene, points, self.bounds = self._viewing.scene, NO_POINTS, _BLANK
        self.scale, self.is_curve, self.units, self.axes = None, False, np.ones(2), AXES
        if not blank and scene:
            run, projection = scene.run, scene.projection
            self.scale = run.problem.quantities if run.problem.is_numeric else None
            if isinstance(projection, engine.CurveProjection):
                across, up = projection.axes
                self.is_curve, self.units, self.axes = True, projection.units, (across.name, up.name)
            units = projection.units / self.units
            rows = np.sort(np.concatenate([run.train, run.test]))
            rows = rows[:: -(-len(rows) // MOST_POINTS)]
            labels = run.target.outcomes(run.target.y[rows]).astype(object)
            points = DrawnCases(projection.xy[rows] / units, labels)
            left, bottom, width, height = np.array(projection.bounds) / np.tile(units, 2)
            self.bounds = (left, bottom, width, height * _HEADROOM)
        self.saved = NO_POINTS if self.is_unsaved and not blank else points
        self.points, self.past, self.future, self._sent = points, [], [], None
        self._set_active(True)
        self.changed.emit()

    @property
    def values(self) -> Floats:
        """For a drawing of numbers."""
        return self.points.xy[:, 1] if self.is_curve else self.points.labels.astype(float)

    def _dataset(self) -> "engine.Dataset":
        xy, labels = self.points
        if self.is_curve:
            return engine.from_arrays(xy[:, :1], self.values, self.axes[:1], "Drawing", self.axes[1])
        number = None if self.scale is None else "value" if self.scale.name in AXES else self.scale.name
        return engine.from_arrays(xy.round(5), labels.astype(str), AXES, "Drawing", number)

    def finish(self) -> None:
        if self.active:
            self._set_active(False)
            self._send(now=True)
            self._viewing.refresh()
            if self._compression.sources is None:
                self._viewing.blanked.emit("Nothing was drawn. Choose some data.")

    def abandon(self) -> None:
        """Other data has taken the sketch's place."""
        self.saved = self._sent = self.points
        self._set_active(False)

    def set_dragging(self, dragging: bool) -> None:
        self._viewing.playback.dragging = dragging
        if not dragging:
            self._compression.go_past_the_start()

    def _set_active(self, active: bool) -> None:
        self.active = active
        self.set_dragging(False)
        self.toggled.emit()

    def _follow_scene(self) -> None:
        if self.active and self._viewing.scene:
            QTimer.singleShot(0, self, self._send)  # The views have yet to see this scene.

    def _send(self, now: bool = False) -> None:
        """One version of the sketch is computed at a time; cancelling each for the next would show none."""
        points, viewing, compression = self.points, self._viewing, self._compression
        workers = (compression.worker, viewing.projecting, viewing.drawing)
        is_near = viewing.scene is None and any(
            each.busy and each.elapsed < _WORTH_WAITING for each in workers
        )
        if points is self._sent or not (now or (self.active and not (is_near and self._sent))):
            return
        self._sent = points
        viewing.forget(View("features"))
        if len(points.xy):
            sources = engine.Sources(self._dataset())
            compression.use(sources, replace(compression.settings, **_SETTINGS), viewing.playback.dragging)
            self._library.adopt(sources)
        else:
            compression.clear()
            self._library.clear()
            viewing.blanked.emit(f"Click or brush to draw cases{'' if self.scale else ' of two classes'}.")
