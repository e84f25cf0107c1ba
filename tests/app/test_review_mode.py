import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from casesculpt import load
from casesculpt.review.exports import write_corrected
from casesculpt.scenes.selection import Selection
from casesculpt.scenes.shapes import Tag
from casesculpt_app.shell import dialogs
from casesculpt_app.state import reviewing
from tests.app.driving import ODD, answer, cell_text, marks, open_file

WRONG = {3: "virginica", 20: "versicolor", 60: "setosa", 90: "setosa", 120: "setosa", 135: "setosa"}


@pytest.fixture(autouse=True)
def prompt_scores(monkeypatch):
    monkeypatch.setattr(reviewing, "_RESCORE_AFTER_MS", 0)
    monkeypatch.setattr(dialogs, "ask_about_saving", lambda *_: False)


@pytest.fixture
def page(user, tmp_path):
    """Review, on Iris with six wrong labels."""
    write_corrected(load("iris").reviewed(WRONG), tmp_path / "flowers.csv")
    user.key("Ctrl+4")
    open_file(user, tmp_path / "flowers.csv")
    return user.page


def in_hand(page):
    """The row id that the card names."""
    return int(page.card.title.text().removeprefix("Row ")) - 1


def click_line(user, table, place):
    user.click(table.viewport(), QPoint(20, table.rowViewportPosition(place) + 5))


def test_twenty_passengers_are_reviewed_across_settings_and_a_workspace(user, shared, tmp_path):
    original, window = shared / "titanic.csv", user.window
    rows = list(csv.reader(original.read_text().splitlines()))
    open_file(user, original)
    wanted = {}

    def review(keys):
        user.key("Ctrl+4")
        for key in keys:
            card = user.page.card
            line = next(at for at, row in enumerate(rows) if row[3].strip() == card.title.text())
            assert line not in wanted and card.given.entries[0].name == f"Survived = {rows[line][1]}"
            wanted[line] = {"F": card.buttons["fix"].text().split()[4], "K": rows[line][1], "D": None}[key]
            user.key(key, settle=len(wanted) % 4 == 0)

    review("FFKDFKF")
    assert "overlap too much" in user.page.stage.headline.text()
    user.key("Ctrl+1")
    user.choose(user.page.settings.predictor, "knn")
    review("KFDFKF")
    user.key("Ctrl+1")
    window.compress.compression.set(seed=5, test_share=0.5)
    user.settle()
    assert "corrected; by the original labels" in user.page.stage.as_read.text()
    review("FKFFDKF")
    user.answer_with_path(tmp_path / "titanic.casesculpt")
    user.key("Ctrl+S")
    assert not window.isWindowModified()
    user.choose(user.page.picker.data, "wine")
    open_file(user, tmp_path / "titanic.casesculpt")
    assert "11 fixed, 6 kept, 3 dropped" in user.page.listing.tally.text()
    for button, name in ((user.page.save_table, "corrected.csv"), (user.page.save_changes, "log.csv")):
        user.answer_with_path(tmp_path / name)
        user.click(button)

    lines = [line.split(b",", 2) for line in original.read_bytes().splitlines(keepends=True)]
    for line, label in wanted.items():
        lines[line] = [] if label is None else [lines[line][0], label.encode(), lines[line][2]]
    assert (tmp_path / "corrected.csv").read_bytes() == b"".join(map(b",".join, lines))
    assert sum(label not in (None, rows[line][1]) for line, label in wanted.items()) == 11
    logged = list(csv.DictReader((tmp_path / "log.csv").read_text().splitlines()))
    assert {int(each["row number"]): each["is now"] or None for each in logged} == wanted


def test_each_key_decides_and_moves_on_and_undo_comes_back(user, page):
    table, card, truth = page.listing.table, page.card, load("iris").y
    first, second, third, fourth = table.rows[:4].tolist()
    assert {*table.rows[:6]} == {*WRONG} and "of 150 labels are probably wrong" in page.stage.headline.text()
    assert in_hand(page) == first and card.suggested.entries[0].name == truth[first]
    assert f"“{truth[first]}”" in card.reasons.text() and card.beside.table.rows[0] == first
    tag = next(layer for layer in page.stage.map.layers if isinstance(layer, Tag))
    assert np.array_equal(tag.at, page.stage.scene.projection.xy[first])
    for key, following in zip("FSD", (second, third, fourth), strict=True):
        user.key(key)
        assert in_hand(page) == following
    user.key("K")
    standing = [cell_text(table, place, "Finding") for place in range(4)]
    assert standing == ["✓ fixed", "Suspect label", "✓ dropped", "✓ kept"] and marks(page, "ghost") == 1
    assert table.rows[:4].tolist() == [first, second, third, fourth] and user.window.isWindowModified()
    user.key("Ctrl+Z")
    user.key("Ctrl+Z")
    assert in_hand(page) == third and marks(page, "ghost") == 0
    assert card.suggested.entries[0].name == truth[third] and int(card.verdict.text()[-4:-2]) > 50
    user.key("Ctrl+Shift+Z")
    assert card.verdict.text() == "You dropped it." and "“”" not in card.reasons.text()
    user.click(page.listing.tabs, page.listing.tabs.tabRect(1).center())
    assert table.rows.tolist() == [third, first] and cell_text(table, 1, "Is now") == truth[first]
    click_line(user, table, 1)
    user.key("U")
    assert page.bench.library.ledger.decisions == {third: None}
    asked = answer("Cancel")
    user.choose(page.picker.data, "wine")
    assert asked and page.bench.library.dataset.name == "flowers.csv"


def test_scores_follow_the_fixes_but_nothing_moves_until_asked(user, page):
    table, before = page.listing.table, page.review.now
    user.key("S")
    for _ in range(3):
        user.key("F")
    now = page.review.now
    assert np.array_equal(table.rows[: len(before.listed)], before.listed)
    assert now.findings.data is now.data and now.findings.suspicion[before.listed[1]] < 0.25
    assert page.stage.scene.projection.xy is page.viewing.projection.xy
    page.review.sort_again()
    assert np.array_equal(table.rows, now.findings.ranked[np.isin(now.findings.ranked, table.rows)])
    assert not np.isin(before.listed[1:4], table.rows).any() and not page.listing.sort.isVisible()


def test_a_filtered_group_is_decided_at_once_and_undone_at_once(user, page):
    user.choose(page.kind, "label")
    user.choose(page.only_class, 0)
    assert {*page.listing.table.rows} == {60, 90, 120, 135}
    page.listing.table.setFocus()
    user.key("Ctrl+A")
    assert page.card.title.text() == "4 rows selected"
    assert "2 from “setosa” to “virginica”" in page.card.reasons.text()
    user.key("F")
    assert page.card.title.text() == "Nothing is left in this list"
    data = page.bench.library.corrected.main
    assert np.flatnonzero(data.y != load("iris").y).tolist() == [3, 20]
    user.key("Ctrl+Z")
    assert not page.bench.library.ledger.decisions and not user.window.isWindowModified()


def test_the_map_picks_a_row_or_a_group(user, page):
    xy, view = page.stage.scene.projection.xy, page.stage.map
    user.click_map(view, xy[lone := xy[:, 0].argmax()])
    assert in_hand(page) == lone
    low, high = xy.min(axis=0) - 0.05, xy.max(axis=0) + 0.05
    user.drag_map(view, [low, (low[0], high[1]), high, (high[0], low[1])], Qt.KeyboardModifier.ShiftModifier)
    assert page.card.title.text() == f"{len(page.listing.table.rows)} rows selected"
    user.key("Esc")
    assert in_hand(page) in page.listing.table.rows


def test_compress_and_stream_have_the_decisions_and_review_has_theirs(user, page):
    fixed = in_hand(page)
    user.key("F")
    dropped = in_hand(page)
    user.key("D")
    user.key("Ctrl+2")
    replay = user.page.viewing.scene.replay
    assert dropped not in replay.ids and replay.target.word(replay.target.y[fixed]) == load("iris").y[fixed]
    user.key("Ctrl+1")
    run = user.scene.run
    assert dropped not in {*run.train, *run.test} and run.dataset.is_changed.sum() == 2
    row = int(next(row for row in run.cases if row < 50 and row not in WRONG))
    user.page.viewing.select(Selection.of([row]))
    user.settle()
    user.page.mode.edit_focus("relabel", "virginica")
    user.key("Ctrl+4")
    user.click(page.listing.tabs, page.listing.tabs.tabRect(1).center())
    assert in_hand(page) == row and page.card.verdict.text() == "You fixed it to “virginica”."
    user.key("K")
    user.key("Ctrl+1")
    assert user.scene.run.target.word(user.scene.frame.y[row]) == "setosa"
    user.key("Ctrl+4")
    user.key("Ctrl+Z")
    assert page.card.verdict.text() == "You fixed it to “virginica”."


def test_any_class_can_be_chosen_and_odd_names_stay_text(user, fruit):
    user.key("Ctrl+4")
    open_file(user, fruit)
    page = user.page
    user.choose(page.kind, "every")
    user.choose(page.only_class, page.review.now.data.classes.tolist().index("apple"))
    assert ODD.replace("&", "&&") in page.card.buttons["fix"].text()
    assert page.card.reasons.textFormat() == Qt.TextFormat.PlainText
    row = page.review.in_hand[0]
    page.card.classes_menu.aboutToShow.emit()
    next(each for each in page.card.classes_menu.actions() if "bold" in each.text()).trigger()
    user.settle()
    assert page.bench.library.ledger.decisions == {row: ODD}


def test_dropping_a_whole_class_can_be_taken_back(user, fruit):
    user.key("Ctrl+4")
    open_file(user, fruit)
    page = user.page
    user.choose(page.kind, "every")
    page.listing.table.setFocus()
    user.key("Ctrl+A")
    user.key("D")
    assert "60 dropped" in page.listing.tally.text()
    user.key("Ctrl+1")
    assert user.scene is None and user.window.bench.notices.problem
    user.key("Ctrl+4")
    user.key("Ctrl+Z")
    user.key("Ctrl+1")
    assert len(user.scene.run.cases) == 45


def test_a_stray_names_its_odd_value_and_a_copy_its_twin(user, tmp_path):
    data = load("wine")
    rows = [[*map(str, values), label] for values, label in zip(data.X.tolist(), data.y, strict=True)]
    rows[100][0] = "1229"
    rows.append([*rows[60][:-1], "cultivar 1"])
    (tmp_path / "wine.csv").write_text("\n".join(map(",".join, [[*data.feature_names, "class"], *rows])))
    user.key("Ctrl+4")
    open_file(user, tmp_path / "wine.csv")
    page = user.page
    user.choose(page.kind, "stray")
    assert in_hand(page) == 100 and "alcohol is 1229, where 13" in page.card.reasons.text()
    assert not page.card.suggested.entries
    user.choose(page.kind, "copies")
    assert in_hand(page) == 178 and page.card.reasons.text().startswith("#61 has the same features")
    assert page.card.beside.table.rows[:2] == [178, 60] and page.card.beside.table.titles[1] == "identical"
