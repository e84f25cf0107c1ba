"""scikit-learn's `GaussianNB()`, compiled: on a small table its own overhead is nearly all of the time."""

from collections.abc import Callable
from functools import partial

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.jit import kernel

_SMOOTHING = 1e-9  # of the widest feature's variance


def fit_gaussians(vectors: Floats, y: Ints, classes: int) -> Callable[[Floats], Floats]:
    """Returns the function from queries to each class's log likelihood, but for a constant."""
    return partial(_log_likelihoods, *_moments(vectors, y, classes))


@kernel
def _moments(vectors: Floats, y: Ints, classes: int) -> tuple[Floats, Floats, Floats]:
    """The counts, means and variances of the classes. The last row of each is for all cases."""
    width = vectors.shape[1]
    counts, means, variances = (
        np.zeros(classes + 1),
        np.zeros((classes + 1, width)),
        np.zeros((classes + 1, width)),
    )
    for i in range(len(y)):
        for r in (y[i], classes):
            counts[r] += 1
            for c in range(width):
                means[r, c] += vectors[i, c]
    for r in range(classes + 1):
        for c in range(width):
            means[r, c] /= counts[r]
    for i in range(len(y)):
        for r in (y[i], classes):
            for c in range(width):
                variances[r, c] += (vectors[i, c] - means[r, c]) ** 2
    widest = 0.0
    for c in range(width):
        widest = max(widest, variances[classes, c] / len(y))
    for r in range(classes):
        for c in range(width):
            variances[r, c] = variances[r, c] / counts[r] + _SMOOTHING * widest
    return counts, means, variances


@kernel
def _log_likelihoods(counts: Floats, means: Floats, variances: Floats, queries: Floats) -> Floats:
    out = np.empty((len(queries), len(counts) - 1))
    for r in range(len(counts) - 1):
        base = np.log(counts[r])
        for c in range(queries.shape[1]):
            base -= 0.5 * np.log(variances[r, c])
        for t in range(len(queries)):
            away = 0.0
            for c in range(queries.shape[1]):
                away += (queries[t, c] - means[r, c]) ** 2 / variances[r, c]
            out[t, r] = base - 0.5 * away
    return out
