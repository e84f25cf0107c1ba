"""What to call a case, a class and a feature, so that none is a bare number."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from casesculpt.arrays import Floats, Ints
from casesculpt.data.columns import Column
from casesculpt.data.quantities import Quantities
from casesculpt.data.sources import Sources
from casesculpt.data.target import Target
from casesculpt.scenes.exhibits import Exhibits
from casesculpt.scenes.shapes import COMPETENCE, NUMBER_UNIT, UNIT, Illustrated, LegendEntry, looks, scale_key
from casesculpt.space.base import Space
from casesculpt.words import brief, figure

_MOST_ROWS, _MOST_CELLS = 2000, 2_000_000
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_SAY_NOTHING_ALONE = {"yes", "no", "true", "false"}
_TRAITS, _LONGEST_NUMBER, _LONGEST_TOOLTIP = 2, 6, 1500


def is_number(text: str) -> bool:
    return text.strip("+-−").replace(".", "", 1).isdecimal()


@dataclass(frozen=True, eq=False)
class Naming:
    """`target` covers every row. The `training` rows tell which features matter."""

    sources: Sources
    target: Target
    space: Space
    training: Ints
    is_discreet: bool = False
    """Then a row is only its number: no name, text, picture or cell of it is given."""

    @cached_property
    def exhibits(self) -> Exhibits:
        return Exhibits(self.sources, self.is_discreet)

    def case(self, row: int) -> str:
        if self.is_discreet:
            return f"#{row + 1}"
        if line := self.exhibits.line(row):
            return f"“{line}”" if self.exhibits.kind == "text" else line
        return self.sources.main.call(row) if row < len(self.sources.main) else self.sources.label(row)

    def tag(self, row: int) -> str:
        """What to call it where its text stands beside."""
        if self.exhibits.kind != "text":
            return self.case(row)
        part, place = self.sources.locate(row)
        is_named = any(column.role == "name" and column.kind != "text" for column in part.columns)
        return part.label(place) if is_named else f"#{place + 1}"

    def told(self, row: int, y: Any, *more: str | None) -> Illustrated:
        """For a tooltip: the case itself, what it is, and `more` lines."""
        is_text, kind = self.exhibits.kind == "text", self.kind(y)
        name = f"{self.tag(row)} ({kind})" if is_text and kind else self.both(row, y)
        lines = (
            brief(self.exhibits.text(row), _LONGEST_TOOLTIP) if is_text else "",
            name,
            self.traits(row),
            *more,
        )
        told = Illustrated("\n".join(filter(None, lines[:1] + lines[2:] if is_text and not kind else lines)))
        told.picture = self.exhibits.picture(row)
        return told

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.target, Quantities)

    @property
    def unit(self) -> tuple[str, str]:
        """What a competence counts, and what that means."""
        return ("typical error", NUMBER_UNIT) if self.is_numeric else ("prediction", UNIT)

    @property
    def about_bars(self) -> tuple[str, str]:
        """The line over the competence bars, and its longer form."""
        return f"worth: 1 = one {self.unit[0]} saved", f"{COMPETENCE} {self.unit[1]}"

    def looks(self, y: Any) -> Ints:
        return looks(self.target, np.asarray(y))

    @cached_property
    def scale(self) -> list[LegendEntry]:
        return scale_key(self.target)

    def group(self, place: int) -> tuple[int, str]:
        """The look and the name of a class, or of a range."""
        if not self.is_numeric:
            return place, self.kind(place)
        return int(self.looks(self.target.group_outcomes[place])), self.target.group_names[place]

    def kind(self, y: Any) -> str:
        """An outcome. A number, or a class such as 1 or "yes", comes with its column."""
        word, column = self.target.rough(y), self.sources.main.target_column
        if self.is_numeric:
            return word and f"{brief(column, 14)} {word}"
        is_bare = len(word) <= 2 or is_number(word) or word.casefold() in _SAY_NOTHING_ALONE
        if not (word and column and is_bare):
            return word
        return f"class {word}" if column.casefold() == "class" else f"{brief(column, 14)} = {word}"

    def both(self, row: int, y: Any) -> str:
        """The case and its outcome, to stand in a sentence."""
        return brief(self.case(row), 44 if self.exhibits.kind == "text" else 32) + (
            f" ({brief(kind, 28 if self.is_numeric else 24)})" if (kind := self.kind(y)) else ""
        )

    @cached_property
    def has_names(self) -> bool:
        """Whether the rows' labels are words, which say more than a feature or two would."""
        return not self.exhibits.kind and " " in self.sources.label(self.training[0])

    @cached_property
    def features(self) -> list[Column]:
        return [column for column in self.sources.main.columns if column.role == "feature"]

    def cell(self, row: int, column: Column) -> str:
        """As it came, less any digits that nobody reads."""
        text = self.sources.cell(row, column.index).strip()
        if not _NUMBER.fullmatch(text):
            return text
        return (
            figure(float(text))
            if len(text.lstrip("-")) > _LONGEST_NUMBER and "." in text
            else text.replace("-", "−")
        )

    @property
    def telling(self) -> list[Column]:
        """The few features that say most about the class."""
        return [self.features[at] for at in self.ranking[:_TRAITS]]

    def traits(self, row: int) -> str:
        return ", ".join(
            f"{brief(each.name)} {brief(self.cell(row, each)) or 'unknown'}" for each in self.telling
        )

    @cached_property
    def ranking(self) -> Ints:
        """The features that are worth reading one by one, the most telling first."""
        ranking = np.argsort(-self.relevance, kind="stable")
        if self.is_discreet or self.exhibits.are_pixels:
            return ranking[:0]
        return ranking[~self.sources.main.is_medium[ranking]]

    @cached_property
    def relevance(self) -> Floats:
        """For each feature, from 0 to 1: as it was learnt, or else how far the classes part along it."""
        width, counts = len(self.features), self.space.weights != 0
        if "importance" in self.space.learnt:
            return self.space.importance / (self.space.importance.max() or 1)
        values, y = self._sample
        for at in np.flatnonzero(self.sources.main.categorical):
            values[at] = (values[at] == values[at].mode().max()) * 1.0
        means = values.groupby(y).transform("mean")
        parting = np.nan_to_num(np.sqrt(means.var() / values.var()).to_numpy(), posinf=0).round(9)
        parting *= ~self.sources.main.is_medium & (counts if len(counts) == width else True)
        return parting / parting.max() if parting.any() else np.ones(width)

    @cached_property
    def spread(self) -> Floats:
        """Each feature's standard deviation, or 1 for a category."""
        spread = np.nan_to_num(self._sample[0].std().to_numpy())
        return np.where(self.sources.main.categorical | (spread == 0), 1, spread)

    @property
    def _sample(self) -> tuple[pd.DataFrame, Ints]:
        most = min(_MOST_ROWS, 1 + _MOST_CELLS // len(self.features))
        rows = self.training[:: 1 + len(self.training) // most]
        return pd.DataFrame(self.sources.values[rows], copy=True), self.target.take(rows).strata
