"""The weighted vote: E(t, r) = 1 − class r's share of exp(−(d / h)²) among the k nearest."""

from dataclasses import dataclass
from numbers import Real
from typing import ClassVar, Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.errors import InputError, TooLarge
from casesculpt.predictors.base import Cases
from casesculpt.predictors.local import LocalAppraiser, LocalPredictor, LocalState
from casesculpt.predictors.panels import Panellists
from casesculpt.predictors.vote_terms import Voters, WeightedBallots, add_terms, fill_scores
from casesculpt.space.examples import Examples
from casesculpt.space.likelihood import fit_bandwidth, vote_shares
from casesculpt.space.neighbours import nearest
from casesculpt.space.registry import AUTO
from casesculpt.space.tabulated import DistanceChoice

_MOST_SCORES = 50_000_000
_FAR_OFF = 2  # times the usual distance to the nearest case
_MOST_WITH_LONE_CASES = 1000  # Among more, one case stands for too little to matter.


class WeightedState(LocalState):
    predictor: "WeightedVote"
    score_type = np.float64

    def _count(self, rows: Ints, left_out: int, scores: Array) -> None:
        lists = self.lists
        voters = Voters(lists.cases, lists.distances, self.alive, self.predictor.bandwidth_)
        fill_scores(rows, lists.order, left_out, voters, self.cases.y, self.voters(left_out), scores)


class WeightedAppraiser(LocalAppraiser):
    state: WeightedState
    add_terms = staticmethod(add_terms)

    def _ballots(self, panel: Panellists) -> WeightedBallots:
        state, scoring, lists, target = self.state, self.scoring, self.lists, self.state.cases.classes
        rows, width = len(lists.order), lists.needed
        return WeightedBallots(
            np.empty((rows, width), np.int32), np.empty((rows, width)), np.zeros((rows, width)),
            np.zeros((rows if scoring.needs_gap_change else 0, width)), np.zeros((rows, 3)),
            Voters(lists.cases, lists.distances, lists.alive, state.predictor.bandwidth_),
            target.ranks[target.y].astype(np.int16), target.favoured, panel, scoring.shape,
            np.zeros(state.cases.n_classes), np.zeros(width, np.int64), np.zeros(width + 2, np.int64),
            np.empty(width), np.empty(rows),
        )  # fmt: skip


@dataclass(eq=False, repr=False)
class WeightedVote(LocalPredictor):
    """Among the nearest cases, each votes with the weight exp(−(distance / bandwidth)²).

    One case of a class can hold a whole neighbourhood, so far fewer are needed than for `KNN`.

    Parameters:
        n_neighbors: how many may vote, from 1 to 100.
        distance: a name, a fitted `Distance`, "precomputed", or a function of two rows.
        similarity: "given", or what to learn: "weights", "discriminant" or "auto".
        bandwidth: h; by default it is fitted.
    Attributes:
        classes_, cases_: the sorted class labels, and the encoded case base.
        bandwidth_: the h in use, fixed on the starting case base.
    Example:
        >>> from casesculpt import WeightedVote
        >>> WeightedVote().fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).predict([[7.5]]).item()
        'b'
    """

    title, graded = "The weighted vote", True
    fixes: ClassVar = {"bandwidth_": 0}
    state_type, appraiser_type = WeightedState, WeightedAppraiser

    n_neighbors: int = 16
    distance: DistanceChoice = "euclidean"
    similarity: str = AUTO
    bandwidth: float | None = None

    @property
    def max_cases(self) -> int:
        """A million up to k = 16, and beyond that as many as keep the lists the same size."""
        return 25_000 // (max(self.checked_k(), 16) + 9) * 1000

    def shares(self, distances: Floats) -> Floats:
        return vote_shares(distances, self.bandwidth_)

    def lone_cases(self) -> Mask:
        """Far from any other case, and the nearest of them is of another class."""
        cases = self.cases_
        if len(cases) > _MOST_WITH_LONE_CASES:
            return super().lone_cases()
        others, apart = nearest(self.index, cases.X, 1, np.arange(len(cases)))
        usual = np.median(apart)
        return (usual > 0) & (apart[:, 0] > _FAR_OFF * usual) & (cases.y[others[:, 0]] != cases.y)

    def fit_cases(self, cases: Cases) -> Self:
        if len(cases) * cases.n_classes > _MOST_SCORES:
            limit = _MOST_SCORES // cases.n_classes
            raise TooLarge(
                f"With {cases.n_classes:,} classes, the weighted vote takes at most {limit:,} cases.",
                limit,
                knn_would_do=True,
            )
        if self.bandwidth is None:
            self.bandwidth_ = fit_bandwidth(Examples(cases.X, cases.target, cases.kin), cases.distance)
        elif isinstance(self.bandwidth, Real) and 0 < self.bandwidth < np.inf:
            self.bandwidth_ = float(self.bandwidth)
        else:
            raise InputError(f"The bandwidth must be a number above zero, not {self.bandwidth!r}.")
        return super().fit_cases(cases)
