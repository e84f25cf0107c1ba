"""The interface that every stream method shares."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, column_or_1d

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.errors import InputError
from casesculpt.space.distance import Distance
from casesculpt.stream.journal import Journal
from casesculpt.stream.settings import MOST_EVALUATION_CASES, require_count
from casesculpt.validation import checked_rows, require_labels, rows_of
from casesculpt.work import checkpoint

_BETWEEN_CHECKPOINTS = 20_000_000  # Terms of distances.


@dataclass(eq=False, repr=False)
class StreamSelector(BaseEstimator, ABC):
    """Keeps at most `capacity` cases of a stream. The result does not depend on the batching.

    The evaluation set W is the `X_eval` of the first call, or else the first `n_initial` rows.
    `distance` is a fitted `Distance`, or a name whose scales then come from W.

    A method fills in `_start`, `_offer` and `members`, and tells `_journal` what it does.
    """

    capacity: int = 50
    _: KW_ONLY
    distance: str | Distance = "euclidean"
    n_initial: int = 500

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any = None, X_eval: Any = None) -> Self:
        """Forget any earlier stream, and offer the rows of X (cases, features) in order."""
        self.__dict__.pop("n_seen_", None)
        return self.partial_fit(X, y, X_eval)

    def partial_fit(self, X: Any, y: Any = None, X_eval: Any = None) -> Self:
        """Offer the stream's next rows. Only the first call's `X_eval` counts."""
        first = not hasattr(self, "n_seen_")
        X = checked_rows(self, X, first, ensure_min_samples=int(first))
        require_labels(y)
        if y is not None and len(y := column_or_1d(y)) != len(X):
            raise InputError(f"There are {len(X)} rows but {len(y)} classes.")
        if first:
            self._check_parameters()
            self._codes: dict[Any, int] = {}
            self._waiting: list[tuple[Floats, Ints]] = []
            self._settled = X_eval is not None
            if self._settled:
                self.begin(checked_rows(self, X_eval))
            self.n_seen_ = 0
        labels = np.zeros(len(X), np.int64)
        if y is not None:
            labels[:] = [self._codes.setdefault(label, len(self._codes)) for label in y.tolist()]
        self.n_seen_ += len(X)
        if self._settled:
            self.offer(X, labels)
        else:
            self._waiting.append((X.copy(), labels))
            if self.n_seen_ >= self.n_initial:
                self._catch_up()
                self._settled, self._waiting = True, []
        return self

    def fit_resample(self, X: Any, y: Any, X_eval: Any = None) -> tuple[Any, Any]:
        """The kept rows and their classes."""
        kept = self.fit(X, y, X_eval).sample_indices_
        return rows_of(X if issparse(X) else np.asarray(X), kept), np.asarray(y)[kept]

    @property
    def sample_indices_(self) -> Ints:
        """The positions in the stream of the cases that are kept, in order of arrival."""
        self._require_current()
        return self.members()

    def begin(self, W: Floats, journal: Journal | None = None, skip_identical: bool = False) -> None:
        """Start a stream of rows that are already checked.

        `skip_identical` is the CBR cycle: a case identical to the one retrieved for it is not offered.
        """
        self._check_parameters()
        self._distance = Distance.of(self.distance, W)
        self._journal, self._skip_identical = journal or Journal(), skip_identical
        self._offered, self._slice = 0, max(_BETWEEN_CHECKPOINTS // max(W.size, 10_000), 1)
        self._start(self._distance.points(W))

    def offer(self, X: Floats, labels: Array) -> None:
        """The next rows, after `begin`, with their class codes."""
        for start in range(0, len(X), self._slice):
            checkpoint()
            rows = slice(start, start + self._slice)
            points = self._distance.points(X[rows])
            # A number counts through the distance alone.
            self._offer(points, np.zeros(len(points), np.int64) if labels.dtype.kind == "f" else labels[rows])
            self._offered += len(points)

    @abstractmethod
    def members(self) -> Ints:
        """The current case base, in order of arrival."""

    def candidates(self) -> Ints:
        """Every case that may yet be in the result."""
        return self.members()

    def threshold(self, guess: float, utility: float, size: int) -> float | None:
        """The gain that a lane in this state asks for, if the method has thresholds."""
        return None

    @abstractmethod
    def _start(self, W: Floats) -> None: ...

    @abstractmethod
    def _offer(self, points: Floats, labels: Ints) -> None:
        """points[0] is case number `_offered`."""

    def _check_parameters(self) -> None:
        require_count("capacity", self.capacity)
        require_count("number of initial cases", self.n_initial, most=MOST_EVALUATION_CASES)

    def _catch_up(self) -> None:
        X, labels = (np.concatenate(part) for part in zip(*self._waiting, strict=True))
        self.begin(X[: self.n_initial])
        self.offer(X, labels)

    def _require_current(self) -> None:
        """Until the initial cases have all come, the result is that of a stream that ends here."""
        check_is_fitted(self)
        if not self._settled:
            self._catch_up()
