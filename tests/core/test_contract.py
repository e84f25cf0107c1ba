"""What every registered predictor and selector, and EnergyCompress, must do."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from joblib import parallel_config
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import casesculpt
from casesculpt import KNN, CoAT, EnergyCompress, EnergyCompressRegressor, WeightedVote, WeightedVoteRegressor
from casesculpt.predictors.registry import FOR_NUMBERS, PREDICTORS, make_predictor
from casesculpt.selectors.registry import SELECTORS, make_selector

SAMPLERS = {
    **{name: make_selector(name) for name in SELECTORS},
    "EnergyCompress": EnergyCompress(),
    "EnergyCompress, vote": EnergyCompress(WeightedVote(similarity="given")),
    "EnergyCompress, paper": EnergyCompress(CoAT(), recipe="paper"),
}
REGRESSORS = {
    **{f"{name}, numbers": make_predictor(name, outcome="number") for name in FOR_NUMBERS},
    "EnergyCompressRegressor": EnergyCompressRegressor(),
    "EnergyCompressRegressor, vote": EnergyCompressRegressor(WeightedVoteRegressor(similarity="weights")),
}
ESTIMATORS = {**{name: make_predictor(name) for name in PREDICTORS}, **SAMPLERS, **REGRESSORS}


def table(rows=60):
    """Text labels that are not in sorted order, and an index that is not the rows' positions."""
    X, codes = make_blobs(rows, centers=[(0, 0), (6, 0), (0, 6)], random_state=0)
    index = np.arange(rows)[::-1] * 10
    labels = pd.Series(np.array(["zèbre", "10", "猫"])[codes], index, name="animal")
    return pd.DataFrame(X, index, ["height", "weight"]), labels


@pytest.mark.parametrize("name", ESTIMATORS)
def test_scikit_learns_checks(name, monkeypatch):
    if name == "ap":  # A check on 300 cases takes it a minute.

        def fewer_blobs(n_samples=100, **options):
            return make_blobs(75 if n_samples == 300 else n_samples, **options)

        monkeypatch.setattr(estimator_checks, "make_blobs", fewer_blobs)
    results = estimator_checks.check_estimator(ESTIMATORS[name], on_fail=None, on_skip=None)
    assert len(results) > 20
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}


@pytest.mark.parametrize("name", PREDICTORS)
def test_a_predictor_still_answers_with_one_case_or_none(name):
    X, y = (part.to_numpy() for part in table())
    model = make_predictor(name).fit(X, y)
    assert set(model.keeping(np.zeros(60, bool)).predict(X)) == {"10"}  # All classes tie.
    assert np.isfinite(model.keeping(np.arange(60) == 0).energies(X)).all()


@pytest.mark.parametrize("name", PREDICTORS)
def test_a_predictor_picks_the_lowest_energy_and_survives_pickling(name):
    X, y = table()
    model = make_predictor(name).fit(X, y)
    energies = model.energies(X)
    assert energies.shape == (60, 3) and model.classes_.tolist() == sorted(set(y))
    assert (model.classes_[energies.argmin(axis=1)] == model.predict(X)).all()
    assert model.score(X, y) > 0.85
    shares = model.predict_proba(X)
    assert shares.min() >= 0 and np.allclose(shares.sum(axis=1), 1)
    assert (shares.argmax(axis=1) == energies.argmin(axis=1)).all()
    assert np.array_equal(pickle.loads(pickle.dumps(model)).energies(X), energies)


@pytest.mark.parametrize("name", PREDICTORS)
def test_every_predictor_can_be_compressed_for(name):
    X, y = table(15)
    with parallel_config("sequential"):
        model = EnergyCompress(make_predictor(name)).fit(X, y)
    assert set(y.iloc[model.sample_indices_]) == set(y)
    assert set(model.trace_.order) >= set(model.sample_indices_)
    twin = pickle.loads(pickle.dumps(model))
    assert (twin.predict(X) == model.predict(X)).all()
    np.testing.assert_allclose(twin.trace_.competence(1), model.trace_.competence(1), atol=1e-5)


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_sampler_gives_back_its_rows_as_they_came(name):
    X, y = table()
    sampler, untouched = clone(SAMPLERS[name]), X.copy()
    kept_X, kept_y = sampler.fit_resample(X, y)
    kept = sampler.sample_indices_
    assert len(kept) > 0 and (np.diff(kept) > 0).all()
    pd.testing.assert_frame_equal(kept_X, untouched.iloc[kept])
    pd.testing.assert_series_equal(kept_y, y.iloc[kept])
    assert clone(sampler).fit_resample(X.to_numpy().tolist(), y.tolist())[1] == kept_y.tolist()
    assert np.array_equal(pickle.loads(pickle.dumps(sampler)).sample_indices_, kept)


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_sampler_works_in_an_imbalanced_learn_pipeline(name):
    X, y = table()
    pipeline = make_pipeline(StandardScaler(), clone(SAMPLERS[name]), KNN(1)).fit(X, y)
    assert len(pipeline[-1].cases_) == len(pipeline[1].sample_indices_)
    assert pipeline.score(X, y) > 0.8


def test_grid_search_reaches_the_recipe_and_the_predictor():
    X, y = table()
    grid = {"recipe": ["paper", "recommended"], "predictor__n_neighbors": [1, 3], "stop": [None, 12]}
    search = GridSearchCV(EnergyCompress(KNN()), grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_score_ > 0.9 and set(search.predict(X)) == set(y)
    assert search.best_estimator_.predictor_.n_neighbors == search.best_params_["predictor__n_neighbors"]


def test_grid_search_chooses_among_the_samplers_of_a_pipeline():
    X, y = table()
    pipeline = make_pipeline(EnergyCompress(), KNN(1))
    grid = {"energycompress": list(SAMPLERS.values())}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    assert search.cv_results_["mean_test_score"].min() > 0.7


def test_those_that_the_manual_names_are_public():
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")
    named = {type(each) for each in ESTIMATORS.values() if type(each).__name__ in manual}
    assert len(named) > 10 and all(getattr(casesculpt, kind.__name__) is kind for kind in named)
