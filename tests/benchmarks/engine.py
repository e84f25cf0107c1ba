"""EnergyCompress through the Python API. The yardstick and letter.csv come from the reference data."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.preprocessing import scale

from casesculpt import (
    KNN,
    AnalogicalProportions,
    CoAT,
    CtCoAT,
    EnergyCompress,
    Settings,
    load,
    load_model,
    run,
)
from casesculpt.loading import from_arrays
from casesculpt.predictors.registry import PREDICTORS, make_predictor
from tests.benchmarks.measuring import best_time, classes, measured, timed
from tests.conftest import SHARED


def against_yardstick():
    if not (SHARED.parent / "yardstick.py").exists():
        return
    sys.path.append(str(SHARED.parent))
    from yardstick import deletion_order

    X, y = classes(6000)
    deletion_order(X[:20], y[:20], X[-20:], y[-20:])
    for cases in (1000, 2000, 5000):
        data = X[:cases], y[:cases], X[-1000:], y[-1000:]
        (seconds, order), model = timed(deletion_order, *data), EnergyCompress(CoAT(), "paper")
        row = {"input": f"{cases:,} cases, 1,000 reference", "peer": "the yardstick", "peer_seconds": seconds}
        took = measured(model.fit, *data)
        yield {
            **row,
            **took,
            "feature": "CoAT, paper",
            "note": f"same order: {(model.trace_.order == order).all()}",
        }
    for predictor in (CoAT(), CtCoAT()):
        yield {**row, **measured(EnergyCompress(predictor).fit, *data[:2]), "feature": predictor.title}


def against_neighbour_search():
    rng = np.random.default_rng(0)
    inputs = {
        "10,000 × 16": classes(10_000, 16),
        "100,000 × 16": classes(100_000, 16),
        "100,000 × 2": classes(100_000, 2, 2),
        "5,000 × 500": classes(5000, 500),
        "20,000 × 16, 100 classes": classes(20_000, 16, 100),
        "20,000 × 4, 256 distinct rows": (rng.integers(0, 4, (20_000, 4)) * 1.0, rng.integers(0, 2, 20_000)),
    }
    if (letter := SHARED / "large" / "letter.csv").exists():
        inputs["letter, 20,000 × 16"] = load(letter).X, load(letter).y
    for name, (X, y) in inputs.items():
        seconds = timed(NearestNeighbors(n_neighbors=32).fit(X).kneighbors, X)[0]
        peer = {"peer": "scikit-learn's 32 neighbours", "peer_seconds": seconds}
        yield {"feature": "k-NN", "input": name, **measured(EnergyCompress().fit, X, y), **peer}
    X, y = classes(30_000, 16)
    ours, theirs = (
        best_time(m.fit(X[:20_000], y[:20_000]).predict, X[20_000:]) for m in (KNN(), KNeighborsClassifier(7))
    )
    peer = {"peer": "scikit-learn's", "peer_seconds": theirs}
    yield {"feature": "k-NN prediction", "input": "10,000 rows from 20,000 × 16", "seconds": ours, **peer}


def the_vote():
    """With every default: the similarity is chosen and learnt, and the stop is checked in folds."""
    for rows, columns in ((600, 16), (600, 60), (10_000, 16), (100_000, 16)):
        data = from_arrays(*classes(rows, columns))
        knn, vote = (measured(run, data, Settings(name, test_share=0)) for name in ("knn", "vote"))
        peer = {"peer": "k-NN", "peer_seconds": knn["seconds"]}
        yield {"feature": "Weighted vote", "input": f"{rows:,} × {columns}", **vote, **peer}
    if not (letter := SHARED / "large" / "letter.csv").exists():
        return
    data, frame = load(letter), pd.read_csv(letter)[::2]
    result = run(data, Settings("vote", test_share=0))
    with tempfile.TemporaryDirectory() as folder:
        result.save_model(path := Path(folder) / "letter.casemodel")
        model = load_model(path)
    theirs = KNeighborsClassifier(7).fit(X := scale(data.X), data.y)
    agrees = np.array_equal(model.predict(frame), result.model().predict(result.X[::2]))
    yield {
        "feature": "A loaded model's answers",
        "input": f"a frame of 10,000 letter rows, from {len(model.ids):,} cases",
        "seconds": best_time(model.predict, frame),
        "peer": "scikit-learn's 7-NN on all 20,000",
        "peer_seconds": best_time(theirs.predict, X[::2]),
        "note": f"same as the run: {agrees}",
    }


def each_predictor():
    for name, entry in PREDICTORS.items():
        predictor = make_predictor(name)
        rows = 15 if predictor.max_cases < 1000 else 300
        small, large = (
            measured(EnergyCompress(predictor).fit, *classes(count)) for count in (rows, 10 * rows)
        )
        note = f"{large['seconds'] / small['seconds']:,.0f} times as long as {rows} rows"
        yield {"feature": entry.label, "input": f"{10 * rows:,} × 10", **large, "note": note}
    X, y = classes(200)
    fit = EnergyCompress(AnalogicalProportions(), "paper").fit
    yield {
        "feature": "Analogical proportions, paper",
        "input": "100 cases, 100 reference",
        **measured(fit, X[:100], y[:100], X[100:], y[100:]),
    }
    for predictor in (CoAT(), CtCoAT()):
        yield {
            "feature": predictor.title,
            "input": "3,000 × 16, 26 classes",
            **measured(EnergyCompress(predictor).fit, *classes(3000, 16, 26)),
        }
    data = load("holidays", target=2, size=20_000)
    yield {
        "feature": "k-NN, Gower",
        "input": "20,000 rows with categories",
        **measured(run, data, Settings(distance="gower")),
    }


def measure():
    for name in PREDICTORS:
        EnergyCompress(make_predictor(name)).fit(*classes(30))
    EnergyCompress().fit(*classes(3000))
    run(from_arrays(*classes(4000)), Settings("vote"))
    yield from against_neighbour_search()
    yield from the_vote()
    yield from against_yardstick()
    yield from each_predictor()
