"""The one way to a space, for Compress, Stream and Compare."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.data.media import Media
from casesculpt.data.schema import Schema
from casesculpt.data.target import Target
from casesculpt.errors import InputError, require_choice
from casesculpt.files.archive import within
from casesculpt.space.base import Axis, Placed, Space, placed
from casesculpt.space.blocks import Block, fit_distance
from casesculpt.space.distance import Distance
from casesculpt.space.encoders.choosing import encoders_of
from casesculpt.space.encoding import Encoding
from casesculpt.space.examples import Examples
from casesculpt.space.planes import Plane
from casesculpt.space.registry import AUTO, SPACES, SpaceSettings
from casesculpt.work import part_of


class Rows(NamedTuple):
    """Only the `training` rows shape the space. `kin` runs over those."""

    schema: Schema
    values: Floats
    target: Target
    training: Ints
    as_the_paper: Ints | None = None
    """The paper's experiments take category codes for numbers, and their scales from these rows."""
    kin: Ints | None = None
    media: Media | None = None
    """If the rows come from more tables than the schema's own."""


class ViewSpace(Space):
    """The rows' places in a view, in the stead of their features."""

    note = "The model learns from the 2D view only, not from the full features."

    def place(self, values: Floats, media: Media | None = None) -> Floats:
        raise InputError("A model learnt in the 2D view cannot place new rows. Turn that option off first.")


def fit_space(rows: Rows, settings: SpaceSettings, learnt: dict[str, Array] | None = None) -> Placed:
    """A saved space brings what it had `learnt`, and `settings` then name the similarity that it had."""
    schema, values, target, training, as_the_paper, kin, media = rows
    if view := settings.learn_in:
        if not learnt:
            inner = fit_space(rows, settings._replace(learn_in=None))
            plane = Plane.fit(view, inner, target, training, settings.seed)
            learnt, settings = (
                {"places": plane.xy / plane.units},
                settings._replace(similarity=inner.space.similarity),
            )
        flat = ViewSpace.of_rows(Distance.fit(np.zeros((1, 2))))
        axes = [Axis("Across the view"), Axis("Up the view")]
        return Placed(
            replace(flat, axes=axes, similarity=settings.similarity, learnt=learnt),
            learnt["places"].reshape(len(values), 2),
        )
    encoding = Encoding.fit(values[training], schema.categorical & (as_the_paper is None))
    features, media = values.shape[1], media or schema.media
    weights = np.full(features, np.nan) if settings.weights is None else np.array(settings.weights, float)
    if len(weights) != features:
        raise InputError(f"There are {features} features, but {len(weights)} weights.")
    if learnt:
        blocks, learnt = saved_blocks(schema, learnt)
    else:
        blocks = tuple(
            Block.fit(at, encoder, values[training, at], media[at])
            for at, encoder in encoders_of(schema).items()
        )
    encoding.fill[schema.is_medium] = 0
    X = placed(values, encoding, blocks, media)
    kind = settings.distance or ("gower" if (encoding.levels > 1).any() else "euclidean")
    scaled_on = X[training if as_the_paper is None else as_the_paper]
    distance = fit_distance(
        scaled_on, kind, settings.scaling, encoding.levels, np.where(np.isnan(weights), 1, weights), blocks
    )
    given = Space(axes_of(schema, encoding), encoding, distance, weights, blocks=blocks)
    del scaled_on
    if learnt or settings.similarity == "given":
        return Placed(restored(given, settings.similarity, learnt or {}), X)
    examples = Examples(X[training], target.take(training), kin, settings.seed)
    return Placed(learn(given, settings.similarity, examples.take(examples.target.known)), X)


def saved_blocks(schema: Schema, saved: dict[str, Array]) -> tuple[tuple[Block, ...], dict[str, Array]]:
    """What `Space.saved` gave, apart again: the blocks, and the rest."""
    blocks = tuple(Block(at, encoder, within(str(at), saved)) for at, encoder in encoders_of(schema).items())
    return blocks, {name: array for name, array in saved.items() if "/" not in name}


def axes_of(schema: Schema, encoding: Encoding) -> list[Axis]:
    """A category that a stream met late has a code, but no label."""
    axes = [Axis(name) for name in schema.feature_names]
    for column, codes in encoding.known.items():
        labels = schema.categories[column] or [""]
        axes[column] = Axis(
            axes[column].name, [labels[int(code)] if code < len(labels) else "" for code in codes]
        )
    return axes


def restored(given: Space, similarity: str, learnt: dict[str, Array]) -> Space:
    return given.as_kind(SPACES[similarity].load(), similarity=similarity, learnt=learnt)


def learn(given: Space, similarity: str, examples: Examples) -> Space:
    require_choice("similarity", similarity, SPACES)
    examples = examples if similarity == "given" else examples.tame(given.distance)
    has_classes = len(examples) > 0 and np.ptp(examples.target.y) > 0
    if similarity == AUTO:
        similarity = SPACES[AUTO].load()(given, examples) if has_classes else "given"
    if similarity == "given":
        return given
    if not has_classes:
        raise InputError(
            "A similarity can only be learnt from rows that have an outcome, and not all the same one."
        )
    with part_of("Learning the similarity"):
        return restored(given, similarity, {}).taught(examples)
