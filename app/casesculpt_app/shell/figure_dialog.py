"""Choosing a view to export, with a preview."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QDialog, QLabel

from casesculpt.errors import InputError
from casesculpt_app.figures.films import BeforeAndAfter
from casesculpt_app.figures.stills import LONGEST_SIDE, Still
from casesculpt_app.widgets.controls import STRETCH, Amount, Choice, button, column, field, having, label, row
from casesculpt_app.widgets.theme import px

if TYPE_CHECKING:
    from casesculpt_app.shell.window import Window

PAIR, WHOLE = "Before and after", "Window"
_KINDS = "PNG picture (*.png);;SVG drawing (*.svg);;PDF document (*.pdf)"


class FigureDialog(QDialog):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        having(self, windowTitle="Export a figure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._window = window
        self.still: Still | None = None
        page = window.page
        page.pause()
        self._views = {**page.figures(), WHOLE: window.body}
        titles = [*self._views, *([PAIR] if page.playback else [])]
        self.view = Choice("View", {title: title for title in titles}, self._choose)
        self.pixels = Amount("Width", 200, LONGEST_SIDE, lambda _: self._show_size(), step=100, suffix=" px")
        self.pixels.show_value(1600)
        self._size, self._preview = label(role="muted"), QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self._preview.setFixedSize(px(560), px(340))
        self.copy_button, self.save_button = (
            button("Copy", self._copy),
            button("Save…", self._save, role="primary"),
        )
        choices = row(field("View", self.view), field("Width of a PNG", self.pixels))
        layout = column(
            choices,
            self._preview,
            row(self._size, STRETCH, button("Cancel", self.reject), self.copy_button, self.save_button),
        )
        layout.setContentsMargins(14, 12, 14, 12)
        self.setLayout(layout)
        self._choose(titles[0])

    def _choose(self, title: str) -> None:
        self._show(None)
        if title == PAIR:
            self.view.setEnabled(False)
            BeforeAndAfter(self._window.page, next(iter(self._views.values())), self).taken.connect(
                self._show
            )
        else:
            self._show(Still.of(self._views[title]))

    def _show(self, still: Still | None) -> None:
        self.still = still
        for control in (self.copy_button, self.save_button, self.view):
            control.setEnabled(still is not None)
        if still is None:
            self._preview.setText("Drawing…")
            return
        ratio = self.devicePixelRatioF()
        image = still.image(
            ratio
            * min(self._preview.width() / still.size.width(), self._preview.height() / still.size.height())
        )
        image.setDevicePixelRatio(ratio)
        self._preview.setPixmap(QPixmap.fromImage(image))
        self._show_size()

    def _scale(self) -> float:
        assert self.still is not None
        return min(self.pixels.value() / self.still.size.width(), LONGEST_SIDE / self.still.size.height())

    def _show_size(self) -> None:
        if self.still:
            size = self.still.size * self._scale()
            self._size.setText(f"PNG: {size.width()} × {size.height()} px. SVG and PDF take any size.")

    def _copy(self) -> None:
        if self.still:
            self._window.exports.copy(self.still, self._scale())
            self.accept()

    def _save(self) -> None:
        window = self._window
        path = window.exports.ask_path(
            "Save the figure", f"{self.view.currentText().lower().replace(' ', '-')}.png", _KINDS
        )
        if self.still and path:
            try:
                window.exports.write(path, self.still.writer(Path(path), self._scale()))
            except InputError as error:
                window.banner.say(str(error))
            self.accept()
