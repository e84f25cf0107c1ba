"""Two games on the run that is open. They take the pages' place, and change nothing."""

from functools import partial
from itertools import count

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QLayout, QWidget

from casesculpt.arrays import Floats
from casesculpt.errors import InputError
from casesculpt.scenes.selection import LETTERS
from casesculpt.teaching.lessons import GUESS, PICK
from casesculpt_app import engine
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.bars import BarList
from casesculpt_app.widgets.controls import Line, Tool, button, label, literal
from casesculpt_app.widgets.layouts import STRETCH, card, column, dress, panel, row
from casesculpt_app.widgets.legend import Legend
from casesculpt_app.widgets.map_view import MapView, canvas_for
from casesculpt_app.widgets.side_by_side import SideBySideTable
from casesculpt_app.widgets.theme import appearance, px


class Game(QFrame):
    """One job at a time, to its end: a game's scenes are for one thread."""

    left = Signal()

    def __init__(self, scene: "engine.CompressScene", title: str) -> None:
        super().__init__()
        self._scenes = engine.CompressScenes(scene.run, scene.projection)
        self._worker, self._soon = Worker(self), QTimer(self, singleShot=True, interval=10)
        self._soon.timeout.connect(self._catch_up)
        self._worker.progressed.connect(self._resume)
        self._is_owed = False
        self.title, self.text = Line("field"), label("Getting ready…", "caption", wrap=True)
        self.title.setText(title)
        self.text.setMinimumHeight(px(40))
        self.next = button("Next", self.go_on, role="primary")
        self.next.setEnabled(False)
        self.map, self.classes = self._new_map("Map of the cases"), Legend("Classes", 2)
        self.map.clicked.connect(self._click)
        self.classes.show_entries(engine.Pairing.shared(scene.words()).classes)
        appearance().changed.connect(self.refresh)

    @property
    def busy(self) -> bool:
        return self._worker.busy or self._is_owed

    def go_on(self) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        self._is_owed = True
        self._soon.start()

    def _click(self, point: Floats) -> None:
        raise NotImplementedError

    def _draw(self) -> None:
        raise NotImplementedError

    def _new_map(self, title: str) -> MapView:
        view = MapView(title)
        view.natural_height = 380
        view.show_projection(self._scenes.projection)
        view.viewport_changed.connect(self.refresh)
        return view

    def _lay_out(self, body: QLayout, *buttons: QWidget) -> None:
        words, leave = column(self.title, self.text, gap=1), Tool("close", "Leave the game", self.left.emit)
        bar = dress(QFrame(), row(words, *buttons, self.next, leave, grow=words), (14, 6, 8, 6), "lesson")
        self.setLayout(column(bar, body, gap=6, grow=body))

    def _resume(self) -> None:
        if self._is_owed and not self._worker.busy:
            self._soon.start()

    def _catch_up(self) -> None:
        if not self._worker.busy:
            self._is_owed = False
            self._draw()

    def _refuse(self, error: InputError) -> None:
        self.text.setText(str(error))


class Guessing(Game):
    def __init__(self, scene: "engine.CompressScene") -> None:
        super().__init__(scene, GUESS)
        self.rounds: list[engine.Round] = []
        self.guesses: list[int] = []
        self.number, self._seeds = 0, count()
        self.choices = [button(letter, partial(self.guess, place)) for place, letter in enumerate(LETTERS)]
        for letter, choice in zip(LETTERS, self.choices, strict=True):
            QShortcut(QKeySequence(letter), self).activated.connect(choice.click)
        self.key, self.bars = Legend("Key", 2), BarList("Competence of the three", scrolls=False)
        self.cases, self.story = SideBySideTable("The three cases", few=6, unfolds=False), label(wrap=True)
        self._answer = panel(column(label("Competence", "title"), self.bars, self.story))
        side = card(column(*self.choices, self.cases.exhibits, self.cases, self._answer, STRETCH))
        side.setFixedWidth(px(350))
        stage = card(column(self.classes, self.map, self.key, gap=3, grow=self.map))
        self._lay_out(row(stage, side, grow=stage))
        self._answer.hide()
        self._deal()

    @property
    def is_answered(self) -> bool:
        return len(self.guesses) > self.number

    def guess(self, place: int) -> None:
        if self.rounds and not self.is_answered:
            self.guesses.append(place)
            self.refresh()

    def go_on(self) -> None:
        if not self.is_answered or self._worker.busy:
            return
        self.number += 1
        if self.number == len(self.rounds):
            self._deal()
        self.refresh()

    def _deal(self) -> None:
        def begin(rounds: "list[engine.Round]") -> None:
            self.rounds = rounds
            self.refresh()

        self.rounds, self.guesses, self.number = [], [], 0
        self._worker.start(partial(engine.rounds_of, self._scenes, next(self._seeds)), begin, self._refuse)

    def _click(self, point: Floats) -> None:
        rows = self.rounds[self.number].rows if self.rounds else ()
        if (hit := self.map.nearest(point, self._scenes.projection.xy, np.array(rows, int), 30)) is not None:
            self.guess(rows.index(hit))

    def _draw(self) -> None:
        if self.rounds:
            asked, canvas, guess = self.rounds[self.number], canvas_for(self.map), self.guesses[self.number :]
            work = partial(self._scenes.sharp_at, asked.step, canvas, asked.wish(bool(guess)))
            self._worker.start(work, partial(self._show, asked, guess), self._refuse)

    def _show(self, asked: "engine.Round", guess: list[int], scene: "engine.CompressScene") -> None:
        layers, key = scene.marks(None)
        self.map.show_regions(scene.pixels, scene.canvas.rect)
        self.map.show_layers(layers)
        self.map.tell = scene.in_words
        self.key.show_entries(key)
        self.title.setText(asked.heading)
        text, is_last = asked.verdicts[guess[0]] if guess else asked.question, asked is self.rounds[-1]
        if guess and is_last:
            right = sum(each.answer == place for each, place in zip(self.rounds, self.guesses, strict=True))
            text += f" {engine.score_text(right, len(self.rounds))}"
        self.text.setText(text)
        for choice, title in zip(self.choices, asked.choices, strict=True):
            choice.setText(literal(title))
            choice.setEnabled(not guess)
        self.cases.show_table(asked.cases)
        self._answer.setVisible(bool(guess))
        self.bars.show_bars(asked.bars)
        self.bars.setFixedHeight(self.bars.row_height * len(LETTERS))
        self.bars.show_selection(frozenset(), frozenset([asked.rows[asked.answer]]))
        self.story.setText(asked.story)
        self.next.setText("Play again" if is_last else "Next round")
        self.next.setEnabled(bool(guess))


class Picking(Game):
    def __init__(self, scene: "engine.CompressScene") -> None:
        super().__init__(scene, PICK)
        self.contest: engine.Contest | None = None
        self.picked: list[int] = []
        self.is_judged, self.rival = False, self._new_map("Map of EnergyCompress's cases")
        self.scores = Line("subline"), Line("subline")
        self._theirs = panel(
            column(label("EnergyCompress's", "title"), self.scores[1], self.rival, gap=0, grow=self.rival)
        )
        self._theirs.hide()
        self.count = label(" ", "title")
        maps = row(
            panel(column(self.count, self.scores[0], self.map, gap=0, grow=self.map)), self._theirs, gap=12
        )
        maps.setStretch(0, 1)
        maps.setStretch(1, 1)
        self._lay_out(row(card(column(self.classes, maps, gap=3, grow=maps))))
        self._worker.start(partial(engine.Contest, self._scenes), self._begin, self._refuse)

    def go_on(self) -> None:
        if self.next.isEnabled():
            self.is_judged = not self.is_judged
            self._theirs.setVisible(self.is_judged)
            self.refresh()
            for view in (self.map, self.rival):
                QTimer.singleShot(0, self, view.fit)

    def _begin(self, contest: "engine.Contest") -> None:
        self.contest = contest
        self.map.describe = lambda point: (
            "" if (row := self._row_at(point)) is None else contest.describe(row)
        )
        self.refresh()

    def _row_at(self, point: Floats) -> int | None:
        if self.contest is None:
            return None
        return self.map.pick(
            point, self.contest.projection.xy, np.array(self.picked, int), self.contest.offered
        )

    def _click(self, point: Floats) -> None:
        if self.contest is None or self.is_judged or (row := self._row_at(point)) is None:
            return
        if row in self.picked:
            self.picked.remove(row)
        elif len(self.picked) < self.contest.size:
            self.picked.append(row)
        self.next.setEnabled(len(self.picked) == self.contest.size)
        self.refresh()

    def _draw(self) -> None:
        if (contest := self.contest) is None:
            return
        rows, is_judged, views = np.array(self.picked, int), self.is_judged, (self.map, self.rival)
        sides = [(rows, canvas_for(self.map)), (contest.theirs, canvas_for(self.rival))][: 1 + is_judged]

        def work() -> "tuple[list[engine.Hand], str]":
            hands = [contest.hand(*side) for side in sides]
            return hands, contest.verdict(rows) if is_judged else contest.advice(len(rows))

        def show(found: "tuple[list[engine.Hand], str]") -> None:
            for hand, view, score in zip(found[0], views, self.scores, strict=False):
                view.show_regions(hand.pixels, hand.canvas.rect, 0.2)
                view.show_layers(hand.layers)
                view.tell = hand.in_words
                score.setText(hand.score)
            self.text.setText(found[1])
            self.count.setText(f"Yours: {len(rows)} of {contest.size}")
            self.next.setText("Try again" if is_judged else "See who wins")

        self._worker.start(work, show, self._refuse)
