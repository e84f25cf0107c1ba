"""Where each row lies in a view."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import eigh

from casesculpt.arrays import Floats, Ints
from casesculpt.choices import VIEWS
from casesculpt.data.split import stratified
from casesculpt.data.target import Target
from casesculpt.errors import InputError, require_choice
from casesculpt.space.base import Axis, Placed
from casesculpt.space.distance import Distance
from casesculpt.space.neighbours import nearest
from casesculpt.space.search import NeighbourIndex
from casesculpt.space.views import View
from casesculpt.work import checkpoint

ROWS_FOR_AXES = 4000
BLENDED_ROWS = 5
_ROWS_FOR_TSNE, _TSNE_NEIGHBOURS, _TSNE_STEPS = 8000, 36, (75, 175)
_LDA_SHRINKAGE = 0.02


@dataclass(frozen=True, eq=False)
class Plane:
    """`xy` places every row of X. Only the `training` rows shape the view."""

    view: View
    xy: Floats
    X: Floats
    training: Ints
    distance: Distance
    axes: Sequence[Axis]

    @classmethod
    def fit(
        cls,
        view: View,
        placed: Placed,
        target: Target,
        training: Ints,
        seed: int = 0,
        xy: Floats | None = None,
    ) -> Self:
        """`target` covers every row; `xy` gives saved positions, instead of working them out."""
        require_choice("view", view.kind, VIEWS)
        X, distance = placed.X, placed.space.distance
        if view.kind == "features":
            count = len(placed.space.weights)
            if not all(0 <= feature < count for feature in view.features):
                raise InputError(f"The view asks for a feature that is not there: there are {count}.")
            axes, given = [placed.space.axes[feature] for feature in view.features], placed.space.given
            return cls(view, X[:, list(view.features)] if xy is None else xy, X, training, given, axes)
        if np.count_nonzero(distance.formula.scale) < 2:  # A learnt line would make a map with no height.
            distance = placed.space.given
        if xy is None and view.kind == "tsne":
            xy = _tsne(X, training, distance, seed)
        elif xy is None:
            y = target.take(training).strata
            rows = training[chosen := stratified(np.maximum(y, 0), ROWS_FOR_AXES, seed)]
            vectors = distance.vectors(X[rows])
            centre = vectors.mean(axis=0)
            plane = _linear_axes(vectors - centre, y[chosen] if view.kind == "lda" else None)
            blocks = np.array_split(X, 1 + len(X) // ROWS_FOR_AXES)
            xy = np.vstack([(distance.vectors(block) - centre) @ plane for block in blocks])
        stem = {"pca": "Principal axis", "lda": "Discriminant axis", "tsne": "t-SNE axis"}[view.kind]
        return cls(view, xy, X, training, distance, [Axis(f"{stem} 1"), Axis(f"{stem} 2")])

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
    anchors = np.sort(np.random.RandomState(seed).permutation(training)[:_ROWS_FOR_TSNE])
    index, vectors = NeighbourIndex(X[anchors], distance), distance.vectors(X[anchors])
    vectors -= vectors.mean(axis=0)
    placed: Floats = vectors @ _linear_axes(vectors[:ROWS_FOR_AXES], None)
    if len(anchors) > 4 and placed.any():
        neighbours = nearest(
            index, X[anchors], min(_TSNE_NEIGHBOURS, len(anchors) - 1), np.arange(len(anchors))
        )
        placed = _embedded(*neighbours, placed, seed)
    rows, distances = nearest(index, X, min(BLENDED_ROWS, len(anchors)))
    # Neighbours may lie in different islands; averaging across them would land in the sea.
    places, weights = placed[rows], 1 / (distances**2 + 1e-12)
    apart = np.linalg.norm(places[:, :, None] - places[:, None, :], axis=3)
    middle = (apart * weights[:, None, :]).sum(axis=2).argmin(axis=1)
    weights *= apart[np.arange(len(X)), middle] <= np.ptp(placed, axis=0).max() / 15
    xy = (places * weights[:, :, None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    xy[anchors] = placed
    return xy


def _embedded(neighbours: Ints, distances: Floats, start: Floats, seed: int) -> Floats:
    """By openTSNE, from our own exact neighbours. One thread, so that a seed gives one layout."""
    from openTSNE import TSNE, affinity, nearest_neighbors

    steps = iter(range(0, sum(_TSNE_STEPS), 5))
    checkpoint("Laying out t-SNE")
    graph = nearest_neighbors.PrecomputedNeighbors(
        neighbours.astype(int), distances / (distances.mean() or 1)
    )
    affinities = affinity.PerplexityBasedNN(knn_index=graph, perplexity=neighbours.shape[1] / 3)
    # Copies that start on one point would never part, and would make the tree endlessly deep.
    start = 1e-4 * (
        start / start.std(axis=0).max() + np.random.RandomState(seed).normal(0, 0.01, start.shape)
    )
    layout = TSNE(
        early_exaggeration_iter=_TSNE_STEPS[0],
        n_iter=_TSNE_STEPS[1],
        negative_gradient_method="bh",
        theta=0.8,
        callbacks=lambda *_: checkpoint("Laying out t-SNE", next(steps, 0) / sum(_TSNE_STEPS)),
        callbacks_every_iters=5,
        random_state=seed,
    )
    return np.array(layout.fit(affinities=affinities, initialization=np.ascontiguousarray(start)))
