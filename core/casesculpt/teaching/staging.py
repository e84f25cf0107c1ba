"""From a lesson's page to all that it shows. The window and the web page both start from here."""

import json
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from casesculpt.arrays import Ints
from casesculpt.compress.edits import Edit
from casesculpt.compress.runs import Run, run
from casesculpt.compress.settings import Settings
from casesculpt.data.sources import Sources
from casesculpt.errors import InputError
from casesculpt.loading import load
from casesculpt.maps.opening import quick_view
from casesculpt.maps.projection import Projection
from casesculpt.maps.regions import Canvas
from casesculpt.scenes.compress import CompressScene, CompressScenes, Pairing
from casesculpt.scenes.selection import Selection, Wish
from casesculpt.scenes.stream import StreamScene, StreamScenes
from casesculpt.scenes.timelines import stream_track
from casesculpt.scenes.tracks import Track
from casesculpt.space.views import View
from casesculpt.stream.replays import Replay, replay
from casesculpt.stream.settings import StreamSettings
from casesculpt.teaching.evidence import BOARDS, Board, keeping_only, random_cases, random_orders
from casesculpt.teaching.figures import RunFigures, StreamFigures, figures_for
from casesculpt.teaching.lessons import Moment
from casesculpt.teaching.picks import rows_called, step_called, stream_step_called


@dataclass(frozen=True, eq=False)
class Staged:
    """`scene` has no regions, which depend on where it is shown."""

    moment: Moment
    sources: Sources
    scene: CompressScene | StreamScene
    caption: str = ""
    track: Track | None = None
    """In place of the usual one."""
    board: Board | None = None
    pairing: Pairing | None = None
    heading: str = ""
    """Over the map."""


class Stagehand:
    """Remembers the latest runs, since a lesson's pages share them. `own` is the user's data."""

    def __init__(self, own: Sources | None = None) -> None:
        self._own = own
        self._sources, self._run = lru_cache(4)(self._load), lru_cache(8)(self._compress)
        self._replay, self._projection = lru_cache(4)(self._stream), lru_cache(8)(_project)
        self._keeping = lru_cache(4)(keeping_only)

    def stage(self, moment: Moment) -> Staged:
        try:
            return self._stage(moment)
        except (LookupError, TypeError, ValidationError) as error:
            if moment.data:
                raise
            raise InputError("This page does not fit the data as it is now. Capture it again.") from error

    def _stage(self, moment: Moment) -> Staged:
        sources, scene = self._sources(_key(moment.data, moment.controls)), self._scene(moment)
        if not moment.data:  # A teacher's words are not a template.
            return Staged(moment, sources, scene, moment.caption)
        if isinstance(scene, StreamScene):
            track = stream_track(scene.replay, with_rivals=True) if moment.chart == "rivals" else None
            return Staged(moment, sources, scene, _said(moment.caption, StreamFigures(scene)), track)
        beside = replace(moment, **{"keep": "", "select": (), **moment.beside})  # type: ignore[arg-type]
        other = self._compress_scene(beside) if moment.beside else None
        orders = random_orders(scene.run) if moment.chart else None
        board = BOARDS[moment.board](scene.run) if moment.board else None
        figures, pairing = RunFigures(scene, moment.controls, other, orders, board), None
        if other:
            theirs = _said(beside.heading, RunFigures(other, moment.controls))
            pairing = Pairing(other, theirs)
        caption, heading = _said(moment.caption, figures), _said(moment.heading, figures)
        track = orders.track(moment.chart) if orders else None
        return Staged(moment, sources, scene, caption, track, board, pairing, heading)

    def _scene(self, moment: Moment) -> CompressScene | StreamScene:
        if moment.mode == "compress":
            return self._compress_scene(moment)
        streamed = self._replay(_key(moment.data, moment.controls), _key(moment.settings))
        projection = self._projection(streamed, moment.view, moment.features, moment.bearings)
        step, case = (
            stream_step_called(moment.step, streamed),
            int(moment.select[0]) if moment.select else None,
        )
        return StreamScenes(streamed, projection).at(step, Canvas.bare(projection), moment.lane, case)

    def _compress_scene(self, moment: Moment) -> CompressScene:
        data = _key(moment.data, moment.controls)
        result = self._run(data, _key(moment.settings, moment.edits))
        projection = self._projection(result, moment.view, moment.features, moment.bearings)
        if moment.keep:
            result = self._keeping(result, tuple(self._kept_by(moment, result).tolist()))
        step = 1 if moment.keep else step_called(moment.step, result)
        rows = rows_called(moment.select, result, step, moment.controls)
        selection = Selection(frozenset(rows), moment.spot)
        layers = frozenset(moment.layers) - (set() if moment.shows_wrong else {"wrong"})
        wish = Wish(layers, selection, moment.question, colour_by=moment.colour_by)
        wish = replace(wish, shows_next=moment.shows_next, shows_territory=moment.shows_territory)
        return CompressScenes(result, projection).at(step, Canvas.bare(projection), wish, hurry=False)

    def _kept_by(self, moment: Moment, result: Run) -> Ints:
        """Chance, or the run for another predictor."""
        if moment.keep == "random":
            return random_cases(result)
        settings = moment.settings | {"predictor": moment.keep}
        return self._run(_key(moment.data, moment.controls), _key(settings, ())).kept()

    def _load(self, key: str) -> Sources:
        data, controls = json.loads(key)
        if not data and self._own is None:
            raise InputError("This lesson is about data that is not open.")
        return Sources(load(data, **controls)) if data or self._own is None else self._own

    def _compress(self, data: str, key: str) -> Run:
        settings, edits = json.loads(key)
        settings, edits = TypeAdapter(Settings).validate_python(settings), [Edit(**each) for each in edits]
        result = run(self._sources(data).as_reviewed, settings, edits, strict=False)
        if result.lacks_its_check:
            result.folds.check()
        return result

    def _stream(self, data: str, key: str) -> Replay:
        return replay(self._sources(data).main, StreamSettings(**json.loads(key)[0]))


def _key(*parts: Any) -> str:
    return json.dumps(parts, sort_keys=True)


def _project(
    subject: Run | Replay,
    kind: str,
    features: tuple[int, int],
    bearings: tuple[tuple[int, float, float], ...],
) -> Projection:
    projection = subject.project(View(kind, features)) if kind else quick_view(subject)[0]
    if not bearings:
        return projection
    earlier = np.zeros_like(projection.xy)
    for row, *place in bearings:
        earlier[row] = place
    return projection.facing(earlier)


def _said(template: str, figures: object) -> str:
    words = " ".join(template.format(**figures_for(template, figures)).split())
    return re.sub(r" -(?=\d)", " −", words)
