"""The card that draws a scene: the map, with the headline and classes above it and the key below."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from casesculpt.arrays import Floats
from casesculpt_app import engine
from casesculpt_app.state.viewing import Viewing
from casesculpt_app.widgets.controls import Line, Tool, label
from casesculpt_app.widgets.finder import Finder
from casesculpt_app.widgets.layouts import column, dress, panel, row
from casesculpt_app.widgets.legend import Legend
from casesculpt_app.widgets.map_view import MapView, canvas_for
from casesculpt_app.widgets.motion import UNNOTICED_MS
from casesculpt_app.widgets.theme import appearance, px

_FIRST_WORDS = "Getting ready… The very first start takes a little longer."


class MapCard(QFrame):
    """`alert` is shown above the map when there is something to warn of; `tools` float over the map."""

    spoke = Signal(str)
    """The scene's caption."""

    def __init__(self, viewing: Viewing, alert: QLabel, *tools: QWidget) -> None:
        super().__init__()
        self._viewing = viewing
        self.scene: engine.Scene | None = None
        self._before: engine.Scene | None = None
        self._plane: tuple[Floats | None, list[float]] = (None, [])
        self.headline, self.result, self.alert = label(" ", "headline"), Line("subline"), alert
        self.classes, self.key, self.agreement = Legend("Classes", 3), Legend("Key", 2), Line("muted")
        self.map = MapView()
        self.map.describe = self._describe
        self.map.tell = lambda: self.scene.in_words() if self.scene else ""
        fit = Tool("fit-to-screen-outline", "Fit the map", self.map.fit, "Fit the map (or double-click it)")
        self.map.float_over(panel(column(fit, *tools, gap=0), "tools", (2, 2)))
        top = row(self.headline, self.result, gap=12, grow=self.result)
        self.foot = row(self.agreement, grow=self.agreement)
        self.above = column(top, gap=0)
        self.maps = row(self.map, gap=10, grow=self.map)
        self.finder, self._is_searching = Finder(viewing, self._zoom_to_the_spotlight), False
        layout = column(
            self.above,
            self.finder,
            self.classes,
            alert,
            self.maps,
            self.key,
            self.foot,
            gap=3,
            grow=self.maps,
        )
        dress(self, layout, (12, 8, 12, 6))
        self.map.viewport_changed.connect(self._send_canvas)
        self.map.box.sigRangeChangedManually.connect(lambda: setattr(viewing, "is_zoomed", True))
        appearance().changed.connect(self._send_canvas)
        # A result that comes back within a blink replaces the old one without a blank in between.
        self._blank_soon = QTimer(self, singleShot=True, interval=UNNOTICED_MS)
        self._blank_soon.timeout.connect(
            lambda: self.blank("Working…" if viewing.projection else _FIRST_WORDS)
        )
        viewing.projected.connect(self._lay_out_plane)
        viewing.scene_changed.connect(self._follow)
        viewing.blanked.connect(self.blank)
        MapCard.blank(self, _FIRST_WORDS)

    @property
    def is_lent(self) -> bool:
        """Whether something else supplies the plane and its marks for now."""
        return False

    def blank(self, message: str) -> None:
        self._blank_soon.stop()
        self.scene = None
        self.headline.setText(" ")
        self.result.setText("")
        self.headline.show()
        self.result.show()
        self.agreement.setText("")
        self._warn("")
        self.classes.show_entries([])
        self.key.show_entries([])
        self.map.show_message(message, veiled=True)
        self.spoke.emit("")

    def show_scene(self, scene: "engine.Scene") -> None:
        self._blank_soon.stop()
        previous, self.scene, words = self.scene, scene, self._words(scene)
        seconds = self._viewing.playback.blend_seconds if previous else 0
        if moved := previous is None or previous.moment != scene.moment:
            self._before = previous
        self.map.show_message(words.on_map)
        if previous is None or previous.pixels is not scene.pixels:
            self.map.show_regions(scene.pixels, scene.canvas.rect, seconds if moved else min(seconds, 0.1))
        if not self.is_lent:
            layers, key = scene.marks(self._before)
            self.map.show_layers(layers, seconds if moved else None)
            self.key.show_entries(key)
        self.headline.setText(words.headline)
        for line in (self.headline, self.result):
            line.setVisible(bool(words.headline))
        self.result.setText(words.result)
        self.finder.show_scene(scene, self._is_searching)
        self.classes.set_most_lines(3 if self.finder.isHidden() or self.width() < px(560) else 2)
        self.classes.show_entries(words.classes)
        self.classes.setVisible(bool(words.classes))
        self._warn(words.warning)
        self.agreement.setText(*words.agreement)
        self.spoke.emit(words.caption)

    def _words(self, scene: "engine.Scene") -> "engine.Words":
        return scene.words()

    def begin_search(self) -> None:
        if self.scene:
            self._is_searching = True
            self.finder.show_scene(self.scene, True)
            self.finder.search.setFocus()
            self.finder.search.selectAll()

    def _zoom_to_the_spotlight(self) -> None:
        if (scene := self._viewing.scene) and len(rows := scene.guidance.among(scene.cases)):
            self._viewing.is_zoomed = True
            self.map.fit_round(scene.projection.xy[rows])

    def row_at(self, point: Floats) -> int | None:
        if (scene := self._viewing.scene) is None:
            return None
        return self.map.pick(point, scene.projection.xy, scene.guidance.among(scene.kept), scene.plotted())

    def _follow(self) -> None:
        if scene := self._viewing.scene:
            self.show_scene(scene)
        elif not self.is_lent:
            self._blank_soon.start()

    def _warn(self, message: str) -> None:
        self.alert.setText(message)
        self.alert.setVisible(bool(message))

    def _describe(self, point: Floats) -> str:
        row, scene = self.row_at(point), self._viewing.scene
        return "" if row is None or scene is None else scene.name(row)

    def _lay_out_plane(self) -> None:
        projection = self._viewing.projection
        if projection and not self.is_lent:
            self.scene, units = None, projection.units.tolist()
            if projection.xy is not self._plane[0] or units != self._plane[1]:  # Otherwise the zoom stays.
                self._plane, self._viewing.is_zoomed = (projection.xy, units), False
                self.map.show_projection(projection)
        self._send_canvas()

    def _send_canvas(self) -> None:
        if self._viewing.projection:
            self._viewing.set_canvas(canvas_for(self.map))
