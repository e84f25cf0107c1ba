"""Read JSON Lines as programs write them: with NaN, and with keys that come, go or change their type."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from pydantic_core import from_json

from casesculpt.arrays import Array
from casesculpt.errors import InputError
from casesculpt.files.cells import NUMBER, TEXT, as_text, holds_vectors, typed_cells
from casesculpt.files.limits import require_shape, require_vectors
from casesculpt.files.table import Table
from casesculpt.files.vectors import from_values
from casesculpt.words import brief
from casesculpt.work import checkpoint

Typed = tuple[Array, Array]
"""Cells, and the letters of their types."""
_REMARKS = (b"//", b"#", b"```")


def read_json_lines(name: str, blocks: list[bytes]) -> Table:
    """`blocks` are whole lines of UTF-8. An object within a row gives columns such as "meta.source"."""
    total = sum(block.count(b"\n{") + block.startswith(b"{") for block in blocks)
    require_shape(name, total, 1)
    parts: list[tuple[int, dict[str, Typed]]] = []
    headers, line = dict[str, None](), 1
    for done, block in enumerate(blocks):
        checkpoint("Reading the file", done / len(blocks))
        rows = list(_rows(name, block, line))
        line += block.count(b"\n")
        keys = dict.fromkeys(chain.from_iterable(rows))
        require_shape(name, total, len(headers := headers | keys))
        columns = {key: _typed(name, [row.get(key) for row in rows]) for key in keys}
        for cells, _ in columns.values():
            if holds_vectors(cells) and len(cells) > 1:
                require_vectors(name, total, cells.shape[1])
        parts.append((len(rows), columns))
    nested = {key.partition(".")[0] for key in headers if "." in key}
    for key in nested & {*headers}:  # An object that is null in some rows has no column of its own.
        if all(key not in part or _is_empty(part[key][0]) for _, part in parts):
            del headers[key]
    read = [
        _joined([part.pop(key) if key in part else _gaps(size) for size, part in parts]) for key in headers
    ]
    types = {index: kind for index, column in enumerate(read) if (kind := _declared(*column))}
    return Table(
        name, list(headers), [cells for cells, _ in read], types=types, cell_types=[its for _, its in read]
    )


def _rows(name: str, block: bytes, first_line: int) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(map(bytes.strip, block.split(b"\n")), first_line):
        if not line or line.startswith(_REMARKS):
            continue
        try:
            row, fault = from_json(line), "it is not an object"
        except ValueError as error:
            row, fault = None, str(error).replace("line 1 ", "")
        if not isinstance(row, dict):
            shown = brief(line[:300].decode(errors="ignore"), 60)
            raise InputError(f"Line {number:,} of {name} cannot be read as JSON Lines ({fault}): “{shown}”.")
        yield _flat(row) if line.count(b"{") > 1 else row


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": each for inner, each in value.items()}
        else:
            flat[key] = value
    return flat


def _typed(name: str, values: list[Any]) -> Typed:
    vectors = from_values(name, values)
    return typed_cells(values) if vectors is None else (vectors, np.full(len(values), TEXT))


def _gaps(size: int) -> Typed:
    return np.zeros(size, "S8"), np.full(size, TEXT)


def _is_empty(cells: Array) -> bool:
    return not holds_vectors(cells) and bool((cells == b"").all())


def _joined(pieces: list[Typed]) -> Typed:
    """Lists are vectors only if every block has them, equally long, or has nothing."""
    cells, letters = [cells for cells, _ in pieces], np.concatenate([letters for _, letters in pieces])
    shapes = {each.shape[1:] for each in cells if not _is_empty(each)}
    if len(shapes) == 1 and (shape := shapes.pop()):
        cells = [each if holds_vectors(each) else np.full((len(each), *shape), np.nan) for each in cells]
        return np.concatenate(cells), letters
    return np.concatenate(list(map(as_text, cells))), letters


def _declared(cells: Array, letters: Array) -> str | None:
    if holds_vectors(cells):
        return "vector"
    filled = letters[cells != b""]
    return "number" if len(filled) and (filled == NUMBER).all() else None
