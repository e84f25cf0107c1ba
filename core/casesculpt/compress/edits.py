"""What a user may do to a run by hand."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from casesculpt.errors import require_choice

ACTIONS = ("delete", "restore", "pin", "unpin", "relabel")


@dataclass(frozen=True, init=False)
class Edit:
    """An action on some rows (listed, or as a mask), made at a step. `label` is the new class, for "relabel".

    A restored case is pinned too, or it would go again at once.
    """

    action: str
    rows: tuple[int, ...]
    step: int
    label: Any

    def __init__(self, action: str, rows: Iterable[int], step: int = 0, label: Any = None) -> None:
        require_choice("edit", action, ACTIONS)
        listed = list(rows)
        if listed and all(type(row).__name__.startswith("bool") for row in listed):
            listed = [place for place, chosen in enumerate(listed) if chosen]
        vars(self).update(action=action, rows=tuple(map(int, listed)), step=int(step), label=label)

    def at_start(self) -> "Edit":
        """The same edit for another run, in which this one's step would mean nothing."""
        return Edit(self.action, self.rows, 0, self.label)
