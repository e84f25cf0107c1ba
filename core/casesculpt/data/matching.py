"""Read a second table with the columns, category codes and classes of a first."""

from dataclasses import replace

import numpy as np

from casesculpt.arrays import Array, Floats
from casesculpt.data.columns import Column, Habits, as_values, first_of, infinity_in, oddity_in, stack
from casesculpt.data.contents import ODD_SHARE
from casesculpt.data.guessing import REASONS
from casesculpt.data.media import Medium, blank_note, blank_rows
from casesculpt.data.schema import Schema
from casesculpt.errors import InputError
from casesculpt.files.amounts import Numbers, is_blank, marks_fitting, read_numbers
from casesculpt.files.cells import pack, spread, unpack
from casesculpt.files.labels import Spellings
from casesculpt.files.options import MEDIA, ImportOptions
from casesculpt.files.table import Table, loosely, numbered
from casesculpt.words import listed
from casesculpt.work import checkpoint


def matched(
    model: Schema, table: Table, own: ImportOptions | None, with_class: bool = True
) -> tuple[Schema, Floats, Array, list[str]]:
    """Its schema, values, outcomes and notes. Its `own` options decide missing cells and decimals."""
    table = _widened(table, model)
    whose = model.name if with_class else "the model"
    places = _match(model, table, whose)
    own = own or ImportOptions()
    missing = (*model.options.missing, *table.blanks, *own.missing)
    columns, features, notes = [], [], list(table.notes)
    if table.has_header != model.table.has_header:
        notes.append("Only one of the two files has a header, so their columns are matched by position.")
    codings, mediums = dict(model.codings), {}
    is_numeric = any(c.role == "class" and codings[c.name].labels is None for c in model.columns)
    decimals = _decimals(model, table, places, own.decimal)
    outcomes, target = np.full(len(table), np.nan), None
    for column in model.columns:
        checkpoint()
        if column.name not in places:
            continue
        name, index = column.name, places[column.name]
        values: Floats = np.empty(0)
        if table.streamed and column.reason == REASONS["empty"]:
            _require_still_empty(model, name, table, index)
        if column.role == "feature" and column.kind in MEDIA:
            mediums[name] = Medium(column.kind, table, index)
            features.append(values := mediums[name].keys)
            notes += mediums[name].notes
        elif column.role == "feature" or (column.role == "class" and with_class):
            coding = codings[name]
            if coding.labels is None or coding.edges is not None:
                numbers = _numbers(model, name, table, index, missing, decimals[name])
                notes.append(oddity_in(name, table.cells[index], numbers, table.first_row))
                values = numbers.values if coding.edges is None else as_values(coding.bin_of(numbers.values))
            else:
                with_blanks = replace(coding, blanks=coding.blanks | set(missing))
                hashed = table.streamed and column.role == "feature"
                found, labels = with_blanks.recode(table.cells[index], hashed)
                values, codings[name] = as_values(found), replace(coding, labels=labels)
                if new := labels[len(coding.labels) :]:
                    notes.append(f"{name} has labels that {whose} lacks: {', '.join(new[:10])}.")
            if column.role == "feature":
                features.append(values)
            else:
                target, outcomes = name, values
        columns.append(replace(column, index=index, missing=int(np.isnan(values).sum())))
    is_guess, stacked = model.target_is_guess and bool(target), stack(features, len(table))
    schema = Schema(table, model.options, columns, codings, target, is_guess, mediums=mediums)
    notes.append(blank_note(blank := blank_rows(stacked, bool(mediums))))
    outcomes = np.where(blank, np.nan, outcomes)
    if not is_numeric:
        outcomes = np.nan_to_num(outcomes, nan=-1).astype(np.int64)
    return schema, stacked, outcomes, list(dict.fromkeys(filter(None, notes)))


def _widened(table: Table, model: Schema) -> Table:
    """A LIBSVM file has columns for its own features only. Those that only the model has are 0 in it."""
    ours, theirs = table.first_feature, model.table.first_feature
    if ours is None or theirs is None:
        return table
    zeros = [pack(["0"] * len(table))]
    after = zeros * (theirs + len(model.table.cells) - ours - len(table.cells))
    cells = [table.cells[0], *zeros * (ours - theirs), *table.cells[1:], *after]
    return replace(table, headers=numbered(len(cells)), cells=cells, first_feature=min(ours, theirs))


def _decimals(model: Schema, table: Table, places: dict[str, int], given: str | None) -> dict[str, str]:
    """A column that could go either way (1,234) is read as in the model, unless this file shows otherwise."""
    usual = {
        column.name: coding.decimal
        for column in model.columns
        if column.name in places and column.kind not in MEDIA and (coding := model.codings.get(column.name))
        if coding.labels is None or coding.edges is not None
    }
    fitting = {name: given or marks_fitting(table.cells[places[name]]) for name in usual}
    certain = {name: marks for name, marks in fitting.items() if len(marks) == 1}
    shown = set(certain.values())
    if len(shown) == 1 and any(usual[name] != mark for name, mark in certain.items()):
        return dict.fromkeys(usual, shown.pop())
    if not shown and table.separator != model.table.separator and table.separator in (",", ";"):
        for name in filter(fitting.get, usual):
            has_commas = "," in "".join(unpack(spread(table.cells[places[name]], 5000)))
            usual[name] = "." if table.separator == "," else "," if has_commas else usual[name]
    return usual | certain


def _numbers(
    model: Schema, name: str, table: Table, index: int, missing: tuple[str, ...], decimal: str
) -> Numbers:
    cells = table.cells[index]
    numbers = read_numbers(cells, decimal, missing)
    if message := infinity_in(name, cells, numbers, table.first_row):
        raise InputError(f"{table.name}: {message}")
    theirs, ours = model.codings[name].habits, Habits.of(cells, numbers)
    bare = theirs if ours.has_percentages else ours
    if ours.has_percentages != theirs.has_percentages and bare.looks_like_shares:
        raise InputError(
            f"{table.name}: column {name} changes between percentages and shares such as 0.5, from the "
            f"rows of {model.name} read first. Write them all the same way, or ignore the column."
        )
    # A few slips in a file count as missing; more mean another kind of data. A stream names its first.
    tolerated = 0 if table.streamed or len(table) <= 5 else max(1, ODD_SHARE * len(table))
    if numbers.odd.sum() > tolerated and not theirs.has_text:
        raise InputError(
            f"{table.name}: {first_of(name, cells, numbers.odd, table.first_row)}, is not a number. "
            "Correct it, count it as missing (--missing TEXT), or read the column as categories "
            "(--type COLUMN=category)."
        )
    return numbers


def _require_still_empty(model: Schema, name: str, table: Table, index: int) -> None:
    """A column that fills up late would be a feature of the whole table."""
    spellings = Spellings.of(table.cells[index])
    filled = np.array([not is_blank(text) for text in spellings.texts], bool)[spellings.codes]
    if filled.sum() > max(1, ODD_SHARE * len(table)):
        raise InputError(
            f"{table.name}: {first_of(name, table.cells[index], filled, table.first_row)}, follows "
            f"{len(model):,} rows in which the column is empty. Say what it holds (--type COLUMN=number or "
            "category), or ignore it (--role COLUMN=ignored)."
        )


def _match(model: Schema, table: Table, whose: str) -> dict[str, int]:
    """Where each of the model's columns is in `table`. Only the features must be there."""
    features = [column for column in model.columns if column.role == "feature"]
    if table.first_feature is not None and model.table.first_feature is not None:
        shift = model.table.first_feature - table.first_feature
        return {column.name: column.index and column.index + shift for column in model.columns}
    if table.has_header and (model.table.has_header or table.names == model.feature_names):
        exact = {name: index for index, name in enumerate(table.names)}
        loose = {loosely(name): index for name, index in exact.items() if name not in model.table.names}
        names = [column.name for column in model.columns]
        found = {name: exact.get(name, loose.get(loosely(name))) for name in names}
        for column in model.columns:
            if found[column.name] is None:
                found[column.name] = _only_one_like(column, table)
        if absent := [column for column in features if found[column.name] is None]:
            hint = " Give its vectors too." if any(column.kind == "vector" for column in absent) else ""
            names = [column.name for column in absent]
            raise InputError(f"{table.name} lacks columns that {whose} has: {listed(names)}.{hint}")
        return {name: index for name, index in found.items() if index is not None}

    ordered = sorted(model.columns, key=lambda column: column.index)
    without_class = [column for column in ordered if column.role != "class"]
    only_used = [column for column in ordered if column.role in ("feature", "class")]
    for layout in (ordered, without_class, only_used, features):
        if len(layout) == len(table.headers):
            return {column.name: index for index, column in enumerate(layout)}
    raise InputError(
        f"{table.name} has {len(table.headers)} columns and {whose} has {len(ordered)}. "
        "With no header to match them by, they must be the same, with or without the class."
    )


def _only_one_like(column: Column, table: Table) -> int | None:
    """A folder and a file of vectors have no names of their own for their columns."""
    if column.role == "class" and table.types.get(0) == "picture":
        return next(iter(table.roles), None)
    alike = [index for index, kind in table.types.items() if kind == column.kind in ("picture", "vector")]
    return alike[0] if len(alike) == 1 else None
