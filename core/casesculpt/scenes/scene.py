"""Everything that one moment shows, so that no view, figure or film mixes two."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Array, Ints
from casesculpt.maps.projection import Projection
from casesculpt.maps.regions import Canvas
from casesculpt.scenes.guiding import Guidance
from casesculpt.scenes.naming import Naming
from casesculpt.scenes.shapes import Layer, LegendEntry, legend_in_words
from casesculpt.scenes.spoken import sentences


class Words(NamedTuple):
    """What stands round the map."""

    caption: str
    headline: str
    result: str
    classes: list[LegendEntry]
    warning: str
    agreement: tuple[str, str]
    """A line, and its longer form."""
    on_map: str = ""


@dataclass(frozen=True, eq=False)
class Scene(ABC):
    step: int
    kept: Ints
    """Row ids."""
    projection: Projection
    canvas: Canvas
    pixels: Array | None
    """The regions."""
    naming: Naming
    guidance: Guidance

    @property
    def moment(self) -> tuple[int, str]:
        """When this changes, the marks that have a motion start it."""
        return self.step, ""

    @abstractmethod
    def words(self) -> Words: ...

    @abstractmethod
    def marks(self, previous: "Scene | None") -> tuple[list[Layer], list[LegendEntry]]:
        """What lies on the regions, and its key. What `previous` kept, and this does not, vanishes."""

    @abstractmethod
    def plotted(self) -> Ints:
        """The rows that have a mark."""

    @abstractmethod
    def name(self, row: int) -> str: ...

    @property
    @abstractmethod
    def cases(self) -> Ints:
        """The rows that were ever candidates."""

    def in_words(self) -> str:
        """The map, for someone who cannot see it."""
        words, found = self.words(), self.guidance.found(self.kept, self.cases)
        return sentences(
            words.headline,
            legend_in_words(words.classes),
            found and f"In the spotlight: {found}",
            *self._marked(),
        )

    @abstractmethod
    def _marked(self) -> list[str]:
        """A sentence for the selection, and for each case that is singled out."""

    def left_since(self, previous: "Scene | None") -> Ints:
        if previous is None or previous.projection.xy is not self.projection.xy:
            return self.kept[:0]
        return previous.kept[~np.isin(previous.kept, self.kept)]
