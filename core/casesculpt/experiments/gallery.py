"""Small maps of one split, before and after each selection, all in the same view."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from casesculpt.arrays import Floats, Mask
from casesculpt.compress.runs import Run, prepare
from casesculpt.compress.settings import Settings
from casesculpt.data.sources import Sources
from casesculpt.errors import InputError
from casesculpt.experiments.design import ENERGY_COMPRESS, SAME_SIZE
from casesculpt.experiments.trials import merits, selected
from casesculpt.maps.decision import DecisionMap, Grid, affordable_points, agreement, agreement_rows
from casesculpt.maps.opening import quick_view
from casesculpt.maps.picture import Field
from casesculpt.maps.projection import Projection
from casesculpt.maps.surface import Surface
from casesculpt.space.views import View
from casesculpt.work import checkpoint

_SECONDS_A_MAP, _POINTS_A_MAP = 0.12, 14_000


@dataclass(frozen=True, eq=False)
class KeptMap:
    """`kept` marks training rows. The `measure` is on the `judged` rows: the test rows, or else CB0."""

    kept: Mask
    measure: float
    judged: int
    field: Field | Surface
    presence: Floats
    agreement: float

    @property
    def right(self) -> int:
        return round(self.measure * self.judged)


@dataclass(frozen=True, eq=False)
class Panel:
    """With no `selector`, every case. `run` is a refusal if the predictor cannot take the data."""

    predictor: str
    selector: str
    run: Run | InputError
    selection: KeptMap | None = None


@dataclass(frozen=True, eq=False)
class Gallery:
    """`run` is any of the panels' runs: they share their rows, classes and split."""

    run: Run
    projection: Projection
    panels: tuple[Panel, ...]


def gallery(
    sources: Sources, settings: Sequence[Settings], selectors: Sequence[str], view: View | None = None
) -> Iterator[Gallery]:
    """The gallery again each time that a panel fills in, the quick ones first."""
    runs = [_prepared(sources, each) for each in settings]
    first = next((run for run in runs if isinstance(run, Run)), runs[0])
    if isinstance(first, InputError):
        raise first
    projection = first.project(view) if view else quick_view(first)[0]
    panels = [
        Panel(each.predictor, selector, run)
        for each, run in zip(settings, runs, strict=True)
        for selector in ("", *selectors)
    ]
    yield Gallery(first, projection, tuple(panels))
    needs_run, grids = [panel.selector in (ENERGY_COMPRESS, *SAME_SIZE) for panel in panels], {}
    for done, place in enumerate(sorted(range(len(panels)), key=needs_run.__getitem__)):
        checkpoint("Drawing the maps", done / len(panels))
        panel = panels[place]
        if isinstance(run := panel.run, Run):
            if needs_run[place]:
                run.finish()
            if run not in grids:
                points = affordable_points(run.problem.predictor, _SECONDS_A_MAP, _POINTS_A_MAP)
                grids[run] = Grid.over(projection, projection.bounds, points, 1)
            kept = selected(run, panel.selector) if panel.selector else run.problem.cases.initial
            panels[place] = replace(panel, selection=_selection(run, kept, grids[run]))
            yield Gallery(first, projection, tuple(panels))


def _prepared(sources: Sources, settings: Settings) -> Run | InputError:
    try:
        return prepare(sources, settings)
    except InputError as error:
        return error


def _selection(run: Run, kept: Mask, grid: Grid) -> KeptMap:
    predictor, projection = run.problem.predictor, grid.projection
    judged, rows = run.test if len(run.test) else run.cases, agreement_rows(run.test, run.train)
    measure = run.target.measure(merits(run, predictor, kept, judged))
    queries = projection.cases_at(projection.xy[rows]), run.X[rows]
    agreeing = agreement(*map(predictor.keeping(kept).answers, queries))
    field = DecisionMap(predictor, grid, kept).field(kept)
    return KeptMap(kept, measure, len(judged), field, grid.presence, agreeing)
