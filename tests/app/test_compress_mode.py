"""Compress mode, by real clicks and keys."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QScrollBar

from casesculpt import Edit, Settings, load, run
from casesculpt.loading import from_arrays
from casesculpt.words import signed
from casesculpt_app.widgets.theme import theme
from tests.app.driving import is_moving, kept_rows, marks, pause, pixels, row_centre, to_widget


def lonely_case(user):
    """The kept case that is easiest to hit on the map."""
    rows, xy = user.scene.frame.ranked[1:], user.scene.projection.xy
    apart = np.sort(np.linalg.norm(xy[rows, None] - xy[user.scene.run.train], axis=2), axis=1)[:, 1]
    return int(rows[apart.argmax()])


def test_it_opens_on_iris_with_coat_ready_to_play(user):
    page = user.page
    assert (page.picker.data.currentText(), page.settings.predictor.currentText()) == ("Iris", "CoAT")
    assert page.stage.headline.text() == "112 of 112 cases kept"
    assert "Map agrees with the model on" in page.stage.agreement.text()
    assert (marks(page, "kept"), marks(page, "next")) == (112, 1)
    assert page.inspector.title.text().endswith("next to go")
    row = lonely_case(user)
    at = to_widget(page.stage.map, user.scene.projection.xy[row]).toPoint()
    assert QColor(*pixels(page.stage.map)[at.y(), at.x()].tolist()) == theme().class_colour(
        user.scene.frame.y[row]
    )
    assert user.window.minimumSizeHint().width() <= 1280 and user.window.minimumSizeHint().height() <= 720


@pytest.mark.parametrize("predictor", ["knn", "coat", "ctcoat"])
def test_play_stops_at_the_star_and_then_goes_on_to_the_last(user, predictor):
    page = user.page
    user.choose(page.settings.predictor, predictor)
    page.playback.set_speed(60)
    user.click(page.timeline.buttons["play"], settle=False)
    user.wait(lambda: not page.playback.playing)
    user.settle()
    assert kept_rows(page).tolist() == run(load("iris"), Settings(predictor)).kept().tolist()
    user.click(page.timeline.buttons["play"], settle=False)
    user.wait(lambda: not page.playback.playing)
    user.settle()
    assert page.stage.headline.text() == "0 of 112 cases kept"
    assert page.stage.alert.text().startswith("No case is left of setosa, versicolor, virginica")
    assert (marks(page, "kept"), marks(page, "ghost")) == (0, 112)


def test_keys_and_the_scrubber_move_through_the_run(user):
    page, expected = user.page, run(load("iris"), Settings(predictor="coat"))
    user.key("Right")
    assert page.timeline.caption.text().startswith(
        f"Next to go: #{expected.train[expected.trace.order[1]] + 1} ("
    )
    assert page.stage.standing.text() == "step picked by hand"
    user.wait(lambda: not is_moving(page.stage.map))
    forward = pixels(page.stage.map)
    user.key("C")
    assert page.stage.headline.text().startswith(f"{len(expected.kept())} of 112 cases kept (")
    assert "stop rule chose" in page.stage.standing.text()
    user.key("N")
    assert user.scene.frame.step == expected.trace.next_change(expected.step)
    user.key("End")
    assert page.timeline.position.text() == "Step 112 of 112"
    scrubber = page.timeline.scrubber
    user.drag(scrubber, [QPointF(float(scrubber.x_of(step)), 40) for step in (60, 30, 2)])
    user.key("Left")
    user.wait(lambda: not is_moving(page.stage.map))
    assert np.array_equal(pixels(page.stage.map), forward)
    user.key("Space", settle=False)
    user.wait(lambda: user.scene.frame.step > 1)
    user.key("Home")
    assert not page.playback.playing and marks(page, "kept") == 112


def test_one_selection_is_shared_by_map_bars_and_table(user):
    page, row = user.page, lonely_case(user)
    user.click(page.drawer.tabs["Table"])
    user.click_map(page.stage.map, user.scene.projection.xy[row])
    table = page.drawer.pages["Table"].table
    assert page.inspector.title.text().startswith(f"#{row + 1} ·")
    worth, beside = user.scene.frame.competence[row] * user.scene.frame.unit, page.inspector.beside.table
    assert signed(worth) in page.inspector.facts.text()
    assert sorted(beside.cells(line)[0] for line in range(4)) == sorted(
        user.scene.run.dataset.table.row(row)[:4]
    )
    assert row in page.competence.list.shown_rows() and table.selectionModel().selectedRows()[0].row() == row
    assert page.inspector.history.track.curves[0].values[0] == round(worth, 4)

    other = next(each for each in page.competence.list.shown_rows() if each != row)
    user.click(page.competence.list, row_centre(page.competence.list, other))
    assert page.inspector.title.text().startswith(f"#{other + 1} ·") and marks(page, "selected") == 1

    place = table.rowAt(30)
    user.click(table.viewport(), QPointF(20, 30))
    assert page.inspector.title.text().startswith(f"#{place + 1} ·")
    user.key("Esc")
    assert page.inspector.title.text().endswith("next to go")


def test_an_empty_spot_shows_energies_and_pushes(user):
    page, (left, bottom, _, _) = user.page, user.scene.projection.bounds
    user.click_map(page.stage.map, (left - 0.3, bottom + 0.5))
    situation = user.scene.projection.cases_at(np.array([user.scene.focus.spot]))
    energies = dict(
        zip(user.scene.run.target.labels, user.scene.run.model(0).energies(situation)[0], strict=True)
    )
    assert page.inspector.title.text() == "This spot"
    assert {
        each.name: float(each.text.replace(",", "")) for each in page.inspector.supports.supports
    } == energies
    assert page.inspector.bars.shown_rows()


def test_zooming_and_panning_sharpen_the_regions_again(user):
    view, before = user.page.stage.map, user.scene.canvas.rect
    user.wheel(view.viewport(), 4)
    zoomed = user.scene.canvas.rect
    assert zoomed[2] < 0.6 * before[2] and user.scene.sharp and zoomed == view.visible_rect()
    user.drag(view.viewport(), [QPointF(300 + 20 * i, 150) for i in range(5)])
    assert user.scene.canvas.rect[0] < zoomed[0] and user.scene.sharp and not user.scene.focus.spot


def test_a_change_in_mid_run_never_shows_the_old_result(user):
    page, shown = user.page, []
    page.viewing.scene_changed.connect(
        lambda: user.scene and shown.append(user.scene.run.settings == page.compression.settings)
    )
    user.choose(page.settings.predictor, "logistic", settle=False)
    user.wait(lambda: user.scene is not None)
    assert page.playback.growing and page.timeline.position.text().endswith("…")
    user.key("Space", settle=False)
    user.wait(lambda: user.scene.frame.step > 0)
    user.choose(page.settings.predictor, "knn", settle=False)
    user.type(page.settings.k, 3)
    user.key("C")
    assert all(shown)
    assert kept_rows(page).tolist() == run(load("iris"), Settings(k=3)).kept().tolist()


def test_long_work_can_be_cancelled_and_carried_on(user):
    page, activity = user.page, user.window.activity
    user.choose(page.settings.predictor, "forest", settle=False)
    user.wait(lambda: activity.cancel_button.isVisible() and user.scene)
    user.click(activity.cancel_button)
    steps = page.playback.last
    assert "Stopped" in user.window.banner.message.text() and steps < 70
    user.click(user.window.banner.buttons["Carry on"], settle=False)
    user.wait(lambda: page.playback.last > steps)


def test_the_rare_settings_reach_the_run(user):
    page, box = user.page, user.page.settings
    user.click(box.more.toggle)
    user.choose(box.recipe, "paper")
    user.choose(box.scaling, "range")
    user.choose(box.distance, "manhattan")
    user.type(box.seed, 5)
    user.type(box.margin, "0.50")
    user.click(box.similarity.unfold)
    user.drag(box.similarity.bars, [QPointF(60, 8), QPointF(0, 8)])
    user.choose(box.stop, "size")
    user.type(box.target_size, 20)
    user.key("C")
    wanted = Settings(
        "coat",
        recipe="paper",
        scaling="range",
        distance="manhattan",
        seed=5,
        margin=0.5,
        stop=20,
        weights=(0, None, None, None),
    )
    assert kept_rows(page).tolist() == run(load("iris"), wanted).kept().tolist()
    user.type(box.test_share, 0)
    assert page.stage.result.text() == "no test rows, so accuracy is unchecked"
    user.click(box.learn)
    assert "exact" in page.stage.agreement.text() and "2D view only" in box.notes.text()


@pytest.mark.parametrize("kind", ["lda", "features", "tsne"])
def test_each_view_keeps_the_run_and_the_step(user, kind):
    user.key("C")
    before = user.scene
    user.choose(user.page.settings.view.kind, kind)
    assert user.scene.projection.view.kind == kind and user.scene.run is before.run
    assert user.scene.frame.step == before.frame.step


def test_generated_sets_have_controls_and_a_limit_offers_a_way_out(user):
    page, banner = user.page, user.window.banner
    user.choose(page.picker.data, "moons")
    user.type(page.picker.controls["size"], 240)
    assert page.stage.headline.text() == "180 of 180 cases kept"
    user.choose(page.settings.predictor, "ap")
    assert "at most 150 cases" in banner.message.text() and page.stage.map.veiled
    user.click(banner.buttons["Use a sample of 150"], settle=False)
    user.choose(page.settings.predictor, "knn")
    assert page.stage.headline.text() == "150 of 150 cases kept" and not banner.isVisible()


def test_edits_go_on_from_there_and_undo_restores_the_first_run(user):
    page, buttons, row = user.page, user.page.inspector.what_if.buttons, lonely_case(user)
    first = user.scene.run.trace.order.tolist()
    user.click_map(page.stage.map, user.scene.projection.xy[row])
    user.click(buttons["delete"])
    assert page.timeline.caption.text() == f"You deleted #{row + 1} by hand."
    assert [curve.name for curve in page.timeline.scrubber.track.curves][1] == "before your edit"
    user.click(buttons["restore"])
    assert page.inspector.title.text().endswith("pinned")
    page.inspector.what_if.classes_menu.aboutToShow.emit()
    page.inspector.what_if.classes_menu.actions()[1].trigger()
    user.settle()
    assert "versicolor" in page.inspector.title.text()

    left, bottom, width, height = user.scene.projection.bounds
    loop = [
        (left + width * x, bottom + height * y)
        for x, y in ((0.01, 0.02), (0.25, 0.02), (0.25, 0.98), (0.01, 0.98))
    ]
    user.drag_map(page.stage.map, loop, Qt.KeyboardModifier.ShiftModifier)
    group, xy = user.scene.focus.rows, user.scene.projection.xy
    assert group == {each for each in user.scene.run.train if xy[each, 0] < left + width / 4}
    user.key("P")
    user.key("End")
    assert set(kept_rows(page)) == group | {row}
    edited = user.scene.run.trace.order.tolist()

    for _ in range(4):
        user.key("Ctrl+Z")
    assert user.scene.run.trace.order.tolist() == first and not page.mode.has_unsaved_edits
    for _ in range(4):
        user.menu("Redo")
    assert user.scene.run.trace.order.tolist() == edited


def test_a_late_edit_does_not_hold_back_a_run_with_other_settings(user):
    user.key("C")
    user.key("Left")
    user.key("P")
    pinned = user.scene.focus.row
    user.choose(user.page.settings.predictor, "knn")
    user.key("C")
    assert kept_rows(user.page).tolist() == run(load("iris"), edits=[Edit("pin", [pinned])]).kept().tolist()


def test_a_crowd_is_thinned_and_the_key_says_so(user):
    page = user.page
    user.choose(page.settings.predictor, "knn")
    labels = np.random.default_rng(0).integers(2, size=8000)
    user.window.bench.library.take(lambda: from_arrays(np.random.default_rng(1).random((8000, 2)), labels))
    user.settle()
    assert "wrong (1 in 2 shown)" in [entry.name for entry in page.stage.key.entries]
    assert marks(page, "wrong") == pytest.approx(
        user.scene.frame.wrong[user.scene.run.train].sum() / 2, rel=0.1
    )


def test_presenting_hides_the_settings_and_obeys_a_clicker(user):
    page, small = user.page, user.page.stage.headline.font().pixelSize()
    user.key("F5")
    assert user.window.isFullScreen() and not page.sidebar.isVisible()
    assert page.stage.headline.font().pixelSize() > 1.15 * small and page.timeline.caption.isVisible()
    for key in ("PgDown", "PgDown", "PgUp"):
        user.key(key)
    assert user.scene.frame.step == 1
    user.key("Esc")
    assert not user.window.isFullScreen() and page.sidebar.isVisible()
    light = pixels(page.stage.map).mean()
    user.menu("Dark")
    pause(0.15)
    assert pixels(page.stage.map).mean() < 90 < 200 < light


def test_space_plays_from_a_number_box_and_presses_a_focused_button(user):
    page = user.page
    user.choose(page.settings.predictor, "knn")
    user.click(page.settings.k)
    user.key("Space", settle=False)
    assert page.playback.playing and page.settings.k.text() == "7"
    user.key("Space")
    page.settings.more.toggle.setFocus(Qt.FocusReason.TabFocusReason)
    user.key("Space")
    user.wait(page.settings.recipe.isVisible)
    assert not page.playback.playing


def test_the_inspector_has_one_scroll_bar_and_pages_its_influences(user):
    inspector = user.page.inspector
    user.window.resize(1280, 640)
    user.settle()
    every, first = inspector.bars.bars.rows.tolist(), inspector.bars.shown_rows()
    assert first == every[:5] and not inspector.pager.back.isEnabled()
    scrollers = [each for each in inspector.findChildren(QScrollBar) if each.isVisible()]
    assert scrollers == [inspector.body.verticalScrollBar()]
    user.click(inspector.pager.on)
    assert inspector.bars.shown_rows() == every[5:10]
    user.key("Right")
    assert inspector.bars.shown_rows() == inspector.bars.bars.rows[:5].tolist()


def test_a_title_with_long_names_keeps_the_end_of_the_identifier_and_the_fate(user):
    title = user.page.inspector.title
    title.setFixedWidth(
        title.fontMetrics().horizontalAdvance("sample-0119 · Barolo riserva · goes at step 1,234")
    )
    title.setText(f"{'sample-' * 9}0119 · {'Barolo riserva ' * 9} · goes at step 1,234")
    shown = title.shortened(title.fontMetrics())
    assert "119" in shown and "Barolo" in shown and shown.endswith("goes at step 1,234")
    assert title.fontMetrics().horizontalAdvance(shown) <= title.width() + 2
