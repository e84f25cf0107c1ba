"""Competences and influences at any step of a trace."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.errors import InputError
from casesculpt.predictors.base import State
from casesculpt.predictors.scoring import gaps, losses

if TYPE_CHECKING:
    from casesculpt.compress.trace import Trace


class Consequences(NamedTuple):
    """What one case does for each reference case."""

    influence: Floats
    moves_scores: Mask
    with_it: Ints
    without_it: Ints


class Examiner:
    """Moves one state over the reference set from step to step. Each thread needs its own reader."""

    def __init__(self, trace: "Trace") -> None:
        self._trace = trace
        self._state: State | None = None
        self._known: tuple[int, tuple[Array, Ints, Floats, Floats]] | None = None

    def competence(self, step: int) -> Floats:
        alive = self._trace.alive(step)
        if (remembered := self._trace.remembered.get(step)) is None:
            return self._trace.era(step).problem.appraiser(self._state_at(step)).competence(alive)
        competence = np.full(len(alive), np.nan)
        competence[alive] = remembered
        return competence

    def consequences(self, step: int, case: int) -> Consequences:
        alive, scoring = self._trace.alive(step), self._trace.era(step).problem.scoring
        if not (0 <= case < len(alive) and alive[case]):
            raise InputError(f"Row {case} is not in the case base at step {step}.")
        state, (before, with_it, margins, loss_with) = self._state_at(step), self._standing(step)
        after = state.scores_without(case)
        moved, without_it, margins = np.zeros(len(after), bool), with_it.copy(), margins.copy()
        moved[np.flatnonzero(before != after) // after.shape[1]] = True
        without_it[moved] = state.cases.precedence.winners(after[moved])
        margins[moved] = gaps(after[moved], scoring.y[moved])
        loss_without = losses(margins * state.units(after, scoring.scaled, case), scoring.shape)
        return Consequences(loss_without - loss_with, moved, with_it, without_it)

    def predictions(self, step: int) -> Ints:
        """The class code predicted for each reference case."""
        return self._standing(step)[1]

    def _standing(self, step: int) -> tuple[Array, Ints, Floats, Floats]:
        """Each reference case's scores, prediction, gap in the scores' own unit, and loss."""
        if self._known is None or self._known[0] != step:
            state, scoring = self._state_at(step), self._trace.era(step).problem.scoring
            scores = state.scores()
            margins = gaps(scores, scoring.y)
            loss = losses(margins * state.units(scores, scoring.scaled), scoring.shape)
            self._known = step, (scores, state.cases.precedence.winners(scores), margins, loss)
        return self._known[1]

    def _state_at(self, step: int) -> State:
        problem, alive = self._trace.era(step).problem, self._trace.alive(step)
        state, self._state = self._state, None  # A move that is cancelled half-way leaves no state behind.
        if state is None or state.predictor is not problem.predictor:
            state = problem.reference_state(alive)
        elif not np.array_equal(state.alive, alive):
            state.move_to(alive)
        self._state = state
        return state
