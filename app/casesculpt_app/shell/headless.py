"""Figures from the command line: the real window, driven off screen."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSize, QTimer

from casesculpt.choices import PAGE_SUFFIXES
from casesculpt.compress.settings import Settings
from casesculpt.errors import InputError, require_choice
from casesculpt.files.options import ImportOptions
from casesculpt.files.recognising import is_workspace
from casesculpt.space.views import View
from casesculpt.teaching.lessons import PANES
from casesculpt_app import engine
from casesculpt_app.figures.films import BeforeAndAfter, Filming
from casesculpt_app.figures.shaping import Shaping
from casesculpt_app.figures.stills import LONGEST_SIDE, Still
from casesculpt_app.shell.launch import application, leave
from casesculpt_app.shell.window import Window
from casesculpt_app.state.workbench import Workbench
from casesculpt_app.widgets.theme import appearance

_PAIR = "before-and-after"


@dataclass(frozen=True)
class Request:
    file: str
    options: ImportOptions
    settings: Settings
    out: Path
    step: int | None
    mode: str | None
    figure: str | None
    view: str | None
    size: tuple[int, int] | None
    theme: str
    is_discreet: bool = False


def wait_until(condition: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer(interval=3)
    timer.timeout.connect(lambda: loop.quit() if condition() else None)
    timer.start()
    loop.exec()
    timer.stop()


def render_without_display(request: Request) -> None:
    if request.size and not all(100 <= side <= LONGEST_SIDE for side in request.size):
        raise InputError(f"Each side of a figure must be from 100 to {LONGEST_SIDE:,} pixels.")
    application()
    appearance().set(scheme=request.theme, reduced_motion=True)
    window = Window(remember=False)
    try:
        _render(window, request)
    finally:
        window.close()
        window.deleteLater()
    leave(0)


def _settle(window: Window) -> None:
    wait_until(window.is_settled)
    if problem := window.bench.notices.problem:
        raise problem


def _write_page(bench: Workbench, request: Request) -> None:
    """A workspace's lesson, unless a mode or a step is asked for."""
    from casesculpt_app.web.writing import write_lesson, write_run

    lesson, scene = bench.library.draft.lesson, bench.mode.viewing and bench.mode.viewing.scene
    engine.require_separate([request.out], [request.file])
    if lesson.moments and request.mode is request.step is None:
        write_lesson(lesson, request.out, bench.library.corrected, request.is_discreet)
    elif scene and bench.mode_name in PANES:
        write_run(scene, request.out, request.is_discreet)
    else:
        raise InputError(f"{bench.mode_name.title()} has no steps to show. Choose --mode compress or stream.")


def _render(window: Window, request: Request) -> None:
    window.resize(1440, 860)
    window.show()
    is_saved, bench = is_workspace(request.file), window.bench
    bench.set_mode(request.mode or "compress")
    if request.mode == "stream":
        bench.stream.set(seed=request.settings.seed)
    window.files.open(request.file, request.options)
    wait_until(lambda: not bench.library.worker.busy)
    if request.mode and is_saved and bench.library.sources:
        bench.set_mode(request.mode)
    if bench.library.sources and bench.compress.active and not is_saved:
        bench.compress.compression.use(bench.library.sources, request.settings)
    if request.view and bench.mode.viewing:
        bench.mode.viewing.set_view(View(request.view))
    _settle(window)
    page, playback = window.page, window.page.playback
    views = {title.lower().replace(" ", "-"): view for title, view in window.pages.views().items()}
    name = request.figure or next(iter(views))
    require_choice("figure", name, [*views, _PAIR])
    view = views.get(name) or next(iter(views.values()))
    if playback and (request.step is not None or not is_saved):
        if (request.step or 0) > playback.last:
            raise InputError(f"There is no step {request.step}: the run has steps 0 to {playback.last}.")
        playback.go_to(bench.mode.final_step() if request.step is None else request.step)
    if request.out.suffix.lower() in PAGE_SUFFIXES:
        _settle(window)
        _write_page(window.bench, request)
        return
    pixels = QSize(*request.size) if request.size else None
    is_film = request.out.suffix.lower() == ".gif"
    if playback is None and (is_film or name == _PAIR):
        raise InputError(f"{bench.mode_name.title()} has no steps to show. Choose --mode compress or stream.")
    heading = None if is_film else page.heading_for(name.replace("-", " ").capitalize())
    scale = Shaping(view, pixels, 2 if name == _PAIR else 1, bool(heading)).scale if pixels else 1
    _settle(window)

    results: list = []
    if is_film:
        Filming(page, view, request.out, scale).ended.connect(lambda problem, _: results.append(problem))
        wait_until(lambda: results)
        if results[0]:
            raise InputError(results[0])
        return
    if name == _PAIR:
        BeforeAndAfter(page, view, window).taken.connect(results.append)
        wait_until(lambda: results)
    still = results[0] if results else Still.of(view)
    still.under(heading).writer(request.out, pixels or 2)()
