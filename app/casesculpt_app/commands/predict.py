"""`casesculpt predict`: a saved model answers new rows."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from casesculpt.files.options import ImportOptions
from casesculpt_app import engine
from casesculpt_app.commands.console import Download, consent, note, option, progress_bar
from casesculpt_app.commands.importing import with_import_options


@partial(
    with_import_options, only=("sheet", "header", "separator", "decimal", "missing", "encoding", "vectors")
)
def predict(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A .casemodel file.")],
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A table with the model's columns, pictures, or vectors.")
    ],
    out: Annotated[Path, option("ROWS", "Write the rows with their answers (.csv, .tsv or .xlsx).")],
    options: ImportOptions,
    download: Download = None,
) -> None:
    """Give each row of a table its answer, how sure that is, and the cases behind them."""
    engine.require_table_suffix(out)
    engine.require_separate([out], (model, file, options.vectors))
    with progress_bar():
        loaded = engine.load_model(model, consent(download, otherwise=False))
        notes = engine.exports.write_predictions(loaded, file, out, explained=True, options=options)
    for line in notes:
        note(line)
    print(f"Wrote {out}, from {loaded.description[0]}")
