"""The timeline of Compress mode: accuracy as the cases go, the tolerance, and the step's sentence."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QSizePolicy

from casesculpt.arrays import Floats, Ints
from casesculpt.words import count
from casesculpt_app import engine
from casesculpt_app.state.compressing import Compressing
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.controls import Amount, check, label, tip
from casesculpt_app.widgets.layouts import row
from casesculpt_app.widgets.scrubber import Curve, Level, Track
from casesculpt_app.widgets.timeline import Timeline

_TEST_POINTS, _HEIGHT, _UNSET = 400, 92, -0.5
_OUT_OF_FOLD = (
    "It is out of fold: the whole job is repeated without some training rows, and scored on those. "
    "The band is one standard error."
)
_TOLERANCE = (
    "How many points of out-of-fold accuracy may be lost against all the cases; for a number, by how many "
    "per cent the error may rise from its lowest. It moves the ★. "
    "Left automatic, the stop rule decides."
)


class CompressTimeline(Timeline):
    def __init__(self, mode: Compressing) -> None:
        skip = "Skip to the next step that changes a prediction"
        super().__init__(mode.viewing.playback, skip, self._next_change, mode.final_step, _HEIGHT)
        self._mode, self._compression, self.worker = mode, mode.compression, Worker(self)
        self._test_curve: tuple[object, Curve | None] = (None, None)
        self.test_curve = check(
            "Test curve",
            lambda shown: mode.set_panels(test_curve=shown),
            "Show the test rows' result at every step. Picking a step by it spoils it as a test.",
        )
        self.extras.addWidget(self.test_curve)
        title = "Accept a loss of up to"
        self.tolerance = Amount(
            title, _UNSET, 99, self._set_tolerance, decimals=1, step=0.5, suffix=" points"
        )
        self.tolerance.setSpecialValueText("automatic")
        self.tolerance.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
        self.tolerance.setToolTip(tip(_TOLERANCE))
        self.beside.addLayout(
            row(label(title, "field", hint=_TOLERANCE), self.tolerance, gap=6, grow=self.tolerance)
        )
        for changed in (mode.compression.grown, mode.compression.started, mode.panels_changed):
            changed.connect(self.follow_run)
        mode.compression.changed.connect(self._follow_tolerance)

    def follow_run(self) -> None:
        self.test_curve.setChecked(self._mode.test_curve)
        if (run := self._compression.run) is None:
            self.worker.cancel()
            self._test_curve = (None, None)
            self.scrubber.show_track(None)
            return
        track = _reference_track(run, self._compression.before_edit)
        if run.folds.found and run.rule != "loss":
            track = _checked_track(run, run.folds.found, track)
        self.test_curve.setEnabled(len(run.test) > 0 and run.rule != "loss")
        if self.test_curve.isChecked() and self.test_curve.isEnabled() and run.trace.finished:
            track = replace(track, curves=track.curves + self._test_curves(run))
        self.scrubber.show_track(track)

    def _set_tolerance(self, points: float) -> None:
        self._compression.set(stop=None, tolerance=None if points < 0 else points)

    def _follow_tolerance(self) -> None:
        tolerance, sources = self._compression.settings.tolerance, self._compression.sources
        self.tolerance.setSuffix("%" if sources and sources.main.is_numeric else " points")
        self.tolerance.show_value(_UNSET if tolerance is None else tolerance)

    def _test_curves(self, run: "engine.Run") -> list[Curve]:
        def done(found: tuple[Ints, Floats]) -> None:
            self._test_curve = (run.trace, Curve(f"test {_measure(run)}", *found, "harm", "dotted"))
            self.follow_run()

        if self._test_curve[0] is not run.trace:
            self._test_curve = (run.trace, None)
            self.worker.start(lambda: engine.accuracy_on_test_rows(run, _TEST_POINTS), done)
        return [self._test_curve[1]] if self._test_curve[1] else []

    def _next_change(self) -> int:
        run = self._compression.run
        return run.trace.next_change(self._playback.step) if run else 0


def _measure(run: "engine.Run") -> str:
    return "error" if run.problem.is_numeric else "accuracy"


def _template(run: "engine.Run") -> str:
    """For an error, about three digits of it at the start."""
    if not run.problem.is_numeric:
        return "{:.0%}"
    usual = max(run.target.shown(run.trace.accuracy[0]), run.problem.quantities.extent.spread / 100)
    decimals = 2 - math.floor(math.log10(usual))
    return f"{{:,.{max(decimals, 0)}f}}" if -3 < decimals < 5 else "{:.2g}"


def _reference_track(run: "engine.Run", earlier: "engine.Measures | None") -> Track:
    """Every accuracy drawn is the plain one, as in the headline. A rule's band shows only where it is too."""
    trace, by_loss = run.trace, run.rule == "loss"

    def curve(title: str, measures: "engine.Measures", colour: str = "accent", line: str = "solid") -> Curve:
        values = measures.loss if by_loss else run.target.shown(measures.plain_accuracy)
        return Curve(title, np.arange(len(values)), values, colour, line)

    curves = [
        curve("Reference loss" if by_loss else f"{_measure(run).title()} on training rows", trace.measures)
    ]
    if earlier is not None:
        curves.append(curve("before your edit", earlier, "muted", "dashed"))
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
        chosen, [each.start for each in trace.segments[1:]], sizes=_round_sizes(run),
        chosen_name="" if chosen is None else f"stop at {count(int(trace.sizes[chosen]), 'case')}",
        meaning=meaning, is_an_error=run.problem.is_numeric,
    )  # fmt: skip


def _checked_track(run: "engine.Run", found: "engine.Check", reference: Track) -> Track:
    """The reference curve stays where the rule reads it, or where it shows what an edit did."""
    shown, steps = run.target.shown, _steps_with(run, found.shares * len(run.cases))
    accuracy = shown(found.smooth(found.accuracy))
    noise = accuracy / np.sqrt(2 * found.rows) if run.problem.is_numeric else found.noise(accuracy)
    curves = [Curve(f"Estimated {_measure(run)}", steps, accuracy, spread=noise)]
    if run.rule in ("one_se", "best") or len(reference.curves) > 1:
        first, *rest = reference.curves
        curves += [replace(first, name="on training rows", colour="help"), *rest]
    levels = [Level("all cases", float(accuracy[0]), "ink", "dashed")]
    if (run.settings.predictor, run.settings.k, run.space.distance) != ("knn", 7, run.space.given):
        levels.append(Level("plain 7-NN", shown(found.plain_knn), "warning", "dashed"))
    guess = "the mean" if run.problem.is_numeric else "commonest class"
    levels.append(Level(guess, shown(found.commonest), "muted", "dotted"))
    return replace(reference, curves=curves, band=None, levels=levels, meaning=_OUT_OF_FOLD)


def _steps_with(run: "engine.Run", sizes: Floats) -> Floats:
    if not run.trace.finished:
        return len(run.cases) - sizes
    falling = np.minimum.accumulate(run.trace.sizes)
    return np.interp(-sizes, -falling, np.arange(len(falling)))


def _round_sizes(run: "engine.Run") -> dict[float, str]:
    """Where to label the axis, by step."""
    cases = len(run.cases)
    sizes = [size for power in range(7) for digit in (5, 2, 1) if (size := digit * 10 ** (6 - power)) < cases]
    texts = [f"{cases:,} cases", *(f"{size:,}" for size in sizes)]
    return dict(zip(_steps_with(run, np.array([cases, *sizes], float)).tolist(), texts, strict=True))
