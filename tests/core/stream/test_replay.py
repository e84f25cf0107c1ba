import json
from dataclasses import asdict, replace
from functools import cache

import numpy as np
import pytest

from casesculpt import InputError, StreamSettings, load, replay
from casesculpt.loading import from_arrays
from casesculpt.stream.registry import MEASURES, METHODS
from tests.core.stream import literal

SMALL = StreamSettings(capacity=6, epsilon=0.3, initial=14, evaluation=11, held_out=9, distance="manhattan")
SMALL = replace(SMALL, scaling="none", radius=2.0)


@cache
def grid(seed):
    """Few distinct rows, so that ties and identical cases are common."""
    random = np.random.default_rng(seed)
    return from_arrays(random.integers(0, 4, (70, 3)), random.integers(0, 2, 70))


def literal_bases(run):
    """The case base after each step, as rows, by the literal twins."""
    X, name = run.arrivals.cases(run.ids), run.settings.method
    W, distance = run.arrivals.opening.W, run.arrivals.opening.case_distance
    if name.startswith("sieve"):
        bases = [base for _, base in literal.sieve(X, W, distance, 6, 0.3, name == "sieve++", cycle=True)]
    elif name == "swap":
        bases = literal.swap(X, W, distance, 6, run.settings.window)
    else:
        bases = literal.footprint(name, X, run.arrivals.labels, distance, 6, 2.0, cycle=True)
    return [[], *(run.ids[base].tolist() for base in bases)]


@pytest.mark.parametrize(("seed", "use_classes"), [(0, True), (1, True), (1, False)])
@pytest.mark.parametrize(("method", "window"), [*((name, None) for name in METHODS), ("swap", 8)])
def test_frames_and_charts_follow_the_literal_cycle(method, window, seed, use_classes):
    run = replay(grid(seed), replace(SMALL, method=method, window=window, seed=seed, use_classes=use_classes))
    bases, charts = literal_bases(run), run.trace.charts
    cases = np.c_[run.X, run.dataset.outcomes] if use_classes else run.X
    competence = literal.utility_function(
        cases, cases[run.arrivals.held_out], run.arrivals.opening.case_distance
    )
    total = 0
    for step, base in enumerate(bases):
        frame = run.frame(step)
        assert frame.members.tolist() == base
        if step > 1:
            away = run.space.distance(run.X[[frame.arriving]], run.X[bases[step - 1]])[0]
            assert (frame.retrieved, frame.retrieval_distance) == (bases[step - 1][away.argmin()], away.min())
            known = cases[frame.arriving].tolist() in cases[bases[step - 1]].tolist()
            assert frame.offered == (not known) == ("identical" not in frame.sentence)
            total += away.min()
        assert charts["size"].values[step] == len(base)
        assert charts["retrieval_distance"].values[step] == total
        assert charts["competence"].values[step] == pytest.approx(float(competence(base)))
    assert run.kept.tolist() == bases[-1]
    assert list(charts) == list(run.reference.charts) == list(MEASURES)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("method", ["sieve", "sieve++"])
def test_lanes_tell_what_each_sieve_did(method, seed):
    run = replay(grid(seed), replace(SMALL, method=method, seed=seed))
    cases, W, distance = (
        np.c_[run.X, run.dataset.outcomes],
        run.arrivals.opening.W,
        run.arrivals.opening.case_distance,
    )
    f = literal.utility_function(cases, W, distance)
    states = literal.sieve(cases[run.ids], W, distance, 6, 0.3, method == "sieve++", cycle=True)
    before, accepted = {}, []
    for step, (sieves, _) in enumerate(states, 1):
        frame = run.frame(step)
        now = {guess: run.ids[held].tolist() for guess, held in sieves.items()}
        live = [lane for lane in frame.lanes if lane.guess and not lane.retired]
        assert {lane.guess: lane.members.tolist() for lane in live} == now
        assert {lane.guess for lane in frame.lanes if lane.retired} == before.keys() - now.keys()
        assert {lane.guess for lane in frame.lanes if lane.appeared} == now.keys() - before.keys()
        for lane in live:
            had = before.get(lane.guess, [])
            assert lane.gain == pytest.approx(float(f([*had, frame.arriving]) - f(had)))
            assert lane.utility == pytest.approx(float(f(now[lane.guess])))
            deserves = lane.threshold is not None and lane.gain > 0 and lane.gain >= lane.threshold
            assert lane.accepted == (frame.offered and deserves)
            assert (lane.id in run.holders(frame.arriving, step)) == lane.accepted
        accepted += [step] * any(lane.accepted for lane in frame.lanes)
        before = now
    assert run.acceptances().tolist() == accepted
    lowest = live[0]
    assert run.frame(step, lowest.id).members.tolist() == lowest.members.tolist()
    assert run.acceptances(lowest.id).tolist() == [run.arrival(row) for row in lowest.members]
    assert run.frame(0, lowest.id).shown.guess is None


@pytest.mark.parametrize("order", ["shuffled", "file", "class", "drift"])
def test_held_out_rows_never_arrive_and_later_rows_never_set_the_scales(order):
    run = replay(load("iris"), StreamSettings(order=order, capacity=10, initial=30, evaluation=20))
    assert sorted([*run.ids, *run.arrivals.held_out]) == list(range(150))
    assert run.arrival(run.arrivals.held_out[0]) is None
    assert len(run.arrivals.evaluation) == 20
    assert set(run.arrivals.evaluation) <= set(run.ids[:30])
    assert run.space.distance.scale == pytest.approx(1 / run.X[run.ids[:30]].std(axis=0))
    if order in ("file", "class"):
        assert np.count_nonzero(np.diff(run.arrivals.labels)) == 2
        assert "hold one class" in run.notes[0]


def test_shorter_streams_are_prefixes_with_the_same_held_out_rows():
    short, long = (replay(load("holidays"), StreamSettings(length=length)) for length in (100, 200))
    assert short.space.distance.kind == "gower"
    assert short.ids.tolist() == long.ids[:100].tolist()
    assert short.arrivals.held_out.tolist() == long.arrivals.held_out.tolist()


@pytest.mark.parametrize("factor", [2.0**-10, 2.0**10])
def test_units_change_nothing(factor):
    X, settings = np.random.default_rng(0).normal(size=(200, 3)), StreamSettings(rivals=METHODS, capacity=8)
    plain, scaled = (replay(from_arrays(rows, None), settings) for rows in (X, X * factor))
    for name in METHODS:
        assert plain.traces[name].kept.tolist() == scaled.traces[name].kept.tolist()


def test_only_what_a_setting_touches_is_run_again():
    first = replay(grid(0), SMALL)
    second = replay(grid(0), replace(SMALL, epsilon=0.5, rivals=("rc-fp", "swap")))
    assert second.traces["rc-fp"] is first.traces["rc-fp"]
    assert second.reference is first.reference
    assert second.trace is not first.trace


def test_windowed_swap_recovers_from_drift_where_sieves_cannot():
    run = replay(load("drift"), StreamSettings(order="file", rivals=("swap",)))
    for step in (0, 800, run.length):
        assert np.abs(run.arrivals.held_out_at(step) - run.ids[max(step - 1, 0)]).max() < 300
    sieve, swap = (run.traces[name].charts["competence"] for name in ("sieve", "swap"))
    assert swap.values[-1] > 0.9 * swap.until(400).values[-1]
    assert sieve.values[-1] < 0.6 * sieve.until(400).values[-1]


def test_drift_order_sweeps_across_the_data():
    run = replay(load("iris"), StreamSettings(order="drift"))
    assert abs(np.corrcoef(np.arange(run.length), run.X[run.ids, 2])[0, 1]) > 0.85


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", [1, 30])
def test_identical_rows_keep_the_first(method, rows):
    run = replay(from_arrays(np.ones((rows, 2)), None), StreamSettings(method=method))
    assert run.kept.tolist() == [run.ids[0]]
    assert "identical" in run.notes[0]
    assert all(run.frame(step).sentence.endswith(".") for step in range(run.length + 1))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"capacity": 0}, "capacity"),
        ({"capacity": 2.5}, "capacity"),
        ({"epsilon": 1}, "Epsilon"),
        ({"length": 0}, "stream length"),
        ({"initial": 0}, "initial"),
        ({"window": -1}, "window"),
        ({"radius": float("nan")}, "radius"),
        ({"rivals": ["cnn"]}, "Unknown method 'cnn'"),
        ({"order": "sorted"}, "Unknown order"),
        ({"held_out": 70}, "empty stream"),
    ],
)
def test_bad_settings_are_named(given, cause):
    with pytest.raises(InputError, match=cause):
        replay(grid(0), StreamSettings(**given))


def test_class_order_needs_classes():
    with pytest.raises(InputError, match="needs a class column"):
        replay(load("holidays"), StreamSettings(order="class"))


def test_settings_survive_json():
    assert StreamSettings(**json.loads(json.dumps(asdict(SMALL)))) == SMALL
