"""The rows of a run: one table, and perhaps separate reference and test files after it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.data.columns import Column
from casesculpt.data.dataset import Dataset
from casesculpt.data.kinship import find_copies, join_groups
from casesculpt.data.media import Media
from casesculpt.data.target import Target
from casesculpt.errors import InputError
from casesculpt.files.amounts import BLANKS
from casesculpt.files.cells import as_text, glimpse, holds_vectors, pack, unpack
from casesculpt.files.labels import Spellings, read_labels
from casesculpt.files.table import Table
from casesculpt.work import checkpoint


@dataclass(frozen=True, eq=False)
class Sources:
    """Row ids run through `main`, then `reference`, then `test`, which are read like `main`."""

    main: Dataset
    reference: Dataset | None = None
    test: Dataset | None = None

    def __post_init__(self) -> None:
        for role in ("reference", "test"):
            if (other := getattr(self, role)) is not None:
                vars(self)[role] = self.main.read_like(other)
        for other in self.parts[1:]:
            other.require_features()
            classes = {label for label, count in other.class_counts.items() if count}
            if not other.target.known.any():
                what = "numbers" if other.is_numeric else "classes"
                raise InputError(f"{other.name} has no {what} in a column called {self.main.target_column}.")
            if classes and classes.isdisjoint(self.main.classes.tolist()):
                raise InputError(
                    f"{other.name} shares no class with {self.main.name}: one of its own is “{min(classes)}”."
                )

    @property
    def as_read(self) -> "Sources":
        """Without the decisions and the corrections."""
        return self._with(self.main.as_read)

    @property
    def as_reviewed(self) -> "Sources":
        """Without the corrections."""
        return self._with(self.main.as_reviewed)

    def reviewed(self, decisions: Mapping[int, str | None]) -> "Sources":
        """With these in place of any earlier decisions and corrections."""
        return self._with(self.main.reviewed(decisions))

    def corrected(self, corrections: Mapping[int, str]) -> "Sources":
        """With these classes in place of any earlier corrections."""
        return self._with(self.main.corrected(corrections))

    def _with(self, main: Dataset) -> "Sources":
        """A changed data set leads back to the very objects that it was made from."""
        if main is self.main:
            return self
        if main not in self._origins:
            twin = replace(self, main=main)
            if main not in (self.main.as_read, self.main.as_reviewed):
                below = main.as_read, main.as_reviewed
                vars(twin)["_origins"] = {each: self._with(each) for each in below if each is not main}
                return twin
            vars(twin)["_origins"] = {} if main is main.as_read else {main.as_read: self.as_read}
            self._origins[main] = twin
        return self._origins[main]

    @cached_property
    def _origins(self) -> "dict[Dataset, Sources]":
        return {}

    @cached_property
    def copies(self) -> Ints | None:
        """As for a data set, over all the parts."""
        return find_copies(self.values, bool(self.media)) if len(self.parts) > 1 else self.main.copies

    @cached_property
    def media(self) -> Media:
        return {at: [part.media[at][0] for part in self.parts] for at in self.main.media}

    @cached_property
    def groups(self) -> Ints | None:
        if len(self.parts) == 1:
            return self.main.groups
        return join_groups(*(self._codes_in(c) for c in self.main.columns if c.role == "group"))

    def _codes_in(self, column: Column) -> Ints:
        cells = np.concatenate([as_text(table.cells[column.index]) for table in self.tables])
        return read_labels(column.name, Spellings.of(cells), BLANKS, ".", ()).codes

    @cached_property
    def kin(self) -> Ints | None:
        return join_groups(self.groups, self.copies) if len(self.parts) > 1 else self.main.kin

    @property
    def notes(self) -> list[str]:
        return [*self.main.notes, *(note for other in self.parts[1:] for note in companion_notes(other))]

    @cached_property
    def parts(self) -> list[Dataset]:
        return [part for part in (self.main, self.reference, self.test) if part is not None]

    @cached_property
    def values(self) -> Floats:
        return np.vstack([part.values for part in self.parts]) if len(self.parts) > 1 else self.main.values

    @cached_property
    def target(self) -> Target:
        return self.main.target.joined([part.target for part in self.parts])

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def labelled(self, role: str) -> Ints:
        """The ids of the rows of "main", "reference" or "test" that have a class."""
        if (part := getattr(self, role)) is None:
            return np.empty(0, int)
        start = {"main": 0, "reference": len(self.main), "test": len(self) - len(part)}[role]
        return start + np.flatnonzero(part.target.known)

    def locate(self, row: int) -> tuple[Dataset, int]:
        for part in self.parts:
            if row < len(part):
                return part, row
            row -= len(part)
        raise IndexError(row)

    def label(self, row: int) -> str:
        part, place = self.locate(int(row))
        return part.label(place) if part is self.main else f"{part.name} {part.label(place)}"

    def search(self, text: str) -> Ints:
        """The rows that hold this text in some cell, whatever its case, or the row that "#12" names."""
        if text.startswith("#") and text[1:].isdecimal():
            return np.flatnonzero(np.arange(len(self)) == int(text[1:18]) - 1)
        found, wanted = [], text.casefold()
        for part in self.parts:
            found.append(np.zeros(len(part), bool))
            for cells in part.table.cells:
                checkpoint()
                if not holds_vectors(cells):
                    found[-1] |= [wanted in cell.casefold() for cell in unpack(cells)]
        return np.flatnonzero(np.concatenate(found))

    @cached_property
    def tables(self) -> list[Table]:
        """Each part's original cells, in the main table's columns."""
        tables = [self.main.table]
        for part in self.parts[1:]:
            places = {column.name: column.index for column in part.columns}
            padded = part.table.with_column("", pack([""] * len(part)))
            blank = len(part.table.headers)
            chosen = padded.select([places.get(name, blank) for name in self.main.table.names])
            tables.append(replace(chosen, beside=self.main.table.beside))
        return tables

    def cell(self, row: int, column: int) -> str:
        """As it came. `column` is a place in the main table."""
        part, place = self.locate(int(row))
        return glimpse(self.tables[self.parts.index(part)].cells[column], place)

    def preview(self, row: int) -> list[tuple[str, str]]:
        part, place = self.locate(int(row))
        return list(zip(self.main.table.names, self.tables[self.parts.index(part)].row(place), strict=True))


def companion_notes(other: Dataset) -> list[str]:
    """What to know about a table that was read like another."""
    notes = list(other.notes)
    if gaps := int(np.isnan(other.values[~other.is_blank]).sum()):
        notes.append(f"{gaps:,} of its {other.values.size:,} feature cells are missing, and are filled.")
    return [f"{other.name}: {note}" for note in notes]
