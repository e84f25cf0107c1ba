"""The spaces by name, and the settings that decide one. Light to import."""

from typing import TYPE_CHECKING, NamedTuple

from casesculpt.choices import DISTANCES, Registered
from casesculpt.space.views import View

if TYPE_CHECKING:
    from casesculpt.space.base import Space

AUTO = "auto"
Weights = tuple[float | None, ...]
"""One for each feature. None leaves it at 1, or at what is learnt."""
SPACES = {
    "given": Registered("As given", "Every feature counts alike, on one scale.", "space.base.Space"),
    "weights": Registered(
        "Learnt weights",
        "Features that help to tell the classes apart count more.",
        "space.weighted.Weighted",
    ),
    "discriminant": Registered(
        "Learnt mixtures",
        "Features are mixed so that each class huddles and the classes part: a discriminant.",
        "space.discriminant.Discriminant",
    ),
    AUTO: Registered(
        "Automatic",
        "The one that predicts best on training rows that it has not seen.",
        "compress.choosing.best_similarity",
    ),
}


class SpaceSettings(NamedTuple):
    """As in `Settings`. With no `distance`, it is Gower if the rows differ in a category."""

    similarity: str = "given"
    scaling: str = "standard"
    distance: str | None = None
    weights: Weights | None = None
    learn_in: View | None = None
    seed: int = 0

    @classmethod
    def among(cls, settings: object) -> "SpaceSettings":
        """Those of a mode's settings that it has."""
        return cls(**{name: value for name, value in vars(settings).items() if name in cls._fields})

    def text(self, space: "Space | None" = None) -> str:
        """In a few words. The space that came of them says what was left to the data."""
        if self.learn_in:
            return "distances in the 2D view"
        encoded, similarity, kind = "", self.similarity, self.distance or "gower"
        if space:
            encoded, similarity, kind = (
                space.encoded and f"{space.encoded}; ",
                space.similarity,
                space.given.kind,
            )
        if similarity != "given":
            return f"{encoded}similarity: {SPACES[similarity].label.lower()}"
        scaled = {
            "standard": "standardised",
            "range": "scaled by range",
            "robust": "scaled by quartiles",
            "none": "unscaled",
        }
        is_scaled = kind != "gower" and not (space and len(space.blocks) == len(space.weights))
        scaling = f", {scaled[self.scaling]}" if is_scaled else ""
        return f"{encoded}{DISTANCES[kind]} distance{scaling}{', weighted' if self.weights else ''}"
