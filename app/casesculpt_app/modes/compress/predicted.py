"""Predicted against actual: for numbers, what the confusion matrix is for classes."""

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.scenes.selection import Selection
from casesculpt.scenes.shapes import Layer, Lines, Marks, mark_size
from casesculpt.words import brief, count, figure
from casesculpt_app import engine
from casesculpt_app.state.compress_viewing import CompressViewing
from casesculpt_app.widgets.map_view import MapView, inside
from casesculpt_app.widgets.theme import appearance, px

_MOST_DRAWN, _MOST_RINGED = 4000, 200


class PredictedPlot(MapView):
    """`rows` are those that are drawn, and `xy` places every row by its id."""

    def __init__(self, viewing: CompressViewing) -> None:
        super().__init__("Predicted against actual")
        self.setMinimumHeight(px(90))
        self._viewing = viewing
        self._scene: engine.CompressScene | None = None
        self.rows: Ints = np.empty(0, int)
        self.xy: Floats = np.empty((0, 2))
        self.box.setMouseEnabled(False, False)
        self.describe = self._describe
        self.clicked.connect(self._click)
        self.lassoed.connect(
            lambda loop: viewing.select(Selection.of(self.rows[inside(self.xy[self.rows], loop)]))
        )

    def show_rows(self, scene: "engine.CompressScene", rows: Ints) -> str:
        """Returns a note on them."""
        frame, target = scene.frame, scene.run.problem.quantities
        error = target.measure(scene.run.target.take(rows).merits(frame.predicted[rows]))
        # The axes stay put through the run, and a wild value lies at the edge.
        usual = frame.y[rows].clip(target.extent.low_fence, target.extent.high_fence)
        low, high = min(usual.min(), target.extent.low), max(usual.max(), target.extent.high)
        self._scene, self.rows = scene, rows[:: 1 + len(rows) // _MOST_DRAWN]
        self.xy = np.column_stack([frame.y, frame.predicted]).clip(low, high)
        self.name_axes(f"Actual {brief(target.name)}", "Predicted")
        margin = (high - low) / 20
        self._bounds = (low - margin / 3, low - margin, high - low + margin / 1.5, high - low + 2 * margin)
        self.fit()
        size, chosen = (
            0.7 * mark_size(len(self.rows), appearance().scale),
            np.intersect1d(rows, [*scene.focus.rows]),
        )
        layers: list[Layer] = [
            Lines(np.array([low, low]), np.array([[high, high]]), np.full(1, 0.6), "ink"),
            Marks(self.xy[self.rows], "kept", size, frame.looks[self.rows]),
            Marks(self.xy[chosen[:_MOST_RINGED].astype(int)], "selected", size + px(8)),
        ]
        self.show_layers(layers)
        note = f"Error {figure(error)} over {count(len(rows), 'row')}. Above the line is too high."
        self.tell = lambda: note
        return note

    def _describe(self, point: Floats) -> str:
        if (scene := self._scene) is None or (row := self.nearest(point, self.xy, self.rows)) is None:
            return ""
        predicted = scene.run.target.rough(scene.frame.predicted[row])
        return scene.naming.told(row, scene.frame.y[row], f"Predicted {predicted}")

    def _click(self, point: Floats) -> None:
        if (row := self.nearest(point, self.xy, self.rows)) is not None:
            self._viewing.select(Selection.of([row]), "prediction")
