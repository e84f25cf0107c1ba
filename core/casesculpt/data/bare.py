"""Sentences, pictures' paths or vectors with no table round them, for a model that has no other feature."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from casesculpt.data.schema import Schema
from casesculpt.errors import InputError
from casesculpt.files.options import PICTURE_SUFFIXES, TABLE_SUFFIXES
from casesculpt.files.table import Table
from casesculpt.files.vectors import as_vectors, vector_table


def bare_table(schema: Schema, given: Any) -> Table | None:
    """None for anything else, such as a frame, records or a table's path."""
    if len(schema.feature_names) != 1 or not schema.media:
        return None
    kind, column = schema.media[0][0].kind, schema.feature_names[0]
    if isinstance(given, str | os.PathLike):
        given = [given] if _is_one_case(kind, given) else None
    elif hasattr(given, "to_list") and not hasattr(given, "columns"):  # A series.
        given = given.to_list()
    if not isinstance(given, list | tuple | np.ndarray):
        return None
    if not len(given):
        raise InputError(f"There is no {kind} to predict.")
    if isinstance(given[0], dict):
        return None
    if kind == "vector":
        rows = given if np.ndim(given[0]) else [given]
        return vector_table("The input", as_vectors("The input", rows), column)
    cells = [[os.fspath(each) if isinstance(each, str | os.PathLike) else ""] for each in given]
    return Table.from_rows("The input", [column], cells)


def _is_one_case(kind: str, given: str | os.PathLike[str]) -> bool:
    suffix = Path(given).suffix.lower()
    if kind == "picture":
        return suffix in PICTURE_SUFFIXES
    is_path = not isinstance(given, str) or (
        suffix in TABLE_SUFFIXES and (" " not in given or os.path.isfile(os.path.expanduser(given)))
    )
    return kind == "text" and not is_path
