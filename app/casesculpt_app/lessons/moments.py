"""The lessons, which are TOML files among the assets, and what each moment asks of the workbench."""

import tomllib
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from casesculpt.assets import asset
from casesculpt.compress.settings import Settings
from casesculpt.scenes.selection import DEFAULT_LAYERS, Selection
from casesculpt.space.views import View
from casesculpt_app import engine
from casesculpt_app.state.workbench import Workbench

Steps = Iterator[Callable[[], object]]
"""Acts on the workbench, and between acts yields a condition to wait for."""
Act = Generator[Callable[[], object], None, bool]

_LASTING = ("mode", "data", "controls", "settings", "view")
_PLAY_SECONDS = 8


@cache
def lessons() -> dict[str, dict[str, Any]]:
    files = sorted(
        (file for file in asset("lessons").iterdir() if file.name.endswith(".toml")),
        key=lambda file: file.name,
    )
    return {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text(encoding="utf-8")) for file in files
    }


def lesson_titles() -> dict[str, str]:
    return {
        name: f"{number}. {lesson['title']}" for number, (name, lesson) in enumerate(lessons().items(), 1)
    }


@dataclass(frozen=True)
class Moment:
    """The first five fields last until a later moment replaces them; docs/teaching.md describes all."""

    mode: str = "compress"
    data: str = "iris"
    controls: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    view: str = ""
    caption: str = ""
    point: str = ""
    step: int | str = 0
    play: bool = False
    select: str = ""
    asks_why: bool = False
    working: bool = False
    drawer: str = ""
    test_curve: bool = False
    show: str = ""

    @property
    def question(self) -> str:
        return "working" if self.working else "prediction" if self.asks_why else "worth"


def moment_at(lesson: dict[str, Any], number: int) -> Moment:
    moments = lesson["moment"]
    lasting = {name: earlier[name] for earlier in moments[:number] for name in _LASTING if name in earlier}
    return Moment(**(lasting | moments[number]))


def act_out(bench: Workbench, moment: Moment, speak: Callable[[bool], None]) -> Steps:
    """`speak` is told whether the moment stands as written: the user may have changed it meanwhile."""
    library, is_intact = bench.library, False
    loaded: list[engine.Sources] = []
    bench.mode.pause()

    def read() -> "engine.Sources":
        return engine.Sources(engine.load(moment.data, **moment.controls))

    def is_ours() -> bool:
        return bench.mode_name == moment.mode and library.sources is loaded[0]

    library.worker.start(read, loaded.append)
    yield lambda: not library.worker.busy
    if loaded:
        with bench.switching_to(moment.mode):
            if moment.mode == "compress":
                view = View(moment.view) if moment.view else None
                bench.compress.show_data(loaded[0], Settings(**moment.settings), view, moment.controls)
            else:
                library.adopt(loaded[0], moment.controls)
        act = {"compress": _compress, "stream": _stream, "compare": _compare}[moment.mode]
        is_intact = (yield from act(bench, moment, is_ours)) and is_ours()
    speak(is_intact)
    if is_intact and moment.play and bench.mode.viewing:
        last = (playback := bench.mode.viewing.playback).step
        playback.go_to(0)
        yield bench.is_settled  # A sharp map follows a run only from where it was last drawn.
        if is_ours() and playback.step == 0:
            playback.play_range(0, last, _PLAY_SECONDS)


def _compress(bench: Workbench, moment: Moment, is_ours: Callable[[], bool]) -> Act:
    from casesculpt_app.lessons.figures import rows_called, step_called

    compression, viewing = bench.compress.compression, bench.compress.viewing
    viewing.set_layers(DEFAULT_LAYERS)
    viewing.set_colours(None)
    bench.compress.set_panels(moment.drawer, moment.test_curve)
    yield bench.is_settled
    run = compression.run
    if not (is_ours() and run and run.is_decided and run.settings == Settings(**moment.settings)):
        return False
    step = step_called(moment.step, run)
    selection = Selection.of(rows_called(moment.select, run, step, moment.controls))
    viewing.playback.go_to(step)
    viewing.select(selection, moment.question)
    yield bench.is_settled
    now = (compression.run, viewing.playback.step, viewing.selection, viewing.question)
    return now == (run, step, selection, moment.question)


def _stream(bench: Workbench, moment: Moment, is_ours: Callable[[], bool]) -> Act:
    from casesculpt_app.lessons.figures import stream_step_called

    bench.stream.borrow(**moment.settings)
    settings = bench.stream.settings
    yield bench.is_settled
    if not (is_ours() and (replay := bench.stream.replay) and replay.settings == settings):
        return False
    bench.stream.viewing.playback.go_to(stream_step_called(moment.step, replay))
    yield bench.is_settled
    return bench.stream.replay is replay


def _compare(bench: Workbench, moment: Moment, is_ours: Callable[[], bool]) -> Act:
    {"figure one": bench.compare.show_figure_one, "matrix": bench.compare.show_matrix}[moment.show]()
    choices = bench.compare.choices
    yield bench.is_settled
    return bench.compare.choices == choices and bench.compare.task.finished
