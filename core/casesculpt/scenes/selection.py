"""What a scene is asked to show: the one selection that all views share, and the layers. Light to import."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    """Some rows, or an empty spot of the map. With neither, the case that goes next is in focus."""

    rows: frozenset[int] = frozenset()
    spot: tuple[float, float] | None = None

    @classmethod
    def of(cls, rows: Iterable[int]) -> "Selection":
        return cls(frozenset(map(int, rows)))


@dataclass(frozen=True)
class Spotlight:
    """The rows that have these words, and are of these classes, stand out. Empty means any."""

    words: str = ""
    classes: frozenset[int] = frozenset()


LETTERS = "XYZ"
"""Not the first three, which many classes have."""
QUESTIONS = ("worth", "prediction", "working")
"""What the inspector asks of the case in focus."""
BEATS = ("pick", "weigh", "gone")
"""A step told slowly: the weakest case is picked, its help and harm appear, and it has gone."""
STILL, RUSH = "", "rush"
"""The other moments: no step is being told, or the steps come too fast to read."""


@dataclass(frozen=True)
class Wish:
    """All that decides a scene of Compress besides the step and the canvas."""

    layers: frozenset[str]
    selection: Selection = Selection()
    question: str = "worth"
    beat: str = STILL
    colour_by: str | None = None
    spotlight: Spotlight = Spotlight()
    shows_next: bool = True
    """Whether the case that goes next is ringed, and in focus."""
    shows_territory: bool = True
    """Whether what would change without the selected case is marked."""
    lettered: tuple[int, ...] = ()
    """Rows to mark with the `LETTERS`."""


LAYERS = {
    "regions": "Regions",
    "confidence": "Shade by confidence",
    "start": "Starting boundary",
    "ghosts": "Deleted cases",
    "reference": "Reference-only cases",
    "test": "Test rows",
    "wrong": "Wrong predictions, or large errors",
    "influence": "Influence lines",
    "sizes": "Size by competence",
    "exhibits": "Pictures and texts, where there is room",
    "names": "Names of the clusters",
}
DEFAULT_LAYERS = frozenset(LAYERS) - {"start", "test", "sizes"}
