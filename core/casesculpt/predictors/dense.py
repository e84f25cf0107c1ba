"""What CoAT and CtCoAT share: every case sways every reference case, on the scale n²."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.errors import TooLarge
from casesculpt.jit import inline, lean
from casesculpt.predictors.base import NO_OWN_ROW, Appraiser, Predictor
from casesculpt.predictors.scoring import LossShape, loss, signature
from casesculpt.space.tabulated import DistanceChoice
from casesculpt.work import in_parallel

_FEW_CASES, _MOST_TERMS, _MOST_TERMS_OF_MANY, _CLASSES_CHARGED = 6000, 600_000_000, 200_000_000, 6
_PAIRS_A_PART = 400_000  # Waking a thread takes as long as a good share of these.
_MOST_PARTS = 4


class Departure(NamedTuple):
    """The case that has just left its place to the last packed one, or NO_OWN_ROW before any has."""

    case: int
    place: int
    label: int
    y: Ints  # the classes of the packed cases that remain


class Jury(NamedTuple):
    """The reference cases, and how their gaps are scored."""

    truth: Ints
    weights: Floats
    own: Ints
    places: Ints  # where each case is packed; the last entry answers for NO_OWN_ROW
    favoured: Ints
    units: Floats  # a point of score's worth, by the number of cases used
    shape: LossShape
    with_gap: bool


class Part(NamedTuple):
    """One thread's reference cases, lo to hi, and what they add up to."""

    lo: int
    hi: int
    totals: Floats  # each packed case's key and gap change
    tally: Ints
    shift: Array  # scratch, for each packed case


class Hearing(NamedTuple):
    """One reference case, judged."""

    own: int  # the place of its own case
    weight: float
    lead: float  # its gap in points of score
    gap: float
    unit_less: float  # a point's worth with one case fewer


@dataclass(eq=False, repr=False)
class DensePredictor(Predictor):
    gives_shares = False
    max_cases = 20_000

    distance: DistanceChoice = "euclidean"
    similarity: str = "given"

    def require_size(self, cases: int, references: int, classes: int) -> None:
        """Keeps a run within 4 GB. Many cases need room for the table between them, and wider shares."""
        few = min(_FEW_CASES, int((_MOST_TERMS / classes) ** 0.5))
        most = (
            _MOST_TERMS if cases <= _FEW_CASES else _MOST_TERMS_OF_MANY * min(classes / _CLASSES_CHARGED, 1)
        )
        try:
            super().require_size(cases, references, classes)
        except TooLarge as error:
            error.limit = few  # A sample that takes seconds, not minutes.
            raise
        if cases * references * classes > most:
            raise TooLarge(
                f"With {references:,} reference cases and {classes} classes, {self.title} cannot hold "
                f"{cases:,} cases in memory.",
                few,
            )

    def unit(self, scores: Array, sizes: Ints, scaled: bool) -> Floats:
        return 1 / np.maximum(sizes, 1) ** 2 if scaled else np.ones(sizes.shape)


class DenseAppraiser(Appraiser):
    """Keeps the present cases packed in the first `_size` places, so that loops over them vectorise."""

    shift_type: type

    def _begin(self) -> None:
        state, scoring = self.state, self.scoring
        self._packed = np.flatnonzero(state.alive)
        self._size = len(self._packed)
        self._place = place = np.full(len(state.alive) + 1, NO_OWN_ROW)
        place[self._packed] = np.arange(self._size)
        self._y = state.cases.y[self._packed].astype(np.int16)
        units = state.predictor.unit(self.key, np.arange(self._size + 1), scoring.scaled)
        favoured, shape, with_gap = state.cases.classes.favoured, scoring.shape, scoring.needs_gap_change
        self._jury = Jury(scoring.y, scoring.weights, state.own, place, favoured, units, shape, with_gap)
        self._build()
        self._appraise(NO_OWN_ROW, NO_OWN_ROW)

    def remove(self, case: int) -> None:
        self._size -= 1
        place, last = self._place[case], self._packed[self._size]
        self._packed[place], self._y[place] = last, self._y[self._size]
        self._place[last], self._place[case] = place, NO_OWN_ROW
        self._appraise(case, place)

    def _appraise(self, gone: int, place: int) -> None:
        size, cases, references = self._size, self.state.cases, len(self.scoring.y)
        departure = Departure(gone, place, cases.y[gone], self._y[:size])
        sweeper = self._sweeper(departure)
        # The split depends on the size alone, so that sums round alike on any number of cores.
        parts = max(1, min(_MOST_PARTS, 2 * (size * references // (2 * _PAIRS_A_PART))))
        totals, tally = np.zeros((parts, 2, size)), np.zeros((parts, cases.n_classes + 1), np.int64)
        shifts: Array = np.empty((parts, size), self.shift_type)

        def sweep(part: int) -> float:
            lo, hi = references * part // parts, references * (part + 1) // parts
            return sweeper(departure, self._jury, Part(lo, hi, totals[part], tally[part], shifts[part]))

        self.loss = sum(in_parallel(sweep, range(parts))) if parts > 1 else sweep(0)
        self.tally = tally.sum(axis=0)
        self.key[self._packed[:size]], self.gap_change[self._packed[:size]] = totals.sum(axis=0)

    @abstractmethod
    def _build(self) -> None:
        """Lay out the packed arrays."""

    @abstractmethod
    def _sweeper(self, gone: Departure) -> Callable[[Departure, Jury, Part], float]:
        """A kernel that updates a part's reference cases, adds up their terms, and gives their loss."""


@inline
def lowest_other(scores: Array, true: int) -> float:
    lowest = np.inf
    for r in range(len(scores)):
        if r != true:
            lowest = min(lowest, scores[r])
    return lowest


@inline
def judge(scores: Array, t: int, size: int, jury: Jury, tally: Ints) -> Hearing:
    """How reference case t fares among `size` cases; counts it in the tally."""
    winner, true, own = jury.favoured[0], jury.truth[t], jury.places[jury.own[t]]
    for r in jury.favoured:
        if scores[r] < scores[winner]:
            winner = r
    tally[true] += winner == true
    tally[-1] += signature(t) * winner
    lead, used = scores[true] - lowest_other(scores, true), size - (own != NO_OWN_ROW)
    return Hearing(own, jury.weights[t], lead, lead * jury.units[used], jury.units[max(used - 1, 0)])


@inline
def may_lose(hearing: Hearing, worst_lead: float, shape: LossShape) -> bool:
    """Whether there is a loss now, or can be once a case has left."""
    return shape[0] + shape[1] + max(hearing.gap, worst_lead * hearing.unit_less) > 0


@lean
def add_influences(
    shift: Array, base: float, hearing: Hearing, with_loss: bool, jury: Jury, out: Floats
) -> None:
    """Add one reference case's terms. Without candidate u its gap is (base + shift[u]) · unit_less."""
    own, weight, _, gap, unit_less = hearing
    key, gap_change = out[0], out[1]
    kept = (key[own], gap_change[own]) if own != NO_OWN_ROW else (0.0, 0.0)
    before = loss(gap, jury.shape)
    if with_loss:
        for u in range(len(shift)):
            key[u] += weight * (loss((base + shift[u]) * unit_less, jury.shape) - before)
    if jury.with_gap:
        for u in range(len(shift)):
            gap_change[u] += weight * ((base + shift[u]) * unit_less - gap)
    if own != NO_OWN_ROW:
        key[own], gap_change[own] = kept
