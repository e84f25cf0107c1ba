"""The user's own vectors: from NumPy's files, from lists in a column, or spelled out in cells."""

import math
import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, is_zipfile
from zlib import error as ZlibError

import numpy as np

from casesculpt.arrays import Array, Floats
from casesculpt.errors import InputError, cause_of
from casesculpt.files.amounts import is_blank
from casesculpt.files.cells import spread, unpack
from casesculpt.files.limits import require_bytes, require_vectors
from casesculpt.files.options import VECTOR_SUFFIXES
from casesculpt.files.table import Table
from casesculpt.files.writing import Destination, replacing
from casesculpt.words import listed
from casesculpt.work import checkpoint

COLUMN = "vectors"
_SPELLED = re.compile(r"\s*\[(?=.*\d)(?:[-+\d.eE,\s\"']++|nan|NaN)++\]\s*", re.DOTALL)
_FRACTION = re.compile(r"[-+]?(?:\d+\.\d*|\d(?=[eE]))(?:[eE][-+]?\d+)?")
_PRINTED = re.compile(r"np\.[a-z]+\d+\(|array\(|tensor\(|dtype=[\w.]+")  # Python's words round the numbers.
_PUNCTUATION = str.maketrans(dict.fromkeys("[](){},\"'", " "))


def is_numpy_file(place: str) -> bool:
    """By its content. One that is too damaged to tell goes by its name. A pipe is left unread."""
    with suppress(OSError, BadZipFile, NotImplementedError, ValueError):
        if os.path.isfile(place):
            with open(place, "rb") as stream:
                if (start := stream.read(6)).startswith(b"PK"):
                    return {Path(member).suffix for member in ZipFile(stream).namelist()} == {".npy"}
                return start == b"\x93NUMPY"
    return place.lower().endswith(VECTOR_SUFFIXES)


def read_vectors(path: Destination, rows: int | None = None) -> Floats:
    """Of the arrays in an .npz, the only one that is a table of numbers with so many rows."""
    name, place = Path(path).name, os.path.expanduser(path)
    checkpoint("Reading the vectors")
    try:
        if not is_numpy_file(place):
            raise InputError(f"{name} is not a NumPy file (.npy or .npz). Save the vectors with numpy.save.")
        if not is_zipfile(place):
            with open(place, "rb") as stream:
                return _vectors_in(name, stream, os.path.getsize(place))
        with ZipFile(place) as archive:
            member = archive.getinfo(_the_table_in(name, archive, rows))
            return _vectors_in(name, archive.open(member), member.file_size)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path} cannot be read: {cause_of(error)}.") from error
    except (ValueError, EOFError, BadZipFile, ZlibError, SyntaxError, RuntimeError) as error:
        raise InputError(f"{name} is damaged or cut short, or holds Python objects, not numbers.") from error


def _vectors_in(name: str, stream: IO[bytes], size: int) -> Floats:
    shape, _ = _header(stream)
    if len(shape) > 1 and shape[1:-1] in ((), (1,)):
        require_vectors(name, shape[0], shape[-1])
    require_bytes(name, size)
    return as_vectors(name, read_array(stream, size))


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    stream.seek(0)
    is_old = np.lib.format.read_magic(stream) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if is_old else np.lib.format.read_array_header_2_0
    shape, _, kind = read(stream)
    return shape, kind


def read_array(stream: IO[bytes], size: int) -> Array:
    """An .npy file of `size` bytes. NumPy would make room for whatever its header claims."""
    shape, kind = _header(stream)
    if math.prod(shape) * kind.itemsize > size:
        raise ValueError("The array is cut short.")
    stream.seek(0)
    return np.lib.format.read_array(stream)


def _the_table_in(name: str, archive: ZipFile, rows: int | None) -> str:
    shapes = {}
    for member in archive.namelist():
        with archive.open(member) as stream:
            shape, kind = _header(stream)
            if len(shape) == 2 and shape[1] > 1 and kind.kind in "fiub":
                shapes[member] = shape
    fitting = [member for member, shape in shapes.items() if shape[0] == rows] or list(shapes)
    if len(fitting) != 1:
        found = listed([member.removesuffix(".npy") for member in fitting] or ["no table of numbers"])
        raise InputError(f"{name} holds {found}. Save the one array of vectors by itself, with numpy.save.")
    return fitting[0]


def as_vectors(name: str, given: Any) -> Floats:
    """A row with a gap or an infinity is missing as a whole."""
    try:
        array = given.toarray() if hasattr(given, "toarray") else np.asarray(given)
    except ValueError as error:
        raise InputError(f"The vectors of {name} differ in length.") from error
    if array.ndim == 3 and array.shape[1] == 1:  # A model's answers, stacked from batches of one.
        array = array[:, 0]
    if array.ndim != 2 or array.dtype.kind not in "fiub" or not array.size:
        raise InputError(
            f"{name} must hold a row of numbers for each case, not {array.dtype} in the shape {array.shape}."
        )
    require_vectors(name, *array.shape)
    return np.ascontiguousarray(array, np.promote_types(array.dtype, np.float32).char.replace("g", "d"))


def vector_table(name: str, vectors: Floats, header: str = COLUMN) -> Table:
    return Table(name, [header], [vectors], types={0: "vector"}, beside={0: name})


def with_vectors(table: Table, vectors: Floats, origin: str) -> Table:
    """Row by row, in a last column that does not leave with the rows."""
    if len(vectors) != len(table):
        raise InputError(
            f"{origin} has {len(vectors):,} vectors and {table.name} has {len(table):,} rows. "
            "There must be one for each row, in the same order."
        )
    place, wider = len(table.headers), table.with_column(COLUMN, vectors)
    return replace(wider, types=table.types | {place: "vector"}, beside=table.beside | {place: origin})


def with_file_of_vectors(table: Table, path: str) -> Table:
    return with_vectors(table, read_vectors(path, len(table)), Path(path).name)


def from_lists(name: str, column: Any) -> Floats | None:
    """An Arrow column, if it holds lists of numbers that are all equally long, or missing."""
    import pyarrow as pa
    import pyarrow.compute as pc

    inner = getattr(column.type, "value_type", pa.null())
    if pa.types.is_dictionary(column.type) or not (pa.types.is_floating(inner) or pa.types.is_integer(inner)):
        return None
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    if (width := lengths.max(initial=0)) < 2 or not np.isin(lengths, (0, width)).all():
        return None
    require_vectors(name, len(lengths), width)
    present = as_vectors(name, pc.list_flatten(column).to_numpy(zero_copy_only=False).reshape(-1, width))
    if len(present) == len(lengths):
        return present
    vectors = np.full((len(lengths), width), np.nan, present.dtype)
    vectors[lengths > 0] = present
    return vectors


def from_values(name: str, values: list[Any]) -> Floats | None:
    """If the values are lists or arrays of numbers that are all equally long, or missing."""
    if not isinstance(next((each for each in values if each is not None), None), list | tuple | np.ndarray):
        return None
    import pyarrow as pa

    try:
        return from_lists(name, pa.array(values, from_pandas=True))
    except (pa.ArrowException, OverflowError):
        return None


def spells_vectors(cells: Array) -> bool:
    """Whether the cells are lists such as [0.1, 0.2], mostly of one length, as CSV files have them."""
    texts = [text for text in unpack(spread(cells, 20)) if not is_blank(text)]
    lengths = Counter(len(_words(text)) for text in texts if _is_list(text))
    length, count = next(iter(lengths.most_common(1)), (0, 0))
    return length > 1 and count >= 0.8 * len(texts)


def parse_vectors(name: str, cells: Array) -> Floats:
    vectors = np.empty((len(cells), 0))
    for row, text in enumerate(unpack(cells)):
        if row % 200 == 0:
            checkpoint("Reading the vectors", row / len(cells))
        where = f"In {name}, row {row + 1:,}"
        if is_blank(text) or not (words := _words(text)):
            continue
        if "..." in words:
            raise InputError(f"{where} is cut short with “...”. Save the vectors as Parquet or .npy instead.")
        if not vectors.size:
            require_vectors(name, len(cells), len(words))
            vectors = np.full((len(cells), len(words)), np.nan)
        if len(words) != vectors.shape[1]:
            raise InputError(f"{where} has {len(words):,} numbers where the first has {vectors.shape[1]:,}.")
        try:
            vectors[row] = words
        except ValueError as error:
            raise InputError(f"{where} is not a list of numbers.") from error
    return vectors


def _is_list(text: str) -> bool:
    """Without square brackets it takes more evidence, since "(1, 5)" may be a range, or a place."""
    if _SPELLED.fullmatch(text := text.replace("...", "")):
        return True
    words = _words(text)
    return len(words) > 3 and all(map(_FRACTION.fullmatch, words))


def _words(text: str) -> list[str]:
    return (_PRINTED.sub("", text) if "(" in text else text).translate(_PUNCTUATION).split()


def require_vector_suffix(path: Destination) -> None:
    if Path(path).suffix.lower() != ".npy":
        raise InputError(f"{path} cannot be written as vectors: its name must end in .npy.")


def write_vectors(vectors: Floats, path: Destination) -> None:
    require_vector_suffix(path)
    with replacing(path) as temporary, temporary.open("wb") as stream:
        np.save(stream, vectors, allow_pickle=False)
