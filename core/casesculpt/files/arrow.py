"""Read Parquet and JSON Lines."""

import re

import numpy as np
import pyarrow as pa

from casesculpt.arrays import Array
from casesculpt.errors import InputError
from casesculpt.files.cells import NUMBER, TEXT, holds_vectors, pack, typed_cells
from casesculpt.files.limits import require_bytes, require_shape
from casesculpt.files.table import PANDAS_INDEX, Table
from casesculpt.files.text import LONGEST_LINE
from casesculpt.files.vectors import from_lists
from casesculpt.work import checkpoint

_DAMAGE = (pa.ArrowException, OSError, OverflowError, UnicodeError)


def read_parquet(name: str, raw: bytes) -> Table:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(raw))
        require_shape(name, file.metadata.num_rows, len(file.schema_arrow.names))
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        require_bytes(f"{name}, unpacked,", sum(group.total_byte_size for group in groups))
        return _table(name, file.read())
    except _DAMAGE as error:
        raise InputError(f"{name} cannot be read as Parquet: it is damaged or cut short.") from error


def parquet_with(raw: bytes, rows: list[int], column: int, donors: list[int]) -> bytes:
    """These rows, each with its donor's cell in one column. The schema stays."""
    import pyarrow.parquet as pq

    table, written = pq.read_table(pa.BufferReader(raw)), pa.BufferOutputStream()
    rows, donors = pa.array(rows, pa.int64()), pa.array(donors, pa.int64())
    pq.write_table(
        table.take(rows).set_column(column, table.field(column), table[column].take(donors)), written
    )
    return written.getvalue().to_pybytes()


def read_json_lines(name: str, raw: bytes) -> Table:
    """`raw` is UTF-8. An object within a row gives columns such as "meta.source"."""
    from pyarrow import json

    try:
        rows = json.read_json(pa.BufferReader(raw), json.ReadOptions(block_size=LONGEST_LINE)).flatten()
        require_shape(name, *rows.shape)
        return _table(name, rows)
    except _DAMAGE as error:
        cause = re.sub(r"^JSON parse error: |\.? in row \d+$", "", str(error))[:200]
        raise InputError(f"{name} cannot be read as JSON Lines: {cause}.") from error


def _table(name: str, rows: pa.Table) -> Table:
    headers, read = rows.column_names, [_cells(name, column) for column in rows.columns]
    cells, letters = [cells for cells, _ in read], [letters for _, letters in read]
    types = {index: "number" for index, column in enumerate(rows.columns) if _is_numeric(column)}
    types |= {index: "vector" for index, column in enumerate(cells) if holds_vectors(column)}
    roles = {index: "name" for index, header in enumerate(headers) if header.startswith(PANDAS_INDEX)}
    return Table(name, headers, cells, types=types, roles=roles, cell_types=letters)


def _is_numeric(column: pa.ChunkedArray) -> bool:
    return any(test(column.type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal))


def _cells(name: str, column: pa.ChunkedArray) -> tuple[Array, Array]:
    checkpoint("Reading the file")
    if _is_numeric(column):  # Arrow spells a number with the fewest digits that give it back.
        texts = column.cast(pa.string()).fill_null("").to_pylist()
        return pack(texts), np.full(len(column), NUMBER)
    if (vectors := from_lists(name, column)) is not None:
        return vectors, np.full(len(column), TEXT)
    return typed_cells(column.to_pylist())
