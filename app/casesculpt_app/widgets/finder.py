"""The line above a map of texts or of many classes: search by words, and focus on a few classes."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFrame,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QToolButton,
    QWidgetAction,
)

from casesculpt.scenes.selection import Spotlight
from casesculpt_app import engine
from casesculpt_app.state.viewing import Viewing
from casesculpt_app.widgets.controls import Line, Tool, name_the_inner_button
from casesculpt_app.widgets.layouts import column, having, hint_only, panel, row
from casesculpt_app.widgets.marks import mark_icon
from casesculpt_app.widgets.theme import px


class Finder(QFrame):
    def __init__(self, viewing: Viewing, zoom: Callable[[], None]) -> None:
        super().__init__()
        self._viewing, self._named = viewing, list[str]()
        self._ticked: object = None
        self.search = having(QLineEdit(), accessibleName="Search the map", clearButtonEnabled=True)
        name_the_inner_button(self.search, "Clear the search")
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # Or the keys that play would type into it.
        self.search.setMaximumWidth(px(210))
        self.search.textEdited.connect(lambda words: self._change(words=words))
        self.search.returnPressed.connect(zoom)
        self.search.returnPressed.connect(self.search.clearFocus)

        self.filter = having(QLineEdit(), placeholderText="Find a class", accessibleName="Find a class")
        self.filter.textChanged.connect(self._filter)
        self.classes = having(QListWidget(), accessibleName="Classes to focus on", minimumWidth=px(260))
        self.classes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.classes.itemClicked.connect(self._toggle)
        self.classes.itemActivated.connect(
            lambda item: None if self.classes.underMouse() else self._toggle(item)
        )
        menu, holder = QMenu(self), QWidgetAction(self)
        holder.setDefaultWidget(panel(column(self.filter, self.classes, gap=4), margins=(6, 6)))
        menu.addAction(holder)
        menu.aboutToShow.connect(self.filter.setFocus)
        self.focus = Tool("filter-outline", "Classes", hint="Focus on a few classes").with_text()
        self.focus.setMenu(menu)
        self.focus.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

        self.found = Line("muted")
        self.zoom = Tool("magnify-scan", "Zoom to them", zoom)
        self.clear = Tool("close", "Show every case", lambda: viewing.set_spotlight(Spotlight()))
        self.line = row(self.search, self.focus, self.found, self.zoom, self.clear, gap=4, grow=self.found)
        self.setLayout(self.line)
        hint_only(self).hide()

    def show_scene(self, scene: "engine.Scene", is_asked_for: bool) -> None:
        guidance, naming, spotlight = scene.guidance, scene.naming, self._viewing.spotlight
        self.setVisible(guidance.offers_search or guidance.lit is not None or is_asked_for)
        if self.isHidden():
            return
        self.search.setPlaceholderText("Search by words" if naming.exhibits.kind == "text" else "Search")
        if self.search.text() != spotlight.words:
            self.search.setText(spotlight.words)
        if (named := [naming.kind(code) for code in range(len(naming.target.labels))]) != self._named:
            self._named = named
            self.classes.clear()
            for code, name in enumerate(named):
                self.classes.addItem(item := QListWidgetItem(mark_icon(code), name))
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)  # The whole line toggles it.
            self.filter.clear()
        self._tick()
        self.focus.setVisible(len(named) > 1)
        chosen = f"{len(spotlight.classes)} of" if spotlight.classes else "All"
        self.focus.setText(f"{chosen} {len(named)} classes")
        self.found.setText(guidance.found(scene.kept, scene.cases))
        for tool in (self.zoom, self.clear):
            tool.setVisible(guidance.lit is not None)

    def _change(self, **changes: object) -> None:
        self._viewing.set_spotlight(replace(self._viewing.spotlight, **changes))  # type: ignore[arg-type]

    def _toggle(self, item: QListWidgetItem) -> None:
        self._change(classes=self._viewing.spotlight.classes ^ {self.classes.row(item)})

    def _tick(self) -> None:
        if (state := (self._named, self._viewing.spotlight.classes)) != self._ticked:
            self._ticked = state
            for code in range(self.classes.count()):
                self.classes.item(code).setCheckState(
                    Qt.CheckState.Checked if code in state[1] else Qt.CheckState.Unchecked
                )

    def _filter(self, text: str) -> None:
        for code, name in enumerate(self._named):
            self.classes.item(code).setHidden(
                not all(word in name.casefold() for word in text.casefold().split())
            )
