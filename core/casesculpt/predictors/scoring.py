"""Gap and loss: how a reference set judges a predictor's energies."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.data.quantities import Quantities
from casesculpt.data.target import Target
from casesculpt.jit import inline

LossShape = tuple[float, float, float]
"""The margin λ, the half-width over which the hinge's corner is rounded, and the loss's ceiling."""


@dataclass(frozen=True, eq=False)
class Scoring:
    """The reference cases' outcomes and weights (which sum to 1), and the loss to take."""

    target: Target
    weights: Floats
    shape: LossShape
    scaled: bool
    needs_gap_change: bool

    @property
    def y(self) -> Array:
        return self.target.y

    def losses(self, gaps: Floats) -> Floats:
        return losses(gaps, self.shape)

    def tally(self, answers: Any, loss: Any) -> Any:
        """The reference cases that are predicted right, by class; then the signature of all predictions."""
        right = self.target.counts(self.target.merits(answers))
        return np.append(right, signatures(np.arange(len(answers))) @ answers)


class SquaredScoring(Scoring):
    """For numbers: E(t, y) − E(t, ŷ) is the squared error."""

    target: Quantities

    def losses(self, gaps: Floats) -> Floats:
        return gaps * gaps

    def tally(self, answers: Any, loss: Any) -> Any:
        """The mean merit; then a signature that changes whenever the error has moved by 1%."""
        return -loss * self.target.extent.spread**2, np.log(loss + 1e-12) // math.log(1.01**2)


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
