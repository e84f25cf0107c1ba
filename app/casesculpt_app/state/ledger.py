"""A review's decisions, with their history. They belong to the data, so no setting touches them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QObject, Signal

if TYPE_CHECKING:
    from casesculpt.data.dataset import Decisions

OPEN: Any = object()
"""In the place of a decision: there is none."""


class Entry(NamedTuple):
    """What some rows' decisions were, and what they became."""

    before: "Decisions"
    after: "Decisions"


class Ledger(QObject):
    """`decisions` are as `Dataset.reviewed` takes them, the latest last. Each change makes a new dict."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.decisions: Decisions = {}
        self.saved: Decisions = {}
        self.past: list[Entry] = []
        self.future: list[Entry] = []

    def begin(self, decisions: "Decisions") -> None:
        """For other data, whose arrival is the signal."""
        self.decisions = self.saved = decisions
        self.past, self.future = [], []

    def decide(self, decisions: Mapping[int, str | None]) -> None:
        before = {row: self.decisions.get(row, OPEN) for row in decisions}
        if before != decisions:
            self.past, self.future = [*self.past, Entry(before, dict(decisions))], []
            self._write(decisions)

    def undo(self) -> list[int]:
        """Returns the rows."""
        self.future.append(entry := self.past.pop())
        self._write(entry.before)
        return list(entry.before)

    def redo(self) -> list[int]:
        self.past.append(entry := self.future.pop())
        self._write(entry.after)
        return list(entry.after)

    def _write(self, changes: Mapping[int, str | None]) -> None:
        kept = {row: label for row, label in self.decisions.items() if row not in changes}
        self.decisions = kept | {row: label for row, label in changes.items() if label is not OPEN}
        self.changed.emit()
