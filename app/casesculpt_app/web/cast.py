"""The cases that a page shows: their places, names, cells and pictures."""

import io
import json
import math
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from casesculpt.arrays import Floats, Ints
from casesculpt.data.columns import Column
from casesculpt.maps.projection import Projection
from casesculpt.scenes.naming import Naming
from casesculpt.space.views import Rect
from casesculpt.words import brief

Json = dict[str, Any]
MOST_CASES, SPAN = 1500, 8000
"""Places are whole numbers from 0 to `SPAN` over the ground."""
_MOST_COLUMNS, _LONGEST_CELL, _LONGEST_TEXT, _THUMBNAIL = 8, 60, 600, 48
_NARROWEST, _WIDEST, _KEY = 1.0, 3.2, np.array([SPAN + 1, 1])


def compact(data: Json) -> str:
    """Steps and grounds are written as texts, so that the page need only read those that it shows."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False)


def evenly(items: Ints, most: int) -> Ints:
    return items if len(items) <= most else items[np.linspace(0, len(items) - 1, max(most, 0)).astype(int)]


def ground_for(projection: Projection) -> Rect:
    """Enough of the plane to fill a map of any usual shape."""
    left, bottom, *size = projection.bounds
    width, height = size / projection.shown_units
    wide, high = (max(width, height * _WIDEST), max(height, width / _NARROWEST)) * projection.shown_units
    return left + (size[0] - wide) / 2, bottom + (size[1] - high) / 2, float(wide), float(high)


class Cast:
    """The page numbers its cases by their place in `rows`. `codes` go by row id."""

    def __init__(self, rows: Ints, naming: Naming, projection: Projection, codes: Ints) -> None:
        self.rows, self.naming, self.projection, self._codes = rows, naming, projection, codes
        self.rect, self.numbers = ground_for(projection), np.full(len(projection.xy), -1)
        self.numbers[rows] = np.arange(len(rows))
        self._points: dict[int, int] = {}
        self._corner, self._scale = np.array(self.rect[:2]), SPAN / np.array(self.rect[2:])
        self._own_points = self.points(projection.xy[rows])
        self._own_keys = np.sort([*self._points, (SPAN + 1) ** 2])

    def placed(self, xy: Floats) -> Ints:
        return ((xy - self._corner) * self._scale + 0.5).astype(int)

    def points(self, xy: Floats) -> list[int]:
        """Numbers for these places, so that each is written once."""
        return [self._points.setdefault(key, len(self._points)) for key in self._keys(xy).tolist()]

    def has_case_at(self, xy: Floats) -> np.ndarray:
        keys = self._keys(xy)
        return self._own_keys[self._own_keys.searchsorted(keys)] == keys

    def _keys(self, xy: Floats) -> Ints:
        return np.minimum(np.maximum(self.placed(xy.reshape(-1, 2)), 0), SPAN) @ _KEY

    def to_json(self) -> Json:
        """Once every scene has been written."""
        naming, projection, rows = self.naming, self.projection, self.rows.tolist()
        columns = [naming.features[at] for at in naming.ranking[:_MOST_COLUMNS]]
        outcome = [str(naming.sources.main.target_column)] if naming.is_numeric else []
        left, bottom, width, height = projection.bounds
        across, up = self.rect[2:] / projection.shown_units
        axes = [{"name": axis.name, "categories": axis.categories} for axis in projection.axes]
        if naming.is_discreet:
            axes = [axis | {"categories": axis["categories"] and []} for axis in axes]
        has_texts, names = naming.exhibits.kind == "text", [naming.case(row) for row in rows]
        return {
            "points": np.column_stack(np.divmod(list(self._points), SPAN + 1)).ravel().tolist(),
            "rect": self.rect,
            "aspect": across / up,
            "bounds": self.placed(np.array([[left, bottom], [left + width, bottom + height]]))
            .ravel()
            .tolist(),
            "axes": axes if projection.has_scales else None,
            "at": self._own_points,
            "codes": self._codes[self.rows].tolist(),
            "names": names,
            "tags": [naming.tag(row) for row in rows],
            "columns": outcome + [column.name for column in columns],
            "columnsInBars": 0 if naming.exhibits.kind or max(map(len, names), default=0) > 7 else 2,
            "cells": [self._cells(row, columns) for row in rows],
            "texts": [brief(naming.exhibits.text(row), _LONGEST_TEXT) for row in rows] if has_texts else None,
            "sheet": {"side": self._side, "across": self._across} if self._pictures else None,
        }

    def _cells(self, row: int, columns: list[Column]) -> list[str]:
        """A mark's shade does not say a number exactly, so a number comes first."""
        naming = self.naming
        own = [naming.target.rough(naming.target.y[row])] if naming.is_numeric else []
        return own + [brief(naming.cell(row, each), _LONGEST_CELL) for each in columns]

    @cached_property
    def _pictures(self) -> list[Any]:
        exhibits = self.naming.exhibits
        return [exhibits.picture(row) for row in self.rows.tolist()] if exhibits.kind == "picture" else []

    @cached_property
    def _side(self) -> int:
        sides = [max(each.shape[:2]) for each in self._pictures if each is not None]
        return min(_THUMBNAIL, max(sides, default=1))

    @property
    def _across(self) -> int:
        return math.ceil(len(self.rows) ** 0.5)

    def sheet(self) -> bytes | None:
        """Every picture in one WebP, row by row."""
        if not self._pictures:
            return None
        side, across, encoded = self._side, self._across, io.BytesIO()
        sheet = Image.new("RGB", (side * across, side * across), "white")
        for place, picture in enumerate(self._pictures):
            if picture is not None:
                square = ImageOps.pad(Image.fromarray(picture), (side, side), color="white")
                sheet.paste(square, (place % across * side, place // across * side))
        sheet.save(encoded, "WEBP", lossless=side < 32, quality=70, method=2)
        return encoded.getvalue()
