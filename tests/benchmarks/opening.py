"""How long a table takes to open, beside pandas, and the longest that it keeps another thread waiting."""

import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd

from casesculpt import load
from tests.benchmarks.measuring import best_time, timed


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


def longest_wait(path):
    worker, longest = threading.Thread(target=load, args=(path,)), 0.0
    worker.start()
    while worker.is_alive():
        longest = max(longest, timed(time.sleep, 0.001)[0])
    return longest


def measure():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, table in tables(100_000).items():
            table.to_csv(path, index=False)
            theirs, ours = (best_time(job, path) for job in (pd.read_csv, load))
            note = f"allowed {3 * theirs + 0.5:.2f} s; longest wait {1000 * longest_wait(path):.0f} ms"
            peer = {"peer": "pandas.read_csv", "peer_seconds": theirs}
            yield {"feature": "load", "input": f"100,000 rows, {name}", "seconds": ours, **peer, "note": note}
        table.to_json(path := Path(folder, "table.jsonl"), orient="records", lines=True, date_format="iso")
        peer = {"peer": "pandas.read_json", "peer_seconds": best_time(pd.read_json, path, lines=True)}
        yield {
            "feature": "load, JSON Lines",
            "input": f"100,000 rows, {name}",
            "seconds": best_time(load, path),
            **peer,
        }
