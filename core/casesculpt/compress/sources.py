"""The rows of a run: one table, and perhaps separate reference and test files after it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.data.dataset import Dataset
from casesculpt.errors import InputError
from casesculpt.work import checkpoint


@dataclass(frozen=True, eq=False)
class Sources:
    """Row ids run through `main`, then `reference`, then `test`, which come from `main.read_like`."""

    main: Dataset
    reference: Dataset | None = None
    test: Dataset | None = None

    def __post_init__(self) -> None:
        for other in self.parts[1:]:
            other.require_features()
            classes = {label for label, count in other.class_counts.items() if count}
            if not classes:
                raise InputError(f"{other.name} has no classes in a column called {self.main.target}.")
            if classes.isdisjoint(self.main.classes.tolist()):
                raise InputError(
                    f"{other.name} shares no class with {self.main.name}: one of its own is “{min(classes)}”."
                )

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
    def classes(self) -> Array:
        return np.array(list(dict.fromkeys(label for part in self.parts for label in part.classes.tolist())))

    @cached_property
    def codes(self) -> Ints:
        code_of = {label: code for code, label in enumerate(self.classes.tolist())}
        recoded = [
            np.array([*map(code_of.get, part.classes.tolist()), -1])[part.codes] for part in self.parts
        ]
        return np.concatenate(recoded)

    def labelled(self, part: Dataset | None) -> Ints:
        """The ids of a part's rows that have a class."""
        if part is None:
            return np.empty(0, int)
        start = sum(len(earlier.codes) for earlier in self.parts[: self.parts.index(part)])
        return start + np.flatnonzero(part.codes >= 0)

    def locate(self, row: int) -> tuple[Dataset, int]:
        for part in self.parts:
            if row < len(part.codes):
                return part, row
            row -= len(part.codes)
        raise IndexError(row)

    def label(self, row: int) -> str:
        part, place = self.locate(int(row))
        return part.label(place) if part is self.main else f"{part.name} {part.label(place)}"

    def search(self, text: str) -> Ints:
        """The rows that hold this text in some cell, whatever its case, or the row that "#12" names."""
        if text.startswith("#") and text[1:].isdecimal():
            return np.flatnonzero(np.arange(len(self.codes)) == int(text[1:18]) - 1)
        found, wanted = [], text.casefold()
        for part in self.parts:
            found.append(np.zeros(len(part), bool))
            for column in range(len(part.table.headers)):
                checkpoint()
                found[-1] |= [wanted in cell.casefold() for cell in part.table.column(column)]
        return np.flatnonzero(np.concatenate(found))

    def cells(self, row: int) -> list[str]:
        """A row's original text, in the main table's columns."""
        part, place = self.locate(int(row))
        cells = part.table.row(place)
        if part is self.main:
            return cells
        by_name = dict(zip(part.table.headers, cells, strict=True))
        return [by_name.get(header, "") for header in self.main.table.headers]


def companion_notes(other: Dataset) -> list[str]:
    """What to know about a table that was read like another."""
    gaps = int(np.isnan(other.values).sum())
    filled = (
        [f"{gaps:,} of its {other.values.size:,} feature cells are missing, and are filled."] if gaps else []
    )
    return [f"{other.name}: {note}" for note in (*other.notes, *filled)]
