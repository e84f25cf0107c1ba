"""A few sieves, with the arriving case falling through them."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from casesculpt.scenes.spoken import read_out, sentences
from casesculpt_app import engine
from casesculpt_app.modes.stream.slots import draw_members
from casesculpt_app.widgets.marks import draw_marks, stamp, star
from casesculpt_app.widgets.motion import Motion
from casesculpt_app.widgets.painted import RIGHT, Painted, write
from casesculpt_app.widgets.theme import faded, font, px, theme

_CHUTE, _ENDS, _THICKEST, _SMALLEST_MARK = 26, 18, 92, 4


class Cascade(Painted):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("A few of the sieves")
        self.scene: engine.StreamScene | None = None
        self.rows: list[engine.Lane] = []
        self._motion = Motion(self)
        self._motion.advanced.connect(self.update)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMinimumHeight(190)

    def show_scene(self, scene: "engine.StreamScene", seconds: float) -> None:
        if self.scene is None or self.scene.step != scene.step:
            self._motion.start(seconds if self.scene and scene.step == self.scene.step + 1 else 0)
        self.scene, self.rows = scene, scene.sieves.few_lanes()
        self.update()

    def band(self, place: int) -> QRectF:
        pitch = min((self.height() - 2 * px(_ENDS)) / len(self.rows), px(_THICKEST))
        return QRectF(px(_CHUTE), px(_ENDS) + place * pitch, self.width() - px(_CHUTE), pitch - 3)

    @property
    def fallen_to(self) -> float:
        """How far down the arriving case is."""
        first, last = px(_ENDS) / 2, self.band(len(self.rows) - 1).bottom() + px(_ENDS) / 2 + 2
        return first + (last - first) * (1 - (1 - self._motion.value) ** 0.5)

    def in_words(self) -> str:
        if (scene := self.scene) is None:
            return ""
        words = scene.sieves
        lanes = [", ".join(filter(None, (words.temper(lane), words.ruling(lane)))) for lane in self.rows]
        return sentences(words.title(len(lanes)), read_out(lanes), words.standing(scene.frame.shown))

    def draw(self, painter: QPainter) -> None:
        if (scene := self.scene) is None or not self.rows:
            return
        t, x, y, arriving = theme(), px(_CHUTE) / 2 - 2, self.fallen_to, scene.frame.arriving
        for place, lane in enumerate(self.rows):
            self._draw_lane(painter, scene, lane, self.band(place), y)
        if arriving is None:
            return
        code, end = int(scene.codes_of(np.array([arriving]))[0]), self.band(len(self.rows) - 1).bottom()
        painter.setPen(QPen(faded(t.muted, 0.7), 1.2, Qt.PenStyle.DotLine))
        painter.drawLine(QLineF(x, px(_ENDS), x, y))
        for place, lane in enumerate(self.rows):
            if lane.accepted and y >= (level := self._slots(self.band(place)).center().y()):
                painter.setPen(QPen(QColor(t.help), 2))
                painter.drawPolyline(
                    [QPointF(x, level - px(8)), QPointF(x, level), QPointF(px(_CHUTE), level)]
                )
        stamp(painter, QPointF(x, px(_ENDS) / 2), "ghost", code, px(10))
        stamp(painter, QPointF(x, y), "kept", code, px(10))
        stamp(painter, QPointF(x, y), "next", 0, px(17))
        line = QRectF(px(_CHUTE), 0, self.width() - px(_CHUTE), px(_ENDS))
        write(painter, line, f"Arriving: {scene.title(arriving)}")
        if self._motion.value == 1:
            write(painter, line.translated(0, end + 2), scene.sieves.fate(), t.muted)

    def _slots(self, band: QRectF) -> QRectF:
        room = band.adjusted(px(5), px(17), -px(5), -px(2))
        return QRectF(room.topLeft(), room.size().expandedTo(QSizeF(1, 1)))  # Large text may leave none.

    def _draw_lane(
        self, painter: QPainter, scene: "engine.StreamScene", lane: "engine.Lane", band: QRectF, y: float
    ) -> None:
        t, room, leads = theme(), self._slots(band), lane is scene.frame.leader
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(t.accent, 0.16) if lane is scene.frame.shown else faded(t.muted, 0.07))
        painter.drawRoundedRect(band, 5, 5)
        has_passed, line = y >= room.center().y(), QRectF(room.left(), band.top() + 1, room.width(), px(16))
        if leads:
            star(painter, QPointF(line.left() + px(6), line.center().y()), px(9))
            line.adjust(px(15), 0, 0, 0)
        ruling = scene.sieves.ruling(lane) if has_passed else ""
        painter.setFont(font(11))
        write(painter, line, ruling, t.help if lane.accepted else t.muted, RIGHT)
        line.adjust(0, 0, -painter.fontMetrics().horizontalAdvance(ruling) - px(6), 0)
        write(painter, line, scene.sieves.temper(lane))
        painter.setFont(font(11.5))
        members = lane.members[: -1 if lane.accepted and not has_passed else None]
        capacity = min(scene.replay.settings.capacity, scene.replay.length)
        lines = min(max(round((capacity * room.height() / room.width()) ** 0.5 + 0.3), 1), capacity)
        across = -(-capacity // lines)
        pitch = (
            min(room.width() / across, px(34 if scene.naming.exhibits.kind == "picture" else 22)),
            room.height() / lines,
        )
        size = min(0.72 * min(pitch), px(11))
        places = (
            np.column_stack(np.divmod(np.arange(capacity), across)[::-1]) + 0.5
        ) * pitch + room.topLeft().toTuple()
        sizes, count = np.full(capacity, max(round(size), 1.0)), len(members)
        if size >= _SMALLEST_MARK:
            draw_marks(painter, places[count:], "ghost", np.full(capacity - count, -1), 0.6 * sizes[count:])
        draw_members(painter, scene, members, places[:count], min(pitch), float(sizes[0]))
        for case, style in ((scene.frame.arriving, "next"), (scene.case, "selected")):
            for at in places[:count][members == case].tolist():
                stamp(painter, QPointF(*at), style, 0, round(size) + px(6))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if lane := self._lane_at(event.position()):
            self.chosen.emit(lane.id)

    def describe(self, position: QPointF) -> str:
        lane, scene = self._lane_at(position), self.scene
        return (
            f"{scene.sieves.standing(lane)}\n{scene.sieves.verdict(lane)}\n"
            "The choosier a sieve, the more a case must add to get in. Click to see it on the map."
            if lane and scene
            else ""
        )

    def _lane_at(self, position: QPointF) -> "engine.Lane | None":
        return next(
            (lane for place, lane in enumerate(self.rows) if self.band(place).contains(position)), None
        )
