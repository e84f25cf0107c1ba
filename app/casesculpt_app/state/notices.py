"""What the user is told: a problem with its fixes, news, and the progress of the workers."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from casesculpt.errors import InputError, NotDownloaded, TooLarge
from casesculpt_app.state.workers import Worker

Fixes = Mapping[str, Callable[[], Any]]


class Watched(NamedTuple):
    worker: Worker
    describe: Callable[[], str]
    cancel: Callable[[], None]


class Notices(QObject):
    said = Signal(str, object)
    """The problem, or "" for none, and its fixes by title."""
    announced = Signal(str)
    """That something is done. No news withdraws the last."""
    progressed = Signal()
    model_wanted = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.problem: InputError | None = None
        self.watched: list[Watched] = []

    def say(self, problem: InputError | str | None, fixes: Fixes | None = None) -> None:
        self.problem = InputError(problem) if isinstance(problem, str) and problem else problem or None
        if self.problem:
            logging.getLogger(__name__).info("Told the user: %s", self.problem)
        if isinstance(problem, NotDownloaded):
            fixes = {"Get the model…": self.model_wanted.emit}
        self.said.emit(str(self.problem or ""), fixes)

    def watch(
        self, worker: Worker, title: str | Callable[[], str], cancel: Callable[[], None] | None = None
    ) -> None:
        """A fixed `title` stands in until the work names its stage; a function has the last word."""
        describe = title if callable(title) else lambda: f"{worker.progress[0] or title}…"
        self.watched.append(Watched(worker, describe, cancel or worker.cancel))
        worker.progressed.connect(self.progressed)


def size_fixes(error: InputError | None, change: Callable[..., None]) -> Fixes:
    """`change` takes settings by name."""
    if not isinstance(error, TooLarge):
        return {}
    titles = {"predictor": "Use k-NN", "sample": f"Use a sample of {error.limit:,}"}
    return {titles[name]: partial(change, **{name: value}) for name, value in error.remedies.items()}
