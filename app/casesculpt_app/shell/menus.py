"""The menus and their shortcuts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu

from casesculpt_app.lessons.catalogue import lesson_titles
from casesculpt_app.shell import dialogs
from casesculpt_app.widgets import preferences
from casesculpt_app.widgets.controls import literal
from casesculpt_app.widgets.map_view import MapView
from casesculpt_app.widgets.theme import appearance

if TYPE_CHECKING:
    from casesculpt_app.shell.window import Window

Key = QKeySequence.StandardKey
Condition = Callable[[], Any]
_TEXT_SIZES = {"Small": 0.9, "Normal": 1.0, "Large": 1.15, "Larger": 1.3}


class Menus:
    def __init__(self, window: "Window") -> None:
        self._window = window
        self.actions: dict[str, QAction] = {}
        self.export, self.lessons = QMenu("&Export", window), QMenu("&Lessons", window)
        bar = window.menu_bar
        self._file_menu(bar.addMenu("&File"))
        self._edit_menu(bar.addMenu("&Edit"))
        self._view_menu(bar.addMenu("&View"))
        bar.addMenu(self.lessons)
        for name, title in lesson_titles().items():
            self._add(self.lessons, literal(title), partial(window.lessons.begin, name))
        help_menu = bar.addMenu("&Help")
        self._add(
            help_menu, "&Shortcuts", lambda: dialogs.show_shortcuts(window, self.actions.values()), "F1"
        )
        self._add(help_menu, "&Glossary", lambda: dialogs.show_glossary(window))
        self._add(help_menu, "&About CaseSculpt", lambda: dialogs.show_about(window)).setMenuRole(
            QAction.MenuRole.AboutRole
        )
        for key, action in (
            ("Esc", window.escape),
            ("PgDown", partial(window.turn_page, 1)),
            ("PgUp", partial(window.turn_page, -1)),
        ):
            QShortcut(QKeySequence(key), window).activated.connect(action)

    def _add(
        self,
        menu: QMenu,
        title: str,
        run: Callable[[], Any],
        key: Key | str = "",
        when: Condition | None = None,
        ticked: Condition | None = None,
    ) -> QAction:
        """`when` greys the entry while its menu is open, and guards its shortcut at other times."""
        action = menu.addAction(title)
        action.setShortcut(QKeySequence(key))
        action.triggered.connect(lambda: (when is None or when()) and run())
        if when:
            menu.aboutToShow.connect(lambda: action.setEnabled(bool(when())))
            menu.aboutToHide.connect(lambda: action.setEnabled(True))
        if ticked:
            action.setCheckable(True)
            menu.aboutToShow.connect(lambda: action.setChecked(bool(ticked())))
        self._window.addAction(action)  # So that the shortcut works while presenting hides the menu bar.
        self.actions[title.replace("&", "").rstrip("…")] = action
        return action

    def _has_shot(self) -> bool:
        return self._window.mode == "compress" and self._window.compress.viewing.shot is not None

    def _file_menu(self, menu: QMenu) -> None:
        window, add = self._window, self._add
        files, exports, library = window.files, window.exports, window.library

        def has_data() -> bool:
            return library.sources is not None

        add(menu, "&Open…", files.choose, Key.Open)
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(lambda: self._list_recent(recent))
        add(menu, "&Paste a table", files.paste, Key.Paste)
        add(
            menu,
            "&New drawing",
            window.new_drawing,
            Key.New,
        )
        menu.addSeparator()
        add(menu, "&Columns…", files.edit_columns, "Ctrl+I", has_data)
        for role in ("reference", "test"):
            attached = partial(
                lambda role: library.sources and getattr(library.sources, role) is not None, role
            )
            add(
                menu,
                f"Use a separate {role} file…",
                partial(files.toggle_attached, role),
                when=has_data,
                ticked=attached,
            )
        menu.addSeparator()
        add(menu, "&Save workspace…", files.save_workspace, Key.Save, has_data)
        menu.addMenu(self.export)
        menu.addSeparator()
        add(menu, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

        add(
            self.export,
            "&Kept rows…",
            exports.kept_rows,
            "Ctrl+E",
            lambda: window.page.kept_rows() is not None,
        )
        add(
            self.export,
            "Kept rows, compressing &every row…",
            exports.kept_from_every_row,
            when=self._has_shot,
        )
        add(self.export, "&Table of every case…", exports.cases, when=self._has_shot)
        add(self.export, "&Influence matrix…", exports.influences, when=self._has_shot)
        add(self.export, "&Predictions for a new file…", exports.predictions, when=self._has_shot)
        add(self.export, "Copy as P&ython", exports.copy_script, when=self._has_shot)
        self.export.addSeparator()
        add(self.export, "&Figure…", exports.figure, "Ctrl+Shift+E", has_data)
        add(self.export, "&Copy figure", exports.copy_figure, "Ctrl+Shift+C", has_data)
        add(
            self.export,
            "Fil&m of the run…",
            exports.film,
            when=lambda: window.page.playback and window.page.playback.last,
        )

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in preferences.recent_files():
            menu.addAction(
                literal(f"{Path(path).name}  ({Path(path).parent})"), partial(self._window.files.open, path)
            )
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _edit_menu(self, menu: QMenu) -> None:
        window, page, add = self._window, self._window.compress, self._add
        what_if, sketch = page.inspector.what_if, page.drawing.sketch
        add(
            menu,
            "&Undo",
            page.undo,
            Key.Undo,
            lambda: window.page is page and (sketch.past if page.drawing.active else page.compression.edits),
        )
        redo = add(
            menu,
            "&Redo",
            page.redo,
            when=lambda: (
                window.page is page and (sketch.future if page.drawing.active else page.compression.undone)
            ),
        )
        redo.setShortcuts(QKeySequence.keyBindings(Key.Redo))
        menu.addSeparator()
        delete = add(menu, "&Delete the case now", partial(what_if.apply, "delete"), when=self._has_shot)
        delete.setShortcuts([QKeySequence(Key.Delete), QKeySequence("Backspace")])  # A Mac's Delete key.
        add(menu, "Re&store the case", partial(what_if.apply, "restore"), "R", self._has_shot)
        add(
            menu,
            "&Pin or unpin the case",
            lambda: what_if.apply("pin") or what_if.apply("unpin"),
            "P",
            self._has_shot,
        )
        menu.addSeparator()
        add(
            menu,
            "Dra&w on this data",
            page.stage.draw.click,
            "D",
            lambda: self._has_shot() or page.drawing.active,
        )

    def _view_menu(self, menu: QMenu) -> None:
        window, page, add = self._window, self._window.compress, self._add
        for number, mode in enumerate(("compress", "stream", "compare"), 1):
            add(
                menu,
                mode.title(),
                partial(window.set_mode, mode),
                f"Ctrl+{number}",
                ticked=partial(lambda mode: window.mode == mode, mode),
            )
        menu.addSeparator()

        def on_maps(change: Callable[[MapView], None]) -> Callable[[], None]:
            return lambda: [change(view) for view in window.page.findChildren(MapView)] and None  # type: ignore[func-returns-value,return-value]

        add(menu, "Zoom &in", on_maps(lambda view: view.zoom(1.4)), Key.ZoomIn)
        add(menu, "Zoom &out", on_maps(lambda view: view.zoom(1 / 1.4)), Key.ZoomOut)
        add(menu, "&Fit the map", on_maps(MapView.fit), "Ctrl+0")
        menu.addMenu(page.stage.layers_menu)
        add(
            menu,
            "&Drawer",
            page.drawer.toggle,
            "Ctrl+D",
            lambda: window.page is page,
            lambda: page.drawer.current,
        )
        menu.addSeparator()
        add(menu, "&Present", window.toggle_presenting, "F5")
        for title, name, values in (
            ("&Theme", "scheme", {s.title(): s for s in ("system", "light", "dark")}),
            ("Text &size", "text_size", _TEXT_SIZES),
        ):
            submenu = menu.addMenu(title)
            for text, value in values.items():
                is_set = partial(lambda name, value: getattr(appearance(), name) == value, name, value)
                add(submenu, text, partial(preferences.set_appearance, name, value), ticked=is_set)
        add(
            menu,
            "Reduce &motion",
            lambda: preferences.set_appearance("reduced_motion", not appearance().reduced_motion),
            ticked=lambda: appearance().reduced_motion,
        )
