"""The table that a name stands for: a file's, or else a built-in set's."""

import csv
import os
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from casesculpt.assets import asset
from casesculpt.data.catalogue import BUILT_IN, CONTROL_RANGES, find_built_in
from casesculpt.data.generators import HOLIDAY_HEADERS, SHAPES, SURFACES, holidays, mislabel
from casesculpt.errors import InputError
from casesculpt.files.folders import picture_paths, read_folder
from casesculpt.files.frames import table_of
from casesculpt.files.options import ImportOptions
from casesculpt.files.reading import chunks_of, read_file
from casesculpt.files.table import Table
from casesculpt.files.vectors import is_numpy_file, with_file_of_vectors

Source = Any
"""A path, a built-in name, or a frame."""
_SCIKIT_LEARN = {"iris": "species", "wine": "cultivar", "breast-cancer": "diagnosis", "digits": "digit"}
_DIABETES = (
    "age", "sex", "body mass index", "blood pressure", "cholesterol", "LDL", "HDL", "cholesterol over HDL",
    "log triglycerides", "blood sugar", "progression",
)  # fmt: skip


def is_named(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def origin(source: Source) -> str | None:
    """Where a script would find it again."""
    return locate(source) if is_named(source) else None


def locate(source: Source) -> str:
    """A file's or a folder's absolute path, or else the name of a built-in set."""
    path = Path(os.path.expanduser(source))
    if not os.path.exists(path) or os.path.isdir(path):
        name = find_built_in(str(source))
        if name and not (os.path.isdir(path) and any(picture_paths(str(path)))):
            return name
        if os.path.isdir(path):
            return os.path.abspath(path)
        close = get_close_matches(str(source).lower(), BUILT_IN, 1)
        hint = f"Did you mean {close[0]}?" if close else f"The built-in sets are: {', '.join(BUILT_IN)}."
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"There is no file {source}.")
        raise InputError(f"There is no file {source}, and no built-in set of that name. {hint}")
    return os.path.abspath(path)


def read_table(
    source: Source, options: ImportOptions | None = None, likely_encoding: str | None = None, **controls: Any
) -> Table:
    place = origin(source) or "A frame"
    allowed = BUILT_IN[place].controls if place in BUILT_IN else {}
    if unknown := [name for name in controls if name not in allowed]:
        raise InputError(f"{Path(place).name} has no option {unknown[0]!r}.")
    options = options or ImportOptions()
    if not is_named(source):
        table = table_of(source)
    elif place in BUILT_IN:
        table = _built_in_table(place, controls)
    else:
        table = read_folder(place) if os.path.isdir(place) else read_file(place, options, likely_encoding)
    if options.vectors is None or options.vectors in table.names:  # A column of them is a feature anyway.
        return table
    return with_file_of_vectors(table, options.vectors)


def read_chunks(
    source: Source | BinaryIO, options: ImportOptions | None = None, rows: int = 20_000
) -> Iterator[Table]:
    place = origin(source) or source
    if isinstance(place, str) and (_is_no_table(place) or (options and options.vectors)):
        return iter([replace(read_table(place, options), streamed=True)])
    if options and options.vectors:
        raise InputError("Vectors can be set beside a file, but not beside standard input.")
    return chunks_of(place, options or ImportOptions(), rows)


def _is_no_table(place: str) -> bool:
    return place in BUILT_IN or os.path.isdir(place) or is_numpy_file(place)


def _built_in_table(name: str, controls: dict[str, Any]) -> Table:
    entry = BUILT_IN[name]
    if entry.generated:
        return replace(_generate(name, entry.controls | controls), notes=(entry.credit,))
    table = _from_scikit_learn(name) if name in (*_SCIKIT_LEARN, "diabetes") else _from_assets(name)
    return replace(table, notes=(entry.credit,)) if entry.has_texts else table


def _generate(name: str, controls: dict[str, Any]) -> Table:
    for control, value in controls.items():
        low, high = CONTROL_RANGES[control]
        if not isinstance(value, Real) or not low <= float(value) <= high:
            raise InputError(
                f"The {control.replace('_', ' ')} must be from {low:,} to {high:,}, not {value!r}."
            )
    title, size = BUILT_IN[name].title, int(controls["size"])
    random = np.random.default_rng(int(controls["seed"]))
    if name == "holidays":
        roles = {0: "name", **dict.fromkeys(range(1, len(HOLIDAY_HEADERS)), "feature")}
        return Table.from_rows(title, HOLIDAY_HEADERS, holidays(size, random), roles=roles)
    if name in SURFACES:
        surface, headers = SURFACES[name]
        points, y = surface(size, controls["noise"], random)
        table = Table.from_arrays(np.column_stack([points.round(3), y.round(1)]), None, headers, title)
        return replace(table, roles=table.roles | {len(headers) - 1: "class"})
    points, classes = SHAPES[name](size, controls["overlap"], random)
    classes = mislabel(classes, controls["label_noise"], random)
    headers = ["x", "y", *(f"noise {number}" for number in range(1, points.shape[1] - 1))]
    return Table.from_arrays(points.round(4), np.array(list("ABC"))[classes], headers, title)


def _from_scikit_learn(name: str) -> Table:
    from sklearn import datasets

    if name == "diabetes":
        data = datasets.load_diabetes(scaled=False)
        table = Table.from_arrays(
            np.column_stack([data.data, data.target]), None, _DIABETES, BUILT_IN[name].title
        )
        return replace(table, roles=table.roles | {len(_DIABETES) - 1: "class"})
    data = getattr(datasets, f"load_{name.replace('-', '_')}")()
    labels = [f"cultivar {number}" for number in (1, 2, 3)] if name == "wine" else data.target_names
    features = [str(feature).replace("_", " ") for feature in data.feature_names]
    if name == "digits":
        features = [f"pixel {row},{column}" for row in range(1, 9) for column in range(1, 9)]
    table = Table.from_arrays(data.data, np.asarray(labels)[data.target], features, BUILT_IN[name].title)
    return replace(table, headers=[*features, _SCIKIT_LEARN[name]])


def _from_assets(name: str) -> Table:
    """Plain CSV with a header and the class last."""
    headers, *rows = csv.reader(asset("data", f"{name}.csv").read_text("utf-8").splitlines())
    roles = {len(headers) - 1: "class"}
    return Table.from_rows(BUILT_IN[name].title, headers, rows, roles=roles, separator=",")
