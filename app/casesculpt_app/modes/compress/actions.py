"""What Compress adds to the menus."""

from collections.abc import Callable
from functools import partial
from typing import Any

from casesculpt_app.modes.compress.exports import CompressExports
from casesculpt_app.modes.compress.page import CompressPage
from casesculpt_app.widgets.actions import Action, Entry, Key


def _has_scene(page: CompressPage) -> Callable[[], Any]:
    return lambda: page.mode.active and page.viewing.scene


def export_entries(page: CompressPage, save_workspace: Callable[[], None]) -> list[Entry]:
    exports: dict[str, Callable[[CompressExports], None]] = {
        "Kept rows, compressing &every row…": CompressExports.kept_from_every_row,
        "&Model, to predict with elsewhere…": CompressExports.model,
        "&Table of every case…": CompressExports.cases,
        "&Influence matrix…": CompressExports.influences,
        "&Predictions for a new file…": CompressExports.predictions,
        "Copy as P&ython": partial(CompressExports.copy_script, save_workspace=save_workspace),
    }
    return [
        Action(title, partial(lambda each: each(CompressExports(page)), export), when=_has_scene(page))
        for title, export in exports.items()
    ]


def edit_entries(page: CompressPage) -> list[Entry]:
    mode, has_scene = page.bench.compress, _has_scene(page)
    edit, action = mode.edit_focus, partial(Action, mode="compress")
    return [
        # Backspace is for a Mac.
        action("&Delete the case now", partial(edit, "delete"), [Key.Delete, "Backspace"], has_scene),
        action("Re&store the case", partial(edit, "restore"), "R", has_scene),
        action("&Pin or unpin the case", lambda: edit("pin") or edit("unpin"), "P", has_scene),
        None,
        action("Dra&w on this data", page.stage.draw.click, "D", lambda: has_scene() or mode.sketch.active),
    ]


def view_entries(page: CompressPage) -> list[Entry]:
    drawer = Action(
        "&Drawer", page.drawer.toggle, "Ctrl+D", lambda: page.mode.active, lambda: page.drawer.current
    )
    return [page.stage.layers_menu, drawer]
