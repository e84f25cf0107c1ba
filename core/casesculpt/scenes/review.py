"""The scenes of Review: every row on the map, with the findings ringed."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casesculpt.arrays import Ints, Mask
from casesculpt.data.dataset import Dataset
from casesculpt.maps.projection import Projection
from casesculpt.maps.regions import Canvas
from casesculpt.review.exports import decisions_in
from casesculpt.review.findings import Findings
from casesculpt.scenes.dossiers import Dossier, Inquiry, quoted
from casesculpt.scenes.guiding import MapGuide
from casesculpt.scenes.scene import Scene, Words
from casesculpt.scenes.selection import Spotlight
from casesculpt.scenes.shapes import LOW_AGREEMENT, Layer, LegendEntry, Lines, Marks, Tag, mark_size
from casesculpt.words import chance

_MOST_BOXED = 300
_MOST_RINGED, _MOST_PLAIN, _MOST_PAIRS, _BACKGROUND = 60, 6000, 8, 0.45


@dataclass(frozen=True, eq=False)
class Sitting:
    """Where a review stands. `listed` are the rows in its list, and `selected` a group of them."""

    data: Dataset
    findings: Findings
    listed: Ints
    dossier: Dossier | None
    selected: Ints

    @cached_property
    def is_open(self) -> Mask:
        """The rows that have a class, and no decision yet."""
        is_open = self.data.target.known.copy()
        is_open[list(decisions_in(self.data))] = False
        return is_open

    @cached_property
    def is_scored(self) -> Mask:
        """The open rows whose present labels are those that the findings judged."""
        return self.is_open & (self.findings.data.outcomes == self.data.outcomes)

    @property
    def fixable(self) -> Ints:
        """The selected rows that have a suggestion."""
        return self.selected[(self.findings.has_suggestion & self.is_scored)[self.selected]]

    def suggestions(self) -> list[str]:
        """What fixing the selected rows would change, the commonest change first."""
        rows = self.fixable
        pairs = Counter(
            zip(self.data.outcomes[rows].tolist(), self.findings.suggested[rows].tolist(), strict=True)
        )
        word, common = self.data.target.rough, pairs.most_common(_MOST_PAIRS)
        lines = [
            f"{number:,} from {quoted(word(own))} to {quoted(word(other))}" for (own, other), number in common
        ]
        rest = len(rows) - sum(number for _, number in common)
        return [*lines, f"and {rest:,} more"] if rest else lines

    def tally(self) -> str:
        data = self.data
        dropped = int(data.is_dropped.sum())
        fixed = int(data.is_changed.sum()) - dropped
        counts = {"fixed": fixed, "kept": len(decisions_in(data)) - fixed - dropped, "dropped": dropped}
        return ", ".join(f"{number:,} {action}" for action, number in counts.items() if number)


@dataclass(frozen=True, eq=False)
class ReviewScene(Scene):
    now: Sitting
    agreement: float

    @property
    def cases(self) -> Ints:
        return self.kept

    def plotted(self) -> Ints:
        return self.guidance.among(self.kept)

    def name(self, row: int) -> str:
        suspicion = (
            f"Suspicion {chance(self.now.findings.suspicion[row])}" if self.now.is_scored[row] else None
        )
        return self.naming.told(row, self.now.data.outcomes[row], suspicion)

    def words(self) -> Words:
        headline, caution = self.now.findings.summary(self.now.is_open)
        counts = enumerate(self.now.data.target.counts().tolist())
        classes = [LegendEntry("kept", *self.naming.group(code), f"{rows:,}") for code, rows in counts]
        agrees = f"Neighbours on the map vote as the real ones do for {self.agreement:.0%} of rows"
        if self.naming.is_numeric:
            agrees = f"Neighbours on the map show {self.agreement:.0%} of how the real ones vary"
        if self.agreement < LOW_AGREEMENT and self.projection.view.kind != "tsne":
            agrees += ": try t-SNE"
        if (stride := 1 + len(self.now.data) // _MOST_PLAIN) > 1:
            agrees += f" · 1 row in {stride} is drawn"
        hint = f"{agrees}.\nRows are judged on all the features, and the map is one view of them."
        return Words(
            caution, headline, "", self.naming.scale or self.guidance.legend(classes), "", (agrees, hint)
        )

    def _marked(self) -> list[str]:
        if case := self.now.dossier:
            return [f"{self.naming.both(case.row, self.now.data.outcomes[case.row])} is selected"]
        return [
            f"{len(self.now.selected):,} rows are selected"
            if len(self.now.selected)
            else "Nothing is selected"
        ]

    def marks(self, previous: Scene | None) -> tuple[list[Layer], list[LegendEntry]]:
        now, xy, y, px = self.now, self.projection.xy, self.now.data.outcomes, self.canvas.px
        known = now.data.target.known
        plain = self.kept[self.kept % (1 + len(y) // _MOST_PLAIN) == 0]
        size = mark_size(len(plain), self.canvas.scale)

        def marks(
            rows: Ints, style: str = "kept", side: float = max(size, px(6)), opacity: float = 1
        ) -> Marks:
            codes = self.naming.looks(np.where(known[rows], y[rows], now.data.as_read.outcomes[rows]))
            return Marks(xy[rows], style, side, codes, opacity=opacity, dimmed=self.guidance.dimmed(rows))

        waiting, changed = now.listed[now.is_open[now.listed]], np.flatnonzero(now.data.is_changed)
        start = np.flatnonzero(waiting == now.dossier.row)[:1].sum() if now.dossier else 0
        ringed, ring = np.roll(waiting, -start)[:_MOST_RINGED], max(size, px(6)) + px(6)
        drawn: list[Layer] = [marks(plain, side=size, opacity=_BACKGROUND), marks(ringed)]
        drawn += [marks(ringed, "flip", ring)]
        name = "to review" if len(ringed) == len(waiting) else f"the next {len(ringed)}"
        key = [LegendEntry("flip", -1, name)] if len(ringed) else []
        if len(fixed := changed[known[changed]][:_MOST_PLAIN]):
            drawn += [marks(fixed), marks(fixed if len(fixed) <= _MOST_BOXED else fixed[:0], "pinned", ring)]
            key += [LegendEntry("pinned", -1, "fixed")] if len(fixed) <= _MOST_BOXED else []
        if len(dropped := changed[~known[changed]][:_MOST_PLAIN]):
            drawn.append(marks(dropped, "ghost"))
            key.append(LegendEntry("ghost", -1, "dropped"))
        if self.guidance.names:
            drawn.append(self.guidance.names)
        if (case := now.dossier) is None:
            return [
                *drawn,
                marks(now.selected[:_MOST_PLAIN]),
                marks(now.selected[:_MOST_BOXED], "selected", ring),
            ], key
        row, agrees = np.array([case.row]), case.agrees
        for colour, rows in (("help", case.around[agrees]), ("harm", case.around[~agrees])):
            drawn.append(Lines(xy[case.row], xy[rows], np.ones(len(rows)), colour, colour == "harm"))
        key += [LegendEntry("help", -1, "neighbour agrees"), LegendEntry("harm", -1, "disagrees")]
        drawn += [marks(case.around), marks(row, "kept" if known[case.row] else "ghost", ring - px(3))]
        return [*drawn, marks(row, "selected", px(24)), Tag(xy[case.row], self.naming.case(case.row))], key


class ReviewScenes:
    """Makes the scenes of one inquiry in one view. For one thread at a time."""

    def __init__(self, inquiry: Inquiry, projection: Projection) -> None:
        self._inquiry, self._projection = inquiry, projection
        self._guide = MapGuide(inquiry.naming, projection.xy)

    @cached_property
    def _agreement(self) -> float:
        return self._inquiry.agreement(self._projection)

    def at(self, now: Sitting, canvas: Canvas, spotlight: Spotlight) -> ReviewScene:
        shown = self._projection, canvas, None, self._inquiry.naming, self._guide.under(spotlight)
        return ReviewScene(0, now.data.ids, *shown, now, self._agreement)
