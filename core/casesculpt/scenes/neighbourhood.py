"""A case among its neighbours: who they are, and the rows side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.compress.runs import Run
from casesculpt.data.columns import Column
from casesculpt.files.options import MEDIA
from casesculpt.scenes.naming import Naming
from casesculpt.space.distance import distances
from casesculpt.space.neighbours import index_of, nearest

AROUND = 5
"""How many of the nearest cases tell whether a case lies at a border."""
_DIFFERENT = 0.5  # standard deviations
_FEW_FEATURES = 8


def least(away: Floats, count: int) -> Ints:
    """The places of the least finite distances, in order."""
    reach = np.partition(away, min(count, len(away)) - 1)[min(count, len(away)) - 1]
    close = np.flatnonzero((away <= reach) & (away < np.inf))
    return close[away[close].argsort(kind="stable")[:count]]


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Among all the cases of a run, kept or not. Rows are ids."""

    run: Run

    @cached_property
    def _columns(self) -> Floats:
        return np.ascontiguousarray(self.run.space.distance.points(self.run.X[self.run.cases]).T)

    def away(self, row: int) -> Floats:
        """To each of the run's `cases`; a case is infinitely far from itself."""
        distance = self.run.space.distance
        found = distances(distance.points(self.run.X[[row]]), self._columns, distance.formula)[0]
        return np.where(self.run.cases == row, np.inf, found)

    def nearest(self, away: Floats, count: int, among: Mask | None = None) -> Ints:
        """`among` runs over row ids. Ties go to the earlier row."""
        cases = self.run.cases
        return cases[least(away if among is None else np.where(among[cases], away, np.inf), count)]

    def at_a_border(self, rows: Ints, y: Ints) -> Mask:
        """Whether another class is among each row's nearest cases."""
        run, places = self.run, np.full(len(y), -1)
        places[run.cases] = np.arange(len(run.cases))
        index = index_of(run.X[run.cases], run.space.distance)
        found = nearest(index, run.X[rows], min(AROUND, len(run.cases) - 1), places[rows])[0]
        return (y[run.cases[found]] != y[rows, None]).any(axis=1)


@dataclass(frozen=True, eq=False)
class SideBySide:
    """Some rows, of which the first is the one in question. The columns that matter here come first."""

    naming: Naming
    rows: Sequence[int]
    y: Sequence[Any]
    titles: Sequence[str]
    are_equals: bool = False
    """Then the first is one among the others."""
    marks: list[int] | None = None
    """The codes, where they are not the outcomes' own."""

    @cached_property
    def codes(self) -> list[int]:
        """For the rows' marks."""
        return self.marks or self.naming.looks(self.y).tolist()

    def called(self) -> list[str]:
        """Each row's title, name and outcome."""
        named = zip(self.titles, self.rows, self.y, strict=False)
        return [": ".join(filter(None, (title, self.naming.both(row, y)))) for title, row, y in named]

    @cached_property
    def _apart(self) -> Floats:
        """(rows, features): in standard deviations from the first row; 1 for another category or a gap."""
        sources = self.naming.sources
        values = sources.values[list(self.rows)]
        apart = np.where(
            sources.main.categorical, values != values[0], abs(values - values[0]) / self.naming.spread
        )
        return np.where(
            np.isnan(values) | np.isnan(values[0]), np.isnan(values) != np.isnan(values[0]), apart
        )

    @cached_property
    def _order(self) -> Ints:
        naming = self.naming
        if len(naming.features) <= _FEW_FEATURES:  # They stay in place from case to case.
            return naming.ranking
        order = np.argsort(-naming.relevance * (0.5 + self._apart.max(axis=0).clip(max=2)), kind="stable")
        return order[np.isin(order, naming.ranking)]

    @cached_property
    def columns(self) -> list[Column]:
        """Less what the exhibits show."""
        exhibits, plain = self.naming.exhibits, [self.naming.features[at] for at in self._order]
        others = [
            each
            for each in self.naming.sources.main.columns
            if each.name != exhibits.column
            and (each.role not in ("feature", "class") or (each.role == "feature" and each.kind in MEDIA))
            and not (exhibits.kind and each.kind in ("vector", "constant"))
        ]
        return self._outcome + plain + others

    @property
    def _outcome(self) -> list[Column]:
        """A mark's shade does not say a number exactly, so it gets the first line."""
        columns = self.naming.sources.main.columns
        return [each for each in columns if each.role == "class" and self.naming.is_numeric]

    def cells(self, line: int) -> list[str]:
        if line < len(self._outcome):
            return list(map(self.naming.target.rough, self.y))
        return [self.naming.cell(row, self.columns[line]) for row in self.rows]

    def differs(self, line: int) -> Mask:
        """Which rows differ clearly from the first, in a feature."""
        if self.are_equals or not 0 <= (line := line - len(self._outcome)) < len(self._order):
            return np.zeros(len(self.rows), bool)
        return self._apart[:, self._order[line]] >= _DIFFERENT
