"""What a file is, by its content: something packed, a format that is read, or one that is only named."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader, BytesIO, RawIOBase
from pathlib import PurePosixPath
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from casesculpt.errors import InputError
from casesculpt.files.options import PICTURE_SUFFIXES, TABLE_SUFFIXES
from casesculpt.files.table import find_name
from casesculpt.words import listed

ZIP = b"PK\x03\x04"
_PACKERS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY&SY": bz2.open, rb"\xfd7zXZ\0": lzma.open}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_AS_CSV = "Save it as CSV or xlsx."
_OTHER_ARCHIVE = ("a 7z, RAR, zstd or tar archive", "Unpack it, and open the table in it.")
_NOT_READ = {
    rb'\s*(?:\[\s*[\[{]|\{\s*")': ("JSON", "Save it as JSON Lines, with an object on each line, or as CSV."),
    rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\0": ("a Stata file", "In Stata, use `export delimited`."),
    rb"(?i)\s*<(?:\?xml|!doctype|html|table)": ("HTML or XML", _AS_CSV),
    rb"%PDF-": ("a PDF document", _AS_CSV),
    rb"\$FL[23]": ("an SPSS file", "In SPSS, use File → Export → CSV Data."),
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": ("a SAS file", "In SAS, use PROC EXPORT to write CSV."),
    rb"RD[XAB][23]\n|X\n\0\0\0[\x02\x03]": ("an R data file", "In R, use write.csv."),
    rb"MATLAB \d": ("a MATLAB file", "In MATLAB, use writetable."),
    rb"SQLite format 3": ("an SQLite database", "Export one of its tables as CSV."),
    rb"\x89HDF": ("an HDF5 file", _AS_CSV),
    rb"\x93NUMPY": ("a packed NumPy array", "Unpack it first."),
    rb"ARROW1": ("a Feather file", "Save it as Parquet or CSV."),
    rb"\x80[\x02-\x05]": ("a Python pickle", "Save it as Parquet or CSV."),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": ("a single picture", "Open the folder that holds them all."),
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|(?s:.{257})ustar[\0 ]": _OTHER_ARCHIVE,
}
_DAMAGE = (BadZipFile, lzma.LZMAError, zlib.error, EOFError, OSError, RuntimeError, ValueError, KeyError)


def require_readable(name: str, start: bytes) -> None:
    for pattern, (kind, advice) in _NOT_READ.items():
        if re.match(pattern, start):
            raise InputError(f"{name} is {kind}, which cannot be read here. {advice}")


def unpacked(name: str, blocks: Iterator[bytes], first: bytes, size: int) -> Iterator[bytes] | None:
    """The blocks inside a gzip, bzip2 or xz file, or None for any other. `first` starts `blocks`."""
    for pattern, opener in _PACKERS.items():
        if re.match(pattern, first):
            return _blocks_of(name, opener(BufferedReader(_Joined(blocks))), size)
    return None


def archived_tables(name: str, raw: bytes) -> list[str] | None:
    """The tables in a zip archive, or None if it is a workbook."""
    with _unpacking(name), ZipFile(BytesIO(raw)) as archive:
        members = [PurePosixPath(entry.filename) for entry in archive.infolist() if not entry.is_dir()]
    if _WORKBOOK_PARTS & {str(member).lower() for member in members}:
        return None
    # Macs add a hidden twin of each file, and data sets come with a page about them.
    files = [path for path in members if not re.match(r"(?i)\.|read.?me|licen[cs]e", path.name)]
    tables = [str(path) for path in files if path.suffix.lower() in TABLE_SUFFIXES or len(files) == 1]
    if not tables and any(path.suffix.lower() in PICTURE_SUFFIXES for path in files):
        raise InputError(f"{name} holds pictures. Unpack it, and open the folder.")
    if not tables:
        raise InputError(f"{name} is an archive or a document that holds no table. {_AS_CSV}")
    return tables


def archived(
    name: str, raw: bytes, tables: list[str], wanted: str | int | None, size: int
) -> Iterator[bytes]:
    """The blocks of the only table in an archive, or of the one that is wanted."""
    index = find_name(tables, wanted) if wanted is not None else 0 if len(tables) == 1 else None
    if index is None:
        raise InputError(
            f"{name} holds {listed(tables)}. Choose one as the sheet (--sheet NAME), or unpack it."
        )
    with _unpacking(name):
        return _blocks_of(name, ZipFile(BytesIO(raw)).open(tables[index]), size)


def _blocks_of(name: str, stream: IO[bytes], size: int) -> Iterator[bytes]:
    with _unpacking(name), stream:
        yield from iter(partial(stream.read, size), b"")


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{name} cannot be unpacked: it is damaged, cut short, or has a password."
        ) from error


class _Joined(RawIOBase):
    """Blocks as a stream again, since standard input cannot go back to its start."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._rest = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
