"""k-NN and the weighted vote for numbers: E(t, r) is the voters' mean of (r − y)², lowest at their mean."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import RegressorMixin

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.data.quantities import Quantities
from casesculpt.errors import InputError
from casesculpt.predictors.base import Predictor
from casesculpt.predictors.holders import LOSS
from casesculpt.predictors.knn import KNN
from casesculpt.predictors.local import LocalAppraiser, LocalPredictor, LocalState
from casesculpt.predictors.mean_terms import MeanBallots, add_terms, fill_means
from casesculpt.predictors.panels import Panellists
from casesculpt.predictors.registry import needs_classes
from casesculpt.predictors.vote import WeightedVote
from casesculpt.predictors.vote_terms import Voters
from casesculpt.space.neighbours import nearest

_DROWNS_THE_REST = 100  # spreads; its square leaves rounding errors in the sums that are larger than a tie


class MeanState(LocalState):
    predictor: "Averaging"
    score_type = np.float64

    def _count(self, rows: Ints, left_out: int, scores: Array) -> None:
        lists, centre = self.lists, self.predictor.target.extent.centre
        voters = Voters(lists.cases, lists.distances, self.alive, self.predictor.bandwidth_)
        fill_means(rows, lists.order, left_out, voters, self.cases.y, self.voters(left_out), centre, scores)


class MeanAppraiser(LocalAppraiser):
    state: MeanState
    add_terms = staticmethod(add_terms)

    def _truth(self) -> Floats:
        assert isinstance(self.scoring.target, Quantities)
        return self.scoring.target.standard

    def _ballots(self, panel: Panellists) -> MeanBallots:
        lists, rows, predictor = self.lists, len(self.lists.order), self.state.predictor
        self.tie = LocalAppraiser.tie / len(self.scoring.y)  # Each key is a mean over all the rows.
        y = predictor.target.standard
        self._huge = set(np.flatnonzero((np.abs(y) > _DROWNS_THE_REST) & lists.alive).tolist())
        return MeanBallots(
            np.empty((rows, lists.needed), np.int32), np.zeros((rows, 3, lists.needed)), np.zeros((rows, 2)),
            Voters(lists.cases, lists.distances, lists.alive, predictor.bandwidth_), y, panel,
            np.empty(lists.needed), np.empty(rows),
        )  # fmt: skip

    @property
    def steady_steps(self) -> int:
        """A stride ends where the last huge outcome may have left, so that the sums start afresh."""
        return len(self._huge) or self.size

    def strode(self, gone: Ints, changed: Ints) -> None:
        super().strode(gone, changed)
        if self._huge:
            self._huge.difference_update(gone.tolist())
            if not self._huge:
                self.start(self.ballots.panel)

    def figures(self, sizes: Ints, tallies: Ints, sums: Floats) -> tuple[Array, Floats]:
        losses = np.maximum(sums[:, LOSS], 0.0)
        return np.transpose(self.scoring.tally(None, losses)), losses


class Averaging(RegressorMixin, LocalPredictor):
    """What turns a vote into a mean. It goes before the classifier among a regressor's bases."""

    target_type: ClassVar = Quantities
    state_type, appraiser_type = MeanState, MeanAppraiser
    bandwidth_ = math.inf

    @property
    def target(self) -> Quantities:
        assert isinstance(self.cases_.target, Quantities)
        return self.cases_.target

    def unit(self, scores: Array, sizes: Ints, scaled: bool) -> Floats:
        return np.ones(sizes.shape)

    def answers(self, X: Floats) -> Floats:
        """With no case, the usual outcome."""
        return super().answers(X) if len(self.cases_) else np.full(len(X), self.target.extent.centre)

    def lone_cases(self) -> Mask:
        return np.zeros(len(self.cases_), bool)

    def energies(self, X: Any, outcomes: Any) -> Floats:  # type: ignore[override]
        """(queries, outcomes)."""
        rows = self._checked(X)
        cases, distances = nearest(self.index, rows, min(self.n_neighbors, len(self.cases_)))
        misses = self.cases_.y[cases][:, :, None] - np.ravel(outcomes)
        return (self.shares(distances)[:, :, None] * misses**2).sum(axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = None
        return tags


@dataclass(eq=False, repr=False)
class KNNRegressor(Averaging, KNN):  # type: ignore[misc]
    """The mean outcome of the `n_neighbors` nearest cases; equal distances go by index.

    Parameters:
        n_neighbors, distance, similarity: as for `KNN`.

    Attributes:
        cases_: the encoded case base.

    Example:
        >>> from casesculpt import KNNRegressor
        >>> KNNRegressor(n_neighbors=2).fit([[0], [1], [7], [8]], [10, 20, 70, 80]).predict([[7.2]]).item()
        75.0
    """


@dataclass(eq=False, repr=False)
class WeightedVoteRegressor(Averaging, WeightedVote):  # type: ignore[misc]
    """The mean outcome of the nearest cases, each with the weight exp(−(distance / bandwidth)²).

    Parameters:
        n_neighbors, distance, similarity, bandwidth: as for `WeightedVote`.

    Attributes:
        cases_, bandwidth_: the encoded case base, and the h in use.

    Example:
        >>> from casesculpt import WeightedVoteRegressor
        >>> WeightedVoteRegressor(bandwidth=1).fit([[0], [2], [9]], [10, 20, 90]).predict([[1]]).item()
        15.0
    """


def for_numbers(predictor: Predictor) -> Averaging:
    """Its twin that predicts a number."""
    if isinstance(predictor, Averaging):
        return predictor
    if type(predictor) not in (KNN, WeightedVote):
        raise InputError(needs_classes(predictor.title))
    return (KNNRegressor if type(predictor) is KNN else WeightedVoteRegressor)(**predictor.get_params())
