"""Gap and loss: how a reference set judges a predictor's energies."""

from dataclasses import dataclass

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.jit import inline, kernel

LossShape = tuple[float, float, float]
"""The margin λ, the half-width over which the hinge's corner is rounded, and the loss's ceiling."""


@dataclass(frozen=True, eq=False)
class Scoring:
    """The reference cases' classes and weights (which sum to 1), and the loss to take."""

    y: Ints
    weights: Floats
    shape: LossShape
    scaled: bool
    needs_gap_change: bool


def gaps(scores: Array, y: Ints) -> Floats:
    """The true class's score minus the lowest other one; `scores` is (..., queries, classes)."""
    out = np.empty(scores.shape[:-1])
    _gaps(np.ascontiguousarray(scores).reshape(-1, scores.shape[-1]), y.astype(np.int64), out.ravel())
    return out


@kernel
def _gaps(scores: Array, y: Ints, out: Floats) -> None:
    for row in range(len(scores)):
        true, rival = y[row if row < len(y) else row % len(y)], np.inf
        for r in range(scores.shape[1]):
            rival = min(rival, np.inf if r == true else scores[row, r])
        out[row] = scores[row, true] - rival


def losses(gap: Floats, shape: LossShape) -> Floats:
    """max(0, λ + gap), with the corner rounded and a ceiling if the recipe says so."""
    margin, softness, ceiling = shape
    corner = np.minimum(np.maximum(margin + gap + softness, 0.0), 2 * softness)
    curve = 0.25 / softness if softness > 0 else 0.0
    return np.minimum(corner * corner * curve + np.maximum(margin + gap - softness, 0.0), ceiling)


loss = inline(losses)
"""The same function, for one gap inside a kernel."""


def signatures(references: Ints) -> Ints:
    """A scattered number for each reference case. Summed with the predicted classes, it shows any change."""
    return references * 2654435761 % 16777213 + 1


signature = inline(signatures)
