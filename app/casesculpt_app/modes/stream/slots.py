"""The set on show, slot by slot: as marks, as pictures, or as a list of texts."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from casesculpt.arrays import Floats, Ints
from casesculpt.scenes.spoken import read_out
from casesculpt_app import engine
from casesculpt_app.widgets.marks import draw_marks, stamp
from casesculpt_app.widgets.painted import Painted, write
from casesculpt_app.widgets.theme import px
from casesculpt_app.widgets.thumbnails import draw_thumbnail

_LINE, _SMALLEST_PICTURE = 18, 12


def draw_members(
    painter: QPainter, scene: "engine.StreamScene", members: Ints, places: Floats, pitch: float, size: float
) -> None:
    """As pictures where they are that, and a slot's `pitch` has the room; or else as marks of this `size`."""
    codes, side = scene.codes_of(members), round(0.92 * pitch)
    if scene.naming.exhibits.kind != "picture" or side < px(_SMALLEST_PICTURE):
        draw_marks(painter, places, "kept", codes, np.full(len(members), size))
        return
    for row, code, (x, y) in zip(
        members.tolist(), codes.tolist(), np.rint(places - side / 2).tolist(), strict=True
    ):
        draw_thumbnail(painter, QRectF(x, y, side, side), scene.naming.exhibits, row, code)


class Slots(Painted):
    """Texts may need more height than there is, so it belongs in a panel that scrolls."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("Slots of the case base")
        self.scene: engine.StreamScene | None = None

    def show_scene(self, scene: "engine.StreamScene | None") -> None:
        self.scene = scene
        self.setMinimumHeight(px(_LINE) * len(scene.kept) if scene and self._is_list else 0)
        self.update()

    @property
    def _is_list(self) -> bool:
        return self.scene is not None and self.scene.naming.exhibits.kind == "text"

    def places(self) -> tuple[Floats, float]:
        """The middle of each slot that the stream can fill, and the distance between them."""
        count = min(self.scene.replay.settings.capacity, self.scene.replay.length) if self.scene else 1
        across = max(math.ceil(math.sqrt(count * self.width() / max(self.height(), 1))), min(count, 5))
        pitch = min(self.width() / across, self.height() / math.ceil(count / across), px(64))
        across, pitch = (1, px(_LINE)) if self._is_list else (across, pitch)
        return (np.column_stack(np.divmod(np.arange(count), across)[::-1]) + 0.5) * pitch, pitch

    def in_words(self) -> str:
        return read_out([*map(self.scene.title, self.scene.frame.members.tolist())]) if self.scene else ""

    def draw(self, painter: QPainter) -> None:
        if (scene := self.scene) is None:
            return
        (places, pitch), members = self.places(), scene.frame.members
        size, count, seen = max(1.0, round(0.45 * pitch)), len(members), self.in_sight(painter)
        empty = len(places) - count
        draw_marks(painter, places[count:], "ghost", np.full(empty, -1), np.full(empty, size))
        draw_members(painter, scene, members, places[:count], pitch, size)
        for row, y in zip(members.tolist(), places[:, 1].tolist(), strict=False) if self._is_list else ():
            if seen.top() - pitch < y < seen.bottom() + pitch:
                line = QRectF(pitch + px(2), y - pitch / 2, self.width() - pitch - px(4), pitch)
                write(painter, line, scene.naming.exhibits.line(row))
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
        point = pitch / 2 if self._is_list else position.x(), position.y()
        inside = np.abs(places[: len(members)] - point).max(axis=1) <= pitch / 2
        return int(members[inside][0]) if inside.any() else None
