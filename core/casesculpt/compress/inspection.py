"""Why a case stays or goes, and why a situation gets its prediction."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.compress.case_base import CaseBase
from casesculpt.compress.examining import Examiner
from casesculpt.compress.problem import Problem
from casesculpt.compress.runs import Run
from casesculpt.compress.trace import Trace
from casesculpt.predictors.base import State
from casesculpt.predictors.local import LocalState
from casesculpt.predictors.scoring import Scoring
from casesculpt.words import NEXT_TO_NOTHING
from casesculpt.work import checkpoint

_NEGLIGIBLE = 1e-9
_HISTORY_POINTS = 40
_NOTICED, _SHARE_OF_THE_STRONGEST = 0.02, 0.1
_NEAREST_FOR_OTHERS = 5


@dataclass(frozen=True, eq=False)
class Worth:
    """One case at one step. The arrays run over the run's reference cases."""

    row: int
    step: int
    influence: Floats
    weights: Floats
    unit: float
    """See `Examiner.unit`."""
    moves_scores: Mask
    """Elsewhere the influence is only what any deletion at all would do, through the raw energy's 1/n."""
    truth: Array
    with_it: Array
    without_it: Array
    references: Ints

    @classmethod
    def of(cls, run: Run, step: int, row: int, examiner: Examiner | None = None) -> Self:
        scoring, examiner = run.trace.at(step).problem.scoring, examiner or Examiner(run.trace)
        influence, moves_scores, *answers = examiner.consequences(step, int(run.case_of[row]))
        unit, (with_it, without_it) = examiner.unit(step), answers
        return cls(
            row,
            step,
            influence,
            scoring.weights,
            unit,
            moves_scores,
            scoring.y,
            with_it,
            without_it,
            run.references,
        )

    @cached_property
    def competence(self) -> float:
        return float((self.influence * self.weights).sum())

    @cached_property
    def parts(self) -> Floats:
        """The influences in predictions. They add up to the `total`."""
        return self.influence * self.weights * self.unit

    @property
    def total(self) -> float:
        return self.competence * self.unit

    @cached_property
    def sway(self) -> Floats:
        """The parts that are large enough to speak of, and zero for the rest."""
        sizes = np.abs(self.parts) * self.moves_scores
        is_noticed = sizes >= min(_NOTICED, _SHARE_OF_THE_STRONGEST * sizes.max())
        has_any = sizes.sum() >= NEXT_TO_NOTHING
        is_flipped = self._is_flipped & (sizes > _NEGLIGIBLE)
        return np.where((is_noticed & has_any) | is_flipped, self.parts, 0)

    @cached_property
    def swayed(self) -> Ints:
        """Their places, from the one that does most to decide its competence."""
        places = np.flatnonzero(self.sway)
        return places[np.argsort(self.sway[places] * (-1 if self.total > 0 else 1), kind="stable")]

    @cached_property
    def _is_flipped(self) -> Mask:
        """A number moves, but never flips."""
        return (self.with_it != self.without_it) & (self.truth.dtype.kind != "f")

    @cached_property
    def pulls(self) -> Floats:
        """For numbers: how much higher each prediction that it sways is with it than without."""
        return np.where(self.sway != 0, self.with_it - self.without_it, 0)

    @cached_property
    def helped(self) -> int:
        return int((self.sway > 0).sum())

    @cached_property
    def harmed(self) -> int:
        return int((self.sway < 0).sum())

    @cached_property
    def flips(self) -> Ints:
        """The reference cases that would be predicted differently without it."""
        return np.flatnonzero(self._is_flipped)

    @property
    def broken(self) -> int:
        return int(((self.with_it == self.truth) & (self.without_it != self.truth)).sum())

    @property
    def mended(self) -> int:
        return int(((self.with_it != self.truth) & (self.without_it == self.truth)).sum())

    @cached_property
    def kind(self) -> str:
        """ "redundant", "neutral", or by the sign of its bar, "harmful" or "useful"."""
        if not self.sway.any():
            return "redundant"
        if abs(self.total) < NEXT_TO_NOTHING or not (self.harmed if self.total < 0 else self.helped):
            return "neutral"
        return "harmful" if self.total < 0 else "useful"


def history(trace: Trace, case: int) -> tuple[Ints, Floats]:
    """Steps, and a case's competence at each, in predictions; a few if each must be worked out again."""
    gone = trace.deletion_steps()[case]
    last = gone - 1 if gone > 0 else trace.steps
    remembered = 0 in trace.competences and last in trace.competences and trace.problem.scoring.scaled
    count = min(last + 1, 300 if remembered or trace.steps <= 300 else _HISTORY_POINTS)
    steps, values = np.unique(np.linspace(0, last, count).round().astype(int)), []
    examiner = Examiner(trace)
    for step in steps:
        checkpoint()
        if step in trace.competences:
            competence = examiner.competence(step)[case]
        elif trace.alive(step)[case]:
            competence = examiner.consequences(step, case).influence @ trace.weights(step)
        else:
            competence = np.nan
        values.append(competence * examiner.unit(step))
    return steps, np.array(values)


def influence_matrix(run: Run, step: int, rows: Ints) -> Floats:
    """(these cases, reference cases)."""
    examiner, matrix = Examiner(run.trace), np.empty((len(rows), len(run.references)))
    for place, row in enumerate(rows):
        checkpoint("Working out influences", place / len(rows))
        matrix[place] = examiner.consequences(step, int(run.case_of[row])).influence
    return matrix


class Ballot(NamedTuple):
    """How one situation is judged. The gap and the loss are the recipe's, for the outcome `toward`.

    For numbers there are no energies, shares or rival.
    """

    energies: Floats
    shares: Floats
    predicted: Any
    toward: Any
    rival: int
    gap: float
    loss: float

    @classmethod
    def of(cls, state: State, scoring: Scoring) -> Self:
        """Both are about the one situation."""
        toward, scores, target = scoring.y.item(), state.scores(), state.cases.target
        gap, predicted = state.gaps(scores, scoring), state.predictions().item()
        judged = gap.item(), scoring.losses(gap).item()
        if not len(target.labels):
            return cls(np.empty(0), np.empty(0), predicted, toward, -1, *judged)
        rival = target.answers(np.where(np.arange(scores.shape[1]) == toward, np.inf, scores))
        return cls(state.energies()[0], state.probabilities()[0], predicted, toward, int(rival[0]), *judged)


def _state(base: CaseBase, situation: Floats, case: int) -> State:
    """A state's own way of leaving a row out need not mind what all classes' energies share."""
    own = base.problem.own_rows(np.array([case]))
    if base.predictor.local:
        return base.predictor.state(situation[None], own, base.alive)
    return base.predictor.state(situation[None], alive=base.alive & (np.arange(len(base.alive)) != own))


def _scoring_for(problem: Problem, toward: Any) -> Scoring:
    return replace(problem.scoring, target=replace(problem.target, y=np.array([toward])), weights=np.ones(1))


def with_and_without(run: Run, worth: Worth, place: int) -> tuple[Ballot, Ballot]:
    """How the reference case at this place is judged with the case, and without it."""
    base = run.trace.at(worth.step)
    problem, reference = base.problem, base.problem.references[place]
    state, scoring = _state(base, problem.X[reference], reference), _scoring_for(problem, worth.truth[place])
    rest = state.alive & (run.train != worth.row)
    return Ballot.of(state, scoring), Ballot.of(state.at(rest), scoring)


@dataclass(frozen=True, eq=False)
class Verdict:
    """The reverse question: how one situation is judged, and by which cases.

    Where the nearest cases vote, `rows` are the voters, nearest first, and `push` is each one's share of
    the vote: positive for the class `ballot.toward`. Otherwise it is how much each case widens that
    class's lead, as a share of a clear lead, and the nearest cases are listed even if they do nothing.
    """

    ballot: Ballot
    rows: Ints
    push: Floats
    is_vote: bool

    @classmethod
    def at(cls, run: Run, step: int, situation: Floats, row: int | None = None) -> Self:
        """With a `row`, the situation is that row's, and pushes are toward its true class."""
        base = run.trace.at(step)
        problem, cases = base.problem, base.problem.cases
        state = _state(base, situation, -1 if row is None else run.case_of[row])
        predicted = state.predictions().item()
        toward = predicted if row is None else run.labels(step).item(row)
        is_known = toward == toward if problem.is_numeric else 0 <= toward < cases.n_classes
        scoring = _scoring_for(problem, toward if is_known else predicted)
        ballot = Ballot.of(state, scoring)
        if isinstance(state, LocalState):
            voters, shares = state.votes_for(0)
            is_for = problem.is_numeric | (cases.y[voters] == ballot.toward)
            return cls(ballot, run.train[voters], np.where(is_for, shares, -shares), True)
        scoring = replace(scoring, scaled=True, needs_gap_change=True)
        push = problem.predictor.appraiser_type(state, scoring).gap_change / problem.clear_gap
        others = np.flatnonzero(state.alive)
        others = others[cases.distance(situation[None], cases.X[others])[0].argsort(kind="stable")]
        push = np.where(np.abs(push[others]) > 1e-12, push[others], 0)
        listed = np.flatnonzero((push != 0) | (np.arange(len(others)) < _NEAREST_FOR_OTHERS))
        listed = listed[np.argsort(-np.abs(push[listed]), kind="stable")]
        return cls(ballot, run.train[others[listed]], push[listed], False)
