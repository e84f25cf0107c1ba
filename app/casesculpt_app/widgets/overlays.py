"""Thumbnails, snippets and clusters' names on a map, as many as there is room for."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter

from casesculpt.arrays import Floats, Ints
from casesculpt.scenes.crowding import MOST_SNIPPETS, Box, apart, thumbnails_at
from casesculpt.scenes.shapes import Names, Showcase, Tag
from casesculpt_app.widgets.theme import appearance, faded, font, px, theme
from casesculpt_app.widgets.thumbnails import draw_thumbnails

_SNIPPET, _LONG_SNIPPET, _FEW_SNIPPETS, _NAME = 170, 300, 20, 240
_TOOLS = (44, 130)  # The corner where they float.


class Overlays:
    """One painting of a map. It remembers what it showed, for clicks, hovers and tests."""

    def __init__(self, area: QRectF, tags: dict[Tag, QRectF], last: "Overlays | None" = None) -> None:
        self._area: Box = (0, 0, area.width(), area.height())
        self._taken: list[Box] = [(area.width() - px(_TOOLS[0]), 0, area.width(), px(_TOOLS[1]))]
        self._taken += [(tag.left(), tag.top(), tag.right(), tag.bottom()) for tag in tags.values()]
        self._tagged = [tag.at for tag in tags]
        self._has_thumbnails = False
        self._last_snippets = last._snippets_at if last else None
        self._snippets_at: tuple[int, float] | None = None
        self._boxes: dict[int, tuple[float, float, float, float]] = {}
        self.names: list[str] = []

    @property
    def shown(self) -> dict[int, QRectF]:
        """By row."""
        return {row: QRectF(*box) for row, box in self._boxes.items()}

    def row_at(self, position: QPointF) -> int | None:
        return next((row for row, box in self.shown.items() if box.contains(position)), None)

    def showcase(self, painter: QPainter, layer: Showcase, places: Floats, anchor: Floats) -> None:
        """`anchor` is any fixed point of the plane, so that panning changes nothing."""
        seen = np.flatnonzero(((places >= 0) & (places <= self._area[2:])).all(axis=1))
        if layer.exhibits.kind == "picture":
            side, fitting = thumbnails_at(places[seen] - anchor, appearance().scale)
            chosen, self._has_thumbnails = seen[fitting], side > 0
            corners, rows = np.rint(places[chosen] - side / 2).tolist(), layer.rows[chosen].tolist()
            self._boxes = {row: (x, y, side, side) for row, (x, y) in zip(rows, corners, strict=True)}
            cases = zip(corners, rows, layer.codes[chosen].tolist(), strict=True)
            drawn = [(x, y, row, code, row in layer.wrong) for (x, y), row, code in cases]
            draw_thumbnails(painter, layer.exhibits, side, reversed(drawn))
        elif len(seen):
            # Once there, they outlast a pan, or a figure's taller map, which lets a few more into view.
            rows, extent = len(places), float(np.ptp(places, axis=0).max())
            last_rows, last_extent = self._last_snippets or (0, 0.0)
            stays = rows == last_rows and extent > 0.99 * last_extent
            if len(seen) <= (2 * MOST_SNIPPETS if stays else MOST_SNIPPETS):
                self._snippets_at = rows, extent
                self._snippets(painter, layer, self._untagged(layer, seen, places).tolist(), places)

    def _untagged(self, layer: Showcase, seen: Ints, places: Floats) -> Ints:
        """A tagged case has its words already. Its ring's room is taken, so that it stays in sight."""
        ring = px(12)
        for at in self._tagged:
            is_tagged = (layer.xy[seen] == at).all(axis=1)
            self._taken += [(x - ring, y - ring, x + ring, y + ring) for x, y in places[seen[is_tagged]]]
            seen = seen[~is_tagged]
        return seen

    def _snippets(self, painter: QPainter, layer: Showcase, seen: list[int], places: Floats) -> None:
        metrics, widest = (
            QFontMetrics(face := font(10.5)),
            px(_LONG_SNIPPET if len(seen) <= _FEW_SNIPPETS else _SNIPPET),
        )
        lines = [layer.exhibits.line(int(layer.rows[at]), 80) for at in seen]
        texts = [metrics.elidedText(line, Qt.TextElideMode.ElideRight, widest) for line in lines]

        def boxes(at: int, text: str) -> list[Box]:
            (x, y), width, half, gap = places[at], metrics.horizontalAdvance(text) + px(8), px(8), px(7)
            return [(left, y - half, left + width, y + half) for left in (x + gap, x - gap - width) if text]

        painter.setFont(face)
        for label, box in apart(map(boxes, seen, texts), self._taken, self._area).items():
            rect = _rect(box).adjusted(0, 1, 0, -1)
            self._boxes[int(layer.rows[seen[label]])] = rect.x(), rect.y(), rect.width(), rect.height()
            rim = faded(theme().class_colour(int(layer.codes[seen[label]])), 0.75)
            _label(painter, rect, texts[label], QColor(theme().ink), rim, 0.92)

    def name_clusters(self, painter: QPainter, layer: Names, places: Floats) -> None:
        if self._has_thumbnails and layer.are_in_the_legend:
            return  # They would only hide pictures.
        t, metrics = theme(), QFontMetrics(face := font(10.5, bold=True))
        texts = [
            metrics.elidedText(text.replace("_", " "), Qt.TextElideMode.ElideRight, px(_NAME))
            for text in layer.texts
        ]
        # A margin round each name leaves most of the map in sight.
        across, down = px(6), px(5)

        def boxes(place: list[float], text: str) -> list[Box]:
            (x, y), half = place, metrics.horizontalAdvance(text) / 2 + px(3) + across
            if not (0 <= x <= self._area[2] and 0 <= y <= self._area[3]):
                return []
            x = min(max(x, half), self._area[2] - half)
            return [
                (x - half, y + lift - px(7) - down, x + half, y + lift + px(7) + down)
                for lift in (-px(13), px(13))
            ]

        painter.setFont(face)
        for label, box in apart(map(boxes, places.tolist(), texts), self._taken, self._area).items():
            colour = t.class_colour(code) if (code := int(layer.codes[label])) >= 0 else QColor(t.ink)
            ink = colour.lighter(130) if t.dark else colour.darker(165)
            _label(painter, _rect(box).adjusted(across, down, -across, -down), texts[label], ink, None, 0.82)
            self.names.append(layer.texts[label])


def _rect(box: Box) -> QRectF:
    return QRectF(QPointF(*box[:2]), QPointF(*box[2:]))


def _label(
    painter: QPainter, box: QRectF, text: str, ink: QColor, rim: QColor | None, opacity: float
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(rim or Qt.PenStyle.NoPen)
    painter.setBrush(faded(theme().surface, opacity))
    painter.drawRoundedRect(box, 3, 3)
    painter.setPen(ink)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
