"""What the benchmarks share. Memory figures need Linux."""

import re
import subprocess
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs, make_classification

# A child's ru_maxrss starts from its parent's, so the child reads its own peak.
_COMMAND = """
import atexit, re, sys
from casesculpt_app.cli import main
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(peak(), file=sys.stderr))
main()
"""


def timed(job, *arguments, **options):
    started = perf_counter()
    result = job(*arguments, **options)
    return perf_counter() - started, result


def best_time(job, *arguments, **options):
    return min(timed(job, *arguments, **options)[0] for _ in range(3))


def measured(job, *arguments):
    """Seconds, and the peak memory of the whole process meanwhile."""
    Path("/proc/self/clear_refs").write_text("5")
    seconds = timed(job, *arguments)[0]
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return {"seconds": seconds, "peak_mb": peak / 1024}


def command(*arguments):
    """Seconds and peak memory of a `casesculpt` command in its own process, and what it printed."""
    line = [sys.executable, "-c", _COMMAND, *map(str, arguments)]
    seconds, done = timed(subprocess.run, line, capture_output=True, text=True)
    *said, peak = done.stderr.splitlines()
    return {"seconds": seconds, "peak_mb": int(peak) / 1024}, done.stdout or "\n".join(said)


def blobs(rows, seed=0):
    return make_blobs(rows, n_features=10, centers=8, cluster_std=3, random_state=seed)


def classes(rows, columns=10, count=3):
    informative = max(2, columns // 2)
    return make_classification(
        rows, columns, n_informative=informative, n_redundant=0, n_classes=count, n_clusters_per_class=1,
        random_state=7,
    )  # fmt: skip


def write_csv(path, X, y):
    pd.DataFrame(np.round(X, 4)).add_prefix("x").assign(label=[f"c{code}" for code in y]).to_csv(
        path, index=False
    )
    return path
