"""Figures that need several steps: before and after, and a run, up to its result, as an animated GIF."""

from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QProgressDialog, QWidget

from casesculpt.arrays import Array
from casesculpt.scenes.selection import RUSH, STILL
from casesculpt.work import checkpoint
from casesculpt_app import engine
from casesculpt_app.figures.stills import GAP, Still
from casesculpt_app.modes.page import Page
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets.scrubber import Scrubber
from casesculpt_app.widgets.theme import font, px, theme

MOST_FRAMES = 100
_WIDEST_FILM = 1280
_FRAME_MS, _REST_MS, _MS_A_WORD = 120, 1000, 220
_CURVE_HEIGHT, _COLOURS, _COMMONEST = 115, 255, 96


class Tour(QObject):
    """Walks the real page through some steps, waiting at each for the sharp picture, and then goes back."""

    def __init__(self, page: Page, steps: list[tuple[int, str]], parent: QObject) -> None:
        """Each of the `steps` comes with its beat."""
        super().__init__(parent)
        assert page.playback is not None
        self.page, self.steps, self.visited, self._playback = page, steps, 0, page.playback
        self._home = self._playback.step
        self._timer = QTimer(self, interval=4)
        self._timer.timeout.connect(self._poll)
        self._timer.start()
        self._playback.touring = True
        self._playback.pose_at(*steps[0])

    def arrive(self) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        self._timer.stop()
        self._playback.touring = False
        self._playback.pose_at(self._home, STILL)

    def _poll(self) -> None:
        if self.page.busy:
            return
        self.arrive()
        self.visited += 1
        if self.visited < len(self.steps):
            self._playback.pose_at(*self.steps[self.visited])
        else:
            self.stop()
            self.finish()


class BeforeAndAfter(Tour):
    """The start beside the step in sight or, from the start, beside the result."""

    taken = Signal(object)

    def __init__(self, page: Page, view: QWidget, parent: QObject) -> None:
        assert page.playback is not None
        super().__init__(page, [(0, RUSH), (page.playback.step or page.mode.final_step(), RUSH)], parent)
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
        *first_beats, last_beat = page.playback.beats
        told = [(0, beat) for beat in first_beats] + [(min(last, 1), last_beat)]
        rushed = np.linspace(1, last, min(last, frames)).round().astype(int).tolist()[1:-1]
        super().__init__(page, [*told, *((step, RUSH) for step in rushed), (last, STILL)], page)
        self._durations: list[int] = []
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
        caption = scene.words().caption if scene else ""
        is_rushed = self.steps[self.visited][1] == RUSH
        self._durations.append(_FRAME_MS if is_rushed else _REST_MS + _MS_A_WORD * len(caption.split()))
        is_whole = self._view.isAncestorOf(self.page.timeline)  # It then has its own curve and caption.
        if not is_whole and not self._view.isAncestorOf(scrubber := self.page.timeline.scrubber):
            still = still.joined(_curve(scrubber, still.size.width()), QPoint(0, still.size.height()))
        strip = 0 if is_whole else px(44)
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
                caption if strip else "",
            )
        self._frames.append(frame)
        if dialog := self.dialog:  # A modal dialog handles events as its value is set, so not from in here.
            QTimer.singleShot(0, dialog, lambda: dialog.setValue(self.visited))

    def finish(self) -> None:
        frames, durations, path = self._frames, self._durations, self._path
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


def _curve(scrubber: Scrubber, width: int) -> Still:
    twin = Scrubber("")
    twin.setParent(scrubber)
    twin.resize(width - 2 * GAP, px(_CURVE_HEIGHT))
    twin.show_track(scrubber.track)
    twin.show_step(scrubber.step)
    twin.deleteLater()
    return Still.of(twin)


def _write_gif(frames: list[QImage], durations: list[int], path: Path) -> None:
    from PIL import Image
    from scipy.spatial import KDTree

    def colours_of(frame: QImage) -> Array:
        return np.frombuffer(frame.constBits(), np.uint32).reshape(frame.height(), -1) & 0xFFFFFF

    def channels(colours: Array) -> Array:
        return (colours[..., None] >> np.array([16, 8, 0], np.uint32)).astype(np.uint8)

    # One palette for the whole film keeps still parts still, so that they cost nothing. The commonest colours
    # are exact, and the rest go by the colours that occur, not by how often: thin marks need theirs too.
    samples = np.vstack([colours_of(frame) for frame in frames[:: 1 + len(frames) // 4]])
    colours, counts = np.unique(samples, return_counts=True)
    weighted = channels(np.repeat(colours, np.sqrt(counts).astype(int)))
    rest = Image.fromarray(weighted[None]).quantize(_COLOURS - _COMMONEST, kmeans=2).getpalette() or []
    palette = np.vstack([channels(colours[counts.argsort()[-_COMMONEST:]]), np.reshape(rest, (-1, 3))])[
        :_COLOURS
    ]
    nearest, places = KDTree(palette), np.full(1 << 24, _COLOURS, np.uint8)

    def indexed() -> Any:
        """Pillow's own lookup rounds each colour first, which turns pale shades into bands of false hue."""
        for place, frame in enumerate(frames):
            checkpoint("Writing the film", place / len(frames))
            pixels = colours_of(frame)
            if len(new := np.unique(pixels[places[pixels] == _COLOURS])):
                places[new] = nearest.query(channels(new))[1]
            picture = Image.fromarray(places[pixels])
            picture.putpalette(palette.astype(np.uint8).tobytes())
            yield picture

    pictures = indexed()
    with engine.replacing(path) as temporary:
        next(pictures).save(
            temporary, "GIF", save_all=True, append_images=pictures, duration=durations, loop=0
        )
