"""Which sieves to show at one step, and what to say of each."""

from dataclasses import dataclass

import numpy as np

from casesculpt.stream.frames import Lane, StreamFrame
from casesculpt.stream.settings import StreamSettings
from casesculpt.words import amount, count

ONE_LANE = "Case base, oldest first"
_FEW_LANES = 5
_TEMPERS = ("Least choosy", "Less choosy", "Choosy", "More choosy", "Most choosy")


@dataclass(frozen=True, eq=False)
class SieveWords:
    settings: StreamSettings
    frame: StreamFrame

    def few_lanes(self) -> list[Lane]:
        """From the choosiest down: the leader, the one on show, one that takes the case, and a spread."""
        live = [lane for lane in self.frame.lanes[::-1] if not lane.retired]
        places = np.linspace(0, len(live) - 1, min(_FEW_LANES, len(live))).round().astype(int)
        is_free = np.ones(len(places), bool)
        taker = next((lane for lane in (self.frame.leader, *live) if lane.accepted), self.frame.leader)
        for lane in dict.fromkeys(
            each for each in (self.frame.leader, self.frame.shown, taker) if each in live
        ):
            nearest = np.where(is_free, abs(places - live.index(lane)), len(live)).argmin()
            places[nearest], is_free[nearest] = live.index(lane), False
        return [live[place] for place in np.unique(places)]

    def guess_symbol(self) -> str:
        return "τ" if self.settings.method == "sieve++" else "v"

    def about_sieves(self) -> str:
        return (
            "Each sieve is a rival shortlist, scored by how well it stands in for the first rows. "
            "It takes a case that adds enough, and some are choosier. The best, ★, is on the map."
        )

    def about_guesses(self) -> str:
        if self.guess_symbol() == "τ":
            return "Each sieve takes a case that adds at least its threshold τ to its utility."
        return (
            "A sieve aims at half of its guess at the best utility. Utility ends at 1, yet guesses pass it: "
            "the method only knows that the best is at most the capacity times the best single case's."
        )

    def temper(self, lane: Lane) -> str:
        """How choosy a sieve is among the others, and its utility."""
        live = [each for each in self.frame.lanes if not each.retired]
        word = _TEMPERS[round((len(_TEMPERS) - 1) * live.index(lane) / max(len(live) - 1, 1))]
        return f"{word} · score {lane.utility:.0%}"

    def ruling(self, lane: Lane) -> str:
        """A sieve's answer to the arriving case, in a few words."""
        if not self.frame.offered:
            return ""
        if lane.threshold is None:
            return "full"
        adds = f"adds {_as_percent(lane.gain)}"
        if lane.accepted:
            return f"{adds}, needs {_as_percent(max(lane.threshold, 0))} ✓"
        return f"{adds}, needs {_as_percent(lane.threshold)}" if lane.threshold > 0 else "adds nothing"

    def title(self, shown: int | None = None) -> str:
        live = count(sum(not lane.retired for lane in self.frame.lanes), "sieve")
        return live if shown is None else f"{shown} of {live}"

    def fate(self) -> str:
        """The arriving case's."""
        live = [lane for lane in self.frame.lanes if not lane.retired]
        if takers := sum(lane.accepted for lane in live):
            return f"Taken by {takers:,} of all {len(live):,} sieves"
        return "No sieve takes it, so it is let go"

    def standing(self, lane: Lane) -> str:
        fill = f"{len(lane.members):,} of {self.settings.capacity:,} slots, utility {lane.utility:.3f}"
        if lane.guess is None:
            return fill
        role = "Leader" if lane is self.frame.leader else "Sieve"
        return f"{role} {self.guess_symbol()} = {lane.guess:.3g}: {fill}"

    def verdict(self, lane: Lane) -> str:
        gain = f"Gain {amount(lane.gain)}"
        if lane.retired:
            return "Retired: its guess is too low to matter now."
        if not self.frame.offered:
            return "Not offered: it repeats a kept case." if self.frame.step else ""
        if self.frame.arriving in lane.dropped:
            return f"{gain}: added, and cut at once."
        if lane.guess is None:
            return f"{gain}: {'added' if lane.accepted else 'no member is worth less, so it is refused'}."
        if lane.threshold is None:
            return f"{gain}, but the sieve is full: refused."
        if lane.accepted and lane.threshold <= 0:
            return f"{gain}, and any gain will do now: accepted."
        if lane.accepted:
            return f"{gain} ≥ threshold {amount(lane.threshold)}: accepted."
        if lane.threshold <= 0:
            return "No gain: refused."
        return f"{gain} < threshold {amount(lane.threshold)}: refused."


def _as_percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 else f"{amount(100 * share)}%"
