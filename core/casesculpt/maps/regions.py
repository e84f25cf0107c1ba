"""The regions of one view: a coarse map that answers at once, and a sharp one that follows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from casesculpt.arrays import Array, Mask
from casesculpt.maps.decision import DecisionMap, Grid, affordable_points
from casesculpt.maps.picture import Paint, Picture, hatch, trace_borders
from casesculpt.maps.projection import Projection
from casesculpt.predictors.base import Predictor
from casesculpt.space.views import Rect

_COARSE_SECONDS, _COARSE_POINTS = 0.007, 3500
_SHARP_SECONDS, _SHARP_POINTS, _FEWEST_SHARP_POINTS = 0.5, 64_000, 2000
_INSTANT_SECONDS, _UNSEEN_SHARE = 0.025, 0.004
_NO_PAINT = Paint(np.zeros((0, 3)), np.zeros(3), np.zeros(3), 0, 0, np.zeros((0, 3)))


@dataclass(frozen=True, eq=False)
class Canvas:
    """The part of the plane in sight, its size in pixels, and how to colour it."""

    rect: Rect
    size: tuple[int, int]
    paint: Paint
    scale: float = 1.0
    """How much larger than usual text and marks are."""
    shaded: bool = True
    with_first_borders: bool = False

    @classmethod
    def bare(cls, projection: Projection, rect: Rect | None = None) -> "Canvas":
        """For scenes whose regions are not painted."""
        return cls(rect or projection.bounds, (0, 0), _NO_PAINT)

    @property
    def is_bare(self) -> bool:
        return self.size == (0, 0)

    def px(self, length: float) -> int:
        return round(length * self.scale)


def build_map(
    predictor: Predictor, projection: Projection, canvas: Canvas, alive: Mask, sharp: bool
) -> DecisionMap:
    if sharp:
        points = max(_FEWEST_SHARP_POINTS, affordable_points(predictor, _SHARP_SECONDS, _SHARP_POINTS))
    else:
        points = affordable_points(predictor, _COARSE_SECONDS, _COARSE_POINTS)
    grid = Grid.over(projection, canvas.rect, points, canvas.size[0] / canvas.size[1])
    return DecisionMap(predictor, grid, alive)


class Regions:
    """`picture` is for one thread at a time; another may build a sharp map and put it in `sharp`."""

    def __init__(self, projection: Projection) -> None:
        self.projection = projection
        self.sharp: DecisionMap | None = None
        self._coarse: DecisionMap | None = None
        self._plain: tuple[tuple[Any, ...], Picture] | None = None
        self._first: tuple[tuple[object, ...], Picture] | None = None

    def has_sharp(self, predictor: Predictor, canvas: Canvas) -> bool:
        return _serves(self.sharp, predictor, canvas)

    def lagging(self, predictor: Predictor, alive: Mask, canvas: Canvas) -> Array | None:
        """The last plain pixels, if too few cases have gone since to show. For playing many steps a frame."""
        if self._plain is None or canvas.with_first_borders:
            return None
        (decisions, _, *look), picture = self._plain
        if not _serves(decisions, predictor, canvas) or look != [canvas.size, canvas.paint, canvas.shaded]:
            return None
        moved = np.count_nonzero(decisions.state.alive != alive)
        return picture.pixels if 0 < moved < _UNSEEN_SHARE * np.count_nonzero(alive) else None

    def picture(
        self, predictor: Predictor, alive: Mask, canvas: Canvas, hurry: bool, without: int | None = None
    ) -> tuple[Array, bool]:
        """Pixels, and whether they are sharp. The territory of the case `without` is hatched."""
        chosen = self.sharp
        if chosen is None or not _serves(chosen, predictor, canvas) or (hurry and _is_far(chosen, alive)):
            if self._coarse is None or not _serves(self._coarse, predictor, canvas):
                self._coarse = build_map(predictor, self.projection, canvas, alive, sharp=False)
            chosen = self._coarse
        picture = self._plain_picture(chosen, alive, canvas)
        if canvas.with_first_borders:
            key = (chosen, canvas.size)
            if self._first is None or self._first[0] != key:
                self._first = key, _drawn(chosen.copy(), predictor.cases_.initial, canvas)
            trace_borders(picture, self._first[1], canvas.paint)
        if without is not None:
            hatch(picture, _drawn(chosen, alive, canvas, without), canvas.paint)
        return picture.pixels, chosen is not self._coarse

    def _plain_picture(self, decisions: DecisionMap, alive: Mask, canvas: Canvas) -> Picture:
        """A copy to draw on. Selecting one case after another leaves the regions as they are."""
        key = decisions, np.packbits(alive).tobytes(), canvas.size, canvas.paint, canvas.shaded
        if self._plain is None or self._plain[0] != key:
            self._plain = key, _drawn(decisions, alive, canvas)
        return self._plain[1]._replace(pixels=self._plain[1].pixels.copy())


def _drawn(decisions: DecisionMap, alive: Mask, canvas: Canvas, without: int | None = None) -> Picture:
    return decisions.field(alive, without).draw(
        decisions.grid.presence, canvas.size, canvas.paint, canvas.shaded
    )


def _serves(decisions: DecisionMap | None, predictor: Predictor, canvas: Canvas) -> bool:
    if decisions is None:
        return False
    return decisions.state.predictor is predictor and decisions.grid.rect == canvas.rect


def _is_far(decisions: DecisionMap, alive: Mask) -> bool:
    """Whether moving to `alive` would be felt. Moving a case costs a few times its share of a build."""
    state = decisions.state
    share = min(1, 4 * (state.alive != alive).sum() / len(alive))
    return bool(share * len(state.own) * state.predictor.query_cost() * 1e-9 > _INSTANT_SECONDS)
