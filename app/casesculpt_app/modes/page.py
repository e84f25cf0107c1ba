"""What the window needs from each mode's page."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from casesculpt_app.state.library import Library
from casesculpt_app.state.playback import Playback
from casesculpt_app.widgets.controls import column, row, scrolling
from casesculpt_app.widgets.notices import Activity, Banner
from casesculpt_app.widgets.theme import appearance, px

if TYPE_CHECKING:
    from casesculpt.arrays import Ints


class Page(QWidget):
    """A page is built when it is first shown. It computes only while it is `active`."""

    playback: Playback | None = None
    run_requested = Signal(object)
    """Asks the window to open a `Run` in Compress."""

    def __init__(self, library: Library, banner: Banner, activity: Activity, parent: QWidget) -> None:
        super().__init__(parent)  # Adopting it later would style every widget in it once more.
        self.library, self.banner, self.activity = library, banner, activity

    def arrange(self, settings: QLayout, middle: QWidget, bottom: QWidget | None = None) -> None:
        """Settings on the left, which presenting hides; the views; and a timeline below."""
        self.sidebar = scrolling(settings)
        settings.setContentsMargins(2, 0, 4, 0)
        top = row(self.sidebar, middle, gap=6, grow=middle)
        self.setLayout(column(top, *([bottom] if bottom else []), grow=top))
        appearance().changed.connect(self._fit_sidebar)
        self._fit_sidebar()

    def _fit_sidebar(self) -> None:
        self.sidebar.setVisible(not appearance().presenting)
        self.sidebar.setFixedWidth(px(200))

    def set_active(self, active: bool) -> None:
        """Catch up with the library on coming into sight; stop playing on leaving it."""
        raise NotImplementedError

    def is_settled(self) -> bool:
        """Whether the page shows the final, sharp picture of the wanted step, or a refusal."""
        raise NotImplementedError

    def figures(self) -> dict[str, QWidget]:
        """The views that can be exported, by title. The first is the main one, and the one filmed."""
        raise NotImplementedError

    def caption(self) -> str:
        """The sentence for the step in sight."""
        return ""

    def clear_selection(self) -> bool:
        """Whether there was one."""
        return False

    def pause(self) -> None:
        if self.playback:
            self.playback.pause()

    def final_step(self) -> int:
        """The step that holds the result, where a film ends."""
        return self.playback.last if self.playback else 0

    def kept_rows(self) -> "Ints | None":
        """The ids of the rows kept at the step in sight."""
        return None

    def remembered(self) -> dict[str, Any]:
        """Plain JSON data for a workspace: settings, step and selection."""
        return {}

    def recall(self, saved: dict[str, Any]) -> None:
        """Take up what `remembered` gave, once the library holds the workspace's data."""
