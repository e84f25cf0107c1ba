"""Many deletions in one compiled call, for predictors whose steps are too short to go through Python."""

from typing import Any, NamedTuple, Self

import numpy as np
from numba.extending import overload

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.compress.ranking import NO_CASE, Ranking, Tournament, choose, strike
from casesculpt.data.kinship import identical_rows
from casesculpt.jit import LEAN, lean
from casesculpt.predictors import knn_terms, mean_terms, vote_terms
from casesculpt.predictors.holders import (
    LISTED,
    Holders,
    Totals,
    find_newcomers,
    holders_in,
    list_changed,
)
from casesculpt.predictors.local import LocalAppraiser
from casesculpt.predictors.panels import Seating, change_seats, merged, next_in_line, nobody_seated
from casesculpt.space.search import NOBODY

_MOST_STEPS, _MOST_SHARE, _TERMS_A_STRIDE = 2000, 0.15, 300_000  # Some tens of milliseconds.
_TERMS = {
    knn_terms.Ballots: knn_terms,
    vote_terms.WeightedBallots: vote_terms,
    mean_terms.MeanBallots: mean_terms,
}


class _Log(NamedTuple):
    """For each step of a stride: the case that goes, or NO_CASE until it is chosen; and the totals after."""

    gone: Ints
    tolerances: Floats
    tallies: Ints
    sums: Floats


class Strider:
    """Drives an appraiser while it is steady."""

    def __init__(self, appraiser: LocalAppraiser, ranking: Ranking) -> None:
        self._appraiser, self._ranking, self._ballots = appraiser, ranking, None
        self._seating = nobody_seated(len(appraiser.key))

    def merging(self, references: Floats) -> Self:
        """Let identical rows of the appraiser's share their lists, which are then no longer its state's."""
        appraiser, lists, patterns = self._appraiser, self._appraiser.lists, identical_rows(references)
        if patterns is None:
            return self
        if fewer := merged(lists, appraiser.ballots.panel, patterns[lists.order], appraiser.state.cases):
            appraiser.lists, panel, self._seating = fewer
            appraiser.start(panel)
        return self

    def stride(self, case: int, most: int) -> tuple[Ints, Array, Floats]:
        """Delete `case` and some that follow. Returns them, with the tally and the loss after each."""
        appraiser, ranking, lists = self._appraiser, self._ranking, self._appraiser.lists
        if self._ballots is not appraiser.ballots:
            self._ballots = appraiser.ballots
            self._holders = holders_in(appraiser.ballots.near, len(lists.alive))
        affordable = appraiser.size * min(_TERMS_A_STRIDE / appraiser.ballots.near.size, _MOST_SHARE)
        most = min(most, appraiser.steady_steps, _MOST_STEPS, 1 + int(affordable))
        gone = ranking.first[:most].astype(np.int64) if len(ranking.first) else np.full(most, NO_CASE)
        gone[0], sizes, totals = case, appraiser.size - np.arange(len(gone)), appraiser.totals
        tallies, sums = np.empty((len(gone), len(totals.tally)), np.int64), np.empty((len(gone), 2))
        log, done, dry = _Log(gone, appraiser.tie / appraiser.key_units(sizes), tallies, sums), 0, 0
        machinery = (
            (ranking.tournament, ranking.labels, ranking.left), (lists.cases, lists.own, lists.alive),
            self._holders, self._seating,
        )  # fmt: skip
        while True:
            done, dry, changed = _stride(done, dry > 0, log, *machinery, appraiser.ballots, totals)
            if not dry:
                break
            lists.top_up(np.sort(self._holders.work[LISTED, :dry]))
        ranking.struck(int(gone[done - 1]))
        appraiser.strode(gone[:done], self._holders.changed[:changed])
        return gone[:done], *appraiser.figures(sizes[:done] - 1, tallies[:done], sums[:done])


class Rerun:
    """Takes an appraiser, and its state with it, through deletions that are known already."""

    def __init__(self, appraiser: Any) -> None:
        self.appraiser, self._alive = appraiser, appraiser.lists.alive
        self._ranking = Ranking(appraiser, self._alive, np.zeros_like(self._alive), False, np.empty(0, int))
        self._strider = Strider(appraiser, self._ranking)

    def can_delete(self, cases: Ints) -> bool:
        """Not if anything else has moved the lists, which gives them a new mask."""
        return self.appraiser.lists.alive is self._alive and len(cases) <= self.appraiser.steady_steps

    def delete(self, cases: Ints) -> None:
        appraiser, farthest = self.appraiser, self.appraiser.ballots.near[:, -1].copy()
        while len(cases):
            self._ranking.first = cases
            cases = cases[len(self._strider.stride(cases[0], len(cases))[0]) :]
        has_moved = (appraiser.ballots.near[:, -1] != farthest) | (farthest == NOBODY)
        appraiser.state.follow(self._alive, np.flatnonzero(has_moved))


def _replace(case: int, count: int, holders: Holders, ballots: Any, totals: Totals) -> int:
    """The kernel that goes with the ballots. One that was passed in would defeat numba's cache."""
    return _TERMS[type(ballots)].replace(case, count, holders, ballots, totals)


def _add_terms(rows: Ints, sign: Any, ballots: Any, totals: Totals) -> None:
    _TERMS[type(ballots)].add_terms(rows, sign, ballots, totals)


# Not inlined: numba would then drop writes to arrays that come in tuples.
@overload(_replace, jit_options=LEAN, strict=False)
def _(case: Any, count: Any, holders: Any, ballots: Any, totals: Any) -> Any:
    return _TERMS[ballots.instance_class].replace


@overload(_add_terms, jit_options=LEAN, strict=False)
def _(rows: Any, sign: Any, ballots: Any, totals: Any) -> Any:
    add_terms = _TERMS[ballots.instance_class].add_terms
    return lambda rows, sign, ballots, totals: add_terms(rows, sign, ballots, totals)


@lean
def _stride(
    start: int, refilled: bool, log: _Log, ranking: tuple[Tournament, Ints, Ints],
    neighbours: tuple[Ints, Ints, Mask], holders: Holders, seating: Seating, ballots: Any, totals: Totals,
) -> tuple[int, int, int]:  # fmt: skip
    """Returns the steps done; the rows `LISTED` to be refilled before the next; and the cases `changed`."""
    (tournament, labels, left), (lists, own, alive), gone, changed = ranking, neighbours, log.gone, 0
    for step in range(start, len(gone)):
        if gone[step] == NO_CASE:
            gone[step] = choose(tournament, holders.changed[:changed], gone[step - 1], log.tolerances[step])
        case = gone[step]
        if case == NO_CASE:
            return step, 0, changed
        alive[case] = False
        count, dry = find_newcomers(case, refilled and step == start, lists, alive, holders)
        if dry:
            return step, dry, 0
        listed = _replace(case, count, holders, ballots, totals)
        heir = next_in_line(case, alive, seating)
        if heir != NOBODY:
            rows = holders.work[LISTED, listed : listed + 3]
            rows[0], rows[1], rows[2] = seating.seat[case], seating.shared_row[case], seating.shared_row[heir]
            rows = rows[: 3 - (rows[1] == rows[2])]
            _add_terms(rows, np.int64(-1), ballots, totals)
            change_seats(case, heir, lists, own, seating, ballots.panel)
            _add_terms(rows, np.int64(1), ballots, totals)
            listed += len(rows)
        changed = list_changed(holders.work[LISTED, :listed], holders)
        for label in range(len(totals.tally)):
            log.tallies[step, label] = totals.tally[label]
        log.sums[step, 0], log.sums[step, 1] = totals.sums[0], totals.sums[1]
        if strike(case, tournament.eligible, labels, left):
            return step + 1, 0, changed
    return len(gone), 0, changed
