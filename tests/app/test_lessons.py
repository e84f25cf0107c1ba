"""Every page of every lesson is played, and its caption is read against what the window shows."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel, QWidget
from scipy.ndimage import label as patches

from casesculpt import load
from casesculpt.scenes.shapes import Lines, Marks, Showcase, Tag
from casesculpt.teaching.lessons import lesson_titles, lessons
from casesculpt_app.modes.stream.cascade import Cascade
from casesculpt_app.state.playback import Playback
from casesculpt_app.widgets.bars import BarList
from casesculpt_app.widgets.legend import Legend
from casesculpt_app.widgets.map_view import MapView
from casesculpt_app.widgets.scrubber import Scrubber
from casesculpt_app.widgets.supports import SupportBars
from casesculpt_app.widgets.theme import appearance
from tests.app.driving import answer, marks

FIGURE = r"[#+−]?\d+(?:[.,]\d+)*%?"


def lines_in(widget):
    if isinstance(widget, QLabel):
        return [widget.text()]
    if isinstance(widget, Legend):
        return [f"{each.name} {each.detail}" for each in widget.entries]
    if isinstance(widget, SupportBars):
        return [f"{each.name}: {each.text}" for each in widget.supports]
    if isinstance(widget, BarList) and (bars := widget.bars):
        return [
            f"{bars.name(row)}: {bars.text(bars.values[bars.place_of(row)])}" for row in widget.shown_rows()
        ]
    if isinstance(widget, Scrubber) and widget.track:
        return [widget.track.reading(widget.step), *(text for _, text in widget.track.legend)]
    if isinstance(widget, MapView):
        return [widget.heading, *(each.text for each in widget.layers if isinstance(each, Tag))]
    if isinstance(widget, Cascade):
        return [widget.scene.sieves.fate(), *map(widget.scene.sieves.ruling, widget.rows)]
    return []


@dataclass
class Screen:
    """What a student can read without scrolling. `said` has the caption's figures, in order."""

    user: object

    def __post_init__(self):
        window = self.user.window
        self.page, self.caption, self.scene = (
            window.page,
            window.lessons.caption.text(),
            window.page.viewing.scene,
        )
        widgets = [*self.page.findChildren(QWidget), *window.lessons.board.findChildren(QWidget)]
        self.lines = [
            line
            for each in widgets
            if not (each.viewport() if isinstance(each, MapView) else each).visibleRegion().isEmpty()
            for line in lines_in(each)
        ]
        self.said = re.findall(FIGURE, self.caption)
        self.values = [float(each.strip("#%").replace("−", "-").replace(",", "")) for each in self.said]

    def shows(self, *phrases):
        """In a phrase, {0} is the caption's first figure."""
        for phrase in phrases:
            wanted = re.escape(phrase.format(*self.said))
            assert any(re.search(rf"(?<![\d.]){wanted}(?!\d)", line) for line in self.lines), (
                wanted,
                self.lines,
            )

    def ends(self, colour):
        drawn = (
            each.ends
            for each in self.page.stage.map.layers
            if isinstance(each, Lines) and each.colour == colour
        )
        return np.vstack([np.empty((0, 2)), *drawn])

    def reach(self):
        """How far the lines from the case in focus go, as a share of the map."""
        ends = (
            np.vstack([self.ends("help"), self.ends("harm")]) - self.scene.projection.xy[self.scene.focus.row]
        )
        return np.hypot(*(ends / self.scene.projection.bounds[2:]).T).mean()

    def bright(self):
        drawn = [
            each for each in self.page.stage.map.layers if isinstance(each, Marks) and each.style == "kept"
        ]
        return sum(len(each.xy) for each in drawn if each.opacity == 1 and not each.motion)

    def listed(self):
        return self.page.competence.list.shown_rows()

    def other_kept(self):
        drawn = (each for each in self.page.stage.before.layers if getattr(each, "style", "") == "kept")
        return {tuple(place) for each in drawn for place in each.xy.round(6)}

    def flipped(self):
        clean = load("moons", size=400, overlap=0.2)
        return {row for row in self.scene.run.cases if clean.y[row] != self.scene.run.dataset.y[row]}

    def blue_patches_among_orange(self):
        """Those inside the span of the data, besides the large one."""
        pixels = self.scene.pixels.astype(int)
        found, _ = patches(pixels[..., 0] > pixels[..., 2] + 4)
        left, bottom, width, height = self.scene.canvas.rect
        rows, columns = found.shape
        xy = self.scene.projection.xy[self.scene.cases]
        at = found[
            ((1 - (xy[:, 1] - bottom) / height) * rows).astype(int),
            ((xy[:, 0] - left) / width * columns).astype(int),
        ]
        return len(set(at) - {0}) - 1


def why_delete(page, s):
    if page == 1:
        s.shows("{0} of {0} cases kept", "class B: {1} of {2}", "would be called class B")
        assert len(s.ends("help")) == s.values[1] and marks(s.page, "selected") == 1
    if page == 2:
        s.shows("{0} cases sway an answer")
        assert s.bright() == s.values[0] and "lean to the borders" in s.scene.selection_profile().sentences[1]
        faded = np.setdiff1d(s.scene.kept, list(s.scene.focus.rows))
        assert abs(s.scene.frame.competence[faded] * s.scene.frame.unit).max() < 0.005
    if page == 3:
        s.shows("stop at {1} cases", "test rows right: {3} → {2} of {0}", "Estimated accuracy")
        assert s.values[2] >= s.values[3] - 2
    if page == 4:
        s.shows("At random: {0} cases, {1} of {2} right", "Chosen: {0} cases, {3} of {2} right")
        assert s.values[1] < s.values[3] - 5 and s.scene.frame.wrong.sum() > 15


def worth(page, s):
    if page == 1:
        s.shows("{0} of {0} cases kept", "{1} · class B", "class B: {2} of {3}", "Rightly called class B")
    if page == 2:
        s.shows("{0}", "class B: 67%", "class A: 33%", "{1} with it, {2} without")
        assert s.values[1] == round(1 / 3 - 2 / 3, 2) and s.values[2] > 0
    if page == 3:
        saved = f"{s.values[2] - s.values[0]:.2f}"
        s.shows(
            "{0} with it, {2} without",
            "{1}",
            "prediction for {3}",
            "{2} − {0} = " + saved + ", which counts as {4}",
        )
    if page in (4, 5):
        s.shows("{0}: {1}")
        bars, colour = s.page.competence.list.bars, "help" if page == 4 else "harm"
        assert s.listed()[-1 if page == 4 else 0] == s.scene.focus.row and len(s.listed()) == 12
        assert (abs(bars.values - s.values[1]) < 0.005).sum() == 1
        assert len(s.ends(colour)) == (2 if page == 4 else 1) and (page == 4 or s.values[1] < 0)
    if page == 6:
        s.shows("11 of 12 cases kept", "next to go")
        assert s.listed()[0] == s.scene.ringed and s.page.competence.list.bars.values.argmin() == 0
        s.user.key("Right")
        assert s.page.stage.headline.text().startswith("10 of 12")


def coat(page, s):
    if page == 1:
        s.shows("{0}", "{1}", "{2}")
        a, b, c = (int(value) - 1 for value in s.values)
        xy, y, on_screen = s.scene.projection.xy, s.scene.frame.y, s.page.stage.map.to_pixels
        assert y[a] == y[c] != y[b] and (s.ends("harm") == xy[b]).all() and (s.ends("ink") == xy[c]).all()
        near, far = (np.hypot(*(on_screen(xy[a]) - on_screen(xy[each]))) for each in (b, c))
        assert near < 0.8 * far
    if page == 2:
        s.shows("class A: {0}", "class B: {1}", "Clashes as each class", "would be called class A")
        assert s.values[0] < s.values[1]
    if page == 3:
        s.shows("{0}: {1}")
        assert s.listed()[0] == s.scene.ringed == s.scene.focus.row and len(s.ends("harm")) > 1
    if page == 4:
        s.shows("{0} cases: {2} of", "240 cases: {1} of")
        assert s.scene.frame.evaluation.verdict == "a real gain"


def frontier(page, s):
    if page == 1:
        s.shows("{0} of {0} cases kept", "Accuracy on training rows: {1}")
        assert marks(s.page, "wrong") == pytest.approx(150 - 1.5 * s.values[1], abs=0.75)
    elif page == 2:
        s.shows("stop at {0} cases", "Accuracy on training rows: {1}")
        accuracy = s.scene.run.trace.accuracy
        assert s.scene.step == np.flatnonzero(accuracy == accuracy.max())[-1]
    else:
        s.shows("Before: 150 cases, {1} right", "After: {0} cases, {2} right")
        assert s.scene.run.settings.predictor == {3: "ctcoat", 4: "knn"}[page] and len(s.other_kept()) > 140


def bad_labels(page, s):
    if page < 3:
        s.shows("{0} flipped labels" if page == 1 else "{0} doubted labels")
        assert len(s.scene.focus.rows ^ s.flipped()) <= (3 if page == 2 else 0)
        assert s.bright() == s.values[0] and s.blue_patches_among_orange() == 1
    if page == 3:
        s.shows("Before: {0} flipped", "After: {1} of them deleted")
        assert len(s.flipped() - {*s.scene.kept}) == s.values[1]
        assert s.values[1] >= 0.9 * s.values[0] and s.blue_patches_among_orange() == 0
    if page == 4:
        s.shows("After: {0} cases, {1} of {2} right", "Before: {3} cases, {4} of {2} right")


def own_cases(page, s):
    if page == 1:
        s.shows("CoAT's {1} of {0}", "k-NN's {2} of {0}")
        assert (
            len(s.other_kept() & {tuple(place) for place in s.scene.projection.xy[s.scene.kept].round(6)}) < 5
        )
    if page == 2:
        s.shows("k-NN with its own: {0} of {1} right", "k-NN with CoAT's: {2} of {1} right")
        assert s.scene.run.settings.predictor == "knn" and len(s.scene.kept) > s.scene.run.settings.k
        assert s.values[0] > s.values[2]
    if page == 3:
        s.shows("CoAT with its own: {0} right", "CoAT with k-NN's: {1} right")
        assert s.scene.run.settings.predictor == "coat" and s.values[0] > s.values[1]
    if page == 4:
        s.shows("k-NN with its own cases: {0}", "k-NN with CoAT's cases: {1}")
        s.shows("CoAT with its own cases: {2}", "CoAT with k-NN's cases: {3}")
        assert s.values[0] > s.values[1] + 3 and s.values[2] > s.values[3] + 3


def similar(page, s):
    if page in (1, 3):
        s.shows("{0} · class B", "class B: {1} of {2}", "Wrongly called" if page == 1 else "Rightly called")
        assert s.reach() > 0.15 if page == 1 else s.reach() < 0.1
    if page == 2:
        assert {each.name for each in s.user.window.lessons.board.bars.supports[:2]} == {"x", "y"}
    if page == 4:
        s.shows("As given: {0} cases, {1} of {2} right", "Learnt: {3} cases, {4} of {2} right")
        assert s.values[4] > s.values[1] + 10


def digits_and_texts(page, s):
    if page == 1:
        s.shows("{0} of {0} cases kept", "test rows right: {1} of {2}")
    if page == 2:
        s.shows("{0} · digit", "Competence {1} predictions · above 399 of 400", "whose predictions it sways")
    if page == 3:
        s.shows("{0} of {3} cases kept", "test rows right: {4} → {1} of {2}")
        assert s.scene.frame.evaluation.kept.all()
    if page == 4:
        s.shows("{0} of {3} cases kept", "test rows right: {4} → {1} of {2}")
    s.page.stage.map.grab()
    assert any(isinstance(each, Showcase) for each in s.page.stage.map.layers)
    assert len(s.page.stage.map.overlays.shown) >= (5 if page == 4 else 50)


def peeking(page, s):
    track = s.page.timeline.scrubber.track
    if page == 1:
        s.shows("on the test rows: {0}", "all cases {1}", "the stop rule's step")
        assert s.scene.step == track.chosen == s.scene.run.step
    if page == 2:
        s.shows("Step {0} of", "on the test rows: {1}")
        assert track.value(s.scene.step) == track.curves[0].values.max() > track.value(track.chosen)
    if page == 3:
        s.shows("each one's peak, on average {0}", "all cases {1}")
        orders = track.curves[1:]
        assert len(orders) == 20 and track.peaks.values.tolist() == [each.values.max() for each in orders]
        assert track.peaks.values.min() > track.levels[0].value > track.curves[0].values.max() - 0.01
    if page == 4:
        s.shows("at random, on average {0} at the ★")
        assert s.values[0] < 100 * track.levels[0].value


def sieves(page, s):
    kept, seen = (s.scene.projection.xy[rows, 0].mean() for rows in (s.scene.kept, s.scene.cases[-100:]))
    if page == 1:
        s.shows("only {0} can stay", "5 of {1} sieves")
    if page == 2:
        s.shows("Taken by {0} of all {1} sieves")
        assert [lane.accepted for lane in s.page.lanes.cascade.rows][::4] == [False, True]
    if page == 3:
        s.shows("{0} kept of", "Coverage of Sieve-Streaming: {1}", "chosen with hindsight {2}")
    if page == 4:
        s.shows("Coverage of Sieve-Streaming: {0}")
        assert kept < seen - 3 and s.values[0] < 0.4
    if page == 5:
        s.shows(": {0}", "Sieve-Streaming ends at {1}")
        assert not any("best choice" in line or "hindsight" in line for line in s.lines)
        assert abs(kept - seen) < 1.5 and s.values[0] > 2 * s.values[1]


CHECKS = why_delete, worth, coat, frontier, bad_labels, own_cases, similar, digits_and_texts, peeking, sieves
CLAIMS = dict(zip(lessons(), CHECKS, strict=True))


@pytest.fixture
def played(monkeypatch):
    """The steps that playback passes, at high speed. A scene may be over before the window has settled."""
    steps, play_range, seek = [], Playback.play_range, Playback.seek

    def hurry(playback, *arguments):
        play_range(playback, *arguments)
        steps.append(playback.step)
        playback.set_speed(1000)

    def follow(playback, step):
        seek(playback, step)
        if playback.playing:
            steps.append(playback.step)

    monkeypatch.setattr(Playback, "play_range", hurry)
    monkeypatch.setattr(Playback, "seek", follow)
    return steps


@pytest.mark.parametrize("name", CLAIMS)
def test_what_each_caption_names_is_in_sight_and_says_the_same(user, played, name):
    player, lesson = user.window.lessons, lessons()[name]
    user.menu(lesson_titles()[name])
    for page, moment in enumerate(lesson.moments, 1):
        if page > 1:
            user.key("PgDown") if page % 2 else user.click(player.next)
        assert player.title.text() == f"{lesson.title} · {page} of {len(lesson.moments)}"
        user.wait(lambda: not user.page.playback.playing)
        user.settle()
        assert (played[:1], played[-1:]) == (([0], [user.page.playback.step]) if moment.play else ([], []))
        played.clear()
        panes = ("stage", "timeline", "competence", "inspector", "lanes", "drawer", "charts", "sidebar")
        assert {
            pane for pane in panes if getattr(user.page, pane, None) and getattr(user.page, pane).isVisible()
        } == {*moment.panes}
        assert player.spotlight.isVisible() == bool(moment.point)
        screen = Screen(user)
        assert set(screen.said) <= set(re.findall(FIGURE, "\n".join(screen.lines))), screen.caption
        assert all(kind in "\n".join(screen.lines) for kind in re.findall(r"class [AB]\b", screen.caption))
        CLAIMS[name](page, screen)


def test_the_ten_minute_demo_works_as_written(user, played):
    player, window = user.window.lessons, user.window
    user.menu("2. What is a case worth?")
    user.key("F5")
    for _ in lessons()["worth"].moments:
        user.key("PgDown")
    assert appearance().presenting and player.title.text().startswith("CoAT: predicting")
    assert player.contents.isVisible() and len(player.contents.menu().actions()) == len(lessons())

    user.key("F5")
    user.key("Ctrl+N")
    page, view = user.page, user.page.stage.map
    assert not player.isVisible() and page.competence.isVisible()
    user.choose(page.settings.predictor, "vote")
    for kind, middle in zip(page.drawing.brush.values, (2.5, 7.5), strict=False):
        user.choose(page.drawing.brush, kind)
        for shift in ((0, 0), (0.7, 0.5), (-0.6, 0.6), (0.1, -0.8), (-0.8, -0.4)):
            user.click_map(view, np.add((middle, 3), shift))
    user.drag_map(view, [(2.5, 3), (5, 3), (7.6, 3.5)])
    bars = page.competence.list.bars
    assert (
        page.competence.list.shown_rows()[0] == 0
        and bars.values[0] < -0.1
        and bars.values[1] > bars.values[0]
    )

    asked = answer("Don't save")
    window.menus.actions[lesson_titles()["test-set"]].trigger()
    user.settle()
    assert asked and "usually hidden" in player.caption.text()


def test_one_can_explore_break_off_and_leave_and_nothing_lingers(user):
    page, player = user.page, user.window.lessons
    widths = page.columns.sizes(), page.rows.sizes()
    user.menu(lesson_titles()["test-set"])
    user.menu("2. What is a case worth?")
    user.click(player.explore)
    user.choose(page.settings.predictor, "ctcoat")
    assert "Turn the page" in player.caption.text() and page.timeline.isVisible()
    user.click(player.next)
    assert user.scene.run.settings.predictor == "knn" and not page.timeline.isVisible()
    user.click(player.leave)
    assert (
        (page.columns.sizes(), page.rows.sizes()) == widths
        and page.sidebar.isVisible()
        and user.scene.ringed is not None
    )
    user.choose(page.picker.data, "wine")
    assert (user.scene.run.settings.predictor, user.scene.run.settings.k) == ("coat", 7)
