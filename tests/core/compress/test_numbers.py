"""Outcomes that are numbers: the definitions, what must not steer a run, and how well it does."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from casesculpt import (
    CoAT,
    Edit,
    EnergyCompress,
    EnergyCompressRegressor,
    InputError,
    KNNRegressor,
    Settings,
    WeightedVote,
    WeightedVoteRegressor,
    load,
    run,
)
from casesculpt.data.change import ErrorChange
from casesculpt.data.generators import CORNERS
from casesculpt.experiments.trials import selected
from casesculpt.loading import from_arrays
from casesculpt.predictors.registry import FOR_NUMBERS, PREDICTORS
from casesculpt.space.likelihood import _fit_and_slopes


def energy(X, y, t, r, k, bandwidth):
    distances = cdist([t], X)[0]
    nearest = np.argsort(distances, kind="stable")[:k]
    powers = (distances[nearest] / bandwidth) ** 2
    weights = np.exp(powers.min() - powers)
    return np.average((r - y[nearest]) ** 2, weights=weights), np.average(y[nearest], weights=weights)


def literal_losses(model, X, y, present, k, bandwidth):
    """E(t, y) − E(t, ŷ) for every row, in units of the outcomes' variance."""
    problem, losses = model.trace_.problem, []
    for row in range(len(X)):
        kin = problem.cases.kin
        is_own = (np.arange(len(X)) == row) if kin is None else kin == kin[row]
        usable = np.flatnonzero(present & ~(is_own & (model.recipe == "recommended")))
        usable = usable[problem.cases.ranks[usable].argsort()]
        if len(usable):
            own, predicted = energy(X[usable], y[usable], X[row], y[row], k, bandwidth)
            losses.append(own - energy(X[usable], y[usable], X[row], predicted, k, bandwidth)[0])
        else:
            losses.append((y[row] - problem.target.extent.centre) ** 2)
    return np.array(losses) / problem.target.extent.spread**2


@pytest.mark.filterwarnings("ignore:k is")
@pytest.mark.parametrize("seed", range(12))
def test_competence_and_influence_are_as_defined(seed):
    rng = np.random.default_rng(seed)
    rows, k, bandwidth = (
        rng.integers(5, 15),
        int(rng.choice([1, 2, 4, 16])),
        rng.choice([np.inf, 0.03, 0.7, 3]),
    )
    X = (
        rng.integers(0, 4, (rows, 2)) * 1.0 if seed % 3 else rng.normal(size=(rows, 2))
    )  # Ties and duplicates.
    y = rng.integers(0, 3, rows) * 7.0 if seed % 2 else rng.normal(1000, 5, rows)
    X[-1], y[-1], y[1] = X[0], y[0], y[0] + 7
    predictor = (
        KNNRegressor(k) if bandwidth == np.inf else WeightedVoteRegressor(k, "euclidean", "given", bandwidth)
    )
    model = EnergyCompressRegressor(predictor, "paper" if seed % 4 == 3 else "recommended", "loss").fit(X, y)
    trace = model.trace_
    for step in range(rows):
        alive, weights = trace.alive(step), trace.weights(step)
        losses, competence = literal_losses(model, X, y, alive, k, bandwidth), np.full(rows, np.nan)
        for case in np.flatnonzero(alive):
            influence = literal_losses(model, X, y, alive & (np.arange(rows) != case), k, bandwidth) - losses
            np.testing.assert_allclose(trace.influence(step, case), influence, atol=1e-8)
            competence[case] = influence @ weights
        np.testing.assert_allclose(trace.competence(step), competence, atol=1e-8)
        assert trace.loss[step] == pytest.approx(losses @ weights, abs=1e-8)
        assert competence[trace.order[step]] <= np.nanmin(competence) + 1e-8 or step < len(
            trace.problem.doubted
        )


@pytest.mark.parametrize("predictor", [KNNRegressor(3), WeightedVoteRegressor(similarity="given")])
def test_a_long_run_keeps_its_sums_true(predictor):
    """Lists run dry and are refilled, and a huge outcome has come and gone."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 14, (500, 2)) * 1.0
    y = np.sin(X[:, 0] / 2) + X[:, 1] / 9 + rng.normal(0, 0.1, 500)
    y[7] = 1e12
    trace = EnergyCompressRegressor(predictor, stop=5).fit(X, y).trace_
    assert trace.order[0] == 7
    for step in range(1, 500, 23):
        fresh = trace.competence(step)
        assert fresh[trace.order[step]] <= np.nanmin(fresh) + 1e-11


def test_the_energy_is_lowest_at_the_prediction():
    X, y = np.array([[0.0], [1], [3], [8]]), np.array([2.0, 4, 9, 1])
    model = WeightedVoteRegressor(3, bandwidth=2, similarity="given").fit(X, y)
    expected = [energy(X, y, [1.5], r, 3, 2)[0] for r in (0, 5)]
    np.testing.assert_allclose(model.energies([[1.5]], [0, 5]), [expected])
    grid = np.linspace(0, 10, 1001)
    assert grid[model.energies([[1.5]], grid).argmin()] == pytest.approx(model.predict([[1.5]])[0], abs=0.01)


def test_the_slope_of_the_fit_is_its_derivative():
    rng = np.random.default_rng(0)
    rows, y = rng.normal(size=(12, 2)), rng.normal(size=12)
    cases = np.array([np.delete(np.arange(12), row) for row in range(12)], np.int32)
    fit, nudge = _fit_and_slopes(rows, cases, y, True, slopes := np.zeros((12, 2))), rng.normal(size=(12, 2))
    nudged = _fit_and_slopes(rows + 1e-7 * nudge, cases, y, True, np.zeros((12, 2)))
    assert (nudged - fit) / 1e-7 == pytest.approx((slopes * nudge).sum(), rel=1e-4)


def table(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 1, (rows, 5))
    return X, (40 * X[:, 0] + 25 * np.sin(5 * X[:, 1]) + rng.normal(100, 2, rows)).round(1)


def error(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.mark.parametrize("predictor", FOR_NUMBERS)
def test_the_unit_changes_nothing(predictor):
    X, y = table(240)
    y[5] = 9999
    first, *others = (
        run(from_arrays(X, times * y + plus, number="y"), Settings(predictor))
        for times, plus in ((1, 0), (1.8, 32), (1e-9, 0), (3e11, -7e13))
    )
    for other in others:
        assert other.test.tolist() == first.test.tolist() and other.step == first.step
        assert other.trace.order.tolist() == first.trace.order.tolist()
        np.testing.assert_allclose(other.space.importance, first.space.importance)


@pytest.mark.parametrize("predictor", [KNNRegressor(), WeightedVoteRegressor()])
def test_a_few_wild_outcomes_steer_nothing(predictor):
    (X, y), fresh = table(), table(2000, 1)
    clean = EnergyCompressRegressor(predictor, stop=0.2).fit(X, y)
    y[:8] *= [1000, -1000, 100, 10, 10, 1e6, -1, 100]
    wild = EnergyCompressRegressor(predictor, stop=0.2).fit(X, y)
    assert sorted(wild.trace_.order[:8]) == list(range(8))
    assert error(wild, *fresh) < 1.1 * error(clean, *fresh)
    step = wild.trace_.choose().step
    assert step >= 8 and error(wild.trace_.at(step).model(), *fresh) < 1.1 * error(clean, *fresh)


def test_a_rare_kind_of_case_that_really_is_dear_stays():
    X, y = table()
    X[:10, 2], y[:10] = X[:10, 2] + 9, y[:10] + 5000
    model = EnergyCompressRegressor(WeightedVoteRegressor()).fit(X, y)
    assert not len(model.trace_.problem.doubted) and model.predict(X[:10]).min() > 4500


def test_outcomes_that_are_mostly_zero_are_not_wild():
    X, y = table()
    y = np.where(X[:, 0] > 0.96, y, 0)
    assert y.any() and not from_arrays(X, y, number="y").target.is_far_out.any()


def test_test_rows_steer_nothing():
    X, y = table(200)
    first = run(from_arrays(X, y, number="y"), Settings("vote"))
    second = first.edited(Edit("relabel", first.test[:20], label=1e6)).finish()
    assert second.kept().tolist() == first.kept().tolist() and second.target.extent == first.target.extent
    assert "by the original values" in second.evaluation().headline
    X[first.test], y[first.test] = X[first.test] * 50, y[first.test] * 50
    parts = [from_arrays(X[rows], y[rows], number="y") for rows in (first.train, first.test)]
    tested, untested = (run(parts[0], Settings("vote", test_share=0), test=each) for each in (parts[1], None))
    assert tested.kept().tolist() == untested.kept().tolist()


def test_the_last_cases_of_a_curve_are_its_corners():
    result = run(data := load("curve"), Settings("vote"))
    apart = np.abs(data.X - CORNERS[0][1:-1])
    assert (apart[result.kept()].min(axis=1) < 0.25).mean() > 0.7 > 2 * (apart.min(axis=1) < 0.25).mean()
    assert apart[result.kept(len(result.cases) - 6)].min(axis=0).max() < 0.25


def test_a_tolerance_is_in_per_cent_of_the_error():
    result = run(from_arrays(*table(), number="y"), Settings("vote"))
    sizes = [len(replace(result, settings=Settings("vote", tolerance=each)).kept()) for each in (0, 10, 50)]
    assert sizes[0] >= len(result.kept()) > sizes[1] > sizes[2]


def test_the_interval_of_the_change_holds_its_confidence():
    rng, hits = np.random.default_rng(0), 0
    for _ in range(400):
        shared = rng.normal(size=150)
        before, after = shared + rng.normal(0, 0.5, 150), shared + rng.normal(0, 0.8, 150)
        change = ErrorChange.between(-(before**2), -(after**2))
        hits += change.low < np.sqrt(1.64 / 1.25) - 1 < change.high
    assert 0.92 < hits / 400 < 0.98


def test_other_predictors_say_that_they_need_classes():
    data = load("hills", size=40)
    for name in PREDICTORS.keys() - FOR_NUMBERS:
        with pytest.raises(InputError, match="needs classes"):
            run(data, Settings(name))
    with pytest.raises(InputError, match="CoAT needs classes"):
        EnergyCompressRegressor(CoAT()).fit(data.X, data.y)
    with pytest.raises(InputError, match="EnergyCompressRegressor"):
        EnergyCompress(KNNRegressor()).fit(data.X, data.y > 300)
    twin = EnergyCompressRegressor(WeightedVote(5), stop=9).fit(data.X, data.y).predictor_
    assert isinstance(twin, WeightedVoteRegressor) and twin.n_neighbors == 5


def test_a_tenth_of_the_cases_beats_plain_knn_on_all_and_the_rivals(shared):
    ratios = []
    for path in sorted((shared / "numbers").glob("*.csv")):
        data = load(path, len(path.read_text().partition("\n")[0].split(",")), outcome="number")
        result = run(data, Settings("vote", stop=0.1, sample=700))
        (train, test), vote = (result.train, result.test), result.problem.predictor
        plain = make_pipeline(StandardScaler(), KNeighborsRegressor(7)).fit(data.X[train], data.y[train])
        kept = (vote.keeping(selected(result, name)) for name in ("ec", "medoids", "random"))
        ratios.append(
            [error(each, result.X[test], data.y[test]) for each in kept]
            / error(plain, data.X[test], data.y[test])
        )
    ours, medoids, random = np.exp(np.log(ratios).mean(axis=0))
    assert len(ratios) == 6 and ours < min(0.85, medoids, random)
