"""Asking for files and folders."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from casesculpt.data.options import TABLE_SUFFIXES
from casesculpt_app.widgets import preferences

TABLE_PATTERNS = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
TABLE_FILTER = f"Tables ({TABLE_PATTERNS});;All files (*)"


def _folder() -> Path:
    recent = preferences.recent_files()
    return Path(recent[0]).parent if recent else Path.home()


def path_to_open(parent: QWidget, title: str, filters: str) -> str:
    return QFileDialog.getOpenFileName(parent, title, str(_folder()), filters)[0]


def path_to_save(parent: QWidget, title: str, suggestion: str, filters: str) -> str:
    """The chosen filter's suffix is added to a name that has none, before the dialog asks about replacing."""
    dialog = QFileDialog(
        parent,
        title,
        str(Path(str(preferences.store().value("saved in", str(_folder())))) / suggestion),
        filters,
    )
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(suggestion).suffix)
    dialog.filterSelected.connect(
        lambda chosen: dialog.setDefaultSuffix(chosen.rpartition("*")[2].rstrip(")"))
    )
    path = dialog.selectedFiles()[0] if dialog.exec() else ""
    dialog.deleteLater()
    if path:
        preferences.store().setValue("saved in", str(Path(path).parent))
    return path


def tables_to_open(parent: QWidget, title: str, folder: bool) -> list[str]:
    """Some tables, or one folder of them."""
    if folder:
        return [*filter(None, [QFileDialog.getExistingDirectory(parent, title, str(_folder()))])]
    return QFileDialog.getOpenFileNames(parent, title, str(_folder()), TABLE_FILTER)[0]
