"""The middle of Compress mode: the headline, the classes, the map and its key."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu, QToolButton

from casesculpt.arrays import Floats
from casesculpt_app.modes.compress.layers import map_layers, plotted_rows
from casesculpt_app.state.compression import Compression
from casesculpt_app.state.selection import Selection
from casesculpt_app.state.viewing import LAYERS, Shot, Viewing
from casesculpt_app.widgets.controls import Line, Tool, label
from casesculpt_app.widgets.legend import LegendEntry
from casesculpt_app.widgets.map_card import FIRST_WORDS, MOST_CLASSES_IN_FULL, MapCard
from casesculpt_app.widgets.map_view import LOW_AGREEMENT, canvas_for
from casesculpt_app.widgets.motion import UNNOTICED_MS

if TYPE_CHECKING:
    from casesculpt.compress.runs import Run
    from casesculpt.maps.projection import Projection


class CompressMap(MapCard):
    def __init__(self, compression: Compression, viewing: Viewing) -> None:
        layers = Tool("layers-outline", "Layers")
        lasso = Tool("lasso", "Lasso", hint="Select a group by drawing round it (or drag with Shift)")
        draw = Tool("draw", "Draw", hint="Add, move and erase cases")
        super().__init__(Line("warning"), layers, lasso, draw)  # One line, so that playing moves nothing.
        self._compression, self._viewing, self.lasso, self.draw = compression, viewing, lasso, draw
        self._shown: Shot | None = None
        self._before: Shot | None = None
        self.is_drawing = False
        """While the user draws, the plane stays put and the sketch supplies the marks."""
        self.standing = label(
            role="muted", hint="Picking a step by its test result makes that result look better than it is."
        )
        self.foot.addWidget(self.standing)
        self.change = Line("muted")
        self.above.addWidget(self.change)
        self.map.natural_height = 380
        lasso.setCheckable(True)
        lasso.toggled.connect(lambda on: setattr(self.map, "lassoing", on))
        self.layers_menu = self._layers_menu()
        layers.setMenu(self.layers_menu)
        layers.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        # A result that comes back within a blink replaces the old one without a blank in between.
        self._blank_soon = QTimer(self, singleShot=True, interval=UNNOTICED_MS)
        self._blank_soon.timeout.connect(
            lambda: self.blank("Working…" if viewing.projection else FIRST_WORDS)
        )
        self.map.clicked.connect(self._click)
        self.map.lassoed.connect(self._select_inside)
        viewing.projected.connect(self._lay_out_plane)
        viewing.shot_changed.connect(self._show)
        compression.grown.connect(self._show_standing)
        viewing.playback.changed.connect(self._show_standing)
        self.blank(FIRST_WORDS)

    def blank(self, message: str) -> None:
        self._blank_soon.stop()
        self._shown = None
        self.standing.setText("")
        self.change.setText("")
        if self.is_drawing:
            self.map.show_regions(None)
        super().blank(message)
        self.map.show_message(message, veiled=not self.is_drawing)

    def _layers_menu(self) -> QMenu:
        menu, viewing = QMenu("&Layers", self), self._viewing
        for name, title in LAYERS.items():
            action = menu.addAction(title)
            action.setCheckable(True)
            action.setData(name)
            action.triggered.connect(lambda _=False, name=name: viewing.set_layers(viewing.layers ^ {name}))
        menu.aboutToShow.connect(self._tick_layers)
        return menu

    def _tick_layers(self) -> None:
        for action in self.layers_menu.actions():
            action.setChecked(action.data() in self._viewing.layers)

    def _lay_out_plane(self) -> None:
        projection = self._viewing.projection
        if projection and not self.is_drawing:
            self._shown = None
            self.map.show_projection(projection)
            self.map.name_ticks(*_category_names(self._compression.run, projection))
        self._send_canvas()

    def _send_canvas(self) -> None:
        if self._viewing.projection:
            self._viewing.set_canvas(canvas_for(self.map))

    def _show(self) -> None:
        shot, previous = self._viewing.shot, self._shown
        if shot is None:
            if not self.is_drawing:
                self._blank_soon.start()
            return
        self._blank_soon.stop()
        self._shown, frame = shot, shot.frame
        if previous is not None and previous.run.sources.as_read is not shot.run.sources.as_read:
            previous = None
        moved = previous is None or previous.frame.step != frame.step
        seconds = self._viewing.playback.blend_seconds if previous else 0
        self.map.show_message()
        self.map.show_regions(shot.pixels, shot.canvas.rect, seconds if moved else min(seconds, 0.1))
        if previous is None or previous.frame is not frame:
            self._before = previous
        if not self.is_drawing:
            layers, key = map_layers(shot, self._before, self._viewing.layers)
            self.map.show_layers(layers, seconds if moved else None)
            self.key.show_entries(key)
        outcome = frame.outcome
        self.headline.setText(outcome.kept_text)
        self.result.setText(outcome.test_text + (f" · {outcome.verdict}" if outcome.verdict else ""))
        self.change.setText(*_change(shot))
        self.classes.show_entries(_class_entries(shot))
        lost = ", ".join(map(str, shot.run.classes[frame.lost_classes]))
        if lost and not shot.run.problem.predictor.gives_shares:
            lost += ". A class with no case still has an energy, often the lowest"
        self.warn(f"No case is left of {lost}." if lost else "")
        self.agreement.setText(*_agreement(shot))
        self._show_standing()

    def _show_standing(self) -> None:
        run, shot = self._compression.run, self._shown
        if run is None or shot is None or shot.frame.step == 0 or self._viewing.playback.playing:
            self.standing.setText("")
        elif run.trace.finished and shot.frame.step == run.step:
            self.standing.setText("★ the step that the stop rule chose")
        elif self._viewing.playback.touring:
            self.standing.setText(f"step {shot.frame.step:,}")
        else:
            self.standing.setText("step picked by hand")

    def _row_at(self, point: Floats) -> int | None:
        if (shot := self._viewing.shot) is None:
            return None
        groups = plotted_rows(shot, self._viewing.layers)
        return self.map.pick(point, shot.projection.xy, groups["kept"], np.concatenate(list(groups.values())))

    def _describe(self, point: Floats) -> str:
        row, shot = self._row_at(point), self._viewing.shot
        return "" if row is None or shot is None else shot.name(row)

    def _click(self, point: Floats) -> None:
        if self._viewing.shot:
            row = self._row_at(point)
            self._viewing.select(
                Selection(spot=(float(point[0]), float(point[1]))) if row is None else Selection.of([row])
            )

    def _select_inside(self, corners: Floats) -> None:
        if shot := self._viewing.shot:
            rows = np.concatenate(list(plotted_rows(shot, self._viewing.layers).values()))
            self._viewing.select(Selection.of(rows[_inside(shot.projection.xy[rows], corners)]))
            self.lasso.setChecked(False)


def _inside(xy: Floats, corners: Floats) -> np.ndarray:
    """By the even-odd rule."""
    inside, (x, y) = np.zeros(len(xy), bool), xy.T
    for (x1, y1), (x2, y2) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y1 != y2:
            inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
    return inside


def _change(shot: Shot) -> tuple[str, str]:
    outcome = shot.frame.outcome
    if outcome.change is None:
        return "", ""
    if outcome.is_untouched:
        return outcome.guessing_text(shot.run.classes), ""
    text = " · ".join(filter(None, [f"Change in accuracy: {outcome.change_text}", outcome.balanced_text]))
    return text, f"{text}\n“Likely” is a 95% interval. Balanced accuracy is the mean of the classes' own."


def _class_entries(shot: Shot) -> list[LegendEntry]:
    outcome, entries = shot.frame.outcome, []
    tested, before, after = map(outcome.by_class, (None, outcome.before, outcome.after))
    for code, name in enumerate(map(str, shot.run.classes)):
        kept, cases, rows = outcome.kept[code], outcome.cases[code], tested[code]
        right = f"{before[code]}→{after[code]}" if shot.frame.step else f"{before[code]}"
        hint = f"{name}: {kept:,} of {cases:,} cases kept" + f"; test rows right: {right} of {rows}" * bool(
            rows
        )
        if len(shot.run.classes) > MOST_CLASSES_IN_FULL:
            entries.append(LegendEntry("kept", code, name, str(kept), hint, "0" * len(str(cases))))
        else:
            detail = f"{kept} kept" + f" · {right} of {rows} right" * bool(rows)
            widest = f"{cases} kept" + f" · {rows}→{rows} of {rows} right" * bool(rows)
            entries.append(LegendEntry("kept", code, name, detail, hint, widest))
    return entries


def _agreement(shot: Shot) -> tuple[str, str]:
    if shot.projection.is_exact:
        return "The map is exact: the model has only these features.", ""
    rows = "test rows" if len(shot.run.test) else "training rows"
    text = f"Map agrees with the model on {shot.frame.agreement:.0%} of {rows}"
    if shot.frame.agreement < LOW_AGREEMENT:
        text += ": try " + ("learning in the 2D view" if shot.projection.view.kind == "tsne" else "t-SNE")
    return (
        text,
        f"{text}.\nThe model works on all the features, and the map is one view of it. "
        "The figure is averaged over predicted classes.",
    )


def _category_names(run: "Run | None", projection: "Projection") -> list[list[str] | None]:
    """For each axis that shows a category, the labels of its codes."""
    if run is None or projection.view.kind != "features" or run.settings.learn_in:
        return [None, None]
    known, labels = run.encoding.known, run.dataset.categories
    return [
        [(labels[f] or [""])[int(code)] for code in known[f]] if f in known else None
        for f in projection.view.features
    ]
