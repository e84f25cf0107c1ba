"""The user's own weights for the features, by name."""

from collections.abc import Callable, Mapping, Sequence
from itertools import dropwhile

import numpy as np

from casesculpt.arrays import Floats
from casesculpt.data.finding import Source, read_table
from casesculpt.data.schema import Schema
from casesculpt.errors import InputError
from casesculpt.files.amounts import is_blank, marks_fitting, read_numbers
from casesculpt.files.cells import pack
from casesculpt.files.options import ImportOptions
from casesculpt.files.table import loosely
from casesculpt.words import listed


def read_weights(source: Source | Mapping[str, float], data: Schema) -> tuple[float | None, ...]:
    """Weights for `Settings`. A feature that is not named gets None: it stays at 1, or as it is learnt.

    Parameters:
        source: A mapping from names to weights; or a table with a column of names and one of
            weights, or with the names over a row of weights.
        data: From `load`.
    Returns:
        A weight for each of the data's features, in order.
    Example:
        >>> from casesculpt import load, read_weights
        >>> read_weights({"petal width (cm)": 2, "sepal width (cm)": 0}, load("iris"))
        (None, 0.0, None, 2.0)
    """
    places = {loosely(name): place for place, name in enumerate(data.feature_names)}
    places |= {name: place for place, name in enumerate(data.feature_names)}

    def place_of(name: str) -> int | None:
        return places.get(name, places.get(loosely(" ".join(name.split()))))

    if isinstance(source, Mapping):
        where, pairs = "The weights", [(str(name), str(weight)) for name, weight in source.items()]
    else:
        table = read_table(
            source, ImportOptions(header=False)
        )  # Or a first weight in words passes for units.
        where, pairs = (
            table.name,
            _pairs([table.headers, *table.rows()] if table.has_header else table.rows(), place_of),
        )
    names, cells = [name for name, _ in pairs], pack([weight for _, weight in pairs])
    if unknown := [name for name in names if place_of(name) is None]:
        raise InputError(f"{where}: {data.name} has no feature called {listed(unknown)}.")
    values = read_numbers(cells, (marks_fitting(cells) or ".")[0], ()).values
    weights = np.full(len(data.feature_names), np.nan)
    for (name, text), value in zip(pairs, values, strict=True):
        if not 0 <= value < np.inf:
            found = "empty" if is_blank(text) else f"“{text.strip()}”"
            raise InputError(f"{where}: the weight of {name} is {found}. It must be a number, zero or more.")
        if not np.isnan(weights[place_of(name)]):
            raise InputError(f"{where}: {name} is given a weight twice.")
        weights[place_of(name)] = value
    if not pairs or not weights.any():
        raise InputError(f"{where}: no feature is given a weight above zero.")
    return as_weights(weights)


def _pairs(rows: list[list[str]], place_of: Callable[[str], int | None]) -> list[tuple[str, str]]:
    """The names lie in the row or column that has most of them, and the weights in that with most numbers."""

    def names_in(cells: Sequence[str]) -> int:
        return sum(place_of(cell) is not None for cell in cells)

    def numbers_in(cells: Sequence[str]) -> int:
        return sum(cell.strip()[-1:].isdecimal() and place_of(cell) is None for cell in cells)

    columns = [*zip(*rows, strict=True)]
    lines: Sequence[Sequence[str]] = (
        rows if max(map(names_in, rows)) > max(map(names_in, columns)) else columns
    )
    pairs = [*zip(max(lines, key=names_in), max(lines[::-1], key=numbers_in), strict=True)]
    return [*dropwhile(lambda pair: not (names_in(pair[:1]) or numbers_in(pair[1:])), pairs)]  # A header.


def as_weights(weights: Floats) -> tuple[float | None, ...]:
    return tuple(None if np.isnan(weight) else weight for weight in weights.tolist())
