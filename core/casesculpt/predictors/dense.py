"""What CoAT and CtCoAT share: every case sways every reference case, on the scale n²."""

from abc import abstractmethod

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.errors import TooLarge
from casesculpt.jit import inline, kernel
from casesculpt.predictors.base import NO_OWN_ROW, Appraiser, Predictor
from casesculpt.predictors.scoring import LossShape, loss, signature
from casesculpt.space.distance import Distance
from casesculpt.work import in_parallel

MAX_TERMS = 600_000_000
"""Cases × reference cases × classes: 1.2 GB of 16-bit shares."""
_PAIRS_A_PART = 150_000
_MOST_PARTS = 4


class DensePredictor(Predictor):
    gives_shares = False
    max_cases = 6000

    def __init__(self, distance: str | Distance = "euclidean") -> None:
        self.distance = distance

    def unit(self, scores: Array, sizes: Ints, scaled: bool) -> Floats:
        return 1 / np.maximum(sizes, 1) ** 2 if scaled else np.ones(sizes.shape)


class DenseAppraiser(Appraiser):
    """Keeps the present cases packed in the first `_size` places, so that loops over them vectorise."""

    def _begin(self) -> None:
        state, scoring = self.state, self.scoring
        self._packed = np.flatnonzero(state.alive)
        self._size, references = len(self._packed), len(scoring.y)
        if self._size * references * state.cases.n_classes > MAX_TERMS:
            raise TooLarge(
                f"{state.predictor.title} takes at most {MAX_TERMS:,} cases × reference cases × classes, and "
                f"this is {self._size:,} × {references:,} × {state.cases.n_classes}.",
                int((MAX_TERMS / state.cases.n_classes) ** 0.5),
            )
        self._place = np.full(len(state.alive) + 1, NO_OWN_ROW)  # the extra entry answers for NO_OWN_ROW
        self._place[self._packed] = np.arange(self._size)
        self._y = state.cases.y[self._packed].astype(np.int16)
        self._build()
        self._appraise(NO_OWN_ROW, NO_OWN_ROW)

    def remove(self, case: int) -> None:
        self._size -= 1
        place, last = self._place[case], self._packed[self._size]
        self._packed[place], self._y[place] = last, self._y[self._size]
        self._place[last], self._place[case] = place, NO_OWN_ROW
        self._appraise(case, place)

    def _appraise(self, gone: int, place: int) -> None:
        size, scoring = self._size, self.scoring
        units = self.state.predictor.unit(self.key, size - np.arange(3), scoring.scaled)
        favoured, own = self.state.cases.target.favoured, self._place[self.state.own]
        judging = (favoured, scoring.y, scoring.weights, own, units, scoring.shape)
        arguments = self._prepare(gone, place)
        # The split depends on the size alone, so that sums round alike on any number of cores.
        references = len(scoring.y)
        parts = max(1, min(_MOST_PARTS, 2 * (size * references // (2 * _PAIRS_A_PART))))
        totals, tally = (
            np.zeros((parts, 2, size)),
            np.zeros((parts, self.state.cases.n_classes + 1), np.int64),
        )

        def sweep(part: int) -> float:
            lo, hi = references * part // parts, references * (part + 1) // parts
            return self._sweep(
                lo, hi, *arguments, *judging, scoring.needs_gap_change, totals[part], tally[part]
            )

        self.loss = sum(in_parallel(sweep, range(parts))) if parts > 1 else sweep(0)
        self.tally = tally.sum(axis=0)
        self.key[self._packed[:size]], self.gap_change[self._packed[:size]] = totals.sum(axis=0)

    @abstractmethod
    def _build(self) -> None:
        """Lay out the packed arrays."""

    @abstractmethod
    def _prepare(self, gone: int, place: int) -> tuple[object, ...]:
        """The leading arguments of `_sweep`, after case `gone` left `place` to the last packed case."""

    @staticmethod
    @abstractmethod
    def _sweep(*arguments: object) -> float:
        """Update reference cases lo to hi, add their terms to the totals, and return their loss."""


@inline
def lowest_other(scores: Array, true: int) -> float:
    lowest = np.inf
    for r in range(len(scores)):
        if r != true:
            lowest = min(lowest, scores[r])
    return lowest


@inline
def judge(scores: Array, favoured: Ints, true: int, t: int, tally: Ints) -> float:
    """One reference case's gap; counts it in the tally."""
    winner = favoured[0]
    for r in favoured:
        if scores[r] < scores[winner]:
            winner = r
    tally[true] += winner == true
    tally[-1] += signature(t) * winner
    return scores[true] - lowest_other(scores, true)


@inline
def may_lose(gap: float, shape: LossShape) -> bool:
    return shape[0] + shape[1] + gap > 0


@kernel
def add_influences(
    shift: Array, base: float, gap: float, unit_less: float, weight: float, own: int,
    shape: LossShape, with_loss: bool, with_gap: bool, totals: Floats,
) -> None:  # fmt: skip
    """Add one reference case's terms. Without candidate u its gap is (base + shift[u]) · unit_less."""
    key, gap_change = totals[0], totals[1]
    kept = (key[own], gap_change[own]) if own != NO_OWN_ROW else (0.0, 0.0)
    before = loss(gap, shape)
    if with_loss:
        for u in range(len(shift)):
            key[u] += weight * (loss((base + shift[u]) * unit_less, shape) - before)
    if with_gap:
        for u in range(len(shift)):
            gap_change[u] += weight * ((base + shift[u]) * unit_less - gap)
    if own != NO_OWN_ROW:
        key[own], gap_change[own] = kept
