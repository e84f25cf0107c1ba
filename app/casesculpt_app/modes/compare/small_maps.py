"""Small maps side by side: the regions and the kept cases, before and after."""

import math
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPen

from casesculpt.errors import InputError
from casesculpt.experiments.design import ENERGY_COMPRESS, predictor_label, selector_label
from casesculpt.scenes.shapes import looks, mark_size
from casesculpt.scenes.spoken import read_out, sentences
from casesculpt.words import count, figure
from casesculpt_app import engine
from casesculpt_app.widgets.map_view import region_paint
from casesculpt_app.widgets.marks import draw_marks
from casesculpt_app.widgets.painted import RIGHT, Painted, write
from casesculpt_app.widgets.theme import appearance, font, px, theme

_GAP, _HEADING = 10, 36
_BEST_ASPECT = 1.2
_MOST_MARKS = 4000
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}


class SmallMaps(Painted):
    """With several predictors, each has its "before" above its "after"."""

    opened = Signal(object)
    """The `Run` behind the panel that was clicked."""

    def __init__(self) -> None:
        super().__init__("Small maps")
        self.gallery: engine.Gallery | None = None
        self.is_working = False
        self._pictures: dict[engine.KeptMap, tuple[QImage, Any]] = {}
        self._pointed: int | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    @property
    def panels(self) -> tuple["engine.Panel", ...]:
        return self.gallery.panels if self.gallery else ()

    @property
    def is_by_predictor(self) -> bool:
        return len({panel.predictor for panel in self.panels}) > 1

    @property
    def stride(self) -> int:
        """One case in so many is drawn. Thinning by id draws the same ones in every panel."""
        return 1 + len(self.gallery.run.train) // _MOST_MARKS if self.gallery else 1

    def show_gallery(self, gallery: "engine.Gallery | None", is_working: bool) -> None:
        self.gallery, self.is_working = gallery, is_working
        shown = {panel.selection for panel in self.panels}
        self._pictures = {key: picture for key, picture in self._pictures.items() if key in shown}
        self.update()

    def restyle(self) -> None:
        self._pictures = {}
        super().restyle()

    def boxes(self) -> list[QRectF]:
        """Each panel's place, heading included, in the number of columns that makes the maps largest."""
        stack, gap = 2 if self.is_by_predictor else 1, px(_GAP)
        groups = len(self.panels) // stack

        def size(columns: int) -> tuple[float, float]:
            return (self.width() + gap) / columns, (self.height() + gap) / (
                stack * math.ceil(groups / columns)
            )

        def room(columns: int) -> float:
            return min(size(columns)[0] / _BEST_ASPECT, size(columns)[1] - px(_HEADING))

        columns = max(range(1, groups + 1), key=room, default=1)
        boxes = []
        for place in range(len(self.panels)):
            (width, height), (line, column) = size(columns), divmod(place // stack, columns)
            top = (line * stack + place % stack) * height
            boxes.append(QRectF(round(column * width), round(top), int(width) - gap, int(height) - gap))
        return boxes

    def texts(self, panel: "engine.Panel") -> tuple[str, str, str, str]:
        """The title, the accuracy, the cases kept and the rows right."""
        title = selector_label(panel.selector) if panel.selector else "All cases"
        if self.is_by_predictor:
            title = f"{predictor_label(panel.predictor)} · {'after' if panel.selector else 'before'}"
        if (chosen := panel.selection) is None or isinstance(panel.run, InputError):
            return title, "", "", ""
        cases = f"{len(panel.run.cases):,}"
        kept = f"{chosen.kept.sum():,} of {cases} kept" if panel.selector else f"{cases} cases"
        if panel.run.problem.is_numeric:
            return title, figure(chosen.measure), kept, f"error on {chosen.judged:,} rows"
        right = f"{chosen.right:,} of {chosen.judged:,} right"
        return title, f"{chosen.measure:.1%}", kept, right

    def in_words(self) -> str:
        said = [", ".join(filter(None, self.texts(panel))) for panel in self.panels]
        pointed = "" if self._pointed is None else "".join(said[self._pointed :][:1])
        return sentences(pointed and f"Highlighted: {pointed}", count(len(said), "map"), read_out(said))

    def draw(self, painter: QPainter) -> None:
        t = theme()
        for place, (panel, box) in enumerate(zip(self.panels, self.boxes(), strict=True)):
            title, accuracy, kept, right = self.texts(panel)
            is_ours = panel.selector == ENERGY_COMPRESS and not self.is_by_predictor
            painter.setFont(font(13, bold=True))
            line = QRectF(box.left() + 1, box.top(), box.width() - 2, px(18))
            taken = painter.fontMetrics().horizontalAdvance(accuracy) + px(6)
            write(painter, line.adjusted(0, 0, -taken, 0), title, t.accent if is_ours else t.ink)
            write(painter, line, accuracy, align=RIGHT)
            painter.setFont(font(11.5))
            line.translate(0, px(16))
            write(painter, line, kept, t.muted)
            if painter.fontMetrics().horizontalAdvance(f"{kept}  {right}") < line.width():
                write(painter, line, right, t.muted, RIGHT)
            area = box.adjusted(0, px(_HEADING), 0, 0)
            if min(area.width(), area.height()) < 8:
                continue
            if panel.selection:
                self._draw_map(painter, panel, panel.selection, area)
            else:
                waiting = "Working…" if self.is_working else "Stopped"
                painter.fillRect(area, QColor(t.window))
                painter.setPen(QColor(t.muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                words = str(panel.run) if isinstance(panel.run, InputError) else waiting
                painter.drawText(area.adjusted(8, 0, -8, 0), flags, words)
            painter.setPen(QPen(QColor(t.accent), 2) if place == self._pointed else QPen(QColor(t.line), 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(area.adjusted(0.5, 0.5, -0.5, -0.5))

    def _draw_map(
        self, painter: QPainter, panel: "engine.Panel", chosen: "engine.KeptMap", area: QRectF
    ) -> None:
        assert self.gallery and not isinstance(panel.run, InputError)
        size = (area.size() * self.devicePixelRatioF()).toSize()
        if chosen not in self._pictures or self._pictures[chosen][0].size() != size:
            pixels = chosen.field.draw(chosen.presence, (size.width(), size.height()), region_paint()).pixels
            image = QImage(pixels.data, size.width(), size.height(), QImage.Format.Format_RGB32)
            self._pictures[chosen] = image, pixels
        painter.drawImage(area, self._pictures[chosen][0])

        run, projection = panel.run, self.gallery.projection
        left, bottom, width, height = projection.bounds
        scale = (area.width() / width, -area.height() / height)
        places = (projection.xy - (left, bottom + height)) * scale + (area.left(), area.top())
        kept, gone = run.train[chosen.kept], run.train[run.problem.cases.initial & ~chosen.kept]
        # Marks are as dense here as so many more would be on a full-sized map.
        crowding = max(1.0, 500_000 * appearance().scale ** 2 / (area.width() * area.height()))
        small, large = (
            mark_size(round(marks * crowding), appearance().scale) for marks in (len(run.cases), len(kept))
        )
        painter.save()
        painter.setClipRect(area)
        for rows, style, diameter in (
            (gone[gone % self.stride == 0], "ghost", max(2.5, 0.62 * small)),
            (kept[kept % self.stride == 0], "kept", min(large, 1.35 * small)),
        ):
            draw_marks(
                painter,
                places[rows],
                style,
                looks(run.target, run.target.y[rows]),
                np.full(len(rows), diameter),
            )
        painter.restore()

    def describe(self, position: QPointF) -> str:
        if (place := self._place_at(position)) is None or not (chosen := self.panels[place].selection):
            return ""
        title, _, kept, right = self.texts(self.panels[place])
        return (
            f"{title}: {kept}; {right}.\nThe map agrees with the model on {chosen.agreement:.0%}.\n"
            "Click to open EnergyCompress's run on these cases in Compress."
        )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._place_at(event.position()))

    def leaveEvent(self, event: Any) -> None:
        self._point_at(None)

    def focusOutEvent(self, event: Any) -> None:
        self._point_at(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._open(self._place_at(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.panels and (step := _STEPS.get(Qt.Key(event.key()))):
            self._point_at(0 if self._pointed is None else (self._pointed + step) % len(self.panels))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open(self._pointed)
        else:
            super().keyPressEvent(event)

    def _place_at(self, position: QPointF) -> int | None:
        return next((place for place, box in enumerate(self.boxes()) if box.contains(position)), None)

    def _point_at(self, place: int | None) -> None:
        if place != self._pointed:
            self._pointed = place
            self.setCursor(Qt.CursorShape.ArrowCursor if place is None else Qt.CursorShape.PointingHandCursor)
            self.update()

    def _open(self, place: int | None) -> None:
        if (
            place is not None
            and place < len(self.panels)
            and not isinstance(self.panels[place].run, InputError)
        ):
            self.opened.emit(self.panels[place].run)
