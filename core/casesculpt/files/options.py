"""What the user may say about how a table is read. Light to import."""

import codecs
import os
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from casesculpt.errors import InputError, require_choice

TABLE_SUFFIXES = (
    ".csv", ".tsv", ".txt", ".data", ".dat", ".tab", ".arff", ".libsvm", ".svm",
    ".xlsx", ".xls", ".xlsm", ".xlsb", ".ods", ".parquet", ".jsonl", ".ndjson", ".gz", ".bz2", ".xz", ".zip",
)  # fmt: skip
VECTOR_SUFFIXES = (".npy", ".npz")
# The last two are not read, but a folder's pictures of those kinds are named as passed over.
PICTURE_SUFFIXES = (
    ".jpg", ".jpeg", ".jfif", ".png", ".gif", ".bmp", ".webp", ".tif", ".tiff", ".pgm", ".ppm",
    ".heic", ".avif",
)  # fmt: skip
WORKSPACE_SUFFIX = ".casesculpt"
ROLES = ("feature", "class", "name", "group", "ignored")
PLAIN_TYPES, MEDIA = ("number", "category", "tick"), ("text", "picture", "vector")
TYPES = (*PLAIN_TYPES, *MEDIA)
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
DECIMALS = {"point": ".", "comma": ","}
ENCODINGS = {
    "utf-8": "UTF-8", "utf-16": "UTF-16", "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)", "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)", "cp1254": "Turkish (Windows-1254)", "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)", "cp1257": "Baltic (Windows-1257)", "cp874": "Thai (Windows-874)",
    "gb18030": "Simplified Chinese (GBK)", "big5hkscs": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)", "cp949": "Korean (EUC-KR)", "mac-roman": "Western (Mac)",
}  # fmt: skip
DECIDE_THE_CELLS = ("sheet", "header", "separator", "encoding", "vectors")
OUTCOMES = ("class", "number")
NO_CLASS = "none"
MAX_BINS = 100


@dataclass(frozen=True)
class ImportOptions:
    """None means "work it out". A column is given by its name, or by its number from 1.

    Changing one of `DECIDE_THE_CELLS` means reading the file again. The others decide what the cells mean.
    """

    target: str | int | None = None
    sheet: str | int | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    roles: dict[str, str] = field(default_factory=dict, hash=False)
    types: dict[str, str] = field(default_factory=dict, hash=False)
    bins: int | None = None
    # Merges to undo, as (column, label).
    unmerged: tuple[tuple[str, str], ...] = ()
    # Further spellings of a missing cell, and spellings that are real categories.
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    encoding: str | None = None
    # A column of sentences to compare rows by; a NumPy file with a vector for each row.
    text: str | int | None = None
    vectors: str | None = None
    # What turns texts or pictures into vectors: a name in `ENCODERS`, a model on the hub, or a folder.
    encoder: str | None = None
    # One of `OUTCOMES`: what the target's numbers are. Continuous ones are a number unless they get `bins`.
    outcome: str | None = None

    def __post_init__(self) -> None:
        separator = "\t" if self.separator == r"\t" else self.separator
        vars(self).update(
            separator=SEPARATORS.get(separator or "", separator),
            decimal=DECIMALS.get(self.decimal or "", self.decimal),
            roles={str(column): role for column, role in self.roles.items()},
            types={str(column): kind for column, kind in self.types.items()},
            unmerged=tuple((str(column), label) for column, label in self.unmerged),
            missing=_spellings(self.missing),
            not_missing=_spellings(self.not_missing),
            encoding=self.encoding and _encoding_called(self.encoding),
            vectors=self.vectors and os.fspath(self.vectors),
            encoder=self.encoder and os.fspath(self.encoder),
        )
        for role in self.roles.values():
            require_choice("role", role, ROLES)
        for kind in self.types.values():
            require_choice("type", kind, TYPES)
        require_choice("outcome", self.outcome or "class", OUTCOMES)
        if self.outcome == "number" and self.bins:
            raise InputError("Bins turn a number into classes. Ask for bins or for a number, not both.")
        if self.decimal not in (None, *DECIMALS.values()):
            require_choice("decimal mark", self.decimal, DECIMALS)
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError(f"The separator must be one character, or one of: {', '.join(SEPARATORS)}.")
        if self.bins is not None and not 2 <= self.bins <= MAX_BINS:
            raise InputError(f"The number of bins must be from 2 to {MAX_BINS}, not {self.bins}.")

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        try:
            return cls(**data)
        except (TypeError, ValueError, AttributeError) as error:
            raise InputError(f"The saved import options are damaged: {error}") from error


def _encoding_called(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError) as error:
        raise InputError(f"Unknown encoding {name!r}. Try one of: {', '.join(ENCODINGS)}.") from error
    return codecs.lookup(name).name


def _spellings(given: Any) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given))
