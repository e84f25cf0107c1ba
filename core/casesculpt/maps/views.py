"""Which picture of the data to draw."""

from dataclasses import dataclass


@dataclass(frozen=True)
class View:
    """`kind` is "pca", "lda", "tsne", or "features" for the two numbered in `features`."""

    kind: str = "pca"
    features: tuple[int, int] = (0, 1)
