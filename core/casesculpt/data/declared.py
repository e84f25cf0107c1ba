"""Formats that declare their columns: ARFF, KEEL, Orange's .tab and LIBSVM."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from casesculpt.data.dialects import Dialect, OpenQuote
from casesculpt.data.layout import Row, is_filler, reach
from casesculpt.data.limits import require_shape
from casesculpt.data.table import Table, numbered
from casesculpt.errors import InputError
from casesculpt.work import checkpoint

Reader = Callable[[str, list[str]], Table]

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf"\s*((?:\d+\s+)?(?:{_QUOTED})|[^,]*?)\s*(,|$)")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=\S)%)*")
_WEIGHT = re.compile(r",\s*\{[\d.eE+-]+\}$")
_ARFF_TYPES = {"numeric": "number", "real": "number", "integer": "number", "string": "text", "date": "date"}
_ORANGE_TYPES = {
    **dict.fromkeys(["c", "continuous", "numeric", "n"], "number"),
    **dict.fromkeys(["d", "discrete", "categorical"], "category"),
    **dict.fromkeys(["s", "string", "text"], "text"),
    **dict.fromkeys(["t", "time"], "date"),
}
_ORANGE_FLAGS = {"class": "class", "c": "class", "meta": "name", "m": "name"}
_ORANGE_FLAGS |= dict.fromkeys(["ignore", "i", "weight", "w"], "ignored")
_ORANGE_PREFIX = re.compile(r"([cmi]?)([CDST]?)#(.+)")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LIBSVM_PAIR = re.compile(rf"(\d{{1,12}}):({_NUMBER}|[-+]?(?i:nan|inf))")


def declared_reader(head: bytes) -> Reader | None:
    """The reader for the format that the text starts in, whatever the file is called."""
    lines = head[:200_000].decode(errors="ignore").split("\n")
    telling = [line.strip() for line in lines if line.strip() and line.lstrip()[0] not in "%#"][:20]
    if telling and re.match(r"@(relation|attribute)\s", telling[0], re.IGNORECASE):
        return read_arff
    if _has_orange_rows(lines) or _has_orange_prefixes(lines[0]):
        return read_orange
    entries = [_libsvm_words(line) for line in telling[:5]]
    pairs = [word for words in entries for word in words[1:6]]
    if pairs and all(map(_LIBSVM_PAIR.fullmatch, pairs[:5])) and re.fullmatch(r"[-+\w.]+", entries[0][0]):
        clock_times = all(len(words) == 2 and re.fullmatch(r"\d\d:\d\d", words[1]) for words in entries)
        return None if clock_times else read_libsvm
    return None


def _counted(lines: list[str], start: int = 0) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, trimmed, with their numbers from 1."""
    for index in range(start, len(lines)):
        if index % 500 == 0:
            checkpoint("Reading the file", index / len(lines))
        if line := lines[index].strip():
            yield index + 1, line


def read_arff(name: str, lines: list[str]) -> Table:
    """KEEL is ARFF with ranges after the types, and with @inputs and @outputs."""
    headers: Row = []
    types: dict[int, str] = {}
    omitted: Row = []  # What a sparse row means by leaving a value out.
    listed: dict[str, Row] = {}
    for number, line in _counted(lines):
        line = _without_comment(line)
        keyword = (line.lower().split() or [""])[0]
        if keyword == "@data":
            break
        if keyword in ("@input", "@inputs", "@output", "@outputs"):
            listed[keyword.rstrip("s")] = [_unquote(value) for value in _values(line[len(keyword) :])]
        elif attribute := _ATTRIBUTE.fullmatch(line):
            kind = (
                "category"
                if attribute[2][0] == "{"
                else _ARFF_TYPES.get(re.split(r"\W", attribute[2].lower())[0])
            )
            if kind is None:
                raise InputError(
                    f"Line {number} of {name} declares a type that cannot be read: {attribute[2][:40]}."
                )
            types[len(headers)] = kind
            headers.append(_unquote(attribute[1]))
            first = _unquote(_values(attribute[2].strip("{}"))[0])
            omitted.append({"category": first, "number": "0"}.get(kind, "?"))
        elif keyword not in ("", "@relation"):
            raise InputError(f"Line {number} of {name} is neither an attribute nor @data: “{line[:60]}”.")
    else:
        raise InputError(f"{name} has no @data line. The file may have been cut short.")
    if not headers:
        raise InputError(f"{name} declares no attributes.")

    rows = []
    require_shape(name, len(lines) - number - 1, len(headers))
    for place, line in _counted(lines, number):
        if line := _WEIGHT.sub("", _without_comment(line)):
            rows.append(_arff_row(line, omitted, f"Line {place:,} of {name}"))
    roles = {}
    for index, header in enumerate(headers):
        if header in listed.get("@output", ()):
            roles[index] = "class"
        elif header not in listed.get("@input", headers):
            roles[index] = "ignored"
    return Table.from_rows(name, headers, rows, types=types, roles=roles)


def _arff_row(line: str, omitted: Row, where: str) -> Row:
    if not line.startswith("{"):
        values = _values(line)
        if len(values) == 1 < len(omitted):
            values = re.findall(rf"{_QUOTED}|\S+", line)
        if not len(values) >= len(omitted) >= reach(values):
            raise InputError(
                f"{where} has {len(values)} values for {len(omitted)} attributes: “{line[:60]}”."
            )
        if any(value[:1] in ("'", '"') and not re.fullmatch(_QUOTED, value) for value in values):
            raise InputError(f"{where} has a quote that is never closed.")
        return [_unquote(value) for value in values[: len(omitted)]]
    if not line.endswith("}"):
        raise InputError(f"{where} has no closing brace. The file may have been cut short.")
    row = list(omitted)
    for entry in filter(None, _values(line[1:-1])):
        pair = re.fullmatch(r"(\d{1,9})\s+(.+)", entry)
        if not pair or int(pair[1]) >= len(row):
            raise InputError(f"{where} has “{entry[:40]}”, which is not an attribute's number and a value.")
        row[int(pair[1])] = _unquote(pair[2])
    return row


def _without_comment(line: str) -> str:
    kept = _BEFORE_COMMENT.match(line) if "%" in line else None
    return kept[0].strip() if kept else line


def _values(line: str) -> Row:
    if "'" not in line and '"' not in line:
        return [value.strip() for value in line.split(",")]
    values = []
    for match in _VALUE.finditer(line):
        values.append(match[1])
        if not match[2]:
            break
    return values


def _unquote(value: str) -> str:
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    return re.sub(
        r"\\(.)", lambda escape: {"n": "\n", "t": "\t", "r": "\r"}.get(escape[1], escape[1]), value[1:-1]
    )


def _orange_flags(cell: str) -> list[str]:
    return [flag for flag in re.split(r"(?<!\\) ", cell.strip()) if flag and "=" not in flag]


def _has_orange_rows(lines: list[str]) -> bool:
    if len(lines) < 4 or "\t" not in lines[0]:
        return False
    types, flags = ([cell.strip() for cell in line.split("\t")] for line in lines[1:3])
    flagged = [flag for cell in flags for flag in _orange_flags(cell)]
    typed = any(types) and all(not cell or cell in _ORANGE_TYPES or " " in cell for cell in types)
    # A table of single letters is no declaration: some flag is blank or spelled out.
    spelled = not all(len(cell) == 1 for cell in flags) and (
        "class" in flagged or any(map(_ORANGE_TYPES.get, types))
    )
    return typed and spelled and set(flagged) <= set(_ORANGE_FLAGS)


def _has_orange_prefixes(line: str) -> bool:
    prefixes = [_ORANGE_PREFIX.fullmatch(cell) for cell in line.split("\t")]
    return len(prefixes) > 1 and any(prefix and prefix[1] and prefix[2] for prefix in prefixes)


def read_orange(name: str, lines: list[str]) -> Table:
    try:
        found = list(Dialect("\t").split(lines))
    except OpenQuote as quote:
        raise InputError(f"A quote on line {quote.line + 1:,} of {name} is never closed.") from None
    headers = found[0][1][: reach(found[0][1])]
    if _has_orange_rows(lines):
        kinds, flags, start = found[1][1], found[2][1], 3
    else:
        parts = [
            match.groups() if (match := _ORANGE_PREFIX.fullmatch(cell)) else ("", "", cell)
            for cell in headers
        ]
        flags, kinds, headers = (list(part) for part in zip(*parts, strict=True))
        kinds, start = [kind.lower() for kind in kinds], 1
    types = {
        index: _ORANGE_TYPES.get(kind.strip(), "category")
        for index, kind in enumerate(kinds[: len(headers)])
        if kind.strip()
    }
    roles = {
        index: _ORANGE_FLAGS[flag]
        for index, cell in enumerate(flags[: len(headers)])
        for flag in _orange_flags(cell)
    }
    roles |= {
        index: "ignored" for index, role in roles.items() if role == "name" and types.get(index) != "text"
    }
    rows = []
    for number, row in found[start:]:
        if is_filler(row):
            continue
        if not len(row) >= len(headers) >= reach(row):
            raise InputError(
                f"Line {number + 1:,} of {name} has {len(row)} cells for {len(headers)} columns."
            )
        rows.append(row[: len(headers)])
    return Table.from_rows(name, headers, rows, types=types, roles=roles)


def _libsvm_words(line: str) -> list[str]:
    return [word for word in line.partition("#")[0].split() if not word.startswith("qid:")]


def read_libsvm(name: str, lines: list[str]) -> Table:
    """The class is the first column. A feature that a row leaves out is 0."""
    entries: list[tuple[str, dict[int, str]]] = []
    for number, line in _counted(lines):
        if not (words := _libsvm_words(line)):
            continue
        pairs = [_LIBSVM_PAIR.fullmatch(word) for word in words[1:]]
        values = {int(pair[1]): pair[2] for pair in pairs if pair}
        if len(values) < len(pairs) or ":" in words[0]:
            raise InputError(
                f"Line {number:,} of {name} is not a class and distinct index:value pairs: “{line[:60]}”."
            )
        entries.append((words[0], values))
    indices = {index for _, values in entries for index in values}
    features = range(min(1, *indices), max(indices) + 1)
    require_shape(name, len(entries), len(features) + 1)
    rows = []
    for label, values in entries:
        checkpoint()
        rows.append([label, *(values.get(index, "0") for index in features)])
    width = len(features) + 1
    table = Table.from_rows(name, numbered(width), rows, types=dict.fromkeys(range(1, width), "number"))
    return replace(table, has_header=False, roles={0: "class", **dict.fromkeys(range(1, width), "feature")})
