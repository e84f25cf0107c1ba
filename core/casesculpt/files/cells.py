"""A column's cells as one array of UTF-8 bytes: no Python object for each cell, so large files stay quick.

A column that came as an array of numbers stays one, and is spelled only where text is asked for.
A column of vectors is an array with a row for each cell.
A workbook's or a Parquet file's cells have types. They are kept as text, with a letter for the type.
"""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd

from casesculpt.arrays import Array, Ints
from casesculpt.work import checkpoint

WORD = 8
# A column with a longer cell holds objects, so that one essay does not widen every row.
WIDEST = 64
# So many cells take some milliseconds in the slowest call that holds the GIL.
SLICE = 25_000

TEXT, NUMBER, BOOLEAN, DATE, TIME, DURATION = b"s", b"n", b"b", b"d", b"t", b"u"
LETTERS = {
    str: TEXT, float: NUMBER, int: NUMBER, bool: BOOLEAN,
    date: DATE, datetime: DATE, time: TIME, timedelta: DURATION,
}  # fmt: skip
_DURATION = re.compile(r"(?:(-?\d+) days?, )?(\d+):(\d+):([\d.]+)")


def pack(texts: Sequence[str]) -> Array:
    encoded = [text.encode(errors="replace") for text in texts]
    longest = max(map(len, encoded), default=0)
    return np.array(encoded, object if longest > WIDEST else f"S{max(longest, WORD)}")


def holds_numbers(cells: Array) -> bool:
    return cells.dtype.kind == "f" and cells.ndim == 1


def holds_vectors(cells: Array) -> bool:
    return cells.ndim == 2


def as_text(cells: Array) -> Array:
    return pack(unpack(cells)) if cells.dtype.kind == "f" else cells


def text_at(cells: Array, row: int) -> str:
    return unpack(cells[[row]])[0] if cells.dtype.kind == "f" else cells[row].decode()


def glimpse(cells: Array, row: int) -> str:
    """A cell to show. Of a vector, the start is enough."""
    if not holds_vectors(cells):
        return text_at(cells, row)
    start, length = ", ".join(f"{value:.2g}" for value in cells[row, :3]), cells.shape[1]
    return (
        "" if np.isnan(cells[row]).all() else f"[{start}{', …' if length > 3 else ''}] ({length:,} numbers)"
    )


def unpack(cells: Array) -> list[str]:
    if holds_vectors(cells):
        return ["" if np.isnan(row).all() else f"[{', '.join(row.astype(str))}]" for row in cells]
    if holds_numbers(cells):
        return list(map(spell, cells.tolist()))
    return [cell.decode() for cell in cells.tolist()]


def distinct(cells: Array) -> tuple[Ints, Array]:
    """Codes and spellings in order of first appearance, with `spellings[codes] == cells`."""
    if (cells := as_text(cells)).dtype == f"S{WORD}":
        codes, words = pd.factorize(np.ascontiguousarray(cells).view(np.uint64))
        return codes, words.view(cells.dtype)
    codes = np.empty(len(cells), np.int64)
    seen: dict[bytes, int] = {}
    for start in range(0, len(cells), SLICE):
        checkpoint()
        local, spellings = pd.factorize(cells[start : start + SLICE].astype(object))
        known = np.array([seen.setdefault(spelling, len(seen)) for spelling in spellings])
        codes[start : start + SLICE] = known[local]
    return codes, np.array(list(seen), cells.dtype)


def spread(cells: Array, count: int) -> Array:
    """About `count` cells from all over the column."""
    return cells[:: max(1, len(cells) // count)]


def spell(value: object) -> str:
    """A cell's value as a spreadsheet shows it when it has no format."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(value).removesuffix(".0") if value == value else ""
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value).replace("\0", "")


def typed_cells(values: Sequence[object]) -> tuple[Array, Array]:
    """The cells and letters of Python's own values."""
    values = ["" if value is None else value for value in values]
    letters = {
        kind: next((LETTERS[base] for base in kind.__mro__ if base in LETTERS), TEXT)
        for kind in set(map(type, values))
    }
    return pack([spell(value) for value in values]), np.array([letters[type(each)] for each in values], "S1")


def value_of(text: str, letter: bytes) -> object:
    """What `spell` was given, or the text if a sheet cannot hold that."""
    try:
        if letter == NUMBER and not (text.lstrip("-").isdecimal() and abs(int(text)) > 2**53):
            return float(text)
        if letter == DATE and (moment := datetime.fromisoformat(text)).year >= 1900 and not moment.tzinfo:
            return moment.date() if moment.time() == time() else moment
        if letter == TIME:
            return time.fromisoformat(text)
        if letter == DURATION and (parts := _DURATION.fullmatch(text)):
            days, hours, minutes, seconds = map(float, parts.groups("0"))
            return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    except (ValueError, OverflowError):
        return text
    return text == "TRUE" if letter == BOOLEAN else text


def has_percentages(cells: Array) -> bool:
    return cells.dtype.kind == "S" and b"%" in cells.tobytes()
