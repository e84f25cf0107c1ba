"""The numbers behind a scene of Compress: who is there at one step, and how each fares."""

from collections import OrderedDict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.compress.case_base import Follower
from casesculpt.compress.evaluation import Evaluation
from casesculpt.compress.examining import Examiner
from casesculpt.compress.inspection import Verdict, Worth
from casesculpt.compress.ranking import NO_CASE
from casesculpt.compress.runs import Run
from casesculpt.maps.decision import agreement, agreement_rows
from casesculpt.maps.projection import Projection
from casesculpt.scenes.naming import Naming
from casesculpt.scenes.neighbourhood import Neighbours, SideBySide
from casesculpt.scenes.pulls import NumberRole
from casesculpt.scenes.roles import Role
from casesculpt.scenes.selection import Selection
from casesculpt.scenes.working import NumberWorking, Working

_ROWS_CACHED = 2_000_000


@dataclass(frozen=True, eq=False)
class Frame:
    """Arrays run over row ids."""

    step: int
    y: Array
    looks: Ints
    """For the marks."""
    alive: Mask
    pinned: Mask
    competence: Floats
    unit: float
    """What turns a competence into predictions."""
    ranked: Ints
    """The kept rows, the next to go first; then the doubted, and then from the least competent up."""
    predicted: Array
    """For reference and test rows; for the rest, the target's `unknown`."""
    next_row: int | None
    doubted: Mask
    """The cases that go first, since their labels may be wrong."""
    evaluation: Evaluation
    agreement: float

    @cached_property
    def wrong(self) -> Mask:
        """For classes."""
        return (self.predicted >= 0) & (self.predicted != self.y) & (self.y.dtype.kind != "f")

    @property
    def lost_classes(self) -> Ints:
        return np.flatnonzero((self.evaluation.cases > 0) & (self.evaluation.kept == 0))


class Frames:
    """Works out the frames of one run in one view, and remembers them. For one thread at a time."""

    def __init__(self, run: Run, projection: Projection, is_discreet: bool = False) -> None:
        self.run, self.projection = run, projection
        self._examiner, self.neighbours = Examiner(run.trace), Neighbours(run)
        self.naming = Naming(run.sources, run.target, run.space, run.train, is_discreet)
        _ = self.naming.ranking, self.naming.spread  # Here, rather than when a view first paints.
        self._looks = self.naming.looks(run.target.y)
        self._judged = agreement_rows(run.test, run.train)
        self._asked = run.split.test if len(run.test) else np.r_[run.split.test, self._judged]
        self._judged_at = pd.Index(self._asked).get_indexer(self._judged)
        on_map = projection.cases_at(projection.xy[self._judged])
        self._follower = Follower(np.vstack([run.X[self._asked], on_map]))
        self._frames: OrderedDict[int, Frame] = OrderedDict()
        self._worths: dict[tuple[int, int], Worth] = {}
        self._before = self._follower.state(run.trace.at(0)).predictions()[: len(run.split.test)]

    def frame(self, step: int) -> Frame:
        if step in self._frames:
            return self._frames[step]
        # The newest step of a growing trace does not know its next case yet.
        is_settled = step < self.run.trace.steps or self.run.trace.finished
        frame = self._work_out(step)
        if is_settled:
            self._frames[step] = frame
            if len(self._frames) > 2 + _ROWS_CACHED // len(frame.y) // 10:
                self._frames.popitem(last=False)
        return frame

    def worth(self, step: int, row: int) -> Worth:
        found = self._worths.pop((step, row), None) or Worth.of(self.run, step, row, self._examiner)
        self._worths = dict([*list(self._worths.items())[-3:], ((step, row), found)])
        return found

    def _work_out(self, step: int) -> Frame:
        run, trace = self.run, self.run.trace

        def by_row(values: np.ndarray, elsewhere: float) -> np.ndarray:
            spread = np.full(len(run.X), elsewhere, values.dtype)
            spread[run.train] = values
            return spread

        base = trace.at(step)
        alive, competence, doomed = base.alive, self._examiner.competence(step), trace.next_case(step)
        present = np.flatnonzero(alive)
        keys, doubted = competence.round(12), base.problem.doubted[~base.pinned[base.problem.doubted]]
        is_doubted = np.zeros(len(alive), bool)
        is_doubted[doubted] = True
        first = doubted[alive[doubted] & (doubted != doomed)]
        rest = present[~is_doubted[present] & (present != doomed)]
        ranked = np.concatenate([present[present == doomed], first, rest[_stably_sorting(keys[rest])]])
        asked, on_map = np.split(self._follower.state(base).predictions(), [len(self._asked)])
        predicted = np.full(len(run.X), run.target.unknown)
        predicted[run.references] = self._examiner.predictions(step)
        answers = asked[: len(run.split.test)]
        predicted[run.test] = answers[run.target.known[run.split.test]]
        return Frame(
            step=step,
            y=(y := run.labels(step)),
            looks=self._looks if run.problem.is_numeric else y,
            alive=by_row(alive, False),
            pinned=by_row(base.pinned, False),
            competence=by_row(competence, np.nan),
            unit=self._examiner.unit(step),
            ranked=run.train[ranked],
            predicted=predicted,
            next_row=None if doomed == NO_CASE else int(run.train[doomed]),
            doubted=by_row(is_doubted, False),
            evaluation=run.evaluation(step, (self._before, answers)),
            agreement=agreement(on_map, asked[self._judged_at]),
        )


def _stably_sorting(keys: Floats) -> Ints:
    """As a stable argsort. NumPy's two vectorised sorts together take a fraction of its time."""
    order = keys.argsort()
    levels = np.cumsum(np.diff(keys[order], prepend=keys[order[:1]]) != 0)
    return np.sort(levels << 32 | order) & 0xFFFFFFFF


@dataclass(frozen=True, eq=False)
class Focus:
    """A deleted case has the `worth` that it had just before it went."""

    rows: frozenset[int]
    spot: tuple[float, float] | None
    row: int | None = None
    worth: Worth | None = None
    verdict: Verdict | None = None
    gone_at: int | None = None
    role: Role | None = None
    beside: SideBySide | None = None
    working: Working | None = None

    @classmethod
    def on(cls, frames: Frames, frame: Frame, selection: Selection, question: str = "worth") -> Self:
        """With no rows and no spot, the focus is on the case that goes next."""
        run, step, rows, spot = frames.run, frame.step, selection.rows, selection.spot
        if spot is not None:
            situation = frames.projection.cases_at(np.array([spot]))[0]
            return cls(rows, spot, verdict=Verdict.at(run, step, situation))
        row = min(rows) if rows else frame.next_row
        if row is None or len(rows) > 1:
            return cls(rows, spot)
        focus = cls(rows, spot, row, beside=_beside(frames, frame, row))
        if run.case_of[row] < 0 or question == "prediction":
            focus = replace(focus, verdict=Verdict.at(run, step, run.X[row], row))
        if run.case_of[row] < 0:
            return focus
        gone_at = run.trace.deletion_step(int(run.case_of[row]), step)
        worth = frames.worth(step if frame.alive[row] or gone_at is None else gone_at - 1, row)
        alive = np.zeros(len(frame.alive), bool)
        alive[run.kept(worth.step)] = True
        role = (NumberRole if run.problem.is_numeric else Role).of(
            worth, run.labels(worth.step), alive, frames.neighbours, frame.doubted[row]
        )
        kind = NumberWorking if run.problem.is_numeric else Working
        working = kind.of(run, worth, frames.projection.xy) if question == "working" else None
        return replace(focus, worth=worth, gone_at=gone_at, role=role, working=working)


def _beside(frames: Frames, frame: Frame, row: int) -> SideBySide:
    """A kept case meets its nearest, and the nearest of another class; other rows, the nearest kept."""
    neighbours, y, away = frames.neighbours, frame.y, frames.neighbours.away(row)
    others = neighbours.nearest(away, 3, frame.alive).tolist()
    is_deleted = frames.run.case_of[row] >= 0 and not frame.alive[row]
    is_numeric = frames.naming.is_numeric
    titles = [
        "stands in" if is_deleted and y[each] == y[row] and not is_numeric else "nearest" for each in others
    ]
    titles[1:] = [title.replace("nearest", "near") for title in titles[1:]]
    if frame.alive[row] and not is_numeric and (y[others[:2]] == y[row]).all():
        for rival in neighbours.nearest(away, 1, frame.alive & (y != y[row])).tolist():
            others, titles = [*others[:1], rival, *others[1:2]], [*titles[:1], "other class", *titles[1:2]]
    rows = [row, *others]
    return SideBySide(frames.naming, rows, y[rows].tolist(), ["this case", *titles])
