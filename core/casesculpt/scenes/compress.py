"""The scenes of Compress."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.compress.runs import Run
from casesculpt.maps.projection import CurveProjection, Projection
from casesculpt.maps.regions import Canvas, Regions, build_map
from casesculpt.scenes import captions
from casesculpt.scenes.colouring import Colouring
from casesculpt.scenes.compress_marks import MapMarks, plotted_rows
from casesculpt.scenes.errors import PredictedCurve
from casesculpt.scenes.explanations import Explainer, Explanation, NumberExplainer, bars_of
from casesculpt.scenes.frames import Focus, Frame, Frames
from casesculpt.scenes.guiding import MapGuide
from casesculpt.scenes.neighbourhood import Neighbours
from casesculpt.scenes.profiles import GroupProfile
from casesculpt.scenes.scene import Scene, Words
from casesculpt.scenes.selection import LETTERS, RUSH, Selection, Wish
from casesculpt.scenes.shapes import (
    LOW_AGREEMENT,
    MOST_CLASSES_IN_FULL,
    Bars,
    Layer,
    LegendEntry,
    Path,
    tinted,
)
from casesculpt.words import number, out_of, signed

_VERDICTS = {
    "within noise": "As accurate as before, within noise",
    "too few test rows to tell": "Too few test rows to rule out a loss",
}
_MEASURES = (
    "Balanced accuracy is the mean of the classes' own.",
    "An error is the root of the mean squared error (RMSE), in the outcome's own unit.",
)
LIKELY = (
    "The test rows are only a sample, so “likely” gives the range in which the true change probably lies: "
    "a 95% interval."
)
_WORTH_A_MENTION = 0.03
_ASK = "Click any case, kept or deleted, to ask why."


@dataclass(frozen=True, eq=False)
class CompressScene(Scene):
    run: Run
    neighbours: Neighbours
    wish: Wish
    frame: Frame
    ranking: Frame
    """The frame whose bars are shown: in the beat "gone", they have yet to re-rank."""
    focus: Focus
    weakest: Focus | None
    """The focus on the ringed case, whatever is selected."""
    is_result: bool
    """At the chosen step, no case goes next: the scene is about those that stay."""
    colouring: Colouring | None
    sharp: bool
    curve: Path | None

    @property
    def moment(self) -> tuple[int, str]:
        return self.step, self.wish.beat

    @property
    def ringed(self) -> int | None:
        return None if self.is_result or not self.wish.shows_next else self.ranking.next_row

    @property
    def is_about_the_kept(self) -> bool:
        return self.is_result and self.wish.selection == Selection()

    def name(self, row: int) -> str:
        return self.naming.told(row, self.frame.y[row])

    @property
    def cases(self) -> Ints:
        return self.run.cases

    def plotted(self) -> Ints:
        groups = plotted_rows(self.run, self.frame, self.wish.layers, self.guidance.lit)
        return self.guidance.among(np.concatenate(list(groups.values())))

    def marks(self, previous: Scene | None) -> tuple[list[Layer], list[LegendEntry]]:
        return self._map_marks().draw(self.left_since(previous))

    def focus_marks(self) -> tuple[list[Layer], list[LegendEntry]]:
        """Only those that are about the case in focus."""
        return self._map_marks().draw_focus()

    def _map_marks(self) -> MapMarks:
        y, ringed = self.frame.looks, self.ringed
        codes = tinted(y, self.colouring.tints) if self.colouring else y
        about = self.run, self.naming, self.frame, self.focus, self.wish
        return MapMarks(*about, self.projection.xy, self.canvas, codes, ringed, self.guidance, self.curve)

    def bars(self) -> Bars:
        """Every kept case's competence, in predictions, from the next to go."""
        frame = self.ranking
        bars = bars_of(self.naming, frame, frame.ranked, frame.competence[frame.ranked] * frame.unit)

        def describe(row: int) -> str:
            raw = frame.competence[row]
            worth = f"Competence {signed(raw * frame.unit)} {self.naming.unit[0]}s; raw {number(raw)}"
            doubt = (
                f"Its {'value' if self.naming.is_numeric else 'label'} may be wrong, so it goes early."
                if frame.doubted[row]
                else None
            )
            return self.naming.told(row, frame.y[row], worth, doubt)

        return replace(bars, describe=describe)

    def explanation(self) -> Explanation:
        explainer = (NumberExplainer if self.naming.is_numeric else Explainer)(
            self.run, self.naming, self.frame, self.focus
        )
        is_general = self.wish.beat == RUSH or not (self.wish.shows_next or self.is_result)
        if is_general and self.wish.selection == Selection():
            return explainer.tally()
        if not self.is_about_the_kept:
            return explainer.explain()
        said, bars = Explanation("★ The cases that stay", rest=_ASK), self.bars()
        if not self.naming.exhibits.kind:
            return said
        best = replace(bars, rows=bars.rows[::-1], values=bars.values[::-1])
        return replace(said, bars=best, bars_title=("The most competent of them", self.naming.unit[1]))

    def kept_profile(self, code: int | None = None) -> GroupProfile:
        """The kept against the deleted, of one class or range, or of all. This takes a moment."""
        cases, y = self.run.cases, self.frame.y
        cases = cases if code is None else cases[self.run.target.groups(y[cases]) == code]
        groups = cases[self.frame.alive[cases]], cases[~self.frame.alive[cases]]
        return GroupProfile.of(self.naming, self.neighbours, y, groups, ("kept", "deleted"))

    def selection_profile(self) -> GroupProfile:
        """The selected rows against the other cases. This takes a moment."""
        rows = np.array(sorted(self.focus.rows), int)
        groups = rows, np.setdiff1d(self.run.cases, rows)
        return GroupProfile.of(self.naming, self.neighbours, self.frame.y, groups, ("selected", "rest"))

    def editable(self, action: str) -> list[int]:
        """The rows in focus that this edit suits. Test and reference rows are never among them."""
        rows = np.array(sorted(self.focus.rows) if self.focus.row is None else [self.focus.row], int)
        rows = rows[self.run.case_of[rows] >= 0]
        alive, pinned = self.frame.alive[rows], self.frame.pinned[rows]
        suits = {"delete": alive, "restore": ~alive, "pin": alive & ~pinned, "unpin": pinned}
        return rows[suits.get(action, slice(None))].tolist()

    def words(self) -> Words:
        evaluation = self.frame.evaluation
        lost = "" if self.naming.is_numeric else ", ".join(map(self.naming.kind, self.frame.lost_classes))
        if lost and not self.run.problem.predictor.gives_shares:
            lost += ". A class with no case still has an energy, often the lowest"
        return Words(
            captions.caption(self.run, self.naming, self.frame, self.weakest, self.wish.beat, self.is_result),
            evaluation.kept_text,
            evaluation.test_text,
            self.colouring.key
            if self.colouring
            else self.naming.scale or self.guidance.legend(self._classes()),
            f"No case is left of {lost}." if lost else "",
            self._agreement(),
        )

    def _marked(self) -> list[str]:
        def call(row: int) -> str:
            return self.naming.both(row, self.frame.y[row])

        rows, said = sorted(self.wish.selection.rows), "Nothing is selected"
        if len(rows) == 1:
            fate = (
                "kept" if self.frame.alive[rows[0]] else "deleted" if rows[0] in self.cases else "not a case"
            )
            said = f"{call(rows[0])} is selected, and is {fate}"
        elif rows:
            said = f"{len(rows):,} rows are selected, {self.frame.alive[rows].sum():,} of them kept"
        elif self.wish.selection.spot:
            said = "An empty spot is selected"
        marked = [
            said,
            *(f"{letter} is {call(row)}" for letter, row in zip(LETTERS, self.wish.lettered, strict=False)),
        ]
        if self.ringed is not None:
            marked.append(
                f"{call(self.ringed)} {'goes next' if self.frame.alive[self.ringed] else 'has just gone'}"
            )
        return marked

    def change(self) -> tuple[str, str]:
        """The line under the headline, and its longer form."""
        evaluation = self.frame.evaluation
        if evaluation.change is None:
            return "", ""
        guessing = evaluation.guessing_text(self.naming.kind)
        if evaluation.is_untouched:
            return f"Test rows are held back, to check the result. {guessing}.", ""
        verdict = _VERDICTS.get(evaluation.verdict, evaluation.verdict.capitalize())
        is_numeric, estimate = self.naming.is_numeric, evaluation.change.estimate
        if evaluation.within_noise and (-estimate if is_numeric else estimate) >= _WORTH_A_MENTION:
            verdict = "Perhaps better, but within noise"
        elif is_numeric and evaluation.within_noise and estimate >= _WORTH_A_MENTION:
            verdict = "Perhaps worse, but within noise"
        elif (evaluation.before == evaluation.after).all() and not is_numeric:
            verdict = "The same test rows are right as before"
        baseline = evaluation.aside_text or evaluation.baseline_text
        hint = f"{LIKELY} {_MEASURES[is_numeric]}"
        return (
            f"{verdict} ({evaluation.interval_text}) · {baseline}",
            f"{verdict} ({evaluation.change_text}). {guessing}.\n{hint}",
        )

    def outcome(self) -> str:
        """What Play has come to, at the chosen step."""
        evaluation = self.frame.evaluation
        text = f"★ Done: {evaluation.kept.sum():,} of the {evaluation.cases.sum():,} cases are left."
        if evaluation.change is None:
            return f"{text} No test rows were held back to check them."
        return f"{text} They {evaluation.now_text}, where all the cases {evaluation.before_text}."

    def _classes(self) -> list[LegendEntry]:
        evaluation, entries = self.frame.evaluation, []
        tested, before, after = map(
            evaluation.test.counts, (slice(None), evaluation.before, evaluation.after)
        )
        is_brief = len(self.run.target.labels) > MOST_CLASSES_IN_FULL
        for code in range(len(self.run.target.labels)):
            name, kept, cases = self.naming.kind(code), evaluation.kept[code], evaluation.cases[code]
            hint = f"{name}: {out_of(kept, cases)} cases kept"
            if tested[code]:
                hint += f"; test rows right: {before[code]:,} → {after[code]:,} of {tested[code]:,}"
            ending = " kept" if is_brief else f" of {cases:,} kept"
            entries.append(LegendEntry("kept", code, name, f"{kept:,}{ending}", hint, f"{cases:,}{ending}"))
        return entries

    def _agreement(self) -> tuple[str, str]:
        if self.curve:
            return "The line is the model's prediction: it has only this feature.", ""
        if self.projection.is_exact:
            return "The map is exact: the model has only these features.", ""
        rows = "test rows" if len(self.run.test) else "training rows"
        text = f"Map agrees with the model on {self.frame.agreement:.0%} of {rows}"
        measure = "The figure is averaged over predicted classes."
        if self.naming.is_numeric:
            text = f"Map shows {self.frame.agreement:.0%} of how the model's predictions vary"
            measure = f"The figure is the share of their variance, over the {rows}."
        if self.frame.agreement < LOW_AGREEMENT:
            text += ": try " + ("learning in the 2D view" if self.projection.view.kind == "tsne" else "t-SNE")
        return (
            text,
            f"{text}.\nThe model works on all the features, and the map is one view of it. {measure}",
        )


class CompressScenes:
    """Makes the scenes of one run in one view. For one thread at a time."""

    def __init__(self, run: Run, projection: Projection, is_discreet: bool = False) -> None:
        self.run, self.projection, self.regions = run, projection, Regions(projection)
        self._is_discreet = is_discreet
        self._last_weakest: tuple[object, Focus] = None, Focus(frozenset(), None)
        self._curve = PredictedCurve() if isinstance(projection, CurveProjection) else None
        self._colouring = lru_cache(2)(partial(Colouring.by, run.sources))

    @cached_property
    def frames(self) -> Frames:
        return Frames(self.run, self.projection, self._is_discreet)

    @cached_property
    def _guide(self) -> MapGuide:
        return MapGuide(self.frames.naming, self.projection.xy)

    def _weakest(self, frame: Frame, row: int, question: str) -> Focus:
        if self._last_weakest[0] != (key := (frame, row, question)):
            focus = Focus.on(self.frames, frame, Selection.of([row]), question)
            self._last_weakest = key, replace(focus, rows=frozenset())
        return self._last_weakest[1]

    def sharp_at(self, step: int, canvas: Canvas, wish: Wish) -> CompressScene:
        base = self.run.trace.at(step)
        if not self.regions.has_sharp(base.predictor, canvas):
            self.regions.sharp = build_map(base.predictor, self.projection, canvas, base.alive, sharp=True)
        return self.at(step, canvas, wish, hurry=False)

    def at(self, step: int, canvas: Canvas, wish: Wish, hurry: bool) -> CompressScene:
        run, frames, layers, pixels, sharp = self.run, self.frames, wish.layers, None, True
        has_gone = wish.beat == "gone" and step > 0
        ranking, frame, is_chosen = (
            frames.frame(step - has_gone),
            frames.frame(step),
            wish.selection != Selection(),
        )
        weakest, is_result = None, not wish.beat and run.is_decided and step == run.step > 0
        if wish.shows_next and wish.beat != RUSH and ranking.next_row is not None and not is_result:
            weakest = self._weakest(frame, ranking.next_row, "worth" if is_chosen else wish.question)
        focus = weakest or Focus(frozenset(), None)
        if is_chosen:
            focus = Focus.on(frames, frame, wish.selection, wish.question)
        canvas = replace(canvas, shaded="confidence" in layers, with_first_borders="start" in layers)
        colouring = self._colouring(wish.colour_by) if wish.colour_by else None
        guidance = self._guide.under(wish.spotlight)
        if "regions" in layers and not canvas.is_bare:
            base, held = run.trace.at(step), focus.row if focus.rows and frame.alive[focus.row or 0] else None
            if has_gone and not is_chosen:  # The ground as it was, with what it has lost hatched.
                base, held = run.trace.at(step - 1), focus.row
            case = None if held is None or self._curve or not wish.shows_territory else int(run.case_of[held])
            painted = replace(canvas, paint=canvas.paint.in_grey()) if colouring else guidance.painted(canvas)
            if hurry and wish.beat == RUSH and case is None:
                pixels, sharp = self.regions.lagging(base.predictor, base.alive, painted), False
            if pixels is None:
                pixels, sharp = self.regions.picture(base.predictor, base.alive, painted, hurry, case)
        curve = self._curve.at(run.trace.at(step), canvas.rect) if self._curve else None
        return CompressScene(
            step, np.flatnonzero(frame.alive), self.projection, canvas, pixels, frames.naming, guidance,
            run, frames.neighbours, wish, frame, ranking, focus, weakest,
            is_result, colouring, sharp, curve,
        )  # fmt: skip


@dataclass(frozen=True, eq=False)
class Pairing:
    """Another scene to stand on the left of one."""

    other: CompressScene
    heading: str

    @staticmethod
    def shared(words: Words) -> Words:
        """What holds for both maps. Each has its own figures in its heading."""
        classes = [each._replace(detail="", widest_detail="", hint="") for each in words.classes]
        return words._replace(headline="", result="", classes=classes, warning="")


def redrawn(scene: CompressScene, canvas: Canvas, step: int | None = None) -> CompressScene:
    """Sharp, to stand beside another. At another step it has no focus. Any thread may make it."""
    wish = scene.wish if step is None else replace(scene.wish, selection=Selection(), shows_next=False)
    return CompressScenes(scene.run, scene.projection).sharp_at(
        scene.step if step is None else step, canvas, wish
    )
