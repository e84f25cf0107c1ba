"""How far the test rows' accuracy or error changed, and how sure that is."""

from typing import NamedTuple, Self

import numpy as np

from casesculpt.arrays import Array, Ints

_CONFIDENCE = 0.95
_A_LOSS_THAT_MATTERS, _A_RISE_THAT_MATTERS, _NO_CHANGE = 0.05, 0.15, 1e-4


class Change(NamedTuple):
    """Shares. `units` counts what is independent: groups of rows, or else rows."""

    estimate: float
    low: float
    high: float
    units: int

    @classmethod
    def between(cls, before: Array, after: Array, groups: Ints | None = None) -> Self:
        """Bonett and Price's paired interval, with each group as one unit.

        Two made-up units, one gained and one lost, keep it honest when few rows changed.
        """
        unit = _units(after, groups)
        gains, sizes = np.bincount(unit, after.astype(float) - before), np.bincount(unit)
        units, typical, estimate = len(sizes), sizes.mean(), gains.sum() / sizes.sum()
        gains, sizes = np.r_[gains, typical, -typical], np.r_[sizes, typical, typical]
        centre = gains.sum() / sizes.sum()
        error = np.sqrt(((gains - centre * sizes) ** 2).sum()) / sizes.sum()
        reach = _errors_to_be_sure(units) * error
        low, high = min(centre - reach, estimate), max(centre + reach, estimate)
        return cls(float(estimate), float(max(low, -1)), float(min(high, 1)), units)

    @property
    def within_noise(self) -> bool:
        return self.low <= 0 <= self.high

    @property
    def verdict(self) -> str:
        if not self.within_noise:
            return "a real gain" if self.low > 0 else "a real loss"
        return "too few test rows to tell" if self.low < -_A_LOSS_THAT_MATTERS else "within noise"

    @property
    def text(self) -> str:
        digits = int(self.high - self.low < 0.05 or min(abs(self.low), abs(self.high)) < 0.005)
        estimate, low, high = (f"{100 * share:+.{digits}f}".replace("-", "−") for share in self[:3])
        points = "point" if estimate[1:] == "1" else "points"
        return f"{estimate if self.estimate else 0} {points}, likely {low} to {high}"


class ErrorChange(Change):
    """The rise in the root of the mean squared error, as a share of what it was. Below zero is a gain."""

    @classmethod
    def between(cls, before: Array, after: Array, groups: Ints | None = None) -> Self:
        """From merits. The interval is the delta method's for the logarithm of the ratio, paired by unit."""
        unit = _units(after, groups)
        first, last = np.bincount(unit, -before), np.bincount(unit, -after)
        if not (first.any() and last.any()):  # A share of no error at all is endless.
            estimate = np.inf if last.any() else -1.0 * first.any()
            return cls(float(estimate), float(estimate), float(estimate), len(first))
        error = np.linalg.norm(last / last.sum() - first / first.sum()) if len(first) > 1 else np.inf
        reach = _errors_to_be_sure(len(first)) * error * np.sqrt(len(first) / max(len(first) - 1, 1))
        ratio = np.log(last.sum() / first.sum())
        estimate, low, high = np.expm1(np.array([ratio, ratio - reach, ratio + reach]) / 2).tolist()
        return cls(estimate, low, high, len(first))

    @property
    def within_noise(self) -> bool:
        """Where one row makes nearly all of both errors, the interval is too narrow to mean anything."""
        return self.low <= _NO_CHANGE and self.high >= -_NO_CHANGE

    @property
    def verdict(self) -> str:
        if not self.within_noise:
            return "a real gain" if self.high < 0 else "a real loss"
        return "too few test rows to tell" if self.high > _A_RISE_THAT_MATTERS else "within noise"


def _units(merits: Array, groups: Ints | None) -> Ints:
    return np.arange(len(merits)) if groups is None else np.unique(groups, return_inverse=True)[1]


def _errors_to_be_sure(units: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(max(units - 1, 1), (1 + _CONFIDENCE) / 2))
