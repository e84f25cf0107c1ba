"""Lessons as data: the built-in TOML files, and those that teachers capture. Light to import."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import Any

from casesculpt.assets import asset
from casesculpt.errors import require_choice
from casesculpt.scenes.selection import DEFAULT_LAYERS

PANES = {
    "compress": {"stage": "Map", "timeline": "Timeline", "competence": "Bars", "inspector": "Inspector"},
    "stream": {"stage": "Map", "timeline": "Timeline", "lanes": "Sieves"},
}
PLAY_SECONDS = 8
GUESS, PICK = "Guess which case goes next", "Pick ten cases to beat the algorithm"
_LASTING = ("mode", "data", "controls", "settings", "view")


@dataclass(frozen=True)
class Moment:
    """One page; docs/teaching.md describes the fields. With no `data` it is about the user's own."""

    mode: str = "compress"
    data: str = ""
    controls: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    view: str = ""
    features: tuple[int, int] = (0, 1)
    bearings: tuple[tuple[int, float, float], ...] = ()
    """A few rows with their places, so that the map faces as it did when it was captured."""
    edits: tuple[dict[str, Any], ...] = ()
    keep: str = ""
    caption: str = ""
    panes: tuple[str, ...] = ("stage",)
    point: str = ""
    step: int | str = 0
    play: bool = False
    select: str | tuple[int, ...] = ()
    spot: tuple[float, float] | None = None
    lane: int | None = None
    asks_why: bool = False
    working: bool = False
    shows_next: bool = False
    shows_territory: bool = False
    shows_wrong: bool = False
    """Whether the layer of crosses is on. Where a caption does not explain them, they only puzzle."""
    layers: tuple[str, ...] = tuple(sorted(DEFAULT_LAYERS))
    colour_by: str | None = None
    test_curve: bool = False
    chart: str = ""
    board: str = ""
    heading: str = ""
    beside: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_choice("mode of a lesson's page", self.mode, PANES)
        for pane in filter(None, (*self.panes, self.point)):
            require_choice("pane", pane, PANES[self.mode])

    @property
    def question(self) -> str:
        return "working" if self.working else "prediction" if self.asks_why else "worth"


@dataclass(frozen=True)
class Lesson:
    title: str = "My lesson"
    moments: tuple[Moment, ...] = ()
    summary: str = ""

    def heading(self, page: int) -> str:
        return f"{self.title} · {page + 1} of {len(self.moments)}"


@cache
def lessons() -> dict[str, Lesson]:
    """By name: a file's, less the number that orders it."""
    files = sorted((each for each in asset("lessons").iterdir() if each.name.endswith(".toml")), key=str)
    return {
        re.sub(r"^\d+-|\.toml$", "", file.name): _read(tomllib.loads(file.read_text(encoding="utf-8")))
        for file in files
    }


def lesson_titles() -> dict[str, str]:
    return {name: f"{number}. {each.title}" for number, (name, each) in enumerate(lessons().items(), 1)}


def find_lesson(text: str) -> str | None:
    """By its name or its number, as in "worth", "2" or "lesson 2"."""
    wanted = re.sub(r"^lesson[-_ ]?", "", text.strip().casefold()).replace(" ", "-")
    return next((name for at, name in enumerate(lessons(), 1) if wanted in (name, str(at))), None)


def lesson_after(name: str) -> str | None:
    return dict(pairwise(lessons())).get(name)


def _read(written: dict[str, Any]) -> Lesson:
    lasting, moments = dict[str, Any](), []
    for moment in written["moment"]:
        lasting |= {name: moment[name] for name in _LASTING if name in moment}
        moments.append(Moment(**(lasting | moment)))
    return Lesson(written["title"], tuple(moments), written["summary"])
