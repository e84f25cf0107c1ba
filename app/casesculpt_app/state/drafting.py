"""The lesson that the user is making on their own data."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from casesculpt.teaching.lessons import Lesson, Moment


class Draft(QObject):
    """It lasts as long as the rows that it is about."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.lesson = self.saved = Lesson()

    @property
    def is_unsaved(self) -> bool:
        return self.lesson != self.saved and bool(self.lesson.moments or self.saved.moments)

    def begin(self, lesson: Lesson | None = None) -> None:
        self.lesson = self.saved = lesson or Lesson()
        self.changed.emit()

    def rename(self, title: str) -> None:
        self._become(title=title)

    def insert(self, place: int, moment: Moment) -> None:
        self._splice(place, place, moment)

    def remove(self, place: int) -> None:
        self._splice(place, place + 1)

    def move(self, place: int, to: int) -> None:
        moments = list(self.lesson.moments)
        moments.insert(to, moments.pop(place))
        self._become(moments=tuple(moments))

    def amend(self, place: int, **changes: Any) -> None:
        self._splice(place, place + 1, replace(self.lesson.moments[place], **changes))

    def _splice(self, start: int, stop: int, *new: Moment) -> None:
        self._become(moments=(*self.lesson.moments[:start], *new, *self.lesson.moments[stop:]))

    def _become(self, **changes: Any) -> None:
        self.lesson = replace(self.lesson, **changes)
        self.changed.emit()
