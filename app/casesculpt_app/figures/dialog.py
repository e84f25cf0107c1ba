"""Choosing a view to export, and its shape and size, with a preview."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QDialog, QLabel, QWidget

from casesculpt.errors import InputError
from casesculpt_app.figures.films import BeforeAndAfter
from casesculpt_app.figures.shaping import Shaping
from casesculpt_app.figures.stills import LONGEST_SIDE, Still
from casesculpt_app.modes.page import Page
from casesculpt_app.widgets.controls import Amount, Choice, button, field, label
from casesculpt_app.widgets.layouts import STRETCH, column, dress, having, row
from casesculpt_app.widgets.theme import px

PAIR = "Before and after"
_KINDS = "PNG picture (*.png);;SVG drawing (*.svg);;PDF document (*.pdf)"
_SHAPES = {None: "As on screen", (16, 9): "16:9, for slides", (4, 3): "4:3", (1, 1): "Square"}


class FigureDialog(QDialog):
    def __init__(self, page: Page, views: dict[str, QWidget], copy: Callable[[Still, QSize], None]) -> None:
        super().__init__(page.window())
        having(self, windowTitle="Export a figure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._page, self._views, self._to_clipboard = page, views, copy
        self.still: Still | None = None
        self._shaping: Shaping | None = None
        self._pair: BeforeAndAfter | None = None
        page.mode.pause()
        if page.playback:
            self._views[PAIR] = next(iter(self._views.values()))
        self.view = Choice("View", {title: title for title in self._views}, lambda _: self._draw())
        self.shape = Choice("Shape", _SHAPES, lambda _: self._draw())
        self.pixels = Amount("Width", 200, LONGEST_SIDE, lambda _: self._show_size(), step=100, suffix=" px")
        self.pixels.show_value(1600)
        self._size, self._preview = label(role="muted"), QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self._preview.setFixedSize(px(560), px(340))
        self.copy_button = button("Copy", self._copy)
        self.save_button = button("Save…", self._save, role="primary")
        choices = row(field("View", self.view), field("Shape", self.shape), field("Width", self.pixels))
        layout = column(
            choices,
            self._preview,
            row(self._size, STRETCH, button("Cancel", self.reject), self.copy_button, self.save_button),
        )
        dress(self, layout, (14, 12, 14, 12), "")
        self._waiting = QTimer(self, interval=10)
        self._waiting.timeout.connect(lambda: None if page.busy else self._take())
        self.finished.connect(self._put_back)
        self._draw()

    def _draw(self) -> None:
        self._put_back()
        self._show(None)
        title, shape = self.view.currentText(), self.shape.values[self.shape.currentIndex()]
        if shape:
            self._shaping = Shaping(
                self._views[title],
                QSize(*shape),
                2 if title == PAIR else 1,
                bool(self._page.heading_for(title)),
            )
            self._waiting.start()  # for the map to be redrawn in its new shape
        else:
            self._take()

    def _take(self) -> None:
        self._waiting.stop()
        view = self._views[self.view.currentText()]
        if self.view.currentText() == PAIR:
            self._pair = BeforeAndAfter(self._page, view, self)
            self._pair.taken.connect(self._show)
        else:
            self._show(Still.of(view))

    def _put_back(self) -> None:
        """Leave the window as it was, however far the drawing has come."""
        self._waiting.stop()
        if self._pair:
            self._pair.stop()
        if self._shaping:
            self._shaping.undo()
        self._pair = self._shaping = None

    def _show(self, still: Still | None) -> None:
        self.still = still = still and still.under(self._page.heading_for(self.view.currentText()))
        for control in (self.copy_button, self.save_button):
            control.setEnabled(still is not None)
        if still is None:
            self._preview.setText("Drawing…")
            return
        self._put_back()
        ratio = self.devicePixelRatioF()
        image = still.image(
            still.size.scaled(self._preview.size() * ratio, Qt.AspectRatioMode.KeepAspectRatio)
        )
        image.setDevicePixelRatio(ratio)
        self._preview.setPixmap(QPixmap.fromImage(image))
        self._show_size()

    def _png_size(self, still: Still) -> QSize:
        across, up = self.shape.values[self.shape.currentIndex()] or (still.size.width(), still.size.height())
        width = min(self.pixels.value(), LONGEST_SIDE * across / up)
        return QSize(round(width), max(1, round(width * up / across)))

    def _show_size(self) -> None:
        if self.still:
            size = self._png_size(self.still)
            self._size.setText(f"PNG: {size.width()} × {size.height()} px. SVG and PDF take any size.")

    def _copy(self) -> None:
        if self.still:
            self._to_clipboard(self.still, self._png_size(self.still))
            self.accept()

    def _save(self) -> None:
        path = self._page.ask_path(
            "Save the figure", f"{self.view.currentText().lower().replace(' ', '-')}.png", _KINDS
        )
        if self.still and path:
            try:
                self._page.bench.writer.write(path, self.still.writer(Path(path), self._png_size(self.still)))
            except InputError as error:
                self._page.bench.notices.say(error)
            self.accept()
