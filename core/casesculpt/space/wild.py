"""Wild outcomes: far outside the bulk, with no like among their neighbours. They must steer nothing."""

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.data.quantities import Quantities
from casesculpt.space.neighbours import Index, nearest
from casesculpt.space.search import NOBODY

_AROUND, _WITNESSES, _AS_FAR = 5, 2, 0.4


def wild_rows(known: Quantities, index: Index, X: Floats, y: Floats, own: Ints | None = None) -> Mask:
    """Which of these rows are wild, going by the `known` ones in `index`. Row t is judged without `own[t]`.

    A rare kind of case that really is dear, or a long tail, has witnesses: neighbours that are far out too.
    """
    asked = Quantities(y, known.extent)
    is_wild = asked.is_far_out
    if len(rows := np.flatnonzero(is_wild)):
        near = nearest(index, X[rows], _AROUND, None if own is None else own[rows])[0]
        as_far = known.standard[near] / asked.standard[rows, None]
        is_wild[rows] = ((as_far > _AS_FAR) & (near != NOBODY)).sum(axis=1) < _WITNESSES
    return is_wild
