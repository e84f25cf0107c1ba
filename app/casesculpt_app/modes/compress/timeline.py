"""The timeline of Compress mode: accuracy as the cases go, the tolerance, and the step's sentence."""

from dataclasses import replace

from PySide6.QtWidgets import QSizePolicy

from casesculpt.scenes.tracks import Curve
from casesculpt_app import engine
from casesculpt_app.state.compressing import Compressing
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.controls import Amount, check, label, tip
from casesculpt_app.widgets.layouts import panel, row
from casesculpt_app.widgets.timeline import Timeline

_HEIGHT, _UNSET = 92, -0.5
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
        self.options = panel(
            row(label(title, "field", hint=_TOLERANCE), self.tolerance, gap=6, grow=self.tolerance)
        )
        self.beside.addWidget(self.options)
        for changed in (
            mode.compression.grown,
            mode.compression.started,
            mode.panels_changed,
            mode.viewing.staged_changed,
        ):
            changed.connect(self.follow_run)
        mode.compression.changed.connect(self._follow_tolerance)

    def follow_run(self) -> None:
        self.test_curve.setChecked(self._mode.test_curve)
        if (run := self._compression.run) is None:
            self.worker.cancel()
            self._test_curve = (None, None)
            self.scrubber.show_track(None)
            return
        staged, track = self._mode.viewing.staged, engine.run_track(run, self._compression.before_edit)
        self.test_curve.setEnabled(track.admits_test_curve)
        if staged and staged.track:
            track = staged.track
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
        def done(curve: Curve) -> None:
            self._test_curve = (run.trace, curve)
            self.follow_run()

        if self._test_curve[0] is not run.trace:
            self._test_curve = (run.trace, None)
            self.worker.start(lambda: engine.curve_of_test_rows(run), done)
        return [self._test_curve[1]] if self._test_curve[1] else []

    def _next_change(self) -> int:
        run = self._compression.run
        return run.trace.next_change(self._playback.step) if run else 0
