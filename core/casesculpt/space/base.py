"""A `Space` is everything from a raw row to a distance. It is fitted on training rows only."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.data.media import Media
from casesculpt.space.blocks import Block, owners_of
from casesculpt.space.distance import Distance, MappedDistance
from casesculpt.space.encoding import Encoding
from casesculpt.space.examples import Examples
from casesculpt.work import one_blas_thread


class Axis(NamedTuple):
    name: str
    categories: list[str] | None = None
    """What the values 0, 1, … stand for, if they are codes."""


@dataclass(frozen=True, eq=False)
class Space:
    """The features as given: gaps filled, categories numbered, and differences scaled by `given`."""

    axes: list[Axis]
    encoding: Encoding
    given: Distance
    weights: Floats
    """The user's own, which `given` has already; NaN where there is none."""
    similarity: str = "given"
    learnt: dict[str, Array] = field(default_factory=dict)
    blocks: tuple[Block, ...] = ()
    note: ClassVar[str] = ""
    """What the user should know about a result in this space."""

    @classmethod
    def of_rows(cls, given: Distance) -> Self:
        """For rows that are complete already, as an estimator's are."""
        width = len(given.scale)
        return cls([], Encoding(np.zeros(width), {}), given, np.where(given.scale > 0, np.nan, 0))

    def learn(self, examples: Examples) -> dict[str, Array]:
        """The result becomes `learnt`, which workspaces and models save."""
        return {}

    def as_kind(self, kind: "type[Space]", **changes: Any) -> "Space":
        return kind(**{each.name: getattr(self, each.name) for each in fields(self)} | changes)

    def taught(self, examples: Examples) -> Self:
        with one_blas_thread():
            return replace(self, learnt=self.learn(examples))

    def place(self, values: Floats, media: Media | None = None) -> Floats:
        """A data set's rows, in the form that `distance` measures. Bare vectors keep their type."""
        return placed(values, self.encoding, self.blocks, media or {})

    @cached_property
    def owners(self) -> Ints:
        """The feature that each column of a placed row belongs to."""
        return owners_of(len(self.weights), self.blocks)

    @property
    def saved(self) -> dict[str, Array]:
        """All that was learnt, the encoders' part included."""
        encoders = {
            f"{each.feature}/{name}": array for each in self.blocks for name, array in each.learnt.items()
        }
        return self.learnt | encoders

    @property
    def encoded(self) -> str:
        """How its texts, pictures and vectors are compared, if it has any."""
        return ", ".join(f"{self.axes[each.feature].name} {each.encoder.phrase}" for each in self.blocks)

    @property
    def distance(self) -> Distance:
        return self.given

    @property
    def importance(self) -> Floats:
        """How much each feature counts: as the user says, or as was learnt, or else 1."""
        return np.where(np.isnan(self.weights), self.learnt.get("importance", 1), self.weights)


def placed(values: Floats, encoding: Encoding, blocks: Sequence[Block], media: Media) -> Floats:
    if not blocks:
        return encoding(values)
    if values.shape[1] == 1:
        return blocks[0].vectors(values[:, 0], media[0])
    X, start = np.empty((len(values), len(owners_of(values.shape[1], blocks)))), values.shape[1]
    X[:, :start] = encoding(values)
    for block in blocks:
        at, end = block.feature, start + block.width - 1
        vectors = block.vectors(values[:, at], media[at])
        X[:, at], X[:, start:end], start = vectors[:, 0], vectors[:, 1:], end
    return X


class LearntSpace(Space, ABC):
    """A map of the given vectors, after which distances are Euclidean."""

    @abstractmethod
    def transform(self, vectors: Floats) -> Floats:
        """Rows that are filled, scaled and one-hot, moved by what was `learnt`."""

    @cached_property
    def distance(self) -> Distance:
        return MappedDistance(
            "euclidean", self.given.centre, self.given.scale, self.given.levels, self.transform
        )


class Placed(NamedTuple):
    """A space, and every row of the table in it."""

    space: Space
    X: Floats
