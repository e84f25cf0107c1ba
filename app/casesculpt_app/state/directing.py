"""Sets the workbench as a lesson's page has it."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from casesculpt.compress.edits import Edit
from casesculpt.teaching.lessons import PLAY_SECONDS, Moment
from casesculpt_app import engine
from casesculpt_app.state.workbench import Workbench
from casesculpt_app.state.workers import Worker

_Acts = Iterator[Callable[[], object]]
"""Acts on the workbench, and between acts yields a condition to wait for."""


class Director(QObject):
    staged = Signal(object)
    """What now stands on screen; None if it was refused, or the user changed it meanwhile."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench, self._worker = bench, Worker(self)
        self._stagehand: engine.Stagehand | None = None
        self._acts: _Acts | None = None
        self._condition: Callable[[], object] | None = None
        self.is_acting = False
        """Whether a change to the workbench is the director's, and not the user's."""
        self._timer = QTimer(self, interval=15)
        self._timer.timeout.connect(self._advance)
        bench.notices.watch(self._worker, "Setting the scene", self._give_up)

    @property
    def busy(self) -> bool:
        return self._worker.busy or self._acts is not None

    def may_show(self, moment: Moment) -> bool:
        """Asks first, if work would be lost. Edits that a page of the user's lesson has are not."""
        compression = self._bench.compress.compression
        is_safe = compression.edits == compression.saved_edits or self._are_edits_captured()
        return (is_safe and not moment.data) or self._bench.may_discard()

    def _are_edits_captured(self) -> bool:
        pages = self._bench.library.draft.lesson.moments
        held = (tuple(Edit(**edit) for edit in page.edits) for page in pages)
        return self._bench.compress.compression.edits in ((), *held)

    def show(self, moment: Moment) -> None:
        self.stop()
        self._bench.mode.pause()
        self._bench.library.worker.cancel()
        own, sources = self._bench.library.corrected, self._bench.library.sources

        def work() -> "engine.Staged":
            self._stagehand = stagehand = self._stagehand or engine.Stagehand(own)
            return stagehand.stage(moment)

        def begin(staged: "engine.Staged") -> None:
            if self._bench.library.sources is not sources:
                self.staged.emit(None)
                return
            self._acts, self._condition = self._act(staged), None
            self._timer.start()
            self._advance()

        self._worker.start(work, begin, self._give_up)

    def stop(self) -> None:
        self._acts = None
        self._worker.cancel()
        self._timer.stop()

    def strike(self) -> None:
        """The lesson is over."""
        self.stop()
        self._stagehand = None
        for viewing in self._bench.viewings:
            viewing.show_staged(None)

    def _give_up(self, error: Any = None) -> None:
        self.stop()
        self._bench.notices.say(error)
        self.staged.emit(None)

    def _advance(self) -> None:
        while self._acts is not None and (self._condition is None or self._condition()):
            self._condition = next(self._acts, None)
            if self._condition is None:
                self.stop()

    def _act(self, staged: "engine.Staged") -> _Acts:
        bench, moment, step = self._bench, staged.moment, staged.scene.step
        self.is_acting = True
        with bench.switching_to(moment.mode):
            select = (self._open_run if moment.mode == "compress" else self._open_stream)(staged)
        self.is_acting = False
        viewing, is_played = bench.mode.viewing, moment.play
        assert viewing is not None
        viewing.show_staged(staged)

        def is_intact() -> bool:
            return bench.mode.viewing is viewing and viewing.staged is staged and viewing.scene is not None

        yield lambda: viewing.scene is not None or bench.is_settled()
        if is_intact():
            viewing.playback.go_to(0 if is_played else step)
            select()
            yield bench.is_settled  # A sharp map follows a run only from where it was last drawn.
        self.staged.emit(staged if is_intact() else None)
        if is_played and is_intact() and viewing.playback.step == 0:
            viewing.playback.play_range(0, step, PLAY_SECONDS)

    def _open_run(self, staged: "engine.Staged") -> Callable[[], None]:
        """Returns what selects the page's cases, once there is a map."""
        mode, moment, scene = self._bench.compress, staged.moment, staged.scene
        assert isinstance(scene, engine.CompressScene)
        if (old := mode.compression.run) and not moment.data and not self._are_edits_captured():
            back = {"Bring them back": partial(mode.show_run, old)}  # The next save would leave them out.
            QTimer.singleShot(0, self, lambda: mode.notices.say("This page is without your edits.", back))
        mode.show_run(scene.run, scene.projection, controls=moment.controls if moment.data else None)
        mode.compression.resume_at = 0 if moment.play else scene.step
        mode.viewing.set_layers(scene.wish.layers)
        mode.viewing.set_colours(moment.colour_by)
        mode.set_panels("", moment.test_curve)
        return partial(mode.viewing.select, scene.wish.selection, moment.question)

    def _open_stream(self, staged: "engine.Staged") -> Callable[[], None]:
        library, mode, scene = self._bench.library, self._bench.stream, staged.scene
        assert isinstance(scene, engine.StreamScene)
        if library.sources is not staged.sources.as_read:
            library.adopt(staged.sources, staged.moment.controls)
        mode.borrow(
            scene.projection, 0 if staged.moment.play else scene.step, **asdict(scene.replay.settings)
        )
        mode.viewing.lane = staged.moment.lane
        return partial(mode.viewing.select, scene.case)
