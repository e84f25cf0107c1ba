"""Cut a block of regular delimited text into columns with array operations alone."""

import numpy as np

from casesculpt.arrays import Array, Ints
from casesculpt.files.cells import WIDEST, WORD
from casesculpt.files.dialects import Dialect

# Where each cell starts and ends, and which cells hold a doubled quote.
Spans = tuple[Ints, Ints, Ints]

_QUOTE, _LINE_FEED, _SPACE, _TAB = b'"\n \t'
_NONE = np.empty(0, np.int64)
_KEEP = np.array([(1 << 8 * size) - 1 for size in range(WORD + 1)], "<u8")
# Letters and digits, and the first bytes of characters that cannot be white space.
_TELLING = np.array(
    [chr(byte).isalnum() if byte < 128 else byte > 0xE3 or 0xC2 < byte < 0xE1 for byte in range(256)]
)


def split_regular(block: bytes, dialect: Dialect, width: int) -> list[Array] | None:
    """What `Dialect.split` gives, as columns, or None if any row needs a closer look."""
    padded = np.frombuffer(block + bytes(WIDEST + WORD), np.uint8)
    letters = padded[: len(block)]
    quotes = np.flatnonzero(letters == _QUOTE) if b'"' in block else _NONE
    if dialect.aligned:
        spans = _words(letters, width) if dialect.separator == " " and not len(quotes) else None
    else:
        spans = _fields(letters, quotes, dialect, width)
    if spans is None:
        return None
    starts, ends, doubled = spans
    starts, sizes = starts.reshape(-1, width), (ends - starts).reshape(-1, width)

    # A row of filler has no letter or digit; looking at both ends of each cell rules nearly all rows out.
    doubtful = np.flatnonzero(~_TELLING[padded[starts[:, 0]]] | (sizes[:, 0] == 0))
    first, size = starts[doubtful], sizes[doubtful]
    if not ((_TELLING[padded[first]] | _TELLING[padded[first + size - 1]]) & (size > 0)).any(axis=1).all():
        return None
    columns = _gather(block, padded, starts, sizes)
    for row, index in zip(*np.divmod(doubled, width), strict=True):
        columns[index][row] = columns[index][row].replace(b'""', b'"')
    return columns


def _words(letters: Array, width: int) -> Spans | None:
    ink = (letters != _SPACE) & (letters != _TAB) & (letters != _LINE_FEED)
    edges = np.flatnonzero(np.diff(ink, prepend=False))
    before_line_ends = np.searchsorted(edges[::2], np.flatnonzero(letters == _LINE_FEED))
    if not len(edges) or (np.diff(before_line_ends, prepend=0) != width).any():
        return None
    return edges[::2], edges[1::2], _NONE


def _fields(letters: Array, quotes: Ints, dialect: Dialect, width: int) -> Spans | None:
    """Where quotes wrap whole cells, a separator is inside one exactly when an odd number come before it."""
    ends = np.flatnonzero((letters == ord(dialect.separator)) | (letters == _LINE_FEED))
    if len(quotes):
        ends = ends[np.searchsorted(quotes, ends) % 2 == 0]
    if len(quotes) % 2 or not len(ends) or len(ends) % width:
        return None
    breaks = (letters[ends] == _LINE_FEED).reshape(-1, width)
    if not breaks[:, -1].all() or breaks[:, :-1].any():
        return None

    starts = np.concatenate([[0], ends[:-1] + 1])
    while dialect.spaced and (spaces := letters[starts] == _SPACE).any():
        starts += spaces
    if not len(quotes):
        return starts, ends, _NONE
    quoted = letters[starts] == _QUOTE
    inner = quotes[1:-1].reshape(-1, 2)
    pairs = inner[inner[:, 0] + 1 == inner[:, 1], 0]
    if 2 * (quoted.sum() + len(pairs)) != len(quotes) or (letters[ends[quoted] - 1] != _QUOTE).any():
        return None
    doubled = np.unique(np.searchsorted(ends, pairs))
    return (starts + quoted, ends - quoted, doubled) if quoted[doubled].all() else None


def _gather(block: bytes, padded: Array, starts: Ints, sizes: Ints) -> list[Array]:
    """Copy the cells out eight bytes at a time, all columns of one width together."""
    words = np.ndarray(len(padded) - WORD + 1, "<u8", padded, strides=(1,))
    needs = np.maximum(-(-sizes.max(axis=0) // WORD), 1)
    columns: dict[int, Array] = {}
    for count in np.unique(needs).tolist():
        indices = np.flatnonzero(needs == count)
        begin, size = starts.T[indices], sizes.T[indices]
        if count * WORD > WIDEST:
            cells = np.empty(begin.shape, object)
            spans = zip(begin.ravel().tolist(), size.ravel().tolist(), strict=True)
            cells.ravel()[:] = [block[start : start + length] for start, length in spans]
        else:
            copied = np.empty((*begin.shape, count), "<u8")
            for word in range(count):
                copied[..., word] = words[begin + WORD * word] & _KEEP[(size - WORD * word).clip(0, WORD)]
            cells = copied.view(f"S{count * WORD}")[..., 0]
        columns.update(zip(indices.tolist(), cells, strict=True))
    return [columns[index] for index in range(len(needs))]
