"""The games, and making a lesson."""

from pathlib import Path

import numpy as np
import pytest
from PySide6.QtTest import QTest

from casesculpt import open_workspace
from casesculpt.scenes.selection import Selection
from casesculpt.scenes.shapes import Tag
from casesculpt.space.views import View
from casesculpt_app.shell import dialogs
from casesculpt_app.shell.headless import Request, _render
from casesculpt_app.shell.window import Window
from casesculpt_app.widgets.bars import BarList
from tests.app.driving import ODD, answer, open_file
from tests.app.test_web_pages import unpacked

FIXTURES = Path(__file__).parents[1] / "fixtures"
GUESS, PICK = "Game: guess which case goes next", "Game: pick ten cases to beat the algorithm"


def test_guessing_hides_the_answer_and_then_explains_it(user):
    run, xy = user.scene.run, user.scene.projection.xy
    user.menu(GUESS)
    game = user.window.classroom.game
    for number in range(5):
        tags = {each.text: each.at for each in game.map.layers if isinstance(each, Tag)}
        assert [*tags] == [*"XYZ"] and not game.next.isEnabled()
        assert not any(each.isVisible() for each in user.window.findChildren(BarList))
        step = len(run.cases) - int(game.text.text().split()[0])
        goes = xy[run.train[run.trace.order[step]]]
        (right,) = (letter for letter, place in tags.items() if (place == goes).all())
        if number % 2:
            user.key(next(letter for letter in tags if letter != right))
        else:
            user.click_map(game.map, goes)
        assert game.text.text().startswith("No, " if number % 2 else f"Right, {right} goes")
        assert game.bars.isVisible() and game.bars.bars.values.argmin() == "XYZ".index(right)
        assert ("You got 3 of 5" in game.text.text()) == (number == 4)
        user.key("PgDown")
    assert "round 1 of 5" in game.title.text()
    user.key("Esc")
    assert user.page.isVisible() and user.scene.run is run and user.scene.step == 0


def test_picking_is_judged_on_the_test_rows_and_only_at_the_end(user):
    user.choose(user.page.picker.data, "moons")
    run, xy = user.scene.run, user.scene.projection.xy
    user.menu(PICK)
    game = user.window.classroom.game
    # A click lands on a whole pixel, so take the cases that stand furthest from any other.
    room = np.sort(np.linalg.norm(xy[run.cases, None] - xy[run.cases], axis=2), axis=1)[:, 1]
    apart = np.sort(run.cases[np.argsort(room)[-12:]])
    for row in (*apart[:11], apart[0], apart[11]):  # The eleventh is refused, and the first let go.
        assert "test rows right" not in game.text.text() + game.scores[0].text()
        user.click_map(game.map, xy[row], settle=False)
    user.settle()
    mine = np.r_[apart[1:10], apart[11]]
    assert game.picked == mine.tolist() and game.count.text() == "Yours: 10 of 10"
    user.click(game.next)
    theirs = run.kept(len(run.cases) - 10)
    mine_right, theirs_right = (
        (
            run.problem.predictor.keeping(np.isin(run.train, rows)).answers(run.X[run.test])
            == run.target.y[run.test]
        ).sum()
        for rows in (mine, theirs)
    )
    assert (
        mine_right < theirs_right
        and game.text.text().startswith("EnergyCompress wins.")
        and game.rival.isVisible()
    )
    assert (
        f"get {mine_right} of {len(run.test)} " in game.text.text()
        and f"got {theirs_right}." in game.text.text()
    )
    user.window.files.open("iris")
    user.settle()
    assert user.window.classroom.game is None and user.page.isVisible()


@pytest.mark.parametrize(("title", "cause"), [(GUESS, "too few cases"), (PICK, "at least 20 cases")])
def test_a_game_says_why_it_cannot_be_played(user, tmp_path, title, cause):
    (tmp_path / "few.csv").write_text("x,kind\n1.5,a\n2.5,b\n3.5,a\n9.1,b\n")
    open_file(user, tmp_path / "few.csv")
    user.menu(title)
    assert cause in user.window.classroom.game.text.text()


def test_a_lesson_is_captured_saved_played_and_exported(user, fruit, tmp_path, monkeypatch):
    open_file(user, fruit)
    page, window, seen = user.page, user.window, []
    user.menu("Make a lesson on this data")
    maker = window.classroom.maker

    def look():
        scene = user.page.viewing.scene
        return user.page.stage.headline.text(), scene.kept.tolist(), scene.projection.xy.round(6).tolist()

    def capture(caption):
        user.click(maker.capture)
        QTest.keyClicks(maker.caption, caption)
        seen.append((caption, look()))

    user.type(maker.title, ODD)
    page.viewing.select(Selection.of(user.scene.kept[:1]), "prediction")
    user.settle()
    capture(f"{{counts[kept]}} {ODD} can step, pin or draw")
    page.viewing.set_view(View("pca"))
    user.choose(page.settings.predictor, "knn")
    page.playback.go_to(5)
    page.viewing.select(Selection.of(user.scene.run.kept()[:1]), "worth")
    user.settle()
    page.mode.edit_focus("delete")
    user.settle()
    capture("After an edit")
    user.click(
        maker.panes["competence"],
        maker.panes["competence"].rect().topLeft() + maker.panes["competence"].rect().center() / 2,
    )
    capture("To be removed")
    user.click(maker.remove)
    seen.pop()
    window.bench.set_mode("stream")
    user.settle()
    capture("A stream")
    maker.tabs.moveTab(2, 0)
    seen.insert(0, seen.pop())

    asked = answer("Cancel")
    window.files.open("wine")
    assert asked and window.isWindowModified() and maker.tabs.count() == 3
    monkeypatch.setattr(dialogs, "ask_about_saving", lambda *_: False)
    user.answer_with_path(save=(path := tmp_path / "class.casesculpt"))
    user.click(maker.uses["save"])
    assert not window.isWindowModified()
    window.files.open("wine")
    user.settle()
    assert maker.tabs.count() == 0

    open_file(user, path)
    assert ODD in window.banner.message.text()
    user.click(maker.uses["play"])
    for number, (caption, scene) in enumerate(seen, 1):
        assert window.lessons.title.text() == f"{ODD} · {number} of 3"
        assert (window.lessons.caption.text(), look()) == (caption, scene)
        assert page.competence.isVisible() == (number == 3) and page.inspector.isVisible() == (number > 1)
        user.key("PgDown")
    assert maker.isVisible() and not window.lessons.isVisible() and not window.isWindowModified()

    _render(
        unseen := Window(remember=False),
        Request(str(path), None, None, tmp_path / "a.html", *[None] * 5, "light"),
    )
    unseen.close()
    unseen.deleteLater()
    pages = unpacked(tmp_path / "a.html")["index"]["pages"]
    assert [(each["caption"], each["pose"]["headline"]) for each in pages] == [(c, s[0]) for c, s in seen]


def test_a_released_lesson_still_plays(user):
    """Never regenerate this fixture."""
    path = FIXTURES / "format-4" / "lesson.casesculpt"
    assert [each.mode for each in open_workspace(path).lesson.moments] == ["stream", "compress", "compress"]
    open_file(user, path)
    user.menu("Play this workspace's lesson")
    user.key("PgDown")
    user.key("PgDown")
    assert (
        user.window.lessons.caption.text() == "After an edit"
        and "went at step 6" in user.page.inspector.title.text()
    )


def test_edits_that_no_page_has_can_be_brought_back(user, tmp_path):
    user.menu("Make a lesson on this data")
    maker, window = user.window.classroom.maker, user.window
    user.click(maker.capture)
    user.page.mode.edit_focus("pin")
    user.settle()
    window.files.save_to(str(tmp_path / "a.casesculpt"))
    user.settle()
    user.click(maker.uses["play"])
    assert not user.scene.frame.pinned.any() and "without your edits" in window.banner.message.text()
    user.click(next(each for each in window.banner.findChildren(type(maker.capture)) if each.isVisible()))
    assert user.scene.frame.pinned.sum() == 1
