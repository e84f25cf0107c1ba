"""The rival selectors, and CNNR against imbalanced-learn's on phoneme.csv of the reference data."""

from casesculpt import CNNR, load
from casesculpt.selectors.registry import SELECTORS, make_selector
from tests.benchmarks.measuring import best_time, blobs, timed
from tests.conftest import SHARED


def each_selector(rows):
    for name, entry in SELECTORS.items():
        selector = make_selector(name).fit(*blobs(50))
        small, large = (best_time(selector.fit, *blobs(count)) for count in (rows, 10 * rows))
        note = f"{large / small:.0f} times as long as a tenth; keeps {len(selector.sample_indices_):,}"
        yield {"feature": entry.label, "input": f"{10 * rows:,} × 10", "seconds": large, "note": note}


def against_imbalanced_learn():
    from imblearn.under_sampling import CondensedNearestNeighbour

    if not (path := SHARED / "large" / "phoneme.csv").exists():
        return
    data = load(path)
    X, y, ours, theirs = data.X, data.y, CNNR(), CondensedNearestNeighbour(random_state=0)
    our_seconds, their_seconds = best_time(ours.fit_resample, X, y), timed(theirs.fit_resample, X, y)[0]
    size = f"phoneme, {len(y):,} × {X.shape[1]}"
    note = f"keeps {len(ours.sample_indices_):,}; {their_seconds / our_seconds:,.0f} times as fast"
    yield {"feature": "CNNR", "input": size, "seconds": our_seconds, "note": note}
    note = f"keeps {len(theirs.sample_indices_):,}; it makes one pass, and keeps the whole minority class"
    yield {"feature": "CNNR in imbalanced-learn", "input": size, "seconds": their_seconds, "note": note}


def measure():
    yield from each_selector(2000)
    yield from against_imbalanced_learn()
