"""k-NN whose k falls as the case base shrinks.

Seven votes need at least four cases of each class, which is what stops plain k-NN from going much
below a sixth of a small table. The kept rows then only work with the smaller k.
"""

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.predictors.knn import KNN, CountAppraiser
from casesculpt.predictors.scoring import losses

CASES_A_VOTE = 8


class ShrinkingAppraiser(CountAppraiser):
    """At the few steps where a deletion also lowers k, every vote changes, so each candidate is tried."""

    def _is_steady(self, size: int) -> bool:
        predictor = self.state.predictor
        return predictor.k_for(size - 1) == predictor.n_neighbors and super()._is_steady(size)

    def _begin(self) -> None:
        super()._begin()
        state, scoring = self.state, self.scoring
        if state.predictor.k_for(self.size - 1) != self._k:
            before, self.offset = state.gaps(state.scores(), scoring), 0.0
            for case in np.flatnonzero(state.alive).tolist():
                after = state.gaps(state.scores_without(case), scoring, case)
                influence = losses(after, scoring.shape) - losses(before, scoring.shape)
                self.key[case] = influence @ scoring.weights
                self.gap_change[case] = (after - before) @ scoring.weights


class ShrinkingKNN(KNN):
    """With n cases, the largest odd k up to n / 8 vote: at least one, and at most `n_neighbors`.

    Parameters:
        n_neighbors: the largest k, from 1 to 100.
        distance: a name, a fitted `Distance`, "precomputed", or a function of two rows.
        similarity: "given", or what to learn: "weights", "discriminant" or "auto".
    Attributes:
        classes_, cases_: the sorted class labels, and the encoded case base.
    Example:
        >>> from casesculpt import ShrinkingKNN
        >>> ShrinkingKNN().fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).predict([[7.5]]).item()
        'b'
    """

    appraiser_type = ShrinkingAppraiser

    def k_for(self, cases: int) -> int:
        affordable = cases // CASES_A_VOTE
        return int(self.n_neighbors) if affordable >= self.n_neighbors else max(1, affordable - 1 | 1)

    def unit(self, scores: Array, sizes: Ints, scaled: bool) -> Floats:
        return 1 / np.maximum(-scores.sum(axis=-1) if scaled else sizes, 1)
