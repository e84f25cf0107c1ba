"""What is predicted. Everything that depends on the kind of outcome asks a `Target`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.data.change import Change


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """Some rows' outcomes. `y` holds them in the form that predictors answer in."""

    y: Array

    def take(self, rows: Any) -> Self:
        return replace(self, y=self.y[rows])

    @property
    @abstractmethod
    def known(self) -> Mask:
        """The rows that have an outcome."""

    @property
    @abstractmethod
    def strata(self) -> Ints:
        """A number from 0 for each known row. Splits and samples keep their proportions."""

    @abstractmethod
    def answers(self, scores: Array) -> Array:
        """The predictions that a predictor's scores (..., queries, scores) stand for."""

    @abstractmethod
    def gaps(self, scores: Array) -> Floats:
        """How far each row's scores are from giving its own outcome. Its loss rises with this."""

    @abstractmethod
    def merits(self, answers: Array) -> Array:
        """How good each row's answer is."""

    @abstractmethod
    def change(self, before: Array, after: Array, groups: Ints | None) -> Change:
        """The test of whether two sets of merits differ."""

    @abstractmethod
    def outcomes(self, y: Array) -> Array:
        """As the user wrote them."""

    @abstractmethod
    def word(self, y: Any) -> str:
        """One outcome in words, or "" for none."""

    def measure(self, merits: Array) -> float:
        return float(merits.mean())

    def balanced(self, merits: Array) -> float:
        """The measure with every stratum counting alike."""
        rows = np.bincount(self.strata)
        return float((np.bincount(self.strata, merits)[rows > 0] / rows[rows > 0]).mean())


@dataclass(frozen=True, eq=False)
class Classes(Target):
    """`y` indexes `labels`, with −1 for no class. A predictor scores each class, and the lowest wins."""

    labels: Array
    precedence: Ints | None = None

    @classmethod
    def of(cls, outcomes: Array) -> Self:
        return cls(*np.unique(outcomes, return_inverse=True)[::-1])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        labels = list(dict.fromkeys(label for part in parts for label in part.labels.tolist()))
        code_of = {label: code for code, label in enumerate(labels)}
        recoded = [np.array([*map(code_of.get, part.labels.tolist()), -1])[part.y] for part in parts]
        return cls(np.concatenate(recoded), np.array(labels))

    def numbered_like(self, other: Self) -> Self:
        return self.joined([other.take([]), self])

    def learnt_from(self, rows: Ints) -> tuple[Self, Self]:
        """Renumbered so that the classes of these rows come first; and those rows, with just those."""
        is_met = self.counts(rows) > 0
        order = np.argsort(~is_met, kind="stable")
        everyone = replace(self, y=np.append(np.argsort(order), -1)[self.y], labels=self.labels[order])
        return everyone, replace(self, y=everyone.y[rows], labels=everyone.labels[: is_met.sum()])

    def favouring_the_common(self, ranks: Ints) -> Self:
        """Ties go to the commoner class, then to that of the best-ranked row, so spelling never counts."""
        first = np.full(len(self.labels), len(self.y))
        np.minimum.at(first, self.y, ranks)
        return replace(self, precedence=np.lexsort((first, -self.counts())))

    @cached_property
    def favoured(self) -> Ints:
        """The class codes, from the one that wins every tie down. As defined, that is their sorted order."""
        return np.arange(len(self.labels)) if self.precedence is None else self.precedence

    @property
    def ranks(self) -> Ints:
        """Each class's place in `favoured`."""
        return self.favoured.argsort()

    def counts(self, rows: Any = slice(None)) -> Ints:
        """How many of these rows are of each class."""
        return np.bincount(self.y[rows] + 1, minlength=len(self.labels) + 1)[1:]

    @property
    def known(self) -> Mask:
        return self.y >= 0

    @property
    def strata(self) -> Ints:
        return self.y

    def answers(self, scores: Array) -> Ints:
        return self.favoured[scores[..., self.favoured].argmin(axis=-1)]

    def gaps(self, scores: Array) -> Floats:
        """The true class's score minus the lowest other one."""
        from casesculpt.data.gaps import fill_gaps

        out, flat = np.empty(scores.shape[:-1]), np.ascontiguousarray(scores).reshape(-1, scores.shape[-1])
        fill_gaps(flat, self.y.astype(np.int64), out.ravel())
        return out

    def merits(self, answers: Array) -> Mask:
        return answers == self.y

    def change(self, before: Array, after: Array, groups: Ints | None) -> Change:
        return Change.between(before, after, groups)

    def outcomes(self, y: Array) -> Array:
        return self.labels[y]

    def word(self, y: Any) -> str:
        return str(self.labels[y]) if y >= 0 else ""
