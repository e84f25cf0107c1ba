"""The one selection that the map, the bars and the tables share."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    """Some rows, or an empty spot of the map. With neither, the case that goes next is in focus."""

    rows: frozenset[int] = frozenset()
    spot: tuple[float, float] | None = None

    @classmethod
    def of(cls, rows: Iterable[int]) -> "Selection":
        return cls(frozenset(map(int, rows)))
