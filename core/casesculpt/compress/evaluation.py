"""The truth about a step: what was kept, and how the test rows fare before and after."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from casesculpt.arrays import Array, Ints, Mask
from casesculpt.data.change import Change
from casesculpt.data.quantities import Quantities
from casesculpt.data.target import Target
from casesculpt.words import brief, count, figure, out_of, percent, shifts

_POINTS_WORTH_TELLING = 0.03


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Counts are by group. `before` and `after` are the merits of the test rows' predictions."""

    cases: Ints
    kept: Ints
    test: Target
    before: Array
    after: Array
    test_groups: Ints | None
    guess: Any
    """The best answer without any feature."""
    changed: int = 0
    """The test rows that were fixed or dropped by hand."""
    as_read: "Evaluation | None" = None
    """If there are any: by all the test rows, with the labels that the table has."""

    noun, _originals = "right", "labels"

    @property
    def by_group(self) -> dict[str, Array]:
        """The test rows that are right, before and after."""
        return {"before": self.test.counts(self.before), "after": self.test.counts(self.after)}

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
        parts = self.kept_text, self.test_text, judged, self.aside_text, self.as_read_text
        return " · ".join(filter(None, parts))

    @property
    def aside_text(self) -> str:
        return self.balanced_text

    @property
    def as_read_text(self) -> str:
        """So that cleaning the test rows cannot flatter the result."""
        if self.as_read is None:
            return ""
        changed = f"{count(self.changed, 'test row')} {'was' if self.changed == 1 else 'were'} corrected"
        return f"{changed}; by the original {self._originals}, {self.as_read.test_text}"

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
        return f"{self.interval_text}{counted}"

    def guessing_text(self, word: Callable[[int], str] | None = None) -> str:
        commonest = brief((word or self.test.word)(self.guess))
        return f"Always guessing {commonest} gets {out_of(self.guessed_right, len(self.after))}"

    @property
    def guessed_right(self) -> int:
        """The test rows of the commonest class."""
        return int(self.test.counts()[self.guess])

    @property
    def baseline_text(self) -> str:
        return f"guessing gets {percent(self.guessed_right / len(self.after))}"

    @property
    def now_text(self) -> str:
        """What the cases that are left do, after "They"."""
        return f"get {out_of(self.after.sum(), len(self.after))} test rows right"

    @property
    def before_text(self) -> str:
        return f"got {self.before.sum():,}"

    @property
    def interval_text(self) -> str:
        return self.change.text if self.change else ""

    @property
    def interval(self) -> list[float] | None:
        return self.change and [self.change.low, self.change.high]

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


class ErrorEvaluation(Evaluation):
    """For numbers. An error is the root of the mean squared one, in the outcome's own unit."""

    test: Quantities
    noun, _originals = "error", "values"

    @property
    def by_group(self) -> dict[str, Array]:
        """Each range's error, or NaN."""
        groups, rows = self.test.groups(self.test.y), self.test.counts()
        sums = (np.bincount(groups, merits, len(rows)) for merits in (self.before, self.after))
        errors = (self.test.shown(each / np.where(rows, rows, np.nan)) for each in sums)
        return dict(zip(("before", "after"), errors, strict=True))

    @cached_property
    def errors(self) -> tuple[float, float, float]:
        """Before, after, and of always guessing the mean."""
        guessing = self.test.merits(np.full(len(self.after), self.guess))
        first, last, guessed = map(self.test.measure, (self.before, self.after, guessing))
        return first, last, guessed

    @property
    def test_text(self) -> str:
        if self.change is None:
            return "no test rows, so the error is unchecked"
        errors = " → ".join(map(figure, self.errors[: 1 if self.is_untouched else 2]))
        return f"error in {brief(self.test.name)}: {errors} on {count(len(self.after), 'test row')}"

    @property
    def aside_text(self) -> str:
        return " · ".join(filter(None, [self.baseline_text, self.balanced_text])) if self.change else ""

    @property
    def verdict(self) -> str:
        return "" if self.change is None or self.is_untouched else self.change.verdict

    @property
    def interval(self) -> list[float] | None:
        if self.change is None or not np.isfinite(self.change.high):
            return None
        return [self.errors[0] * self.change.low, self.errors[0] * self.change.high]

    @property
    def interval_text(self) -> str:
        if self.change is None:
            return ""
        rise, *ends = shifts(self.errors[1] - self.errors[0], *(self.interval or ()))
        return f"error {rise}" + (f", likely {' to '.join(ends)}" if ends else "")

    def guessing_text(self, word: Callable[[int], str] | None = None) -> str:
        mean, error = self.test.rough(self.guess), figure(self.errors[2])
        return f"Always guessing the mean, {mean}, has an error of {error}"

    @property
    def baseline_text(self) -> str:
        return f"guessing the mean: {figure(self.errors[2])}"

    @property
    def now_text(self) -> str:
        return f"have an error of {figure(self.errors[1])} on the test rows"

    @property
    def before_text(self) -> str:
        return f"had {figure(self.errors[0])}"

    @property
    def balanced_text(self) -> str:
        """The error of the other rows, where a few test rows with wild outcomes make most of it."""
        is_far = self.test.is_far_out
        if is_far.all() or self.after[is_far].sum() >= self.after.sum() / 2:
            return ""
        errors = [figure(self.test.measure(each[~is_far])) for each in (self.before, self.after)]
        far = count(int(is_far.sum()), "far-out value")
        return f"without {far}: {' → '.join(errors[: 1 if self.is_untouched else 2])}"
