"""Opening tables and workspaces, and saving workspaces."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEventLoop, QObject, Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from casesculpt.data.catalogue import BUILT_IN
from casesculpt.errors import InputError
from casesculpt.files.options import WORKSPACE_SUFFIX, ImportOptions
from casesculpt.files.recognising import is_workspace
from casesculpt_app.shell import dialogs
from casesculpt_app.widgets import paths, preferences

if TYPE_CHECKING:
    from casesculpt.data.dataset import Dataset
    from casesculpt.workspace import Workspace
    from casesculpt_app.shell.window import Window


class Files(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._library = window, window.library
        self._opening: str | None = None
        self._given_up: object = None
        self._saved: tuple[object, str] = (None, "")
        # Of each workspace file, when this window last read or wrote it.
        self._versions: dict[str, object] = {}
        self._library.may_replace = self.may_discard
        self._library.changed.connect(self._follow_data)
        self._library.refused.connect(self._refuse)

    @property
    def workspace_path(self) -> str:
        """The workspace file that holds the current data, if there is one."""
        return self._saved[1] if self._saved[0] is self._library.sources else ""

    def choose(self) -> None:
        if path := paths.path_to_open(
            self._window,
            "Open",
            f"Tables and workspaces ({paths.TABLE_PATTERNS} *{WORKSPACE_SUFFIX});;All files (*)",
        ):
            self.open(path)

    def open(self, source: str, options: ImportOptions | None = None) -> None:
        if is_workspace(source):
            self.open_workspace(source)
        else:
            self._opening = source
            self._library.open(source, options)

    def open_workspace(self, path: str, recovered: Callable[[], None] | None = None) -> None:
        """A workspace that is `recovered` after a crash is no file of the user's, so it is not remembered."""

        def read() -> "tuple[Workspace, object]":
            from casesculpt.workspace import open_workspace

            version = _version_of(path)
            return open_workspace(path), version

        def take_up(found: "tuple[Workspace, object]") -> None:
            if self.may_discard(again=True):
                self._take_up(found[0], Path(path).name)
                if recovered:
                    recovered()
                else:
                    self._note_saved(found[0].sources, path, found[1])

        if self.may_discard():
            self._opening = None
            self._library.worker.start(read, take_up, lambda error: self._refuse(str(error), None))

    def paste(self) -> None:
        self._opening, text = None, QApplication.clipboard().text()
        self._library.paste(text) if text.strip() else self._window.banner.say(
            "The clipboard holds no table. Copy some cells first."
        )

    def edit_columns(self, dataset: "Dataset | None" = None, source: str | None = None) -> None:
        from casesculpt_app.shell.import_view import ImportView

        dataset = self._library.dataset if dataset is None and source is None else dataset
        view = ImportView(self._window, dataset, source, self._library.vet)
        controls = self._library.controls if dataset is self._library.dataset else None
        library = self._library
        view.chosen.connect(
            lambda chosen: library.take(lambda: chosen, controls, chosen.has_rows_of(library.dataset))
        )
        view.open()

    def toggle_attached(self, role: str) -> None:
        self._opening = None
        if getattr(self._library.sources, role) is not None:
            self._library.attach(role, None)
        elif path := paths.path_to_open(self._window, f"Choose the {role} file", paths.TABLE_FILTER):
            self._library.attach(role, path)

    def save_workspace(self) -> None:
        window, dataset = self._window, self._library.dataset
        if dataset is None:
            return
        private = [column.name for column in dataset.columns if column.role in ("name", "group", "ignored")]
        anonymous = dialogs.ask_about_saving(window, private)
        if anonymous is None:
            return
        suggestion = self.workspace_path or Path(dataset.name).stem + WORKSPACE_SUFFIX
        if path := paths.path_to_save(
            window, "Save workspace", suggestion, f"Workspace (*{WORKSPACE_SUFFIX})"
        ):
            self.save_to(path, anonymous)

    def save_to(self, path: str, anonymous: bool = False) -> None:
        window, sources = self._window, self._library.sources
        if not (window.exports.is_free(path) and self._may_replace(path)):
            return
        save, mark_saved, versions = self.saver(Path(path), anonymous), window.compress.saving(), []

        def write() -> None:
            assert save is not None
            save()
            versions.append(_version_of(path))

        def saved() -> None:
            self._note_saved(sources, path, versions[0])
            mark_saved()

        window.exports.write(path, write, saved)

    def saver(self, path: Path, anonymous: bool = False, with_run: bool = True) -> Callable[[], None] | None:
        """What writes the window as it is now, from any thread. None if there is no data."""
        from casesculpt.workspace import Workspace, save_workspace

        window, sources, page = self._window, self._library.sources, self._window.compress
        if sources is None:
            return None
        compression, shot = page.compression, page.viewing.shot
        pages = {mode: each.remembered() for mode, each in window.pages.items()}
        if compression.sources is not sources:
            del pages["compress"]
        workspace = Workspace(sources, mode=window.mode, pages=pages, controls=self._library.controls)
        run = compression.run
        if with_run and run and compression.sources is sources and run.trace.steps >= 0:
            projection = shot.projection if shot else None
            workspace = replace(
                workspace, run=run, projection=projection, before_edit=compression.before_edit
            )
        else:
            edits = compression.edits if compression.suits(sources) else ()
            workspace = replace(workspace, settings=compression.settings_for(sources), edits=edits)
        return lambda: save_workspace(workspace, path, anonymous)

    def _may_replace(self, path: str) -> bool:
        if (version := _version_of(path)) is None:
            return True
        if not is_workspace(path):
            self._window.banner.say(
                f"{path} is not a workspace, and would be overwritten. Choose another name."
            )
            return False
        is_as_left = self._versions.get(os.path.realpath(path), version) == version
        return is_as_left or dialogs.ask_about_other_changes(self._window, Path(path).name)

    def _note_saved(self, sources: object, path: str, version: object) -> None:
        self._saved, self._versions[os.path.realpath(path)] = (sources, path), version
        self._remember(path)

    def may_discard(self, again: bool = False) -> bool:
        """Ask before edits are lost. Waits for whatever is still being written."""
        page, choice = self._window.compress, QMessageBox.StandardButton
        self._finish_writing()
        edits = (page.compression.edits, id(page.drawing.sketch.points))
        if not page.has_unsaved_edits or (again and edits == self._given_up):
            return True
        self._given_up = edits
        answer = dialogs.ask_about_edits(self._window)
        if answer == choice.Save:
            self.save_workspace()
            self._finish_writing()
            return not page.has_unsaved_edits
        return answer == choice.Discard

    def _finish_writing(self) -> None:
        while self._window.exports.worker.busy:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def _take_up(self, workspace: "Workspace", file_name: str) -> None:
        from casesculpt_app.shell.window import MODES

        window = self._window
        window.page.set_active(False)
        window.compress.show_workspace(workspace)
        self._library.adopt(workspace.sources, workspace.controls)
        mode = workspace.mode if workspace.mode in MODES else "compress"
        window.page.set_active(True) if mode == window.mode else window.set_mode(mode)
        try:
            for name, saved in workspace.pages.items():
                if saved and name in MODES and (name != "compress" or workspace.run or workspace.settings):
                    window.page_for(name).recall(saved)
        except (LookupError, TypeError, ValueError, InputError):
            window.banner.say(f"{file_name} is open, but its saved step and selection are damaged.")

    def _open_in_stream(self, dataset: "Dataset") -> None:
        self._window.set_mode("stream")
        self._library.take(lambda: dataset)

    def _follow_data(self) -> None:
        self._opening, dataset = None, self._library.dataset
        self._window.banner.say("")
        if dataset is not None and dataset.source and dataset.source not in BUILT_IN:
            self._remember(dataset.source)

    def _remember(self, path: str) -> None:
        if self._window.remembers:
            preferences.remember_file(str(Path(path).absolute()))

    def _refuse(self, message: str, dataset: "Dataset | None") -> None:
        window, library, source, self._opening = self._window, self._library, self._opening, None
        if not message:
            return
        fixes: dict[str, Any] = {}
        if dataset is not None:
            fixes["Choose columns…"] = lambda: self.edit_columns(dataset)
            if dataset.target is None and window.mode != "stream":
                fixes["Open in Stream"] = lambda: self._open_in_stream(dataset)
        elif source and Path(source).is_file():
            fixes["Reading options…"] = lambda: self.edit_columns(source=source)
        window.banner.say(message, fixes)
        if library.sources is None and source != "iris" and window.remembers:
            library.changed.connect(
                lambda: window.banner.say(message, fixes), type=Qt.ConnectionType.SingleShotConnection
            )
            library.open("iris")


def _version_of(path: str) -> object:
    """What changes when anyone saves the file; None if there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
