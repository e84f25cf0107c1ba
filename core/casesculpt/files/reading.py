"""From a file, pasted text or a stream to a table, whatever its format."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from casesculpt.errors import InputError, cause_of
from casesculpt.files.arff import is_arff, read_arff
from casesculpt.files.containers import ZIP, archived, archived_tables, require_readable, unpacked
from casesculpt.files.delimited import read_delimited
from casesculpt.files.libsvm import is_libsvm, read_libsvm
from casesculpt.files.limits import MAX_ORIGINAL_BYTES, require_bytes, require_shape
from casesculpt.files.options import ImportOptions
from casesculpt.files.orange import orange_dialect, read_orange
from casesculpt.files.recognising import MODEL, is_workspace
from casesculpt.files.table import Table
from casesculpt.files.text import BLOCK, Text
from casesculpt.files.trimming import LONGEST_FOOTER, without_footer, without_padding
from casesculpt.files.vectors import is_numpy_file, read_vectors, vector_table
from casesculpt.files.workbooks import is_workbook, list_sheets, read_workbook
from casesculpt.work import checkpoint

_HELD_BACK = 2 * LONGEST_FOOTER  # So that a footer is always in the last chunk, under some rows of data.
_DEEPEST_PACKING = 3
_JSON_LINE = re.compile(rb'[\xef\xbb\xbf\xfe\xff\s]*\{ *"[^\r\n]*\}[ \t]*[\r\n]\s*(?:\{|$)')
_REMARK = re.compile(rb"^(?:\xef\xbb\xbf|\xff\xfe)?(?://|#|```).*", re.MULTILINE)


def read_file(place: str, options: ImportOptions, likely_encoding: str | None = None) -> Table:
    name = Path(place).name
    if MODEL.holds(place):
        raise InputError(f"{name} is a model, not a table. Use it with casesculpt predict, or load_model.")
    if is_workspace(place):
        raise InputError(f"{name} is a workspace, not a table. Open it in the window, or render it.")
    with _opened(place) as stream:
        if is_numpy_file(place):
            return vector_table(name, read_vectors(place))
        table = _read_whole(
            name, stream, os.path.getsize(place), options, likely_encoding, blocks := list[bytes]()
        )
    is_kept = 0 < sum(map(len, blocks)) <= MAX_ORIGINAL_BYTES
    return replace(table, folder=os.path.dirname(place), original=b"".join(blocks) if is_kept else None)


def table_from_text(text: str, name: str = "Pasted table", options: ImportOptions | None = None) -> Table:
    options = replace(options or ImportOptions(), encoding="utf-8")
    return table_from_bytes(name, text.encode(errors="replace"), options)


def table_from_bytes(name: str, raw: bytes, options: ImportOptions) -> Table:
    return _read_whole(name, BytesIO(raw), len(raw), options)


def sheet_names(place: str) -> list[str]:
    """A workbook's sheets, or an archive's tables."""
    with _opened(place) as stream:
        if not is_workbook(start := stream.read(8)):
            return []
        require_bytes(Path(place).name, os.path.getsize(place))
        name, raw = Path(place).name, start + stream.read()
        return (raw.startswith(ZIP) and archived_tables(name, raw)) or list_sheets(name, raw)


def chunks_of(source: str | BinaryIO, options: ImportOptions, rows: int) -> Iterator[Table]:
    """Delimited text in tables of `rows` rows, in bounded memory. Any other format is one chunk."""
    title = source if isinstance(source, str) else str(getattr(source, "name", "<stdin>"))
    name = "standard input" if title in ("<stdin>", "0") else Path(title).name
    with _opened(source) if isinstance(source, str) else nullcontext(source) as stream:
        folder = os.path.dirname(source) if isinstance(source, str) else None
        yield from (replace(chunk, folder=folder) for chunk in _chunks(name, stream, options, rows))


def _chunks(name: str, stream: BinaryIO, options: ImportOptions, rows: int) -> Iterator[Table]:
    found = _parts(name, stream, options)
    if isinstance(found, Table):
        yield replace(_finished(found), streamed=True)
        return
    waiting: list[Table] = []
    given = 0
    for part in found:
        checkpoint()
        waiting.append(part)
        if sum(map(len, waiting)) > rows + _HELD_BACK:
            rest = Table.joined(waiting)
            while len(rest) > rows + _HELD_BACK:
                yield replace(rest.take(slice(rows)), first_row=given, streamed=True, partial=True)
                rest, given = rest.take(slice(rows, None)), given + rows
            waiting = [rest]
    rest = Table.joined(waiting)
    rest = without_footer(rest) if given else _finished(rest)
    rest = replace(rest, streamed=True, partial=given > 0 or len(rest) > rows)
    for start in range(0, len(rest), rows):
        yield replace(rest.take(slice(start, start + rows)), first_row=given + start)


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    try:
        with open(path, "rb") as stream:
            yield stream
    except OSError as error:
        raise InputError(f"{path} cannot be read: {cause_of(error)}.") from error


def _read_whole(
    name: str,
    stream: BinaryIO,
    size: int,
    options: ImportOptions,
    likely_encoding: str | None = None,
    seen: list[bytes] | None = None,
) -> Table:
    require_bytes(name, size)
    found = _parts(name, stream, options, likely_encoding, seen)
    if isinstance(found, Table):
        return _finished(found)
    parts = []
    for part in found:
        parts.append(part)
        require_shape(name, part.first_row + len(part), len(part.headers))
        require_bytes(f"{name}, unpacked,", (len(parts) - 2) * BLOCK)
        checkpoint("Reading the file", min(len(parts) * BLOCK / max(size, 1), 1))
    return _finished(Table.joined(parts))


def _parts(
    name: str,
    stream: BinaryIO,
    options: ImportOptions,
    likely_encoding: str | None = None,
    seen: list[bytes] | None = None,
) -> Table | Iterator[Table]:
    """The whole table, or for delimited text its blocks. The content decides the format, not the name."""
    raw: Iterator[bytes] = iter(partial(stream.read, BLOCK), b"")
    for _ in range(_DEEPEST_PACKING):
        first = next(raw, b"")
        raw = chain([first], raw)
        if is_workbook(first):
            whole = b"".join(_limited(name, raw))
            if not (first.startswith(ZIP) and (tables := archived_tables(name, whole))):
                return read_workbook(name, whole, options)
            raw, options = archived(name, whole, tables, options.sheet, BLOCK), replace(options, sheet=None)
        elif inside := unpacked(name, raw, first, BLOCK):
            raw = inside
        else:
            break
    raw = raw if seen is None else _recorded(raw, seen)
    if first.startswith(b"PAR1") and b"\0" in first:
        from casesculpt.files.arrow import read_parquet

        return read_parquet(name, b"".join(_limited(name, raw)))
    is_json_lines = _is_json_lines(first)
    if not is_json_lines:
        require_readable(name, first)
    text = Text(name, options.encoding, likely_encoding)

    def noted(table: Table) -> Table:
        return replace(table, notes=(*text.notes, *table.notes), encoding=text.encoding)

    blocks = text.blocks(raw)
    if is_json_lines:
        from casesculpt.files.json_lines import read_json_lines

        return noted(read_json_lines(name, list(_limited(name, blocks))))
    head = next(blocks, b"")
    blocks = chain([head], blocks)
    if reader := _declared_reader(head):
        lines = [line for block in _limited(name, blocks) for line in block.decode().split("\n")[:-1]]
        return noted(reader(name, lines))
    return map(noted, read_delimited(name, blocks, options))


def _recorded(blocks: Iterator[bytes], seen: list[bytes]) -> Iterator[bytes]:
    """`seen` gets the blocks as they pass, until it holds too much to keep."""
    size = 0
    for block in blocks:
        if size <= MAX_ORIGINAL_BYTES:
            seen.append(block)
        size += len(block)
        yield block


def _is_json_lines(first: bytes) -> bool:
    # Most tables have no brace, and are spared a search of the whole block for remarks.
    return b"{" in first and _JSON_LINE.match(_REMARK.sub(b"", first.replace(b"\0", b""))) is not None


def _limited(name: str, blocks: Iterator[bytes]) -> Iterator[bytes]:
    """A small file can unpack to more than memory holds."""
    size = 0
    for block in blocks:
        require_bytes(f"{name}, unpacked,", size := size + len(block))
        yield block


def _declared_reader(head: bytes) -> Callable[[str, list[str]], Table] | None:
    """For the formats that declare their columns."""
    lines = head[:200_000].decode(errors="ignore").split("\n")
    telling = [line.strip() for line in lines if line.strip() and line.lstrip()[0] not in "%#"][:20]
    if is_arff(telling):
        return read_arff
    return read_orange if orange_dialect(lines[:-1] or [""]) else read_libsvm if is_libsvm(telling) else None


def _finished(table: Table) -> Table:
    if not len(table):
        raise InputError(f"{table.name} has a header but no rows.")
    return table if table.types or table.blanks else without_padding(without_footer(table))
