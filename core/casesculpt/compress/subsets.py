"""How a run's rows fare when only some of its cases are kept, whoever chose them."""

import numpy as np

from casesculpt.arrays import Array, Ints, Mask
from casesculpt.compress.runs import Run
from casesculpt.predictors.base import Predictor
from casesculpt.work import checkpoint


def cases_among(run: Run, rows: Ints) -> Mask:
    return np.isin(run.train, rows)


def answers(run: Run, predictor: Predictor, kept: Mask, rows: Ints) -> Array:
    checkpoint()
    return predictor.keeping(kept).answers(run.X[rows])


def merits(run: Run, predictor: Predictor, kept: Mask, rows: Ints) -> Mask:
    """How well the predictor does for these rows with these cases."""
    return run.target.take(rows).merits(answers(run, predictor, kept, rows))
