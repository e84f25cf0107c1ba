"""The curves under a run and under a stream."""

import math
from dataclasses import replace

import numpy as np

from casesculpt.arrays import Floats
from casesculpt.compress.checking import Check
from casesculpt.compress.reports import accuracy_on_test_rows
from casesculpt.compress.runs import Run
from casesculpt.compress.trace import Measures
from casesculpt.scenes.tracks import DASHED, DOTTED, HINDSIGHT, Curve, Level, Track
from casesculpt.stream.registry import COVERAGE, MEASURES, dashes_of
from casesculpt.stream.replays import Replay
from casesculpt.words import count

_TEST_POINTS = 400
_OUT_OF_FOLD = (
    "It is out of fold: the whole job is repeated without some training rows, and scored on those. "
    "The band is how far the luck of the rows typically moves it: one standard error."
)


def run_track(run: Run, before_edit: Measures | None = None) -> Track:
    track = _reference_track(run, before_edit)
    return _checked_track(run, run.folds.found, track) if run.folds.found and run.rule != "loss" else track


def curve_of_test_rows(run: Run) -> Curve:
    """This takes a moment."""
    return Curve(f"test {_measure(run)}", *accuracy_on_test_rows(run, _TEST_POINTS), "harm", DOTTED)


def stream_track(replay: Replay, with_rivals: bool = False) -> Track:
    measure, curves = "competence" if len(replay.arrivals.held_out) else "size", list[Curve]()
    for name, trace in list(replay.traces.items())[: None if with_rivals else 1]:
        series, dashes = trace.charts[measure], dashes_of(name)
        title = f"{MEASURES[measure]} of {trace.label}"
        if curves:
            title = f"{trace.label} ends at {series.values[-1]:.2f}"
        curves.append(Curve(title, series.steps, series.values, "ink" if dashes else "help", dashes))
    best = replay.reference.charts[measure]
    title = "chosen with hindsight" + (f" {best.values[-1]:.2f}" if with_rivals else "")
    if not replay.arrivals.drifting:  # It goes by the first rows, so there it is no ceiling.
        curves.append(Curve(title, best.steps, best.values, "muted", width=2, opacity=0.35))
    if measure == "size":
        return Track(replay.length, curves, "{:,.0f}")
    return Track(
        replay.length,
        curves,
        "{:.2f}",
        meaning=COVERAGE if replay.arrivals.drifting else f"{COVERAGE}\n{HINDSIGHT}",
    )


def _measure(run: Run) -> str:
    return "error" if run.problem.is_numeric else "accuracy"


def _template(run: Run) -> str:
    """For an error, about three digits of it at the start."""
    if not run.problem.is_numeric:
        return "{:.0%}"
    usual = max(run.target.shown(run.trace.accuracy[0]), run.problem.quantities.extent.spread / 100)
    decimals = 2 - math.floor(math.log10(usual))
    return f"{{:,.{max(decimals, 0)}f}}" if -3 < decimals < 5 else "{:.2g}"


def _reference_track(run: Run, earlier: Measures | None) -> Track:
    """Every accuracy drawn is the plain one, as in the headline. A rule's band shows only where it is too."""
    trace, by_loss = run.trace, run.rule == "loss"

    def curve(
        title: str, measures: Measures, colour: str = "accent", dashes: tuple[float, ...] = ()
    ) -> Curve:
        values = measures.loss if by_loss else run.target.shown(measures.plain_accuracy)
        return Curve(title, np.arange(len(values)), values, colour, dashes)

    curves = [
        curve("Reference loss" if by_loss else f"{_measure(run).title()} on training rows", trace.measures)
    ]
    if earlier is not None:
        curves.append(curve("before your edit", earlier, "muted", DASHED))
    last = trace.steps if trace.finished else max(trace.steps, len(run.cases))
    chosen, band = run.choice if run.is_decided else (None, None)
    meaning = "" if by_loss else "These rows also steer the deletions, so this flatters the run."
    if (
        band
        and chosen is not None
        and np.abs(trace.accuracy - trace.plain_accuracy)[: chosen + 1].max() > 0.005
    ):
        band, meaning = None, f"{meaning} The stop rule reads the {run.problem.recipe.accuracy_name.lower()}."
    if band and run.problem.is_numeric:
        band = run.target.shown(band[1]), run.target.shown(band[0])
    return Track(
        last, curves, "{:.3g}" if by_loss else _template(run), band,
        "as good as the best" if band and band[0] < band[1] else "",
        chosen, [each.start for each in trace.segments[1:]], sizes=round_sizes(run),
        chosen_name="" if chosen is None else f"stop at {count(int(trace.sizes[chosen]), 'case')}",
        meaning=meaning, is_an_error=run.problem.is_numeric,
        admits_test_curve=len(run.test) > 0 and not by_loss,
    )  # fmt: skip


def _checked_track(run: Run, found: Check, reference: Track) -> Track:
    """The reference curve stays where the rule reads it, or where it shows what an edit did."""
    shown, steps = run.target.shown, _steps_with(run, found.shares * len(run.cases))
    accuracy = shown(found.smooth(found.accuracy))
    noise = accuracy / np.sqrt(2 * found.rows) if run.problem.is_numeric else found.noise(accuracy)
    curves = [Curve(f"Estimated {_measure(run)}", steps, accuracy, spread=noise)]
    if run.rule in ("one_se", "best") or len(reference.curves) > 1:
        first, *rest = reference.curves
        curves += [replace(first, name="on training rows", colour="help"), *rest]
    levels = [Level("all cases", float(accuracy[0]), "ink", DASHED)]
    if (run.settings.predictor, run.settings.k, run.space.distance) != ("knn", 7, run.space.given):
        levels.append(Level("plain 7-NN", shown(found.plain_knn), "warning", DASHED))
    guess = "the mean" if run.problem.is_numeric else "commonest class"
    levels.append(Level(guess, shown(found.commonest), "muted", DOTTED))
    return replace(reference, curves=curves, band=None, levels=levels, meaning=_OUT_OF_FOLD)


def _steps_with(run: Run, sizes: Floats) -> Floats:
    if not run.trace.finished:
        return len(run.cases) - sizes
    falling = np.minimum.accumulate(run.trace.sizes)
    return np.interp(-sizes, -falling, np.arange(len(falling)))


def round_sizes(run: Run) -> dict[float, str]:
    """Where to label the axis, by step."""
    cases = len(run.cases)
    sizes = [size for power in range(7) for digit in (5, 2, 1) if (size := digit * 10 ** (6 - power)) < cases]
    texts = [f"{cases:,} cases", *(f"{size:,}" for size in sizes)]
    return dict(zip(_steps_with(run, np.array([cases, *sizes], float)).tolist(), texts, strict=True))
