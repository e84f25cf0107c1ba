"""Ask any case why: its worth to the reference cases, or the reasons for its own prediction."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QTabBar

from casesculpt.arrays import Floats, Ints
from casesculpt.scenes.selection import Selection
from casesculpt.scenes.shapes import Bars
from casesculpt.words import number
from casesculpt_app import engine
from casesculpt_app.modes.compress.what_if import WhatIf
from casesculpt_app.state.compressing import Compressing
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.bars import BarList, Pager, Profile
from casesculpt_app.widgets.controls import Line, Tool, label
from casesculpt_app.widgets.facts import Facts
from casesculpt_app.widgets.layouts import STRETCH, column, dress, having, panel, row, scrolling
from casesculpt_app.widgets.scrubber import Curve, Scrubber, Track
from casesculpt_app.widgets.title import Title

_INFLUENCE = (
    "Influence on a reference case: its loss without this case − its loss with it. Positive helps. "
    "The influences, averaged with the recipe's weights, give the competence."
)
_ENERGY = "The predictor gives each class an energy, and picks the lowest."
_PUSH = "How much each case widens the lead of this class over its nearest rival."
_LISTED_ROWS = 6
_MOST_ENERGIES = 5


class Inspector(QFrame):
    def __init__(self, mode: Compressing) -> None:
        super().__init__()
        self._viewing = viewing = mode.viewing
        self._history_of: tuple[object, ...] = ()
        self._listed: tuple[object, ...] = ()
        self.history_worker, self._shows_verdict = Worker(self), False
        self.title, self.facts = Title(), Line("muted")
        self.sentence = label(wrap=True)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        clear, back = partial(viewing.select, Selection(), False), "Back to the case that goes next (Esc)"
        self.close_button = Tool("close", "Clear the selection", clear, back)
        self.question = having(
            QTabBar(), accessibleName="Question", expanding=False, focusPolicy=Qt.FocusPolicy.TabFocus
        )
        self.question.addTab("Worth")
        self.question.addTab("Prediction")
        self.question.currentChanged.connect(
            lambda index: viewing.select(viewing.selection, asks_why=index == 1)
        )
        self.what_if = WhatIf(mode)
        self.energies, self.cells = Facts("Energy of each class"), Facts("Original row")
        self.bars_title, self.weights = Line("field"), label(role="muted", wrap=True)
        self.profile, self.bars = Profile("All influences", 34), BarList("Influences", "flip", scrolls=False)
        self.profile.steer(self.bars)
        self.pager = Pager(self.bars)
        self._overview = panel(row(self.profile, self.pager, gap=4, grow=self.profile))
        self.bars.chosen.connect(
            lambda chosen: viewing.select(Selection.of([chosen]), asks_why=not self._shows_verdict)
        )
        self.history = Scrubber("Competence over the run", 46, with_legend=False)
        self.history.scrubbed.connect(viewing.playback.go_to)
        self._energies_part = panel(
            column(label("Energy (lowest wins)", "field", hint=_ENERGY), self.energies, gap=2)
        )
        self._bars_part = panel(column(self.bars_title, self._overview, self.bars, self.weights, gap=3))
        self._history_part = panel(column(label("Competence over the run", "field"), self.history, gap=2))
        self._cells_part = panel(column(label("Original row", "field"), self.cells, gap=2))
        parts = self._energies_part, self._bars_part, self._history_part, self._cells_part
        self.body = scrolling(column(self.sentence, *parts, STRETCH))
        # The bar keeps its room, so that the text never wraps anew, but shows only when it is of use.
        self.body.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        scroller = self.body.verticalScrollBar()
        scroller.setEnabled(False)
        scroller.rangeChanged.connect(lambda _, most: scroller.setEnabled(most > 0))
        heading = column(row(self.title, self.close_button, grow=self.title), self.facts, gap=0)
        layout = column(
            heading, row(self.question, STRETCH, self.what_if, gap=0), self.body, gap=4, grow=self.body
        )
        dress(self, layout, (10, 6, 4, 6))
        for part in (self.close_button, self.body):
            policy = part.sizePolicy()
            policy.setRetainSizeWhenHidden(True)
            part.setSizePolicy(policy)
        viewing.playback.changed.connect(self._ask_history)
        self.show_scene(None)

    def show_scene(self, scene: "engine.CompressScene | None") -> None:
        focus = scene.focus if scene else None
        self._shows_verdict = bool(focus and focus.verdict)
        self.close_button.setVisible(bool(focus and (focus.rows or focus.spot)))
        self.question.setVisible(bool(focus and focus.worth))
        self.question.blockSignals(True)
        self.question.setCurrentIndex(self._shows_verdict)
        self.question.blockSignals(False)
        self.body.setVisible(scene is not None)
        self._energies_part.setVisible(self._shows_verdict)
        self._bars_part.setVisible(bool(focus and (focus.worth or focus.verdict)))
        self._cells_part.setVisible(bool(focus and focus.row is not None))
        self.what_if.show_scene(scene)
        self._ask_history()
        if scene is None or focus is None:
            self._head("", "", "")
            return
        self.history.show_step(scene.step)
        if focus.row is not None:
            self.cells.show_facts(scene.run.sources.preview(focus.row))
        if focus.verdict:
            self._show_verdict(scene)
        elif focus.worth:
            self._show_worth(scene, focus.worth)
        elif focus.rows:
            self._show_group(scene)
        else:
            self._head("Nothing goes next", "", "Click a case, or any spot on the map, to ask about it.")

    def _head(self, title: str, facts: str, sentence: str) -> None:
        self.title.setText(title)
        self.facts.setText(facts)
        self.sentence.setMinimumHeight(2 * self.sentence.fontMetrics().lineSpacing())
        self.sentence.setText(sentence)

    def _title(self, scene: "engine.CompressScene", case: int) -> str:
        frame, run = scene.frame, scene.run
        if run.case_of[case] < 0:
            unused = "reference only" if case in run.references else "not in use"
            status = "test row" if case in run.test else unused
        else:
            status = _fate(scene, case)
        name = run.target.word(frame.y[case]) or "no class"
        return " · ".join([run.sources.label(case), name if len(name) > 2 else f"class {name}", status])

    def _show_worth(self, scene: "engine.CompressScene", worth: "engine.Worth") -> None:
        run, frame = scene.run, scene.frame
        if frame.alive[worth.row]:
            rank = int(np.flatnonzero(frame.ranked == worth.row)[0]) + 1
            facts, sentence = f"rank {rank:,} of {len(frame.ranked):,}", engine.captions.worth(worth)
        else:
            facts, sentence = "just before it went", engine.captions.worth(worth)
        self._head(
            self._title(scene, worth.row), f"Competence {number(worth.competence)} · {facts}", sentence
        )
        places = np.flatnonzero(worth.sway)
        places = places[np.argsort(worth.sway[places] * (-1 if worth.competence > 0 else 1), kind="stable")]

        def describe(reference: int) -> str:
            at = int(np.flatnonzero(run.references == reference)[0])
            ours, theirs = map(run.target.word, (worth.with_it[at], worth.without_it[at]))
            flip = f"\nWithout it: {ours} → {theirs}" if at in worth.flips else ""
            return f"Influence {number(worth.influence[at])} × weight {worth.weights[at]:.3g}{flip}"

        self.bars_title.setText(
            f"Influence on {len(places):,} of {len(worth.sway):,} reference cases", _INFLUENCE
        )
        self._show_bars(
            scene, run.references[places], worth.influence[places], describe, run.references[worth.flips]
        )
        classes, first = np.unique(worth.truth, return_index=True)
        weights = [
            f"{run.target.word(code)}: {weight:.3g}"
            for code, weight in zip(classes[:4], worth.weights[first], strict=False)
        ]
        same = np.ptp(worth.weights) == 0
        shift = float((worth.influence - worth.sway) @ worth.weights)
        by_class = f"Weights by class: {' · '.join(weights)}{' …' if len(classes) > 4 else ''}"
        rest = f" The rest add {number(shift)}, as 1/n shifts." if abs(shift) > 1e-9 else ""
        self.weights.setText((f"Each has weight {worth.weights[0]:.3g}." if same else by_class) + rest)

    def _show_verdict(self, scene: "engine.CompressScene") -> None:
        run, verdict, case = scene.run, scene.focus.verdict, scene.focus.row
        assert verdict is not None
        truth = None if case is None or scene.frame.y[case] < 0 else int(scene.frame.y[case])
        scored_alone = (
            case is not None and scene.frame.alive[case] and run.problem.own_rows(run.case_of[[case]])[0] >= 0
        )
        kin = run.problem.cases.kin
        has_kin = scored_alone and kin is not None and (kin == kin[run.case_of[case]]).sum() > 1
        left_out = "its group or copies" if has_kin else "its own row"
        facts = f"Scored without {left_out}" if scored_alone else f"At step {scene.step:,}"
        self._head(
            "This spot" if case is None else self._title(scene, case),
            facts,
            engine.captions.verdict(run, verdict, truth),
        )
        lowest = np.lexsort((run.problem.cases.target.ranks, verdict.energies))[:_MOST_ENERGIES]
        facts_by_class = zip(map(run.target.word, lowest), _alike(verdict.energies[lowest]), strict=True)
        self.energies.show_facts(list(facts_by_class), lowest.tolist())
        places = np.flatnonzero(verdict.push)
        places = places[
            np.argsort(
                verdict.push[places] * (-1 if verdict.predicted == verdict.toward else 1), kind="stable"
            )
        ]
        toward = engine.captions.brief(run.target.word(verdict.toward), 14)
        self.bars_title.setText(f"Pushes toward {toward} (+) and away (−)", _PUSH)
        self._show_bars(scene, verdict.rows[places], verdict.push[places], lambda _: _PUSH, places[:0])
        decisive = (verdict.push > 0).any() or verdict.predicted != verdict.toward
        self.weights.setText("" if decisive else "No single case is decisive: another would take its place.")

    def _show_bars(
        self,
        scene: "engine.CompressScene",
        rows: Ints,
        values: Floats,
        describe: Callable[[int], str],
        ringed: Ints,
    ) -> None:
        name, y = scene.run.sources.label, scene.frame.y
        bars = Bars(rows, values, y, name, lambda at: f"{scene.name(at)}\n{describe(at)}")
        playing = self._viewing.playback.playing
        self.profile.show_bars(bars)
        self._overview.setVisible(playing or len(rows) > _LISTED_ROWS)
        self.bars.setFixedHeight(
            self.bars.row_height * (_LISTED_ROWS if playing else min(len(rows), _LISTED_ROWS))
        )
        self.bars.show_bars(bars)
        self.pager.setVisible(not playing)
        if self._listed != (listed := (scene.focus.row, scene.focus.spot, self._shows_verdict)):
            self._listed = listed
            self.bars.scroller.setValue(0)
        self.bars.show_selection(frozenset(), frozenset(ringed.tolist()))

    def _show_group(self, scene: "engine.CompressScene") -> None:
        rows, run = np.array(sorted(scene.focus.rows)), scene.run
        kept, cases = int(scene.frame.alive[rows].sum()), int((run.case_of[rows] >= 0).sum())
        counts = replace(run.target, y=scene.frame.y).counts(rows)
        sentence = ", ".join(
            f"{counts[code]:,} of class {run.target.word(code)}" for code in np.flatnonzero(counts)
        )
        sentence += "." if sentence else ""
        if cases < len(rows):
            sentence += (
                f" Edits leave out the {len(rows) - cases:,} that are test or reference rows, not cases."
            )
        self._head(f"{len(rows):,} rows selected", f"{kept:,} kept · {cases - kept:,} deleted", sentence)

    def _ask_history(self) -> None:
        scene, playback = self._viewing.scene, self._viewing.playback
        worth = scene.focus.worth if scene and not self._shows_verdict else None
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
                self.history.show_track(
                    Track(playback.last, [Curve("Competence", *found)], "{:+.1g}", band=(0, 0))
                )

            self.history_worker.start(
                lambda: engine.history(scene.run.trace, int(scene.run.case_of[worth.row])), show
            )


def _fate(scene: "engine.CompressScene", case: int) -> str:
    frame, step = scene.frame, scene.focus.gone_at
    if not frame.alive[case]:
        return f"went at step {step:,}"
    if case == frame.next_row:
        return "next to go"
    return "pinned" if frame.pinned[case] else f"goes at step {step:,}" if step else "kept"


def _alike(values: Floats) -> list[str]:
    """With the same number of decimals, and enough of them to tell the values apart."""
    apart = np.diff(np.unique(values)).min(initial=0.1)
    decimals = 0 if (values == np.rint(values)).all() else int(np.clip(1 - np.floor(np.log10(apart)), 2, 10))
    return [f"{value:,.{decimals}f}".replace("-", "−") for value in values]
