"""Small pieces of wording that every layer shares."""

import math
from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def brief(text: object, most: int = 24) -> str:
    """A name short enough to leave room for the sentence round it."""
    text = str(text)
    ending = "…”" if text.startswith("“") and text.endswith("”") else "…"
    return text if len(text) <= most else text[: most - len(ending)] + ending


def listed(names: Sequence[str], most: int = 10) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def number(value: float) -> str:
    """Three significant digits with a sign, and a real minus."""
    if abs(value) < 1e-12:
        return "0"
    return (f"{value:+,.0f}" if abs(value) >= 100 else f"{value:+.3g}").replace("-", "−").replace("e−0", "e−")


NEXT_TO_NOTHING = 0.005
"""Less than this many predictions reads as zero."""


def signed(predictions: float) -> str:
    """A competence or an influence, to two or three digits."""
    size = abs(predictions)
    if size < NEXT_TO_NOTHING:
        return "0" if size < 1e-9 else "≈ 0"
    return f"{predictions:+,.{2 if size < 0.995 else 1 if size < 99.95 else 0}f}".replace("-", "−")


def percent(share: float) -> str:
    """Never 0% for some, nor 100% for not quite all."""
    if 0 < share < 0.0095 or 0.9905 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def chance(share: float) -> str:
    """An estimate, which is never certain. "" for NaN."""
    if share != share:
        return ""
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def out_of(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({percent(part / max(whole, 1))})"


def figure(value: float) -> str:
    """Three significant digits, with no exponent where a person would write none."""
    text = f"{value:{',' if abs(value) >= 1e4 else ''}.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"
    return text.replace("e-0", "e-").replace("-", "−") if abs(value) > 1e-300 else "0"


def amount(value: float) -> str:
    """Two significant digits of a gain or a threshold."""
    return f"{value:.2g}".replace("e-0", "e-").replace("-", "−")


def round_up(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= value * (1 - 1e-9))


def shifts(*values: float) -> list[str]:
    """With their signs, to the second digit of the largest. One that would read as zero keeps a digit."""
    decimals = 1 - math.floor(math.log10(max(map(abs, values)) or 1))
    rounded = (round(value, decimals) or float(f"{value:.1g}") for value in values)
    return [("+" if each > 0 else "") + figure(each) for each in rounded]
