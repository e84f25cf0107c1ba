"""A run or a stream, recorded for a page: some of its steps, some of its cases, and their stories."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.maps.regions import Canvas
from casesculpt.scenes.accounts import Account
from casesculpt.scenes.scene import Scene
from casesculpt.scenes.tracks import Track
from casesculpt.words import count
from casesculpt.work import checkpoint
from casesculpt_app.state.playback import usual_pace
from casesculpt_app.web.cast import MOST_CASES, Cast, Json, compact, evenly, ground_for
from casesculpt_app.web.frames import FrameWriter
from casesculpt_app.web.grounds import Grounds

MOST_STEPS, _CASES_A_PART = 200, 128
Shown = TypeVar("Shown", bound=Scene)


class Reel(ABC, Generic[Shown]):
    """It has the steps of `poses`, which are scenes of one subject in one view, and others if it `plays`."""

    _last: int
    _cases: Ints

    def __init__(self, poses: list[Shown], is_discreet: bool, plays: bool = True) -> None:
        self._poses, self._is_discreet, self._plays = poses, is_discreet, plays
        self._canvas = Canvas.bare(poses[0].projection, ground_for(poses[0].projection))
        self._begin(poses[0])
        wanted = np.unique([*(pose.step for pose in poses), *(self._needed_steps() if plays else ())])
        others = np.setdiff1d(self._good_steps(MOST_STEPS - len(wanted)) if plays else [], wanted)
        self.steps: list[int] = (
            np.union1d(wanted, evenly(others, MOST_STEPS - len(wanted))).astype(int).tolist()
        )
        rows = np.empty(0, int)
        for wave, most in zip(
            self._rows_by_need(), (MOST_CASES, 2 * MOST_CASES // 3, MOST_CASES), strict=True
        ):
            rows = np.union1d(rows, evenly(np.setdiff1d(wave, rows), most - len(rows))).astype(int)
        first = self.like(poses[0])
        self.cast = Cast(rows, first.naming, first.projection, self._codes(first))
        self.writer = FrameWriter(self.cast, Grounds(self.cast))

    @property
    def thinning(self) -> str:
        """What the page leaves out."""
        steps, cases = self._last + 1, self._cases
        shown = int((self.cast.numbers[cases] >= 0).sum())
        parts = [f"{len(self.steps):,} of the {steps:,} steps"] if len(self.steps) < steps else []
        parts += [f"{shown:,} of the {count(len(cases), 'case')}"] if shown < len(cases) else []
        if not (parts and self._plays):
            return ""
        return f"The page shows {' and '.join(parts)}. Its figures and regions are those of the whole run."

    def record(self, most_stories: int) -> dict[str, Json]:
        """The parts of the page, by the ending of their names. Poses must have been written before."""
        frames, stories = [], defaultdict[int, list[Json]](list)
        told, previous = self._steps_to_tell(most_stories), None
        for done, step in enumerate(self.steps):
            checkpoint("Recording the steps", done / len(self.steps))
            scene = self._scene(step)
            frames.append(compact(self.writer.frame(scene, previous) | self._in_a_rush(scene)))
            rows = self._changed(scene, previous) if self._plays else []
            for row in dict.fromkeys([*rows, *(self._present(scene).tolist() if step in told else ())]):
                if (number := int(self.cast.numbers[row])) >= 0:
                    checkpoint()
                    stories[number].append(self._story(scene, row))
            previous = scene
        parts = defaultdict[str, Json](dict)
        for number, own in sorted(stories.items()):
            parts[f"-{number // _CASES_A_PART}"][str(number)] = own
        whole = {"steps": self.steps, "frames": frames, "casesAPart": _CASES_A_PART, **self._extras()}
        pace = usual_pace(len(self.steps))
        return {
            "": whole | self.cast.to_json() | {"grounds": self.writer.grounds.written, "pace": pace},
            **parts,
        }

    def _steps_to_tell(self, most_stories: int) -> set[int]:
        """Where every case has its story: all steps, or else the poses', the ends and an even few."""
        if not self._plays:
            return set()
        told = {*(pose.step for pose in self._poses), *self._needed_steps()}
        if sum(map(self._story_count, self.steps)) <= most_stories:
            return set(self.steps)
        left = most_stories // 3 - sum(map(self._story_count, told))
        for place in sorted(range(len(self.steps)), key=lambda place: f"{place:010b}"[::-1]):
            step = self.steps[place]
            if step not in told and self._story_count(step) <= left:
                told.add(step)
                left -= self._story_count(step)
        return told

    def _extras(self) -> Json:
        return {}

    @abstractmethod
    def like(self, pose: Shown) -> Shown:
        """The same scene, as this page may show it."""

    @abstractmethod
    def account(self) -> Account: ...

    @abstractmethod
    def track(self, with_test_curve: bool = False) -> Track: ...

    @abstractmethod
    def _begin(self, first: Shown) -> None:
        """Make what gives the scenes, and set `_last` and `_cases`."""

    @abstractmethod
    def _needed_steps(self) -> Iterable[int]: ...

    @abstractmethod
    def _good_steps(self, most: int) -> Ints: ...

    @abstractmethod
    def _rows_by_need(self) -> tuple[Ints, Ints, Ints]:
        """Those that must be there, those that are kept, and all that have a mark."""

    @abstractmethod
    def _codes(self, scene: Shown) -> Ints: ...

    @abstractmethod
    def _scene(self, step: int) -> Shown: ...

    @abstractmethod
    def _in_a_rush(self, scene: Shown) -> Json:
        """What takes the place of words that come too fast to read."""

    @abstractmethod
    def _changed(self, scene: Shown, previous: Shown | None) -> list[int]:
        """The rows whose story has taken a turn."""

    @abstractmethod
    def _present(self, scene: Shown) -> Ints:
        """The rows whose story may differ from step to step."""

    @abstractmethod
    def _story_count(self, step: int) -> int: ...

    @abstractmethod
    def _story(self, scene: Shown, row: int) -> Json: ...
