"""What a user may do to a run by hand."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from casesculpt.errors import require_choice

ACTIONS = ("delete", "restore", "pin", "unpin", "relabel")


@dataclass(frozen=True, init=False)
class Edit:
    """An action on some rows, made at a step. `label` is the new class, for "relabel".

    A restored case is pinned too, or it would go again at once.
    """

    action: str
    rows: tuple[int, ...]
    step: int
    label: Any

    def __init__(self, action: str, rows: Iterable[int], step: int = 0, label: Any = None) -> None:
        require_choice("edit", action, ACTIONS)
        vars(self).update(action=action, rows=tuple(int(row) for row in rows), step=int(step), label=label)
