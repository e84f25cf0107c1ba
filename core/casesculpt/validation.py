"""What every estimator checks of its input, so that each cause gets a ValueError that names it."""

import math
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import is_regressor
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from casesculpt.arrays import Array, Floats
from casesculpt.errors import InputError

MOST_SPARSE_CELLS = 200_000_000


class WrongType(InputError, TypeError):
    """Also a TypeError, which is what scikit-learn expects of its estimators here."""


def checked_rows(estimator: Any, X: Any, reset: bool = False, **checks: Any) -> Floats:
    return _validated(estimator, X, reset=reset, **checks)


def checked_cases(estimator: Any, X: Any, y: Any, reset: bool = True) -> tuple[Floats, Array]:
    if is_regressor(estimator):
        X, y = _validated(
            estimator,
            X,
            y,
            reset=reset,
            y_numeric=True,
            ensure_min_samples=getattr(estimator, "fewest_rows", 1),
        )
        if y.dtype.kind not in "biuf" or np.abs(y := y.astype(float)).max() > 1e150:
            raise InputError("y must hold numbers, none so large that its square overflows.")
        return X, y
    require_labels(y)
    X, y = _validated(estimator, X, y, reset=reset)
    check_classification_targets(y)
    return X, y


def require_labels(y: Any) -> None:
    if y is not None and (labels := np.asarray(y)).dtype == object:
        if (gaps := np.flatnonzero(pd.isna(labels))).size:
            raise InputError(f"y has no class in row {gaps[0]}. Drop such rows, or give them a class.")
        if len({isinstance(label, str) for label in labels.ravel().tolist()}) > 1:
            raise InputError("y mixes text with other values. Make them all text, as with astype(str).")


def _validated(estimator: Any, X: Any, *y: Any, **checks: Any) -> Any:
    types = X.dtypes.items() if isinstance(X, pd.DataFrame) else ()
    if dates := [
        str(name) for name, dtype in types if dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype)
    ]:
        raise WrongType(f"Column {dates[0]} of X holds dates or times. Drop it, or turn it into numbers.")
    try:
        return validate_data(estimator, _dense(X), *y, dtype=np.float64, **checks)
    except TypeError as error:
        raise WrongType(f"X must hold numbers only: {error}") from error


def _dense(X: Any) -> Any:
    if not issparse(X):
        return X
    if math.prod(X.shape) > MOST_SPARSE_CELLS:
        raise InputError(
            f"Sparse rows are worked on as dense ones, so X may have {MOST_SPARSE_CELLS:,} cells, and it has "
            f"{math.prod(X.shape):,}. Reduce its columns first, as with TruncatedSVD."
        )
    return X.toarray()


def rows_of(container: Any, rows: Array) -> Any:
    """In the container that they came in."""
    return _safe_indexing(indexable(container)[0], rows)


def seed_from(random_state: Any) -> int:
    """None is 0, so that a result can be repeated. A generator is drawn from, as in scikit-learn."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4))
    if random_state is None or (isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32):
        return int(random_state or 0)
    raise InputError(f"random_state must be a whole number from 0, or a RandomState, not {random_state!r}.")
