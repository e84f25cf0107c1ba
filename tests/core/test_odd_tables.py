"""Any small, odd table under any settings gets a refusal, or else everything that the window may ask."""

import json
import os
import re

import numpy as np
import pytest

from casesculpt import (
    Edit,
    InputError,
    Settings,
    StreamSettings,
    View,
    load,
    load_model,
    open_workspace,
    replay,
    review,
    run,
)
from casesculpt.choices import DISTANCES, SCALINGS, VIEWS
from casesculpt.compress import exports, inspection, reports
from casesculpt.compress.edits import ACTIONS
from casesculpt.files.options import OUTCOMES
from casesculpt.maps.opening import quick_view
from casesculpt.maps.regions import Canvas
from casesculpt.predictors.registry import FOR_NUMBERS, PREDICTORS
from casesculpt.scenes.compress import CompressScenes
from casesculpt.scenes.selection import BEATS, LAYERS, QUESTIONS, Selection, Wish
from casesculpt.space.registry import SPACES
from casesculpt.stream.registry import METHODS
from casesculpt.stream.settings import ORDERS
from casesculpt.workspace import Workspace, save_workspace
from tests.core.maps.test_maps import PAINT

SEEDS = range(int(os.environ.get("CASESCULPT_TABLES", 12)))
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def pick(rng, options):
    return list(options)[rng.integers(len(options))]


def odd_table(rng, path, outcome):
    rows = pick(rng, [3, 4, 5, 8, 14, 24])
    kinds = [
        lambda: rng.normal(size=rows).round(2),
        lambda: rng.integers(0, 2, rows),
        lambda: np.where(rng.random(rows) < 0.8, 1.5, 2.5),
        lambda: rng.normal(size=rows) * 10.0 ** rng.integers(-12, 12),
        lambda: rng.choice(["red", "green", "blue"], rows),
        lambda: rng.choice(["0.5", "1.5", "7.25", ""], rows),
    ]
    columns = [pick(rng, kinds)() for _ in range(pick(rng, [1, 2, 2, 3, 6]))]
    columns.append(rng.choice(["ant", "bee", "cow", "doe", ""], rows, p=[0.45, 0.35, 0.1, 0.05, 0.05]))
    if outcome == "number":
        columns[-1] = pick(rng, [*kinds[:4], kinds[5], lambda: np.r_[1e9, rng.normal(size=rows - 1)]])()
    lines = [[*(f"x{i}" for i in range(len(columns) - 1)), "class"], *zip(*columns, strict=True)]
    path.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    return load(path, "class", outcome=outcome)


def any_view(rng, width):
    return View(pick(rng, VIEWS), tuple(rng.integers(width, size=2).tolist()))


def any_run(rng, data):
    usual = [name for name in PREDICTORS if name != "forest"]
    settings = Settings(
        pick(rng, FOR_NUMBERS if data.is_numeric else ["vote", "vote", *usual]), pick(rng, [1, 2, 7]),
        pick(rng, ["paper", "recommended"]), pick(rng, [None] if data.is_numeric else [None, None, 0.0, 2.0]),
        pick(rng, [None, "checked", "guarded" if data.is_numeric else "best", "loss", 1, 0.5]),
        pick(rng, SCALINGS), pick(rng, DISTANCES),
        test_share=pick(rng, [0, 0.25, 0.5]), learn_in=pick(rng, [None, None, None, View("pca")]),
        similarity=pick(rng, [None, *SPACES]),
    )  # fmt: skip
    result = run(data, settings)
    for _ in range(rng.integers(3)):
        step, action = rng.integers(result.trace.steps + 1), pick(rng, ACTIONS)
        label = result.target.word(result.target.group_outcomes[0]) if action == "relabel" else None
        result = result.edited(Edit(action, set(rng.choice(result.cases, 2)), step, label)).finish()
    return result


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("seed", SEEDS)
def test_compressing(seed, outcome, tmp_path):
    rng = np.random.default_rng(seed)
    try:
        result = any_run(rng, odd_table(rng, tmp_path / "odd.csv", outcome))
    except InputError as refusal:
        assert str(refusal).endswith((".", "?"))
        return
    assert len(result.kept()) and 0 <= quick_view(result)[1] <= 1
    projection, trace = result.project(any_view(rng, result.X.shape[1])), result.trace
    scenes, canvas = CompressScenes(result, projection), Canvas(projection.bounds, (40, 30), PAINT)
    for step in (trace.steps, 0, result.step, max(trace.steps - 1, 0)):
        frame, rows = scenes.frames.frame(step), rng.choice(len(result.target.y), 3).tolist()
        assert np.isfinite(frame.competence[frame.alive] * frame.unit).all()
        assert frame.evaluation.headline == reports.summary(result, step)["headline"]
        selections = [
            *(Selection.of([row]) for row in rows),
            Selection(spot=(0.1, 0.2)),
            Selection.of(rows),
            Selection(),
        ]
        for selection in selections:
            column, question, beat = (
                rng.choice(each) for each in (result.dataset.table.names, QUESTIONS, ["", *BEATS])
            )
            scene = scenes.at(step, canvas, Wish(frozenset(LAYERS), selection, question, beat, column), True)
            said, focus = scene.explanation(), scene.focus
            told = [*scene.words()[:3], said.sentence, *said.standing, *(each.text for each in said.supports)]
            told += (
                [each.text for each in focus.working.stages(result, scene.naming)] if focus.working else []
            )
            told += focus.beside.cells(0) if focus.beside else []
            assert scene.marks(None) and not re.search(r"\b(nan|inf)\b", " ".join(told))
            if focus.worth and frame.alive[focus.row]:
                rounding = 1e-6 + 1e-12 * np.nanmax(np.abs(frame.competence))
                assert focus.worth.competence == pytest.approx(frame.competence[focus.row], abs=rounding)
        assert scene.kept_profile().sentences and scene.selection_profile().sentences
        json.dumps(reports.summary(result, step), allow_nan=False)
        assert (
            reports.time_text(result, step)
            and np.isfinite(review(result.dataset, kinds=True).suspicion).all()
        )
        exports.write_cases(result, tmp_path / "cases.csv", step, projection.xy)
        exports.write_influences(result, tmp_path / "influences.csv", step)
    inspection.history(trace, result.case_of[result.cases[0]])
    save_workspace(Workspace(result.sources, result, projection), tmp_path / "odd.casesculpt")
    assert open_workspace(tmp_path / "odd.casesculpt").run.kept().tolist() == result.kept().tolist()
    if not result.settings.learn_in:
        result.save_model(tmp_path / "odd.casemodel")
        model, answers = load_model(tmp_path / "odd.casemodel"), result.model().predict(result.X)
        assert model.predict(tmp_path / "odd.csv").tolist() == answers.tolist()
        exports.write_predictions(model, tmp_path / "odd.csv", tmp_path / "answers.csv", explained=True)
    copied = {}
    exec(exports.script(result), copied)
    assert copied["kept"].tolist() == result.kept().tolist()


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("seed", SEEDS)
def test_streaming(seed, outcome, tmp_path):
    rng = np.random.default_rng(seed)
    settings = StreamSettings(
        pick(rng, METHODS), (pick(rng, METHODS),), pick(rng, [1, 2, 50]), pick(rng, [0.1, 0.9]),
        pick(rng, [None, 1, 3]), pick(rng, [1, 1000]), pick(rng, [None, 0, 1]), pick(rng, [None, 1, 3]),
        order=pick(rng, ORDERS), distance=pick(rng, [None, *DISTANCES]), scaling=pick(rng, SCALINGS),
        similarity=pick(rng, SPACES),
    )  # fmt: skip
    try:
        result = replay(odd_table(rng, tmp_path / "odd.csv", outcome), settings)
    except InputError as refusal:
        assert str(refusal).endswith((".", "?")) and "too large" not in str(refusal)
        return
    assert 1 <= len(result.kept) <= settings.capacity and set(result.kept) <= set(result.ids)
    json.dumps(result.trace.summary(), allow_nan=False)
    territory = result.territory(result.project(any_view(rng, result.X.shape[1])))
    canvas = Canvas(territory.projection.bounds, (40, 30), PAINT)
    for step in (0, result.telling_step(), result.length):
        members = result.frame(step).members
        assert (territory.picture(members, canvas) is None) == (step == 0)
    assert set(members) == set(result.kept) and 0 <= territory.agreement(members) <= 1
