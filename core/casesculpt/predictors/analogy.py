"""Analogical proportions: a is to b as c is to t.

An ordered triple (a, b, c) votes for y_c if y_a = y_b, and for y_b if y_a = y_c, with the weight
e^−d(t, c − a + b). E = 1 − votes(r) / n³. The point is the same with b and c swapped, so only
triples with y_a = y_b are listed, and those whose c is of another class count twice.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.predictors.base import NO_OWN_ROW, Predictor, State
from casesculpt.space.distance import Distance
from casesculpt.space.tabulated import DistanceChoice
from casesculpt.work import checkpoint, in_parallel

_WEIGHTS_AT_ONCE = 250_000
# Subtracting votes loses their last digits, so what has shrunk below this share is summed afresh.
_TRUSTED_SHARE = 1e-4


def _triples(y: Ints, present: Mask, holding: int | None = None) -> Ints:
    """(3, triples) with y_a = y_b among the present cases; only those that hold a case, if one is named."""
    members = np.flatnonzero(present)
    pairs = members[np.array(np.nonzero(y[members, None] == y[members]))]

    def combine(first_two: Ints, third: Ints) -> Ints:
        return np.vstack([np.repeat(first_two, len(third), axis=1), np.tile(third, first_two.shape[1])])

    if holding is None:
        return combine(pairs, members)
    holds = (pairs == holding).any(axis=0)
    return np.hstack([combine(pairs[:, holds], members), combine(pairs[:, ~holds], np.array([holding]))])


class ProportionState(State):
    """`_votes` is (classes, queries). `_shares`, once asked for, is each case's part of them."""

    def __init__(self, predictor: "AnalogicalProportions", queries: Floats, own: Ints, alive: Mask) -> None:
        super().__init__(predictor, own, alive)
        distance = self.cases.distance
        self._vectors, self._queries = distance.vectors(self.cases.X), distance.vectors(queries)
        kind = "manhattan" if distance.kind == "gower" else distance.kind
        self._distance = Distance.fit(self._vectors, kind)
        self._everyone = np.arange(len(own))
        self._shares: Floats | None = None
        self._votes = np.zeros((self.cases.n_classes, len(own)))
        self._trusted = np.zeros(len(own))
        self._sum_afresh(self._everyone)

    def copy(self) -> Self:
        twin = super().copy()
        twin._votes, twin._trusted, twin._shares = self._votes.copy(), self._trusted.copy(), None
        return twin

    def move_to(self, alive: Mask) -> None:
        moving = np.flatnonzero(alive != self.alive)
        if 3 * len(moving) * self.alive.sum() ** 2 >= alive.sum() ** 3:
            self.alive = alive.copy()
            self._sum_afresh(self._everyone)
            return
        for case in moving.tolist():
            present = self.alive.copy()
            present[case] = True
            votes, shares = self._tally(_triples(self.cases.y, present, case), self._everyone)
            sign, present[case] = (1, True) if alive[case] else (-1, False)
            self.alive, self._votes = present, self._votes + sign * votes
            if self._shares is not None:
                self._shares += sign * shares
            self._trusted = np.maximum(self._trusted, _TRUSTED_SHARE * self._votes.sum(axis=0))
        self._sum_afresh(np.flatnonzero(self._votes.sum(axis=0) < self._trusted))

    def scores(self) -> Floats:
        counts = np.bincount(self.cases.y[self.alive], minlength=self.cases.n_classes)
        return -np.where(counts[:, None] > 0, self._votes, 0).T

    def scores_without_each(self) -> Floats:
        if self._shares is None:
            self._shares = np.zeros((len(self.alive), *self._votes.shape))
            self._sum_afresh(self._everyone)
        present = np.flatnonzero(self.alive)
        votes = self._votes - self._shares[present]
        for place, case in enumerate(present):
            faint = np.flatnonzero(votes[place].sum(axis=0) < self._trusted * _TRUSTED_SHARE**0.5)
            if len(faint):
                others = self.alive & (np.arange(len(self.alive)) != case)
                votes[place][:, faint] = self._tally(_triples(self.cases.y, others), faint, False)[0]
        return -votes.transpose(0, 2, 1)

    def energies(self) -> Floats:
        return 1 + self.scaled(self.scores(), scaled=False)

    def _sum_afresh(self, queries: Ints) -> None:
        if len(queries):
            votes, shares = self._tally(_triples(self.cases.y, self.alive), queries)
            self._votes[:, queries], self._trusted[queries] = votes, _TRUSTED_SHARE * votes.sum(axis=0)
            if self._shares is not None:
                self._shares[:, :, queries] = shares

    def _tally(self, triples: Ints, queries: Ints, with_shares: bool = True) -> tuple[Floats, Floats]:
        """The triples' votes (classes, queries), and each case's share of them if shares are kept."""
        classes, y, own = self.cases.n_classes, self.cases.y, self.own[queries]
        holders = len(y) if with_shares and self._shares is not None else 0
        points = self._queries[queries]

        def weigh(block: Ints) -> Floats:
            a, b, c = block
            vectors = self._vectors
            weights = np.exp(-self._distance(vectors[c] + (vectors[b] - vectors[a]), points))
            if (own != NO_OWN_ROW).any():
                weights[(a[:, None] == own) | (b[:, None] == own) | (c[:, None] == own)] = 0
            # Row r collects the votes for class r, and row (1 + u)·classes + r those that hold u.
            rows, counted = [y[c]], [np.ones(len(c))]
            if holders:
                rows += [(1 + member) * classes + y[c] for member in block]
                counted += [np.ones(len(c)), b != a, (c != a) & (c != b)]
            times = np.concatenate(counted) * np.tile(1 + (y[c] != y[a]), len(rows))
            places = (np.concatenate(rows), np.tile(np.arange(len(c)), len(rows)))
            return csr_array((times, places), shape=((1 + holders) * classes, len(c))) @ weights

        total = np.zeros(((1 + holders) * classes, len(queries)))
        for blocks in _rounds(triples, len(queries)):
            checkpoint()
            total += sum(in_parallel(weigh, blocks))
        return total[:classes], total[classes:].reshape(holders, classes, len(queries))


def _rounds(triples: Ints, queries: int) -> Iterator[list[Ints]]:
    size = max(64, _WEIGHTS_AT_ONCE // max(queries, 16))
    blocks = [triples[:, lo : lo + size] for lo in range(0, triples.shape[1], size)]
    for lo in range(0, len(blocks), 8):
        yield blocks[lo : lo + 8]


@dataclass(eq=False, repr=False)
class AnalogicalProportions(Predictor):
    """Votes of the triples that make the query the fourth corner of a parallelogram.

    Parameters:
        distance: a name, or a fitted `Distance`.
        similarity: "given", or what to learn: "weights", "discriminant" or "auto".
    Attributes:
        classes_, cases_: the sorted class labels, and the encoded case base.
    Example:
        >>> from casesculpt import AnalogicalProportions
        >>> AnalogicalProportions().fit([[0], [1], [8], [9]], list("aabb")).predict([[7.5]]).item()
        'b'
    """

    state_type = ProportionState
    max_cases = 150
    title = "Analogical proportions"

    distance: DistanceChoice = "euclidean"
    similarity: str = "given"

    def unit(self, scores: Array, sizes: Ints, scaled: bool) -> Floats:
        if not scaled:
            return 1 / np.maximum(sizes, 1) ** 3
        total = -scores.sum(axis=-1)
        return np.divide(1, total, out=np.zeros_like(total), where=(total > 1e-300) & (sizes > 0))

    def query_cost(self) -> float:
        counts = np.bincount(self.cases_.y)
        return float(counts @ counts * len(self.cases_) * (2 + 0.1 * self.cases_.X.shape[1]))

    def run_seconds(self, references: int) -> float:
        return 8e-9 * self.query_cost() * references
