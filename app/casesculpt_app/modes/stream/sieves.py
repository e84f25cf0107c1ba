"""The sieves as lanes, the highest guess on top. They thin as they multiply, and then scroll.

When room is short, a full sieve that only repeats the one above it is drawn as a sliver.
"""

import math
from bisect import bisect_right
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QSizePolicy

from casesculpt.scenes.spoken import sentences
from casesculpt.words import amount
from casesculpt_app import engine
from casesculpt_app.widgets.marks import star
from casesculpt_app.widgets.motion import Motion
from casesculpt_app.widgets.painted import CENTRE, LEFT, RIGHT, Painted, write
from casesculpt_app.widgets.theme import appearance, faded, font, px, theme

_THINNEST, _COMFORTABLE, _THICKEST, _SMALLEST_TEXT = 4, 15, 26, 11
_SLIVERS = "A thin lane is full, and no better or worse than the one above it."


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
        widths = (px(13), px(42), 0.4 * spare, 0.2 * spare, 0.4 * spare, number, px(17))
        edges = pairwise(round(edge) for edge in accumulate(widths, initial=0))
        return cls(*((left, max(right - left - gap, 0)) for left, right in edges))


class _Strip(NamedTuple):
    """A lane, and where it is drawn."""

    scene: "engine.StreamScene"
    lane: "engine.Lane"
    band: QRectF
    columns: Columns


def _box(column: tuple[float, float], top: float, height: float) -> QRectF:
    return QRectF(column[0], top, column[1], height)


def _stands_out(scene: "engine.StreamScene", lane: "engine.Lane") -> bool:
    return lane.accepted or lane is scene.frame.shown or lane is scene.frame.leader


def _decades(scene: "engine.StreamScene") -> int:
    """Gains share one logarithmic axis, which ends at 1."""
    return math.ceil(math.log10(50 * scene.replay.settings.capacity))


class Sieves(Painted):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("Sieves")
        self.scene: engine.StreamScene | None = None
        self.rows: list[engine.Lane] = []
        self._room = 1
        self._repeats: list[bool] = []
        self._came_from: dict[int, tuple[float, float]] = {}
        self._motion = Motion(self)
        self._motion.advanced.connect(self.update)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_scene(self, scene: "engine.StreamScene", seconds: float) -> None:
        rows, same_run = list(scene.frame.lanes[::-1]), self.scene and self.scene.replay is scene.replay
        live = sum(not lane.retired for lane in rows)
        # Room for the most lanes so far and one that retires, so that they keep their thickness.
        self._room = max(live + 1, self._room if same_run else 0)
        repeats = [False] + [
            lane.full and above.full and lane.utility == above.utility and not _stands_out(scene, lane)
            for above, lane in pairwise(rows)
        ]
        if not same_run or repeats != self._repeats or rows[0].id != self.rows[0].id:
            self._came_from = dict(
                zip((lane.id for lane in self.rows), pairwise(self._edges()), strict=False)
            )
            self._motion.start(seconds if same_run else 0)
        self.scene, self.rows, self._repeats = scene, rows, repeats
        self.setMinimumHeight(_THINNEST * self._room)
        self.update()

    @property
    def slivers(self) -> list[bool]:
        is_crowded = self.height() < px(_COMFORTABLE) * self._room
        return self._repeats if is_crowded else [False] * len(self.rows)

    @property
    def pitch(self) -> float:
        """The thickness of a lane that is no sliver."""
        slivers = sum(self.slivers)
        others = max(self._room, len(self.rows)) - slivers
        return min(max((self.height() - _THINNEST * slivers) / others, _THINNEST), px(_THICKEST))

    def centre_of(self, lane: int) -> QPointF:
        place = [each.id for each in self.rows].index(lane)
        return QPointF(self.width() / 2, sum(self._edges()[place : place + 2]) / 2)

    def in_words(self) -> str:
        if (scene := self.scene) is None:
            return ""
        words, shown = scene.sieves, scene.frame.shown
        return sentences(words.title(), words.standing(shown), words.verdict(shown))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if lane := self._lane_at(event.position()):
            self.chosen.emit(lane.id)

    def describe(self, position: QPointF) -> str:
        lane, scene = self._lane_at(position), self.scene
        if lane is None or scene is None:
            return ""
        asks = "" if lane.next_threshold is None else f"\nIts threshold is now {amount(lane.next_threshold)}."
        return f"{scene.sieves.standing(lane)}\n{scene.sieves.verdict(lane)}{asks}"

    def draw(self, painter: QPainter) -> None:
        if (scene := self.scene) is None:
            return
        columns, pitch, progress = Columns.across(self.width()), self.pitch, self._motion.value
        # Rather than shrink, the numbers skip lanes.
        size = min(max(pitch - 3, px(_SMALLEST_TEXT)), px(12))
        stride, shown = math.ceil((size + 2) / pitch), self.rows.index(scene.frame.shown)
        fonts = [font(size / appearance().scale, bold) for bold in (False, True)]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        (left, width), edges, seen = columns.gain, self._edges(), self.in_sight(painter)
        for decade in range(_decades(scene) + 1):
            x = round(left + width * decade / _decades(scene))
            painter.fillRect(QRectF(x, 0, 1, edges[-1]), faded(theme().line, 0.7))
        numbered, slivers = [], self.slivers
        for place, (lane, goal) in enumerate(zip(self.rows, pairwise(edges), strict=True)):
            start = self._came_from.get(lane.id)
            top, bottom = (a + (b - a) * progress for a, b in zip(start or goal, goal, strict=True))
            if seen.top() - pitch <= top <= seen.bottom():
                opacity = 0.4 if lane.retired else progress if start is None else 1
                painter.setOpacity(opacity)
                band = QRectF(0, round(top), self.width(), round(bottom) - round(top))
                self._draw_bars(painter, strip := _Strip(scene, lane, band, columns))
                self._draw_signs(painter, strip, with_refusals=pitch >= 12)
                if not slivers[place] and (place - shown) % stride == 0 and top + bottom >= size - 3:
                    numbered.append((strip, opacity))
        for strip, opacity in numbered:
            painter.setOpacity(opacity)
            painter.setFont(fonts[strip.lane is scene.frame.shown])
            self._draw_numbers(painter, strip)
        painter.setOpacity(progress)
        painter.setFont(fonts[False])
        for is_sliver, run in groupby(range(len(self.rows)), slivers.__getitem__):
            places = list(run)
            top, height = edges[places[0]], edges[places[-1] + 1] - edges[places[0]]
            if is_sliver and height > size + 4:
                box = QRectF(0, top, sum(columns.guess), height)
                write(painter, box, f"{len(places)} alike", theme().muted, RIGHT)

    def _edges(self) -> list[float]:
        """The top of each lane, and the bottom of the last."""
        pitch = self.pitch
        return list(accumulate((_THINNEST if sliver else pitch for sliver in self.slivers), initial=0.0))

    def _draw_bars(self, painter: QPainter, strip: _Strip) -> None:
        scene, lane, band, columns = strip
        t, capacity, leads = theme(), scene.replay.settings.capacity, lane is scene.frame.leader
        if lane is scene.frame.shown or leads:
            painter.fillRect(band, faded(t.accent, 0.17 if lane is scene.frame.shown else 0.07))
        inset = 1 if band.height() < 11 else round(band.height() / 6)
        top, height = band.top() + inset, max(band.height() - 2 * inset, 2)
        taken = QColor(t.help)

        left, width = columns.slots
        slot, count = width / capacity, len(lane.members)
        painter.fillRect(QRectF(left, top, width, height), faded(t.muted, 0.12))
        codes = scene.codes_of(lane.members)[:: math.ceil(2 / slot)]  # A slot needs two pixels to be seen.
        for place, code in enumerate(codes.tolist()):
            each = slot * count / len(codes)
            painter.fillRect(QRectF(left + each * place, top, each + 1, height), t.class_colour(code))
        marked = [(count - 1, QColor(t.ink))] if lane.accepted else []
        if scene.case is not None:
            marked += [(int(place), QColor(t.ink)) for place in (lane.members == scene.case).nonzero()[0]]
        for place, ink in marked:
            painter.fillRect(QRectF(left + slot * place, top, max(slot, 3), height), ink)
        if slot >= 3.5 and height > 2:
            painter.setPen(QColor(t.surface))
            edges = [round(left + slot * place) for place in range(1, capacity)]
            painter.drawLines([QLineF(x, top, x, top + height - 1) for x in edges])

        if lane.retired or not scene.frame.offered:
            return
        (left, width), decades = columns.gain, _decades(scene)

        def along(gain: float) -> float:
            return width * min(max(1 + math.log10(gain) / decades, 0.02), 1) if gain > 0 else 0

        ink = taken if lane.accepted else faded(t.muted, 0.2 if lane.threshold is None else 0.45)
        painter.fillRect(QRectF(left, top + height // 5, along(lane.gain), height - 2 * (height // 5)), ink)
        if lane.threshold is not None:
            painter.fillRect(
                QRectF(left + along(lane.threshold) - 1, band.top(), 2, band.height()), QColor(t.ink)
            )

    def _draw_numbers(self, painter: QPainter, strip: _Strip) -> None:
        scene, lane, band, columns = strip
        t, top, height = theme(), band.top(), band.height()
        ink = t.ink if lane is scene.frame.shown or lane.accepted else t.muted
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

    def _draw_signs(self, painter: QPainter, strip: _Strip, with_refusals: bool) -> None:
        scene, lane, band, columns = strip
        t, y, arm = theme(), band.center().y(), min(band.height() * 0.36, px(4.5))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        x = float(px(7))
        if lane is scene.frame.leader:
            star(painter, QPointF(x, max(y, px(5))), px(9))
        elif lane.appeared:
            painter.setPen(QPen(QColor(t.accent), 1.3))
            painter.drawLines([QLineF(x - arm, y, x + arm, y), QLineF(x, y - arm, x, y + arm)])
        x = columns.verdict[0] + px(7)
        if lane.accepted:
            painter.setPen(QPen(QColor(t.help), max(1.2, arm / 2)))
            painter.drawPolyline(
                [QPointF(x - arm, y), QPointF(x - arm / 3, y + arm * 0.7), QPointF(x + arm, y - arm)]
            )
        elif lane.threshold is not None and scene.frame.offered and not lane.retired and with_refusals:
            arm *= 0.65
            painter.setPen(QPen(faded(t.muted, 0.7), 1))
            painter.drawLines([QLineF(x - arm, y - side, x + arm, y + side) for side in (arm, -arm)])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _lane_at(self, position: QPointF) -> "engine.Lane | None":
        place = bisect_right(self._edges(), position.y()) - 1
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
        if (scene := self._sieves.scene) is None:
            return
        columns, muted, line = Columns.across(self._sieves.width()), theme().muted, px(13)
        (left, width), decades = columns.gain, _decades(scene)
        painter.setFont(font(10.5, bold=True))
        write(
            painter,
            QRectF(0, 0, sum(columns.guess), line),
            f"Guess {scene.sieves.guess_symbol()}",
            muted,
            RIGHT,
        )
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
            painter, _box(columns.slots, line, line), f"{scene.replay.settings.capacity:,} each", muted, LEFT
        )
        for power in range(0, decades, math.ceil(px(32) * decades / max(width, 1))):
            box = QRectF(left + width * (1 - power / decades) - px(25), line, px(50), line)
            write(painter, box, amount(10.0**-power), muted, CENTRE)

    def describe(self, position: QPointF) -> str:
        columns, scene = Columns.across(self._sieves.width()), self._sieves.scene
        fixed = scene is not None and scene.sieves.guess_symbol() == "τ"
        if position.x() < columns.slots[0]:
            meaning = "Each sieve's fixed threshold." if fixed else "Each sieve's guess at the best utility."
            return f"{meaning} ★ marks the leader, and + a sieve that has just opened."
        if position.x() < columns.utility[0]:
            return "The cases that each sieve holds. A sieve never lets one go. " + _SLIVERS
        if position.x() < columns.gain[0]:
            return "How much nearer the sieve brings the evaluation cases to a kept case, from 0 to 1."
        formula = "τ" if fixed else "(v/2 − utility) / free slots"
        return (
            "The bar is what the arriving case would add to the sieve's utility, on a logarithmic scale. "
            f"The sieve accepts it if the bar reaches the threshold, {formula}."
        )
