"""How much each feature counts, ranked. Drag a bar to overrule it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QFrame, QSizePolicy

from casesculpt.arrays import Floats, Mask
from casesculpt.errors import InputError
from casesculpt.scenes.spoken import read_out
from casesculpt.space.registry import AUTO, SPACES, Weights
from casesculpt_app import engine
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets import paths
from casesculpt_app.widgets.controls import Tool, field, label, tip
from casesculpt_app.widgets.layouts import STRETCH, column, row
from casesculpt_app.widgets.painted import RIGHT, Painted, write
from casesculpt_app.widgets.pickers import registry_choice
from casesculpt_app.widgets.theme import faded, px, theme

_FIRST_FEW, _ROW, _HEAVIEST, _NUDGE = 4, 19, 3.0, 0.1
_Key = Qt.Key
_RESETS, _NUDGES = (_Key.Key_Delete, _Key.Key_Backspace), {_Key.Key_Left: -_NUDGE, _Key.Key_Right: _NUDGE}
_HINT = (
    "What makes two rows alike. It can be learnt from the training rows. “Learnt weights” makes telling "
    "features count more. “Learnt mixtures” also blends features, such as length less width, "
    "where a blend tells more than any one of them."
)


class FeatureBars(Painted):
    """`order` lists the features in sight. It does not follow the user's own changes, so none jumps away."""

    weighed = Signal(int, object)
    """A feature, and its new weight or None."""

    def __init__(self) -> None:
        super().__init__("Feature weights")
        self.names: list[str] = []
        self.order: list[int] = []
        self.values: Floats = np.empty(0)
        self.is_own: Mask = np.empty(0, bool)
        self._place, self._pressed_at, self._dragged = 0, 0.0, np.nan
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)

    def show_features(self, names: list[str], order: list[int], values: Floats, is_own: Mask) -> None:
        self.names, self.order, self.values, self.is_own = names, order, values, is_own
        self._place = min(self._place, max(len(order) - 1, 0))
        self.restyle()

    def in_words(self) -> str:
        return read_out([f"{self.names[at]}: {self.text_of(at) or 'not yet learnt'}" for at in self.order])

    def sizeHint(self) -> QSize:
        return QSize(px(100), px(_ROW) * len(self.order))

    def text_of(self, feature: int) -> str:
        value = self._value(feature)
        return "" if np.isnan(value) else f"{value:.2f}" if value else "ignored"

    def draw(self, painter: QPainter) -> None:
        t, seen = theme(), self.in_sight(painter)
        first = max(seen.top() // px(_ROW), 0)
        for place, feature in enumerate(self.order[first : seen.bottom() // px(_ROW) + 1], first):
            box, value = QRectF(0, place * px(_ROW), self.width(), px(_ROW) - 2), self._value(feature)
            is_own = self.is_own[feature] or (place == self._place and not np.isnan(self._dragged))
            painter.fillRect(box, faded(t.muted, 0.08))
            length = self.width() * min(np.nan_to_num(value) / self._full, 1)
            painter.fillRect(
                box.adjusted(0, 0, length - self.width(), 0),
                faded(t.help if is_own else t.accent, 0.36 if is_own else 0.22),
            )
            text, inner = self.text_of(feature), box.adjusted(px(5), 0, -px(4), 0)
            text = f"yours: {text}" if is_own and value else text
            write(painter, inner, text, t.ink if is_own else t.muted, RIGHT)
            room = inner.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(text) - px(6), 0)
            write(painter, room, self.names[feature], t.ink if value else t.muted)
            if self.hasFocus() and place == self._place:
                painter.setPen(QPen(faded(t.accent, 1), 1))
                painter.drawRect(box.adjusted(0.5, 0.5, -0.5, -0.5))

    def describe(self, position: QPointF) -> str:
        if not self.order:
            return ""
        feature = self.order[self._place_at(position)]
        how = (
            "Double-click to undo your weight."
            if self.is_own[feature]
            else "Drag to set its weight yourself."
        )
        return f"{self.names[feature]}: {self.text_of(feature)}\n{how}"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._place, self._pressed_at = self._place_at(event.position()), event.position().x()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.order and (abs(event.position().x() - self._pressed_at) > 2 or not np.isnan(self._dragged)):
            self._dragged = _snapped(event.position().x() / self.width() * self._full)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        weight, self._dragged = self._dragged, np.nan
        if not np.isnan(weight):
            self.weighed.emit(self.order[self._place], weight)
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        if self.order:
            self.weighed.emit(self.order[self._place], None)

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and event.key() in (*_RESETS, *_NUDGES)
        ):
            event.accept()  # Otherwise they step through the run, or delete a case.
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = _Key(event.key()) if self.order else None
        if key in (_Key.Key_Up, _Key.Key_Down):
            self._place = (self._place + (1 if key == _Key.Key_Down else -1)) % len(self.order)
            self.update()
        elif key in _RESETS:
            self.weighed.emit(self.order[self._place], None)
        elif key in _NUDGES:
            feature = self.order[self._place]
            self.weighed.emit(feature, _snapped(np.nan_to_num(self.values[feature]) + _NUDGES[key]))
        else:
            super().keyPressEvent(event)

    @property
    def _full(self) -> float:
        """The weight of a bar that fills its row. Dragging past the end goes on."""
        return float(np.fmax.reduce(self.values, initial=1))

    def _value(self, feature: int) -> float:
        is_dragged = not np.isnan(self._dragged) and feature == self.order[self._place]
        return self._dragged if is_dragged else float(self.values[feature])

    def _place_at(self, position: QPointF) -> int:
        return max(0, min(int(position.y() // px(_ROW)), len(self.order) - 1))


def _snapped(weight: float) -> float:
    return min(max(round(weight * 20) / 20, 0.0), _HEAVIEST)


class SimilarityPanel(QFrame):
    """`change` takes the settings `similarity` and `weights` by name."""

    def __init__(self, change: Callable[..., None], complain: Callable[[InputError | str], None]) -> None:
        super().__init__()
        self._change, self._complain, self.worker = change, complain, Worker(self)
        self._data: engine.Dataset | None = None
        self._similarity, self._in_use, self._weights = "given", "given", list[float | None]()
        self._learnt, self._ranking = np.empty(0), list[int]()
        self.kind = registry_choice("Similarity", SPACES, lambda name: change(similarity=name))
        self.found, self.bars = label(role="muted", wrap=True), FeatureBars()
        self.bars.weighed.connect(self._weigh)
        self.unfold = Tool("chevron-right", "Features", role="fold").with_text()
        self.unfold.setCheckable(True)
        self.unfold.toggled.connect(self._show)
        self.reset = Tool("restore", "Undo your weights", partial(change, weights=None))
        self.load = Tool(
            "file-import-outline",
            "Read weights from a file",
            self._load,
            "Read weights from a table of feature names and numbers",
        )
        tools = row(self.unfold, STRETCH, self.reset, self.load, gap=0)
        self.setLayout(column(field("Similarity", self.kind, _HINT), self.found, self.bars, tools, gap=3))

    def follow(
        self,
        data: "engine.Dataset | None",
        similarity: str,
        weights: Weights | None,
        space: "engine.Space | None",
    ) -> None:
        """With no `space`, it is still being fitted."""
        names = data.feature_names if data else []
        if data is not self._data or similarity not in (self._similarity, self._in_use):
            self._in_use = similarity
            self._learnt, self._ranking = np.full(len(names), 1.0 if similarity == "given" else np.nan), []
        self._data, self._similarity = data, similarity
        self._weights = list(weights) if weights and len(weights) == len(names) else [None] * len(names)
        if space is not None and len(space.weights) == len(names):
            self._in_use = space.similarity
            self._learnt = space.learnt.get("importance", np.ones(len(names)))
            if not (self._ranking and weights) and not self.bars.hasFocus():
                self._ranking = np.argsort(-space.importance, kind="stable").tolist()
        self.kind.show_value(similarity)
        if space is not None:
            chosen = SPACES[space.similarity]
            self.found.setText(f"It chose: {chosen.label.lower()}.")
            self.found.setToolTip(tip(chosen.summary))
        elif not self._ranking:
            self.found.setText("Choosing…")
            self.found.setToolTip("")
        self.found.setVisible(similarity == AUTO)
        self._show()

    def _show(self) -> None:
        names, own = self._data.feature_names if self._data else [], np.array(self._weights, float)
        if self._data and len(names) == len(self._data.media) == 1:  # There is nothing to weigh it against.
            names, own = [], own[:0]
        is_open = self.unfold.isChecked()
        self.load.setVisible(bool(names))
        is_telling = self._in_use not in (AUTO, "given") or not np.isnan(own).all()
        order = (self._ranking or list(range(len(names))))[
            : len(names) if is_open else min(len(names), _FIRST_FEW * is_telling)
        ]
        self.bars.show_features(
            names, order, np.where(np.isnan(own), self._learnt[: len(own)], own), ~np.isnan(own)
        )
        self.bars.setVisible(bool(order))
        self.unfold.setText(f"All {len(names):,}" if is_telling else "Feature weights")
        self.unfold.set_icon("chevron-down" if is_open else "chevron-right")
        self.unfold.setVisible(len(names) > (_FIRST_FEW if is_telling else 0))
        self.reset.setVisible(not np.isnan(own).all())

    def _weigh(self, feature: int, weight: float | None) -> None:
        weights = [*self._weights[:feature], weight, *self._weights[feature + 1 :]]
        if all(each == 0 for each in weights):
            self._complain("At least one feature must have a weight above zero.")
        elif any(each is not None for each in weights):  # The kind stays, or every other bar could jump.
            self._change(weights=tuple(weights), similarity=self._in_use)
        else:
            self._change(weights=None)

    def _load(self) -> None:
        def take(weights: Weights) -> None:
            if self._data is data:
                self._change(weights=weights)

        if (data := self._data) and (
            path := paths.path_to_open(self.window(), "Feature weights", paths.TABLE_FILTER)
        ):
            self.worker.start(partial(engine.read_weights, path, data), take, self._complain)
