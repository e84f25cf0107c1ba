"""Identifiers that repeat. Their rows belong together, on one side of any split."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.data.columns import as_values
from casesculpt.data.contents import Contents
from casesculpt.data.guessing import is_named_as_quantity, is_named_as_subject
from casesculpt.data.kinship import join_groups

_CODE = re.compile(r"\s*[^\W\d]{1,12}[-_ ]?\d[\w-]*\s*")  # P07, S-12, AB-101-007
_ADDRESS = re.compile(r"\S+@\S+\.\w+")
_FEWEST_GROUPS, _FEWEST_UNNAMED = 5, 8
_ROWS_TO_JUDGE_BY, _FEATURES_TO_JUDGE_BY = 20_000, 30


def identifies_groups(column: Contents, classes: Ints, features: Sequence[Contents]) -> bool:
    """For a column that passes for a feature: whether it rather says whom each row is about."""
    if (column.numbers and not column.whole) or is_named_as_quantity(column):
        return False
    if not _FEWEST_GROUPS <= column.variety <= column.filled / 2:
        return False
    texts = [] if column.numbers else [text.strip() for text in islice(column.texts, 50)]
    if texts and all(map(_ADDRESS.fullmatch, texts)):
        return True
    are_codes, are_many = all(map(_CODE.fullmatch, texts)), column.variety > 20
    if is_named_as_subject(column) and (are_codes or are_many):
        return True
    if column.variety < max(_FEWEST_UNNAMED, 2 * classes.max(initial=0) + 3):
        return False
    values = _values(column)
    rows = np.flatnonzero((classes[:_ROWS_TO_JUDGE_BY] >= 0) & ~np.isnan(values))
    rows = np.random.RandomState(0).permutation(rows)
    by_value = rows[values[rows].argsort(kind="stable")]
    same, changes = np.diff(values[by_value]) == 0, np.diff(classes[by_value]) != 0
    if not same.any() or changes[same].mean() > 0.1:
        return False
    # A measurement would not leap from class to class at every other value.
    if column.numbers and changes[~same].sum() < max(3, (~same).sum() / 4):
        return False
    # That each value has its class is true of a good predictor too. A subject's rows are also alike.
    by_class = rows[classes[rows].argsort(kind="stable")]
    others = [other for other in features[:_FEATURES_TO_JUDGE_BY] if other is not column]
    # A few words or small numbers are more often a category, so they need stronger evidence.
    limit = max(0.2, 0.8 - 3 / same.sum() ** 0.5) if are_many or (texts and are_codes) else 0.2
    alike = [_spread(other, by_value, same) < limit * _spread(other, by_class) for other in others]
    return 2 * sum(alike) >= len(alike) > 0


def _values(column: Contents) -> Floats:
    if column.numbers:
        return column.numbers.values[:_ROWS_TO_JUDGE_BY]
    return as_values(column.labels.codes[:_ROWS_TO_JUDGE_BY])


@np.errstate(all="ignore")
def _spread(column: Contents, rows: Ints, pairs: Mask | slice = slice(None)) -> float:
    """The mean squared difference between each of these rows and the next."""
    steps = np.diff(_values(column)[rows])[pairs]
    steps = steps[np.isfinite(steps)]
    return float((steps**2 if column.numbers else steps != 0).sum() / max(len(steps), 1))


def grouping(columns: Iterable[Contents], groups: Ints | None) -> list[int]:
    """Those of these identifiers that repeat, unless joining one to the others would leave few groups."""
    chosen = []
    repeating = [column for column in columns if _FEWEST_GROUPS <= column.variety < column.filled]
    for column in sorted(repeating, key=lambda column: (not is_named_as_subject(column), column.variety)):
        joined = join_groups(groups, column.labels.codes)
        assert joined is not None
        if groups is None or np.bincount(joined).max() <= max(np.bincount(groups).max(), len(joined) / 10):
            groups = joined
            chosen.append(column.index)
    return chosen
