"""Read LIBSVM's sparse format."""

import re

from casesculpt.errors import InputError
from casesculpt.files.limits import require_shape
from casesculpt.files.table import Table
from casesculpt.files.text import counted
from casesculpt.work import checkpoint

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PAIR = re.compile(rf"(\d{{1,12}}):({_NUMBER}|[-+]?(?i:nan|inf))")


def is_libsvm(lines: list[str]) -> bool:
    """`lines` are the first that are neither blank nor comments."""
    entries = [_words(line) for line in lines[:5]]
    pairs = [word for words in entries for word in words[1:6]]
    if not (pairs and all(map(_PAIR.fullmatch, pairs[:5])) and re.fullmatch(r"[-+\w.]+", entries[0][0])):
        return False
    are_clock_times = all(len(words) == 2 and re.fullmatch(r"\d\d:\d\d", words[1]) for words in entries)
    return not are_clock_times


def _words(line: str) -> list[str]:
    return [word for word in line.partition("#")[0].split() if not word.startswith("qid:")]


def read_libsvm(name: str, lines: list[str]) -> Table:
    """The class is the first column. A feature that a row leaves out is 0."""
    entries: list[tuple[str, dict[int, str]]] = []
    for number, line in counted(lines):
        if not (words := _words(line)):
            continue
        pairs = [_PAIR.fullmatch(word) for word in words[1:]]
        values = {int(pair[1]): pair[2] for pair in pairs if pair}
        if len(values) < len(pairs) or ":" in words[0]:
            raise InputError(
                f"Line {number:,} of {name} is not a class and distinct index:value pairs: “{line[:60]}”."
            )
        entries.append((words[0], values))
    indices = {index for _, values in entries for index in values}
    features = range(min(1, *indices), max(indices) + 1)
    width = len(features) + 1
    require_shape(name, len(entries), width)
    rows = []
    for label, values in entries:
        checkpoint()
        rows.append([label, *(values.get(index, "0") for index in features)])
    types = dict.fromkeys(range(1, width), "number")
    roles = {0: "class", **dict.fromkeys(range(1, width), "feature")}
    return Table.from_rows(name, None, rows, types=types, roles=roles, first_feature=features[0])
