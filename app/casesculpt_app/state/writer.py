"""Writes one file at a time, off the GUI thread, and never over the data that is open."""

from collections.abc import Callable
from pathlib import Path

from casesculpt.errors import InputError
from casesculpt_app import engine
from casesculpt_app.state.library import Library
from casesculpt_app.state.notices import Notices
from casesculpt_app.state.workers import Worker


class Writer(Worker):
    def __init__(self, library: Library, notices: Notices) -> None:
        super().__init__(library)
        self._library, self._notices = library, notices
        notices.watch(self, "Writing")

    def write(
        self, path: str, work: Callable[[], object], done: Callable[[], None] = lambda: None, note: str = ""
    ) -> None:
        def finish(_: object) -> None:
            done()
            self._notices.announced.emit(f"Saved {Path(path).name}")
            if note:
                self._notices.say(note)

        if self.busy:
            self._notices.say("Another file is still being written. Try again when it is done.")
        else:
            self.start(work, finish, self._notices.say)

    def is_free(self, path: str, *also_read: str) -> bool:
        """If not, the user is told why."""
        parts = self._library.sources.parts if self._library.sources else []
        try:
            # A workspace keeps its tables' names, but not where they came from.
            if Path(path).is_file() and Path(path).name in [part.name for part in parts if not part.source]:
                raise InputError(
                    f"{path} may be this data's own file, and would be overwritten. Choose another name."
                )
            engine.require_separate(
                [path],
                [*(part.source for part in parts), *(part.options.vectors for part in parts), *also_read],
            )
        except InputError as error:
            self._notices.say(error)
            return False
        return True
