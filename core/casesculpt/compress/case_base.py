"""The case base at one step, and states that follow it from step to step."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from casesculpt.arrays import Array, Floats, Mask
from casesculpt.compress.problem import Problem
from casesculpt.data.target import Target
from casesculpt.predictors.base import Predictor, State
from casesculpt.work import checkpoint


@dataclass(frozen=True, eq=False)
class CaseBase:
    """The masks run over the problem's cases."""

    problem: Problem
    alive: Mask
    pinned: Mask

    @property
    def predictor(self) -> Predictor:
        return self.problem.predictor

    def model(self) -> Predictor:
        """The predictor on these cases alone."""
        return self.predictor.keeping(self.alive)


class Follower:
    """A state over fixed queries, by default the reference set. Each thread needs its own."""

    def __init__(self, queries: Floats | None = None) -> None:
        self._queries = queries
        self._state: State | None = None

    def holds(self, state: State, base: CaseBase) -> bool:
        """Whether this is the state that it would move to that case base."""
        return state is self._state and state.predictor is base.predictor

    def state(self, base: CaseBase) -> State:
        state, self._state = self._state, None  # A move that is cancelled half-way leaves no state behind.
        if state is not None and state.predictor is base.predictor:
            self._state = state.at(base.alive)
        elif self._queries is None:
            self._state = base.problem.reference_state(base.alive)
        else:
            self._state = base.predictor.state(self._queries, alive=base.alive)
        return self._state


def merits_along(bases: Iterable[CaseBase], X: Floats, target: Target) -> Array:
    """(case bases, rows): how well each of these rows is predicted by each case base in turn."""
    follower, merits = Follower(X), []
    for base in bases:
        checkpoint()
        merits.append(target.merits(follower.state(base).predictions()))
    return np.array(merits)
