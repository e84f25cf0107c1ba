"""Numeric outcomes: `measure` times them against classes, and `report` gives the errors.

CASESCULPT_NUMBERS may name another folder of tables whose last column is the outcome.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.metrics import average_precision_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from casesculpt import Medoids, Settings, StreamSettings, load, replay, review, run
from casesculpt.experiments.trials import selected
from casesculpt.loading import from_arrays
from casesculpt.predictors.registry import FOR_NUMBERS
from casesculpt.review.typos import swapped
from casesculpt.warming import warm_up
from tests.benchmarks.measuring import command, timed
from tests.conftest import SHARED

SPLITS, MOST_CASES = 10, 1000


def twins(rows, columns):
    """The same features, with a number and with that number cut into three classes."""
    X, y = make_friedman1(rows, max(columns, 5), noise=1, random_state=3)
    thirds = np.searchsorted(np.quantile(y, [1 / 3, 2 / 3]), y)
    return from_arrays(X[:, :columns], y, number="y"), from_arrays(X[:, :columns], thirds)


def row(feature, shape, jobs, repeats=3):
    ours, theirs = np.min([[timed(job)[0] for job in jobs] for _ in range(repeats)], axis=0)
    return {"feature": feature, "input": "{:,} × {}".format(*shape), "seconds": ours} | {
        "peer": "classes",
        "peer_seconds": theirs,
    }


def measure():
    warm_up()
    for shape in ((200, 5), (1000, 10), (10_000, 2), (10_000, 20), (100_000, 2), (50_000, 8)):
        both, repeats = twins(*shape), 3 if shape[0] <= 10_000 else 1
        for name in FOR_NUMBERS:
            yield row(f"Run, {name}", shape, [lambda d=d, n=name: run(d, Settings(n)) for d in both], repeats)
        yield row("Review", shape, [lambda d=d: review(d) for d in both], repeats)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("number.csv", "class.csv")]
        for data, path in zip(twins(5000, 10), paths, strict=True):
            pd.DataFrame(data.X).add_prefix("x").assign(y=data.y).to_csv(path, index=False)
        jobs = [lambda p=p: command("compress", p, "--target", "y", "--predictor", "vote") for p in paths]
        yield row("Command, vote", (5000, 10), jobs)


def tables():
    for path in sorted(Path(os.environ.get("CASESCULPT_NUMBERS", SHARED / "numbers")).glob("*.csv")):
        yield path.stem, load(path, pd.read_csv(path, nrows=0).columns[-1], outcome="number")


def rmse(predicted, y):
    return np.sqrt(np.mean((predicted - y) ** 2))


def errors_of(data, seed):
    result = run(data, Settings("vote", stop=0.1, seed=seed, sample=MOST_CASES))
    (train, test), vote, y = (result.train, result.test), result.problem.predictor, data.y
    plain = make_pipeline(StandardScaler(), KNeighborsRegressor(7)).fit(data.X[train], y[train])
    unlabelled = Medoids(len(result.kept()), result.space.distance).select(result.X[train], 0 * train)
    bases = {
        "All": vote.cases_.initial,
        **{name.title(): selected(result, name) for name in ("ec", "medoids", "random")},
        "Plain medoids": unlabelled,
    }
    found = {name: rmse(vote.keeping(kept).predict(result.X[test]), y[test]) for name, kept in bases.items()}
    found = {name: each / rmse(plain.predict(data.X[test]), y[test]) for name, each in found.items()}
    for name in FOR_NUMBERS:
        stopped = run(data, Settings(name, seed=seed, sample=MOST_CASES)).evaluation()
        found[f"Stop, {name}"] = stopped.errors[1] / stopped.errors[0]
        found[f"Kept, {name}"] = stopped.kept.sum() / stopped.cases.sum()
    return found


def mistyped(data, seed):
    """With 2% of the values slipped by a power of ten, or with two digits swapped."""
    rng, y = np.random.default_rng(seed), data.y.copy()
    rows = rng.choice(np.flatnonzero(y), len(y) // 50, replace=False)
    slips = np.vstack([y[rows] * 10, y[rows] / 10, swapped(y[rows])])
    y[rows] = np.where(
        np.isnan(new := slips[rng.integers(3, size=len(rows)), range(len(rows))]), slips[0], new
    )
    found = review(data.reviewed(dict(zip(rows.tolist(), y[rows].tolist(), strict=True)))).sort_index()
    is_wrong, is_flagged = np.isin(found.index, rows), found.suspicion >= 0.5
    return {
        "Average precision": average_precision_score(is_wrong, found.suspicion),
        "By the value alone": average_precision_score(is_wrong, np.abs(y - np.median(y))),
        "Found": is_flagged[is_wrong].mean(),
        "Restored exactly": np.isclose(found.suggested, data.y)[is_wrong].mean(),
        "False alarms": is_flagged[~is_wrong].mean(),
    }


def streamed(data, seed):
    def error(use_classes):
        found = replay(data, StreamSettings(rivals=(), capacity=30, seed=seed, use_classes=use_classes))
        held, kept = found.arrivals.held_out, found.kept
        return rmse(
            data.y[kept[found.space.distance(found.X[held], found.X[kept]).argmin(axis=1)]], data.y[held]
        )

    return {"With the value, over without": error(True) / error(False)}


def report():
    sets = dict(tables())
    for title, job, repeats, is_ratio in (
        ("RMSE over 7-NN's on all cases; and the default stop's over all cases'", errors_of, SPLITS, True),
        ("Mistyped values", mistyped, 3, False),
        ("Stream: the nearest kept case's RMSE", streamed, 5, True),
    ):
        runs = pd.DataFrame(
            [{"set": name} | job(data, seed) for name, data in sets.items() for seed in range(repeats)]
        )
        runs = runs.set_index("set")
        means = (np.log(runs) if is_ratio else runs).groupby("set").mean()
        means.loc["mean"] = means.mean()
        means = np.exp(means) if is_ratio else means
        means.loc["highest run"] = runs.max()
        print(f"\n{title}\n{means.round(3).to_string()}", flush=True)
