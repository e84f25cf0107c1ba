"""A case's picture, at any size, framed in its class's colour."""

from collections.abc import Iterable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from PySide6.QtCore import QBuffer, QMargins, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPixmap

from casesculpt_app.widgets.marks import draw_mark, is_on_screen
from casesculpt_app.widgets.theme import theme

if TYPE_CHECKING:
    from casesculpt.arrays import Array
    from casesculpt.scenes.exhibits import Exhibits

_MOST_PIXELS = 12_000_000
_CRISP_UP_TO = 12  # Larger pictures look better smoothed, and smaller ones as their own pixels.


class _Made(dict[tuple[object, ...], QPixmap]):
    pixels = 0


_made: "WeakKeyDictionary[Exhibits, _Made]" = WeakKeyDictionary()


def _scaled(picture: "Array", side: int) -> QImage:
    height, width, _ = picture.shape
    image = QImage(picture.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()
    is_crisp = max(width, height) <= _CRISP_UP_TO and side > 4 * width
    how = Qt.TransformationMode.FastTransformation if is_crisp else Qt.TransformationMode.SmoothTransformation
    return image.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio, how)


def as_html(picture: "Array", side: int) -> str:
    encoded = QBuffer()
    _scaled(picture, side).save(encoded, "PNG")  # type: ignore[call-overload]
    return f'<img src="data:image/png;base64,{bytes(encoded.data().toBase64().data()).decode()}">'


def draw_thumbnail(painter: QPainter, box: QRectF, exhibits: "Exhibits", row: int, code: int) -> None:
    """`box` is square."""
    draw_thumbnails(painter, exhibits, box.width(), [(box.left(), box.top(), row, code, False)])


def draw_thumbnails(
    painter: QPainter, exhibits: "Exhibits", side: float, cases: Iterable[tuple[float, float, int, int, bool]]
) -> None:
    """Each case is its left, top, row, class, and whether it is predicted wrongly.

    There may be thousands, so each takes one call to Qt. A figure has finer copies than the screen's.
    """
    on_screen = is_on_screen(painter)
    ratio = painter.device().devicePixelRatioF() if on_screen else 3
    made, pixels, is_dark = _made.setdefault(exhibits, _Made()), round(side * ratio), theme().dark
    for left, top, row, code, is_wrong in cases:
        if (pixmap := made.get(key := (row, code, is_wrong, pixels, ratio, is_dark))) is None:
            if made.pixels > _MOST_PIXELS:
                made = _made[exhibits] = _Made()
            pixmap = made[key] = _framed(exhibits.picture(row), pixels, code, ratio)
            pixmap.setDevicePixelRatio(ratio)
            if is_wrong:
                _cross(pixmap, side)
            made.pixels += pixels**2
        if on_screen:
            painter.drawPixmap(QPointF(left, top), pixmap)
        else:
            painter.drawPixmap(QRectF(left, top, side, side), pixmap, QRectF(pixmap.rect()))


def _cross(pixmap: QPixmap, side: float) -> None:
    size = max(side // 5, 6)
    with QPainter(pixmap) as painter:
        draw_mark(painter, QPointF(side - 0.7 * size, 0.7 * size), "wrong", 0, size)


def _framed(picture: "Array | None", side: int, code: int, ratio: float) -> QPixmap:
    pixmap, rim = QPixmap(side, side), max(round(ratio), round(min(side / 14, 2.4 * ratio)))
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        frame = pixmap.rect()
        if picture is not None:
            image = _scaled(picture, max(side - 2 * rim, 1))
            frame.setSize(image.size().grownBy(QMargins(rim, rim, rim, rim)))
            frame.moveCenter(pixmap.rect().center())
        painter.fillRect(frame, theme().class_colour(code))
        if picture is None:
            painter.fillRect(frame.adjusted(rim, rim, -rim, -rim), QColor(theme().surface))
        else:
            painter.drawImage(frame.left() + rim, frame.top() + rim, image)
    return pixmap
