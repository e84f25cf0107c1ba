"""How a case is drawn. Classes differ by colour and by shape."""

import math
from collections.abc import Mapping
from functools import lru_cache
from string import digits

import numpy as np
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QIcon,
    QImage,
    QPaintEngine,
    QPainter,
    QPainterPath,
    QPen,
    QPicture,
    QPixmap,
    QPolygonF,
    QTransform,
)

from casesculpt.arrays import Floats, Ints
from casesculpt.scenes.shapes import FIRST_TINTED, SHAPES
from casesculpt_app.widgets.theme import Theme, faded, theme

CLASS_STYLES = ("kept", "ghost", "reference", "test")
"""Drawn in the class's colour and shape. Others: next, selected, lit, wrong, over, under, pinned, flip."""
METHOD_STYLES = ("ours", "rival", "trial")
"""A method's letter, whose code point is the code. Colours and shapes are kept for classes."""
_MOST_SHAPES, _LAYER_SCALE, GOLD = 1500, 1.5, "#ffc533"


def _polygon(radii: list[float], turn: float = 0, drop: float = 0) -> QPainterPath:
    angles = [2 * math.pi * (i + turn) / len(radii) for i in range(len(radii))]
    path = QPainterPath()
    path.addPolygon(
        QPolygonF(
            [QPointF(r * math.sin(a), drop - r * math.cos(a)) for r, a in zip(radii, angles, strict=True)]
        )
    )
    path.closeSubpath()
    return path


@lru_cache(maxsize=512)
def shape_of(index: int, size: float) -> QPainterPath:
    path = QPainterPath()
    if index == 0:
        path.addEllipse(QPointF(), 0.5, 0.5)
    elif index == 5:
        path.addRect(-0.56, -0.21, 1.12, 0.42)
        upright = QPainterPath()
        upright.addRect(-0.21, -0.56, 0.42, 1.12)
        path = path.united(upright)
    else:
        path = {
            1: _polygon([0.63] * 4, 0.5),
            2: _polygon([0.68] * 3, drop=0.08),
            3: _polygon([0.64] * 4),
            4: _polygon([0.68] * 3, 0.5, -0.08),
            6: _polygon([0.7, 0.34] * 5),
        }[index]
    return QTransform.fromScale(size, size).map(path)


@lru_cache(maxsize=128)
def _letter(code: int, size: float) -> QPainterPath:
    path, face = QPainterPath(), QFont()
    face.setPixelSize(100)
    face.setBold(True)
    path.addText(QPointF(), face, chr(code))
    return QTransform.fromScale(size / 100, size / 100).map(path.translated(-path.boundingRect().center()))


def letters_for(labels: Mapping[str, str]) -> dict[str, int]:
    """A letter of its own for each method, from its label: an initial where one is free."""
    codes: dict[str, int] = {}
    for name, label in labels.items():
        initials = "".join(word[0] for word in label.split())
        plus = "+" if "+" in label else ""
        wanted = (initials + plus + "".join(filter(str.isalpha, label)) + digits).upper()
        codes[name] = next(code for code in map(ord, wanted) if code not in codes.values())
    return codes


def draw_mark(painter: QPainter, at: QPointF, style: str, code: int, size: float) -> None:
    t, weight = theme(), max(0.6, size / 10)
    colour, path = t.class_colour(code), shape_of(max(code, 0) % SHAPES if style in CLASS_STYLES else 0, size)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(at)

    def stroke(ink: QColor | str, width: float, outline: QPainterPath = path, halo: bool = False) -> None:
        if halo:
            stroke(faded(t.surface, 0.85), width + 2, outline)
        pen = QPen(QColor(ink), width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
        painter.strokePath(outline, pen)

    if style == "trial":
        painter.fillPath(_letter(code, size), QColor(t.muted))
    elif style in METHOD_STYLES:
        fill, rim = (t.help, t.surface) if style == "ours" else (t.surface, t.ink)
        painter.fillPath(path, QColor(fill))
        stroke(rim, max(1, size / 16))
        painter.fillPath(_letter(code, 0.74 * size), QColor(rim))
    elif style == "kept":
        if size > 5:
            stroke(t.surface, 2.2 * weight)
        painter.fillPath(path, colour)
        stroke(colour.lighter(125) if t.dark else colour.darker(135), 0.7 * weight)
        _inlay(painter, code // SHAPES % 4 if 0 <= code < FIRST_TINTED else 0, size)
    elif style == "ghost":
        stroke(faded(colour, 0.6 if size > 4 else 0.35), max(1.0, 1.3 * weight) if size > 4 else 0.8)
    elif style == "reference":
        painter.fillPath(path, faded(colour, 0.7))
    elif style == "test":
        painter.fillPath(path, faded(colour, 0.55))
        stroke(t.ink, 1.2 * weight)
    elif style == "wrong":
        cross, arm = QPainterPath(), size / 2.6
        for side in (-1, 1):
            cross.moveTo(-arm, side * arm)
            cross.lineTo(arm, -side * arm)
        stroke(t.ink, max(0.8, size / 6), cross, halo=size > 5)
    elif style in ("over", "under"):
        chevron, arm = QPainterPath(), size / 2 * (1 if style == "over" else -1)
        chevron.addPolygon(QPolygonF([QPointF(-arm, arm / 2), QPointF(0, -arm / 2), QPointF(arm, arm / 2)]))
        stroke(t.ink, max(1.1, size / 6), chevron, halo=True)
    elif style == "pinned":
        stroke(t.ink, 1.3, shape_of(1, size))
    elif style == "lit":
        stroke(faded(GOLD, 0.9), max(2.0, size / 5))
        stroke(faded(t.ink, 0.6), 0.8)
    elif style == "flip":
        painter.strokePath(path, QPen(QColor(t.ink), 1.3, Qt.PenStyle.DotLine, Qt.PenCapStyle.RoundCap))
    elif style == "selected":
        stroke(faded(t.accent, 0.55), 6 if size > 12 else 4)
        stroke(t.ink, 1.3)
    else:
        stroke(t.ink, max(1.2, size / 10), halo=True)
    painter.restore()


def _inlay(painter: QPainter, kind: int, size: float) -> None:
    """A dot, dash or bar inside a shape that an earlier class has too, so that 28 differ without colour."""
    if kind and size >= 6:
        width, height = ((0.22, 0.22), (0.42, 0.13), (0.13, 0.42))[kind - 1]
        painter.fillRect(
            QRectF(-width * size / 2, -height * size / 2, width * size, height * size),
            QColor(theme().surface),
        )


@lru_cache(maxsize=2048)
def _sprite(style: str, code: int, size: float, ratio: float, _theme: Theme) -> QPixmap:
    side = math.ceil((size * 1.45 + (6 if size > 5 else 1)) * ratio)
    sprite = QPixmap(side, side)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.scale(ratio, ratio)
        draw_mark(painter, QPointF(side, side) / (2 * ratio), style, code, size)
    return sprite


@lru_cache(maxsize=512)
def _recorded(style: str, code: int, size: float, _theme: Theme) -> QPicture:
    """Playing a mark back is several times faster than drawing it from Python."""
    picture = QPicture()
    with QPainter(picture) as painter:
        draw_mark(painter, QPointF(), style, code, size)
    return picture


def is_on_screen(painter: QPainter) -> bool:
    """Sprites suit the screen; a figure that is scaled, or made of vectors, needs the real shapes."""
    return (
        painter.paintEngine().type() == QPaintEngine.Type.Raster and not painter.worldTransform().isScaling()
    )


def stamp(painter: QPainter, at: QPointF, style: str, code: int, size: float) -> None:
    """One mark, the fast way where that is possible."""
    if not is_on_screen(painter):
        draw_mark(painter, at, style, code, size)
        return
    ratio = painter.device().devicePixelRatioF()
    sprite = _sprite(style, code, size, ratio, theme())
    side = sprite.width() / ratio
    painter.drawPixmap(
        QRectF(at.x() - side / 2, at.y() - side / 2, side, side), sprite, QRectF(sprite.rect())
    )


_fragments = PrimitiveArray(QPainter.PixmapFragment, 10)


def draw_marks(painter: QPainter, places: Floats, style: str, codes: Ints, sizes: Floats) -> None:
    """`places` are in pixels. Marks that look alike are stamped from one sprite in one call."""
    if len(places) > _MOST_SHAPES and not is_on_screen(painter):
        # Thousands of shapes would stall the window and choke whatever opens the figure.
        corner = places.min(axis=0) - sizes.max()
        width, height = (_LAYER_SCALE * (places.max(axis=0) + sizes.max() - corner)).astype(int).tolist()
        layer = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
        layer.fill(Qt.GlobalColor.transparent)
        with QPainter(layer) as stamper:
            draw_marks(stamper, _LAYER_SCALE * (places - corner), style, codes, _LAYER_SCALE * sizes)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(corner[0], corner[1], width / _LAYER_SCALE, height / _LAYER_SCALE), layer)
        return
    if len(places) <= 3 or not is_on_screen(painter):
        for (x, y), code, size in zip(places.tolist(), codes.tolist(), sizes.tolist(), strict=True):
            painter.drawPicture(QPointF(x, y), _recorded(style, code, round(size, 1), theme()))
        return
    ratio, looks = painter.device().devicePixelRatioF(), (codes + 1) * 256 + np.rint(2 * sizes).astype(int)
    counts, places = np.bincount(looks), places.take(looks.argsort(kind="stable"), axis=0)
    for look in np.flatnonzero(counts).tolist():
        sprite = _sprite(style, look // 256 - 1, look % 256 / 2, ratio, theme())
        chosen, places = places[: counts[look]], places[counts[look] :]
        side = sprite.width()
        _fragments.resize(len(chosen))
        fragments = _fragments.ndarray()
        fragments[:, :2] = (np.rint(chosen * ratio - side / 2) + side / 2) / ratio
        fragments[:, 2:] = 0, 0, side, side, 1 / ratio, 1 / ratio, 0, 1
        painter.drawPixmapFragments(*_fragments.drawargs(), sprite)  # type: ignore[call-arg]


def mark_icon(code: int, style: str = "kept") -> QIcon:
    if style in METHOD_STYLES:  # A sprite's margin would leave the letter too small to read.
        return QIcon(_sprite(style, code, 40, 1.0, theme()).copy(10, 10, 44, 44))
    return QIcon(_sprite(style, code, 10, 2.0, theme()))


def star(painter: QPainter, at: QPointF, size: float) -> None:
    """The chosen step's sign."""
    path = shape_of(6, size).translated(at)
    painter.fillPath(path, QColor(GOLD))
    painter.strokePath(path, QPen(QColor(theme().surface if theme().dark else theme().ink), 0.9))
