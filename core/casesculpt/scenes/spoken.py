"""Sentences for a screen reader. Light to import."""

from collections.abc import Sequence

_MOST_READ_OUT = 20


def sentences(*parts: str) -> str:
    """Empty parts are left out. Names keep their case, so each part brings its own capital."""
    return " ".join(part if part.endswith((".", "!", "?", "…")) else f"{part}." for part in parts if part)


def read_out(items: Sequence[str]) -> str:
    """A list as one sentence, cut short where nobody would sit through it."""
    rest = len(items) - _MOST_READ_OUT
    return sentences("; ".join([*items[:_MOST_READ_OUT], f"and {rest:,} more"] if rest > 0 else items))
