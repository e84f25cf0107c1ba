"""Where the shipped data sets, lessons and icon are."""

from functools import reduce
from importlib.resources import files
from importlib.resources.abc import Traversable
from operator import truediv
from pathlib import Path


def asset(*parts: str) -> Traversable:
    # An editable install holds a copy of the assets from install time; the checkout's are current.
    root = Path(__file__).parents[2]
    folder = root / "assets" if (root / "pyproject.toml").is_file() else files("casesculpt_assets")
    return reduce(truediv, parts, folder)  # Python 3.11 joins a namespace package one part at a time.
