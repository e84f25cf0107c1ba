"""The app's state, in one place. The window, the lessons and `render` act on it, and views follow it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from casesculpt.compress.edits import Edit
from casesculpt.errors import InputError
from casesculpt_app import engine
from casesculpt_app.state.comparison import Comparison
from casesculpt_app.state.compressing import Compressing
from casesculpt_app.state.library import Library
from casesculpt_app.state.mode import Mode
from casesculpt_app.state.notices import Notices
from casesculpt_app.state.reviewing import Reviewing
from casesculpt_app.state.streaming import Streaming
from casesculpt_app.state.viewing import Viewing
from casesculpt_app.state.writer import Writer

MODES: dict[str, type[Mode]] = {
    "compress": Compressing,
    "stream": Streaming,
    "compare": Comparison,
    "review": Reviewing,
}


class Workbench(QObject):
    """`may_discard` asks the user about unsaved edits; with `again`, only about any made since."""

    mode_changed = Signal()
    lesson_opened = Signal()
    """A workspace has brought one."""

    def __init__(self, parent: QObject, may_discard: Callable[..., bool]) -> None:
        super().__init__(parent)
        self.may_discard, self.notices, self.mode_name = may_discard, Notices(self), "compress"
        self.library = Library(self, lambda dataset: MODES[self.mode_name].vet(dataset), may_discard)
        self.library.needs_outcome = lambda: self.mode_name != "stream"
        self.notices.watch(self.library.worker, "Reading")
        self.writer = Writer(self.library, self.notices)
        self._modes: dict[str, Mode] = {}
        self._saved: tuple[object, str] = (None, "")
        self.library.changed.connect(self._follow_data)
        self.mode.set_active(True)

    def mode_named(self, name: str) -> Any:
        """A mode's state is made when it is first wanted."""
        if name not in self._modes:
            self._modes[name] = MODES[name](self, self.library, self.notices)
        return self._modes[name]

    @property
    def mode(self) -> Mode:
        return self.mode_named(self.mode_name)

    @property
    def compress(self) -> Compressing:
        return self.mode_named("compress")

    @property
    def stream(self) -> Streaming:
        return self.mode_named("stream")

    @property
    def compare(self) -> Comparison:
        return self.mode_named("compare")

    @property
    def review(self) -> Reviewing:
        return self.mode_named("review")

    @property
    def viewings(self) -> list[Viewing]:
        return [mode.viewing for mode in self._modes.values() if mode.viewing]

    @property
    def workspace_path(self) -> str:
        """The workspace file that holds the current data, if there is one."""
        return self._saved[1] if self._saved[0] is self.library.sources else ""

    def note_saved(self, sources: object, path: str) -> None:
        self._saved = sources, path

    def is_settled(self) -> bool:
        return not (self.library.worker.busy or self.mode.busy)

    def set_mode(self, name: str) -> None:
        if name != self.mode_name:
            with self.switching_to(name):
                pass

    @contextmanager
    def switching_to(self, name: str) -> Iterator[None]:
        """Within the block no mode is active, so none starts on data that is not for it."""
        self.mode.set_active(False)
        yield
        if name != self.mode_name:
            self.mode_name = name
            self.notices.say(None)
            self.mode_changed.emit()
        self.mode.set_active(True)

    def new_drawing(self) -> None:
        self.set_mode("compress")
        self.compress.draw(blank=True)

    def show_run(self, run: "engine.Run") -> None:
        """Open another mode's run in Compress. It has the corrections, so only other edits can be lost."""
        only_relabelled = all(edit.action == "relabel" for edit in self.compress.compression.edits)
        keeps_edits = only_relabelled and run.sources.as_read is self.library.sources
        was_unsaved = keeps_edits and self.compress.has_unsaved_edits
        if keeps_edits or self.may_discard():
            self.compress.show_run(run)
            if was_unsaved:
                self.compress.mark_unsaved()
            self.set_mode("compress")

    def workspace(self, with_run: bool = True) -> "engine.Workspace | None":
        """The state as it is now, for any thread to save. None if there is no data."""
        if (sources := self.library.sources) is None:
            return None
        compression, scene = self.compress.compression, self.compress.viewing.scene
        pages = {name: mode.remembered() for name, mode in self._modes.items()}
        if compression.sources is not sources:
            del pages["compress"]
        workspace = engine.Workspace(
            self.library.reviewed or sources, mode=self.mode_name, pages=pages, controls=self.library.controls
        )
        if (lesson := self.library.draft.lesson).moments:
            workspace = replace(workspace, lesson=lesson)
        if with_run and (run := compression.run) and self.compress.is_up_to_date and run.trace.steps >= 0:
            projection = scene.projection if scene else None
            return replace(workspace, run=run, projection=projection, before_edit=compression.before_edit)
        edits = compression.edits if compression.suits(sources) else ()
        if not self.compress.is_up_to_date:  # Their steps are those of another run.
            edits = tuple(map(Edit.at_start, edits))
        return replace(workspace, settings=compression.settings_for(sources), edits=edits)

    def take_up(self, workspace: "engine.Workspace", file_name: str) -> None:
        with self.switching_to(workspace.mode if workspace.mode in MODES else "compress"):
            self.compress.show_workspace(workspace)
            self.library.adopt(workspace.sources, workspace.controls)
        self.library.draft.begin(workspace.lesson)
        if workspace.lesson and workspace.lesson.moments:
            self.lesson_opened.emit()
        try:
            for name, saved in workspace.pages.items():
                if saved and name in MODES and (name != "compress" or workspace.run or workspace.settings):
                    self.mode_named(name).recall(saved)
        except (LookupError, TypeError, ValueError, InputError):
            self.notices.say(f"{file_name} is open, but its saved step and selection are damaged.")

    def _follow_data(self) -> None:
        self.notices.say(None)
        self.notices.announced.emit("")
