"""`./run bench accuracy`: the figures of docs/accuracy.md that `casesculpt compare` does not give."""

from dataclasses import replace

import numpy as np
import pytest

from casesculpt import Settings, load, run
from casesculpt.compress.outcome import Outcome
from casesculpt.data.loading import from_arrays
from tests.conftest import SHARED
from tests.core.compress.test_runs import rare_class_gain, suspects_auroc, svm_fit_share
from tests.core.maps.test_maps import opening_agreement


def everyday_sets():
    for path in sorted((SHARED / "uci").glob("*.csv")):
        data = load(path)
        complete = ~np.isnan(data.values).any(axis=1)
        if len(data) > 100:
            yield from_arrays(data.values[complete], data.y[complete])


def frontier():
    """Against plain 7-NN on all the cases, whichever predictor compresses."""
    rows = {}
    for data in everyday_sets():
        for seed in range(20):
            settings = Settings(seed=seed, sample=600)
            full = Outcome.at(run(data, settings), 0)
            for predictor in ("knn", "knn-shrinking"):
                result = run(data, replace(settings, predictor=predictor))
                for stop in ("loss", "best", "one_se", 0.15, 0.1, 0.05):
                    outcome = Outcome.at(result, result.trace.choose(stop).step)
                    gains = [
                        score(outcome.after) - score(full.before)
                        for score in (full.accuracy, full.balanced_accuracy)
                    ]
                    rows.setdefault((predictor, stop), []).append(
                        [outcome.kept.sum() / outcome.cases.sum(), *gains]
                    )
    print("| Predictor | Stop | Kept | Accuracy | Balanced |\n|---|---|---|---|---|")
    for (predictor, stop), values in rows.items():
        print(
            "| `{}` | `{}` | {:.1f}% | {:+.1f} | {:+.1f} |".format(
                predictor, stop, *100 * np.mean(values, axis=0)
            )
        )


def untuned():
    files = ("penguins.csv", "Pumpkin_Seeds.xlsx", "winequality-red.csv", "adult_sample.data")
    phoneme, letter = (load(SHARED / "large" / f"{name}.csv") for name in ("phoneme", "letter"))
    sets = [(load(SHARED / "files" / name), None) for name in files]
    sets += [
        (load("digits"), None),
        (phoneme, 3000),
        (letter, 3000),
        (letter, None),
        (load("moons", size=26_667), None),
    ]
    print("| Data | Cases | k-NN | CoAT | CtCoAT |\n|---|---|---|---|---|")
    for data, sample in sets:
        cells = []
        for predictor in ("knn", "coat", "ctcoat")[: 3 if sample or len(data) < 8000 else 1]:
            outcomes = [
                Outcome.at(run(data, Settings(predictor, seed=seed, sample=sample))) for seed in range(3)
            ]
            figures = [(o.before.mean(), o.after.mean(), o.kept.sum() / o.cases.sum()) for o in outcomes]
            cells.append("{:.1f} → {:.1f}, {:.1f}%".format(*100 * np.mean(figures, axis=0)))
        print(
            f"| {data.name} | {outcomes[0].cases.sum():,} | " + " | ".join([*cells, "", ""][:3]) + " |",
            flush=True,
        )


def report():
    frontier()
    untuned()
    for name in ("pima", "breast-cancer-diagnostic", "ionosphere"):
        data = load(SHARED / "uci" / f"{name}.csv")
        print(f"95/5, {name}: {100 * np.mean([rare_class_gain(data, seed) for seed in range(10)]):+.1f}")
    for name in ("wine", "breast-cancer", "digits"):
        print(f"Suspects, {name}: {np.mean([suspects_auroc(load(name), seed) for seed in range(10)]):.3f}")
    generated = ("moons", "rings", "spirals", "blobs", "checkerboard")
    for source in ("iris", "wine", "breast-cancer", "digits", *generated, SHARED / "files" / "penguins.csv"):
        print(f"Opening view, {getattr(source, 'name', source)}: {opening_agreement(source, 10):.1%}")
    for recipe in ("paper", "recommended"):
        with pytest.MonkeyPatch.context() as monkeypatch:
            print(f"Share of SVM fits, {recipe}: {svm_fit_share(monkeypatch, recipe):.1%}")
