"""The drawer's lists: every row, the suspect labels, and the result for each class."""

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QFrame, QLineEdit

from casesculpt.arrays import Array, Floats, Ints
from casesculpt_app.state.selection import Selection
from casesculpt_app.state.viewing import Shot, Viewing
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.controls import Line, column, having, number
from casesculpt_app.widgets.marks import mark_icon
from casesculpt_app.widgets.tables import RowTable, TableColumn

if TYPE_CHECKING:
    from casesculpt.compress.runs import Run


def _numbers(title: str, values: Array, text: Callable[[float], str], hint: str = "") -> TableColumn:
    return TableColumn(
        title,
        lambda row: "" if values[row] != values[row] else text(values[row]),
        lambda: values,
        True,
        hint=hint,
    )


def _classes(title: str, run: "Run", codes: Ints) -> TableColumn:
    return TableColumn(
        title,
        lambda row: str(run.classes[codes[row]]) if codes[row] >= 0 else "",
        lambda: codes,
        icon=lambda row: mark_icon(int(codes[row])) if codes[row] >= 0 else None,
    )


def _names(run: "Run") -> TableColumn:
    return TableColumn("Case", run.sources.label, lambda: np.arange(len(run.y)))


def _fates(shot: Shot) -> list[TableColumn]:
    from casesculpt.compress.exports import ROLES, deletion_steps, roles

    role, gone = roles(shot.run, shot.frame.alive), deletion_steps(shot.run)
    return [
        TableColumn("Role", lambda row: ROLES[role[row]], lambda: role),
        _numbers("Goes at step", gone, "{:,.0f}".format),
    ]


class _Rows(QFrame):
    """A table that shares the selection, and has a worker for what takes time."""

    def __init__(self, viewing: Viewing, title: str) -> None:
        super().__init__()
        self._viewing, self.table, self.note, self.worker = (
            viewing,
            RowTable(title),
            Line("muted"),
            Worker(self),
        )
        self.table.chosen.connect(lambda rows: viewing.select(Selection(rows)))
        self.setLayout(column(self.note, self.table, gap=2, grow=self.table))

    def clear(self) -> None:
        self.worker.cancel()
        self.note.setText("")
        self.table.show_table([], np.empty(0, int))


class CasesTable(_Rows):
    def __init__(self, viewing: Viewing) -> None:
        super().__init__(viewing, "Every row")
        self.note.hide()
        self.search = having(
            QLineEdit(), placeholderText="Search", accessibleName="Search the rows", clearButtonEnabled=True
        )
        self.search.textChanged.connect(self._search)
        self._found: tuple[object, Ints | None] = (None, None)
        self._original: list[TableColumn] = []

    def show_shot(self, shot: Shot) -> None:
        run, frame = shot.run, shot.frame
        if self._found[0] is not run.sources:
            self._found, self._original = (run.sources, None), _original_columns(run)
            self._search()
        columns = [
            _names(run),
            _classes("Class", run, frame.y),
            *_fates(shot),
            _numbers("Competence", frame.competence, number),
            _classes("Predicted", run, frame.predicted),
        ]
        rows = self._found[1]
        self.table.show_table(columns + self._original, np.arange(len(run.y)) if rows is None else rows)
        self.table.show_selection(shot.focus.rows)

    def _search(self) -> None:
        if (shot := self._viewing.shot) is None:
            return
        sources, text = shot.run.sources, self.search.text().strip()

        def done(rows: Ints | None) -> None:
            self._found = (sources, rows)
            if self._viewing.shot:
                self.show_shot(self._viewing.shot)

        if text or self._found[1] is not None:
            self.worker.start(lambda: sources.search(text) if text else None, done)
        else:
            self.worker.cancel()


def _original_columns(run: "Run") -> list[TableColumn]:
    sources, dataset = run.sources, run.dataset
    cells_of = cache(sources.cells) if len(run.y) < 5000 else sources.cells

    def keys(index: int, name: str) -> Array:
        if name in dataset.feature_names:
            return sources.values[:, dataset.feature_names.index(name)]
        others = [sources.cells(row)[index] for row in range(len(dataset), len(run.y))]
        return np.array([*dataset.table.column(index), *others], object)

    def text(index: int, row: int) -> str:
        return dataset.table.cells[index][row].decode() if row < len(dataset) else cells_of(row)[index]

    return [
        TableColumn(c.name, partial(text, c.index), cache(partial(keys, c.index, c.name)), c.kind == "number")
        for c in dataset.columns
        if c.role != "class"
    ]


class SuspectsTable(_Rows):
    def __init__(self, viewing: Viewing) -> None:
        super().__init__(viewing, "Suspect labels")
        self._of: object = None
        self._found: tuple[Ints, Floats, Ints] | None = None

    def clear(self) -> None:
        super().clear()
        self._of = self._found = None

    def show_shot(self, shot: Shot) -> None:
        from casesculpt.compress.inspection import suspects

        run, problem = shot.run, shot.run.trace.era(shot.frame.step).problem
        if problem is not self._of:
            self.clear()
            self._of = problem
            self.note.setText("Scoring each case without itself…")
            self.worker.start(lambda: suspects(run, shot.frame.step), self._found_suspects)
        if self._found:
            rows, suspicion, likelier = (
                np.array(self._found[0]),
                np.full(len(run.y), np.nan),
                np.full(len(run.y), -1),
            )
            suspicion[rows], likelier[rows] = self._found[1:]
            hint = "Its own gap at step 0, scored without itself. Above zero, the others disagree."
            columns = [
                _names(run),
                _classes("Class", run, shot.frame.y),
                _numbers("Suspicion", suspicion, number, hint),
                _classes("Looks like", run, np.where(likelier == shot.frame.y, -1, likelier)),
            ]
            self.table.show_table([*columns, *_fates(shot)], rows)
            self.table.show_selection(shot.focus.rows)
            self.note.setText(
                f"The other cases disagree with {int((self._found[1] > 0).sum()):,} of {len(rows):,} labels. "
                "The most suspect come first."
            )

    def _found_suspects(self, found: tuple[Ints, Floats, Ints]) -> None:
        self._found = found
        if self._viewing.shot:
            self.show_shot(self._viewing.shot)


class ClassesTable(_Rows):
    def __init__(self, viewing: Viewing) -> None:
        super().__init__(viewing, "Result for each class")
        self.table.chosen.disconnect()
        self.table.chosen.connect(self._select_classes)
        self._timed: object = None

    def show_shot(self, shot: Shot) -> None:
        from casesculpt.compress.evaluation import time_text

        run, outcome, codes = shot.run, shot.frame.outcome, np.arange(len(shot.run.classes))
        tested = outcome.by_class()

        def recall(title: str, right: Ints) -> TableColumn:
            shares = right / np.where(tested, tested, np.nan)
            text = [
                f"{count:,} ({share:.0%})" if share == share else ""
                for count, share in zip(right, shares, strict=True)
            ]
            return TableColumn(
                title,
                text.__getitem__,
                lambda: shares,
                True,
                hint="Test rows predicted right, and their share: the recall.",
            )

        counts = [
            _numbers(title, values, "{:,}".format)
            for title, values in (("Cases", outcome.cases), ("Kept", outcome.kept), ("Test rows", tested))
        ]
        recalls = [
            recall("Right before", outcome.by_class(outcome.before)),
            recall("Right now", outcome.by_class(outcome.after)),
        ]
        self.table.show_table([_classes("Class", run, codes), *counts, *recalls], codes)
        if shot.frame is not self._timed:
            self.worker.cancel()
            self.note.setText(
                "Pause to time the predictions." if self._viewing.playback.playing else "Timing…"
            )
            if not self._viewing.playback.playing:
                self._timed = shot.frame
                self.worker.start(lambda: time_text(run, shot.frame.step), self.note.setText)

    def _select_classes(self, codes: frozenset[int]) -> None:
        if shot := self._viewing.shot:
            self._viewing.select(
                Selection.of(np.flatnonzero(shot.frame.alive & np.isin(shot.frame.y, list(codes))))
            )
