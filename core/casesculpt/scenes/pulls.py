"""What a case is to a case base of numbers: its role, and how far it pulls which predictions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from casesculpt.arrays import Array, Mask
from casesculpt.compress.inspection import Worth
from casesculpt.scenes.naming import Naming
from casesculpt.scenes.neighbourhood import AROUND, Neighbours
from casesculpt.scenes.roles import Role
from casesculpt.words import brief, count, figure

_STANDS_OUT = 0.15  # spreads from its neighbours' median


@dataclass(frozen=True, eq=False)
class NumberRole(Role):
    """`cover` is its nearest kept case. Its outcome is `apart` from its neighbours' by so many spreads."""

    apart: float

    @classmethod
    def of(
        cls, worth: Worth, y: Array, alive: Mask, neighbours: Neighbours, is_doubted: bool = False
    ) -> Self:
        run, away = neighbours.run, neighbours.away(worth.row)
        cover, around = neighbours.nearest(away, 1, alive), y[neighbours.nearest(away, AROUND)]
        values = np.column_stack([run.sources.values[rows := [worth.row, *cover]], y[rows]])
        is_twin = np.array_equal(values[:1], values[1:], equal_nan=True)
        apart = (y[worth.row] - np.median(around)) / run.problem.quantities.extent.spread
        found = y[worth.row], around, len(run.cases) - 1, next(map(int, cover), None)
        return cls(worth, *found, is_twin, bool(is_doubted), float(apart))

    @property
    def name(self) -> str:
        kind, stands_out = self.worth.kind, abs(self.apart) > _STANDS_OUT
        if self.cover is None:
            return "last"
        if self.is_doubted:
            return "doubted"
        if kind in ("redundant", "neutral"):
            return "covered"
        if kind == "harmful":
            return "odd" if stands_out else "overreaching"
        return "holding" if stands_out else "typical"

    def sentence(self, naming: Naming, in_full: bool = True) -> str:
        rough, side = naming.target.rough, "high" if self.apart > 0 else "low"
        near = f"its {count(len(self.around), 'nearest case')} have about {rough(np.median(self.around))}"
        claim, ground = {
            "last": ("It is the only case left", ""),
            "doubted": ("Its value looks wild", f"{near}, so it goes first"),
            "covered": ("The other cases cover it", ""),
            "odd": (f"It is misleadingly {side}", near),
            "overreaching": ("The cases round it do better without it", ""),
            "holding": (f"It holds the predictions {'up' if self.apart > 0 else 'down'}", near),
            "typical": ("It is typical", f"{near} too"),
        }[self.name]
        return f"{claim}: {ground}." if ground and in_full else f"{claim}."

    def doubt(self, name: str) -> str:
        return f"Wild values go first. That of {name} is far from its neighbours'."

    def consequence(self, naming: Naming, past: bool = False) -> str:
        """Which way it pulls, and its strongest pull in full."""
        worth, rough = self.worth, naming.target.rough
        if not (pulls := worth.pulls).any():
            return ""
        up, down, at = int((pulls > 0).sum()), int((pulls < 0).sum()), int(worth.swayed[0])
        ways = (
            f"{up:,} up and {down:,} down"
            if up and down
            else f"{'them' if up + down > 1 else 'it'} {'up' if up else 'down'}"
        )
        name, (before, after, truth) = (
            naming.case(worth.references[at]),
            map(rough, (worth.without_it[at], worth.with_it[at], worth.truth[at])),
        )
        moved = f"from {before} to {after}" if before != after else f"by {figure(abs(pulls[at]))} to {after}"
        name = brief(name) + (", for one," if up + down > 1 else "")
        return f"It {'pulled' if past else 'pulls'} {ways}: {name} {moved}, where the truth is {truth}."

    def aftermath(self) -> str:
        if not (pulls := self.worth.pulls).any():
            return "No prediction moved much"
        moved = count(int(np.count_nonzero(pulls)), "prediction")
        return f"{moved} moved, by up to {figure(np.abs(pulls).max())}"


def pull_text(pull: float) -> str:
    return f"{'↑' if pull > 0 else '↓'} {figure(float(f'{abs(pull):.2g}'))}"
