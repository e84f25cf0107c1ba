"""`casesculpt-window [FILE]`. Windows gives it no console, so what it would print there goes in a box."""

import ctypes
import sys
import traceback
from io import StringIO

_HAS_CONSOLE = sys.platform != "win32"
_ERROR_ICON, _INFORMATION_ICON = 0x10, 0x40


def main() -> None:
    if _HAS_CONSOLE:
        _open_window()
        return
    sys.stdout, sys.stderr = printed, complaints = StringIO(), StringIO()
    try:
        _open_window()
    except SystemExit as ended:
        if ended.code:
            _tell(complaints.getvalue().removeprefix("casesculpt: "), _ERROR_ICON)
        elif "--help" in printed.getvalue():
            _tell(printed.getvalue(), _INFORMATION_ICON)
        raise
    except Exception:
        _tell(f"CaseSculpt could not start.\n\n{traceback.format_exc(limit=-3)}", _ERROR_ICON)
        sys.exit(1)


def _open_window() -> None:
    from casesculpt_app import cli  # Here, so that a broken installation is reported too.

    cli.main(["window", *sys.argv[1:]])


def _tell(text: str, icon: int) -> None:
    """Windows' own box, since Qt may be what failed."""
    ctypes.windll.user32.MessageBoxW(None, text.strip(), "CaseSculpt", icon)  # type: ignore[attr-defined]
