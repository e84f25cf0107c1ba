"""The way in for programs: `load`, and a data set that can also hand itself to an estimator."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from casesculpt.arrays import Array, Floats
from casesculpt.data.dataset import Dataset
from casesculpt.data.finding import Source, is_named, origin, read_table
from casesculpt.data.interpreting import interpret
from casesculpt.files.frames import header_of
from casesculpt.files.options import NO_CLASS, ImportOptions
from casesculpt.files.table import Table
from casesculpt.files.vectors import as_vectors, with_vectors
from casesculpt.space.blocks import Block
from casesculpt.space.encoders.choosing import Consent, encoders_of, fetch_models
from casesculpt.space.encoding import Encoding


class LoadedDataset(Dataset):
    @cached_property
    def X(self) -> Floats:
        """Complete and unscaled, with a column of 0 and 1 for each category, and then any vectors."""
        self.require_features()
        model = self if self.model is None else self.model
        ours, theirs, plain = self.values[self.ids], model.values[model.ids], ~self.is_medium
        parts = (
            [Encoding.fit(theirs[:, plain], self.categorical[plain]).one_hot(ours[:, plain])]
            if plain.any()
            else []
        )
        for at, encoder in encoders_of(model).items():
            block = Block.fit(at, encoder, theirs[:, at], model.media[at])
            parts.append(block.vectors(ours[:, at], self.media[at]))
        return np.hstack(parts)

    @cached_property
    def y(self) -> Array | None:
        """The class labels as spelled or in a frame's own type, or numbers; None if there is no target."""
        return None if self.target_column is None else self.as_given(self.outcomes[self.ids])


def load(
    source: Source,
    target: str | int | None = None,
    options: ImportOptions | None = None,
    *,
    download: Consent = True,
    **choices: Any,
) -> LoadedDataset:
    """Read a file, a folder of pictures, a built-in set, or a pandas or polars frame.

    Parameters:
        source: A path, a built-in name, or a frame.
        target: The column to predict, by name or by number from 1. By default it is guessed.
        options: How to read the table.
        download: Whether to fetch the pretrained `encoder` that you name, if it is not on this computer.
        choices: Single fields of `options`, such as `outcome` ("class" or "number"), `text`, `vectors` (a
            path or an array) and `encoder`; or, for a generated set, its controls (`size`, `seed`, …).
    Returns:
        A data set, for `run` and `replay`. It has `X` and `y`, their rows' `ids`, and `notes`.
    Example:
        >>> from casesculpt import load
        >>> load("iris").X.shape
        (150, 4)
    """
    known = {field.name for field in fields(ImportOptions)}
    controls = {name: choices.pop(name) for name in list(choices) if name not in known}
    array = None if is_named(choices.get("vectors", "")) else choices.pop("vectors")
    options = replace(options or ImportOptions(), **choices)
    if target is not None:
        is_label = not is_named(source) and target in list(getattr(source, "columns", ()))  # Even a number.
        options = replace(options, target=header_of(target) if is_label else target)
    table, place = read_table(source, options, None, **controls), origin(source)
    if array is not None:  # A copy, which later changes cannot reach.
        table, place = with_vectors(table, as_vectors("The array", array).copy(), "The array"), None
    data = loaded(table, options, place)
    fetch_models(data, download)
    return data


def loaded(table: Table, options: ImportOptions | None = None, source: str | None = None) -> LoadedDataset:
    data = interpret(table, options, source)
    return LoadedDataset(**{field.name: getattr(data, field.name) for field in fields(data)})


def to_predict(data: Dataset) -> Dataset:
    """Where nothing was chosen and no column looks like a class, a number is guessed at instead.

    `load` does not, since a stream would then lose one of its features.
    """
    if data.target_column is not None or data.options.target or data.options.outcome or data.options.bins:
        return data
    guessed = loaded(data.table, replace(data.options, outcome="number"), data.source)
    return guessed if guessed.target_column and guessed.feature_names else data


def from_arrays(
    X: ArrayLike,
    y: ArrayLike | None,
    feature_names: Sequence[str] | None = None,
    name: str = "Data",
    number: str | None = None,
) -> LoadedDataset:
    """With a name for it, y is a `number`."""
    table = Table.from_arrays(X, y, feature_names, name)
    table = replace(table, headers=[*table.headers[:-1], number]) if number else table
    data = loaded(table, ImportOptions(NO_CLASS if y is None else None, outcome="number" if number else None))
    # The table shares the data set's own copy of the numbers, which later changes to X cannot reach.
    cells = [*data.values.T, *data.table.cells[data.values.shape[1] :]]
    return replace(data, table=replace(data.table, cells=cells))
