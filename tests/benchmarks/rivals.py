"""Speed of the rival selectors: `python tests/benchmarks/rivals.py [SCALE]`.

SCALE shrinks every input, for a trial run. Needs the `benchmark` extra, and for the comparison with
imbalanced-learn, phoneme.csv in the `large` folder of CASESCULPT_TEST_DATA.
"""

import sys
from pathlib import Path

import pandas as pd

sys.path.append(str(Path(__file__).parents[2]))

from casesculpt import CNNR, load
from casesculpt.selectors.registry import SELECTORS, make_selector
from tests.benchmarks.streams import best_time, blobs, timed
from tests.conftest import SHARED


def each_selector(rows):
    for name, entry in SELECTORS.items():
        selector = make_selector(name).fit(*blobs(50))
        small, large = (best_time(selector.fit, *blobs(count)) for count in (rows, 10 * rows))
        yield {"feature": entry.label, "input": f"{rows:,} × 10", "seconds": small}
        note = f"{large / small:.0f} times as long; keeps {len(selector.sample_indices_):,}"
        yield {"feature": entry.label, "input": f"{10 * rows:,} × 10", "seconds": large, "note": note}


def against_imbalanced_learn(scale):
    from imblearn.under_sampling import CondensedNearestNeighbour

    if not (path := SHARED / "large" / "phoneme.csv").exists():
        return
    data, stride = load(path), max(1, round(1 / scale))
    X, y, ours, theirs = data.X[::stride], data.y[::stride], CNNR(), CondensedNearestNeighbour(random_state=0)
    our_seconds, their_seconds = best_time(ours.fit_resample, X, y), timed(theirs.fit_resample, X, y)[0]
    size = f"phoneme, {len(y):,} × {X.shape[1]}"
    note = f"keeps {len(ours.sample_indices_):,}; {their_seconds / our_seconds:,.0f} times as fast"
    yield {"feature": "CNNR", "input": size, "seconds": our_seconds, "note": note}
    note = f"keeps {len(theirs.sample_indices_):,}; it makes one pass, and keeps the whole minority class"
    yield {"feature": "CNNR in imbalanced-learn", "input": size, "seconds": their_seconds, "note": note}


def measure(scale=1.0):
    return [*each_selector(int(2_000 * scale)), *against_imbalanced_learn(scale)]


if __name__ == "__main__":
    print(pd.DataFrame(measure(*map(float, sys.argv[1:]))).to_string(index=False, na_rep=""))
