"""The errors whose message is meant for the user, as it stands."""

import sys
from collections.abc import Collection

OUT_OF_MEMORY = "There is not enough memory for this. Try a sample of the rows."


class InputError(ValueError):
    """The data or a setting cannot be used. The message names the cause."""


class TooLarge(InputError):
    """The case base is past a predictor's limit. `limit` training rows would do, and perhaps k-NN too."""

    def __init__(self, message: str, limit: int = 0, knn_would_do: bool = True) -> None:
        super().__init__(message)
        self.limit, self.knn_would_do = limit, knn_would_do

    @property
    def remedies(self) -> dict[str, str | int]:
        """Settings of which any one would get past the limit."""
        return {"predictor": "knn", "sample": self.limit} if self.knn_would_do else {"sample": self.limit}

    @property
    def advice(self) -> str:
        """The remedies, for the command line."""
        return f"Use {', or '.join(f'--{name} {value}' for name, value in self.remedies.items())}."


class NotDownloaded(InputError):
    """A pretrained model is needed, and nobody has agreed to fetch it."""

    def __init__(self, source: str) -> None:
        super().__init__(f"The model {source} is not on this computer. Allow its download (--download).")
        self.source = source


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {what} {value!r}. Choose from: {', '.join(choices)}.")


def cause_of(error: OSError) -> str:
    """Windows refuses a file that another program has open, in words that do not say so."""
    if sys.platform == "win32" and isinstance(error, PermissionError):
        return "it may be open in another program, such as Excel; close it there, or choose another place"
    return str(error.strerror or error)
