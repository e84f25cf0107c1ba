"""Per-class medoids: the plainest way to choose typical cases."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.selectors.base import Selector, classmates
from casesculpt.selectors.random import RandomSelector
from casesculpt.space.distance import Distance
from casesculpt.validation import seed_from
from casesculpt.work import checkpoint

_SEEDED_WITH_CARE = 2e8  # rows × centres × columns, beyond which k-means++ takes seconds


@dataclass(eq=False, repr=False)
class Medoids(Selector):
    """k-means within each class, keeping the case of each cluster that is nearest its centre.

    Each class gets its share of the cases. One with fewer distinct rows than that keeps fewer.

    Parameters:
        size: a number of cases, or a share of them between 0 and 1.
        distance: a name or a fitted `Distance`, which scales and encodes the rows.
        random_state: seeds k-means; None is 0.
    Attributes:
        sample_indices_: the rows that are kept.
    Example:
        >>> from casesculpt import Medoids
        >>> Medoids(size=2).fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).sample_indices_.tolist()
        [1, 4]
    """

    size: int | float = 0.1
    distance: str | Distance = "euclidean"
    random_state: int | None = 0

    def select(self, X: Floats, y: Ints) -> Mask:
        from sklearn.cluster import KMeans

        seed, kept = seed_from(self.random_state), np.zeros(len(y), bool)
        vectors, quota = (
            Distance.of(self.distance, X).vectors(X),
            RandomSelector(self.size, seed).select(X, y),
        )
        for rows in classmates(y):
            checkpoint()
            if count := int(quota[rows].sum()):
                start = "k-means++" if vectors[rows].size * count < _SEEDED_WITH_CARE else "random"
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # of copies
                    means = KMeans(count, init=start, n_init=1, max_iter=50, random_state=seed).fit(
                        vectors[rows]
                    )
                off_centre = np.linalg.norm(vectors[rows] - means.cluster_centers_[means.labels_], axis=1)
                nearest_first = off_centre.round(12).argsort(kind="stable")
                kept[rows[nearest_first[np.unique(means.labels_[nearest_first], return_index=True)[1]]]] = (
                    True
                )
        return kept
