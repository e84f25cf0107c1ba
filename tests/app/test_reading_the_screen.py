"""What helps a newcomer to read the window, by real clicks and keys."""

import threading

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMovie
from PySide6.QtTest import QTest

from casesculpt import KNN, View
from casesculpt.loading import from_arrays
from casesculpt.maps import opening
from casesculpt.scenes.shapes import Marks
from casesculpt_app import engine
from casesculpt_app.figures.stills import Still
from casesculpt_app.modes.stream.charts import entrants_of
from casesculpt_app.shell.import_view import ImportView
from casesculpt_app.shell.trailer import Trailer
from casesculpt_app.shell.window import Window
from casesculpt_app.state.playback import TELLING
from casesculpt_app.widgets import preferences
from casesculpt_app.widgets.theme import appearance, theme
from tests.app.driving import User, kept_rows, marks, open_file, pause, pixels, to_widget


def hurry(playback):
    playback.beats = dict.fromkeys(playback.beats, 0.05)


def test_the_first_play_tells_a_step_then_totals_up_and_ends_on_before_and_after(user, tmp_path):
    page, guide, seen = user.page, user.page.guide, []
    preferences.store().remove("welcomed")
    guide.welcome()
    hurry(page.playback)
    page.playback.speed = 8
    page.viewing.scene_changed.connect(
        lambda: seen.append((user.scene.wish.beat, page.timeline.caption.text()))
    )
    assert "Fewer cases are quicker" in guide.text.text()
    user.click(guide.first["play"], settle=False)
    user.wait(lambda: not page.playback.playing)
    user.settle()
    said = dict(seen)
    assert [beat for beat in said if beat] == ["pick", "weigh", "gone", "rush"]
    assert said["rush"].startswith("Deleted so far") and "is deleted" in said["gone"]

    kept = len(user.scene.run.kept())
    assert guide.text.text().startswith(f"★ Done: {kept} of the 112") and preferences.store().contains(
        "welcomed"
    )
    before, after = page.stage.before, page.stage.map
    assert before.isVisible() and (before.heading, after.heading) == (
        "Before: 112 cases",
        f"After: {kept} cases",
    )
    assert sum(len(each.xy) for each in before.layers if getattr(each, "style", "") == "kept") == 112
    assert before.visible_rect() == pytest.approx(after.visible_rect(), rel=0.05)
    user.answer_with_path(save=tmp_path / "kept.csv")
    user.click(guide.next["save"])
    assert len(pd.read_csv(tmp_path / "kept.csv")) == kept
    user.click(guide.next["kept"])
    assert not guide.isVisible() and page.staging.pane is page.drawer and page.drawer.current == "Gallery"
    assert page.inspector.group.words.text().startswith(f"{kept} kept cases: ") and not marks(page, "next")


def test_only_a_newcomer_is_welcomed_and_the_welcome_offers_a_lesson(user):
    assert not user.page.guide.isVisible()
    preferences.store().remove("welcomed")
    window = Window()
    assert window.compress.guide.is_welcoming
    window.close()
    window.deleteLater()
    user.page.guide.welcome()
    user.click(user.page.guide.first["lesson"])
    assert user.window.lessons.title.text().startswith("Why delete") and not user.page.guide.isVisible()


def test_the_very_first_start_plays_a_recording_until_there_is_a_map(user, monkeypatch):
    ready, run = threading.Event(), engine.run
    monkeypatch.setattr(engine, "run", lambda *a, **k: ready.wait(60) and run(*a, **k), raising=False)
    monkeypatch.setattr(engine, "warm_up", lambda: None, raising=False)
    for is_first in (True, False):
        window = Window()
        window.show()
        window.start()
        newcomer, trailer = User(window), window.findChild(Trailer)
        assert bool(trailer) == is_first
        if trailer:
            newcomer.wait(lambda shown=trailer.picture: shown.film.currentFrameNumber() > 0)
            assert len(np.unique(pixels(trailer.picture))) > 50
            newcomer.click(trailer.button, settle=False)
            assert trailer.picture.film.state() == QMovie.MovieState.Paused
            ready.set()
        newcomer.settle()
        assert newcomer.scene and not any(each.isVisible() for each in window.findChildren(Trailer))
        window.close()
        window.deleteLater()


def test_playing_many_steps_a_frame_ends_with_every_view_on_one_step(user):
    playback, page = user.page.playback, user.page
    user.page.compression.set(predictor="knn")
    user.window.bench.library.open("blobs", size=900)
    user.settle()
    user.choose(page.timeline.speed, 8.0)
    user.click(page.timeline.buttons["play"], settle=False)
    assert playback.is_racing
    user.wait(lambda: not playback.playing)
    user.settle()
    assert user.scene.step == page.timeline.scrubber.step == playback.chosen and user.scene.sharp
    assert len(page.competence.list.bars) == len(user.scene.kept)


def test_at_the_slow_speed_the_bars_re_rank_only_after_the_case_has_gone(user):
    page, seen = user.page, {}
    first, second = user.scene.run.train[user.scene.run.trace.order[:2]].tolist()
    hurry(page.playback)
    user.choose(page.timeline.speed, TELLING)

    def look():
        bars = page.competence.list
        seen[user.scene.step, user.scene.wish.beat] = (
            bars.shown_rows()[0],
            bars.gone,
            page.inspector.title.text().split()[0],
        )

    page.viewing.scene_changed.connect(look)
    user.click(page.timeline.buttons["play"], settle=False)
    user.wait(lambda: (1, "weigh") in seen)
    user.key("Space")
    assert seen[0, "pick"] == seen[0, "weigh"] == (first, None, f"#{first + 1}")
    assert seen[1, "gone"] == (first, first, f"#{first + 1}") and seen[1, "pick"] == (
        second,
        None,
        f"#{second + 1}",
    )
    assert user.scene.wish.beat == ""


def test_play_comes_back_to_a_star_that_is_chosen_late(user):
    playback = user.page.playback
    playback.chosen, playback.awaits_choice = None, True
    playback.set_speed(60)
    user.key("Space", settle=False)
    user.wait(lambda: playback.step == playback.last)
    assert playback.playing
    user.page.compression.grown.emit()
    user.wait(lambda: not playback.playing)
    user.settle()
    assert user.scene.step == user.scene.run.step and user.page.guide.isVisible()


def test_the_inspector_shows_neighbours_stand_ins_voters_and_the_working(user, fruit):
    open_file(user, fruit)
    inspector, gone = user.page.inspector, user.scene.focus.row
    beside = inspector.beside
    assert beside.table.rows[0] == gone and beside.lines == 4
    user.click(inspector.question, inspector.question.tabRect(1).center())
    assert inspector.supports_title.text() == "Votes" and len(inspector.bars.bars) == 16
    user.click(inspector.question, inspector.question.tabRect(2).center())
    assert inspector.working.texts[4].isVisible() and not beside.isVisible()
    assert [title.text().split()[1].rstrip(":") for title in inspector.working.titles] == [
        "Votes",
        "Gap",
        "Loss",
        "Influence",
        "Competence",
    ]
    user.click(inspector.question, inspector.question.tabRect(0).center())
    user.click_map(user.page.stage.map, user.scene.projection.xy[gone])
    user.key("C")
    assert "went at step 1" in inspector.title.text() and set(beside.table.rows[1:]) <= set(
        kept_rows(user.page)
    )
    neighbour = beside.table.rows[1]
    user.click(beside, beside.box(1, -1).center())
    assert user.scene.focus.rows == {neighbour}


def test_the_gallery_has_every_kept_case_under_its_class(user):
    page = user.page
    user.key("C")
    user.click(page.drawer.tabs["Gallery"])
    cards = page.drawer.pages["Gallery"].cards
    boxes = cards.boxes(QRectF(cards.rect()))
    assert sorted(boxes) == kept_rows(page).tolist()
    assert [user.scene.frame.y[row] for row in boxes] == sorted(user.scene.frame.y[kept_rows(page)])
    row, box = next(iter(boxes.items()))
    user.click(cards, box.center())
    assert user.scene.focus.rows == {row}
    user.click(page.drawer.tabs["Kept"])
    profile = page.drawer.pages["Kept"]
    user.choose(profile.extra, 0)
    assert sum(profile.view.contrasts.profile.sizes) == 37


def test_a_lassoed_group_stands_out_and_is_profiled(user):
    page, (left, bottom, width, height) = user.page, user.scene.projection.bounds
    corners = [
        (left + width * x, bottom + height * y)
        for x, y in ((0.01, 0.02), (0.25, 0.02), (0.25, 0.98), (0.01, 0.98))
    ]
    user.drag_map(page.stage.map, corners, Qt.KeyboardModifier.ShiftModifier)
    in_full = [
        each
        for each in page.stage.map.layers
        if isinstance(each, Marks) and each.style == "kept" and each.opacity == 1
    ]
    assert [len(each.xy) for each in in_full] == [37] and not marks(page, "selected")
    words = page.inspector.group.words.text()
    assert (
        words.startswith("37 selected cases: 37 of setosa (mostly petal")
        and "petal length (cm) is lower" in words
    )


def test_the_map_takes_its_colours_from_any_column(user):
    page = user.page
    user.choose(page.settings.colours, "sepal width (cm)")
    assert page.stage.classes.entries[0].name == "sepal width (cm):"
    rows = user.scene.kept
    widest = rows[user.scene.run.dataset.values[rows, 1].argmax()]
    at = to_widget(page.stage.map, user.scene.projection.xy[widest]).toPoint()
    assert QColor(*pixels(page.stage.map)[at.y(), at.x()].tolist()) == QColor(theme().shades[-1])
    user.choose(page.picker.data, "wine")
    assert page.settings.colours.currentText() == "Class"


@pytest.mark.parametrize("name", ["competence", "inspector", "drawer", "timeline"])
def test_any_chart_takes_the_stage_and_gives_it_back(user, name):
    page = user.page
    pane, room = getattr(page, name), page.stage.size()
    user.click(page.staging.buttons[pane])
    assert not page.stage.isVisible() and pane.width() >= room.width() and pane.height() >= room.height()
    user.key("Right")
    assert user.scene.step == 1 and pane.isAncestorOf(next(iter(user.window.pages.views().values())))
    user.key("Esc")
    page.mode.set_panels("")
    user.settle()
    assert page.stage.isVisible() and abs(page.stage.height() - room.height()) < 10


def test_a_large_window_gets_used(user):
    page = user.page
    small = (
        [each.height() for each in (page.stage.map, page.timeline.scrubber, page.inspector)],
        page.inspector.width(),
    )
    assert small[0][1] > 100
    user.window.resize(1920, 1080)
    user.wait(lambda: appearance().scale > 1)
    user.settle()
    parts = page.stage.map, page.timeline.scrubber, page.inspector
    assert all(each.height() > 1.35 * was for each, was in zip(parts, small[0], strict=True))
    assert page.inspector.width() > 1.35 * small[1]


def test_the_map_faces_the_same_way_after_a_new_split(user):
    page = user.page
    user.window.bench.library.take(
        lambda: from_arrays(
            *[
                (
                    X := np.random.default_rng(0).normal(size=(90, 1)) * [1, -1, 0]
                    + np.random.default_rng(1).normal(size=(90, 3)) / 3
                ),
                X[:, 0] > 0,
            ]
        )
    )
    user.settle()
    page.viewing.set_view(View("pca"))
    user.click(page.settings.more.toggle)
    for seed in range(1, 6):
        before = user.scene.projection.xy
        user.type(page.settings.seed, seed)
        assert ((before * user.scene.projection.xy).sum(axis=0) > 0).all()


def test_a_better_view_is_only_offered_once_the_user_has_begun(user, monkeypatch):
    page, better, waiting = user.page, opening._better, [True]

    def slowly(subject, current, kind, margin):
        while kind == "tsne" and waiting:
            pause(0.01)
        return better(subject, current, kind, margin)

    monkeypatch.setattr(opening, "_better", slowly)
    user.choose(page.settings.predictor, "knn")
    user.choose(page.picker.data, "digits", settle=False)
    user.wait(lambda: user.scene and len(user.scene.kept) > 1000 and page.playback.last)
    user.key("Right", settle=False)
    waiting.clear()
    user.settle()
    assert user.scene.projection.view.kind != "tsne"
    user.click(user.window.banner.buttons["Use it"])
    assert user.scene.projection.view.kind == "tsne"


def test_the_columns_view_changes_many_columns_at_once(user):
    user.menu("Columns")
    view = user.window.findChildren(ImportView)[-1]
    user.wait(lambda: not view.worker.busy)
    QTest.keyClicks(view.search, "SEPAL")
    assert view.picked.text() == "2 columns selected"
    user.choose(view.for_all["role"], "ignored")
    user.wait(lambda: not view.worker.busy)
    user.click(view.use)
    assert user.scene.run.dataset.feature_names == ["petal length (cm)", "petal width (cm)"]


def test_a_set_with_no_class_offers_its_class_column_in_compress(user):
    user.window.bench.set_mode("stream")
    user.choose(user.page.picker.data, "holidays")
    user.window.bench.set_mode("compress")
    user.settle()
    data = user.window.bench.library.dataset
    user.choose(user.page.picker.target, next(each.name for each in data.columns if each.kind == "category"))
    assert user.page.stage.headline.text().endswith("cases kept")


def test_a_case_falls_through_a_few_sieves_beside_the_one_retrieved(user):
    user.window.bench.set_mode("stream")
    user.settle()
    page = user.page
    cascade = page.lanes.cascade
    heights = []
    page.viewing.scene_changed.connect(lambda: heights.append(cascade.fallen_to))
    user.key("Right")
    frame, early = page.viewing.scene.frame, heights[0]
    user.wait(lambda: cascade.fallen_to > cascade.band(4).bottom())
    assert early < cascade.band(4).bottom() and frame.leader in cascade.rows
    assert page.lanes.beside.table.rows == [frame.arriving, frame.retrieved]
    shown = {tuple(each) for each in pixels(cascade).reshape(-1, 3).tolist()}
    assert {theme().class_colour(code).getRgb()[:3] for code in range(3)} <= shown
    user.key("N")
    assert any(lane.accepted for lane in cascade.rows)
    user.key("Left")
    frame = page.viewing.scene.frame
    user.click(cascade, cascade.band(0).center())
    assert page.viewing.scene.frame.shown is page.viewing.scene.sieves.few_lanes()[0]
    user.click(page.lanes.every, QPointF(8, 8))
    assert len(page.lanes.sieves.rows) == len(frame.lanes) and not cascade.isVisible()
    assert "yet guesses pass it" in page.lanes.about.text()
    replay, kept = page.streaming.replay, page.viewing.scene.kept
    X, y, held = replay.X, replay.target.y, replay.arrivals.held_out
    right = KNN(1, replay.space.distance).fit(X[kept], y[kept]).predict(X[held]) == y[held]
    assert f"right class for {right.sum()} of {len(held)} " in page.goal.text()

    def pens():
        return {each.trace.label: each.pen() for each in entrants_of(page.streaming.replay)}

    before = pens()
    page.streaming.set(method="cnn-fp", rivals=("sieve", "rc-fp"))
    user.settle()
    assert (
        pens() == before
        and [*page.timeline.scrubber.track.curves[0].dashes] == before["CNN-FP"].dashPattern()
    )


def test_a_figure_has_no_controls_and_no_cut_column(user, tmp_path):
    page, path = user.page, tmp_path / "figure.svg"
    Still.of(page.inspector).writer(path, 1)()
    assert "next to go" in path.read_text("utf-8") and "Working" not in path.read_text("utf-8")
    assert page.inspector.question.isVisible()
    user.click(page.drawer.tabs["Table"])
    rows = page.drawer.pages["Table"]
    image = Still.of(rows).image(1)
    edge = np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1)[:, -24:]
    assert rows.table.horizontalScrollBar().maximum() > 0 and (edge == 0xFFFFFFFF).all()


def test_compare_shows_its_whole_table_of_means_and_its_latex_stands_alone(user):
    user.window.bench.set_mode("compare")
    page = user.page
    user.click(page.tabs, page.tabs.tabRect(1).center())
    table = page.curve.table
    assert sum(map(table.columnWidth, range(4))) <= table.viewport().width()
    latex = page.comparison.task.result.sheets["table3"].latex()
    assert all(words in latex for words in ("Data: Iris.", "a quarter held out", "All cases"))
