"""Unsaved edits outlive a crash: they are copied to a private workspace, and offered at the next start."""

import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from secrets import token_hex

from PySide6.QtCore import QLockFile, QObject, QStandardPaths, QTimer

from casesculpt.errors import InputError
from casesculpt.files.options import WORKSPACE_SUFFIX
from casesculpt_app import engine
from casesculpt_app.shell.files import Files
from casesculpt_app.state.workbench import Workbench
from casesculpt_app.state.workers import Worker

_QUIET_MS, _ROWS_A_MS, _LONGEST_MS = 400, 5, 20_000


def folder() -> Path:
    """Local, where the folder for preferences may be copied to a server."""
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(data) / "CaseSculpt" / "unsaved"


def _lock(path: Path) -> QLockFile | None:
    """None while a running window owns the copy."""
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # Stale only once its process has gone, however old it is.
    return lock if lock.tryLock(0) else None


class Recovery(QObject):
    def __init__(self, bench: Workbench, files: Files) -> None:
        super().__init__(bench)
        self._bench, self._files, self._worker = bench, files, Worker(self)
        self._own: tuple[Path, QLockFile] | None = None
        self._has_warned = False
        self._soon = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._soon.timeout.connect(self._copy)

    @property
    def busy(self) -> bool:
        return self._soon.isActive() or self._worker.busy

    def follow(self) -> None:
        """Call when the edits change, or are saved."""
        if not self._bench.compress.has_unsaved_edits:
            self.forget()
        elif not self._soon.isActive():
            # Copying a large table slows the window, so it is done less often.
            rows = len(self._bench.library.sources or ())
            self._soon.start(min(max(_QUIET_MS, rows // _ROWS_A_MS), _LONGEST_MS))

    def forget(self) -> None:
        self._soon.stop()
        self._worker.cancel()
        if self._own:
            _remove(*self._own)
            self._own = None

    def offer(self) -> None:
        """The newest copy that a window left behind, if there is one."""
        for path in sorted(folder().glob(f"[!.]*{WORKSPACE_SUFFIX}"), reverse=True):
            if lock := _lock(path):
                lock.unlock()
                fixes = {
                    "Recover them": partial(self._recover, path),
                    "Discard them": partial(self._discard, path),
                }
                self._bench.notices.say("CaseSculpt was closed before your last edits were saved.", fixes)
                return

    def _recover(self, path: Path) -> None:
        def take_over() -> None:
            self.forget()
            self._own = (path, lock) if (lock := _lock(path)) else None
            self._bench.compress.mark_unsaved()

        self._files.open_workspace(str(path), take_over)

    def _discard(self, path: Path) -> None:
        if lock := _lock(path):
            _remove(path, lock)
        self.offer()

    def _copy(self) -> None:
        if self._worker.busy:  # Cancelling it for each new edit might never let one finish.
            self._soon.start()
            return
        if self._own is None:
            path = folder() / f"{time.time_ns()}-{token_hex(2)}{WORKSPACE_SUFFIX}"
            with suppress(OSError):
                path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._own = (path, lock) if (lock := _lock(path)) else None
        if self._own is None:
            self._warn(InputError(f"{folder()} cannot be written."))
        elif workspace := self._bench.workspace(with_run=False):
            self._worker.start(
                partial(engine.save_workspace, workspace, self._own[0]), lambda _: None, self._warn
            )

    def _warn(self, error: InputError) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._bench.notices.announced.emit(f"Edits cannot be recovered after a crash: {error}")


def _remove(path: Path, lock: QLockFile) -> None:
    with suppress(OSError):
        path.unlink()
    lock.unlock()
