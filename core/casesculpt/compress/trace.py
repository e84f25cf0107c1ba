"""The deletion loop, and the record that it leaves."""

from bisect import bisect_right
from dataclasses import dataclass
from threading import Lock
from typing import Any, Self
from weakref import proxy

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.compress.edits import Edit
from casesculpt.compress.examining import Examiner
from casesculpt.compress.problem import Problem
from casesculpt.compress.ranking import NO_CASE, Ranking
from casesculpt.compress.stopping import Stop, StopChoice, choose, is_fair_trade, require_stop
from casesculpt.errors import InputError
from casesculpt.predictors.base import measure
from casesculpt.work import checkpoint

BY_HAND = -1
MEASURES = ("accuracy", "loss", "signature of the predictions", "plain accuracy")


@dataclass(frozen=True, eq=False)
class Era:
    """The steps from `start` up to the next edit, in which only the loop deletes."""

    start: int
    problem: Problem
    alive: Mask
    pinned: Mask
    edit: Edit | None = None
    is_step: bool = False
    """Whether the edit changed the case base, and so took a step of its own."""


class Trace:
    """Step s is the case base after s events. Cases are numbered as the rows of X.

    An event is a deletion by the loop, or one edit by hand. While `grow` runs on one thread, others
    may read every step up to `steps`.
    """

    def __init__(self, problem: Problem) -> None:
        initial = problem.cases.initial
        self.eras = [Era(0, problem, initial, np.zeros_like(initial))]
        self.steps, self.finished = -1, False
        self._deleted = np.full(len(initial) + 1, BY_HAND)  # [s] is the case that goes after step s
        self._measures = np.zeros((len(initial) + 1, len(MEASURES)))
        self.remembered: dict[int, Floats] = {}  # the present cases' competences, by step
        self._equip()

    def _equip(self) -> None:
        self._reader = Examiner(proxy(self))  # No cycle, so memory is freed at once.
        self._growing, self._reading = Lock(), Lock()

    @property
    def accuracy(self) -> Floats:
        """Reference accuracy at each step, with the classes weighted as the recipe says."""
        return self._measures[: self.steps + 1, 0]

    @property
    def loss(self) -> Floats:
        """Mean reference loss at each step: minus the competence of the case base."""
        return self._measures[: self.steps + 1, 1]

    @property
    def plain_accuracy(self) -> Floats:
        """The share of reference cases that are predicted right, at each step."""
        return self._measures[: self.steps + 1, 3]

    @property
    def measures(self) -> Floats:
        """Everything recorded at each step, for saving."""
        return self._measures[: self.steps + 1]

    def next_change(self, step: int) -> int:
        """The next step at which some reference case is predicted differently, or else the last step."""
        signatures = self.measures[step:, 2]
        changes = np.flatnonzero(signatures != signatures[0])
        return step + int(changes[0] if len(changes) else len(signatures) - 1)

    @property
    def events(self) -> Ints:
        """The case deleted between each step and the next, or BY_HAND."""
        return self._deleted[: max(self.steps, 0)]

    @property
    def order(self) -> Ints:
        """Rows of X in order of deletion. A restored case can appear twice."""
        events: list[Any] = [[case] for case in self.events] if len(self.eras) > 1 else [self.events]
        for era in self.eras:
            if era.is_step:
                events[era.start - 1] = np.flatnonzero(self.alive(era.start - 1) & ~era.alive)
        return np.concatenate([np.empty(0, int), *events])

    @property
    def sizes(self) -> Ints:
        steps = np.arange(self.steps + 1)
        sizes = np.empty_like(steps)
        for era in self.eras:
            sizes[era.start :] = era.alive.sum() - (steps[era.start :] - era.start)
        return sizes

    @property
    def reference_rows(self) -> Ints:
        """Each reference case's row: of X, or from len(X) on, of X_ref."""
        return self.eras[0].problem.references

    def era(self, step: int) -> Era:
        if not 0 <= step <= max(self.steps, 0):
            raise InputError(f"There is no step {step}: the run has steps 0 to {self.steps}.")
        return self.eras[bisect_right(self.eras, step, key=lambda era: era.start) - 1]

    def alive(self, step: int) -> Mask:
        era = self.era(step)
        alive = era.alive.copy()
        alive[self._deleted[era.start : step]] = False
        return alive

    def next_case(self, step: int) -> int:
        """The case that the loop deletes after this step, or NO_CASE."""
        return int(self._deleted[step]) if step < self.steps else NO_CASE

    def deletion_steps(self) -> Ints:
        """For each case, the step from which it is gone for good; −1 if it stays or never was in."""
        steps, events = np.full(len(self.eras[0].alive), -1), self.events
        by_loop = np.flatnonzero(events != BY_HAND)
        steps[events[by_loop]] = by_loop + 1
        for era in self.eras:
            if era.is_step:
                gone = self.alive(era.start - 1) & ~era.alive
                steps[gone] = np.maximum(steps[gone], era.start)
        return np.where(self.alive(len(events)), -1, steps)

    def deletion_step(self, case: int, seen_from: int) -> int | None:
        """The step at which a case goes, or if it is absent at `seen_from`, at which it last went."""
        steps = (np.flatnonzero(self.events == case) + 1).tolist()
        steps += [
            e.start for e in self.eras if e.is_step and not e.alive[case] and self.alive(e.start - 1)[case]
        ]
        if self.alive(seen_from)[case]:
            return min((step for step in steps if step > seen_from), default=None)
        return max((step for step in steps if step <= seen_from), default=None)

    def weights(self, step: int = 0) -> Floats:
        """(reference cases,): the weights that average influences into a competence."""
        return self.era(step).problem.scoring.weights

    def competence(self, step: int) -> Floats:
        """(cases,), NaN for those not in the case base."""
        with self._reading:
            return self._reader.competence(step)

    def influence(self, step: int, case: int) -> Floats:
        """(reference cases,): the loss without `case` minus the loss with it. Positive helps."""
        with self._reading:
            return self._reader.consequences(step, case).influence

    def choose(self, stop: Stop | None = None) -> StopChoice:
        """The step to keep. It is never empty, and never before the last change by hand."""
        first = max(era.start for era in self.eras if era.is_step or era.edit is None)
        problem, sizes = self.eras[-1].problem, self.sizes
        allowed = (sizes > 0) & (np.arange(len(sizes)) >= first)
        if problem.recipe.keeps_classes:
            y = problem.cases.y
            left, later = np.bincount(y[self.alive(first)]), y[self._deleted[first : len(sizes) - 1]]
            for label in np.flatnonzero(left):
                deletions = np.flatnonzero(later == label)
                if len(deletions) == left[label]:
                    allowed[first + deletions[-1] + 1 :] = False
        stop = problem.recipe.stop if stop is None else stop
        require_stop(stop)
        accuracy, loss, plain = (
            each[: len(sizes)] for each in (self.accuracy, self.loss, self.plain_accuracy)
        )
        if problem.recipe.guards_accuracy:
            allowed &= sizes >= min(problem.predictor.fewest_cases(), sizes[first])
            if isinstance(stop, str):
                allowed &= is_fair_trade(
                    plain, accuracy, first, len(problem.references), problem.accuracy_noise
                )
        return choose(stop, allowed, accuracy, loss, sizes, len(problem.references))

    def grow(self, until: int | None = None) -> Self:
        """Delete the least competent case, again and again, until none may go or step `until`."""
        if until is None or self.steps < until:
            with self._growing:  # A cancelled thread may not have left yet.
                if not self.finished and (until is None or self.steps < until):
                    self._grow(until)
        return self

    def _grow(self, until: int | None) -> None:
        step, era = max(self.steps, 0), self.eras[-1]
        problem, alive = era.problem, self.alive(step)
        appraiser = problem.appraiser(problem.reference_state(alive))
        ranking = Ranking(appraiser, alive, era.pinned, problem.recipe.keeps_classes)
        # Only k-NN can work a step's competences out again at once.
        remembers, first, count = not problem.predictor.local, step, max(int(alive.sum()), 1)
        while True:
            if remembers:
                self.remembered[step] = appraiser.competence(alive)[alive]
            self._record(step, problem, appraiser.tally, appraiser.loss)
            case = ranking.next_case()
            self.finished = case == NO_CASE
            if self.finished or step == until:
                return
            left = 1 - (step - first) / count
            checkpoint("Deleting cases", 1 - left * left if remembers else 1 - left)
            self._deleted[step], alive[case] = case, False
            ranking.remove(case)
            appraiser.remove(case)
            step += 1

    def edited(self, edit: Edit) -> "Trace":
        """A new trace, cut at the edit's step and still to `grow`. Later edits move up to that step."""
        step = edit.step
        self.grow(until=step).era(step)
        twin = Trace(self.eras[0].problem)
        twin.eras, twin.steps = [era for era in self.eras if era.start <= step], step
        edits = [*(era.edit for era in self.eras[len(twin.eras) :] if era.edit), edit]
        twin._make_room(step + len(edits))
        twin._deleted[:step], twin._measures[: step + 1] = self._deleted[:step], self._measures[: step + 1]
        twin.remembered = {s: values for s, values in list(self.remembered.items()) if s <= step}
        for pending in edits:
            twin._apply(pending)
        return twin

    def _apply(self, edit: Edit) -> None:
        era, before, rows = self.eras[-1], self.alive(self.steps), np.array(edit.rows, int)
        problem, alive, pinned = era.problem, before.copy(), era.pinned.copy()
        outside = [row for row in edit.rows if not (0 <= row < len(alive) and problem.cases.initial[row])]
        if outside:
            raise InputError(f"Row {outside[0]} is not one of the cases, so it cannot be edited.")
        if edit.action == "relabel":  # Workspaces of format 1 changed a class from one step on.
            problem = problem.relabelled(rows, problem.predictor.classes_.tolist().index(edit.label))
        else:
            pinned[rows] = edit.action in ("pin", "restore")
            if edit.action != "unpin":
                alive[rows] = edit.action != "delete"
            if before.any() and not alive.any():
                raise InputError("That would delete every case; at least one must stay.")
        is_step = problem is not era.problem or not np.array_equal(alive, before)
        step = self.steps + is_step
        self.eras.append(Era(step, problem, alive, pinned, edit, is_step))
        if is_step:
            self._record(step, problem, *measure(problem.reference_state(alive), problem.scoring))

    def _record(self, step: int, problem: Problem, tally: Ints, loss: float) -> None:
        accuracy, plain = problem.accuracies_of.dot(tally).tolist()
        self._measures[step] = accuracy, loss, tally[-1], plain
        self.steps = step

    def _make_room(self, steps: int) -> None:
        self._deleted = np.full(steps + len(self.eras[0].alive) + 1, BY_HAND)
        self._measures = np.zeros((len(self._deleted), len(MEASURES)))

    @classmethod
    def replayed(
        cls, problem: Problem, events: Ints, edits: list[tuple[int, Edit]], measures: Floats, finished: bool
    ) -> Self:
        """A trace from its saved record. Each edit comes with the step at which it was applied."""
        trace = cls(problem)
        trace._make_room(len(events))
        trace._deleted[: len(events)] = events
        for step, edit in edits:
            trace.steps = step
            trace._apply(edit)
        trace._measures[: len(events) + 1] = measures
        trace.steps, trace.finished = len(events), finished
        return trace

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_reader": None, "_growing": None, "_reading": None, "remembered": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._equip()
