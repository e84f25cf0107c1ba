"""A step of Compress as marks and lines for the map, and the key that explains them."""

from dataclasses import dataclass, replace

import numpy as np

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.compress.runs import Run
from casesculpt.maps.regions import Canvas
from casesculpt.scenes.errors import error_marks, large_error
from casesculpt.scenes.frames import Focus, Frame
from casesculpt.scenes.guiding import Guidance
from casesculpt.scenes.naming import Naming
from casesculpt.scenes.selection import LETTERS, RUSH, Wish
from casesculpt.scenes.shapes import MOST_ANIMATED, Layer, LegendEntry, Lines, Marks, Path, Tag, mark_size
from casesculpt.scenes.working import Working

_LINES_FOR_CHOSEN, _LINES_FOR_NEXT = 60, 14
_MOST_RINGED, _UNCHOSEN = 12, 0.22
_MOST_FAINT_MARKS, _MOST_CROSSES = 4000, 2000
_FLIP_HINT = "Predicted differently if the selected case goes."
_TERRITORY_HINT = "Changes class, to the stripes' colour, if the selected case goes."
_MOVES_HINT = "Without the case, the prediction here moves clearly, to the stripes' colour."
_FAINT = (("ghost", "deleted", 0.62), ("reference", "reference only", 0.55), ("test", "test row", 0.7))


def plotted_rows(run: Run, frame: Frame, layers: frozenset[str], lit: Mask | None) -> dict[str, Ints]:
    """The rows in sight, by the style of their mark."""
    alive = frame.alive
    groups = {
        "ghost": run.cases[~alive[run.cases]] if "ghosts" in layers else run.cases[:0],
        "reference": run.references[run.case_of[run.references] < 0][: None if "reference" in layers else 0],
        "test": run.test[: None if "test" in layers else 0],
    }
    # Beyond a few thousand, faint marks only hide the regions. Thinning by id keeps the same ones in sight.
    stride = 1 + len(run.train) // _MOST_FAINT_MARKS
    spared = np.zeros(len(alive), bool) if lit is None or lit.sum() > _MOST_FAINT_MARKS else lit
    thinned = {style: rows[(rows % stride == 0) | spared[rows]] for style, rows in groups.items()}
    return thinned | {"kept": np.flatnonzero(alive)}


@dataclass(eq=False)
class MapMarks:
    """`codes` gives each row's look, and `ringed` is the case whose turn it is."""

    run: Run
    naming: Naming
    frame: Frame
    focus: Focus
    wish: Wish
    xy: Floats
    canvas: Canvas
    codes: Ints
    ringed: int | None
    guidance: Guidance
    curve: Path | None

    def __post_init__(self) -> None:
        scale, self._key = self.canvas.scale, list[LegendEntry]()
        self._small = mark_size(len(self.run.train), scale)
        self._size = min(mark_size(len(self.frame.ranked), scale), max(1.6 * self._small, self.canvas.px(7)))

    def draw_focus(self) -> tuple[list[Layer], list[LegendEntry]]:
        return [*self._lines(), *self._chosen(), *self._about_the_focus()], self._key

    def draw(self, left: Ints) -> tuple[list[Layer], list[LegendEntry]]:
        """The rows that have just `left` vanish."""
        self._groups = plotted_rows(self.run, self.frame, self.wish.layers, self.guidance.lit)
        self._key = [LegendEntry("kept", -1, "kept", hint="In the case base at this step.")]
        if self.ringed is not None:
            name = "just deleted" if self.wish.beat == "gone" else "next to go"
            self._key.append(LegendEntry("next", -1, name, hint="The least competent case."))
        if self.curve:
            self._key.append(LegendEntry("ink", -1, "prediction"))
        drawn = [*self._faint(), *filter(None, [self.curve]), *self._lines(), *self._kept(left)]
        if len(self.focus.rows) > _MOST_RINGED:  # So many rings would be a smudge, so the rest fade.
            drawn = [replace(each, opacity=_UNCHOSEN) if isinstance(each, Marks) else each for each in drawn]
        if working := self.focus.working:  # Its few cases must stand out of the crowd.
            rows = np.array([working.worth.row, working.row, *(working.triple or ())[:3]])
            drawn = [replace(each, opacity=0.4) if isinstance(each, Marks) else each for each in drawn]
            drawn += [*self._working_lines(working), self._marks(rows, "kept", self._size)]
        else:
            drawn += self._readable()
        return [*drawn, *self._chosen(), *self._about_the_focus()], self._key

    def _marks(self, rows: Ints, style: str, size: float | Floats, motion: str = "") -> Marks:
        xy = self.xy.take(rows, axis=0)  # Several times as fast as indexing.
        return Marks(xy, style, size, self.codes[rows], motion, dimmed=self.guidance.dimmed(rows))

    def _readable(self) -> list[Layer]:
        """The kept cases as themselves, those in focus first, and the clusters' names."""
        rows, guidance, layers, shown = self._groups["kept"], self.guidance, self.wish.layers, []
        if "exhibits" in layers and self.naming.exhibits.kind:
            if len(self.focus.rows) > _MOST_RINGED:
                rows = rows[np.isin(rows, list(self.focus.rows))]
            rows = rows[np.argsort(rows != self.focus.row, kind="stable")]
            wrong = self.frame.wrong if "wrong" in layers else None
            shown = guidance.showcase(self.naming, self.xy, rows, self.codes[rows], wrong)
        return [*shown, guidance.names] if guidance.names and "names" in layers else shown

    def _faint(self) -> list[Layer]:
        for style, name, _ in _FAINT:
            if len(self._groups[style]) or (style == "ghost" and "ghosts" in self.wish.layers):
                self._key.append(LegendEntry(style, -1, name))
        return [
            self._marks(self._groups[style], style, max(2.5, scale * self._small))
            for style, _, scale in _FAINT
        ]

    def _kept(self, left: Ints) -> list[Layer]:
        frame, layers, kept, size = self.frame, self.wish.layers, self._groups["kept"], self._size
        sizes = size * _by_competence(frame.competence[kept]) if "sizes" in layers else size
        drawn: list[Layer] = [self._marks(kept, "kept", sizes)]
        if len(left) <= MOST_ANIMATED:
            drawn.append(self._marks(left, "kept", size, "vanish"))
        shown = np.concatenate(list(self._groups.values()))
        if "wrong" in layers and self.naming.is_numeric:
            errors, arms = frame.predicted - frame.y, max(6.0, self._small)
            marks, key = error_marks(self.xy, self.guidance.among(shown), errors, large_error(self.run), arms)
            drawn, self._key = drawn + marks, self._key + key
        elif "wrong" in layers:
            wrong = self.guidance.among(shown[frame.wrong[shown]])
            # Thousands of crosses would black the classes out. A power of two keeps the same ones in sight.
            stride = 1 << (len(wrong) // _MOST_CROSSES).bit_length()
            wrong, arms = wrong[wrong % stride == 0], max(3.0, 0.7 * self._small)
            drawn.insert(0, Marks(self.xy[wrong[~frame.alive[wrong]]], "wrong", arms, opacity=0.5))
            drawn.append(Marks(self.xy[wrong[frame.alive[wrong]]], "wrong", arms))
            name = f"wrong (1 in {stride} shown)" if stride > 1 else "called wrong"
            name = name if "test" in layers or stride > 1 else "wrong in training"
            self._key.append(
                LegendEntry("wrong", -1, name, hint="Each reference case is judged as the recipe scores it.")
            )
        if frame.pinned.any():
            drawn.append(Marks(self.xy[frame.pinned], "pinned", size + self.canvas.px(8)))
            self._key.append(LegendEntry("pinned", -1, "pinned"))
        return drawn

    def _chosen(self) -> list[Layer]:
        px, rows = self.canvas.px, np.array(sorted(self.focus.rows), int)
        tested = rows[self.run.case_of[rows] < 0]
        tested = tested[np.isin(tested, self.run.test)] if len(tested) else tested
        drawn: list[Layer] = [self._marks(tested, "test", 0.7 * self._small)]
        if len(rows) > _MOST_RINGED:
            others = rows[~self.frame.alive[rows] & ~np.isin(rows, self.run.test)]
            drawn.append(self._marks(others, "reference", max(3.0, 0.7 * self._small)))
            drawn.append(self._marks(rows[self.frame.alive[rows]], "kept", self._size))
        elif len(rows):
            drawn.append(Marks(self.xy[rows], "selected", px(24) if len(rows) == 1 else self._size + px(6)))
        if self.focus.spot is not None:
            drawn.append(Marks(np.array([self.focus.spot]), "selected", px(12)))
        return drawn

    def _about_the_focus(self) -> list[Layer]:
        focus, px, drawn = self.focus, self.canvas.px, list[Layer]()
        if self.ringed is not None:
            drawn.append(
                Marks(
                    self.xy[[self.ringed]],
                    "next",
                    px(22),
                    motion="" if self.wish.beat in ("weigh", "gone") else "appear",
                )
            )
        is_told = self.wish.beat == "gone" and not focus.rows
        is_weighed = (
            self.wish.shows_territory
            and focus.worth is not None
            and (is_told or bool(focus.rows and focus.worth.step == self.frame.step))
        )
        if is_weighed and self.naming.is_numeric:
            name = "ground that moved" if is_told else "ground that it moves"
            self._key += [] if self.curve else [LegendEntry("stripes", -1, name, hint=_MOVES_HINT)]
        elif is_weighed and focus.worth:
            flipped = self.xy[self.run.references[focus.worth.flips]]
            drawn.append(Marks(flipped, "lit" if is_told else "flip", self._size + px(9 if is_told else 7)))
            if is_told:
                self._key += [LegendEntry("lit", -1, "new answer"), LegendEntry("stripes", -1, "ground lost")]
            else:
                self._key.append(LegendEntry("flip", -1, "would flip", hint=_FLIP_HINT))
                self._key.append(LegendEntry("stripes", -1, "its territory", hint=_TERRITORY_HINT))
        if lettered := self.wish.lettered:
            drawn.append(Marks(self.xy[list(lettered)], "next", px(24)))
            return drawn + [Tag(self.xy[row], letter) for row, letter in zip(lettered, LETTERS, strict=True)]
        tagged = [] if focus.row is None else [focus.row]
        if working := focus.working:
            tagged = list(dict.fromkeys([*tagged, working.row, *(working.triple or ())[:3]]))
        highest = self.xy[tagged, 1].max(initial=-np.inf)
        if focus.worth and not focus.working and len(swayed := focus.worth.swayed):  # Clear of its lines.
            ends = self.xy[self.run.references[swayed]]
            highest = ends[ends[:, 0] > self.xy[focus.row, 0], 1].max(initial=highest)
        return drawn + [Tag(self.xy[row], self.naming.case(row), self.xy[row, 1] < highest) for row in tagged]

    def _lines(self) -> list[Layer]:
        focus, run, xy = self.focus, self.run, self.xy
        if focus.working:
            return []
        is_chosen = bool(focus.rows or focus.spot)
        if "influence" not in self.wish.layers or (self.wish.beat in (RUSH, "gone") and not is_chosen):
            return []
        if not (focus.verdict or focus.worth):
            return []
        if focus.verdict:
            rows, values = focus.verdict.rows, focus.verdict.push
            if self.naming.is_numeric:
                values = np.where(values >= 0.01, values, 0)
                self._key.append(LegendEntry("help", -1, "averaged"))
            else:
                self._key += [LegendEntry("help", -1, "for"), LegendEntry("harm", -1, "against")]
        else:
            hint = "Lines lead to the cases whose predictions it sways most; the inspector lists them all."
            self._key += [
                LegendEntry("help", -1, "helps", hint=hint),
                LegendEntry("harm", -1, "harms", hint=hint),
            ]
            if not focus.worth or (self.wish.beat == "pick" and not focus.rows):
                return []
            rows, values = run.references, focus.worth.sway
        start = np.array(focus.spot) if focus.row is None else xy[focus.row]
        places = np.flatnonzero(values)
        most = _LINES_FOR_CHOSEN if focus.rows and not focus.verdict else _LINES_FOR_NEXT
        places = places[np.argsort(-np.abs(values[places]), kind="stable")[:most]]
        strength = np.abs(values[places]) / np.abs(values[places]).max(initial=1e-300)
        return [
            Lines(start, xy[rows[places[side]]], strength[side], colour, dashed=colour == "harm")
            for colour, side in (("help", values[places] > 0), ("harm", values[places] < 0))
        ]

    def _working_lines(self, working: Working) -> list[Layer]:
        xy, full = self.xy, np.ones(1)
        if working.triple is None:
            colour = "harm" if working.worth.influence[working.place] < 0 else "help"
            self._key.append(LegendEntry(colour, -1, "this influence"))
            return [Lines(xy[working.worth.row], xy[[working.row]], full, colour, colour == "harm")]
        a, b, c, _ = working.triple
        self._key += [
            LegendEntry("harm", -1, "nearer, of another class"),
            LegendEntry("ink", -1, "further, a classmate"),
        ]
        return [Lines(xy[a], xy[[b]], full, "harm", dashed=True), Lines(xy[a], xy[[c]], full, "ink")]


def _by_competence(competence: Floats) -> Floats:
    ranks = np.searchsorted(np.sort(competence), competence) / max(len(competence), 1)
    return 0.55 + np.round(ranks * 5) / 5
