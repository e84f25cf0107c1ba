"""A `Space` is everything from a raw row to a distance. It is fitted on training rows only."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from casesculpt.arrays import Array, Floats
from casesculpt.data.schema import Schema
from casesculpt.data.target import Target
from casesculpt.space.distance import Distance
from casesculpt.space.encoding import Encoding


class Axis(NamedTuple):
    name: str
    categories: list[str] | None = None
    """What the values 0, 1, … stand for, if they are codes."""


@dataclass(frozen=True, eq=False)
class Space:
    """The features as given: gaps filled, categories numbered, and differences scaled by `given`."""

    schema: Schema
    encoding: Encoding
    given: Distance
    learnt: dict[str, Array]
    """What a workspace must save. The rest follows from the training rows."""
    note: ClassVar[str] = ""
    """What the user should know about a result in this space."""

    def place(self, values: Floats) -> Floats:
        """Rows, as a data set has them, in the coordinates that `distance` measures."""
        return self.encoding(values)

    @property
    def distance(self) -> Distance:
        return self.given

    @cached_property
    def axes(self) -> list[Axis]:
        axes = [Axis(name) for name in self.schema.feature_names]
        for column, codes in self.encoding.known.items():
            labels = self.schema.categories[column] or [""]
            axes[column] = Axis(axes[column].name, [labels[int(code)] for code in codes])
        return axes


class LearntSpace(Space, ABC):
    """A map of the given space, within which distances are Euclidean."""

    @abstractmethod
    def learn(self, vectors: Floats, target: Target, seed: int) -> dict[str, Array]:
        """From the training rows, filled, scaled and one-hot. The result becomes `learnt`."""

    @abstractmethod
    def transform(self, vectors: Floats) -> Floats:
        """Any rows in that form, moved by what was `learnt`."""

    def place(self, values: Floats) -> Floats:
        return self.transform(self.given.vectors(self.encoding(values)))

    @cached_property
    def distance(self) -> Distance:
        return Distance.fit(self.place(self.encoding.fill[None]))

    @cached_property
    def axes(self) -> list[Axis]:
        return [Axis(f"Learnt axis {number + 1}") for number in range(len(self.distance.scale))]


class Placed(NamedTuple):
    """A space, and every row of the table in it."""

    space: Space
    X: Floats
