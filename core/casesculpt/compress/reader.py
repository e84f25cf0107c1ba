"""Competences and influences at any step of a trace."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.errors import InputError
from casesculpt.predictors.base import State
from casesculpt.predictors.scoring import losses

if TYPE_CHECKING:
    from casesculpt.compress.trace import Trace


class Consequences(NamedTuple):
    """What one case does for each reference case."""

    influence: Floats
    moves_scores: Mask
    with_it: Ints
    without_it: Ints


class Reader:
    """Moves one state over the reference set from step to step. Each thread needs its own reader."""

    def __init__(self, trace: "Trace") -> None:
        self._trace = trace
        self._state: State | None = None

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
        state = self._state_at(step)
        before, after = state.scores(), state.scores_without(case)
        loss_with = losses(state.gaps(before, scoring), scoring.shape)
        loss_without = losses(state.gaps(after, scoring, case), scoring.shape)
        moved = (before != after).any(axis=1)
        return Consequences(loss_without - loss_with, moved, before.argmin(axis=1), after.argmin(axis=1))

    def predictions(self, step: int) -> Ints:
        """The class code predicted for each reference case."""
        return self._state_at(step).scores().argmin(axis=1)

    def _state_at(self, step: int) -> State:
        problem, alive = self._trace.era(step).problem, self._trace.alive(step)
        state, self._state = self._state, None  # A move that is cancelled half-way leaves no state behind.
        if state is None or state.predictor is not problem.predictor:
            state = problem.reference_state(alive)
        elif not np.array_equal(state.alive, alive):
            state.move_to(alive)
        self._state = state
        return state
