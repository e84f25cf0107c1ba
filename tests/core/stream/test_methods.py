import pickle
from itertools import combinations

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from casesculpt import SieveStreaming
from casesculpt.errors import InputError
from casesculpt.space.distance import Distance
from casesculpt.stream.footprint import CNNFootprint
from casesculpt.stream.greedy import OfflineGreedy
from casesculpt.stream.registry import METHODS, REFERENCE
from casesculpt.stream.swap import Swap
from casesculpt.work import Cancelled, watching
from tests.core.stream import literal

ESTIMATORS = [method.load() for method in (*METHODS.values(), REFERENCE)]
FOOTPRINTS = ["cnn-fp", "rc-fp", "cov-fp", "rfc-fp", "footprint-deletion"]
SEEDS = range(12)


def small_stream(seed, size=36):
    """(X, y, W, distance, capacity). Even seeds give a coarse grid, full of ties and duplicates."""
    random = np.random.default_rng(seed)
    if seed % 2:
        X = random.normal(size=(size + 11, 3))
        distance = Distance.fit(X, ["euclidean", "cosine", "gower"][seed % 3])
    else:
        X = random.integers(0, 4, size=(size + 11, 3)).astype(float)
        distance = Distance.fit(X, "manhattan", levels=np.array([0, 0, 4]))
    return X[:size], random.integers(0, 2, size), X[size:], distance, [1, 2, 4, 7, 10][seed % 5]


def step_by_step(model, X, y, W):
    for case in range(len(X)):
        yield model.partial_fit(X[case : case + 1], y[case : case + 1], X_eval=W)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", ["sieve", "sieve++"])
def test_every_sieve_matches_the_definition_at_every_step(name, seed):
    X, y, W, distance, k = small_stream(seed)
    steps = step_by_step(METHODS[name].load()(k, 0.3, distance=distance), X, y, W)
    expected = literal.sieve(X, W, distance, k, 0.3, plus_plus=name == "sieve++")
    for model, (sieves, base) in zip(steps, expected, strict=True):
        assert {sieve.guess: sieve.cases for sieve in model.sieves_} == sieves
        assert model.sample_indices_.tolist() == base
    assert model.utility_ == pytest.approx(float(literal.utility_function(X, W, distance)(base)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("window", [None, 1, 9])
def test_swap_matches_the_definition_at_every_step(window, seed):
    X, y, W, distance, k = small_stream(seed, 60)
    steps = step_by_step(Swap(k, window, distance=distance), X, y, W)
    assert [model.sample_indices_.tolist() for model in steps] == list(
        literal.swap(X, W, distance, k, window)
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", FOOTPRINTS)
def test_footprint_methods_match_the_definition_at_every_step(name, seed):
    X, y, W, distance, k = small_stream(seed, 60)
    radius = float(np.quantile(distance(W, W), 0.4))
    steps = step_by_step(METHODS[name].load()(2 * k - 1, radius=radius, distance=distance), X, y, W)
    expected = literal.footprint(name, X, y, distance, 2 * k - 1, radius)
    assert [model.sample_indices_.tolist() for model in steps] == list(expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_greedy_matches_the_definition(seed):
    X, _, W, distance, k = small_stream(seed)
    kept = OfflineGreedy(k, distance=distance).fit(X, X_eval=W).sample_indices_
    assert kept.tolist() == literal.greedy(X, W, distance, k)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", ["sieve", "sieve++"])
def test_sieves_reach_their_guarantee(name, seed):
    X, _, W, distance, _ = small_stream(seed, 11)
    f = literal.utility_function(X, W, distance)
    kept = METHODS[name].load()(3, 0.05, distance=distance).fit(X, X_eval=W).sample_indices_
    assert f(kept) >= (0.5 - 0.05) * max(map(f, combinations(range(len(X)), 3)))


@pytest.mark.parametrize("estimator", [*ESTIMATORS, lambda k, **rest: Swap(k, 30, **rest)])
class TestEveryMethod:
    X = np.random.default_rng(0).normal(size=(400, 4)).round(1)
    y = np.where(X[:, 0] > 0, "plus", "minus")

    @pytest.mark.parametrize("W", [None, X[:60]], ids=["first rows", "given"])
    def test_batching_changes_nothing(self, estimator, W):
        whole = estimator(12, n_initial=80).fit(self.X, self.y, X_eval=W)
        pieces = estimator(12, n_initial=80)
        for rows in np.split(np.arange(400), [1, 7, 7, 79, 81, 250]):
            assert 1 <= len(pieces.partial_fit(self.X[rows], self.y[rows], X_eval=W).sample_indices_) <= 12
            pieces = pickle.loads(pickle.dumps(pieces))
        assert pieces.n_seen_ == 400
        assert pieces.sample_indices_.tolist() == whole.sample_indices_.tolist()

    @pytest.mark.parametrize("factor", [2.0**-10, 2.0**10])
    def test_units_change_nothing(self, estimator, factor):
        model = estimator(12, n_initial=80)
        expected = clone(model).fit(self.X).sample_indices_.tolist()
        assert model.fit(self.X[::-1]).fit(self.X * factor).sample_indices_.tolist() == expected

    def test_short_and_monotonous_streams_keep_something(self, estimator):
        assert estimator(5).fit(self.X[:1]).sample_indices_.tolist() == [0]
        assert estimator(5).fit(np.ones((30, 2))).sample_indices_[0] == 0
        assert set(estimator(50).fit(self.X[:4]).sample_indices_) <= {0, 1, 2, 3}

    def test_bad_input_is_named(self, estimator):
        with pytest.raises(InputError, match="capacity"):
            estimator(0).fit(self.X)
        with pytest.raises(ValueError, match="0 sample"):
            estimator(5).fit(self.X[:0])
        with pytest.raises(ValueError, match="features"):
            estimator(5).fit(self.X).partial_fit(self.X[:, :2])
        with pytest.raises(NotFittedError):
            _ = estimator(5).sample_indices_

    def test_can_be_cancelled(self, estimator):
        def cancel(stage, done):
            raise Cancelled

        with watching(cancel), pytest.raises(Cancelled):
            estimator(5).fit(self.X, X_eval=self.X[:20])


@pytest.mark.parametrize("name", METHODS)
def test_memory_does_not_grow_with_the_stream(name):
    X = np.random.default_rng(1).normal(size=(22_000, 3))
    model = METHODS[name].load()(8, n_initial=100).fit(X[:2000])
    early = len(pickle.dumps(model))
    assert len(pickle.dumps(model.partial_fit(X[2000:]))) < 1.5 * early


@pytest.mark.parametrize("epsilon", [0, 1, -0.1, float("nan"), "0.1", 1e-9])
def test_bad_epsilon_is_named(epsilon):
    with pytest.raises(InputError, match="Epsilon"):
        SieveStreaming(5, epsilon).fit(np.eye(3))


def test_default_radius_takes_in_its_share_of_pairs():
    W = np.random.default_rng(2).normal(size=(100, 2))
    radius = CNNFootprint(20).fit(W).radius_
    assert (Distance.fit(W)(W, W)[np.triu_indices(100, 1)] <= radius).mean() == pytest.approx(0.1, abs=0.001)
