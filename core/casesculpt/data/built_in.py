"""The built-in data sets as tables."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from casesculpt.assets import asset
from casesculpt.data.catalogue import BUILT_IN, CONTROL_RANGES
from casesculpt.data.generators import HOLIDAY_HEADERS, SHAPES, holidays, mislabel
from casesculpt.errors import InputError
from casesculpt.files.table import Table

_SCIKIT_LEARN = {"iris": "species", "wine": "cultivar", "breast-cancer": "diagnosis", "digits": "digit"}


def built_in_table(name: str, controls: dict[str, Any]) -> Table:
    entry = BUILT_IN[name]
    if entry.generated:
        return replace(_generate(name, entry.controls | controls), notes=(entry.credit,))
    return _from_scikit_learn(name) if name in _SCIKIT_LEARN else _from_assets(name)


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
    points, classes = SHAPES[name](size, controls["overlap"], random)
    classes = mislabel(classes, controls["label_noise"], random)
    return Table.from_arrays(points.round(4), np.array(list("ABC"))[classes], ["x", "y"], title)


def _from_scikit_learn(name: str) -> Table:
    from sklearn import datasets

    data = getattr(datasets, f"load_{name.replace('-', '_')}")()
    labels = [f"cultivar {number}" for number in (1, 2, 3)] if name == "wine" else data.target_names
    features = [str(feature).replace("_", " ") for feature in data.feature_names]
    if name == "digits":
        features = [f"pixel {row},{column}" for row in range(1, 9) for column in range(1, 9)]
    table = Table.from_arrays(data.data, np.asarray(labels)[data.target], features, BUILT_IN[name].title)
    return replace(table, headers=[*features, _SCIKIT_LEARN[name]])


def _from_assets(name: str) -> Table:
    """Plain CSV with a header and the class last."""
    lines = asset("data", f"{name}.csv").read_text("utf-8").splitlines()
    headers, *rows = (line.split(",") for line in lines)
    roles = {len(headers) - 1: "class"}
    return Table.from_rows(BUILT_IN[name].title, headers, rows, roles=roles, separator=",")
