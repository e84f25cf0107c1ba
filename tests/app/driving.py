"""A user: real clicks and keys, sent to the real window."""

import time
import warnings

import numpy as np
from PySide6.QtCore import QEventLoop, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QHelpEvent, QImage, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox, QToolTip

from casesculpt.scenes.shapes import Marks
from casesculpt_app.widgets import paths
from casesculpt_app.widgets.motion import Motion

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
ODD = "<b>&bold</b>"


def pause(seconds):
    """Unlike QTest.qWait, an event loop lets the workers have the interpreter."""
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def pixels(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    return (
        np.frombuffer(image.constBits(), np.uint8)
        .reshape(image.height(), image.width(), 4)[..., 2::-1]
        .copy()
    )


def marks(page, style):
    return sum(
        len(layer.xy)
        for layer in page.stage.map.layers
        if isinstance(layer, Marks) and layer.style == style and layer.motion != "vanish"
    )


def answer(*titles):
    """Click these buttons in the next questions. Returns a list that fills with what they ask."""
    asked, waiting = [], list(titles)

    def look():
        box = QApplication.activeModalWidget()
        if isinstance(box, QMessageBox):
            asked.append(box.text())
            title = waiting.pop(0)
            QTest.mouseClick(
                next(each for each in box.buttons() if each.text().replace("&", "") == title), LEFT
            )
        if waiting:
            QTimer.singleShot(5, look)

    QTimer.singleShot(0, look)
    return asked


def open_file(user, path):
    user.answer_with_path(open=path)
    user.key("Ctrl+O")


class User:
    def __init__(self, window, monkeypatch=None):
        self.window, self._monkeypatch = window, monkeypatch

    @property
    def page(self):
        return self.window.page

    @property
    def scene(self):
        return self.window.compress.viewing.scene

    def wait(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            pause(0.002)

    def settle(self):
        self.wait(self._is_at_rest)

    def _is_at_rest(self):
        """Work may be done while its layout is still to come, a level a turn, and that may start more."""
        for _ in range(4):
            QApplication.processEvents()
            if not self.window.is_settled():
                return False
        return True

    def click(self, widget, at=None, settle=True):
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, LEFT, PLAIN, widget.rect().center() if at is None else _point(at))
        if settle:
            self.settle()

    def key(self, keys, settle=True):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))
        if settle:
            self.settle()

    def choose(self, box, value, settle=True):
        """Open a `Choice` and pick a value with the keyboard."""
        self.click(box, settle=False)
        box.view().setCurrentIndex(box.model().index(box.values.index(value), 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        if settle:
            self.settle()

    def type(self, box, text, settle=True):
        assert box.isVisible()
        box.setFocus()
        box.selectAll()
        QTest.keyClicks(box, str(text))
        QTest.keyClick(box, Qt.Key.Key_Return)
        box.clearFocus()
        if settle:
            self.settle()

    def menu(self, title, settle=True):
        self.window.menus.actions[title].trigger()
        if settle:
            self.settle()

    def answer_with_path(self, save=None, open=None):
        """The system's file dialogs cannot be driven, so stand in for them."""
        self._monkeypatch.setattr(paths, "path_to_save", lambda *_: str(save or ""))
        self._monkeypatch.setattr(paths, "path_to_open", lambda *_: str(open or ""))
        self._monkeypatch.setattr(paths, "folder_to_open", lambda *_: str(open or ""))
        self._monkeypatch.setattr(paths, "tables_to_open", lambda *_, **__: [str(open)] if open else [])

    def drop(self, *files):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in files])
        arguments = (Qt.DropAction.CopyAction, data, LEFT, PLAIN)
        with warnings.catch_warnings(action="ignore"):  # Older Qt has only the form that newer Qt deprecates.
            QApplication.sendEvent(self.window, QDragEnterEvent(QPoint(400, 300), *arguments))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(400, 300), *arguments))
        self.settle()

    def hover(self, widget, at):
        """The tooltip there, as its markup."""
        at = _point(at)
        QApplication.sendEvent(widget, QHelpEvent(QHelpEvent.Type.ToolTip, at, widget.mapToGlobal(at)))
        text = QToolTip.text()
        QToolTip.hideText()
        return text

    def click_map(self, view, point, settle=True):
        self.click(view.viewport(), to_widget(view, point), settle)

    def drag(self, widget, positions, modifier=PLAIN, settle=True):
        points = [_point(position) for position in positions]
        QTest.mousePress(widget, LEFT, modifier, points[0])
        for point in points[1:]:
            pause(0.012)  # pyqtgraph drops moves that come faster than this.
            QTest.mouseMove(widget, point)
        QTest.mouseRelease(widget, LEFT, modifier, points[-1])
        if settle:
            self.settle()

    def drag_map(self, view, points, modifier=PLAIN, settle=True):
        self.drag(view.viewport(), [to_widget(view, point) for point in points], modifier, settle)

    def wheel(self, widget, notches, settle=True):
        at = QPointF(widget.rect().center())
        turn = QPoint(0, 120 * notches)
        event = QWheelEvent(
            at,
            widget.mapToGlobal(at),
            QPoint(),
            turn,
            Qt.MouseButton.NoButton,
            PLAIN,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        QApplication.sendEvent(widget, event)
        if settle:
            self.settle()


def _point(position):
    return position.toPoint() if isinstance(position, QPointF) else position


def kept_rows(page):
    return np.sort(page.stage.scene.kept)


def map_figures(page):
    """Cases kept and accuracy in each finished map, by predictor and selector ("" for all cases)."""
    return {
        (panel.predictor, panel.selector): (int(chosen.kept.sum()), chosen.right / chosen.judged)
        for panel in page.maps.maps.panels
        if (chosen := panel.selection)
    }


def matrix_figures(page):
    """The matrix's accuracies, by the predictor that selects and the one that predicts."""
    names, values = page.comparison.choices.grid.predictors, page.tables.matrix.values
    return {(names[row], names[column]): value for (row, column), value in np.ndenumerate(values)}


def to_widget(view, point):
    """Where a point of a map's plane is in its viewport."""
    return view.box.mapToScene(QPointF(*view.to_pixels(np.asarray(point, float))))


def is_moving(view):
    return any(motion.value < 1 for motion in view.findChildren(Motion))


def row_centre(bars, row):
    return QPointF(bars.width() / 2, bars.top + (bars.shown_rows().index(row) + 0.5) * bars.row_height)


def cell_text(table, place, title):
    """The text in sight at a place from the top, in the column with this title."""
    model = table.model()
    titles = [model.headerData(column, Qt.Orientation.Horizontal) for column in range(model.columnCount())]
    return model.index(place, titles.index(title)).data()


def column_box(view, name, what):
    """The import view's "role" or "type" box of a column that is in sight."""
    return view.columns.cellWidget(view.dataset.table.find(name), {"role": 1, "type": 2}[what])
