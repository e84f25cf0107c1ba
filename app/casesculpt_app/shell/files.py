"""Opening tables and workspaces, and saving workspaces."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEventLoop, QObject, Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from casesculpt.data.catalogue import BUILT_IN
from casesculpt.data.options import ImportOptions
from casesculpt.errors import InputError
from casesculpt_app.shell import dialogs
from casesculpt_app.widgets import paths, preferences

if TYPE_CHECKING:
    from casesculpt.data.dataset import Dataset
    from casesculpt.workspace import Workspace
    from casesculpt_app.shell.window import Window

SUFFIX = ".casesculpt"


class Files(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._library = window, window.library
        self._opening: str | None = None
        self._given_up: object = None
        self._saved: tuple[object, str] = (None, "")
        self._library.may_replace = self.may_discard
        self._library.changed.connect(self._follow_data)
        self._library.refused.connect(self._refuse)

    @property
    def workspace_path(self) -> str:
        """The workspace file that holds the current data, if there is one."""
        return self._saved[1] if self._saved[0] is self._library.sources else ""

    def choose(self) -> None:
        if path := paths.path_to_open(
            self._window, "Open", f"Tables and workspaces ({paths.TABLE_PATTERNS} *{SUFFIX});;All files (*)"
        ):
            self.open(path)

    def open(self, source: str, options: ImportOptions | None = None) -> None:
        if not source.lower().endswith(SUFFIX):
            self._opening = source
            self._library.open(source, options)
        elif self.may_discard():

            def read() -> "Workspace":
                from casesculpt.workspace import open_workspace

                return open_workspace(source)

            self._opening = None
            self._library.lane.start(
                read,
                lambda workspace: self._take_up(workspace, source),
                lambda error: self._refuse(str(error), None),
            )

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
        view.chosen.connect(lambda chosen: self._library.take(lambda: chosen, controls))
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
        anonymous = dialogs.ask_about_saving(
            window, [c.name for c in dataset.columns if c.role in ("name", "ignored")]
        )
        if anonymous is None:
            return
        suggestion = self.workspace_path or Path(dataset.name).stem + SUFFIX
        if path := paths.path_to_save(window, "Save workspace", suggestion, f"Workspace (*{SUFFIX})"):
            self.save_to(path, anonymous)

    def save_to(self, path: str, anonymous: bool = False) -> None:
        window, sources, page = self._window, self._library.sources, self._window.compress
        assert sources is not None
        run, shot = page.compression.run, page.viewing.shot
        if run is None and page.compression.edits:
            window.banner.say("The run with your edits is not ready. Save again once it shows.")
            return
        run = run if run and run.sources is sources and run.trace.steps >= 0 else None
        pages = {mode: each.remembered() for mode, each in window.pages.items()}
        contents = (
            sources,
            run,
            shot.projection if run and shot else None,
            window.mode,
            pages,
            self._library.controls,
            page.compression.before_edit if run else None,
        )
        mark_saved = page.saving()

        def save() -> None:
            from casesculpt.workspace import Workspace, save_workspace

            save_workspace(Workspace(*contents), path, anonymous)

        def saved() -> None:
            self._saved = (sources, path)
            mark_saved()
            self._remember(path)

        window.exports.write(path, save, saved)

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
        while self._window.exports.lane.busy:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def _take_up(self, workspace: "Workspace", path: str) -> None:
        from casesculpt_app.shell.window import MODES

        window = self._window
        if not self.may_discard(again=True):
            return
        window.page.set_active(False)
        if workspace.run:
            window.compress.show_run(workspace.run, workspace.projection, workspace.before_edit)
        self._library.adopt(workspace.sources, workspace.controls)
        self._saved = (workspace.sources, path)
        self._remember(path)
        mode = workspace.mode if workspace.mode in MODES else "compress"
        window.page.set_active(True) if mode == window.mode else window.set_mode(mode)
        try:
            for name, saved in workspace.pages.items():
                if saved and name in MODES and (name != "compress" or workspace.run):
                    window.page_for(name).recall(saved)
        except (LookupError, TypeError, ValueError, InputError):
            window.banner.say(f"{Path(path).name} is open, but its saved step and selection are damaged.")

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
