"""Small pieces of wording that every layer shares."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def brief(text: object, most: int = 24) -> str:
    """A name short enough to leave room for the sentence round it."""
    return str(text) if len(str(text)) <= most else str(text)[: most - 1] + "…"


def listed(names: Sequence[str], most: int = 10) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def number(value: float) -> str:
    """Three significant digits with a sign, and a real minus."""
    if abs(value) < 1e-12:
        return "0"
    return (f"{value:+,.0f}" if abs(value) >= 100 else f"{value:+.3g}").replace("-", "−").replace("e−0", "e−")


def amount(value: float) -> str:
    """Two significant digits of a gain or a threshold."""
    return f"{value:.2g}".replace("e-0", "e-").replace("-", "−")
