"""Keep text from being run as a formula when a spreadsheet opens delimited text."""

import re

_RISKY = re.compile(r"'*\s*[=+@-]")
_HARMLESS = re.compile(r"\s*(?:[-+][$€£]?[\d., ]*(?:\d[eE][-+]?\d+)?[%$€£]?|-+|\++|=)\s*")
GUARDED = re.compile(rb"'\s*[=+@-]")


def guard(text: str) -> str:
    """An apostrophe before what could be a formula. Plain numbers and bare signs need none."""
    return "'" + text if _RISKY.match(text) and not _HARMLESS.fullmatch(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and guard(text[1:]) == text else text
