"""A workbook's or a Parquet file's cells have types. They are kept as text, with a letter for the type."""

import re
from datetime import date, datetime, time, timedelta

TEXT, NUMBER, BOOLEAN, DATE, TIME, DURATION = b"s", b"n", b"b", b"d", b"t", b"u"
LETTERS = {
    str: TEXT, float: NUMBER, int: NUMBER, bool: BOOLEAN,
    date: DATE, datetime: DATE, time: TIME, timedelta: DURATION,
}  # fmt: skip
_DURATION = re.compile(r"(?:(-?\d+) days?, )?(\d+):(\d+):([\d.]+)")


def spell(value: object) -> str:
    """A cell's value as a spreadsheet shows it when it has no format."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value).replace("\0", "")


def value_of(text: str, letter: bytes) -> object:
    """What `spell` was given, or the text if a sheet cannot hold that."""
    try:
        if letter == NUMBER and not (text.lstrip("-").isdecimal() and abs(int(text)) > 2**53):
            return float(text)
        if letter == DATE and (moment := datetime.fromisoformat(text)).year >= 1900 and not moment.tzinfo:
            return moment.date() if moment.time() == time() else moment
        if letter == TIME:
            return time.fromisoformat(text)
        if letter == DURATION and (parts := _DURATION.fullmatch(text)):
            days, hours, minutes, seconds = map(float, parts.groups("0"))
            return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    except (ValueError, OverflowError):
        return text
    return text == "TRUE" if letter == BOOLEAN else text
