"""What each column holds, numbers or labels, before any role is given to it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from casesculpt.arrays import Array, Floats
from casesculpt.errors import InputError
from casesculpt.files.amounts import Numbers, looks_numeric, marks_fitting, read_numbers
from casesculpt.files.cells import distinct, holds_vectors, spread, unpack
from casesculpt.files.labels import (
    TICKS,
    Labels,
    Spellings,
    blanks_among,
    identity,
    numeric_blanks_among,
    read_labels,
    read_ticks,
)
from casesculpt.files.options import ImportOptions
from casesculpt.files.table import Table
from casesculpt.work import checkpoint

# A column of numbers may have this share of cells that are not, which are then missing.
ODD_SHARE = 0.05
# With more different numbers than this, a column holds measurements rather than codes.
MOST_CODES = 12


@dataclass(eq=False)
class Contents:
    """`numbers` is None for a text column; `rejected` is its reading as numbers, if it looked like them.

    `declared` is the type that the user or the format gave.
    """

    name: str
    index: int
    cells: Array
    declared: str | None
    options: ImportOptions
    unmerged: list[str]
    declared_by_format: bool
    levels: Sequence[str]
    decimal: str = "."
    numbers: Numbers | None = None
    rejected: Numbers | None = None
    doubt: str = ""
    na_is_missing_elsewhere: bool = False

    @cached_property
    def spellings(self) -> Spellings:
        if holds_vectors(self.cells):  # Spelling them out would take minutes.
            return Spellings.of(np.where(np.isnan(self.cells[:, 0]), b"", b"[vector]"))
        return Spellings.of(self.cells)

    @cached_property
    def blanks(self) -> set[str]:
        texts = self.spellings.texts
        if self.numbers is not None:
            blanks = numeric_blanks_among(texts)
        elif self.declared_by_format and self.declared == "category":
            blanks = {"", "?", "<null>"}
        elif self._is_option_called_na:
            blanks = set()
        else:
            blanks = blanks_among(self.spellings, self.na_is_missing_elsewhere)
        return (blanks - set(self.levels) | {"", *self.options.missing}) - set(self.options.not_missing)

    @property
    def _is_option_called_na(self) -> bool:
        """A survey's export repeats an option's name where it was ticked, even "N/A"."""
        option = re.search(r"(?i)\bn/?a$", self.name)
        return option is not None and {text.strip() for text in self.spellings.texts} == {"", option[0]}

    @cached_property
    def is_tick_box(self) -> bool:
        """One mark, or nothing."""
        if self.declared is not None:
            return self.declared == "tick"
        if self.numbers and (self.filled == len(self.cells) or self.present.min() != self.present.max()):
            return False
        texts = {text.strip().casefold() for text in self.spellings.texts[:9]}
        if not (len(self.spellings.texts) < 9 and len(texts) == 2 and "" in texts and self.filled):
            return False
        has_few_gaps = self.filled > 0.9 * len(self.cells)  # Then an ordinary word is a constant.
        return bool(texts & TICKS) or not has_few_gaps

    @cached_property
    def labels(self) -> Labels:
        if self.is_tick_box:
            return read_ticks(self.spellings, self.blanks)
        # Declared values that look alike are different all the same.
        key = identity(self.decimal)
        alike = Counter(map(key, set(self.levels)))
        apart = [*self.unmerged, *(level for level in self.levels if alike[key(level)] > 1)]
        return read_labels(self.name, self.spellings, self.blanks, self.decimal, apart)

    @cached_property
    def present(self) -> Floats:
        """The numbers that are not missing."""
        values = self.numbers.values if self.numbers else np.empty(0)
        gaps = np.isnan(values)
        return values[~gaps] if gaps.any() else values

    @cached_property
    def texts(self) -> dict[str, int]:
        """The spellings that are not missing, and how often each occurs."""
        pairs, blanks = zip(self.spellings.texts, self.spellings.counts.tolist(), strict=True), self.blanks
        return {text: count for text, count in pairs if text.strip() not in blanks}

    @cached_property
    def filled(self) -> int:
        return len(self.present) if self.numbers else sum(self.texts.values())

    @cached_property
    def variety(self) -> int:
        """The number of different values."""
        if self.numbers:
            return len(pd.unique(self.present))
        return len(self.texts) if len(self.texts) > 200 else len(self.labels.labels)

    @cached_property
    def whole(self) -> bool:
        return self.numbers is not None and bool((self.present == np.rint(self.present)).all())


def read_contents(table: Table, options: ImportOptions) -> list[Contents]:
    options = replace(options, missing=(*options.missing, *table.blanks))
    types = {table.find(column): kind for column, kind in options.types.items()}
    unmerged = [(table.find(column), label) for column, label in options.unmerged]
    columns, numeric = [], []
    for index, name in enumerate(table.names):
        cells, levels = table.cells[index], table.levels.get(index, ())
        declared, by_format = types.get(index, table.types.get(index)), index in table.types
        if holds_vectors(cells) and declared != "vector":
            raise InputError(f"{name} holds vectors, so it cannot be read as a {declared}.")
        apart = [label for place, label in unmerged if place == index]
        column = Contents(name, index, cells, declared, options, apart, by_format, levels)
        columns.append(column)
        if declared == "number" or (declared is None and looks_numeric(cells)):
            numeric.append(column)
    _choose_decimals(numeric, table, options)
    for column in numeric:
        checkpoint("Reading the columns", column.index / len(columns))
        numbers = read_numbers(column.cells, column.decimal, options.missing)
        if column.declared == "number" or _mostly_numbers(numbers, column):
            column.numbers = numbers
        else:
            column.rejected = numbers
        if column.is_tick_box:
            column.numbers = None
    uses_na = any(column.numbers and "NA" in column.numbers.blanks and column.filled for column in numeric)
    for column in columns:
        column.na_is_missing_elsewhere = uses_na
    return columns


def _mostly_numbers(numbers: Numbers, column: Contents) -> bool:
    odd, present = int(numbers.odd.sum()), numbers.values[~np.isnan(numbers.values)]
    slips = unpack(distinct(column.cells[numbers.odd])[1])
    if {*numbers.blanks, *slips} & set(column.options.not_missing):
        return False
    if not len(present):  # Wholly blank, or labels such as "None" and "-".
        return False
    if not odd:
        return True
    few = odd <= ODD_SHARE * len(present) or (odd == 1 and len(present) >= 5)
    if len(pd.unique(present)) <= MOST_CODES:  # "5+" time and again beside 1 to 4 is a category.
        return few and len(slips) == odd
    # Words such as "refused" say only that there is no measurement.
    return few or (odd < len(present) and not any(map(str.isdecimal, "".join(slips))))


def _choose_decimals(columns: list[Contents], table: Table, options: ImportOptions) -> None:
    """A column that could go either way (1,234) follows the other columns, or else the separator."""
    fitting = [
        options.decimal or ("." if column.declared_by_format else marks_fitting(column.cells))
        for column in columns
    ]
    certain = {marks for marks in fitting if len(marks) == 1}
    for column, marks in zip(columns, fitting, strict=True):
        if len(marks) == 1:
            column.decimal = marks
        elif len(certain) == 1:
            column.decimal = next(iter(certain))
        elif marks:
            _settle_by_separator(column, table.separator)


def _settle_by_separator(column: Contents, separator: str | None) -> None:
    cells = [cell.strip() for cell in unpack(spread(column.cells, 5000))]
    if example := next((cell for cell in cells if "," in cell), ""):
        column.decimal = "," if separator == ";" else "."
        doubtful = separator not in (",", ";")
    else:
        # Semicolons hint at thousands. With no 987 beside 1.234, only the scale is at stake.
        example = next((cell for cell in cells if "." in cell), "")
        doubtful = separator == ";" and any(cell.isdecimal() and len(cell) > 1 for cell in cells)
    if doubtful and example:
        column.doubt = (
            f"In {column.name}, the mark in “{example}” may stand for decimals or thousands. "
            "Choose the decimal mark (--decimal comma, or --decimal point)."
        )
