"""Read Parquet."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from casesculpt.arrays import Array
from casesculpt.errors import InputError
from casesculpt.files.cells import NUMBER, pack, typed_cells
from casesculpt.files.limits import require_bytes, require_shape
from casesculpt.files.table import PANDAS_INDEX, Table
from casesculpt.work import checkpoint


def read_parquet(name: str, raw: bytes) -> Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(raw))
        facts, headers = file.metadata, file.schema_arrow.names
        require_shape(name, facts.num_rows, len(headers))
        groups = map(facts.row_group, range(facts.num_row_groups))
        require_bytes(f"{name}, unpacked,", sum(group.total_byte_size for group in groups))
        columns = file.read().columns
        read = [_cells(column) for column in columns]
    except (pa.ArrowException, OSError, OverflowError, UnicodeError) as error:
        raise InputError(f"{name} cannot be read as Parquet: it is damaged or cut short.") from error
    types = {index: "number" for index, column in enumerate(columns) if _is_numeric(column)}
    roles = {index: "name" for index, header in enumerate(headers) if header.startswith(PANDAS_INDEX)}
    cells, letters = [cells for cells, _ in read], [letters for _, letters in read]
    return Table(name, headers, cells, types=types, roles=roles, cell_types=letters)


def _is_numeric(column: pa.ChunkedArray) -> bool:
    return any(test(column.type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal))


def _cells(column: pa.ChunkedArray) -> tuple[Array, Array]:
    checkpoint("Reading the file")
    if _is_numeric(column):  # Arrow spells a number with the fewest digits that give it back.
        texts = column.cast(pa.string()).fill_null("").to_pylist()
        return pack(texts), np.full(len(column), NUMBER)
    return typed_cells(column.to_pylist())
