"""Read a column as categories: which cells are missing, and which spellings are the same label."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from casesculpt.arrays import Array, Ints
from casesculpt.files.amounts import BLANKS, NUMERIC_BLANKS, parse_amount
from casesculpt.files.cells import distinct, unpack
from casesculpt.work import checkpoint

_ANSWERS = {"YES", "NO", "OK", "TRUE", "FALSE", "MALE", "LOW"}
_ANSWERS |= {"HIGH", "POS", "NEG", "ON", "OFF", "GOOD", "BAD"}
UNTICKED = "(blank)"
TICKS = {"x", "1", "y", "yes", "true", "on", "checked", "✓", "✔", "☑", "*"}
CROSSES = {"0", "n", "no", "false", "off", "unchecked", "☐", "-"}
_REGIONS = {"europe", "asia", "africa", "oceania"}


@dataclass(frozen=True)
class Merge:
    """`spellings` were all read as `label`. To undo it, put `(column, label)` in `ImportOptions.unmerged`."""

    column: str
    label: str
    spellings: tuple[str, ...]

    def __str__(self) -> str:
        others = ", ".join(f"“{spelling}”" for spelling in self.spellings if spelling != self.label)
        return f"In {self.column}, {others} and “{self.label}” count as one."


@dataclass(frozen=True, eq=False)
class Spellings:
    """A column's distinct texts, how often each occurs, and which of them each row has."""

    texts: list[str]
    counts: Ints
    codes: Ints

    @classmethod
    def of(cls, cells: Array) -> "Spellings":
        codes, spellings = distinct(cells)
        return cls(unpack(spellings), np.bincount(codes, minlength=len(spellings)), codes)


@dataclass(frozen=True, eq=False)
class Labels:
    """Sorted labels and each row's code, −1 if missing. `of_text` gives the code of each spelling."""

    labels: list[str]
    codes: Ints
    merges: list[Merge]
    of_text: dict[str, int]
    # Labels that are all numbers are compared by value.
    by_value: bool = False


def blanks_among(spellings: Spellings, na_is_missing_elsewhere: bool) -> set[str]:
    """The trimmed spellings that mean "missing" in a text column. `None` never does; `NA` may."""
    short = {text for text in map(str.strip, spellings.texts) if len(text) < 8}
    blanks = {text for text in short if text.lower() in BLANKS} - {"Nan", "Null"}
    if "NA" in short:
        others = {text.strip() for text in spellings.texts} - blanks - {"NA"}
        code = "[A-Z]{2}" if na_is_missing_elsewhere else "[A-Z]{2,5}"
        codes = [text for text in others - _ANSWERS if re.fullmatch(code, text)]
        among_its_kind = 2 * len(codes) >= len(others) > 0 or any(text.lower() in _REGIONS for text in others)
        is_na = [text.strip() == "NA" for text in spellings.texts]
        share = spellings.counts[is_na].sum() / len(spellings.codes)
        # Unless the numbers use NA too, it is a label if gaps are marked otherwise, or if it is common.
        like_a_label = bool(others) and not na_is_missing_elsewhere and (bool(blanks) or share >= 0.25)
        if not among_its_kind and not like_a_label:
            blanks.add("NA")
    return blanks


def numeric_blanks_among(texts: Sequence[str]) -> set[str]:
    """The same for number-like labels, where `None` beside 1 and 2 is a label in its own right."""
    return {text.strip() for text in texts if text.strip().lower() in NUMERIC_BLANKS - {"none", "unknown"}}


def identity(decimal: str | None) -> Callable[[str], str]:
    """What two spellings of one label have in common."""

    def key(text: str) -> str:
        if decimal and (amount := parse_amount(text, decimal)):
            # Beyond 2**53 neighbouring whole numbers share a float, so long codes stay as text.
            return f"{amount[0] + 0.0!r}{amount[1]}" if abs(amount[0]) < 2**53 else text.strip()
        text = unicodedata.normalize("NFC", " ".join(text.replace("\u200b", "").split()))
        # A full stop may end the lines of one file only, as in some pairs of training and test files.
        text = text.removesuffix(".") or text
        is_word = sum(map(str.isalpha, text)) >= 3 or text.lower() == "no"
        return unicodedata.normalize("NFKC", text).casefold() if is_word else text

    return key


def read_labels(
    column: str, spellings: Spellings, blanks: Collection[str], decimal: str, unmerged: Collection[str]
) -> Labels:
    texts = spellings.texts
    present = [index for index, text in enumerate(texts) if text.strip() not in blanks]
    numeric = bool(present) and all(parse_amount(texts[index], decimal) for index in present)
    key = identity(decimal if numeric else None)
    families: dict[str, list[int]] = defaultdict(list)
    for done, index in enumerate(present):
        if done % 5000 == 0:
            checkpoint()
        families[key(texts[index])].append(index)

    apart = {key(label) for label in unmerged}
    members: dict[str, list[int]] = {}
    merges = []
    for shared, family in families.items():
        if len(family) == 1:
            members[texts[family[0]].strip()] = family
        elif shared in apart:
            members.update({texts[index]: [index] for index in family})
        else:
            _, label = min((-spellings.counts[index], texts[index].strip()) for index in family)
            members[label] = family
            merges.append(Merge(column, label, tuple(sorted(texts[index] for index in family))))

    labels = sorted(members, key=(lambda label: (parse_amount(label, decimal), label)) if numeric else None)
    of_text = {texts[index]: code for code, label in enumerate(labels) for index in members[label]}
    codes = np.array([of_text.get(text, -1) for text in texts], np.int64)[spellings.codes]
    merges.sort(key=lambda merge: merge.label)
    return Labels(labels, codes, merges, of_text, numeric)


def read_ticks(spellings: Spellings, blanks: Collection[str]) -> Labels:
    """An empty cell means no, and any mark yes."""
    marks = Counter[str]()
    for text, count in zip(spellings.texts, spellings.counts.tolist(), strict=True):
        if text.strip() not in blanks:
            marks[text.strip()] += count
    # Another file may mark the same box in another way, or say no in words.
    meanings = dict.fromkeys(CROSSES, 0) | dict.fromkeys(TICKS, 1)
    meanings |= {mark.lower(): 1 for mark in marks if len(marks) == 1 or mark.lower() not in CROSSES}
    of_text = {each: code for word, code in meanings.items() for each in (word, word.upper(), word.title())}
    of_text |= {mark: meanings[mark.lower()] for mark in marks} | {"": 0}
    codes = np.array([of_text.get(text.strip(), -1) for text in spellings.texts], np.int64)[spellings.codes]
    tick = next((mark for mark, _ in marks.most_common() if of_text[mark]), "x")
    return Labels([UNTICKED, tick], codes, [], of_text)
