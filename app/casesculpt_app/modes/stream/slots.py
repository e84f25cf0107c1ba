"""The one set of a method without sieves, slot by slot."""

import math

import numpy as np
from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from casesculpt.arrays import Floats
from casesculpt_app import engine
from casesculpt_app.widgets.marks import draw_marks, stamp
from casesculpt_app.widgets.painted import Painted
from casesculpt_app.widgets.theme import px


class Slots(Painted):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("Slots of the case base")
        self.scene: engine.StreamScene | None = None

    def show_scene(self, scene: "engine.StreamScene | None") -> None:
        self.scene = scene
        self.update()

    def places(self) -> tuple[Floats, float]:
        """The middle of each slot that the stream can fill, and the distance between them."""
        count = min(self.scene.replay.settings.capacity, self.scene.replay.length) if self.scene else 1
        across = max(math.ceil(math.sqrt(count * self.width() / max(self.height(), 1))), min(count, 5))
        pitch = min(self.width() / across, self.height() / math.ceil(count / across), px(64))
        return (np.column_stack(np.divmod(np.arange(count), across)[::-1]) + 0.5) * pitch, pitch

    def draw(self, painter: QPainter) -> None:
        if (scene := self.scene) is None:
            return
        (places, pitch), members = self.places(), scene.frame.members
        sizes, count = np.full(len(places), max(1.0, round(0.45 * pitch))), len(members)
        draw_marks(painter, places[count:], "ghost", np.full(len(places) - count, -1), sizes[count:])
        draw_marks(painter, places[:count], "kept", scene.codes_of(members), sizes[:count])
        frame = scene.frame
        for case, style in ((frame.retrieved, "flip"), (frame.arriving, "next"), (scene.case, "selected")):
            for x, y in places[:count][members == case].tolist():
                stamp(painter, QPointF(x, y), style, 0, max(round(0.85 * pitch), 8))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (case := self._case_at(event.position())) is not None:
            self.chosen.emit(case)

    def describe(self, position: QPointF) -> str:
        case = self._case_at(position)
        return "" if case is None or self.scene is None else self.scene.name(case)

    def _case_at(self, position: QPointF) -> int | None:
        if self.scene is None:
            return None
        (places, pitch), members = self.places(), self.scene.frame.members
        inside = np.abs(places[: len(members)] - (position.x(), position.y())).max(axis=1) <= pitch / 2
        return int(members[inside][0]) if inside.any() else None
