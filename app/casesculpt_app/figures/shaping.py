"""Laying a view out afresh in a figure's shape, so that nothing is stretched or cropped."""

from PySide6.QtCore import QEvent, QSize
from PySide6.QtWidgets import QApplication, QLabel, QSplitter, QWidget

from casesculpt_app.figures.stills import GAP, HEADING, margin_round
from casesculpt_app.widgets.theme import px

_WIDEST_OF_A_PAIR, _WIDEST_CARD, _WIDEST_SCENE, _TALLEST = 640, 860, 1280, 420


class Shaping:
    """Holds a view in the shape of `pixels`, shared among `copies` of it, until `undo`.

    The view gets a size at which its text fits; `scale` leads from there to the pixels. Meanwhile the
    window keeps its own size, and shows a picture of how it was.
    """

    def __init__(self, view: QWidget, pixels: QSize, copies: int = 1, has_heading: bool = False) -> None:
        self._view, window = view, view.window()
        self._limits = view.minimumSize(), view.maximumSize()
        self._splits = {splitter: splitter.sizes() for splitter in window.findChildren(QSplitter)}
        self._curtain = QLabel(window, pixmap=window.grab())
        self._curtain.setGeometry(window.rect())
        self._curtain.show()

        widest = _WIDEST_OF_A_PAIR if copies > 1 else _WIDEST_CARD if view.width() < 1000 else _WIDEST_SCENE
        natural = QSize(px(widest), px(_TALLEST))
        least = view.size().boundedTo(natural).expandedTo(view.minimumSizeHint())
        margins = 2 * margin_round(view)
        gaps = GAP * (copies - 1) + margins * copies
        margins += px(HEADING) if has_heading else 0
        self.scale = min(
            pixels.width() / (copies * least.width() + gaps), pixels.height() / (least.height() + margins)
        )
        window.setMinimumSize(1, 1)  # Otherwise its layout would enlarge it to hold the view.
        view.setFixedSize(
            round((pixels.width() / self.scale - gaps) / copies),
            round(pixels.height() / self.scale - margins),
        )

    def undo(self) -> None:
        self._view.setMinimumSize(self._limits[0])
        self._view.setMaximumSize(self._limits[1])
        part: QWidget | None = self._view
        while part:  # The window must not take its least size from a layout that still holds the shape.
            QApplication.sendEvent(part, QEvent(QEvent.Type.LayoutRequest))
            part.updateGeometry()
            part = part.parentWidget()
        self._view.window().setMinimumSize(0, 0)
        self._view.updateGeometry()
        for splitter, sizes in self._splits.items():
            splitter.setSizes(sizes)
        self._curtain.hide()
        self._curtain.deleteLater()
