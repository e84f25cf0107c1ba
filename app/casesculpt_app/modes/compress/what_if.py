"""The buttons that edit a run by hand."""

import numpy as np
from PySide6.QtWidgets import QFrame, QMenu, QToolButton

from casesculpt.compress.edits import Edit
from casesculpt_app.state.compression import Compression
from casesculpt_app.state.selection import Selection
from casesculpt_app.state.viewing import Shot, Viewing
from casesculpt_app.widgets.controls import Tool, literal, row
from casesculpt_app.widgets.marks import mark_icon

_ACTIONS = {
    "delete": ("delete-outline", "Delete now", "Delete now; the run goes on from here (Del)"),
    "restore": ("restore", "Restore", "Bring back, pinned so as not to go again (R)"),
    "pin": ("pin-outline", "Pin", "Pin: never delete (P)"),
    "unpin": ("pin-off-outline", "Unpin", "Let the run delete it again (P)"),
}


class WhatIf(QFrame):
    def __init__(self, compression: Compression, viewing: Viewing) -> None:
        super().__init__()
        self._compression, self._viewing = compression, viewing
        self.buttons = {
            action: Tool(picture, title, lambda action=action: self.apply(action), hint)  # type: ignore[misc]
            for action, (picture, title, hint) in _ACTIONS.items()
        }
        self.buttons["relabel"] = relabel = Tool("tag-outline", "Change class")
        self.classes_menu = QMenu(self)
        self.classes_menu.aboutToShow.connect(self._list_classes)
        relabel.setMenu(self.classes_menu)
        relabel.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setLayout(row(*self.buttons.values(), gap=0))

    def show_shot(self, shot: Shot | None) -> None:
        for action, button in self.buttons.items():
            button.setVisible(bool(shot and _rows_for(shot, action)))

    def apply(self, action: str, label: str | None = None) -> bool:
        """Edit the cases in focus; False if the action suits none of them."""
        shot = self._viewing.shot
        rows = _rows_for(shot, action) if shot else []
        if shot and action == "relabel":
            data = shot.run.corrected
            rows = [row for row in rows if data.classes[data.codes[row]] != label]
        if shot and rows:
            self._viewing.select(Selection.of(shot.focus.rows or rows))
            self._compression.edit(Edit(action, rows, shot.frame.step, label))
        return bool(rows)

    def _list_classes(self) -> None:
        self.classes_menu.clear()
        if shot := self._viewing.shot:
            for code, name in enumerate(shot.run.classes.tolist()):
                self.classes_menu.addAction(
                    mark_icon(code), literal(name), lambda name=name: self.apply("relabel", name)
                )


def _rows_for(shot: Shot, action: str) -> list[int]:
    """Test and reference rows are never among them."""
    focus, frame = shot.focus, shot.frame
    rows = np.array(sorted(focus.rows) if focus.row is None else [focus.row], int)
    rows = rows[shot.run.case_of[rows] >= 0]
    alive, pinned = frame.alive[rows], frame.pinned[rows]
    suits = {"delete": alive, "restore": ~alive, "pin": alive & ~pinned, "unpin": pinned}
    return rows[suits.get(action, slice(None))].tolist()
