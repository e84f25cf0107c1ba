"""What every encoder does."""

from abc import ABC, abstractmethod

import numpy as np

from casesculpt.arrays import Array, Floats
from casesculpt.data.media import Medium

Learnt = dict[str, Array]


class Encoder(ABC):
    phrase: str
    """Follows a column's name, to say how it is compared."""

    @abstractmethod
    def contents(self, medium: Medium) -> Array:
        """What it works from, for each row. It never depends on other rows."""

    def learn(self, contents: Array) -> Learnt:
        """From a sample of the training rows' distinct contents, in an order as good as random."""
        return {}

    def vectors(self, contents: Array, learnt: Learnt) -> Floats:
        return contents

    def edition(self, medium: Medium) -> Array:
        """Of the model that read these rows. Vectors of two editions cannot be compared."""
        return np.zeros(0, np.uint8)


class OwnVectors(Encoder):
    phrase = "as given"

    def contents(self, medium: Medium) -> Array:
        return medium.vectors


def of_unit_length(vectors: Floats) -> Floats:
    """Then Euclidean distance ranks as the cosine does. A vector of zeros stays."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)
