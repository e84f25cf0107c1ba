"""A lane's numbers, in words."""

from typing import TYPE_CHECKING

from casesculpt_app.state.streaming import Shot

if TYPE_CHECKING:
    from casesculpt.stream.frames import Lane


def amount(value: float) -> str:
    """Two significant digits of a gain or a threshold."""
    return f"{value:.2g}".replace("e-0", "e-").replace("-", "−")


def guess_symbol(shot: Shot) -> str:
    return "τ" if shot.replay.settings.method == "sieve++" else "v"


def standing(shot: Shot, lane: "Lane") -> str:
    fill = f"{len(lane.members):,} of {shot.replay.settings.capacity:,} slots, utility {lane.utility:.3f}"
    if lane.guess is None:
        return fill
    role = "Leader" if lane is shot.frame.leader else "Sieve"
    return f"{role} {guess_symbol(shot)} = {lane.guess:.3g}: {fill}"


def verdict(shot: Shot, lane: "Lane") -> str:
    gain = f"Gain {amount(lane.gain)}"
    if lane.retired:
        return "Retired: its guess is too low to matter now."
    if not shot.frame.offered:
        return "Not offered: it repeats a kept case." if shot.frame.step else ""
    if shot.frame.arriving in lane.dropped:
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
