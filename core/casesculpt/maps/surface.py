"""From a coarse grid of predicted numbers to a smooth surface, with a contour at each tick of the key."""

from typing import NamedTuple, Self

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.data.quantities import Quantities
from casesculpt.jit import kernel
from casesculpt.maps.picture import Paint, Picture, between, nearness_on
from casesculpt.work import in_slices

_TINT, _CONTOUR = 1.45, 0.2


class Surface(NamedTuple):
    """Places on the colour scale, from 0 to 1: each grid point's, the first contour's, and their spacing."""

    heights: Floats
    first: float
    spacing: float

    @classmethod
    def of(cls, predictions: Floats, target: Quantities, with_contours: bool) -> Self:
        heights = target.fractions(predictions).astype(np.float32)
        for axis in range(2):  # A plain mean of k cases moves in steps, whose edges would be jagged.
            inner = np.moveaxis(heights, axis, 0)
            inner[1:-1] = (inner[:-2] + 2 * inner[1:-1] + inner[2:]) / 4
        ticks = target.fractions(target.ticks) if with_contours else [1.0]
        return cls(heights, float(ticks[0]), float(ticks[1] - ticks[0]) if len(ticks) > 1 else 2.0)

    def draw(self, presence: Floats, size: tuple[int, int], paint: Paint, shaded: bool = True) -> Picture:
        width, height = size
        pixels, bands = np.empty((height, width), np.uint32), np.empty((height, width), np.uint8)
        heights, nearness = np.empty((height, width), np.float32), nearness_on(self.heights.shape, presence)
        colours = (paint.scale - paint.background) * surface_strength(paint)
        inks = [each.astype(np.float32) for each in (colours, paint.ink - paint.background, paint.background)]
        out = pixels, bands, heights
        in_slices(lambda part: _draw(part.start, part.stop, self, nearness, *inks, *out), height, 3 * width)
        return Picture(pixels.view(np.uint8).reshape(height, width, 4), bands, heights)


def surface_strength(paint: Paint) -> float:
    return _TINT * paint.strongest


@kernel
def _draw(
    lo: int, hi: int, surface: Surface, nearness: Floats, colours: Floats, ink: Floats, background: Floats,
    pixels: Ints, bands: Ints, heights: Floats,
) -> None:  # fmt: skip
    grid, first, spacing = surface
    (height, width), (rows, columns) = pixels.shape, grid.shape
    across, upward = (columns - 1) / width, (rows - 1) / height
    for row in range(lo, hi):
        y = (height - row - 0.5) * upward
        i = int(y)
        up = y - i
        for column in range(width):
            x = (column + 0.5) * across
            j = int(x)
            level, near = between(grid, i, j, up, x - j), between(nearness, i, j, up, x - j)
            turns = (level - first) / spacing
            # The distance to a contour over the slope is that distance in pixels.
            along = (between(grid, i, j, up, 1.0) - between(grid, i, j, up, 0.0)) * across
            above = (between(grid, i, j, 1.0, x - j) - between(grid, i, j, 0.0, x - j)) * upward
            off, slope = abs(turns - np.rint(turns)) * spacing, along * along + above * above
            line = (
                _CONTOUR * (1 - off / np.sqrt(slope)) if off * off < slope and 1e-3 < level < 0.999 else 0.0
            )
            shade, pixel = int(level * (len(colours) - 1)), 0xFF
            for c in range(3):
                tint = colours[shade, c] * (1 - line) + ink[c] * line
                pixel = pixel << 8 | int(background[c] + tint * near + 0.5)
            pixels[row, column], bands[row, column], heights[row, column] = pixel, int(turns + 1), level
