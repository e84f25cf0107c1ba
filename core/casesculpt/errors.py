"""The errors whose message is meant for the user, as it stands."""

import sys
from collections.abc import Collection, Sequence

OUT_OF_MEMORY = "There is not enough memory for this. Try a sample of the rows."


class InputError(ValueError):
    """The data or a setting cannot be used. The message names the cause."""


class TooLarge(InputError):
    """The case base is past a predictor's limit. `limit` training rows would do."""

    def __init__(self, message: str, limit: int = 0) -> None:
        super().__init__(message)
        self.limit = limit


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {what} {value!r}. Choose from: {', '.join(choices)}.")


def listed(names: Sequence[str], most: int = 10) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def cause_of(error: OSError) -> str:
    """Windows refuses a file that another program has open, in words that do not say so."""
    if sys.platform == "win32" and isinstance(error, PermissionError):
        return "it may be open in another program, such as Excel; close it there, or choose another place"
    return str(error.strerror or error)
