"""Which cases go first because their labels may be wrong. A harmless wrong label would never go by itself."""

import numpy as np
import pandas as pd

from casesculpt.arrays import Floats, Ints
from casesculpt.predictors.base import Cases
from casesculpt.review.opinions import Near
from casesculpt.review.suspicion import MOST_SCORES, suspicion_of
from casesculpt.space.distance import Distance
from casesculpt.space.tabulated import is_tabulated

_MOST_OF_A_CLASS, _ALWAYS_SPARED, _FEW_CASES, _LANDMARKS = 0.6, 4, 80, 64


def suspicion_among(cases: Cases, seed: int, near: Near | None = None, is_hasty: bool = False) -> Floats:
    """The chance that each label is wrong. A user's own distance gives features: those to a few cases."""
    X, distance = cases.X, cases.distance
    if is_tabulated(distance):
        X = distance(X, X[cases.ranks < _LANDMARKS])
        distance = Distance.fit(X, scaling="standard")
    return suspicion_of(X, distance, cases.y, cases.kin, seed, near, is_hasty).chance


def doubted_cases(cases: Cases, least_chance: float, spared: Ints, seed: int, near: Near | None) -> Ints:
    """The most suspect first. However ill a class is recognised, a good part of it is spared."""
    counts = np.bincount(cases.y)
    if len(cases) * len(counts) > MOST_SCORES:
        return np.empty(0, int)
    if (len(cases) if cases.kin is None else len(np.unique(cases.kin))) < _FEW_CASES:
        least_chance = max(least_chance, 0.5)  # Each holds much ground, and the judges have little to go by.
    chance = suspicion_among(cases, seed, near, is_hasty=True)
    chance[spared] = 0
    order = np.argsort(-chance, kind="stable")[: np.count_nonzero(chance > least_chance)]
    place_in_class = pd.Series(order).groupby(cases.y[order]).cumcount().to_numpy()
    most = np.minimum((_MOST_OF_A_CLASS * counts).astype(int), counts - _ALWAYS_SPARED)
    return order[place_in_class < most[cases.y[order]]]
