"""The modes' pages, with that of the workbench's mode on top."""

from importlib import import_module
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from casesculpt_app.modes.compress.page import CompressPage
from casesculpt_app.modes.page import Page
from casesculpt_app.state.workbench import MODES, Workbench
from casesculpt_app.widgets.data_picker import DataPicker


class Pages(QStackedWidget):
    open_requested = Signal()
    folder_requested = Signal()
    columns_requested = Signal()

    def __init__(self, bench: Workbench, parent: QWidget) -> None:
        super().__init__(parent)
        self.bench, self.built = bench, dict[str, Page]()
        self.compress: CompressPage = self.named("compress")
        bench.mode_changed.connect(lambda: self.setCurrentWidget(self.current))

    @property
    def current(self) -> Page:
        return self.named(self.bench.mode_name)

    def named(self, mode: str) -> Any:
        if mode not in self.built:
            page = self.built[mode] = _page_type(mode)(self.bench, self)
            self.addWidget(page)
            for picker in page.findChildren(DataPicker):
                picker.open_requested.connect(self.open_requested)
                picker.folder_requested.connect(self.folder_requested)
                picker.columns_requested.connect(self.columns_requested)
        return self.built[mode]

    def views(self) -> dict[str, QWidget]:
        """What can be a figure: the current page's views, and then the whole window."""
        page = self.current
        staged = page.staging and page.staging.pane
        views = {title: view for title, view in page.figures().items() if not staged or view.isVisible()}
        order = sorted(views, key=lambda title: not (staged and staged.isAncestorOf(views[title])))
        return {**{title: views[title] for title in order}, "Window": self.parent()}  # type: ignore[dict-item]


def import_pages() -> None:
    for mode in MODES:
        _page_type(mode)


def _page_type(mode: str) -> Any:
    return getattr(import_module(f"casesculpt_app.modes.{mode}.page"), f"{mode.title()}Page")
