import json
import re

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from casesculpt import StreamSettings, load, replay
from casesculpt.scenes.shapes import Lines, Marks
from casesculpt.space.views import View
from casesculpt.stream.registry import METHODS
from casesculpt_app.figures.stills import Still
from casesculpt_app.widgets.side_by_side import SideBySideTable
from casesculpt_app.widgets.theme import theme
from tests.app.driving import kept_rows, pause, pixels


@pytest.fixture
def page(user):
    user.click(user.window.tabs, user.window.tabs.tabRect(1).center())
    return user.page


def open_flat(user, source, **controls):
    """In the PCA view, so that no test waits for t-SNE."""
    user.window.bench.library.open(str(source), **controls)
    user.wait(lambda: not user.window.bench.library.worker.busy)
    user.page.streaming.viewing.set_view(View("pca"))
    user.settle()


def places(page, rows):
    return page.viewing.projection.xy[rows]


def kept_on_map(page):
    layers = page.stage.map.layers
    return next(each.xy for each in layers if isinstance(each, Marks) and each.style == "kept")


def toggle_rival(user, name):
    menu = user.page.rivals.choices
    menu.popup(user.window.pos())
    action = next(action for action in menu.actions() if action.data() == name)
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())
    user.settle()


def test_it_opens_on_sieves_at_work_and_the_keys_move_through_the_stream(user, page):
    frame, engine = page.viewing.scene.frame, replay(load("iris"), StreamSettings(capacity=10))
    assert {lane.accepted for lane in frame.lanes} == {True, False}
    assert page.timeline.caption.text() == engine.frame(frame.step).sentence
    assert page.lanes.title.text() == f"5 of {len(frame.lanes)} sieves"
    assert np.array_equal(kept_on_map(page), places(page, frame.leader.members))
    link = next(layer for layer in page.stage.map.layers if isinstance(layer, Lines))
    assert np.array_equal([link.start, *link.ends], places(page, [frame.arriving, frame.retrieved]))
    assert "agrees" in page.stage.agreement.text()

    lanes = pixels(page.lanes)
    user.key("Right")
    assert page.viewing.scene.frame.step == frame.step + 1
    assert (pixels(page.lanes) != lanes).any()
    user.key("Left")
    user.key("N")
    assert page.viewing.scene.frame.step == min(step for step in engine.acceptances() if step > frame.step)
    user.key("End")
    assert kept_rows(page).tolist() == sorted(engine.kept)
    assert page.charts.values("competence")["Sieve-Streaming"] == engine.trace.summary()["competence"]
    user.click(page.timeline.scrubber, QPointF(float(page.timeline.scrubber.x_of(60)), 30))
    assert page.viewing.scene.frame.step == page.charts.step == 60
    user.key("Home")
    assert page.stage.headline.text() == "0 kept of 0 seen"
    user.key("Space")
    user.wait(lambda: page.viewing.scene.frame.step >= 2)
    user.key("Space")
    assert not page.playback.playing


def test_clicking_a_lane_shows_that_sieve_and_clicking_a_case_shows_its_row(user, page):
    user.click(page.lanes.every, QPointF(8, 8))
    sieves, lane = page.lanes.sieves, page.viewing.scene.frame.lanes[-3]
    user.click(sieves, sieves.centre_of(lane.id))
    assert np.array_equal(kept_on_map(page), places(page, lane.members))
    assert page.lanes.standing.text().startswith(f"Sieve v = {lane.guess:.3g}")
    assert page.lanes.verdict.text().endswith("refused.")
    user.click(sieves, sieves.centre_of(lane.id))
    assert page.viewing.scene.frame.shown is page.viewing.scene.frame.leader

    case, step = int(page.viewing.scene.frame.members[2]), page.viewing.scene.frame.step
    user.click_map(page.stage.map, places(page, case))
    assert page.case.isVisible()
    assert sorted(page.case.cells.table.cells(line)[0] for line in range(4)) == sorted(
        load("iris").table.row(case)[:4]
    )
    assert f"step {page.streaming.replay.arrival(case)}." in page.case.story.text()
    assert f"in {len(page.streaming.replay.holders(case, step))} of" in page.case.story.text()
    user.click(page.case.go)
    assert page.viewing.scene.frame.arriving == case
    user.click(page.case.close_button)
    assert page.charts.isVisible()


def test_with_no_row_held_out_it_keeps_what_the_command_keeps(user, page, cli):
    user.click(page.settings.more.toggle)
    assert page.settings.held_out.text() == "Auto"
    user.type(page.settings.held_out, 0)
    user.key("End")
    assert page.stage.headline.text().endswith("of 150 seen")
    for option in ("--use-classes", "--no-use-classes"):
        printed = json.loads(cli("stream", "iris", "--capacity", 10, option, "--json")[1])
        assert (kept_rows(page) + 1).tolist() == printed["kept_rows"]
        user.click(page.settings.use_classes, QPointF(8, 8))


def test_the_controls_reach_the_engine_and_old_results_leave_at_once(user, page):
    controls = page.settings
    user.type(controls.capacity, 6, settle=False)
    assert page.viewing.scene is None or page.streaming.replay.settings.capacity == 6
    user.click(controls.more.toggle)
    for box, value in (
        (controls.epsilon, 0.3), (controls.seed, 4), (controls.initial, 20), (controls.evaluation, 15),
        (controls.length, 90),
    ):  # fmt: skip
        user.type(box, value, settle=False)
    user.choose(controls.order, "class")
    toggle_rival(user, "swap")
    toggle_rival(user, "cnn-fp")
    assert page.streaming.replay.settings == StreamSettings(
        "sieve", ("swap", "rc-fp"), 6, 0.3, initial=20, evaluation=15, length=90, seed=4, order="class"
    )
    assert page.viewing.scene.frame.step == 90
    assert list(page.charts.values("size")) == ["Sieve-Streaming", "Swap", "RC-FP", "Offline greedy"]
    assert page.stage.alert.isVisible()
    assert "initial cases hold one class" in page.stage.alert.text()

    user.choose(controls.method, "cnn-fp")
    assert page.lanes.slots.isVisible()
    user.click(page.lanes.slots, QPointF(*page.lanes.slots.places()[0][1]))
    assert page.streaming.viewing.case == page.viewing.scene.frame.members[1]


def test_any_number_of_lanes_stays_in_reach_and_a_refusal_offers_a_way_out(user, page):
    sieves = page.lanes.sieves
    user.click(page.lanes.every, QPointF(8, 8))
    user.type(page.settings.capacity, 50)
    assert len(sieves.rows) >= 48
    assert sieves.pitch > 6
    user.key("End")
    alike = [lane for lane, is_sliver in zip(sieves.rows, sieves.slivers, strict=True) if is_sliver]
    assert alike and all(lane.full for lane in alike) and sieves.pitch > sieves.height() / len(sieves.rows)
    user.click(sieves, sieves.centre_of(alike[-1].id))
    assert (
        page.viewing.scene.frame.shown.id == alike[-1].id
        and not sieves.slivers[sieves.rows.index(page.viewing.scene.frame.shown)]
    )
    user.key("Esc")
    assert sieves.visibleRegion().boundingRect() == sieves.rect()
    user.type(page.settings.epsilon, 0.01)
    user.wait(
        lambda: sieves.visibleRegion().contains(
            sieves.centre_of(page.viewing.scene.frame.leader.id).toPoint()
        ),
        5,
    )
    assert len(sieves.rows) > 400

    user.type(page.settings.capacity, 3000)
    assert "footprint" in user.window.banner.message.text()
    assert page.stage.map.veiled
    user.click(user.window.banner.buttons["Run without rivals"])
    assert "shorter than the capacity" in page.stage.alert.text()
    user.type(page.settings.capacity, 1)
    assert len(page.viewing.scene.frame.members) == 1


def test_swap_follows_drift_and_the_sieves_do_not(user, page):
    user.choose(page.picker.data, "drift")
    user.key("End")
    competence = page.charts.values("competence")
    assert competence["Swap"] > 0.8 > 0.5 > competence["Sieve-Streaming"]


def test_the_papers_experiment_is_a_matter_of_setting_the_length(user, page, shared):
    open_flat(user, shared / "travel.csv")
    assert page.picker.target.currentText() == "No class"
    for length in (100, 200, 500, 1000):
        user.type(page.settings.length, length)
        assert page.viewing.scene.frame.step == length
        assert page.streaming.replay.settings == StreamSettings(length=length)
        assert all(0.2 < value < 0.6 for value in page.charts.values("competence").values())


def test_identical_rows_get_a_message_and_one_row_is_kept(user, page, tmp_path):
    for rows in (40, 1):
        (tmp_path / f"{rows}.csv").write_text("a,b,c\n" + "1.5,2,x\n" * rows)
    user.window.files.open(str(tmp_path / "40.csv"))
    user.settle()
    assert "40 rows of 40.csv are all identical" in user.window.banner.message.text()
    assert page.streaming.replay.dataset.name == "Iris"
    user.window.files.open(str(tmp_path / "1.csv"))
    user.settle()
    assert page.stage.headline.text() == "1 kept of 1 seen"


@pytest.mark.parametrize("classes", [0, 70])
def test_the_arriving_case_is_given_its_own_class_or_none(user, page, tmp_path, classes):
    kinds = [f",kind {row % classes:02}" if classes else "" for row in range(210)]
    lines = [f"{row * 0.37 % 5:.2f},{row * 0.71 % 3:.2f}{kind}" for row, kind in enumerate(kinds)]
    (path := tmp_path / "rows.csv").write_text("\n".join(["x,y,class" if classes else "x,y", *lines]))
    user.drop(path)
    row = next(row for row in page.streaming.replay.ids.tolist() if row % 70 > 63)
    page.playback.go_to(page.streaming.replay.arrival(row))
    user.settle()
    table = next(each for each in page.findChildren(SideBySideTable) if each.isVisible())
    named = user.hover(table, table.box(0, -1).center())
    assert f"#{row + 1}" in named and re.findall(r"kind \d+", named) == re.findall(r"kind \d+", kinds[row])


def test_a_workspace_reopens_to_the_same_frame(user, page, tmp_path):
    open_flat(user, "holidays", size=200)
    page.streaming.set(capacity=8, seed=3, rivals=("swap",))
    user.settle()
    user.click(page.lanes.cascade, page.lanes.cascade.band(0).center())
    user.click_map(page.stage.map, places(page, page.viewing.scene.frame.members[0]))
    user.key("Right")
    saved, caption, drawn = (
        json.dumps(page.mode.remembered()),
        page.timeline.caption.text(),
        kept_on_map(page),
    )
    user.window.files.save_to(str(tmp_path / "w.casesculpt"))
    user.settle()
    page.streaming.set(capacity=5)
    user.choose(page.picker.data, "iris")
    user.window.bench.set_mode("compress")
    user.window.files.open(str(tmp_path / "w.casesculpt"))
    user.settle()
    assert user.page is page
    assert (json.dumps(page.mode.remembered()), page.timeline.caption.text()) == (saved, caption)
    assert np.allclose(kept_on_map(page), drawn)
    assert page.case.isVisible()


def test_it_computes_only_in_sight_and_its_figures_hold_their_text(user, page, tmp_path):
    user.window.bench.set_mode("compress")
    user.choose(user.page.picker.data, "moons")
    pause(0.1)
    assert page.streaming.replay is None
    user.window.bench.set_mode("stream")
    user.settle()
    assert page.streaming.replay.dataset.name == "Moons"
    for title, words in (("Map and lanes", "nearest kept"), ("Charts", "Offline greedy")):
        Still.of(page.figures()[title]).writer(tmp_path / "figure.svg", 1)()
        assert words in (tmp_path / "figure.svg").read_text()


def test_methods_differ_by_letter_and_borrow_no_class_colour(user, page):
    page.streaming.set(rivals=tuple(METHODS)[1:])
    user.settle()
    *methods, _ = page.charts.entrants
    assert (
        len({each.code for each in methods}) == len({tuple(each.dashes) for each in methods}) == len(METHODS)
    )
    shown = pixels(page.charts).reshape(-1, 3)
    for colour in theme().classes:
        assert (shown == QColor(colour).getRgb()[:3]).all(axis=1).sum() < 20
