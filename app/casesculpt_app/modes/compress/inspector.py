"""Ask any case why: what it is, what it is worth, and how it is predicted."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QTabBar

from casesculpt.arrays import Floats, Ints
from casesculpt.scenes.selection import QUESTIONS, Selection
from casesculpt.scenes.tracks import Curve, Track
from casesculpt_app import engine
from casesculpt_app.modes.compress.what_if import WhatIf
from casesculpt_app.modes.compress.working import WorkingView
from casesculpt_app.state.compressing import Compressing
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.bars import BarList, Pager
from casesculpt_app.widgets.contrasts import ProfileView
from casesculpt_app.widgets.controls import Line, Tool, label
from casesculpt_app.widgets.layouts import STRETCH, column, dress, having, hint_only, panel, row, scrolling
from casesculpt_app.widgets.scrubber import Scrubber
from casesculpt_app.widgets.side_by_side import SideBySideTable
from casesculpt_app.widgets.supports import SupportBars
from casesculpt_app.widgets.theme import px
from casesculpt_app.widgets.title import Title

_LISTED_ROWS, _ROWS_OF_A_TABLE = 5, 2
_TABS = {
    "Worth": "What it is to the case base",
    "Prediction": "What the other cases predict for it",
    "Working": "Show the working: from votes to competence, with this case's numbers",
}


class Inspector(QFrame):
    def __init__(self, mode: Compressing) -> None:
        super().__init__()
        self._viewing = viewing = mode.viewing
        self._history_of: tuple[object, ...] = ()
        self._listed: tuple[object, ...] = ()
        self._profiled: tuple[object, ...] = ()
        self._listed_rows, self._lists_cases = _LISTED_ROWS, False
        self.history_worker, self.profile_worker = Worker(self), Worker(self)
        self.title, self.facts, self.sentence = Title(), Line("field"), label(wrap=True)
        clear, back = partial(viewing.select, Selection(), "worth"), "Back to the case that goes next (Esc)"
        self.close_button = hint_only(Tool("close", "Clear the selection", clear, back))
        self.question = having(
            hint_only(QTabBar()),
            accessibleName="Question",
            expanding=False,
            focusPolicy=Qt.FocusPolicy.TabFocus,
        )
        self.question.setUsesScrollButtons(False)
        for title, hint in _TABS.items():
            self.question.setTabToolTip(self.question.addTab(title), hint)
        self.question.currentChanged.connect(
            lambda index: viewing.select(viewing.selection, QUESTIONS[index])
        )
        self.what_if, self.working, self.group = (
            hint_only(WhatIf(mode)),
            WorkingView(),
            ProfileView(is_narrow=True),
        )
        self.beside = SideBySideTable("The case beside its neighbours")
        self.beside.chosen.connect(lambda chosen: viewing.select(Selection.of([chosen])))
        self.supports_title, self.supports = Line("field"), SupportBars("Each class")
        self.bars_title, self.rest = Line("field"), label(role="muted", wrap=True)
        self.bars = BarList("Influences", "flip", scrolls=False)
        self.pager = hint_only(Pager(self.bars))
        self.bars.chosen.connect(
            lambda chosen: viewing.select(
                Selection.of([chosen]), "worth" if self._lists_cases else "prediction"
            )
        )
        self.history = Scrubber("Competence over the run", 46, with_legend=False)
        self.history.scrubbed.connect(viewing.playback.go_to)
        self._supports_part = panel(column(self.supports_title, self.supports, gap=2))
        self._bars_part = panel(
            column(row(self.bars_title, self.pager, gap=0, grow=self.bars_title), self.bars, gap=0)
        )
        self._history_part = panel(column(label("Competence over the run", "field"), self.history, gap=2))
        parts = self._supports_part, self.group, self._bars_part, self.rest, self._history_part
        self.body = scrolling(
            column(
                self.beside.exhibits,
                self.beside,
                self.sentence,
                self.facts,
                self.working,
                *parts,
                STRETCH,
                gap=5,
            )
        )
        # The bar keeps its room, so that the text never wraps anew, but shows only when it is of use.
        self.body.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        scroller = self.body.verticalScrollBar()
        scroller.setEnabled(False)
        scroller.rangeChanged.connect(lambda _, most: scroller.setEnabled(most > 0))
        self.heading = row(self.title, self.close_button, gap=0, grow=self.title)
        tools = row(self.question, STRETCH, self.what_if, gap=0)
        dress(self, column(self.heading, tools, self.body, gap=2, grow=self.body), (10, 3, 4, 6))
        policy = self.body.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.body.setSizePolicy(policy)
        viewing.playback.changed.connect(self._ask_history)
        self.show_scene(None)

    @property
    def busy(self) -> bool:
        return self.history_worker.busy or self.profile_worker.busy

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A tall panel shows more features and more bars."""
        spare = max(0, (self.height() - px(470)) // px(36))
        if self._listed_rows != _LISTED_ROWS + spare:
            self._listed_rows, self.beside.few = _LISTED_ROWS + spare, 4 + spare
            self.beside.restyle()
            self._fit_bars()

    def show_scene(self, scene: "engine.CompressScene | None") -> None:
        focus = scene.focus if scene else None
        self._lists_cases = bool(scene and (scene.focus.verdict or scene.is_about_the_kept))
        is_working = bool(focus and focus.working)
        self.close_button.setVisible(bool(focus and (focus.rows or focus.spot)))
        self.question.setVisible(bool(focus and focus.worth))
        self.question.blockSignals(True)
        self.question.setCurrentIndex(QUESTIONS.index(scene.wish.question) if scene else 0)
        self.question.blockSignals(False)
        self.body.setVisible(scene is not None)
        self.what_if.show_scene(scene)
        self._ask_history()
        self._ask_profile(scene)
        if scene is None:
            self.title.setText("")
            return
        said = scene.explanation()
        self.title.setText(said.title)
        self.facts.setText(*said.standing)
        self.facts.setVisible(bool(said.standing[0]) and not is_working)
        _say(self.sentence, "" if is_working else said.sentence)
        _say(self.rest, "" if is_working else said.rest)
        self.beside.show_table(None if is_working else scene.focus.beside)
        self.beside.setVisible(self.beside.table is not None)
        self.supports_title.setText(said.supports_title)
        self.supports.show_supports(said.supports)
        self._supports_part.setVisible(bool(said.supports))
        self.working.setVisible(is_working)
        if is_working:
            self.working.show_scene(scene)
        self.history.show_step(scene.step)
        self._bars_part.setVisible(said.bars is not None and not is_working)
        self.bars_title.setText(*said.bars_title)
        self.bars.show_bars(said.bars)
        self.bars.show_selection(frozenset(), said.ringed)
        self._fit_bars()
        if self._listed != (listed := (scene.focus.row, scene.focus.spot, self._lists_cases)):
            self._listed = listed
            self.bars.scroller.setValue(0)

    def _fit_bars(self) -> None:
        count = len(self.bars.bars or ())
        rows = self._listed_rows + (0 if self.beside.table else _ROWS_OF_A_TABLE * self._lists_cases)
        self.bars.setFixedHeight(px(15) + self.bars.row_height * min(count, rows))
        self.pager.setVisible(count > rows)

    def _ask_profile(self, scene: "engine.CompressScene | None") -> None:
        key: tuple[object, ...] = ()
        if scene and (scene.is_about_the_kept or len(scene.focus.rows) > 1):
            key = scene.run.trace, scene.focus.rows or scene.step
        self.group.setVisible(bool(key))
        if key != self._profiled:
            self._profiled = key
            self.profile_worker.cancel()
            self.group.show_profile(None)
            if scene and key:
                work = scene.kept_profile if scene.is_about_the_kept else scene.selection_profile
                self.profile_worker.start(work, self.group.show_profile)

    def _ask_history(self) -> None:
        scene, playback = self._viewing.scene, self._viewing.playback
        worth = scene.focus.worth if scene and scene.wish.question == "worth" else None
        wanted = bool(scene and worth and not playback.growing and (scene.focus.rows or not playback.playing))
        key = (scene.run.trace, scene.run.trace.steps, worth.row) if wanted and scene and worth else ()
        self._history_part.setVisible(wanted)
        if key == self._history_of:
            return
        self._history_of = key
        self.history.show_track(None)
        self.history_worker.cancel()
        if scene and worth and wanted:

            def show(found: tuple[Ints, Floats]) -> None:
                steps, values = found
                template = "{:z.0f}" if abs(values[values == values]).max(initial=0) >= 10 else "{:z.2f}"
                curve = Curve("Competence", steps, values.round(4))
                self.history.show_track(Track(playback.last, [curve], template, band=(0, 0)))

            self.history_worker.start(
                lambda: engine.history(scene.run.trace, int(scene.run.case_of[worth.row])), show
            )


def _say(where: QLabel, text: str) -> None:
    where.setText(text)
    where.setVisible(bool(text))
