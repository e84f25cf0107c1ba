"""What a lesson's moment asks of the window."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from casesculpt.compress.settings import Settings
from casesculpt.maps.views import View
from casesculpt_app.state.selection import Selection
from casesculpt_app.state.viewing import DEFAULT_LAYERS

if TYPE_CHECKING:
    from casesculpt.compress.sources import Sources
    from casesculpt_app.shell.window import Window

Steps = Iterator[Callable[[], object]]
"""Acts on the window, and between acts yields a condition to wait for."""

_LASTING = ("mode", "data", "controls", "settings", "view")
_PLAY_SECONDS = 8


@dataclass(frozen=True)
class Scene:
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


def scene_at(lesson: dict[str, Any], moment: int) -> Scene:
    moments = lesson["moment"]
    lasting = {name: earlier[name] for earlier in moments[:moment] for name in _LASTING if name in earlier}
    return Scene(**(lasting | moments[moment]))


def act_out(window: "Window", scene: Scene, speak: Callable[[], None]) -> Steps:
    library = window.library
    loaded: list[Sources] = []
    window.page.pause()

    def read() -> "Sources":
        from casesculpt.compress.sources import Sources
        from casesculpt.data.loading import load

        return Sources(load(scene.data, **scene.controls))

    library.lane.start(read, loaded.append)
    yield lambda: not library.lane.busy
    if loaded:
        window.page.set_active(False)
        if scene.mode == "compress":
            view = View(scene.view) if scene.view else None
            window.compress.show_data(loaded[0], replace(Settings(), **scene.settings), view, scene.controls)
        else:
            library.adopt(loaded[0], scene.controls)
        window.page.set_active(True) if scene.mode == window.mode else window.set_mode(scene.mode)
        yield from {"compress": _compress, "stream": _stream, "compare": _compare}[scene.mode](window, scene)
    speak()
    playback = window.page.playback
    if loaded and scene.play and playback:
        playback.play_range(0, playback.step, _PLAY_SECONDS)


def _compress(window: "Window", scene: Scene) -> Steps:
    from casesculpt_app.lessons.figures import rows_called, step_called

    page = window.compress
    page.viewing.set_layers(DEFAULT_LAYERS)
    page.drawer.open(scene.drawer)
    page.timeline.test_curve.setChecked(scene.test_curve)
    yield page.is_settled
    if run := page.compression.run:
        step = step_called(scene.step, run)
        page.viewing.playback.go_to(step)
        rows = rows_called(scene.select, run, step, scene.controls)
        page.viewing.select(Selection.of(rows), scene.asks_why)
        yield page.is_settled


def _stream(window: "Window", scene: Scene) -> Steps:
    from casesculpt_app.lessons.figures import stream_step_called

    page = window.page_for("stream")
    page.streaming.borrow(**scene.settings)
    yield page.is_settled
    if replay := page.replay:
        page.playback.go_to(stream_step_called(scene.step, replay))
        yield page.is_settled


def _compare(window: "Window", scene: Scene) -> Steps:
    page = window.page_for("compare")
    {"figure one": page.show_figure_one, "matrix": page.show_matrix}[scene.show]()
    yield page.is_settled
