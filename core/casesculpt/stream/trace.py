"""The record of one method's run over a stream, and the paper's four measures of it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from time import perf_counter

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.jit import kernel
from casesculpt.space.distance import Formula, measure
from casesculpt.stream.arrivals import Arrivals
from casesculpt.stream.base import StreamSelector
from casesculpt.stream.journal import NEVER, Recorder
from casesculpt.stream.utility import as_columns
from casesculpt.work import checkpoint

_TIMED_BATCHES = 100


@dataclass(frozen=True, eq=False)
class Series:
    """A measure against the number of cases processed."""

    steps: Ints
    values: Floats

    def until(self, step: int) -> "Series":
        count = np.searchsorted(self.steps, step, "right")
        return Series(self.steps[:count], self.values[:count])


@dataclass(frozen=True, eq=False)
class Stays:
    """Each case is in a set from step `came` up to, but not at, step `left`. Sorted by case."""

    cases: Ints
    came: Ints
    left: Ints

    def at(self, step: int) -> Ints:
        return self.cases[(self.came <= step) & (step < self.left)]


@dataclass(frozen=True, eq=False)
class LaneHistory:
    guess: float | None
    opened: int
    retired: int
    stays: Stays


@dataclass(frozen=True, eq=False)
class StreamTrace:
    """Cases are positions in the stream: `arrivals.ids` turns them into rows."""

    label: str
    arrivals: Arrivals
    model: StreamSelector
    lanes: dict[int, LaneHistory]
    leaders: Series
    """The steps at which the lead changes, and the lane that takes it."""
    base: Stays
    """The case base: the members of whichever lane leads."""
    seconds: Series

    @cached_property
    def retrieval(self) -> tuple[Ints, Floats]:
        """For each case, the nearest case of the base just before it came, and the distance; or −1 and 0."""
        points, base = self.arrivals.distance.points(self.arrivals.X[self.arrivals.ids]), self.base
        columns, formula = as_columns(points), self.arrivals.distance.formula
        found, away = np.full(len(points), -1), np.zeros(len(points))
        for start in range(0, len(points), 5000):
            checkpoint()
            _retrieve(base.cases, base.came, base.left, start, 5000, columns, formula, found, away)
        return found, away

    @cached_property
    def charts(self) -> dict[str, Series]:
        """By the keys of `MEASURES`. With no held-out cases, competence is empty."""
        steps = np.arange(len(self.arrivals.ids) + 1)
        came, left = (
            np.bincount(ends.clip(max=len(steps)), minlength=len(steps) + 1)[:-1]
            for ends in (self.base.came, self.base.left)
        )
        judges, competence = self.arrivals.judges, []
        for step, judge in judges.items():
            checkpoint(f"Measuring {self.label}", step / len(steps))
            competence.append(judge(self.arrivals.points[self.base.at(step)]))
        return {
            "seconds": self.seconds,
            "size": Series(steps, np.cumsum(came - left).astype(float)),
            "competence": Series(np.array(list(judges), np.int64), np.array(competence)),
            "retrieval_distance": Series(steps, np.r_[0, self.retrieval[1].cumsum()]),
        }

    @property
    def kept(self) -> Ints:
        """The rows of the final case base, in order of arrival."""
        return self.arrivals.ids[self.base.at(len(self.arrivals.ids))]

    def summary(self) -> dict[str, float | None]:
        """Each measure at the end. Sizes swing, so there are also means over the stream's second half."""
        half = len(self.arrivals.ids) // 2
        summary = {name: s.values[-1].item() if len(s.steps) else None for name, s in self.charts.items()}
        for name in ("size", "competence"):
            late = self.charts[name].values[self.charts[name].steps > half]
            summary[f"mean_{name}"] = late.mean().item() if len(late) else None
        return summary | {"size": len(self.kept)}


def record(label: str, model: StreamSelector, arrivals: Arrivals) -> StreamTrace:
    """Run the CBR cycle over the stream, and keep what happened."""
    journal = Recorder()
    seconds = _run(label, model, arrivals, journal)
    lane, case, left = np.array([(*key, step) for key, step in sorted(journal.left.items())], np.int64).T
    lanes = {}
    for number, guess in journal.guesses.items():
        own = slice(*np.searchsorted(lane, [number, number + 1]))
        stays = Stays(case[own].copy(), case[own] + 1, left[own].copy())
        lanes[number] = LaneHistory(guess, journal.opened[number], journal.retired.get(number, NEVER), stays)
    leaders = Series(np.array(list(journal.leaders)), np.array(list(journal.leaders.values())))
    reigns = []
    for leader, (start, end) in zip(
        journal.leaders.values(), pairwise([*journal.leaders, NEVER]), strict=True
    ):
        stays = lanes[leader].stays
        reigns.append(np.array([stays.cases, stays.came.clip(min=start), stays.left.clip(max=end)]))
    base = np.hstack(reigns)
    base = base[:, base[1] < base[2]]
    base = np.ascontiguousarray(base[:, np.argsort(base[0], kind="stable")])
    return StreamTrace(label, arrivals, model, lanes, leaders, Stays(*base), seconds)


def record_offline(label: str, model: StreamSelector, arrivals: Arrivals) -> StreamTrace:
    """The trace of a case base that is chosen with hindsight, and is there from the start."""
    spent = _run(label, model, arrivals, Recorder())
    started, cases = perf_counter(), model.members()
    seconds = Series(spent.steps[[0, -1]], np.full(2, spent.values[-1] + perf_counter() - started))
    base = Stays(cases, np.zeros_like(cases), np.full_like(cases, NEVER))
    nobody = Series(np.empty(0, np.int64), np.empty(0))
    return StreamTrace(label, arrivals, model, {}, nobody, base, seconds)


def _run(label: str, model: StreamSelector, arrivals: Arrivals, journal: Recorder) -> Series:
    X, labels, W = arrivals.cases(arrivals.ids), arrivals.labels, arrivals.opening.W
    # A short rehearsal, so that compiling the kernels does not count as maintenance.
    rehearsal = type(model)(**model.get_params() | {"capacity": 2})
    rehearsal.begin(W[:8], skip_identical=True)
    rehearsal.offer(X[:50], labels[:50])
    rehearsal.members()

    steps = np.unique(np.linspace(0, len(X), _TIMED_BATCHES + 1).astype(np.int64))
    spent, started = [0.0], perf_counter()
    model.begin(W, journal, skip_identical=True)
    for start, stop in pairwise(steps):
        checkpoint(f"Running {label}", start / len(X))
        model.offer(X[start:stop], labels[start:stop])
        spent.append(perf_counter() - started)
    return Series(steps, np.array(spent))


@kernel
def _retrieve(
    cases: Ints,
    came: Ints,
    left: Ints,
    start: int,
    count: int,
    columns: Floats,
    formula: Formula,
    found: Ints,
    away: Floats,
) -> None:
    """Case c meets the base of step c, so a stay serves the cases from `came` up to `left`."""
    apart = np.empty(count)
    for stay, member in enumerate(cases):
        first, last = max(came[stay], start), min(left[stay], start + count, len(found))
        if first < last:
            measure(columns[:, member].copy(), columns, first, formula, apart[: last - first])
            for case in range(first, last):
                if case != member and (found[case] < 0 or apart[case - first] < away[case]):
                    found[case], away[case] = member, apart[case - first]
