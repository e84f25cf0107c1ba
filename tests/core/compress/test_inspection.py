"""Edits, frames and the inspector's numbers, against refitting."""

from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casesculpt import KNN, Edit, EnergyCompress, InputError, Settings, View, load, review, run
from casesculpt.compress.examining import Examiner
from casesculpt.compress.inspection import Verdict, Worth, history
from casesculpt.loading import from_arrays
from casesculpt.scenes.frames import Frames
from tests.core import literal
from tests.core.compress.test_definitions import PREDICTORS

FAST = ["knn", "coat", "ctcoat"]


def small_run(predictor, seed=1, **more):
    return run(
        from_arrays(*literal.awkward_table(seed, 20)),
        Settings(predictor=predictor, k=3, scaling="none", **more),
    )


def twin_at(result, step):
    X, y = result.X[result.train], result.labels(step)[result.train]
    energies = PREDICTORS[{"knn": "3-nn"}.get(result.settings.predictor, result.settings.predictor)][1]
    twin = literal.LiteralRun(
        energies,
        result.problem.recipe,
        X,
        y,
        X,
        y,
        result.problem.own_rows(np.arange(len(y))),
        doubted=result.problem.doubted,
    )
    twin.classes = len(result.target.labels)
    return twin


def random_edits(result, rng, count):
    for _ in range(count):
        action = str(rng.choice(["delete", "restore", "pin", "unpin", "relabel"]))
        rows, step = rng.choice(result.cases, rng.integers(1, 3), replace=False), rng.integers(0, 8)
        result = result.edited(
            Edit(action, rows, step, str(rng.choice(result.target.labels)) if action == "relabel" else None)
        ).finish()
    return result


@settings(max_examples=12)
@given(st.sampled_from(FAST), st.integers(0, 999))
def test_a_run_goes_on_literally_after_edits(predictor, seed):
    result = random_edits(small_run(predictor), np.random.default_rng(seed), 3)
    trace = result.trace
    for step in range(trace.segments[-1].start, trace.steps, 3):
        members, twin = list(np.flatnonzero(trace.alive(step))), twin_at(result, step)
        competence, gap_change = twin.appraise(members)
        np.testing.assert_allclose(
            Examiner(trace).competence(step)[members], list(competence.values()), atol=1e-9
        )
        assert trace.next_case(step) == twin.next_case(
            members, competence, gap_change, np.flatnonzero(trace.segments[-1].base.pinned)
        )
    assert (trace.alive(trace.steps) == trace.segments[-1].base.pinned).all()
    assert trace.sizes.tolist() == [trace.alive(step).sum() for step in range(trace.steps + 1)]
    assert (
        run(result.dataset.as_read, result.settings, result.edits).trace.order.tolist()
        == trace.order.tolist()
    )


def test_each_edit_does_what_it_says():
    first = run(load("iris"), Settings(predictor="coat"))
    doomed, dear = first.train[first.trace.order[[0, -1]]]
    assert doomed in first.edited(Edit("pin", [doomed])).finish().kept()
    deleted = first.edited(Edit("delete", [dear], 5)).finish()
    assert dear in deleted.kept(5) and dear not in deleted.kept(6) and deleted.step >= 6
    assert deleted.trace.order[:6].tolist() == [*first.trace.order[:5], first.case_of[dear]]
    assert doomed in first.edited(Edit("restore", [doomed], 9)).finish().kept()
    relabelled = first.edited(Edit("relabel", [doomed], 40, "setosa")).finish()
    assert first.target.y[doomed] != 0 and [relabelled.labels(step)[doomed] for step in (0, 50)] == [0, 0]
    assert review(relabelled.dataset).index[0] == doomed


def test_an_earlier_edit_keeps_the_later_ones():
    first = run(load("iris"))
    pinned, other = first.train[first.trace.order[[60, 70]]]
    assert pinned in first.edited(Edit("pin", [pinned], 50)).edited(Edit("delete", [other], 3)).finish().kept(
        111
    )


def test_test_rows_and_the_last_case_are_safe_from_edits():
    first = run(load("iris"))
    with pytest.raises(InputError, match="is a test row"):
        run(first.dataset, edits=[Edit("restore", first.test[:1])])
    with pytest.raises(InputError, match="at least one must stay"):
        first.edited(Edit("delete", first.cases))
    with pytest.raises(InputError, match="not one of the classes"):
        first.edited(Edit("relabel", first.cases[:1], 0, "rose"))


def test_the_estimator_takes_pins():
    model = EnergyCompress(KNN(3)).fit(*literal.awkward_table(1, 40), pinned=[3, 4])
    assert {3, 4} <= set(model.sample_indices_) and len(model.trace_.order) == 38


@pytest.mark.parametrize("predictor", [*FAST, "ap", "naive-bayes"])
def test_stepping_back_gives_the_frames_of_stepping_forward(predictor):
    result = run(load("moons", size=24 if predictor not in FAST else 90), Settings(predictor=predictor))
    projection, steps = result.project(View()), range(result.trace.steps + 1)
    forward, backward = Frames(result, projection), Frames(result, projection)
    seen = [forward.frame(step) for step in steps]
    for step in reversed(steps):
        again = backward.frame(step)
        for field in fields(again):
            if field.name != "evaluation":
                np.testing.assert_array_equal(getattr(again, field.name), getattr(seen[step], field.name))
        assert again.evaluation.headline == seen[step].evaluation.headline


@pytest.mark.parametrize("recipe", ["paper", "recommended"])
@pytest.mark.parametrize("predictor", [*FAST, "ap"])
def test_the_inspector_equals_refitting(predictor, recipe):
    result, step = small_run(predictor, recipe=recipe), 4
    twin, members = twin_at(result, step), list(np.flatnonzero(result.trace.alive(step)))
    for case in members[::3]:
        worth = Worth.of(result, step, result.train[case])
        np.testing.assert_allclose(worth.influence, twin.influence(members, case), atol=1e-9)
        assert worth.competence == pytest.approx(Examiner(result.trace).competence(step)[case], abs=1e-9)
        assert worth.without_it.tolist() == twin.predictions([u for u in members if u != case]).tolist()
        steps, values = history(result.trace, case)
        examiner = Examiner(result.trace)
        np.testing.assert_allclose(
            values, [examiner.competence(s)[case] * examiner.unit(s) for s in steps], atol=1e-6
        )

    row, in_order = result.test[0], twin.in_order(members)
    verdict, X, y = Verdict.at(result, step, result.X[row], row), twin.X, twin.y

    def gap(cases):
        cases = twin.in_order(cases)
        scaled = twin.energies(X[cases], y[cases], result.X[row], twin.classes)[1]
        return scaled[result.target.y[row]] - np.delete(scaled, result.target.y[row]).min()

    np.testing.assert_allclose(
        verdict.ballot.energies,
        twin.energies(X[in_order], y[in_order], result.X[row], twin.classes)[0],
        atol=1e-9,
    )
    if not verdict.is_vote:
        pushes = dict(zip(result.case_of[verdict.rows], verdict.push * result.problem.clear_gap, strict=True))
        expected = [gap([u for u in members if u != c]) - gap(members) for c in members]
        np.testing.assert_allclose([pushes.get(c, 0) for c in members], expected, atol=1e-9)
