"""Read ARFF, and KEEL, which is ARFF with ranges after the types, and with @inputs and @outputs."""

import re
from contextlib import suppress

from casesculpt.errors import InputError
from casesculpt.files.labels import identity
from casesculpt.files.layout import Row, reach
from casesculpt.files.limits import require_shape
from casesculpt.files.table import Table
from casesculpt.files.text import counted
from casesculpt.words import listed

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf"\s*((?:\d+\s+)?(?:{_QUOTED})|[^,]*?)\s*(,|$)")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*")
_BEFORE_SPACED_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=\S)%)*")  # For files that write 50% bare.
_WEIGHT = re.compile(r"(?:,\s*|\s+|(?<=\}))\{\s*[\d.eE+-]+\s*\}$")
_LEVELS = re.compile(rf"\{{((?:{_QUOTED}|[^}}])*)")
_TYPES = {"numeric": "number", "real": "number", "integer": "number", "string": "text", "date": "date"}
_MISSING = ("", "?", "<null>")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def is_arff(lines: list[str]) -> bool:
    """`lines` are the first that are neither blank nor comments."""
    return bool(lines and re.match(r"@(relation|attribute)\s", lines[0], re.IGNORECASE))


def read_arff(name: str, lines: list[str]) -> Table:
    attributes = _Attributes()
    named: dict[str, Row] = {}
    for number, line in counted(lines):
        line = _before(_BEFORE_SPACED_COMMENT, line)
        keyword = re.split(r"[\s%]", line.lower())[0]
        if keyword == "@data":
            break
        if keyword in ("@input", "@inputs", "@output", "@outputs"):
            named[keyword.rstrip("s")] = [_unquote(value) for value in _values(line[len(keyword) :])]
        elif attribute := _ATTRIBUTE.fullmatch(line):
            attributes.declare(_unquote(attribute[1]), attribute[2], f"Line {number} of {name}")
        elif keyword not in ("", "@relation"):
            raise InputError(f"Line {number} of {name} is neither an attribute nor @data: “{line[:60]}”.")
    else:
        raise InputError(f"{name} has no @data line. The file may have been cut short.")
    if not (headers := attributes.names):
        raise InputError(f"{name} declares no attributes.")

    require_shape(name, len(lines) - number - 1, len(headers))
    rows = [
        attributes.row(line, f"Line {place:,} of {name}")
        for place, line in counted(lines, number)
        if not line.startswith("%")
    ]
    roles = {}
    for index, header in enumerate(headers):
        if header in named.get("@output", ()):
            roles[index] = "class"
        elif header not in named.get("@input", headers):
            roles[index] = "ignored"
    notes = ("The rows' weights are not used.",) if attributes.has_weights else ()
    return Table.from_rows(
        name, headers, rows, types=attributes.types, roles=roles, levels=attributes.levels, notes=notes
    )


class _Attributes:
    """The declared columns, which every row must fit."""

    def __init__(self) -> None:
        self.names: Row = []
        self.types: dict[int, str] = {}
        self.levels: dict[int, Row] = {}
        self.has_weights = False
        self._omitted: Row = []  # What a sparse row means by leaving a value out.
        self._allowed: dict[int, set[str]] = {}

    def declare(self, name: str, declaration: str, where: str) -> None:
        index, levels = len(self.names), _LEVELS.match(declaration)
        kind = "category" if levels else _TYPES.get(re.split(r"\W", declaration.lower())[0])
        if kind is None:
            raise InputError(f"{where} declares a type that cannot be read: {declaration[:40]}.")
        self.names.append(name)
        self.types[index] = kind
        if levels:
            spelled = _values(levels[1])
            if len(spelled) == 1:
                spelled = re.findall(rf"{_QUOTED}|\S+", levels[1]) or [""]
            self.levels[index] = [_unquote(value) for value in spelled if value != "?"]
            self._allowed[index] = {*self.levels[index], *_MISSING, levels[1].strip()}
        self._omitted.append(spelled[0] if levels else "0" if kind == "number" else "?")

    def row(self, line: str, where: str) -> Row:
        if "%" in line:
            with suppress(InputError):
                return self._checked(_before(_BEFORE_COMMENT, line), where)
        return self._checked(_before(_BEFORE_SPACED_COMMENT, line), where)

    def _checked(self, line: str, where: str) -> Row:
        if line.endswith("}") and (weight := _WEIGHT.search(line)):
            line, self.has_weights = line[: weight.start()], True
        spelled = _arff_row(line, self._omitted, where)
        row = [_unquote(value) for value in spelled]
        for index, allowed in self._allowed.items():
            if spelled[index] == "?" and "?" in self.levels[index]:
                row[index] = ""  # Only a quoted question mark is the declared value.
            elif row[index] not in allowed:
                key, levels = identity("."), self.levels[index]
                if [key(level) for level in levels].count(key(row[index])) != 1:
                    raise InputError(
                        f"{where} has “{row[index][:40]}” for {self.names[index]}, whose declared values "
                        f"are {listed(levels or ['none'])}. Correct the value, or declare it."
                    )
                allowed.add(row[index])
        return row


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
        return values[: len(omitted)]
    if not line.endswith("}"):
        raise InputError(f"{where} has no closing brace. The file may have been cut short.")
    row = list(omitted)
    for entry in filter(None, _values(line[1:-1])):
        pair = re.fullmatch(r"(\d{1,9})\s+(.+)", entry)
        if not pair or int(pair[1]) >= len(row):
            raise InputError(f"{where} has “{entry[:40]}”, which is not an attribute's number and a value.")
        row[int(pair[1])] = pair[2]
    return row


def around_value(column: int, omitted: str, line: str) -> tuple[str, str, str]:
    """A row's text before one value, the value, and after. A sparse row is made to have the value."""
    body = _before(_BEFORE_SPACED_COMMENT, line).strip()
    body = body[: weight.start()] if (weight := _WEIGHT.search(body)) else body
    start = line.index(body)
    if body.startswith("{"):
        entries = dict(each.split(None, 1) for each in _values(body[1:-1]) if each)
        earlier = "".join(f"{at} {value}," for at, value in entries.items() if int(at) < column)
        later = "".join(f",{at} {value}" for at, value in entries.items() if int(at) > column)
        value = entries.get(str(column), omitted if omitted.isalnum() else repr(omitted))
        return f"{line[:start]}{{{earlier}{column} ", value, f"{later}}}{line[start + len(body) :]}"
    values = _VALUE if len(_values(body)) > 1 else re.compile(rf"({_QUOTED}|\S+)")
    first, end = (start + place for place in list(values.finditer(body))[column].span(1))
    return line[:first], line[first:end], line[end:]


def _before(comment: re.Pattern[str], line: str) -> str:
    kept = comment.match(line) if "%" in line else None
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
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
