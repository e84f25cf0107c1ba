"""Continuous CoAT: Γ = ½ Σ_ijk (1 − [σS(i,j) − σS(i,k)]·[σR(i,j) − σR(i,k)]), with σS = e^−d.

Up to a term that is the same for every class, E(t, r) = −(2n + 1)·P_r(t) + Q_r + (P(t) + 1)·n_r.
P_r(t) sums σS(t, i) over class r, P(t) over all cases, and Q_r sums σS(i, j) over i of class r and all j.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import lean
from casesculpt.predictors.base import NO_OWN_ROW, Cases, State
from casesculpt.predictors.dense import (
    DenseAppraiser,
    DensePredictor,
    Departure,
    Jury,
    Part,
    add_influences,
    judge,
    lowest_other,
    may_lose,
)
from casesculpt.predictors.scoring import loss
from casesculpt.work import in_slices

_ROWS_AT_ONCE = 256


def similarities(cases: Cases, rows: Floats, queries: Floats) -> Floats:
    """e^−d, on a grid so fine that any sum of them is exact.

    So taking a case out of a sum leaves no rounding behind, and a step looks the same from either side.
    """
    out, grid = cases.distance(rows, queries), 2.0 ** len(cases).bit_length()

    def transform(part: slice) -> None:
        block = out[part]
        np.exp(np.negative(block, out=block), out=block)
        block += grid
        block -= grid

    in_slices(transform, len(rows), 4 * len(queries))
    return out


def _class_sums(cases: Cases, members: Ints, rows: Floats) -> Floats:
    """(classes, columns): `rows`, which belong to the cases `members`, summed by class."""
    return (cases.y[members] == np.arange(cases.n_classes)[:, None]).astype(float) @ rows


class SimilarityState(State):
    """`pull[r, t]` is P_r(t), and `mutual[r, u]` the same with case u for t; own rows are included."""

    def __init__(self, predictor: "CtCoAT", queries: Floats, own: Ints, alive: Mask) -> None:
        super().__init__(predictor, own, np.zeros_like(alive))
        cases = self.cases
        self.similarity = similarities(cases, cases.X, queries)
        if "mutual" not in predictor.cache:
            predictor.cache["mutual"] = self._mutual_sums(np.arange(len(cases)))
        self.alive = np.ones_like(alive)
        self.mutual = predictor.cache["mutual"]
        self.pull = _class_sums(cases, np.arange(len(cases)), self.similarity)
        self.move_to(alive)

    def move_to(self, alive: Mask) -> None:
        pull, mutual, current = self.pull, self.mutual, self.alive
        if alive.sum() < (alive != current).sum():
            pull, mutual, current = np.zeros_like(pull), np.zeros_like(mutual), np.zeros_like(alive)
        for sign, moving in ((-1, np.flatnonzero(current & ~alive)), (1, np.flatnonzero(alive & ~current))):
            if len(moving):
                pull = pull + sign * _class_sums(self.cases, moving, self.similarity[moving])
                mutual = mutual + sign * self._mutual_sums(moving)
        self.pull, self.mutual, self.alive = pull, mutual, alive.copy()

    def _mutual_sums(self, members: Ints) -> Floats:
        cases, total = self.cases, np.zeros((self.cases.n_classes, len(self.cases)))
        for block in np.array_split(members, 1 + len(members) // _ROWS_AT_ONCE):
            total += _class_sums(cases, block, similarities(cases, cases.X[block], cases.X))
        return total

    def scores(self) -> Floats:
        present, scores = np.flatnonzero(self.alive), np.empty(self.pull.shape[::-1])
        own_class, skips = np.full(len(self.own), NO_OWN_ROW), self.skips_own_row()
        own_class[skips] = self.cases.y[self.own[skips]]
        sums = _sums_of(self.cases.y[present], self.mutual[:, present])
        _all_scores(np.ascontiguousarray(self.pull.T), own_class, sums, scores)
        return scores

    def energies(self) -> Floats:
        present = np.flatnonzero(self.alive)
        y, n = self.cases.y[present], len(present)
        counts = np.bincount(y, minlength=self.cases.n_classes)
        common = ((n + 1) ** 3 - n**3) / 2 - n - self.mutual[y, present].sum() + (counts + 1) @ self.pull
        return self.scores() + common[:, None]


class _Sums(NamedTuple):
    counts: Floats  # n_r
    cohesion: Floats  # Q_r
    overall: Floats  # P(u) for each present case
    most: float  # the largest of those


def _sums_of(y: Ints, mutual: Floats) -> _Sums:
    """From the present cases' classes, and their columns of `mutual`."""
    classes, overall = len(mutual), mutual.sum(axis=0)
    counts, cohesion = np.bincount(y, minlength=classes), np.bincount(y, overall, classes)
    return _Sums(counts.astype(float), cohesion.astype(float), overall, overall.max(initial=0))


class _Attraction(NamedTuple):
    similarity: Floats  # (reference cases, packed cases)
    closest: Floats  # a bound on each row of that
    pull: Floats  # (reference cases, classes)
    mutual: Floats  # (classes, packed cases)
    scores: Floats  # as `pull`


class SimilarityAppraiser(DenseAppraiser):
    state: SimilarityState
    shift_type = float

    def _build(self) -> None:
        state, own = self.state, self._place[self.state.own]
        similarity = np.ascontiguousarray(state.similarity[self._packed].T)
        # A reference case never looks at its own column, and a 1 there would spoil the bound.
        similarity[own != NO_OWN_ROW, own[own != NO_OWN_ROW]] = 0
        pull, mutual = state.pull.T.copy(), np.ascontiguousarray(state.mutual[:, self._packed])
        closest = similarity.max(axis=1, initial=0)
        self._attraction = _Attraction(similarity, closest, pull, mutual, np.empty_like(pull))
        self._X = state.cases.X[self._packed]

    def _sweeper(self, gone: Departure) -> Callable[..., float]:
        cases, size, mutual = self.state.cases, self._size, self._attraction.mutual
        if gone.case != NO_OWN_ROW:
            mutual[:, gone.place], self._X[gone.place] = mutual[:, size], self._X[size]
            mutual[gone.label, :size] -= similarities(cases, self._X[:size], cases.X[[gone.case]])[:, 0]
        return partial(_sweep, self._attraction, _sums_of(gone.y, mutual[:, :size]))


class CtCoAT(DensePredictor):
    """Continuous CoAT, which weighs each inversion by how far the similarities differ.

    Parameters:
        distance: a name, a fitted `Distance`, "precomputed", or a function of two rows.
        similarity: "given", or what to learn: "weights", "discriminant" or "auto".
    Attributes:
        classes_, cases_: the sorted class labels, and the encoded case base.
    Example:
        >>> from casesculpt import CtCoAT
        >>> CtCoAT().fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).predict([[7.5]]).item()
        'b'
    """

    state_type, appraiser_type = SimilarityState, SimilarityAppraiser

    def query_cost(self) -> float:
        return len(self.cases_) * (20 + 0.2 * self.cases_.X.shape[1])


@lean
def _scores(pull: Floats, own_class: int, sums: _Sums, out: Floats) -> None:
    """One query's scores. Its own row lies at the query, so that row's sums are the query's own."""
    skipped = own_class != NO_OWN_ROW
    n, overall = sums.counts.sum() - skipped, pull.sum() - skipped
    for r in range(len(out)):
        mine = r == own_class
        count, within = sums.counts[r] - mine, sums.cohesion[r] - skipped * pull[r] - mine * overall
        out[r] = -(2 * n + 1) * (pull[r] - mine) + within + (overall + 1) * count if count else 0.0


@lean
def _all_scores(pull: Floats, own_class: Ints, sums: _Sums, out: Floats) -> None:
    for t in range(len(pull)):
        _scores(pull[t], own_class[t], sums, out[t])


@lean
def _sweep(attraction: _Attraction, sums: _Sums, gone: Departure, jury: Jury, part: Part) -> float:
    """Without u, at similarity s, the score of r is

    score + 2·P_r − mutual[r, u] − s·n_r + [y_u = r]·(2n·s − overall[u] − P),

    where an own row, left out of n, n_r and P, is still in `mutual` and `overall` with weight s.
    """
    similarity, closest, pull, mutual, all_scores = attraction
    y, size, shift, total_loss = gone.y, len(gone.y), part.shift, 0.0
    for t in range(part.lo, part.hi):
        if gone.case != NO_OWN_ROW:
            pull[t, gone.label] -= 1.0 if gone.case == jury.own[t] else similarity[t, gone.place]
            similarity[t, gone.place] = similarity[t, size]
        true, own, scores = jury.truth[t], jury.places[jury.own[t]], all_scores[t]
        skipped = int(own != NO_OWN_ROW)
        own_class = np.int64(y[own]) if skipped else NO_OWN_ROW
        _scores(pull[t], own_class, sums, scores)
        hearing = judge(scores, t, size, jury, part.tally)
        total_loss += hearing.weight * loss(hearing.gap, jury.shape)
        for r in range(len(scores)):
            scores[r] += 2 * (pull[t, r] - (r == own_class))
        near, slope, drawn = similarity[t], 2.0 * size - skipped, pull[t].sum() - skipped
        base = scores[true] - lowest_other(scores, true)
        reach = 2 * sums.most + drawn + 3 * (size + 1) * closest[t]
        with_loss = may_lose(hearing, base + reach, jury.shape)
        if not (with_loss or jury.with_gap):
            continue
        shift[:] = -np.inf
        for r in range(len(scores)):
            behind = scores[true] - scores[r] - base
            if r != true and behind >= -reach:
                true_code, rival_code = np.int16(true), np.int16(r)
                surplus = sums.counts[true] - sums.counts[r] - 2.0 * ((true == own_class) - (r == own_class))
                for u in range(size):
                    member = slope * near[u] - sums.overall[u] - drawn
                    member = member if y[u] == true_code else (-member if y[u] == rival_code else 0.0)
                    moved = behind + mutual[r, u] - mutual[true, u] - near[u] * surplus + member
                    shift[u] = max(shift[u], moved)
        add_influences(shift, base, hearing, with_loss, jury, part.totals)
    return total_loss
