"""Test accuracy against the share of cases kept: EnergyCompress's whole curve, and each rival's point."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from casesculpt.arrays import Floats
from casesculpt.experiments.design import CONTROL, ENERGY_COMPRESS, selector_label
from casesculpt.scenes.shapes import Layer, Marks
from casesculpt.scenes.spoken import read_out
from casesculpt.selectors.registry import SELECTORS
from casesculpt.words import figure
from casesculpt_app import engine
from casesculpt_app.widgets.map_view import MapView
from casesculpt_app.widgets.marks import letters_for
from casesculpt_app.widgets.theme import appearance, faded, px, theme

_LETTERS = letters_for({name: selector_label(name) for name in (ENERGY_COMPRESS, *SELECTORS)})
_SHARE_TICKS = (0, 1, 5, 10, 20, 30, 50, 75, 100)


def mark_of(selector: str) -> tuple[int, str]:
    """The code and the style of the mark that stands for a selector."""
    return _LETTERS[selector], "ours" if selector == ENERGY_COMPRESS else "rival"


class CurvePlot(MapView):
    """`points` holds each selector's (splits, 2) shares kept and accuracies."""

    opened = Signal(object)
    """The `Cell` of the split that was clicked."""

    def __init__(self) -> None:
        super().__init__("Accuracy against the share of cases kept")
        self.results: engine.Results | None = None
        self.points: dict[str, Floats] = {}
        self._factor = 100
        self.getAxis("bottom").setTicks([[((share / 100) ** 0.5, f"{share}%") for share in _SHARE_TICKS]])
        self.box.setMouseEnabled(False, False)
        self.describe, self.tell = self._describe, self._means
        self.clicked.connect(self._click)
        appearance().changed.connect(self._redraw)

    def _on_plot(self, kept: Floats, measure: Floats) -> Floats:
        """A square-root scale gives room to small case bases, where the selectors differ most."""
        return np.stack([np.sqrt(kept), self._factor * measure], axis=-1)

    def _redraw(self) -> None:
        self.show_results(self.results)

    def show_results(self, results: "engine.Results | None") -> None:
        self.results, self.points = results, {}
        self.clear()
        if not (results and (trials := results.trials)):
            self.show_layers([])
            return
        factor = self._factor = 1 if results.is_numeric else 100
        measure = (
            f"Test error in {results.data[0].main.target_column}"
            if results.is_numeric
            else "Test accuracy (%)"
        )
        self.name_axes("Share of cases kept (square-root scale)", measure)
        t, before = theme(), factor * np.mean([trial.before.shown for trial in trials])
        self.points = {
            name: np.array([(trial.after[name].kept, trial.after[name].shown) for trial in trials])
            for name in results.design.selectors
        }
        kept, mean, deviation = engine.band(trials, ENERGY_COMPRESS)
        edges = [
            self._on_plot(kept, (mean + side * deviation).clip(0, None if results.is_numeric else 1))
            for side in (-1, 1)
        ]
        self.addItem(pg.FillBetweenItem(*(pg.PlotCurveItem(*edge.T) for edge in edges), faded(t.help, 0.14)))
        for line, colour, width, style in (
            (np.array([(0, before), (1, before)]), t.muted, 1.3, Qt.PenStyle.DotLine),
            (self._on_plot(*engine.band(trials, CONTROL)[:2]), t.harm, 1.3, Qt.PenStyle.DashLine),
            (self._on_plot(kept, mean), t.help, 2.2, Qt.PenStyle.SolidLine),
        ):
            pen = pg.mkPen(colour, width=width * appearance().scale, style=style)
            self.addItem(pg.PlotCurveItem(*line.T, pen=pen, antialias=True))
        each: list[Layer] = []
        means: list[Layer] = []
        for name, points in reversed(self.points.items()):
            code, look = mark_of(name)
            codes, mean = np.full(len(points), code), points.mean(axis=0, keepdims=True)
            each.append(Marks(self._on_plot(*points.T), "trial", px(9), codes))
            means.append(Marks(self._on_plot(*mean.T), look, px(21 if look == "ours" else 17), codes[:1]))
        self.show_layers(each + means)
        # The curves dive as the last cases go; the range is that of the selectors' results.
        accuracies = factor * np.concatenate([points[:, 1] for points in self.points.values()])
        best = edges[0][:, 1].min() if results.is_numeric else edges[1][:, 1].max()
        low, high = min(accuracies.min(), before, best), max(accuracies.max(), before, best)
        margin = max(0.04 * (high - low), high / 100 if results.is_numeric else 0.5)
        self._bounds = (0, low - 2 * margin, 1.03, high - low + 3 * margin)
        self.fit()

    def _nearest_split(self, point: Floats) -> tuple[str, int] | None:
        """The selector and the trial under the pointer; a mean counts as the trial −1."""
        for trial_of, part in ((-1, lambda points: points.mean(axis=0, keepdims=True)), (None, np.asarray)):
            places = [self._on_plot(*part(points).T) for points in self.points.values()]
            if places:
                xy = np.vstack(places)
                if (found := self.nearest(point, xy, np.arange(len(xy)), reach=8)) is not None:
                    selector, trial = divmod(found, len(places[0]))
                    return list(self.points)[selector], trial_of or trial
        return None

    def _describe(self, point: Floats) -> str:
        if self.results is None or (found := self._nearest_split(point)) is None:
            return ""
        name, trial = found
        result = self._result(*(self.points[name].mean(axis=0) if trial < 0 else self.points[name][trial]))
        which = "mean" if trial < 0 else f"split {self.results.trials[trial].cell.split + 1}"
        opens = "a typical split" if trial < 0 else "this split"
        return f"{selector_label(name)}, {which}: {result}.\nClick to open {opens} in Compress."

    def _means(self) -> str:
        means = [
            f"{selector_label(name)}: {self._result(*each.mean(axis=0))}"
            for name, each in self.points.items()
        ]
        return f"On average, {read_out(means)}" if means else "There are no results yet."

    def _result(self, kept: float, measure: float) -> str:
        is_an_error = self.results is not None and self.results.is_numeric
        result = f"an error of {figure(measure)}" if is_an_error else f"{measure:.1%} right"
        return f"{result} with {kept:.1%} of the cases"

    def _click(self, point: Floats) -> None:
        if self.results and (found := self._nearest_split(point)):
            trials = self.results.trials
            self.opened.emit(engine.typical(trials) if found[1] < 0 else trials[found[1]].cell)
