"""What a stream learns from its initial cases, and from nothing later."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.data.dataset import Dataset
from casesculpt.data.kinship import find_copies
from casesculpt.data.quantities import Extent, Quantities
from casesculpt.data.schema import Schema
from casesculpt.data.target import Target
from casesculpt.errors import InputError
from casesculpt.space.base import Space
from casesculpt.space.distance import Distance
from casesculpt.space.fitting import Rows, fit_space
from casesculpt.space.registry import SpaceSettings
from casesculpt.stream.labelled import LabelledDistance, with_rare_classes_repeated
from casesculpt.stream.settings import StreamSettings
from casesculpt.stream.utility import Utility

_PURPOSES = ("shuffle", "evaluation", "drift")
_MOST_LISTED, _SPREADS_LIKE_A_CLASS = 5, 2.0


@dataclass(frozen=True, eq=False)
class Opening:
    count: int
    """The number of initial cases."""
    evaluation: Ints
    """The positions of W in the stream: a seeded sample of the initial cases."""
    W: Floats
    """As `cases` gives them, with any repeats."""
    labels: Ints
    """The classes among the initial cases."""
    space: Space
    """Its distance is what retrieves and draws."""
    case_distance: Distance
    """Between `cases`: what the methods and the utility measure with."""
    extent: Extent | None = None
    """That of the initial cases' outcomes, if they are numbers that count."""

    @classmethod
    def of(cls, schema: Schema, values: Floats, target: Target, settings: StreamSettings) -> Self:
        """From the stream's rows, or at least the first `settings.lookahead` of them."""
        count, labels = settings.initial_cases(len(values)), target.y
        drawn = random_for("evaluation", settings.seed).permutation(count)
        sample: Ints = np.sort(drawn[: settings.evaluation])
        copies = None if settings.similarity == "given" else find_copies(values[:count], bool(schema.media))
        initial = Rows(schema, values[:count], target, np.arange(count), kin=copies)
        space, X = fit_space(initial, SpaceSettings.among(settings))
        W, classes = X[sample], np.unique(labels[:count])
        distance = case_distance = space.distance
        is_numeric, extent = isinstance(target, Quantities), None
        if settings.use_classes and replace(target, y=classes).known.sum() > 1:
            typical = Utility(distance.points(W), distance).total / len(W)
            case_distance = LabelledDistance.extending(distance, typical, is_numeric)
            if is_numeric:
                extent = Extent.of(labels[:count])
            else:
                sample = with_rare_classes_repeated(sample, labels[:count])
        opening = cls(count, np.unique(sample), W, classes, space, case_distance, extent)
        return replace(opening, W=opening.cases(X[sample], labels[sample]))

    @property
    def uses_classes(self) -> bool:
        return self.case_distance is not self.space.distance

    def cases(self, X: Floats, labels: Array) -> Floats:
        """Encoded rows as the methods take them: with their outcome, if that counts."""
        if extent := self.extent:  # A wild number must not be worth a slot.
            labels = np.nan_to_num(labels, nan=extent.centre).clip(extent.low, extent.high)
            labels = (labels - extent.centre) / (_SPREADS_LIKE_A_CLASS * extent.spread)
        return np.column_stack([X, labels]) if self.uses_classes else X

    def notes(self, classes: Sequence[str], arrived: Ints, kept: Ints) -> list[str]:
        """What this opening has cost. `arrived` and `kept` index `classes`, with −1 for no class."""
        notes = []
        if not self.case_distance(self.W[:1], self.W).any():
            notes.append("The evaluation cases are all identical, so no case can gain anything for them.")
        if kept.dtype.kind == "f":
            return notes
        initial, arrived = np.setdiff1d(self.labels, [-1]), np.setdiff1d(arrived, [-1])
        if len(initial) == 1 and len(arrived) > 1:
            notes.append(
                f"The initial cases hold one class ({classes[initial[0]]}), and so does the evaluation set: "
                "cases of other classes gain little for it. Shuffle the rows, or take more initial cases."
            )
        if lost := sorted(classes[label] for label in np.setdiff1d(arrived, kept)):
            more = f" and {len(lost) - _MOST_LISTED:,} more" if len(lost) > _MOST_LISTED else ""
            hint = " A larger capacity, or more initial cases, may keep it." if self.uses_classes else ""
            names = ", ".join(lost[:_MOST_LISTED])
            notes.append(f"In the end, no case is kept of class {names}{more}.{hint}")
        return notes


def reading_notes(dataset: Dataset) -> list[str]:
    """How the table was read, without the complaints about its classes: a stream needs none."""
    complaint = ""
    try:
        dataset.require_outcomes()
    except InputError as refusal:
        complaint = str(refusal)
    return [note for note in dataset.reading_notes if note != complaint and "and cannot be used" not in note]


def random_for(purpose: str, seed: int) -> np.random.Generator:
    """Never the numbers of `default_rng(seed)`: data that was made with those would come out sorted."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[_PURPOSES.index(purpose)]))
