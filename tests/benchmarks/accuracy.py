"""`./run bench accuracy`: the figures in the docs that `casesculpt compare` does not give."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.preprocessing import scale

from casesculpt import SVM, EnergyCompress, Settings, StreamSettings, load, replay, run
from casesculpt.loading import from_arrays
from casesculpt.predictors.svm import Machine
from tests.conftest import FAULTS, SHARED
from tests.core.compress.test_honesty import order_effects, weak_class_run
from tests.core.compress.test_runs import rare_class_gain, svm_fit_share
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
            full = run(data, settings).evaluation(0)
            for predictor in ("knn", "knn-shrinking"):
                result = run(data, replace(settings, predictor=predictor))
                for stop in ("loss", "best", "one_se", 0.15, 0.1, 0.05):
                    outcome = replace(result, settings=replace(result.settings, stop=stop)).evaluation()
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


def untuned(predictors=("knn", "vote", "coat", "ctcoat")):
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
    print("| Data | Cases | k-NN | Vote | CoAT | CtCoAT |\n|---|---|---|---|---|---|")
    for data, sample in sets:
        cells = []
        for predictor in predictors[: None if sample or len(data) < 8000 else 2]:
            outcomes = [
                run(data, Settings(predictor, seed=seed, sample=sample)).evaluation() for seed in range(3)
            ]
            figures = [(o.before.mean(), o.after.mean(), o.kept.sum() / o.cases.sum()) for o in outcomes]
            cells.append("{:.1f} → {:.1f}, {:.1f}%".format(*100 * np.mean(figures, axis=0)))
        print(
            f"| {data.name} | {outcomes[0].cases.sum():,} | " + " | ".join([*cells, "", ""][:4]) + " |",
            flush=True,
        )


def stream_classes():
    """Sieve-Streaming without and with classes in its utility, judged by the nearest kept case."""
    rng, rare = np.random.default_rng(0), {}
    for share in (0.05, 0.01):
        y = rng.random(4000) < share
        rare[share] = from_arrays(rng.normal(size=(4000, 6)) + 0.5 * y[:, None], y.astype(int))
    letter, digits, iris = load(SHARED / "large" / "letter.csv"), load("digits"), load("iris")
    print("| Data | k | Runs that lose a class | Accuracy | Balanced accuracy |\n|---|---|---|---|---|")
    for name, data, capacity in (
        ("UCI letter, 26 classes", letter, 50), ("", letter, 30), ("`digits`, 10 classes", digits, 50),
        ("", digits, 12), ("`glass`, 6 classes", load("glass"), 12), ("`zoo`, 7 classes", load("zoo"), 14),
        ("`iris`", iris, 50), ("", iris, 3), *((f"Generated, {s:.0%} rare", d, 50) for s, d in rare.items()),
    ):  # fmt: skip
        figures = np.zeros((2, 3))
        for use_classes, seed in np.ndindex(2, 10):
            settings = StreamSettings(rivals=(), capacity=capacity, seed=seed, use_classes=bool(use_classes))
            result = replay(data, settings)
            held, y = result.arrivals.held_out, data.outcomes
            right = (
                y[result.kept][result.space.distance(result.X[held], result.X[result.kept]).argmin(1)]
                == y[held]
            )
            recall = np.mean([right[y[held] == label].mean() for label in set(y[held])])
            figures[use_classes] += set(y[result.kept]) != set(y[result.ids]), 10 * right.mean(), 10 * recall
        cells = "{:.0f} → {:.0f} | {:.1f} → {:.1f} | {:.1f} → {:.1f}".format(*figures.T.ravel())
        print(f"| {name} | {capacity} | {cells} |", flush=True)


def svm_against_refitting(monkeypatch, recipe):
    """Refit for every candidate: how far a competence differs, and a deleted case lies above the least."""
    data = load("breast-cancer")
    rows = np.random.default_rng(0).permutation(len(data))[: 200 if recipe == "paper" else 299]
    table = scale(data.X[rows]), data.y[rows]
    fast = EnergyCompress(SVM(n_jobs=1), recipe).fit(*table).trace_
    monkeypatch.setattr(Machine, "support", lambda self, vectors, y: np.ones(len(y), bool))
    problem, difference, regret = fast.problem, 0.0, 0.0
    for step, case in enumerate(fast.order[:-4]):  # The last few go by the care for classes.
        alive, model = fast.alive(step), problem.predictor.relabelled(problem.cases.y)
        slow = problem.appraiser(model.state(problem.X[problem.references], alive=alive)).competence(alive)
        difference = max(difference, np.nanmax(np.abs(slow - fast.competence(step))))
        regret = max(regret, slow[case] - np.nanmin(slow))
    return difference, regret


def awkward_data():
    for count in (60, 600):
        kept, plain, balanced = np.array([weak_class_run(seed) for seed in range(count)]).T
        bad = ((plain <= -0.1) & (balanced < 0.03)).sum()
        print(
            f"Weak class, {count} sets: fewest kept {kept.min():.0f}, bad trades {bad}, accuracy "
            f"{plain.mean():+.1%} (worst {plain.min():+.1%}), balanced {balanced.mean():+.1%}"
        )
    paths = [*sorted((SHARED / "uci").glob("*.csv")), *sorted(FAULTS.glob("survey_s*.csv"))]
    shuffled, ordered, renamed = np.vstack([order_effects(load(path), range(20)) for path in paths]).T
    error = (ordered - shuffled).std() / len(ordered) ** 0.5
    print(
        f"Shuffled {shuffled.mean():.2%}, sorted {ordered.mean():.2%} (± {error:.2%}), "
        f"renamed {renamed.mean():.2%}"
    )


def report():
    awkward_data()
    frontier()
    untuned()
    for name in ("pima", "breast-cancer-diagnostic", "ionosphere"):
        data = load(SHARED / "uci" / f"{name}.csv")
        print(f"95/5, {name}: {100 * np.mean([rare_class_gain(data, seed) for seed in range(100)]):+.1f}")
    generated = ("moons", "rings", "spirals", "blobs", "checkerboard")
    for source in ("iris", "wine", "breast-cancer", "digits", *generated, SHARED / "files" / "penguins.csv"):
        print(f"Opening view, {getattr(source, 'name', source)}: {opening_agreement(source, 10):.1%}")
    for recipe in ("paper", "recommended"):
        with pytest.MonkeyPatch.context() as monkeypatch:
            print(f"Share of SVM fits, {recipe}: {svm_fit_share(monkeypatch, recipe):.1%}")
            print("Against refitting: {:.1e} and {:.1e}".format(*svm_against_refitting(monkeypatch, recipe)))
    stream_classes()
