"""What a screen reader is told, as it asks for it: through QAccessible."""

import re

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton, QToolButton

from casesculpt.scenes.scene import Scene
from casesculpt.scenes.shapes import Bars
from casesculpt_app.shell.narrator import PLAYING
from casesculpt_app.widgets.map_view import MapView
from casesculpt_app.widgets.painted import Painted
from tests.app.driving import map_figures, row_centre


def name_of(widget):
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def heard(user, widget):
    user.settle()
    user.wait(lambda: not user.window.narrator.busy)
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Description)


def test_compress_says_what_is_left_selected_highest_and_lowest_and_where_the_stop_is(user):
    page, run = user.page, user.scene.run
    view, bars, timeline = page.stage.map, page.competence.list, page.timeline.scrubber
    assert [*map(name_of, (view, bars, timeline))] == [
        "Map of the cases",
        "Competence of each case",
        "Timeline",
    ]
    assert heard(user, view).startswith("112 of 112 cases kept. setosa: 37 of 37 kept; versicolor: 37 of")
    first = bars.shown_rows()[0]
    assert f"Nothing is selected. #{first + 1} (versicolor) goes next." in heard(user, view)
    assert heard(user, timeline).startswith(f"Step 0 of 112. The star is at step {run.step}: stop at")

    user.click(bars, row_centre(bars, first))
    user.key("Right")
    assert f"#{first + 1} (versicolor) is selected, and is deleted." in heard(user, view)
    assert "versicolor: 36 of 37 kept" in heard(user, view)

    user.key("C")
    kept, competence = run.kept(), user.scene.frame.competence
    for name, left in zip(run.target.labels, np.bincount(run.target.y[kept]), strict=True):
        assert f"{name}: {left} of 3" in heard(user, view)
    assert heard(user, timeline).startswith(f"Step {run.step} of 112.")
    said = re.match(
        rf"{len(kept)} bars. The highest is #(\d+), at .* The lowest is #(\d+), at", heard(user, bars)
    )
    ends = competence[[int(number) - 1 for number in said.groups()]]
    assert ends.tolist() == [competence[kept].max(), competence[kept].min()]
    QTest.keyClick(bars, Qt.Key.Key_Down)
    assert f"Highlighted: #{bars.shown_rows()[0] + 1}, at " in heard(user, bars)

    user.key("End")
    assert heard(user, bars) == "No case is left." and heard(user, view).startswith("0 of 112")


def test_no_words_are_worked_out_while_a_run_plays(user, monkeypatch):
    view, playback, asked_at = user.page.stage.map, user.page.playback, []

    def counted(in_words):
        return lambda self: asked_at.append(playback.playing) or in_words(self)

    for kind in (Scene, Bars):
        monkeypatch.setattr(kind, "in_words", counted(kind.in_words))
    user.key("Space", settle=False)
    user.wait(lambda: playback.step > 1 and view.accessibleDescription() == PLAYING)
    user.key("Space")
    assert heard(user, view).startswith(f"{112 - playback.step} of 112 cases kept")
    assert asked_at and not any(asked_at)


def test_the_other_modes_and_a_game_speak_and_every_button_has_a_name(user):
    user.menu("Game: pick ten cases to beat the algorithm")
    game = user.window.classroom.game
    assert heard(user, game.map) == "No case is picked."
    user.click_map(game.map, game.contest.projection.xy[game.contest.offered[0]])
    assert heard(user, game.map) == f"1 case picked: #{game.picked[0] + 1} (setosa)."

    user.key("Ctrl+2")
    user.key("End")
    view, scene = user.page.stage.map, user.page.viewing.scene
    user.click_map(view, scene.projection.xy[scene.kept[0]])
    assert heard(user, view).startswith(f"{len(scene.kept)} kept of 125 seen. setosa: ")
    assert f"{scene.title(user.page.viewing.case)} is selected" in heard(user, view)
    assert heard(user, user.page.timeline.scrubber).startswith("Step 125 of 125. Coverage of")

    user.key("Ctrl+4")
    view = user.page.stage.map
    user.click_map(view, user.page.viewing.scene.projection.xy[41])
    assert "setosa: 50; versicolor: 50; virginica: 50. #42 (setosa) is selected." in heard(user, view)
    user.key("D")
    assert "setosa: 49;" in heard(user, view)

    user.key("Ctrl+3")
    maps = heard(user, user.page.maps.maps)
    assert all(f"{right:.1%}, {kept} " in maps for kept, right in map_figures(user.page).values())
    assert maps.startswith("9 maps. All cases, ")

    for kind in (QToolButton, QPushButton, MapView, Painted):
        assert [each for each in user.window.findChildren(kind) if not name_of(each)] == []
