"""A stream, recorded for a page."""

from dataclasses import replace

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.scenes.accounts import Account, account_of_stream
from casesculpt.scenes.selection import RUSH
from casesculpt.scenes.shapes import Lines
from casesculpt.scenes.stream import StreamScene, StreamScenes
from casesculpt.scenes.timelines import stream_track
from casesculpt.scenes.tracks import Track
from casesculpt_app.web.cast import Json, evenly
from casesculpt_app.web.reels import Reel

_FIRST_ARRIVALS = 40


class StreamReel(Reel[StreamScene]):
    def _begin(self, first: StreamScene) -> None:
        self._replay, self._scenes = (
            first.replay,
            StreamScenes(first.replay, first.projection, self._is_discreet),
        )
        self._last, self._cases = first.replay.length, first.replay.ids

    def like(self, pose: StreamScene) -> StreamScene:
        return self._scenes.at(
            pose.step, self._canvas, pose.frame.shown.id if pose.picked else None, pose.case
        )

    def account(self) -> Account:
        return account_of_stream(self._scene(self._last))

    def track(self, with_test_curve: bool = False) -> Track:
        return stream_track(self._replay)

    def _needed_steps(self) -> list[int]:
        return [0, self._last]

    def _good_steps(self, most: int) -> Ints:
        """The first arrivals, steps at which a case is taken, and an even spread."""
        every = np.arange(self._last + 1)
        telling = np.union1d(every[:_FIRST_ARRIVALS], evenly(self._replay.acceptances(), most // 3))
        return np.union1d(telling, evenly(np.setdiff1d(every, telling), most + 2 - len(telling)))

    def _rows_by_need(self) -> tuple[Ints, Ints, Ints]:
        arriving = self._cases[np.array(self.steps) - 1]
        needed = np.array([*arriving, *(pose.case for pose in self._poses if pose.case is not None)], int)
        members = [self._cases[self._replay.trace.base.at(step)] for step in self.steps]
        return needed, np.concatenate(members), self._cases

    def _codes(self, scene: StreamScene) -> Ints:
        return scene.codes_of(np.arange(len(scene.projection.xy)))

    def _scene(self, step: int) -> StreamScene:
        return self._scenes.at(step, self._canvas, None, None)

    def _in_a_rush(self, scene: StreamScene) -> Json:
        return {"rush": replace(scene, beat=RUSH).words().caption}

    def _changed(self, scene: StreamScene, previous: StreamScene | None) -> list[int]:
        if previous is None:
            return []
        return np.union1d(
            self._cases[previous.step : scene.step], np.setxor1d(scene.kept, previous.kept)
        ).tolist()

    def _present(self, scene: StreamScene) -> Ints:
        return scene.plotted()

    def _story_count(self, step: int) -> int:
        return int((self.cast.numbers[self._cases[:step]] >= 0).sum())

    def _story(self, scene: StreamScene, row: int) -> Json:
        xy, beside = scene.projection.xy, scene.beside(row)
        retrieved = list(beside.rows[1:]) if beside else []
        layers = [Lines(xy[row], xy[retrieved], np.ones(len(retrieved)), "help"), *scene.marks_of(row)]
        return {
            "step": scene.step,
            "said": self.writer.arrival(scene, row),
            "layers": self.writer.layers(layers),
        }
