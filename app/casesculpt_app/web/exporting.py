"""Export → Web page."""

from functools import partial

from PySide6.QtWidgets import QWidget

from casesculpt.data.catalogue import BUILT_IN
from casesculpt.teaching.lessons import lessons
from casesculpt_app.modes.page import Page
from casesculpt_app.web import writing
from casesculpt_app.widgets import paths

_KIND, _TITLE = "Web page (*.html *.htm)", "Save a web page"


def export_page(page: Page, lesson: str | None) -> None:
    """Of the lesson with this name, "" being the user's own; or else of the run or stream on show."""
    bench, data = page.bench, page.bench.library.corrected
    bench.mode.pause()
    if lesson:
        if path := paths.path_to_save(page.window(), _TITLE, f"{lesson}.html", _KIND):
            bench.writer.write(path, partial(writing.write_lesson, lessons()[lesson], path))
        return
    if data is None:
        return
    is_public = data.main.source in BUILT_IN and len(data.parts) == 1  # An attached file is the user's own.
    is_discreet = False if is_public else _ask_about_the_data(page.window())
    if is_discreet is None or not (
        path := page.ask_path(_TITLE, "run.html" if lesson is None else "lesson.html", _KIND)
    ):
        return
    if lesson is not None:
        bench.writer.write(
            path, partial(writing.write_lesson, bench.library.draft.lesson, path, data, is_discreet)
        )
    elif scene := bench.mode.viewing and bench.mode.viewing.scene:
        bench.writer.write(
            path, partial(writing.write_run, scene, path, is_discreet, bench.compress.test_curve)
        )


def _ask_about_the_data(parent: QWidget) -> bool | None:
    """Whether to leave out names and original rows; None to cancel."""
    detail = (
        "Whoever you give it to can read the names, values, texts and pictures of the cases on it. "
        "Each case's place on the map and its outcome always stay in, as do columns' names and captions."
    )
    offer = "Leave out names and original rows"
    return paths.ask_to_leave_out(parent, "A web page holds your data.", detail, offer)
