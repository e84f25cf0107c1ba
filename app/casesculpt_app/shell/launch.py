"""Starting and ending the program."""

import os
import signal
import sys
from functools import cache

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from casesculpt.assets import asset
from casesculpt.files.options import ImportOptions
from casesculpt_app.shell.dialogs import report_error
from casesculpt_app.shell.garbage import collect_on_this_thread, share_one_heap
from casesculpt_app.shell.window import Window
from casesculpt_app.state.workers import join_workers

_FIRST_PAINT_MS = 60
_TITLE_BAR = QSize(0, 30)


@cache
def application() -> QApplication:
    share_one_heap()
    made = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(made, QApplication)
    made.setApplicationName("CaseSculpt")
    made.setOrganizationName("CaseSculpt")
    made.setWindowIcon(QIcon(str(asset("icon.svg"))))
    # A worker that is running Python must hand the interpreter back well within a frame.
    sys.setswitchinterval(0.0005)
    collect_on_this_thread(made)
    return made


def leave(status: int) -> None:
    """A compile or a t-SNE cannot be interrupted, and would crash an orderly shutdown."""
    if not join_workers(0.5):
        from multiprocessing import active_children

        for child in active_children():
            child.terminate()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


def launch(file: str | None, options: ImportOptions, handed_over: bool = False) -> None:
    app = application()
    window = Window()
    sys.excepthook = lambda _kind, error, _traceback: report_error(window, error)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.resize(window.size().boundedTo(window.screen().availableSize() - _TITLE_BAR))
    window.show()
    # The window paints first; the engine's imports would otherwise compete with it.
    QTimer.singleShot(_FIRST_PAINT_MS, window, lambda: window.start(file, options, handed_over))
    status = app.exec()
    leave(status)
    sys.exit(status)
