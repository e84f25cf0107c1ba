"""A table with its meaning: which columns are features, which is the class, and their values."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.data.finding import Source, origin, read_table
from casesculpt.data.kinship import find_copies, join_groups
from casesculpt.data.leaks import giveaways
from casesculpt.data.matching import matched
from casesculpt.data.media import blank_rows
from casesculpt.data.quantities import Quantities
from casesculpt.data.schema import Schema
from casesculpt.data.target import Classes, Target
from casesculpt.errors import InputError
from casesculpt.files.amounts import is_blank, is_number
from casesculpt.files.cells import text_at
from casesculpt.files.labels import Merge
from casesculpt.files.limits import MAX_CLASSES
from casesculpt.files.options import MEDIA, ImportOptions
from casesculpt.files.table import Table
from casesculpt.words import brief, listed

_LONGEST_LABEL = 200
Decisions = dict[int, str | None]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Schema):
    """A row's id is its position in the table.

    `values` holds numbers, category codes and the keys of `media`, with NaN for missing cells. `outcomes` are
    the target's `y`, with any `decisions`, and then any `corrections`; `table` has neither. `problems` are
    what `require_features` refuses.
    """

    values: Floats
    outcomes: Array
    groups: Ints | None = None
    source: str | None = None
    reading_notes: list[str] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # The data set whose columns this one was read with.
    model: "Dataset | None" = None
    # What a review decided, by row id, and the data set without that: see `reviewed`.
    decisions: Decisions = field(default_factory=dict)
    unreviewed: "Dataset | None" = None
    # Classes changed during a run, which do not move its space; and the data set without them.
    corrections: dict[int, str] = field(default_factory=dict)
    uncorrected: "Dataset | None" = None

    def __post_init__(self) -> None:
        for array in (self.values, self.outcomes, self.groups):
            if array is not None:
                array.flags.writeable = False

    def __repr__(self) -> str:
        outcome = "a number to predict" if self.is_numeric else f"{len(self.classes)} classes"
        return f"<Dataset {self.name!r}: {len(self)} rows, {len(self.feature_names)} features, {outcome}>"

    @cached_property
    def classes(self) -> Array:
        labels = self.codings[self.class_column].labels if self.class_column else None
        return np.array(labels or [], str)

    @cached_property
    def target(self) -> Target:
        if not self.is_numeric:
            return Classes(self.outcomes, self.classes)
        # Decisions leave the colour scale as it is.
        extent = None if self.as_read is self else Quantities(self.as_read.outcomes).extent
        return Quantities(self.outcomes, extent, str(self.class_column))

    @property
    def class_column(self) -> str | None:
        """`target_column`, or the model's if this table lacks it."""
        return self.model.class_column if self.model is not None else self.target_column

    @property
    def is_numeric(self) -> bool:
        """Whether the outcome is a number."""
        return self.class_column is not None and self.codings[self.class_column].labels is None

    @property
    def could_be_numeric(self) -> bool:
        labels = self.classes.tolist()
        return self.target_column is not None and (bool(self.options.bins) or all(map(is_number, labels)))

    @property
    def outcome(self) -> str:
        """One of `OUTCOMES`."""
        return "number" if self.is_numeric else "class"

    @property
    def outcome_text(self) -> str:
        """For a number: its range."""
        y, rough = self.outcomes[self.target.known], self.target.rough
        span = (
            f", from {rough(y.min())} to {rough(y.max())}, with a median of {rough(np.median(y))}"
            if len(y)
            else ""
        )
        return f"{self.target_column} is a number to predict{span}."

    @property
    def class_counts(self) -> dict[str, int]:
        return dict(zip(self.classes.tolist(), self.target.counts().tolist(), strict=not self.is_numeric))

    @property
    def as_reviewed(self) -> "Dataset":
        return self if self.uncorrected is None else self.uncorrected

    @property
    def as_read(self) -> "Dataset":
        return self.as_reviewed if self.unreviewed is None else self.unreviewed

    def reviewed(self, decisions: Mapping[int, Any]) -> "Dataset":
        """The data as read, with these decisions by row id: an outcome to fix it, or None to drop the row.

        A row's own outcome keeps it as it is, and vouches for it.
        """
        data, spelled = self.as_read, dict[int, str | None]()
        target, known = data.target, data.target.known
        word_for = dict(zip(data.typed(data.classes).tolist(), data.classes.tolist(), strict=True))
        for row, label in decisions.items():
            if not (0 <= row < len(data) and known[row]):
                raise InputError(f"There is no row with id {row} that has a {target.noun}.")
            spelled[int(row)] = None if label is None else word_for.get(label) or target.spelled(label)
        return data._with_outcomes(spelled, decisions=spelled, unreviewed=data) if spelled else data

    def changes_among(self, outcomes: Mapping[int, str]) -> dict[int, str]:
        """Those of these rows' outcomes that are not what they were before any run, unless it is dropped."""
        target = self.as_reviewed.target
        words = {row: target.spelled(word) if self.is_numeric else word for row, word in outcomes.items()}
        return {row: word for row, word in words.items() if target.word(target.y[row]) not in ("", word)}

    def corrected(self, corrections: Mapping[int, str]) -> "Dataset":
        """With these outcomes in place of any earlier corrections."""
        data, changes = self.as_reviewed, self.changes_among(corrections)
        return data._with_outcomes(changes, corrections=changes, uncorrected=data) if changes else data

    def _with_outcomes(self, words: Mapping[int, str | None], **origin: Any) -> "Dataset":
        target, column = self.target.with_outcomes(words), str(self.class_column)
        coding = replace(self.codings[column], labels=target.labels.tolist() or None)
        return replace(self, outcomes=target.y, codings=self.codings | {column: coding}, **origin)

    @cached_property
    def is_changed(self) -> Mask:
        """The rows whose outcome is not the table's, and those that are dropped."""
        return self.target.differs(self.as_read.outcomes)

    @cached_property
    def is_dropped(self) -> Mask:
        return self.is_changed & ~self.target.known

    @cached_property
    def is_left_out(self) -> Mask:
        return self.is_blank | self.is_dropped

    def has_rows_of(self, other: "Dataset | None") -> bool:
        """Whether the two differ only in how the features are used, so that edits of one suit the other."""
        if other is None or other.table is not self.table or other.target_column != self.target_column:
            return False
        ours, theirs = self.as_read, other.as_read
        return np.array_equal(ours.classes, theirs.classes) and not ours.target.differs(theirs.outcomes).any()

    @cached_property
    def copies(self) -> Ints | None:
        """For each row, the first row that it is a copy of; None if there are no copies."""
        if self.as_read is not self:
            return self.as_read.copies
        return find_copies(self.values, bool(self.media))

    @cached_property
    def is_blank(self) -> Mask:
        return blank_rows(self.values, bool(self.media))

    @property
    def surplus_copies(self) -> int:
        return 0 if self.copies is None else int((self.copies != np.arange(len(self))).sum())

    @cached_property
    def kin(self) -> Ints | None:
        """For each row, a number that it shares with its group and its copies."""
        return join_groups(self.groups, self.copies)

    @property
    def notes(self) -> list[str]:
        """The cautions, and then what was guessed, merged, filled or left out."""
        return [*self.cautions, *self.reading_notes]

    @cached_property
    def cautions(self) -> list[str]:
        """What could flatter a score."""
        if self.as_read is not self:
            return self.as_read.cautions
        if self.model is not None or self.table.partial:
            return []
        notes = []
        found = giveaways(self.values, self.categorical, self.target, self.kin)
        if len(found := found[~self.is_medium[found]]):
            names, several = listed([self.feature_names[place] for place in found]), len(found) > 1
            noun = self.target.noun
            notes.append(
                f"{names} {'each gives' if several else 'gives'} the {noun} away by itself. If it is not "
                f"known before the {noun} is, ignore it (--role COLUMN=ignored), and if it says whom a row "
                "is about, make it a group (--role COLUMN=group). Otherwise the score flatters."
            )
        if surplus := self.surplus_copies:
            notes.append(f"{surplus:,} of the {len(self):,} rows are copies of others.")
        return notes

    def as_given(self, y: Array) -> Array:
        """Outcomes of the target as numbers, or as labels in the type that they came in."""
        return y if self.is_numeric else self.typed(self.classes)[y]

    def label(self, row: int) -> str:
        """The row's name or identifier, or else the start of its text, or else its number."""
        for cells in self._naming_cells:
            if not is_blank(text := text_at(cells, row)):
                is_shown = self.shown is not None and cells is self.table.cells[self.shown.index]
                return brief(" ".join(text.split()), _LONGEST_LABEL) if is_shown else text.strip()
        return f"#{self.table.first_row + row + 1}"

    def call(self, row: int) -> str:
        """In a sentence: the start of its text, or its label, but never a bare number."""
        if (
            self.shown
            and self.shown.kind == "text"
            and (text := text_at(self.table.cells[self.shown.index], row).strip())
        ):
            return f"“{brief(' '.join(text[:_LONGEST_LABEL].split()), 60)}”"
        return f"ID {label}" if (label := self.label(row)).isdecimal() else brief(label, _LONGEST_LABEL)

    def preview(self, row: int) -> list[tuple[str, str]]:
        """The row as it came: each column's name and text."""
        return list(zip(self.table.names, self.table.row(row), strict=True))

    @cached_property
    def _naming_cells(self) -> list[Array]:
        naming = [column for column in self.columns if column.role == "name" and column.kind not in MEDIA]
        naming.sort(key=lambda column: " " not in text_at(self.table.cells[column.index], 0))  # Words first.
        if self.groups is not None and self.groups.max() > len(self) / 2:  # Names of which a few repeat.
            naming += [column for column in self.columns if column.role == "group"]
        places = [column.index for column in naming] + ([self.shown.index] if self.shown else [])
        return [self.table.cells[place] for place in places]

    @cached_property
    def ids(self) -> Ints:
        """The rows that have an outcome, or all if there is no class column."""
        if self.target_column is None:
            return np.flatnonzero(~self.is_blank)
        return np.flatnonzero(self.target.known)

    def require_features(self) -> None:
        if self.problems:
            raise InputError(self.problems[0])
        if not self.feature_names:
            reasons = [f"{column.name}: {column.reason}" for column in self.columns if column.reason]
            why = "; ".join(reasons[:8]) or "it has only the class column"
            fix = "Make a column a feature (--role COLUMN=feature)."
            if len(self.columns) == 1:
                fix = "If it should have more columns, choose the separator (--separator MARK)."
            raise InputError(f"{self.name} has no usable column to compare rows by ({why}). {fix}")

    def require_outcomes(self) -> None:
        choose = "class column (--target COLUMN)."
        column = f"The class column, {self.target_column}{' (a guess)' if self.target_is_guess else ''},"
        present = [label for label, count in self.class_counts.items() if count]
        if self.target_column is None:
            cause = "No class is chosen for" if self.options.target else "No column looks like a class in"
            raise InputError(
                f"{cause} {self.name}. Choose the class or the number to predict (--target COLUMN)."
            )
        if self.is_numeric:
            self._require_numbers()
            return
        if not present:
            raise InputError(f"{column} is empty. Choose another {choose}")
        if len(present) == 1:
            raise InputError(
                f"{column} has only one class, “{present[0]}”, and at least two are needed. "
                f"Add rows of another class, or choose another {choose}"
            )
        if len(present) == len(self.ids) < len(self) / 2 and self.outcomes[0] >= 0:
            raise InputError(
                f"{column} names each class once only, as merged cells do when saved as text. "
                "Fill each class down its rows, or open the workbook itself."
            )
        if len(present) > MAX_CLASSES:
            raise InputError(
                f"{column} has {len(present):,} classes; the limit is {MAX_CLASSES:,}. "
                f"Choose another {choose}"
            )
        if len(present) > max(10, 0.9 * len(self.ids)):
            raise InputError(
                f"{column} differs in nearly every row, like an identifier. Choose another {choose}"
            )

    def _require_numbers(self) -> None:
        y = self.outcomes[self.ids]
        if not len(y) or y.min() == y.max():
            fault = f"is {self.target.word(y[0])} in every row" if len(y) else "holds no number"
            raise InputError(
                f"{self.target_column}{' (a guess)' if self.target_is_guess else ''} {fault}, so there is "
                "nothing to predict. Choose another column (--target COLUMN)."
            )

    def describe(self) -> dict[str, Any]:
        features = [column for column in self.columns if column.role == "feature"]
        identifiers = [c for c in self.columns if c.role == "name" or c.kind == "identifier"]
        return {
            "name": self.name,
            "rows": len(self),
            "target": self.target_column,
            "target_is_guess": self.target_is_guess,
            "outcome": self.outcome if self.target_column else None,
            "class_counts": self.class_counts,
            "missing_cells": sum(column.missing for column in self.columns if column.missing < len(self)),
            "numeric_features": [column.name for column in features if column.kind == "number"],
            "categorical_features": [c.name for c in features if c.kind not in ("number", *MEDIA)],
            **{f"{kind}_features": [c.name for c in features if c.kind == kind] for kind in MEDIA},
            # R's row names have a blank header, and are listed so.
            "id_columns": [c.name if self.table.headers[c.index].strip() else "" for c in identifiers],
            "columns": [asdict(column) for column in self.columns],
            "merges": [asdict(merge) for merge in self.merges],
            "notes": self.notes,
        }

    def read_like(self, other: "Dataset | Table | Source", vectors: str | None = None) -> "Dataset":
        """Another data set, table, frame or file, read with this one's columns, categories and classes.

        `vectors` is a NumPy file to set beside that frame or file.
        """
        model, own = self.as_read, None
        if isinstance(other, Table):
            table, source = other, None
        elif isinstance(other, Dataset):
            if other.as_read is model or other.model is model:
                return other
            table, own, source = other.table, other.options, other.source
        else:  # Another file has its own sheets, and may have its own separator and header.
            table, source = (
                read_table(other, ImportOptions(vectors=vectors), self.table.encoding),
                origin(other),
            )
        schema, values, outcomes, notes = matched(model, table, own)
        first = model if model.model is None else model.model
        return type(self)(
            **{each.name: getattr(schema, each.name) for each in fields(schema)},
            values=values,
            outcomes=outcomes,
            source=source,
            reading_notes=notes,
            model=first,
        )
