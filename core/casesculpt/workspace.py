"""A workspace: data, settings, split, events and view, to and from its file.

docs/formats.md describes the format. Every released version must stay readable.
"""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from casesculpt.arrays import Array
from casesculpt.compress.checking import Check
from casesculpt.compress.editing import replayed
from casesculpt.compress.edits import Edit, corrections_in
from casesculpt.compress.partition import Casting, Split
from casesculpt.compress.recipes import RECIPES, Recipe, recipe_for
from casesculpt.compress.runs import Learnt, Run, prepare
from casesculpt.compress.settings import Settings
from casesculpt.compress.trace import BY_HAND, Measures
from casesculpt.data.catalogue import BUILT_IN
from casesculpt.data.dataset import Dataset
from casesculpt.data.sources import Sources
from casesculpt.files.amounts import is_blank
from casesculpt.files.archive import Archive, reading_archive, within, write_archive
from casesculpt.files.cells import pack
from casesculpt.files.labels import identity
from casesculpt.files.options import MEDIA, NO_CLASS, TYPES, ImportOptions
from casesculpt.files.table import Table
from casesculpt.files.writing import Destination
from casesculpt.loading import loaded
from casesculpt.maps.projection import Projection
from casesculpt.space.encoders.choosing import settled
from casesculpt.space.views import View
from casesculpt.teaching.lessons import Lesson

_ROLES = ("main", "reference", "test")
_PRIVATE_ROLES = ("name", "ignored")
_TYPES_TO_SAVE = {"feature": TYPES, "class": ("tick",), "name": MEDIA}
_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Measures = dict[str, list[float]]


@dataclass(frozen=True, eq=False)
class Workspace:
    """`pages` holds what each mode of the window remembers, as plain JSON data.

    `before_edit` holds the trace's measures as they were before the run's last edit. Where there is no
    run yet, `settings` and `edits` are those that it is to have. `sources` has a review's decisions.
    """

    sources: Sources
    run: Run | None = None
    projection: Projection | None = None
    mode: str = "compress"
    pages: dict[str, dict[str, Any]] = field(default_factory=dict)
    controls: dict[str, Any] = field(default_factory=dict)
    before_edit: Measures | None = None
    settings: Settings | None = None
    edits: tuple[Edit, ...] = ()
    lesson: Lesson | None = None

    @property
    def corrected(self) -> Sources:
        """With the classes that were changed in Compress too."""
        return self.run.corrected if self.run else self.sources.corrected(corrections_in(self.edits))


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
    events: list[Annotated[int, Field(ge=BY_HAND, lt=2**31)]]
    applied: list[_Edit]
    edits: list[_Edit]
    measures: _Measures
    finished: bool
    view: View | None
    places: list[tuple[float, float]] | None
    similarity: str = "given"
    bandwidth: float | None = None
    is_checked: bool = False
    check: dict[str, list[float] | int | float] | None = None
    doubted: list[_Count] = []


class _Index(BaseModel):
    options: dict[str, Any]
    built_in: str | None
    controls: dict[str, int | float]
    run: _Run | None
    before_edit: _Measures | None = None
    settings: Settings | None = None
    edits: list[_Edit] = []
    decisions: dict[_Count, str | None] = {}
    encoding: str | None = None
    lesson: Lesson | None = None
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
        options=_explicit_options(main, tables["main"], anonymous).to_json(),
        built_in=main.source if main.source in BUILT_IN else None,
        controls=workspace.controls,
        run=_record(workspace.run, workspace.projection) if workspace.run else None,
        before_edit=workspace.before_edit and _listed(workspace.before_edit),
        settings=workspace.settings,
        edits=list(map(_Edit.of, workspace.edits)),
        decisions=workspace.sources.main.decisions,
        encoding=main.table.encoding,
        lesson=workspace.lesson,
        mode=workspace.mode,
        pages=workspace.pages,
    )
    learnt = workspace.run.space.saved if workspace.run else {}
    arrays = {f"space/{name}": each for name, each in learnt.items()}
    if main.table.original and not anonymous:
        arrays["original"] = np.frombuffer(main.table.original, np.uint8)
    write_archive(Archive(dict(index), tables, arrays), path)


def _listed(measures: Measures) -> _Measures:
    return {name: values.tolist() for name, values in measures._asdict().items()}


def _measures(saved: _Measures) -> Measures:
    return Measures(*np.array([saved[name] for name in Measures._fields]))


def _with_groups_numbered(part: Dataset, numbers: dict[str, int]) -> Dataset:
    """A group is often a person, as is a picture's name. `numbers` are shared by a workspace's tables."""
    table = part.table
    for column in part.columns:
        if column.role == "group" or column.kind == "picture":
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
    typed = _TYPES_TO_SAVE | ({"class": ("number",)} if dataset.is_numeric else {})
    return replace(
        dataset.options,
        outcome=dataset.outcome if dataset.target_column and not dataset.options.bins else None,
        text=None,
        vectors=None,
        encoder=settled(dataset.options.encoder),
        target=renamed[dataset.target_column] if dataset.target_column else NO_CLASS,
        roles={renamed[column.name]: column.role for column in columns if column.role != "class"},
        types={renamed[c.name]: c.kind for c in columns if c.kind in typed.get(c.role, ())},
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
        events=trace.events[: len(measures.loss) - 1].tolist(),
        applied=[_Edit.of(each.edit, each.start - each.is_step) for each in trace.segments if each.edit],
        edits=list(map(_Edit.of, run.edits)),
        measures=_listed(measures),
        finished=finished,
        view=projection.view if projection else None,
        places=projection.xy.tolist() if projection else None,
        doubted=problem.doubted.tolist(),
        similarity=run.space.similarity,
        bandwidth=run.learnt.bandwidth,
        is_checked=(is_checked := run.folds.is_done),
        check=run.folds.found.to_json() if is_checked and run.folds.found else None,
    )


def open_workspace(path: Destination) -> Workspace:
    """Read a saved workspace.

    Parameters:
        path: A `.casesculpt` file of this release or an earlier one.
    Returns:
        Its data, `sources.main`, and its `run`, which is None if it was saved without one.
    Example:
        >>> from casesculpt import open_workspace
        >>> open_workspace("birds.casesculpt").run.kept()  # doctest: +SKIP
    """
    with reading_archive(path) as archive:
        raw, tables, arrays = _from_format_1(archive) if archive.facts["format"] == 1 else archive
        index = _Index.model_validate(raw)
        built_in = index.built_in if index.built_in in BUILT_IN else None
        original = arrays["original"].tobytes() if "original" in arrays else None
        encoding = ImportOptions(encoding=index.encoding).encoding
        main = loaded(
            replace(tables.pop("main"), original=original, encoding=encoding),
            ImportOptions.from_json(index.options),
            built_in,
        )
        for column in main.columns:  # Tick boxes are saved as such, and format 1 knew none.
            if column.role == "class" and column.kind == "tick" and column.name not in main.options.types:
                options = replace(main.options, types=main.options.types | {column.name: "category"})
                main = loaded(main.table, options, built_in)
        sources = Sources(main, **{role: main.read_like(table) for role, table in tables.items()})
        sources, run, projection = sources.reviewed(index.decisions), None, None
        if saved := index.run:
            run = _restore(saved, sources, within("space", arrays))
            if saved.view:
                projection = run.project(saved.view, np.array(saved.places).reshape(len(run.X), 2))
        edits = tuple(edit.edit() for edit in index.edits)
        if any(row >= len(sources) for edit in (*edits, *(run.edits if run else ())) for row in edit.rows):
            raise ValueError("An edit does not fit the table.")
        before_edit = _measures(index.before_edit) if index.before_edit else None
        shown = index.mode, index.pages, index.controls
        return Workspace(sources, run, projection, *shown, before_edit, index.settings, edits, index.lesson)


def _from_format_1(archive: Archive) -> Archive:
    """Its recipes lack the later switches, which are off by default, so the plain accuracy is never read."""

    def named(steps: list[list[float]] | None) -> _Measures | None:
        if not steps:
            return None
        accuracy, loss, signature = np.transpose(steps)
        return _listed(Measures(accuracy, accuracy, loss, signature))

    index = archive.facts | {"before_edit": named(archive.facts.get("before_edit"))}
    run = archive.facts["run"]
    if run:
        index["run"] = run | {"corrections": {}, "measures": named(run["measures"])}
    arrays = {"space/places": np.array(run["learnt_places"])} if run and run["learnt_places"] else {}
    return Archive(index, archive.tables, arrays)


def _restore(saved: _Run, sources: Sources, learnt: dict[str, Array]) -> Run:
    whole = Split(*(np.array(rows, int) for rows in (saved.train, saved.given, saved.test)))
    split, references = whole.among(sources.target.known), np.array(saved.references, int)
    sources, recipe = sources.corrected(saved.corrections), saved.recipe
    pool = len(references)
    if recipe.most_references == pool:  # It is a sample.
        pool = len(split.given) + len(split.train) - (0 if all(saved.initial) else sum(saved.initial))
    kin = None if saved.kin is None else np.array(saved.kin, int).reshape(len(split.train))
    events, doubted = np.array(saved.events, int), np.array(saved.doubted, int)
    casting = Casting(
        np.array(saved.initial).reshape(len(split.train)), references, pool, kin, doubted=doubted
    )
    labelled = sources.as_read.target.known[np.concatenate(whole)]
    if not (labelled.all() and (np.r_[events, doubted] < len(split.train)).all()):
        raise ValueError("The record does not fit the table.")
    taught = Learnt(saved.similarity, learnt, saved.bandwidth)
    run = prepare(sources, replace(saved.settings, recipe=saved.recipe), whole, casting, taught)
    run.folds.found, run.folds.is_done = (
        Check.from_json(saved.check) if saved.check else None,
        saved.is_checked,
    )
    run.problem.scoring  # noqa: B018  (fails now, rather than on screen, if a reference row is not there)
    named = saved.settings.recipe
    if named in RECIPES and recipe_for(named, run.problem.predictor, saved.settings.margin) == saved.recipe:
        run = replace(run, settings=saved.settings)
    trace = replayed(run.problem, events, [edit.edit() for edit in saved.applied], _measures(saved.measures))
    trace.finished = saved.finished
    by_hand = [segment.start - 1 for segment in trace.segments if segment.is_step]
    if np.flatnonzero(events == BY_HAND).tolist() != by_hand or not np.array_equal(
        trace.sizes[[0, -1]], [casting.initial.sum(), trace.alive(trace.steps).sum()]
    ):
        raise ValueError("The deletions do not fit the edits.")
    return replace(run, trace=trace, edits=tuple(edit.edit() for edit in saved.edits))
