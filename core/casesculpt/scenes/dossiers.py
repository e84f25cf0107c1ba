"""One row under review: what is amiss, and the neighbours that say so."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.data.dataset import Dataset
from casesculpt.data.sources import Sources
from casesculpt.data.target import Target
from casesculpt.maps.decision import agreement, agreement_rows
from casesculpt.maps.projection import Projection
from casesculpt.review.exports import action_on, decisions_in
from casesculpt.review.findings import Findings
from casesculpt.review.typos import slip_between
from casesculpt.scenes.naming import Naming
from casesculpt.scenes.neighbourhood import SideBySide, least
from casesculpt.space.base import Placed, Space
from casesculpt.space.distance import Distance, distances
from casesculpt.space.examples import Examples
from casesculpt.space.fitting import learn
from casesculpt.space.neighbours import index_of, nearest
from casesculpt.space.search import NOBODY
from casesculpt.space.views import View
from casesculpt.words import brief, chance, count, figure

AROUND = 10
_MOST_WEIGHED, _ROWS_A_FEATURE, _MOST_VOTERS, _FAR_OFF = 128, 15, 5000, 3


@dataclass(frozen=True, eq=False)
class Inquiry:
    """The rows as a review first met them. Decisions move nothing here, so the map stays as it is."""

    sources: Sources
    space: Space
    X: Floats

    @classmethod
    def of(cls, findings: Findings) -> Self:
        """Neighbours are those in a learnt space, since the features that do not count explain nothing."""
        data, (given, X) = findings.data, findings.placed
        kind, width = "weights", X.shape[1]
        if data.media or width > _MOST_WEIGHED:  # From a few rows it would part any classes, and so mislead.
            kind = "discriminant" if len(X) >= _ROWS_A_FEATURE * width else "given"
        examples = Examples(X, data.target, data.kin).take(data.ids)
        made = cls(Sources(data), learn(given, kind, examples), X)
        _ = made.naming.ranking, made.naming.spread, made._columns  # Here, rather than at the first key.
        return made

    @property
    def target(self) -> Target:
        return self.sources.target

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.sources, self.target, self.space, self.sources.main.ids)

    def project(self, view: View) -> Projection:
        return Projection.fit(view, Placed(self.space, self.X), self.target, self.naming.training, 0)

    def agreement(self, projection: Projection) -> float:
        """How often a row's neighbours on the map vote as its real ones do."""
        flat = projection.xy / projection.units
        return agreement(self._vote(flat, Distance.fit(flat)), self._votes)

    @cached_property
    def _votes(self) -> Ints:
        return self._vote(self.X, self.space.distance)

    def _vote(self, X: Floats, distance: Distance) -> Ints:
        rows = self.naming.training[:: 1 + len(self.naming.training) // _MOST_VOTERS]
        asked = agreement_rows(rows[:0], np.arange(len(rows)))
        near = nearest(index_of(X[rows], distance), X[rows[asked]], min(AROUND, len(rows) - 1), asked)[0]
        if self.naming.is_numeric:
            return np.median(self.target.y[rows[near]], axis=1)
        return np.eye(len(self.target.labels))[self.target.y[rows[near]]].sum(axis=1).argmax(axis=1)

    @cached_property
    def _columns(self) -> Floats:
        return np.ascontiguousarray(self.space.distance.points(self.X).T)

    def away(self, row: int) -> Floats:
        return distances(self._columns[:, [row]].T.copy(), self._columns, self.space.distance.formula)[0]


@dataclass(frozen=True, eq=False)
class Dossier:
    """It is made once, so that nothing changes between what a person reads and the key that they press.

    `data` has every decision so far; the findings may be older. `around` are the nearest rows.
    """

    row: int
    data: Dataset
    findings: Findings
    naming: Naming
    suggested: Any
    around: Ints
    beside: SideBySide

    @classmethod
    def of(cls, row: int, data: Dataset, findings: Findings, inquiry: Inquiry) -> "Dossier":
        if data.is_numeric:
            return NumberDossier.about(row, data, findings, inquiry)
        y, given, twin = data.outcomes, data.as_read.outcomes[row], int(findings.twins[row])
        suggested = int(findings.suggested[row] if y[row] in (-1, given) else y[row])
        away = np.where(y < 0, np.inf, inquiry.away(row))
        away[row] = np.inf
        if suggested in (NOBODY, given):  # The findings are from while it was dropped, or fixed.
            suggested = int(next(iter(y[least(np.where(y == given, np.inf, away), 1)]), given))
        around, shown = least(away, AROUND), {twin: "identical"} if twin != NOBODY else {}
        # Two that speak for the verdict, and one that speaks against it.
        is_doubted = findings.has_suggestion[row] and not findings.strangeness[row]
        side, other_side = (y == suggested, y == given) if is_doubted else (y >= 0, y != given)
        for each in least(np.where(side, away, np.inf), 2).tolist():
            if len(shown) < 2:
                shown.setdefault(
                    each, "nearest" if each == around[0] else "near" if each in around else "farther"
                )
        for each in least(np.where(other_side, away, np.inf), 1).tolist():
            shown.setdefault(each, "same label" if is_doubted else "other class")
        rows = [row, *shown]
        codes = [int(given if y[row] < 0 else y[row]), *y[rows[1:]].tolist()]
        beside = SideBySide(inquiry.naming, rows, codes, ["this case", *shown.values()])
        return cls(row, data, findings, inquiry.naming, suggested, around, beside)

    @property
    def given(self) -> Any:
        """The outcome that the table has."""
        return self.data.as_read.outcomes.item(self.row)

    @property
    def is_fixed(self) -> bool:
        return bool(self.data.is_changed[self.row] and not self.data.is_dropped[self.row])

    @property
    def fix(self) -> str:
        """What it would be fixed to, or "" if that is what it was."""
        return "" if self.suggested == self.given else self.data.target.word(self.suggested)

    @property
    def agrees(self) -> Mask:
        """Which of the rows `around` bear its outcome out."""
        return self.data.outcomes[self.around] == self.beside.y[0]

    @property
    def is_decided(self) -> bool:
        return self.row in decisions_in(self.data)

    @property
    def is_stale(self) -> bool:
        """Whether its decision has been taken back since it was scored."""
        return not self.is_decided and self.findings.data.outcomes[self.row] != self.given

    @property
    def is_suggested(self) -> bool:
        """Whether there is any ground for another class."""
        return not (self.is_decided or self.is_stale) and bool(self.findings.has_suggestion[self.row])

    noun = "label"

    def kind(self, y: Any) -> str:
        return quoted(self.data.target.word(y))

    @property
    def title(self) -> str:
        name = self.naming.tag(self.row)
        return f"Row {self.row + 1}" if name == f"#{self.row + 1}" else name

    @property
    def verdict(self) -> str:
        if self.is_decided:
            return {
                "fixed": f"You fixed it to {self.kind(self.data.outcomes[self.row])}.",
                "kept": f"You kept its {self.noun}.",
                "dropped": "You dropped it.",
            }[action_on(self.data, self.row)]
        if self.is_stale:
            return f"Judging its {self.noun} again…"
        odds = chance(self.findings.suspicion[self.row])
        if not self.findings.can_tell:
            return f"Suspicion {odds}, but it may well be a true exception."
        return f"The chance that the {self.noun} is wrong is {odds}."

    @property
    def reasons(self) -> str:
        said = [self._about_the_twin(), self._about_straying(), self._about_the_neighbours()]
        return " ".join(filter(None, said))

    def _about_the_twin(self) -> str:
        if (twin := int(self.findings.twins[self.row])) == NOBODY or self.data.outcomes[twin] in (
            -1,
            self.given,
        ):
            return ""
        name = brief(self.naming.tag(twin), 32)
        return f"{name} has the same features, but is labelled {self.kind(int(self.data.outcomes[twin]))}."

    def _about_straying(self) -> str:
        if not (times := self.findings.strangeness[self.row]):
            return ""
        said = (
            f"It is unlike any other: its nearest case is {figure(round(times, 1))} times as far as is usual."
        )
        naming, values = self.naming, self.data.values
        typical = np.ma.median(np.ma.masked_invalid(values[:: 1 + len(values) // 500]), axis=0).filled(np.nan)
        is_plain = ~(self.data.categorical | self.data.is_medium)
        off = np.nan_to_num(abs(values[self.row] - typical) / naming.spread) * is_plain
        if off.max() < _FAR_OFF or naming.exhibits.are_pixels:
            return said
        column = naming.features[at := int(off.argmax())]
        cell = brief(naming.cell(self.row, column))
        return f"{said} Its {brief(column.name)} is {cell}, where {figure(typical[at])} is typical."

    def _about_the_neighbours(self) -> str:
        y, size = self.data.outcomes[self.around], len(self.around)
        own, other = int((y == self.given).sum()), int((y == self.suggested).sum())
        if not size:
            return ""
        nearest_cases = f"its {count(size, 'nearest case')}"
        if size in (own, other):
            return f"All of {nearest_cases} are labelled {self.kind(int(y[0]))}."
        sides = [(other, self.suggested), (own, self.given)][:: 1 if other > own else -1]
        (most, first), (fewer, second) = sides
        larger = f"{most or 'none'} {'is' if most < 2 else 'are'} labelled {self.kind(first)}"
        said = f"Of {nearest_cases}, {larger} and {fewer or 'none'} {self.kind(second)}."
        if other <= own and self.findings.kinds["label"][self.row] and self.is_suggested:
            return (
                f"{said} But over the whole table, cases like it are more often {self.kind(self.suggested)}."
            )
        return said


class NumberDossier(Dossier):
    noun = "value"

    @classmethod
    def about(cls, row: int, data: Dataset, findings: Findings, inquiry: Inquiry) -> Self:
        y, twin = data.outcomes, int(findings.twins[row])
        away = np.where(data.target.known, inquiry.away(row), np.inf)
        away[row] = np.inf
        around = least(away, AROUND)
        suggested = y[row] if data.is_changed[row] and data.target.known[row] else findings.suggested[row]
        shown = {twin: "identical"} if twin != NOBODY and data.target.known[twin] else {}
        for each in around[: 3 - len(shown)].tolist():
            shown.setdefault(each, "nearest" if each == around[0] else "near")
        own = y[row] if data.target.known[row] else data.as_read.outcomes[row]
        beside = SideBySide(
            inquiry.naming, [row, *shown], [own, *y[[*shown]]], ["this case", *shown.values()]
        )
        return cls(row, data, findings, inquiry.naming, float(suggested), around, beside)

    @property
    def agrees(self) -> Mask:
        """Those that are nearer to its value than to the one that is suggested instead."""
        y, own = self.data.outcomes[self.around], self.beside.y[0]
        return abs(y - own) <= abs(y - self.suggested) if self.is_suggested else np.ones(len(y), bool)

    def kind(self, y: Any) -> str:
        return self.data.target.rough(y)

    def _about_the_twin(self) -> str:
        if self.beside.titles[1:2] != ["identical"]:
            return ""
        name = brief(self.naming.tag(self.beside.rows[1]), 32)
        return f"{name} has the same features, but {self.naming.kind(self.beside.y[1])}."

    def _about_the_neighbours(self) -> str:
        if not len(y := self.data.outcomes[self.around]):
            return ""
        span = " to ".join(dict.fromkeys(map(self.kind, (y.min(), y.max()))))
        said = f"Its {count(len(y), 'nearest case')} have {span}."
        if not self.is_suggested:
            return said
        if slip := slip_between(self.given, self.suggested):
            return f"{said} {slip}: {self.kind(self.suggested)} would fit."
        return f"{said} Cases like it have about {self.kind(self.suggested)}, which is only an estimate."


def quoted(label: str) -> str:
    return brief(f"“{label}”", 42)
