"""Stop rules: which step to keep. They see the training rows only."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.compress.trace import Measures, Trace
from casesculpt.data.split import fold_numbers
from casesculpt.data.target import Target
from casesculpt.errors import InputError

Stop = str | int | float
"""A rule's name, a number of cases to keep, or a share of them."""
_ROUNDING = 1e-12


class StopChoice(NamedTuple):
    step: int
    band: tuple[float, float] | None = None
    """The range of the measure that counts as good as the best."""


class Fold(NamedTuple):
    """The whole job done again without some training rows; and those rows, in that job's own space."""

    trace: Trace
    X: Floats
    target: Target


@dataclass(frozen=True, eq=False)
class Folds:
    """`without` repeats the job, given the training rows to hold out. `kin` stay in one fold."""

    without: Callable[[Mask], Fold]
    strata: Ints
    kin: Ints | None
    seed: int
    _done: dict[tuple[int, int], Fold] = field(default_factory=dict)

    def fold(self, number: int, of: int) -> Fold:
        if (number, of) not in self._done:
            self._done[number, of] = self.without(
                fold_numbers(self.strata, of, self.seed, self.kin) == number
            )
        return self._done[number, of]


class Evidence(NamedTuple):
    """What a rule chooses by. It must pick one of `steps`."""

    trace: Trace
    steps: Ints
    folds: Folds


def _near_the_best(evidence: Evidence, errors: int) -> StopChoice:
    accuracy = evidence.trace.accuracy[evidence.steps]
    best, slack = min(float(accuracy.max()), 1.0), 0.0
    if best < 1 - _ROUNDING:
        slack = errors * float(np.sqrt(best * (1 - best) / len(evidence.trace.reference_rows)))
    return StopChoice(int(evidence.steps[accuracy >= best - slack - _ROUNDING][-1]), (best - slack, best))


def _lowest_loss(evidence: Evidence) -> StopChoice:
    loss = evidence.trace.loss[evidence.steps]
    return StopChoice(int(evidence.steps[loss <= loss.min() + _ROUNDING * max(1, loss.min())][-1]))


RULES: dict[str, Callable[[Evidence], StopChoice]] = {
    "one_se": partial(_near_the_best, errors=1),
    "best": partial(_near_the_best, errors=0),
    "loss": _lowest_loss,
}


def require_stop(stop: object) -> None:
    is_count = isinstance(stop, Integral) and not isinstance(stop, bool) and int(stop) >= 1
    is_share = isinstance(stop, Real) and 0 < float(stop) < 1
    if not (is_count or is_share or (isinstance(stop, str) and stop in RULES)):
        raise InputError(
            f"Unknown stop rule {stop!r}. Choose from {', '.join(RULES)}, a number of cases to keep, "
            "or a share between 0 and 1."
        )


def choose(trace: Trace, stop: Stop | None, folds: Folds) -> StopChoice:
    """The last step that satisfies the rule. It is never empty, and never before the last change by hand."""
    first = max(each.start for each in trace.segments if each.is_step or each.edit is None)
    problem, sizes = trace.segments[-1].base.problem, trace.sizes
    require_stop(stop := problem.recipe.stop if stop is None else stop)
    allowed = (sizes > 0) & (np.arange(len(sizes)) >= first)
    if problem.recipe.keeps_classes:
        allowed[_first_loss_of_a_class(trace, problem.cases.target, first) :] = False
    if problem.recipe.guards_accuracy:
        allowed &= sizes >= min(problem.predictor.fewest_cases(), sizes[first])
        if isinstance(stop, str):
            is_fair = _is_fair_trade(trace.measures, first, len(problem.references), problem.accuracy_noise)
            allowed &= is_fair[: len(sizes)]
    steps = np.flatnonzero(allowed)
    if isinstance(stop, str):
        return RULES[stop](Evidence(trace, steps, folds))
    wanted = stop if isinstance(stop, Integral) else max(1, round(stop * sizes[0]))
    return StopChoice(int(steps[sizes[steps] >= min(wanted, sizes[steps[0]])][-1]))


def _first_loss_of_a_class(trace: Trace, target: Target, first: int) -> int:
    """The first step after `first` that lacks one of its strata, or else the step beyond the last."""
    left, later = np.bincount(target.strata[trace.alive(first)]), target.strata[trace.events[first:]]
    emptied = np.flatnonzero((left == np.bincount(later, minlength=len(left))) & (left > 0))
    return first + 1 + min((np.flatnonzero(later == each)[-1] for each in emptied), default=len(later))


def _is_fair_trade(measures: Measures, first: int, references: int, noise: float) -> Mask:
    """The steps that keep the plain accuracy of step `first`, or give some up for a real weighted gain."""
    plain, weighted = measures.plain_accuracy, measures.accuracy
    slack = np.sqrt(max(plain[first] * (1 - plain[first]), 0) / references)
    return (plain >= plain[first] - slack - _ROUNDING) | (weighted > weighted[first] + 2 * noise)
