"""Where the shipped data sets, lessons and icon are."""

from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path


def asset(*parts: str) -> Traversable:
    # An editable install holds a copy of the assets from install time; the checkout's are current.
    root = Path(__file__).parents[2]
    folder = root / "assets" if (root / "pyproject.toml").is_file() else files("casesculpt_assets")
    return folder.joinpath(*parts)
