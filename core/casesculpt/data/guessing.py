"""Tell identifiers, dates and free text from features, and guess which column is the class."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from casesculpt.data.contents import MOST_CODES, Contents
from casesculpt.files.limits import MAX_CLASSES
from casesculpt.files.options import MEDIA, PLAIN_TYPES
from casesculpt.files.table import PANDAS_INDEX, Table

_ID_WORDS = {"id", "uuid", "guid", "identifier", "rowid", "rownames", "unnamed", "uid"}
_ID_WORDS |= {"mrn", "accession", "ssn"}
# Alone, the first kind names whom a row is about. The second may as well be a count.
_STUDIED = {"patient", "subject", "subj", "participant", "respondent", "proband", "usubjid", "subjid"}
_STUDIED |= {"donor", "speaker", "mouse", "rat", "animal"}
_SUBJECTS = {*_STUDIED, "person", "customer", "user", "student", "client", "employee", "household"}
_REMARKS = {"notes", "comment", "comments", "remark", "remarks"}
_SERIAL_WORDS = {"code", "number", "no", "nr", "num", "key", "serial", "ref", "#"}
_SERIAL_WORDS |= {"barcode", "invoice", "receipt", "ticket", "sku", "isbn", "pid", "sid", "matricule", "tag"}
_SERIAL_NAMES = {"index", "idx", "row", "case", "obs", "sample", "record", "instance", *_SUBJECTS}
_SERIAL_NAMES |= {"specimen", "encounter", "admission", "order", "account", "chart", "reference", "roll"}
_COUNTER_NAMES = {"n", "i", "nummer", "numero", "numéro", "item", "entry", "observation", "seq"}
_CLASS_WORDS = {"class", "classes", "label", "labels", "target", "classification"}
_CLASS_WORDS |= {"classe", "klasse", "clase"}
_CLASS_NAMES = (
    *("species", "diagnosis", "outcome", "y", "survived", "churn", "variety"),
    *("quality", "result", "response", "decision"),
)
_NUMBER_NAMES = {"y", "outcome", "response", "price", "cost", "charges", "strength", "quality", "rating"}
_LESSER_CLASS_NAMES = ("category", "type", "kind", "cluster")
_QUANTITIES = {"year", "age", "month", "week", "day", "hour", "time", "duration", "count", "price", "size"}
_QUANTITIES |= {"dose", "depth", "height", "length", "weight", "distance", "temperature"}

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|[a-z]{3,4}|[-+]\d\d(?::?\d\d)?)?"
_DATE = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){{1,2}}"
    rf"|(?:19|20)\d\d-[01]\d|[01]?\d/(?:19|20)\d\d|\d\d?-{_MONTH}|{_MONTH}-\d\d"
    rf"|\d\d?\.? [^\W\d]{{3,9}}\.? (?:19|20)\d\d"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[- ]{_MONTH},?[- ]\d{{2,4}}|{_MONTH}[- ](?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}})"
    rf"(?:(?:t|,? ){_TIME})?|{_TIME}",
    re.IGNORECASE,
)

_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]")  # Thai, Lao, Japanese and Chinese.
REASONS = {
    "identifier": "it identifies rows",
    "text": "it is free text",
    "picture": "its pictures only show the rows",
    "date": "it holds dates or times",
    "constant": "it has only one value",
    "empty": "it is empty",
}


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def kind_of(column: Contents, table: Table) -> str:
    """One of `PLAIN_TYPES`, or the key in `REASONS` of why the column is no feature."""
    if not column.filled:
        return "empty"
    if column.declared == "date":
        return "date"
    words = words_of(column.name if table.has_header else "")
    unnamed = (column.index == 0 and not table.headers[0].strip()) or column.name.startswith(PANDAS_INDEX)
    if column.is_tick_box and words[-1] not in _REMARKS and not _DATE.fullmatch(column.labels.labels[-1]):
        return "tick"
    if column.numbers:
        if _is_stamp(column, words):
            return "date"
        if column.whole and _is_serial(column, words, unnamed, table):
            return "identifier"
    elif kind := _unusable_text(column, words, unnamed):
        return kind
    constant = column.present.min() == column.present.max() if column.numbers else column.variety == 1
    # In a part of a stream, later rows may well differ.
    if constant and not table.partial and len(table) > 1:
        return "constant"
    return "number" if column.numbers else "category"


def is_named_as_subject(column: Contents) -> bool:
    """Such as "patient" or "Customer no", but not "patient age" or "num employee"."""
    first, *rest = words_of(column.name)
    return first in _SUBJECTS and set(rest) <= {*_ID_WORDS, *_SERIAL_WORDS} if rest else first in _STUDIED


def is_named_as_quantity(column: Contents) -> bool:
    return bool(_QUANTITIES & set(words_of(column.name)))


def is_named_as_remark(column: Contents) -> bool:
    return words_of(column.name)[-1] in _REMARKS


def is_named_as_identifier(column: Contents) -> bool:
    return bool({*_ID_WORDS, *_SERIAL_WORDS, "name"} & set(words_of(column.name)))


def _named_as_identifier(column: Contents, words: list[str]) -> bool:
    joined = len(words) == 1 and words[0].removesuffix("id") in _SERIAL_NAMES - {words[0]}
    if not (joined or words[0] in _ID_WORDS or words[-1] in _ID_WORDS):
        return False
    # A few values that keep recurring (store_id, class_id) are a category.
    most_categories = 1 if _SUBJECTS & set(words) else 4 if _SERIAL_NAMES & set(words) else 20
    return len(words) == 1 or column.variety > min(most_categories, column.filled / 2)


def _is_stamp(column: Contents, words: list[str]) -> bool:
    """Dates as numbers: spreadsheet days, 20240131, or seconds since 1970."""
    values = column.present
    if column.whole and 19_000_000 < values.min() < values.max() < 21_000_000:
        months, days = np.divmod(values % 10_000, 100)
        if ((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all():
            return True
    return bool({"date", "timestamp", "datetime"} & set(words) and values.min() > 10_000)


def _is_serial(column: Contents, words: list[str], unnamed: bool, table: Table) -> bool:
    values = column.present
    if _named_as_identifier(column, words):
        return True
    if values.min() < 0 or len(values) < 3:
        return False
    hinted = unnamed or words[-1] in _SERIAL_WORDS or (len(words) == 1 and words[0] in _SERIAL_NAMES)
    if not hinted and column.index > 0:
        return False
    unique = column.variety >= 0.9 * len(values)
    counts_rows = column.variety == len(values) == np.ptp(values) + 1
    if hinted:
        return unique and (unnamed or counts_rows or len(values) >= 30 or values.min() >= 1000)
    if counts_rows and values[0] <= 1 and (np.diff(values) == 1).all():
        if {"x", "t", "feature", *_QUANTITIES} & set(words):
            return False
        return len(values) >= (10 if not table.has_header or words[0] in _COUNTER_NAMES else 100)
    # With no header to go by, only long numbers that are neither repeated nor rounded.
    long_codes = np.median(values) >= 500_000 and (values % 10 > 0).mean() > 0.6
    return not table.has_header and unique and bool(long_codes)


def _unusable_text(column: Contents, words: list[str], unnamed: bool) -> str | None:
    if column.declared == "category" and column.variety < column.filled:
        return None
    some = [text.strip() for text in islice(column.texts, 50)]
    if sum(bool(_DATE.fullmatch(text)) for text in some) >= 0.8 * len(some):
        return "date"
    share = column.variety / column.filled
    length = np.mean([len(text.split()) + len(_UNSPACED.findall(text)) / 2 for text in some])
    if words[-1] in _REMARKS or (length > 5 and share > 0.3 and column.variety > 4):
        return "text"
    named = unnamed or words[-1] in {"name", *_SERIAL_WORDS, *_SUBJECTS}
    if _named_as_identifier(column, words) or (named and share > 0.7):
        return "identifier"
    if (share >= 0.9 and column.filled >= 8) or (share > 0.5 and column.variety > 50):
        return "text" if length > 4 else "identifier"
    return None


def is_continuous(column: Contents) -> bool:
    """Whether these numbers are measurements, not class codes."""
    if not column.numbers:
        return False
    variety, filled = column.variety, column.filled
    if column.whole:
        return variety > max(10, filled / 2) or variety > max(30, filled / 20)
    return variety > MOST_CODES or variety > max(3, filled / 2)


def guess_class(columns: Sequence[Contents], kinds: Sequence[str], table: Table) -> int | None:
    """By name, else the last column, the first, or the only one with text. `columns` are the candidates."""
    named = [(words_of(column.name), column) for column in reversed(columns)] if table.has_header else []
    for words, column in named:
        if len(words) == 1 and words[0] in _CLASS_WORDS and kinds[column.index] not in ("identifier", *MEDIA):
            return column.index if column.filled else None

    def fits(column: Contents) -> bool:
        if kinds[column.index] not in PLAIN_TYPES or (column.numbers and not column.whole):
            return False
        if column.levels or (has_only_media and column.variety <= column.filled / 3):
            return column.variety <= MAX_CLASSES
        return column.variety <= min(30, max(2, column.filled * (0.34 if column.numbers else 0.6)))

    usable = [column for column in columns if kinds[column.index] in ("number", "category", "constant")]
    ticks = [column for column in columns if kinds[column.index] == "tick"]
    # Beside texts, pictures or vectors, a lone column is the class, and may have many.
    has_only_media = len(usable) == 1 and any(kind in MEDIA for kind in kinds)
    if not usable or (len(usable) + len(ticks) < 2 and not has_only_media):
        return None
    first, last = usable[0], usable[-1]
    by_name = [column for name in _CLASS_NAMES for words, column in named if words == [name]]
    by_word = [column for words, column in named if {words[0], words[-1]} & _CLASS_WORDS]
    by_place = [] if is_named_as_quantity(last) else [last]
    if ticks and ticks[-1].index > last.index and kinds[ticks[-1].index - 1] != "tick":  # Not one of a list.
        by_place.insert(0, ticks[-1])
    texts = [column for column in usable if not column.numbers]
    if texts == [first] and last.variety > 10:  # Letters, then small whole numbers.
        by_place.insert(0, first)
    lesser = [column for words, column in named if len(words) == 1 and words[0] in _LESSER_CLASS_NAMES]
    if first in lesser and last not in lesser and last.variety > 2:  # A last yes or no is the likelier class.
        by_place.insert(0, first)
    by_place += lesser
    if (first.index == 0 or not table.has_header) and not is_named_as_quantity(first):
        by_place.append(first)
    if len(texts) == 1:
        by_place += texts
    guess = next(filter(fits, [*by_name, *by_word, *by_place]), None)
    if guess is None and kinds[last.index] == "constant" and not last.numbers:
        guess = last  # So that the message is about having only one class.
    return None if guess is None else guess.index


def guess_number(columns: Sequence[Contents], kinds: Sequence[str], table: Table) -> int | None:
    """The number to predict: by name, or else the last column of numbers."""
    numbers = [column for column in reversed(columns) if kinds[column.index] == "number"]
    named = [
        column
        for names in (_CLASS_WORDS, _NUMBER_NAMES)
        for column in (numbers if table.has_header else ())
        if words_of(column.name)[-1] in names
    ]
    return next((column.index for column in (*named, *numbers)), None)
