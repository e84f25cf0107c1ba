"""The container of a workspace or a model: a zip of plain JSON and arrays, with no pickle."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import TextIOWrapper
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from pydantic import BaseModel, TypeAdapter, conlist

from casesculpt.arrays import Array
from casesculpt.errors import InputError
from casesculpt.files.limits import MAX_INDEX_BYTES, MAX_ROW_BYTES, MAX_SAVED_BYTES, require_shape
from casesculpt.files.options import ROLES, TYPES
from casesculpt.files.recognising import WORKSPACE, OwnFormat
from casesculpt.files.table import Table
from casesculpt.files.text import BLOCK
from casesculpt.files.vectors import as_vectors, read_array
from casesculpt.files.writing import Destination, replacing
from casesculpt.work import checkpoint

_BY_COLUMN = ("types", "roles", "levels", "natives", "beside")
_WORTH_DEFLATING = 4_000_000
_DAMAGE = (
    BadZipFile, zlib.error, OSError, EOFError, ArithmeticError, AttributeError, LookupError, TypeError,
    ValueError, RuntimeError,
)  # fmt: skip


class Archive(NamedTuple):
    facts: dict[str, Any]
    tables: dict[str, Table]
    arrays: dict[str, Array]


class _Head(BaseModel):
    """A table without its cells."""

    name: str
    headers: list[str]
    has_header: bool
    types: list[Literal[*TYPES, "date"] | None]  # type: ignore[valid-type]
    roles: list[Literal[*ROLES] | None]  # type: ignore[valid-type]
    separator: str | None
    notes: tuple[str, ...]
    levels: list[list[str] | None] = []
    natives: list[Literal["int", "float", "bool"] | None] = []
    beside: list[str | None] = []
    attached: dict[int, list[str]] = {}
    """The names of each column's arrays, which are stored by number."""
    blanks: tuple[str, ...] = ()
    first_feature: Literal[0, 1] | None = None
    cell_types: list[str] = []
    number_columns: list[int] = []

    @classmethod
    def of(cls, table: Table) -> Self:
        listed = {name: list(map(getattr(table, name).get, range(len(table.cells)))) for name in _BY_COLUMN}
        letters = [each.tobytes().decode() for each in table.cell_types]
        numbers = [index for index, cells in enumerate(table.cells) if cells.dtype.kind == "f"]
        attached = {index: list(arrays) for index, arrays in list(table.attached.items())}
        details = {"cell_types": letters, "number_columns": numbers, "attached": attached}
        return cls.model_validate(vars(table) | listed | details)

    @property
    def text_columns(self) -> list[int]:
        return sorted({*range(len(self.headers))} - {*self.number_columns})

    def table(self, columns: dict[int, Array], attached: dict[int, dict[str, Array]]) -> Table:
        cells = [columns[index] for index in range(len(self.headers))]
        letters = [np.frombuffer(each.encode(), "S1") for each in self.cell_types]
        widths = {len(self.types), len(self.roles), len(letters or cells)}
        lengths = {*map(len, cells + letters), *(len(a) for each in attached.values() for a in each.values())}
        if widths != {len(cells)} or len(lengths) != 1:
            raise ValueError("The columns do not match.")
        require_shape(self.name, len(cells[0]), len(cells))
        declared = {name: {i: it for i, it in enumerate(getattr(self, name)) if it} for name in _BY_COLUMN}
        details: dict[str, Any] = self.model_dump(exclude={"number_columns"}) | declared
        details |= {"cell_types": letters, "attached": attached}
        return Table(cells=cells, **details)


def write_archive(contents: Archive, path: Destination, kind: OwnFormat = WORKSPACE) -> None:
    heads = {role: _Head.of(table) for role, table in contents.tables.items()}
    index = {"format": kind.version, "tables": heads, **contents.facts}
    arrays = dict(contents.arrays)
    with replacing(path) as temporary, ZipFile(temporary, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        archive.writestr(kind.member, TypeAdapter(dict[str, Any]).dump_json(index))
        for role, table in contents.tables.items():
            arrays |= {f"{role}/{column}": table.cells[column] for column in heads[role].number_columns}
            for column, names in heads[role].attached.items():
                for number, name in enumerate(names):
                    arrays |= _flattened(f"{role}/{column}/{number}", table.attached[column][name])
            texts = replace(table.select(heads[role].text_columns), attached={})
            with archive.open(f"{role}.jsonl", "w", force_zip64=True) as member:
                for start in range(0, len(texts), 1000):
                    checkpoint("Saving", start / len(texts))
                    rows = texts.take(slice(start, start + 1000)).rows()
                    member.write("".join(f"{json.dumps(row)}\n" for row in rows).encode())
        for name, array in arrays.items():
            checkpoint()
            # Vectors hardly shrink, and trying takes seconds.
            archive.compression = (
                ZIP_STORED if array.ndim > 1 and array.nbytes > _WORTH_DEFLATING else ZIP_DEFLATED
            )
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        if excess := _excess(archive, kind):  # It could never be opened.
            raise InputError(f"{Path(path).name} cannot be saved. {excess} Use fewer rows or columns.")


def _excess(archive: ZipFile, kind: OwnFormat) -> str:
    """The limit that it is past, if any."""
    if sum(member.file_size for member in archive.infolist()) > MAX_SAVED_BYTES:
        return f"Unpacked, it is larger than the limit of {MAX_SAVED_BYTES / 1e6:,.0f} MB."
    if archive.getinfo(kind.member).file_size > MAX_INDEX_BYTES:
        return f"Its {kind.member} is larger than the limit of {MAX_INDEX_BYTES / 1e6:,.0f} MB."
    return ""


def _flattened(name: str, array: Array) -> dict[str, Array]:
    """Rows of bytes go end to end, beside their lengths."""
    if array.dtype != object:
        return {name: array}
    return {name: np.frombuffer(b"".join(array), np.uint8), f"{name}-lengths": np.array([*map(len, array)])}


def _unflattened(name: str, arrays: dict[str, Array]) -> Array:
    array = arrays.pop(name)
    if (lengths := arrays.pop(f"{name}-lengths", None)) is None:
        return array
    return np.array([part.tobytes() for part in np.split(array, lengths.cumsum()[:-1])], object)


@contextmanager
def reading_archive(path: Destination, kind: OwnFormat = WORKSPACE) -> Iterator[Archive]:
    """Whatever shows the file to be damaged, here or in the caller's block, becomes one message."""
    name = Path(path).name
    try:
        with ZipFile(os.path.expanduser(path)) as archive:
            if excess := _excess(archive, kind):
                raise InputError(excess)
            index = json.loads(archive.read(kind.member))
            if (version := index["format"]) > kind.version:
                raise InputError(
                    f"It was saved by a newer CaseSculpt, in format {version}. Update to open it."
                )
            stored = [each for each in archive.infolist() if each.filename.endswith(".npy")]
            arrays = {each.filename[:-4]: read_array(archive.open(each), each.file_size) for each in stored}
            heads = {role: _Head.model_validate(head) for role, head in index["tables"].items()}
            tables = {role: _read_table(archive, role, head, arrays) for role, head in heads.items()}
        yield Archive(index, tables, arrays)
    except InputError as error:
        raise InputError(f"{name} cannot be opened. {error}") from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except _DAMAGE as error:
        raise InputError(f"{name} is damaged, or is not a CaseSculpt {kind.noun}.") from error


def _require_rows(archive: ZipFile, role: str, head: _Head) -> None:
    """Counting the lines is far quicker than reading them."""
    rows = line = 0
    with archive.open(f"{role}.jsonl") as member:
        while block := member.read(BLOCK):
            checkpoint()
            ends = block.count(b"\n")
            rows, line = rows + ends, 0 if ends else line + len(block)
            require_shape("Its table", rows, len(head.headers), advice="")
            if line > MAX_ROW_BYTES:
                raise InputError(f"It has a row larger than the limit of {MAX_ROW_BYTES / 1e6:,.0f} MB.")


def _read_table(archive: ZipFile, role: str, head: _Head, arrays: dict[str, Array]) -> Table:
    _require_rows(archive, role, head)
    parts, texts = [], head.text_columns
    checked = TypeAdapter(conlist(str, min_length=len(texts), max_length=len(texts))).validate_python
    with TextIOWrapper(archive.open(f"{role}.jsonl"), "utf-8") as member:
        while lines := member.readlines(200_000):
            checkpoint()
            rows = [checked(json.loads(line)) for line in lines]
            parts.append(Table.from_rows(head.name, [head.headers[column] for column in texts], rows))
    columns = dict(zip(texts, Table.joined(parts).cells if texts else (), strict=True))
    for column in head.number_columns:
        array, is_vector = arrays.pop(f"{role}/{column}"), head.types[column] == "vector"
        columns[column] = as_vectors(head.name, array) if is_vector else array.astype(float).ravel()
    attached = {
        column: {name: _unflattened(f"{role}/{column}/{number}", arrays) for number, name in enumerate(names)}
        for column, names in head.attached.items()
    }
    return head.table(columns, attached)


def within(folder: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {name.partition("/")[2]: each for name, each in arrays.items() if name.startswith(f"{folder}/")}
