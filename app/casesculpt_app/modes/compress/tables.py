"""The drawer's lists: every row, the suspect labels, and the result for each class."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from PySide6.QtWidgets import QFrame, QLineEdit

from casesculpt.arrays import Array, Ints
from casesculpt.scenes.selection import Selection
from casesculpt.words import chance, figure, signed
from casesculpt_app import engine
from casesculpt_app.state.compress_viewing import CompressViewing
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.controls import Line, button, name_the_inner_button
from casesculpt_app.widgets.layouts import column, having
from casesculpt_app.widgets.tables import RowTable, TableColumn, outcome_column


def _numbers(title: str, values: Array, text: Callable[[float], str], hint: str = "") -> TableColumn:
    def cell(row: int) -> str:
        return "" if values[row] != values[row] else text(values[row])

    return TableColumn(title, cell, lambda: values, True, hint=hint)


def _identity(scene: "engine.CompressScene") -> list[TableColumn]:
    run = scene.run
    return [
        TableColumn("Case", scene.naming.case, lambda: np.arange(len(run.X))),
        outcome_column(run.target.noun.title(), run.target, scene.frame.y),
    ]


def _fates(scene: "engine.CompressScene") -> list[TableColumn]:
    role, gone = engine.roles(scene.run, scene.frame.alive), engine.deletion_steps(scene.run)
    return [
        TableColumn("Role", lambda row: engine.ROLES[role[row]], lambda: role),
        _numbers("Goes at step", gone, "{:,.0f}".format),
    ]


class _Rows(QFrame):
    """A table that shares the selection, and has a worker for what takes time."""

    def __init__(self, viewing: CompressViewing, title: str) -> None:
        super().__init__()
        self._viewing = viewing
        self.table = RowTable(title)
        self.note = Line("muted")
        self.worker = Worker(self)
        self.table.chosen.connect(lambda rows: viewing.select(Selection(rows)))
        self.setLayout(column(self.note, self.table, gap=2, grow=self.table))

    def clear(self) -> None:
        self.worker.cancel()
        self.note.setText("")
        self.table.show_table([], np.empty(0, int))


class CasesTable(_Rows):
    def __init__(self, viewing: CompressViewing) -> None:
        super().__init__(viewing, "Every row")
        self.note.hide()
        self.search = self.extra = having(
            QLineEdit(), placeholderText="Search", accessibleName="Search the rows", clearButtonEnabled=True
        )
        name_the_inner_button(self.search, "Clear the search")
        self.search.textChanged.connect(self._search)
        self._found: tuple[object, Ints | None] = (None, None)
        self._original: list[TableColumn] = []

    def show_scene(self, scene: "engine.CompressScene") -> None:
        run, frame = scene.run, scene.frame
        if self._found[0] is not run.sources:
            self._found, self._original = (run.sources, None), _original_columns(run)
            self._search()
        standing = (
            _numbers("Competence", frame.competence * frame.unit, signed, scene.naming.unit[1]),
            outcome_column("Predicted", run.target, frame.predicted),
        )
        columns = [*_identity(scene), *_fates(scene), *standing]
        rows = self._found[1]
        self.table.show_table(columns + self._original, np.arange(len(run.X)) if rows is None else rows)
        self.table.show_selection(scene.focus.rows)

    def _search(self) -> None:
        if (scene := self._viewing.scene) is None:
            return
        sources, text = scene.run.sources, self.search.text().strip()

        def done(rows: Ints | None) -> None:
            self._found = (sources, rows)
            if self._viewing.scene:
                self.show_scene(self._viewing.scene)

        if text or self._found[1] is not None:
            self.worker.start(lambda: sources.search(text) if text else None, done)
        else:
            self.worker.cancel()


def _original_columns(run: "engine.Run") -> list[TableColumn]:
    sources, dataset = run.sources, run.dataset

    def keys(index: int, name: str, kind: str) -> Array:
        if name in dataset.feature_names and kind not in ("text", "picture"):
            return sources.values[:, dataset.feature_names.index(name)]
        return np.array([text for table in sources.tables for text in table.column(index)], object)

    def text(index: int, row: int) -> str:
        part, place = sources.locate(row)
        return engine.glimpse(sources.tables[sources.parts.index(part)].cells[index], place)

    return [
        TableColumn(
            c.name, partial(text, c.index), cache(partial(keys, c.index, c.name, c.kind)), c.kind == "number"
        )
        for c in dataset.columns
        if c.role != "class" and (c.kind != "vector" or c.role == "feature")
    ]


class SuspectsTable(_Rows):
    """The ranking of Review, beside what this run does with each row."""

    def __init__(self, viewing: CompressViewing) -> None:
        super().__init__(viewing, "Suspect labels")
        self.extra = button(
            "Review them", viewing.review_wanted.emit, "Fix, keep or drop each, in Review mode"
        )
        self._of: object = None
        self._found: engine.Findings | None = None

    def clear(self) -> None:
        super().clear()
        self._of = self._found = None

    def show_scene(self, scene: "engine.CompressScene") -> None:
        run = scene.run
        if run.sources is not self._of:
            self.clear()
            self._of = run.sources
            self.note.setText("Judging each row by the other rows…")
            work = partial(engine.Findings.of, run.corrected.main)
            self.worker.start(work, self._found_suspects, lambda error: self.note.setText(str(error)))
        if found := self._found:
            suspicion = _numbers("Suspicion", found.suspicion, chance, "The chance that it is wrong.")
            likelier = np.where(found.is_suspect, found.other, run.target.unknown)
            # In the run's own numbering, which the marks' colours go by.
            likelier = replace(found.data.target, y=likelier).numbered_like(run.target).y
            looks_like = outcome_column("Looks like", run.target, likelier)
            self.table.show_table([*_identity(scene), suspicion, looks_like, *_fates(scene)], found.ranked)
            self.table.show_selection(scene.focus.rows)
            self.note.setText(f"{found.summary()[0]}.", found.text)

    def _found_suspects(self, found: "engine.Findings") -> None:
        self._found = found
        if self._viewing.scene:
            self.show_scene(self._viewing.scene)


class ClassesTable(_Rows):
    def __init__(self, viewing: CompressViewing) -> None:
        super().__init__(viewing, "Result for each class")
        self.table.chosen.disconnect()
        self.table.chosen.connect(self._select_classes)
        self._timed: object = None

    def show_scene(self, scene: "engine.CompressScene") -> None:
        run, evaluation, naming = scene.run, scene.frame.evaluation, scene.naming
        tested = evaluation.test.counts()

        def recall(title: str, right: Ints) -> TableColumn:
            shares = right / np.where(tested, tested, np.nan)
            text = [
                f"{count:,} ({share:.0%})" if share == share else ""
                for count, share in zip(right, shares, strict=True)
            ]
            hint = "Test rows predicted right, and their share: the recall."
            return TableColumn(title, text.__getitem__, lambda: shares, True, hint=hint)

        sizes = {"Cases": evaluation.cases, "Kept": evaluation.kept, "Test rows": tested}
        counts = [_numbers(title, values, "{:,}".format) for title, values in sizes.items()]
        results = [
            _numbers(f"Error {when}", each, figure) if naming.is_numeric else recall(f"Right {when}", each)
            for when, each in zip(("before", "now"), evaluation.by_group.values(), strict=True)
        ]
        title, codes = run.dataset.target_column if naming.is_numeric else "Class", np.arange(len(tested))
        groups = outcome_column(str(title), run.target, run.target.group_outcomes)
        self.table.show_table(
            [replace(groups, text=run.target.group_names.__getitem__), *counts, *results], codes
        )
        if scene.frame is not self._timed:
            self.worker.cancel()
            self.note.setText("")
            if scene.step and not self._viewing.playback.playing:
                self._timed = scene.frame
                self.worker.start(lambda: engine.time_text(run, scene.step), self.note.setText)

    def _select_classes(self, codes: frozenset[int]) -> None:
        if scene := self._viewing.scene:
            self._viewing.select(
                Selection.of(
                    np.flatnonzero(
                        scene.frame.alive & np.isin(scene.run.target.groups(scene.frame.y), list(codes))
                    )
                )
            )
