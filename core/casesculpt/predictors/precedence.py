"""Who wins a tie: between cases at equal distances, and between classes of equal energy."""

from typing import NamedTuple, Self

import numpy as np

from casesculpt.arrays import Array, Ints


class Precedence(NamedTuple):
    case_ranks: Ints
    """For each case; the lowest wins."""
    favoured: Ints
    """The class codes, from the one that wins every tie down."""

    @classmethod
    def by_position(cls, cases: int, classes: int) -> Self:
        """As defined: the first row, and the first class in sorted order."""
        return cls(np.arange(cases), np.arange(classes))

    @classmethod
    def by_lot(cls, y: Ints, cases: int, classes: int, seed: int) -> Self:
        """Cases in a seeded order, and the commoner class, so that neither sorting nor spelling counts.

        `y` has the cases' classes, then those of any rows that are given for reference only.
        """
        # Not the seed's own numbers: a rival that shuffles by those would undo this order.
        ranks, first = np.random.RandomState([seed, 1]).permutation(cases), np.full(classes, len(y))
        np.minimum.at(first, y, np.r_[ranks, cases : len(y)])
        return cls(ranks, np.lexsort((first, -np.bincount(y, minlength=classes))))

    @property
    def class_ranks(self) -> Ints:
        return self.favoured.argsort()

    def winners(self, scores: Array) -> Ints:
        """The class of lowest score, along the last axis."""
        return self.favoured[scores[..., self.favoured].argmin(axis=-1)]
