"""`casesculpt compare`: EnergyCompress against its rivals, over many splits."""

from pathlib import Path
from typing import Annotated

import typer

from casesculpt.errors import InputError, require_choice
from casesculpt.experiments.design import ENERGY_COMPRESS, PROTOCOLS, TABLES, Design
from casesculpt.files.options import ImportOptions
from casesculpt.predictors.registry import PREDICTORS
from casesculpt.selectors.registry import SELECTORS
from casesculpt_app import engine
from casesculpt_app.commands.compress import STOPS, Distance, Sample, Scaling, Similarity, stop_rule
from casesculpt_app.commands.console import (
    Download,
    Json,
    Seed,
    consent,
    from_options,
    note,
    option,
    print_json,
    progress_bar,
)
from casesculpt_app.commands.importing import with_import_options


@with_import_options
def compare(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE_OR_FOLDER...", help="Tables, folders of them, or built-in names."),
    ],
    options: ImportOptions,
    predictor: Annotated[
        list[str] | None, option("P", f"{', '.join(PREDICTORS)}. Repeatable; by default the protocol's.")
    ] = None,
    selector: Annotated[
        list[str] | None,
        option(
            "S", f"{', '.join(SELECTORS)}, or {ENERGY_COMPRESS} for no rival. Repeatable; by default all."
        ),
    ] = None,
    protocol: Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(PROTOCOLS)}.")] = "paper",
    splits: Annotated[
        int | None, option("N", "Splits of each set; by default the protocol's.", min=1)
    ] = None,
    recipe: Annotated[str, option("R", "recommended or paper; by default the protocol's.")] = "",
    stop: Annotated[str | None, option("RULE", STOPS)] = None,
    k: Annotated[int, typer.Option("--k", "-k", help="Neighbours, for knn.")] = 7,
    scaling: Scaling = "standard",
    distance: Distance = "euclidean",
    similarity: Similarity = None,
    sample: Sample = None,
    seed: Seed = 0,
    jobs: Annotated[int | None, option("N", "Processes to use; by default one a core.", min=1)] = None,
    table: Annotated[
        list[str] | None, option("NAME", f"What to print or write: {', '.join(TABLES)}. Repeatable.")
    ] = None,
    out: Annotated[
        Path | None, option("FILE", "Write the tables (.md, .tex), or one, by default table3 (.csv, .xlsx).")
    ] = None,
    download: Download = None,
    as_json: Json = False,
) -> None:
    """Compare EnergyCompress with rival selectors on held-out rows, as the paper's tables do."""
    rivals = [
        name.lower().replace("-", "").replace("energycompress", ENERGY_COMPRESS)
        for name in selector or SELECTORS
    ]
    entrants = {"predictors": tuple(predictor or ()), "rivals": tuple(rivals)}
    design = from_options(
        Design,
        context,
        **entrants,
        splits=splits or 0,
        stop=stop_rule(stop),
        learning="learning" in (table or ()),
    )
    if sample and protocol == "paper":
        raise InputError(
            "The paper's protocol sets its own sizes. Use --sample with --protocol everyday or whole."
        )
    for name in table or ():
        require_choice("table", name, TABLES)
    usual = ["table3", "table4", "matrix", "upper_bound"]
    shown = table or [name for name in usual if name != "matrix" or len(design.predictors) > 1]
    written = shown if out and engine.holds_many(out) else table or shown[:1]
    if out and not engine.holds_many(out) and len(written) > 1:
        raise InputError(f"{out} can hold one table. Give one --table, or write .md or .tex.")
    with progress_bar():
        data, data_notes = engine.gather(files, design, options, consent(download))
        if out:
            engine.require_not_an_input(out, data)
        design = engine.suited(design, data)
        results = engine.Results(design, data, list(engine.run_grid(data, design, jobs)), data_notes)
    if not results.trials:
        raise InputError(results.notes[len(data_notes)])
    for line in results.notes:
        note(line)
    sheets = engine.tables(results)
    try:  # Neither the output nor the file failing may lose the results from the other.
        if as_json:
            print_json(engine.summary(results))
        else:
            print(results.description, *(sheets[name].text() for name in shown), sep="\n\n")
    finally:
        if out:
            engine.write_sheets([sheets[name] for name in written], out)
