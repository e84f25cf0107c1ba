"""How far the test rows' accuracy changed, and how sure that is."""

from typing import NamedTuple, Self

import numpy as np

from casesculpt.arrays import Ints, Mask

_CONFIDENCE = 0.95
_A_LOSS_THAT_MATTERS = 0.05


class Change(NamedTuple):
    """Shares. `units` counts what is independent: groups of rows, or else rows."""

    estimate: float
    low: float
    high: float
    units: int

    @classmethod
    def between(cls, before: Mask, after: Mask, groups: Ints | None = None) -> Self:
        """Bonett and Price's paired interval, with each group as one unit.

        Two made-up units, one gained and one lost, keep it honest when few rows changed.
        """
        from scipy.special import stdtrit

        unit = np.arange(len(after)) if groups is None else np.unique(groups, return_inverse=True)[1]
        gains, sizes = np.bincount(unit, after.astype(float) - before), np.bincount(unit)
        units, typical, estimate = len(sizes), sizes.mean(), gains.sum() / sizes.sum()
        gains, sizes = np.r_[gains, typical, -typical], np.r_[sizes, typical, typical]
        centre = gains.sum() / sizes.sum()
        error = np.sqrt(((gains - centre * sizes) ** 2).sum()) / sizes.sum()
        reach = stdtrit(max(units - 1, 1), (1 + _CONFIDENCE) / 2) * error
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
