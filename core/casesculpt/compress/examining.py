"""Competences and influences at any step of a trace."""

from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.compress.case_base import CaseBase, Follower
from casesculpt.compress.strides import Rerun
from casesculpt.compress.trace import BY_HAND, Trace
from casesculpt.errors import InputError
from casesculpt.predictors.base import Appraiser

_LEAST_LOSS = 1e-8
_WORTH_A_RERUN, _A_SHORT_WAY = 3000, 0.05


class Consequences(NamedTuple):
    """What one case does for each reference case."""

    influence: Floats
    moves_scores: Mask
    with_it: Ints
    without_it: Ints


class Examiner:
    """Moves one state over the reference set from step to step. Each thread needs its own."""

    def __init__(self, trace: Trace) -> None:
        self.trace, self._follower = trace, Follower()
        self._rerun: Rerun | None = None
        self._asked = 0
        self._known: tuple[int, tuple[Array, Ints, Floats, Floats]] | None = None

    def competence(self, step: int) -> Floats:
        """(cases,), NaN for those not in the case base."""
        base = self.trace.at(step)
        if (recorded := self.trace.competences.get(step)) is None:
            return self._appraiser(step, base).competence(base.alive)
        competence = np.full(len(base.alive), np.nan)
        competence[base.alive] = recorded
        return competence

    def _appraiser(self, step: int, base: CaseBase) -> Appraiser:
        """A short way forward, as in playing, costs only what its deletions touch."""
        before, self._asked, rerun, self._rerun = self._asked, step, self._rerun, None
        gone, is_large = self.trace.deleted[before:step], len(base.problem.references) >= _WORTH_A_RERUN
        is_short = 0 < len(gone) <= _A_SHORT_WAY * base.alive.sum() and (gone != BY_HAND).all()
        if not (is_large and is_short and base.predictor.local):
            return base.problem.appraiser(self._follower.state(base))
        follower = self._follower
        if rerun and follower.holds(rerun.appraiser.state, base) and rerun.can_delete(gone):
            self._follower = Follower()  # A rerun that is cancelled half-way leaves no state behind.
            rerun.delete(gone)
        else:
            rerun = Rerun(base.problem.appraiser(follower.state(base)))
        self._follower, self._rerun = follower, rerun
        return rerun.appraiser

    def unit(self, step: int) -> float:
        """What turns a competence, or a weighted influence, into predictions.

        One prediction is the loss of one reference case that goes from clearly right to clearly wrong.
        For numbers, it is the loss of a typical reference case at that step.
        """
        base = self.trace.at(step)
        if base.problem.is_numeric:
            return len(base.problem.references) / max(float(self.trace.loss[step]), _LEAST_LOSS)
        problem, gap = base.problem, base.problem.clear_gap
        if not problem.scoring.scaled:  # Raw energies grow or shrink with the case base.
            state = self._follower.state(base)
            raw, scaled = (state.units(self._standing(step)[0], each) for each in (False, True))
            gap *= float(np.median(raw[scaled > 0] / scaled[scaled > 0])) if scaled.any() else 1
        right, wrong = problem.scoring.losses(np.array([-gap, gap]))
        return len(problem.references) / float(wrong - right or 1)

    def consequences(self, step: int, case: int) -> Consequences:
        base = self.trace.at(step)
        if not (0 <= case < len(base.alive) and base.alive[case]):
            raise InputError(f"Row {case} is not in the case base at step {step}.")
        state, (before, with_it, gaps, loss_with) = self._follower.state(base), self._standing(step)
        after, scoring = state.scores_without(case), base.problem.scoring
        moved, without_it, gaps = np.zeros(len(after), bool), with_it.copy(), gaps.copy()
        moved[np.flatnonzero(before != after) // after.shape[1]] = True
        without_it[moved] = state.cases.target.answers(after[moved])
        gaps[moved] = scoring.target.take(moved).gaps(after[moved])
        loss_without = scoring.losses(gaps * state.units(after, scoring.scaled, case))
        return Consequences(loss_without - loss_with, moved, with_it, without_it)

    def predictions(self, step: int) -> Ints:
        """For each reference case."""
        return self._follower.state(self.trace.at(step)).predictions()

    def _standing(self, step: int) -> tuple[Array, Ints, Floats, Floats]:
        """Each reference case's scores, prediction, gap in the scores' own unit, and loss."""
        if self._known is None or self._known[0] != step:
            base = self.trace.at(step)
            state, scoring = self._follower.state(base), base.problem.scoring
            gaps = scoring.target.gaps(scores := state.scores())
            loss = scoring.losses(gaps * state.units(scores, scoring.scaled))
            self._known = step, (scores, state.predictions(), gaps, loss)
        return self._known[1]
