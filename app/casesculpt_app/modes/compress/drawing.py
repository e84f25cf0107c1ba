"""Draw: brush, place, drag and erase cases, while the regions and the bars follow."""

import math

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QButtonGroup, QFrame, QLabel, QSizePolicy

from casesculpt.arrays import Floats
from casesculpt.scenes.shapes import Marks, looks, mark_size
from casesculpt.words import round_up
from casesculpt_app import engine
from casesculpt_app.state.compress_viewing import CompressViewing
from casesculpt_app.state.sketch import MOST_POINTS, NO_POINTS, Sketching
from casesculpt_app.widgets.controls import Amount, Choice, Tool, button
from casesculpt_app.widgets.layouts import dress, row
from casesculpt_app.widgets.map_view import MapView
from casesculpt_app.widgets.marks import mark_icon
from casesculpt_app.widgets.theme import appearance, px

_TOOLS = {
    "place": ("map-marker-plus-outline", "Place", "Click to place a case; drag a case to move it"),
    "brush": ("spray", "Brush", "Drag to spray cases"),
    "erase": ("eraser", "Erase", "Drag over cases to erase them"),
}
_BRUSH_PIXELS = 16
_MOVE_MS = 12


class Drawing(QFrame):
    """The tool bar, and the map's gesture while it is in sight."""

    def __init__(self, sketch: Sketching, viewing: CompressViewing, view: MapView) -> None:
        super().__init__()
        self.sketch, self._viewing, self._map = sketch, viewing, view
        self._held: int | None = None
        self._listed = NO_POINTS.labels
        self._last_scale: engine.Target | None = None
        # A mouse reports far more often than the screen shows, and each move is a whole new data set.
        self._move_soon = QTimer(
            self, singleShot=True, interval=_MOVE_MS, timerType=Qt.TimerType.PreciseTimer
        )
        self._move_soon.timeout.connect(self._move_held)
        self._last: Floats = np.zeros(2)
        self._random = np.random.default_rng(0)
        self.tools = {
            name: Tool(picture, title, hint=hint) for name, (picture, title, hint) in _TOOLS.items()
        }
        group = QButtonGroup(self)
        for tool in self.tools.values():
            tool.setCheckable(True)
            group.addButton(tool)
        self.tools["place"].setChecked(True)
        self.brush = Choice("Class to draw", {}, lambda _: None)
        self.brush.setMinimumContentsLength(8)
        self.value = Amount("Value to draw", -1e15, 1e15, self._show_the_shade)
        self.value.setFixedWidth(px(96))
        self.value.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._shade = QLabel()
        self.done = button("Done", sketch.finish, role="primary")
        erase_all = Tool("delete-sweep-outline", "Erase all", self._erase_all)
        layout = row(*self.tools.values(), self.brush, self._shade, self.value, erase_all, self.done, gap=3)
        dress(self, layout, (3, 3, 3, 3), "tools")
        self._map.float_over(self, right=False)
        self.hide()
        self.sketch.changed.connect(self._follow_sketch)
        sketch.toggled.connect(self._follow_toggle)
        viewing.scene_changed.connect(lambda: self._show_marks() if sketch.active and viewing.scene else None)

    def press(self, point: Floats) -> None:
        self.sketch.begin_stroke()
        xy, self._last = self.sketch.points.xy, point
        if self.tools["place"].isChecked():
            self._held = self._map.nearest(point, xy, np.arange(len(xy)), reach=8)
            if self._held is None and len(xy) < MOST_POINTS:
                self._held = len(xy)
                self.sketch.add(point, self._label())
        else:
            self._dab(point)

    def drag(self, point: Floats) -> None:
        self.sketch.set_dragging(True)
        if self._held is not None:
            self._last = point
            if not self._move_soon.isActive():
                self._move_soon.start()
        elif self.tools["erase"].isChecked() or self._pixels_from(point, self._last) > _BRUSH_PIXELS / 2:
            self._dab(point)

    def release(self, point: Floats) -> None:
        if self._move_soon.isActive():
            self._move_held()
        self._held = None
        self.sketch.set_dragging(False)
        self.sketch.end_stroke()

    def _move_held(self) -> None:
        self._move_soon.stop()
        if self._held is not None and self._held < len(self.sketch.points.xy):  # An undo may have taken it.
            self.sketch.move(self._held, self._last)

    def _dab(self, point: Floats) -> None:
        self._last = point
        if self.tools["erase"].isChecked():
            self.sketch.erase(self._pixels_from(point, self.sketch.points.xy) < px(_BRUSH_PIXELS))
        elif self.tools["brush"].isChecked():
            spread = px(_BRUSH_PIXELS) * self._map.visible_rect()[2] / self._map.box.width()
            spread = spread * self.sketch.units / self.sketch.units[0]
            self.sketch.add(self._random.normal(point, spread), self._label())

    def _pixels_from(self, point: Floats, xy: Floats) -> Floats:
        return np.linalg.norm(self._map.to_pixels(xy) - self._map.to_pixels(point), axis=-1)

    def _show_the_shade(self, _: object = None) -> None:
        if scale := self._scale():
            self._shade.setPixmap(mark_icon(int(looks(scale, np.array(self.value.value())))).pixmap(px(20)))

    def _scale(self) -> "engine.Target | None":
        """That of the ground in sight, which follows what is drawn."""
        scene = self._viewing.scene
        self._last_scale = self.sketch.scale and (scene.run.target if scene else self._last_scale)
        return self._last_scale

    def _label(self) -> str | float:
        if self.sketch.scale:
            return self.value.value()
        return self.brush.values[max(self.brush.currentIndex(), 0)]

    def _erase_all(self) -> None:
        self.sketch.begin_stroke()
        self.sketch.erase(np.ones(len(self.sketch.points.xy), bool))
        self.sketch.end_stroke()

    def _follow_toggle(self) -> None:
        active = self.sketch.active
        self._map.gesture, self._held = self if active else None, None
        self._map.viewport().setCursor(Qt.CursorShape.CrossCursor if active else Qt.CursorShape.ArrowCursor)
        self.setVisible(active)
        if active:
            self.brush.set_options({})  # The last drawing's class may be new to this one.
            self._map.set_plane(self.sketch.bounds, self.sketch.units, self.sketch.axes)
            self._last_scale = scale = self.sketch.scale
            self.brush.setVisible(scale is None)
            for each in (self._shade, self.value):
                each.setVisible(scale is not None and not self.sketch.is_curve)
            if scale:
                step = round_up((scale.extent.high - scale.extent.low) / 20)
                self.value.setDecimals(max(0, -math.floor(math.log10(step))) + 1)
                self.value.setSingleStep(step)
                self.value.setValue(scale.ticks[-1])
            self.adjustSize()

    def _follow_sketch(self) -> None:
        if self.sketch.points.labels is not self._listed or not self.brush.values:
            self._list_brushes()
        self._show_marks()

    def _list_brushes(self) -> None:
        self._listed = self.sketch.points.labels
        brushes, chosen = self.sketch.brushes, self._label() if self.brush.values else None
        drawn = self.sketch.classes
        is_new = {name: len(drawn) > 1 and name not in drawn for name in brushes}
        self.brush.set_options({name: f"{name} (new)" if is_new[name] else name for name in brushes})
        self.brush.show_value(chosen if chosen in brushes else brushes[0])
        for index, name in enumerate(brushes):
            self.brush.setItemIcon(index, mark_icon(self.sketch.code(name)))

    def _show_marks(self) -> None:
        (xy, labels), scene = self.sketch.points, self._viewing.scene
        if scale := self._scale():
            codes = looks(scale, self.sketch.values)
            self._show_the_shade()
        else:
            code_of = {name: self.sketch.code(name) for name in self.sketch.classes}
            codes = np.array([code_of[name] for name in labels], int)
        size = mark_size(len(xy), appearance().scale)
        alive = (
            scene.frame.alive
            if scene and len(scene.frame.alive) == len(xy) and scene.step
            else np.ones(len(xy), bool)
        )
        ghosts = Marks(xy[~alive], "ghost", 0.62 * size, codes[~alive])
        self._map.show_layers(
            [
                ghosts,
                *([scene.curve] if scene and scene.curve else []),
                Marks(xy[alive], "kept", size, codes[alive]),
            ]
        )
