"""Turn a file's bytes into blocks of whole UTF-8 lines that end in a line feed."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

from charset_normalizer import from_bytes

from casesculpt.errors import InputError

BLOCK = 1 << 20
LONGEST_LINE = 16 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")


def text_blocks(name: str, first: bytes, stream: BinaryIO) -> Iterator[bytes]:
    """`first` is what has been read of the stream already."""
    raw: Iterator[bytes] = chain([first], iter(partial(stream.read, BLOCK), b""))
    try:
        if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # Its lines cannot be cut as bytes.
            raw = (text.encode() for text in codecs.iterdecode(raw, "utf_16"))
        for lines in _whole_lines(name, raw):
            yield _tidy(name, lines)
    except UnicodeError as error:
        raise InputError(f"{name} is damaged or cut short: it is not valid UTF-16 text.") from error


def _whole_lines(name: str, raw: Iterator[bytes]) -> Iterator[bytes]:
    held = next(raw, b"")
    for block in raw:
        # A final carriage return may be half of a pair.
        end = max(held.rfind(b"\n"), held.rfind(b"\r", 0, -1)) + 1
        if end:
            yield held[:end]
        held = held[end:] + block
        if len(held) > LONGEST_LINE:
            raise InputError(f"{name} is not a table: it has a line of more than {LONGEST_LINE >> 20} MB.")
    if held:
        yield held


def _tidy(name: str, lines: bytes) -> bytes:
    start = lines[:4096]
    binary = len(_CONTROL.findall(start)) > max(1, len(start) / 50)
    if not binary and not lines.isascii():
        matches = from_bytes(lines, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
        match = min(matches, key=lambda found: found.encoding != "utf_8", default=None)
        binary, lines = match is None, str(match).encode().replace(codecs.BOM_UTF8, b"")
    if binary:
        raise InputError(
            f"{name} is not a table: it is a binary file, or text that is not UTF-8, UTF-16 or Windows-1252."
        )
    if b"\r" in lines:
        lines = lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = lines.replace(b"\0", b"").removesuffix(b"\x1a")
    return lines if lines.endswith(b"\n") else lines + b"\n"
