"""What Compare mode is asked to show, and the work that follows from it."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

from PySide6.QtCore import QObject, Signal

from casesculpt.choices import VIEWS
from casesculpt.data.catalogue import BUILT_IN
from casesculpt.errors import InputError, TooLarge, require_choice
from casesculpt.experiments.design import ENERGY_COMPRESS, FIGURE_ONE, PROTOCOLS, TABLES, Design
from casesculpt.predictors.registry import PREDICTORS
from casesculpt.space.views import View
from casesculpt_app import engine
from casesculpt_app.state.library import Library
from casesculpt_app.state.mode import Mode
from casesculpt_app.state.notices import Notices, size_fixes
from casesculpt_app.state.workers import Worker

PAGES = {"maps": "Maps", "curve": "Accuracy and size", "tables": "Tables"}
ACROSS = {"selectors": "Selectors", "predictors": "Predictors", "figure1": "The paper's Figure 1"}
DATA = {"current": "The current data", "built_in": "Built-in sets", "files": "Files"}
QUICK_PREDICTORS = PROTOCOLS["everyday"].predictors
PAPER_SETS = tuple(name for name, entry in BUILT_IN.items() if entry.paper)

_MOST_LIGHT_RUNS, _MOST_LIGHT_CASES = 60, 15_000
_SECONDS_BETWEEN_REPORTS = 0.3
_RESULTS_REMEMBERED = 6


@dataclass(frozen=True)
class Choices:
    """The maps and the curve share `current` and `predictor`. The tables have `grid`, and their own data."""

    view: str = "maps"
    across: str = "selectors"
    projection: str = ""
    predictor: str = "knn"
    current: Design = field(default_factory=lambda: Design("whole", QUICK_PREDICTORS))
    grid: Design = field(default_factory=lambda: Design("paper", QUICK_PREDICTORS))
    data: str = "current"
    sets: tuple[str, ...] = PAPER_SETS
    paths: tuple[str, ...] = ()
    table: str = "table3"

    def __post_init__(self) -> None:
        known = {
            "view": PAGES, "across": ACROSS, "projection": ("", *VIEWS), "predictor": PREDICTORS,
            "data": DATA, "table": TABLES,
        }  # fmt: skip
        for name, choices in known.items():
            require_choice(name, getattr(self, name), choices)
        if self.table == "learning":  # It doubles the work, so it waits to be asked for.
            vars(self)["grid"] = replace(self.grid, learning=True)

    @property
    def design(self) -> Design:
        """That of the view in sight."""
        return self.grid if self.view == "tables" else self.current

    def for_numbers(self) -> Self:
        grid = self.grid.for_numbers() if self.data == "current" else self.grid
        return replace(self, current=self.current.for_numbers(), grid=grid)

    def saved(self) -> dict[str, Any]:
        """Without the paths: a workspace is handed on, and should not name or open anyone's files."""
        kept = asdict(replace(self, data="current" if self.data == "files" else self.data))
        return {name: value for name, value in kept.items() if name != "paths"}

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> Self:
        """What is left out takes its default."""
        usual = cls().saved()
        merged = {name: saved.get(name, value) for name, value in usual.items()}
        for name in ("current", "grid"):
            merged[name] = Design(**{**usual[name], **merged[name]})
        return cls(**{**merged, "sets": tuple(name for name in merged["sets"] if name in BUILT_IN)})


class Report(NamedTuple):
    results: "engine.Results"
    sheets: dict[str, "engine.Sheet"]


class Task(QObject):
    """Work whose result fills in. `result` is None from the moment that the inputs change."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker(self)
        self.result: Any = None
        self.refusal: InputError | None = None
        self.finished = False
        self._work: partial[Any] | None = None
        self._newest: list[Any] = [None]
        self._earlier: dict[object, tuple[Any, bool]] = {}
        self.worker.progressed.connect(self._follow)

    def want(self, work: "partial[Any]", at_once: bool) -> None:
        """`work` yields the result so far. Asking again for the same work changes nothing."""
        if self._work and work.args == self._work.args:
            return
        # A stray click must not cost a long grid its results: going back to its settings brings them back.
        if self._work and (self.finished or isinstance(self.result, Report)):
            recent = list(self._earlier.items())[-_RESULTS_REMEMBERED:]
            self._earlier = dict([*recent, (self._work.args, (self.result, self.finished))])
        result, finished = self._earlier.pop(work.args, (None, False))
        self._reset(result)
        self._work, self.finished = work, finished
        if at_once and not finished:
            self.start()
        else:
            self.stop()

    def start(self) -> None:
        """From the beginning, or from where a stopped grid got to."""
        work = self._work
        so_far = self.result if isinstance(self.result, Report) and not self.finished else None
        if work is None:
            return
        newest = self._reset(so_far)

        def follow() -> None:
            with closing(work(so_far) if so_far else work()) as steps:
                for newest[0] in steps:
                    pass

        self.worker.start(follow, self._finish, self._refuse)
        self.changed.emit()

    def stop(self) -> None:
        """Keep what has come in."""
        self._follow()
        self.worker.cancel()
        self.changed.emit()

    def abandon(self) -> None:
        """Drop unfinished work, so that it starts again when it is next wanted."""
        if self.worker.busy:
            self._work = None
            self._reset()
            self.stop()

    def progress_text(self) -> str:
        stage = self.worker.progress[0] or "Getting ready"
        if not isinstance(self.result, Report):
            return f"{stage}…"
        return f"{stage}… {len(self.result.results.outcomes):,} of {self.result.results.planned:,} runs"

    def _reset(self, result: Any = None) -> list[Any]:
        self.result, self.refusal, self.finished, self._newest = result, None, False, [result]
        return self._newest

    def _follow(self) -> None:
        if self.worker.busy and self._newest[0] is not self.result:
            self.result = self._newest[0]
            self.changed.emit()

    def _finish(self, _: object) -> None:
        self.result, self.finished = self._newest[0], True
        self.changed.emit()

    def _refuse(self, error: InputError) -> None:
        self.refusal = error
        self.changed.emit()


class Comparison(Mode):
    """Only the view in sight computes, except that a grid that was started runs to its end."""

    changed = Signal()

    def __init__(self, parent: QObject, library: Library, notices: Notices) -> None:
        super().__init__(parent, library, notices)
        self._chosen, self.tasks = Choices(), {view: Task(self) for view in PAGES}
        for task in self.tasks.values():
            task.changed.connect(self._report)
            notices.watch(task.worker, task.progress_text, task.stop)
        library.changed.connect(self._catch_up)

    @property
    def is_numeric(self) -> bool:
        """Whether the view in sight is about the current data, and that has a number to predict."""
        data, chosen = self.library.dataset, self._chosen
        return data is not None and data.is_numeric and (chosen.view != "tables" or chosen.data == "current")

    @property
    def choices(self) -> Choices:
        """Those that need classes come back with the classes."""
        return self._chosen.for_numbers() if self.is_numeric else self._chosen

    @property
    def task(self) -> Task:
        return self.tasks[self.choices.view]

    @property
    def busy(self) -> bool:
        return self.task.worker.busy

    def set_active(self, active: bool) -> None:
        self.active, self._refusal = active, None
        self._catch_up()

    def remembered(self) -> dict[str, Any]:
        return self._chosen.saved()

    def recall(self, saved: dict[str, Any]) -> None:
        self.adopt(Choices.from_saved(saved))

    def adopt(self, choices: Choices) -> None:
        self._chosen = choices
        self._catch_up()

    def set(self, **changes: Any) -> None:
        self.adopt(replace(self._chosen, **changes))

    def redesign(self, **changes: Any) -> None:
        """Change the design of the view in sight."""
        name = "grid" if self.choices.view == "tables" else "current"
        self.set(**{name: replace(self._chosen.design, **changes)})

    def _catch_up(self) -> None:
        for view in ("maps", "curve"):
            if not self.active or view != self.choices.view:
                self.tasks[view].abandon()
        if self.active and (sources := self.library.corrected):
            self.task.want(*_work_for(self.choices, sources, self.library.similarity))
        self._report()

    def _report(self) -> None:
        self.changed.emit()
        error = self.task.refusal or _too_large(self.task.result)
        if self.active and str(error) != str(self._refusal):
            self._refusal = error
            self.notices.say(error, size_fixes(error, self.redesign))


def _too_large(result: "Report | engine.Gallery | None") -> TooLarge | None:
    """The tightest size limit that part of the work has met."""
    if isinstance(result, Report):
        limits = [(each.limit, each.cause) for each in result.results.failures if each.limit]
    else:
        runs = [panel.run for panel in result.panels] if result else []
        limits = [(each.limit, str(each)) for each in runs if isinstance(each, TooLarge)]
    limit, cause = min(limits, key=lambda pair: pair[0], default=(0, ""))
    return TooLarge(cause, limit, knn_would_do=False) if limit else None


def _work_for(
    choices: Choices, sources: "engine.Sources", similarity: dict[str, Any]
) -> tuple["partial[Any]", bool]:
    """The work, and whether it is light enough to start unasked."""
    design, data = replace(choices.design, **similarity), (sources,)
    if choices.view == "maps":
        if choices.across == "figure1":
            return partial(_maps, None, FIGURE_ONE, (ENERGY_COMPRESS,), "pca"), True
        by_selector = choices.across == "selectors"
        settings = tuple(map(design.settings, [choices.predictor] if by_selector else design.predictors))
        selectors = design.selectors if by_selector else (ENERGY_COMPRESS,)
        return partial(_maps, sources, settings, selectors, choices.projection), True
    if choices.view == "curve":
        design = replace(design, predictors=(choices.predictor,))
    elif choices.data != "current":
        design = replace(design, weights=None)  # They are for the current data's features.
        return partial(_reports, choices.sets if choices.data == "built_in" else choices.paths, design), False
    runs = design.splits * len(design.predictors)
    rows = (
        50
        if design.protocol == "paper"
        else design.settings(design.predictors[0]).sample or len(sources.main)
    )
    is_quick = set(design.predictors) <= {*QUICK_PREDICTORS, "vote"}
    return partial(_reports, data, design), (
        is_quick and runs <= _MOST_LIGHT_RUNS and runs * min(rows, len(sources.main)) <= _MOST_LIGHT_CASES
    )


def _maps(
    sources: "engine.Sources | None", settings: Any, selectors: tuple[str, ...], projection: str
) -> Iterator["engine.Gallery"]:
    view = View(projection) if projection else None
    yield from engine.gallery(sources or engine.Sources(engine.load("iris")), settings, selectors, view)


def _reports(
    given: tuple["engine.Data", ...], design: Design, earlier: Report | None = None
) -> Iterator[Report]:
    data, data_notes = (
        (earlier.results.data, earlier.results.data_notes) if earlier else engine.gather(given, design)
    )
    design = engine.suited(design, data)
    outcomes, reported = list(earlier.results.outcomes if earlier else ()), time.monotonic()

    def report() -> Report:
        results = engine.Results(design, data, tuple(outcomes), data_notes)
        return Report(results, engine.tables(results))

    with closing(engine.run_grid(data, design, done={outcome.cell for outcome in outcomes})) as grid:
        for outcome in grid:
            outcomes.append(outcome)
            if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                yield report()
                reported = time.monotonic()
    yield report()
