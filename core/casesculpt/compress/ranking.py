"""Which case goes next: the doubted first; then the least competent, by gap change, and by precedence."""

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import kernel
from casesculpt.predictors.base import Appraiser

TIE = Appraiser.tie
NO_CASE = -1


class Ranking:
    """A tournament tree, so that a step costs only as much as it changed.

    Each node holds the lowest key below it, and a floor on the gap changes of the cases that tie with
    that key. Being within TIE is not transitive, so the floor only prunes a search that stays exact.
    """

    def __init__(
        self, appraiser: Appraiser, alive: Mask, pinned: Mask, keeps_classes: bool, first: Ints
    ) -> None:
        y, self._ranks = appraiser.state.cases.y, appraiser.state.cases.ranks
        self._appraiser, self._y, self._alive, self._pinned = appraiser, y, alive, pinned
        self._tree = np.full((2, 2 << max(len(y) - 1, 1).bit_length()), np.inf)
        self._everyone = self._ranks.argsort()  # The cases in the order of the leaves.
        self._left = np.bincount(y[alive]).tolist() if keeps_classes else None
        self._eligible = alive & ~pinned
        if self._left:
            self._eligible &= np.append(self._left, 0).take(y, mode="clip") > 1
        uses_gaps = appraiser.scoring.needs_gap_change
        self._gap_change = appraiser.gap_change if uses_gaps else np.zeros(len(y))
        self._stale, self._gone, self._first = True, NO_CASE, first[::-1].tolist()

    def next_case(self) -> int:
        while self._first:
            if self._eligible[case := self._first.pop()]:
                return case
        appraiser = self._appraiser
        changed = self._everyone if self._stale or appraiser.changed is None else appraiser.changed
        keys, tolerance = (
            (appraiser.key, self._gap_change, self._eligible),
            appraiser.tie / appraiser.key_unit,
        )
        leaf = _choose(self._tree, self._ranks, changed, self._gone, *keys, tolerance)
        self._stale = False
        if leaf == NO_CASE and self._left is not None:
            self._left, self._eligible, self._stale = None, self._alive & ~self._pinned, True
            return self.next_case()
        return NO_CASE if leaf == NO_CASE else int(self._everyone[leaf])

    def remove(self, case: int) -> None:
        self._eligible[case], self._gone = False, case
        if self._left is not None:
            label = self._y[case]
            self._left[label] -= 1
            if self._left[label] == 1:
                self._eligible[self._y == label], self._stale = False, True


@kernel
def _choose(
    tree: Floats, ranks: Ints, changed: Ints, gone: int, key: Floats, gap_change: Floats, eligible: Mask,
    tolerance: float,
) -> int:  # fmt: skip
    keys, floors, leaves = tree[0], tree[1], tree.shape[1] // 2
    whole = len(changed) == len(key)
    for i in range(len(changed) + (gone != NO_CASE)):
        case = changed[i] if i < len(changed) else gone
        node = leaves + ranks[case]
        keys[node], floors[node] = (key[case], gap_change[case]) if eligible[case] else (np.inf, np.inf)
        while node > 1 and not whole and _play(keys, floors, node // 2, tolerance):
            node //= 2
    for node in range(leaves - 1 if whole else 0, 0, -1):
        _play(keys, floors, node, tolerance)
    if keys[1] == np.inf:
        return NO_CASE

    limit, lowest, stack = keys[1] + tolerance, np.inf, np.empty(128, np.int64)
    stack[0], depth = 1, 1
    while depth:
        depth -= 1
        node = stack[depth]
        if keys[node] > limit or floors[node] >= lowest:
            continue
        if node >= leaves:
            lowest = floors[node]
        else:
            better = 2 * node + (floors[2 * node + 1] < floors[2 * node])
            stack[depth], stack[depth + 1] = better ^ 1, better
            depth += 2
    stack[0], depth = 1, 1
    while True:
        depth -= 1
        node = stack[depth]
        if keys[node] > limit or floors[node] > lowest + TIE:
            continue
        if node >= leaves:
            return node - leaves
        stack[depth], stack[depth + 1] = 2 * node + 1, 2 * node
        depth += 2


@kernel
def _play(keys: Floats, floors: Floats, node: int, tolerance: float) -> bool:
    """Work a node out from its children; True if it changed."""
    left, right = 2 * node, 2 * node + 1
    key = min(keys[left], keys[right])
    floor = min(
        floors[left] if keys[left] <= key + tolerance else np.inf,
        floors[right] if keys[right] <= key + tolerance else np.inf,
    )
    moved = key != keys[node] or floor != floors[node]
    keys[node], floors[node] = key, floor
    return moved
