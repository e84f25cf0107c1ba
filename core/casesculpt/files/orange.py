"""Orange's headers: three rows of names, types and flags, or names with prefixes such as cD#."""

import re
from collections.abc import Sequence
from contextlib import suppress

from casesculpt.errors import InputError
from casesculpt.files.dialects import Dialect, OpenQuote
from casesculpt.files.layout import Row, is_filler, reach
from casesculpt.files.table import Table
from casesculpt.words import count

Numbered = tuple[int, Row]
"""A row, after the number of lines before it."""

_TYPES = {
    **dict.fromkeys(["c", "continuous", "numeric", "n"], "number"),
    **dict.fromkeys(["d", "discrete", "categorical"], "category"),
    **dict.fromkeys(["s", "string", "text"], "text"),
    **dict.fromkeys(["t", "time"], "date"),
}
_FLAGS = {"class": "class", "c": "class", "meta": "name", "m": "name"}
_FLAGS |= dict.fromkeys(["ignore", "i", "weight", "w"], "ignored")
_PREFIX = re.compile(r"\s*(?=[^#])(?P<flag>[cmi]?)(?P<kind>[CDST]?)(?P<late_flag>[cmi]?)#(?P<name>\S.*)")
_MOST_LINES_ABOVE = 10
_MISSING = ("~", ".", "NA", "nan")


def orange_dialect(lines: Sequence[str]) -> Dialect | None:
    top = lines[:_MOST_LINES_ABOVE]
    for dialect in map(Dialect, "\t,;"):
        with suppress(OpenQuote):
            if any(dialect.separator in line for line in top) and from_header(list(dialect.split(top))):
                return dialect
    return None


def from_header(found: list[Numbered]) -> list[Numbered]:
    """The rows from Orange's header on, or none if there is no such header under the titles."""
    top, rest = found[:_MOST_LINES_ABOVE], found[_MOST_LINES_ABOVE:]
    # An empty line may be a row of no flags, or a stray one.
    for rows in ([each for each in top if len(each[1]) > 1], top):
        for start in range(len(rows)):
            three = rows[start : start + 3]
            head = [row for _, row in three]
            # Among rows of data, a cell such as "c#4" or a few single letters may occur by chance.
            if start and len(head[0]) == len(top[-1][1]) == reach(rows[start - 1][1]):
                break
            if reach(head[0]) > 1 and (_has_prefixes(head[0]) or _has_three_rows(head)):
                return [*three, *(each for each in top if each[0] > three[-1][0]), *rest]
    return []


def _has_prefixes(names: Row) -> bool:
    prefixes = [match for match in map(_PREFIX.fullmatch, names) if match and not match["name"].isdecimal()]
    # One "C#…" may be an ordinary name, and so may any number such as "S#1".
    return len(prefixes) > 1 or any(match["flag"] or match["late_flag"] for match in prefixes)


def _words(cell: str) -> list[str]:
    return [word.replace("\\ ", " ") for word in re.split(r"(?<!\\) ", cell.strip()) if word]


def _flags(cell: str) -> list[str]:
    return [flag for flag in _words(cell) if "=" not in flag]


def _has_three_rows(rows: Sequence[Row]) -> bool:
    if len(rows) < 3:
        return False
    types, flags = ([cell.strip() for cell in row] for row in rows[1:3])
    flagged = {flag for cell in flags for flag in _flags(cell)}
    are_types = all(not cell or cell in _TYPES or " " in cell for cell in types)
    declares = "class" in flagged or any(map(_TYPES.get, types))
    # A table of single letters is no declaration: some flag is blank or spelled out.
    is_spelled = not (flags and all(len(cell) == 1 for cell in flags))
    return are_types and declares and is_spelled and flagged <= set(_FLAGS)


def read_orange(name: str, lines: list[str]) -> Table:
    dialect = orange_dialect(lines)
    assert dialect is not None
    try:
        return orange_table(name, from_header(list(dialect.split(lines, final=True))), dialect.separator)
    except OpenQuote as quote:
        raise InputError(f"A quote on line {quote.line + 1:,} of {name} is never closed.") from None


def orange_table(name: str, found: list[Numbered], separator: str | None = None) -> Table:
    headers = found[0][1][: reach(found[0][1])]
    if _has_three_rows([row for _, row in found[:3]]):
        kinds, flags, start = found[1][1][: len(headers)], found[2][1][: len(headers)], 3
    else:
        matches = [_PREFIX.fullmatch(cell) for cell in headers]
        kinds = [match["kind"].lower() if match else "" for match in matches]
        flags = [match["flag"] or match["late_flag"] if match else "" for match in matches]
        headers = [match["name"] if match else cell for match, cell in zip(matches, headers, strict=True)]
        start = 1
    types = {index: _TYPES.get(kind.strip(), "category") for index, kind in enumerate(kinds) if kind.strip()}
    levels = {index: _words(kinds[index]) for index in types if kinds[index].strip() not in _TYPES}
    roles = {index: _FLAGS[flag] for index, cell in enumerate(flags) for flag in _flags(cell)}
    for index, role in roles.items():
        if role == "name" and types.get(index, "text") != "text":
            roles[index] = "ignored"
    rows = []
    for number, row in found[start:]:
        if is_filler(row) or row == ["```"]:
            continue
        if not len(row) >= len(headers) >= reach(row):
            raise InputError(
                f"Line {number + 1:,} of {name} has {count(len(row), 'cell')} for {len(headers)} columns."
            )
        rows.append(row[: len(headers)])
    return Table.from_rows(
        name, headers, rows, types=types, roles=roles, levels=levels, blanks=_MISSING, separator=separator
    )
