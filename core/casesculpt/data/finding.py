"""The table that a name stands for: a file's, or else a built-in set's."""

import os
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, BinaryIO

from casesculpt.data.built_in import built_in_table
from casesculpt.data.catalogue import BUILT_IN, find_built_in
from casesculpt.errors import InputError
from casesculpt.files.options import ImportOptions
from casesculpt.files.reading import chunks_of, read_file
from casesculpt.files.table import Table

Source = str | os.PathLike[str]


def locate(source: Source) -> str:
    """A file's absolute path, or else the name of a built-in set."""
    path = Path(os.path.expanduser(source))
    if not os.path.exists(path) or os.path.isdir(path):
        if name := find_built_in(str(source)):
            return name
        if os.path.isdir(path):
            raise InputError(f"{source} is a folder, not a file.")
        close = get_close_matches(str(source).lower(), BUILT_IN, 1)
        hint = f"Did you mean {close[0]}?" if close else f"The built-in sets are: {', '.join(BUILT_IN)}."
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"There is no file {source}.")
        raise InputError(f"There is no file {source}, and no built-in set of that name. {hint}")
    return os.path.abspath(path)


def read_table(
    source: Source, options: ImportOptions | None = None, likely_encoding: str | None = None, **controls: Any
) -> Table:
    place = locate(source)
    allowed = BUILT_IN[place].controls if place in BUILT_IN else {}
    if unknown := [name for name in controls if name not in allowed]:
        raise InputError(f"{Path(place).name} has no option {unknown[0]!r}.")
    if place in BUILT_IN:
        return built_in_table(place, controls)
    return read_file(place, options or ImportOptions(), likely_encoding)


def read_chunks(
    source: Source | BinaryIO, options: ImportOptions | None = None, rows: int = 20_000
) -> Iterator[Table]:
    place = locate(source) if isinstance(source, str | os.PathLike) else source
    if isinstance(place, str) and place in BUILT_IN:
        return iter([replace(read_table(place), streamed=True)])
    return chunks_of(place, options or ImportOptions(), rows)
