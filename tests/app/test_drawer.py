"""Compress mode's drawer: tables, the heat map and the confusion matrix."""

import numpy as np
from PySide6.QtCore import QPointF

from casesculpt import review
from casesculpt.compress.examining import Examiner
from casesculpt_app.modes.compress.heat_map import _pooled
from tests.app.driving import cell_text


def test_the_drawer(user):
    page, drawer = user.page, user.page.drawer
    user.click(drawer.tabs["Table"])
    cases = drawer.pages["Table"]
    header = cases.table.horizontalHeader()
    user.click(header.viewport(), QPointF(header.sectionViewportPosition(4) + 30, 8))
    assert cases.table.rows[0] in user.scene.frame.ranked[[0, -1]]
    user.type(cases.search, "VIRG")
    assert len(cases.table.rows) == 50

    user.click(drawer.tabs["Confusion"])
    grid = drawer.pages["Confusion"]
    assert np.trace(grid.counts) == user.scene.frame.evaluation.after.sum()
    user.click(grid.table.viewport(), grid.table.visualRect(grid.table.model().index(0, 0)).center())
    assert page.inspector.title.text() == f"{grid.counts[0, 0]} rows selected"
    assert not any(button.isVisible() for button in page.inspector.what_if.buttons.values())

    user.click(drawer.tabs["Heat map"])
    heat, result = drawer.pages["Heat map"], user.scene.run
    user.click(heat, heat.cell_rect(56, 50).center())
    row = user.scene.focus.row
    influence = Examiner(result.trace).consequences(0, result.case_of[row]).influence
    assert sorted(heat.values[heat.rows.tolist().index(row)]) == sorted(influence)

    user.click(drawer.tabs["Suspects"])
    assert drawer.pages["Suspects"].table.rows[0] == review(result.dataset).index[0]
    user.click(drawer.tabs["Classes"])
    assert cell_text(drawer.pages["Classes"].table, 0, "Kept") == "37"
    user.key("Right")
    assert drawer.pages["Classes"].note.text().startswith("Predicting is")
    user.click(page.timeline.test_curve)
    assert page.timeline.scrubber.track.curves[1].values[0] == user.scene.frame.evaluation.before.mean()


def test_many_classes_leave_every_count_and_name_in_reach(user, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "letters.csv"
    rows = [
        f"{rng.normal(i % 26 // 5, 0.3):.3f},{rng.normal(i % 26 % 5, 0.3):.3f},{chr(65 + i % 26)}"
        for i in range(520)
    ]
    path.write_text("x,y,class\n" + "\n".join(rows))
    user.window.files.open(str(path))
    user.settle()
    user.click(user.page.drawer.tabs["Confusion"])
    grid = user.page.drawer.pages["Confusion"]
    table, last = grid.table, grid.table.model().index(25, 25)
    assert table.rowHeight(0) >= 16 and table.horizontalScrollBar().maximum() == 0
    assert "Most often mistaken" in grid.note.text()
    for _ in range(9):
        user.wheel(table.viewport(), -1)
    assert table.viewport().rect().contains(table.visualRect(last))
    assert last.data() == str(grid.counts[25, 25]) and grid.counts[25, 25] > 0
    user.click(table.viewport(), table.visualRect(last).center())
    assert len(user.scene.focus.rows) == grid.counts[25, 25]


def test_the_heat_map_keeps_a_lone_influence_when_cells_outnumber_pixels():
    values = np.zeros((200, 1000))
    values[3, 7], values[4, 8], values[199, 999] = 0.1, -0.5, 0.2
    pooled = _pooled(values, 20, 100)
    assert (pooled[0, 0], pooled[-1, -1], np.count_nonzero(pooled)) == (-0.5, 0.2, 2)
