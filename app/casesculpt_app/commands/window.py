"""`casesculpt [FILE]`: the window."""

from typing import Annotated

import typer

from casesculpt.files.options import ImportOptions
from casesculpt_app.commands.importing import with_import_options
from casesculpt_app.system import require_display


@with_import_options
def window(
    options: ImportOptions,
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="A table, a workspace or a built-in name.")
    ] = None,
    handed_over: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Open the window. This is what `casesculpt [FILE]` does."""
    require_display()
    from casesculpt_app.shell.launch import launch

    launch(file, options, handed_over)
