"""What was kept: the kept against the deleted, and a gallery of the kept by class."""

import math
from itertools import accumulate

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from casesculpt.arrays import Ints
from casesculpt.scenes.selection import Selection
from casesculpt.scenes.spoken import read_out
from casesculpt.words import out_of
from casesculpt_app import engine
from casesculpt_app.state.compress_viewing import CompressViewing
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.contrasts import ProfileView
from casesculpt_app.widgets.controls import Choice
from casesculpt_app.widgets.layouts import STRETCH, column, scrolling
from casesculpt_app.widgets.marks import stamp
from casesculpt_app.widgets.painted import RIGHT, Painted, write, write_lines
from casesculpt_app.widgets.theme import faded, font, px, theme
from casesculpt_app.widgets.thumbnails import draw_thumbnail

_CARD, _LINE, _HEADING, _FEATURES, _GAP = 168, 15, 24, 3, 6
_WIDTHS, _LETTERS_A_LINE, _MOST_LINES = {"picture": 62, "text": 260}, 40, 8
_MOST_OF_A_CLASS = 600


class KeptProfile(QFrame):
    def __init__(self, viewing: CompressViewing) -> None:
        super().__init__()
        self._viewing, self.worker, self.view = viewing, Worker(self), ProfileView()
        self._of: tuple[object, ...] = ()
        self.extra = Choice("Class to profile", {None: "All classes"}, lambda _: self._follow())
        self.extra.setMinimumContentsLength(10)
        self.setLayout(column(scrolling(column(self.view, STRETCH))))

    def clear(self) -> None:
        self.worker.cancel()
        self._of = ()
        self.view.show_profile(None)

    def show_scene(self, scene: "engine.CompressScene") -> None:
        groups = range(len(scene.run.problem.target.group_names))
        every = "All values" if scene.naming.is_numeric else "All classes"
        self.extra.set_options({None: every} | {code: scene.naming.group(code)[1] for code in groups})
        code = self.extra.values[max(self.extra.currentIndex(), 0)]
        if self._of != (scene.frame, code) and not (self.worker.busy and self._viewing.playback.playing):
            self._of = scene.frame, code
            self.worker.start(lambda: scene.kept_profile(code), self.view.show_profile)

    def _follow(self) -> None:
        if self._viewing.scene:
            self.show_scene(self._viewing.scene)


class Cards(Painted):
    """Each class's kept cases, the most competent first."""

    def __init__(self, viewing: CompressViewing) -> None:
        super().__init__("Gallery of the kept cases")
        self._viewing, self.groups = viewing, dict[int, Ints]()
        self.scene: engine.CompressScene | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_scene(self, scene: "engine.CompressScene | None") -> None:
        self.scene, self.groups = scene, {}
        if scene:
            rows = scene.guidance.among(scene.frame.ranked[::-1])
            y = scene.run.target.groups(scene.frame.y[rows])
            self.groups = {code: rows[y == code][:_MOST_OF_A_CLASS] for code in np.unique(y).tolist()}
        self.restyle()

    def sizeHint(self) -> QSize:
        return QSize(px(_CARD), self._tops()[-1])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.updateGeometry()

    def boxes(self, within: QRectF) -> dict[int, QRectF]:
        """The cards that lie there, by row id."""
        across, (width, height), found = self._across, self._pitch, {}
        for top, rows in zip(self._tops(), self.groups.values(), strict=False):
            first, last = (
                max(int((y - top - px(_HEADING)) // height) + more, 0)
                for y, more in ((within.top(), 0), (within.bottom(), 1))
            )
            for place in range(first * across, min(last * across, len(rows))):
                corner = QPointF(place % across * width, top + px(_HEADING) + place // across * height)
                found[int(rows[place])] = QRectF(corner.x(), corner.y(), width - px(_GAP), height - px(_GAP))
        return found

    def in_words(self) -> str:
        if (scene := self.scene) is None:
            return ""
        call = scene.naming
        return read_out(
            [f"{call.group(code)[1]}, led by {call.case(int(rows[0]))}" for code, rows in self.groups.items()]
        )

    def draw(self, painter: QPainter) -> None:
        if (scene := self.scene) is None:
            return
        t, naming, evaluation = theme(), scene.naming, scene.frame.evaluation
        seen, exhibits = QRectF(self.in_sight(painter)), naming.exhibits
        painter.setFont(font(12, bold=True))
        for top, (code, rows) in zip(self._tops(), self.groups.items(), strict=False):
            if not seen.top() - px(_HEADING) <= top <= seen.bottom():
                continue
            look, name = naming.group(code)
            stamp(painter, QPointF(px(7), top + px(_HEADING) / 2), "kept", look, px(9))
            text = f"{name}: {out_of(evaluation.kept[code], evaluation.cases[code])} kept"
            if len(rows) < evaluation.kept[code]:
                text += (
                    f"; {len(rows):,} match"
                    if scene.guidance.spotlight.words
                    else f"; the {len(rows):,} most competent"
                )
            write(painter, QRectF(px(18), top, self.width() - px(18), px(_HEADING)), text)
        columns = [naming.features[at] for at in naming.ranking[:_FEATURES]]
        for row, box in self.boxes(seen).items():
            if exhibits.kind == "picture":
                if row in scene.focus.rows:
                    painter.fillRect(box.adjusted(-3, -3, 3, 3), QColor(t.accent))
                draw_thumbnail(painter, QRectF(box.toRect()), exhibits, row, int(scene.frame.looks[row]))
                continue
            painter.setPen(QColor(t.accent) if row in scene.focus.rows else Qt.PenStyle.NoPen)
            painter.setBrush(faded(t.class_colour(int(scene.frame.looks[row])), 0.13))
            painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
            line = QRectF(box.left() + px(7), box.top() + px(3), box.width() - px(14), px(_LINE))
            if exhibits.kind:
                painter.setFont(font(11.5))
                write_lines(painter, box.adjusted(px(7), px(3), -px(7), -px(2)), exhibits.line(row, 600))
                continue
            painter.setFont(font(11.5, bold=True))
            value = naming.target.rough(scene.frame.y[row]) if naming.is_numeric else ""
            room: float = painter.fontMetrics().horizontalAdvance(value) + px(6) if value else 0
            write(painter, line.adjusted(0, 0, -room, 0), naming.case(row))
            write(painter, line, value, align=RIGHT)
            painter.setFont(font(11))
            for each in columns:
                line, text = line.translated(0, px(_LINE)), naming.cell(row, each) or "–"
                room = min(painter.fontMetrics().horizontalAdvance(text) + 2, 0.6 * line.width())
                write(painter, line.adjusted(0, 0, -room - 4, 0), each.name, t.muted)
                write(painter, line.adjusted(line.width() - room, 0, 0, 0), text, align=RIGHT)

    def describe(self, position: QPointF) -> str:
        row = self._row_at(position)
        return self.scene.name(row) if self.scene and row is not None else ""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (row := self._row_at(event.position())) is not None:
            self._viewing.select(Selection.of([row]))

    def _row_at(self, position: QPointF) -> int | None:
        boxes = self.boxes(QRectF(position, position))
        return next((row for row, box in boxes.items() if box.contains(position)), None)

    @property
    def _across(self) -> int:
        return max(1, self.width() // px(_WIDTHS.get(self._kind, _CARD)))

    @property
    def _kind(self) -> str:
        return self.scene.naming.exhibits.kind if self.scene else ""

    @property
    def _pitch(self) -> tuple[float, int]:
        if self._kind == "picture":
            return (px(_WIDTHS["picture"]),) * 2
        if self.scene and self._kind:
            lines = math.ceil(self.scene.naming.exhibits.long_text / _LETTERS_A_LINE)
            return self.width() / self._across, QFontMetrics(font(11.5)).lineSpacing() * min(
                lines, _MOST_LINES
            ) + px(7 + _GAP)
        features = min(_FEATURES, len(self.scene.naming.ranking)) if self.scene else 0
        return self.width() / self._across, px(_LINE) * (1 + features) + px(8 + _GAP)

    def _tops(self) -> list[int]:
        heights = (
            px(_HEADING) + -(-len(rows) // self._across) * self._pitch[1] for rows in self.groups.values()
        )
        return list(accumulate(heights, initial=0))


class KeptGallery(QFrame):
    def __init__(self, viewing: CompressViewing) -> None:
        super().__init__()
        self.worker, self.cards = Worker(self), Cards(viewing)
        self.setLayout(column(scrolling(column(self.cards, STRETCH))))

    def clear(self) -> None:
        self.cards.show_scene(None)

    def show_scene(self, scene: "engine.CompressScene") -> None:
        self.cards.show_scene(scene)
