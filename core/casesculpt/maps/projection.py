"""Where each row lies on the map, and which case each point of the map stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import eigh
from scipy.spatial import KDTree

from casesculpt.arrays import Floats, Ints
from casesculpt.choices import VIEWS
from casesculpt.data.split import stratified
from casesculpt.errors import InputError, require_choice
from casesculpt.space.distance import Distance
from casesculpt.space.neighbours import nearest
from casesculpt.space.search import NeighbourIndex
from casesculpt.space.views import Rect, View
from casesculpt.work import checkpoint

_ROWS_FOR_AXES = 4000
_ROWS_FOR_TSNE = 1500
_LDA_SHRINKAGE = 0.02
_BLENDED_ROWS = 5


@dataclass(frozen=True, eq=False)
class Projection:
    """`xy` places every row of X. Only the `training` rows shape the view and build its pixels."""

    view: View
    xy: Floats
    X: Floats
    training: Ints
    distance: Distance
    axes: tuple[str, str]

    @classmethod
    def fit(
        cls,
        view: View,
        X: Floats,
        y: Ints,
        training: Ints,
        distance: Distance,
        names: Sequence[str],
        seed: int = 0,
        xy: Floats | None = None,
    ) -> Self:
        """`y` holds the class codes of every row; `xy` gives saved positions, instead of working them out."""
        require_choice("view", view.kind, VIEWS)
        if view.kind == "features":
            if not all(0 <= feature < X.shape[1] for feature in view.features):
                raise InputError(f"The view asks for a feature that is not there: there are {X.shape[1]}.")
            axes = (names[view.features[0]], names[view.features[1]])
            return cls(view, X[:, list(view.features)] if xy is None else xy, X, training, distance, axes)
        if xy is None and view.kind == "tsne":
            xy = _tsne(X, training, distance, seed)
        elif xy is None:
            rows = training[stratified(np.maximum(y[training], 0), _ROWS_FOR_AXES, seed)]
            vectors = distance.vectors(X[rows])
            centre = vectors.mean(axis=0)
            plane = _linear_axes(vectors - centre, y[rows] if view.kind == "lda" else None)
            blocks = np.array_split(X, 1 + len(X) // _ROWS_FOR_AXES)
            xy = np.vstack([(distance.vectors(block) - centre) @ plane for block in blocks])
        stem = {"pca": "Principal axis", "lda": "Discriminant axis", "tsne": "t-SNE axis"}[view.kind]
        return cls(view, xy, X, training, distance, (f"{stem} 1", f"{stem} 2"))

    @property
    def is_plane(self) -> bool:
        """Whether pixels are points of a plane in feature space, rather than blends of nearby rows."""
        return self.view.kind != "tsne" and not self.distance.levels.any()

    @property
    def is_exact(self) -> bool:
        shows_both = self.view.kind != "features" or len(set(self.view.features)) == self.X.shape[1]
        return self.is_plane and self.X.shape[1] <= 2 and shows_both

    @cached_property
    def units(self) -> Floats:
        """The length along each axis that should look equally long on screen."""
        if self.view.kind != "features":
            return np.ones(2)
        scale = self.distance.scale[list(self.view.features)]
        if self.is_exact and scale.all():
            return 1 / scale
        spread = self.xy[self.training].std(axis=0)
        return np.where(spread > 0, spread, 1)

    @cached_property
    def bounds(self) -> Rect:
        low, high = self.xy.min(axis=0), self.xy.max(axis=0)
        extent = np.maximum(high - low, (((high - low) / self.units).max() or 1) * self.units / 20)
        return (*((low + high) / 2 - 0.55 * extent).tolist(), *(1.1 * extent).tolist())  # type: ignore[return-value]

    def cases_at(self, points: Floats) -> Floats:
        """The case that each point of the map stands for."""
        if self.is_plane:
            middle, centre, slopes = self._plane
            return centre + (points - middle) @ slopes
        rows, distances = nearest(self._plotted, points, min(_BLENDED_ROWS, len(self.training)))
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
        rows = self.training[:: 1 + len(self.training) // _ROWS_FOR_AXES]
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


def _linear_axes(centred: Floats, y: Ints | None) -> Floats:
    """(width, 2): discriminant axes as far as the classes give them, then principal ones of what is left."""
    axes = np.zeros((centred.shape[1], 0))
    if y is not None and centred.any():
        basis = _principal_axes(centred, 100)
        reduced, codes = centred @ basis, np.unique(y, return_inverse=True)[1]
        means = np.array([reduced[codes == code].mean(axis=0) for code in range(codes.max() + 1)])[codes]
        within = (reduced - means).T @ (reduced - means)
        within += np.eye(len(within)) * _LDA_SHRINKAGE * (reduced**2).sum() / len(within)
        axes = (basis @ eigh(means.T @ means, within)[1][:, ::-1])[:, : min(2, codes.max())]
    if axes.shape[1] < 2:
        along = centred @ axes
        rest = centred - along @ np.linalg.lstsq(along, centred, rcond=None)[0]
        more = _principal_axes(rest, 2 - axes.shape[1])
        more = more - axes @ np.linalg.lstsq(along, centred @ more, rcond=None)[0]
        axes = np.hstack([axes, more, np.zeros((len(axes), 2))])[:, :2]
    spread = (centred @ axes).std(axis=0)
    axes = axes * (spread > 1e-7 * spread.max())
    if y is not None:
        axes = axes / np.where(spread > 0, spread, 1) * (1, 0.7)
    return axes * np.where(axes[np.abs(axes).argmax(axis=0), [0, 1]] < 0, -1, 1)


def _principal_axes(centred: Floats, count: int) -> Floats:
    if min(centred.shape) > 500:
        from sklearn.utils.extmath import randomized_svd

        return randomized_svd(centred, count, random_state=0)[2].T
    return np.linalg.svd(centred, full_matrices=False)[2][:count].T


def _tsne(X: Floats, training: Ints, distance: Distance, seed: int) -> Floats:
    """Embed training rows only, and put each other row among its nearest embedded ones."""
    from sklearn.manifold import TSNE

    anchors = np.sort(np.random.RandomState(seed).permutation(training)[:_ROWS_FOR_TSNE])
    vectors = distance.vectors(X[anchors])
    vectors -= vectors.mean(axis=0)
    placed = vectors @ _linear_axes(vectors, None)
    if len(anchors) > 4 and placed.any():
        checkpoint("Laying out t-SNE", 0)
        start = placed / placed[:, 0].std() * 1e-4
        layout = TSNE(
            perplexity=min(30, (len(anchors) - 1) / 3),
            metric="precomputed",
            init=start,
            max_iter=500,
            angle=0.7,
            random_state=seed,
            n_jobs=1,
        )
        placed = layout.fit_transform(distance(X[anchors], X[anchors])).astype(float)
    rows, distances = nearest(NeighbourIndex(X[anchors], distance), X, min(_BLENDED_ROWS, len(anchors)))
    # Neighbours may lie in different islands; averaging across them would land in the sea.
    places, weights = placed[rows], 1 / (distances**2 + 1e-12)
    apart = np.linalg.norm(places[:, :, None] - places[:, None, :], axis=3)
    middle = (apart * weights[:, None, :]).sum(axis=2).argmin(axis=1)
    weights *= apart[np.arange(len(X)), middle] <= np.ptp(placed, axis=0).max() / 15
    xy = (places * weights[:, :, None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    xy[anchors] = placed
    return xy
