"""Sort more records than memory holds."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from tempfile import TemporaryFile

import numpy as np

from casesculpt.arrays import Array

_STRIDE = 100  # One key in so many is remembered, to choose where batches end.


def sorted_on_disk(runs: Iterable[Array], batch: int) -> Iterator[Array]:
    """Structured arrays, sorted by their field `key`, in batches of about `batch` records.

    Each run is sorted and saved. A batch is then one range of keys, gathered from all the runs.
    """
    with TemporaryFile() as file:
        bounds, marks = [0], []
        for run in runs:
            dtype, run = run.dtype, run[np.argsort(run["key"], kind="stable")]
            file.write(run.tobytes())
            # Each run starts at another offset, so that the marks do not cluster.
            marks.append(run["key"][len(bounds) * 37 % _STRIDE :: _STRIDE].copy())
            bounds.append(bounds[-1] + len(run))

        def read(start: int, stop: int) -> Array:
            file.seek(start * dtype.itemsize)
            return np.frombuffer(file.read((stop - start) * dtype.itemsize), dtype)

        step = max(batch // _STRIDE, 1)
        ends = np.sort(np.concatenate(marks))[step::step]
        cuts = [
            np.r_[start, start + np.searchsorted(read(start, stop)["key"], ends), stop]
            for start, stop in pairwise(bounds)
        ]
        for number in range(len(ends) + 1):
            records = np.concatenate([read(*cut[number : number + 2]) for cut in cuts])
            if len(records):
                yield records[np.argsort(records["key"], kind="stable")]
