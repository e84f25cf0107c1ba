"""The one way to a space, for Compress, Stream and Compare."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.data.schema import Schema
from casesculpt.data.target import Target
from casesculpt.errors import InputError
from casesculpt.space.base import Axis, LearntSpace, Placed, Space
from casesculpt.space.distance import Distance
from casesculpt.space.encoding import Encoding
from casesculpt.space.planes import Plane
from casesculpt.space.registry import SPACES, SpaceSettings


class Rows(NamedTuple):
    """Only the `training` rows shape the space."""

    schema: Schema
    values: Floats
    target: Target
    training: Ints
    as_the_paper: Ints | None = None
    """The paper's experiments take category codes for numbers, and their scales from these rows."""


class ViewSpace(Space):
    """The rows' places in a view, in the stead of their features."""

    note = "The model learns from the 2D view only, not from the full features."

    def place(self, values: Floats) -> Floats:
        raise InputError("A model learnt in the 2D view cannot place new rows. Turn that option off first.")

    @cached_property
    def distance(self) -> Distance:
        return Distance.fit(np.zeros((1, 2)))

    @cached_property
    def axes(self) -> list[Axis]:
        return [Axis("Across the view"), Axis("Up the view")]


def fit_space(rows: Rows, settings: SpaceSettings, learnt: dict[str, Array] | None = None) -> Placed:
    """A saved space brings what it had `learnt`."""
    schema, values, target, training, as_the_paper = rows
    encoding = Encoding.fit(values[training], schema.categorical & (as_the_paper is None))
    X, weights = encoding(values), None if settings.weights is None else np.array(settings.weights)
    if weights is not None and len(weights) != X.shape[1]:
        raise InputError(f"There are {X.shape[1]} features, but {len(weights)} weights.")
    kind = settings.distance or ("gower" if (encoding.levels > 1).any() else "euclidean")
    scaled_on = X[training if as_the_paper is None else as_the_paper]
    given = Distance.fit(scaled_on, kind, settings.scaling, encoding.levels, weights)
    if view := settings.learn_in:
        if not learnt:
            inner = fit_space(rows, settings._replace(learn_in=None))
            plane = Plane.fit(view, inner, target.strata, training, settings.seed)
            learnt = {"places": plane.xy / plane.units}
        return Placed(ViewSpace(schema, encoding, given, learnt), learnt["places"].reshape(len(X), 2))
    space = SPACES[settings.similarity].load()(schema, encoding, given, learnt or {})
    if not isinstance(space, LearntSpace):
        return Placed(space, X)
    if not learnt:
        if not len(known := training[target.known[training]]):
            raise InputError("A similarity can only be learnt from rows that have a class.")
        space = replace(space, learnt=space.learn(given.vectors(X[known]), target.take(known), settings.seed))
    return Placed(space, space.place(values))
