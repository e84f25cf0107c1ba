"""Every cell of an experiment, on as many cores as pay."""

import time
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from contextvars import copy_context
from functools import partial

from joblib import effective_n_jobs
from joblib.parallel import LokyBackend, MultiprocessingBackend, get_active_backend

from casesculpt.compress.stopping import require_stop
from casesculpt.data.sources import Sources
from casesculpt.experiments.design import Cell, Design
from casesculpt.experiments.trials import Failure, Trial, attempt
from casesculpt.experiments.workers import OwnProcesses, as_they_come
from casesculpt.work import checkpoint, watching

Outcomes = Generator[Trial | Failure, None, None]
Jobs = dict[Cell, Callable[[], Trial | Failure]]

_SECONDS_TO_JUDGE_BY, _SECONDS_WORTH_PROCESSES = 1.5, 8.0


def run_grid(
    data: Sequence[Sources], design: Design, n_jobs: int | None = None, done: Collection[Cell] = ()
) -> Outcomes:
    """The result of each cell not yet `done`, as it comes. No `n_jobs` or joblib back end changes any."""
    if design.stop is not None:
        require_stop(design.stop)
    cells = design.cells(len(data))
    jobs: Jobs = {cell: partial(attempt, data[cell.data], design, cell) for cell in cells if cell not in done}
    backend, configured = get_active_backend()
    n_jobs = n_jobs or configured or -1
    if isinstance(backend, LokyBackend | MultiprocessingBackend):
        outcomes = _here_then_in_processes(jobs, effective_n_jobs(n_jobs))
    else:
        outcomes = as_they_come(list(jobs.values()), backend, n_jobs)
    checkpoint("Comparing", len(done) / len(cells))
    with closing(outcomes):
        for count, outcome in enumerate(outcomes, len(done) + 1):
            yield outcome
            checkpoint("Comparing", count / len(cells))


def _here_then_in_processes(jobs: Jobs, cores: int) -> Outcomes:
    """Processes take seconds to start, so a small grid is done before they would be ready."""
    waiting, started, outside = dict(jobs), time.perf_counter(), copy_context()
    for done, (cell, job) in enumerate(jobs.items()):
        spent = time.perf_counter() - started
        is_long = spent > _SECONDS_TO_JUDGE_BY and spent * len(waiting) > _SECONDS_WORTH_PROCESSES * done
        if done and is_long and cores > 1:
            break
        with watching(lambda *_: outside.run(checkpoint)):  # A cell's own progress is not the grid's.
            outcome = job()
        del waiting[cell]
        yield outcome
    yield from in_processes(waiting, cores)


def in_processes(jobs: Jobs, cores: int) -> Outcomes:
    """A process that dies takes its pool along. Then the cells that were under way go one by one."""
    waiting = dict(jobs)

    def pooled(cells: list[Cell]) -> Iterator[Trial | Failure]:
        with closing(OwnProcesses(min(cores, len(cells)))) as backend:
            for outcome in as_they_come([waiting[cell] for cell in cells], backend, cores):
                del waiting[outcome.cell]
                yield outcome

    while waiting:
        try:
            yield from pooled(list(waiting))
        except BrokenExecutor:
            for cell in list(waiting)[:cores]:
                try:
                    yield from pooled([cell])
                except BrokenExecutor:
                    del waiting[cell]
                    yield Failure(cell, "Its process ended abruptly, perhaps for lack of memory.")
