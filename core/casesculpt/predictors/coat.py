"""CoAT: the energy is the number of similarity inversions that a new case would add.

Γ counts the triples (a, b, c) with d(a,b) ≤ d(a,c), y_b ≠ y_a and y_c = y_a, and
E(t, r) = Γ(CB + (t, r)) − Γ(CB). That is a sum over unordered pairs {u, v}:

    one class:    [d(u,t) ≤ d(u,v)] + [d(v,t) ≤ d(u,v)]    to every r ≠ y_u
    two classes:  [d(v,t) ≤ d(u,t)] + [d(u,v) ≤ d(u,t)]    to r = y_u, and mirrored for y_v

The pair {u, u} gives the single-case term. A score takes the first kind off class y_u, rather
than adding it to the others.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy import int16

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.errors import TooLarge
from casesculpt.jit import inline, kernel, lean
from casesculpt.predictors.base import NO_OWN_ROW, State
from casesculpt.predictors.coat_ranks import CaseRanks, QueryRanks
from casesculpt.predictors.dense import (
    DenseAppraiser,
    DensePredictor,
    Departure,
    Jury,
    Part,
    add_influences,
    judge,
    may_lose,
)
from casesculpt.predictors.scoring import loss
from casesculpt.work import in_slices, part_of

_MOST_IN_16_BITS = 8000  # One case moves a difference of scores by at most 2n, and a sweep needs twice that.
_PAIRS_A_BLOCK = 4_000_000
_STEPS_WORTH_A_RECOUNT = 20
_REFERENCES_IN_CACHE = 8


class InversionState(State):
    """`_totals` is (classes + 1, queries): the scores, own rows included, then the common term."""

    def __init__(self, predictor: "CoAT", queries: Floats, own: Ints, alive: Mask) -> None:
        super().__init__(predictor, own, alive)
        if len(self.cases) > (most := predictor.max_cases):
            raise TooLarge(f"CoAT predicts from at most {most:,} cases, not {len(self.cases):,}.", most)
        self.share_type = int16 if len(self.cases) <= _MOST_IN_16_BITS else np.int32
        if "ranks" not in predictor.cache:
            predictor.cache["ranks"] = CaseRanks.of(self.cases)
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
            share = np.zeros(self._totals.shape, self.share_type)
            _add_share(case, self.alive, self.cases.y, self.ranks, share)
            self._totals += share if alive[case] else -share

    def scores(self) -> Ints:
        return self._without_own_rows()[:-1].T

    def energies(self) -> Ints:
        totals = self._without_own_rows().astype(np.int64)
        return (totals[:-1] + totals[-1]).T

    def _without_own_rows(self) -> Ints:
        share = np.zeros(self._totals.shape, self.share_type)
        if (self.own != NO_OWN_ROW).any():
            _add_own_shares(self.own, self.alive, self.cases.y, self.ranks.between, share)
        return self._totals - share

    def _recount(self) -> None:
        alive, y, count = self.alive, self.cases.y, len(self.own)
        totals = np.zeros((self.cases.n_classes + 1, count), np.int32)
        # Each slice builds every case's table, which few queries do not repay.
        cost = 4 * len(alive) if count > len(alive) else 0
        in_slices(lambda part: _count(part.start, part.stop, alive, y, self.ranks, totals), count, cost)
        self._totals = totals


class _Shares(NamedTuple):
    """For reference case t and packed case u: the ranks of d(u, t), and u's share of each score."""

    from_case: Ints
    from_query: Ints
    mine: Ints  # [t, u], of u's class
    theirs: Ints  # [t, r, u], of the others
    scores: Ints


class _Partner(NamedTuple):
    """Case v: its class, and the ranks of its distances to and from a reference case and each packed case."""

    label: int16
    to_t: int
    from_t: int
    outward: Ints
    inward: Ints


class InversionAppraiser(DenseAppraiser):
    state: InversionState

    def _build(self) -> None:
        state, packed, ranks = self.state, self._packed, self.state.ranks
        self.shift_type = state.share_type
        self._shares = shares = _Shares(
            from_case=np.ascontiguousarray(ranks.from_case[packed].T),
            from_query=np.ascontiguousarray(ranks.from_query[packed].T),
            mine=np.zeros((len(state.own), len(packed)), self.shift_type),
            theirs=np.zeros((len(state.own), state.cases.n_classes, len(packed)), self.shift_type),
            scores=np.ascontiguousarray(state.scores()),
        )
        self._add_all_pairs()
        for t in np.flatnonzero((own := self._place[state.own]) != NO_OWN_ROW).tolist():
            case, v = state.own[t], own[t]
            ends = shares.from_case[t, v], shares.from_query[t, v]
            partner = _Partner(self._y[v], *ends, ranks.between[case, packed], ranks.between[packed, case])
            _take_pairs(t, partner, self._y, shares)

    def _add_all_pairs(self) -> None:
        """Each comparison in the sums over v is a count of ranks, and all but one are quick."""
        state, packed, y, shares = self.state, self._packed, self._y, self._shares
        cases, references, size = len(state.alive), len(state.own), _PAIRS_A_BLOCK // max(len(y), 1)
        for first in range(0, len(y), size):
            block = slice(first, first + size)
            bars = state.ranks.between[packed[block]].take(packed, axis=1) + (y[block, None] == y)
            with part_of("Weighing cases", first, len(y)):
                _in_parts(partial(_count_own_views, first, bars, 2 * cases + 3, shares), len(bars), 9 * cases)
                _in_parts(partial(_count_others_views, first, bars, y, shares), references, bars.size / 40)
        sizes = np.bincount(y, minlength=state.cases.n_classes)
        _in_parts(partial(_finish_shares, y, sizes, cases, shares), references, 9 * cases)

    def _sweeper(self, gone: Departure) -> Callable[..., float]:
        between, packed = self.state.ranks.between, self._packed[: self._size]
        return partial(_sweep, self._shares, between[gone.case, packed], between[packed, gone.case])


def _in_parts(kernel: Callable[[int, int], None], count: int, cost_each: float) -> None:
    in_slices(lambda part: kernel(part.start, part.stop), count, cost_each)


class CoAT(DensePredictor):
    """Complexity-based analogical transfer (Badra, IJCAI 2020).

    Parameters:
        distance: a name, a fitted `Distance`, "precomputed", or a function of two rows.
        similarity: "given", or what to learn: "weights", "discriminant" or "auto".
    Attributes:
        classes_, cases_: the sorted class labels, and the encoded case base.
    Example:
        >>> from casesculpt import CoAT
        >>> CoAT().fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).predict([[7.5]]).item()
        'b'
    """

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


@lean
def _add_share(v: int, alive: Mask, y: Ints, ranks: QueryRanks, share: Ints) -> None:
    """Add the pairs of v with itself and each present case."""
    between, from_case, from_query, _ = ranks
    v_to_t, t_to_v, to_v, common = from_case[v], from_query[v], share[y[v]], share[-1]
    for u in range(len(y)):
        if not alive[u] and u != v:
            continue
        u_to_t, u_to_v, v_to_u = from_case[u], between[u, v], between[v, u]
        if y[u] == y[v]:
            for t in range(len(common)):
                common[t] += _alike(u_to_t[t], u_to_v, v_to_t[t], v_to_u)
        else:
            t_to_u, to_u = from_query[u], share[y[u]]
            for t in range(len(common)):
                to_u[t] += _unlike(u_to_t[t], u_to_v, t_to_u[t], t_to_v[t])
                to_v[t] += _unlike(v_to_t[t], v_to_u, t_to_v[t], t_to_u[t])
    for t in range(len(common)):
        to_v[t] -= common[t]


@lean
def _add_own_shares(own: Ints, alive: Mask, y: Ints, between: Ints, share: Ints) -> None:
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
def _count(lo: int, hi: int, alive: Mask, y: Ints, ranks: QueryRanks, totals: Ints) -> None:
    """Every pair at once, in O(n) a query: each comparison's sum over v is a count of ranks."""
    n, (between, from_case, _, nearest_first) = len(y), ranks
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
        u_to_t, to_u = from_case[u, lo:hi], totals[y[u], lo:hi]
        for t in range(hi - lo):
            code = np.uint16(u_to_t[t])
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


@lean
def _take_pairs(t: int, v: _Partner, y: Ints, shares: _Shares) -> None:
    """For reference case t, take the pair {u, v} from the share of every packed case u."""
    class_v, v_to_t, t_to_v, v_to_u, u_to_v = v
    from_case, from_query, mine, theirs, _ = shares
    for u in range(len(y)):
        alike = _alike(from_case[t, u], u_to_v[u], v_to_t, v_to_u[u])
        to_u = _unlike(from_case[t, u], u_to_v[u], from_query[t, u], t_to_v)
        to_v = _unlike(v_to_t, v_to_u[u], t_to_v, from_query[t, u])
        same = y[u] == class_v
        mine[t, u] -= int16(-alike) if same else to_u
        theirs[t, class_v, u] -= int16(0) if same else to_v


@kernel
def _count_own_views(first: int, bars: Ints, codes: int, shares: _Shares, lo: int, hi: int) -> None:
    """How many cases u puts no farther than t, less its classmates at exactly that distance.

    A row of `bars` has the ranks of the distances from one case, plus one where they lead to a classmate.
    """
    below = np.empty(codes, np.int32)
    for row in range(lo, hi):
        for code in range(codes):
            below[code] = 0
        for v in range(bars.shape[1]):
            below[bars[row, v]] += 1
        for code in range(1, codes):
            below[code] += below[code - 1]
        for t in range(len(shares.mine)):
            shares.mine[t, first + row] = below[shares.from_case[t, first + row]]


@lean
def _count_others_views(first: int, bars: Ints, y: Ints, shares: _Shares, lo: int, hi: int) -> None:
    """How many cases of each class put t before u. Only this takes time for every triple."""
    for start in range(lo, hi, _REFERENCES_IN_CACHE):
        for row in range(len(bars)):
            for t in range(start, min(start + _REFERENCES_IN_CACHE, hi)):
                to_t, counts = shares.from_case[t, first + row], shares.theirs[t, y[first + row]]
                for u in range(len(y)):
                    counts[u] += to_t < bars[row, u]


@kernel
def _finish_shares(y: Ints, sizes: Ints, codes: int, shares: _Shares, lo: int, hi: int) -> None:
    """From those two counts, and how t itself ranks each class, to the sum of all pairs."""
    _, from_query, mine, theirs, _ = shares
    nearer = np.empty(codes + 1, np.int32)
    for t in range(lo, hi):
        for r in range(len(sizes)):
            for code in range(codes + 1):
                nearer[code] = 0
            for v in range(len(y)):
                nearer[from_query[t, v] + 1] += y[v] == r
            for code in range(codes):
                nearer[code + 1] += nearer[code]
            for u in range(len(y)):
                rank, is_own, before = from_query[t, u], y[u] == r, theirs[t, r, u]
                mine[t, u] += -sizes[r] - before if is_own else nearer[rank + 1]
                theirs[t, r, u] = 0 if is_own else 2 * sizes[r] - nearer[rank] - before


@inline
def _take_out(t: int, counted: bool, gone: Departure, outward: Ints, inward: Ints, shares: _Shares) -> None:
    """Take a case out of reference case t's scores and shares, and move the last packed case to its place."""
    from_case, from_query, mine, theirs, scores = shares
    place, last = gone.place, len(gone.y)
    partner = _Partner(int16(gone.label), from_case[t, place], from_query[t, place], outward, inward)
    scores[t, gone.label] -= counted * mine[t, place]
    for r in range(scores.shape[1]):
        scores[t, r] -= counted * theirs[t, r, place]
        theirs[t, r, place] = theirs[t, r, last]
    from_case[t, place], from_query[t, place] = from_case[t, last], from_query[t, last]
    mine[t, place] = mine[t, last]
    if counted:
        _take_pairs(t, partner, gone.y, shares)


@lean
def _sweep(shares: _Shares, outward: Ints, inward: Ints, gone: Departure, jury: Jury, part: Part) -> float:
    scores, y, shift, total_loss = shares.scores, gone.y, part.shift, 0.0
    reach, short = 2 * len(y), shift.dtype.type  # Without the casts, sums would widen to 64 bits.
    for t in range(part.lo, part.hi):
        if gone.case != NO_OWN_ROW:
            _take_out(t, gone.case != jury.own[t], gone, outward, inward, shares)
        true, hearing = jury.truth[t], judge(scores[t], t, len(y), jury, part.tally)
        total_loss += hearing.weight * loss(hearing.gap, jury.shape)
        with_loss = may_lose(hearing, hearing.lead + reach, jury.shape)
        if not (with_loss or jury.with_gap):
            continue
        shift[:] = -2 * reach
        own_class, true_class, true_code = shares.mine[t], shares.theirs[t, true], int16(true)
        for r in range(scores.shape[1]):
            behind = scores[t, true] - scores[t, r] - hearing.lead
            if r != true and behind >= -reach:
                rival_class, rival_code, start = shares.theirs[t, r], int16(r), short(behind)
                for u in range(len(y)):
                    share = own_class[u]
                    lost = short(true_class[u] + (share if y[u] == true_code else short(0)))
                    won = short(rival_class[u] + (share if y[u] == rival_code else short(0)))
                    shift[u] = max(shift[u], short(start + won - lost))
        add_influences(shift, hearing.lead, hearing, with_loss, jury, part.totals)
    return total_loss
