"""Which picture of the data to draw."""

from dataclasses import dataclass
from typing import Any

from casesculpt.choices import VIEWS
from casesculpt.errors import require_choice

Rect = tuple[float, float, float, float]
"""Left, bottom, width, height."""


@dataclass(frozen=True)
class View:
    """A way to lay the rows out in a plane.

    Parameters:
        kind, features: "pca", "lda", "tsne", or "features" for the two numbered in `features`.
    Example:
        >>> from casesculpt import Settings, View, load, run
        >>> run(load("wine"), Settings(learn_in=View("lda"))).X.shape
        (178, 2)
    """

    kind: str = "pca"
    features: tuple[int, int] = (0, 1)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "View":
        require_choice("view", saved["kind"], VIEWS)
        across, up = map(int, saved["features"])
        return cls(saved["kind"], (across, up))
