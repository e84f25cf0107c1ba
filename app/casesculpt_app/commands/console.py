"""What every command shares: options, results to standard output, progress to standard error."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from inspect import signature
from typing import Annotated, Any, TypeVar

import typer

from casesculpt.work import watching

Made = TypeVar("Made")
_bars: list[Any] = []  # The one on show, which must make way for a question.
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of every random choice.")]


def option(metavar: str | None, text: str, *flags: str, **limits: Any) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, **limits)


def from_options(kind: type[Made], context: typer.Context, **changes: Any) -> Made:
    """Settings whose fields take the command's options of the same name."""
    names = signature(kind).parameters
    return kind(**{name: value for name, value in context.params.items() if name in names} | changes)


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def note(text: str) -> None:
    print(text, file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the engine's checkpoints: as a bar on a terminal, otherwise a line for each stage."""
    if not sys.stderr.isatty():
        announced = {""}

        def announce(stage: str, done: float) -> None:
            if stage not in announced:
                announced.add(stage)
                note(f"{stage}…")

        with watching(announce):
            yield
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=1)

        def advance(stage: str, done: float) -> None:
            if stage:
                bar.update(task, description=escape(stage), completed=done)

        _bars[:] = [bar]
        with watching(advance):
            yield


Download = Annotated[
    bool | None,
    option(
        None, "Whether a pretrained encoder may be fetched. A terminal is asked.", "--download/--no-download"
    ),
]


def consent(download: bool | None, otherwise: bool = True) -> bool | Callable[[str, str], bool]:
    """Where there is nobody to ask, naming a model is asking for it; a file that names one is not."""
    if download is not None or not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return otherwise if download is None else download

    def ask(model: str, size: str) -> bool:
        with _pausing():
            return typer.confirm(f"Download {model} ({size}) from the Hugging Face hub?", err=True)

    return ask


@contextmanager
def _pausing() -> Iterator[None]:
    for bar in _bars:
        bar.stop()
    yield
    for bar in _bars:
        bar.start()


def print_aligned(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        print(
            "  ".join(printable(cell).ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def printable(text: str) -> str:
    """A cell's control characters must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
