"""What the views show at one step, worked out from a trace."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.stream.trace import LaneHistory, StreamTrace
from casesculpt.stream.utility import Utility
from casesculpt.words import count


@dataclass(frozen=True, eq=False)
class Lane:
    """One sieve after a step, or the only set of a method without sieves."""

    id: int
    """The same for as long as the lane lives."""
    guess: float | None
    """v for Sieve-Streaming, τ for Sieve-Streaming++, and None if the lane is no sieve."""
    members: Ints
    """Row ids, in order of arrival."""
    utility: float
    gain: float
    """What the arriving case adds to the utility of the members that it found here."""
    threshold: float | None
    """The gain that was asked of the arriving case. None if the lane was full, or is no sieve."""
    next_threshold: float | None
    """The gain that the lane asks now."""
    accepted: bool
    dropped: Ints
    """The rows that left at this step."""
    full: bool
    appeared: bool
    retired: bool
    """It went at this step, before the case was offered, and is in no later frame."""


@dataclass(frozen=True, eq=False)
class StreamFrame:
    """The state after `step` cases have arrived."""

    step: int
    arriving: int | None
    retrieved: int | None
    """The nearest row of the case base, as that was before this step."""
    retrieval_distance: float | None
    offered: bool
    """False if the arriving case is identical to one in the case base."""
    lanes: tuple[Lane, ...]
    """By rising guess."""
    leader: Lane
    shown: Lane
    """The lane that was asked for if it is here, otherwise the leader."""
    sentence: str

    @property
    def members(self) -> Ints:
        return self.shown.members


class StreamFrames:
    """The trace holds who was where and when. Gains and utilities are worked out again on demand."""

    def __init__(self, trace: StreamTrace, name: Callable[[int], str]) -> None:
        self.trace, self._name = trace, name
        self._window = getattr(trace.model, "window", None)
        self._near = lru_cache(1024)(self._find_near)

    def __call__(self, step: int, shown: int | None = None) -> StreamFrame:
        trace, ids = self.trace, self.trace.arrivals.ids
        if not 0 <= step <= len(ids):
            raise IndexError(f"Step {step} is outside 0 to {len(ids)}.")
        utility = trace.arrivals.utility
        if self._window and step:
            latest = trace.arrivals.points[max(step - self._window, 0) : step]
            utility = Utility(latest, trace.arrivals.opening.case_distance)
        away = utility.reach(trace.arrivals.points[max(step - 1, 0) : step])
        lanes = {
            number: self._lane(number, history, step, utility, away)
            for number, history in trace.lanes.items()
            if history.opened <= step <= history.retired
            # The lane that stands in until there are sieves has no retirement worth showing.
            and not (history.guess is None and history.retired == step)
        }
        leader = lanes[self._leader(step)]
        arriving = int(ids[step - 1]) if step else None
        retrieved = distance = None
        if step and trace.retrieval[0][step - 1] >= 0:
            retrieved, distance = int(ids[trace.retrieval[0][step - 1]]), float(trace.retrieval[1][step - 1])
        live, twin = tuple(lanes.values()), self._twin(step) if distance == 0 else None
        case = "" if arriving is None else self._name(arriving)
        if arriving is None:
            sentence = f"No case has arrived yet: {len(ids):,} are waiting."
        elif twin is not None:
            sentence = f"{case} is identical to {self._name(twin)}, so it was not offered."
        elif leader.guess is None:
            sentence = self._about_one_lane(case, arriving, leader)
        else:
            sentence = _about_sieves(case, live, leader, self._leader(step - 1) != leader.id)
        offered = step > 0 and twin is None
        picked = leader if shown is None else lanes.get(shown, leader)
        return StreamFrame(step, arriving, retrieved, distance, offered, live, leader, picked, sentence)

    def _twin(self, step: int) -> int | None:
        """The kept row that the arriving one is identical to, in its class too if that counts."""
        arrivals = self.trace.arrivals
        arriving, kept = arrivals.ids[step - 1 : step], arrivals.ids[self.trace.base.at(step - 1)]
        twins = kept[arrivals.opening.case_distance(arrivals.cases(arriving), arrivals.cases(kept))[0] == 0]
        return int(twins[0]) if len(twins) else None

    def _leader(self, step: int) -> int:
        return int(self.trace.leaders.until(step).values[-1])

    def _find_near(self, utility: Utility, cases: bytes) -> Floats:
        return utility.near(self.trace.arrivals.points[np.frombuffer(cases, np.int64)])

    def _lane(self, number: int, history: LaneHistory, step: int, utility: Utility, away: Floats) -> Lane:
        model, ids, stays, guess = self.trace.model, self.trace.arrivals.ids, history.stays, history.guess
        find_near = self._find_near if self._window else self._near
        before, after = stays.at(step - 1), stays.at(step)
        near = find_near(utility, before.tobytes())
        was, now = utility.value(near), utility.value(find_near(utility, after.tobytes()))
        return Lane(
            id=number,
            guess=guess,
            members=ids[after],
            utility=now,
            gain=float(np.maximum(near - away, 0).sum() / utility.total) if utility.total else 0.0,
            threshold=None if guess is None else model.threshold(guess, was, len(before)),
            next_threshold=None if guess is None else model.threshold(guess, now, len(after)),
            accepted=bool((stays.came == step).any()),
            dropped=ids[stays.cases[stays.left == step]],
            full=len(after) >= model.capacity,
            appeared=guess is not None and history.opened == step,
            retired=history.retired == step,
        )

    def _about_one_lane(self, case: str, row: int, lane: Lane) -> str:
        size = count(len(lane.members), "case")
        if hasattr(self.trace.model, "epsilon"):
            fate = "stands in as the case base" if lane.accepted else "was let go"
            return f"{case} {fate}: no case has had any gain yet, so there are no sieves."
        if not lane.accepted:
            return f"{case} was let go: swapping it for a member would not help."
        if not len(lane.dropped):
            return f"{case} was added, which makes {size}."
        if lane.full and row not in lane.dropped:
            return f"{case} replaced {self._name(int(lane.dropped[0]))}."
        return f"{case} filled the case base, so it was cut down to {size}."


def _about_sieves(case: str, lanes: tuple[Lane, ...], leader: Lane, new_leader: bool) -> str:
    live = [lane for lane in lanes if not lane.retired]
    takers, appeared = sum(lane.accepted for lane in live), sum(lane.appeared for lane in live)
    with_room = sum(lane.threshold is not None for lane in live)
    if takers:
        text = f"{case} joined {takers:,} of {count(len(live), 'sieve')}"
        if not new_leader:
            text += ", the leader among them" if leader.accepted else ", but not the leader"
    elif not with_room:
        text = f"{case} was let go: every sieve is full"
    else:
        text = f"{case} was let go: it adds too little to the {count(with_room, 'sieve')} with room"
    clauses = [text]
    if appeared:
        clauses.append(f"its gain on its own is the largest yet, so {count(appeared, 'sieve')} opened")
    if retired := len(lanes) - len(live):
        clauses.append(f"{count(retired, 'low sieve')} retired")
    if new_leader:
        clauses.append("another sieve now leads")
    return "; ".join(clauses) + "."
