"""`casesculpt review`: the labels that may be wrong, most suspect first."""

from pathlib import Path
from typing import Annotated

from casesculpt.errors import InputError
from casesculpt.files.options import ImportOptions
from casesculpt.files.recognising import is_workspace
from casesculpt.words import brief, chance
from casesculpt_app import engine
from casesculpt_app.commands.console import (
    Download,
    Json,
    Seed,
    consent,
    note,
    option,
    print_aligned,
    print_json,
    progress_bar,
)
from casesculpt_app.commands.importing import File, with_import_options


@with_import_options
def review(
    file: File,
    options: ImportOptions,
    out: Annotated[Path | None, option("SUSPECTS", "Write every row, ranked (.csv, .tsv or .xlsx).")] = None,
    top: Annotated[int, option("N", "How many findings to print.", min=0)] = 20,
    corrected: Annotated[Path | None, option("TABLE", "Write a workspace's corrected table.")] = None,
    log: Annotated[Path | None, option("LOG", "Write a workspace's decisions.")] = None,
    seed: Seed = 0,
    download: Download = None,
    as_json: Json = False,
) -> None:
    """Find wrong labels or values, copies that disagree, and stray rows. FILE may be a workspace."""
    for path in filter(None, (out, log)):
        engine.require_table_suffix(path)
    engine.require_separate([out, corrected, log], [file, options.vectors])
    if (corrected or log) and not is_workspace(file):
        raise InputError("Decisions are made in the window. Save a workspace there, and give that as FILE.")
    with progress_bar():
        if is_workspace(file):
            data = engine.open_workspace(file).corrected.main
        else:
            data = engine.to_predict(engine.load(file, options=options, download=consent(download)))
        if corrected:
            engine.write_corrected(data, corrected)
        if log:
            engine.write_log(data, log)
        findings = engine.Findings.of(data, seed)
        found = findings.table(with_kinds=True)
        if out:
            engine.write_suspects(findings, out)
    for line in data.notes:
        note(line)
    found = found[(found.kind != "") & ~found.index.isin(engine.decisions_in(data))]
    if as_json:
        rows = found.rename(lambda row: row + 1).reset_index().to_dict("records")
        print_json(
            {"data": data.name, "summary": findings.text, "can_tell": findings.can_tell, "findings": rows}
        )
        return
    print(f"{data.name}: {findings.text}")
    spelled = data.target.word if data.is_numeric else str
    lines = [
        (
            f"{row + 1}",
            brief(data.label(row), 40),
            spelled(label),
            "" if other == label else spelled(other),
            chance(odds),
            findings.titles[kind],
        )
        for row, label, other, odds, kind in found[:top].itertuples()
    ]
    if lines:
        print()
        print_aligned(
            [
                ("Row", "Case", "Value" if data.is_numeric else "Label", "Suggested", "Suspicion", "Finding"),
                *lines,
            ]
        )
    if len(found) > len(lines):
        print(f"and {len(found) - len(lines):,} more")
    for path in filter(None, (out, corrected, log)):
        note(f"Wrote {path}")
