"""Turn a file's bytes into blocks of whole UTF-8 lines that end in a line feed."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from math import inf

from casesculpt.errors import InputError
from casesculpt.files.options import ENCODINGS
from casesculpt.work import checkpoint

BLOCK = 1 << 20
LONGEST_LINE = 16 << 20
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_NOT_ASCII, _WORD = re.compile(rb"[\x80-\xff]"), re.compile(rb"[@-\xff]+")
_UTF_8_LETTER = re.compile(rb"\xc3[\x9f\xa1-\xa9\xad\xb1\xb3\xb6\xbc]")
_SAMPLE = 100_000
_GUESSED = [name for name in ENCODINGS if name not in ("utf-16", "cp1257", "mac-roman")]
# A few words are weak evidence, and far more files are in Windows-1252 than in its look-alikes.
_ODDS = {"utf-8": inf, "cp1252": 3.5, "cp1254": 2}
_NO_EVIDENCE = 0.004  # About the confidence that one stray letter gives.
_CHOOSE = "choose another encoding (--encoding NAME)."


class Text:
    """`likely` is the encoding of a file that this one goes with. `encoding` is known once it matters."""

    def __init__(self, name: str, encoding: str | None, likely: str | None = None) -> None:
        self.name, self.encoding = name, encoding
        self.notes: tuple[str, ...] = ()
        self._odds = _ODDS | ({likely: 1e9} if likely and likely != "utf-8" else {})

    def blocks(self, raw: Iterator[bytes]) -> Iterator[bytes]:
        first = next(raw, b"")
        if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            self.encoding = self.encoding or "utf-16"
        elif self.encoding == "utf-16":
            self.encoding = "utf-16-le"
        raw, is_known = chain([first], raw), self.encoding is not None
        try:
            if self.encoding:  # Not every encoding's lines can be cut as bytes.
                raw = (text.encode() for text in codecs.iterdecode(raw, self.encoding))
            for lines in _whole_lines(self.name, raw):
                start = lines[:4096]
                if len(_CONTROL.findall(start)) > max(1, len(start) / 50):
                    raise InputError(
                        f"{self.name} is not a table: it is a binary file. If it is text, {_CHOOSE}"
                    )
                yield _tidy(lines if is_known or lines.isascii() else self._decoded(lines).encode())
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not valid {self._title} text throughout. If it is not damaged or cut short, "
                + _CHOOSE
            ) from error

    @property
    def _title(self) -> str:
        return ENCODINGS.get(str(self.encoding), str(self.encoding))

    def _decoded(self, lines: bytes) -> str:
        if self.encoding is None:
            import chardet

            start = lines.rfind(b"\n", 0, next(_NOT_ASCII.finditer(lines)).start()) + 1
            sample = lines[start : lines.find(b"\n", start + _SAMPLE) + 1 or None]
            # Digits and repeats, which most of a table is, would drown the evidence.
            words = b"\n".join(dict.fromkeys(_WORD.findall(sample))) + b"\n"
            guesses = chardet.detect_all(
                words, ignore_threshold=True, include_encodings={*_GUESSED, *self._odds}, compat_names=False
            )
            odds = {
                codecs.lookup(guess["encoding"] or "cp1252").name.removesuffix("-sig"): guess["confidence"]
                for guess in guesses
            }
            self.encoding = max(odds, key=lambda name: (odds[name] + _NO_EVIDENCE) * self._odds.get(name, 1))
            if self.encoding != "utf-8":
                found = re.findall(r"[^\s,;|\"]*[^\0-\x7f][^\s,;|\"]*", sample.decode(self.encoding))
                word = max(found[:50], key=lambda word: len(word.encode()) - len(word), default="")[:30]
                note = f"The text is read as {self._title}, as in “{word}”. If that is garbled, {_CHOOSE}"
                self.notes = (note,)
        if self.encoding == "cp1252" and _UTF_8_LETTER.search(lines):
            raise UnicodeError("Files of two encodings were joined.")
        return lines.decode(self.encoding)


def _whole_lines(name: str, raw: Iterator[bytes]) -> Iterator[bytes]:
    held = next(raw, b"")
    for block in raw:
        # A final carriage return may be half of a pair.
        end = max(held.rfind(b"\n"), held.rfind(b"\r", 0, -1)) + 1
        if end:
            yield held[:end]
        held = held[end:] + block
        if len(held) > LONGEST_LINE:
            raise InputError(f"{name} has a line longer than the limit of {LONGEST_LINE >> 20} MB for a row.")
    if held:
        yield held


def _tidy(lines: bytes) -> bytes:
    if b"\r" in lines:
        lines = lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = lines.replace(codecs.BOM_UTF8, b"").replace(b"\0", b"").removesuffix(b"\x1a")
    return lines if lines.endswith(b"\n") else lines + b"\n"


def counted(lines: list[str], start: int = 0) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, trimmed, with their numbers from 1."""
    for index in range(start, len(lines)):
        if index % 500 == 0:
            checkpoint("Reading the file", index / len(lines))
        if line := lines[index].strip():
            yield index + 1, line
