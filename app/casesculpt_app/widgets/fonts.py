"""A text font where Qt finds none, as off screen on Windows. All text would take the icons' font."""

import os
from pathlib import Path

from PySide6.QtGui import QFont, QFontDatabase
from PySide6.QtWidgets import QApplication

from casesculpt.errors import InputError

# The text, its bold forms and the symbols, and then what other systems that run Windows programs have.
_FILES = ("segoeui", "seguisb", "segoeuib", "seguisym", "arial", "arialbd", "DejaVuSans", "DejaVuSans-Bold")
_OTHER_SCRIPTS = ("msyh", "YuGothR", "malgun", "Nirmala")


def provide_text_font() -> None:
    if QFontDatabase.families():
        return
    folder, families = Path(os.environ.get("WINDIR", "C:/Windows")) / "Fonts", []
    for name in (*_FILES, *_OTHER_SCRIPTS):
        for path in folder.glob(f"{name}.tt[fc]"):
            families += QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFont(str(path)))
    if not families:
        raise InputError(
            "No font is installed. On Debian or Ubuntu, run: sudo apt-get install fonts-dejavu-core"
        )
    QApplication.setFont(QFont(list(dict.fromkeys(families))))
