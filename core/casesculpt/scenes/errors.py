"""The map's layers for numbers: the large errors, and in one feature, the curve itself."""

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.compress.case_base import CaseBase, Follower
from casesculpt.compress.runs import Run
from casesculpt.scenes.shapes import Layer, LegendEntry, Marks, Path
from casesculpt.space.views import Rect
from casesculpt.words import figure, round_up

_MOST_MARKED, _POINTS = 2000, 600


def large_error(run: Run) -> float:
    """A round size that few errors reach at the start. It holds for the whole run."""
    usual, spread = run.target.shown(run.trace.accuracy[0]), run.problem.quantities.extent.spread
    return round_up(max(1.25 * usual, spread / 8))


def error_marks(
    xy: Floats, rows: Ints, errors: Floats, large: float, size: float
) -> tuple[list[Layer], list[LegendEntry]]:
    """`errors` run over row ids. The larger the error, the larger its mark."""
    rows = rows[np.abs(errors[rows]) >= large]
    rows = rows[rows % (1 << (len(rows) // _MOST_MARKED).bit_length()) == 0]
    layers, key = list[Layer](), []
    for style, way, these in (
        ("over", "high", rows[errors[rows] > 0]),
        ("under", "low", rows[errors[rows] < 0]),
    ):
        times = np.minimum(np.abs(errors[these]) / large, 3).round()
        layers.append(Marks(xy[these], style, size * (0.75 + 0.25 * times)))
        hint = f"Predicted too {way} by {figure(large)} or more. Each case is judged without itself."
        key.append(LegendEntry(style, -1, f"{figure(large)}+ too {way}", hint=hint))
    return layers, key


class PredictedCurve:
    """The prediction along the only feature. For one thread at a time."""

    def __init__(self) -> None:
        self._across, self._follower = np.empty(0), Follower()

    def at(self, base: CaseBase, rect: Rect) -> Path:
        if not np.array_equal(across := np.linspace(rect[0], rect[0] + rect[2], _POINTS), self._across):
            self._across, self._follower = across, Follower(across[:, None])
        return Path(np.column_stack([across, self._follower.state(base).predictions()]))
