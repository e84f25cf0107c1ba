"""A film of Iris to watch during the very first start, while the kernels compile."""

from PySide6.QtCore import QEvent, QObject, QRectF, QSize, Qt
from PySide6.QtGui import QMovie, QPainter
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from casesculpt.assets import asset
from casesculpt_app.state.viewing import Viewing
from casesculpt_app.widgets.controls import Tool, label
from casesculpt_app.widgets.layouts import column, dress, row
from casesculpt_app.widgets.painted import Painted
from casesculpt_app.widgets.theme import appearance

_WORDS = (
    "CaseSculpt is setting itself up, which happens once. Meanwhile, here is a recording of what it does."
)


class _Screen(Painted):
    def __init__(self) -> None:
        super().__init__("A recording of the Iris flowers being compressed")
        self.film = QMovie(str(asset("pictures/iris.gif")), parent=self)
        self.film.frameChanged.connect(lambda: self.update())
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def in_words(self) -> str:
        return (
            "Flowers are deleted one by one, while the regions of the three species stay much as they were."
        )

    def draw(self, painter: QPainter) -> None:
        picture = self.film.currentImage()
        size = (
            picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio).boundedTo(picture.size())
        )
        place = QRectF(0, 0, size.width(), size.height())
        place.moveCenter(QRectF(self.rect()).center())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(place, picture)

    def minimumSizeHint(self) -> QSize:
        return QSize(1, 1)


class Trailer(QFrame):
    """Lies over its parent until there is a real scene."""

    def __init__(self, parent: QWidget, viewing: Viewing) -> None:
        super().__init__(parent)
        self._viewing = viewing
        viewing.scene_changed.connect(self._give_way)
        self.picture, self.button = _Screen(), Tool("pause", "Play or pause the recording", self.toggle)
        words = label(_WORDS, "caption")
        words.setWordWrap(True)
        dress(
            self, column(row(self.button, words, grow=words), self.picture, grow=self.picture), (12, 8, 12, 6)
        )
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        viewing.blanked.connect(self.close)
        parent.installEventFilter(self)
        self.setGeometry(parent.rect())
        self.picture.film.start()
        if appearance().reduced_motion:
            self.toggle()
        self.show()

    def toggle(self) -> None:
        was_playing = self.picture.film.state() == QMovie.MovieState.Running
        self.picture.film.setPaused(was_playing)
        self.button.set_icon("play" if was_playing else "pause")

    def _give_way(self) -> None:
        if self._viewing.scene:
            self.close()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.setGeometry(watched.rect())
        return False
