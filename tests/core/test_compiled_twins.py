"""The compiled logistic regression and naive Bayes against scikit-learn's."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from casesculpt import EnergyCompress, Probabilistic
from casesculpt.predictors.gaussian import fit_gaussians
from casesculpt.predictors.logistic import fit_logistic
from casesculpt.predictors.probabilistic import logistic_regression
from tests.core import literal


@pytest.mark.parametrize(
    ("twin", "model"), [(fit_logistic, logistic_regression), (fit_gaussians, GaussianNB)]
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_probabilities_are_the_same(twin, model):
    given_up = 0
    for seed in range(60):
        X, y = literal.awkward_table(seed, 6 + seed, classes=2 + seed % 3, width=2 + seed % 4)
        X, y = (X - X.mean(axis=0)) * [0.05, 1, 2][seed % 7 % 3], np.unique(y, return_inverse=True)[1]
        if logs := twin(X, y, y.max() + 1):
            np.testing.assert_allclose(
                softmax(logs(X), axis=1), model().fit(X, y).predict_proba(X), atol=1e-10
            )
        given_up += logs is None
    assert given_up <= 3


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("model", [logistic_regression, GaussianNB])
def test_cases_go_in_the_same_order(model, seed):
    X, y = literal.awkward_table(seed, 24)
    fast, slow = (
        EnergyCompress(Probabilistic(each, n_jobs=1)).fit(X, y).trace_
        for each in (model(), make_pipeline(model()))
    )
    assert fast.order.tolist() == slow.order.tolist()
    np.testing.assert_allclose(fast.loss, slow.loss, atol=1e-9)
