"""The map: regions, lines and marks on a plane that pans and zooms. It shows what it is given."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QImage, QMouseEvent, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QToolTip, QWidget

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.scenes.shapes import Layer, Lines, Marks, Names, Path, Showcase, Tag
from casesculpt.scenes.spoken import sentences
from casesculpt.space.views import Rect
from casesculpt_app import engine
from casesculpt_app.widgets.controls import tip
from casesculpt_app.widgets.marks import draw_marks
from casesculpt_app.widgets.motion import Motion
from casesculpt_app.widgets.overlays import Overlays
from casesculpt_app.widgets.plot import Plot
from casesculpt_app.widgets.theme import Theme, appearance, faded, font, px, theme

_LARGEST_PICTURE = 1_100_000
_CROWD, _MARGIN, _DIMMED = 5000, 20, 0.09


class Gesture(Protocol):
    """Takes over the left button. Points are in the plane's units."""

    def press(self, point: Floats) -> None: ...
    def drag(self, point: Floats) -> None: ...
    def release(self, point: Floats) -> None: ...


class _Canvas(pg.GraphicsWidget):
    def __init__(self, paint: Callable[[QPainter], None], box: Any) -> None:
        super().__init__(box)
        self._paint = paint

    def paint(self, painter: QPainter, *_: Any) -> None:
        self._paint(painter)


class MapView(Plot):
    clicked = Signal(object)
    """A point of the plane."""
    lassoed = Signal(object)
    """The corners of the loop that was drawn."""
    viewport_changed = Signal()

    def __init__(self, title: str = "Map of the cases") -> None:
        super().__init__(title)
        self.box = self.getViewBox()
        self.gesture: Gesture | None = None
        self.lassoing = False
        self.natural_height: int | None = None
        """If set, marks grow and shrink somewhat with the map, and have their given size at this height."""
        self.describe: Callable[[Floats], str] = lambda point: ""
        self.tell: Callable[[], str] = lambda: ""
        """Says what the marks show. It is called only at rest."""
        self.layers: list[Layer] = []
        self.overlays = Overlays(QRectF(), {})
        self.message, self.veiled, self.heading = "", False, ""
        self._regions: list[tuple[QImage, Rect, Array]] = []
        self._bounds: Rect = (0, 0, 1, 1)
        self._pressed: QPointF | None = None
        self._loop: list[QPointF] = []
        self._canvas = _Canvas(self._paint, self.box)
        self._marks_motion, self._regions_motion = Motion(self), Motion(self)
        for motion in (self._marks_motion, self._regions_motion):
            motion.advanced.connect(self._canvas.update)
        self.box.sigRangeChanged.connect(self._follow_box)
        self.box.sigResized.connect(self._follow_box)
        self.setMinimumSize(240, 150)

    def set_plane(self, bounds: Rect, units: Floats, axes: Sequence[str], has_scales: bool = True) -> None:
        """`units` are the lengths along the axes that should look equal."""
        self._bounds, self._regions = bounds, []
        self.name_axes(*axes)
        for side in ("left", "bottom"):
            self.showAxis(side, has_scales)
        self.name_ticks()
        self.box.setAspectLocked(True, float(units[1] / units[0]))
        width, height = bounds[2:]
        reach = max(width / units[0], height / units[1]) * units
        least, most = reach * 1e-5, reach * 60
        self.box.setLimits(minXRange=least[0], minYRange=least[1], maxXRange=most[0], maxYRange=most[1])
        self.fit()

    def show_projection(self, projection: "engine.Projection") -> None:
        """An empty map of another view. It says nothing of the viewports that it passes through."""
        with QSignalBlocker(self):
            self.show_layers([])
            names = [axis.name for axis in projection.axes]
            self.set_plane(projection.bounds, projection.shown_units, names, projection.has_scales)
            self.name_ticks(*(axis.categories for axis in projection.axes))

    def fit(self) -> None:
        self.box.setRange(QRectF(*self._bounds), padding=0)

    def fit_round(self, xy: Floats) -> None:
        """Most of these places, with room for their labels. A few strays must not spoil the close-up."""
        low, high = np.percentile(xy, [3, 97] if len(xy) > 30 else [0, 100], axis=0)
        reach = np.maximum(0.65 * (high - low), np.array(self._bounds[2:]) / 30)
        self.box.setRange(QRectF(*((low + high) / 2 - reach), *(2 * reach)), padding=0)

    def zoom(self, factor: float) -> None:
        self.box.scaleBy((1 / factor, 1 / factor))

    def visible_rect(self) -> Rect:
        (left, right), (bottom, top) = self.box.viewRange()
        return float(left), float(bottom), float(right - left), float(top - bottom)

    def picture_size(self) -> tuple[int, int]:
        width, height = max(self.box.width(), 16), max(self.box.height(), 16)
        ratio = min(self.devicePixelRatioF(), (_LARGEST_PICTURE / (width * height)) ** 0.5)
        return round(width * ratio), round(height * ratio)

    def show_regions(self, pixels: Array | None, rect: Rect = (0, 0, 1, 1), seconds: float = 0) -> None:
        """`pixels` as `maps.picture.draw` makes them. They blend in over `seconds`."""
        if pixels is None:
            self._regions = []
        else:
            image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)
            self._regions = [*self._regions[-1:], (image, rect, pixels)]
        self._regions_motion.start(seconds)

    def show_layers(self, layers: list[Layer], seconds: float | None = None) -> None:
        """Drawn in order. With `seconds`, the marks that have a motion start it anew."""
        self.layers = layers
        if seconds is None:
            self._canvas.update()
        else:
            self._marks_motion.start(seconds)

    def show_message(self, message: str = "", veiled: bool = False) -> None:
        """Words in the middle of the map. A veil hides what belongs to earlier settings."""
        if veiled != self.veiled:
            for side in ("left", "bottom"):
                self.getAxis(side).setOpacity(not veiled)
        self.message, self.veiled = message, veiled
        self._canvas.update()

    def in_words(self) -> str:
        """What is drawn now, for a screen reader."""
        return self.message if self.veiled else sentences(self.heading, self.tell(), self.message)

    def to_pixels(self, xy: Floats) -> Floats:
        """From the plane to pixels inside the axes."""
        left, bottom, width, height = self.visible_rect()
        across, up = np.moveaxis(np.asarray(xy), -1, 0)  # NumPy is slow along rows of two.
        x = (across - left) * (self.box.width() / width)
        y = (bottom + height - up) * (self.box.height() / height)
        return np.moveaxis(np.array([x, y]), 0, -1)

    def to_plane(self, position: QPointF) -> Floats:
        return np.array(self.box.mapSceneToView(position).toTuple())

    def nearest(self, point: Floats, xy: Floats, rows: Ints, reach: float = 11) -> int | None:
        """Which of `rows` lies nearest to the point on screen, if one is within reach."""
        away = np.hypot(*(self.to_pixels(xy[rows]) - self.to_pixels(point)).T)
        return int(rows[away.argmin()]) if len(rows) and away.min() <= px(reach) else None

    def pick(self, point: Floats, xy: Floats, on_top: Ints, rows: Ints) -> int | None:
        """The row that a click means: one drawn on top if it is hit, or else the nearest."""
        if (shown := self.overlays.row_at(QPointF(*self.to_pixels(point)))) is not None and shown in on_top:
            return shown
        hit = self.nearest(point, xy, on_top, reach=5)
        return self.nearest(point, xy, rows) if hit is None else hit

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = None
        if event.button() == Qt.MouseButton.LeftButton and self.box.sceneBoundingRect().contains(
            event.position()
        ):
            self._pressed = event.position()
            if self.gesture:
                self.gesture.press(self.to_plane(event.position()))
                return
            if self.lassoing or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._loop = [event.position()]
                return
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and self.gesture:
            self.gesture.drag(self.to_plane(event.position()))
        elif self._loop:
            self._loop.append(event.position())
            self._canvas.update()
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, loop, point = self._pressed, self._loop, self.to_plane(event.position())
        self._pressed, self._loop = None, []
        if pressed is not None and self.gesture:
            self.gesture.release(point)
            return
        if loop:
            self._canvas.update()
        else:
            super().mouseReleaseEvent(event)
        if len(loop) > 2 and QPolygonF(loop).boundingRect().width() > 5:
            self.lassoed.emit(np.array([self.to_plane(corner) for corner in loop]))
        elif pressed is not None and (event.position() - pressed).manhattanLength() < 5:
            self.clicked.emit(point)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.gesture:
            self.mousePressEvent(event)
        else:
            self.fit()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(
                event.globalPos(), tip(self.describe(self.to_plane(QPointF(event.pos())))), self
            )
            return True
        return super().viewportEvent(event)

    def float_over(self, widget: QWidget, right: bool = True) -> None:
        """Keep a small panel in a top corner of the map."""

        def place() -> None:
            area = self.box.sceneBoundingRect()
            widget.adjustSize()
            widget.move(
                round(area.right() - widget.width() - 6 if right else area.left() + 6), round(area.top() + 6)
            )

        widget.setParent(self)
        widget.setProperty("floating", True)
        self.box.geometryChanged.connect(place)

    def _follow_box(self) -> None:
        self._canvas.resize(self.box.size())
        self._canvas.update()
        self.viewport_changed.emit()

    def _paint(self, painter: QPainter) -> None:
        area, blend = self._canvas.rect(), self._regions_motion.value
        for index, (image, (left, bottom, width, height), _) in enumerate(self._regions):
            is_newest = index == len(self._regions) - 1
            if is_newest or blend < 1:
                painter.setOpacity(blend if is_newest and index else 1)
                corners = self.to_pixels(np.array([[left, bottom + height], [left + width, bottom]]))
                target = QRectF(QPointF(*corners[0]), QPointF(*corners[1]))
                stretched = abs(target.width() * self.devicePixelRatioF() - image.width()) > 1.5
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, stretched)
                painter.drawImage(target, image)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        tags = {each: self._tag_box(painter, each) for each in self.layers if isinstance(each, Tag)}
        self.overlays = overlays = Overlays(area, {tag: box for tag, (box, _) in tags.items()}, self.overlays)
        for layer in self.layers:
            painter.setOpacity(1)
            painter.setBrush(Qt.BrushStyle.NoBrush)  # Or a recorded ring would take a label's fill.
            if isinstance(layer, Marks):
                self._paint_marks(painter, layer)
            elif isinstance(layer, Lines):
                self._paint_lines(painter, layer)
            elif isinstance(layer, Path):
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                heights = self.to_pixels(layer.xy).clip(-1e4, 1e4)  # Qt is slow to stroke far off screen.
                painter.strokePath(pg.arrayToQPath(*heights.T), QPen(faded(theme().ink, 0.8), px(16) / 10))
            elif isinstance(layer, Showcase):
                overlays.showcase(painter, layer, self.to_pixels(layer.xy), self.to_pixels(np.zeros(2)))
            elif isinstance(layer, Names):
                overlays.name_clusters(painter, layer, self.to_pixels(layer.xy))
            else:
                self._paint_tag(painter, *tags[layer])
        painter.setOpacity(1)
        if self._loop:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme().accent), 1.5, Qt.PenStyle.DashLine))
            painter.setBrush(faded(theme().accent, 0.1))
            painter.drawPolygon(self.box.mapFromScene(QPolygonF(self._loop)))
        if self.heading:
            painter.setFont(font(13, bold=True))
            box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(self.heading) + px(12), px(20))
            painter.fillRect(box, faded(theme().surface, 0.85))
            painter.setPen(QColor(theme().ink))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, self.heading)
        if self.veiled:
            painter.fillRect(area, QColor(theme().surface))
        if self.message:
            painter.setPen(QColor(theme().muted))
            painter.setFont(font(14))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(area.adjusted(40, 0, -40, 0), flags, self.message)

    def _paint_marks(self, painter: QPainter, marks: Marks) -> None:
        progress = self._marks_motion.value if marks.motion else 1.0
        if not len(marks.xy) or (marks.motion == "vanish" and progress == 1):
            return
        places, sizes = self.to_pixels(marks.xy), np.broadcast_to(marks.size, len(marks.xy))
        if self.natural_height:
            sizes = sizes * np.clip((self.box.height() / px(self.natural_height)) ** 0.6, 0.55, 1.25)
        painter.setOpacity(marks.opacity)
        if marks.motion:
            painter.setOpacity(marks.opacity * (progress if marks.motion == "appear" else 1 - progress))
            sizes = sizes * (1 + 0.7 * (1 - progress if marks.motion == "appear" else progress))
        (x, y), right, bottom = places.T, self.box.width() + _MARGIN, self.box.height() + _MARGIN
        seen = np.flatnonzero((x > -_MARGIN) & (y > -_MARGIN) & (x < right) & (y < bottom))
        codes, opacity = np.zeros(len(places), int) if marks.codes is None else marks.codes, painter.opacity()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        groups = [(seen, 1.0)]
        if marks.dimmed is not None:
            groups = [(seen[marks.dimmed[seen]], _DIMMED), (seen[~marks.dimmed[seen]], 1.0)]
        for rows, strength in groups:
            if len(rows) > _CROWD:
                rows = rows[_uppermost(x[rows], y[rows], 0.75 * float(sizes[0]))]
            painter.setOpacity(opacity * strength)
            draw_marks(painter, np.stack([x[rows], y[rows]], axis=1), marks.style, codes[rows], sizes[rows])

    def _paint_lines(self, painter: QPainter, lines: Lines) -> None:
        progress = self._marks_motion.value
        start, ends = QPointF(*self.to_pixels(lines.start)), self.to_pixels(lines.ends)
        weights = lines.weights
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for weight in np.unique(weights).tolist():
            colour = faded(getattr(theme(), lines.colour), (0.22 + 0.18 * weight) * progress)
            pen = QPen(colour, appearance().scale * (1, 1, 1.4, 1.9)[weight])
            if lines.dashed:
                pen.setDashPattern([4, 2.5])
            painter.setPen(pen)
            painter.drawLines([QLineF(start, QPointF(x, y)) for x, y in ends[weights == weight].tolist()])

    def _tag_box(self, painter: QPainter, tag: Tag) -> tuple[QRectF, str]:
        painter.setFont(font(11.5, bold=True))
        metrics, (x, y) = painter.fontMetrics(), self.to_pixels(tag.at)
        if not self._canvas.rect().contains(x, y):
            return QRectF(), ""
        text = metrics.elidedText(tag.text, Qt.TextElideMode.ElideMiddle, px(140))
        if tag.text.startswith("“"):
            text = metrics.elidedText(tag.text, Qt.TextElideMode.ElideRight, px(220))
        box = QRectF(x + px(13), y - px(29), metrics.horizontalAdvance(text) + px(10), px(18))
        if box.right() > self.box.width() - px(44):  # The tools float there.
            box.moveRight(x - px(13))
        if box.top() < 0 or (tag.is_below and y + px(29) < self.box.height()):
            box.moveTop(y + px(11))
        box.moveLeft(max(box.left(), 0))
        return box, text

    def _paint_tag(self, painter: QPainter, box: QRectF, text: str) -> None:
        painter.setFont(font(11.5, bold=True))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(theme().ink, 0.85))
        painter.drawRoundedRect(box, 4, 4)
        painter.setPen(QColor(theme().surface))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _uppermost(x: Floats, y: Floats, side: float) -> Ints:
    """One of the marks in each square of this side. The others would lie almost wholly under it."""
    columns, rows = (((pixels + _MARGIN) / side).astype(int) for pixels in (x, y))
    owners = np.full((rows.max() + 1, columns.max() + 1), -1, np.int32)
    owners[rows, columns] = np.arange(len(x))
    return owners[owners >= 0]


def canvas_for(view: MapView) -> "engine.Canvas":
    """What the engine needs to paint regions for this map, in the current theme."""
    return engine.Canvas(view.visible_rect(), view.picture_size(), region_paint(), appearance().scale)


def region_paint(t: Theme | None = None) -> "engine.Paint":
    t = t or theme()
    rgb = np.array([QColor(colour).getRgb() for colour in (t.surface, t.ink, *t.classes)])[:, :3] * 1.0
    strengths = (0.16, 0.37) if t.dark else (0.14, 0.34)
    return engine.Paint(np.resize(rgb[2:], (256, 3)), rgb[0], rgb[1], *strengths, _scale_of(t))


@cache
def _scale_of(t: Theme) -> Floats:
    return np.array([t.shade(place).getRgb() for place in np.linspace(0, 1, 256).tolist()])[:, :3] * 1.0


def inside(xy: Floats, corners: Floats) -> Mask:
    """Which points lie in a loop, by the even-odd rule."""
    is_inside, (x, y) = np.zeros(len(xy), bool), xy.T
    for (x1, y1), (x2, y2) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y1 != y2:
            is_inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
    return is_inside
