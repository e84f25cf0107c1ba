"""A text, a picture or a vector as a block of columns that is scaled and weighted as one feature.

A block's first column stands in its feature's place, and the others follow all the features.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.data.media import Medium
from casesculpt.errors import InputError
from casesculpt.space.distance import Distance, require_weights
from casesculpt.space.encoders.base import Encoder, Learnt

_REMEMBERED, _MOST_LEARNT_FROM, _MOST_AVERAGED = 4, 20_000, 2000


@dataclass(frozen=True, eq=False)
class Block:
    """`learnt` is the encoder's, with its `edition` and the `fill` for a gap: the training rows' mean."""

    feature: int
    encoder: Encoder
    learnt: Learnt

    @classmethod
    def fit(cls, feature: int, encoder: Encoder, keys: Floats, parts: Sequence[Medium]) -> Self:
        """From the training rows' `keys`, whatever their order."""
        keys, memo = np.unique(keys[~np.isnan(keys)]), parts[0].memo
        if not len(keys):
            raise InputError(f"{parts[0].name} is empty or unreadable in every training row.")
        if (learnt := memo.pop(task := (encoder.phrase, blake2b(keys.data).digest()), None)) is None:
            contents = _contents(encoder, keys[:_MOST_LEARNT_FROM], parts)
            learnt = encoder.learn(contents) | {"edition": encoder.edition(parts[0])}
            learnt["fill"] = encoder.vectors(contents[:_MOST_AVERAGED], learnt).mean(axis=0, dtype=float)
        for stale in list(memo)[: 1 - _REMEMBERED]:
            memo.pop(stale, None)
        memo[task] = learnt
        return cls(feature, encoder, learnt)

    @property
    def width(self) -> int:
        return len(self.learnt["fill"])

    def vectors(self, keys: Floats, parts: Sequence[Medium]) -> Floats:
        """Read only: they may be the table's own."""
        is_present = ~np.isnan(keys)
        if not is_present.any():
            return np.tile(self.learnt["fill"], (len(keys), 1))
        for part in parts:
            if len(part.table) and not np.array_equal(self.encoder.edition(part), self.learnt["edition"]):
                raise InputError(
                    f"The model that reads {part.name} has changed since it read the cases, so new rows "
                    "cannot be compared with them. Put the old one back, or compress the original data again."
                )
        found = self.encoder.vectors(_contents(self.encoder, keys[is_present], parts), self.learnt)
        if found.shape[1] != self.width:
            raise InputError(_mismatch(parts[-1], found.shape[1], self.width))
        if is_present.all():
            return found
        vectors = np.tile(self.learnt["fill"].astype(found.dtype), (len(keys), 1))
        vectors[is_present] = found
        return vectors


def _contents(encoder: Encoder, keys: Floats, parts: Sequence[Medium]) -> Array:
    if np.array_equal(keys, parts[0].keys):
        return encoder.contents(parts[0])
    contents, waiting = None, np.arange(len(keys))
    for part in parts:
        rows = part.rows_with(keys[waiting])
        if (is_there := rows >= 0).any():
            own = encoder.contents(part)
            contents = np.empty((len(keys), *own.shape[1:]), own.dtype) if contents is None else contents
            if own.shape[1:] != contents.shape[1:]:
                raise InputError(_mismatch(part, own.shape[1], contents.shape[1]))
            contents[waiting[is_there]], waiting = own[rows[is_there]], waiting[~is_there]
    assert contents is not None and not len(waiting)
    return contents


def _mismatch(part: Medium, found: int, wanted: int) -> str:
    return f"The vectors of {part.table.name} have {found:,} numbers, but the cases' have {wanted:,}."


def owners_of(features: int, blocks: Sequence[Block]) -> Ints:
    """The feature that each column of a placed row belongs to."""
    return np.concatenate([np.arange(features), *(np.full(each.width - 1, each.feature) for each in blocks)])


def fit_distance(
    X: Floats, kind: str, scaling: str, levels: Ints, weights: Floats, blocks: Sequence[Block]
) -> Distance:
    """`levels` and `weights` go by feature.

    A block keeps its shape. Alone it is as it came; otherwise it varies as much as all the plain features.
    """
    if not blocks:
        return Distance.fit(X, kind, scaling, levels, weights)
    require_weights(weights)
    owners, power = owners_of(len(weights), blocks), 1 if kind in ("manhattan", "gower") else 2
    plain = Distance.fit(X[:, : len(weights)].astype(float), kind, scaling, levels)
    is_plain = ~np.isin(np.arange(len(weights)), [block.feature for block in blocks])

    def spread(vectors: Floats) -> float:
        return float((np.abs(vectors - vectors.mean(axis=0)) ** power).mean(axis=0).sum())

    scale, others = np.where(is_plain, plain.scale, 1), 0.0
    if is_plain.any():
        others = spread(plain.vectors(X[:, : len(weights)])[:, is_plain[plain.features]])
    for block in blocks if others or len(blocks) > 1 else ():
        if own := spread(X[:, owners == block.feature]):
            scale[block.feature] = ((others or 1) / own) ** (1 / power)
    centre = np.where(is_plain, plain.centre, 0)
    return replace(plain, centre=centre[owners], scale=(scale * weights)[owners], levels=levels[owners])
