"""Read delimited text block by block, in the dialect of its first lines."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from casesculpt.errors import InputError
from casesculpt.files.amounts import is_blank, is_number
from casesculpt.files.dialects import Dialect, OpenQuote, choose_dialect
from casesculpt.files.formulas import GUARDED, unguard
from casesculpt.files.layout import SAMPLE_ROWS, Layout, Row, is_comment, is_filler, reach
from casesculpt.files.limits import require_shape
from casesculpt.files.options import ImportOptions
from casesculpt.files.splitting import split_regular
from casesculpt.files.table import Table
from casesculpt.files.text import BLOCK, LONGEST_LINE
from casesculpt.files.trimming import without_repeated_headers
from casesculpt.words import count
from casesculpt.work import checkpoint

_SEPARATOR_LINE = re.compile(rb'"?sep=([,;|\t ])"?[,;\t]*\n')
_ROW_COUNT = re.compile(r"\(\d+ rows?\b.*\)")  # How database clients end a result.


def read_delimited(name: str, blocks: Iterator[bytes], options: ImportOptions) -> Iterator[Table]:
    """A table for each block; `first_row` counts the rows of those before it."""
    head = next(blocks)
    line = 0
    if declared := _SEPARATOR_LINE.match(head):  # Excel's own way to name the separator.
        options = replace(options, separator=options.separator or declared[1].decode())
        head, line = head[declared.end() :], 1
    lines = [text.decode() for text in head.split(b"\n", 20 * SAMPLE_ROWS)[:-1]]
    if all(is_filler([text.strip(',;"\t ')]) for text in lines):
        raise InputError(f"{name} is empty.")
    try:
        dialect, layout, skipped = choose_dialect(lines, options)
    except OpenQuote as quote:
        raise _unclosed(name, line + quote.line) from None
    require_shape(name, 0, layout.used)
    headers = layout.headers and [unguard(header) for header in layout.headers]
    empty = Table.from_rows(name, headers, [] if headers else [[""] * layout.width]).take([])
    empty = replace(empty, separator=dialect.separator[0], notes=tuple(layout.notes))

    line += skipped
    held, rows = b"", 0
    for block in chain([head.split(b"\n", skipped)[-1]], blocks, [None]):
        if block is None and not held:
            break
        if block and BLOCK < len(held) < LONGEST_LINE - len(block) and b'"' not in block:
            held += block  # A long cell cannot end here, so it need not be read again yet.
            continue
        final, block, held = block is None, held + (block or b""), b""
        guarded = b"'" in block and GUARDED.search(block)
        cells = None if guarded or b"\n#" in b"\n" + block else split_regular(block, dialect, layout.width)
        if cells is not None and not _may_swallow_rows(block, dialect, len(cells[0]), layout.width):
            part = replace(empty, cells=cells)
        else:
            part, held = _read_closely(block, dialect, layout, empty, line, rows, final)
        line += block.count(b"\n") - held.count(b"\n")
        if len(held) > LONGEST_LINE:
            raise InputError(
                f"A quote on line {line + 1:,} of {name} is never closed, "
                f"or its cell is longer than the limit of {LONGEST_LINE >> 20} MB."
            )
        part = without_repeated_headers(replace(part, first_row=rows))
        rows += len(part)
        yield part
    if held:
        raise _unclosed(name, line)


def _may_swallow_rows(block: bytes, dialect: Dialect, rows: int, width: int) -> bool:
    """Two bare quotes would pass for a cell that holds both line ends and separators."""
    if not dialect.may_have_bare_quotes or b'"' not in block:
        return False
    return block.count(b"\n") > rows and block.count(dialect.separator.encode()) > rows * (width - 1)


def _read_closely(
    block: bytes, dialect: Dialect, layout: Layout, empty: Table, line: int, before: int, final: bool
) -> tuple[Table, bytes]:
    """The block's rows, one by one, and the lines of a last row that goes on in the next block."""
    lines = block.decode().split("\n")[:-1]
    rows: list[Row] = []
    notes, held, apart = list(empty.notes), b"", False
    try:
        for number, row in dialect.split(lines, final):
            if number % 2000 == 0:
                checkpoint()
            if is_filler(row):
                apart = True
                continue
            words = row[0].split() if reach(row) == 1 < layout.used else []
            remark = len(words) > 1 and ((apart and not is_number(words[0])) or _ROW_COUNT.match(row[0]))
            if remark or (is_comment(row) and _is_prose(row, layout)):
                notes.append("Comments among or under the rows are skipped.")
            elif layout.fits(row):
                rows.append(layout.padded(row))
                apart = False
            else:
                where = f"Line {line + number + 1:,} of {empty.name} (row {before + len(rows) + 1:,})"
                raise _ragged(where, row, layout, lines[number], number == len(lines) - 1)
    except OpenQuote as quote:
        held = "".join(text + "\n" for text in lines[quote.line :]).encode()
    if b"'" in block:
        rows = [[unguard(cell) for cell in row] for row in rows]
    cells = Table.from_rows(empty.name, empty.headers, rows).cells
    return replace(empty, cells=cells, notes=tuple(dict.fromkeys(notes))), held


def _is_prose(row: Row, layout: Layout) -> bool:
    """Whether a line that starts like a comment is one, and not a row named "#12" or "#ff0000"."""
    if layout.fits(row):
        if layout.starts_with_number:
            return row[0].startswith("#") and not is_blank(row[0])
        return row[0].startswith("# ") and reach(row) == 1 < layout.used
    return len(row) == 1 or row[0][1:2] in ("", " ", "#", "/")


def _ragged(where: str, row: Row, layout: Layout, text: str, last: bool) -> InputError:
    short_header = layout.headers is None and layout.starts_with_number and not any(map(is_number, row))
    if len(row) > layout.width or (short_header and len(row) > 1):
        advice = "A cell that holds the separator, such as 1,234, needs quotes around it."
    else:
        advice = "The file may have been cut short." if last else "A missing cell still needs its separator."
    cells = count(len(row), "cell")
    shown = text if len(text) <= 60 else text[:60] + "…"
    return InputError(f"{where} has {cells} where the other rows have {layout.used:,}: “{shown}”. {advice}")


def _unclosed(name: str, line: int) -> InputError:
    return InputError(
        f"A quote on line {line + 1:,} of {name} is never closed. Remove it, unless the file was cut short."
    )
