"""The kernel behind `Classes.gaps`. It is apart so that reading a table does not load the compiler."""

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.jit import kernel


@kernel
def fill_gaps(scores: Array, y: Ints, out: Floats) -> None:
    for row in range(len(scores)):
        true, rival = y[row if row < len(y) else row % len(y)], np.inf
        for r in range(scores.shape[1]):
            rival = min(rival, np.inf if r == true else scores[row, r])
        out[row] = scores[row, true] - rival
