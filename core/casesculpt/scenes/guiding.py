"""What keeps a map of many cases readable: names on the clusters, the cases themselves, and a spotlight."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.spatial import KDTree

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.maps.regions import Canvas
from casesculpt.scenes.keywords import telling_words, words_in
from casesculpt.scenes.naming import Naming
from casesculpt.scenes.selection import Spotlight
from casesculpt.scenes.shapes import MOST_CLASSES_IN_FULL, Layer, LegendEntry, Names, Showcase
from casesculpt.words import count

_MOST_ROWS, _AROUND, _PURE_ENOUGH = 10_000, 12, 0.6
_CLUSTERS, _TEXTS_A_CLUSTER = 16, 25
_FITS_THE_LEGEND, _PARTLY_LIT = 16, 0.1


@dataclass(frozen=True, eq=False)
class Guidance:
    """For one scene. `lit` runs over row ids, and is None when nothing is in the spotlight."""

    spotlight: Spotlight
    lit: Mask | None
    classes: frozenset[int] | None
    """Those that the spotlight falls on."""
    names: Names | None
    offers_search: bool

    def among(self, rows: Ints) -> Ints:
        return rows if self.lit is None else rows[self.lit[rows]]

    def dimmed(self, rows: Ints) -> Mask | None:
        return None if self.lit is None else ~self.lit[rows]

    def painted(self, canvas: Canvas) -> Canvas:
        return canvas if self.classes is None else replace(canvas, paint=canvas.paint.only(self.classes))

    def legend(self, entries: list[LegendEntry]) -> list[LegendEntry]:
        """Dozens of classes are named on the map instead."""
        if self.spotlight.classes:
            return [entry for entry in entries if entry.code in self.spotlight.classes]
        return entries if len(entries) <= _FITS_THE_LEGEND else []

    def showcase(
        self, naming: Naming, xy: Floats, rows: Ints, codes: Ints, wrong: Mask | None = None
    ) -> list[Layer]:
        """`codes` are those of `rows`, and `wrong` runs over row ids."""
        if not naming.exhibits.kind:
            return []
        is_lit = slice(None) if self.lit is None else self.lit[rows]
        rows, exhibits = rows[is_lit], naming.exhibits
        crossed = () if wrong is None else frozenset(rows[wrong[rows]].tolist())
        return [Showcase(xy[rows], rows, codes[is_lit], exhibits, crossed)]

    def found(self, kept: Ints, cases: Ints) -> str:
        if self.lit is None:
            return ""
        if not (total := len(self.among(cases))):
            return "No case matches"
        return f"{count(total, 'case')}, {len(self.among(kept)):,} kept"


class MapGuide:
    """For one run in one view. Only the naming's training rows place the names."""

    def __init__(self, naming: Naming, xy: Floats) -> None:
        self._naming, self._xy = naming, xy
        self._rows = naming.training[:: 1 + len(naming.training) // _MOST_ROWS]
        self._last: Guidance | None = None

    def under(self, spotlight: Spotlight) -> Guidance:
        naming, has_many = self._naming, len(self._naming.target.labels) > MOST_CLASSES_IN_FULL
        spotlight = replace(spotlight, classes=spotlight.classes & {*range(len(naming.target.labels))})
        if self._last is None or self._last.spotlight != spotlight:
            is_crowded, lit, classes = has_many or naming.exhibits.kind == "text", self._lit(spotlight), None
            names = self._names if is_crowded else None
            if lit is not None and len(naming.target.labels):
                shares = naming.target.counts(lit) / np.maximum(naming.target.counts(), 1)
                classes = spotlight.classes or frozenset(np.flatnonzero(shares >= _PARTLY_LIT).tolist())
                names = names and names.only(np.isin(names.codes, [*classes]))
            self._last = Guidance(spotlight, lit, classes, names, is_crowded)
        return self._last

    def _lit(self, spotlight: Spotlight) -> Mask | None:
        y, lit = self._naming.target.y, None
        if spotlight.words.strip():
            lit = np.isin(np.arange(len(y)), self._naming.exhibits.with_words(spotlight.words))
        if spotlight.classes:
            lit = np.isin(y, list(spotlight.classes)) & (True if lit is None else lit)
        return lit

    @cached_property
    def _names(self) -> Names | None:
        naming, xy = self._naming, self._xy[self._rows]
        if len(naming.target.labels) < 2:
            return self._by_words(xy)
        y = naming.target.y[self._rows]
        around = KDTree(xy).query(xy, np.arange(1, 1 + min(_AROUND, len(xy))))[1]
        purity, places = (y[around] == y[:, None]).mean(axis=1), []
        for code in np.argsort(-np.bincount(y[y >= 0]), kind="stable"):
            # Where it keeps to itself, nearest to its middle. A class that is strewn about gets no name.
            if len(own := np.flatnonzero((y == code) & (purity >= _PURE_ENOUGH))) > 0.1 * (y == code).sum():
                places.append(own[np.linalg.norm(xy[own] - np.median(xy[own], axis=0), axis=1).argmin()])
        return Names(
            xy[places],
            [naming.kind(code) for code in y[places]],
            y[places],
            len(naming.target.labels) <= _FITS_THE_LEGEND,
        )

    def _by_words(self, xy: Floats) -> Names | None:
        clusters = min(_CLUSTERS, len(np.unique(xy, axis=0)) // _TEXTS_A_CLUSTER)
        if clusters < 2:
            return None
        middles, member = kmeans2(xy, clusters, minit="++", seed=0)
        words = np.array([words_in(self._naming.exhibits.text(row)) for row in self._rows.tolist()])
        texts = [
            ", ".join(telling_words([*words[member == each]], [*words[member != each]], 2))
            for each in range(clusters)
        ]
        return Names(middles, texts, np.full(clusters, -1)).only(np.array(texts) != "")
