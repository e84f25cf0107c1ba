"""Read Parquet."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from casesculpt.arrays import Array
from casesculpt.errors import InputError
from casesculpt.files.cells import NUMBER, TEXT, holds_vectors, pack, typed_cells
from casesculpt.files.limits import require_bytes, require_shape, require_vectors
from casesculpt.files.table import PANDAS_INDEX, Table
from casesculpt.files.vectors import from_lists
from casesculpt.work import checkpoint

_DAMAGE = (pa.ArrowException, OSError, OverflowError, UnicodeError)
_BATCH = 2000


def read_parquet(name: str, raw: bytes) -> Table:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(raw))
        require_shape(name, file.metadata.num_rows, len(file.schema_arrow.names))
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        require_bytes(f"{name}, unpacked,", sum(group.total_byte_size for group in groups))
        return _table(name, _unpacked(name, file))
    except MemoryError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name} cannot be read as Parquet: it is damaged or cut short.") from error


def _unpacked(name: str, file: Any) -> pa.Table:
    """The file's own sizes count a value that repeats only once, so it is measured as it is read."""
    batches: list[pa.RecordBatch] = []
    size, rows = 0, file.metadata.num_rows
    for batch in file.iter_batches(_BATCH, use_threads=False):
        checkpoint("Reading the file", len(batches) * _BATCH / max(rows, 1))
        for column in () if batches else batch.columns:
            if (vectors := from_lists(name, column)) is not None:
                require_vectors(name, rows, vectors.shape[1])
        for column in batch.columns:
            size += (column.dictionary_decode() if pa.types.is_dictionary(column.type) else column).nbytes
        require_bytes(f"{name}, unpacked,", size)
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)


def parquet_with(raw: bytes, rows: list[int], column: int, donors: list[int]) -> bytes:
    """These rows, each with its donor's cell in one column. The schema stays."""
    import pyarrow.parquet as pq

    table, written = pq.read_table(pa.BufferReader(raw)), pa.BufferOutputStream()
    rows, donors = pa.array(rows, pa.int64()), pa.array(donors, pa.int64())
    pq.write_table(
        table.take(rows).set_column(column, table.field(column), table[column].take(donors)), written
    )
    return written.getvalue().to_pybytes()


def _table(name: str, rows: pa.Table) -> Table:
    headers, read = rows.column_names, [_cells(name, column) for column in rows.columns]
    cells, letters = [cells for cells, _ in read], [letters for _, letters in read]
    types = {index: "number" for index, column in enumerate(rows.columns) if _is_numeric(column)}
    types |= {index: "vector" for index, column in enumerate(cells) if holds_vectors(column)}
    indices = (rows.schema.pandas_metadata or {}).get("index_columns", [])
    roles = {at: "name" for at, it in enumerate(headers) if it in indices or it.startswith(PANDAS_INDEX)}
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
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        with suppress(pa.ArrowInvalid):  # Older writers store text without saying so.
            column = column.cast(pa.large_string())
    return typed_cells(column.to_pylist())
