"""When and where memory is freed."""

import ctypes
import gc
import sys
import threading

from PySide6.QtCore import QObject, QTimer

_COLLECT_MS, _TICKS_A_SWEEP = 500, 60


def collect_on_this_thread(owner: QObject) -> None:
    """A collection on a worker would destroy QObjects there."""
    ticks, modules = 0, 0

    def collect() -> None:
        nonlocal ticks, modules
        ticks += 1
        if len(sys.modules) != modules:  # What imports leave behind lives for good; walking it would stall.
            modules = len(sys.modules)
            gc.freeze()
        gc.collect(1) if ticks % _TICKS_A_SWEEP else sweep()

    gc.disable()
    timer = QTimer(owner, interval=_COLLECT_MS)
    timer.timeout.connect(collect)
    timer.start()


def sweep() -> threading.Thread:
    """Collect everything, and have the returned thread hand the freed pages back to the system."""
    gc.collect()
    thread = threading.Thread(target=_release_pages, name="casesculpt-sweep", daemon=True)
    thread.start()
    return thread


def _release_pages() -> None:
    """glibc keeps a heap for each worker, and by itself never shrinks one with a live block at its top."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
