"""Columns of texts, pictures or vectors.

Among a data set's `values`, each such cell is a key: a number made from its content. So copies, gaps and
samples of rows work as they do for any feature, and a space looks the contents up when it needs them.
"""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from PIL.Image import Image

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.errors import InputError
from casesculpt.files.amounts import is_blank
from casesculpt.files.cells import holds_vectors, text_at
from casesculpt.files.limits import LETTERS_COMPARED, require_pictures, require_texts
from casesculpt.files.pictures import (
    DIGEST,
    digest_of,
    file_bytes,
    located,
    passed_over,
    read_pictures,
    upright,
)
from casesculpt.files.table import Table
from casesculpt.files.vectors import parse_vectors
from casesculpt.words import count, listed
from casesculpt.work import checkpoint

_LARGEST = 1e15  # The squares of more would overflow 32 bits.
_SPARE_BITS = np.uint64(11)  # A float holds the other 53 exactly.

_AS_TYPED = str.maketrans("‘’“”–—", "''\"\"--")


@dataclass(frozen=True, eq=False)
class Medium:
    """One column of one table. `kind` is one of `MEDIA`."""

    kind: str
    table: Table
    index: int
    memo: dict[Any, Any] = field(default_factory=dict)
    """For work on these contents that a space would otherwise repeat."""

    @property
    def name(self) -> str:
        return self.table.names[self.index]

    @property
    def attached(self) -> dict[str, Array]:
        return self.table.attached.setdefault(self.index, {})

    @cached_property
    def texts(self) -> Array:
        """As they are compared: however a file spaced, composed or quoted them, and only so far."""
        require_texts(self.table.name, len(self.table))
        spaced = (" ".join(text.split()) for text in self.table.column(self.index))
        tidy = ("" if is_blank(text) else unicodedata.normalize("NFC", text) for text in spaced)
        return np.array([text[:LETTERS_COMPARED].translate(_AS_TYPED) for text in tidy], object)

    @property
    def pictures(self) -> dict[str, Array]:
        if "digests" not in self.attached:
            require_pictures(self.table.name, len(self.table))
            self.attached.update(read_pictures(list(map(self.path, range(len(self.table))))))
        return self.attached

    def path(self, row: int) -> str:
        return located(self.table.folder, text_at(self.table.cells[self.index], row))

    def picture(self, row: int, side: int) -> Image:
        """From its file, which must be the one that was read."""
        try:
            if digest_of(raw := file_bytes(self.path(row))) != self.digests[row].tobytes():
                raise InputError("changed since it was read")
            return upright(raw, side)
        except InputError as fault:
            raise InputError(
                f"The picture {text_at(self.table.cells[self.index], row)} is needed again, but is {fault}. "
                "A workspace holds only thumbnails: open the pictures' own folder or table."
            ) from fault

    @cached_property
    def vectors(self) -> Floats:
        cells = self.table.cells[self.index]
        return cells if holds_vectors(cells) else parse_vectors(self.name, cells)

    @cached_property
    def digests(self) -> Array:
        """(rows, bytes) of each content; zeros where there is none."""
        if self.kind == "picture":
            return self.pictures["digests"]
        if self.kind == "text":
            contents, is_present = [text.encode() for text in self.texts], self.texts != ""
        else:
            contents, is_present = self.vectors, self._whole_vectors()  # type: ignore[assignment]
        digests = np.zeros((len(self.table), DIGEST), np.uint8)
        for start in range(0, len(digests), 5000):
            checkpoint()
            joined = b"".join(map(digest_of, contents[start : start + 5000]))
            digests[start : start + 5000] = np.frombuffer(joined, np.uint8).reshape(-1, DIGEST)
        return digests * is_present[:, None]

    def _whole_vectors(self) -> Array:
        sizes = np.maximum(self.vectors.max(axis=1, initial=0), -self.vectors.min(axis=1, initial=0))
        if (huge := np.isfinite(sizes) & (sizes > _LARGEST)).any():
            raise InputError(f"In {self.name}, row {huge.argmax() + 1:,} is too large to compute with.")
        return np.isfinite(sizes) & (self.vectors.size > 0)

    @cached_property
    def keys(self) -> Floats:
        whole = np.ascontiguousarray(self.digests).view("<u8")[:, 0]
        return np.where(whole > 0, whole >> _SPARE_BITS, np.nan)

    def rows_with(self, keys: Floats) -> Ints:
        """For each key, the first row that has it, or −1."""
        known, rows = self._first_rows
        return np.append(rows, -1)[known.get_indexer(keys)]

    @cached_property
    def _first_rows(self) -> tuple[pd.Index, Ints]:
        rows = np.flatnonzero(~pd.Index(self.keys).duplicated() & ~np.isnan(self.keys))
        return pd.Index(self.keys[rows]), rows

    @property
    def notes(self) -> list[str]:
        if self.kind == "picture":
            return [passed_over(self.table.column(self.index), self.pictures["faults"])]
        if self.kind == "text" and (long := sum(len(text) == LETTERS_COMPARED for text in self.texts)):
            return [
                f"In {self.name}, only the first {LETTERS_COMPARED:,} letters of {count(long, 'text')} count."
            ]
        return []


Media = Mapping[int, Sequence[Medium]]
"""For each such feature, by its place among the features: its column in each table that rows come from."""


def blank_rows(values: Floats, has_media: bool) -> Mask:
    """Rows whose text, picture or vector is missing, and that have no other feature to go by."""
    return np.asarray(np.isnan(values).all(axis=1)) if has_media else np.zeros(len(values), bool)


def blank_note(is_blank: Mask) -> str:
    if not len(rows := np.flatnonzero(is_blank) + 1):
        return ""
    named = listed([f"{row:,}" for row in rows.tolist()])
    if len(rows) == 1:
        return f"Row {named} has nothing to compare it by, and is passed over."
    return f"Rows {named} have nothing to compare them by, and are passed over."
