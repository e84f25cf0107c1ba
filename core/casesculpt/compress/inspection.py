"""Why a case stays or goes, and why a situation gets its prediction."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.compress.examining import Examiner
from casesculpt.compress.runs import Run
from casesculpt.compress.trace import Trace
from casesculpt.work import checkpoint

_NEGLIGIBLE = 1e-9
_HISTORY_POINTS = 40


@dataclass(frozen=True, eq=False)
class Worth:
    """One case at one step. The arrays run over the run's reference cases."""

    row: int
    step: int
    influence: Floats
    weights: Floats
    sway: Floats
    """The influence, less what any deletion at all would do through the raw energy's 1/n."""
    truth: Ints
    with_it: Ints
    without_it: Ints

    @classmethod
    def of(cls, run: Run, step: int, row: int, examiner: Examiner | None = None) -> Self:
        scoring = run.trace.at(step).problem.scoring
        found = (examiner or Examiner(run.trace)).consequences(step, int(run.case_of[row]))
        sway = np.where(found.moves_scores & (np.abs(found.influence) > _NEGLIGIBLE), found.influence, 0)
        return cls(
            row, step, found.influence, scoring.weights, sway, scoring.y, found.with_it, found.without_it
        )

    @property
    def competence(self) -> float:
        return float((self.influence * self.weights).sum())

    @property
    def helped(self) -> int:
        return int((self.sway > 0).sum())

    @property
    def harmed(self) -> int:
        return int((self.sway < 0).sum())

    @property
    def flips(self) -> Ints:
        """The reference cases that would be predicted differently without it."""
        return np.flatnonzero(self.with_it != self.without_it)

    @property
    def broken(self) -> int:
        return int(((self.with_it == self.truth) & (self.without_it != self.truth)).sum())

    @property
    def mended(self) -> int:
        return int(((self.with_it != self.truth) & (self.without_it == self.truth)).sum())

    @property
    def kind(self) -> str:
        """ "redundant", "harmful", "useful" or "neutral"."""
        if not self.helped and not self.harmed:
            return "redundant"
        net = (self.sway * self.weights).sum()
        return "neutral" if abs(net) <= _NEGLIGIBLE else "harmful" if net < 0 else "useful"


def history(trace: Trace, case: int) -> tuple[Ints, Floats]:
    """Steps, and a case's competence at each; evenly spaced ones if each must be worked out again."""
    gone = trace.deletion_steps()[case]
    last = gone - 1 if gone > 0 else trace.steps
    remembered = 0 in trace.competences and last in trace.competences
    count = min(last + 1, 300 if remembered or trace.steps <= 300 else _HISTORY_POINTS)
    steps, values = np.unique(np.linspace(0, last, count).round().astype(int)), []
    examiner = Examiner(trace)
    for step in steps:
        checkpoint()
        if step in trace.competences:
            values.append(examiner.competence(step)[case])
        elif trace.alive(step)[case]:
            values.append(examiner.consequences(step, case).influence @ trace.weights(step))
        else:
            values.append(np.nan)
    return steps, np.array(values)


def influence_matrix(run: Run, step: int, rows: Ints) -> Floats:
    """(these cases, reference cases)."""
    examiner, matrix = Examiner(run.trace), np.empty((len(rows), len(run.references)))
    for place, row in enumerate(rows):
        checkpoint("Working out influences", place / len(rows))
        matrix[place] = examiner.consequences(step, int(run.case_of[row])).influence
    return matrix


@dataclass(frozen=True, eq=False)
class Verdict:
    """The reverse question: each class's energy for one situation, and which cases push it which way.

    `push[i]` is how much case `rows[i]` widens the lead of class `toward` over its nearest rival.
    """

    energies: Floats
    predicted: int
    toward: int
    gap: float
    rows: Ints
    push: Floats

    @classmethod
    def at(cls, run: Run, step: int, situation: Floats, row: int | None = None) -> Self:
        """With a `row`, the situation is that row's, and pushes are toward its true class."""
        base = run.trace.at(step)
        problem, alive = base.problem, base.alive
        case = np.array([-1 if row is None else run.case_of[row]])
        state = problem.predictor.state(situation[None], problem.own_rows(case), alive)
        predicted = int(state.predictions()[0])
        toward = predicted if row is None else int(run.labels(step)[row])
        toward = toward if toward < problem.cases.n_classes else predicted
        target = replace(problem.target, y=np.array([toward]))
        scoring = replace(
            problem.scoring, target=target, weights=np.ones(1), scaled=True, needs_gap_change=True
        )
        energies, gap = state.energies()[0], float(state.gaps(state.scores(), scoring)[0])
        push = problem.predictor.appraiser_type(state, scoring).gap_change[alive]
        return cls(
            energies, predicted, toward, gap, run.train[alive], np.where(np.abs(push) > 1e-12, push, 0)
        )


def suspects(run: Run, step: int = 0) -> tuple[Ints, Floats, Ints]:
    """Row ids from the most suspect label down, their suspicion, and the class that each looks like.

    Every case of CB0 takes part, with the labels that it has at `step`.
    """
    suspicion, likelier = run.trace.at(step).problem.suspicion
    order = np.argsort(-suspicion, kind="stable")
    return run.train[order], suspicion[order], likelier[order]
