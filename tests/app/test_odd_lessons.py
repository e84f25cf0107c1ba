"""Any scene of any small, odd table can be captured, staged again and made a page."""

import re

import numpy as np
import pytest
from pydantic import TypeAdapter

from casesculpt import InputError, StreamSettings, replay
from casesculpt.data.sources import Sources
from casesculpt.files.options import OUTCOMES
from casesculpt.maps.regions import Canvas
from casesculpt.scenes.compress import CompressScenes
from casesculpt.scenes.selection import LAYERS, QUESTIONS, Selection, Wish
from casesculpt.scenes.stream import StreamScenes
from casesculpt.stream.registry import METHODS
from casesculpt.teaching.capturing import captured
from casesculpt.teaching.lessons import Lesson
from casesculpt.teaching.staging import Stagehand
from casesculpt_app.web.writing import write_lesson, write_run
from tests.app.test_web_pages import unpacked
from tests.core.test_odd_tables import SEEDS, any_run, any_view, odd_table, pick

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def any_scenes(rng, data):
    result = any_run(rng, data)
    projection = result.project(any_view(rng, result.X.shape[1]))
    selection = pick(rng, [Selection(), Selection(spot=(1e3, -9.0)), Selection.of(rng.choice(len(data), 1))])
    wish = Wish(frozenset(rng.choice(list(LAYERS), 14)), selection, pick(rng, QUESTIONS))
    step = int(rng.integers(result.trace.steps + 1))
    yield CompressScenes(result, projection).at(step, Canvas.bare(projection), wish, False)
    streamed = replay(data, StreamSettings(pick(rng, METHODS), (), pick(rng, [1, 2, 50])))
    projection = streamed.project(any_view(rng, streamed.X.shape[1]))
    step = int(rng.integers(streamed.length + 1))
    yield StreamScenes(streamed, projection).at(step, Canvas.bare(projection), None, pick(rng, [None, 0]))


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_a_scene_comes_back_as_it_was_captured(seed, tmp_path):
    rng = np.random.default_rng(seed)
    try:
        data = odd_table(rng, tmp_path / "odd.csv", OUTCOMES[seed % 2])
        scenes = list(any_scenes(rng, data))
    except InputError:
        return
    adapter = TypeAdapter(Lesson)
    lesson = adapter.validate_json(adapter.dump_json(Lesson("Odd", tuple(map(captured, scenes)))))
    for scene, moment in zip(scenes, lesson.moments, strict=True):
        again = Stagehand(Sources(data)).stage(moment).scene
        assert again.words() == scene.words()
        np.testing.assert_allclose(
            again.projection.xy, scene.projection.xy, atol=1e-6 * np.ptp(scene.projection.xy)
        )
        write_run(scene, tmp_path / "run.html", bool(seed % 3), with_test_curve=True)
        assert not re.search(r"\b(nan|inf)\b", str(unpacked(tmp_path / "run.html")))
    write_lesson(lesson, tmp_path / "lesson.html", Sources(data))
    assert len(unpacked(tmp_path / "lesson.html")["index"]["pages"]) == 2
