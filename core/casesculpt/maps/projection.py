"""Which case each point of the map stands for."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from casesculpt.arrays import Floats, Ints
from casesculpt.data.quantities import Quantities
from casesculpt.data.target import Target
from casesculpt.space.base import Axis, Placed, Space
from casesculpt.space.distance import Distance
from casesculpt.space.neighbours import nearest
from casesculpt.space.planes import BLENDED_ROWS, ROWS_FOR_AXES, Plane
from casesculpt.space.search import NeighbourIndex
from casesculpt.space.views import Rect, View

_CURVE_WIDTH, _WIDENING = 1.9, 1.5  # over the height


class Projection(Plane):
    """A plane as a map. Only the `training` rows build its pixels."""

    @classmethod
    def fit(
        cls,
        view: View,
        placed: Placed,
        target: Target,
        training: Ints,
        seed: int = 0,
        xy: Floats | None = None,
    ) -> "Projection":
        if not (isinstance(target, Quantities) and is_curve(placed.space, target)):
            return super().fit(view, placed, target, training, seed, xy)
        space, extent = placed.space, target.extent
        heights = np.nan_to_num(target.y, nan=extent.centre).clip(extent.low_fence, extent.high_fence)
        axes, places = [space.axes[0], Axis(target.name)], np.column_stack([placed.X[:, 0], heights])
        return CurveProjection(View("features"), places, placed.X, training, space.given, axes)

    @cached_property
    def bounds(self) -> Rect:
        low, high = self.xy.min(axis=0), self.xy.max(axis=0)
        extent = np.maximum(high - low, (((high - low) / self.units).max() or 1) * self.units / 20)
        return (*((low + high) / 2 - 0.55 * extent).tolist(), *(1.1 * extent).tolist())  # type: ignore[return-value]

    @property
    def has_scales(self) -> bool:
        """t-SNE's axes mean nothing, so their room goes to the map, and the map takes a screen's shape."""
        return self.view.kind != "tsne"

    @property
    def shown_units(self) -> Floats:
        return self.units * (1, 1 if self.has_scales else _WIDENING)

    def facing(self, earlier: Floats) -> Self:
        """Mirrored, or in t-SNE turned, to lie as the same rows lay before. An axis's sign is arbitrary."""
        if self.view.kind == "features" or earlier.shape != self.xy.shape:
            return self
        alike = (self.xy - self.xy.mean(axis=0)).T @ (earlier - earlier.mean(axis=0))
        if self.view.kind == "tsne":
            left, _, right = np.linalg.svd(alike)
            return replace(self, xy=self.xy @ left @ right)
        return replace(self, xy=self.xy * np.where(np.diag(alike) < 0, -1, 1))

    def cases_at(self, points: Floats) -> Floats:
        """The case that each point of the map stands for."""
        if self.is_plane:
            middle, centre, slopes = self._plane
            return centre + (points - middle) @ slopes
        rows, distances = nearest(self._plotted, points, min(BLENDED_ROWS, len(self.training)))
        weights = 1 / (distances**2 + 1e-12 * self._spacing**2)
        weights /= weights.sum(axis=1, keepdims=True)
        cases, rows = np.empty((len(points), self.X.shape[1])), self.training[rows]
        for column, levels in enumerate(self.distance.levels):
            values = self.X[:, column][rows]
            if levels:
                support = ((values[:, :, None] == values[:, None, :]) * weights[:, None, :]).sum(axis=2)
                cases[:, column] = values[np.arange(len(values)), support.argmax(axis=1)]
            else:
                cases[:, column] = (values * weights).sum(axis=1)
        if self.view.kind == "features":
            for axis, feature in enumerate(self.view.features):
                if not self.distance.levels[feature]:
                    cases[:, feature] = points[:, axis]
        return cases

    def presence(self, points: Floats) -> Floats:
        """1 among the data, falling to 0 far from it."""
        distances = self._tree.query(points / self.units)[0]
        return np.exp(-((np.maximum(distances / self._spacing - 0.6, 0) / 1.6) ** 2))

    @cached_property
    def _plane(self) -> tuple[Floats, Floats, Floats]:
        """The plane nearest to the rows, given their places: for PCA, the principal plane itself."""
        rows = self.training[:: 1 + len(self.training) // ROWS_FOR_AXES]
        xy, X = self.xy[rows], self.X[rows]
        middle, centre = xy.mean(axis=0), X.mean(axis=0)
        slopes = np.linalg.lstsq((xy - middle) / self.units, X - centre, rcond=1e-9)[0] / self.units[:, None]
        if self.view.kind == "features" and len(set(self.view.features)) == 2:
            slopes[:, list(self.view.features)] = np.eye(2)
        return middle, centre, slopes

    @cached_property
    def _plotted(self) -> NeighbourIndex:
        xy = self.xy[self.training]
        return NeighbourIndex(xy, Distance.fit(xy, weights=1 / self.units))

    @cached_property
    def _tree(self) -> KDTree:
        """Fading needs no exact ties, so the very first picture need not wait for `nearest` to compile."""
        return KDTree(self.xy[self.training] / self.units, balanced_tree=False)

    @cached_property
    def _spacing(self) -> float:
        """How far from any row still counts as near."""
        return float(np.hypot(*(self.bounds[2:] / self.units))) / 14


class CurveProjection(Projection):
    """A number against its only feature. A point's height is no part of its case."""

    is_exact = True

    @cached_property
    def units(self) -> Floats:
        spread = np.ptp(self.xy[self.training], axis=0)
        return np.where(spread > 0, spread, 1) / (_CURVE_WIDTH, 1)

    @cached_property
    def bounds(self) -> Rect:
        """With room on the right, where the map's tools float."""
        left, bottom, width, height = super().bounds
        return left, bottom, 1.05 * width, height

    def cases_at(self, points: Floats) -> Floats:
        return points[:, :1].astype(float)

    def presence(self, points: Floats) -> Floats:
        """Faint, so that the curve itself stands out."""
        return np.full(len(points), 0.2)


def is_curve(space: Space, target: Target) -> bool:
    return isinstance(target, Quantities) and len(space.owners) == 1 and not space.given.levels.any()
