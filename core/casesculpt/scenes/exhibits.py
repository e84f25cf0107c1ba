"""The thing that a case is: its text or its picture. A row of pixels is a picture too."""

import math
import re
from functools import cached_property, lru_cache, partial
from pathlib import PureWindowsPath

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.data.dataset import Dataset
from casesculpt.data.sources import Sources
from casesculpt.errors import InputError
from casesculpt.files.cells import text_at
from casesculpt.files.pictures import thumbnail_pixels

_PIXEL = re.compile(r"(?:pixel|pix|px)[ _]?\d+(?:[,_ x]\d+)?|\d+x\d+", re.IGNORECASE)
_FEWEST_PIXELS, _DECODED, _LONGEST_SHOWN = 36, 3000, 20_000


class Exhibits:
    """`kind` is "text", "picture", or "" for rows that are best shown as their features."""

    def __init__(self, sources: Sources, are_hidden: bool = False) -> None:
        self._sources, shown = sources, None if are_hidden else sources.main.shown
        self.are_pixels = shown is None and not are_hidden and _is_square_of_pixels(sources.main)
        self.kind = "picture" if self.are_pixels else shown.kind if shown else ""
        self.column = shown.name if shown else None
        shades = _shades(sources.main.values) if self.are_pixels else None
        self.picture = lru_cache(_DECODED)(partial(_picture, sources, shades))
        """A row's, as (height, width, 3) bytes; None if it has none."""

    def text(self, row: int) -> str:
        """Whole, as it came. For a picture, its path."""
        part, place = self._sources.locate(row)
        text = text_at(part.table.cells[part.shown.index], place).strip() if part.shown else ""
        return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"

    def line(self, row: int, most: int = 160) -> str:
        """The start of a text, or a picture's file name."""
        text = self.text(row)
        return " ".join(text[:most].split()) if self.kind == "text" else PureWindowsPath(text).name

    @cached_property
    def long_text(self) -> int:
        """The letters that nine texts in ten stay within."""
        rows = range(0, len(self._sources), 1 + len(self._sources) // 300)
        return max(int(np.percentile([len(self.text(row)) for row in rows], 90)), 1)

    def with_words(self, words: str) -> Ints:
        """The rows that have a word that starts with each of these: in their text, or else in a cell."""
        wanted = words.casefold().split()
        if self.kind == "text":
            # Scripts that have no capitals often have no spaces either.
            starts = [
                re.compile(("(?<!\\w)" if word[0].islower() else "") + re.escape(word)) for word in wanted
            ]
            return np.flatnonzero([all(each.search(text) for each in starts) for text in self._folded])
        return np.array(sorted(set.intersection(*({*self._sources.search(word)} for word in wanted))), int)

    @cached_property
    def _folded(self) -> list[str]:
        return [self.text(row).casefold() for row in range(len(self._sources))]


def _is_square_of_pixels(data: Dataset) -> bool:
    """Blank pixels are constant, and so no features, but they belong to the picture."""
    names = [column.name for column in data.columns if _PIXEL.fullmatch(column.name)]
    is_square = len(names) >= _FEWEST_PIXELS and math.isqrt(len(names)) ** 2 == len(names)
    return is_square and {*data.feature_names} <= {*names} and not data.categorical.any()


def _shades(values: Floats) -> tuple[float, float]:
    """The values that show as paper and as ink. The commoner end is the paper."""
    sample = np.nan_to_num(values[:: 1 + len(values) // 200])
    low, high = float(sample.min()), float(sample.max())
    return (low, high) if sample.mean() < (low + high) / 2 else (high, low)


def _picture(sources: Sources, shades: tuple[float, float] | None, row: int) -> Array | None:
    part, place = sources.locate(row)
    if shades is None:
        try:
            is_picture = part.shown is not None and part.shown.kind == "picture"
            return (
                thumbnail_pixels(part.shown.pictures["thumbnails"][place])
                if part.shown and is_picture
                else None
            )
        except InputError:  # Too many to read, where they only show the rows.
            return None
    paper, ink = shades
    places = np.array(
        [column.role == "feature" for column in sources.main.columns if _PIXEL.fullmatch(column.name)]
    )
    inked = np.zeros(len(places))
    inked[places] = np.nan_to_num((part.values[place] - paper) / ((ink - paper) or 1)).clip(0, 1)
    grey = (255 * (1 - inked)).astype(np.uint8).reshape(math.isqrt(len(places)), -1)
    return np.repeat(grey[..., None], 3, axis=2)
