"""A table as it came: every cell is its original text, or its number if the table came as an array."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from casesculpt.arrays import Array, Ints
from casesculpt.errors import InputError
from casesculpt.files.cells import TEXT, pack, text_at, unpack, value_of
from casesculpt.files.limits import require_shape

PANDAS_INDEX = "__index_level_"


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """`types`, `roles` and `levels` are what the format itself declared, by column index.

    A chunk of a stream is `streamed`, is `partial` if there are other chunks, and has `first_row` rows
    before it.
    """

    name: str
    headers: list[str]
    cells: list[Array]
    has_header: bool = True
    types: dict[int, str] = field(default_factory=dict)
    roles: dict[int, str] = field(default_factory=dict)
    separator: str | None = None
    notes: tuple[str, ...] = ()
    first_row: int = 0
    streamed: bool = False
    partial: bool = False
    levels: dict[int, list[str]] = field(default_factory=dict)
    blanks: tuple[str, ...] = ()
    """The format's own spellings of a missing cell."""
    first_feature: int | None = None
    """For LIBSVM, the number that the file gives its second column."""
    cell_types: list[Array] = field(default_factory=list)
    """If the format has them, a letter for each cell; see `cells.LETTERS`."""
    encoding: str | None = None
    natives: dict[int, str] = field(default_factory=dict)
    """For a frame's columns that are not text: "int", "float" or "bool"."""
    beside: dict[int, str] = field(default_factory=dict)
    """For a column of vectors that is no part of the table itself, where it came from."""
    folder: str | None = None
    """Where the paths in its cells start from."""
    attached: dict[int, dict[str, Array]] = field(default_factory=dict)
    """For a column, arrays with a row for each cell: thumbnails, or a model's vectors.

    They are added as they are worked out, and saved with the table, so it needs no folder and no model.
    """
    original: bytes | None = None
    """The file itself, unpacked, so that a corrected one can differ in nothing else. Never a workbook."""

    @classmethod
    def from_rows(
        cls, name: str, headers: Sequence[str] | None, rows: Sequence[Sequence[str]], **details: Any
    ) -> Self:
        """`headers` is None for a table that has none."""
        width = len(headers) if headers is not None else len(rows[0])
        require_shape(name, len(rows), width)
        if any(len(row) != width for row in rows):
            raise InputError(f"The rows of {name} do not all have {width} cells.")
        cells = [pack([row[index] for row in rows]) for index in range(width)]
        details.setdefault("has_header", headers is not None)
        return cls(name, numbered(width) if headers is None else list(headers), cells, **details)

    @classmethod
    def from_arrays(cls, X: ArrayLike, y: ArrayLike | None, names: Sequence[str] | None, name: str) -> Self:
        """Every column of `X` is a numeric feature, whatever it looks like, and `y` holds classes."""
        values = np.asarray(X, np.float64)
        if values.ndim != 2:
            raise InputError(f"X must have rows and columns, not the shape {values.shape}.")
        width, cells = values.shape[1], list(values.T)
        headers = [f"x{number + 1}" for number in range(width)] if names is None else list(names)
        if len(headers) != width:
            raise InputError(f"There are {len(headers)} feature names for {width} columns.")
        types, roles = dict.fromkeys(range(width), "number"), dict.fromkeys(range(width), "feature")
        if y is not None:
            if (labels := np.asarray(y)).shape != (len(values),):
                raise InputError(f"y must hold one class for each of the {len(values)} rows of X.")
            headers.append("class")
            cells.append(pack([str(label) for label in labels.tolist()]))
            types[width], roles[width] = "category", "class"
        return cls(name, headers, cells, types=types, roles=roles)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The rows of tables that have the same columns, one after another."""
        cells = [np.concatenate(pieces) for pieces in zip(*(part.cells for part in parts), strict=True)]
        notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
        letters = [np.concatenate(each) for each in zip(*(part.cell_types for part in parts), strict=True)]
        attached = {
            index: {name: np.concatenate([part.attached[index][name] for part in parts]) for name in arrays}
            for index, arrays in parts[0].attached.items()
            if all(part.attached.get(index, {}).keys() >= arrays.keys() for part in parts)
        }
        details = {"cell_types": letters, "first_row": parts[0].first_row, "attached": attached}
        return replace(parts[-1], cells=cells, notes=notes, **details)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.cells[0]) if self.cells else 0

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {len(self)} rows, {len(self.headers)} columns>"

    def row(self, index: int) -> list[str]:
        return [text_at(cells, index) for cells in self.cells]

    def rows(self) -> list[list[str]]:
        return [list(row) for row in zip(*map(unpack, self.cells), strict=True)]

    def to_json(self) -> dict[str, Any]:
        """The rows as text, and what the format declared about them."""
        indices = range(len(self.headers))
        return {
            "name": self.name,
            "headers": list(self.headers),
            "has_header": self.has_header,
            "rows": self.rows(),
            **{key: list(map(getattr(self, key).get, indices)) for key in ("types", "roles", "levels")},
            "separator": self.separator,
            "notes": list(self.notes),
            "blanks": list(self.blanks),
            "first_feature": self.first_feature,
            "cell_types": [letters.tobytes().decode() for letters in self.cell_types],
        }

    def column(self, index: int) -> list[str]:
        return unpack(self.cells[index])

    def take(self, ids: Iterable[int] | Ints | slice) -> Self:
        if not isinstance(ids, slice):
            ids = np.asarray(ids if isinstance(ids, np.ndarray) else list(ids), np.int64)
        cells, letters = ([column[ids] for column in part] for part in (self.cells, self.cell_types))
        attached = {
            index: {name: array[ids] for name, array in list(arrays.items())}
            for index, arrays in list(self.attached.items())
        }
        return replace(self, cells=cells, cell_types=letters, attached=attached, original=None)

    def with_column(self, header: str, cells: Array, at: int | None = None) -> Self:
        """With a column of text after the others, or in the place of column `at`."""
        start, end = (len(self.headers),) * 2 if at is None else (at, at + 1)

        def put(columns: list[Any], new: Any) -> list[Any]:
            return columns and [*columns[:start], new, *columns[end:]]

        headers, letters = put(self.headers, header), put(self.cell_types, np.full(len(cells), TEXT))
        return replace(self, headers=headers, cells=put(self.cells, cells), cell_types=letters)

    def values(self) -> Iterator[list[Any]]:
        """The rows, with each cell as the type that the file gave it."""
        for start in range(0, len(self), 2000):
            part = self.take(slice(start, start + 2000))
            columns: list[list[Any]] = list(map(unpack, part.cells))
            for index, letters in enumerate(part.cell_types):
                columns[index] = list(map(value_of, columns[index], letters.tolist()))
            yield from map(list, zip(*columns, strict=True))

    def select(self, columns: Sequence[int]) -> Self:
        """Only these columns, by index."""

        def moved(declared: dict[int, Any]) -> dict[int, Any]:
            return {new: declared[old] for new, old in enumerate(columns) if old in declared}

        return replace(
            self,
            headers=[self.headers[index] for index in columns],
            cells=[self.cells[index] for index in columns],
            types=moved(self.types),
            roles=moved(self.roles),
            levels=moved(self.levels),
            natives=moved(self.natives),
            beside=moved(self.beside),
            attached=moved(self.attached),
            cell_types=[self.cell_types[index] for index in columns if self.cell_types],
        )

    def as_it_came(self) -> Self:
        """Without the vectors that were set beside it."""
        return self.select([index for index in range(len(self.headers)) if index not in self.beside])

    @cached_property
    def names(self) -> list[str]:
        """The headers, trimmed, and made distinct and never blank."""
        names: dict[str, None] = {}
        for header, fallback in zip(self.headers, numbered(len(self.headers)), strict=True):
            name = base = " ".join(header.split()) or fallback
            copy = 1
            while name in names:
                copy += 1
                name = f"{base} ({copy})"
            names[name] = None
        return list(names)

    def find(self, column: str | int) -> int:
        """The index of a column given by name, or else by its number from 1."""
        index = find_name(self.names, column)
        if index is None:
            shown = ", ".join(self.names[:30]) + (", …" if len(self.names) > 30 else "")
            raise InputError(
                f"{self.name} has no column {column!r}. "
                f"Give a number from 1 to {len(self.names)}, or one of: {shown}."
            )
        return index


def numbered(width: int) -> list[str]:
    return [f"column {number}" for number in range(1, width + 1)]


def loosely(name: str) -> str:
    """Whatever the case and the marks between words. NumPy puts a # before the first name."""
    return re.sub(r"(?<=\w)[-_. ]+(?=\w)", " ", name.lstrip("# ").strip("'").casefold())


def find_name(names: Sequence[str], wanted: str | int) -> int | None:
    """By exact name, then whatever the case and spacing, then by number from 1."""
    if isinstance(wanted, str):
        if wanted in names:
            return names.index(wanted)
        alike = [index for index, name in enumerate(names) if loosely(name) == loosely(wanted)]
        if len(alike) == 1:
            return alike[0]
        if not wanted.strip().isdecimal():
            return None
    return int(wanted) - 1 if 1 <= int(wanted) <= len(names) else None
