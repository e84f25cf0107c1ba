"""The scenes of Compress."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.compress.runs import Run
from casesculpt.maps.projection import Projection
from casesculpt.maps.regions import Canvas, Regions
from casesculpt.scenes.compress_marks import map_marks, plotted_rows
from casesculpt.scenes.frames import Focus, Frame, Frames
from casesculpt.scenes.scene import Scene, Words
from casesculpt.scenes.selection import Selection
from casesculpt.scenes.shapes import LOW_AGREEMENT, MOST_CLASSES_IN_FULL, Bars, Layer, LegendEntry
from casesculpt.words import number


@dataclass(frozen=True, eq=False)
class CompressScene(Scene):
    run: Run
    frame: Frame
    focus: Focus
    layers: frozenset[str]
    sharp: bool

    def name(self, row: int) -> str:
        return f"{self.run.sources.label(row)} ({self.run.target.word(self.frame.y[row])})"

    def plotted(self) -> Ints:
        return np.concatenate(list(plotted_rows(self.run, self.frame, self.layers).values()))

    def marks(self, previous: Scene | None) -> tuple[list[Layer], list[LegendEntry]]:
        left = self.left_since(previous)
        return map_marks(self.run, self.frame, self.focus, self.layers, self.projection.xy, self.canvas, left)

    def bars(self) -> Bars:
        """Every kept case's competence, from the next to go."""
        frame = self.frame

        def describe(row: int) -> str:
            return f"{self.name(row)}\nCompetence {number(frame.competence[row])}"

        return Bars(frame.ranked, frame.competence[frame.ranked], frame.y, self.run.sources.label, describe)

    def editable(self, action: str) -> list[int]:
        """The rows in focus that this edit suits. Test and reference rows are never among them."""
        rows = np.array(sorted(self.focus.rows) if self.focus.row is None else [self.focus.row], int)
        rows = rows[self.run.case_of[rows] >= 0]
        alive, pinned = self.frame.alive[rows], self.frame.pinned[rows]
        suits = {"delete": alive, "restore": ~alive, "pin": alive & ~pinned, "unpin": pinned}
        return rows[suits.get(action, slice(None))].tolist()

    def words(self) -> Words:
        evaluation = self.frame.evaluation
        lost = ", ".join(map(self.run.target.word, self.frame.lost_classes))
        if lost and not self.run.problem.predictor.gives_shares:
            lost += ". A class with no case still has an energy, often the lowest"
        result = " · ".join(filter(None, [evaluation.test_text, evaluation.verdict]))
        warning = f"No case is left of {lost}." if lost else ""
        return Words(
            self.frame.caption, evaluation.kept_text, result, self._classes(), warning, self._agreement()
        )

    def change(self) -> tuple[str, str]:
        evaluation = self.frame.evaluation
        if evaluation.change is None:
            return "", ""
        if evaluation.is_untouched:
            return evaluation.guessing_text, ""
        text = " · ".join(
            filter(None, [f"Change in accuracy: {evaluation.change_text}", evaluation.balanced_text])
        )
        return text, f"{text}\n“Likely” is a 95% interval. Balanced accuracy is the mean of the classes' own."

    def _classes(self) -> list[LegendEntry]:
        evaluation, entries = self.frame.evaluation, []
        tested, before, after = map(
            evaluation.test.counts, (slice(None), evaluation.before, evaluation.after)
        )
        for code, name in enumerate(map(str, self.run.target.labels)):
            kept, cases, rows = evaluation.kept[code], evaluation.cases[code], tested[code]
            right = f"{before[code]}→{after[code]}" if self.frame.step else f"{before[code]}"
            hint = f"{name}: {kept:,} of {cases:,} cases kept"
            hint += f"; test rows right: {right} of {rows}" if rows else ""
            if len(self.run.target.labels) > MOST_CLASSES_IN_FULL:
                entries.append(LegendEntry("kept", code, name, str(kept), hint, "0" * len(str(cases))))
            else:
                detail = f"{kept} kept · {right} of {rows} right" if rows else f"{kept} kept"
                widest = f"{cases} kept · {rows}→{rows} of {rows} right" if rows else f"{cases} kept"
                entries.append(LegendEntry("kept", code, name, detail, hint, widest))
        return entries

    def _agreement(self) -> tuple[str, str]:
        if self.projection.is_exact:
            return "The map is exact: the model has only these features.", ""
        rows = "test rows" if len(self.run.test) else "training rows"
        text = f"Map agrees with the model on {self.frame.agreement:.0%} of {rows}"
        if self.frame.agreement < LOW_AGREEMENT:
            text += ": try " + ("learning in the 2D view" if self.projection.view.kind == "tsne" else "t-SNE")
        return (
            text,
            f"{text}.\nThe model works on all the features, and the map is one view of it. "
            "The figure is averaged over predicted classes.",
        )


class CompressScenes:
    """Makes the scenes of one run in one view. For one thread at a time."""

    def __init__(self, run: Run, projection: Projection) -> None:
        self.run, self.projection, self.regions = run, projection, Regions(projection)

    @cached_property
    def frames(self) -> Frames:
        return Frames(self.run, self.projection)

    def at(
        self,
        step: int,
        canvas: Canvas,
        layers: frozenset[str],
        selection: Selection,
        asks_why: bool,
        hurry: bool,
    ) -> CompressScene:
        run, frame, pixels, sharp = self.run, self.frames.frame(step), None, True
        focus = Focus.on(self.frames, frame, selection, asks_why)
        canvas = replace(canvas, shaded="confidence" in layers, with_first_borders="start" in layers)
        if "regions" in layers:
            is_held = selection.rows and focus.row is not None and frame.alive[focus.row]
            base, held = run.trace.at(step), int(run.case_of[focus.row]) if is_held else None
            pixels, sharp = self.regions.picture(base.predictor, base.alive, canvas, hurry, held)
        shown = step, np.flatnonzero(frame.alive), self.projection, canvas, pixels
        return CompressScene(*shown, run, frame, focus, layers, sharp)
