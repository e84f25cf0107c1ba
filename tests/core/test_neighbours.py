import threading
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from casesculpt import Cancelled, Distance, InputError, work
from casesculpt.space import neighbours, pools, wide
from casesculpt.space.neighbours import NeighbourLists, nearest
from casesculpt.space.search import NOBODY, NeighbourIndex
from casesculpt.work import in_parallel, watching

KINDS = ["euclidean", "manhattan", "cosine", "gower"]


def mixed_rows(rng, count):
    return np.column_stack(
        [rng.integers(0, 4, (count, 2)), rng.integers(0, 3, count), rng.normal(size=count).round(1)]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_distances_are_as_defined(kind):
    X, weights = mixed_rows(np.random.default_rng(0), 40), np.array([1, 2, 0.5, 1])
    distance = Distance.fit(X, kind, "standard", [0, 0, 3, 0], weights)
    spread = np.ptp(X, axis=0) if kind == "gower" else X.std(axis=0)
    terms = np.abs(X[:, None] - X) / spread
    terms[..., 2] = X[:, None, 2] != X[:, 2]
    terms *= weights
    expected = {
        "euclidean": np.sqrt((terms**2).sum(axis=2)),
        "manhattan": terms.sum(axis=2),
        "gower": terms.sum(axis=2) / weights.sum(),
        "cosine": cdist(distance.vectors(X), distance.vectors(X), "cosine"),
    }[kind]
    np.testing.assert_allclose(distance(X, X), expected, atol=1e-12)
    if kind != "cosine":
        vectors = distance.vectors(X)
        np.testing.assert_allclose(
            cdist(vectors, vectors, "euclidean" if kind == "euclidean" else "cityblock"), expected, atol=1e-12
        )


def test_standardising_splits_no_tie():
    X = np.arange(50.0)[:, None]
    assert len(set(np.diag(Distance.fit(X, scaling="standard")(X, X), 1))) == 1


def test_a_constant_column_never_counts():
    distance = Distance.fit(np.array([[0.1, 1], [0.1, 2], [0.1, 4]]), scaling="standard")
    assert distance(np.array([[9.0, 1]]), np.array([[0.1, 1]])) == 0


def test_all_zero_weights_are_refused():
    with pytest.raises(InputError, match="at least one"):
        Distance.fit(np.eye(2), weights=np.zeros(2))


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 10_000), st.sampled_from(KINDS), st.sampled_from([1, 3, 60, 1300]), st.booleans())
def test_lists_follow_any_walk_through_subsets(seed, kind, count, is_wide):
    rng, repeats = np.random.default_rng(seed), 17 if is_wide else 1
    X, queries = (np.tile(mixed_rows(rng, rows), repeats) for rows in (count, 150))
    distance, own = Distance.fit(X, kind, "standard", [0, 0, 3, 0] * repeats), rng.integers(-1, count, 150)
    alive = rng.random(count) < 0.9
    ranks = rng.permutation(count) if seed % 2 else np.arange(count)
    kin = [np.arange(count), rng.integers(0, 9, count), (X[:, 0] > np.median(X[:, 0])) * 1][seed % 3]
    lists = NeighbourLists(NeighbourIndex(X, distance, ranks, kin), queries, own, alive, 4, 6)
    order = [np.lexsort((ranks, row)) for row in distance(queries, X)]
    for _ in range(6):
        alive = (
            rng.random(count) < rng.random() ** 2
            if rng.random() < 0.5
            else alive ^ (rng.random(count) < 0.02)
        )
        lists.move_to(alive)
        expected = [
            [*row[alive[row] & ((kin[row] != kin[mine]) | (mine == NOBODY))][:4], *[NOBODY] * 4][:4]
            for row, mine in zip(order, own, strict=True)
        ]
        assert lists.nearest(4).tolist() == [expected[query] for query in lists.order]


HARD_FOR_32_BITS = {
    "near ties": lambda rng, X: X.round() + 1e-9 * rng.integers(0, 3, X.shape),
    "a large offset": lambda rng, X: X + 1e12,
    "far clusters": lambda rng, X: X + 1e7 * rng.integers(0, 3, (len(X), 1)),
    "every magnitude": lambda rng, X: X * 10.0 ** rng.integers(-30, 30, (len(X), 1)),
    "one outlier": lambda rng, X: np.vstack([X[:1] * 1e60, X[1:]]),
    "far queries": lambda rng, X: np.vstack([X[:-9], X[-9:] * 10.0 ** np.arange(3, 48, 5)[:, None]]),
    "tiny values": lambda rng, X: X * 1e-150 * 10.0 ** rng.integers(-14, 1, (len(X), 1)),
    "huge values": lambda rng, X: X * 1e140,
    "duplicates": lambda rng, X: X[rng.integers(0, 3, len(X))],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("spoil", HARD_FOR_32_BITS)
def test_estimates_never_rule_out_a_true_neighbour(spoil, kind):
    rng = np.random.default_rng(0)
    for width, count in ((1, 1), (2, 40), (5, 117), (90, 7)):
        X, queries = np.split(HARD_FOR_32_BITS[spoil](rng, rng.normal(size=(540, width))), [500])
        distance = Distance.fit(X, kind)
        cases, distances = nearest(NeighbourIndex(X, distance), queries, count)
        assert np.array_equal(cases, distance(queries, X).argsort(kind="stable")[:, :count])
        assert np.array_equal(distances, np.sort(distance(queries, X))[:, :count])


@pytest.fixture
def small_pools(monkeypatch):
    monkeypatch.setattr(pools, "_BLOCK", 96)
    monkeypatch.setattr(wide, "_DEPTH", 40)
    monkeypatch.setattr(wide, "_FEW_MEMBERS", 20)


@pytest.mark.filterwarnings("error")
@pytest.mark.usefixtures("small_pools")
@pytest.mark.parametrize("kind", ["euclidean", "cosine"])
@pytest.mark.parametrize("spoil", HARD_FOR_32_BITS)
def test_products_never_rule_out_a_true_neighbour(spoil, kind):
    rng = np.random.default_rng(0)
    X, fresh = np.split(HARD_FOR_32_BITS[spoil](rng, rng.normal(size=(440, 70))), [400])
    index = wide.WideIndex(X, distance := Distance.fit(X, kind), None, None)
    for queries, count in ((fresh, 7), (X, 7), (np.vstack([fresh, X[::9]]), 1), (X, 60)):
        cases, distances = nearest(index, queries, count)
        assert np.array_equal(cases, distance(queries, X).argsort(kind="stable")[:, :count])
        assert np.array_equal(distances, np.sort(distance(queries, X))[:, :count])


@pytest.mark.usefixtures("small_pools")
@pytest.mark.parametrize("seed", range(6))
def test_a_fold_that_shares_the_graph_follows_any_walk(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 64)).round(seed % 2)[rng.integers(0, 400, 400)]
    whole = wide.WideIndex(X, Distance.fit(X), None, None)
    nearest(whole, X, 1)
    rest, ranks, kin = X[rng.random(400) < 0.8][:300], rng.permutation(300), rng.integers(0, 200, 300)
    distance = Distance.fit(rest, weights=rng.uniform(3, 3.06, 64))
    index, own = wide.WideIndex(rest, distance, ranks, kin), rng.integers(-1, 300, 400)
    assert index._link.graph is whole._link.graph
    lists = NeighbourLists(index, X, own, np.ones(300, bool), 4, 6)
    order = [np.lexsort((ranks, row)) for row in distance(X, rest)]
    for share in (1, 0.5, 0.55, 0.2, 0.9, 0.01, 0.1):
        lists.move_to(alive := rng.random(300) < share)
        expected = [
            [*row[alive[row] & ((kin[row] != kin[mine]) | (mine == NOBODY))][:4], *[NOBODY] * 4][:4]
            for row, mine in zip(order, own, strict=True)
        ]
        assert lists.nearest(4).tolist() == [expected[query] for query in lists.order]


@pytest.mark.parametrize("seed", range(4))
def test_jumps_that_start_from_saved_lists_are_right(seed, monkeypatch):
    monkeypatch.setattr(neighbours, "_WORTH_SAVING", 0)
    rng = np.random.default_rng(seed)
    X, turn = mixed_rows(rng, 300), rng.permutation(300)
    distance = Distance.fit(X)
    first = NeighbourLists(NeighbourIndex(X, distance), X, np.full(300, NOBODY), turn < 280, 4, 6)
    order, both = distance(X, X).argsort(kind="stable")[first.order], (first, first.copy())
    for move, size in enumerate(rng.integers(6, 300, 30)):
        both[move % 2].move_to(alive := (turn < size) ^ (turn == 299 * (move % 5 == 0)))
        assert both[move % 2].nearest(4).tolist() == [row[alive[row]][:4].tolist() for row in order]
    assert len(first._saved) > 2


def test_parallel_work_keeps_order_and_can_be_cancelled():
    assert in_parallel(lambda item: item * item, range(50)) == [item * item for item in range(50)]

    def cancel(stage, done):
        raise Cancelled

    with watching(cancel), pytest.raises(Cancelled):
        in_parallel(lambda item: sum(range(200_000)), range(500))


def test_a_helper_that_never_started_holds_on_to_nothing():
    is_over, rows = threading.Event(), np.zeros(2)
    for _ in range(work.CORES):
        work._pool.submit(is_over.wait)
    try:
        assert work.in_parallel(rows.item, [0, 1]) == [0, 0]
        left = weakref.ref(rows)
        del rows
        assert left() is None
    finally:
        is_over.set()
