"""The engine's speed targets, each against its peer in the same run. faiss is in the `benchmark` extra."""

import sys

import numpy as np
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from casesculpt import CoAT, EnergyCompress, Probabilistic, Settings, WeightedVote, run
from casesculpt.loading import from_arrays
from casesculpt.predictors import probabilistic
from tests.benchmarks.measuring import best_time, classes, measured, timed
from tests.conftest import SHARED


def wide_rows():
    import faiss

    X, y = classes(30_000, 384, 10)
    rough = X.astype(np.float32)
    for feature, job in (
        ("k-NN, fit", lambda: EnergyCompress().fit(X, y)),
        ("k-NN, run", lambda: run(from_arrays(X, y), Settings(test_share=0))),
    ):
        peer = {"peer": "faiss's exact 32 neighbours", "peer_seconds": timed(faiss.knn, rough, rough, 32)[0]}
        yield {"feature": feature, "input": "30,000 × 384", **measured(job), **peer}


def few_distinct_rows():
    rng = np.random.default_rng(0)
    for name, distinct in (
        ("8 distinct", rng.integers(0, 2, (80_000, 3)) * 1.0),
        ("16 distinct", rng.integers(0, 2, (80_000, 4)) * 1.0),
        ("copies of 16", rng.normal(size=(16, 16))[rng.integers(0, 16, 80_000)]),
    ):
        y = distinct[:, :3].sum(axis=1) + rng.normal(size=80_000) > distinct[:, :3].sum(axis=1).mean()
        jittered = distinct + rng.normal(0, 0.01, distinct.shape)
        for feature, model in (
            ("k-NN", EnergyCompress()),
            ("Vote", EnergyCompress(WeightedVote(similarity="given"))),
        ):
            seconds, peer = (best_time(model.fit, X[:20_000], y[:20_000]) for X in (distinct, jittered))
            note = f"80,000 rows take {timed(model.fit, distinct, y)[0] / seconds:.1f} times as long"
            yield {
                "feature": feature, "input": f"20,000 rows, {name}", "seconds": seconds, "note": note,
                "peer": "the same rows jittered", "peer_seconds": peer,
            }  # fmt: skip


def narrow_rows():
    X, y = classes(100_000, 2, 2)
    seconds = best_time(lambda: NearestNeighbors(n_neighbors=32, algorithm="kd_tree").fit(X).kneighbors(X))
    peer = {"peer": "a k-d tree's 32 neighbours", "peer_seconds": seconds}
    yield {
        "feature": "k-NN",
        "input": "100,000 × 2",
        "seconds": best_time(EnergyCompress().fit, X, y),
        **peer,
    }


def refitted():
    X, y = load_iris(return_X_y=True)
    for name, rows in (("Iris, standardised", scale(X)), ("Iris, raw", X)):
        for classifier in (probabilistic.logistic_regression(), GaussianNB()):
            fit = EnergyCompress(Probabilistic(classifier)).fit
            seconds, order = best_time(fit, rows, y), fit(rows, y).trace_.order
            pays, probabilistic._TWIN_PAYS = probabilistic._TWIN_PAYS, 0
            peer, slow = timed(EnergyCompress(Probabilistic(classifier, n_jobs=1)).fit, rows, y)
            probabilistic._TWIN_PAYS = pays
            yield {
                "feature": type(classifier).__name__, "input": name, "seconds": seconds,
                "peer": "refitting with scikit-learn", "peer_seconds": peer,
                "note": f"same order: {np.array_equal(order, slow.trace_.order)}",
            }  # fmt: skip


def coat():
    if (SHARED.parent / "yardstick.py").exists():
        sys.path.append(str(SHARED.parent))
        from yardstick import deletion_order

        X, y = classes(6000)
        data, model = (X[:2000], y[:2000], X[-1000:], y[-1000:]), EnergyCompress(CoAT(), "paper")
        order = deletion_order(*data)
        peer = {"peer": "the yardstick", "peer_seconds": best_time(deletion_order, *data)}
        seconds = best_time(model.fit, *data)
        note = f"same order: {(model.trace_.order == order).all()}"
        yield {
            "feature": "CoAT, paper",
            "input": "2,000 cases, 1,000 reference",
            "seconds": seconds,
            **peer,
            "note": note,
        }


def many_cases_for_coat():
    yield {
        "feature": "CoAT",
        "input": "20,000 × 10",
        **measured(EnergyCompress(CoAT()).fit, *classes(20_000)),
    }


def measure():
    EnergyCompress().fit(*classes(2600, 64))
    EnergyCompress(WeightedVote()).fit(*classes(300))
    for part in (wide_rows, few_distinct_rows, narrow_rows, refitted, coat, many_cases_for_coat):
        yield from part()
