"""Predictors that must be fitted again when a case leaves: E = 1 − P(r | t)."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn import config_context

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.predictors.base import NO_OWN_ROW, Predictor, State
from casesculpt.work import checkpoint

_SECONDS_WORTH_PROCESSES = _SECONDS_A_ROUND = 0.1
_FITS_REMEMBERED = 32


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model: its probabilities (queries, classes), and the cases that it depends on."""

    probabilities: Callable[[Floats], Floats]
    support: Mask


class RefitState(State):
    predictor: "RefittingPredictor"

    def __init__(self, predictor: "RefittingPredictor", queries: Floats, own: Ints, alive: Mask) -> None:
        super().__init__(predictor, own, alive)
        self._vectors = self.cases.distance.vectors(queries)
        # By the case left out (None: no case): the model's support, and its scores.
        self._known: dict[int | None, tuple[Mask, Floats]] = {}

    def copy(self) -> Self:
        twin = super().copy()
        twin._known = dict(self._known)
        return twin

    def move_to(self, alive: Mask) -> None:
        """A model stays valid until a case returns, or one of its own support leaves."""
        leaving = np.flatnonzero(self.alive & ~alive)
        known = {} if (alive & ~self.alive).any() else self._known
        self._known = {case: entry for case, entry in known.items() if not entry[0][leaving].any()}
        if len(leaving) == 1 and leaving[0] in known:
            self._known[None] = known[leaving[0]]
        self.alive = alive.copy()

    def scores(self) -> Floats:
        scores = self._without(None)[1]
        if (self.own != NO_OWN_ROW).any():
            scores = scores.copy()
            for t in np.flatnonzero(self.skips_own_row()):
                checkpoint()
                scores[t] = self._without(self.own[t])[1][t]
        return scores

    def scores_without(self, case: int) -> Floats:
        return self._without(case)[1]

    def scores_without_each(self) -> Floats:
        present, started = np.flatnonzero(self.alive), time.perf_counter()
        unknown = [
            case for case in np.flatnonzero(self._without(None)[0]).tolist() if case not in self._known
        ]
        if unknown:
            self._without(unknown.pop())
            seconds = self.predictor.cache["seconds"] = min(
                time.perf_counter() - started, self.predictor.cache.get("seconds", np.inf)
            )
            if seconds * len(unknown) > _SECONDS_WORTH_PROCESSES and self.predictor.n_jobs != 1:
                self._learn_in_processes(unknown, seconds)
        return np.array([self._without(case)[1] for case in present.tolist()])

    def energies(self) -> Floats:
        return 1 + self.scores()

    def _without(self, case: int | None) -> tuple[Mask, Floats]:
        if case is not None and not self._without(None)[0][case]:
            return self._known[None]
        if case not in self._known:
            checkpoint()
            fit = self.predictor.remembered_fit(_less(self.alive, case))
            self._known[case] = (fit.support, -fit.probabilities(self._vectors))
        return self._known[case]

    def _learn_in_processes(self, cases: list[int], seconds_each: float) -> None:
        """In short rounds that always finish: abandoning joblib's tasks would stop other runs' too."""
        cores = effective_n_jobs(self.predictor.n_jobs)
        size = cores * max(1, round(_SECONDS_A_ROUND / seconds_each))
        for lo in range(0, len(cases), size):
            checkpoint()
            batches = [cases[lo + core : lo + size : cores] for core in range(cores)]
            jobs = (delayed(_refit_batch)(self.predictor, self.alive, b, self._vectors) for b in batches)
            for learnt in Parallel(self.predictor.n_jobs, batch_size=1)(jobs):
                self._known.update(learnt)


def _less(alive: Mask, case: int | None) -> Mask:
    return alive & (np.arange(len(alive)) != case)


def _refit_batch(
    predictor: "RefittingPredictor", alive: Mask, cases: Iterable[int], vectors: Floats
) -> dict[int, tuple[Mask, Floats]]:
    fits = {case: predictor.refit(_less(alive, case)) for case in cases}
    return {case: (fit.support, -fit.probabilities(vectors)) for case, fit in fits.items()}


class RefittingPredictor(Predictor):
    """A class that is gone has probability 0, and a lone class has 1."""

    refits = True
    state_type = RefitState
    n_jobs: int | None

    @abstractmethod
    def _fit(self, vectors: Floats, y: Ints) -> tuple[Callable[[Floats], Floats], Mask]:
        """Fit on two classes or more. Returns their probabilities, and the rows that the model needs."""

    def refit(self, members: Mask) -> Fit:
        if "vectors" not in self.cache:
            self.cache["vectors"] = self.cases_.distance.vectors(self.cases_.X)
        y, classes, support = self.cases_.y[members], self.cases_.n_classes, members.copy()
        present = np.flatnonzero(np.bincount(y, minlength=classes))
        if len(present) < 2:
            return Fit(
                lambda queries: np.tile(np.isin(range(classes), present) * 1.0, (len(queries), 1)), support
            )
        with config_context(assume_finite=True, skip_parameter_validation=True):
            among_present, support[members] = self._fit(self.cache["vectors"][members], y)

        def probabilities(queries: Floats) -> Floats:
            out = np.zeros((len(queries), classes))
            if len(queries):
                out[:, present] = among_present(queries)
            return out

        return Fit(probabilities, support)

    def remembered_fit(self, members: Mask) -> Fit:
        """The map, the bars and the inspector all ask about the same case base."""
        fits, key = self.cache.setdefault("fits", {}), members.tobytes()
        fit = fits.get(key) or self.refit(members)
        self.cache["fits"] = dict([*list(fits.items())[-_FITS_REMEMBERED:], (key, fit)])
        return fit

    def run_seconds(self, references: int) -> float:
        started, initial = time.perf_counter(), self.cases_.initial
        support = self.refit(initial).support.sum()
        return float((time.perf_counter() - started) * support * (support + initial.sum()) / 5)
