"""Opening tables and workspaces, and saving workspaces."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEventLoop, QObject, Qt
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from casesculpt.data.catalogue import BUILT_IN
from casesculpt.files.options import VECTOR_SUFFIXES, WORKSPACE_SUFFIX, ImportOptions
from casesculpt.files.recognising import is_workspace
from casesculpt_app import engine
from casesculpt_app.shell import dialogs
from casesculpt_app.state.library import Offer
from casesculpt_app.state.workbench import Workbench
from casesculpt_app.widgets import paths, preferences


class Files(QObject):
    def __init__(self, window: QWidget, bench: Workbench, remembers: bool) -> None:
        super().__init__(window)
        self._window, self._bench, self._remembers = window, bench, remembers
        self._library, self._notices = bench.library, bench.notices
        self._opening: str | None = None
        self._given_up: object = None
        # Of each workspace file, when this window last read or wrote it.
        self._versions: dict[str, object] = {}
        self._library.changed.connect(self._follow_data)
        self._library.refused.connect(self._refuse)
        self._notices.model_wanted.connect(self._library.offer_models)

    def choose(self) -> None:
        if path := paths.path_to_open(
            self._window,
            "Open",
            f"Tables and workspaces ({paths.TABLE_PATTERNS} *.npy *.npz *{WORKSPACE_SUFFIX});;All files (*)",
        ):
            self.open(path)

    def choose_folder(self) -> None:
        if path := paths.folder_to_open(
            self._window, "Open a folder of pictures, with a subfolder for each class"
        ):
            self.open(path)

    def choose_vectors(self, dataset: "engine.Dataset | None" = None) -> None:
        dataset, self._opening = self._library.dataset if dataset is None else dataset, None
        title = "Choose a file with a vector for each row"
        if dataset is not None and (path := paths.path_to_open(self._window, title, paths.VECTOR_FILTER)):
            self._library.add_vectors(dataset, path)

    def open_dropped(self, dropped: list[str]) -> None:
        """A table and its vectors may come together."""
        vectors = [path for path in dropped if path.lower().endswith(VECTOR_SUFFIXES)]
        if len(dropped) == 2 and len(vectors) == 1:
            self.open(
                next(path for path in dropped if path not in vectors), ImportOptions(vectors=vectors[0])
            )
        else:
            self.open(dropped[0])

    def open(self, source: str, options: ImportOptions | None = None) -> None:
        if is_workspace(source):
            self.open_workspace(source)
        else:
            self._opening = source
            self._library.open(source, options)

    def open_workspace(self, path: str, recovered: Callable[[], None] | None = None) -> None:
        """A workspace that is `recovered` after a crash is no file of the user's, so it is not remembered."""

        def read() -> "tuple[engine.Workspace, object]":
            version = _version_of(path)
            return engine.open_workspace(path), version

        def take_up(found: "tuple[engine.Workspace, object]") -> None:
            if self.may_discard(again=True):
                self._bench.take_up(found[0], Path(path).name)
                if recovered:
                    recovered()
                else:
                    self._note_saved(found[0].sources.as_read, path, found[1])

        if self.may_discard():
            self._opening = None
            self._library.worker.start(read, take_up, lambda error: self._refuse(str(error), None))

    def open_handed_over(self, path: str) -> None:
        """No one is there to be told of a refusal but the program that waits, so it ends this one."""

        def take_up(workspace: "engine.Workspace") -> None:
            self._bench.take_up(workspace, "The data")
            os.remove(path)

        def refuse(error: Exception) -> None:
            print(error, file=sys.stderr)
            self._window.close()

        self._library.worker.start(lambda: engine.open_workspace(path), take_up, refuse)

    def paste(self) -> None:
        self._opening, text = None, QApplication.clipboard().text()
        if text.strip():
            self._library.paste(text)
        else:
            self._notices.say("The clipboard holds no table. Copy some cells first.")

    def edit_columns(self, dataset: "engine.Dataset | None" = None, source: str | None = None) -> None:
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
        elif path := paths.rows_like(self._window, f"Choose the {role} file", self._library.dataset):
            self._library.attach(role, path)

    def save_workspace(self) -> None:
        window, dataset = self._window, self._library.dataset
        if dataset is None:
            return
        private = [
            c.name for c in dataset.columns if c.role in ("name", "group", "ignored") or c.kind == "picture"
        ]
        anonymous = dialogs.ask_about_saving(window, private)
        if anonymous is None:
            return
        suggestion = self._bench.workspace_path or Path(dataset.name).stem + WORKSPACE_SUFFIX
        if path := paths.path_to_save(
            window, "Save workspace", suggestion, f"Workspace (*{WORKSPACE_SUFFIX})"
        ):
            self.save_to(path, anonymous)

    def save_to(self, path: str, anonymous: bool = False) -> None:
        bench, sources, versions = self._bench, self._library.sources, []
        if not (bench.writer.is_free(path) and self._may_replace(path) and (workspace := bench.workspace())):
            return
        mark_saved = bench.compress.saving()

        def write() -> None:
            engine.save_workspace(workspace, path, anonymous)
            versions.append(_version_of(path))

        def saved() -> None:
            self._note_saved(sources, path, versions[0])
            mark_saved()

        bench.writer.write(path, write, saved)

    def _may_replace(self, path: str) -> bool:
        if (version := _version_of(path)) is None:
            return True
        if not is_workspace(path):
            self._notices.say(f"{path} is not a workspace, and would be overwritten. Choose another name.")
            return False
        is_as_left = self._versions.get(os.path.realpath(path), version) == version
        return is_as_left or dialogs.ask_about_other_changes(self._window, Path(path).name)

    def _note_saved(self, sources: object, path: str, version: object) -> None:
        self._bench.note_saved(sources, path)
        self._versions[os.path.realpath(path)] = version
        self._remember(path)

    def may_discard(self, again: bool = False) -> bool:
        """Ask before edits are lost. Waits for whatever is still being written."""
        mode, choice = self._bench.compress, QMessageBox.StandardButton
        self._finish_writing()
        edits = (
            mode.compression.edits,
            id(mode.sketch.points),
            self._library.ledger.decisions,
            self._library.draft.lesson,
        )
        if not mode.has_unsaved_edits or (again and edits == self._given_up):
            return True
        self._given_up = edits
        answer = dialogs.ask_about_edits(self._window)
        if answer == choice.Save:
            self.save_workspace()
            self._finish_writing()
            return not mode.has_unsaved_edits
        return answer == choice.Discard

    def _finish_writing(self) -> None:
        while self._bench.writer.busy:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def _open_in_stream(self, dataset: "engine.Dataset") -> None:
        self._bench.set_mode("stream")
        self._library.take(lambda: dataset)

    def _follow_data(self) -> None:
        self._opening, dataset = None, self._library.dataset
        if dataset is not None and dataset.source and dataset.source not in BUILT_IN:
            self._remember(dataset.source)

    def _remember(self, path: str) -> None:
        if self._remembers:
            preferences.remember_file(str(Path(path).absolute()))

    def _refuse(self, message: str, dataset: "engine.Dataset | Offer | None") -> None:
        library, source, self._opening = self._library, self._opening, None
        if not message:
            return
        fixes: dict[str, Any] = {}
        if isinstance(dataset, Offer):
            fixes[dataset.title] = dataset.accept
        elif dataset is not None:
            fixes["Choose columns…"] = lambda: self.edit_columns(dataset)
            if not dataset.feature_names:
                fixes["Add vectors…"] = lambda: self.choose_vectors(dataset)
            if dataset.target_column is None and self._bench.mode_name != "stream":
                fixes["Open in Stream"] = lambda: self._open_in_stream(dataset)
        elif source and Path(source).is_file():
            fixes["Reading options…"] = lambda: self.edit_columns(source=source)
        self._notices.say(message, fixes)
        if library.sources is None and source != "iris" and self._remembers:
            library.changed.connect(
                lambda: self._notices.say(message, fixes), type=Qt.ConnectionType.SingleShotConnection
            )
            library.open("iris")


def _version_of(path: str) -> object:
    """What changes when anyone saves the file; None if there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
