"""Open the window from a script or a notebook. It is a program of its own, so neither waits for the other."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from casesculpt.compress.runs import Run
from casesculpt.data.dataset import Dataset
from casesculpt.data.finding import Source
from casesculpt.data.sources import Sources
from casesculpt.errors import InputError
from casesculpt.files.options import WORKSPACE_SUFFIX
from casesculpt.loading import load
from casesculpt.workspace import Workspace, save_workspace

# On Windows it gets a hidden console, which its workers share and the caller's Ctrl+C does not reach.
_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class ShownWindow(subprocess.Popen[bytes]):
    """`wait()` returns when the user closes the window, and `terminate()` closes it."""

    def __repr__(self) -> str:
        return f"<CaseSculpt window, {'open' if self.poll() is None else 'closed'}>"

    def __del__(self) -> None:
        """Popen would warn that the window is still open, as it is meant to be."""


def show(subject: Run | Dataset | Source, target: str | int | None = None, **choices: Any) -> ShownWindow:
    """Open the window on some data or on a result, and return as soon as it has them.

    Parameters:
        subject: A result of `run`, a data set, or anything that `load` takes.
        target, choices: As for `load`.
    Returns:
        The window's process. It stays open when the script or the kernel ends.
    Example:
        >>> from casesculpt import show
        >>> show("iris").wait()  # doctest: +SKIP
    """
    if isinstance(subject, Run | Dataset) and (target is not None or choices):
        raise InputError("This data is read already. Give its target and other choices to `load`.")
    if isinstance(subject, Run):
        workspace = Workspace(subject.sources, subject)
    else:
        data = subject if isinstance(subject, Dataset) else load(subject, target, **choices)
        data.require_features()
        if data.target_column is not None:
            data.require_outcomes()
        workspace = Workspace(Sources(data), mode="compress" if data.target_column else "stream")
    with TemporaryDirectory(prefix="casesculpt-") as folder, TemporaryFile() as complaints:
        save_workspace(workspace, path := Path(folder, f"shown{WORKSPACE_SUFFIX}"))
        # A session of its own, so that interrupting the kernel does not close the window.
        window = ShownWindow(
            [sys.executable, "-P", "-m", "casesculpt_app", "window", "--handed-over", str(path)],
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=complaints, start_new_session=True,
            creationflags=_NO_CONSOLE,
        )  # fmt: skip
        while path.exists() and window.poll() is None:
            time.sleep(0.02)
        if path.exists():
            complaints.seek(0)
            cause = complaints.read().decode(errors="replace").strip().removeprefix("casesculpt: ")
            raise InputError(f"The window did not open. {cause}".strip())
    return window
