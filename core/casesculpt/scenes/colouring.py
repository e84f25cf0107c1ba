"""The map coloured by any column. Shapes still give the class."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from casesculpt.arrays import Ints
from casesculpt.data.sources import Sources
from casesculpt.files.options import MEDIA
from casesculpt.scenes.shapes import NO_TINT, SHADES, TINTS, LegendEntry, tinted
from casesculpt.words import brief, figure


class Colouring(NamedTuple):
    """`tints` has one for each row: see `tinted`."""

    tints: Ints
    key: list[LegendEntry]

    @classmethod
    def by(cls, sources: Sources, name: str) -> Self:
        """Numbers go by fifths of the rows, and anything else by its commonest values."""
        main = sources.main
        column = next(each for each in main.columns if each.name == name)
        cells = pd.Series([text.strip() for table in sources.tables for text in table.column(column.index)])
        numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
        is_plain = name in main.feature_names and column.kind not in MEDIA
        if is_plain:
            values = pd.Series(sources.values[:, (at := main.feature_names.index(name))])
            labels = dict(enumerate(main.categories[at] or ()))
            numbers, cells = (numbers * np.nan, values.map(labels)) if labels else (values, cells)
        if numbers.notna().mean() > 0.5 or (is_plain and numbers.notna().any()):
            bins = numbers.rank(method="dense") - 1
            if bins.max() >= SHADES:
                bins = (numbers.rank(method="average", pct=True) * SHADES).clip(upper=SHADES - 0.5) // 1
            ends = numbers.groupby(bins).agg(["min", "max"])
            shades = np.linspace(0, SHADES - 1, len(ends)).round().astype(int)
            names = [" to ".join(dict.fromkeys(map(figure, each))) for each in ends.to_numpy()]
            tints, rest = bins.map(dict(zip(ends.index, shades, strict=True))), "missing"
        else:
            common = cells[cells != ""].value_counts().index[: TINTS - SHADES]
            shades, names = np.arange(len(common)) + SHADES, [brief(each) for each in common]
            tints, rest = cells.map(dict(zip(common, shades, strict=True))), "other or missing"
        key = [
            LegendEntry("kept", int(tinted(np.array(0), shade)), text)
            for shade, text in zip(shades, names, strict=True)
        ]
        if tints.isna().any():
            key.append(LegendEntry("kept", int(tinted(np.array(0), NO_TINT)), rest))
        return cls(tints.fillna(NO_TINT).to_numpy(int), [LegendEntry("", -1, f"{brief(name)}:"), *key])
