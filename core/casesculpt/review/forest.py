"""Randomised trees that are asked as they grow, so that none is ever stored.

scikit-learn's forests rank wrong labels as well, but take a millisecond a tree on the smallest table.
"""

import numpy as np

from casesculpt.arrays import Array, Ints
from casesculpt.jit import inline, kernel

LEAF = 3  # So that one wrong label never has a leaf to itself.
_ROWS_TO_JUDGE_A_CUT = 96


@kernel
def add_votes(
    columns: Array, y: Ints, known: Ints, asked: Ints, dice: Array, tries: int, votes: Array
) -> None:
    """Grow a tree on the `known` rows, and add to each `asked` row's `votes` the class shares of its leaf.

    `columns` is (features, rows). A node takes the best by Gini of `tries` random cuts, each between two of
    its rows. `known` comes shuffled, and both lists leave in another order. `dice` holds the random state.
    """
    spans, features = np.empty((len(known) + 1, 4), np.int64), np.arange(len(columns))
    counts, below = np.zeros(votes.shape[1], np.int64), np.zeros(votes.shape[1], np.int64)
    met, spare = np.empty(votes.shape[1], np.int64), np.empty(max(len(known), len(asked)), known.dtype)
    spans[0, 0], spans[0, 1], spans[0, 2], spans[0, 3], depth = 0, len(known), 0, len(asked), 1
    while depth:
        depth -= 1
        start, end, first, last = spans[depth, 0], spans[depth, 1], spans[depth, 2], spans[depth, 3]
        judged = min(end, start + _ROWS_TO_JUDGE_A_CUT)
        classes = _count(y, known, start, judged, counts, met, 0)
        if classes == 1:
            classes, judged = _count(y, known, judged, end, counts, met, classes), end
        best, feature, cut, tried = -1.0, -1, np.float32(0), 0
        for turn in range(len(features) if classes > 1 and end - start >= 2 * LEAF else 0):
            drawn = turn + int(_roll(dice) * (len(features) - turn))
            features[turn], features[drawn] = features[drawn], features[turn]
            at = features[turn]
            one, place = columns[at, known[start + int(_roll(dice) * (judged - start))]], start
            other = columns[at, known[start + int(_roll(dice) * (judged - start))]]
            while other == one and place < judged:
                other, place = columns[at, known[place]], place + 1
            if other == one:
                continue
            threshold, left = np.float32(one + _roll(dice) * (other - one)), 0
            for i in range(start, judged):
                is_below = columns[at, known[i]] <= threshold
                below[y[known[i]]] += is_below
                left += is_below
            squares_left, squares_right, right = 0, 0, judged - start - left
            for i in range(classes):
                squares_left += below[met[i]] ** 2
                squares_right += (counts[met[i]] - below[met[i]]) ** 2
                below[met[i]] = 0
            if min(left, right) >= LEAF and squares_left / left + squares_right / right > best:
                best, feature, cut = squares_left / left + squares_right / right, at, threshold
            tried += 1
            if tried >= tries and (feature >= 0 or end - start < 4 * LEAF or tried >= 4 * tries):
                break
        if feature < 0:
            classes = _count(y, known, judged, end, counts, met, classes)
            for i in range(classes):
                share = np.float32(counts[met[i]] / (end - start))
                for j in range(first, last):
                    votes[asked[j], met[i]] += share
        else:
            middle = _part(columns, feature, cut, known, start, end, spare)
            between = _part(columns, feature, cut, asked, first, last, spare)
            for span in ((start, middle, first, between), (middle, end, between, last)):
                spans[depth, 0], spans[depth, 1], spans[depth, 2], spans[depth, 3] = span
                depth += span[2] < span[3]
        for i in range(classes):
            counts[met[i]] = 0


@inline
def _count(y: Ints, rows: Ints, start: int, end: int, counts: Ints, met: Ints, classes: int) -> int:
    """Add these rows to `counts`, and their new classes to `met`, whose new length is returned."""
    for i in range(start, end):
        if counts[y[rows[i]]] == 0:
            met[classes] = y[rows[i]]
            classes += 1
        counts[y[rows[i]]] += 1
    return classes


@inline
def _part(columns: Array, feature: int, cut: float, rows: Ints, start: int, end: int, spare: Ints) -> int:
    """Put the rows below the cut first, with no branch and in their order. Returns where the rest begin."""
    middle, above = start, 0
    for i in range(start, end):
        row = rows[i]
        is_below = columns[feature, row] <= cut
        rows[middle] = spare[above] = row
        middle, above = middle + is_below, above + (not is_below)
    for i in range(above):
        rows[middle + i] = spare[i]
    return middle


@inline
def _roll(dice: Array) -> float:
    """From 0 up to 1, by Knuth's congruence. numba's own generator is several times slower."""
    dice[0] = dice[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(dice[0] >> np.uint64(11)) * 2.0**-53
