"""Regions as shapes rather than pixels, which any colours can fill at any size."""

from typing import NamedTuple

import numpy as np
from contourpy import LineType, contour_generator
from scipy.ndimage import find_objects

from casesculpt.arrays import Floats, Ints
from casesculpt.maps.picture import Field, Paint, strength_of
from casesculpt.maps.surface import Surface, surface_strength

_STRAIGHT, _PASSES, _SHORT = 0.06, 6, 12  # of a cell


class Outline(NamedTuple):
    """Points run from 0 to 1 over the grid, from its bottom left. Grids are (rows, columns).

    A colour is a place in `Paint.palette`. A number has `shades` and `contours`, and no `areas`.
    """

    strength: Floats
    areas: list[tuple[int, list[Floats]]]
    """Each colour's rings, to fill by the even-odd rule."""
    shades: Ints | None = None
    contours: tuple[Floats, ...] = ()


def outline(field: Field | Surface, paint: Paint, shaded: bool, colours: Ints | None = None) -> Outline:
    """`colours` are the regions', if they are not the classes' own."""
    if isinstance(field, Surface):
        heights = field.heights
        levels = [each for each in np.arange(field.first, 0.999, field.spacing) if each > 1e-3]
        lines = [
            line / (np.array(heights.shape[::-1]) - 1) for level in levels for line in _lines(heights, level)
        ]
        shades = len(paint.classes) + (heights * (len(paint.scale) - 1)).astype(int)
        return Outline(np.full(heights.shape, surface_strength(paint)), [], shades, tuple(lines))
    areas, ordered = [], np.partition(field.behind, min(1, field.behind.shape[2] - 1), axis=2)
    lowest, second = ordered[..., 0], ordered[..., 1] if ordered.shape[2] > 1 else ordered[..., 0] + 1
    cells = np.array(field.winner.shape[::-1]) - 1
    for region, box in enumerate(find_objects(field.winner.astype(int) + 1)):
        if box is None:
            continue
        part = tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in box)
        own, wins = field.behind[..., region][part], field.winner[part] == region
        lead = np.where(wins, np.maximum(second[part] - own, 1e-7), np.minimum(lowest[part] - own, -1e-7))
        # A rim far below zero closes every ring at the grid's edge.
        rimmed, corner = np.pad(lead.clip(-1e3, 1e3), 1, constant_values=-1e9), (part[1].start, part[0].start)
        rings = [(ring + corner - 1) / cells for ring in _lines(rimmed, 0)]
        areas.append((region if colours is None else int(colours[region]), rings))
    return Outline(np.broadcast_to(strength_of(field, paint, shaded), field.winner.shape), areas)


def _lines(heights: Floats, level: float) -> list[Floats]:
    """In cells."""
    lines = contour_generator(z=heights, line_type=LineType.Separate).lines(level)
    return [_simplified(np.asarray(line)) for line in lines]


def _simplified(points: Floats) -> Floats:
    """Every other point may go in each pass, if it lies on the line between its neighbours."""
    for _ in range(_PASSES):
        if len(points) <= _SHORT:
            break
        before, middle, after = points[:-2:2], points[1:-1:2], points[2::2]
        chord, arm = after - before, middle - before
        is_needed = np.ones(len(points), bool)
        away = np.abs(chord[:, 0] * arm[:, 1] - chord[:, 1] * arm[:, 0])
        is_needed[1:-1:2] = away >= _STRAIGHT * np.hypot(*chord.T)
        if is_needed.all():
            break
        points = points[is_needed]
    return points
