"""The record of a run. `loop` and `editing` write it; `stopping` and `examining` read it."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.compress.case_base import CaseBase
from casesculpt.compress.edits import Edit
from casesculpt.compress.problem import Problem
from casesculpt.compress.ranking import NO_CASE
from casesculpt.errors import InputError

BY_HAND = -1


class Measures(NamedTuple):
    """How the reference set fares at each step."""

    accuracy: Floats
    """The mean merit, with the classes weighted as the recipe says."""
    plain_accuracy: Floats
    loss: Floats
    """The mean: minus the competence of the case base."""
    signature: Floats
    """A checksum of the predictions."""


@dataclass(frozen=True, eq=False)
class Segment:
    """The steps from `start`, with its case base, up to the next edit. Within them only the loop deletes."""

    start: int
    base: CaseBase
    edit: Edit | None = None
    is_step: bool = False
    """Whether the edit changed the case base, and so took a step of its own."""


class Trace:
    """Step s is the case base after s events. Cases are numbered as the rows of X.

    An event is a deletion by the loop, or one edit by hand. While one thread writes, others may read
    every step up to `steps`. A trace with edits needs `room` for the steps up to the last of them.
    """

    def __init__(self, problem: Problem, room: int = 0) -> None:
        self.problem, initial = problem, problem.cases.initial
        self.segments = [Segment(0, CaseBase(problem, initial, np.zeros_like(initial)))]
        self.steps, self.finished = -1, False
        self.deleted = np.full(room + len(initial) + 1, BY_HAND)  # [s] is the case that goes after step s
        self.competences: dict[int, Floats] = {}  # the present cases', by step, where they are slow to redo
        self._measures = np.zeros((len(self.deleted), len(Measures._fields)))

    def write(self, step: int, tally: Any, loss: Any) -> None:
        """Add a step, from an appraiser's figures. Rows of them add as many steps."""
        tallies = np.atleast_2d(tally)
        steps = self._measures[step : step + len(tallies)]
        # Not a matrix product, which might round equal tallies differently.
        steps[:, :2] = (tallies[:, None] * self.segments[-1].base.problem.accuracies_of).sum(axis=2)
        steps[:, 2], steps[:, 3] = loss, tallies[:, -1]
        self.steps = step + len(tallies) - 1

    def write_up_to(self, step: int, measures: Measures) -> None:
        """Add steps that were measured before."""
        self._measures[: step + 1], self.steps = np.transpose(measures)[: step + 1], step

    @property
    def measures(self) -> Measures:
        return Measures(*self._measures[: self.steps + 1].T)

    @property
    def accuracy(self) -> Floats:
        return self.measures.accuracy

    @property
    def plain_accuracy(self) -> Floats:
        return self.measures.plain_accuracy

    @property
    def loss(self) -> Floats:
        return self.measures.loss

    def next_change(self, step: int) -> int:
        """The next step at which some reference case is predicted differently, or else the last step."""
        signatures = self.measures.signature[step:]
        changes = np.flatnonzero(signatures != signatures[0])
        return step + int(changes[0] if len(changes) else len(signatures) - 1)

    @property
    def events(self) -> Ints:
        """The case deleted between each step and the next, or BY_HAND."""
        return self.deleted[: max(self.steps, 0)]

    @property
    def order(self) -> Ints:
        """Rows of X in order of deletion. A restored case can appear twice."""
        events: list[Any] = [[case] for case in self.events] if len(self.segments) > 1 else [self.events]
        for step, gone in self._deleted_by_hand().items():
            events[step - 1] = np.flatnonzero(gone)
        return np.concatenate([np.empty(0, int), *events])

    @property
    def sizes(self) -> Ints:
        steps = np.arange(self.steps + 1)
        sizes = np.empty_like(steps)
        for segment in self.segments:
            sizes[segment.start :] = segment.base.alive.sum() - (steps[segment.start :] - segment.start)
        return sizes

    @property
    def reference_rows(self) -> Ints:
        """Each reference case's row: of X, or from len(X) on, of X_ref."""
        return self.problem.references

    def at(self, step: int) -> CaseBase:
        if not 0 <= step <= max(self.steps, 0):
            raise InputError(f"There is no step {step}: the run has steps 0 to {self.steps}.")
        segment = self.segments[bisect_right(self.segments, step, key=lambda each: each.start) - 1]
        alive = segment.base.alive.copy()
        alive[self.deleted[segment.start : step]] = False
        return replace(segment.base, alive=alive)

    def alive(self, step: int) -> Mask:
        return self.at(step).alive

    def _deleted_by_hand(self) -> dict[int, Mask]:
        """The cases that went at each step that was an edit."""
        return {
            each.start: self.alive(each.start - 1) & ~each.base.alive
            for each in self.segments
            if each.is_step
        }

    def next_case(self, step: int) -> int:
        """The case that the loop deletes after this step, or NO_CASE."""
        return int(self.deleted[step]) if step < self.steps else NO_CASE

    def deletion_steps(self) -> Ints:
        """For each case, the step from which it is gone for good; −1 if it stays or never was in."""
        steps, events = np.full(len(self.problem.cases), -1), self.events
        by_loop = np.flatnonzero(events != BY_HAND)
        steps[events[by_loop]] = by_loop + 1
        for step, gone in self._deleted_by_hand().items():
            steps[gone] = np.maximum(steps[gone], step)
        return np.where(self.alive(len(events)), -1, steps)

    def deletion_step(self, case: int, seen_from: int) -> int | None:
        """The step at which a case goes, or if it is absent at `seen_from`, at which it last went."""
        steps = (np.flatnonzero(self.events == case) + 1).tolist()
        steps += [step for step, gone in self._deleted_by_hand().items() if gone[case]]
        if self.alive(seen_from)[case]:
            return min((step for step in steps if step > seen_from), default=None)
        return max((step for step in steps if step <= seen_from), default=None)

    def weights(self, step: int = 0) -> Floats:
        """(reference cases,): the weights that average influences into a competence."""
        return self.at(step).problem.scoring.weights
