"""The errors whose message is meant for the user, as it stands."""

from collections.abc import Collection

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
