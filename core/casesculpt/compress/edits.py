"""What a user may do to a run by hand."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from casesculpt.errors import require_choice

ACTIONS = ("delete", "restore", "pin", "unpin", "relabel")


@dataclass(frozen=True, init=False)
class Edit:
    """A change to a run, made by hand.

    A class belongs to the data, so a relabelling holds for the whole run, whatever its step.
    A restored case is pinned too, or it would go again at once.

    Parameters:
        action: "delete", "restore", "pin", "unpin" or "relabel".
        rows: Row ids, listed or as a mask.
        step, label: The step at which it is made, and for "relabel" the new class.
    Example:
        >>> from casesculpt import Edit, Settings, load, run
        >>> 7 in run(load("iris"), Settings(test_share=0), [Edit("pin", [7])]).kept()
        True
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


def corrections_in(edits: Iterable[Edit]) -> dict[int, str]:
    """The class that each relabelled row ends with."""
    return {row: str(edit.label) for edit in edits if edit.action == "relabel" for row in edit.rows}


def relabellings(corrections: Mapping[int, str]) -> tuple[Edit, ...]:
    return tuple(
        Edit("relabel", [row for row, its in corrections.items() if its == label], 0, label)
        for label in dict.fromkeys(corrections.values())
    )
