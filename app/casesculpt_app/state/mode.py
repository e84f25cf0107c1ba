"""What the workbench needs from each mode's state."""

from typing import Any

from PySide6.QtCore import QObject

from casesculpt.compress.settings import Settings
from casesculpt.errors import InputError
from casesculpt_app import engine
from casesculpt_app.state.library import Library
from casesculpt_app.state.notices import Fixes, Notices
from casesculpt_app.state.viewing import Viewing


class Mode(QObject):
    """A mode computes only while it is `active`. One with steps to play has a `viewing`."""

    viewing: Viewing | None = None

    def __init__(self, parent: QObject, library: Library, notices: Notices) -> None:
        super().__init__(parent)
        self.library, self.notices, self.active = library, notices, False
        self._refusal: InputError | None = None

    @staticmethod
    def vet(dataset: "engine.Dataset") -> None:
        """On a worker, raise InputError for data that the mode cannot use."""
        if dataset.media:  # Encoding them takes seconds, so that waits for the run, and its progress bar.
            dataset.require_features()
            dataset.require_outcomes()
        else:
            engine.prepare(engine.Sources(dataset), Settings(test_share=0))

    @property
    def busy(self) -> bool:
        """False once there is the final, sharp picture of the wanted step, or a refusal."""
        raise NotImplementedError

    def set_active(self, active: bool) -> None:
        self.active = active
        self.pause()

    @property
    def history(self) -> Any:
        """What Undo and Redo act on, if anything: it has `past`, `future`, `undo` and `redo`."""
        return None

    def pause(self) -> None:
        if self.viewing:
            self.viewing.playback.pause()

    def clear_selection(self) -> bool:
        """Whether there was one."""
        return False

    def final_step(self) -> int:
        """The step that holds the result, where a film ends."""
        return self.viewing.playback.last if self.viewing else 0

    def remembered(self) -> dict[str, Any]:
        """Plain JSON data for a workspace: settings, step and selection."""
        raise NotImplementedError

    def recall(self, saved: dict[str, Any]) -> None:
        """Take up what `remembered` gave, once the library holds the workspace's data."""
        raise NotImplementedError

    def _watch(self, viewing: Viewing, stop_projecting: Any = None) -> None:
        self.notices.watch(viewing.projecting, "Laying out the map", stop_projecting)
        viewing.found_better.connect(
            lambda view: (
                self.notices.say(
                    "A t-SNE view of this data agrees better with the model.",
                    {"Use it": lambda: viewing.set_view(view)},
                )
                if self.active
                else None
            )
        )
        self.notices.watch(viewing.drawing, lambda: "Drawing…", viewing.playback.pause)

    def _refuse(self, problem: InputError | str, fixes: Fixes, on_map: str = "") -> None:
        if self.viewing and self.viewing.scene is None and not self.busy:
            self.viewing.blanked.emit(on_map or "Nothing to show with these settings.")
        self.notices.say(problem, fixes)
        self._refusal = self.notices.problem

    def _withdraw_refusal(self) -> None:
        """Unless something else has been said since."""
        if self._refusal and self.notices.problem is self._refusal:
            self.notices.say(None)
