"""The small dialogs: questions, help and errors."""

import html
import logging
import traceback
from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QMessageBox,
    QPlainTextEdit,
    QTextBrowser,
    QWidget,
)

from casesculpt import __version__
from casesculpt.assets import asset
from casesculpt.data.catalogue import BUILT_IN
from casesculpt_app.widgets.controls import button, label
from casesculpt_app.widgets.layouts import STRETCH, column, having, row
from casesculpt_app.widgets.paths import ask_to_leave_out, may_replace, question
from casesculpt_app.widgets.theme import px

_Button = QMessageBox.StandardButton
_KEYS = {
    "Space": "Play or pause",
    "← →": "Step back, step forward",
    "Home, End": "Go to the start, the end",
    "C": "Go to the chosen step",
    "N": "Skip to the next step that matters",
    "Page Up, Page Down": "Step, or turn a lesson's page",
    "↑ ↓": "Move along the bars",
    "Shift + drag": "Lasso a group on the map",
    "Esc": "Clear the selection, stop drawing, stop presenting",
}


def ask_about_edits(parent: QWidget) -> int:
    buttons = _Button.Save | _Button.Discard | _Button.Cancel
    detail = "Otherwise they are lost. Your data file is never changed."
    box = question(parent, "Save your edits in a workspace first?", detail, buttons)
    box.button(_Button.Discard).setText("Don't save")
    answer = box.exec()
    box.deleteLater()
    return answer


def ask_about_saving(parent: QWidget, private_columns: list[str]) -> bool | None:
    """Whether to leave out the name and ignored columns; None to cancel."""
    detail = "Whoever you give it to can read every row in it. Features and classes always stay in."
    offer = "Leave out names and ignored columns, and number any groups" if private_columns else ""
    return ask_to_leave_out(parent, "A workspace holds your data.", detail, offer)


def ask_about_other_changes(parent: QWidget, name: str) -> bool:
    return may_replace(
        parent,
        f"{name} has been saved from somewhere else since this window opened or saved it.",
        "Replacing it erases those changes. To keep both, cancel and choose another name.",
    )


def sheet(parent: QWidget, title: str, *parts: QWidget, extra: QWidget | None = None) -> QDialog:
    """A dialog that leaves the window usable, and goes when it is closed."""
    dialog = having(QDialog(parent), windowTitle=title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    layout = column(
        *parts, row(*([extra] if extra else []), STRETCH, button("Close", dialog.close)), grow=parts[-1]
    )
    layout.setContentsMargins(12, 12, 12, 12)
    dialog.setLayout(layout)
    dialog.resize(px(560), px(520))
    dialog.show()
    return dialog


def _reading(parent: QWidget, title: str, text: str, markdown: bool = False) -> None:
    browser = having(QTextBrowser(), accessibleName=title, openLinks=False)
    browser.document().setDocumentMargin(14)
    if markdown:
        browser.setMarkdown(text)
    else:
        browser.setHtml(text)
    sheet(parent, title, browser)


def _table(pairs: Iterable[tuple[str, str]]) -> str:
    cells = "".join(
        f"<tr><td><b>{html.escape(left)}</b></td><td>{html.escape(right)}</td></tr>" for left, right in pairs
    )
    return f"<table cellpadding=3>{cells}</table>"


def show_shortcuts(parent: QWidget, actions: Iterable[QAction]) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    bound = [
        (action.shortcut().toString(native), action.text().replace("&", ""))
        for action in actions
        if not action.shortcut().isEmpty()
    ]
    _reading(parent, "Shortcuts", _table([*_KEYS.items(), *bound]))


def show_glossary(parent: QWidget) -> None:
    _reading(parent, "Glossary", asset("lessons", "glossary.md").read_text(encoding="utf-8"), markdown=True)


def show_about(parent: QWidget) -> None:
    credits = _table((entry.title, entry.credit) for entry in BUILT_IN.values() if not entry.generated)
    _reading(
        parent,
        "About CaseSculpt",
        f"<h2>CaseSculpt {__version__}</h2>"
        "<p>Watch a case base being sculpted, and ask why each case stays or goes.</p><h3>Methods</h3>"
        "<p>Badra, Marquer, Lesot, Couceiro and Leake. "
        "<i>EnergyCompress: A General Case Base Learning Strategy.</i> IJCAI 2025.</p>"
        "<p>Zhang, Zhang and Leake. <i>Case-Base Maintenance: A Streaming Approach.</i> "
        "ICCBR workshops 2016.</p>"
        "<p>The “recommended” recipe and the swap method are ours, not the papers'.</p>"
        f"<h3>Data</h3>{credits}<p>Icons: Material Design Icons, through QtAwesome.</p>",
    )


def report_error(parent: QWidget, error: BaseException) -> None:
    """For what was not foreseen. The program carries on, and one dialog collects any that follow."""
    details = f"CaseSculpt {__version__}\n" + "".join(traceback.format_exception(error))
    logging.getLogger(__name__).error("Unforeseen error", exc_info=error)
    if shown := parent.findChild(QPlainTextEdit, "error details"):
        if details not in shown.toPlainText():
            shown.appendPlainText(details)
        return
    text = having(
        QPlainTextEdit(details), readOnly=True, objectName="error details", accessibleName="Details"
    )
    copy = button("Copy the details", lambda: QApplication.clipboard().setText(text.toPlainText()))
    advice = label("Something went wrong. You can carry on; these details help to fix it.", wrap=True)
    sheet(parent, "Something went wrong", advice, text, extra=copy)
