"""Work off the GUI thread. A worker's new job cancels its last, whose result is never shown."""

import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from casesculpt.errors import OUT_OF_MEMORY, InputError
from casesculpt.work import Cancelled, watching

_PROGRESS_MS = 80


class _Courier(QObject):
    """Carries results to the GUI thread. It outlives the workers, so late jobs never meet a dead object."""

    arrived = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def _deliver(self, delivery: Callable[[], None]) -> None:
        delivery()


@cache
def _courier() -> _Courier:
    return _Courier()


class _Job(threading.Thread):
    """A Python thread rather than a QThread, whose stack on macOS is too small for OpenBLAS."""

    def __init__(self, work: Callable[[], Any], finish: Callable[["_Job"], None]) -> None:
        super().__init__(name="casesculpt-job", daemon=True)
        self._work, self._finish, self._courier = work, finish, _courier()
        self.cancelled, self.stage, self.done = False, "", 0.0
        self.result: Any = None
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            with watching(self._watch):
                self.result = self._work()
        except Cancelled:
            return
        except MemoryError:
            self.error = InputError(OUT_OF_MEMORY)
        except Exception as error:
            self.error = error
        self._courier.arrived.emit(lambda: None if self.cancelled else self._finish(self))

    def _watch(self, stage: str, done: float) -> None:
        if self.cancelled:
            raise Cancelled
        if stage:
            self.stage, self.done = stage, done


class Worker(QObject):
    """One job at a time. What cannot be interrupted runs on, and its result is thrown away."""

    progressed = Signal()
    """When a job starts, now and then while it runs, and when it ends."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._job: _Job | None = None
        self._started, self.is_closed = 0.0, False
        self._ticker = QTimer(self, interval=_PROGRESS_MS)
        self._ticker.timeout.connect(self.progressed)

    @property
    def busy(self) -> bool:
        return self._job is not None

    @property
    def progress(self) -> tuple[str, float]:
        return (self._job.stage, self._job.done) if self._job else ("", 0.0)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started if self._job else 0.0

    def start(
        self,
        work: Callable[[], Any],
        done: Callable[[Any], None],
        refused: Callable[[InputError], None] | None = None,
    ) -> None:
        """`done` and `refused` run on the GUI thread. Any other error is raised there."""

        def finish(job: _Job) -> None:
            self._job = None
            self._ticker.stop()
            try:
                if job.error is None:
                    done(job.result)
                elif refused and isinstance(job.error, InputError):
                    refused(job.error)
                else:
                    raise job.error
            finally:
                self.progressed.emit()

        if self.is_closed:
            return
        if self._job:
            self._job.cancelled = True
        self._job, self._started = _Job(work, finish), time.monotonic()
        self._job.start()
        self._ticker.start()
        self.progressed.emit()

    def cancel(self) -> None:
        if self._job:
            self._job.cancelled, self._job = True, None
            self._ticker.stop()
            self.progressed.emit()


def stop_work(owner: QObject) -> None:
    """Close every worker and stop every timer that belongs to `owner`."""
    for worker in owner.findChildren(Worker):
        worker.blockSignals(True)
        worker.cancel()
        worker.is_closed = True
    for timer in owner.findChildren(QTimer):
        timer.stop()


def join_workers(seconds: float) -> bool:
    """Wait for the workers; False if some are still in work that cannot be interrupted."""
    deadline = time.monotonic() + seconds
    jobs = [thread for thread in threading.enumerate() if isinstance(thread, _Job)]
    for job in jobs:
        job.join(max(0.0, deadline - time.monotonic()))
    return not any(job.is_alive() for job in jobs)
