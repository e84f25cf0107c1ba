"""The one entry for watching a stream: `replay(dataset, settings)`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from casesculpt.arrays import Floats, Ints
from casesculpt.choices import Registered
from casesculpt.data.dataset import Dataset
from casesculpt.data.target import Target
from casesculpt.display import as_html
from casesculpt.errors import InputError
from casesculpt.maps.projection import Projection
from casesculpt.maps.territory import Territory
from casesculpt.space.base import Space
from casesculpt.space.fitting import Rows, fit_space
from casesculpt.space.registry import SpaceSettings
from casesculpt.space.views import View
from casesculpt.stream.arrivals import Arrivals
from casesculpt.stream.frames import StreamFrame, StreamFrames
from casesculpt.stream.ordering import shuffle_keys
from casesculpt.stream.registry import MEASURES, METHODS, REFERENCE
from casesculpt.stream.settings import LONGEST_REPLAY, StreamSettings
from casesculpt.stream.trace import StreamTrace, record, record_offline
from casesculpt.words import count

_MOST_SHAPING, _MOST_JUDGED = 4000, 500


@dataclass(frozen=True, eq=False, repr=False)
class Replay:
    """A finished run. Steps go from 0, before any case, to `length`. Rows are ids of the data set."""

    dataset: Dataset
    settings: StreamSettings
    arrivals: Arrivals
    traces: dict[str, StreamTrace]
    """The method's, then its rivals'. Each has `label`, `charts`, `kept` and `summary()`."""
    reference: StreamTrace
    """Offline greedy's."""

    @property
    def trace(self) -> StreamTrace:
        return self.traces[self.settings.method]

    @property
    def ids(self) -> Ints:
        """The rows in order of arrival."""
        return self.arrivals.ids

    @property
    def length(self) -> int:
        return len(self.ids)

    @property
    def kept(self) -> Ints:
        return self.trace.kept

    @property
    def X(self) -> Floats:
        """Every row of the data set, in the `space`."""
        return self.arrivals.X

    @property
    def space(self) -> Space:
        return self.arrivals.opening.space

    @property
    def target(self) -> Target:
        return self.dataset.target

    def project(self, view: View) -> Projection:
        layout = _lay_out(self.dataset, view, SpaceSettings.among(self.settings))
        return replace(layout, X=self.X, distance=self.space.distance)

    def territory(self, projection: Projection) -> Territory:
        return Territory(projection, self.target, _map_rows(self.dataset, self.settings.seed)[1])

    def agreement(self, projection: Projection) -> float:
        """How often a map in this view shows what the final case base retrieves."""
        return self.territory(projection).agreement(self.kept) or 0.0

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What the user should know about this run, a sentence or two each."""
        dataset, asked, arrivals = self.dataset, self.settings, self.arrivals
        notes = arrivals.opening.notes(dataset.classes.tolist(), arrivals.labels, dataset.outcomes[self.kept])
        held = len(arrivals.held_out)
        if asked.length and self.length < asked.length:
            notes.append(f"The stream has only {self.length:,} cases, with {held:,} more held out.")
        if self.length < asked.capacity:
            notes.append("The stream is shorter than the capacity, so nothing fills up.")
        if changed := int(dataset.is_changed.sum()):
            notes.append(f"The stream and the held-out cases have your changes to {count(changed, 'row')}.")
        if not held:
            notes.append("No cases are held out, so coverage is not measured.")
        return tuple(notes)

    def frame(self, step: int, lane: int | None = None) -> StreamFrame:
        """The method at this step, showing the lane with this id, or else the leader."""
        return self.frames(step, lane)

    def acceptances(self, lane: int | None = None) -> Ints:
        """The steps at which this lane, or else any, accepted a case."""
        lanes = self.trace.lanes.values() if lane is None else [self.trace.lanes[lane]]
        return np.unique(np.concatenate([history.stays.came for history in lanes]))

    def telling_step(self) -> int:
        """A step worth a first look: the case base takes a case, once the first sieves are full."""
        base = self.trace.base
        came = base.came[base.came == base.cases + 1]
        return int(next(iter(came[came > self.settings.capacity]), came[-1]))

    def arrival(self, row: int) -> int | None:
        """The step at which the row comes; None if it never does."""
        places = np.flatnonzero(self.ids == row)
        return int(places[0]) + 1 if len(places) else None

    def holders(self, row: int, step: int) -> list[int]:
        """The ids of the lanes that hold the row at this step."""
        return [lane.id for lane in self.frame(step).lanes if not lane.retired and row in lane.members]

    @cached_property
    def frames(self) -> StreamFrames:
        return StreamFrames(self.trace, self.dataset.call)

    @property
    def headline(self) -> str:
        return f"{self.trace.label} kept {len(self.kept):,} of {self.length:,} cases"

    @property
    def suited_for(self) -> str:
        return self.settings.suited_for(self.space)

    def __repr__(self) -> str:
        return f"<Replay of {self.dataset.name!r}: {self.headline}>"

    def _repr_html_(self) -> str:
        ends = {trace.label: trace.summary() for trace in (*self.traces.values(), self.reference)}
        table = pd.DataFrame(ends, list(MEASURES), dtype=float).T.rename(columns=MEASURES)
        return as_html(self.dataset.name, [self.headline, self.suited_for, *self.notes], table)


def replay(dataset: Dataset, settings: StreamSettings | None = None) -> Replay:
    """Run the CBR cycle for the method and its rivals. A run that the settings leave as it was is reused.

    Parameters:
        dataset: From `load`.
        settings: By default `StreamSettings()`.
    Returns:
        The replay, with the `kept` rows, `notes`, each method's trace in `traces`, and `frame(step)`.
    Example:
        >>> from casesculpt import StreamSettings, load, replay
        >>> replay(load("iris"), StreamSettings(length=100)).length
        100
    """
    settings = settings or StreamSettings()
    require_replayable(len(dataset), settings)
    of_methods = ("method", "rivals", "capacity", "epsilon", "window", "radius")
    of_stream = replace(settings, **{name: getattr(StreamSettings, name) for name in of_methods})
    arrivals, run = _prepare(dataset, of_stream)
    parameters = settings.parameters(dataset.name)
    traces = {name: run(METHODS[name], **METHODS[name].accepted(parameters)) for name in settings.methods}
    return Replay(dataset, settings, arrivals, traces, run(REFERENCE, **REFERENCE.accepted(parameters)))


def require_replayable(rows: int, settings: StreamSettings) -> None:
    if min(rows, settings.length or rows) > LONGEST_REPLAY:
        raise InputError(
            f"At most {LONGEST_REPLAY:,} cases can be replayed or measured. Set a shorter stream length."
        )


@lru_cache(2)
def _prepare(dataset: Dataset, settings: StreamSettings) -> tuple[Arrivals, Callable[..., StreamTrace]]:
    arrivals = Arrivals.of(dataset, settings)

    @lru_cache(2 * len(METHODS))
    def run(method: Registered, **parameters: Any) -> StreamTrace:
        model = method.load()(distance=arrivals.opening.case_distance, **parameters)
        trace = (record_offline if method is REFERENCE else record)(method.label, model, arrivals)
        _ = trace.charts  # Worked out now, while there is a progress bar to show it.
        return trace

    return arrivals, run


@lru_cache(2)
def _map_rows(dataset: Dataset, seed: int) -> tuple[Ints, Ints]:
    """The rows that shape a view, and others to judge it by. No order, length or method changes them."""
    rows = np.argsort(
        shuffle_keys(StreamSettings(seed=seed))(dataset.values, dataset.outcomes), kind="stable"
    )
    rows = rows[~dataset.is_left_out[rows]]
    apart = len(rows) - min(len(rows) // 6, _MOST_JUDGED)
    shaping = np.sort(rows[:apart][:_MOST_SHAPING])
    return shaping, rows[apart:] if apart < len(rows) else shaping


@lru_cache(6)
def _lay_out(dataset: Dataset, view: View, settings: SpaceSettings) -> Projection:
    shaping = _map_rows(dataset, settings.seed)[0]
    placed = fit_space(Rows(dataset, dataset.values, dataset.target, shaping), settings)
    return Projection.fit(view, placed, dataset.target, shaping, settings.seed)
