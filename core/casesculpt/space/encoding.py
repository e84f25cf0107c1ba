"""Fill missing cells and number the categories, learning only from the rows given."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Encoding:
    """`fill` is each column's median or commonest category; `known` lists the category codes seen."""

    fill: Floats
    known: dict[int, Floats]

    @classmethod
    def fit(cls, values: Floats, categorical: Mask) -> Self:
        """`values` holds numbers and category codes, with NaN for missing cells."""
        fill, known = np.zeros(values.shape[1]), {}
        for column, cells in enumerate(values.T):
            present = cells[~np.isnan(cells)]
            if categorical[column]:
                known[column], counts = np.unique(present if len(present) else [0.0], return_counts=True)
                fill[column] = known[column][counts.argmax()]
            elif len(present):
                fill[column] = np.median(present)
        return cls(fill, known)

    @property
    def levels(self) -> Ints:
        """Each column's number of categories, 0 for a number: what `Distance.fit` takes."""
        return np.array([len(self.known.get(column, ())) for column in range(len(self.fill))], np.int64)

    def __call__(self, values: Floats) -> Floats:
        """Complete rows. Known categories count from 0; each unseen one gets its own negative code."""
        X = np.where(np.isnan(values), self.fill, values)
        for column, known in self.known.items():
            place = np.searchsorted(known, X[:, column]).clip(max=len(known) - 1)
            X[:, column] = np.where(known[place] == X[:, column], place, -1 - np.abs(X[:, column]))
        return X

    def one_hot(self, values: Floats) -> Floats:
        """Complete rows, with a column of 0 and 1 for each category."""
        parts = zip(self(values).T, self.levels, strict=True)
        return np.column_stack([x[:, None] == np.arange(n) if n else x for x, n in parts]).astype(float)
