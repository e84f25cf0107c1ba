"""A run of Compress, recorded for a page, with the rounds of the guessing game."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.errors import InputError
from casesculpt.scenes.accounts import Account, account_of_run
from casesculpt.scenes.compress import CompressScene, CompressScenes
from casesculpt.scenes.selection import RUSH, Selection, Wish
from casesculpt.scenes.timelines import curve_of_test_rows, run_track
from casesculpt.scenes.tracks import Track
from casesculpt.teaching.guessing import rounds_of, score_text
from casesculpt_app.web.cast import MOST_CASES, Json, evenly
from casesculpt_app.web.frames import legend
from casesculpt_app.web.reels import Reel

_FIRST_STEPS = 10


class RunReel(Reel[CompressScene]):
    def _begin(self, first: CompressScene) -> None:
        self._run, self._scenes = first.run, CompressScenes(first.run, first.projection, self._is_discreet)
        self._last, self._cases = first.run.trace.steps, first.run.cases
        colour_by = None if self._is_discreet else first.wish.colour_by
        self._wish = Wish(first.wish.layers, colour_by=colour_by, shows_territory=False)
        try:
            self._rounds = rounds_of(self._scenes) if self._plays else []
        except InputError:
            self._rounds = []

    def like(self, pose: CompressScene) -> CompressScene:
        wish = replace(pose.wish, shows_territory=False, colour_by=self._wish.colour_by)
        return self._scenes.at(pose.step, self._canvas, wish, hurry=False)

    def account(self) -> Account:
        return account_of_run(self._scene(self._poses[0].step))

    def track(self, with_test_curve: bool = False) -> Track:
        track, run = run_track(self._run), self._run
        if with_test_curve and track.admits_test_curve:
            return replace(track, curves=[*track.curves, curve_of_test_rows(run)])
        return track

    def _needed_steps(self) -> list[int]:
        return [0, self._run.step, self._last]

    def _good_steps(self, most: int) -> Ints:
        """The first few and the last third are whole, since there each step tells."""
        every = np.setdiff1d(np.arange(self._last + 1), self._needed_steps())
        whole = np.union1d(every[:_FIRST_STEPS], every[-most // 3 :])
        return np.union1d(whole, evenly(np.setdiff1d(every, whole), most - len(whole)))

    def _rows_by_need(self) -> tuple[Ints, Ints, Ints]:
        focused = [row for pose in self._poses for row in list(pose.focus.rows)[:100]]
        needed = np.array([*focused, *(row for each in self._rounds for row in each.rows)], int)
        plotted = self._scene(self._last if self._plays else self._poses[0].step).plotted()
        # Of very many deleted cases only some have a mark, and those are the ones to have.
        return (
            needed,
            self._run.kept(),
            plotted if len(plotted) > MOST_CASES else np.union1d(plotted, self._cases),
        )

    def _codes(self, scene: CompressScene) -> Ints:
        return scene.frame.looks

    def _scene(self, step: int) -> CompressScene:
        return self._scenes.at(step, self._canvas, self._wish, hurry=False)

    def _in_a_rush(self, scene: CompressScene) -> Json:
        rushed = self._scenes.at(scene.step, self._canvas, replace(self._wish, beat=RUSH), hurry=False)
        return {"rush": rushed.words().caption, "tally": self.writer.explanation(rushed.explanation())}

    def _changed(self, scene: CompressScene, previous: CompressScene | None) -> list[int]:
        moved = np.setxor1d(scene.kept, previous.kept).tolist() if previous else []
        moved.sort(key=lambda row: self._gone[self._run.case_of[row]])  # One state follows them in turn.
        return moved + ([] if scene.ringed is None else [scene.ringed])

    @cached_property
    def _gone(self) -> Ints:
        return self._run.trace.deletion_steps()

    def _present(self, scene: CompressScene) -> Ints:
        return np.union1d(scene.kept, np.setdiff1d(scene.plotted(), self._cases))

    def _story_count(self, step: int) -> int:
        shown = self.cast.numbers >= 0
        return int(shown[self._run.kept(step)].sum() + shown.sum() - shown[self._cases].sum())

    def _story(self, scene: CompressScene, row: int) -> Json:
        wish = replace(self._wish, selection=Selection.of([row]), shows_next=False)
        about = self._scenes.at(scene.step, self._canvas, wish, hurry=False)
        layers, key = about.focus_marks()
        return {
            "step": scene.step,
            "final": bool(self._run.case_of[row] >= 0 and not scene.frame.alive[row]),
            "said": self.writer.said(about),
            "layers": self.writer.layers(layers),
            "key": legend([each._replace(hint="") for each in key]),
        }

    def _extras(self) -> Json:
        rounds = [
            {
                "heading": each.heading,
                "question": each.question,
                "cases": self.cast.numbers[list(each.rows)].tolist(),
                "choices": each.choices,
                "answer": each.answer,
                "verdicts": each.verdicts,
                "said": self.writer.beside(each.cases),
                "solved": {
                    "barsTitle": "Competence",
                    "bars": {
                        **(self.writer.bars(each.bars) or {}),
                        "names": [*map(each.bars.name, each.rows)],
                    },
                    "rest": each.story,
                },
                "frames": [
                    self.writer.frame(self._scenes.at(each.step, self._canvas, each.wish(is_answered), False))
                    for is_answered in (False, True)
                ],
            }
            for each in self._rounds
        ]
        return {
            "rounds": rounds,
            "scores": [score_text(right, len(rounds)) for right in range(len(rounds) + 1)],
            "aboutBars": self._scenes.frames.naming.about_bars,
        }
