"""What a lesson's moment asks of the window."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from casesculpt.compress.settings import Settings
from casesculpt.space.views import View
from casesculpt_app.state.selection import Selection
from casesculpt_app.state.viewing import DEFAULT_LAYERS

if TYPE_CHECKING:
    from casesculpt.data.sources import Sources
    from casesculpt_app.shell.window import Window

Steps = Iterator[Callable[[], object]]
"""Acts on the window, and between acts yields a condition to wait for."""
Act = Generator[Callable[[], object], None, bool]

_LASTING = ("mode", "data", "controls", "settings", "view")
_PLAY_SECONDS = 8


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
    drawer: str = ""
    test_curve: bool = False
    show: str = ""


def scene_at(lesson: dict[str, Any], moment: int) -> Moment:
    moments = lesson["moment"]
    lasting = {name: earlier[name] for earlier in moments[:moment] for name in _LASTING if name in earlier}
    return Moment(**(lasting | moments[moment]))


def act_out(window: "Window", scene: Moment, speak: Callable[[bool], None]) -> Steps:
    """`speak` is told whether the scene stands as written: the user may have changed it meanwhile."""
    library, is_intact = window.library, False
    loaded: list[Sources] = []
    window.page.pause()

    def read() -> "Sources":
        from casesculpt.data.loading import load
        from casesculpt.data.sources import Sources

        return Sources(load(scene.data, **scene.controls))

    def is_ours() -> bool:
        return window.mode == scene.mode and library.sources is loaded[0]

    library.worker.start(read, loaded.append)
    yield lambda: not library.worker.busy
    if loaded:
        window.page.set_active(False)
        if scene.mode == "compress":
            view = View(scene.view) if scene.view else None
            window.compress.show_data(loaded[0], Settings(**scene.settings), view, scene.controls)
        else:
            library.adopt(loaded[0], scene.controls)
        window.page.set_active(True) if scene.mode == window.mode else window.set_mode(scene.mode)
        act = {"compress": _compress, "stream": _stream, "compare": _compare}[scene.mode]
        is_intact = (yield from act(window.page, scene, is_ours)) and is_ours()
    speak(is_intact)
    if is_intact and scene.play and (playback := window.page.playback):
        last = playback.step
        playback.go_to(0)
        yield window.page.is_settled  # A sharp map follows a run only from where it was last drawn.
        if is_ours() and playback.step == 0:
            playback.play_range(0, last, _PLAY_SECONDS)


def _compress(page: Any, scene: Moment, is_ours: Callable[[], bool]) -> Act:
    from casesculpt_app.lessons.figures import rows_called, step_called

    viewing = page.viewing
    viewing.set_layers(DEFAULT_LAYERS)
    page.drawer.open(scene.drawer)
    page.timeline.test_curve.setChecked(scene.test_curve)
    yield page.is_settled
    run = page.compression.run
    if not (is_ours() and run and run.trace.finished and run.settings == Settings(**scene.settings)):
        return False
    step = step_called(scene.step, run)
    selection = Selection.of(rows_called(scene.select, run, step, scene.controls))
    viewing.playback.go_to(step)
    viewing.select(selection, scene.asks_why)
    yield page.is_settled
    now = (page.compression.run, viewing.playback.step, viewing.selection, viewing.asks_why)
    return now == (run, step, selection, scene.asks_why)


def _stream(page: Any, scene: Moment, is_ours: Callable[[], bool]) -> Act:
    from casesculpt_app.lessons.figures import stream_step_called

    page.streaming.borrow(**scene.settings)
    settings = page.streaming.settings
    yield page.is_settled
    if not (is_ours() and (replay := page.replay) and replay.settings == settings):
        return False
    page.playback.go_to(stream_step_called(scene.step, replay))
    yield page.is_settled
    return page.replay is replay


def _compare(page: Any, scene: Moment, is_ours: Callable[[], bool]) -> Act:
    {"figure one": page.show_figure_one, "matrix": page.show_matrix}[scene.show]()
    choices = page.comparison.choices
    yield page.is_settled
    return page.comparison.choices == choices and page.comparison.task.finished
