"""Drawing cases, by real clicks and drags."""

import numpy as np
from PySide6.QtTest import QTest

from casesculpt import Settings, run
from tests.app.driving import LEFT, PLAIN, marks, to_widget


def test_drawing_from_a_blank_plane(user):
    page, view, drawing = user.page, user.page.stage.map, user.page.drawing
    user.key("Ctrl+N")
    assert "draw cases" in view.message
    for point in ((1, 1), (2, 2), (1, 3)):
        user.click_map(view, point)
    user.choose(drawing.brush, "B")
    user.click(drawing.tools["brush"])
    user.drag_map(view, [(7, 1 + y / 2) for y in range(6)])
    assert page.stage.headline.text() == "9 of 9 cases kept" and len(page.competence.list.bars) == 9
    before = user.scene.pixels

    user.click(drawing.tools["place"])
    user.drag_map(view, [(2, 2), (4, 2), (5.5, 3)])
    np.testing.assert_allclose(user.scene.run.X[1], (5.5, 3), atol=0.05)
    assert not np.array_equal(user.scene.pixels, before) and page.timeline.position.text() == "Step 0 of 9"
    user.click(drawing.tools["erase"])
    user.click_map(view, (1, 1))
    assert page.stage.headline.text() == "8 of 8 cases kept"
    user.key("Ctrl+Z")
    user.click(drawing.done)
    user.key("Right")
    assert (marks(page, "kept"), marks(page, "ghost")) == (8, 1) and page.mode.has_unsaved_edits


def test_the_regions_follow_a_case_that_is_still_held(user):
    page, view = user.page, user.page.stage.map
    user.click(page.stage.draw)
    xy, before = page.drawing.sketch.points.xy, user.scene.pixels
    QTest.mousePress(view.viewport(), LEFT, PLAIN, to_widget(view, xy[xy[:, 1].argmin()]).toPoint())
    QTest.mouseMove(view.viewport(), goal := to_widget(view, xy.mean(axis=0)).toPoint())
    user.wait(lambda: user.scene and np.abs(user.scene.run.X - xy).max() > 0.5)
    assert not np.array_equal(user.scene.pixels, before) and len(page.competence.list.bars) == 150
    QTest.mouseRelease(view.viewport(), LEFT, PLAIN, goal)
    user.settle()
    assert page.timeline.scrubber.track.chosen == run(user.scene.run.dataset, user.scene.run.settings).step


def test_a_drawings_settings_do_not_outlast_it(user):
    user.click(user.page.stage.draw)
    assert user.page.stage.headline.text() == "150 of 150 cases kept"
    user.choose(user.page.picker.data, "wine")
    assert user.scene.run.settings == Settings(predictor="coat") and not user.page.drawing.sketch.active


def test_drawing_on_data_starts_with_one_of_its_classes(user):
    user.click(user.page.stage.draw)
    brush = user.page.drawing.brush
    assert brush.currentText() == "setosa" and brush.itemText(brush.count() - 1) == "A (new)"
    user.click_map(user.page.stage.map, (-1.5, 0))
    assert [entry.name for entry in user.page.stage.classes.entries] == ["setosa", "versicolor", "virginica"]
    assert user.page.stage.headline.text() == "151 of 151 cases kept"
