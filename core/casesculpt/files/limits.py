"""The largest tables that are read whole. A stream has no limit on rows, cells or bytes."""

from casesculpt.errors import InputError

MAX_BYTES = 1_000_000_000
MAX_ORIGINAL_BYTES = 50_000_000  # Of a file that is kept as it came, beside its table.
MAX_ROWS = 5_000_000
MAX_COLUMNS = 25_000
MAX_CELLS = 100_000_000
MAX_CLASSES = 200
MAX_TEXTS, LETTERS_COMPARED = 200_000, 5000
MAX_PICTURES, MAX_PIXELS, MAX_PICTURE_BYTES = 100_000, 80_000_000, 200_000_000
MAX_VECTOR_LENGTH, MAX_VECTOR_NUMBERS = 4096, 200_000_000
# Of a workspace or a model, unpacked: all of it, its JSON index, and one row.
MAX_SAVED_BYTES, MAX_INDEX_BYTES, MAX_ROW_BYTES = 2_000_000_000, 500_000_000, 100_000_000
MAX_LESSON_PAGES = 100  # In one web page.

_ADVICE = "Open a part of it, or, if it is a CSV file, reduce it first with `casesculpt stream`."


def require_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES / 1e6:,.0f} MB. {_ADVICE}")


def require_shape(name: str, rows: int, columns: int, advice: str = _ADVICE) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more rows than the limit of {MAX_ROWS:,}. {advice}".strip())
    if rows * columns > MAX_CELLS:
        raise InputError(f"{name} has more cells than the limit of {MAX_CELLS:,}. {advice}".strip())


def require_texts(name: str, count: int) -> None:
    if count > MAX_TEXTS:
        raise InputError(f"{name} has {count:,} texts; the limit is {MAX_TEXTS:,}. Open a part of it.")


def require_pictures(name: str, count: int) -> None:
    if count > MAX_PICTURES:
        raise InputError(f"{name} has more pictures than the limit of {MAX_PICTURES:,}. Open a part of it.")


def require_vectors(name: str, count: int, length: int) -> None:
    if length > MAX_VECTOR_LENGTH:
        raise InputError(
            f"The vectors of {name} have {length:,} numbers; the limit is {MAX_VECTOR_LENGTH:,}."
        )
    if count * length > MAX_VECTOR_NUMBERS:
        raise InputError(
            f"{name} has {count:,} × {length:,} numbers; the limit is {MAX_VECTOR_NUMBERS:,} in all. "
            "Open a part of it."
        )
