"""A measure against the step, as every timeline draws it. Light to import."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Array, Floats
from casesculpt.scenes.spoken import read_out, sentences

DASHED, DOTTED = (4.0, 2.0), (1.0, 2.0)
HINDSIGHT = (
    "The grey line is chosen with hindsight, as a yardstick: “offline greedy” sees the whole stream first, "
    "and then takes the case that adds most, again and again."
)


@dataclass(frozen=True, eq=False)
class Curve:
    """`colour` names a colour of the theme. `dashes` and `width` are in units of the usual line's width.

    One with no name stays out of the legend.
    """

    name: str
    steps: Array
    values: Floats
    colour: str = "accent"
    dashes: tuple[float, ...] = ()
    spread: Floats | None = None
    """One standard error, drawn as a band round it."""
    width: float = 1.0
    opacity: float = 1.0

    def value(self, step: int) -> float:
        return float(np.interp(step, self.steps, self.values, right=np.nan)) if len(self.steps) else np.nan


class Level(NamedTuple):
    """A figure to judge the main curve against."""

    name: str
    value: float
    colour: str
    dashes: tuple[float, ...]
    width: float = 1.0
    opacity: float = 1.0


class Peaks(NamedTuple):
    """Points to mark."""

    name: str
    steps: Array
    values: Floats


Symbol = Curve | Level | str
"""In a legend: a line, or "star", "band" or "peak"."""


@dataclass(frozen=True, eq=False)
class Track:
    """The first curve is the main one. `band` is the range that counts as good as the best."""

    last: int
    curves: list[Curve]
    template: str = "{:.0%}"
    band: tuple[float, float] | None = None
    band_name: str = ""
    chosen: int | None = None
    """The axis is scaled to the steps up to this one, so that a final collapse does not flatten the rest."""
    ticks: list[int] = field(default_factory=list)
    levels: list[Level] = field(default_factory=list)
    """The last may lie far below, and then is only named."""
    sizes: dict[float, str] = field(default_factory=dict)
    """Labels, by step. With them the axis goes by the root of what is left, since the end matters most."""
    chosen_name: str = "chosen"
    meaning: str = ""
    is_an_error: bool = False
    """Then lower is better, and the last level may lie far above."""
    peaks: Peaks | None = None
    limits: tuple[float, float] | None = None
    """In place of the range that suits the curves."""
    admits_test_curve: bool = False
    """Whether there are test rows, and their result is in this axis's unit."""

    @cached_property
    def range(self) -> tuple[float, float]:
        if self.limits:
            return self.limits
        until = self.last if self.chosen is None else self.chosen
        marked = [*(self.band or ()), *(level.value for level in self.levels[:-1])]
        edges = [
            (c, c.values + side * (0 if c.spread is None else c.spread))
            for c in self.curves
            for side in (-1, 1)
        ]
        values = np.concatenate([*(edge[c.steps <= until] for c, edge in edges), marked])
        values = values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
        every = np.concatenate([*(edge for _, edge in edges), [level.value for level in self.levels]])
        every = every[np.isfinite(every)]
        least = 0.02 * high if self.is_an_error else 0.01
        room = max((high - low) / 3, least) if self.levels else max(high - low, 0.08 * abs(high))
        low, high = max(low - room, every.min(initial=low)), min(high + room, every.max(initial=high))
        high = min(high, 1) if self.levels and not self.is_an_error else high
        return (low, high) if high > low else (low - (abs(low) or 1) * 0.1, high)

    def along(self, step: Array | float) -> Array:
        """From 0 to 1."""
        done = np.asarray(step) / max(self.last, 1)
        return 1 - np.sqrt(np.maximum(1 - done, 0)) if self.sizes else done

    def step_at(self, along: float) -> int:
        return round(self.last * (1 - (1 - along) ** 2 if self.sizes else along))

    def height(self, values: Floats | float) -> Floats:
        """From 0 to 1, within the range."""
        low, high = self.range
        return (np.asarray(values) - low) / (high - low)

    def value(self, step: int) -> float:
        """The main curve's."""
        return self.curves[0].value(step)

    def text(self, value: float) -> str:
        return self.template.format(value).replace("-", "−")

    def reading(self, step: int) -> str:
        name, value = self.curves[0].name, self.value(step)
        return f"{name}: {self.text(value)}" if np.isfinite(value) else name

    def in_words(self, step: int) -> str:
        lines = [(each.name, each.value(step)) for each in self.curves if each.name]
        lines += [(each.name, each.value) for each in self.levels]
        return sentences(
            position_text(step, self.last),
            "" if self.chosen is None else f"The star is at step {self.chosen:,}: {self.chosen_name}",
            read_out([f"{name}: {self.text(value)}" for name, value in lines if np.isfinite(value)]),
        )

    @property
    def legend(self) -> list[tuple[Symbol, str]]:
        entries: list[tuple[Symbol, str]] = [(curve, curve.name) for curve in self.curves if curve.name]
        for level in self.levels:
            beyond = " ↓" if level.value < self.range[0] else " ↑" if level.value > self.range[1] else ""
            entries.append((level, f"{level.name} {self.text(level.value)}{beyond}"))
        entries += [("peak", self.peaks.name)] if self.peaks else []
        entries += [("star", self.chosen_name)] if self.chosen is not None else []
        entries += [("band", self.band_name)] if self.band and self.band_name else []
        entries += [("band", "how far off it may be")] if self.curves[0].spread is not None else []
        return entries


def position_text(step: int, last: int) -> str:
    return f"Step {step:,} of {last:,}"
