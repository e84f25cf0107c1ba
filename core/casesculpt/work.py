"""Progress, cancellation and threads for long computations."""

import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Event, Lock
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Watcher = Callable[[str, float], None]
"""Told a stage's name and the share of it that is done. It cancels the work by raising."""

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# In simple operations: what is worth waking a thread for, and what takes some tens of milliseconds.
WORTH_A_THREAD = 1_000_000
_BETWEEN_CHECKPOINTS = 30_000_000

_blas_lock, _blas_users = Lock(), 0
_blas_limit: Any = None
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_pool = ThreadPoolExecutor(max(CORES - 1, 1), "casesculpt-core")


def _replace_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(max(CORES - 1, 1), "casesculpt-core")


if hasattr(os, "register_at_fork"):  # A forked child inherits the pool but not its threads.
    os.register_at_fork(after_in_child=_replace_pool)


class Cancelled(Exception):
    """Raise this from a progress callback to stop the work."""


@contextmanager
def watching(watcher: Watcher | None) -> Iterator[None]:
    """Send this thread's checkpoints to `watcher`; None leaves the current one in place."""
    token = _watcher.set(watcher or _watcher.get())
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def part_of(stage: str, part: int = 0, parts: int = 1) -> Iterator[None]:
    """Within the block, all progress is reported as that of one part of this stage."""
    outer = _watcher.get()
    with watching(outer and (lambda _stage, _done: outer(stage, part / parts))):
        checkpoint()
        yield


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On small matrices more threads are slower, and their number would change the rounding."""
    global _blas_users, _blas_limit
    with _blas_lock:  # The limit is the whole process's, so only the last thread to leave lifts it.
        _blas_users += 1
        if _blas_users == 1:
            _blas_limit = _blas().limit(limits=1)
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.restore_original_limits()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def checkpoint(stage: str = "", done: float = 0.0) -> None:
    """Report progress, and let the watcher cancel. With no stage, only the latter."""
    if watcher := _watcher.get():
        watcher(stage, done)


def in_parallel(job: Callable[[Item], Result], items: Sequence[Item], stage: str = "") -> list[Result]:
    """`job` for each item, on every core, with a checkpoint between this thread's items."""
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def take_items(report: bool) -> None:
        for position in waiting:
            if report:
                checkpoint(stage, position / len(items))
            results[position] = job(items[position])

    # Weakly, since a cancelled helper stays in the queue, where it would hold on to the job's arrays.
    helpers = [_pool.submit(weakref.proxy(take_items), False) for _ in range(min(CORES, len(items)) - 1)]
    try:
        take_items(True)
    finally:
        for _ in waiting:  # After an error, leave the helpers nothing more to take.
            pass
        # A helper that never started is queued behind other work: do not wait for it.
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return results


@contextmanager
def alongside(job: Callable[[], object], stage: str) -> Iterator[None]:
    """Do a long job on another thread during the block, and then wait for it. An error cancels it."""
    is_abandoned = Event()

    def watcher(_stage: str, _done: float) -> None:
        if is_abandoned.is_set():
            raise Cancelled

    with ThreadPoolExecutor(1, "casesculpt-aside") as thread:
        future = thread.submit(watching(watcher)(job))
        try:
            yield
            while not wait([future], 0.02).done:
                checkpoint(stage, 0.0)
            future.result()
        finally:
            is_abandoned.set()


def in_slices(job: Callable[[slice], Result], count: int, cost_each: float, stage: str = "") -> list[Result]:
    """`job` over consecutive slices of `range(count)`, whose items cost `cost_each` operations."""
    total = count * cost_each
    if total < WORTH_A_THREAD:
        return [job(slice(0, count))]
    size = -(-count // max(2 * CORES, int(total / _BETWEEN_CHECKPOINTS)))
    return in_parallel(job, [slice(lo, min(lo + size, count)) for lo in range(0, count, size)], stage)
