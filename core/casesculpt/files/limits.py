"""The largest tables that are read whole. A stream has no limit on rows, cells or bytes."""

from casesculpt.errors import InputError

MAX_BYTES = 1_000_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 25_000
MAX_CELLS = 100_000_000
MAX_CLASSES = 200

_ADVICE = "Open a part of it, or reduce it first with `casesculpt stream`."


def require_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds {size / 1e6:,.0f} MB; the limit is {MAX_BYTES / 1e6:,.0f} MB. {_ADVICE}"
        )


def require_shape(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more rows than the limit of {MAX_ROWS:,}. {_ADVICE}")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{name} has more cells than the limit of {MAX_CELLS:,}. {_ADVICE}")
