"""Identifiers that repeat. Their rows belong together, on one side of any split."""

import re
from collections.abc import Iterable
from itertools import islice

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.data.contents import Contents
from casesculpt.data.guessing import is_named_as_identifier, is_named_as_subject
from casesculpt.data.kinship import join_groups

_CODE = re.compile(r"\s*([^\W\d]{1,12})[-_ ]?\d+[a-z]?\s*")  # P07, S-12, mouse 3
_FEWEST_NAMED, _FEWEST_UNNAMED, _MOST_UNNAMED_SHARE = 6, 12, 0.4


def identifies_groups(column: Contents, classes: Ints) -> bool:
    """For a column that passes for a feature: whether it rather says whom each row is about."""
    if column.numbers and not column.whole:
        return False
    if not _FEWEST_NAMED <= column.variety <= column.filled / 2:
        return False
    codes = [_CODE.fullmatch(text) for text in islice(column.texts, 50)] if not column.numbers else []
    is_coded = bool(codes) and all(codes) and len({code[1] for code in codes if code}) <= 2
    if is_named_as_subject(column) and (is_coded or column.numbers):
        return True
    is_named = is_named_as_subject(column) or is_named_as_identifier(column)
    is_many = _FEWEST_UNNAMED <= column.variety <= _MOST_UNNAMED_SHARE * column.filled
    if column.variety <= 2 * (classes.max(initial=-1) + 1) or not (is_named or is_many):
        return False
    values = (
        column.numbers.values
        if column.numbers
        else np.where(column.labels.codes < 0, np.nan, column.labels.codes)
    )
    known = np.flatnonzero((classes >= 0) & ~np.isnan(values))
    known = known[:: 1 + len(known) // 20_000]
    known = known[values[known].argsort(kind="stable")]
    same, changes = np.diff(values[known]) == 0, np.diff(classes[known]) != 0
    if (same & changes).any() or 2 * same.sum() < len(known) or not len(known):
        return False
    # Each value has one class. A measurement would not leap from class to class at every other value.
    return is_named or is_coded or (bool(column.numbers) and changes.sum() >= max(4, (~same).sum() / 4))


def grouping(columns: Iterable[Contents], groups: Ints | None) -> list[int]:
    """Those of these identifiers that repeat, unless joining one to the others would leave few groups."""
    chosen = []
    repeating = [column for column in columns if 1 < column.variety < column.filled]
    for column in sorted(repeating, key=lambda column: (not is_named_as_subject(column), column.variety)):
        joined = join_groups(groups, column.labels.codes)
        assert joined is not None
        if groups is None or np.bincount(joined).max() <= max(np.bincount(groups).max(), len(joined) / 10):
            groups = joined
            chosen.append(column.index)
    return chosen
