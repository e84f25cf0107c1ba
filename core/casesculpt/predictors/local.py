"""What k-NN and the weighted vote share: only a query's k nearest cases count."""

from abc import abstractmethod
from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.errors import InputError
from casesculpt.predictors.base import Appraiser, Cases, Predictor, State
from casesculpt.predictors.holders import LOSS, Totals
from casesculpt.predictors.panels import Panellists
from casesculpt.predictors.scoring import signatures
from casesculpt.space.neighbours import Index, NeighbourLists, index_of
from casesculpt.space.search import NOBODY

MAX_NEIGHBOURS = 100  # Votes are counted in a byte.
_SCORES_AT_ONCE = 20_000_000


class _Known(NamedTuple):
    scores: Array
    answers: Array
    is_stale: Mask  # by row of the lists


class LocalState(State):
    predictor: "LocalPredictor"
    score_type: type

    def __init__(
        self, predictor: "LocalPredictor", queries: Floats, own: Ints, alive: Mask, is_final: bool = False
    ) -> None:
        super().__init__(predictor, own, alive)
        # One more than k: the next one takes the place of a neighbour that leaves.
        k = int(predictor.n_neighbors)
        needed, spare = (k, 0) if is_final else (k + 1, min(k, 7) + 17)
        self.lists = NeighbourLists(predictor.index, queries, own, alive, needed, spare)
        self._known: _Known | None = None

    def copy(self) -> Self:
        twin = super().copy()
        twin.lists, twin._known = self.lists.copy(), None
        return twin

    def move_to(self, alive: Mask) -> None:
        self.follow(alive, self.lists.move_to(alive))

    def follow(self, alive: Mask, moved: Ints | None = None) -> None:
        """Once the lists have moved. While k stays, only the rows whose nearest `moved` vote again."""
        k, self.alive = self.voters(NOBODY), alive.copy()
        if self._known and moved is not None and self.voters(NOBODY) == k:
            self._known.is_stale[moved] = True
        else:
            self._known = None

    def scores(self) -> Array:
        return self._counted().scores.copy()

    def predictions(self) -> Array:
        return self._counted().answers.copy()

    def _counted(self) -> _Known:
        target = self.cases.target
        if self._known is None:
            scores: Array = np.empty((len(self.own), target.n_scores), self.score_type)
            self._count(np.arange(len(scores)), NOBODY, scores)
            self._known = _Known(scores, target.answers(scores).copy(), np.zeros(len(scores), bool))
        scores, answers, is_stale = self._known
        if len(rows := np.flatnonzero(is_stale)):
            self._count(rows, NOBODY, scores)
            queries, is_stale[:] = self.lists.order[rows], False
            answers[queries] = target.answers(scores[queries])
        return self._known

    def scores_without(self, case: int) -> Array:
        """Only the queries that list the case vote again, unless its leaving changes k."""
        lists, is_local = self.lists.cases, self.voters(case) == self.voters(NOBODY)
        rows = np.flatnonzero(lists == case) // lists.shape[1] if is_local else np.arange(len(lists))
        self._count(rows, int(case), scores := self.scores())
        return scores

    def votes_for(self, query: int) -> tuple[Ints, Floats]:
        """The cases that vote, nearest first, and each one's share of the vote."""
        lists, place = self.lists, np.flatnonzero(self.lists.order == query)[0]
        present = np.flatnonzero(np.append(self.alive, False)[lists.cases[place]])[: self.voters(NOBODY)]
        distances = lists.distances[place, present]
        return lists.cases[place, present], self.predictor.shares(distances[None])[0] if len(
            present
        ) else distances

    def voters(self, left_out: int) -> int:
        return self.predictor.k_for(int(np.count_nonzero(self.alive)) - (left_out != NOBODY))

    @abstractmethod
    def _count(self, rows: Ints, left_out: int, scores: Array) -> None:
        """Fill in the scores of these rows of the lists."""

    def energies(self) -> Floats:
        return 1 + self.scaled(self.scores(), scaled=False)


class LocalAppraiser(Appraiser):
    """A deletion touches only the reference cases that held the case, so `compress.strides` redoes those."""

    state: LocalState
    ballots: Any
    add_terms: ClassVar[Any]

    def _begin(self) -> None:
        state, order = self.state, self.state.lists.order
        counts, weights = np.ones(len(order), np.int64), self.scoring.weights[order]
        self.lists, self.size = state.lists, int(state.alive.sum())
        self.start(Panellists(self._truth()[order], weights, counts, signatures(order)))

    def start(self, panel: Panellists) -> None:
        """Add up every term afresh, for a panel with a row for each of `lists`."""
        self.key[:], self.gap_change[:], self.changed = 0, 0, None
        tally = np.zeros(self.state.cases.n_classes + 1, np.int64)
        self.totals, self.ballots = (
            Totals(self.key, self.gap_change, tally, np.zeros(2)),
            self._ballots(panel),
        )
        self.add_terms(np.arange(len(panel.truth)), 1, self.ballots, self.totals)
        self.publish()

    @abstractmethod
    def _ballots(self, panel: Panellists) -> Any:
        """What the kernels work on."""

    def _truth(self) -> Array:
        return self.state.cases.classes.ranks[self.scoring.y]

    @property
    def steady_steps(self) -> int:
        """How many cases may leave in strides. Any other goes by `remove`, which starts afresh."""
        return self.size

    def key_units(self, sizes: Ints) -> Floats:
        return np.ones(len(sizes))

    def figures(self, sizes: Ints, tallies: Ints, sums: Floats) -> tuple[Array, Floats]:
        """The `tally` and the `loss` at each of some steps, from their totals."""
        return tallies, sums[:, LOSS]

    def publish(self) -> None:
        sizes = np.array([self.size])
        (self.tally,), (self.loss,) = self.figures(sizes, self.totals.tally[None], self.totals.sums[None])
        self.key_unit = self.key_units(sizes).item()

    def strode(self, gone: Ints, changed: Ints) -> None:
        self.size, self.changed = self.size - len(gone), changed
        self.publish()

    def remove(self, case: int) -> None:
        self.state.follow(self.lists.alive)
        super().remove(case)


class LocalPredictor(Predictor):
    local = True
    n_neighbors: int

    @property
    def index(self) -> Index:
        if "index" not in self.cache:
            cases = self.cases_
            self.cache["index"] = index_of(cases.X, cases.distance, cases.ranks, cases.kin)
        return self.cache["index"]

    def asked(self, X: Floats) -> Iterator[State]:
        for batch in np.array_split(X, 1 + len(X) * self.cases_.n_classes // _SCORES_AT_ONCE):
            yield self.state_type(self, batch, np.full(len(batch), NOBODY), self.cases_.initial, True)

    def fit_cases(self, cases: Cases) -> Self:
        self.checked_k()
        return super().fit_cases(cases)

    def checked_k(self) -> int:
        if not isinstance(self.n_neighbors, Integral) or not 1 <= self.n_neighbors <= MAX_NEIGHBOURS:
            raise InputError(
                f"k must be a whole number from 1 to {MAX_NEIGHBOURS}, not {self.n_neighbors!r}."
            )
        return int(self.n_neighbors)

    def k_for(self, cases: int) -> int:
        """How many may vote in a case base of this size."""
        return int(self.n_neighbors)

    def shares(self, distances: Floats) -> Floats:
        """Each voter's share of its query's vote, from (queries, voters) distances."""
        return np.full(distances.shape, 1 / distances.shape[1])

    def query_cost(self) -> float:
        return 100 * (self.n_neighbors + 8) + 0.05 * self.cases_.X.size
