"""Stop rules: which step to keep. They see the reference set only."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.errors import InputError

Stop = str | int | float
"""A rule's name, a number of cases to keep, or a share of them."""

_RULES = ("one_se", "best", "loss")
_ROUNDING = 1e-12


@dataclass(frozen=True)
class StopChoice:
    step: int
    band: tuple[float, float] | None = None
    """The range of the measure that counts as good as the best."""


def require_stop(stop: object) -> None:
    is_count = isinstance(stop, Integral) and not isinstance(stop, bool) and int(stop) >= 1
    is_share = isinstance(stop, Real) and 0 < float(stop) < 1
    if not (is_count or is_share or (isinstance(stop, str) and stop in _RULES)):
        raise InputError(
            f"Unknown stop rule {stop!r}. Choose from {', '.join(_RULES)}, a number of cases to keep, "
            "or a share between 0 and 1."
        )


def is_fair_trade(plain: Floats, weighted: Floats, first: int, references: int, noise: float) -> Mask:
    """The steps that keep the plain accuracy of step `first`, or give some up for a real weighted gain."""
    slack = np.sqrt(max(plain[first] * (1 - plain[first]), 0) / references)
    return (plain >= plain[first] - slack - _ROUNDING) | (weighted > weighted[first] + 2 * noise)


def choose(
    stop: Stop, allowed: Mask, accuracy: Floats, loss: Floats, sizes: Ints, references: int
) -> StopChoice:
    """The last allowed step that satisfies the rule."""
    steps, band = np.flatnonzero(allowed), None
    if not isinstance(stop, str):
        target = stop if isinstance(stop, Integral) else max(1, round(stop * sizes[0]))
        good = sizes[steps] >= min(target, sizes[steps[0]])
    elif stop == "loss":
        good = loss[steps] <= loss[steps].min() + _ROUNDING * max(1, loss[steps].min())
    else:
        best = min(float(accuracy[steps].max()), 1.0)
        slack = np.sqrt(best * (1 - best) / references) if stop == "one_se" and best < 1 - _ROUNDING else 0.0
        good, band = accuracy[steps] >= best - slack - _ROUNDING, (best - float(slack), best)
    return StopChoice(int(steps[good][-1]), band)
