"""The map of Stream mode, with its headline, classes, notes and key."""

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt_app.state.streaming import Shot, Streaming
from casesculpt_app.widgets.controls import label
from casesculpt_app.widgets.legend import LegendEntry
from casesculpt_app.widgets.map_card import FIRST_WORDS, MOST_CLASSES_IN_FULL, MapCard
from casesculpt_app.widgets.map_view import LOW_AGREEMENT, Layer, Lines, Tag, canvas_for
from casesculpt_app.widgets.marks import Marks, mark_size
from casesculpt_app.widgets.theme import px

_MOST_SEEN, _MOST_SEEN_UNDER_DRIFT = 1500, 200
_MOST_ANIMATED, _MARKS = 30, 63


def codes_of(shot: Shot, rows: Ints, plain: int = 0) -> Ints:
    """The rows' marks, which repeat after so many classes. With no classes, they are all `plain`."""
    dataset = shot.replay.dataset
    return np.fmod(dataset.codes[rows], _MARKS) if len(dataset.classes) else np.full(len(rows), plain)


class StreamMap(MapCard):
    def __init__(self, streaming: Streaming) -> None:
        super().__init__(label(role="warning", wrap=True))
        self._streaming = streaming
        self._shown: Shot | None = None
        self._plane: tuple[Floats | None, list[float]] = (None, [])
        self.map.clicked.connect(lambda point: streaming.select(self._row_at(point)))
        streaming.projected.connect(self._lay_out_plane)
        self.blank(FIRST_WORDS)

    def blank(self, message: str) -> None:
        self._shown = None
        super().blank(message)

    def show_shot(self, shot: Shot) -> None:
        previous = self._shown if self._shown and self._shown.territory is shot.territory else None
        self._shown, frame, replay = shot, shot.frame, shot.replay
        seconds = self._streaming.playback.blend_seconds if previous else 0
        moved = previous is None or previous.frame.step != frame.step
        self.map.show_message("" if frame.step else "No case has arrived yet.")
        if previous is None or previous.pixels is not shot.pixels:
            self.map.show_regions(shot.pixels, shot.canvas.rect, seconds if moved else min(seconds, 0.1))
        self.map.show_layers(_layers(shot, previous if moved else None), seconds if moved else None)
        self.headline.setText(f"{len(frame.members):,} kept of {frame.step:,} seen")
        self.result.setText(replay.trace.label if frame.shown is frame.leader else "not the leading sieve")
        self.classes.show_entries(_class_entries(shot))
        self.agreement.setText(*_agreement(shot))
        if previous is None:
            self.classes.setVisible(bool(self.classes.entries))
            self.key.show_entries(_key(shot))
            self.warn(" ".join(replay.notes))

    def _lay_out_plane(self) -> None:
        assert self._streaming.territory is not None
        projection = self._streaming.territory.projection
        units = projection.units.tolist()
        if projection.xy is not self._plane[0] or units != self._plane[1]:  # Otherwise the zoom stays.
            self._plane = projection.xy, units
            self.map.show_projection(projection)
        self._send_canvas()

    def _send_canvas(self) -> None:
        if self._streaming.territory:
            self._streaming.set_canvas(canvas_for(self.map))

    def _row_at(self, point: Floats) -> int | None:
        if (shot := self._streaming.shot) is None:
            return None
        xy, kept = shot.territory.projection.xy, shot.frame.members
        return self.map.pick(point, xy, kept, np.r_[kept, _seen(shot)])

    def _describe(self, point: Floats) -> str:
        case, shot = self._row_at(point), self._streaming.shot
        return "" if case is None or shot is None else case_title(shot, case)


def case_title(shot: Shot, case: int) -> str:
    dataset = shot.replay.dataset
    code = dataset.codes[case]
    return dataset.label(case) + (f" · {dataset.classes[code]}" if code >= 0 else "")


def _most_seen(shot: Shot) -> int:
    return _MOST_SEEN_UNDER_DRIFT if shot.replay.arrivals.drifting else _MOST_SEEN


def _seen(shot: Shot) -> Ints:
    return shot.replay.ids[: shot.frame.step][-_most_seen(shot) :]


def _layers(shot: Shot, previous: Shot | None) -> list[Layer]:
    frame, xy, dataset = shot.frame, shot.territory.projection.xy, shot.replay.dataset
    seen, kept = _seen(shot), frame.members
    small = max(3.0, 0.62 * mark_size(min(shot.replay.length, _most_seen(shot))))
    size = mark_size(2 * min(shot.replay.settings.capacity, shot.replay.length))

    def solid(rows: Ints, motion: str = "") -> Marks:
        return Marks(xy[rows], "kept", size, codes_of(shot, rows), motion)

    layers: list[Layer] = [Marks(xy[seen], "ghost", small, codes_of(shot, seen, -1))]
    if frame.arriving is not None and frame.retrieved is not None:
        layers.append(Lines(xy[frame.arriving], xy[[frame.retrieved]], np.ones(1), "help"))
    layers.append(solid(kept))
    if previous and len(left := np.setdiff1d(previous.frame.members, kept)) <= _MOST_ANIMATED:
        layers.append(solid(left, "vanish"))
    if frame.retrieved is not None:
        layers.append(Marks(xy[[frame.retrieved]], "flip", size + px(8)))
    if frame.arriving is not None:
        arriving = np.array([frame.arriving])
        if frame.arriving not in kept:
            layers.append(Marks(xy[arriving], "test", px(7), codes_of(shot, arriving)))
        layers.append(Marks(xy[arriving], "next", px(22), motion="appear"))
    if shot.case is not None:
        layers += [Marks(xy[[shot.case]], "selected", px(24)), Tag(xy[shot.case], dataset.label(shot.case))]
    return layers


def _key(shot: Shot) -> list[LegendEntry]:
    most = _most_seen(shot)
    region = (
        "the class of the nearest kept case" if shot.territory.by_class else "the kept case that serves it"
    )
    return [
        LegendEntry(
            "kept", -1, "kept", hint=f"In the sieve or case base on show. Each region shows {region}."
        ),
        LegendEntry("ghost", -1, "seen" if shot.replay.length <= most else f"latest {most:,}"),
        LegendEntry("next", -1, "arriving"),
        LegendEntry(
            "flip", -1, "retrieved", hint="The nearest case of the case base, just before this step."
        ),
    ]


def _class_entries(shot: Shot) -> list[LegendEntry]:
    dataset, widest = shot.replay.dataset, "0" * len(str(shot.replay.settings.capacity))
    if len(dataset.classes) > 1 and not shot.territory.by_class:
        return []  # Far too many to name.
    counts = np.bincount(dataset.codes[shot.frame.members] + 1, minlength=len(dataset.classes) + 1)[1:]
    unit = " kept" * (len(dataset.classes) <= MOST_CLASSES_IN_FULL)
    return [
        LegendEntry("kept", code, name, f"{count}{unit}", f"{name}: {count:,} kept", widest + unit)
        for code, (name, count) in enumerate(zip(dataset.classes.tolist(), counts.tolist(), strict=True))
    ]


def _agreement(shot: Shot) -> tuple[str, str]:
    if shot.territory.projection.is_exact:
        return "The map is exact: the cases have only these features.", ""
    if shot.agreement is None:
        return "", ""
    text = f"Map agrees with retrieval on {shot.agreement:.0%} of rows"
    if shot.agreement < LOW_AGREEMENT:
        text += ": a rough guide"
    measure = "class, averaged over classes" if shot.territory.by_class else "case"
    return text, (
        f"{text}.\nRetrieval uses all the features, and the map is one view of them. This is how often a row "
        f"that did not shape the view lies in the region of the retrieved {measure}."
    )
