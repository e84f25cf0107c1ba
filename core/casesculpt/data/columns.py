"""A column's kind and role, and how its cells become values, in this table or in another like it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.files.amounts import BLANKS, Numbers
from casesculpt.files.cells import has_percentages, text_at
from casesculpt.files.labels import Spellings, identity
from casesculpt.work import checkpoint

# Hashed codes start past any real code, and stay exact in a float64.
_FIRST_HASHED = 2**32


@dataclass(frozen=True)
class Column:
    """`kind` is one of `TYPES`, or identifier, date, constant or empty; `role` is one of `ROLES`.

    `index` is its place in the table, and `reason` says why it is left out of the distance, if it is.
    """

    name: str
    index: int
    kind: str
    role: str
    missing: int
    reason: str = ""


class Habits(NamedTuple):
    """What a column of numbers was like, which tells whether another table writes it the same way."""

    has_percentages: bool = False
    has_text: bool = False
    looks_like_shares: bool = False

    @classmethod
    def of(cls, cells: Array, numbers: Numbers) -> "Habits":
        largest = np.fmax.reduce(np.abs(numbers.values), initial=0)
        return cls(has_percentages(cells), bool(numbers.odd.any()), bool(0 < largest <= 1))


@dataclass(frozen=True, eq=False)
class Coding:
    """How one column was read: as `labels`, as numbers, or as numbers cut into labelled bins at `edges`."""

    decimal: str
    labels: list[str] | None = None
    of_text: dict[str, int] = field(default_factory=dict)
    blanks: frozenset[str] = frozenset()
    by_value: bool = False
    edges: Floats | None = None
    habits: Habits = Habits()  # noqa: RUF009

    @classmethod
    def of_bins(cls, values: Floats, bins: int, decimal: str, habits: Habits) -> "Coding":
        """Bins of about equal counts. Equal values share a bin, so there may be fewer than asked for."""
        ordered = np.sort(values[np.isfinite(values)])
        cuts = ordered[np.arange(1, bins) * len(ordered) // bins]
        # A cut at the least value would leave the first bin empty, so it moves up to the next value.
        above = ordered[ordered > ordered[0]]
        edges = np.unique(np.maximum(cuts, above[0])) if len(above) else above
        parts = np.split(ordered, np.searchsorted(ordered, edges))
        spans = [(part[0], part[-1]) for part in parts]
        for digits in range(6, 18):
            labels = [" to ".join(dict.fromkeys(f"{end:.{digits}g}" for end in span)) for span in spans]
            if len(set(labels)) == len(labels):
                break
        return cls(decimal, labels, edges=edges, habits=habits)

    def bin_of(self, values: Floats) -> Ints:
        assert self.edges is not None
        return np.where(np.isnan(values), -1, np.searchsorted(self.edges, values, side="right"))

    def recode(self, cells: Array, hashed: bool) -> tuple[Ints, list[str]]:
        """Codes for other cells, and the labels with any new ones added. A `hashed` code adds no label."""
        key = identity(self.decimal if self.by_value else None)
        labels = list(self.labels or ())
        known = {key(label): code for code, label in enumerate(labels)}
        spellings = Spellings.of(cells)
        codes = np.empty(len(spellings.texts), np.int64)
        for place, text in sorted(enumerate(spellings.texts), key=lambda pair: pair[1]):
            shared, trimmed = key(text), text.strip()
            if (code := self.of_text.get(text, self.of_text.get(trimmed))) is not None:
                codes[place] = code
            elif shared in known:
                codes[place] = known[shared]
            elif trimmed in self.blanks or trimmed.lower() in BLANKS or trimmed == "NA":
                codes[place] = -1
            elif hashed:
                digest = blake2b(shared.encode(), digest_size=6).digest()
                codes[place] = _FIRST_HASHED + int.from_bytes(digest)
            else:
                codes[place] = known[shared] = len(labels)
                labels.append(trimmed)
        return codes[spellings.codes], labels


def as_values(codes: Ints) -> Floats:
    return np.where(codes < 0, np.nan, codes)


def first_of(name: str, cells: Array, rows: Array, first_row: int) -> str:
    """Names the first cell of a mask, for a message."""
    row = int(rows.argmax())
    return f"“{text_at(cells, row).strip()[:40]}” in column {name}, row {first_row + row + 1}"


def infinity_in(name: str, cells: Array, numbers: Numbers, first_row: int) -> str:
    """A message if the column has a value that no distance can use."""
    endless = np.abs(numbers.values) > 1e150  # Its square overflows.
    if not endless.any():
        return ""
    return (
        f"{first_of(name, cells, endless, first_row)}, is infinite or too large to compute with. "
        "Correct or empty the cell, or ignore the column."
    )


def oddity_in(name: str, cells: Array, numbers: Numbers, first_row: int) -> str:
    count = int(numbers.odd.sum())
    if not count:
        return ""
    more = f", like {count - 1:,} more there," if count > 1 else ""
    return f"{first_of(name, cells, numbers.odd, first_row)}, is not a number and{more} counts as missing."


def stack(features: Sequence[np.ndarray], rows: int) -> np.ndarray:
    """The features side by side, copied in slices that fit the cache."""
    values = np.empty((rows, len(features)))
    for start in range(0, rows, 4096):
        checkpoint()
        for place, feature in enumerate(features):
            values[start : start + 4096, place] = feature[start : start + 4096]
    return values
