"""The middle of Compress mode: the headline, the classes, the map and its key."""

from typing import Any

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton

from casesculpt.arrays import Floats
from casesculpt.scenes.selection import LAYERS, Selection
from casesculpt.words import count
from casesculpt_app import engine
from casesculpt_app.state.compress_viewing import CompressViewing
from casesculpt_app.state.compressing import Compressing
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.controls import Line, Tool, label
from casesculpt_app.widgets.map_card import MapCard
from casesculpt_app.widgets.map_view import MapView, inside


class CompressMap(MapCard):
    _viewing: CompressViewing

    def __init__(self, mode: Compressing) -> None:
        compression, viewing, self._sketch = mode.compression, mode.viewing, mode.sketch
        layers = Tool("layers-outline", "Layers")
        lasso = Tool("lasso", "Lasso", hint="Select a group by drawing round it (or drag with Shift)")
        draw = Tool("draw", "Draw", hint="Add, move and erase cases")
        super().__init__(viewing, Line("warning"), layers, lasso, draw)  # One line, so playing moves nothing.
        self._compression, self.lasso, self.draw = compression, lasso, draw
        self.standing = label(
            role="muted", hint="Picking a step by its test result makes that result look better than it is."
        )
        self.foot.addWidget(self.standing)
        self.change = Line("muted")
        self.as_read = Line("muted")
        self.as_read.hide()
        for line in (self.change, self.as_read):
            self.above.addWidget(line)
        self.map.natural_height = 380
        self.before, self.before_worker = MapView("Map to compare with"), Worker(self)
        self._before_of: tuple[object, ...] = ()
        self.before.natural_height = self.map.natural_height
        self.before.box.setMouseEnabled(False, False)
        self.before.hide()
        self.maps.insertWidget(0, self.before, 1)
        for each in (self.before, self.map):
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        lasso.setCheckable(True)
        lasso.toggled.connect(lambda on: setattr(self.map, "lassoing", on))
        self.layers_menu = self._layers_menu()
        layers.setMenu(self.layers_menu)
        layers.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        draw.clicked.connect(lambda: mode.sketch.finish() if mode.sketch.active else mode.draw(blank=False))
        self.map.clicked.connect(self._click)
        self.map.lassoed.connect(self._select_inside)
        compression.grown.connect(self._show_standing)
        viewing.playback.changed.connect(self._show_standing)

    @property
    def is_lent(self) -> bool:
        return self._sketch.active

    def blank(self, message: str) -> None:
        super().blank(message)
        self.standing.setText("")
        self.change.setText("")
        self.as_read.setText("")
        self._show_before(None)
        if self.is_lent:
            self.map.show_regions(None)
            self.map.show_message(message)
            if not message:
                what = "values" if self._sketch.scale else "classes"
                self.result.setText(f"Draw at least three cases, of two {what}, to see the regions.")

    def show_scene(self, scene: Any) -> None:
        self._show_before(scene if self._viewing.shows_outcome or self._viewing.pairing else None)
        super().show_scene(scene)
        self.change.setText(*scene.change())
        self.change.setVisible(not self._viewing.pairing)
        self.as_read.setText(scene.frame.evaluation.as_read_text)
        self.as_read.setVisible(bool(self.as_read.text()))
        self._show_standing()

    def _words(self, scene: "engine.Scene") -> "engine.Words":
        return engine.Pairing.shared(scene.words()) if self._viewing.pairing else scene.words()

    def _show_before(self, scene: "engine.CompressScene | None") -> None:
        def show(first: "engine.CompressScene") -> None:
            self.before.show_projection(first.projection)
            self.before.box.setRange(QRectF(*first.canvas.rect), padding=0)
            self.before.show_regions(first.pixels, first.canvas.rect)
            self.before.show_layers(first.marks(None)[0])
            self.before.show_message()
            self.before.tell = first.in_words

        self.before.setVisible(scene is not None)
        posed, pairing = self._viewing.posed, self._viewing.pairing
        self.map.heading = posed.heading if posed else ""
        if scene and not pairing:
            self.map.heading = f"After: {count(len(scene.kept), 'case')}"
        key = (
            (
                pairing,
                scene.projection,
                scene.canvas.rect,
                scene.canvas.paint.ink.sum(),
                scene.wish.layers,
                scene.wish.colour_by,
            )
            if scene
            else ()
        )
        if key != self._before_of:
            self._before_of = key
            self.before_worker.cancel()
            if scene and pairing:
                self.before.heading = pairing.heading
                self.before_worker.start(lambda: engine.redrawn(pairing.other, scene.canvas), show)
            elif scene:
                self.before.heading = f"Before: {count(len(scene.run.cases), 'case')}"
                self.before_worker.start(lambda: engine.redrawn(scene, scene.canvas, 0), show)
            else:
                self.before.show_message(veiled=True)
                self.before.tell = lambda: ""  # Lets go of the scene.

    def _layers_menu(self) -> QMenu:
        menu, viewing = QMenu("&Layers", self), self._viewing
        for name, title in LAYERS.items():
            action = menu.addAction(title)
            action.setCheckable(True)
            action.setData(name)
            action.triggered.connect(lambda _=False, name=name: viewing.set_layers(viewing.layers ^ {name}))
        menu.aboutToShow.connect(self._tick_layers)
        return menu

    def _tick_layers(self) -> None:
        for action in self.layers_menu.actions():
            action.setChecked(action.data() in self._viewing.layers)

    def _show_standing(self) -> None:
        run, scene = self._compression.run, self.scene
        if (
            run is None
            or scene is None
            or scene.step == 0
            or self._viewing.playback.playing
            or self._viewing.posed
        ):
            self.standing.setText("")
        elif run.is_decided and scene.step == run.step:
            self.standing.setText("★ the step that the stop rule chose")
        elif self._viewing.playback.touring:
            self.standing.setText(f"step {scene.step:,}")
        else:
            self.standing.setText("step picked by hand")

    def _click(self, point: Floats) -> None:
        if self._viewing.scene:
            row = self.row_at(point)
            self._viewing.select(
                Selection(spot=(float(point[0]), float(point[1]))) if row is None else Selection.of([row])
            )

    def _select_inside(self, corners: Floats) -> None:
        if scene := self._viewing.scene:
            rows = scene.plotted()
            self._viewing.select(Selection.of(rows[inside(scene.projection.xy[rows], corners)]))
            self.lasso.setChecked(False)
