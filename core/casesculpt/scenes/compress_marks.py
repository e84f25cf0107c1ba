"""A step of Compress as marks and lines for the map, and the key that explains them."""

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.compress.runs import Run
from casesculpt.maps.regions import Canvas
from casesculpt.scenes.frames import Focus, Frame
from casesculpt.scenes.shapes import MOST_ANIMATED, Layer, LegendEntry, Lines, Marks, Tag, mark_size

_LINES_FOR_CHOSEN, _LINES_FOR_NEXT = 60, 14
_MOST_RINGED = 30
_MOST_FAINT_MARKS, _MOST_CROSSES = 4000, 2000
_FLIP_HINT = "Predicted differently if the selected case goes."
_TERRITORY_HINT = "Changes class, to the stripes' colour, if the selected case goes."


def plotted_rows(run: Run, frame: Frame, layers: frozenset[str]) -> dict[str, Ints]:
    """The rows in sight, by the style of their mark."""
    alive = frame.alive
    groups = {
        "ghost": run.cases[~alive[run.cases]] if "ghosts" in layers else run.cases[:0],
        "reference": run.references[run.case_of[run.references] < 0][: None if "reference" in layers else 0],
        "test": run.test[: None if "test" in layers else 0],
    }
    # Beyond a few thousand, faint marks only hide the regions. Thinning by id keeps the same ones in sight.
    stride = 1 + len(run.train) // _MOST_FAINT_MARKS
    return {style: rows[rows % stride == 0] for style, rows in groups.items()} | {
        "kept": np.flatnonzero(alive)
    }


def map_marks(
    run: Run, frame: Frame, focus: Focus, layers: frozenset[str], xy: Floats, canvas: Canvas, left: Ints
) -> tuple[list[Layer], list[LegendEntry]]:
    """The rows that have just `left` vanish."""
    y, px, groups = frame.y, canvas.px, plotted_rows(run, frame, layers)
    kept, small = groups["kept"], mark_size(len(run.train), canvas.scale)
    size = min(mark_size(len(kept), canvas.scale), max(1.6 * small, px(7)))
    drawn: list[Layer] = []
    chosen = np.array(sorted(focus.rows), int)
    if len(chosen) > _MOST_RINGED:  # So many rings would hide the marks; a glow lies under them.
        drawn.append(Marks(xy[chosen], "glow", size + px(7)))
    key = [LegendEntry("kept", -1, "kept", hint="In the case base at this step.")]
    for style, name, scale in (
        ("ghost", "deleted", 0.62),
        ("reference", "reference only", 0.55),
        ("test", "test row", 0.7),
    ):
        drawn.append(Marks(xy[groups[style]], style, max(2.5, scale * small), y[groups[style]]))
        if len(groups[style]) or (style == "ghost" and "ghosts" in layers):
            key.append(LegendEntry(style, -1, name))
    if "influence" in layers:
        drawn += _lines(run, focus, xy)
        if focus.verdict:
            key += [LegendEntry("help", -1, "pushes toward"), LegendEntry("harm", -1, "pushes away")]
        else:
            hint = "Lines show the strongest influences; the inspector lists them all."
            key += [LegendEntry("help", -1, "helps", hint=hint), LegendEntry("harm", -1, "harms", hint=hint)]
    sizes = size * _by_competence(frame.competence[kept]) if "sizes" in layers else size
    drawn.append(Marks(xy[kept], "kept", sizes, y[kept]))
    if len(left) <= MOST_ANIMATED:
        drawn.append(Marks(xy[left], "kept", size, y[left], "vanish"))
    if "wrong" in layers:
        shown = np.concatenate(list(groups.values()))
        wrong = shown[frame.wrong[shown]]
        # Thousands of crosses would black the classes out. A power of two keeps the same ones in sight.
        stride = 1 << (len(wrong) // _MOST_CROSSES).bit_length()
        drawn.append(Marks(xy[wrong[wrong % stride == 0]], "wrong", max(3.0, 0.7 * small)))
        name = f"wrong (1 in {stride} shown)" if stride > 1 else "predicted wrong"
        key.append(
            LegendEntry("wrong", -1, name, hint="Each reference case is judged as the recipe scores it.")
        )
    if frame.pinned.any():
        drawn.append(Marks(xy[frame.pinned], "pinned", size + px(8)))
        key.append(LegendEntry("pinned", -1, "pinned"))
    if frame.next_row is not None:
        drawn.append(Marks(xy[[frame.next_row]], "next", px(22), motion="appear"))
    key.insert(1, LegendEntry("next", -1, "next to go", hint="The least competent case."))
    if focus.rows:
        hidden = chosen[np.isin(chosen, run.test)]
        drawn.append(Marks(xy[hidden], "test", 0.7 * small, y[hidden]))
        if len(chosen) <= _MOST_RINGED:
            drawn.append(Marks(xy[chosen], "selected", px(24) if len(chosen) == 1 else size + px(6)))
        if focus.worth and focus.worth.step == frame.step:
            drawn.append(Marks(xy[run.references[focus.worth.flips]], "flip", size + px(7)))
            key.append(LegendEntry("flip", -1, "would flip", hint=_FLIP_HINT))
            key.append(LegendEntry("stripes", -1, "its territory", hint=_TERRITORY_HINT))
    if focus.spot is not None:
        drawn.append(Marks(np.array([focus.spot]), "selected", px(12)))
    if focus.row is not None:
        drawn.append(Tag(xy[focus.row], run.sources.label(focus.row)))
    return drawn, key


def _by_competence(competence: Floats) -> Floats:
    ranks = np.searchsorted(np.sort(competence), competence) / max(len(competence), 1)
    return 0.55 + np.round(ranks * 5) / 5


def _lines(run: Run, focus: Focus, xy: Floats) -> list[Layer]:
    if focus.verdict:
        rows, values = focus.verdict.rows, focus.verdict.push
    elif focus.worth:
        rows, values = run.references, focus.worth.sway
    else:
        return []
    start = np.array(focus.spot) if focus.row is None else xy[focus.row]
    places = np.flatnonzero(values)
    most = _LINES_FOR_CHOSEN if focus.rows and not focus.verdict else _LINES_FOR_NEXT
    places = places[np.argsort(-np.abs(values[places]), kind="stable")[:most]]
    strength = np.abs(values[places]) / np.abs(values[places]).max(initial=1e-300)
    return [
        Lines(start, xy[rows[places[side]]], strength[side], colour, dashed=colour == "harm")
        for colour, side in (("help", values[places] > 0), ("harm", values[places] < 0))
    ]
