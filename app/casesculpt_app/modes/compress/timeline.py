"""The timeline of Compress mode: the stop rule's measure at each step, and the step's sentence."""

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt_app import engine
from casesculpt_app.state.compressing import Compressing
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.controls import check
from casesculpt_app.widgets.scrubber import Curve, Track
from casesculpt_app.widgets.timeline import Timeline

_TEST_POINTS = 400


class CompressTimeline(Timeline):
    def __init__(self, mode: Compressing) -> None:
        skip = "Skip to the next step that changes a prediction"
        super().__init__(mode.viewing.playback, skip, self._next_change, mode.final_step)
        self._mode, self._compression, self.worker = mode, mode.compression, Worker(self)
        self._test_curve: tuple[object, Curve | None] = (None, None)
        self.test_curve = check(
            "Test curve",
            lambda shown: mode.set_panels(test_curve=shown),
            "Show the test rows' accuracy at every step. Picking a step by it spoils it as a test.",
        )
        self.extras.addWidget(self.test_curve)
        for changed in (mode.compression.grown, mode.compression.started, mode.panels_changed):
            changed.connect(self.follow_run)

    def follow_run(self) -> None:
        self.test_curve.setChecked(self._mode.test_curve)
        if (run := self._compression.run) is None:
            self.worker.cancel()
            self._test_curve = (None, None)
            self.scrubber.show_track(None)
            return
        trace, recipe = run.trace, run.problem.recipe
        by_loss = (run.settings.stop or recipe.stop) == "loss"
        name = "Reference loss" if by_loss else recipe.accuracy_name

        def curve(
            title: str, measures: "engine.Measures", colour: str = "accent", line: str = "solid"
        ) -> Curve:
            values = measures.loss if by_loss else measures.accuracy
            return Curve(title, np.arange(len(values)), values, colour, line)

        curves = [curve(name, trace.measures)]
        if (earlier := self._compression.before_edit) is not None:
            curves.append(curve("before your edit", earlier, "muted", "dashed"))
        self.test_curve.setEnabled(len(run.test) > 0 and not by_loss)
        if self.test_curve.isChecked() and self.test_curve.isEnabled() and trace.finished:
            curves += self._test_curves(run)
        last = trace.steps if trace.finished else max(trace.steps, len(run.cases))
        chosen, band = run.choice if trace.finished else (None, None)
        band_name = "within one standard error of the best" if band and band[0] < band[1] else ""
        template, ticks = "{:.3g}" if by_loss else "{:.0%}", [each.start for each in trace.segments[1:]]
        self.scrubber.show_track(Track(last, curves, template, band, band_name, chosen, ticks))

    def _test_curves(self, run: "engine.Run") -> list[Curve]:

        def done(found: tuple[Ints, Floats]) -> None:
            self._test_curve = (run.trace, Curve("test accuracy", *found, "harm", "dotted"))
            self.follow_run()

        if self._test_curve[0] is not run.trace:
            self._test_curve = (run.trace, None)
            self.worker.start(lambda: engine.accuracy_on_test_rows(run, _TEST_POINTS), done)
        return [self._test_curve[1]] if self._test_curve[1] else []

    def _next_change(self) -> int:
        run = self._compression.run
        return run.trace.next_change(self._playback.step) if run else 0
