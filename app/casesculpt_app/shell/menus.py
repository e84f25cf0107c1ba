"""The menus and their shortcuts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QSizePolicy

from casesculpt.teaching.lessons import PANES
from casesculpt_app.lessons.classroom import Classroom
from casesculpt_app.modes.compress.actions import edit_entries, export_entries, view_entries
from casesculpt_app.modes.pages import Pages
from casesculpt_app.modes.review import actions as review
from casesculpt_app.shell import dialogs
from casesculpt_app.shell.exports import FigureExports
from casesculpt_app.shell.files import Files
from casesculpt_app.state.workbench import MODES
from casesculpt_app.widgets import preferences
from casesculpt_app.widgets.actions import Action, Entry, Key, MenuBuilder
from casesculpt_app.widgets.controls import literal, name_the_inner_button
from casesculpt_app.widgets.map_card import MapCard
from casesculpt_app.widgets.map_view import MapView
from casesculpt_app.widgets.theme import appearance

_SCHEMES = {"System": "system", "Light": "light", "Dark": "dark"}
_TEXT_SIZES = {"Small": 0.9, "Normal": 1.0, "Large": 1.15, "Larger": 1.3}


class Menus(MenuBuilder):
    def __init__(
        self,
        pages: Pages,
        files: Files,
        figures: FigureExports,
        classroom: Classroom,
        present: Callable[[], None],
    ) -> None:
        super().__init__(window := pages.window())
        self._pages, self._files, self._bench, self.bar = pages, files, pages.bench, QMenuBar()
        self._lessons = classroom.player
        self.bar.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        name_the_inner_button(self.bar, "More menus")
        help_entries = [
            Action("&Shortcuts", lambda: dialogs.show_shortcuts(window, self.actions.values()), "F1"),
            Action("&Glossary", partial(dialogs.show_glossary, window)),
            Action("&About CaseSculpt", partial(dialogs.show_about, window)),
        ]
        self.bar.addMenu(file := self.menu("&File", self._file_entries()))
        self.export = self.menu("&Export", self._export_entries(figures))
        file.insertMenu(file.actions()[-2], self.export)
        self.bar.addMenu(self.menu("&Edit", self._edit_entries()))
        self.bar.addMenu(self.menu("&View", self._view_entries(present)))
        self.bar.addMenu(self.menu("&Lessons", classroom.entries()))
        self.bar.addMenu(self.menu("&Help", help_entries))
        self.actions["Quit"].setMenuRole(QAction.MenuRole.QuitRole)
        self.actions["About CaseSculpt"].setMenuRole(QAction.MenuRole.AboutRole)
        self._bench.mode_changed.connect(lambda: self.show_mode(self._bench.mode_name))
        self.show_mode(self._bench.mode_name)

    def _edit_entries(self) -> list[Entry]:
        def history() -> Any:
            return self._bench.mode.history

        redo = [key.toString() for key in QKeySequence.keyBindings(Key.Redo)]
        return [
            Action("&Undo", lambda: history().undo(), Key.Undo, lambda: history() and history().past),
            Action("&Redo", lambda: history().redo(), [*redo], lambda: history() and history().future),
            None,
            *edit_entries(self._pages.compress),
            *review.edit_entries(self._bench),
        ]

    def _has_data(self) -> bool:
        return self._bench.library.sources is not None

    def _file_entries(self) -> list[Entry]:
        files, recent = self._files, self.menu("Open &recent", [])
        recent.aboutToShow.connect(lambda: self._list_recent(recent))

        def attaching(role: str) -> Action:
            def is_attached() -> bool:
                return getattr(self._bench.library.sources, role, None) is not None

            toggle = partial(files.toggle_attached, role)
            return Action(f"Use a separate {role} file…", toggle, "", self._has_data, is_attached)

        return [
            Action("&Open…", files.choose, Key.Open),
            Action("Open a &folder of pictures…", files.choose_folder, "Ctrl+Shift+O"),
            recent,
            Action("&Paste a table", files.paste, Key.Paste),
            Action("&New drawing", self._bench.new_drawing, Key.New),
            None,
            Action("&Columns…", files.edit_columns, "Ctrl+I", self._has_data),
            Action("Add &vectors from a file…", files.choose_vectors, when=self._has_data),
            *map(attaching, ("reference", "test")),
            None,
            Action("&Save workspace…", files.save_workspace, Key.Save, self._has_data),
            None,
            Action("&Quit", self._window.close, "Ctrl+Q"),
        ]

    def _export_entries(self, figures: FigureExports) -> list[Entry]:
        pages = self._pages

        def has_scene() -> bool:
            return bool(
                pages.current.playback and self._bench.mode.viewing and self._bench.mode.viewing.scene
            )

        def has(kind: str) -> bool:
            data = self._bench.library.dataset
            return has_scene() and data is not None and data.medium(kind) is not None

        return [
            Action("&Kept rows…", lambda: pages.current.save_kept_rows(), "Ctrl+E", has_scene),
            Action(
                "Kept pict&ures…", lambda: pages.current.save_kept_pictures(), when=lambda: has("picture")
            ),
            Action("Kept &vectors…", lambda: pages.current.save_kept_vectors(), when=lambda: has("vector")),
            *export_entries(pages.compress, self._files.save_workspace),
            None,
            *review.export_entries(self._bench, partial(pages.named, "review")),
            None,
            Action(
                "&Web page…",
                lambda: figures.web_page(self._lessons.shown),
                when=lambda: has_scene() and self._bench.mode_name in PANES,
            ),
            Action("&Figure…", figures.figure, "Ctrl+Shift+E", self._has_data),
            Action("&Copy figure", figures.copy_figure, "Ctrl+Shift+C", self._has_data),
            Action(
                "Fil&m of the run…", figures.film, when=lambda: getattr(pages.current.playback, "last", 0)
            ),
        ]

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in map(Path, preferences.recent_files()):
            menu.addAction(literal(f"{path.name}  ({path.parent})"), partial(self._files.open, str(path)))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _view_entries(self, present: Callable[[], None]) -> list[Entry]:
        bench = self._bench

        def switch(number: int, name: str) -> Action:
            go = partial(bench.set_mode, name)
            return Action(name.title(), go, f"Ctrl+{number}", ticked=lambda: bench.mode_name == name)

        def on_maps(change: Callable[[MapView], None]) -> None:
            for view in self._pages.current.findChildren(MapView):
                change(view)

        def on_cards(act: Callable[[MapCard], None]) -> None:
            for card in self._pages.current.findChildren(MapCard):
                act(card)

        def setting(name: str, title: str, value: object) -> Action:
            choose = partial(preferences.set_appearance, name, value)
            return Action(title, choose, ticked=lambda: getattr(appearance(), name) == value)

        def toggle_motion() -> None:
            preferences.set_appearance("reduced_motion", not appearance().reduced_motion)

        return [
            *(switch(*pair) for pair in enumerate(MODES, 1)),
            None,
            Action("Zoom &in", partial(on_maps, lambda view: view.zoom(1.4)), Key.ZoomIn),
            Action("Zoom &out", partial(on_maps, lambda view: view.zoom(1 / 1.4)), Key.ZoomOut),
            Action("&Fit the map", partial(on_maps, MapView.fit), "Ctrl+0"),
            Action("Fi&nd on the map", partial(on_cards, MapCard.begin_search), Key.Find, self._has_data),
            *view_entries(self._pages.compress),
            None,
            Action("&Present", present, "F5"),
            self.menu("&Theme", (setting("scheme", *pair) for pair in _SCHEMES.items())),
            self.menu("Text &size", (setting("text_size", *pair) for pair in _TEXT_SIZES.items())),
            Action("Reduce &motion", toggle_motion, ticked=lambda: appearance().reduced_motion),
        ]
