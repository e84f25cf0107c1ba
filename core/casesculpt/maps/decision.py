"""Decision maps: the real model, asked about the case behind each pixel."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.data.quantities import Quantities
from casesculpt.data.target import Classes
from casesculpt.maps.picture import Field
from casesculpt.maps.projection import CurveProjection, Projection
from casesculpt.maps.surface import Surface
from casesculpt.predictors.base import Predictor, State
from casesculpt.space.views import Rect

_FEWEST_POINTS = 300
_MOST_CELLS = 8_000_000  # points × (classes + features)
_ROWS_FOR_AGREEMENT = 2000


@dataclass(frozen=True, eq=False)
class Grid:
    """Points from edge to edge of `rect`, in rows from the bottom up."""

    projection: Projection
    rect: Rect
    shape: tuple[int, int]

    @classmethod
    def over(cls, projection: Projection, rect: Rect, points: float, aspect: float) -> Self:
        """About this many points, evenly spaced on a screen area whose width over height is `aspect`."""
        rows = max(2, round((points / aspect) ** 0.5))
        return cls(projection, rect, (rows, max(2, round(points / rows))))

    @cached_property
    def points(self) -> Floats:
        left, bottom, width, height = self.rect
        x = np.linspace(left, left + width, self.shape[1])
        y = np.linspace(bottom, bottom + height, self.shape[0])
        return np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)

    @cached_property
    def presence(self) -> Floats:
        """How near each part of the area is to any data; it varies slowly, so it has its own small grid."""
        small = Grid(self.projection, self.rect, (min(self.shape[0], 36), min(self.shape[1], 48)))
        return self.projection.presence(small.points).reshape(small.shape).astype(np.float32)


def affordable_points(predictor: Predictor, seconds: float, most: int) -> int:
    cases = predictor.cases_
    most = min(most, _MOST_CELLS // (cases.target.n_scores + cases.X.shape[1]))
    return max(_FEWEST_POINTS, min(most, int(seconds * 1e9 / predictor.query_cost())))


class DecisionMap:
    """The pixels' cases are fixed, so that two steps differ only by the cases that left."""

    def __init__(self, predictor: Predictor, grid: Grid, alive: Mask) -> None:
        self.grid = grid
        self.state: State = predictor.state(grid.projection.cases_at(grid.points), alive=alive)

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.state = self.state.copy()
        return twin

    def scores(self, alive: Mask, without: int | None = None) -> Floats:
        """(rows, columns, classes), on the scale that does not move with n; the lowest wins."""
        state = self.state.at(alive)
        scores = state.scores() if without is None else state.scores_without(without)
        return state.scaled(scores, True, without).reshape(*self.grid.shape, -1)

    def field(self, alive: Mask, without: int | None = None) -> Field | Surface:
        """What can be drawn at any size."""
        scores, predictor = self.scores(alive, without), self.state.predictor
        if isinstance(target := predictor.cases_.target, Quantities):
            return Surface.of(scores[..., 0], target, not isinstance(self.grid.projection, CurveProjection))
        return Field.of(scores, predictor)


def agreement(on_map: Array, by_model: Array) -> float:
    """How often the map shows the model's prediction, averaged over the predicted classes.

    For numbers, it is the share of the predictions' variance that the map shows.
    """
    if by_model.dtype.kind == "f":
        low, high = np.percentile(by_model, [2, 98])  # A wild case would count for everything.
        ours, theirs = ((each.clip(low, high) - low) / (high - low or 1) for each in (on_map, by_model))
        return max(1 - float(np.mean((ours - theirs) ** 2) / (theirs.var() or 1)), 0.0)
    shown = Classes(by_model, np.arange(by_model.max() + 1))
    return shown.balanced(shown.merits(on_map))


def agreement_rows(test: Ints, training: Ints) -> Ints:
    """The rows to judge a map on: test rows, or with none, training rows."""
    rows = test if len(test) else training
    return rows[:: 1 + len(rows) // _ROWS_FOR_AGREEMENT]
