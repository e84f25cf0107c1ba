"""CoAT: the energy is the number of similarity inversions that a new case would add.

Γ counts the triples (a, b, c) with d(a,b) ≤ d(a,c), y_b ≠ y_a and y_c = y_a, and
E(t, r) = Γ(CB + (t, r)) − Γ(CB). That is a sum over unordered pairs {u, v}:

    one class:    [d(u,t) ≤ d(u,v)] + [d(v,t) ≤ d(u,v)]    to every r ≠ y_u
    two classes:  [d(v,t) ≤ d(u,t)] + [d(u,v) ≤ d(u,t)]    to r = y_u, and mirrored for y_v

The pair {u, u} gives the single-case term. A score takes the first kind off class y_u, rather
than adding it to the others.
"""

from typing import Self

import numpy as np
from numpy import int16

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.errors import TooLarge
from casesculpt.jit import inline, kernel
from casesculpt.predictors.base import NO_OWN_ROW, State
from casesculpt.predictors.coat_ranks import CaseRanks, QueryRanks
from casesculpt.predictors.dense import DenseAppraiser, DensePredictor, add_influences, judge, may_lose
from casesculpt.predictors.scoring import LossShape, loss
from casesculpt.work import in_slices

_RANKABLE = 16_000
_STEPS_WORTH_A_RECOUNT = 20
_REFERENCES_IN_CACHE = 8


class InversionState(State):
    """`_totals` is (classes + 1, queries): the scores, own rows included, then the common term."""

    def __init__(self, predictor: "CoAT", queries: Floats, own: Ints, alive: Mask) -> None:
        super().__init__(predictor, own, alive)
        if len(self.cases) > _RANKABLE:
            raise TooLarge(
                f"CoAT predicts from at most {_RANKABLE:,} cases, not {len(self.cases):,}.", _RANKABLE
            )
        if "ranks" not in predictor.cache:
            predictor.cache["ranks"] = CaseRanks.of(self.cases)
        self.between = predictor.cache["ranks"].between
        self.ranks = QueryRanks.of(self.cases, predictor.cache["ranks"], queries)
        self._recount()

    def copy(self) -> Self:
        twin = super().copy()
        twin._totals = self._totals.copy()
        return twin

    def move_to(self, alive: Mask) -> None:
        moving = np.flatnonzero(alive != self.alive)
        if len(moving) > _STEPS_WORTH_A_RECOUNT:
            self.alive = alive.copy()
            self._recount()
            return
        for case in moving:
            self.alive = self.alive.copy()
            self.alive[case] = alive[case]
            share = np.zeros(self._totals.shape, int16)
            _add_share(case, 0, len(self.own), *self._layout(), share)
            self._totals += share if alive[case] else -share

    def scores(self) -> Ints:
        return self._without_own_rows()[:-1].T

    def energies(self) -> Ints:
        totals = self._without_own_rows().astype(np.int64)
        return (totals[:-1] + totals[-1]).T

    def _without_own_rows(self) -> Ints:
        share = np.zeros(self._totals.shape, int16)
        if (self.own != NO_OWN_ROW).any():
            _add_own_shares(self.own, *self._layout(), share)
        return self._totals - share

    def _layout(self) -> tuple[Mask, Ints, Ints, Ints, Ints]:
        return self.alive, self.cases.y, self.between, self.ranks.from_case, self.ranks.from_query

    def _recount(self) -> None:
        totals = np.zeros((self.cases.n_classes + 1, len(self.own)), np.int32)
        layout = (*self._layout()[:-1], self.ranks.nearest_first, totals)
        if len(self.own) > len(self.alive):
            in_slices(lambda part: _count(part.start, part.stop, *layout), len(self.own), 4 * len(self.alive))
        else:  # Each slice builds every case's table, which few queries do not repay.
            _count(0, len(self.own), *layout)
        self._totals = totals


class InversionAppraiser(DenseAppraiser):
    """Keeps each case's share of each score: `_mine[t, u]` of u's class, `_theirs[t, r, u]` of the others."""

    state: InversionState

    def _build(self) -> None:
        state, packed = self.state, self._packed
        self._scores = np.ascontiguousarray(state.scores())
        self._from_case = np.ascontiguousarray(state.ranks.from_case[packed].T)
        self._from_query = np.ascontiguousarray(state.ranks.from_query[packed].T)
        self._mine = np.zeros(self._from_case.shape, int16)
        self._theirs = np.zeros((len(state.own), state.cases.n_classes, len(packed)), int16)
        outward = state.between if len(packed) == len(state.alive) else state.between[np.ix_(packed, packed)]
        inward = np.empty_like(outward)
        in_slices(lambda rows: np.copyto(inward[rows], outward[:, rows].T), len(packed), 20 * len(packed))
        layout = (self._place[state.own], self._y, outward, inward, *self._shares())
        in_slices(
            lambda part: _fill_shares(part.start, part.stop, *layout),
            len(state.own), len(packed) ** 2 / 10, "Weighing cases",
        )  # fmt: skip

    def _shares(self) -> tuple[Ints, Ints, Ints, Ints]:
        return self._from_case, self._from_query, self._mine, self._theirs

    def _prepare(self, gone: int, place: int) -> tuple[object, ...]:
        state, packed = self.state, self._packed[: self._size]
        outward, inward = state.between[gone, packed], state.between[packed, gone]
        y = self._y[: self._size]
        return gone, place, state.cases.y[gone], state.own, y, outward, inward, *self._shares(), self._scores

    @staticmethod
    def _sweep(*arguments: object) -> float:
        return _sweep(*arguments)


class CoAT(DensePredictor):
    """Complexity-based analogical transfer (Badra, IJCAI 2020)."""

    state_type, appraiser_type = InversionState, InversionAppraiser

    def query_cost(self) -> float:
        return 25.0 * len(self.cases_)


@inline
def _alike(u_to_t: int, u_to_v: int, v_to_t: int, v_to_u: int) -> int16:
    return int16(int16(u_to_t <= u_to_v) + int16(v_to_t <= v_to_u))


@inline
def _unlike(u_to_t: int, u_to_v: int, t_to_u: int, t_to_v: int) -> int16:
    """What a pair of two classes adds to u's class."""
    return int16(int16(t_to_v <= t_to_u) + int16(u_to_v <= u_to_t))


@kernel
def _add_share(
    v: int,
    lo: int,
    hi: int,
    alive: Mask,
    y: Ints,
    between: Ints,
    from_case: Ints,
    from_query: Ints,
    share: Ints,
) -> None:
    """Add the pairs of v with itself and each present case, for queries lo to hi."""
    v_to_t, t_to_v, to_v, common = (
        from_case[v, lo:hi],
        from_query[v, lo:hi],
        share[y[v], lo:hi],
        share[-1, lo:hi],
    )
    for u in range(len(y)):
        if not alive[u] and u != v:
            continue
        u_to_t, u_to_v, v_to_u = from_case[u, lo:hi], between[u, v], between[v, u]
        if y[u] == y[v]:
            for t in range(hi - lo):
                common[t] += _alike(u_to_t[t], u_to_v, v_to_t[t], v_to_u)
        else:
            t_to_u, to_u = from_query[u, lo:hi], share[y[u], lo:hi]
            for t in range(hi - lo):
                to_u[t] += _unlike(u_to_t[t], u_to_v, t_to_u[t], t_to_v[t])
                to_v[t] += _unlike(v_to_t[t], v_to_u, t_to_v[t], t_to_u[t])
    for t in range(hi - lo):
        to_v[t] -= common[t]


@kernel
def _add_own_shares(
    own: Ints, alive: Mask, y: Ints, between: Ints, from_case: Ints, from_query: Ints, share: Ints
) -> None:
    """Query t *is* case v here, so d(v,t) = 0 and d(u,t) = d(u,v), and only one comparison is left."""
    for t, v in enumerate(own):
        if v == NO_OWN_ROW or not alive[v]:
            continue
        for u in range(len(y)):
            if alive[u] and y[u] == y[v]:
                share[y[v], t] -= 2
                share[-1, t] += 2
            elif alive[u]:
                share[y[u], t] += 2
                share[y[v], t] += 2 * (between[v, u] == between[v, v])


@kernel
def _count(
    lo: int, hi: int, alive: Mask, y: Ints, between: Ints, from_case: Ints, nearest_first: Ints, totals: Ints
) -> None:
    """Every pair at once, in O(n) a query: each comparison's sum over v is a count of ranks."""
    n = len(y)
    friends, enemies = np.empty(2 * n + 2, np.int32), np.empty(2 * n + 2, np.int32)
    common = totals[-1, lo:hi]
    for u in range(n):
        if not alive[u]:
            continue
        friends[:], enemies[:] = 0, 0
        for v in range(n):
            friends[between[u, v]] += alive[v] & (y[v] == y[u])
            enemies[between[u, v]] += alive[v] & (y[v] != y[u])
        friends[between[u, u]] += 1  # The pair {u, u} counts from both ends.
        for rank in range(2 * n + 1):
            enemies[rank + 1] += enemies[rank]
            friends[2 * n - rank] += friends[2 * n + 1 - rank]
        ranks, to_u = from_case[u, lo:hi], totals[y[u], lo:hi]
        for t in range(hi - lo):
            code = np.uint16(ranks[t])
            to_u[t] += enemies[code] - friends[code]
            common[t] += friends[code]
    seen, nearer_enemies = np.empty(len(totals), np.int32), np.empty(len(totals), np.int32)
    for t in range(lo, hi):
        seen[:], nearer_enemies[:] = 0, 0
        everyone, start = 0, 0
        for j in range(n):
            entry = nearest_first[t, j]
            case = np.uint16(max(entry, ~entry))
            everyone += alive[case]
            seen[y[case]] += alive[case]
            if entry >= 0:
                for i in range(start, j + 1):
                    case = np.uint16(max(nearest_first[t, i], ~nearest_first[t, i]))
                    nearer_enemies[y[case]] += alive[case] * (everyone - seen[y[case]])
                start = j + 1
        for r in range(len(totals) - 1):
            totals[r, t] += nearer_enemies[r]


@kernel
def _add_pairs(
    sign: int16, class_v: int16, v_to_t: int16, t_to_v: int16, y: Ints, v_to_u: Ints, u_to_v: Ints,
    u_to_t: Ints, t_to_u: Ints, mine: Ints, theirs: Ints,
) -> None:  # fmt: skip
    """For one reference case, add the pair {u, v} to the share of every packed case u."""
    for u in range(len(y)):
        alike = _alike(u_to_t[u], u_to_v[u], v_to_t, v_to_u[u])
        to_u = _unlike(u_to_t[u], u_to_v[u], t_to_u[u], t_to_v)
        to_v = _unlike(v_to_t, v_to_u[u], t_to_v, t_to_u[u])
        same = y[u] == class_v
        mine[u] += sign * (int16(-alike) if same else to_u)
        theirs[u] += sign * (int16(0) if same else to_v)


@kernel
def _fill_shares(
    lo: int, hi: int, own: Ints, y: Ints, outward: Ints, inward: Ints,
    from_case: Ints, from_query: Ints, mine: Ints, theirs: Ints,
) -> None:  # fmt: skip
    for start in range(lo, hi, _REFERENCES_IN_CACHE):
        for v in range(len(y)):
            for t in range(start, min(start + _REFERENCES_IN_CACHE, hi)):
                if v != own[t]:
                    _add_pairs(
                        int16(1), y[v], from_case[t, v], from_query[t, v], y, outward[v], inward[v],
                        from_case[t], from_query[t], mine[t], theirs[t, y[v]],
                    )  # fmt: skip


@kernel
def _sweep(
    lo: int, hi: int, gone: int, place: int, class_gone: int, own_case: Ints, y: Ints,
    outward: Ints, inward: Ints, from_case: Ints, from_query: Ints, mine: Ints, theirs: Ints, scores: Ints,
    favoured: Ints, truth: Ints, weights: Floats, own: Ints, units: Floats, shape: LossShape, with_gap: bool,
    totals: Floats, tally: Ints,
) -> float:  # fmt: skip
    size, total_loss = len(y), 0.0
    shift, reach = np.empty(size, int16), 2 * size  # One case moves a difference of scores by at most 2n.
    for t in range(lo, hi):
        if gone != NO_OWN_ROW:
            to_t, from_t, counted = from_case[t, place], from_query[t, place], gone != own_case[t]
            scores[t, class_gone] -= counted * mine[t, place]
            for r in range(len(tally) - 1):
                scores[t, r] -= counted * theirs[t, r, place]
                theirs[t, r, place] = theirs[t, r, size]
            from_case[t, place], from_query[t, place] = from_case[t, size], from_query[t, size]
            mine[t, place] = mine[t, size]
            if counted:
                _add_pairs(
                    int16(-1), int16(class_gone), to_t, from_t, y, outward, inward,
                    from_case[t], from_query[t], mine[t], theirs[t, class_gone],
                )  # fmt: skip
        true, skipped = truth[t], int(own[t] != NO_OWN_ROW)
        gap, unit, unit_less = judge(scores[t], favoured, true, t, tally), units[skipped], units[skipped + 1]
        total_loss += weights[t] * loss(gap * unit, shape)
        with_loss = may_lose(gap * unit, shape) or may_lose((gap + reach) * unit_less, shape)
        if not (with_loss or with_gap):
            continue
        shift[:] = -2 * reach
        own_class, true_class, true_code = mine[t], theirs[t, true], int16(true)
        for r in range(len(tally) - 1):
            behind = scores[t, true] - scores[t, r] - gap
            if r != true and behind >= -reach:
                rival_class, rival_code, start = theirs[t, r], int16(r), int16(behind)
                for u in range(size):
                    share = own_class[u]
                    lost = int16(true_class[u] + (share if y[u] == true_code else int16(0)))
                    won = int16(rival_class[u] + (share if y[u] == rival_code else int16(0)))
                    shift[u] = max(shift[u], int16(start + won - lost))
        add_influences(
            shift, gap, gap * unit, unit_less, weights[t], own[t], shape, with_loss, with_gap, totals
        )
    return total_loss
