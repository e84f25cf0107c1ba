"""The stream methods: against apricot-select, at two sizes, from the command line and in a replay."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from numba.core.event import install_timer
from sklearn.metrics import pairwise_distances

from casesculpt import Distance, SieveStreaming, load
from casesculpt.stream.registry import METHODS
from casesculpt.stream.replays import replay
from casesculpt.stream.settings import StreamSettings
from casesculpt.stream.utility import Utility
from tests.benchmarks.measuring import best_time, blobs, command, timed


def write_sorted_by_class(rows, path):
    X, y = blobs(rows)
    table = pd.DataFrame(X.round(4)).add_prefix("x").assign(label=[f"c{label}" for label in y])
    table.sort_values("label", kind="stable").to_csv(path, index=False)
    return path


def apricot_sieve(X, W):
    """The same objective: a case's similarity to w is how much nearer to w it is than the medoid."""
    from apricot import FacilityLocationSelection

    within = pairwise_distances(W)
    similarity = pairwise_distances(X, W)
    np.subtract(within[within.sum(axis=1).argmin()], similarity, out=similarity).clip(min=0, out=similarity)
    selector = FacilityLocationSelection(
        50, metric="precomputed", optimizer_kwds={"epsilon": 0.1}, reservoir=np.zeros((len(W), len(W)))
    )
    selector.max_reservoir_size = len(W)
    selector.partial_fit(similarity)
    return selector.ranking


def against_apricot(rows):
    """The two lay their guesses on different grids, which moves utility either way: hence several seeds."""
    makers = {
        "blobs": lambda seed: blobs(rows, seed)[0],
        "normal": lambda seed: np.random.default_rng(seed).normal(size=(rows, 10)),
        "uniform": lambda seed: np.random.default_rng(seed).random((rows, 10)),
    }
    for name, make in makers.items():
        runs = []
        for X in map(make, range(5)):
            W, model, compiling = X[: min(1000, rows // 4)], SieveStreaming(50, 0.1), []
            seconds, f = best_time(model.fit, X, X_eval=W), Utility(W, Distance.fit(W))
            with install_timer("numba:compile", compiling.append):
                whole, theirs = timed(apricot_sieve, X, W)
            runs.append((seconds, whole - sum(compiling), whole, f(X[model.sample_indices_]), f(X[theirs])))
        seconds, *peer_times = np.median(runs, axis=0)[:3].tolist()
        ours, theirs = np.array(runs).T[3:]
        for way, peer_seconds in zip(("without", "with"), peer_times, strict=True):
            yield {
                "feature": "Sieve-Streaming",
                "input": f"{rows:,} × 10 {name}, k = 50, |W| = {len(W):,}, 5 seeds",
                "seconds": seconds,
                "peer": f"apricot-select, {way} its compile time",
                "peer_seconds": peer_seconds,
                "note": f"mean utility {ours.mean():.4f}, apricot's {theirs.mean():.4f}; "
                f"ratios {min(ours / theirs):.3f} to {max(ours / theirs):.3f}",
            }


def each_method(rows):
    X, y = blobs(10 * rows)
    models = {method.label: method.load()() for method in METHODS.values()}
    models["Swap, window of 200"] = METHODS["swap"].load()(window=200)
    for label, model in models.items():
        model.fit(X[:2000], y[:2000])
        small, large = (timed(model.fit, X[:n], y[:n], X_eval=X[:1000])[0] for n in (rows, 10 * rows))
        note = f"{large / small:.1f} times as long as a tenth of the rows"
        yield {"feature": label, "input": f"{10 * rows:,} × 10, k = 50", "seconds": large, "note": note}


def command_line(rows, folder):
    def run(path, order):
        arguments = ["stream", path, "--target", "label", "--order", order, "--out", folder / "kept.csv"]
        return command(*arguments, "--json")

    run(write_sorted_by_class(200, folder / "warm.csv"), "file")
    for count in (rows // 10, rows):
        path = write_sorted_by_class(count, folder / "sorted.csv")
        for order in ("shuffled", "file"):
            took, printed = run(path, order)
            classes = pd.read_csv(folder / "kept.csv").label.nunique()
            yield {
                "feature": f"casesculpt stream --order {order}",
                "input": f"{count:,} × 10, sorted by class",
                **took,
                "note": f"{json.loads(printed)['kept']} cases kept, of {classes} of the 8 classes",
            }


def replaying(rows, folder):
    dataset = load(write_sorted_by_class(rows * 11 // 10, folder / "replay.csv"), target="label")
    replay(dataset, StreamSettings(length=100)).frame(50)
    seconds, run = timed(replay, dataset, StreamSettings(length=rows))
    size = f"{run.length:,} cases × 10"
    yield {"feature": "Replay with two rivals and offline greedy", "input": size, "seconds": seconds}
    # Sieves fill early, so that is where frames cost most.
    seeks = np.random.default_rng(0).permutation(np.geomspace(1, run.length, 200).astype(int))
    for feature, steps in (("Seek to a frame", seeks), ("Play a frame", range(min(1000, run.length)))):
        times = [timed(run.frame, int(step))[0] for step in steps]
        note = f"median; slowest {1000 * max(times):.1f} ms"
        yield {"feature": feature, "input": size, "seconds": float(np.median(times)), "note": note}


def measure():
    with tempfile.TemporaryDirectory() as folder:
        yield from against_apricot(20_000)
        yield from each_method(100_000)
        yield from command_line(1_000_000, Path(folder))
        yield from replaying(20_000, Path(folder))
