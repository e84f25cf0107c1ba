"""Which case goes next: the doubted first; then the least competent, by gap change, and by precedence."""

from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.jit import kernel, lean
from casesculpt.predictors.base import Appraiser

TIE = Appraiser.tie
NO_CASE = -1


class Tournament(NamedTuple):
    """A tree over the cases, so that a step costs only as much as it changed.

    Each node holds the lowest key below it, and a floor on the gap changes of the cases that tie with
    that key. Being within TIE is not transitive, so the floor only prunes a search that stays exact.
    """

    tree: Floats
    ranks: Ints
    everyone: Ints  # the cases in the order of the leaves
    key: Floats
    gap_change: Floats
    eligible: Mask


class Ranking:
    """While classes are kept, `left` counts the cases of each of the `labels`, and a last one may not go."""

    def __init__(
        self, appraiser: Appraiser, alive: Mask, pinned: Mask, keeps_classes: bool, first: Ints
    ) -> None:
        y, ranks = appraiser.state.cases.y, appraiser.state.cases.ranks
        self._appraiser, self._alive, self._pinned = appraiser, alive, pinned
        self.labels = y.astype(np.int64) if keeps_classes else np.zeros(len(y), np.int64)
        self.left = np.bincount(self.labels[alive], minlength=self.labels.max() + 1)
        self._is_guarding = keeps_classes
        if not keeps_classes:
            self.left[:] = 0
        gap_change = appraiser.gap_change if appraiser.scoring.needs_gap_change else np.zeros(len(y))
        tree = np.full((2, 2 << max(len(y) - 1, 1).bit_length()), np.inf)
        eligible = alive & ~pinned & (self.left[self.labels] != 1)
        self.tournament = Tournament(tree, ranks, ranks.argsort(), appraiser.key, gap_change, eligible)
        self._stale, self._gone, self.first = True, NO_CASE, first

    def next_case(self) -> int:
        appraiser, tournament = self._appraiser, self.tournament
        if len(self.first):
            self.first = self.first[tournament.eligible[self.first]]
            if len(self.first):
                return int(self.first[0])
        changed = tournament.everyone if self._stale or appraiser.changed is None else appraiser.changed
        case = choose(tournament, changed, self._gone, appraiser.tie / appraiser.key_unit)
        self._stale = False
        if case == NO_CASE and self._is_guarding:
            self._is_guarding, self._stale, self.left[:] = False, True, 0
            tournament.eligible[:] = self._alive & ~self._pinned
            return self.next_case()
        return case

    def remove(self, case: int) -> None:
        strike(case, self.tournament.eligible, self.labels, self.left)
        self.struck(case)

    def struck(self, case: int) -> None:
        """After `strike`, for the last of the cases that went."""
        self._gone = case
        if self.left[self.labels[case]] == 1:
            self.tournament.eligible[self.labels == self.labels[case]], self._stale = False, True


@lean
def strike(case: int, eligible: Mask, labels: Ints, left: Ints) -> bool:
    """Returns whether its class is down to one case."""
    eligible[case] = False
    left[labels[case]] -= 1
    return left[labels[case]] == 1


@kernel
def choose(tournament: Tournament, changed: Ints, gone: int, tolerance: float) -> int:
    tree, ranks, everyone, key, gap_change, eligible = tournament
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
            return everyone[node - leaves]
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
