"""What a look over every row finds: suspect labels, copies that disagree, and strays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.data.dataset import Dataset
from casesculpt.data.kinship import identical_rows
from casesculpt.data.quantities import Quantities
from casesculpt.review.kinds import KINDS, NUMBER_KINDS
from casesculpt.review.strays import strangeness
from casesculpt.review.suspicion import suspicion_of
from casesculpt.space.base import Placed
from casesculpt.space.fitting import Rows, fit_space
from casesculpt.space.registry import SpaceSettings
from casesculpt.space.search import NOBODY
from casesculpt.words import count, percent

PROBABLE, WORTH_A_LOOK = 0.5, 0.25
# Among many classes, overlap spreads over many rivals, and a wrong label still stands out.
_MOST_OVERLAP_OF_TWO, _MOST_OVERLAP_OF_MANY, _FEWEST_TO_TELL = 0.115, 0.185, 40


@dataclass(frozen=True, eq=False)
class Findings:
    """Arrays run over row ids. A row with no class has a `suspicion` of NaN.

    `other` is the likeliest outcome besides the row's own. `overlap` is as in `Suspicion`.
    """

    data: Dataset
    placed: Placed
    suspicion: Floats
    other: Array
    overlap: float
    seed: int

    @classmethod
    def of(cls, data: Dataset, seed: int = 0) -> Self:
        data.require_features()
        data.require_outcomes()
        rows, kin = data.ids, None if data.kin is None else data.kin[data.ids]
        placed = fit_space(Rows(data, data.values, data.target, rows), SpaceSettings(distance="euclidean"))
        X = placed.X if len(rows) == len(data) else placed.X[rows]
        found = suspicion_of(X, placed.space.distance, data.outcomes[rows], kin, seed)
        suspicion, other = np.full(len(data), np.nan), np.full(len(data), data.target.unknown)
        suspicion[rows], other[rows] = found.chance, found.other
        return cls(data, placed, suspicion, other, found.overlap, seed)

    @cached_property
    def twins(self) -> Ints:
        """For a row that identical ones outvote, one of those; or else NOBODY. A tie goes by suspicion."""
        data, twins = self.data, np.full(len(self.data), NOBODY)
        if (firsts := identical_rows(data.values)) is None:
            return twins
        # Where few answers are possible, most rows have a twin by chance, and that says nothing.
        if (firsts != np.arange(len(data))).mean() > 0.5 and (firsts := data.copies) is None:
            return twins
        rows = pd.DataFrame({"first": firsts, "y": data.outcomes, "doubt": self.suspicion})
        rows = rows[data.target.known & ~data.is_blank & rows["first"].duplicated(keep=False)]
        rows["votes"] = rows.groupby(["first", "y"]).y.transform("size")
        rows = rows.sort_values(["votes", "doubt"], ascending=[False, True], kind="stable")
        winners = rows.index.to_series().groupby(rows["first"]).transform("first")
        # Two measurements of one thing always differ a little.
        alike = data.target.extent.spread if isinstance(data.target, Quantities) else 0
        winners = winners[abs(data.outcomes[winners] - rows.y) > alike]
        twins[winners.index] = winners
        return twins

    @cached_property
    def strangeness(self) -> Floats:
        """As `strangeness` gives it."""
        data, (space, X), found = self.data, self.placed, np.zeros(len(self.data))
        kin = None if data.copies is None else data.copies[data.ids]
        found[data.ids] = strangeness(X[data.ids], space.distance, kin, self.seed)
        return found

    @cached_property
    def is_suspect(self) -> Mask:
        """Unlike `kinds`, this sets off no search."""
        return self.suspicion >= WORTH_A_LOOK

    @cached_property
    def kinds(self) -> dict[str, Mask]:
        """The rows that are worth a look, for each reason in KINDS."""
        found = self.is_suspect, self.twins != NOBODY, self.strangeness > 0
        return dict(zip(KINDS, found, strict=True))

    @property
    def titles(self) -> dict[str, str]:
        return NUMBER_KINDS if self.data.is_numeric else KINDS

    @cached_property
    def suggested(self) -> Array:
        """For every row, the outcome that it would have if its own is wrong."""
        if self.data.is_numeric:  # A slip that is undone says more than a twin, which differs a little.
            return self.other
        return np.where(self.twins != NOBODY, self.data.outcomes[self.twins], self.other)

    @cached_property
    def has_suggestion(self) -> Mask:
        return self.kinds["label"] | self.kinds["copies"]

    @cached_property
    def ranked(self) -> Ints:
        """Every row that has a class, the most suspect first."""
        return self.data.ids[np.argsort(-self.suspicion[self.data.ids], kind="stable")]

    @cached_property
    def lists(self) -> dict[str, Ints]:
        """The ranked rows of each kind, of "any" kind, and "every" row."""
        masks = {"any": ~self.is_sound, **self.kinds}
        return {name: self.ranked[mask[self.ranked]] for name, mask in masks.items()} | {"every": self.ranked}

    @property
    def can_tell(self) -> bool:
        most = np.interp(
            1 / (len(self.data.classes) or 2), [0, 0.5], [_MOST_OVERLAP_OF_MANY, _MOST_OVERLAP_OF_TWO]
        )
        return bool(self.overlap < most) and len(self.data.ids) >= _FEWEST_TO_TELL

    def summary(self, is_open: Mask | None = None) -> tuple[str, str]:
        """How many labels are wrong, of those that are still open; and how far to trust that."""
        chances = self.suspicion[self.data.ids if is_open is None else is_open & self.data.target.known]
        probable, expected, rows = int((chances >= PROBABLE).sum()), round(chances.sum()), len(self.data.ids)
        noun = "value" if self.data.is_numeric else "label"
        if len(self.data.ids) < _FEWEST_TO_TELL:
            return (
                "Too few rows to tell",
                f"A wrong {noun} looks like any odd case. Take the order as a hint only.",
            )
        if not self.can_tell:
            return (
                "The classes overlap too much to tell",
                f"Even right labels would look wrong in about {percent(self.overlap)} of the rows. "
                "So the suspects are only surprises, and many are right: check each at its source.",
            )
        if self.data.is_numeric:
            found = f"{probable:,} of {count(rows, noun)} {'looks' if probable == 1 else 'look'} mistyped"
            caution = "A value that the features do not explain looks the same, so check each at its source."
            return (found, caution) if probable else ("No value looks clearly mistyped", "")
        found = f"{probable:,} of {count(rows, 'label')} {'is' if probable == 1 else 'are'} probably wrong"
        hidden = f"About {expected:,} may be wrong in all, counting those that nothing gives away."
        return (
            found if probable else "No label is clearly wrong",
            hidden if expected > 1.2 * probable else "",
        )

    @property
    def text(self) -> str:
        return ". ".join(self.summary()).strip()

    def table(self, with_kinds: bool = False) -> pd.DataFrame:
        data, rows = self.data, self.ranked
        is_doubted, suggested = self.is_suspect, self.other
        if with_kinds:
            is_doubted, suggested = self.has_suggestion, self.suggested
        columns = {
            "label": data.as_given(data.outcomes[rows]),
            "suggested": data.as_given(np.where(is_doubted, suggested, data.outcomes)[rows]),
            "suspicion": self.suspicion[rows],
        }
        if with_kinds:
            columns["kind"] = self.kind_of[rows]
        return pd.DataFrame(columns, pd.Index(rows, name="row"))

    @cached_property
    def kind_of(self) -> Array:
        """Each row's finding, or "". Of several, the one that says most."""
        order = ["copies", "stray", "label"]
        return np.select([self.kinds[kind] for kind in order], order, "")

    @cached_property
    def is_sound(self) -> Mask:
        return self.kind_of == ""


def review(data: Dataset, seed: int = 0, *, kinds: bool = False) -> pd.DataFrame:
    """Rank every labelled row by the chance that its label is wrong, or its number mistyped.

    Each row is judged without itself.

    Parameters:
        data: From `load`.
        seed: Seeds which rows judge which.
        kinds: Also look for copies that disagree and for strays, and add a column `kind`.
    Returns:
        A frame indexed by row id, the most suspect first: `label`, `suggested` and `suspicion`, from 0 to 1.
        Below a suspicion of 0.25, the suggestion is the label itself. `attrs["summary"]` says it in words.
    Example:
        >>> from casesculpt import load, review
        >>> review(load("iris").reviewed({0: "virginica"})).iloc[0].suggested
        'setosa'
    """
    findings = Findings.of(data, seed)
    table = findings.table(kinds)
    table.attrs["summary"] = findings.text
    return table
