"""A scene as a page of a lesson."""

from dataclasses import asdict, replace

import numpy as np
from pydantic import TypeAdapter

from casesculpt.compress.settings import Settings
from casesculpt.scenes.compress import CompressScene
from casesculpt.scenes.scene import Scene
from casesculpt.scenes.stream import StreamScene
from casesculpt.teaching.lessons import Moment

_BEARINGS = 24


def captured(scene: Scene, test_curve: bool = False) -> Moment:
    """It has the panes that the scene calls for, and the scene's own caption to start from."""
    view, xy = scene.projection.view, scene.projection.xy
    rows = np.unique(np.linspace(0, len(xy) - 1, _BEARINGS).astype(int))
    places = (xy[rows] - xy.mean(axis=0)).tolist()
    moment = Moment(
        view=view.kind,
        features=view.features,
        bearings=tuple((row, x, y) for row, (x, y) in zip(rows.tolist(), places, strict=True)),
        caption=scene.words().caption,
        step=scene.step,
    )
    if isinstance(scene, StreamScene):
        return replace(
            moment,
            mode="stream",
            settings=TypeAdapter(dict).dump_python(asdict(scene.replay.settings), mode="json"),
            panes=("stage", "lanes", "timeline"),
            select=() if scene.case is None else (int(scene.case),),
            lane=scene.frame.shown.id if scene.picked else None,
        )
    assert isinstance(scene, CompressScene)
    wish = scene.wish
    return replace(
        moment,
        settings=TypeAdapter(Settings).dump_python(scene.run.settings, mode="json"),
        edits=tuple(vars(edit) | {"rows": list(edit.rows)} for edit in scene.run.edits),
        panes=("stage", "inspector" if wish.selection.rows or wish.selection.spot else "timeline"),
        select=tuple(sorted(wish.selection.rows)),
        spot=wish.selection.spot,
        asks_why=wish.question == "prediction",
        working=wish.question == "working",
        shows_next=wish.shows_next,
        shows_wrong="wrong" in wish.layers,
        shows_territory=wish.shows_territory,
        layers=tuple(sorted(wish.layers)),
        colour_by=wish.colour_by,
        test_curve=test_curve,
    )
