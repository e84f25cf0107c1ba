"""Generated data sets. Each shape gives points and class numbers; `overlap` blurs the classes together."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from casesculpt.arrays import Floats, Ints

Shape = Callable[[int, float, Generator], tuple[Floats, Ints]]


def _polar(radius: Floats | float, angle: Floats) -> Floats:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _even_classes(size: int, count: int, random: Generator) -> Ints:
    return random.permutation(size) % count


def moons(size: int, overlap: float, random: Generator) -> tuple[Floats, Ints]:
    classes = _even_classes(size, 2, random)
    arc = _polar(1.0, random.uniform(0, np.pi, size))
    points = np.where(classes[:, None] == 0, arc, (1.0, 0.5) - arc)
    return random.normal(points, 0.03 + 0.5 * overlap), classes


def haystack(size: int, overlap: float, random: Generator) -> tuple[Floats, Ints]:
    """The moons, among features that say nothing."""
    points, classes = moons(size, overlap, random)
    return np.column_stack([points, random.normal(size=(size, 10))]), classes


def rings(size: int, overlap: float, random: Generator) -> tuple[Floats, Ints]:
    # The outer ring is twice as long, so it gets more of the points.
    classes = (_even_classes(size, 5, random) >= 2).astype(np.int64)
    points = _polar(1.0 + classes, random.uniform(0, 2 * np.pi, size))
    return random.normal(points, 0.04 + 0.55 * overlap), classes


def spirals(size: int, overlap: float, random: Generator) -> tuple[Floats, Ints]:
    classes = _even_classes(size, 2, random)
    turns = 1.5 * np.sqrt(random.uniform(0.02, 1, size))  # The root spreads points evenly along the arm.
    points = _polar(2 * turns, 2 * np.pi * turns + np.pi * classes)
    return random.normal(points, 0.03 + 0.5 * overlap), classes


def blobs(size: int, overlap: float, random: Generator) -> tuple[Floats, Ints]:
    classes = _even_classes(size, 3, random)
    return random.normal(_polar(2.0, np.pi / 2 + 2 * np.pi * classes / 3), 0.3 + 1.7 * overlap), classes


def checkerboard(size: int, overlap: float, random: Generator) -> tuple[Floats, Ints]:
    squares = np.column_stack(np.divmod(_even_classes(size, 9, random), 3))
    points = squares + random.uniform(0.04, 0.96, (size, 2))
    return random.normal(points, 0.4 * overlap), squares.sum(axis=1) % 2


def drift(size: int, overlap: float, random: Generator) -> tuple[Floats, Ints]:
    """Three clusters that turn and travel as the rows go by, so early cases go out of date."""
    classes, time = _even_classes(size, 3, random), np.linspace(0, 1, size)
    centres = _polar(2.0, 2 * np.pi * (classes + 0.75 * time) / 3) + np.outer(time, (6.0, 1.5))
    return random.normal(centres, 0.2 + 1.2 * overlap), classes


SHAPES: dict[str, Shape] = {
    shape.__name__: shape for shape in (moons, haystack, rings, spirals, blobs, checkerboard, drift)
}


CORNERS = (0, 1.85, 2.15, 4.35, 4.65, 7.35, 7.65, 10), (20, 20, 80, 80, 40, 40, 100, 100)


def curve(size: int, noise: float, random: Generator) -> tuple[Floats, Floats]:
    """Four flat stretches, joined by short ramps."""
    across = random.uniform(0, 10, size)
    return across[:, None], random.normal(np.interp(across, *CORNERS), 0.1 + 20 * noise)


def hills(size: int, noise: float, random: Generator) -> tuple[Floats, Floats]:
    """Two hills and a hollow on a plain."""
    points, heights = random.uniform((0, 0), (10, 6), (size, 2)), np.full(size, 300.0)
    for centre, width, height in (((2.8, 3.9), 1.5, 600), ((7.4, 2.0), 1.1, 400), ((7.2, 4.7), 1.0, -200)):
        heights += height * np.exp(-(((points - centre) / width) ** 2).sum(axis=1))
    return points, random.normal(heights, 1 + 150 * noise)


SURFACES = {"curve": (curve, ["x", "y"]), "hills": (hills, ["east", "north", "height"])}


def mislabel(classes: Ints, share: float, random: Generator) -> Ints:
    """Move that share of the rows to another class."""
    count = int(classes.max()) + 1
    rows = random.permutation(len(classes))[: round(share * len(classes))]
    noisy = classes.copy()
    noisy[rows] = (classes[rows] + random.integers(1, count, len(rows))) % count
    return noisy


HOLIDAY_HEADERS = ["Code", "Holiday", "Region", "Transport", "Month", "Lodging", "Persons", "Nights", "Price"]
_SUMMER = ("May", "June", "July", "August", "September")
_BETWEEN = ("March", "April", "May", "September", "October", "November")
# Each kind of holiday's regions, months, lengths and price for a person and night.
_HOLIDAYS = {
    "Beach": (("Algarve", "Crete", "Majorca", "Sicily", "Baltic coast"), _SUMMER, (7, 10, 14, 21), 55),
    "Walking": (("Tyrol", "Highlands", "Black Forest", "Crete"), (*_SUMMER, "October"), (5, 7, 14), 45),
    "City": (("Paris", "Prague", "Lisbon", "Rome"), (*_BETWEEN, "December"), (2, 3, 4, 7), 85),
    "Skiing": (("Tyrol", "Savoy", "Dolomites"), ("December", "January", "February", "March"), (4, 7, 14), 95),
    "Spa": (("Black Forest", "Baltic coast", "Dolomites"), _BETWEEN, (3, 7, 14), 75),
    "Language": (("Paris", "Lisbon", "Rome"), ("April", "July", "August"), (14, 21, 28), 50),
}
_FAR = {"Algarve", "Crete", "Majorca", "Sicily", "Lisbon"}
_FARES = {"Car": 40, "Coach": 60, "Train": 110, "Plane": 240}
_LODGINGS = {"Flat": 0.6, "Two stars": 0.75, "Three stars": 1.0, "Four stars": 1.4, "Five stars": 2.1}


def holidays(size: int, random: Generator) -> list[list[str]]:
    """A made-up catalogue in which place, season and price hang together."""
    kinds = random.choice(list(_HOLIDAYS), size, p=(0.34, 0.2, 0.18, 0.14, 0.09, 0.05)).tolist()
    lodgings = random.choice(list(_LODGINGS), size, p=(0.25, 0.2, 0.3, 0.18, 0.07)).tolist()
    parties = random.choice(np.arange(1, 7), size, p=(0.12, 0.42, 0.14, 0.2, 0.06, 0.06)).tolist()
    draws, luck = random.random((size, 4)).tolist(), random.lognormal(0, 0.12, size).tolist()
    rows = []
    for row, (kind, lodging, persons) in enumerate(zip(kinds, lodgings, parties, strict=True)):
        regions, months, lengths, rate = _HOLIDAYS[kind]
        where, when, how_long, how = draws[row]
        region, nights = regions[int(where * len(regions))], lengths[int(how_long * len(lengths))]
        transport = "Plane" if region in _FAR else list(_FARES)[int(how * len(_FARES))]
        price = round(persons * (nights * rate * _LODGINGS[lodging] + _FARES[transport]) * luck[row])
        month = months[int(when * len(months))]
        figures = map(str, (persons, nights, price))
        rows.append([f"H{row + 1:04}", kind, region, transport, month, lodging, *figures])
    return rows
