"""How a table's columns were read: all that is needed to read another table in the same way."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casesculpt.arrays import Array, Mask
from casesculpt.data.columns import Coding, Column
from casesculpt.files.options import ImportOptions
from casesculpt.files.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Schema:
    table: Table
    options: ImportOptions
    columns: list[Column]
    codings: dict[str, Coding]
    target_column: str | None
    target_is_guess: bool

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
    def categorical(self) -> Mask:
        return np.array([labels is not None for labels in self.categories], bool)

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
