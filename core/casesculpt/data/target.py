"""What is predicted. Everything that depends on the kind of outcome asks a `Target`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.data.change import Change
from casesculpt.errors import InputError


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """Some rows' outcomes. `y` holds them in the form that predictors answer in."""

    y: Array

    unknown: ClassVar[Any]
    """In `y`, for a row with no outcome."""
    noun: ClassVar[str]

    if TYPE_CHECKING:

        @property
        def labels(self) -> Array:
            """The classes, if there are any."""

    @classmethod
    @abstractmethod
    def of(cls, outcomes: Array) -> Self: ...

    @classmethod
    @abstractmethod
    def joined(cls, parts: Sequence[Self]) -> Self: ...

    def take(self, rows: Any) -> Self:
        return replace(self, y=self.y[rows])

    @abstractmethod
    def numbered_like(self, other: Self) -> Self:
        """The same outcomes, in the form that `other` has."""

    @abstractmethod
    def learnt_from(self, rows: Ints) -> tuple[Self, Self]:
        """All the rows, and these alone, in a form that only these decide."""

    @abstractmethod
    def favouring_the_common(self, ranks: Ints) -> Self: ...

    @abstractmethod
    def with_outcomes(self, words: Mapping[int, str | None]) -> Self:
        """With these rows changed, each to an outcome as `spelled`, or to none."""

    @abstractmethod
    def spelled(self, outcome: Any) -> str:
        """A user's outcome as `word` would give it. One that cannot be is refused."""

    @abstractmethod
    def groups(self, y: Array) -> Ints:
        """What results are broken down by: for each of these outcomes, its place in `group_names`, or −1."""

    @property
    @abstractmethod
    def group_names(self) -> list[str]: ...

    @property
    @abstractmethod
    def group_outcomes(self) -> Array:
        """One that stands for each group."""

    def counts(self, rows: Any = slice(None)) -> Ints:
        """How many of these rows are in each group."""
        return np.bincount(self.groups(self.y[rows]) + 1, minlength=len(self.group_outcomes) + 1)[1:]

    @abstractmethod
    def guess(self) -> Any:
        """The best answer without any feature."""

    @property
    @abstractmethod
    def n_scores(self) -> int:
        """How many a predictor gives for each query."""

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

    def cell(self, y: Any) -> Any:
        """An outcome for a table that is written."""
        return self.word(y)

    def rough(self, y: Any) -> str:
        """An outcome or a prediction, to be read."""
        return self.word(y)

    def shown(self, mean_merit: Any) -> Any:
        """The measure that people are told."""
        return mean_merit

    def measure(self, merits: Array) -> float:
        return float(self.shown(merits.mean()))

    def differs(self, y: Array) -> Mask:
        """The rows whose outcome is not this one of theirs."""
        return (self.y != y) & (self.known | replace(self, y=y).known)

    def balanced(self, merits: Array) -> float:
        """The measure with every stratum counting alike."""
        rows = np.bincount(self.strata)
        return float((np.bincount(self.strata, merits)[rows > 0] / rows[rows > 0]).mean())


@dataclass(frozen=True, eq=False)
class Classes(Target):
    """`y` indexes `labels`, with −1 for no class. A predictor scores each class, and the lowest wins."""

    labels: Array
    precedence: Ints | None = None

    unknown: ClassVar = -1
    noun: ClassVar = "class"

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

    def groups(self, y: Array) -> Ints:
        return y

    @property
    def group_names(self) -> list[str]:
        return list(map(str, self.labels))

    @property
    def group_outcomes(self) -> Ints:
        return np.arange(len(self.labels))

    def guess(self) -> int:
        return int(self.counts().argmax())

    @property
    def n_scores(self) -> int:
        return len(self.labels)

    def spelled(self, outcome: Any) -> str:
        if str(outcome) not in self.labels:
            raise InputError(f"{outcome!r} is not one of the classes.")
        return str(outcome)

    def with_outcomes(self, words: Mapping[int, str | None]) -> Self:
        labels = [label for label in dict.fromkeys([*self.labels.tolist(), *words.values()]) if label]
        code_of, y = {label: code for code, label in enumerate(labels)}, self.y.copy()
        y[list(words)] = [code_of.get(word or "", -1) for word in words.values()]
        return replace(self, y=y, labels=np.array(labels, str))

    @cached_property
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
