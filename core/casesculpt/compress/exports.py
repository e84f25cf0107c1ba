"""What a run gives back: tables of cases, influences and predictions, and a script that repeats it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from itertools import chain, repeat
from typing import Any

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.compress.examining import Examiner
from casesculpt.compress.inspection import influence_matrix
from casesculpt.compress.model import Model
from casesculpt.compress.runs import Run
from casesculpt.compress.settings import Settings
from casesculpt.data.correcting import corrected_table
from casesculpt.data.dataset import Dataset
from casesculpt.data.media import Medium
from casesculpt.data.target import Target
from casesculpt.errors import InputError
from casesculpt.files.folders import write_folder
from casesculpt.files.options import ImportOptions
from casesculpt.files.table import Table
from casesculpt.files.vectors import write_vectors
from casesculpt.files.writing import Destination, cells_for, write_rows, write_table

ROLES = ("kept", "deleted", "reference", "test", "unused")
MOST_INFLUENCES = 25_000_000
_MOST_CLASS_COLUMNS, _NEIGHBOUR_COLUMNS = 100, 3


def roles(run: Run, alive: Mask) -> Ints:
    """Each row's place in ROLES; `alive` runs over row ids."""
    role = np.full(len(run.X), ROLES.index("unused"))
    for name, rows in (
        ("test", run.test),
        ("reference", run.split.given),
        ("reference", run.train),
        ("deleted", run.cases),
        ("kept", alive),
    ):
        role[rows] = ROLES.index(name)
    return role


def deletion_steps(run: Run) -> Floats:
    """For each row, the step from which it is gone, or NaN."""
    steps, found = np.full(len(run.X), np.nan), run.trace.deletion_steps()
    steps[run.train] = np.where(found < 0, np.nan, found)
    return steps


def write_kept(run: Run, path: Destination, step: int | None = None) -> None:
    """The kept rows as they came, but for any class that was changed by hand."""
    write_rows(corrected_table(run.corrected.main), run.kept(step), path)


def write_kept_vectors(dataset: Dataset, kept: Sequence[int] | Ints, path: Destination) -> None:
    """The user's own vectors of these rows, in the same order as the rows are written."""
    write_vectors(require_medium(dataset, "vector").vectors[kept], path)


def write_kept_pictures(dataset: Dataset, kept: Sequence[int] | Ints, path: Destination) -> None:
    """Copies of these rows' files, in a folder for each class or range."""
    pictures, target = require_medium(dataset, "picture"), dataset.target
    if pictures.table.folder is None and not all(os.path.isfile(pictures.path(row)) for row in kept):
        raise InputError(
            "A workspace holds only thumbnails. Open the pictures' own folder or table to copy them."
        )
    kept = [row for row in kept if pictures.digests[row].any()]
    folders = [[*target.group_names, ""][group] for group in target.groups(target.y[kept])]
    write_folder([pictures.path(row) for row in kept], folders, path)


def require_medium(dataset: Dataset, kind: str) -> Medium:
    if medium := dataset.medium(kind):
        return medium
    raise InputError(f"{dataset.name} has no {kind}s to write.")


def write_cases(run: Run, path: Destination, step: int, xy: Floats) -> None:
    """Every row with its role, deletion step, competence and place on the map, then its own columns."""
    competence = np.full(len(run.X), np.nan)
    competence[run.train] = Examiner(run.trace).competence(step)
    role, gone = roles(run, np.isin(np.arange(len(run.X)), run.kept(step))), deletion_steps(run)
    target = run.corrected.target
    own_cells = chain(*(cells_for(path, table) for table in run.sources.tables))  # None for bare vectors.

    def rows() -> Iterator[list[Any]]:
        for row, cells in zip(range(len(role)), chain(own_cells, repeat([])), strict=False):
            gone_at = None if np.isnan(gone[row]) else int(gone[row])
            facts = [ROLES[role[row]], gone_at, competence[row], *xy[row]]
            yield [row + 1, target.cell(target.y[row]), *facts, *cells]

    headers = ["row number", f"{target.noun} used", "role", "deletion step", "competence", "map x", "map y"]
    table = run.dataset.table.as_it_came()
    write_table(path, [*headers, *table.names], rows(), table, run.dataset.decimal_mark)


def write_influences(run: Run, path: Destination, step: int) -> None:
    """A row for each kept case and a column for each reference case, under a row of the recipe's weights."""
    kept, name = run.kept(step), run.sources.label
    if len(kept) * len(run.references) > MOST_INFLUENCES:
        raise InputError(
            f"The influence matrix would have {len(kept):,} × {len(run.references):,} cells; the limit is "
            f"{MOST_INFLUENCES:,}. Go to a later step, or use a sample."
        )
    rows = (
        [name(row), *values.tolist()]
        for row, values in zip(kept, influence_matrix(run, step, kept), strict=True)
    )
    weights = ["weight", *run.trace.weights(step).tolist()]
    write_table(
        path, ["case", *map(name, run.references)], (row for part in ([weights], rows) for row in part)
    )


def write_predictions(
    model: Model,
    source: Destination,
    path: Destination,
    explained: bool = False,
    options: ImportOptions | None = None,
) -> list[str]:
    """Another file's rows, each with its prediction. Returns notes on that file.

    If `explained`, how sure that is and the nearest cases follow.
    """
    (table, X, is_blank, notes), predictor = model.read(source, options), model.predictor
    target, answers = predictor.cases_.target, predictor.answers(X)
    added = {f"predicted {model.schema.target_column}": _written(target, answers)}
    if explained:
        near, _, shares = model.nearest(X)
        if model.is_numeric:
            variance = (shares * (target.y[near] - answers[:, None]) ** 2).sum(axis=1)
            added["spread among its neighbours"] = _written(target, np.sqrt(variance))
        else:
            chances = predictor.probabilities(X).round(4)
            added["probability"] = chances.max(axis=1).tolist()
            for label, column in zip(target.labels, chances.T, strict=True):
                if len(target.labels) <= _MOST_CLASS_COLUMNS:
                    added[f"probability of {label}"] = column.tolist()
        names = np.array(
            [f"{name} ({target.word(y)})" for name, y in zip(model.names, target.y, strict=True)]
        )
        for place, cases in enumerate(near.T[:_NEIGHBOUR_COLUMNS], 1):
            added[f"neighbour {place}"] = names[cases].tolist()
    headers, columns = list(added), list(added.values())
    if not (table := table.as_it_came()).headers:  # Bare vectors.
        table = Table.from_rows(table.name, ["row"], [[str(row + 1)] for row in range(len(X))])
    lines = zip(is_blank, cells_for(path, table), *columns, strict=True)
    rows = ([*cells, *([""] * len(added) if blank else added)] for blank, cells, *added in lines)
    decimal = "," if table.separator == ";" and model.schema.decimal_mark == "," else "."
    write_table(
        path, [*table.headers, *headers] if table.has_header or explained else None, rows, table, decimal
    )
    return notes


def _written(target: Target, y: Array) -> list[Any]:
    """A spreadsheet gets numbers as numbers, without the digits that a mean only seems to have."""
    return (
        [float(f"{each:.10g}") for each in y.tolist()] if y.dtype.kind == "f" else target.outcomes(y).tolist()
    )


def script(
    run: Run, step: int | None = None, controls: dict[str, Any] | None = None, workspace: str = ""
) -> str:
    """Python that repeats the run. `controls` are a generated set's; a `workspace` may supply the data."""
    dataset, names = run.dataset, {"Settings", "run"}
    if all(part.source and (part is dataset or not part.table.beside) for part in run.sources.parts):
        options = {
            "target": dataset.target_column,
            **_changed(dataset.options, ImportOptions()),
            **(controls or {}),
        }
        names.add("load")
        lines = [f"data = load({dataset.source!r}, {_arguments(options)})"]
    elif workspace:
        names.add("open_workspace")
        lines = [f"saved = open_workspace({workspace!r}).sources", "data = saved.main"]
    else:
        raise InputError("This data is in no file, so a script cannot load it. Save a workspace first.")
    if dataset.decisions or "load" not in names:  # The workspace may have been saved with others.
        lines.append(f"data = data.reviewed({dataset.decisions!r})")
    call = {"settings": f"Settings({_arguments(_changed(run.settings, Settings()))})"}
    if run.edits:
        listed = [
            f"Edit({e.action!r}, {list(e.rows)}, step={e.step}"
            + (f", label={e.label!r})" if e.label else ")")
            for e in map(run.where_possible, run.edits)
        ]
        lines.append("edits = [\n" + "".join(f"    {edit},\n" for edit in listed) + "]")
        call["edits"] = "edits"
    for role in ("reference", "test"):
        if (other := getattr(run.sources, role)) is not None:
            call[role] = f"data.read_like({other.source!r})" if "load" in names else f"saved.{role}"
    names |= {
        type(each).__name__ for each in (*run.edits, *vars(run.settings).values()) if is_dataclass(each)
    }
    at = "" if step is None or step == run.step else f"step={step}"
    lines += [
        f"result = run(data, {', '.join(f'{name}={value}' for name, value in call.items())})",
        f"kept = result.kept({at})  # row ids, counted from 0",
        'print(f"{len(kept)} of {len(result.cases)} cases kept")',
    ]
    return "\n".join([f"from casesculpt import {', '.join(sorted(names))}", "", *lines, ""])


def _changed(given: Any, default: Any) -> dict[str, Any]:
    return {
        f.name: getattr(given, f.name)
        for f in fields(given)
        if getattr(given, f.name) != getattr(default, f.name)
    }


def _arguments(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items())
