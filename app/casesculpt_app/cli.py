"""The `casesculpt` command. Qt loads only for the commands that draw."""

import atexit
import gc
import logging
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

import typer

from casesculpt import __version__
from casesculpt.errors import OUT_OF_MEMORY, InputError, TooLarge, cause_of
from casesculpt_app.commands.interrupting import handling, leave_in_order

COMMANDS = ("window", "describe", "compress", "predict", "review", "stream", "compare", "render")
_LOG_LINE = "%(asctime)s %(levelname)s %(name)s: %(message)s"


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
    _open_streams()
    names = (arguments[0],) if arguments[0] in COMMANDS else COMMANDS
    try:
        if log := os.environ.get("CASESCULPT_LOG"):
            logging.basicConfig(filename=log, encoding="utf-8", level=logging.INFO, format=_LOG_LINE)
        logging.getLogger(__name__).info("CaseSculpt %s on %s: %s", __version__, sys.platform, arguments)
        # In Qt's event loop an exception would end nothing.
        with handling(leave_in_order, () if arguments[0] in ("window", "render") else (signal.SIGTERM,)):
            try:
                build(names)(arguments, prog_name="casesculpt")
            finally:
                sys.stdout.flush()
    except TooLarge as error:
        _fail(f"{error} {error.advice}")
    except (InputError, MemoryError) as error:
        _fail(str(error) if isinstance(error, InputError) else OUT_OF_MEMORY)
    except OSError as error:
        if not error.filename:  # Standard output, which Python would try to flush again on leaving.
            sys.stdout = open(os.devnull, "w")  # noqa: SIM115
        _fail(f"{error.filename or 'The output'} cannot be written: {cause_of(error)}.")


def _open_streams() -> None:
    """Under pythonw there are none. Redirected on Windows, they have a code page that lacks our arrows."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if (stream := getattr(sys, name)) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
        elif mode == "w" and hasattr(stream, "reconfigure"):
            is_set = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if is_set else "utf-8", errors="replace")


def _fail(message: str) -> None:
    with suppress(OSError):
        print(f"casesculpt: {message}", file=sys.stderr)
    sys.exit(1)
