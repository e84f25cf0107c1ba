"""Turn a table and the user's options into a data set, saying what was decided."""

import logging
from dataclasses import replace

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.data.columns import Coding, Column, Habits, as_values, infinity_in, oddity_in, stack
from casesculpt.data.contents import Contents, read_contents
from casesculpt.data.dataset import Dataset
from casesculpt.data.doubts import mixed_percentages, spoilt_measurements
from casesculpt.data.guessing import REASONS, guess_class, is_continuous, is_named_as_identifier, kind_of
from casesculpt.data.identifiers import grouping, identifies_groups
from casesculpt.data.kinship import join_groups
from casesculpt.errors import InputError
from casesculpt.files.amounts import read_numbers
from casesculpt.files.labels import Merge
from casesculpt.files.options import NO_CLASS, TYPES, ImportOptions
from casesculpt.files.table import Table
from casesculpt.words import listed
from casesculpt.work import checkpoint

_MOST_LISTED = 10
_ROLE_OF_KIND = dict.fromkeys(TYPES, "feature") | {"identifier": "name"}


def interpret(table: Table, options: ImportOptions | None = None, source: str | None = None) -> Dataset:
    """Give each column its kind and role. What cannot be used is refused later, by `require_…`."""
    options = options or ImportOptions()
    contents = read_contents(table, options)
    chosen = {table.find(column): role for column, role in options.roles.items()}
    typed = {table.find(column) for column in options.types}
    given = {**table.roles, **chosen}
    kinds = []
    for column in contents:
        checkpoint("Recognising the columns", column.index / len(contents))
        wanted = given.get(column.index) == "feature" or column.index in typed
        kinds.append(_plain_kind(column) if wanted else kind_of(column, table))
    target, guessed = _choose_class(table, options, chosen, contents, kinds)

    columns, features, problems = [], [], []
    notes = list(table.notes)
    codings: dict[str, Coding] = {}
    merges: list[Merge] = []
    codes: Ints = np.full(len(table), -1, np.int64)
    groups = None
    if target is not None:
        codings[table.names[target]], codes = _read_classes(contents[target], options.bins)
    usable = [column for column in contents if kinds[column.index] in TYPES and column.index != target]
    for column in usable:
        is_free = column.index not in {*given, *typed} and column.declared != "category"
        if is_free and identifies_groups(column, codes, usable):
            kinds[column.index] = "identifier"
    roles = _roles(contents, kinds, given, target)
    for column, kind, role in zip(contents, kinds, roles, strict=True):
        checkpoint()
        name, missing = column.name, len(table) - column.filled
        if role == "class":
            kind = "category" if codings[name].of_text and column.numbers else _plain_kind(column)
            missing = missing if codings[name].labels is None else int((codes < 0).sum())
        elif role == "group":
            groups = join_groups(groups, column.labels.codes)
        elif role == "feature" and column.numbers:
            codings[name] = Coding(column.decimal, habits=Habits.of(column.cells, column.numbers))
            features.append(column.numbers.values)
            problems += [column.doubt, infinity_in(name, column.cells, column.numbers, table.first_row)]
            problems.append(mixed_percentages(column, table.first_row))
            notes.append(oddity_in(name, column.cells, column.numbers, table.first_row))
        elif role == "feature":
            codings[name] = _as_labels(column)
            features.append(as_values(column.labels.codes))
        if kind == "tick" and role in ("feature", "class"):
            missing = int((column.labels.codes < 0).sum())
        has_guessed_use = role in ("feature", "name", "group") and column.index not in given
        if has_guessed_use and not is_named_as_identifier(column):
            problems.append(spoilt_measurements(column, table.first_row))
        if name in codings and codings[name].of_text:
            merges += column.labels.merges
            if "NA" in column.spellings.texts:
                meaning = "missing" if "NA" in column.blanks else "a category, not as missing"
                notes.append(f"In {name}, “NA” counts as {meaning}.")
        reason = _reason(kind, role, column.index in chosen)
        columns.append(Column(name, column.index, kind, role, missing, reason))

    problems = [problem for problem in problems if problem]
    schema = table, options, columns, codings, None if target is None else table.names[target], guessed
    dataset = Dataset(*schema, stack(features, len(table)), codes, groups, source, [], merges, problems)
    notes = [*problems, *_class_notes(dataset), *notes, *_column_notes(dataset)]
    dataset.reading_notes.extend(filter(None, notes))
    logging.getLogger(__name__).info("Read %r", dataset)
    return dataset


def _plain_kind(column: Contents) -> str:
    return "number" if column.numbers else "tick" if column.is_tick_box else "category"


def _choose_class(
    table: Table, options: ImportOptions, chosen: dict[int, str], contents: list[Contents], kinds: list[str]
) -> tuple[int | None, bool]:
    """The class column, and whether it is a guess."""
    target = options.target
    spells_none = isinstance(target, str) and target.lower() == NO_CLASS
    if target == NO_CLASS or (spells_none and target not in table.names):
        return None, False
    if target is not None:
        return table.find(target), False
    asked = [index for index, role in chosen.items() if role == "class"]
    if len(asked) > 1:
        raise InputError(f"Only one column can be the class, not {listed([table.names[i] for i in asked])}.")
    declared = [index for index, role in table.roles.items() if role == "class" and index not in chosen]
    if asked or declared:
        return (asked or declared)[0], False
    free = [column for column in contents if column.index not in chosen and column.index not in table.roles]
    guess = guess_class(free, kinds, table)
    return guess, guess is not None


def _roles(
    contents: list[Contents], kinds: list[str], given: dict[int, str], target: int | None
) -> list[str]:
    decided = {index: role for index, role in given.items() if role != "class"} | {target: "class"}
    roles = [decided.get(index, _ROLE_OF_KIND.get(kind, "ignored")) for index, kind in enumerate(kinds)]
    groups = join_groups(*(column.labels.codes for column in contents if roles[column.index] == "group"))
    names = [column for column in contents if roles[column.index] == "name" and column.index not in given]
    for index in grouping(names, groups):
        roles[index] = "group"
    return roles


def _reason(kind: str, role: str, chosen: bool) -> str:
    if role in ("feature", "class"):
        return ""
    if role == "group":
        return "it groups rows, and each group stays on one side of the test split"
    if kind in REASONS and not chosen:
        return REASONS[kind]
    return "it names rows" if role == "name" else "it is set to be ignored"


def _read_classes(column: Contents, bins: int | None) -> tuple[Coding, Ints]:
    if bins:
        numbers = column.numbers or read_numbers(column.cells, column.decimal, column.options.missing)
        if (column.numbers or not numbers.odd.any()) and np.isfinite(numbers.values).any():
            coding = Coding.of_bins(numbers.values, bins, column.decimal)
            return replace(coding, habits=Habits.of(column.cells, numbers)), coding.bin_of(numbers.values)
    if is_continuous(column):
        habits = Habits.of(column.cells, column.numbers) if column.numbers else Habits()
        return Coding(column.decimal, habits=habits), np.full(len(column.cells), -1, np.int64)
    return _as_labels(column), column.labels.codes


def _as_labels(column: Contents) -> Coding:
    read = column.labels
    return Coding(column.decimal, read.labels, read.of_text, frozenset(column.blanks), read.by_value)


def _class_notes(dataset: Dataset) -> list[str]:
    notes, column = [], dataset.target_column
    if column is None:
        return [] if dataset.options.target else ["No column looks like a class."]
    if dataset.target_is_guess:
        notes.append(f"The class column, {column}, is a guess.")
    if dataset.codings[column].edges is not None:
        notes.append(f"{column} is cut into {len(dataset.classes)} bins of about equal counts.")
    elif dataset.options.bins:
        notes.append(f"{column} does not hold numbers, so it is not cut into bins.")
    try:
        dataset.require_classes()
    except InputError as refusal:
        return notes if dataset.table.partial else [*notes, str(refusal)]
    if unlabelled := len(dataset) - len(dataset.ids):
        rows_have = "row has" if unlabelled == 1 else "rows have"
        notes.append(f"{unlabelled:,} {rows_have} no class and cannot be used.")
    return notes


def _column_notes(dataset: Dataset) -> list[str]:
    left_out: dict[str, list[str]] = {}
    for column in dataset.columns:
        if column.reason:
            left_out.setdefault(column.reason, []).append(column.name)
    notes = [
        f"{listed(names)} {'is' if len(names) == 1 else 'are each'} left out of the distance: {reason}."
        for reason, names in left_out.items()
    ]
    if ticks := [column.name for column in dataset.columns if column.kind == "tick" and not column.reason]:
        notes.append(f"In {listed(ticks)}, a mark counts as yes and an empty cell as no.")
    gaps = [column for column in dataset.columns if column.role == "feature" and column.missing]
    if count := sum(column.missing for column in gaps):
        notes.append(
            f"{count:,} missing {'cell' if count == 1 else 'cells'} in {listed([gap.name for gap in gaps])} "
            "will be filled with the column's median or commonest category."
        )
    notes += map(str, dataset.merges[:_MOST_LISTED])
    if len(dataset.merges) > _MOST_LISTED:
        notes.append(f"{len(dataset.merges) - _MOST_LISTED:,} more labels have several spellings.")
    return notes
