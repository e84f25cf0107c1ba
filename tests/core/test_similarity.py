"""Learnt similarities, the user's own weights, and the user's own distance."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score

from casesculpt import (
    KNN,
    SVM,
    CoAT,
    CtCoAT,
    Distance,
    EnergyCompress,
    InputError,
    Medoids,
    Settings,
    SieveStreaming,
    StreamSettings,
    View,
    WeightedVote,
    load,
    read_weights,
    replay,
    run,
)
from casesculpt.data.target import Classes
from casesculpt.loading import from_arrays
from casesculpt.predictors.registry import PREDICTORS
from casesculpt.space import likelihood
from casesculpt.space.examples import Examples
from tests.core.literal import awkward_table

LEARNT = ["weights", "discriminant"]


def noisy(rows=240, seed=0, noise=30):
    """Only the first two features tell the classes apart."""
    rng, y = np.random.default_rng(seed), np.arange(rows) % 3
    signal = np.c_[y == 1, y == 2] * 3 + rng.normal(size=(rows, 2))
    return np.c_[signal, rng.normal(size=(rows, noise))], y


def literal_fit(X, y, cases, width=1.0):
    total = 0.0
    for row, near in enumerate(cases):
        squares = ((X[near[near >= 0]] - X[row]) ** 2).sum(axis=1) / width**2
        weights = np.exp(squares.min() - squares)
        total += np.log(weights[y[near[near >= 0]] == y[row]].sum() / weights.sum() + 0.02)
    return total


@pytest.mark.parametrize("seed", range(6))
def test_the_measure_and_its_gradient_are_literal(seed):
    X, y = awkward_table(seed, 20 + 10 * seed)
    cases, distances = Examples(X, Classes.of(y)).neighbours(Distance.fit(X))
    slopes, widths, fits = np.zeros_like(X), np.array([0.1, 0.7, 5.0]), np.zeros(3)
    assert likelihood._fit_and_slopes(X, cases, 1.0 * y, False, slopes) == pytest.approx(
        literal_fit(X, y, cases)
    )
    nudge = np.random.default_rng(seed).normal(size=X.shape) * 1e-6
    change = (literal_fit(X + nudge, y, cases) - literal_fit(X - nudge, y, cases)) / 2
    assert (slopes * nudge).sum() == pytest.approx(change, rel=1e-4)
    likelihood._fits_by_width(cases, distances, 1.0 * y, False, widths, fits)
    assert fits == pytest.approx([literal_fit(X, y, cases, width) for width in widths], abs=0.05)


@pytest.mark.parametrize("similarity", [*LEARNT, "auto"])
def test_noise_columns_are_found_whatever_their_units(similarity):
    (X, y), (fresh, truth), units = noisy(), noisy(1500, 1), 10.0 ** (np.arange(32) % 7 - 3)
    model = EnergyCompress(WeightedVote(similarity=similarity), stop=0.1).fit(X * units, y)
    assert set(model.feature_importances_.argsort()[-2:]) == {0, 1}
    assert (model.feature_importances_ == 0).sum() > 20 and len(model.sample_indices_) == 24
    standardised = KNN(distance=Distance.fit(X, scaling="standard")).fit(X, y)
    assert model.score(fresh * units, truth) > standardised.score(fresh, truth) + 0.1


def test_mixtures_find_a_border_that_no_single_feature_shows():
    rng, y = np.random.default_rng(0), np.arange(900) % 2
    X = rng.normal(size=(900, 1)) * 10 + np.c_[y, -y] * 0.4 + rng.normal(size=(900, 2)) * 0.1
    model = EnergyCompress(WeightedVote(), stop=4).fit(X[:300], y[:300])
    assert model.similarity_ == "discriminant" and model.score(X[300:], y[300:]) > 0.95


def test_the_bandwidth_suits_few_cases_in_a_dense_space():
    """Fitted on all the cases alone it runs wide, and sixteen cases then all vote alike."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 1))
    y = X[:, 0] + rng.normal(size=4000) > 0
    model = EnergyCompress(WeightedVote(similarity="given"), stop=12).fit(X[:2000], y[:2000])
    assert model.score(X[2000:], y[2000:]) > 0.72


@pytest.mark.parametrize("name", [name for name in PREDICTORS if name != "forest"])
def test_every_predictor_takes_a_learnt_similarity(name):
    result = run(from_arrays(*noisy(400)), Settings(name, similarity="discriminant", sample=36, stop=0.99))
    plain = run(result.dataset, Settings(name, similarity="given", sample=36, stop=0.99), until=0)
    assert result.evaluation(0).before.mean() > plain.evaluation(0).before.mean()


@pytest.mark.parametrize("similarity", [*LEARNT, "auto"])
def test_a_stream_learns_from_its_initial_cases(similarity):
    data = from_arrays(*noisy(1200))
    plain, learnt = (
        replay(data, StreamSettings(rivals=(), capacity=12, similarity=each))
        for each in ("given", similarity)
    )
    assert set(learnt.space.importance.argsort()[-2:]) == {0, 1}
    scores = [
        KNN(1, each.space.distance).fit(each.X[each.kept], data.y[each.kept]).score(each.X, data.y)
        for each in (plain, learnt)
    ]
    assert scores[1] > scores[0] + 0.1


@pytest.mark.parametrize("similarity", [*LEARNT, "auto"])
def test_test_rows_and_class_names_steer_nothing(similarity):
    X, y = noisy(120, noise=5)
    first = run(from_arrays(X, y), Settings("vote", similarity=similarity))
    X[first.test] = 1e6
    second = run(from_arrays(X, np.array(["z", "m", "a"])[y]), first.settings)
    assert second.test.tolist() == first.test.tolist() and second.learnt.bandwidth == first.learnt.bandwidth
    assert second.trace.order.tolist() == first.trace.order.tolist() and second.step == first.step


def test_copies_do_not_shrink_the_bandwidth():
    X, y = noisy(90, noise=1)
    once, often = (
        WeightedVote(similarity="weights").fit(np.repeat(X, n, axis=0), np.repeat(y, n)) for n in (1, 4)
    )
    compressed = EnergyCompress(WeightedVote(similarity="given")).fit(
        np.repeat(X, 4, axis=0), np.repeat(y, 4)
    )
    assert min(often.bandwidth_, compressed.predictor_.bandwidth_) > once.bandwidth_ / 3


@pytest.mark.parametrize("similarity", ["given", *LEARNT])
def test_a_users_weight_replaces_the_learnt_one(similarity):
    data = from_arrays(*noisy(noise=10))
    result = run(
        data, Settings("vote", similarity=similarity, weights=read_weights({"x1": 0, "x5": 2}, data)), until=0
    )
    assert result.space.importance[[0, 4]].tolist() == [0, 2]
    moved = result.space.distance(np.zeros((1, 12)), np.eye(12) * data.X.std(axis=0))[0]
    assert moved[0] == 0 and moved[4] / moved[1] == pytest.approx(2 / result.space.importance[1], rel=0.15)


def test_the_map_keeps_its_features_and_two_dimensions():
    X, y = noisy(noise=20)
    result = run(from_arrays(np.delete(X, 1, axis=1), y == 1), Settings("vote", similarity="discriminant"))
    assert result.project(View("features", (0, 19))).axes[1].name == "x20"
    assert result.project(View("pca")).xy.std(axis=0).min() > 0.1


@pytest.mark.parametrize(
    "text",
    [
        "feature,weight\npetal width (cm),2.5\nsepal width (cm),0\n",
        "petal width (cm),2.5\nsepal width (cm),0\n",
        "Merkmal;Gewicht\r\nPetal Width (cm);2,5\r\n\r\n sepal width (cm) ;0\r\n",
        "petal width (cm),sepal width (cm)\n2.5,0\n",
    ],
)
def test_weights_are_read_as_people_write_them(text, tmp_path):
    (tmp_path / "w.csv").write_bytes(text.encode())
    assert read_weights(tmp_path / "w.csv", load("iris")) == (None, 0, None, 2.5)


def test_weights_may_stand_in_any_column_and_one_in_words_is_refused(tmp_path):
    (path := tmp_path / "w.csv").write_text(
        "weight,feature,note\n2.5,petal width (cm),ok\n0,sepal width (cm),ok"
    )
    assert read_weights(path, load("iris")) == (None, 0, None, 2.5)
    path.write_text("feature,weight\npetal width (cm),about 2\nsepal width (cm),1\nsepal length (cm),0")
    with pytest.raises(InputError, match="about 2"):
        read_weights(path, load("iris"))


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ({"stem": 1}, "no feature called stem"),
        ({"petal width (cm)": -1}, "zero or more"),
        ({"petal width (cm)": "much"}, "much"),
        ({"petal width (cm)": 1, "Petal width (cm)": 2}, "twice"),
        ({}, "no feature is given"),
    ],
)
def test_bad_weights_are_named(weights, cause):
    with pytest.raises(InputError, match=cause):
        read_weights(weights, load("iris"))


def manhattan(a, b):
    return np.abs(a - b).sum()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", [KNN, WeightedVote, CoAT, CtCoAT])
def test_your_own_distance_gives_what_the_built_in_one_does(kind, seed):
    (X, y), queries = awkward_table(seed, 70), awkward_table(seed + 2, 20)[0]
    X, queries = X.round(0 if seed else 3) + np.arange(70)[:, None] % 9 / 8, queries.round()
    ours = EnergyCompress(kind(distance="manhattan", similarity="given"), "paper").fit(X, y)
    called = EnergyCompress(kind(distance=manhattan), "paper").fit(X, y)
    tabled = EnergyCompress(kind(distance="precomputed"), "paper").fit(cdist(X, X, "cityblock"), y)
    for model, rows in ((called, queries), (tabled, cdist(queries, X, "cityblock"))):
        assert model.trace_.order.tolist() == ours.trace_.order.tolist()
        np.testing.assert_allclose(model.energies(rows), ours.energies(queries))


def test_precomputed_distances_are_checked_in_folds_and_cross_validated():
    X, y = noisy(120, noise=0)
    assert (
        cross_val_score(EnergyCompress(WeightedVote(distance="precomputed")), cdist(X, X), y, cv=3).min()
        > 0.7
    )


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (KNN(distance="precomputed"), "square"),
        (KNN(distance=lambda a, b: -1), "zero or more"),
        (KNN(distance=manhattan, similarity="weights"), "learnt from features"),
        (SVM(distance=manhattan), "features"),
        (Medoids(distance=manhattan), "your own distance"),
        (WeightedVote(bandwidth=0), "bandwidth"),
        (KNN(similarity="best"), "Unknown similarity"),
    ],
)
def test_what_cannot_work_is_refused(estimator, cause):
    with pytest.raises(InputError, match=cause):
        estimator.fit(*noisy(30))


@pytest.mark.parametrize(
    "estimator", [EnergyCompress(), EnergyCompress(WeightedVote()), Medoids(), SieveStreaming(9)]
)
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array])
def test_sparse_rows_are_the_same_as_dense_ones(estimator, kind):
    X, y = noisy(60, noise=4)
    X[X < 0.5] = 0
    kept, dense = estimator.fit_resample(kind(X), y)[0], estimator.fit_resample(X, y)[0]
    assert sparse.issparse(kept) and np.array_equal(kept.toarray(), dense)
    with pytest.raises(InputError, match="TruncatedSVD"):
        estimator.fit(sparse.eye(20_000, format="csr"), np.arange(20_000) % 2)
