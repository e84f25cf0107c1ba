"""`casesculpt stream`: keep a few cases of a table of any length."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, replace
from itertools import chain
from typing import Annotated, Any, TypeAlias

import typer

from casesculpt.choices import DISTANCES, SCALINGS
from casesculpt.files.options import ImportOptions
from casesculpt.stream.registry import METHODS
from casesculpt.stream.settings import ORDERS, StreamSettings
from casesculpt_app import engine
from casesculpt_app.commands.compress import Similarity, WeightsFile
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
from casesculpt_app.commands.interrupting import EndlessInput, handling, leave_in_order
from casesculpt_app.commands.keeping import KeptMedia, OutPictures, OutVectors

_Kept: TypeAlias = "tuple[engine.Table, engine.Dataset, dict[str, Any]]"
"""The kept rows; the data set, which is whole if it has media; and the report."""
_COLUMNS = {
    "seconds": ("Time (s)", ".4f"),
    "size": ("Size", "d"),
    "mean_size": ("Mean size", ".1f"),
    "competence": ("Coverage", ".3f"),
    "mean_competence": ("Mean coverage", ".3f"),
    "retrieval_distance": ("Retrieval distance", ",.1f"),
}


@with_import_options
def stream(
    context: typer.Context,
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE", help="A table, a built-in name such as iris, or - for standard input."
        ),
    ],
    options: ImportOptions,
    capacity: Annotated[int, option("K", "The most cases to keep.")] = StreamSettings.capacity,
    epsilon: Annotated[float, option("E", "The sieves' spacing, between 0 and 1.")] = StreamSettings.epsilon,
    length: Annotated[int | None, option("N", "Stream only so many rows.")] = None,
    method: Annotated[str, option("NAME", f"One of {', '.join(METHODS)}.")] = StreamSettings.method,
    order: Annotated[
        str, option("NAME", f"One of {', '.join(ORDERS)}. Only file is a strict single pass.")
    ] = StreamSettings.order,
    seed: Seed = StreamSettings.seed,
    out: Annotated[
        str | None, option("KEPT", "Write the kept rows to this .csv, .tsv or .xlsx file.")
    ] = None,
    out_vectors: OutVectors = None,
    out_pictures: OutPictures = None,
    rivals: Annotated[
        list[str] | None,
        option("NAMES", "Also run these methods (with commas between, or all), and measure each, in memory."),
    ] = None,
    held_out: Annotated[
        int | None, option("N", "Measure coverage on N rows kept out of the stream, as the window does.")
    ] = None,
    initial: Annotated[
        int | None, option("N", "Initial cases. By default a quarter of the stream, from 50 to 1,000.")
    ] = None,
    evaluation: Annotated[
        int, option("N", "The most initial cases in the evaluation set.")
    ] = StreamSettings.evaluation,
    drifts: Annotated[
        bool | None, typer.Option("--drifts/--no-drifts", help="Whether the cases change with time.")
    ] = None,
    window: Annotated[
        int | None, option("N", "Swap judges by the latest N cases. By default 200 under drift, else none.")
    ] = None,
    radius: Annotated[
        float | None, option("R", "The footprint methods' radius. By default from the data.")
    ] = None,
    distance: Annotated[
        str | None,
        option("NAME", f"One of {', '.join(DISTANCES)}. By default gower if there are categories."),
    ] = None,
    scaling: Annotated[str, option("NAME", f"One of {', '.join(SCALINGS)}.")] = StreamSettings.scaling,
    similarity: Similarity = StreamSettings.similarity,
    weights: WeightsFile = None,
    use_classes: Annotated[
        bool, typer.Option(help="Whether a case serves its own class best, which keeps rare classes.")
    ] = StreamSettings.use_classes,
    download: Download = None,
    as_json: Json = False,
) -> None:
    """Keep a few representative rows of a table of any length, in bounded memory."""
    names = [name.strip().lower() for given in rivals or () for name in given.split(",") if name.strip()]
    measured = bool(names or held_out)
    names = list(METHODS) if names == ["all"] else names
    spelled = {"method": method.lower(), "order": order.lower(), "rivals": tuple(names)}
    settings = from_options(
        StreamSettings, context, **spelled, held_out=held_out if measured else 0, weights=None
    )

    if out is not None:
        engine.require_table_suffix(out)
    engine.require_separate([out, out_vectors], [file, weights, options.vectors])
    (media := KeptMedia(out_vectors, out_pictures)).require_room()
    source: Any = EndlessInput(sys.stdin.buffer) if file == "-" else file
    with progress_bar(), handling(source.end) if file == "-" else nullcontext():
        chunks = engine.read_chunks(source, options)
        if weights or options.encoder or any(media):
            chunks = chain([first := next(chunks)], chunks)
            media.require_in(head := engine.interpret(first, options))
            engine.fetch_models(head, consent(download))
            settings = replace(settings, weights=engine.read_weights(weights, head) if weights else None)
        rows, dataset, result = (_measure if measured else _pass_once)(chunks, options, settings)
        media.write(dataset, [row - 1 for row in result["kept_rows"]])
        if out is not None:
            engine.write_rows(rows, range(len(rows)), out)
    if file == "-" and source.ended_by:
        result["notes"].append(f"The stream was interrupted after {result['seen']:,} cases.")
    for text in result["notes"]:
        note(text)
    if as_json:
        print_json(result | {"settings": asdict(settings), "out": out})
    else:
        _print_report(result, settings, measured, out)
    if file == "-" and source.ended_by:
        leave_in_order(source.ended_by)


def _print_report(result: dict[str, Any], settings: StreamSettings, measured: bool, out: str | None) -> None:
    print(f"{METHODS[settings.method].label} kept {result['kept']:,} of {result['seen']:,} cases.")
    print(
        f"Order: {settings.order}. "
        f"Initial cases: {result['initial']:,}, with {result['evaluation']:,} in the evaluation set."
    )
    print(result["suited_for"])
    if measured:
        print(f"Coverage is on {result['held_out']:,} held-out cases; means are over the second half.\n")
        print("\n".join(_table(result["measures"].values())))
    print(f"Wrote the kept rows to {out}." if out else "Save the kept rows with --out KEPT.csv.")


def _pass_once(chunks: Iterator["engine.Table"], options: ImportOptions, settings: StreamSettings) -> "_Kept":
    done = engine.one_pass(chunks, options, settings)
    return (
        done.rows,
        done.head,
        _result(settings, done.head, done.opening, done.seen, done.ids.tolist(), done.notes),
    )


def _measure(chunks: Iterator["engine.Table"], options: ImportOptions, settings: StreamSettings) -> "_Kept":
    table = engine.whole_table(chunks, lambda rows: engine.require_replayable(rows, settings))
    dataset = engine.interpret(table, options)
    run = engine.replay(dataset, settings)
    kept = sorted(run.kept.tolist())
    traces = run.traces | {"greedy": run.reference}
    held, notes = len(run.arrivals.held_out), list(run.notes)
    if held and settings.held_out is None:
        notes.append(
            f"{held:,} rows are held out to measure coverage, as in the window, and cannot be kept. "
            "With --held-out 0, every row is offered."
        )
    return (
        dataset.table.take(kept),
        dataset,
        _result(settings, dataset, run.arrivals.opening, run.length, kept, notes)
        | {
            "held_out": held,
            "measures": {name: {"label": trace.label} | trace.summary() for name, trace in traces.items()},
        },
    )


def _result(
    settings: StreamSettings,
    dataset: "engine.Dataset",
    opening: "engine.Opening",
    seen: int,
    kept: list[int],
    notes: Iterable[str],
) -> dict[str, Any]:
    return {
        "seen": seen,
        "kept": len(kept),
        "kept_rows": [row + 1 for row in kept],
        "initial": opening.count,
        "evaluation": len(opening.evaluation),
        "held_out": 0,
        "target": dataset.target_column,
        "features": dataset.feature_names,
        "distance": opening.space.distance.kind,
        "similarity": opening.space.similarity,
        "suited_for": settings.suited_for(opening.space),
        "notes": [*engine.reading_notes(dataset), *notes],
    }


def _table(measures: Iterable[dict[str, Any]]) -> Iterator[str]:
    yield " " * 20 + "  ".join(title for title, _ in _COLUMNS.values())
    for row in measures:
        cells = (
            ("–" if row[key] is None else format(row[key], form)).rjust(len(title))
            for key, (title, form) in _COLUMNS.items()
        )
        yield row["label"].ljust(20) + "  ".join(cells)
