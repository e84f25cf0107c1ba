"""The truth about a step: what was kept, and how the test rows fare before and after."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casesculpt.arrays import Ints, Mask
from casesculpt.data.change import Change
from casesculpt.data.target import Classes
from casesculpt.words import brief, count, out_of, percent

_POINTS_WORTH_TELLING = 0.03


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Counts are by class code. `before` and `after` are the merits of the test rows' predictions."""

    cases: Ints
    kept: Ints
    test: Classes
    before: Mask
    after: Mask
    test_groups: Ints | None
    changed: int = 0
    """The test rows that were fixed or dropped by hand."""
    as_read: "Evaluation | None" = None
    """If there are any: by all the test rows, with the labels that the table has."""

    def accuracy(self, right: Mask) -> float | None:
        return self.test.measure(right) if len(right) else None

    def balanced_accuracy(self, right: Mask) -> float | None:
        return self.test.balanced(right) if len(right) else None

    @cached_property
    def change(self) -> Change | None:
        return self.test.change(self.before, self.after, self.test_groups) if len(self.after) else None

    @property
    def within_noise(self) -> bool:
        return self.change is None or self.change.within_noise

    @property
    def headline(self) -> str:
        judged = self.verdict and f"{self.verdict}: {self.change_text}"
        parts = self.kept_text, self.test_text, judged, self.balanced_text, self.as_read_text
        return " · ".join(filter(None, parts))

    @property
    def as_read_text(self) -> str:
        """So that cleaning the test rows cannot flatter the result."""
        if self.as_read is None:
            return ""
        changed = f"{count(self.changed, 'test row')} {'was' if self.changed == 1 else 'were'} corrected"
        return f"{changed}; by the original labels, {self.as_read.test_text}"

    @property
    def kept_text(self) -> str:
        kept, cases = self.kept.sum(), self.cases.sum()
        return f"{kept:,} of {cases:,} cases kept" + (
            "" if kept in (0, cases) else f" ({percent(kept / cases)})"
        )

    @property
    def is_untouched(self) -> bool:
        return np.array_equal(self.cases, self.kept) and np.array_equal(self.before, self.after)

    @property
    def test_text(self) -> str:
        if self.change is None:
            return "no test rows, so accuracy is unchecked"
        merits = [self.before] if self.is_untouched else [self.before, self.after]
        right, shares = (f"{each.sum():,}" for each in merits), (percent(each.mean()) for each in merits)
        return f"test rows right: {' → '.join(right)} of {len(self.after):,} ({' → '.join(shares)})"

    @property
    def verdict(self) -> str:
        if self.change is None or self.is_untouched:
            return ""
        is_trade = self.change.high < 0 < self._balanced[1] - self._balanced[0]
        return self.change.verdict + (", traded for rarer classes" if is_trade else "")

    @cached_property
    def _balanced(self) -> tuple[float, float]:
        return self.balanced_accuracy(self.before) or 0.0, self.balanced_accuracy(self.after) or 0.0

    @property
    def change_text(self) -> str:
        if self.change is None:
            return ""
        units, rows = self.change.units, len(self.after)
        counted = f", counting {count(units, 'group')}" if units < 0.9 * rows else ""
        return f"{self.change.text}{counted}"

    def guessing_text(self, word: Callable[[int], str] | None = None) -> str:
        commonest = brief((word or self.test.word)(int(self.cases.argmax())))
        return f"Always guessing {commonest} gets {out_of(self.guessed_right, len(self.after))}"

    @property
    def guessed_right(self) -> int:
        """The test rows of the commonest class."""
        return int(self.test.counts()[self.cases.argmax()])

    @property
    def balanced_text(self) -> str:
        """Only where it tells another story than the plain accuracy does."""
        if (change := self.change) is None:
            return ""
        before, after = self._balanced
        is_trade = (after - before) * change.estimate < 0 and not change.within_noise
        if not is_trade and abs(after - before - change.estimate) < _POINTS_WORTH_TELLING:
            return ""
        return f"balanced over the classes: {before:.0%} → {after:.0%}"
