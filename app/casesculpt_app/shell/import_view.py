"""The import view: a preview of the table, with each column's type and role, all open to change."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from casesculpt.data.catalogue import BUILT_IN
from casesculpt.errors import InputError
from casesculpt.files.options import (
    DECIDE_THE_CELLS,
    DECIMALS,
    ENCODINGS,
    NO_CLASS,
    ROLES,
    SEPARATORS,
    TYPES,
    ImportOptions,
)
from casesculpt.scenes.shapes import looks
from casesculpt.words import count
from casesculpt_app import engine
from casesculpt_app.state.workers import Worker, stop_work
from casesculpt_app.widgets.controls import Amount, Choice, Line, breakable, button, field, label, tip
from casesculpt_app.widgets.facts import Facts
from casesculpt_app.widgets.layouts import STRETCH, card, column, dress, having, row, scrolling
from casesculpt_app.widgets.notices import Banner, without_options
from casesculpt_app.widgets.tables import RowTable, TableColumn
from casesculpt_app.widgets.theme import px

_AUTOMATIC = {None: "Automatic"}
_TITLES = {"tick": "Tick box", "class": "To predict"}
_ROLE, _TYPE = 1, 2
_PREVIEWED_COLUMNS = 200


class ImportView(QDialog):
    """Starts from a data set, or from the `source` of a file that could not be read."""

    chosen = Signal(object)

    def __init__(
        self,
        parent: QWidget,
        dataset: "engine.Dataset | None",
        source: str | None,
        vet: Callable[["engine.Dataset"], None],
    ) -> None:
        super().__init__(parent)
        having(self, windowTitle="Columns")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.dataset, self._vet, self.worker = dataset, vet, Worker(self)
        self._options = ImportOptions() if dataset is None else dataset.options
        self._source = source if dataset is None else dataset.source
        is_file = self._source not in BUILT_IN and not os.path.isdir(self._source or "")
        self._file = self._source if is_file else None
        self._merges: dict[tuple[str, str], str] = {}
        self.sheet = Choice(
            "Sheet",
            _AUTOMATIC,
            lambda sheet: self._change(sheet=sheet, target=None, roles={}, types={}, unmerged=(), bins=None),
        )
        self.reading = {
            "separator": Choice(
                "Separator",
                _AUTOMATIC | {mark: name.title() for name, mark in SEPARATORS.items()},
                partial(self._reread, "separator"),
            ),
            "header": Choice(
                "First row",
                _AUTOMATIC | {True: "Names the columns", False: "Is data"},
                partial(self._reread, "header"),
            ),
            "encoding": Choice("Encoding", _AUTOMATIC | ENCODINGS, partial(self._reread, "encoding")),
            "decimal": Choice(
                "Decimal mark",
                _AUTOMATIC | {mark: name.title() for name, mark in DECIMALS.items()},
                lambda mark: self._change(decimal=mark),
            ),
        }
        self.bins = Amount(
            "Bins",
            1,
            100,
            lambda bins: (
                self._change(bins=bins, outcome=None)
                if bins > 1
                else self._change(bins=None, outcome="number")
            ),
        )
        self.bins.setSpecialValueText("None")
        self._sheet_field = field("Sheet", self.sheet)
        self._bins_field = field("Cut it into bins", self.bins)
        kinds = {"class": "Classes", "number": "A number"}
        self.outcome = Choice("Read it as", kinds, lambda kind: self._change(outcome=kind, bins=None))
        self._outcome_field = field("Read it as", self.outcome, "Whole numbers may be either.")
        self._sheet_field.hide()
        self.columns = having(QTableWidget(0, 5), accessibleName="Columns", tabKeyNavigation=False)
        having(self.columns, showGrid=False, wordWrap=False)
        self.columns.setHorizontalHeaderLabels(["Column", "Role", "Type", "Missing", "Note"])
        self.columns.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.search = having(QLineEdit(), placeholderText="Select by name", accessibleName="Select columns")
        self.search.textEdited.connect(self._select_by_name)
        self.picked = Line("muted")
        self.for_all = {
            "role": Choice(
                "Role of the selected",
                {r: r.title() for r in ROLES if r != "class"},
                partial(self._set_role, None),
            ),
            "type": Choice(
                "Type of the selected",
                {t: _TITLES.get(t, t.title()) for t in TYPES},
                partial(self._set_type, None),
            ),
        }
        for name, box in self.for_all.items():
            having(box, placeholderText=f"Set {name}…", minimumContentsLength=9)
        self.columns.itemSelectionChanged.connect(self._follow_selection)
        self._follow_selection()
        self.columns.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.columns.verticalHeader().hide()
        self.columns.verticalHeader().setDefaultSectionSize(px(30))
        self.columns.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.columns.horizontalHeader().setSectionResizeMode(4, QHeaderView.ResizeMode.Stretch)
        for place, width in enumerate((230, 110, 120, 70)):
            self.columns.setColumnWidth(place, px(width))
        self.columns.verticalScrollBar().valueChanged.connect(self._equip_rows_in_sight)
        self.preview, self.class_counts = RowTable("Preview"), Facts("Class counts")
        self.class_title = label(role="title", wrap=True)
        self.notes = label(role="muted", wrap=True)
        self.problem = Banner()
        self.merges = having(
            QListWidget(), accessibleName="Merged spellings", wordWrap=True, maximumHeight=px(110)
        )
        self.merges.itemChanged.connect(self._toggle_merge)
        self._merges_field = field("Merged spellings (untick to undo)", self.merges)
        self.size_text, self.use = label(role="muted"), button("Use this table", self._accept, role="primary")
        about = (
            self.class_title,
            self._outcome_field,
            self._bins_field,
            self.class_counts,
            self._merges_field,
            self.notes,
        )
        side = card(column(scrolling(column(*about, STRETCH))))
        side.setFixedWidth(px(270))
        tables = column(
            card(
                column(
                    row(self.search, self.picked, *self.for_all.values(), grow=self.picked),
                    self.columns,
                    gap=4,
                )
            ),
            card(column(self.preview)),
        )
        tables.setStretch(0, 3)
        tables.setStretch(1, 2)
        middle = row(tables, side, grow=tables)
        reading = row(self._sheet_field, *(field(box.accessibleName(), box) for box in self.reading.values()))
        foot = row(self.size_text, STRETCH, button("Cancel", self.reject), self.use)
        dress(self, column(reading, self.problem, middle, foot, grow=middle), (14, 12, 14, 12), "")
        self.resize(min(px(1060), parent.width() - 40), min(px(640), parent.height() - 40))
        self.finished.connect(lambda: stop_work(self))
        self._change()

    @property
    def _target(self) -> str | None:
        return None if self.dataset is None else self.dataset.target_column

    def _reread(self, name: str, value: Any) -> None:
        self._change(**{name: value}, target=None, roles={}, types={}, unmerged=(), bins=None)

    def _change(self, **changes: Any) -> None:
        if changes.get("target", self._target) != self._target:  # What was said of the last one is void.
            changes |= {"outcome": None, "bins": None}
        elif changes.keys() & {"outcome", "bins"} and self._target:  # Or another column might be guessed.
            changes["target"] = self._target
        options = self._options = replace(self._options, **changes)
        known, source, file, vet = self.dataset, self._source, self._file, self._vet

        def work() -> "tuple[engine.Dataset | None, str, list[str]]":
            dataset, sheets = known, []
            try:
                sheets = engine.sheet_names(engine.locate(file)) if file else []
                if known is None or any(
                    getattr(options, name) != getattr(known.options, name) for name in DECIDE_THE_CELLS
                ):
                    dataset = None
                    dataset = engine.load(source or "", options=options, download=False)
                elif options != known.options:
                    dataset = engine.interpret(known.table, options, source)
                assert dataset is not None
                dataset.cautions  # noqa: B018  (looks for copies and leaks here, off the GUI thread)
                vet(dataset)
            except InputError as error:
                return dataset, str(error), sheets
            return dataset, "", sheets

        self.use.setEnabled(False)
        self.worker.start(work, lambda result: self._show(*result))

    def _show(self, dataset: "engine.Dataset | None", problem: str, sheets: list[str]) -> None:
        self.dataset, options = dataset, self._options
        self.problem.say(problem)
        self.use.setEnabled(not problem)
        self.sheet.set_options(_AUTOMATIC | {name: name for name in sheets})
        self.sheet.show_value(options.sheet)
        self._sheet_field.setVisible(len(sheets) > 1)
        is_text = dataset is None or not dataset.table.cell_types
        for name, box in self.reading.items():
            if name == "encoding" and options.encoding:
                box.set_options(_AUTOMATIC | {options.encoding: options.encoding} | ENCODINGS)
            box.show_value(getattr(options, name))
            box.setEnabled(name == "decimal" or bool(self._file and (is_text or name == "header")))
        self.bins.show_value(options.bins or 1)
        self._bins_field.setVisible(dataset is not None and (dataset.is_numeric or bool(options.bins)))
        self._outcome_field.setVisible(bool(dataset and dataset.could_be_numeric))
        self.outcome.show_value(dataset and dataset.outcome)
        self.columns.setRowCount(0 if dataset is None else len(dataset.columns))
        self._show_merges()
        if dataset is None:
            self.preview.show_table([], np.empty(0, int))
            self.class_counts.show_facts([])
            for text in (self.class_title, self.notes, self.size_text):
                text.setText("")
            return
        self._equip_rows_in_sight()
        table, outcomes = dataset.table, dataset.target

        def cell(index: int, at: int) -> str:
            return engine.glimpse(table.cells[index], at)

        shown = [
            TableColumn(c.name, partial(cell, c.index), numeric=c.kind == "number")
            for c in dataset.columns[:_PREVIEWED_COLUMNS]
        ]
        self.preview.show_table(shown, np.arange(len(table)))
        title = (
            f"{dataset.outcome.title()}: {dataset.target_column}"
            if dataset.target_column
            else "No class column"
        )
        self.class_title.setText(f"{title} (a guess)" if dataset.target_is_guess else title)
        sizes = [count(rows, "row") for rows in outcomes.counts().tolist()]
        self.class_counts.show_facts(
            [*zip(outcomes.group_names, sizes, strict=True)],
            looks(outcomes, outcomes.group_outcomes).tolist(),
        )
        self.notes.setText(breakable(without_options("\n\n".join(dataset.notes))))
        self.size_text.setText(
            f"{dataset.name}: {len(table):,} rows, {count(len(dataset.feature_names), 'feature')}"
        )

    def _equip_rows_in_sight(self) -> None:
        """Thousands of columns would take seconds to give boxes to."""
        if self.dataset is None:
            return
        first = max(self.columns.rowAt(0), 0)
        for each in self.dataset.columns[first : first + 40]:
            for place, text in (
                (0, each.name),
                (3, f"{each.missing:,}" if each.missing else ""),
                (4, each.reason),
            ):
                item = QTableWidgetItem(text)
                item.setToolTip(tip(text))
                self.columns.setItem(each.index, place, item)
            for place, values, value, change in (
                (_ROLE, ROLES, each.role, self._set_role),
                (_TYPE, TYPES, each.kind, self._set_type),
            ):
                box = self.columns.cellWidget(each.index, place)
                if not isinstance(box, Choice):
                    box = Choice("", {}, partial(change, each.index))
                    self.columns.setCellWidget(each.index, place, box)
                box.setAccessibleName(f"{'Role' if place == _ROLE else 'Type'} of {each.name}")
                box.set_options({option: _TITLES.get(option, option.title()) for option in (*values, value)})
                box.show_value(value)

    def _select_by_name(self, text: str) -> None:
        selection, model, wanted = QItemSelection(), self.columns.model(), text.strip().casefold()
        for each in self.dataset.columns if self.dataset is not None and wanted else ():
            if wanted in each.name.casefold():
                selection.select(model.index(each.index, 0), model.index(each.index, 4))
        self.columns.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        if selection.count():
            self.columns.scrollTo(selection.first().topLeft())

    def _follow_selection(self) -> None:
        selected = len(self._names(None))
        self.picked.setText(
            f"{count(selected, 'column')} selected" if selected else "or Shift-click, to change many"
        )
        for box in self.for_all.values():
            box.setEnabled(selected > 0)
            box.setCurrentIndex(-1)

    def _names(self, index: int | None) -> list[str]:
        """One column's, or with None those of the selected ones but the class."""
        if (data := self.dataset) is None:
            return []
        if index is not None:
            return [data.columns[index].name]
        spans = self.columns.selectedRanges()
        rows = (each for span in spans for each in data.columns[span.topRow() : span.bottomRow() + 1])
        return [each.name for each in rows if each.role != "class"]

    def _set_role(self, index: int | None, role: str) -> None:
        assert self.dataset is not None
        names, target = self._names(index), self.dataset.target_column
        roles = {
            name: its for name, its in self._options.roles.items() if name not in names and its != "class"
        }
        if role == "class":
            self._change(target=names[0], roles=roles, bins=None)
        elif target in names:
            self._change(target=NO_CLASS, roles=roles | dict.fromkeys(names, role), bins=None)
        else:
            self._change(target=target or self._options.target, roles=roles | dict.fromkeys(names, role))
        self._follow_selection()

    def _set_type(self, index: int | None, kind: str) -> None:
        if kind in TYPES:
            names, text = self._names(index), self._options.text
            types = self._options.types | dict.fromkeys(names, kind)
            self._change(types=types, text=None if text in names else text)
        self._follow_selection()

    def _show_merges(self) -> None:
        for merge in self.dataset.merges if self.dataset is not None else ():
            self._merges[merge.column, merge.label] = f"{merge.column}: " + ", ".join(
                f"“{text}”" for text in merge.spellings
            )
        self.merges.blockSignals(True)
        self.merges.clear()
        for key, text in self._merges.items():
            item = QListWidgetItem(text, self.merges)
            item.setCheckState(
                Qt.CheckState.Unchecked if key in self._options.unmerged else Qt.CheckState.Checked
            )
        self.merges.blockSignals(False)
        self._merges_field.setVisible(bool(self._merges))

    def _toggle_merge(self, item: QListWidgetItem) -> None:
        self._change(
            unmerged=tuple(set(self._options.unmerged) ^ {list(self._merges)[self.merges.row(item)]})
        )

    def _accept(self) -> None:
        self.accept()
        self.chosen.emit(self.dataset)
