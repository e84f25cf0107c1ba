"""What each row looks like to judges that never saw it: one half of the rows judges the other, many times."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.review.forest import add_votes
from casesculpt.space.discriminant import MOST_WHITENED, parting_axes, widest_axes
from casesculpt.space.weighted import class_means
from casesculpt.work import checkpoint, in_slices, one_blas_thread

JUDGES = 4
"""Trees on the features; trees that also cut along the discriminant's axes; the discriminant itself; and the
nearest rows, which alone can see a small island of a class."""
Near = tuple[Ints, Floats]
"""Each row's nearest others, padded with −1, and their distances. Without them, that judge is mute."""
_MOST_KNOWN, _MOST_FOR_AXES, _OF_A_RARE_CLASS = 12_000, 5000, 20
_SETS_THE_SCALE, _WORK_A_ROW = 2, 500
_MOST_BESIDE_AXES, _MOST_TRIES = 300, 16
_ROWS_FOR_A_ROUND, _MOST_ROUNDS, _ROWS_FOR_A_TREE, _TREES = 30_000, 6, 400_000, (4, 10)


@dataclass(frozen=True, eq=False)
class Judges:
    """`columns` is (features, rows), in 32 bits. `y` counts from 0, and `kin` stay in one half."""

    columns: Array
    y: Ints
    kin: Ints | None = None
    is_hasty: bool = False
    near: Near | None = None

    @cached_property
    def shares(self) -> Array:
        """Each class's share of the rows."""
        return np.bincount(self.y) / len(self.y)

    @cached_property
    def _narrow(self) -> Array:
        """(rows, features), with few enough features to whiten."""
        rows = self.columns.T
        if rows.shape[1] <= min(MOST_WHITENED, len(rows)):
            return rows
        some = rows[:: 1 + len(rows) // _MOST_FOR_AXES]
        return rows @ widest_axes(some - some.mean(axis=0))

    def opinions(self, seed: int, trusted: Mask | None = None) -> Array:
        """(judges, rows, classes): how much likelier each class is for the row than for any row.

        Only `trusted` rows teach the judges.
        """
        random, rows = np.random.RandomState(seed), len(self.y)
        cost = rows + self._narrow.shape[1] ** 3 // 8000
        rounds = 1 if self.is_hasty else int(np.clip(_ROWS_FOR_A_ROUND // cost, 1, _MOST_ROUNDS))
        found = np.zeros((JUDGES, rows, len(self.shares)), np.float32)

        def judge(jobs: list[tuple[Mask, int]], some: slice) -> None:
            for is_asked, own_seed in jobs[some]:
                known = np.flatnonzero(~is_asked if trusted is None else trusted & ~is_asked)
                asked = np.flatnonzero(is_asked)
                found[:-1, asked] += self._judged(known, asked, np.random.RandomState(own_seed)) / rounds

        with one_blas_thread():
            for _ in range(rounds):
                half = self._half(random)
                jobs = [(half, random.randint(2**31)), (~half, random.randint(2**31))]
                in_slices(partial(judge, jobs), len(jobs), cost * _WORK_A_ROW)
        found[-1] = 1 if self.near is None else self._vote(*self.near, trusted)
        return found

    def _vote(self, rows: Ints, distances: Floats, trusted: Mask | None) -> Floats:
        may_vote = np.append(np.ones(len(self.y), bool) if trusted is None else trusted, False)[rows]
        # A row's distance to its second nearest sets its scale, so that one stray beside it cannot rule.
        is_second = may_vote.cumsum(axis=1) == _SETS_THE_SCALE
        scale = np.where(is_second, distances, np.inf).min(axis=1, keepdims=True)
        with np.errstate(all="ignore"):
            weights = np.where(may_vote, np.exp(-(np.nan_to_num(distances / scale) ** 2)), 0)
        places = np.arange(len(rows))[:, None] * len(self.shares) + self.y[rows]
        votes = np.bincount(places.ravel(), weights.ravel(), len(rows) * len(self.shares))
        votes = votes.reshape(len(rows), -1)
        return (votes + 1e-9 * self.shares) / (votes.sum(axis=1, keepdims=True) + 1e-9) / self.shares

    def _half(self, random: np.random.RandomState) -> Mask:
        """Every other family of kin, class by class."""
        families = np.arange(len(self.y)) if self.kin is None else pd.factorize(self.kin)[0]
        classes = np.empty(families.max() + 1, np.uint8)
        classes[families] = self.y
        shuffled, chosen = random.permutation(len(classes)), np.zeros(len(classes), bool)
        chosen[shuffled[classes[shuffled].argsort(kind="stable")[::2]]] = True
        return chosen[families]

    def _sample(self, rows: Ints, most: int, random: np.random.RandomState) -> Ints:
        """In a random order, with enough of each rare class."""
        rows, counts = random.permutation(rows), np.bincount(self.y[rows])
        chance = np.maximum(most / len(rows), _OF_A_RARE_CLASS / np.maximum(counts, 1))
        return rows[random.random_sample(len(rows)) < chance[self.y[rows]]] if len(rows) > most else rows

    def _judged(self, known: Ints, asked: Ints, random: np.random.RandomState) -> Array:
        found = np.ones((JUDGES - 1, len(asked), len(self.shares)), np.float32)
        if not len(asked) or len(np.unique(self.y[known])) < 2:
            return found
        known = self._sample(known, _MOST_KNOWN, random)
        places, found[2] = self._discriminant(self._sample(known, _MOST_FOR_AXES, random), asked)
        # A table of their own, so that the trees' rows lie close together in memory.
        rows, y = np.concatenate([known, asked]), self.y[known]
        features, axes = self.columns.take(rows, axis=1), places.take(rows, axis=1)
        mixed = np.vstack([features, axes]) if len(features) < _MOST_BESIDE_AXES else axes
        trees = int(np.clip(_ROWS_FOR_A_TREE // len(self.y), *_TREES))
        dice, met = random.randint(2**31, size=1).astype(np.uint64), np.unique(y)
        lifts = (len(y) / np.bincount(y)[met]).astype(np.float32)
        for judge, (columns, share) in enumerate(((features, 0.5), (mixed, 0.3))):
            tries = int(np.clip(share * len(columns), 2, _MOST_TRIES))
            votes = np.zeros((len(rows), found.shape[2]), np.float32)
            for _ in range(trees):
                checkpoint()
                lists = np.arange(len(rows), dtype=np.int32)
                add_votes(columns, y, lists[: len(known)], lists[len(known) :], dice, tries, votes)
            found[judge][:, met] = (votes[len(known) :] / trees)[:, met] * lifts
        return found

    def _discriminant(self, known: Ints, asked: Ints) -> tuple[Array, Array]:
        """Every row's place along the axes, as (axes, rows); and the opinion of the asked ones."""
        met, y = np.unique(self.y[known], return_inverse=True)
        rows = self._narrow[known].astype(float)
        centre, opinion = rows.mean(axis=0), np.ones((len(self.shares), len(asked)), np.float32)
        if not np.ptp(rows, axis=0).any():
            return np.zeros((1, len(self.y)), np.float32), opinion.T
        axes = parting_axes(rows - centre, y)[0]
        places = axes.T.astype(np.float32) @ self._narrow.T - (centre @ axes)[:, None].astype(np.float32)
        means = class_means(places[:, known].T, y).astype(np.float32)
        fits = means @ places.take(asked, axis=1) - (means**2).sum(axis=1, keepdims=True) / 2
        fits = np.exp((fits - fits.max(axis=0)).clip(-40))
        opinion[met] = fits / (self.shares[met].astype(np.float32) @ fits)
        return places, opinion.T
