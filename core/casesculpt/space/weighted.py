"""A learnt weight for each feature."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.space.base import Space
from casesculpt.space.blocks import fit_distance
from casesculpt.space.distance import Distance
from casesculpt.space.examples import Examples
from casesculpt.space.likelihood import improve

_STIFFNESS = 15.0
_NEGLIGIBLE = 0.15  # of the largest weight. Dozens of such would add up to drown the rest.
_TAIL, _SHARE_BY_SPREAD = 0.1, 0.2
_PRESUMED_RELEVANT, _PRESUMED_NOISE = 6, 0.5


class Weighted(Space):
    """Features are standardised whatever the scaling. A weight of the user's replaces the learnt one."""

    def learn(self, examples: Examples) -> dict[str, Array]:
        examples = examples.at_most()
        levels, counts = self.given.levels[: len(self.weights)], (self.weights != 0) * 1.0
        plain = fit_distance(examples.X, "euclidean", "standard", levels, counts, self.blocks)
        vectors, features = plain.vectors(examples.X), self.owners[plain.features]
        varies = np.bincount(features, np.ptp(vectors, axis=0)) > 0
        is_wanted = varies & (self.weights > 0)
        weights = varies * 1.0
        if varies.sum() > 1:
            prior = np.where(
                varies, np.maximum(_relevance(vectors, examples.y, features, varies), is_wanted), 0
            )

            def slope(by_row: Floats) -> Floats:
                return np.bincount(features, (by_row * vectors).sum(axis=0)).astype(float)

            weights = np.abs(
                improve(prior, _STIFFNESS, lambda each: vectors * each[features], slope, examples)
            )
        weights = weights / (weights.max() or 1)
        weights = np.where(weights > _NEGLIGIBLE, weights, _NEGLIGIBLE * is_wanted)
        return {"centre": plain.centre, "scale": plain.scale * weights[self.owners], "importance": weights}

    @cached_property
    def distance(self) -> Distance:
        return self._weighted()

    def _weighted(self) -> Distance:
        centre, scale = (self.learnt[name].reshape(self.owners.shape) for name in ("centre", "scale"))
        learnt = self.learnt["importance"].reshape(self.weights.shape)
        overridden = self.importance / np.where(learnt > 0, learnt, 1)
        return replace(self.given, centre=centre, scale=scale * overridden[self.owners])


def _relevance(vectors: Floats, y: Ints, features: Ints, varies: Array) -> Floats:
    """Each feature's chance of having to do with the class, as a share of the best one's.

    A few hundred rows cannot push forty weights to zero through their neighbours, so this is where the
    weights start. Rank tests of place and of spread give p-values; those of noise are uniform, and the
    share of features that are noise is estimated from all of them together.
    """
    ranks, sizes, columns = pd.DataFrame(vectors).rank().to_numpy(), np.bincount(y), np.bincount(features)
    freedom, odds = np.maximum(columns - 1, 1), np.zeros(len(columns))
    for values, share in (
        (ranks, 1 - _SHARE_BY_SPREAD),
        (np.abs(ranks - ranks.mean(axis=0)), _SHARE_BY_SPREAD),
    ):
        between, spread = sizes @ (class_means(values, y) - values.mean(axis=0)) ** 2, values.var(axis=0)
        statistic = np.bincount(features, between / np.where(spread > 0, spread, np.inf)) * freedom / columns
        p = chdtrc(freedom * max(len(sizes) - 1, 1), statistic)
        odds += share * _TAIL * np.maximum(p, 1e-30) ** (_TAIL - 1)
    relevant = 0.5
    for _ in range(30):
        chance = relevant * odds / (relevant * odds + 1 - relevant)
        relevant = (chance @ varies + _PRESUMED_RELEVANT) / (
            varies.sum() + _PRESUMED_RELEVANT + _PRESUMED_NOISE
        )
    return chance / chance.max()


def class_means(values: Floats, y: Ints) -> Floats:
    sizes = np.bincount(y)
    return np.add.reduceat(values[y.argsort(kind="stable")], sizes.cumsum() - sizes) / sizes[:, None]
