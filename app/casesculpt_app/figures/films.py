"""Figures that need several steps: before and after, and a run, up to its result, as an animated GIF."""

from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QProgressDialog, QWidget

from casesculpt.work import checkpoint
from casesculpt_app import engine
from casesculpt_app.figures.stills import Still
from casesculpt_app.modes.page import Page
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.theme import font, px, theme

MOST_FRAMES = 100
_WIDEST_FILM = 1280
_FRAME_MS, _REST_MS = 120, 1800


class Tour(QObject):
    """Walks the real page through some steps, waiting at each for the sharp picture, and then goes back."""

    def __init__(self, page: Page, steps: list[int], parent: QObject) -> None:
        super().__init__(parent)
        assert page.playback is not None
        self.page, self.steps, self.visited, self._playback = page, steps, 0, page.playback
        self._home = self._playback.step
        self._timer = QTimer(self, interval=4)
        self._timer.timeout.connect(self._poll)
        self._timer.start()
        self._playback.touring = True
        self._playback.go_to(steps[0])

    def arrive(self) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        self._timer.stop()
        self._playback.touring = False
        self._playback.go_to(self._home)

    def _poll(self) -> None:
        if self.page.busy:
            return
        self.arrive()
        self.visited += 1
        if self.visited < len(self.steps):
            self._playback.go_to(self.steps[self.visited])
        else:
            self.stop()
            self.finish()


class BeforeAndAfter(Tour):
    """The start beside the step in sight or, from the start, beside the result."""

    taken = Signal(object)

    def __init__(self, page: Page, view: QWidget, parent: QObject) -> None:
        assert page.playback is not None
        super().__init__(page, [0, page.playback.step or page.mode.final_step()], parent)
        self._view = view
        self._stills: list[Still] = []

    def arrive(self) -> None:
        self._stills.append(Still.of(self._view))

    def finish(self) -> None:
        self.taken.emit(self._stills[0].beside(self._stills[1]))


class Filming(Tour):
    ended = Signal(str, bool)
    """What went wrong, if anything, and whether the film was saved."""

    def __init__(
        self, page: Page, view: QWidget, path: Path, scale: float = 1, frames: int = MOST_FRAMES
    ) -> None:
        assert page.playback is not None
        last = page.mode.final_step() or page.playback.last
        super().__init__(page, np.linspace(0, last, min(last + 1, frames)).round().astype(int).tolist(), page)
        self._view, self._path, self._scale = view, path, min(scale, _WIDEST_FILM / view.width())
        self._frames: list[QImage] = []
        self.worker = Worker(self)
        self.dialog: QProgressDialog | None = None

    def show_progress(self) -> None:
        self.dialog = QProgressDialog(
            "Filming the run…", "Cancel", 0, len(self.steps) + 1, self.page, minimumDuration=0
        )
        self.dialog.setWindowTitle("Film")
        self.dialog.setWindowModality(Qt.WindowModality.WindowModal)
        self.dialog.canceled.connect(self.cancel)
        self.dialog.show()

    def cancel(self) -> None:
        self.stop()
        self.worker.cancel()
        self._end("", saved=False)

    def arrive(self) -> None:
        still, scene = Still.of(self._view), self.page.mode.viewing and self.page.mode.viewing.scene
        strip = 0 if self._view.isAncestorOf(self.page) else px(44)  # The whole window has its own caption.
        frame = QImage(
            still.size.width() * self._scale,
            (still.size.height() + strip) * self._scale,
            QImage.Format.Format_RGB32,
        )  # type: ignore[call-overload]
        frame.fill(still.background)
        with QPainter(frame) as painter:
            painter.drawImage(QPoint(), still.image(self._scale))
            painter.scale(self._scale, self._scale)
            painter.setFont(font(13))
            painter.setPen(QColor(theme().ink))
            box = QRect(12, still.size.height(), still.size.width() - 24, strip)
            painter.drawText(
                box,
                Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap,
                scene.words().caption if strip and scene else "",
            )
        self._frames.append(frame)
        if dialog := self.dialog:  # A modal dialog handles events as its value is set, so not from in here.
            QTimer.singleShot(0, dialog, lambda: dialog.setValue(self.visited))

    def finish(self) -> None:
        durations = [_REST_MS if step in (0, self.steps[-1]) else _FRAME_MS for step in self.steps]
        frames, path = self._frames, self._path
        self.worker.start(
            lambda: _write_gif(frames, durations, path),
            lambda _: self._end("", True),
            lambda error: self._end(str(error), False),
        )

    def _end(self, problem: str, saved: bool) -> None:
        dialog, self.dialog, self._frames = self.dialog, None, []
        if dialog:
            dialog.canceled.disconnect(self.cancel)
            dialog.hide()
            dialog.deleteLater()
        self.ended.emit(problem, saved)
        self.deleteLater()


def _write_gif(frames: list[QImage], durations: list[int], path: Path) -> None:
    from PIL import Image

    def picture(frame: QImage) -> Any:
        return Image.frombuffer(
            "RGB", frame.size().toTuple(), bytes(frame.constBits()), "raw", "BGRX", frame.bytesPerLine(), 1
        )  # type: ignore[arg-type]

    # One palette for the whole film keeps still parts still, so that they cost nothing.
    samples = [np.asarray(picture(frame))[::2, ::2] for frame in frames[:: 1 + len(frames) // 4]]
    palette = Image.fromarray(np.vstack(samples)).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)

    def indexed() -> Any:
        for place, frame in enumerate(frames):
            checkpoint("Writing the film", place / len(frames))
            yield picture(frame).quantize(palette=palette, dither=Image.Dither.NONE)

    pictures = indexed()
    with engine.replacing(path) as temporary:
        next(pictures).save(
            temporary, "GIF", save_all=True, append_images=pictures, duration=durations, loop=0
        )
