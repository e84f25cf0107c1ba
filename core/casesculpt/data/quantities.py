"""An outcome that is a number, such as a price."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.data.change import Change, ErrorChange
from casesculpt.data.target import Target
from casesculpt.errors import InputError
from casesculpt.words import figure, round_up

LARGEST = 1e150
"""Beyond it, a square overflows."""
_STRATA, _ROWS_A_STRATUM = 8, 8
_TAIL, _SPANS_BEYOND = 0.05, 1.5


class Extent(NamedTuple):
    """Where some outcomes lie. The fences are far outside the bulk, and the rest ignores what is beyond."""

    low_fence: float
    high_fence: float
    low: float
    high: float
    """The ends of the colour scale."""
    centre: float
    spread: float
    decimals: int | None
    """The most that any has, if they are rounded."""

    @classmethod
    def of(cls, y: Floats) -> Self:
        y = np.sort(y[~np.isnan(y)])
        if not len(y):
            return cls(0, 0, 0, 1, 0, 1, 0)
        middle = y[len(y) // 2]
        # Where most are one value, such as zero, the others tell what is usual.
        varied = y[y != middle] if 0.5 < (y == middle).mean() < 1 else y
        cut = min(math.ceil(_TAIL * len(varied)), (len(varied) - 1) // 3)
        low, high = min(varied[cut], middle), max(varied[-1 - cut], middle)
        reach = _SPANS_BEYOND * (high - low) * (1 + 1e-9)  # Rounded outcomes must not lie on a fence.
        usual = y[(y >= low - reach) & (y <= high + reach)]
        ends = usual[[len(usual) // 100, -1 - len(usual) // 100]]
        ends = (
            ends if ends[0] < ends[1] else (y[0], y[-1]) if y[0] < y[-1] else (y[0], y[0] + (abs(y[0]) or 1))
        )
        some = usual[:: 1 + len(usual) // 500]
        decimals = next((each for each in range(7) if (some.round(each) == some).all()), None)
        figures = low - reach, high + reach, *ends, usual.mean(), usual.std() or y.std() or 1
        return cls(*map(float, figures), decimals)  # type: ignore[call-arg, arg-type]


@dataclass(frozen=True, eq=False)
class Quantities(Target):
    """`y` is in the outcome's own unit, with NaN for none. A predictor's only score is its answer.

    A merit is minus the squared error. Gaps are in spreads, so that the unit never counts.
    """

    given_extent: Extent | None = None
    """That of the training rows, once they are known."""
    name: str = "outcome"

    labels: ClassVar[Array] = np.array([], str)  # type: ignore[misc]
    unknown: ClassVar = np.nan
    noun: ClassVar = "value"

    @classmethod
    def of(cls, outcomes: Array) -> Self:
        return cls(np.asarray(outcomes, float))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.y for part in parts]), name=parts[0].name)

    def numbered_like(self, other: Self) -> Self:
        return replace(other, y=self.y)

    def learnt_from(self, rows: Ints) -> tuple[Self, Self]:
        everyone = replace(self, given_extent=Extent.of(self.y[rows]))
        return everyone, everyone.take(rows)

    def favouring_the_common(self, ranks: Ints) -> Self:
        return self

    @cached_property
    def extent(self) -> Extent:
        return self.given_extent or Extent.of(self.y)

    @property
    def standard(self) -> Floats:
        """In spreads from the centre."""
        return (self.y - self.extent.centre) / self.extent.spread

    @property
    def is_far_out(self) -> Mask:
        return (self.y < self.extent.low_fence) | (self.y > self.extent.high_fence)

    @cached_property
    def known(self) -> Mask:
        return ~np.isnan(self.y)

    @cached_property
    def strata(self) -> Ints:
        """Bands of about equal counts, from the lowest up. Equal outcomes share one."""
        ordered = np.sort(self.y[self.known])
        bands = min(_STRATA, 1 + len(ordered) // _ROWS_A_STRATUM)
        twice_the_rank = sum(ordered.searchsorted(self.y, side) for side in ("left", "right"))  # type: ignore[call-overload]
        return np.where(self.known, twice_the_rank * bands // max(2 * len(ordered), 1), -1)

    @property
    def n_scores(self) -> int:
        return 1

    def fractions(self, y: Floats) -> Floats:
        """Places on the colour scale, from 0 to 1."""
        return np.clip((y - self.extent.low) / (self.extent.high - self.extent.low), 0, 1)

    @cached_property
    def ticks(self) -> Floats:
        """Round values within the colour scale. They depend on the unit, so they are only for show."""
        low, high = self.extent.low, self.extent.high
        step = round_up((high - low) / 8)
        return step * np.arange(math.floor(low / step) + 1, max(math.ceil(high / step), low // step + 2))

    def groups(self, y: Array) -> Ints:
        """The ranges between the ticks."""
        return np.where(np.isnan(y), -1, self.ticks.searchsorted(y, "right"))

    @cached_property
    def group_names(self) -> list[str]:
        ends = list(map(self.rough, self.ticks.tolist()))
        return [f"under {ends[0]}", *map(" to ".join, pairwise(ends)), f"{ends[-1]} and over"]

    @cached_property
    def group_outcomes(self) -> Floats:
        edges = np.r_[self.extent.low, self.ticks, self.extent.high]
        return (edges[1:] + edges[:-1]) / 2

    def guess(self) -> float:
        return float(np.nanmean(self.y))

    def answers(self, scores: Array) -> Floats:
        return scores[..., 0].copy()

    def gaps(self, scores: Array) -> Floats:
        """The error: above zero if the answer is too high."""
        return (scores[..., 0] - self.y) / self.extent.spread

    def merits(self, answers: Array) -> Floats:
        return -((answers - self.y) ** 2)

    def shown(self, mean_merit: Any) -> Any:
        """The root of the mean squared error."""
        return np.sqrt(np.abs(mean_merit))

    def change(self, before: Array, after: Array, groups: Ints | None) -> Change:
        return ErrorChange.between(before, after, groups)

    def outcomes(self, y: Array) -> Array:
        return y

    def spelled(self, outcome: Any) -> str:
        try:
            if abs(value := float(outcome)) <= LARGEST:
                return repr(value + 0.0).removesuffix(".0")
        except (TypeError, ValueError):
            pass
        raise InputError(f"The outcome is a number, and {outcome!r} is not one that can be used.")

    def with_outcomes(self, words: Mapping[int, str | None]) -> Self:
        y = self.y.copy()
        y[list(words)] = [np.nan if word is None else float(word) for word in words.values()]
        return replace(self, y=y)

    def word(self, y: Any) -> str:
        return "" if np.isnan(y) else self.spelled(y)

    def cell(self, y: Any) -> Any:
        return None if np.isnan(y) else int(y) if y == round(y) and abs(y) < 1e15 else float(y)

    def rounded(self, y: Any) -> Any:
        """To a digit that still tells outcomes apart, and no finer than they are written."""
        decimals, fine = self.extent.decimals, 2 - math.floor(math.log10(self.extent.spread))
        return np.round(y, max(fine, 0) if decimals is None else min(max(fine, 0), decimals))

    def rough(self, y: float) -> str:
        """To a hundredth of the spread or finer."""
        decimals = max(2 - math.ceil(math.log10(self.extent.spread / 10)), 0)
        if np.isnan(y):
            return ""
        if decimals > 8 or abs(y) >= 1e12:
            return figure(y)
        text = f"{y:z{',' if abs(y) >= 1e4 else ''}.{decimals}f}".replace("-", "−")
        return text.rstrip("0").rstrip(".") if decimals else text
