"""What Qt needs from the system, checked first: without it Qt aborts with no useful word.

Standard library only. Run as a script, it prints the Debian packages that are missing.
"""

import ctypes
import os
import sys

_ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_FOR_X11 = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}
_FOR_WAYLAND = {
    "libwayland-client.so.0": "libwayland-client0",
    "libwayland-cursor.so.0": "libwayland-cursor0",
}
_FOR_SCREEN = {"xcb": _FOR_X11, "wayland": _FOR_WAYLAND}
_IS_LINUX = sys.platform == "linux"


def screen_kind() -> str:
    """Which of Qt's platform plugins will be tried first."""
    asked = os.environ.get("QT_QPA_PLATFORM", "").partition(";")[0].partition(":")[0].partition("-")[0]
    return asked or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")


def missing_packages(screen: str) -> list[str]:
    libraries = _ALWAYS | _FOR_SCREEN.get(screen, {}) if _IS_LINUX else {}
    return [package for library, package in libraries.items() if not _loads(library)]


def require_libraries(screen: str) -> None:
    from casesculpt.errors import InputError

    if missing := missing_packages(screen):
        raise InputError(
            "Qt needs system libraries that are not installed. On Debian or Ubuntu, run:\n"
            f"  sudo apt-get install {' '.join(missing)}"
        )


def require_display() -> None:
    from casesculpt.errors import InputError

    uses_x11 = _IS_LINUX and screen_kind() == "xcb"
    if not uses_x11 or os.environ.get("DISPLAY"):
        require_libraries(screen_kind())
    if uses_x11 and not (os.environ.get("DISPLAY") and _display_answers()):
        raise InputError(
            "There is no display to open the window on. The command line needs none: try "
            "`casesculpt compress iris` or `casesculpt --help` (from a checkout, `./run compress iris`)."
        )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _display_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # It stays open: an X server may reset itself when its last client leaves.
    return not xcb.xcb_connection_has_error(connection)


if __name__ == "__main__":
    print(*missing_packages(screen_kind()))
