"""A view, recorded as drawing commands, and played back as PNG, SVG or PDF."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from PySide6.QtCore import QBuffer, QEvent, QMarginsF, QPoint, QRect, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QPicture
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QLabel, QScrollArea, QSplitter, QTableView, QWidget

from casesculpt.errors import require_choice
from casesculpt_app import engine
from casesculpt_app.widgets.motion import Motion
from casesculpt_app.widgets.painted import Painted
from casesculpt_app.widgets.theme import theme

LONGEST_SIDE = 8000
GAP = 12


@dataclass(frozen=True)
class Still:
    """Recordings, each at its place in a figure of this size."""

    size: QSize
    parts: tuple[tuple[QRect, QPicture], ...]
    background: QColor

    @classmethod
    def of(cls, view: QWidget) -> Self:
        """The view as it is on screen, less the buttons that float over it."""
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        for motion in view.findChildren(Motion):
            motion.start(0)
        children = [child for child in view.findChildren(QWidget) if child.isVisibleTo(view)]
        floating = [child for child in children if child.property("floating")]
        # A recording forgets where a scrolled area ends, so each is recorded apart, and clipped when played.
        scrolled = [child.viewport() for child in children if isinstance(child, QScrollArea | QTableView)]
        parts = [part for area in scrolled for part in _record_scrolled(area, view)]
        for child in floating + scrolled:
            child.hide()
        parts.insert(0, (view.rect(), _recording(view, QPoint(), QWidget.RenderFlag.DrawChildren)))
        for child in floating + scrolled:
            child.show()
        margin, background = margin_round(view), theme().window if _is_whole(view) else theme().surface
        placed = tuple((place.translated(margin, margin), recording) for place, recording in parts)
        return cls(view.size() + QSize(margin, margin) * 2, placed, QColor(background))

    def beside(self, other: "Still") -> "Still":
        shift = QPoint(self.size.width() + GAP, 0)
        size = QSize(shift.x() + other.size.width(), max(self.size.height(), other.size.height()))
        return Still(
            size,
            (*self.parts, *((place.translated(shift), part) for place, part in other.parts)),
            self.background,
        )

    def image(self, size: QSize | float) -> QImage:
        """`size` is in pixels, or a scale."""
        pixels = size if isinstance(size, QSize) else self.size * size
        image = QImage(pixels, QImage.Format.Format_RGB32)
        image.fill(self.background)
        self._play(image, pixels.width() / self.size.width())
        return image

    def writer(self, path: Path, size: QSize | float) -> Callable[[], None]:
        """What writes the file, on any thread. `size` matters only to a PNG."""
        suffix = path.suffix.lower()
        require_choice("kind of figure", suffix, (".png", ".svg", ".pdf"))

        def write() -> None:
            buffer = QBuffer()
            buffer.open(QBuffer.OpenModeFlag.WriteOnly)
            if suffix == ".png":
                self.image(size).save(buffer, "PNG")  # type: ignore[call-overload]
            else:
                self._play(self._svg(buffer) if suffix == ".svg" else self._pdf(buffer))
            with engine.replacing(path) as temporary:
                temporary.write_bytes(buffer.data().data())

        return write

    def _svg(self, buffer: QBuffer) -> QSvgGenerator:
        device = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # SVG Tiny cannot clip.
        device.setOutputDevice(buffer)
        device.setResolution(self.parts[0][1].logicalDpiX())
        device.setSize(self.size)
        device.setViewBox(QRect(QPoint(), self.size))
        device.setTitle("CaseSculpt figure")
        return device

    def _pdf(self, buffer: QBuffer) -> QPdfWriter:
        device, dots = QPdfWriter(buffer), self.parts[0][1].logicalDpiX()
        device.setResolution(dots)
        exactly = QPageSize.SizeMatchPolicy.ExactMatch
        device.setPageSize(QPageSize(QSizeF(self.size) * 72 / dots, QPageSize.Unit.Point, "", exactly))
        device.setPageMargins(QMarginsF())
        device.setCreator("CaseSculpt")
        return device

    def _play(self, device: QPaintDevice, scale: float = 1) -> None:
        with QPainter(device) as painter:
            painter.scale(scale, scale)
            painter.fillRect(QRect(QPoint(), self.size), self.background)
            for place, recording in self.parts:
                painter.save()
                painter.setClipRect(place)
                painter.drawPicture(place.topLeft(), recording)
                painter.restore()


def margin_round(view: QWidget) -> int:
    """Cards bring their own; a bare chart would touch the figure's edge."""
    has_own = _is_whole(view) or isinstance(view, QSplitter) or view.property("role") == "card"
    return 0 if has_own else GAP


def _is_whole(view: QWidget) -> bool:
    return view.window() in (view, view.parentWidget())


def _record_scrolled(area: QWidget, view: QWidget) -> Iterator[tuple[QRect, QPicture]]:
    """Widget by widget: a styled control lifts the clip, so one that lies on the edge is left out."""
    for part in (area, *area.findChildren(QWidget)):
        place = _place(part, area)
        fits = area.rect().intersects if isinstance(part, Painted | QLabel) else area.rect().contains
        if part is area or (part.isVisibleTo(area) and fits(place)):
            yield _place(area, view), _recording(part, place.topLeft(), QWidget.RenderFlag(0))


def _place(part: QWidget, within: QWidget) -> QRect:
    return QRect(part.mapTo(within, QPoint()), part.size())


def _recording(part: QWidget, offset: QPoint, flags: QWidget.RenderFlag) -> QPicture:
    recording = QPicture()
    with QPainter(recording) as painter:
        painter.translate(offset)
        part.render(painter, QPoint(), renderFlags=flags)
    return recording
