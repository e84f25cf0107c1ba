"""What the window needs from each mode's page."""

from collections.abc import Callable, Collection
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QLayout, QSplitter, QWidget

from casesculpt_app import engine
from casesculpt_app.state.mode import Mode
from casesculpt_app.state.workbench import Workbench
from casesculpt_app.widgets import paths
from casesculpt_app.widgets.layouts import panel, restore_sizes, row, scrolling
from casesculpt_app.widgets.staging import Staging
from casesculpt_app.widgets.theme import appearance, px

TABLE_KINDS = "CSV (*.csv);;Excel workbook (*.xlsx);;Tab-separated (*.tsv *.tab *.txt)"


class Page(QWidget):
    """The views of one mode. A page is built when it is first shown, and holds no state of its own."""

    staging: Staging | None = None
    timeline: Any = None
    only: Collection[str] | None = None
    """The panes that a lesson shows; None is all of them, with the settings."""

    def __init__(self, bench: Workbench, mode: Mode, parent: QWidget) -> None:
        super().__init__(parent)  # Adopting it later would style every widget in it once more.
        self.bench, self.mode = bench, mode
        self.playback = mode.viewing.playback if mode.viewing else None

    @property
    def busy(self) -> bool:
        """Whether the state, or any view, has yet to catch up."""
        return self.bench.library.worker.busy or self.mode.busy

    def figures(self) -> dict[str, QWidget]:
        """The views that can be exported, by title. The first is the main one, and the one filmed."""
        raise NotImplementedError

    def setting_text(self) -> str:
        """What is being run; "" where the views say so themselves."""
        return ""

    def heading_for(self, figure: str) -> tuple[str, str] | None:
        """A figure's title, and the line under it."""
        data, setting = self.bench.library.dataset, self.setting_text()
        return (
            (f"{data.name}: {figure.lower()}", setting) if data and setting and figure != "Window" else None
        )

    def ask_path(self, title: str, ending: str, kinds: str = TABLE_KINDS) -> str:
        """Where to save an export; "" if nowhere."""
        data = self.bench.library.dataset
        stem = "casesculpt" if data is None else Path(data.name).stem
        path = paths.path_to_save(self.window(), title, f"{stem}-{ending}", kinds)
        return path if self.bench.writer.is_free(path) else ""

    def save_kept_rows(self) -> None:
        """For the modes that keep rows."""

    def kept(self) -> "engine.Ints":
        """The rows to take away, in order."""
        raise NotImplementedError

    def save_kept_vectors(self) -> None:
        kept = self.kept()
        path = self.ask_path(f"Save the {len(kept):,} kept vectors", "kept.npy", "NumPy vectors (*.npy)")
        self._write_kept(engine.exports.write_kept_vectors, kept, path)

    def save_kept_pictures(self) -> None:
        kept, data = self.kept(), self.bench.library.dataset
        title = f"Where to make a folder for the {len(kept):,} kept pictures"
        if data is not None and (parent := paths.folder_to_open(self.window(), title)):
            names = (f"{Path(data.name).stem}-kept{f' ({copy})' if copy > 1 else ''}" for copy in count(1))
            path = next(path for name in names if not (path := Path(parent, name)).exists())
            self._write_kept(engine.exports.write_kept_pictures, kept, str(path))

    def _write_kept(self, write: Callable[..., None], kept: "engine.Ints", path: str) -> None:
        if path and (data := self.bench.library.corrected):
            self.bench.writer.write(path, partial(write, data.main, kept, path))

    def with_settings(self, settings: QLayout, middle: QWidget) -> QWidget:
        """On the left, where presenting hides them."""
        self.sidebar = scrolling(settings)
        settings.setContentsMargins(2, 0, 4, 0)
        appearance().changed.connect(self._fit_sidebar)
        made = panel(row(self.sidebar, middle, gap=6, grow=middle))
        self._fit_sidebar()
        return made

    def show_only(self, panes: Collection[str] | None) -> None:
        if panes == self.only:
            return
        self.put_the_map_back()
        if self.only is None:
            self._sizes = {splitter: splitter.sizes() for splitter in self.findChildren(QSplitter)}
        self.only = panes
        self._fit_sidebar()
        for widget, held in self._panes_within().items():
            widget.setVisible(panes is None or any(pane in panes for pane in held))
        restore_sizes(self._sizes)

    def _panes_within(self) -> dict[QWidget, list[str]]:
        """What a lesson hides, unless it shows one of these panes."""
        return {}

    def put_the_map_back(self) -> bool:
        """Whether a chart had its place."""
        return bool(self.staging and self.staging.put_back())

    def _fit_sidebar(self) -> None:
        self.sidebar.setVisible(not appearance().presenting and self.only is None)
        self.sidebar.setFixedWidth(px(200))
