"""What scenes are made of. Sizes are in pixels, and colours are named. Light to import."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.scenes.spoken import read_out, sentences
from casesculpt.words import signed

if TYPE_CHECKING:
    from casesculpt.data.quantities import Quantities
    from casesculpt.data.target import Target
    from casesculpt.scenes.exhibits import Exhibits

LOW_AGREEMENT = 0.8
MOST_CLASSES_IN_FULL = 8
MOST_ANIMATED = 30
_LEAST_SPAN = 0.03
UNIT = (
    "One prediction is what it costs when one reference case goes from clearly right to clearly wrong. "
    "Below zero, the case base is better off without the case."
)
NUMBER_UNIT = (
    "A typical error is the mean squared error of one reference case at this step. "
    "Below zero, the case base is better off without the case."
)
COMPETENCE = "How much a case does for the predictions: its weighted influences, added up."
SHAPES, SHADES, TINTS = 7, 5, 12
"""The first `SHADES` tints run from low to high, and the rest are for categories."""
PLAIN_BAR = -2
"""The code of a bar that stands for no class."""
NO_TINT, FIRST_TINTED = TINTS, 42 * SHAPES
FIRST_SHADED, LEVELS = FIRST_TINTED + (TINTS + 1) * SHAPES, 24


def looks(target: "Target", y: Array) -> Ints:
    """Codes for the marks of these outcomes: a class's own, or a disc in a shade of the colour scale."""
    if y.dtype.kind != "f":
        return y
    levels = np.rint(cast("Quantities", target).fractions(y) * (LEVELS - 1))
    return np.nan_to_num(FIRST_SHADED + SHAPES * levels, nan=-1).astype(int)


def tinted(codes: Ints, tints: Ints | int) -> Ints:
    """Codes for marks in their classes' shapes, but in these tints."""
    return FIRST_TINTED + SHAPES * np.asarray(tints) + np.maximum(codes, 0) % SHAPES


@dataclass(frozen=True, eq=False)
class Marks:
    """`size` is a diameter, for all or for each. `motion` is "", "appear" or "vanish"."""

    xy: Floats
    style: str
    size: float | Floats
    codes: Ints | None = None
    motion: str = ""
    opacity: float = 1.0
    dimmed: Mask | None = None
    """Those that lie outside the spotlight."""


@dataclass(frozen=True, eq=False)
class Lines:
    """From one point to many. `strength` runs from 0 to 1; `colour` names a colour of the theme."""

    start: Floats
    ends: Floats
    strength: Floats
    colour: str
    dashed: bool = False

    @property
    def weights(self) -> Ints:
        """From 0 to 3."""
        return np.minimum((self.strength * 4).astype(int), 3)


@dataclass(frozen=True, eq=False)
class Path:
    """A line through these points."""

    xy: Floats


@dataclass(frozen=True, eq=False)
class Tag:
    """A few words beside a point."""

    at: Floats
    text: str
    is_below: bool = False


@dataclass(frozen=True, eq=False)
class Showcase:
    """Rows to show as their pictures or texts, where there is room. Earlier ones have the right of way."""

    xy: Floats
    rows: Ints
    codes: Ints
    exhibits: "Exhibits"
    wrong: Collection[int] = ()
    """Rows that are marked as predicted wrongly."""


@dataclass(frozen=True, eq=False)
class Names:
    """Of clusters, as far as there is room. Earlier ones have the right of way."""

    xy: Floats
    texts: list[str]
    codes: Ints
    are_in_the_legend: bool = False

    def only(self, wanted: Mask) -> "Names":
        return replace(
            self, xy=self.xy[wanted], texts=[*compress(self.texts, wanted)], codes=self.codes[wanted]
        )


Layer = Marks | Lines | Path | Tag | Showcase | Names


class Illustrated(str):
    """A tooltip's words, with a picture to go above them."""

    picture: Array | None = None


class LegendEntry(NamedTuple):
    """`style` is a mark's style, "help", "harm" or "dotted" for a line, "stripes", or "scale"."""

    style: str
    code: int
    name: str
    detail: str = ""
    hint: str = ""
    widest_detail: str = ""
    """Room is kept for this, so that entries stay put while their counts change."""
    ticks: tuple[tuple[float, str], ...] = ()
    """On the colour scale: places from 0 to 1, and their values."""


def legend_in_words(entries: list[LegendEntry]) -> str:
    return read_out(
        [
            f"Colour shows {each.hint}"
            if each.ticks
            else ": ".join(filter(None, (each.name.removesuffix(":"), each.detail)))
            for each in entries
        ]
    )


def scale_key(outcomes: "Target") -> list[LegendEntry]:
    """The key to the colours of a number; nothing for classes."""
    if outcomes.y.dtype.kind != "f":
        return []
    target = cast("Quantities", outcomes)
    ticks = zip(target.fractions(target.ticks).tolist(), map(target.rough, target.ticks), strict=True)
    low, high = map(target.rough, (target.extent.low, target.extent.high))
    hint = f"{target.name}, from {low} or less to {high} or more. Marks and the ground share this scale."
    return [LegendEntry("scale", -1, target.name, hint=hint, ticks=tuple(ticks))]


@dataclass(frozen=True, eq=False)
class Bars:
    """One bar for each of `rows`, in the order to show. `codes` and the functions go by row id."""

    rows: Ints
    values: Floats
    codes: Ints
    name: Callable[[int], str]
    describe: Callable[[int], str]
    text: Callable[[float], str] = signed
    headings: tuple[str, ...] = ()
    cells: Callable[[int], list[str]] = lambda row: []
    """A few features of a row, under `headings`, to show where there is room."""
    exhibits: "Exhibits | None" = None
    merits: Floats | None = None
    """Their signs say which bars help and which harm, where those of the `values` are directions."""

    def __len__(self) -> int:
        return len(self.rows)

    def place_of(self, row: int) -> int | None:
        places = np.flatnonzero(self.rows == row)
        return int(places[0]) if len(places) else None

    def reading(self, place: int) -> str:
        return f"{self.name(int(self.rows[place]))}, at {self.text(self.values[place])}"

    def in_words(self) -> str:
        highest, lowest = int(self.values.argmax()), int(self.values.argmin())
        if len(self) == 1:
            return f"One bar: {self.reading(0)}."
        if highest == lowest:
            return f"{len(self):,} bars, all at {self.text(self.values[0])}."
        return sentences(
            f"{len(self):,} bars",
            f"The highest is {self.reading(highest)}",
            f"The lowest is {self.reading(lowest)}",
        )

    def zero_and_scale(self, length: float) -> tuple[float, float]:
        """Where zero falls along a length, and the length of one unit."""
        low, high = min(self.values.min(), 0), max(self.values.max(), 0)
        if (
            self.merits is None and 1e-12 < (span := high - low) < _LEAST_SPAN
        ):  # Next to nothing must look it.
            return length * low / -span, length / _LEAST_SPAN
        return (
            (length / 2, 0)
            if high - low <= (1e-12 if self.merits is None else 0)
            else (length * low / (low - high), length / (high - low))
        )


def mark_size(count: int, scale: float) -> float:
    """A diameter at which this many marks stay apart."""
    return round(10 * scale) / 10 * min(11.5, max(3.0, 11.5 * (100 / max(count, 1)) ** 0.27))
