"""The command line, each command in its own process, imports included."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measuring import best_time, classes, command, write_csv


def importing(modules):
    seconds = best_time(subprocess.run, [sys.executable, "-c", f"import {modules}"], check=True)
    return {"peer": f"importing {modules}", "peer_seconds": seconds}


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder, engine = Path(name), importing("sklearn.base, numba, pandas")
        small, large = (write_csv(folder / f"{rows}.csv", *classes(rows, 16)) for rows in (10_000, 100_000))
        model = folder / "small.casemodel"
        command("render", "iris", "--predictor=vote", "--out", folder / "warm.png")
        for feature, size, arguments, peer in (
            ("--help", "", ["--help"], importing("typer")),
            ("describe", "100,000 × 16", ["describe", large], {}),
            ("compress", "iris", ["compress", "iris"], engine),
            ("compress --out", "10,000 × 16", ["compress", small, "--out", folder / "kept.csv"], {}),
            ("compress --out", "100,000 × 16", ["compress", large, "--out", folder / "kept.csv"], {}),
            (
                "compress, the vote, --model",
                "10,000 × 16",
                ["compress", small, "--predictor=vote", "--model", model],
                {},
            ),
            ("review", "100,000 × 16", ["review", large], {}),
            ("predict", "100,000 × 16", ["predict", model, large, "--out", folder / "answers.csv"], {}),
            (
                "compress, refused for size",
                "100,000 × 16, CoAT",
                ["compress", large, "--predictor", "coat"],
                {},
            ),
            (
                "compare",
                "wine, 3 predictors, 10 splits",
                ["compare", "wine", *(f"--predictor={p}" for p in ("knn", "coat", "ctcoat"))],
                {},
            ),
            ("render, PNG", "iris", ["render", "iris", "--out", folder / "f.png"], engine),
            ("render, GIF", "iris", ["render", "iris", "--out", folder / "f.gif"], {}),
        ):
            yield {"feature": feature, "input": size, **command(*arguments)[0], **peer}
