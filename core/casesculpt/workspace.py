"""The workspace file: data, settings, split, events and view, in a zip of plain JSON.

docs/workspaces.md describes the format. Every released version must stay readable.
"""

import json
import zipfile
import zlib
from dataclasses import dataclass, field, replace
from io import TextIOWrapper
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from casesculpt.arrays import Floats
from casesculpt.compress.edits import Edit
from casesculpt.compress.recipes import RECIPES, Recipe, recipe_for
from casesculpt.compress.runs import Run, Split, prepare
from casesculpt.compress.settings import Settings
from casesculpt.compress.sources import Sources
from casesculpt.compress.trace import BY_HAND, Trace
from casesculpt.data.catalogue import BUILT_IN
from casesculpt.data.dataset import Dataset, interpret
from casesculpt.data.limits import MAX_BYTES
from casesculpt.data.options import NO_CLASS, TYPES, ImportOptions
from casesculpt.data.table import Table
from casesculpt.data.writing import Destination, replacing
from casesculpt.errors import InputError
from casesculpt.maps.projection import Projection
from casesculpt.maps.views import View
from casesculpt.work import checkpoint

FORMAT = 1
_INDEX = "workspace.json"
_ROLES = ("main", "reference", "test")
_PRIVATE_ROLES = ("name", "ignored")


@dataclass(frozen=True, eq=False)
class Workspace:
    """`pages` holds what each mode of the window remembers, as plain JSON data.

    `before_edit` holds the trace's measures as they were before the run's last edit.
    """

    sources: Sources
    run: Run | None = None
    projection: Projection | None = None
    mode: str = "compress"
    pages: dict[str, dict[str, Any]] = field(default_factory=dict)
    controls: dict[str, Any] = field(default_factory=dict)
    before_edit: Floats | None = None


class _Edit(BaseModel):
    action: str
    rows: list[NonNegativeInt]
    step: NonNegativeInt
    label: str | None

    def edit(self) -> Edit:
        return Edit(self.action, self.rows, self.step, self.label)


class _Run(BaseModel):
    settings: Settings
    recipe: Recipe
    train: list[NonNegativeInt]
    given: list[NonNegativeInt]
    test: list[NonNegativeInt]
    initial: list[bool]
    references: list[NonNegativeInt]
    learnt_places: list[tuple[float, float]] | None
    events: list[int]
    applied: list[_Edit]
    edits: list[_Edit]
    measures: list[tuple[float, float, float]]
    finished: bool
    view: View | None
    places: list[tuple[float, float]] | None


class _Index(BaseModel):
    format: int
    tables: dict[str, dict[str, Any]]
    options: dict[str, Any]
    built_in: str | None
    controls: dict[str, int | float]
    run: _Run | None
    before_edit: list[tuple[float, float, float]] | None = None
    mode: str
    pages: dict[str, dict[str, Any]]


def save_workspace(workspace: Workspace, path: Destination, anonymous: bool = False) -> None:
    """With `anonymous`, the name and ignored columns are left out."""
    main, tables = workspace.sources.main, {}
    for role in _ROLES:
        if (part := getattr(workspace.sources, role)) is not None:
            shown = [column.index for column in part.columns if column.role not in _PRIVATE_ROLES]
            table = part.table.select(sorted(shown)) if anonymous else part.table
            tables[role] = replace(table, notes=()) if anonymous else table
    index = _Index(
        format=FORMAT,
        tables={role: table.take([]).to_json() for role, table in tables.items()},
        options=_explicit_options(main, tables["main"], anonymous).to_json(),
        built_in=main.source if main.source in BUILT_IN else None,
        controls=workspace.controls,
        run=_record(workspace.run, workspace.projection) if workspace.run else None,
        before_edit=None if workspace.before_edit is None else workspace.before_edit.tolist(),
        mode=workspace.mode,
        pages=workspace.pages,
    )
    with (
        replacing(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        archive.writestr(_INDEX, index.model_dump_json())
        for role, table in tables.items():
            with archive.open(f"{role}.jsonl", "w", force_zip64=True) as member:
                for start in range(0, len(table), 1000):
                    checkpoint("Saving", start / len(table))
                    member.write(
                        "".join(
                            f"{json.dumps(row)}\n" for row in table.take(slice(start, start + 1000)).rows()
                        ).encode()
                    )


def _explicit_options(dataset: Dataset, table: Table, anonymous: bool) -> ImportOptions:
    """Every guess written down, so that a later release's guesses cannot change the meaning."""
    columns = [column for column in dataset.columns if not (anonymous and column.role in _PRIVATE_ROLES)]
    renamed = {column.name: name for column, name in zip(columns, table.names, strict=True)}
    return replace(
        dataset.options,
        target=renamed[dataset.target] if dataset.target else NO_CLASS,
        roles={renamed[column.name]: column.role for column in columns if column.role != "class"},
        types={renamed[c.name]: c.kind for c in columns if c.role == "feature" and c.kind in TYPES},
        unmerged=tuple((renamed[name], label) for name, label in dataset.options.unmerged if name in renamed),
    )


def _record(run: Run, projection: Projection | None) -> _Run:
    trace, problem = run.trace, run.problem
    finished, measures = trace.finished, trace.measures  # The trace may still be growing.

    def saved(edit: Edit, step: int) -> _Edit:
        return _Edit(action=edit.action, rows=list(edit.rows), step=step, label=edit.label)

    return _Run(
        settings=run.settings,
        recipe=problem.recipe,
        **{name: rows.tolist() for name, rows in run.split._asdict().items()},
        initial=problem.cases.initial.tolist(),
        references=problem.references.tolist(),
        learnt_places=run.X.tolist() if run.settings.learn_in else None,
        events=trace.events[: len(measures) - 1].tolist(),
        applied=[saved(era.edit, era.start - era.is_step) for era in trace.eras if era.edit],
        edits=[saved(edit, edit.step) for edit in run.edits],
        measures=measures.tolist(),
        finished=finished,
        view=projection.view if projection else None,
        places=projection.xy.tolist() if projection else None,
    )


def open_workspace(path: Destination) -> Workspace:
    name = Path(path).name
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 2 * MAX_BYTES:
                raise InputError(f"It holds more than {2 * MAX_BYTES:,} bytes, which is the limit.")
            raw = json.loads(archive.read(_INDEX))
            if raw["format"] > FORMAT:
                raise InputError(
                    f"It was saved by a newer CaseSculpt, in format {raw['format']}. Update to open it."
                )
            index = _Index.model_validate(raw)
            tables = {role: _read_table(archive, role, head) for role, head in index.tables.items()}
        built_in = index.built_in if index.built_in in BUILT_IN else None
        main = interpret(tables.pop("main"), ImportOptions.from_json(index.options), built_in)
        sources = Sources(main, **{role: main.read_like(table) for role, table in tables.items()})
        run = _restore(index.run, sources) if index.run else None
        projection = None
        if run and index.run and index.run.view:
            projection = run.project(index.run.view, np.array(index.run.places).reshape(len(run.y), 2))
        before_edit = np.array(index.before_edit) if index.before_edit else None
        return Workspace(sources, run, projection, index.mode, index.pages, index.controls, before_edit)
    except InputError as error:
        raise InputError(f"{name} cannot be opened. {error}") from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:
        raise InputError(f"{name} is damaged, or is not a CaseSculpt workspace.") from error


def _read_table(archive: zipfile.ZipFile, role: str, head: dict[str, Any]) -> Table:
    parts = []
    with TextIOWrapper(archive.open(f"{role}.jsonl"), "utf-8") as member:
        while lines := member.readlines(200_000):
            checkpoint()
            parts.append(Table.from_json({**head, "rows": [json.loads(line) for line in lines]}))
    return Table.joined(parts)


def _restore(saved: _Run, sources: Sources) -> Run:
    split = Split(*(np.array(rows, int) for rows in (saved.train, saved.given, saved.test)))
    layout = np.array(saved.initial).reshape(len(split.train)), np.array(saved.references, int)
    places = (
        None if saved.learnt_places is None else np.array(saved.learnt_places).reshape(len(sources.codes), 2)
    )
    events, labelled = np.array(saved.events, int), sources.codes[np.concatenate(split)] >= 0
    if not (labelled.all() and ((events >= BY_HAND) & (events < len(split.train))).all()):
        raise ValueError("The record does not fit the table.")
    run = prepare(sources, replace(saved.settings, recipe=saved.recipe), split, layout, places)
    run.problem.scoring  # noqa: B018  (fails now, rather than on screen, if a reference row is not there)
    named = saved.settings.recipe
    if named in RECIPES and recipe_for(named, run.problem.predictor, saved.settings.margin) == saved.recipe:
        run = replace(run, settings=saved.settings)
    applied = [(edit.step, edit.edit()) for edit in saved.applied]
    trace = Trace.replayed(run.problem, events, applied, np.array(saved.measures), saved.finished)
    return replace(run, trace=trace, edits=tuple(edit.edit() for edit in saved.edits))
