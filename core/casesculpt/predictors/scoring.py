"""Gap and loss: how a reference set judges a predictor's energies."""

from dataclasses import dataclass

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.jit import inline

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
    is_true = y[:, None] == np.arange(scores.shape[-1])
    return np.where(is_true, scores, 0).sum(axis=-1) - np.where(is_true, np.inf, scores).min(axis=-1)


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
