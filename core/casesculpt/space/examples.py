"""The rows that a similarity is learnt from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from casesculpt.arrays import Floats, Ints
from casesculpt.data.quantities import Quantities
from casesculpt.data.split import stratified
from casesculpt.data.target import Target
from casesculpt.space.distance import Distance
from casesculpt.space.neighbours import index_of, nearest
from casesculpt.space.wild import wild_rows

_MOST_EXAMPLES, _OF_A_RARE_CLASS = 3000, 20
_NEIGHBOURS = 32
_FEW_CASES, _FEW_A_CLASS, _DRAWS = 64, 8, 4


@dataclass(frozen=True, eq=False)
class Examples:
    """Training rows that have an outcome. Each is predicted without itself and its `kin`."""

    X: Floats
    target: Target
    kin: Ints | None = None
    seed: int = 0

    def __len__(self) -> int:
        return len(self.X)

    @cached_property
    def y(self) -> Ints:
        """The strata, numbered as they appear, so that their names never count."""
        return pd.factorize(self.target.strata)[0]

    @cached_property
    def numbers(self) -> Floats | None:
        """Standard outcomes, if they are numbers; rounded, so that not even a last bit tells their unit."""
        return np.round(self.target.standard * 2**20) / 2**20 if isinstance(self.target, Quantities) else None

    def tame(self, distance: Distance) -> Self:
        """Without the rows whose outcomes are wild."""
        if not (isinstance(self.target, Quantities) and self.target.is_far_out.any()):
            return self
        index = index_of(self.X, distance, None, self.kin)
        return self.take(~wild_rows(self.target, index, self.X, self.target.y, np.arange(len(self))))

    def take(self, rows: Any) -> Self:
        kin = None if self.kin is None else self.kin[rows]
        return replace(self, X=self.X[rows], target=self.target.take(rows), kin=kin)

    def at_most(self, count: int = _MOST_EXAMPLES) -> Self:
        """About this many, and a few more of any class that would have too few."""
        if len(self) <= count:
            return self
        shuffled = np.random.RandomState(self.seed).permutation(len(self))
        turn = pd.Series(shuffled).groupby(self.y[shuffled]).cumcount().to_numpy()
        chosen = stratified(self.y, count, self.seed)
        chosen[shuffled[turn < _OF_A_RARE_CLASS]] = True
        return self.take(chosen)

    def neighbours(self, distance: Distance, among_few: bool = False) -> tuple[Ints, Floats]:
        """Each row's nearest others, and their distances. `among_few` are as sparse as compression leaves."""
        index, rows = index_of(self.X, distance, None, self.kin), np.arange(len(self))
        few = max(_FEW_CASES, _FEW_A_CLASS * (self.y.max() + 1))
        if not among_few or few >= len(rows):
            return nearest(index, self.X, _NEIGHBOURS, rows)
        cases, distances = np.empty((len(rows), _NEIGHBOURS), np.int32), np.empty((len(rows), _NEIGHBOURS))
        for draw in range(_DRAWS):
            some, among = rows[draw::_DRAWS], stratified(self.y, few, self.seed ^ draw)
            cases[some], distances[some] = nearest(index, self.X[some], _NEIGHBOURS, some, among)
        return cases, distances
