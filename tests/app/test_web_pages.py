"""Pages are exported from the window, and then driven in Chromium beside it."""

import base64
import gzip
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from casesculpt import Settings, load
from casesculpt.data.sources import Sources
from casesculpt.scenes.selection import Selection
from casesculpt.scenes.shapes import Lines
from casesculpt.teaching.lessons import Lesson, Moment, lessons
from casesculpt.teaching.staging import Stagehand
from casesculpt_app.web import reels, writing
from casesculpt_app.widgets.map_view import region_paint
from casesculpt_app.widgets.theme import DARK, LIGHT
from tests.app.browsing import CHROMIUM, DESKTOP, PHONE, Visitor, chromium
from tests.app.driving import answer, open_file

EVIL = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def browser():
    if CHROMIUM is None:
        pytest.skip("web pages are tested in Chromium, which is not installed")
    with chromium() as started:
        yield started


def export(user, path):
    user.answer_with_path(save=path)
    user.menu("Web page")
    return path


def unpacked(path):
    parts = re.findall(r'id="part-([^"]+)">([^<]*)<', path.read_text("utf-8"))
    return {
        name: json.loads(gzip.decompress(base64.b64decode(text)))
        for name, text in parts
        if "sheet" not in name
    }


def hues(colours, theme):
    """The class whose colour tints the surface so."""
    paint = region_paint(theme)
    tints, classes = colours - paint.background, paint.classes[:3] - paint.background
    return (tints @ (classes / np.linalg.norm(classes, axis=1, keepdims=True)).T).argmax(axis=1)


def assert_same_regions(visitor, scene, theme=LIGHT):
    left, bottom, width, height = scene.projection.bounds
    xy = (left, bottom) + np.random.default_rng(0).uniform(0.05, 0.95, (400, 2)) * (width, height)
    rect, (rows, columns, _) = np.array(scene.canvas.rect), scene.pixels.shape
    across, up = ((xy - rect[:2]) / rect[2:]).T
    in_window = scene.pixels[((1 - up) * rows).astype(int), (across * columns).astype(int), 2::-1]
    assert (hues(visitor.ground_at(xy), theme) == hues(in_window, LIGHT)).mean() > 0.97


def assert_same_words(visitor, page):
    shown = {
        "headline": page.stage.headline,
        "result": page.stage.result,
        "agreement": page.stage.agreement,
        "caption": page.timeline.caption,
        "position": page.timeline.position,
    }
    assert {name: visitor.text(name) for name in shown} == {name: each.text() for name, each in shown.items()}
    assert page.timeline.scrubber.track.reading(page.playback.step) in visitor.text("chart")


def test_iris_is_small_and_shows_what_the_window_does_on_a_desk_and_a_phone(user, browser, tmp_path):
    path, page, run = export(user, tmp_path / "iris.html"), user.page, user.scene.run
    visitors = [
        Visitor(browser, path, **each).ready() for each in (DESKTOP, PHONE | {"color_scheme": "dark"})
    ]
    assert path.stat().st_size <= 1_500_000
    result = run.evaluation()
    for visitor in visitors:
        assert result.kept_text in visitor.text("lead") and result.interval_text in visitor.text("parts")
        assert "CoAT" in visitor.text("parts") and "holds the data" in visitor.text("footer")
        assert not visitor.text("thinning")
    for step in (run.step, 0, 37, run.step + 3):
        page.playback.go_to(step)
        user.settle()
        for visitor, theme in zip(visitors, (LIGHT, DARK), strict=True):
            along = page.timeline.scrubber.track.along(step)
            visitor.touch(
                ".plot > div", along * visitor.page.locator(".plot > div").bounding_box()["width"], 9
            )
            assert_same_words(visitor, page)
            assert_same_regions(visitor, user.scene, theme)
            bars = page.competence.list.bars
            wanted = [
                [bars.name(each), bars.text(value)]
                for each, value in zip(bars.rows[:5], bars.values, strict=False)
            ]
            rows = visitor.page.locator("#ranking .row").all_inner_texts()[:5]
            assert [[each.split()[0], each.split()[-1]] for each in rows] == wanted
    for row in (
        int(user.scene.frame.ranked[-1]),
        int(run.train[run.trace.order[20]]),
    ):  # One that is kept, and one that has gone.
        page.viewing.select(Selection.of([row]))
        user.settle()
        lines = sum(len(each.ends) for each in page.stage.map.layers if isinstance(each, Lines))
        for visitor in visitors:
            visitor.touch("#map", *visitor.pixels_of(user.scene.projection.xy[[row]])[0])
            visitor.waits_for("inspector", page.inspector.title.text())
            assert page.inspector.sentence.text() in visitor.text("inspector")
            assert page.inspector.facts.text() in visitor.text("inspector")
            assert sum(len(each["at"]) for each in visitor.layers("lines")) == lines > 0

    desk, phone = visitors
    desk.press("Escape", "Home", "ArrowRight", "ArrowRight", "ArrowLeft")
    assert desk.text("position") == "Step 1 of 112" and "next to go" in desk.text("inspector")
    desk.page.focus("#ranking")
    desk.press("ArrowDown", "ArrowDown")
    desk.waits_for("inspector", "above 1 of 111")
    desk.page.select_option("#speed", "8")
    desk.page.focus("#chart")
    desk.press(" ")
    desk.waits_for("caption", "The run stops here")
    assert desk.page.get_attribute("#play", "aria-label") == "Play"

    phone.page.tap("#game")
    for number, asked in enumerate(unpacked(path)["0"]["rounds"]):
        assert f"round {number + 1} of 5" in phone.text("heading") and phone.page.is_hidden("#competence")
        step = asked["frames"][0]["step"]
        goes = user.scene.naming.case(int(run.train[run.trace.next_case(step)]))
        choice = phone.page.locator(".choice", **{"has_not_text" if number == 2 else "has_text": f" {goes} "})
        choice.first.tap()
        assert phone.text("speech").startswith("No, " if number == 2 else "Right, ")
        assert ("You got 4 of 5" in phone.text("speech")) == (number == 4)
        phone.page.tap("#next")
    phone.page.wait_for_selector("#timeline")
    for visitor in visitors:
        visitor.leave()

    (tmp_path / "host.html").write_text(
        '<iframe sandbox="allow-scripts" src="iris.html" width=900 height=700>'
    )
    framed = Visitor(browser, tmp_path / "host.html")
    inside = framed.page.frame_locator("iframe")
    inside.locator("#start").click()
    assert inside.locator("#headline").inner_text() == "112 of 112 cases kept"
    framed.leave(2)


@pytest.fixture
def hostile(tmp_path):
    random = np.random.default_rng(0)
    table = {
        "name": [f"{EVIL} Secret{row}" for row in range(24)],
        EVIL: np.r_[random.normal(0, 1, 12), random.normal(3, 1, 12)].round(3),
        "width": 7000 + random.permutation(24),
        "site": random.choice(["Hidden north", "Hidden south"], 24),
        "kind": np.repeat([EVIL, "<!-- $body ${x}"], 12),
    }
    pd.DataFrame(table).to_csv(path := tmp_path / "a&amp;b $title.csv", index=False)
    return path


def test_users_text_stays_text_and_names_can_be_left_out(user, browser, hostile, tmp_path):
    open_file(user, hostile)
    asked = answer("Save")
    path = export(user, tmp_path / "whole.html")
    visitor = Visitor(browser, path, **PHONE).ready()
    visitor.page.locator("#ranking .row").first.tap()
    visitor.waits_for("inspector", "Competence")
    assert asked == ["A web page holds your data."] and visitor.page.title() == hostile.name
    assert f"{EVIL} Secret" in visitor.text("inspector") and EVIL[:20] in visitor.text("classes")
    assert "<!-- $body ${x}" in visitor.text("classes") and not visitor.page.locator("img").count()
    visitor.leave()

    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().checkBox().click())
    answer("Save")
    private, whole = (json.dumps(unpacked(each)) for each in (export(user, tmp_path / "private.html"), path))
    for secret in ("Secret", "Hidden", '"7007"'):
        assert secret in whole and secret not in private
    visitor = Visitor(browser, tmp_path / "private.html").ready()
    visitor.page.locator("#ranking .row").first.click()
    visitor.waits_for("inspector", "Competence")
    assert visitor.text("inspector").startswith("#") and "are left out" in visitor.text("footer")
    visitor.leave()


@pytest.mark.parametrize("role", ["reference", "test"])
def test_a_built_in_set_with_a_file_of_the_users_own_is_asked_about(user, tmp_path, monkeypatch, role):
    iris, written = user.window.bench.library.dataset, []
    own = pd.DataFrame(iris.values[::25] + 0.05, columns=iris.feature_names)
    own.assign(**{iris.target_column: iris.classes[iris.target.y[::25]]}).to_csv(
        path := tmp_path / "own.csv", index=False
    )
    user.answer_with_path(open=path)
    user.menu(f"Use a separate {role} file")
    monkeypatch.setattr(writing, "write_run", lambda scene, path, is_discreet, _: written.append(is_discreet))
    asked = answer("Cancel")
    export(user, tmp_path / "page.html")
    assert asked == ["A web page holds your data."] and not written

    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().checkBox().click())
    answer("Save")
    export(user, tmp_path / "page.html")
    assert written == [True]


def test_a_stream_plays_as_in_the_window(user, browser, tmp_path):
    user.window.bench.set_mode("stream")
    user.window.bench.stream.set(length=40, rivals=())
    user.settle()
    page, visitor = user.page, Visitor(browser, export(user, tmp_path / "stream.html")).ready()
    assert (
        page.viewing.scene.replay.headline in visitor.text("lead")
        and visitor.text("position") == "Step 40 of 40"
    )
    visitor.press("Home")
    for step in (9, 18):
        page.playback.go_to(step)
        user.settle()
        visitor.press(*["ArrowRight"] * 9)
        scene = page.viewing.scene
        assert_same_words(visitor, page)
        assert_same_regions(visitor, scene)
        assert all(scene.sieves.ruling(lane) in visitor.text("lanes") for lane in page.lanes.cascade.rows)
    row = int(scene.kept[1])
    visitor.touch("#map", *visitor.pixels_of(scene.projection.xy[[row]])[0])
    visitor.waits_for("inspector", scene.title(row))
    assert " ".join(scene.story(row).split()) in visitor.text("inspector")
    visitor.leave()


@pytest.mark.parametrize("data", ["digits", "help-desk", "hills", "curve"])
def test_pictures_texts_and_numbers_are_thinned_and_say_so(browser, tmp_path, monkeypatch, data):
    monkeypatch.setattr(reels, "MOST_STEPS", 18)
    monkeypatch.setattr(reels, "MOST_CASES", 60)
    monkeypatch.setattr(writing, "_STORIES", 0)
    scene = Stagehand().stage(Moment(data=data, settings={"sample": 100})).scene
    writing.write_run(scene, tmp_path / "page.html")
    writing.write_run(scene, tmp_path / "private.html", is_discreet=True)
    visitor, run = Visitor(browser, tmp_path / "page.html").ready(), scene.run
    assert "18 of the 101 steps and 60 of the 100 cases" in visitor.text("thinning")
    assert visitor.text("result") == run.evaluation().test_text
    assert visitor.page.evaluate("show.player.map.boxes.size > 2") == bool(scene.naming.exhibits.kind)
    assert bool(visitor.layers("path")) == (data == "curve")
    visitor.press("Home", "ArrowRight")
    visitor.page.locator("#ranking .row").nth(2).click()
    visitor.waits_for("inspector", "This is its story at step 0")
    visitor.page.click("text=Go there")
    assert visitor.text("position") == "Step 0 of 100" and "This is its story" not in visitor.text(
        "inspector"
    )
    visitor.leave()
    private = unpacked(tmp_path / "private.html")["0"]
    assert private["sheet"] is private["texts"] is None and all(name[0] == "#" for name in private["names"])
    assert 'sheet">' not in (tmp_path / "private.html").read_text("utf-8")


def test_a_lesson_exports_whole_and_the_site_links_them(user, browser, tmp_path, monkeypatch):
    user.menu("2. What is a case worth?")
    visitor, player = (
        Visitor(browser, export(user, tmp_path / "alone.html"), **PHONE).ready(),
        user.window.lessons,
    )
    for number, moment in enumerate(lessons()["worth"].moments):
        if number:
            user.click(player.next)
            visitor.page.tap("#next")
        visitor.waits_for("heading", player.title.text())
        assert visitor.text("speech") == player.caption.text()
        panes = ("stage", "timeline", "competence", "inspector")
        assert {each for each in panes if visitor.page.is_visible(f"#{each}")} == {*moment.panes}
        figure = r"[#+−]?\d+(?:\.\d+)?"
        assert {*re.findall(figure, visitor.text("speech"))} <= {*re.findall(figure, visitor.text("player"))}
    assert visitor.page.is_disabled("#next")
    visitor.leave()

    small = {"data": "moons", "controls": {"size": 24}, "settings": {"k": 3}}
    pair = Moment(**small, keep="random", heading="Chance", beside={"step": "chosen", "heading": "Chosen"})
    chart = Moment(**small, chart="peeking", panes=("timeline",), caption="{chance[peak]}")
    two = {"one": Lesson("One <b>", (pair,), "First"), "two": Lesson("Two", (chart,), "Second")}
    for module in ("casesculpt.teaching.lessons", "casesculpt_app.web.writing"):
        monkeypatch.setattr(sys.modules[module], "lessons", lambda: two)
    monkeypatch.setattr(writing, "_WHOLE_RUN", Moment(**small))
    writing.write_site(tmp_path / "index.html")
    visitor = Visitor(browser, tmp_path / "index.html")
    visitor.page.click("text=1. One <b>")
    assert visitor.ready().page.locator(".map h3").all_inner_texts() == ["Chosen", "Chance"]
    visitor.press("PageDown")
    visitor.waits_for("heading", "Two")
    assert f"on average {visitor.text('speech')}" in visitor.text("chart")
    assert visitor.page.locator(".plot .peak").count() == 20
    visitor.page.click("#contents")
    visitor.page.click("text=Game:")
    visitor.waits_for("heading", "round 1 of")
    visitor.leave(5)


def test_render_writes_a_lesson_and_refuses_what_it_cannot(tmp_path):
    def render(*arguments):
        command = [sys.executable, "-m", "casesculpt_app", "render", *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=300)

    assert render("2", "--out", "two.html").returncode == 0
    assert unpacked(tmp_path / "two.html")["index"]["title"] == lessons()["worth"].title
    assert "is for web pages" in render("iris", "--out", "a.png", "--anonymous").stderr


@pytest.mark.parametrize("predictor", ["coat", "logistic"])
def test_the_smallest_runs_make_pages(tmp_path, predictor):
    rows = pd.DataFrame({"x": [1.0, 1.0, 2.0, 9.0], "kind": [*"abab"]})
    moment = Moment(settings=vars(Settings(predictor, test_share=0)))
    writing.write_run(Stagehand(Sources(load(rows, target="kind"))).stage(moment).scene, tmp_path / "a.html")
    parts = unpacked(tmp_path / "a.html")
    assert len(parts["0"]["frames"]) >= 4 and not parts["0"]["rounds"]
    assert "unchecked" in dict(parts["index"]["account"]["parts"])["Result"]
