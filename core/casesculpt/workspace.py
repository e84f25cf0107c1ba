"""The workspace file: data, settings, split, events and view, in a zip of plain JSON.

docs/workspaces.md describes the format. Every released version must stay readable.
"""

import json
import zipfile
import zlib
from dataclasses import dataclass, field, replace
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from casesculpt.arrays import Floats
from casesculpt.compress.edits import Edit
from casesculpt.compress.partition import Casting, Split
from casesculpt.compress.recipes import RECIPES, Recipe, recipe_for
from casesculpt.compress.runs import Run, prepare
from casesculpt.compress.settings import Settings
from casesculpt.compress.trace import BY_HAND, Trace
from casesculpt.data.catalogue import BUILT_IN
from casesculpt.data.dataset import Dataset, interpret
from casesculpt.data.sources import Sources
from casesculpt.errors import InputError
from casesculpt.files.amounts import is_blank
from casesculpt.files.cells import pack
from casesculpt.files.labels import identity
from casesculpt.files.limits import MAX_BYTES
from casesculpt.files.options import NO_CLASS, TYPES, ImportOptions
from casesculpt.files.recognising import WORKSPACE_INDEX
from casesculpt.files.table import Table
from casesculpt.files.writing import Destination, replacing
from casesculpt.maps.projection import Projection
from casesculpt.space.views import View
from casesculpt.work import checkpoint

FORMAT = 2
_ROLES = ("main", "reference", "test")
_PRIVATE_ROLES = ("name", "ignored")
_TYPES_TO_SAVE = {"feature": TYPES, "class": ("tick",)}
_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Measures = list[tuple[float, float, float, float]]


@dataclass(frozen=True, eq=False)
class Workspace:
    """`pages` holds what each mode of the window remembers, as plain JSON data.

    `before_edit` holds the trace's measures as they were before the run's last edit. Where there is no
    run yet, `settings` and `edits` are those that it is to have.
    """

    sources: Sources
    run: Run | None = None
    projection: Projection | None = None
    mode: str = "compress"
    pages: dict[str, dict[str, Any]] = field(default_factory=dict)
    controls: dict[str, Any] = field(default_factory=dict)
    before_edit: Floats | None = None
    settings: Settings | None = None
    edits: tuple[Edit, ...] = ()


class _Edit(BaseModel):
    action: str
    rows: list[_Count]
    step: _Count
    label: str | None

    @classmethod
    def of(cls, edit: Edit, step: int | None = None) -> "_Edit":
        label = None if edit.label is None else str(edit.label)
        return cls(
            action=edit.action, rows=list(edit.rows), step=edit.step if step is None else step, label=label
        )

    def edit(self) -> Edit:
        return Edit(self.action, self.rows, self.step, self.label)


class _Run(BaseModel):
    settings: Settings
    recipe: Recipe
    train: list[_Count]
    given: list[_Count]
    test: list[_Count]
    initial: list[bool]
    references: list[_Count] = Field(min_length=1)
    kin: list[_Count] | None = None
    corrections: dict[_Count, str]
    learnt_places: list[tuple[float, float]] | None
    events: list[Annotated[int, Field(ge=BY_HAND, lt=2**31)]]
    applied: list[_Edit]
    edits: list[_Edit]
    measures: _Measures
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
    before_edit: _Measures | None = None
    settings: Settings | None = None
    edits: list[_Edit] = []
    mode: str
    pages: dict[str, dict[str, Any]]


def save_workspace(workspace: Workspace, path: Destination, anonymous: bool = False) -> None:
    """With `anonymous`, the name and ignored columns are left out, and groups are numbered."""
    sources, tables = workspace.sources.as_read, {}
    main, numbers = sources.main, dict[str, int]()
    for role in _ROLES:
        if (part := getattr(sources, role)) is not None:
            part = _with_groups_numbered(part, numbers) if anonymous else part
            shown = [column.index for column in part.columns if column.role not in _PRIVATE_ROLES]
            tables[role] = replace(part.table.select(sorted(shown)), notes=()) if anonymous else part.table
    index = _Index(
        format=FORMAT,
        tables={role: _head_of(table) for role, table in tables.items()},
        options=_explicit_options(main, tables["main"], anonymous).to_json(),
        built_in=main.source if main.source in BUILT_IN else None,
        controls=workspace.controls,
        run=_record(workspace.run, workspace.projection) if workspace.run else None,
        before_edit=None if workspace.before_edit is None else workspace.before_edit.tolist(),
        settings=workspace.settings,
        edits=list(map(_Edit.of, workspace.edits)),
        mode=workspace.mode,
        pages=workspace.pages,
    )
    with (
        replacing(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        archive.writestr(WORKSPACE_INDEX, index.model_dump_json())
        for role, table in tables.items():
            with archive.open(f"{role}.jsonl", "w", force_zip64=True) as member:
                for start in range(0, len(table), 1000):
                    checkpoint("Saving", start / len(table))
                    member.write(
                        "".join(
                            f"{json.dumps(row)}\n" for row in table.take(slice(start, start + 1000)).rows()
                        ).encode()
                    )


def _head_of(table: Table) -> dict[str, Any]:
    return table.take([]).to_json() | {"cell_types": [each.tobytes().decode() for each in table.cell_types]}


def _with_groups_numbered(part: Dataset, numbers: dict[str, int]) -> Dataset:
    """A group is often a person. `numbers` are shared by a workspace's tables."""
    table = part.table
    for column in part.columns:
        if column.role == "group":
            key = identity(".")
            texts = [
                "" if is_blank(text) else str(numbers.setdefault(key(text), len(numbers) + 1))
                for text in table.column(column.index)
            ]
            table = table.with_column(table.headers[column.index], pack(texts), column.index)
    return replace(part, table=table)


def _explicit_options(dataset: Dataset, table: Table, anonymous: bool) -> ImportOptions:
    """Every guess written down, so that a later release's guesses cannot change the meaning."""
    columns = [column for column in dataset.columns if not (anonymous and column.role in _PRIVATE_ROLES)]
    renamed = {column.name: name for column, name in zip(columns, table.names, strict=True)}
    return replace(
        dataset.options,
        target=renamed[dataset.target] if dataset.target else NO_CLASS,
        roles={renamed[column.name]: column.role for column in columns if column.role != "class"},
        types={renamed[c.name]: c.kind for c in columns if c.kind in _TYPES_TO_SAVE.get(c.role, ())},
        unmerged=tuple((renamed[name], label) for name, label in dataset.options.unmerged if name in renamed),
    )


def _record(run: Run, projection: Projection | None) -> _Run:
    trace, problem = run.trace, run.problem
    finished, measures = trace.finished, trace.measures  # The trace may still be growing.
    return _Run(
        settings=run.settings,
        recipe=problem.recipe,
        **{name: rows.tolist() for name, rows in run.split._asdict().items()},
        initial=problem.cases.initial.tolist(),
        references=problem.references.tolist(),
        kin=None if problem.cases.kin is None else problem.cases.kin.tolist(),
        corrections=run.dataset.corrections,
        learnt_places=run.X.tolist() if run.settings.learn_in else None,
        events=trace.events[: len(measures) - 1].tolist(),
        applied=[_Edit.of(era.edit, era.start - era.is_step) for era in trace.eras if era.edit],
        edits=list(map(_Edit.of, run.edits)),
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
            raw = json.loads(archive.read(WORKSPACE_INDEX))
            if raw["format"] > FORMAT:
                raise InputError(
                    f"It was saved by a newer CaseSculpt, in format {raw['format']}. Update to open it."
                )
            index = _Index.model_validate(_from_format_1(raw) if raw["format"] == 1 else raw)
            tables = {role: _read_table(archive, role, head) for role, head in index.tables.items()}
        built_in = index.built_in if index.built_in in BUILT_IN else None
        main = interpret(tables.pop("main"), ImportOptions.from_json(index.options), built_in)
        for column in main.columns:  # Tick boxes are saved as such, and format 1 knew none.
            if column.role == "class" and column.kind == "tick" and column.name not in main.options.types:
                options = replace(main.options, types=main.options.types | {column.name: "category"})
                main = interpret(main.table, options, built_in)
        sources = Sources(main, **{role: main.read_like(table) for role, table in tables.items()})
        run = _restore(index.run, sources) if index.run else None
        projection = None
        if run and index.run and index.run.view:
            projection = run.project(index.run.view, np.array(index.run.places).reshape(len(run.y), 2))
        before_edit = np.array(index.before_edit) if index.before_edit else None
        edits = tuple(edit.edit() for edit in index.edits)
        if any(
            row >= len(sources.codes) for edit in (*edits, *(run.edits if run else ())) for row in edit.rows
        ):
            raise ValueError("An edit does not fit the table.")
        return Workspace(
            sources,
            run,
            projection,
            index.mode,
            index.pages,
            index.controls,
            before_edit,
            index.settings,
            edits,
        )
    except InputError as error:
        raise InputError(f"{name} cannot be opened. {error}") from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:
        raise InputError(f"{name} is damaged, or is not a CaseSculpt workspace.") from error


def _from_format_1(raw: dict[str, Any]) -> dict[str, Any]:
    """Its recipes lack the later switches, which are off by default, so the plain accuracy is never read."""

    def widened(measures: list[list[float]] | None) -> list[list[float]] | None:
        return measures and [[*step, step[0]] for step in measures]

    run = raw["run"] and {**raw["run"], "corrections": {}, "measures": widened(raw["run"]["measures"])}
    return {**raw, "run": run, "before_edit": widened(raw.get("before_edit"))}


def _read_table(archive: zipfile.ZipFile, role: str, head: dict[str, Any]) -> Table:
    parts: list[Table] = []
    with TextIOWrapper(archive.open(f"{role}.jsonl"), "utf-8") as member:
        while lines := member.readlines(200_000):
            checkpoint()
            rows, start = [json.loads(line) for line in lines], sum(map(len, parts))
            letters = [each[start : start + len(rows)] for each in head.get("cell_types", ())]
            parts.append(Table.from_json({**head, "rows": rows, "cell_types": letters}))
    return Table.joined(parts)


def _restore(saved: _Run, sources: Sources) -> Run:
    split = Split(*(np.array(rows, int) for rows in (saved.train, saved.given, saved.test)))
    references = np.array(saved.references, int)
    sources, recipe = sources.corrected(saved.corrections), saved.recipe
    pool = len(references)
    if recipe.most_references == pool:  # It is a sample.
        pool = len(split.given) + len(split.train) - (0 if all(saved.initial) else sum(saved.initial))
    kin = None if saved.kin is None else np.array(saved.kin, int).reshape(len(split.train))
    casting = Casting(np.array(saved.initial).reshape(len(split.train)), references, pool, kin)
    places = (
        None if saved.learnt_places is None else np.array(saved.learnt_places).reshape(len(sources.codes), 2)
    )
    events, labelled = np.array(saved.events, int), sources.codes[np.concatenate(split)] >= 0
    if not (labelled.all() and (events < len(split.train)).all()):
        raise ValueError("The record does not fit the table.")
    run = prepare(sources, replace(saved.settings, recipe=saved.recipe), split, casting, places)
    run.problem.scoring  # noqa: B018  (fails now, rather than on screen, if a reference row is not there)
    named = saved.settings.recipe
    if named in RECIPES and recipe_for(named, run.problem.predictor, saved.settings.margin) == saved.recipe:
        run = replace(run, settings=saved.settings)
    applied = [(edit.step, edit.edit()) for edit in saved.applied]
    trace = Trace.replayed(run.problem, events, applied, np.array(saved.measures), saved.finished)
    by_hand = [era.start - 1 for era in trace.eras if era.is_step]
    if np.flatnonzero(events == BY_HAND).tolist() != by_hand or not np.array_equal(
        trace.sizes[[0, -1]], [casting.initial.sum(), trace.alive(trace.steps).sum()]
    ):
        raise ValueError("The deletions do not fit the edits.")
    return replace(run, trace=trace, edits=tuple(edit.edit() for edit in saved.edits))
