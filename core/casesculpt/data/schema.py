"""How a table's columns were read: all that is needed to read another table in the same way."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from casesculpt.arrays import Array, Mask
from casesculpt.data.columns import Coding, Column
from casesculpt.data.media import Media, Medium
from casesculpt.files.options import MEDIA, ImportOptions
from casesculpt.files.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Schema:
    table: Table
    options: ImportOptions
    columns: list[Column]
    codings: dict[str, Coding]
    target_column: str | None
    target_is_guess: bool
    mediums: dict[str, Medium] = field(default_factory=dict, kw_only=True)
    """Those that are read already, by column name."""

    def __len__(self) -> int:
        return len(self.table)

    @property
    def name(self) -> str:
        return self.table.name

    @cached_property
    def feature_names(self) -> list[str]:
        return [column.name for column in self.columns if column.role == "feature"]

    @cached_property
    def categories(self) -> list[list[str] | None]:
        return [self.codings[name].labels for name in self.feature_names]

    @cached_property
    def media(self) -> Media:
        features = [column for column in self.columns if column.role == "feature"]
        return {at: [self._medium(column)] for at, column in enumerate(features) if column.kind in MEDIA}

    @cached_property
    def is_medium(self) -> Mask:
        """Which features' values are only keys."""
        return np.isin(np.arange(len(self.feature_names)), list(self.media))

    @cached_property
    def shown(self) -> Medium | None:
        """The pictures, or else the texts, that the cases are: features, or what vectors stand for."""
        columns = [
            c for c in self.columns if c.kind in ("picture", "text") and c.role not in ("class", "ignored")
        ]
        first = min(columns, key=lambda column: (column.kind, column.role != "feature"), default=None)
        return None if first is None else self._medium(first)

    def medium(self, kind: str) -> Medium | None:
        """The first of this kind that is shown, or is a feature."""
        mediums = self.shown, *(parts[0] for parts in self.media.values())
        return next((each for each in mediums if each and each.kind == kind), None)

    def _medium(self, column: Column) -> Medium:
        return self.mediums.setdefault(column.name, Medium(column.kind, self.table, column.index))

    @cached_property
    def categorical(self) -> Mask:
        return np.array([labels is not None for labels in self.categories], bool)

    @property
    def decimal_mark(self) -> str:
        return "," if any(coding.decimal == "," for coding in self.codings.values()) else "."

    def typed(self, labels: Array) -> Array:
        """Class labels in the type that a frame gave them. A file's are text."""
        places = [column.index for column in self.columns if column.role == "class"]
        native = self.table.natives.get(places[0]) if places else None
        try:
            if native == "bool" and {*labels.tolist()} <= {"TRUE", "FALSE"}:
                return labels == "TRUE"
            return labels.astype(native) if native in ("int", "float") else labels
        except (ValueError, OverflowError):  # Bins, or a class that was added by hand.
            return labels
