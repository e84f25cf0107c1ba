"""The sieves as lanes, the highest guess on top. They thin as they multiply, and then scroll."""

import math
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QSizePolicy

from casesculpt_app.state.streaming import Shot
from casesculpt_app.stream.wording import amount, guess_symbol, standing, verdict
from casesculpt_app.widgets.marks import star
from casesculpt_app.widgets.motion import Motion
from casesculpt_app.widgets.painted import CENTRE, LEFT, RIGHT, Painted, write
from casesculpt_app.widgets.theme import appearance, faded, font, px, theme

if TYPE_CHECKING:
    from casesculpt.stream.frames import Lane

_THINNEST, _THICKEST, _SMALLEST_TEXT = 4, 26, 9
_UTILITY_FIGURE = 38
_ACCEPTED = 2  # The theme's green.


class Columns(NamedTuple):
    """Where each part of a lane lies across, as (left, width)."""

    lead: tuple[float, float]
    guess: tuple[float, float]
    slots: tuple[float, float]
    utility: tuple[float, float]
    gain: tuple[float, float]
    threshold: tuple[float, float]
    verdict: tuple[float, float]

    @classmethod
    def across(cls, width: float) -> "Columns":
        gap, number = px(5), px(43) if width > px(300) else 0
        spare = max(width - px(13 + 42 + 17) - number, 60)
        widths = (px(13), px(42), 0.33 * spare, 0.27 * spare, 0.4 * spare, number, px(17))
        edges = pairwise(round(edge) for edge in accumulate(widths, initial=0))
        return cls(*((left, max(right - left - gap, 0)) for left, right in edges))


def _box(column: tuple[float, float], top: float, height: float) -> QRectF:
    return QRectF(column[0], top, column[1], height)


def _decades(shot: Shot) -> int:
    """Gains share one logarithmic axis, which ends at 1."""
    return math.ceil(math.log10(50 * shot.replay.settings.capacity))


class Sieves(Painted):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("Sieves")
        self.shot: Shot | None = None
        self.rows: list[Lane] = []
        self._room = 1
        self._came_from: dict[int, int] = {}
        self._motion = Motion(self)
        self._motion.advanced.connect(self.update)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_shot(self, shot: Shot, seconds: float) -> None:
        rows, same_run = list(shot.frame.lanes[::-1]), self.shot and self.shot.replay is shot.replay
        live = sum(not lane.retired for lane in rows)
        # Room for the most lanes so far and one that retires, so that they keep their thickness.
        self._room = max(live + 1, self._room if same_run else 0)
        if not same_run or [lane.id for lane in rows[:1]] != [lane.id for lane in self.rows[:1]]:
            self._came_from = {lane.id: place for place, lane in enumerate(self.rows)}
            self._motion.start(seconds if same_run else 0)
        self.shot, self.rows = shot, rows
        self.setMinimumHeight(_THINNEST * self._room)
        self.update()

    @property
    def pitch(self) -> float:
        return min(self.height() / max(self._room, len(self.rows)), px(_THICKEST))

    def centre_of(self, lane: int) -> QPointF:
        place = [each.id for each in self.rows].index(lane)
        return QPointF(self.width() / 2, (place + 0.5) * self.pitch)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if lane := self._lane_at(event.position()):
            self.chosen.emit(lane.id)

    def describe(self, position: QPointF) -> str:
        lane, shot = self._lane_at(position), self.shot
        if lane is None or shot is None:
            return ""
        asks = "" if lane.next_threshold is None else f"\nIts threshold is now {amount(lane.next_threshold)}."
        return f"{standing(shot, lane)}\n{verdict(shot, lane)}{asks}"

    def draw(self, painter: QPainter) -> None:
        if (shot := self.shot) is None:
            return
        columns, pitch, progress = Columns.across(self.width()), self.pitch, self._motion.value
        size = min(max(pitch - 0.6, _SMALLEST_TEXT), px(11.5))
        stride, shown = math.ceil((size - 1) / pitch), self.rows.index(shot.frame.shown)
        fonts = [font(size / appearance().scale, bold) for bold in (False, True)]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        left, width = columns.gain
        for decade in range(_decades(shot) + 1):
            x = round(left + width * decade / _decades(shot))
            painter.fillRect(QRectF(x, 0, 1, pitch * len(self.rows)), faded(theme().line, 0.7))
        seen = self.visibleRegion().boundingRect() if self.isVisible() else self.rect()
        for place, lane in enumerate(self.rows):
            start = self._came_from.get(lane.id)
            top = pitch * (place if start is None else start + (place - start) * progress)
            if seen.top() - pitch <= top <= seen.bottom():
                painter.setOpacity(0.4 if lane.retired else progress if start is None else 1)
                painter.setFont(fonts[place == shown])
                band = QRectF(0, round(top), self.width(), round(top + pitch) - round(top))
                self._draw_bars(painter, shot, lane, band, columns)
                if (place - shown) % stride == 0:
                    self._draw_numbers(painter, shot, lane, band, columns)
                self._draw_signs(painter, shot, lane, band, columns)

    def _draw_bars(self, painter: QPainter, shot: Shot, lane: "Lane", band: QRectF, columns: Columns) -> None:
        t, capacity, leads = theme(), shot.replay.settings.capacity, lane is shot.frame.leader
        if lane is shot.frame.shown or leads:
            painter.fillRect(band, faded(t.accent, 0.17 if lane is shot.frame.shown else 0.07))
        inset = 1 if band.height() < 14 else round(band.height() / 7)
        top, height = band.top() + inset, max(round(self.pitch) - 2 * inset, 2)
        colour, green = QColor(t.accent) if leads else faded(t.muted, 0.55), t.class_colour(_ACCEPTED)

        left, width = columns.slots
        slot, count = width / capacity, len(lane.members)
        painter.fillRect(QRectF(left, top, width, height), faded(t.muted, 0.12))
        painter.fillRect(QRectF(left, top, slot * count, height), colour)
        marked = [(count - 1, green)] if lane.accepted else []
        if shot.case is not None:
            marked += [(int(place), QColor(t.warning)) for place in (lane.members == shot.case).nonzero()[0]]
        for place, ink in marked:
            painter.fillRect(QRectF(left + slot * place, top, max(slot, 3), height), ink)
        if slot >= 3.5:
            painter.setPen(QColor(t.surface))
            edges = [round(left + slot * place) for place in range(1, capacity)]
            painter.drawLines([QLineF(x, top, x, top + height - 1) for x in edges])

        left, width = columns.utility[0] + px(_UTILITY_FIGURE), columns.utility[1] - px(_UTILITY_FIGURE)
        if width > px(8):
            painter.fillRect(QRectF(left, top, width * lane.utility, height), colour)

        if lane.retired or not shot.frame.offered:
            return
        (left, width), decades = columns.gain, _decades(shot)

        def along(gain: float) -> float:
            return width * min(max(1 + math.log10(gain) / decades, 0.02), 1) if gain > 0 else 0

        ink = green if lane.accepted else faded(t.muted, 0.2 if lane.threshold is None else 0.55)
        painter.fillRect(QRectF(left, top + height // 5, along(lane.gain), height - 2 * (height // 5)), ink)
        if lane.threshold is not None:
            painter.fillRect(
                QRectF(left + along(lane.threshold) - 1, band.top(), 2, band.height()), QColor(t.ink)
            )

    def _draw_numbers(
        self, painter: QPainter, shot: Shot, lane: "Lane", band: QRectF, columns: Columns
    ) -> None:
        t, top, height = theme(), band.top(), band.height()
        ink = t.ink if lane is shot.frame.shown or lane.accepted else t.muted
        guess = f"{lane.guess:#.3g}" if (lane.guess or 0) >= 0.01 else amount(lane.guess or 0)
        write(painter, _box(columns.guess, top, height), guess.rstrip("."), ink, RIGHT)
        write(
            painter, _box(columns.utility, top, height).adjusted(0, 0, px(9), 0), f"{lane.utility:.3f}", t.ink
        )
        if lane.retired:
            write(painter, _box(columns.gain, top, height), " retired", t.ink)
        elif columns.threshold[1]:
            asked = (
                "full" if lane.threshold is None else "any" if lane.threshold <= 0 else amount(lane.threshold)
            )
            write(painter, _box(columns.threshold, top, height).adjusted(-px(12), 0, 0, 0), asked, ink, RIGHT)

    def _draw_signs(
        self, painter: QPainter, shot: Shot, lane: "Lane", band: QRectF, columns: Columns
    ) -> None:
        t, y, arm = theme(), band.center().y(), min(band.height() * 0.36, px(4.5))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        x = float(px(7))
        if lane is shot.frame.leader:
            star(painter, QPointF(x, max(y, px(5))), px(9))
        elif lane.appeared:
            painter.setPen(QPen(QColor(t.accent), 1.3))
            painter.drawLines([QLineF(x - arm, y, x + arm, y), QLineF(x, y - arm, x, y + arm)])
        x = columns.verdict[0] + px(7)
        if lane.accepted:
            painter.setPen(QPen(t.class_colour(_ACCEPTED), max(1.2, arm / 2)))
            painter.drawPolyline(
                [QPointF(x - arm, y), QPointF(x - arm / 3, y + arm * 0.7), QPointF(x + arm, y - arm)]
            )
        elif lane.threshold is not None and shot.frame.offered and not lane.retired:
            arm *= 0.65
            painter.setPen(QPen(faded(t.muted, 0.7), 1))
            painter.drawLines([QLineF(x - arm, y - side, x + arm, y + side) for side in (arm, -arm)])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _lane_at(self, position: QPointF) -> "Lane | None":
        place = int(position.y() // self.pitch)
        return self.rows[place] if 0 <= place < len(self.rows) else None


class Headings(Painted):
    """The names of the lanes' columns, and the scale of the gains."""

    def __init__(self, sieves: Sieves) -> None:
        super().__init__("What the lanes show")
        self._sieves = sieves
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(px(200), px(26))

    def draw(self, painter: QPainter) -> None:
        if (shot := self._sieves.shot) is None:
            return
        columns, muted, line = Columns.across(self._sieves.width()), theme().muted, px(13)
        (left, width), decades = columns.gain, _decades(shot)
        painter.setFont(font(10.5, bold=True))
        write(painter, QRectF(0, 0, sum(columns.guess), line), f"Guess {guess_symbol(shot)}", muted, RIGHT)
        write(painter, _box(columns.slots, 0, line), "Slots", muted)
        write(painter, _box(columns.utility, 0, line).adjusted(0, 0, 4, 0), "Utility", muted)
        write(painter, _box(columns.gain, 0, line), "Gain", muted)
        box = QRectF(left, 0, self._sieves.width() - left - px(2), line)
        advance = painter.fontMetrics().horizontalAdvance
        title = "Threshold" if advance("Gain Threshold") + px(8) <= box.width() else "Thr."
        write(painter, box, title, muted, RIGHT)
        x = box.right() - advance(title) - px(6)
        painter.fillRect(QRectF(round(x), 2, 2, line - 3), QColor(theme().ink))
        painter.setFont(font(9.5))
        write(
            painter, _box(columns.slots, line, line), f"{shot.replay.settings.capacity:,} each", muted, LEFT
        )
        for power in range(0, decades, math.ceil(px(32) * decades / max(width, 1))):
            box = QRectF(left + width * (1 - power / decades) - px(25), line, px(50), line)
            write(painter, box, amount(10.0**-power), muted, CENTRE)

    def describe(self, position: QPointF) -> str:
        columns, shot = Columns.across(self._sieves.width()), self._sieves.shot
        fixed = shot is not None and guess_symbol(shot) == "τ"
        if position.x() < columns.slots[0]:
            meaning = "Each sieve's fixed threshold." if fixed else "Each sieve's guess at the best utility."
            return f"{meaning} ★ marks the leader, and + a sieve that has just opened."
        if position.x() < columns.utility[0]:
            return "The cases that each sieve holds. A sieve never lets one go."
        if position.x() < columns.gain[0]:
            return "How much nearer the sieve brings the evaluation cases to a kept case, from 0 to 1."
        formula = "τ" if fixed else "(v/2 − utility) / free slots"
        return (
            "The bar is what the arriving case would add to the sieve's utility, on a logarithmic scale. "
            f"The sieve accepts it if the bar reaches the threshold, {formula}."
        )
