"""The buttons that edit a run by hand."""

from functools import partial

from PySide6.QtWidgets import QFrame, QMenu, QToolButton

from casesculpt_app import engine
from casesculpt_app.state.compressing import Compressing
from casesculpt_app.widgets.controls import Tool, literal
from casesculpt_app.widgets.layouts import row
from casesculpt_app.widgets.marks import mark_icon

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
        self.classes_menu = QMenu(self)
        self.classes_menu.aboutToShow.connect(self._list_classes)
        relabel.setMenu(self.classes_menu)
        relabel.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setLayout(row(*self.buttons.values(), gap=0))

    def show_scene(self, scene: "engine.CompressScene | None") -> None:
        for action, button in self.buttons.items():
            button.setVisible(bool(scene and scene.editable(action)))

    def _list_classes(self) -> None:
        self.classes_menu.clear()
        if scene := self._mode.viewing.scene:
            for code, name in enumerate(scene.run.target.labels.tolist()):
                self.classes_menu.addAction(
                    mark_icon(code), literal(name), partial(self._mode.edit_focus, "relabel", name)
                )
