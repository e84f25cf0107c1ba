"""The regions of each step, as shapes. Steps that look alike share them."""

import numpy as np
from scipy.ndimage import uniform_filter

from casesculpt.arrays import Array, Floats
from casesculpt.maps.decision import DecisionMap, Grid, affordable_points
from casesculpt.maps.outlines import Outline, outline
from casesculpt.maps.picture import nearness_on
from casesculpt.maps.regions import Canvas
from casesculpt.predictors.dense import DensePredictor
from casesculpt.scenes.compress import CompressScene
from casesculpt.scenes.scene import Scene
from casesculpt.scenes.stream import StreamScene
from casesculpt_app.web.cast import SPAN, Cast, Json, compact
from casesculpt_app.widgets.map_view import region_paint
from casesculpt_app.widgets.theme import LIGHT

_FEWEST_POINTS, _MOST_POINTS, _MOST_CELLS, _MOST_CORNERS = 4000, 50_000, 5000, 2500
_SECONDS, _SECONDS_EACH_STEP = 0.4, 0.02
_COARSENESS = 4  # Borders are placed to a 2,000th of the ground.


class Grounds:
    def __init__(self, cast: Cast) -> None:
        width, height = cast.rect[2:] / cast.projection.shown_units
        self._cast, self._aspect = cast, width / height
        self._canvas = Canvas(cast.rect, (round(1000 * self._aspect), 1000), region_paint(LIGHT))
        self._decisions: DecisionMap | None = None
        self._numbers: dict[str, int] = {}
        self._known: dict[bytes, int] = {}

    def of(self, scene: Scene) -> int | None:
        """A number in `written`."""
        if not len(scene.kept) or (isinstance(scene, CompressScene) and "regions" not in scene.wish.layers):
            return None
        if (key := scene.kept.tobytes()) not in self._known:
            self._known[key] = self._numbers.setdefault(
                compact(_written(*self._outline(scene))), len(self._numbers)
            )
        return self._known[key]

    @property
    def written(self) -> list[str]:
        return list(self._numbers)

    def _outline(self, scene: Scene) -> tuple[Outline, Floats]:
        """With the presence of data."""
        if isinstance(scene, StreamScene):
            return scene.territory.outline(scene.kept, self._canvas)
        assert isinstance(scene, CompressScene)
        decisions = self._decisions = self._decisions or self._decisions_for(scene)
        field = decisions.field(scene.run.trace.alive(scene.step))
        return outline(field, self._canvas.paint, "confidence" in scene.wish.layers), decisions.grid.presence

    def _decisions_for(self, scene: CompressScene) -> DecisionMap:
        base = scene.run.trace.at(0)
        follows = base.predictor.local or isinstance(base.predictor, DensePredictor)  # Others start afresh.
        points = affordable_points(base.predictor, _SECONDS if follows else _SECONDS_EACH_STEP, _MOST_POINTS)

        def over(points: float) -> DecisionMap:
            grid = Grid.over(scene.projection, self._cast.rect, max(points, _FEWEST_POINTS), self._aspect)
            return DecisionMap(base.predictor, grid, base.alive)

        # Speckled regions would make the page large and slow, so they get a coarser grid.
        found = outline((decisions := over(points)).field(base.alive), self._canvas.paint, False)
        corners = sum(len(ring) for _, rings in found.areas for ring in rings)
        return decisions if corners <= _MOST_CORNERS else over(points * _MOST_CORNERS / corners)


def _written(found: Outline, presence: Floats) -> Json:
    """The fade is from 0 to 255 of the `strongest` tint, so that borders can be stronger than that."""
    strongest = float(found.strength.max())
    fade = found.strength / strongest * nearness_on(found.strength.shape, presence).clip(0, 1)
    return {
        "strongest": round(strongest, 3),
        "fade": _grid(252 * fade, is_blurred=True),
        "areas": [[colour, [*map(_line, rings)]] for colour, rings in found.areas],
        "shades": None if found.shades is None else _grid(found.shades),
        "contours": [*map(_line, found.contours)],
    }


def _line(points: Floats) -> list[int]:
    """Each point is written as the move from the last, which packs far better."""
    return (
        np.diff(_COARSENESS * np.rint(points * SPAN / _COARSENESS).astype(int), axis=0, prepend=0)
        .ravel()
        .tolist()
    )


def _grid(values: Array, is_blurred: bool = False) -> Json:
    """From edge to edge, the bottom row first. Each value is the change from the last."""
    shrink = min(1, (_MOST_CELLS / values.size) ** 0.5)
    rows, columns = (
        np.linspace(0, side - 1, max(round(side * shrink), 2)).round().astype(int) for side in values.shape
    )
    if is_blurred:  # Whole votes move in steps, which so few points would show as stairs.
        values = uniform_filter(values.astype(np.float32), 1 + 2 * round(0.8 / shrink))
    grain = 6 if is_blurred else 1
    sampled = grain * np.rint(values[np.ix_(rows, columns)] / grain).astype(int)
    return {"width": len(columns), "changes": np.diff(sampled.ravel(), prepend=0).tolist()}
