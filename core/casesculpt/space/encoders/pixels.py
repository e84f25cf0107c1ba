"""Pictures by their pixels: shrunk to a small square, and reduced to the main axes."""

import numpy as np

from casesculpt.arrays import Array, Floats
from casesculpt.data.media import Medium
from casesculpt.space.encoders.base import Encoder, Learnt
from casesculpt.work import one_blas_thread

_AXES, _MOST_PICTURES, _BATCH = 64, 10_000, 5000


class Pixels(Encoder):
    phrase = "by its pixels"

    def contents(self, medium: Medium) -> Array:
        return medium.pictures["pixels"]

    def learn(self, contents: Array) -> Learnt:
        pixels = contents[:_MOST_PICTURES] / 255
        pixels -= pixels.mean(axis=0)
        with one_blas_thread():
            spreads, axes = (part[..., ::-1][..., :_AXES] for part in np.linalg.eigh(pixels.T @ pixels))
        return {"axes": axes[:, : max(1, (spreads > 1e-9 * spreads[0]).sum())].astype(np.float16)}

    def vectors(self, contents: Array, learnt: Learnt) -> Floats:
        """Bytes times 16-bit floats add up exactly, so a picture lands on one point in any batch."""
        axes, batches = learnt["axes"].astype(float), np.array_split(contents, 1 + len(contents) // _BATCH)
        return np.vstack([batch @ axes for batch in batches]) / 255
