"""Ending a command from outside, by Ctrl+C or SIGTERM, so that its work is not lost or left running."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def handling(handler: Callable[[int], None], signals: tuple[int, ...] = _SIGNALS) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {each: signal.signal(each, lambda number, _: handler(number)) for each in signals if is_main}
    try:
        yield
    finally:
        for each, its in earlier.items():
            signal.signal(each, its)


def leave_in_order(number: int) -> None:
    """Unlike the signal's own effect, this ends worker processes and removes half-written files."""
    raise SystemExit(128 + number)


class _Woken(Exception):
    pass


class EndlessInput(BufferedIOBase):
    """Standard input that a signal ends, after its last whole line. A second signal ends the program."""

    name = "<stdin>"

    def __init__(self, source: Any) -> None:
        self._source, self._held, self._is_waiting, self._is_over = source, bytearray(), False, False
        self.ended_by = 0

    def end(self, number: int) -> None:
        if self.ended_by:
            leave_in_order(number)
        self.ended_by = number
        if self._is_waiting:
            raise _Woken

    def read(self, size: int | None = -1) -> bytes:
        assert size is not None and size > 0
        try:
            self._is_waiting = True
            while not (self.ended_by or self._is_over) and len(self._held) < 2 * size:
                self._held += (arrived := self._source.read1(size))
                self._is_over = not arrived
            self._is_waiting = False
        except _Woken:
            self._is_waiting = False
        if self.ended_by:
            del self._held[self._held.rfind(b"\n") + 1 :]
        block = bytes(self._held[:size])
        del self._held[:size]
        return block
