"""The chance that each label is wrong.

A row has a true class, whose chances the judges' opinions give, and a label, which may have slipped from it.
How far to trust each judge, and how often each class slips to each other, are fitted to the labels by EM.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.errors import InputError
from casesculpt.review.opinions import Judges, Near
from casesculpt.review.typos import typos_among
from casesculpt.space.distance import Distance
from casesculpt.space.neighbours import index_of, nearest
from casesculpt.work import one_blas_thread, part_of

MOST_SCORES = 50_000_000
_STAGE = "Looking for wrong labels"
_FLOORS = np.array([0.25, 0.25, 0.1, 0.25], np.float32)[:, None, None]  # No judge can rule a class out.
_USUAL_TRUST, _TRUST_STIFFNESS = np.array([0.7, 0.7, 0.2, 0.2]), 10.0
_USUAL_SLIPS, _ROWS_FOR_THE_RATE, _ROWS_FOR_A_CLASS, _TO_LOOK_ALIKES = 0.1, 20, 200, 0.7
_FIRST_TURNS, _TURNS, _MOST_FITTED, _SCORES_AT_ONCE = 3, 8, 6000, 500_000
_FAIRNESS, _MOST_SLIPS = (0.15, 0.7), 0.4
_NO_LONGER_TEACHES, _SURELY_RIGHT = 0.6, 0.25
_NEAR, _MOST_SEARCHED, _MOST_SEARCH_WORK = 16, 25_000, 5e10
_NEXT_TO_NO_SKILL = 0.02, 0.05
_CELLS_AT_ONCE, _MOST_CATEGORIES = 1_000_000, 400


class Suspicion(NamedTuple):
    """For each row, the chance that its label is wrong, and the likeliest other class or value."""

    chance: Floats
    other: Array
    overlap: float
    """The share of the rows that would be taken for another class even if every label were right."""


class _Fit(NamedTuple):
    trust: Floats
    odds: Floats
    """The logarithm of each true class's share, but for a constant."""
    slips: Floats
    """[true class, label]: the chance of the label."""

    def classes(self, evidence: Array, y: Ints) -> tuple[Array, Array]:
        """(classes, rows): the chances of the true class, without the row's own label and with it."""
        trust, odds, slips = (each.astype(np.float32) for each in self)
        fits = np.tensordot(trust, evidence, 1) + odds[:, None]
        before = np.exp((fits - fits.max(axis=0)).clip(-50))
        before /= before.sum(axis=0)
        after = before * slips.take(y, axis=1)
        return before, after / after.sum(axis=0)


def suspicion_of(
    X: Floats,
    distance: Distance,
    outcomes: Array,
    kin: Ints | None,
    seed: int,
    near: Near | None = None,
    is_hasty: bool = False,
) -> Suspicion:
    """Rows are judged without their `kin`. The judges are heard twice: then the suspects no longer teach."""
    if outcomes.dtype.kind == "f":
        return Suspicion(*typos_among(_columns_of(X, distance), outcomes, kin, seed), 0.0)
    y, codes = pd.factorize(outcomes)  # As they appear, so that the classes' names never count.
    if len(y) * len(codes) > MOST_SCORES:
        most = MOST_SCORES // len(codes)
        raise InputError(f"With {len(codes):,} classes, at most {most:,} labels can be checked.")
    if len(codes) < 2:
        return Suspicion(np.zeros(len(y)), outcomes, 0.0)
    columns = _columns_of(X, distance)
    if near is None and len(y) <= _MOST_SEARCHED and len(y) * columns.size <= _MOST_SEARCH_WORK:
        near = nearest(index_of(X, distance, None, kin), X, _NEAR, np.arange(len(y)))
    judges = Judges(columns, y, kin, is_hasty, near and (near[0][:, :_NEAR], near[1][:, :_NEAR]))
    with one_blas_thread():
        with part_of(_STAGE, 0, 2):
            found = _weighed(opinions := judges.opinions(seed), judges, seed, _FIRST_TURNS)
        with part_of(_STAGE, 1, 2):
            opinions += judges.opinions(seed ^ 1, found.chance < _NO_LONGER_TEACHES)
            found = _weighed(np.divide(opinions, 2, out=opinions), judges, seed, _TURNS)
    return found._replace(other=codes[found.other])


def _columns_of(X: Floats, distance: Distance) -> Array:
    """Of thousands of categories, only the commoner get a column: the rest would fill the memory."""
    size = 1 + _CELLS_AT_ONCE // max(width := distance.vectors(X[:1]).shape[1], X.shape[1])
    kept: Ints | slice = slice(None)
    if width > (most := X.shape[1] + _MOST_CATEGORIES):
        spread = distance.vectors(X[:: 1 + len(X) // max(size, 500)]).var(axis=0)
        kept, width = np.argsort(-spread, kind="stable")[:most], most
    columns = np.empty((width, len(X)), np.float32)
    for start in range(0, len(X), size):
        columns[:, start : start + size] = distance.vectors(X[start : start + size])[:, kept].T
    return columns


def _evidence(opinions: Array) -> Array:
    """(judges, classes, rows), since NumPy is slow along a short last axis."""
    return np.log(np.ascontiguousarray(opinions.transpose(0, 2, 1)) + _FLOORS)


def _weighed(opinions: Array, judges: Judges, seed: int, turns: int) -> Suspicion:
    y, some = judges.y, np.random.RandomState(seed).permutation(len(judges.y))[:_MOST_FITTED]
    fit = _fitted(_evidence(opinions[:, some]), y[some], judges.shares, turns)
    odds, other, overlap = np.empty(len(y)), np.empty(len(y), int), 0.0
    totals, sureness = np.zeros(len(judges.shares)), 0.0
    for part in np.array_split(np.arange(len(y)), 1 + opinions[0].size // _SCORES_AT_ONCE):
        before, after = fit.classes(_evidence(opinions[:, part[0] : part[-1] + 1]), y[part])
        own = after[y[part], part - part[0]].astype(float)
        after[y[part], part - part[0]] = 0
        odds[part], other[part] = np.log(after.sum(axis=0) / own), after.argmax(axis=0)
        overlap += float((1 - before.max(axis=0)).sum()) / len(y)
        totals, sureness = totals + before.sum(axis=1, dtype=float), sureness + (before**2).sum(dtype=float)
    by_chance = float(totals @ totals) / len(y) ** 2
    skill = float(sureness / len(y) - by_chance) / max(1 - by_chance, 1e-9)
    return Suspicion(expit(_fair_to_classes(odds, y, skill)), other, overlap)


def _fair_to_classes(odds: Floats, y: Ints, skill: float) -> Floats:
    """`skill` is how much the features say of the true class, from 0 to 1."""
    # Where they say next to nothing, only a label's rarity would set it apart.
    levels = _by_class(odds, y, 0.5) - np.median(odds)
    odds = odds - np.interp(skill, _NEXT_TO_NO_SKILL, [1, 0]) * levels[y]
    # A class that is not recognised at all, such as one of a few rows, is not thereby wrong.
    soundest = _by_class(odds, y, _SURELY_RIGHT)
    return odds - np.maximum(soundest - logit(min(expit(odds).mean(), _USUAL_SLIPS)), 0)[y]


def _by_class(values: Floats, y: Ints, quantile: float) -> Floats:
    """pandas takes a millisecond to group the smallest table."""
    counts = np.bincount(y)
    places = counts.cumsum() - counts + quantile * (counts - 1)
    return np.interp(places, np.arange(len(y)), values[np.lexsort((values, y))])


def _fitted(evidence: Array, y: Ints, shares: Floats, turns: int) -> _Fit:
    labels, flat = np.eye(len(shares), dtype=np.float32)[y], evidence.reshape(len(evidence), -1)
    fit = _Fit(_USUAL_TRUST, np.log(shares), _usual_slips(np.outer(shares, shares), shares, _USUAL_SLIPS))
    for _ in range(turns):
        before, after = fit.classes(evidence, y)
        counts = (after @ labels).astype(float)
        rate = (len(y) - counts.trace() + _ROWS_FOR_THE_RATE * _USUAL_SLIPS) / (len(y) + _ROWS_FOR_THE_RATE)
        counts += _ROWS_FOR_A_CLASS * _usual_slips((before @ before.T).astype(float), shares, rate)
        # One of Newton's steps for the trust, and one of proportional fitting for the odds.
        means = (weighted := evidence * before).sum(axis=1)
        bend = weighted.reshape(flat.shape) @ flat.T - means @ means.T + _TRUST_STIFFNESS * np.eye(len(flat))
        slope = flat @ (after - before).ravel() - _TRUST_STIFFNESS * (fit.trust - _USUAL_TRUST)
        fit = _Fit(
            (fit.trust + np.linalg.solve(bend, slope).clip(-0.3, 0.3)).clip(0),
            fit.odds + np.log((after.sum(axis=1) + 0.5) / (before.sum(axis=1) + 0.5)),
            counts / counts.sum(axis=1, keepdims=True),
        )
    return fit


def _usual_slips(alike: Floats, shares: Floats, rate: float) -> Floats:
    """What to presume until the labels show otherwise. Most slips go to a class that looks `alike`.

    If every class lost the same share of its rows to slips, a rare label would be suspect in itself. So that
    is presumed only as far as slips are seen to be common. Otherwise each label is as often wrong.
    """
    others = 1 - np.eye(len(shares))

    def spread(anyhow: Floats) -> Floats:
        near, far = (each / each.sum(axis=1, keepdims=True) for each in ((alike + 1e-12) * others, anyhow))
        return _TO_LOOK_ALIKES * near + (1 - _TO_LOOK_ALIKES) * far

    fairness = np.clip(1 - rate / _USUAL_SLIPS, *_FAIRNESS)
    by_label, by_class = spread(shares * others).T * shares / shares[:, None], spread(others)
    slips = rate * by_label**fairness * by_class ** (1 - fairness)
    slips *= np.minimum(1, _MOST_SLIPS / slips.sum(axis=1, keepdims=True))
    return slips + np.diag(1 - slips.sum(axis=1))
