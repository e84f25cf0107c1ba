"""Learnt mixtures of the features: the directions along which the classes part count most."""

from functools import cached_property, partial

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.jit import lean
from casesculpt.space.distance import Distance, MappedDistance
from casesculpt.space.examples import Examples
from casesculpt.space.likelihood import improve
from casesculpt.space.weighted import Weighted, class_means
from casesculpt.work import in_slices

_MOST_ROWS, MOST_WHITENED, _MOST_REFINED = 10_000, 512, 128
_SHRINKAGE = 0.6
_OTHER_AXES, _OTHERS_WEIGHT = 32, 0.35  # Class means alone cannot tell a ring from its centre.
_STIFFNESS = 25.0


class Discriminant(Weighted):
    """Weigh the features, whiten the scatter within classes, and refine that by the vote's measure."""

    def learn(self, examples: Examples) -> dict[str, Array]:
        learnt, examples = self.learnt or super().learn(examples), examples.at_most(_MOST_ROWS)
        weighted = Distance("euclidean", learnt["centre"], learnt["scale"], self.given.levels)
        vectors, features = weighted.vectors(examples.X), self.owners[weighted.features]
        used = np.ptp(vectors, axis=0) > 0
        axes = _axes(vectors[:, used], examples.y) if used.any() else np.zeros((0, 1))
        if 1 < axes.shape[1] <= _MOST_REFINED:
            few = examples.at_most()
            rows = weighted.vectors(few.X)[:, used] @ axes
            axes = axes @ improve(
                np.eye(axes.shape[1]), _STIFFNESS, rows.dot, rows.T.dot, few, among_few=True
            )
        matrix = np.zeros((len(features), axes.shape[1]))
        matrix[used] = axes / (np.sqrt((vectors[:, used] @ axes).var(axis=0).mean()) or 1)
        # How far each feature's own variation moves the rows.
        centred, parts = vectors - vectors.mean(axis=0), range(len(self.weights))
        importance = np.array([_length(centred[:, features == at], matrix[features == at]) for at in parts])
        return learnt | {"matrix": matrix, "importance": importance / (importance.max() or 1)}

    @cached_property
    def distance(self) -> Distance:
        weighted, mapped = self._weighted(), partial(_mapped, np.ascontiguousarray(self.learnt["matrix"]))
        return MappedDistance("euclidean", weighted.centre, weighted.scale, weighted.levels, mapped)


def _axes(vectors: Floats, y: Ints) -> Floats:
    """The span of the class means, and then the widest other axes, fainter."""
    centred = vectors - vectors.mean(axis=0)
    if centred.shape[1] > MOST_WHITENED:
        basis = widest_axes(centred)
        return basis @ _axes(centred @ basis, y)
    parting, others = parting_axes(centred, y)
    return np.hstack([parting, _OTHERS_WEIGHT * others @ _widest_first(centred @ others)[:, :_OTHER_AXES]])


def widest_axes(centred: Floats) -> Floats:
    from sklearn.utils.extmath import randomized_svd

    return randomized_svd(centred, MOST_WHITENED, n_iter=2, random_state=0)[2].T


def parting_axes(centred: Floats, y: Ints) -> list[Floats]:
    """Axes along which each class has a spread of about 1: those that span the class means, and the rest."""
    (rows, width), means = centred.shape, class_means(centred, y)
    within = centred - means[y]
    spreads, directions = np.linalg.eigh(within.T @ within / rows)
    shrinkage = np.clip(_SHRINKAGE * np.sqrt(width / rows), 0.02, 0.9)
    typical = max(spreads.mean(), 1e-9 * centred.var(axis=0).mean())
    whitening = directions / np.sqrt((1 - shrinkage) * spreads.clip(0) + shrinkage * typical)
    apart = means @ whitening * np.sqrt(np.bincount(y))[:, None]
    return np.hsplit(whitening @ _widest_first(apart), [len(means) - 1])


def _length(columns: Floats, matrix: Floats) -> float:
    """The norm of columns @ matrix."""
    return float(np.sqrt(max((columns.T @ columns @ matrix * matrix).sum(), 0)))


def _widest_first(rows: Floats) -> Floats:
    return np.linalg.eigh(rows.T @ rows)[1][:, ::-1]


def _mapped(matrix: Floats, vectors: Floats) -> Floats:
    if vectors.shape[1] != len(matrix):
        raise ValueError("The learnt axes do not fit the features.")
    vectors, out = np.ascontiguousarray(vectors), np.zeros((len(vectors), matrix.shape[1]))
    in_slices(lambda at: _multiply(vectors[at], matrix, out[at]), len(vectors), matrix.size / 4)
    return out


@lean
def _multiply(vectors: Floats, matrix: Floats, out: Floats) -> None:
    """BLAS may round a row by its place in the batch, and equal rows must land on one point."""
    for row in range(len(vectors)):
        for c in range(len(matrix)):
            value = vectors[row, c]
            for axis in range(matrix.shape[1] if value != 0 else 0):
                out[row, axis] += value * matrix[c, axis]
