"""The map of retrieval: which kept case is the nearest for each spot."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.data.quantities import Quantities
from casesculpt.data.target import Classes, Target
from casesculpt.maps.decision import Grid, agreement
from casesculpt.maps.outlines import Outline, outline
from casesculpt.maps.picture import Field, Paint, draw
from casesculpt.maps.projection import Projection
from casesculpt.maps.regions import Canvas
from casesculpt.space.distance import Distance
from casesculpt.space.neighbours import nearest
from casesculpt.space.search import NeighbourIndex
from casesculpt.space.views import Rect

_MOST_POINTS, _FEWEST_POINTS, _MOST_CELLS = 20_000, 1500, 600_000
_MOST_REGIONS = 255  # A picture names its regions by a byte.
_CONTENDERS, _MOST_VOTERS = 4, 20
_CALM_COLOURS = np.array([0, 5, 2, 7])
_NO_CLASS_COLOUR, _SHADES = 7, 63


class Spots(NamedTuple):
    """What some points of the map stand for: `cases`, or else a vote of the rows around each."""

    cases: Floats
    voters: Ints | None = None
    weights: Floats | None = None


class Territory:
    """A region is a class's, or a shade's of a number, or else one kept case's.

    The `judged` rows test the view.
    On a plane of the feature space, a pixel shows what is retrieved for the case there. In other views it
    shows what is most often retrieved for the rows around it.

    `picture` and `agreement` are for one thread at a time. They redo nothing while the members stay.
    """

    def __init__(self, projection: Projection, target: Target, judged: Ints) -> None:
        self.projection, self._target, self.judged = projection, target, judged
        self.by_class, self.by_value = 1 < len(target.labels) < _MOST_REGIONS, isinstance(target, Quantities)
        self._judged_spots = self._spots(projection.xy[judged])
        self._grid = lru_cache(1)(self._lay_grid)
        self._picture = lru_cache(4)(self._draw)
        self._agreement = lru_cache(64)(self._judge)

    def picture(self, members: Ints, canvas: Canvas) -> Array | None:
        """Pixels as `maps.picture.draw` makes them, or None with no members."""
        return self._picture(members.tobytes(), canvas) if len(members) else None

    def agreement(self, members: Ints) -> float | None:
        """How often a row lies in the region of what is really retrieved for it."""
        return self._agreement(members.tobytes()) if len(members) else None

    def _spots(self, points: Floats) -> Spots:
        projection, rows = self.projection, self.projection.training
        if projection.is_plane:
            return Spots(projection.cases_at(points))
        index = NeighbourIndex(projection.xy[rows], Distance.fit(points, weights=1 / projection.units))
        voters, away = nearest(index, points, min(max(len(rows) // 50, 3), _MOST_VOTERS, len(rows)))
        # A vote fades out before its row drops off the list, which keeps the borders smooth.
        weights = (1 - away / (1.001 * away[:, -1:] + 1e-12)) ** 2
        return Spots(projection.X[rows], voters, weights / weights.sum(axis=1, keepdims=True))

    def _regions(self, members: Ints) -> tuple[Ints, Ints]:
        """Each region's owner (a class or a shade from 1, or a member's place), and each member's region."""
        owners = self._target.y[members] + 1 if self.by_class else np.arange(len(members))
        if isinstance(target := self._target, Quantities):
            owners = np.nan_to_num(1 + target.fractions(target.y[members]) * _SHADES).astype(int)
        return np.unique(owners % _MOST_REGIONS, return_inverse=True)

    def _scores(self, members: Ints, spots: Spots) -> Floats:
        """(spots, regions), on a scale of about 1; the lowest wins."""
        owners, regions = self._regions(members)
        index = NeighbourIndex(self.projection.X[members], self.projection.distance)
        if spots.voters is not None and spots.weights is not None:
            votes = regions[nearest(index, spots.cases, 1)[0][:, 0]][spots.voters]
            scores = np.zeros((len(votes), len(owners)), np.float32)
            for place in range(votes.shape[1]):
                scores[np.arange(len(votes)), votes[:, place]] -= spots.weights[:, place]
            return scores
        found, away = nearest(index, spots.cases, min(_CONTENDERS, len(members)))
        away = (away - away[:, :1]) / (np.ptp(away, axis=1).mean() or 1)
        # Regions with no case among the nearest few are at least as far behind as the last of those.
        scores = np.repeat(away[:, -1:].astype(np.float32), len(owners), axis=1)
        away[:, 0] = -1e-4
        for place in reversed(range(found.shape[1])):
            scores[np.arange(len(away)), regions[found[:, place]]] = away[:, place]
        return scores

    def _judge(self, rows: bytes) -> float:
        members = np.frombuffer(rows, np.int64)
        on_map = _winners(self._scores(members, self._judged_spots))
        really = _winners(self._scores(members, Spots(self.projection.X[self.judged])))
        if self.by_value:
            shades = self._regions(members)[0] * 1.0
            return agreement(shades[on_map], shades[really])
        return agreement(on_map, really) if self.by_class else float((on_map == really).mean())

    def _lay_grid(self, rect: Rect, size: tuple[int, int]) -> tuple[Grid, Spots]:
        points = min(max(_MOST_CELLS // self.projection.X.shape[1], _FEWEST_POINTS), _MOST_POINTS)
        grid = Grid.over(self.projection, rect, points, size[0] / size[1])
        return grid, self._spots(grid.points)

    def _field(self, members: Ints, canvas: Canvas) -> tuple[Field, Floats, Ints, Paint]:
        """With the presence of data, each region's place in the palette, and a paint as strong as suits."""
        grid, spots = self._grid(canvas.rect, canvas.size)
        scores = self._scores(members, spots).reshape(*grid.shape, -1)
        field = Field(scores, _winners(scores).astype(np.uint8), np.zeros(grid.shape, np.float32))
        # `draw` keeps a faint tint far from the data, where a vote of the rows means nothing.
        presence = grid.presence if spots.voters is None else (grid.presence**2 - 0.3) / 0.7
        owners, paint = self._regions(members)[0], canvas.paint
        if self.by_class:
            return field, presence, np.where(owners, owners - 1, _NO_CLASS_COLOUR), paint
        if self.by_value:
            shades = len(paint.classes) + (owners - 1) * (len(paint.scale) - 1) // _SHADES
            return field, presence, np.where(owners, shades, _NO_CLASS_COLOUR), paint
        # A colour belongs to the row, so it stays put. With too many to tell apart, only borders show.
        tones = members % len(_CALM_COLOURS) if len(members) == len(owners) else np.zeros_like(owners)
        return field, presence, _CALM_COLOURS[tones], replace(paint, strongest=0.8 * paint.strongest)

    def _draw(self, rows: bytes, canvas: Canvas) -> Array:
        field, presence, colours, paint = self._field(np.frombuffer(rows, np.int64), canvas)
        paint = replace(paint, classes=paint.palette[colours])
        return draw(field, presence, canvas.size, paint, shaded=False).pixels

    def outline(self, members: Ints, canvas: Canvas) -> tuple[Outline, Floats]:
        """The same as shapes, and the presence of data."""
        field, presence, colours, paint = self._field(members, canvas)
        return outline(field, paint, False, colours), presence


def _winners(scores: Floats) -> Ints:
    """Regions compete as classes do."""
    return Classes.of(np.arange(scores.shape[-1])).answers(scores)
