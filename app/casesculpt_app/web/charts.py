"""A timeline's curves as plain data. Places are in thousandths of the plot, from its bottom left."""

import numpy as np

from casesculpt.arrays import Array, Floats
from casesculpt.scenes.tracks import Curve, Level, Symbol, Track
from casesculpt_app.web.cast import Json, evenly

_MOST_POINTS = 500


def chart_of(track: Track, steps: list[int]) -> Json:
    """`steps` are those that the page can show."""

    def line(at: Array, values: Floats) -> list[list[float]]:
        some = evenly(np.flatnonzero(np.isfinite(values)), _MOST_POINTS)
        return _thousandths(np.column_stack([track.along(at[some]), track.height(values[some])]))

    main, bands = track.curves[0], []
    if main.spread is not None:
        bands.append(
            line(main.steps, main.values + main.spread) + line(main.steps, main.values - main.spread)[::-1]
        )
    ends = np.array([0, track.last])
    if track.band:
        bands.append(line(ends, np.full(2, track.band[0])) + line(ends[::-1], np.full(2, track.band[1])))
    lines = [_pen(each) | {"places": line(ends, np.full(2, each.value))} for each in track.levels]
    lines += [_pen(each) | {"places": line(each.steps, each.values)} for each in reversed(track.curves)]
    heights = track.height(np.array([*map(track.value, steps)])).clip(0, 1)
    labels = track.sizes or {0: "start", track.last: f"step {track.last:,}"}
    return {
        "lines": lines,
        "bands": bands,
        "peaks": line(track.peaks.steps, track.peaks.values) if track.peaks else [],
        "edits": _thousandths(track.along(np.array(track.ticks))),
        "range": [*map(track.text, track.range)],
        "labels": [[_thousandths(track.along(step)), text] for step, text in labels.items()],
        "legend": [[_pen(symbol), text] for symbol, text in track.legend],
        "meaning": track.meaning,
        "star": steps.index(track.chosen) if track.chosen in steps else None,
        "along": _thousandths(track.along(np.array(steps))),
        "heights": _thousandths(np.nan_to_num(heights, nan=-1)),
        "readings": [*map(track.reading, steps)],
    }


def _pen(symbol: Symbol) -> Json:
    if not isinstance(symbol, Curve | Level):
        return {"sign": symbol}
    return {name: getattr(symbol, name) for name in ("colour", "dashes", "width", "opacity")}


def _thousandths(shares: Array) -> list:
    return (1000 * shares).clip(-5000, 5000).round(1).tolist()
