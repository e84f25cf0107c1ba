"""`casesculpt compress`, and the options that describe a run."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from casesculpt.choices import DISTANCES, SCALINGS
from casesculpt.compress.settings import Settings
from casesculpt.files.options import ImportOptions
from casesculpt.predictors.registry import PREDICTORS
from casesculpt.space.registry import SPACES
from casesculpt.space.views import View
from casesculpt_app import engine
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
from casesculpt_app.commands.importing import File, with_import_options
from casesculpt_app.commands.keeping import KeptMedia, OutPictures, OutVectors

Predictor = Annotated[str, typer.Option(metavar="P", help=f"One of {', '.join(PREDICTORS)}.")]
Recipe = Annotated[str, option("R", "recommended or paper.")]
Scaling = Annotated[str, typer.Option(help=f"One of {', '.join(SCALINGS)}.")]
Distance = Annotated[str, typer.Option(help=f"One of {', '.join(DISTANCES)}.")]
Similarity = Annotated[str | None, option("S", f"One of {', '.join(SPACES)}. The vote's default is auto.")]
WeightsFile = Annotated[str | None, option("FILE", "A table of feature names and their weights.")]
STOPS = "checked, guarded, one_se, best, loss, a number of cases, or a share such as 0.1."
Sample = Annotated[int | None, option("N", "Use a stratified sample of N training rows.")]


@with_import_options
def compress(
    context: typer.Context,
    file: File,
    options: ImportOptions,
    predictor: Predictor = "knn",
    k: Annotated[int, typer.Option("--k", "-k", help="Neighbours, for knn.")] = 7,
    recipe: Recipe = "recommended",
    stop: Annotated[str | None, option("RULE", STOPS)] = None,
    tolerance: Annotated[
        float | None,
        option("POINTS", "Accept a loss of so many points of out-of-fold accuracy, or per cent more error."),
    ] = None,
    margin: Annotated[float | None, typer.Option(help="The loss's margin; by default the recipe's.")] = None,
    scaling: Scaling = "standard",
    distance: Distance = "euclidean",
    similarity: Similarity = None,
    weights: WeightsFile = None,
    test_share: Annotated[
        float, typer.Option(help="The share of rows held out; 0 compresses every row.")
    ] = 0.25,
    sample: Sample = None,
    seed: Seed = 0,
    reference: Annotated[str | None, option("FILE", "Another table to use as reference cases.")] = None,
    test: Annotated[str | None, option("FILE", "Another table to use as the test rows.")] = None,
    test_vectors: Annotated[str | None, option("FILE", "The vectors of the --test table.")] = None,
    out: Annotated[
        Path | None, option("FILE", "Write the kept rows as they came (.csv, .tsv or .xlsx).")
    ] = None,
    out_vectors: OutVectors = None,
    out_pictures: OutPictures = None,
    model: Annotated[Path | None, option("FILE", "Write a .casemodel, for `casesculpt predict`.")] = None,
    cases: Annotated[
        Path | None, option("FILE", "Write every row's role, deletion step, competence and map position.")
    ] = None,
    influences: Annotated[Path | None, option("FILE", "Write the kept cases' influence matrix.")] = None,
    predict: Annotated[
        tuple[str, Path] | None, option("NEW OUT", "Predict the rows of NEW, and write them to OUT.")
    ] = None,
    download: Download = None,
    as_json: Json = False,
) -> None:
    """Shrink a case base with EnergyCompress, and check the result on held-out rows."""
    settings = from_options(Settings, context, stop=stop_rule(stop), weights=None)
    outputs = [path for path in (out, cases, influences, predict[1] if predict else None) if path]
    for path in outputs:
        engine.require_table_suffix(path)
    inputs = file, reference, test, weights, options.vectors, test_vectors, predict[0] if predict else None
    engine.require_separate([*outputs, model, out_vectors], inputs)
    (media := KeptMedia(out_vectors, out_pictures)).require_room()
    if model:
        engine.require_room_for_model(model)
    with progress_bar():
        data = engine.to_predict(engine.load(file, options=options, download=consent(download)))
        media.require_in(data)
        if weights:
            settings = replace(settings, weights=engine.read_weights(weights, data))
        others = (reference, None), (test, test_vectors)
        result = engine.run(
            data, settings, (), *(data.read_like(*each) if each[0] else None for each in others)
        )
        media.write(data, result.kept())
        if out:
            engine.exports.write_kept(result, out)
            note(engine.reports.suited_for(result))
        if model:
            result.save_model(model)
        if cases:
            engine.exports.write_cases(result, cases, result.step, result.project(View()).xy)
        if influences:
            engine.exports.write_influences(result, influences, result.step)
        if predict:
            for line in engine.exports.write_predictions(result.takeaway(), *predict):
                note(line)
        summary = engine.reports.summary(result)
    if as_json:
        print_json(summary)
        return
    for line in summary["notes"]:
        note(line)
    print(summary["headline"])
    for line in engine.reports.group_lines(result):
        print(f"  {line}")
    print(*engine.reports.findings(result), engine.reports.time_text(result, result.step), sep="\n")


def stop_rule(text: str | None) -> str | int | float | None:
    if text is None or not text.replace(".", "", 1).isdecimal():
        return text and text.replace("-", "_")
    return int(text) if text.isdecimal() else float(text)
