"""When and where memory is freed."""

import ctypes
import gc
import sys

from PySide6.QtCore import QObject, QTimer

_COLLECT_MS, _TICKS_A_FULL_COLLECTION = 500, 60
_M_ARENA_MAX = -8


def collect_on_this_thread(owner: QObject) -> None:
    """A collection on a worker would destroy QObjects there."""
    ticks, modules = 0, 0

    def collect() -> None:
        nonlocal ticks, modules
        ticks += 1
        if len(sys.modules) != modules:  # What imports leave behind lives for good; walking it would stall.
            modules = len(sys.modules)
            gc.freeze()
        gc.collect(1 if ticks % _TICKS_A_FULL_COLLECTION else 2)

    gc.disable()
    timer = QTimer(owner, interval=_COLLECT_MS)
    timer.timeout.connect(collect)
    timer.start()


def share_one_heap() -> None:
    """glibc would give each worker a heap of its own, and each would stay as large as it ever was."""
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        set_option(_M_ARENA_MAX, 1)
