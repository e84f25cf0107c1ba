"""Asking for files and folders, and before a file is replaced."""

import os
import re
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFileDialog, QMessageBox, QWidget

from casesculpt.files.options import TABLE_SUFFIXES
from casesculpt_app import engine
from casesculpt_app.widgets import preferences

_Button = QMessageBox.StandardButton
TABLE_PATTERNS = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
TABLE_FILTER = f"Tables ({TABLE_PATTERNS});;All files (*)"
VECTOR_FILTER = "NumPy vectors (*.npy *.npz)"


def question(parent: QWidget, text: str, detail: str, buttons: QMessageBox.StandardButton) -> QMessageBox:
    box = QMessageBox(
        QMessageBox.Icon.NoIcon, "CaseSculpt", text, buttons, parent, textFormat=Qt.TextFormat.PlainText
    )
    box.setInformativeText(detail)
    box.setDefaultButton(_Button.Save)
    return box


def may_replace(parent: QWidget, text: str, detail: str) -> bool:
    box = question(parent, text, detail, _Button.Save | _Button.Cancel)
    box.button(_Button.Save).setText("Replace")
    box.setDefaultButton(_Button.Cancel)
    answer = box.exec()
    box.deleteLater()
    return answer == _Button.Save


def ask_to_leave_out(parent: QWidget, text: str, detail: str, offer: str) -> bool | None:
    """Before saving data: whether the `offer`, if there is one, was ticked; None to cancel."""
    box, leave_out = question(parent, text, detail, _Button.Save | _Button.Cancel), QCheckBox(offer)
    if offer:
        box.setCheckBox(leave_out)
    answer = leave_out.isChecked() if box.exec() == _Button.Save else None
    box.deleteLater()
    return answer


def _folder() -> Path:
    recent = preferences.recent_files()
    return Path(recent[0]).parent if recent else Path.home()


def path_to_open(parent: QWidget, title: str, filters: str) -> str:
    return QFileDialog.getOpenFileName(parent, title, str(_folder()), filters)[0]


def folder_to_open(parent: QWidget, title: str) -> str:
    return QFileDialog.getExistingDirectory(parent, title, str(_folder()))


def rows_like(parent: QWidget, title: str, data: "engine.Dataset | None") -> str:
    """More rows: a folder if the data came as one, or else a file."""
    if data is not None and data.table.types.get(0) == "picture":
        return folder_to_open(parent, title.replace(" file", " folder"))
    has_vectors = data is not None and data.table.beside
    return path_to_open(parent, title, f"{VECTOR_FILTER};;{TABLE_FILTER}" if has_vectors else TABLE_FILTER)


def path_to_save(parent: QWidget, title: str, suggestion: str, filters: str) -> str:
    """Adds the suffix, and then asks about replacing: the systems' dialogs differ in both."""
    start = Path(str(preferences.store().value("saved in", str(_folder())))) / suggestion
    while True:
        dialog = QFileDialog(parent, title, str(start), filters)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        chosen, kind = dialog.exec() and dialog.selectedFiles()[0], dialog.selectedNameFilter()
        dialog.deleteLater()
        if not chosen:
            return ""
        path = Path(chosen)
        preferences.store().setValue("saved in", str(path.parent))
        if path.suffix.lower() not in _suffixes(filters):
            if path.suffix.lower() in TABLE_SUFFIXES and path.is_file():
                return str(path)  # Somebody's table was picked. The caller refuses it, and says why.
            path = path.with_name(path.name + _suffixes(kind or filters)[0])
        if not os.path.lexists(path) or may_replace(
            parent, f"{path.name} already exists.", "Replacing it erases what it holds now."
        ):
            return str(path)
        start = path


def _suffixes(filters: str) -> list[str]:
    return re.findall(r"\*(\.\w+)", filters)


def tables_to_open(parent: QWidget, title: str, folder: bool) -> list[str]:
    """Some tables, or one folder of them."""
    if folder:
        return [*filter(None, [folder_to_open(parent, title)])]
    return QFileDialog.getOpenFileNames(parent, title, str(_folder()), TABLE_FILTER)[0]
