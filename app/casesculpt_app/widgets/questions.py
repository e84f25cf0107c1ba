"""Questions that must be answered before a file is written."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

_Button = QMessageBox.StandardButton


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
