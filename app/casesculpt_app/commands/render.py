"""`casesculpt render`: figures, films and web pages, with no display."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from casesculpt.choices import PAGE_SUFFIXES, VIEWS
from casesculpt.compress.settings import Settings
from casesculpt.errors import InputError, require_choice
from casesculpt.files.options import ImportOptions
from casesculpt.teaching.lessons import find_lesson, lessons
from casesculpt_app.commands.compress import Predictor, Recipe, Sample, Similarity
from casesculpt_app.commands.console import Seed, option
from casesculpt_app.commands.importing import File, with_import_options
from casesculpt_app.system import require_libraries


@with_import_options
def render(
    file: File,
    options: ImportOptions,
    out: Annotated[
        Path, option("FIGURE", "A .png, .svg or .pdf; a .gif films the run, and a .html plays it.")
    ],
    step: Annotated[int | None, option("N", "By default the chosen step, or a stream's end.", min=0)] = None,
    mode: Annotated[str | None, typer.Option(help="compress (the default) or stream.")] = None,
    figure: Annotated[
        str | None, typer.Option(help="Which view: map, competence, before-and-after, window, …")
    ] = None,
    predictor: Predictor = "knn",
    recipe: Recipe = "recommended",
    similarity: Similarity = None,
    view: Annotated[str | None, typer.Option(help=f"One of {', '.join(VIEWS)}; by default the best.")] = None,
    sample: Sample = None,
    seed: Seed = 0,
    size: Annotated[str | None, option("WxH", "In pixels, such as 1600x1200.")] = None,
    theme: Annotated[str, typer.Option(help="light or dark.")] = "light",
    anonymous: Annotated[
        bool, option(None, "Leave names and original rows out of a web page.", "--anonymous")
    ] = False,
) -> None:
    """Draw a figure, a film or a web page of a run or a workspace.

    For a web page, FILE may be a lesson's name or number, or "lessons" for all of them, with an index.
    """
    require_choice("kind of figure", out.suffix.lower(), (".png", ".svg", ".pdf", ".gif", *PAGE_SUFFIXES))
    if anonymous and out.suffix.lower() not in PAGE_SUFFIXES:
        raise InputError("--anonymous is for web pages. A figure shows what the window does.")
    require_choice("mode", mode or "compress", ("compress", "stream"))
    require_choice("theme", theme, ("light", "dark"))
    require_choice("view", view or "pca", VIEWS)
    match = re.fullmatch(r"(\d+)[x×X](\d+)", size or "")
    if size and not match:
        raise InputError(f"--size takes a width and a height, such as 1600x1200, not {size!r}.")
    settings = Settings(predictor=predictor, recipe=recipe, sample=sample, seed=seed, similarity=similarity)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    os.environ.setdefault(
        "QT_LOGGING_RULES", "default.warning=false"
    )  # That platform warns of what it lacks.
    require_libraries("offscreen")
    if (
        out.suffix.lower() in PAGE_SUFFIXES
        and not os.path.exists(file)
        and (file == "lessons" or find_lesson(file))
    ):
        _render_lessons(find_lesson(file), out)
        return
    from casesculpt_app.shell.headless import Request, render_without_display

    pixels = (int(match[1]), int(match[2])) if match else None
    render_without_display(
        Request(file, options, settings, out, step, mode, figure, view, pixels, theme, anonymous)
    )


def _render_lessons(name: str | None, out: Path) -> None:
    """With no name, all of them."""
    from casesculpt_app.web.writing import write_lesson, write_site

    if name:
        write_lesson(lessons()[name], out)
    else:
        with suppress(OSError):  # Writing the first page then says what is wrong.
            out.parent.mkdir(parents=True, exist_ok=True)
        write_site(out)
