"""Stop rules: which step to keep. They see the training rows only."""

from collections.abc import Callable
from functools import partial
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Ints, Mask
from casesculpt.compress.checking import Check, Folds
from casesculpt.compress.recipes import Recipe
from casesculpt.compress.trace import Measures, Trace
from casesculpt.data.target import Target
from casesculpt.errors import InputError

Stop = str | int | float
"""A rule's name, a number of cases to keep, or a share of them."""
_ROUNDING, _A_POINT = 1e-12, 0.01
_ERRORS_FROM_THE_BEST, _BALANCED_SLACK = 1.5, 7 * _A_POINT
_PRICE_OF_SIZE = 0.5  # in points of accuracy, for each per cent of the cases
_ERROR_SLACK, _MOST_RISE = 0.02, 0.05
WITH_FOLDS = ("checked", "guarded")


class StopChoice(NamedTuple):
    step: int
    band: tuple[float, float] | None = None
    """The range of the measure that counts as good as the best."""


class Evidence(NamedTuple):
    """What a rule chooses by. It must pick one of `steps`. `tolerance` is a share, not points."""

    trace: Trace
    steps: Ints
    folds: Folds
    tolerance: float | None = None

    def down_to(self, check: Check, is_fine: Mask) -> Ints:
        """The steps that keep at least the smallest share that is fine, or else the first step."""
        sizes, share = self.trace.sizes, check.shares[np.flatnonzero(is_fine)[-1]]
        return self.steps[sizes[self.steps] >= min(round(share * sizes[0]), sizes[self.steps[0]])]


def _near_the_best(evidence: Evidence, errors: float) -> StopChoice:
    accuracy = evidence.trace.accuracy[evidence.steps]
    best, slack = min(float(accuracy.max()), 1.0), 0.0
    if best < 1 - _ROUNDING:
        slack = errors * float(np.sqrt(best * (1 - best) / len(evidence.trace.reference_rows)))
    return StopChoice(int(evidence.steps[accuracy >= best - slack - _ROUNDING][-1]), (best - slack, best))


def _checked(evidence: Evidence) -> StopChoice:
    """Plain accuracy would hardly notice a rare class being given up, so the balanced one has a veto."""
    if (check := evidence.folds.check()) is None:
        return _near_the_best(evidence, errors=0)
    accuracy, tolerance = check.smooth(check.accuracy), evidence.tolerance
    best = float(accuracy.max())
    if tolerance is None:
        floor = best - max(2 * _A_POINT, _ERRORS_FROM_THE_BEST * float(check.noise(best)))
        evidence = evidence._replace(steps=_before_a_fall(evidence.trace, evidence.steps))
    else:
        floor = accuracy[0] - tolerance
    slack = np.maximum(2 * check.balanced_error, max(2 * (tolerance or 0), _BALANCED_SLACK))
    is_fine = (accuracy >= floor - _ROUNDING) & (check.smooth(check.balanced) >= check.balanced[0] - slack)
    is_fine[0] = True
    if tolerance is None:  # The last few cases are too cheap to give accuracy for.
        is_fine[1 + np.where(is_fine, accuracy - _PRICE_OF_SIZE * check.shares, -np.inf).argmax() :] = False
    return StopChoice(int(evidence.down_to(check, is_fine)[-1]), (float(floor), best))


def _before_a_fall(trace: Trace, steps: Ints) -> Ints:
    """The run may collapse where its folds did not. The fewer the rows, the less the folds can vouch for."""
    plain, slack = trace.plain_accuracy[steps], _A_POINT * min(4, len(trace.reference_rows) / 40)
    return steps[plain >= np.maximum.accumulate(plain) - slack - _ROUNDING]


def _guarded(evidence: Evidence) -> StopChoice:
    """Near the best, but with no real loss out of fold."""
    # Without the doubted cases the reference set flatters the run more, so less of it may be given up.
    errors = 1 if evidence.trace.problem.recipe.most_doubt is None else 0.5
    choice, check = _near_the_best(evidence, errors), evidence.folds.check()
    if check is None:
        return choice
    is_fine = check.accuracy[0] - check.accuracy <= np.maximum(2 * check.error, _A_POINT) + _ROUNDING
    return StopChoice(min(choice.step, int(evidence.down_to(check, is_fine)[-1])))


def _lowest_loss(evidence: Evidence) -> StopChoice:
    loss = evidence.trace.loss[evidence.steps]
    return StopChoice(int(evidence.steps[loss <= loss.min() + _ROUNDING * max(1, loss.min())][-1]))


RULES: dict[str, Callable[[Evidence], StopChoice]] = {
    "checked": _checked,
    "guarded": _guarded,
    "one_se": partial(_near_the_best, errors=1),
    "best": partial(_near_the_best, errors=0),
    "loss": _lowest_loss,
}


def _checked_error(evidence: Evidence) -> StopChoice:
    """Measured from the lowest error rather than that of all cases, which wild outcomes would raise."""
    if (check := evidence.folds.check()) is None:
        return _lowest_loss(evidence)
    merit, slack = check.smooth(check.accuracy), evidence.tolerance
    best = float(merit.max())
    floor = best * (1 + (_ERROR_SLACK if slack is None else slack)) ** 2
    is_fine = merit >= floor + _ROUNDING * check.commonest
    if slack is None:  # Where a few rows make most of the error, the folds can vouch for less.
        is_fine &= (
            merit - check.smooth(check.error)
            >= merit[0] * (1 + _MOST_RISE) ** 2 + _ROUNDING * check.commonest
        )
        is_fine[0] = True
    return StopChoice(int(evidence.down_to(check, is_fine)[-1]), (floor, best))


def _near_the_lowest_error(evidence: Evidence, errors: float) -> StopChoice:
    """A mean of n squared errors has a standard error of about √(2 / n) of itself."""
    trace, steps = evidence.trace, evidence.steps
    rise = 1 + errors * np.sqrt(2 / len(trace.reference_rows))
    step, best = (
        steps[trace.loss[steps] <= trace.loss[steps].min() * rise + _ROUNDING][-1],
        trace.accuracy[steps].max(),
    )
    return StopChoice(int(step), (float(best * rise), float(best)))


_FOR_NUMBERS: dict[str, Callable[[Evidence], StopChoice]] = {
    "checked": _checked_error,
    "guarded": lambda evidence: StopChoice(
        min(_checked_error(evidence).step, _near_the_lowest_error(evidence, 1).step)
    ),
    "one_se": partial(_near_the_lowest_error, errors=1),
    "best": partial(_near_the_lowest_error, errors=0),
}


def rule_for(recipe: Recipe, stop: Stop | None, tolerance: float | None) -> Stop:
    """The rule in force. A tolerance is judged out of fold, whatever the recipe's own rule."""
    if tolerance is None:
        require_stop(stop := recipe.stop if stop is None else stop)
        return stop
    if not isinstance(tolerance, Real) or not 0 <= tolerance <= 100:
        raise InputError(
            f"The tolerance must be from 0 to 100 points of accuracy or per cent of error, not {tolerance!r}."
        )
    if stop not in (None, *WITH_FOLDS):
        raise InputError(f"The tolerance and the stop rule {stop!r} would each pick a step. Give only one.")
    return "checked"


def require_stop(stop: object) -> None:
    is_count = isinstance(stop, Integral) and not isinstance(stop, bool) and int(stop) >= 1
    is_share = isinstance(stop, Real) and 0 < float(stop) < 1
    if not (is_count or is_share or (isinstance(stop, str) and stop in RULES)):
        raise InputError(
            f"Unknown stop rule {stop!r}. Choose from {', '.join(RULES)}, a number of cases to keep, "
            "or a share between 0 and 1."
        )


def choose(trace: Trace, stop: Stop | None, folds: Folds, tolerance: float | None = None) -> StopChoice:
    """The last step that satisfies the rule. It is never empty, and never before the last change by hand."""
    first = max(each.start for each in trace.segments if each.is_step or each.edit is None)
    problem, sizes = trace.segments[-1].base.problem, trace.sizes
    stop = rule_for(problem.recipe, stop, tolerance)
    allowed = (sizes > 0) & (np.arange(len(sizes)) >= first)
    if problem.recipe.keeps_classes:
        allowed[_first_loss_of_a_class(trace, problem.cases.target, first) :] = False
    if problem.recipe.guards_accuracy:
        allowed &= sizes >= min(problem.predictor.fewest_cases(), sizes[first])
        if isinstance(stop, str) and stop != "checked":
            is_fair = _is_fair_trade(trace.measures, first, len(problem.references), problem.accuracy_noise)
            allowed &= is_fair[: len(sizes)]
    steps = np.flatnonzero(allowed)
    if isinstance(stop, str):
        rule = _FOR_NUMBERS.get(stop, RULES[stop]) if problem.is_numeric else RULES[stop]
        return rule(Evidence(trace, steps, folds, tolerance and tolerance / 100))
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
