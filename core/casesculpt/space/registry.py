"""The spaces by name, and the settings that decide one. Light to import."""

from typing import NamedTuple

from casesculpt.choices import Registered
from casesculpt.space.views import View

SPACES = {
    "given": Registered("As given", "The features as they are, on one scale.", "space.base.Space"),
}


class SpaceSettings(NamedTuple):
    """As in `Settings`. With no `distance`, it is Gower if the rows differ in a category."""

    similarity: str = "given"
    scaling: str = "standard"
    distance: str | None = None
    weights: tuple[float, ...] | None = None
    learn_in: View | None = None
    seed: int = 0

    @classmethod
    def among(cls, settings: object) -> "SpaceSettings":
        """Those of a mode's settings that it has."""
        return cls(**{name: value for name, value in vars(settings).items() if name in cls._fields})
