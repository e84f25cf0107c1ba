"""Which picture of the data to draw."""

from dataclasses import dataclass

Rect = tuple[float, float, float, float]
"""Left, bottom, width, height."""


@dataclass(frozen=True)
class View:
    """`kind` is "pca", "lda", "tsne", or "features" for the two numbered in `features`."""

    kind: str = "pca"
    features: tuple[int, int] = (0, 1)
