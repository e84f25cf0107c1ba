"""The vote in the window, the tolerance, the ranked features, models, and `show`."""

import json
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from jupyter_client.manager import start_new_kernel
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from casesculpt import InputError, Settings, load, load_model, run, show
from casesculpt.compress.checking import Folds
from casesculpt.work import checkpoint
from casesculpt.workspace import Workspace, save_workspace
from tests.app.driving import LEFT, PLAIN, cell_text, kept_rows, open_file
from tests.core.test_models import birds
from tests.core.test_similarity import noisy


@pytest.fixture
def table(tmp_path):
    X, y = noisy(200, noise=12)
    frame = pd.DataFrame(X.round(3), columns=["<i>beak</i>", "wing", *(f"noise {n}" for n in range(12))])
    frame.iloc[:, ::-1].assign(kind=np.array(list("abc"))[y]).to_csv(tmp_path / "noisy.csv", index=False)
    return tmp_path / "noisy.csv"


def in_sight(bars):
    return {bars.names[feature]: bars.text_of(feature) for feature in bars.order}


def test_the_timeline_shows_the_check_and_the_tolerance_moves_the_star(user, table):
    open_file(user, table)
    timeline, result = user.page.timeline, run(load(table), Settings("vote"))
    track, check = timeline.scrubber.track, result.folds.found
    assert track.curves[0].name == "Estimated accuracy" and track.curves[0].spread.min() > 0
    assert {level.name: level.value for level in track.levels} == {
        "all cases": check.accuracy[0],
        "plain 7-NN": check.plain_knn,
        "commonest class": check.commonest,
    }
    assert track.chosen == result.step and timeline.tolerance.text() == "automatic"
    trace, steps = user.scene.run.trace, []
    for points in (0, 60):
        user.type(timeline.tolerance, points)
        user.key("C")
        assert (
            kept_rows(user.page).tolist()
            == run(load(table), Settings("vote", tolerance=points)).kept().tolist()
        )
        steps.append(timeline.scrubber.track.chosen)
    assert steps[0] <= steps[1] == 147 and user.scene.run.trace is trace
    user.click(timeline.scrubber, QPointF(float(timeline.scrubber.x_of(130)), 40))
    assert user.page.playback.step == 130
    user.click(user.page.settings.more.toggle)
    user.choose(user.page.settings.stop, "best")
    assert timeline.tolerance.text() == "automatic"


def test_a_tolerance_checks_any_predictor(user):
    assert user.page.timeline.scrubber.track.levels == []
    user.type(user.page.timeline.tolerance, 2)
    assert user.page.timeline.scrubber.track.chosen == run(load("iris"), Settings("coat", tolerance=2)).step
    assert len(user.page.timeline.scrubber.track.levels) == 3


def test_the_first_picture_does_not_wait_for_the_folds(user, table, monkeypatch):
    may_go, real = threading.Event(), Folds._check

    def held_up(folds):
        while not may_go.wait(0.005):
            checkpoint()
        return real(folds)

    monkeypatch.setattr(Folds, "_check", held_up)
    user.answer_with_path(open=table)
    user.key("Ctrl+O", settle=False)
    user.wait(
        lambda: user.scene and user.scene.run.dataset.name == "noisy.csv" and user.page.playback.last == 150
    )
    user.key("Right", settle=False)
    user.type(user.page.timeline.tolerance, 3, settle=False)
    user.wait(lambda: user.scene.step == 1)
    assert user.page.timeline.scrubber.track.chosen is None
    may_go.set()
    user.settle()
    assert user.page.timeline.scrubber.track.chosen == run(load(table), Settings("vote", tolerance=3)).step


def test_features_are_ranked_and_can_be_overruled(user, table, tmp_path):
    open_file(user, table)
    panel = user.page.settings.similarity
    bars, before = panel.bars, in_sight(panel.bars)
    assert panel.found.text().startswith("It chose: learnt") and len(before) == 4
    assert set(list(before)[:2]) == {"<i>beak</i>", "wing"} and float(list(before.values())[2]) < 0.6
    last, height = list(before)[-1], bars.height() - 5
    user.drag(bars, [QPointF(5, height), QPointF(bars.width() / 2, height)])
    assert list(in_sight(bars)) == list(before) and in_sight(bars)[last] == "0.50"
    assert user.scene.run.space.importance[bars.order[-1]] == 0.5
    QTest.mouseDClick(bars, LEFT, PLAIN, QPointF(5, height).toPoint())
    user.settle()
    assert in_sight(bars) == before and not panel.reset.isVisible()
    bars.setFocus()
    QTest.keyClick(bars, Qt.Key.Key_Down)
    user.key("Left")
    assert next(iter(in_sight(bars).values())) == "0.90" and user.page.playback.step == 0
    (tmp_path / "weights.csv").write_text("feature;weight\nWing;0\n")
    user.answer_with_path(open=tmp_path / "weights.csv")
    user.click(panel.load)
    user.click(panel.unfold)
    assert len(in_sight(bars)) == 14 and in_sight(bars)["wing"] == "ignored"
    user.click(panel.reset)
    assert in_sight(bars)["wing"] == before["wing"]


def test_stream_learns_a_similarity_too(user, table):
    open_file(user, table)
    user.key("Ctrl+2")
    panel = user.page.settings.similarity
    user.choose(panel.kind, "weights")
    assert set(list(in_sight(panel.bars))[:2]) == {"<i>beak</i>", "wing"}
    user.drag(panel.bars, [QPointF(50, 5), QPointF(0, 5)])
    assert user.page.streaming.replay.space.importance[panel.bars.order[0]] == 0


def test_compare_tells_whether_learning_and_compression_add_up(user, table, cli):
    status, out, _ = cli(
        "compare", table, "--protocol", "whole", "--splits", 2, "--table", "learning", "--jobs", 1, "--json"
    )
    rows = json.loads(out)["learning"]
    assert status == 0 and [(row["similarity"], row["cases"]) for row in rows] == [
        ("As given", "All"),
        ("As given", "Compressed"),
        ("Learnt", "All"),
        ("Learnt", "Compressed"),
    ]
    learnt = [run(load(table), Settings(similarity="auto", seed=seed)).evaluation() for seed in (0, 1)]
    assert rows[3]["after"] == pytest.approx(np.mean([each.after.mean() for each in learnt]))
    assert rows[0]["gain"] == 0 and rows[2]["kept"] == 1 > rows[3]["kept"]
    user.key("Ctrl+3")
    user.page.comparison.set(view="tables")
    user.page.comparison.redesign(predictors=("knn",), splits=2)
    user.choose(user.page.table, "learning")
    assert [cell_text(user.page.tables.table, place, "Cases") for place in (2, 3)] == ["All", "Compressed"]


def test_the_window_and_the_command_save_one_model_and_say_what_rows_are_for(user, table, cli, tmp_path):
    open_file(user, table)
    user.answer_with_path(save=tmp_path / "window.casemodel")
    user.menu("Model, to predict with elsewhere")
    status, out, err = cli(
        "compress",
        table,
        "--predictor",
        "vote",
        "--model",
        tmp_path / "m.casemodel",
        "--out",
        tmp_path / "kept.csv",
    )
    assert status == 0 and "Out of fold:" in out and "Most weight goes to" in out
    ours, theirs = load_model(tmp_path / "window.casemodel"), load_model(tmp_path / "m.casemodel")
    assert ours.ids.tolist() == kept_rows(user.page).tolist()
    assert np.array_equal(ours.predict_proba(table), theirs.predict_proba(table))
    user.answer_with_path(save=tmp_path / "rows.csv")
    user.key("Ctrl+E")
    assert "k = 16" in (said := user.window.banner.message.text()) and said in err


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_predict_writes_classes_probabilities_and_neighbours(cli, tmp_path, suffix):
    result, new = (
        run(load(birds(), target="species"), Settings("vote", stop=12)),
        birds(20, 1).drop(columns="species"),
    )
    result.save_model(model := tmp_path / "m.casemodel")
    new.to_csv(rows := tmp_path / "new.csv", index=False, sep=";", decimal=",")
    status, out, err = cli("predict", model, rows, "--out", answers := tmp_path / f"answers{suffix}")
    assert status == 0 and "12 cases that predict species" in out and "are missing, and are filled" in err
    written = load(answers, target="predicted species")
    assert written.y.tolist() == result.predict(new).tolist()
    sure = written.values[:, written.feature_names.index("probability")]
    np.testing.assert_allclose(sure, result.predict_proba(new).max(axis=1), atol=1e-4)
    assert dict(written.preview(0))["neighbour 1"].startswith(result.takeaway().neighbours(new)["name"][0])
    new.drop(columns="wing").to_csv(rows, index=False)
    for arguments, cause in (
        ((model, rows), "lacks columns that the model has: wing."),
        ((rows, rows), "not a CaseSculpt model."),
    ):
        status, out, err = cli("predict", *arguments, "--out", tmp_path / "none.csv")
        assert (
            (status, out) == (1, "")
            and err.splitlines()[-1].endswith(cause)
            and not (tmp_path / "none.csv").exists()
        )


def test_the_commands_take_weights_from_a_file(cli, tmp_path):
    (weights := tmp_path / "w.csv").write_text("name,weight\npetal width (cm),3\n")
    found = json.loads(cli("compress", "iris", "--weights", weights, "--tolerance", 1, "--json")[1])
    assert [row - 1 for row in found["kept_rows"]] == run(
        load("iris"), Settings(weights=(1, 1, 1, 3), tolerance=1)
    ).kept().tolist()
    found = json.loads(cli("stream", "iris", "--weights", weights, "--similarity", "weights", "--json")[1])
    assert (found["settings"]["weights"], found["similarity"]) == ([None, None, None, 3], "weights")


def test_data_that_is_handed_over_opens_with_the_vote_and_leaves_no_trace(user, tmp_path):
    save_workspace(Workspace(run(load(birds()), until=0).sources), path := tmp_path / "shown.casesculpt")
    user.window.start(str(path), handed_over=True)
    user.settle()
    assert user.page.settings.predictor.currentText() == "Weighted vote" and len(user.scene.kept) == 90
    assert not path.exists() and not user.window.bench.workspace_path


@pytest.fixture
def private_home(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))


def test_show_does_not_hang_a_jupyter_kernel(private_home):
    manager, client = start_new_kernel()

    def cell(code):
        shown = []
        reply = client.execute_interactive(
            code, timeout=120, output_hook=lambda message: shown.append(message["content"].get("data"))
        )
        assert reply["content"]["status"] == "ok", reply["content"].get("evalue")
        return next(filter(None, shown), {})

    try:
        cell(
            "import pandas as pd; from casesculpt import *; data = load('iris')\n"
            "frame = pd.DataFrame(data.X).assign(kind=data.y)"
        )
        assert (
            cell("window = show(frame, target='kind'); window")["text/plain"] == "<CaseSculpt window, open>"
        )
        assert "<table" in cell("result = run(load(frame), Settings('vote')); result")["text/html"]
        assert (
            cell(
                "second = show(result); import sys; (window.poll(), second.poll(), 'PySide6' in sys.modules)"
            )["text/plain"]
            == "(None, None, False)"
        )
    finally:
        client.execute_interactive(
            "for each in ('window', 'second'): each in dir() and globals()[each].kill()", timeout=30
        )
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_show_says_why_there_is_no_window(private_home, monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match=r"The window did not open\..*display"):
        show("iris")
