"""The settings, replay, step and selection of Stream mode."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from casesculpt.errors import InputError
from casesculpt.scenes.selection import Spotlight
from casesculpt.space.views import View
from casesculpt.stream.settings import LONGEST_REPLAY, StreamSettings, require_count
from casesculpt_app import engine
from casesculpt_app.state.library import Library
from casesculpt_app.state.mode import Mode
from casesculpt_app.state.notices import Notices
from casesculpt_app.state.viewing import Viewing
from casesculpt_app.state.workers import Worker

_LENGTH_OF_A_HUGE_TABLE = 20_000


def suited_to(dataset: "engine.Dataset | None") -> StreamSettings:
    """What the window opens with: sieves that fill up within the stream, and drift where there is some."""
    usual = StreamSettings()
    if dataset is None:
        return usual
    rows = len(dataset)
    capacity = max(10 if rows < 250 else 20 if rows < 1000 else usual.capacity, 2 * len(dataset.classes))
    drifts = dataset.source == "drift"
    return StreamSettings(
        capacity=capacity if len(dataset.classes) > usual.capacity else min(capacity, usual.capacity),
        length=_LENGTH_OF_A_HUGE_TABLE if rows > LONGEST_REPLAY else None,
        order="file" if drifts else usual.order,
        rivals=(*usual.rivals, "swap") if drifts else usual.rivals,
    )


class StreamViewing(Viewing):
    scene: "engine.StreamScene | None"
    previews_tsne = False  # Every new replay has the same layout, which the engine remembers.

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.lane: int | None = None
        self.case: int | None = None

    def begin(self, replay: "engine.Replay", step: int) -> None:
        self._subject = self._replay = replay
        staged = self.staged and self.staged.scene.projection
        self._projections = {staged.view: staged} if staged else {}
        self.playback.set_length(replay.length)
        self.playback.seek(step)
        self._project()

    def show_lane(self, lane: int | None) -> None:
        """None follows the leader."""
        self.lane = lane
        self.refresh()

    def select(self, case: int | None) -> None:
        self.case = case
        self.refresh()

    def _scenes_in(self, projection: "engine.Projection") -> "engine.StreamScenes":
        return engine.StreamScenes(self._replay, projection)

    def _request(self, canvas: "engine.Canvas", hurry: bool) -> Callable[[], "engine.StreamScene"]:
        return partial(
            self._scenes.at,
            self.playback.step,
            canvas,
            self.lane,
            self.case,
            self.playback.beat,
            self.spotlight,
        )


class Streaming(Mode):
    """`replay` is None from the moment that its inputs change."""

    changed = Signal()
    viewing: StreamViewing

    def __init__(self, parent: QObject, library: Library, notices: Notices) -> None:
        super().__init__(parent, library, notices)
        self.viewing, self.settings, self.worker = StreamViewing(self), StreamSettings(), Worker(self)
        self.dataset: engine.Dataset | None = None
        self.replay: engine.Replay | None = None
        self._chosen: dict[str, Any] = {}  # the settings that no longer follow the data
        self._resume: int | None = None  # where the next replay opens; None is its telling step
        library.changed.connect(self._catch_up)
        self.viewing.changed.connect(self.changed)
        self.viewing.refused.connect(self._explain)
        notices.watch(self.worker, "Getting ready", self._give_up)
        self._watch(
            self.viewing, lambda: self.viewing.projecting.cancel() if self.viewing.scene else self._give_up()
        )
        self._catch_up()

    @staticmethod
    def vet(dataset: "engine.Dataset") -> None:
        engine.require_streamable(dataset, StreamSettings())

    @property
    def busy(self) -> bool:
        return self.worker.busy or self.viewing.busy

    def set_active(self, active: bool) -> None:
        if active:
            self._catch_up()
        super().set_active(active)
        if not active and (self.worker.busy or self.viewing.projecting.busy):
            self.stop()
        elif active and self.replay is None:
            self.run()

    def clear_selection(self) -> bool:
        """Let go of the case, or else of the lane."""
        case, lane = self.viewing.case, self.viewing.lane
        if case is not None:
            self.viewing.select(None)
        elif lane is not None:
            self.viewing.show_lane(None)
        return (case, lane) != (None, None)

    def _catch_up(self) -> None:
        dataset = corrected.main if (corrected := self.library.corrected) else None
        if dataset is self.dataset:
            return
        self.stop()
        if not (dataset and self.dataset and dataset.feature_names == self.dataset.feature_names):
            self._chosen.pop("weights", None)
        if dataset is not None and len(dataset.target.group_names) < 2:
            self._chosen.pop("similarity", None)
        self.dataset, self._resume = dataset, None
        self.viewing.view = self.viewing.lane = self.viewing.case = None
        self.viewing.spotlight = Spotlight()
        if dataset is not None and not dataset.target.group_names and self._chosen.get("order") == "class":
            del self._chosen["order"]
        self.settings = replace(suited_to(dataset), **self._chosen)
        self.run()

    def set(self, **changes: Any) -> None:
        """The step stays, or stays at the end. A new length is shown at its end."""
        try:
            settings = replace(self.settings, **changes)
        except InputError as error:
            self.changed.emit()
            self._explain(error)
            return
        self._chosen |= changes
        if settings == self.settings:
            return
        at_end = self.replay is not None and self.viewing.playback.step == self.viewing.playback.last
        self.stop()
        if at_end or settings.length != self.settings.length:
            self._resume = LONGEST_REPLAY
        if replace(settings, rivals=self.settings.rivals) != self.settings:
            self.viewing.lane = None
        self.settings = settings
        self.run()

    def borrow(self, projection: "engine.Projection", step: int, **settings: Any) -> None:
        """Settings that last only as long as the current data."""
        self.stop()
        self.viewing.view, self._resume = projection.view, step
        self.settings = replace(suited_to(self.dataset), **settings)
        self.viewing.lane = self.viewing.case = None
        self.run()

    def next_acceptance(self) -> int:
        """By the lane that the user chose, or else by any. With none to come, the end."""
        if self.replay is None:
            return 0
        steps = self.replay.acceptances(
            self.viewing.lane if self.viewing.scene and self.viewing.scene.picked else None
        )
        return int(next(iter(steps[steps > self.viewing.playback.step]), self.replay.length))

    def remembered(self) -> dict[str, Any]:
        view = self.viewing.view or (self.viewing.scene and self.viewing.scene.projection.view)
        return {
            "settings": asdict(self.settings),
            "step": self.viewing.playback.step if self.replay else self._resume,
            "lane": self.viewing.lane,
            "case": self.viewing.case,
            "view": view and asdict(view),
        }

    def recall(self, saved: dict[str, Any]) -> None:
        settings = StreamSettings(**saved["settings"])
        step, lane, case = map(saved.get, ("step", "lane", "case"))
        for name, value in (("step", step), ("lane", lane)):
            require_count(name, value or 0, least=0)
        require_count("case", case or 0, 0, len(self.dataset or ()) - 1)
        view = View.from_json(saved["view"]) if saved["view"] else None
        self.stop()
        usual = vars(suited_to(self.dataset))
        self._chosen = {name: value for name, value in vars(settings).items() if value != usual[name]}
        self.settings, self._resume = settings, step
        self.viewing.view, self.viewing.lane, self.viewing.case = view, lane, case
        self.run()

    def run(self) -> None:
        dataset, settings = self.dataset, self.settings
        self.changed.emit()
        if dataset is None or not self.active:
            return

        def work() -> "engine.Replay":
            return engine.replay(dataset, settings)

        self.worker.start(work, self._begin, self._explain)

    def stop(self) -> None:
        """Drop the replay and all work on it, but remember the step."""
        if self.replay is not None:
            self._resume = self.viewing.playback.step
        self.replay = None
        self.worker.cancel()
        self.viewing.clear()
        self._withdraw_refusal()

    def _begin(self, replay: "engine.Replay") -> None:
        self.replay = replay
        self.viewing.begin(replay, replay.telling_step() if self._resume is None else self._resume)
        self.changed.emit()

    def _give_up(self) -> None:
        self.stop()
        self._refuse("Stopped before the end of the stream.", {"Start again": self._restart}, "Stopped.")

    def _restart(self) -> None:
        self.viewing.blanked.emit("Working…")
        self.run()

    def _explain(self, error: InputError) -> None:
        blames_rivals = self.settings.rivals and self.settings.capacity > engine.MOST_CASES
        self._refuse(error, {"Run without rivals": partial(self.set, rivals=())} if blames_rivals else {})
