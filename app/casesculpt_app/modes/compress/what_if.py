"""The buttons that edit a run by hand."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QFrame, QToolButton

from casesculpt_app import engine
from casesculpt_app.state.compressing import Compressing
from casesculpt_app.widgets.controls import Tool
from casesculpt_app.widgets.layouts import having, row
from casesculpt_app.widgets.outcomes import OutcomeMenu

_ACTIONS = {
    "delete": ("delete-outline", "Delete now", "Delete now; the run goes on from here (Del)"),
    "restore": ("restore", "Restore", "Bring back, pinned so as not to go again (R)"),
    "pin": ("pin-outline", "Pin", "Pin: never delete (P)"),
    "unpin": ("pin-off-outline", "Unpin", "Let the run delete it again (P)"),
}


class WhatIf(QFrame):
    def __init__(self, mode: Compressing) -> None:
        super().__init__()
        self._mode = mode
        self.buttons = {
            action: Tool(picture, title, partial(mode.edit_focus, action), hint)
            for action, (picture, title, hint) in _ACTIONS.items()
        }
        self.buttons["relabel"] = relabel = Tool("tag-outline", "Change class")
        self.classes_menu = OutcomeMenu(self, self._in_focus, partial(mode.edit_focus, "relabel"))
        relabel.setMenu(self.classes_menu)
        relabel.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setLayout(row(*self.buttons.values(), gap=0))

    def show_scene(self, scene: "engine.CompressScene | None") -> None:
        for action, button in self.buttons.items():
            button.setVisible(bool(scene and scene.editable(action)))
        if scene:
            title = f"Change {scene.run.target.noun}"
            having(self.buttons["relabel"], accessibleName=title, toolTip=title)

    def _in_focus(self) -> "tuple[engine.Dataset, Any] | None":
        if (scene := self._mode.viewing.scene) and (rows := scene.editable("relabel")):
            return scene.run.dataset, scene.frame.y[rows[0]]
        return None
