"""A view, recorded as drawing commands, and played back as PNG, SVG or PDF."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from PySide6.QtCore import QBuffer, QEvent, QMarginsF, QPoint, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QPicture
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QLabel, QScrollArea, QScrollBar, QSplitter, QTableView, QWidget

from casesculpt.errors import require_choice
from casesculpt_app import engine
from casesculpt_app.widgets.motion import Motion
from casesculpt_app.widgets.painted import Painted, write
from casesculpt_app.widgets.theme import font, px, theme

LONGEST_SIDE = 8000
GAP, HEADING = 12, 52


@dataclass(frozen=True)
class Still:
    """Recordings, each at its place in a figure of this size."""

    size: QSize
    parts: tuple[tuple[QRect, QPicture], ...]
    background: QColor

    @classmethod
    def of(cls, view: QWidget) -> Self:
        """The view as it is on screen. A part of the window has no controls, scroll bars or borders."""
        for motion in view.findChildren(Motion):
            motion.start(0)
        children = [child for child in view.findChildren(QWidget) if child.isVisibleTo(view)]
        is_bare = not _is_whole(view)
        controls = [
            each for each in children if each.property("floating") or (is_bare and each.property("hint"))
        ]
        cards = [each for each in (view, *children) if is_bare and each.property("role") == "card"]
        with _hidden(controls), _without_borders(cards):
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            # A recording forgets where a scrolled area ends, so each is recorded apart and clipped later.
            scrolled = [child.viewport() for child in children if isinstance(child, QScrollArea | QTableView)]
            bars = [child for child in children if is_bare and isinstance(child, QScrollBar)]
            parts = [part for area in scrolled for part in _record_scrolled(area, view, is_bare)]
            with _hidden([*scrolled, *bars]):
                parts.insert(0, (view.rect(), _recording(view, QPoint(), QWidget.RenderFlag.DrawChildren)))
            tables = [child for child in children if is_bare and isinstance(child, QTableView)]
            parts += [part for table in tables for part in _cover_cut_cells(table, view)]
        margin, background = margin_round(view), theme().surface if is_bare else theme().window
        placed = tuple((place.translated(margin, margin), recording) for place, recording in parts)
        return cls(view.size() + QSize(margin, margin) * 2, placed, QColor(background))

    def under(self, heading: tuple[str, str] | None) -> "Still":
        """Below a title, and a smaller line."""
        if heading is None:
            return self
        recording, height = QPicture(), px(HEADING)
        with QPainter(recording) as painter:
            box = QRectF(GAP, px(4), self.size.width() - 2 * GAP, px(20))
            painter.setFont(font(15, bold=True))
            write(painter, box, heading[0])
            painter.setFont(font(11))
            painter.setPen(QColor(theme().muted))
            painter.drawText(
                box.adjusted(0, px(20), 0, height - px(24)), Qt.TextFlag.TextWordWrap, heading[1]
            )
        above = Still(
            QSize(self.size.width(), height),
            ((QRect(0, 0, self.size.width(), height), recording),),
            self.background,
        )
        return above.joined(self, QPoint(0, height))

    def joined(self, other: "Still", at: QPoint) -> "Still":
        moved = ((place.translated(at), part) for place, part in other.parts)
        return Still(
            self.size.expandedTo(other.size + QSize(at.x(), at.y())), (*self.parts, *moved), self.background
        )

    def beside(self, other: "Still") -> "Still":
        return self.joined(other, QPoint(self.size.width() + GAP, 0))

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


@contextmanager
def _hidden(parts: Sequence[QWidget]) -> Iterator[None]:
    focused = QApplication.focusWidget()
    for part in parts:
        part.hide()
    yield
    for part in parts:
        part.show()
    if focused:
        focused.setFocus()


@contextmanager
def _without_borders(cards: list[QWidget]) -> Iterator[None]:
    def set_bare(is_bare: bool) -> None:
        for card in cards:
            card.setProperty("bare", is_bare)
            card.style().unpolish(card)
            card.style().polish(card)

    set_bare(True)
    yield
    set_bare(False)


def _cover_cut_cells(table: QTableView, view: QWidget) -> Iterator[tuple[QRect, QPicture]]:
    """A column or row that is cut off is left out altogether."""
    area, whole = _place(table.viewport(), view), _place(table, view)
    column, row = table.columnAt(area.width() - 1), table.rowAt(area.height() - 1)
    left, top = table.columnViewportPosition(column), table.rowViewportPosition(row)
    cuts = [
        (
            left > 0 and left + table.columnWidth(column) > area.width(),
            QPoint(area.left() + left, whole.top()),
        ),
        (top > 0 and top + table.rowHeight(row) > area.height(), QPoint(whole.left(), area.top() + top)),
    ]
    for corner in (corner for is_cut, corner in cuts if is_cut):
        recording, place = QPicture(), QRect(corner, whole.bottomRight() + QPoint(GAP, GAP))
        with QPainter(recording) as painter:
            painter.fillRect(QRect(QPoint(), place.size()), QColor(theme().surface))
        yield place, recording


def _record_scrolled(area: QWidget, view: QWidget, is_bare: bool) -> Iterator[tuple[QRect, QPicture]]:
    """Widget by widget: a styled control lifts the clip, so one that lies on the edge is left out."""

    def is_cut(part: QWidget) -> bool:
        return part.height() < area.height() and not area.rect().contains(_place(part, area))

    parts = [part for part in area.findChildren(QWidget) if part.isVisibleTo(area)]
    cut = [part for part in parts if is_bare and is_cut(part)]
    for part in (area, *parts):
        place = _place(part, area)
        fits = area.rect().intersects if isinstance(part, Painted | QLabel) else area.rect().contains
        if part is area or (fits(place) and not any(each.isAncestorOf(part) for each in cut)):
            yield _place(area, view), _recording(part, place.topLeft(), QWidget.RenderFlag(0))


def _place(part: QWidget, within: QWidget) -> QRect:
    return QRect(part.mapTo(within, QPoint()), part.size())


def _recording(part: QWidget, offset: QPoint, flags: QWidget.RenderFlag) -> QPicture:
    recording = QPicture()
    with QPainter(recording) as painter:
        painter.translate(offset)
        part.render(painter, QPoint(), renderFlags=flags)
    return recording
