"""Read numbers as people write them: 1.5, 1,5, 1 234,50, −3, (4), $5, 12 %, 7 kg."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from casesculpt.arrays import Array, Floats, Mask
from casesculpt.files.cells import SLICE, WORD, as_text, distinct, holds_numbers, spread, unpack
from casesculpt.work import checkpoint

# Missing in any column, and missing only among numbers. Both are compared in lower case.
BLANKS = {
    *("", "?", "<null>", "<na>", "null", "nan", "n/a", "\\n"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
NUMERIC_BLANKS = BLANKS | {
    *("na", "n.a.", "n.a", "none", "nil", "missing", "unknown", "nd", "n.d."),
    *("-", "--", "---", "–", "—", ".", "..", "*", "??"),
}

CURRENCY = r"[A-Z]{0,2}[$£¥₠-₿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|Rs\.?|kr\.?"
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+]?)(?P<currency>{CURRENCY}|) ?(?P<late_sign>[-+]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)(?P<exponent>[eE][-+]?\d+)?(?P<minus>-?)"
    rf"(?: ?(?P<mark>%|{CURRENCY})|(?P<unit> ?(?:°[CF]?|[kmcμ]?[gml][23]?|ms|s|min|h|y|yrs?|lbs?)"
    r"| [^\W\d_]{1,7}(?:/[^\W\d_]{1,3})?))?(?(open)\))"
)
# Quotes that keep a spreadsheet from converting a cell, and the dash of a price with no cents.
_WRAPPED = re.compile(r"""=?["']([^"']+)["']?|(.*\d)[.,]-""")
_DIGITS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d*)?"),
}
_INFINITE = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)
_PROBE = 60


def parse_amount(text: str, decimal: str) -> tuple[float, str] | None:
    """The value and its unit, or None if the text is no number with this decimal mark."""
    if text.replace(decimal, "", 1).isdecimal():
        return float(text.replace(",", ".")), ""
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-").replace("’", "'")
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[1] or wrapped[2]
    if _INFINITE.fullmatch(text):
        return (-np.inf if text[0] == "-" else np.inf), ""
    match = _AMOUNT.fullmatch(text)
    if not match or not _DIGITS[decimal].fullmatch(match["digits"]):
        return None
    signs = [sign for sign in match.group("open", "sign", "late_sign", "minus") if sign]
    if len(signs) > 1:
        return None
    digits = re.sub(rf"[^\d{decimal}]", "", match["digits"]).replace(",", ".")
    value = float(digits + (match["exponent"] or ""))
    unit = "".join(filter(None, match.group("currency", "mark", "unit"))).strip()
    return (-value if signs and signs != ["+"] else value), unit


def parse_either(text: str, decimal: str) -> tuple[float, str] | None:
    """With this decimal mark if it fits, so that a stray 1,5 among 2.5 and 3.5 is still read."""
    return parse_amount(text, decimal) or parse_amount(text, "," if decimal == "." else ".")


def written_like(value: float, cell: str, decimal: str) -> str:
    """With the cell's own currency or unit round it, where that reads back as the value."""
    digits = np.format_float_positional(value + 0.0, trim="-").replace(".", decimal)
    dressed = re.sub(r"[-−+]?[.,]?\d(?:[\d.,' ]*\d)?", digits, cell, count=1)
    return dressed if (parse_amount(dressed, decimal) or [None])[0] == value else digits


def is_number(text: str) -> bool:
    return parse_either(text, ".") is not None


def is_blank(text: str) -> bool:
    return text.strip().lower() in NUMERIC_BLANKS


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column read with one decimal mark. `values` is NaN where a cell is blank or `odd` (no number)."""

    values: Floats
    odd: Mask
    blanks: frozenset[str]


def looks_numeric(cells: Array) -> bool:
    """A quick look, to spare text columns a full reading."""
    texts = [text.strip() for text in unpack(spread(cells, _PROBE)) if not is_blank(text)][::2]
    if texts and all(text.isdecimal() and len(text) >= 5 for text in texts):
        # 02134 beside 10001 is a code. Zeros before every number only pad it.
        starts = np.strings.strip(cells.astype("S24"))
        starts = starts[np.strings.isdigit(starts) & (np.strings.str_len(starts) >= 5)].astype("S1")
        return not 0 < (starts == b"0").sum() < len(starts)
    return 2 * sum(map(is_number, texts)) >= len(texts)


def marks_fitting(cells: Array) -> str:
    """The decimal marks that suit the column: "." or ",", both if it could be either, none if it has none."""
    if holds_numbers(cells):
        return "."
    if cells.dtype == object:
        marked = np.array([b"." in cell or b"," in cell for cell in cells], bool)
    else:
        raw = cells.tobytes()
        if b"." not in raw and b"," not in raw:
            return ""
        marked = np.any([np.strings.find(cells, mark) >= 0 for mark in (b".", b",") if mark in raw], axis=0)
    misses = {".": 0, ",": 0}
    texts = [text for text in unpack(spread(cells[marked], 2 * _PROBE)) if text.strip(". ")]
    for text in texts:
        for mark in misses:
            misses[mark] += parse_amount(text, mark) is None
        if abs(misses["."] - misses[","]) >= 3:
            break
    fewest = min(misses.values())
    return "".join(mark for mark in misses if misses[mark] == fewest) if fewest < len(texts) else ""


def read_numbers(cells: Array, decimal: str, missing: Collection[str] = ()) -> Numbers:
    if holds_numbers(cells) and not missing:
        return Numbers(cells, np.zeros(len(cells), bool), frozenset())
    cells = as_text(cells)
    # Short cells repeat, and telling them apart costs far less than parsing each.
    codes, spellings = distinct(cells) if cells.dtype == f"S{WORD}" else (slice(None), cells)
    values = np.full(len(spellings), np.nan)
    for start in range(0, len(spellings), SLICE):
        checkpoint()
        _read_plain(spellings[start : start + SLICE], decimal, values[start : start + SLICE])

    odd, worded = np.zeros((2, len(spellings)), bool)
    blanks: set[str] = set()
    rest = np.flatnonzero(np.isnan(values))
    if len(rest):
        places, unusual = distinct(spellings[rest])
        texts = [text.strip() for text in unpack(unusual)]
        blanks = {text for text in texts if is_blank(text) or text in missing}
        amounts, with_unit = _read_amounts(texts, blanks, decimal)
        values[rest], worded[rest] = amounts[places], with_unit[places]
        odd[rest] = (np.isnan(amounts) & np.array([text not in blanks for text in texts]))[places]
        # A word that most cells do without is no unit of theirs: "18 months" among ages, "1.2 million".
        if 2 * worded[codes].sum() < np.isfinite(values[codes]).sum():
            values[worded], odd[worded] = np.nan, True
    for text in missing:
        if amount := parse_amount(text, decimal):
            values[values == amount[0]] = np.nan
    return Numbers(values[codes], odd[codes], frozenset(blanks))


def _read_plain(cells: Array, decimal: str, values: Floats) -> None:
    """Fill in the cells that NumPy can parse. It rounds exactly, so every format gives the same value."""
    if cells.dtype == object:
        return
    cells = cells.copy()
    letters = cells.view(np.uint8).reshape(len(cells), -1)
    raw = cells.tobytes()
    if b"_" in raw or (decimal == "," and b"." in raw):  # Python would take 1_000 and 1.000 its own way.
        return
    if decimal == ",":
        letters[letters == ord(",")] = ord(".")
    plain = np.zeros(len(cells), bool)
    for place in range(4):
        plain |= letters[:, place] - np.uint8(ord("0")) < 10
    plain &= letters[:, 0] != ord("#")
    with suppress(ValueError), np.errstate(over="ignore"):
        values[plain] = cells[plain].astype(np.float64)


def _read_amounts(texts: list[str], blanks: Collection[str], decimal: str) -> tuple[Floats, Mask]:
    """The values, and which of them have a unit other than a currency or a per cent sign."""
    values, units = np.full(len(texts), np.nan), [""] * len(texts)
    for index, text in enumerate(texts):
        if index % 2000 == 0:
            checkpoint()
        if text not in blanks and (amount := parse_either(text, decimal)):
            values[index], units[index] = amount
    if len(set(units) - {""}) > 1:  # 5 kg and 5 g are not the same number.
        values[np.array(units) != ""] = np.nan
    words = {unit for unit in set(units) if not re.fullmatch(f"%|{CURRENCY}|", unit)}
    return values, np.array([unit in words for unit in units])
