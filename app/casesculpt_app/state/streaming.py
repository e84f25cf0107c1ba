"""The settings, replay, step and selection of Stream mode, and the shot that its views draw."""

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from casesculpt.errors import InputError
from casesculpt.space.views import View
from casesculpt.stream.settings import LONGEST_REPLAY, StreamSettings, require_count
from casesculpt_app.state.playback import Playback
from casesculpt_app.state.workers import Worker

if TYPE_CHECKING:
    from casesculpt.arrays import Array
    from casesculpt.data.dataset import Dataset
    from casesculpt.maps.regions import Canvas
    from casesculpt.scenes.territory import Territory
    from casesculpt.stream.frames import StreamFrame
    from casesculpt.stream.replays import Replay

_LENGTH_OF_A_HUGE_TABLE = 20_000


def vet_for_streaming(dataset: "Dataset") -> None:
    from casesculpt.stream.ordering import require_streamable

    require_streamable(dataset, StreamSettings())


def suited_to(dataset: "Dataset | None") -> StreamSettings:
    """What the window opens with: sieves that fill up within the stream, and drift where there is some."""
    usual = StreamSettings()
    if dataset is None:
        return usual
    rows = len(dataset)
    capacity = max(10 if rows < 250 else 20 if rows < 1000 else usual.capacity, 2 * len(dataset.classes))
    drifts = dataset.source == "drift"
    return StreamSettings(
        capacity=min(capacity, usual.capacity),
        length=_LENGTH_OF_A_HUGE_TABLE if rows > LONGEST_REPLAY else None,
        order="file" if drifts else usual.order,
        rivals=(*usual.rivals, "swap") if drifts else usual.rivals,
    )


@dataclass(frozen=True, eq=False)
class Shot:
    """Everything on screen at one moment, so that the views never mix two."""

    replay: "Replay"
    territory: "Territory"
    frame: "StreamFrame"
    picked: bool
    """Whether the user chose the lane that is shown."""
    case: int | None
    canvas: "Canvas"
    pixels: "Array | None"
    agreement: float | None


class Streaming(QObject):
    """`replay` and `shot` are None from the moment that their inputs change."""

    changed = Signal()
    """The settings or the view."""
    replayed = Signal()
    projected = Signal()
    """There is a new `territory`; the map answers with `set_canvas`."""
    shot_changed = Signal()
    refused = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.playback, self.settings = Playback(self), StreamSettings()
        self.dataset: Dataset | None = None
        self.replay: Replay | None = None
        self.territory: Territory | None = None
        self.shot: Shot | None = None
        self.view: View | None = None
        """None until the opening view has been found."""
        self.lane: int | None = None
        self.case: int | None = None
        self.running, self.projecting, self.shooting = Worker(self), Worker(self), Worker(self)
        self._chosen: dict[str, Any] = {}  # the settings that no longer follow the data
        self._resume: int | None = None  # where the next replay opens; None is its telling step
        self._canvas: Canvas | None = None
        self._active = self._owed = False
        self.playback.moved.connect(self.refresh)

    @property
    def busy(self) -> bool:
        return self.running.busy or self.projecting.busy or self.shooting.busy

    def set_active(self, active: bool) -> None:
        self._active = active
        self.playback.pause()
        if not active and (self.running.busy or self.projecting.busy):
            self.stop()
        elif active and self.replay is None:
            self.run()

    def use(self, dataset: "Dataset | None") -> None:
        if dataset is self.dataset:
            return
        self.stop()
        self.dataset, self.view, self.lane, self.case, self._resume = dataset, None, None, None, None
        if dataset is not None and not len(dataset.classes) and self._chosen.get("order") == "class":
            del self._chosen["order"]
        self.settings = replace(suited_to(dataset), **self._chosen)
        self.run()

    def set(self, **changes: Any) -> None:
        """The step stays, or stays at the end. A new length is shown at its end."""
        try:
            settings = replace(self.settings, **changes)
        except InputError as error:
            self.changed.emit()
            self.refused.emit(error)
            return
        self._chosen |= changes
        if settings == self.settings:
            return
        at_end = self.replay is not None and self.playback.step == self.playback.last
        self.stop()
        if at_end or settings.length != self.settings.length:
            self._resume = LONGEST_REPLAY
        if replace(settings, rivals=self.settings.rivals) != self.settings:
            self.lane = None
        self.settings = settings
        self.run()

    def borrow(self, **settings: Any) -> None:
        """Settings that last only as long as the current data."""
        self.stop()
        self.settings, self.lane, self.case = replace(suited_to(self.dataset), **settings), None, None
        self.run()

    def set_view(self, view: View) -> None:
        self.view = view
        self.changed.emit()
        self._project()

    def show_lane(self, lane: int | None) -> None:
        """None follows the leader."""
        self.lane = lane
        self.refresh()

    def select(self, case: int | None) -> None:
        self.case = case
        self.refresh()

    def set_canvas(self, canvas: "Canvas") -> None:
        self._canvas = canvas
        self.refresh()

    def next_acceptance(self) -> int:
        """By the lane that the user chose, or else by any. With none to come, the end."""
        if self.replay is None:
            return 0
        steps = self.replay.acceptances(self.lane if self.shot and self.shot.picked else None)
        return int(next(iter(steps[steps > self.playback.step]), self.replay.length))

    def remembered(self) -> dict[str, Any]:
        view = self.view or (self.territory and self.territory.projection.view)
        return {
            "settings": asdict(self.settings),
            "step": self.playback.step if self.replay else self._resume,
            "lane": self.lane,
            "case": self.case,
            "view": view and asdict(view),
        }

    def recall(self, saved: dict[str, Any]) -> None:
        settings, step, lane, case = (
            StreamSettings(**saved["settings"]),
            *map(saved.get, ("step", "lane", "case")),
        )
        for name, value in (("step", step), ("lane", lane)):
            require_count(name, value or 0, least=0)
        require_count("case", case or 0, 0, len(self.dataset or ()) - 1)
        view = View.from_json(saved["view"]) if saved["view"] else None
        self.stop()
        usual = vars(suited_to(self.dataset))
        self._chosen = {name: value for name, value in vars(settings).items() if value != usual[name]}
        self.settings, self.view, self._resume, self.lane, self.case = settings, view, step, lane, case
        self.run()

    def run(self) -> None:
        dataset, settings = self.dataset, self.settings
        self.changed.emit()
        if dataset is None or not self._active:
            return

        def work() -> "Replay":
            from casesculpt.stream.replays import replay

            return replay(dataset, settings)

        self.running.start(work, self._begin, self.refused.emit)

    def refresh(self) -> None:
        """Ask for a shot. While one is on its way, only the latest wish is remembered."""
        territory, canvas = self.territory, self._canvas
        if territory is None or canvas is None:
            return
        self._owed = self.shooting.busy
        if self._owed:
            return
        step, lane, case = self.playback.step, self.lane, self.case

        def work() -> Shot:
            frame = territory.replay.frame(step, lane)
            pixels, agreement = territory.picture(frame.members, canvas), territory.agreement(frame.members)
            picked = frame.shown.id == lane
            return Shot(territory.replay, territory, frame, picked, case, canvas, pixels, agreement)

        self.shooting.start(work, self._show, self.refused.emit)

    def _show(self, shot: Shot) -> None:
        self.shot = shot
        self.playback.shown()
        if self._owed:
            self.refresh()
        self.shot_changed.emit()

    def stop(self) -> None:
        """Drop the replay and all work on it, but remember the step."""
        if self.replay is not None:
            self._resume = self.playback.step
        self.replay = self.territory = self.shot = None
        for lane in (self.running, self.projecting, self.shooting):
            lane.cancel()
        self.playback.reset()
        self.shot_changed.emit()

    def _begin(self, replay: "Replay") -> None:
        self.replay = replay
        self.playback.set_length(replay.length)
        self.playback.seek(replay.telling_step() if self._resume is None else self._resume)
        self._project()
        self.replayed.emit()

    def _project(self) -> None:
        """A linear view shows at once, and a slower, better one takes its place."""
        replay, view = self.replay, self.view
        if replay is None:
            return

        def first() -> "Territory":
            from casesculpt.scenes.territory import Territory, quick_territory

            return Territory(replay, view) if view else quick_territory(replay)

        def settle(territory: "Territory") -> None:
            self.view = territory.projection.view
            self._use(territory)

        def improve(quick: "Territory") -> None:
            from casesculpt.scenes.territory import best_territory

            self._use(quick)
            self.projecting.start(lambda: best_territory(quick), settle, self.refused.emit)

        self.projecting.start(first, settle if view else improve, self.refused.emit)

    def _use(self, territory: "Territory") -> None:
        if territory is not self.territory:
            self.shooting.cancel()
            self.territory, self._canvas = territory, None
            self.projected.emit()
        self.changed.emit()
