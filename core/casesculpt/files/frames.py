"""A pandas or polars frame as a table. Columns of numbers stay arrays."""

from typing import Any

import numpy as np
import pandas as pd

from casesculpt.arrays import Array
from casesculpt.errors import InputError
from casesculpt.files.cells import NUMBER, TEXT, holds_vectors, typed_cells
from casesculpt.files.limits import require_shape
from casesculpt.files.table import Table
from casesculpt.files.vectors import from_values
from casesculpt.work import checkpoint

_NATIVES = {"integer": "int", "floating": "float", "mixed-integer-float": "float", "boolean": "bool"}
_EXACT_INTEGERS = 2**53


def table_of(frame: Any) -> Table:
    """Also of a mapping of columns or a list of records. A named or text index names rows."""
    frame = _as_pandas(frame)
    require_shape("The frame", *frame.shape)
    if not frame.size:
        raise InputError(f"The frame has no {'columns' if len(frame) else 'rows'}.")
    columns, roles = [column for _, column in frame.items()], {}
    for level, name in enumerate(frame.index.names):
        if name is not None or not pd.api.types.is_numeric_dtype(frame.index.get_level_values(level)):
            roles[len(columns)] = "name"
            columns.append(
                pd.Series(frame.index.get_level_values(level), name="index" if name is None else name)
            )
    cells, letters, kinds = zip(*map(_cells, columns), strict=True)
    natives = {index: kind for index, kind in enumerate(kinds) if kind}
    types = {index: "number" for index, kind in natives.items() if kind != "bool"}
    types |= {index: "category" for index, column in enumerate(columns) if _is_unordered(column)}
    types |= {index: "vector" for index, column in enumerate(cells) if holds_vectors(column)}
    headers = [header_of(column.name) for column in columns]
    return Table(
        "The frame", headers, list(cells), True, types, roles, cell_types=list(letters), natives=natives
    )


def header_of(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _as_pandas(frame: Any) -> pd.DataFrame:
    if isinstance(frame, pd.DataFrame):
        return frame
    try:
        if hasattr(frame, "__arrow_c_stream__") and not isinstance(frame, pd.Series):
            import pyarrow as pa

            return pa.table(frame).to_pandas(integer_object_nulls=True, ignore_metadata=True)
        if isinstance(frame, dict | list):
            return pd.DataFrame(frame)
    except (ValueError, TypeError) as error:
        raise InputError(f"These rows do not make a table: {error}") from error
    raise InputError(f"Give a file's path, or a pandas or polars DataFrame, not a {type(frame).__name__}.")


def _is_unordered(column: pd.Series) -> bool:
    """Numbers that the frame itself declares to be mere codes."""
    kind = column.dtype
    return isinstance(kind, pd.CategoricalDtype) and not kind.ordered and kind.categories.dtype.kind in "iuf"


def _cells(column: pd.Series) -> tuple[Array, Array, str | None]:
    checkpoint("Reading the frame")
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories = np.array([*column.cat.categories, None], object)
        column = pd.Series(categories[column.cat.codes], dtype=object)
    native = _NATIVES.get(pd.api.types.infer_dtype(column, skipna=True))
    if native in ("int", "float"):
        numbers = column.to_numpy(float, copy=True, na_value=np.nan)
        if native == "float" or not (np.abs(numbers) >= _EXACT_INTEGERS).any():
            return numbers, np.full(len(numbers), NUMBER), native
    values = column.to_numpy(object, na_value=None).tolist()
    if (vectors := from_values("The frame", values)) is not None:
        return vectors, np.full(len(values), TEXT), None
    return *typed_cells(
        [each.tolist() if isinstance(each, np.generic | np.ndarray) else each for each in values]
    ), native
