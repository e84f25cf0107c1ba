"""`./run bench learning`: the weighted vote, learnt similarity and checked stopping, on held-out rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from casesculpt import EnergyCompress, Medoids, RandomSelector, Settings, WeightedVote, load, run
from tests.conftest import SHARED
from tests.core.awkward import awkward_data

_FIRST_SEED = 20_000  # Far from any that the defaults were tuned on.


def complete_rows(path, noise_columns=0):
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""]).dropna().reset_index(drop=True)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(frame), noise_columns)))
    return load(noise.add_prefix("noise ").join(frame), target=load(path).target_column)


def one_split(data, sample, seed):
    """(share kept, accuracy, balanced accuracy) for each way of predicting."""
    knn, vote = (run(data, Settings(name, seed=seed, sample=sample)) for name in ("knn", "vote"))
    test, cases = vote.target.take(vote.test), vote.problem.cases

    def figures(result, kept):
        right = test.merits(result.problem.predictor.keeping(kept).answers(result.X[result.test]))
        return kept.mean(), right.mean(), test.balanced(right)

    def kept_by(result, stop):
        return result.trace.alive(replace(result, settings=replace(result.settings, stop=stop)).step)

    everyone, tenth = np.ones(len(cases), bool), kept_by(vote, 0.1)
    medoids = Medoids(int(tenth.sum()), cases.distance, seed).select(cases.X, cases.y)
    random = RandomSelector(int(tenth.sum()), seed).select(cases.X, cases.y)
    return {
        "7-NN, all cases": figures(knn, everyone),
        "7-NN, `one_se`": figures(knn, kept_by(knn, "one_se")),
        "7-NN, default": figures(knn, kept_by(knn, None)),
        "Vote, all cases": figures(vote, everyone),
        "Vote, default": figures(vote, kept_by(vote, None)),
        "Vote, a tenth": figures(vote, tenth),
        "Vote, a tenth by medoids": figures(vote, medoids),
        "Vote, a random tenth": figures(vote, random),
        "Vote, a twentieth": figures(vote, kept_by(vote, 0.05)),
    }


def print_table(title, sets, sample, splits):
    seeds = range(_FIRST_SEED, _FIRST_SEED + splits)
    found = Parallel(-1)(delayed(one_split)(data, sample, seed) for data in sets for seed in seeds)
    print(f"\n{title}: {len(sets)} × {splits} splits\n\n| | Kept | Accuracy | Balanced |\n|---|---|---|---|")
    for name in found[0]:
        means = 100 * np.mean([each[name] for each in found], axis=0)
        print("| {} | {:.1f}% | {:.2f} | {:.2f} |".format(name, *means), flush=True)


def awkward_change(seed):
    _, training, fresh = awkward_data(seed)
    model = EnergyCompress(WeightedVote()).fit(*training)
    change = model.score(*fresh) - model.trace_.at(0).model().score(*fresh)
    return change, len(model.sample_indices_) / len(training[1])


def report():
    paths = [path for path in sorted((SHARED / "uci").glob("*.csv")) if len(complete_rows(path)) > 100]
    print_table("UCI", [complete_rows(path) for path in paths], 600, 20)
    print_table("UCI with 40 columns of noise", [complete_rows(path, 40) for path in paths], 600, 5)
    print_table("Letter, 3,000 cases", [load(SHARED / "large" / "letter.csv")], 3000, 10)
    changes, kept = np.array(Parallel(-1)(delayed(awkward_change)(_FIRST_SEED + at) for at in range(400))).T
    print(
        f"\nAwkward data, {len(changes)} runs: keeps {kept.mean():.1%}; against all cases "
        f"{changes.mean():+.1%} on average, and at worst", *(f"{each:+.1%}" for each in np.sort(changes)[:3]),
    )  # fmt: skip
