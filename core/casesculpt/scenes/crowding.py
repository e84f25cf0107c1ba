"""Which pictures and labels fit on a map, and how large. Places are in pixels. Light to import."""

from collections.abc import Iterable

import numpy as np

from casesculpt.arrays import Floats, Ints

SIDES = (64, 48, 36, 28, 22, 17)
"""Few sizes, so that thumbnails are seldom made anew while cases go."""
MOST_THUMBNAILS, MOST_SNIPPETS = 2500, 160
_OVERLAP, _ENOUGH = 0.75, 0.55

Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""


def thumbnails_at(places: Floats, scale: float) -> tuple[int, Ints]:
    """The largest side at which most places get a thumbnail, and those that do. Or (0, none)."""
    for side in SIDES if 0 < len(places) <= MOST_THUMBNAILS else ():
        cells = np.floor(places / (_OVERLAP * side * scale)).astype(np.int64)
        firsts = np.unique(cells[:, 0] << 32 | cells[:, 1] & 0xFFFFFFFF, return_index=True)[1]
        if len(firsts) >= (_ENOUGH if side == SIDES[-1] else 0.85) * len(places):
            return round(side * scale), np.sort(firsts)
    return 0, np.empty(0, int)


def apart(choices: Iterable[Iterable[Box]], taken: list[Box], area: Box) -> dict[int, Box]:
    """For each label in turn, the first of its boxes that is inside and free. They are added to `taken`."""
    placed: dict[int, Box] = {}
    for label, boxes in enumerate(choices):
        for box in boxes:
            left, top, right, bottom = box
            is_inside = left >= area[0] and top >= area[1] and right <= area[2] and bottom <= area[3]
            if is_inside and not any(
                left < r and right > le and top < b and bottom > t for le, t, r, b in taken
            ):
                taken.append(placed.setdefault(label, box))
                break
    return placed
