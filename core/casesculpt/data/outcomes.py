"""Read the column to predict: as classes, as bins, or as a number."""

import numpy as np

from casesculpt.data.columns import Coding, Habits, first_of, infinity_in, oddity_in
from casesculpt.data.contents import ODD_SHARE, Contents
from casesculpt.data.dataset import Dataset
from casesculpt.data.doubts import mixed_percentages
from casesculpt.data.guessing import is_continuous
from casesculpt.data.quantities import Quantities
from casesculpt.data.target import Classes, Target
from casesculpt.files.amounts import read_numbers
from casesculpt.files.options import ImportOptions
from casesculpt.files.table import Table

_FEWEST_GRADES = 4


def read_outcomes(
    column: Contents, options: ImportOptions, problems: list[str], notes: list[str], table: Table
) -> tuple[Coding, Target]:
    """What is wrong with its numbers is added to `problems` and `notes`."""
    is_numeric = options.outcome == "number" or (options.outcome is None and is_continuous(column))
    if options.bins or is_numeric:
        numbers = column.numbers or read_numbers(column.cells, column.decimal, column.options.missing)
        habits, where = (
            Habits.of(column.cells, numbers),
            (column.name, column.cells, numbers, table.first_row),
        )
        if not options.bins:
            if column.declared != "number" and numbers.odd.sum() > max(1, ODD_SHARE * len(table)):
                problems.append(
                    f"{first_of(column.name, column.cells, numbers.odd, table.first_row)}, is not a number. "
                    "Correct such cells, count them as missing (--type COLUMN=number), or read the column "
                    "as classes (--outcome class)."
                )
            problems += [column.doubt, infinity_in(*where), mixed_percentages(column, table.first_row)]
            notes.append(oddity_in(*where))
            return Coding(column.decimal, habits=habits), Quantities(numbers.values.astype(float))
        if (column.numbers or not numbers.odd.any()) and np.isfinite(numbers.values).any():
            bins = Coding.of_bins(numbers.values, options.bins, column.decimal, habits)
            return bins, Classes(bins.bin_of(numbers.values), np.array(bins.labels))
    return as_labels(column), Classes(column.labels.codes, np.array(column.labels.labels, str))


def as_labels(column: Contents) -> Coding:
    read = column.labels
    return Coding(column.decimal, read.labels, read.of_text, frozenset(column.blanks), read.by_value)


def is_rating(dataset: Dataset) -> bool:
    """Whether classes that nobody chose could as well be grades or counts, which thin out at both ends."""
    if dataset.options.outcome or not all(label.isdecimal() for label in dataset.classes.tolist()):
        return False
    counts = dataset.target.counts()[np.argsort(dataset.classes.astype(float))]
    return len(counts) >= _FEWEST_GRADES and max(counts[0], counts[-1]) < counts.max() / 3
