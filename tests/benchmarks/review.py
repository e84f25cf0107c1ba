"""`./run bench review`: finding flipped labels, against cleanlab; and how many of them Compress keeps."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from joblib import Parallel, delayed
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from casesculpt import Settings, load, review, run
from casesculpt.compress.recipes import recipe_for
from casesculpt.loading import from_arrays
from casesculpt.predictors.registry import make_predictor
from casesculpt.space.fitting import Rows, fit_space
from casesculpt.space.registry import SpaceSettings
from tests.benchmarks.measuring import best_time, classes
from tests.conftest import SHARED

_FIRST_SEED = 30_000  # Far from any that the score was tuned on.
_SCORES = ("self_confidence", "normalized_margin")
_LARGE, _FLIPS = 5000, ("random", "nearest")


def cleanlab_scores(vectors, y, methods=_SCORES):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    y = np.unique(y, return_inverse=True)[1]
    with warnings.catch_warnings(action="ignore"):
        shares = cross_val_predict(
            LogisticRegression(max_iter=1000), vectors, y, cv=folds, method="predict_proba"
        )
    return [-get_label_quality_scores(y, shares, method=method) for method in methods]


def with_vectors(data):
    space, X = fit_space(Rows(data, data.values, data.target, data.ids), SpaceSettings(distance="euclidean"))
    return data, space.distance.vectors(X)


def flipped(data, vectors, way, seed):
    """As if the file had a tenth of its labels wrong: at random, or as the class with the nearest mean."""
    rng, y, count = np.random.default_rng(seed), data.outcomes.copy(), len(data.classes)
    rows = rng.choice(data.ids, round(len(data.ids) / 10), replace=False)
    if way == "random":
        y[rows] = (y[rows] + rng.integers(1, count, len(rows))) % count
    elif way == "nearest":
        means = np.array([vectors[y == code].mean(axis=0) for code in range(count)])
        y[rows] = (cdist(means, means) + np.diag(np.full(count, np.inf))).argmin(axis=1)[y[rows]]
    return replace(data, codes=y)


def ninety_to_ten(data, vectors, seed):
    """The commonest class, and a ninth as many rows of the next."""
    first, second = (np.flatnonzero(data.outcomes == code) for code in np.argsort(-data.target.counts())[:2])
    rows = np.r_[first, np.random.default_rng(seed).permutation(second)[: len(first) // 9]]
    return from_arrays(vectors[rows], (np.arange(len(rows)) >= len(first)) * 1), vectors[rows]


def precisions(name, data, vectors, way, seed):
    if way == "90/10":
        data, vectors = ninety_to_ten(data, vectors, seed)
    noisy = flipped(data, vectors, way.replace("90/10", "random"), seed)
    scores = [
        review(noisy).suspicion.sort_index(),
        *cleanlab_scores(vectors[data.ids], noisy.outcomes[data.ids]),
    ]
    return (
        name,
        way,
        *(average_precision_score((noisy.outcomes != data.outcomes)[data.ids], each) for each in scores),
    )


def kept_wrong(name, data, vectors, way, seed):
    noisy, found = flipped(data, vectors, way, seed), []
    for predictor in ("knn", "vote"):
        recipe = recipe_for("recommended", make_predictor(predictor, 7))
        for doubts, its in (("without", replace(recipe, most_doubt=None)), ("default", recipe)):
            result = run(noisy, Settings(predictor, recipe=its, seed=seed))
            kept, answers = result.kept(), result.model().answers(result.X[result.test])
            right = result.target.labels[answers] == data.classes[data.outcomes[result.test]]
            wrong = (noisy.outcomes != data.outcomes)[kept].mean()
            found.append((predictor, way, doubts, name, wrong, right.mean(), len(kept) / len(result.cases)))
    return found


def print_frame(title, frame, digits):
    frame = frame.round(digits).reset_index()
    lines = [frame.columns, ["---"] * frame.shape[1], *frame.to_numpy()]
    print(f"\n{title}\n", *("| " + " | ".join(map(str, line)) + " |" for line in lines), sep="\n", flush=True)


def report():
    paths = [*sorted((SHARED / "uci").glob("*.csv")), *sorted((SHARED / "large").glob("*.csv"))]
    sets = {path.stem: with_vectors(load(path)) for path in paths}
    sets["banking77"] = with_vectors(load(SHARED / "texts" / "banking77_train.csv", encoder="minilm"))

    def trials(job, ways, small, large):
        return Parallel(-1)(
            delayed(job)(name, data, vectors, way, _FIRST_SEED + at)
            for name, (data, vectors) in sets.items()
            for way in ways
            if way != "90/10" or data.target.counts().max() >= 150
            for at in range(large if len(data) > _LARGE else small)
        )

    found = pd.DataFrame(
        trials(precisions, (*_FLIPS, "90/10"), 10, 2), columns=["set", "flips", "ours", *_SCORES]
    )
    means = found.groupby(["set", "flips"], sort=False).mean()
    means["cleanlab"] = means[list(_SCORES)].max(axis=1)
    by_set = means[["ours", "cleanlab"]].unstack().swaplevel(axis=1)[[*_FLIPS, "90/10"]]
    print_frame(
        "Average precision, against cleanlab's better score on each set",
        by_set.set_axis([", ".join(each) for each in by_set], axis=1),
        2,
    )
    print_frame("Means over the sets", means.groupby("flips", sort=False).mean(), 3)

    keys = ["predictor", "flips", "doubt", "set"]
    found = [line for each in trials(kept_wrong, ("none", *_FLIPS), 5, 1) for line in each]
    means = (
        100
        * pd.DataFrame(found, columns=[*keys, "wrong", "accuracy", "kept"]).groupby(keys, sort=False).mean()
    )
    print_frame(
        "Per cent: wrong labels among the kept, and accuracy on true labels",
        means.groupby(keys[:3]).mean(),
        2,
    )
    by_set = (
        means.wrong.drop("none", level="flips")
        .groupby(["set", "predictor", "doubt"], sort=False)
        .mean()
        .unstack([1, 2])
    )
    print_frame(
        "Wrong labels among the kept", by_set.set_axis([", ".join(each) for each in by_set], axis=1), 1
    )


def measure():
    for columns, count in ((10, 2), (20, 5), (16, 26), (100, 10), (384, 20)):
        X, y = classes(100_000, columns, count)
        wrong = np.random.default_rng(0).random(len(y)) < 0.1
        y = np.where(wrong, (y + 1) % count, y)
        yield {
            "feature": "`review`",
            "input": f"100,000 × {columns}, {count} classes",
            "seconds": best_time(lambda X=X, y=y: review(from_arrays(X, y))),
            "peer": "cleanlab",
            "peer_seconds": best_time(
                lambda X=X, y=y: cleanlab_scores((X - X.mean(axis=0)) / X.std(axis=0), y, _SCORES[:1])
            ),
        }
