"""A table in memory, laid out as a stream: what every method in a replay shares."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.data.dataset import Dataset
from casesculpt.errors import InputError
from casesculpt.space.distance import Distance
from casesculpt.stream.opening import Opening
from casesculpt.stream.ordering import SAMPLE, require_streamable, shuffle_keys, sort_keys
from casesculpt.stream.settings import StreamSettings
from casesculpt.stream.utility import Utility
from casesculpt.work import checkpoint

_MOST_HELD_OUT, _MOST_HELD_OUT_UNDER_DRIFT = 500, 5000
_MOST_NEARBY = 100
_COMPETENCE_POINTS = 1000


def arrange(dataset: Dataset, settings: StreamSettings) -> tuple[Ints, Ints, Ints]:
    """The rows that arrive, in order; the held-out rows; and the step at which each of those would have come.

    The held-out rows end the shuffled order, so that they are the same at any length, and a shuffled stream
    is the same with them or without. A group or a row's copies are held out whole.
    """
    require_streamable(dataset, settings)
    count, held = int((~dataset.is_left_out).sum()), settings.held_out
    if held is None:
        most = _MOST_HELD_OUT_UNDER_DRIFT if settings.is_drifting(dataset.name) else _MOST_HELD_OUT
        held = min(count // 6, most)
    if held >= count:
        raise InputError(f"Holding out {held:,} of the {count:,} rows leaves an empty stream.")
    keys = shuffle_keys(settings)(dataset.values, dataset.outcomes)
    rows = np.argsort(keys, kind="stable")
    rows = rows[~dataset.is_left_out[rows]]
    is_held = np.arange(count) >= count - held
    if held and (kin := dataset.kin) is not None:
        is_held = _whole_groups(kin, keys, held)[rows]
    ids, held_out, held = rows[~is_held], rows[is_held], int(is_held.sum())
    ids = (np.sort(ids) if settings.order == "file" else ids)[: settings.length]
    rows = np.r_[ids, held_out]
    if settings.order == "shuffled":
        return ids, held_out, np.full(held, len(ids))
    if settings.order == "file":
        places = np.argsort(rows)
    else:
        keys_of = sort_keys(dataset, dataset.values[ids[:SAMPLE]], settings)
        places = np.argsort(keys_of(dataset.values[rows], dataset.outcomes[rows]), kind="stable")
    rows, arrives = rows[places], places < len(ids)
    return rows[arrives], rows[~arrives], arrives.cumsum()[~arrives]


def _whole_groups(kin: Ints, keys: Floats, most: int) -> Mask:
    """The groups whose first rows come last in the shuffle: as many as `most` rows hold, or else one."""
    _, firsts, groups, sizes = np.unique(kin, return_index=True, return_inverse=True, return_counts=True)
    # A class's first row leads the stream, and its group must arrive.
    leads = np.bincount(groups, keys < 0) > 0
    order = np.argsort(leads - keys[firsts], kind="stable")[:-1]
    return np.isin(groups, order[: max(1, np.searchsorted(sizes[order].cumsum(), most, side="right"))])


@dataclass(frozen=True, eq=False)
class Arrivals:
    ids: Ints
    """The row that arrives at step s is ids[s − 1]."""
    held_out: Ints
    held_out_steps: Ints
    drifting: bool
    opening: Opening
    X: Floats
    """Every row of the data set, in the space."""
    outcomes: Array
    """Every row's."""

    @classmethod
    def of(cls, dataset: Dataset, settings: StreamSettings) -> Self:
        ids, held_out, steps = arrange(dataset, settings)
        first, drifting = ids[: settings.lookahead], settings.is_drifting(dataset.name)
        opening = Opening.of(dataset, dataset.values[first], dataset.target.take(first), settings)
        X = opening.space.place(dataset.values, dataset.media)
        return cls(ids, held_out, steps, drifting, opening, X, dataset.outcomes)

    @property
    def labels(self) -> Array:
        """The outcomes in order of arrival."""
        return self.outcomes[self.ids]

    @property
    def distance(self) -> Distance:
        return self.opening.space.distance

    @property
    def evaluation(self) -> Ints:
        """The rows of W."""
        return self.ids[self.opening.evaluation]

    @cached_property
    def points(self) -> Floats:
        """The cases in order of arrival, as utilities take them."""
        return self.opening.case_distance.points(self.cases(self.ids))

    @cached_property
    def utility(self) -> Utility:
        return self._utility_on(self.opening.W)

    def cases(self, rows: Ints) -> Floats:
        return self.opening.cases(self.X[rows], self.outcomes[rows])

    def held_out_at(self, step: int) -> Ints:
        """The rows that measure competence at this step: under drift, those nearest in time."""
        if not self.drifting:
            return self.held_out
        # Rows from beyond the end of a shortened stream all have its last step: they are not near in time.
        during, middle = np.searchsorted(self.held_out_steps, [len(self.ids), step]).tolist()
        count = min(max(during // 10, 10), _MOST_NEARBY)
        first = max(min(middle - count // 2, max(during, count) - count, len(self.held_out) - count), 0)
        return self.held_out[first : first + count]

    @cached_property
    def judges(self) -> dict[int, Utility]:
        """The steps at which competence is measured, each with f on its held-out cases."""
        if not len(self.held_out):
            return {}
        length = len(self.ids)
        steps = np.arange(length + 1)
        if length > _COMPETENCE_POINTS:
            # Even spacing could keep meeting the footprint methods at one phase of their cycle.
            beats = np.arange(_COMPETENCE_POINTS)
            steps = np.r_[(beats + beats**2 * 0.618034 % 1) * length / len(beats), length].astype(np.int64)
        judges: dict[int, Utility] = {}
        by_first_row: dict[int, Utility] = {}
        for step in steps.tolist():
            checkpoint()
            rows = self.held_out_at(step)
            if rows[0] not in by_first_row:
                by_first_row[rows[0]] = self._utility_on(self.cases(rows))
            judges[step] = by_first_row[rows[0]]
        return judges

    def _utility_on(self, cases: Floats) -> Utility:
        return Utility(self.opening.case_distance.points(cases), self.opening.case_distance)
