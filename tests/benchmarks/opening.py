"""How long a CSV takes to open, beside pandas, and the longest that it keeps another thread waiting.

Run: python tests/benchmarks/opening.py [ROWS]
"""

import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd

from casesculpt import load


def tables(rows):
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.normal(size=(rows, 20))).add_prefix("x")
    mixed = numbers.iloc[:, :8].round(3).mask(random.random((rows, 8)) < 0.02)
    mixed.insert(0, "id", [f"case-{row:07}" for row in range(rows)])
    mixed["town"] = random.choice(["Paris", "Leeds, West Yorkshire", "Köln"], rows)
    mixed["day"] = np.datetime64("2020-01-01") + random.integers(0, 900, rows)
    kinds = {
        "20 columns of 17 digits": numbers,
        "20 columns of 4 decimals": numbers.round(4),
        "50 columns of small integers": pd.DataFrame(random.integers(0, 16, (rows, 50))).add_prefix("n"),
        "mixed, with gaps and quotes": mixed,
    }
    return {name: table.assign(label=random.choice(list("abc"), rows)) for name, table in kinds.items()}


def seconds(job, path):
    start = time.perf_counter()
    job(path)
    return time.perf_counter() - start


def longest_wait(path):
    worker, longest = threading.Thread(target=load, args=(path,)), 0.0
    worker.start()
    while worker.is_alive():
        longest = max(longest, seconds(time.sleep, 0.001))
    return longest


def main(rows=100_000):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, table in tables(rows).items():
            table.to_csv(path, index=False)
            theirs, ours = (min(seconds(job, path) for _ in range(3)) for job in (pd.read_csv, load))
            print(
                f"{name}: {ours:.2f} s, pandas {theirs:.2f} s, allowed {3 * theirs + 0.5:.2f} s; "
                f"longest wait {1000 * longest_wait(path):.0f} ms"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
