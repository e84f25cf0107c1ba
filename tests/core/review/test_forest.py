import numpy as np
import pytest

from casesculpt.review.forest import LEAF, add_votes
from tests.core.literal import awkward_table


def literal_votes(X, y, known, asked, seed, tries):
    """The same dice, thrown in the same order, by a tree that recurses and counts everything afresh."""
    state, features, votes = [seed], list(range(X.shape[1])), np.zeros((len(X), y.max() + 1))

    def roll():
        state[0] = (state[0] * 6364136223846793005 + 1442695040888963407) % 2**64
        return (state[0] >> 11) / 2**53

    def cuts(rows, judged):
        found = []
        for turn in range(len(features)):
            drawn = turn + int(roll() * (len(features) - turn))
            features[turn], features[drawn] = features[drawn], features[turn]
            values = X[judged, features[turn]]
            one, other = (values[int(roll() * len(values))] for _ in range(2))
            other = next((value for value in [other, *values] if value != one), None)
            if other is None:
                continue
            cut = np.float32(float(one) + roll() * float(other - one))
            sides = y[judged][values <= cut], y[judged][values > cut]
            is_fit = min(map(len, sides)) >= LEAF
            purity = sum((np.bincount(side) ** 2).sum() / len(side) for side in sides) if is_fit else -1
            found.append((purity, features[turn], cut))
            has_one = max(found)[0] > 0
            if len(found) >= tries and (has_one or len(rows) < 4 * LEAF or len(found) >= 4 * tries):
                break
        return [each for each in found if each[0] > 0]

    def grow(rows, queries):
        if not len(queries):
            return
        judged = rows[:96] if len(set(y[rows[:96]])) > 1 else rows
        found = cuts(rows, judged) if len(set(y[rows])) > 1 and len(rows) >= 2 * LEAF else []
        if not found:
            votes[queries] += np.bincount(y[rows], minlength=votes.shape[1]) / len(rows)
            return
        _, feature, cut = max(found, key=lambda each: each[0])
        for side in (np.greater, np.less_equal):
            grow(*(each[side(X[each, feature], cut)] for each in (rows, queries)))

    grow(known, asked)
    return votes


@pytest.mark.parametrize("seed", range(16))
def test_a_tree_is_literal(seed):
    X, y = awkward_table(seed, [12, 60, 500, 900][seed // 4], classes=2 + seed % 3, width=1 + seed % 5)
    X, rows = X.astype(np.float32), np.random.default_rng(seed).permutation(len(y)).astype(np.int32)
    (known, asked), votes = np.array_split(rows, 2), np.zeros((len(y), y.max() + 1), np.float32)
    add_votes(X.T.copy(), y, known.copy(), asked.copy(), np.array([seed], np.uint64), 2, votes)
    np.testing.assert_allclose(votes, literal_votes(X, y, known, asked, seed, 2), atol=1e-6)
    np.testing.assert_allclose(votes[asked].sum(axis=1), 1, atol=1e-5)
