"""The `casesculpt` command. Qt loads only for the commands that draw."""

import atexit
import gc
import sys
from importlib import import_module

import typer

from casesculpt.errors import OUT_OF_MEMORY, InputError

COMMANDS = ("window", "describe", "compress", "stream", "compare", "render")


def build(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        help="Understand and shrink a case base. With no command, `casesculpt [FILE]` opens the window.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(lambda: None)  # Keeps the command's name in the syntax when there is only one.
    for name in names:
        app.command(name)(getattr(import_module(f"casesculpt_app.commands.{name}"), name))
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Collecting among the libraries' million objects, on import and on exit, takes a third of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if not arguments or arguments[0] not in (*COMMANDS, "-h", "--help"):
        arguments = ["window", *arguments]
    try:
        build((arguments[0],) if arguments[0] in COMMANDS else COMMANDS)(arguments, prog_name="casesculpt")
    except (InputError, MemoryError) as error:
        print(f"casesculpt: {error if isinstance(error, InputError) else OUT_OF_MEMORY}", file=sys.stderr)
        sys.exit(1)
