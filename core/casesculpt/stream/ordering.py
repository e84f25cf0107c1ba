"""The order in which rows arrive.

Every order is a sort by keys that can be made a chunk at a time. So a table in memory and one that is
sorted on disk come out the same. Class order and drift order sort the shuffled stream again.
"""

from collections.abc import Callable

import numpy as np
from sklearn.utils.extmath import randomized_svd

from casesculpt.arrays import Floats, Ints
from casesculpt.data.dataset import Dataset
from casesculpt.data.schema import Schema
from casesculpt.data.target import Classes
from casesculpt.errors import InputError
from casesculpt.space.fitting import Rows, fit_space
from casesculpt.space.registry import SpaceSettings
from casesculpt.stream.opening import random_for
from casesculpt.stream.settings import StreamSettings

SAMPLE = 2000
_BLUR = 0.3  # How far a row strays from its place in the drift, in standard deviations.

Keys = Callable[[Floats, Ints], Floats]
"""Gives the keys of the stream's next rows, from their values and classes."""


def require_streamable(dataset: Dataset, settings: StreamSettings) -> None:
    if not len(dataset):
        raise InputError(f"{dataset.name} has no rows, so the stream is empty.")
    kinds = {column.kind for column in dataset.columns if column.role not in ("class", "name")}
    if not dataset.feature_names and kinds - {"empty"} == {"constant"}:
        raise InputError(
            f"The {len(dataset):,} rows of {dataset.name} are all identical in their features, "
            "so any one of them serves for all."
        )
    dataset.require_features()
    if dataset.is_left_out.all():
        raise InputError(f"No row of {dataset.name} has anything to compare it by.")
    if settings.order == "class" and not (len(dataset.classes) or dataset.is_numeric):
        raise InputError("Class-by-class order needs a class column. Choose one, or another order.")


def shuffle_keys(settings: StreamSettings) -> Keys:
    """If classes count, each one's first row goes to the front, so that the initial cases hold them all."""
    random, met = random_for("shuffle", settings.seed), {-1}

    def shuffled(values: Floats, labels: Ints) -> Floats:
        keys = random.random(len(labels))
        if settings.use_classes and labels.dtype.kind != "f":
            classes, firsts = np.unique(labels, return_index=True)
            keys[firsts[[label not in met for label in classes.tolist()]]] -= 1
            met.update(classes.tolist())
        return keys

    return shuffled


def sort_keys(schema: Schema, sample: Floats, settings: StreamSettings) -> Keys:
    """For class or drift order. `sample` is the first `SAMPLE` rows of the shuffled stream."""
    random = random_for("drift", settings.seed)
    if settings.order == "drift":
        return _along_main_axis(schema, sample, random)
    ranks: dict[int, int] = {}

    def by_class(values: Floats, labels: Ints) -> Floats:
        """Classes come as the shuffled stream first shows them; numbers from the lowest."""
        if labels.dtype.kind == "f":
            return np.nan_to_num(labels, nan=np.inf)
        return [ranks.setdefault(label, len(ranks)) for label in labels.tolist()] + random.random(len(labels))

    return by_class


def _along_main_axis(schema: Schema, sample: Floats, random: np.random.Generator) -> Keys:
    rows = np.arange(len(sample))
    space, X = fit_space(Rows(schema, sample, Classes.of(np.zeros_like(rows)), rows), SpaceSettings())
    vectors = space.distance.vectors(X)
    axis = randomized_svd(vectors - vectors.mean(axis=0), 1, n_iter=20, random_state=0)[2][0]
    blur = _BLUR * (vectors @ axis).std() or 1.0

    def along_axis(values: Floats, labels: Ints) -> Floats:
        parts = np.array_split(values, len(values) // SAMPLE + 1)  # One-hot vectors can be wide.
        places = np.concatenate(
            [space.distance.vectors(space.place(part, schema.media)) @ axis for part in parts]
        )
        return places + blur * random.standard_normal(len(values))

    return along_axis
