"""Turn a table and the user's options into a data set, saying what was decided."""

import logging
from dataclasses import replace

import numpy as np

from casesculpt.arrays import Floats
from casesculpt.data.columns import Coding, Column, Habits, as_values, infinity_in, oddity_in, stack
from casesculpt.data.contents import Contents, read_contents
from casesculpt.data.dataset import Dataset
from casesculpt.data.doubts import mixed_percentages, spoilt_measurements
from casesculpt.data.guessing import REASONS, guess_class, guess_number, is_named_as_identifier, kind_of
from casesculpt.data.identifiers import grouping, identifies_groups
from casesculpt.data.kinship import join_groups
from casesculpt.data.media import Medium, blank_note, blank_rows
from casesculpt.data.outcomes import as_labels, is_rating, read_outcomes
from casesculpt.data.recognising import could_be_short_texts, lost_pictures, media_roles, pictures_or_vectors
from casesculpt.data.target import Classes, Target
from casesculpt.errors import InputError
from casesculpt.files.labels import Merge
from casesculpt.files.options import MEDIA, NO_CLASS, PLAIN_TYPES, ImportOptions
from casesculpt.files.table import Table
from casesculpt.words import count, listed
from casesculpt.work import checkpoint

_MOST_LISTED = 10
_ROLE_OF_KIND = dict.fromkeys(PLAIN_TYPES, "feature") | {"identifier": "name"}


def interpret(table: Table, options: ImportOptions | None = None, source: str | None = None) -> Dataset:
    """Give each column its kind and role. What cannot be used is refused later, by `require_…`."""
    options = options or ImportOptions()
    types = options.types if options.text is None else options.types | {str(options.text): "text"}
    contents = read_contents(table, replace(options, types=types))
    typed = {table.find(column): kind for column, kind in types.items()}
    chosen = {index: "feature" for index, kind in typed.items() if kind in MEDIA}
    chosen |= {table.find(column): role for column, role in options.roles.items()}
    given = {**table.roles, **chosen}
    kinds = _kinds(table, contents, typed, given)
    target, guessed = _choose_class(table, options, chosen, contents, kinds)

    columns, features, problems = [], [], list[str]()
    notes = list(table.notes)
    codings: dict[str, Coding] = {}
    merges: list[Merge] = []
    outcomes: Target = Classes(np.full(len(table), -1, np.int64), np.array([], str))
    groups = None
    if target is not None:
        codings[table.names[target]], outcomes = read_outcomes(
            contents[target], options, problems, notes, table
        )
    usable = [column for column in contents if kinds[column.index] in PLAIN_TYPES and column.index != target]
    for column in usable:
        is_free = column.index not in {*given, *typed} and column.declared != "category"
        if is_free and identifies_groups(column, outcomes.strata, usable):
            kinds[column.index] = "identifier"
    roles, mediums = _roles(contents, kinds, given, target), {}
    if roles.count("feature") <= (target is None):  # With no class, the one feature may well be it.
        problems.append(lost_pictures([each for each in contents if kinds[each.index] != "picture"], table))
    for column, kind, role in zip(contents, kinds, roles, strict=True):
        checkpoint()
        name, missing = column.name, len(table) - column.filled
        if role == "class":
            kind = "category" if codings[name].of_text and column.numbers else _plain_kind(column)
            kind, missing = (
                kind if codings[name].labels is not None else "number",
                int((~outcomes.known).sum()),
            )
        elif role == "group":
            groups = join_groups(groups, column.labels.codes)
        elif role == "feature" and kind in MEDIA:
            codings[name], mediums[name] = Coding("."), Medium(kind, table, column.index)
            keys, problem = _keys_of(mediums[name])
            features.append(keys)
            problems.append(problem)
            notes += [] if problem else mediums[name].notes
            missing = int(np.isnan(keys).sum())
        elif role == "feature" and column.numbers:
            codings[name] = Coding(column.decimal, habits=Habits.of(column.cells, column.numbers))
            features.append(column.numbers.values)
            problems += [column.doubt, infinity_in(name, column.cells, column.numbers, table.first_row)]
            problems.append(mixed_percentages(column, table.first_row))
            notes.append(oddity_in(name, column.cells, column.numbers, table.first_row))
        elif role == "feature":
            codings[name] = as_labels(column)
            features.append(as_values(column.labels.codes))
        if kind == "tick" and role in ("feature", "class"):
            missing = int((column.labels.codes < 0).sum())
        has_guessed_use = role in ("feature", "name", "group") and column.index not in given
        if has_guessed_use and kind not in MEDIA and not is_named_as_identifier(column):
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
    values = stack(features, len(table))
    y = np.where(blank_rows(values, bool(mediums)), outcomes.unknown, outcomes.y)
    dataset = Dataset(*schema, values, y, groups, source, [], merges, problems, mediums=mediums)
    notes = [*problems, *_class_notes(dataset), *notes, *_column_notes(dataset)]
    dataset.reading_notes.extend(dict.fromkeys(filter(None, notes)))
    logging.getLogger(__name__).info("Read %r", dataset)
    return dataset


def _kinds(table: Table, contents: list[Contents], typed: dict[int, str], given: dict[int, str]) -> list[str]:
    kinds = []
    for column in contents:
        checkpoint("Recognising the columns", column.index / len(contents))
        if column.index in typed:
            kinds.append(typed[column.index] if typed[column.index] in MEDIA else _plain_kind(column))
        elif given.get(column.index) == "feature" and column.numbers:
            kinds.append("number")
        else:
            kind = pictures_or_vectors(column, table) or kind_of(column, table)
            is_wanted = given.get(column.index) == "feature" and kind not in MEDIA
            kinds.append(_plain_kind(column) if is_wanted else kind)
    if sum(kind in PLAIN_TYPES for kind in kinds) <= 1 and not {"text", "picture"} & set(kinds):
        for column in contents:
            if kinds[column.index] == "identifier" and column.index not in given:
                kinds[column.index] = "text" if could_be_short_texts(column) else "identifier"
    return kinds


def _keys_of(medium: Medium) -> tuple[Floats, str]:
    """Or a problem, which ignoring the column gets round."""
    try:
        return medium.keys, ""
    except InputError as error:
        return np.arange(len(medium.table), dtype=float), str(error)  # Equal keys would be copies.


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
    guess = (
        guess_number(free, kinds, table) if options.outcome == "number" else guess_class(free, kinds, table)
    )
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
    for index, role in media_roles(
        contents, kinds, roles, {*given, -1 if target is None else target}
    ).items():
        roles[index] = role
    return roles


def _reason(kind: str, role: str, chosen: bool) -> str:
    if role in ("feature", "class"):
        return ""
    if role == "group":
        return "it groups rows, and each group stays on one side of the test split"
    if kind == "text" and role == "name":
        return "its texts only show the rows"
    if kind in REASONS and not chosen:
        return REASONS[kind]
    return "it names rows" if role == "name" else "it is set to be ignored"


def _class_notes(dataset: Dataset) -> list[str]:
    notes, column = [], dataset.target_column
    if column is None:
        return [] if dataset.options.target else ["No column looks like a class."]
    if dataset.target_is_guess:
        notes.append(
            f"The {'number to predict' if dataset.is_numeric else 'class column'}, {column}, is a guess."
        )
    if dataset.codings[column].edges is not None:
        notes.append(f"{column} is cut into {len(dataset.classes)} bins of about equal counts.")
    elif dataset.options.bins:
        notes.append(f"{column} does not hold numbers, so it is not cut into bins.")
    elif is_rating(dataset):
        notes.append(f"{column}'s whole numbers count as classes. It can be a number too (--outcome number).")
    try:
        dataset.require_outcomes()
    except InputError as refusal:
        return notes if dataset.table.partial else [*notes, str(refusal)]
    if unlabelled := len(dataset) - len(dataset.ids) - int(dataset.is_blank.sum()):
        rows_have = "row has" if unlabelled == 1 else "rows have"
        notes.append(f"{unlabelled:,} {rows_have} no {dataset.target.noun} and cannot be used.")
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
    notes += _media_notes(dataset)
    features = [column for column in dataset.columns if column.role == "feature"]
    gaps = [column for column in features if column.missing and column.kind not in MEDIA]
    if cells := sum(column.missing for column in gaps):
        notes.append(
            f"{count(cells, 'missing cell')} in {listed([gap.name for gap in gaps])} "
            "will be filled with the column's median or commonest category."
        )
    notes += map(str, dataset.merges[:_MOST_LISTED])
    if len(dataset.merges) > _MOST_LISTED:
        notes.append(f"{len(dataset.merges) - _MOST_LISTED:,} more labels have several spellings.")
    return notes


def _media_notes(dataset: Dataset) -> list[str]:
    notes = [blank_note(dataset.is_blank)]
    if dataset.options.encoder and all(parts[0].kind == "vector" for parts in dataset.media.values()):
        notes.append("No text or picture is a feature, so the encoder is not used.")
    for column in dataset.columns:
        if column.kind in MEDIA and column.role == "feature" and column.missing > dataset.is_blank.sum():
            gaps = column.missing - dataset.is_blank.sum()
            notes.append(
                f"In {column.name}, {count(gaps, 'gap')} will be filled with the average {column.kind}."
            )
        elif column.reason in (REASONS["text"], REASONS["picture"]) and not dataset.media:
            flag = "--text COLUMN" if column.kind == "text" else "--role COLUMN=feature"
            notes.append(f"To compare rows by {column.name} too, make it a feature ({flag}).")
    return notes
