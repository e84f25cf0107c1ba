"""Any scikit-learn classifier that gives probabilities."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.errors import InputError
from casesculpt.predictors.base import Cases
from casesculpt.predictors.gaussian import fit_gaussians
from casesculpt.predictors.logistic import fit_logistic
from casesculpt.predictors.refitting import RefittingPredictor
from casesculpt.space.distance import Distance
from casesculpt.space.tabulated import DistanceChoice

_TWIN_PAYS = 200_000  # Cells × classes. With more, scikit-learn's matrix products make up for its overhead.


@dataclass(eq=False, repr=False)
class Probabilistic(RefittingPredictor):
    """E = 1 − P(r | t) from `classifier` (by default logistic regression), refitted without each candidate.

    Where too few cases are left for the classifier to work, the class frequencies stand in.

    Parameters:
        classifier: any scikit-learn classifier with `predict_proba`.
        distance: a name or a fitted `Distance`, which scales and encodes the rows.
        limit: the largest case base that may be compressed.
        n_jobs: processes for the refits; −1 is one for each core.
        similarity: "given", or what to learn: "weights", "discriminant" or "auto".
    Attributes:
        classes_, cases_: the sorted class labels, and the encoded case base.
    Example:
        >>> from casesculpt import Probabilistic
        >>> Probabilistic().fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).predict([[7.5]]).item()
        'b'
    """

    fixes: ClassVar = {"full_size_": 0}

    classifier: Any = None
    distance: DistanceChoice = "euclidean"
    limit: int = 300
    n_jobs: int | None = -1
    similarity: str = "given"

    @property
    def max_cases(self) -> int:
        return self.limit

    @property
    def title(self) -> str:
        return type(self._template()).__name__

    def fit_cases(self, cases: Cases) -> Self:
        if not hasattr(self._template(), "predict_proba"):
            raise InputError(f"{self.title} gives no probabilities. Wrap it in CalibratedClassifierCV.")
        self.full_size_ = int(cases.initial.sum())
        return super().fit_cases(cases)

    def query_cost(self) -> float:
        return 2000.0

    def _template(self) -> Any:
        if "template" not in self.cache:
            model = clone(logistic_regression() if self.classifier is None else self.classifier)
            # An unseeded model would differ from fit to fit, and that would pass for influence.
            unseeded = [
                n for n, value in model.get_params().items() if n.endswith("random_state") and value is None
            ]
            return model.set_params(**dict.fromkeys(unseeded, 0))
        return self.cache["template"]

    def _fit(self, vectors: Floats, y: Ints) -> tuple[Callable[[Floats], Floats], Mask]:
        self.cache["template"], counts = self._template(), np.bincount(y)
        frequencies, codes = counts[counts > 0] / len(y), (np.cumsum(counts > 0) - 1)[y]
        if "twin" not in self.cache:
            self.cache["twin"] = _compiled_twin(self.cache["template"])
        twin = self.cache["twin"] if vectors.size * len(frequencies) < _TWIN_PAYS else None
        logs = twin and twin(vectors, codes, len(frequencies))
        predict = (lambda queries: _softmax(logs(queries))) if logs else self._fitted(vectors, y)

        def probabilities(queries: Floats) -> Floats:
            with np.errstate(all="ignore"):
                found = predict(queries)
            return np.where(np.isfinite(found).all(axis=1, keepdims=True), found, frequencies)

        return probabilities, np.ones(len(y), bool)

    def _fitted(self, vectors: Floats, y: Ints) -> Callable[[Floats], Floats]:
        model = clone(self.cache["template"])
        try:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.simplefilter("ignore", UserWarning)
                model.fit(vectors, y).predict_proba(vectors[:1])
        except ValueError:
            if len(y) >= self.full_size_:
                raise
            return lambda queries: np.full((len(queries), 1), np.nan)
        return model.predict_proba


def _compiled_twin(model: Any) -> Any:
    """Only for the two classifiers as they are offered. The seed plays no part in either."""
    for usual, twin in ((logistic_regression(), fit_logistic), (naive_bayes().classifier, fit_gaussians)):
        unseeded = {"random_state": None}
        if type(model) is type(usual) and repr(model.get_params() | unseeded) == repr(
            usual.get_params() | unseeded
        ):
            return twin
    return None


def _softmax(logs: Floats) -> Floats:
    shares = np.exp(logs - logs.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def logistic_regression() -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(max_iter=1000)


def naive_bayes(distance: str | Distance = "euclidean") -> Probabilistic:
    from sklearn.naive_bayes import GaussianNB

    return Probabilistic(GaussianNB(), distance)


def small_forest(distance: str | Distance = "euclidean") -> Probabilistic:
    from sklearn.ensemble import RandomForestClassifier

    return Probabilistic(RandomForestClassifier(n_estimators=10), distance, limit=150)
