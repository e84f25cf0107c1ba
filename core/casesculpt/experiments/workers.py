"""Jobs through joblib, in a way that can be cancelled at once and leaves no process behind."""

import signal
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, TypeVar

from joblib import Parallel, ParallelBackendBase, delayed
from joblib.externals.loky import ProcessPoolExecutor

from casesculpt.work import checkpoint

Result = TypeVar("Result")

_SECONDS_BETWEEN_CHECKPOINTS = 0.03
_IDLE_SECONDS = 300
_END = object()


class OwnProcesses(ParallelBackendBase):
    """joblib's default pool is shared, so cancelling any other work would kill these jobs too."""

    supports_retrieve_callback = True

    def __init__(self, count: int) -> None:
        super().__init__(nesting_level=0)
        self._count = count
        self._pool = ProcessPoolExecutor(
            count,
            timeout=_IDLE_SECONDS,  # So that workers end even if this process is killed.
            initializer=signal.signal,  # Ctrl+C is for this process, which then ends the workers.
            initargs=(signal.SIGINT, signal.SIG_IGN),
            # Under pythonw there is no standard error, and loky's fault handler would kill each worker.
            env=dict.fromkeys(self.MAX_NUM_THREADS_VARS, "1") | {"PYTHONFAULTHANDLER": ""},
        )

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(self._count, 2)  # With 1, joblib would run the jobs in this process.

    def submit(self, func: Callable[[], Any], callback: Callable[[Future[Any]], None]) -> Future[Any]:
        future = self._pool.submit(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future[Any]) -> Any:
        return out.result()

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)


def as_they_come(
    jobs: Sequence[Callable[[], Result]], backend: ParallelBackendBase, n_jobs: int
) -> Generator[Result, None, None]:
    """joblib blocks until the next result, so a thread waits for it while this one reaches checkpoints."""
    arrivals, unwanted = SimpleQueue[Any](), Event()

    def collect() -> None:
        try:
            parallel = Parallel(n_jobs, backend, return_as="generator_unordered", batch_size=1)
            results = parallel(delayed(job)() for job in jobs)
            for result in results:
                arrivals.put(result)
                if unwanted.is_set():
                    with warnings.catch_warnings(action="ignore"):  # joblib warns of the jobs that it drops.
                        results.close()
            arrivals.put(_END)
        except Exception as error:
            arrivals.put(error)

    Thread(target=collect, name="casesculpt-results", daemon=True).start()
    try:
        while True:
            checkpoint()
            with suppress(Empty):
                arrival = arrivals.get(timeout=_SECONDS_BETWEEN_CHECKPOINTS)
                if arrival is _END:
                    return
                if isinstance(arrival, Exception):
                    raise arrival
                yield arrival
    finally:
        unwanted.set()
