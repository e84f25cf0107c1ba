"""From a coarse grid of scores to a screen-sized picture with smooth borders."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.jit import inline, kernel
from casesculpt.predictors.base import Predictor
from casesculpt.work import in_slices

_HATCH_PERIOD, _MOVED = 7, 0.02  # of the colour scale
_GREYS = np.linspace(0.05, 0.6, 256)[:, None]


@dataclass(frozen=True, eq=False)
class Paint:
    """Colours as (red, green, blue) from 0 to 255, and how strongly regions tint the background."""

    classes: Floats
    background: Floats
    ink: Floats
    faintest: float
    strongest: float
    scale: Floats
    """For numbers, from the lowest to the highest."""

    @property
    def palette(self) -> Floats:
        return np.vstack([self.classes, self.scale])

    def in_grey(self) -> "Paint":
        """For when colours mean something else. Neighbouring classes still differ a little."""
        depth = 0.25 + 0.2 * (np.arange(len(self.classes)) % 3)[:, None]
        depth, ramp = (self.background + each * (self.ink - self.background) for each in (depth, _GREYS))
        return replace(self, classes=depth, scale=ramp)

    def only(self, codes: Collection[int]) -> "Paint":
        """The other classes' ground is left bare."""
        is_shown = np.isin(np.arange(len(self.classes)), list(codes))[:, None]
        return replace(self, classes=np.where(is_shown, self.classes, self.background))


class Field(NamedTuple):
    """For each grid point: how far each class is behind, the winner, and its lead from 0 to 1."""

    behind: Floats
    winner: Ints
    confidence: Floats

    @classmethod
    def of(cls, scores: Floats, predictor: Predictor) -> "Field":
        behind = np.empty(scores.shape, np.float32)
        winner, lead = np.empty(scores.shape[:2], np.uint8), np.empty(scores.shape[:2], np.float32)
        _rank(np.ascontiguousarray(scores), predictor.cases_.classes.favoured, behind, winner, lead)
        # Energies have no natural scale, so their shading is relative to the rest of the map.
        full = 1.0 if predictor.gives_shares else float(np.percentile(lead[::3, ::3], 85)) or 1.0
        # Whole votes tie over whole areas. A small head start puts their borders between points.
        head_start = 0.15 if predictor.local and not predictor.graded else 1e-4
        behind *= np.float32(1 / full)
        np.put_along_axis(behind, winner[..., None], -head_start, axis=2)
        _round_off(behind, winner, predictor.cases_.classes.favoured)
        return cls(behind, winner, np.minimum(lead / np.float32(full), 1))

    def draw(self, presence: Floats, size: tuple[int, int], paint: Paint, shaded: bool = True) -> "Picture":
        return draw(self, presence, size, paint, shaded)


class Picture(NamedTuple):
    pixels: Array  # (height, width, 4) bytes: blue, green, red, alpha; the top row comes first
    winner: Array  # (height, width) class codes, or for numbers the bands between contours
    heights: Array | None = None  # for numbers, the places on the colour scale


def draw(field: Field, presence: Floats, size: tuple[int, int], paint: Paint, shaded: bool = True) -> Picture:
    """Scores are interpolated before the winner is taken, so borders are curves rather than stairs."""
    width, height = size
    pixels, winner = np.empty((height, width), np.uint32), np.empty((height, width), np.uint8)
    nearness = nearness_on(field.winner.shape, presence)
    tint = (strength_of(field, paint, shaded) * nearness).astype(np.float32)
    colours = (paint.classes - paint.background).astype(np.float32)
    arguments = (field.behind, field.winner, tint, nearness, colours, paint.background.astype(np.float32))
    in_slices(lambda part: _draw(part.start, part.stop, *arguments, pixels, winner), height, 3 * width)
    return Picture(pixels.view(np.uint8).reshape(height, width, 4), winner)


def strength_of(field: Field, paint: Paint, shaded: bool) -> Floats | float:
    return paint.faintest + (paint.strongest - paint.faintest) * (field.confidence if shaded else 0.6)


def nearness_on(shape: tuple[int, ...], presence: Floats) -> Floats:
    """How strongly each grid point is tinted: faintly, far from any data."""
    _stretch(presence, nearness := np.empty(shape, np.float32))
    return 0.3 + 0.7 * nearness


def hatch(picture: Picture, other: Picture, paint: Paint) -> None:
    """Stripe and outline the part of `picture` where `other` clearly has another answer, in its colour."""
    if picture.heights is None or other.heights is None:
        differs, colours, places = picture.winner != other.winner, paint.classes, other.winner
    else:
        differs, colours = np.abs(picture.heights - other.heights) > _MOVED, paint.scale
        places = (other.heights * (len(colours) - 1)).astype(np.uint8)
    rows, columns = np.nonzero(differs)
    striped = (rows + columns) % _HATCH_PERIOD < 2
    rows, columns = rows[striped], columns[striped]
    _tint(picture, (rows, columns), colours[places[rows, columns]], 0.75)
    _tint(picture, _edges(differs), paint.ink, 0.35)


def trace_borders(picture: Picture, earlier: Picture, paint: Paint) -> None:
    """Dot the borders of an earlier picture onto this one."""
    rows, columns = _edges(earlier.winner)
    dotted = (rows // 4 + columns // 4) % 2 == 0
    _tint(picture, (rows[dotted], columns[dotted]), paint.ink, 0.7)


def _edges(labels: Array) -> tuple[Ints, Ints]:
    rows, columns = np.nonzero((labels[1:, 1:] != labels[:-1, 1:]) | (labels[1:, 1:] != labels[1:, :-1]))
    return rows + 1, columns + 1


def _tint(picture: Picture, where: tuple[Ints, Ints], colour: Floats, share: float) -> None:
    place = (*where, slice(0, 3))
    picture.pixels[place] = (1 - share) * picture.pixels[place] + share * colour[..., ::-1]


@kernel
def _rank(scores: Floats, favoured: Ints, behind: Floats, winner: Ints, lead: Floats) -> None:
    for i in range(scores.shape[0]):
        for j in range(scores.shape[1]):
            best, runner_up = favoured[0], np.inf
            for place in range(1, len(favoured)):
                r = favoured[place]
                runner_up = min(runner_up, max(scores[i, j, r], scores[i, j, best]))
                if scores[i, j, r] < scores[i, j, best]:
                    best = r
            for r in range(scores.shape[2]):
                behind[i, j, r] = scores[i, j, r] - scores[i, j, best]
            winner[i, j], lead[i, j] = best, min(runner_up - scores[i, j, best], 1e30)


@kernel
def _round_off(behind: Floats, winner: Ints, favoured: Ints) -> None:
    """Scores that jump, as whole votes do, would give a staircase. So blur them, but only along borders."""
    rows, columns = winner.shape
    places, count = np.empty((rows * columns, 2), np.int64), 0
    for i in range(1, rows - 1):
        for j in range(1, columns - 1):
            is_edge = False
            for k in range(9):
                is_edge |= winner[i - 1 + k // 3, j - 1 + k % 3] != winner[i, j]
            if is_edge:
                places[count, 0], places[count, 1], count = i, j, count + 1
    blurred = np.zeros((count, len(favoured)), np.float32)
    for _ in range(2):
        for at in range(count):
            blurred[at] = 0
            for k in range(9):
                i, j = places[at, 0] - 1 + k // 3, places[at, 1] - 1 + k % 3
                weight = np.float32((1 + k // 3 % 2) * (1 + k % 3 % 2) / 16)
                for r in range(len(favoured)):
                    blurred[at, r] += weight * behind[i, j, r]
        for at in range(count):
            i, j, best = places[at, 0], places[at, 1], favoured[0]
            for r in favoured:
                behind[i, j, r] = blurred[at, r]
                if blurred[at, r] < blurred[at, best]:
                    best = r
            winner[i, j] = best


@inline
def between(grid: Floats, i: int, j: int, up: float, right: float) -> float:
    low = grid[i, j] + (grid[i, j + 1] - grid[i, j]) * right
    return low + (grid[i + 1, j] + (grid[i + 1, j + 1] - grid[i + 1, j]) * right - low) * up


@kernel
def _stretch(small: Floats, out: Floats) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            y = row * (small.shape[0] - 1) / (out.shape[0] - 1)
            x = column * (small.shape[1] - 1) / (out.shape[1] - 1)
            i, j = min(int(y), small.shape[0] - 2), min(int(x), small.shape[1] - 2)
            out[row, column] = between(small, i, j, y - i, x - j)


@kernel
def _draw(
    lo: int, hi: int, behind: Floats, winners: Ints, tint: Floats, nearness: Floats, colours: Floats,
    background: Floats, pixels: Ints, classes: Ints,
) -> None:  # fmt: skip
    height, width = pixels.shape
    rows, columns = winners.shape
    across, upward = (columns - 1) / width, (rows - 1) / height
    for row in range(lo, hi):
        y = (height - row - 0.5) * upward
        i = int(y)
        up = y - i
        for column in range(width):
            x = (column + 0.5) * across
            j = int(x)
            right, best = x - j, winners[i, j]
            strength = between(tint, i, j, up, right)
            red, green, blue = colours[best, 0], colours[best, 1], colours[best, 2]
            if best != winners[i, j + 1] or best != winners[i + 1, j] or best != winners[i + 1, j + 1]:
                lowest, second, runner_up = np.inf, best, np.inf
                for corner in range(4):
                    r = winners[i + corner // 2, j + corner % 2]
                    score = between(behind[:, :, r], i, j, up, right)
                    if score < lowest:
                        second, runner_up, best, lowest = best, lowest, r, score
                    elif r != best and score < runner_up:
                        second, runner_up = r, score
                # The lead over its slope is the distance to the border, in pixels.
                ours, theirs, lead = behind[:, :, best], behind[:, :, second], runner_up - lowest
                along = between(theirs, i, j, up, right + across) - between(ours, i, j, up, right + across)
                above = between(theirs, i, j, up + upward, right) - between(ours, i, j, up + upward, right)
                away = lead / (np.hypot(along - lead, above - lead) + 1e-12)
                mixed = max(0.0, 0.5 - 0.5 * away)
                strength += (0.8 * nearness[i, j] - strength) * max(0.0, 1 - away / 1.3)
                red = colours[best, 0] * (1 - mixed) + colours[second, 0] * mixed
                green = colours[best, 1] * (1 - mixed) + colours[second, 1] * mixed
                blue = colours[best, 2] * (1 - mixed) + colours[second, 2] * mixed
            classes[row, column] = best
            pixels[row, column] = (
                0xFF000000
                | int(background[0] + red * strength + 0.5) << 16
                | int(background[1] + green * strength + 0.5) << 8
                | int(background[2] + blue * strength + 0.5)
            )
