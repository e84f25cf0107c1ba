"""Each selector against a literal reading of its rule, on data full of ties and duplicates."""

import functools
from collections import Counter

import numpy as np
import pytest
from imblearn.under_sampling import EditedNearestNeighbours
from scipy.stats import binomtest
from sklearn.datasets import make_blobs

from casesculpt import CNNR, ENN, IB3, KNN, XLDIS, Cancelled, Distance, InputError, LSSm, RandomSelector
from casesculpt.selectors import base, cnnr, ib3
from casesculpt.selectors.registry import SELECTORS, make_selector
from casesculpt.work import watching


def by_distance(D, case, among):
    return sorted(among, key=lambda other: (D[case, other], other))


def literal_cnnr(D, y):
    order = np.random.RandomState(0).permutation(len(y))
    kept = {next(case for case in order if y[case] == label) for label in set(y)}
    while True:
        size = len(kept)
        for case in order:
            if y[by_distance(D, case, kept)[0]] != y[case]:
                kept.add(case)
        if len(kept) == size:
            return kept


def literal_enn(D, y):
    def predicted(case):
        votes = Counter(y[by_distance(D, case, set(range(len(y))) - {case})[:3]])
        return min(votes, key=lambda label: (-votes[label], label))

    return {case for case in range(len(y)) if predicted(case) == y[case]}


def literal_lssm(D, y):
    cases = range(len(y))
    enemy = [by_distance(D, case, np.flatnonzero(y != y[case]))[0] for case in cases]
    return {c for c in cases if sum(D[a, c] < D[a, enemy[a]] for a in cases) >= enemy.count(c)}


def literal_xldis(D, y):
    kept, barred = set(), set()
    for label in set(y):
        mates = np.flatnonzero(y == label)
        density = {case: (-D[case, mates].mean(), -case) for case in mates}
        for case in sorted(mates, key=density.get, reverse=True):
            near = by_distance(D, case, set(mates) - {case})[:3]
            if case not in barred and all(density[case] > density[other] for other in near):
                kept.add(case)
                barred.update(near)
    return kept


@functools.cache
def interval(hits, tries, level):
    return binomtest(hits, tries).proportion_ci(level, "wilson") if tries else (0, 1)


def literal_ib3(D, y):
    records, seen, luck = {}, Counter(), np.random.RandomState(0).rand(len(y))
    for turn, case in enumerate(np.random.RandomState(0).permutation(len(y))):
        seen[y[case]] += 1
        if not records:
            records[case] = (0, 0)
            continue
        acceptable = [
            c for c in records if interval(*records[c], 0.9)[0] > interval(seen[y[c]], turn + 1, 0.9)[1]
        ]
        judge = (
            by_distance(D, case, acceptable)[0]
            if acceptable
            else list(records)[int(luck[turn] * len(records))]
        )
        for c in [c for c in records if D[case, c] <= D[case, judge]]:
            records[c] = (records[c][0] + int(y[c] == y[case]), records[c][1] + 1)
            if interval(*records[c], 0.7)[1] < interval(seen[y[c]], turn + 1, 0.7)[0]:
                del records[c]
        if y[judge] != y[case]:
            records[case] = (0, 0)
    return set(records)


LITERAL = {CNNR: literal_cnnr, ENN: literal_enn, LSSm: literal_lssm, XLDIS: literal_xldis, IB3: literal_ib3}


@pytest.mark.parametrize("kind", ["euclidean", "manhattan", "cosine", "gower"])
@pytest.mark.parametrize("selector", LITERAL)
def test_equals_its_literal_rule(selector, kind, monkeypatch):
    # Tiny batches, so that the work is split as it is on large data.
    monkeypatch.setattr(base, "_DISTANCES_AT_ONCE", 200)
    monkeypatch.setattr(cnnr, "TERMS_BETWEEN_CHECKPOINTS", 500)
    monkeypatch.setattr(ib3, "TERMS_BETWEEN_CHECKPOINTS", 100_000)
    for seed, size in enumerate([2, 3, 5, 12, 30, 60, 140]):
        random = np.random.default_rng(seed)
        X = random.integers(0, 4, (size, 3)).astype(float)
        y = np.where(random.random(size) < 0.2, random.integers(0, 3, size), X[:, 0] > 1)
        y[:2] = 0, 1
        distance = Distance.fit(X, kind, "standard", levels=[0, 0, 4 * (seed % 2)])
        found = selector(distance=distance).fit(X, y).sample_indices_
        assert found.tolist() == sorted(LITERAL[selector](distance(X, X), y)), size


def test_enn_agrees_with_imbalanced_learn():
    X, y = make_blobs(400, centers=4, cluster_std=4, random_state=0)
    theirs = EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode")
    theirs.fit_resample(X, y)
    assert ENN().fit(X, y).sample_indices_.tolist() == sorted(theirs.sample_indices_)
    assert len(theirs.sample_indices_) < 350


def test_cnnr_leaves_a_set_on_which_the_nearest_neighbour_gets_every_row_right():
    X, y = make_blobs(1500, centers=4, cluster_std=2, random_state=0)
    kept_X, kept_y = CNNR().fit_resample(X, y)
    assert len(kept_y) < 900 and KNN(1).fit(kept_X, kept_y).score(X, y) == 1


def test_the_control_is_stratified_and_seeded():
    X, y = np.arange(100.0)[:, None], np.repeat(["a", "b", "c"], [70, 29, 1])
    assert Counter(RandomSelector(11).fit_resample(X, y)[1]) == {"a": 7, "b": 3, "c": 1}
    picks = [RandomSelector(0.2, seed).fit(X, y).sample_indices_.tolist() for seed in (1, 1, 2)]
    assert picks[0] == picks[1] != picks[2] and len(picks[0]) == 20


@pytest.mark.parametrize("name", SELECTORS)
@pytest.mark.parametrize("rows", [1, 6])
def test_one_class_of_equal_rows_keeps_a_case(name, rows):
    assert len(make_selector(name).fit(np.ones((rows, 2)), ["a"] * rows).sample_indices_) >= 1


@pytest.mark.parametrize("name", sorted(set(SELECTORS) - {"random"}))
def test_can_be_cancelled(name):
    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled), watching(cancel):
        make_selector(name).fit(*make_blobs(600, cluster_std=5, random_state=0))


@pytest.mark.parametrize(
    ("selector", "cause"),
    [
        (ENN(0), "neighbours"),
        (XLDIS(1.5), "neighbours"),
        (RandomSelector(0), "size"),
        (CNNR("x"), "distance"),
    ],
)
def test_bad_parameters_are_named(selector, cause):
    with pytest.raises(InputError, match=cause):
        selector.fit(*make_blobs(20, random_state=0))
