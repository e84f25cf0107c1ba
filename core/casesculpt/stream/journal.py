"""How a method tells a replay what it does.

A case is its position in the stream, from 0. Case c arrives at step c + 1, and step 0 is before any.
A lane is one set of cases: a sieve, or the only set of a method without sieves.
"""

from collections.abc import Iterable

ONLY_LANE = 0
NEVER = 2**62


class Journal:
    """Forgets everything, so that memory does not grow with the stream."""

    def open(self, lane: int, guess: float, step: int) -> None: ...

    def retire(self, lane: int, step: int) -> None: ...

    def lead(self, lane: int, step: int) -> None: ...

    def accept(self, lane: int, cases: Iterable[int]) -> None:
        """The cases join the lane, each at the step of its arrival."""

    def drop(self, lane: int, cases: Iterable[int], step: int) -> None: ...


class Recorder(Journal):
    """Remembers everything. The only lane is open and leads from the start."""

    def __init__(self) -> None:
        self.guesses: dict[int, float | None] = {ONLY_LANE: None}
        self.opened = {ONLY_LANE: 0}
        self.retired: dict[int, int] = {}
        self.leaders = {0: ONLY_LANE}
        self.left: dict[tuple[int, int], int] = {}

    def open(self, lane: int, guess: float, step: int) -> None:
        self.guesses[lane], self.opened[lane] = guess, step

    def retire(self, lane: int, step: int) -> None:
        self.retired[lane] = step

    def lead(self, lane: int, step: int) -> None:
        self.leaders[step] = lane

    def accept(self, lane: int, cases: Iterable[int]) -> None:
        self.left.update(((lane, int(case)), NEVER) for case in cases)

    def drop(self, lane: int, cases: Iterable[int], step: int) -> None:
        self.left.update(((lane, int(case)), step) for case in cases)
