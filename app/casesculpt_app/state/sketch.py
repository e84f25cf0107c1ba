"""Cases that the user draws on a plane."""

from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from casesculpt.arrays import Array, Floats, Mask

MOST_POINTS = 2000


class DrawnCases(NamedTuple):
    xy: Floats
    labels: Array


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
        labels = sorted(set(self.points.labels.tolist()))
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

    def add(self, xy: Floats, label: str) -> None:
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
