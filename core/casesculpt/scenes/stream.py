"""The scenes of Stream."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.maps.projection import Projection
from casesculpt.maps.regions import Canvas
from casesculpt.maps.territory import Territory
from casesculpt.scenes.scene import Scene, Words
from casesculpt.scenes.shapes import (
    LOW_AGREEMENT,
    MOST_ANIMATED,
    MOST_CLASSES_IN_FULL,
    Layer,
    LegendEntry,
    Lines,
    Marks,
    Tag,
    mark_size,
)  # fmt: skip
from casesculpt.stream.frames import Lane, StreamFrame
from casesculpt.stream.replays import Replay
from casesculpt.words import amount

_MOST_SEEN, _MOST_SEEN_UNDER_DRIFT = 1500, 200
_MARKS = 63


@dataclass(frozen=True, eq=False)
class StreamScene(Scene):
    replay: Replay
    territory: Territory
    frame: StreamFrame
    picked: bool
    """Whether the user chose the lane that is shown."""
    case: int | None
    agreement: float | None

    def name(self, row: int) -> str:
        target = self.replay.target
        return " · ".join(filter(None, [self.replay.dataset.label(row), target.word(target.y[row])]))

    def codes_of(self, rows: Ints, plain: int = 0) -> Ints:
        """The rows' marks, which repeat after so many classes. With no classes, they are all `plain`."""
        target = self.replay.target
        return np.fmod(target.y[rows], _MARKS) if len(target.labels) else np.full(len(rows), plain)

    @property
    def _most_seen(self) -> int:
        return _MOST_SEEN_UNDER_DRIFT if self.replay.arrivals.drifting else _MOST_SEEN

    @property
    def _seen(self) -> Ints:
        return self.replay.ids[: self.step][-self._most_seen :]

    def plotted(self) -> Ints:
        return np.r_[self.kept, self._seen]

    def marks(self, previous: Scene | None) -> tuple[list[Layer], list[LegendEntry]]:
        frame, xy, replay, px, seen = self.frame, self.projection.xy, self.replay, self.canvas.px, self._seen
        small = max(3.0, 0.62 * mark_size(min(replay.length, self._most_seen), self.canvas.scale))
        size = mark_size(2 * min(replay.settings.capacity, replay.length), self.canvas.scale)
        layers: list[Layer] = [Marks(xy[seen], "ghost", small, self.codes_of(seen, -1))]
        if frame.arriving is not None and frame.retrieved is not None:
            layers.append(Lines(xy[frame.arriving], xy[[frame.retrieved]], np.ones(1), "help"))
        layers.append(Marks(xy[self.kept], "kept", size, self.codes_of(self.kept)))
        if len(left := self.left_since(previous)) <= MOST_ANIMATED:
            layers.append(Marks(xy[left], "kept", size, self.codes_of(left), "vanish"))
        if frame.retrieved is not None:
            layers.append(Marks(xy[[frame.retrieved]], "flip", size + px(8)))
        if frame.arriving is not None:
            arriving = np.array([frame.arriving])
            if frame.arriving not in self.kept:
                layers.append(Marks(xy[arriving], "test", px(7), self.codes_of(arriving)))
            layers.append(Marks(xy[arriving], "next", px(22), motion="appear"))
        if (case := self.case) is not None:
            layers += [Marks(xy[[case]], "selected", px(24)), Tag(xy[case], replay.dataset.label(case))]
        return layers, self._key()

    def words(self) -> Words:
        frame, headline = self.frame, f"{len(self.kept):,} kept of {self.step:,} seen"
        result = self.replay.trace.label if frame.shown is frame.leader else "not the leading sieve"
        warning, on_map = " ".join(self.replay.notes), "" if self.step else "No case has arrived yet."
        return Words(frame.sentence, headline, result, self._classes(), warning, self._agreement(), on_map)

    def _key(self) -> list[LegendEntry]:
        most = self._most_seen
        region = (
            "the class of the nearest kept case"
            if self.territory.by_class
            else "the kept case that serves it"
        )
        kept = f"In the sieve or case base on show. Each region shows {region}."
        retrieved = "The nearest case of the case base, just before this step."
        return [
            LegendEntry("kept", -1, "kept", hint=kept),
            LegendEntry("ghost", -1, "seen" if self.replay.length <= most else f"latest {most:,}"),
            LegendEntry("next", -1, "arriving"),
            LegendEntry("flip", -1, "retrieved", hint=retrieved),
        ]

    def _classes(self) -> list[LegendEntry]:
        dataset, widest = self.replay.dataset, "0" * len(str(self.replay.settings.capacity))
        if len(dataset.classes) > 1 and not self.territory.by_class:
            return []  # Far too many to name.
        counts = dataset.target.counts(self.kept)
        unit = " kept" if len(dataset.classes) <= MOST_CLASSES_IN_FULL else ""
        return [
            LegendEntry("kept", code, name, f"{count}{unit}", f"{name}: {count:,} kept", widest + unit)
            for code, (name, count) in enumerate(zip(dataset.classes.tolist(), counts.tolist(), strict=True))
        ]

    def _agreement(self) -> tuple[str, str]:
        if self.projection.is_exact:
            return "The map is exact: the cases have only these features.", ""
        if self.agreement is None:
            return "", ""
        text = f"Map agrees with retrieval on {self.agreement:.0%} of rows"
        if self.agreement < LOW_AGREEMENT:
            text += ": a rough guide"
        measure = "class, averaged over classes" if self.territory.by_class else "case"
        return text, (
            f"{text}.\nRetrieval uses all the features, and the map is one view of them. This is how often "
            f"a row that did not shape the view lies in the region of the retrieved {measure}."
        )

    def guess_symbol(self) -> str:
        return "τ" if self.replay.settings.method == "sieve++" else "v"

    def standing(self, lane: Lane) -> str:
        fill = f"{len(lane.members):,} of {self.replay.settings.capacity:,} slots, utility {lane.utility:.3f}"
        if lane.guess is None:
            return fill
        role = "Leader" if lane is self.frame.leader else "Sieve"
        return f"{role} {self.guess_symbol()} = {lane.guess:.3g}: {fill}"

    def verdict(self, lane: Lane) -> str:
        gain = f"Gain {amount(lane.gain)}"
        if lane.retired:
            return "Retired: its guess is too low to matter now."
        if not self.frame.offered:
            return "Not offered: it repeats a kept case." if self.frame.step else ""
        if self.frame.arriving in lane.dropped:
            return f"{gain}: added, and cut at once."
        if lane.guess is None:
            return f"{gain}: {'added' if lane.accepted else 'no member is worth less, so it is refused'}."
        if lane.threshold is None:
            return f"{gain}, but the sieve is full: refused."
        if lane.accepted and lane.threshold <= 0:
            return f"{gain}, and any gain will do now: accepted."
        if lane.accepted:
            return f"{gain} ≥ threshold {amount(lane.threshold)}: accepted."
        if lane.threshold <= 0:
            return "No gain: refused."
        return f"{gain} < threshold {amount(lane.threshold)}: refused."


@dataclass(eq=False)
class StreamScenes:
    """Makes the scenes of one replay in one view. For one thread at a time."""

    replay: Replay
    projection: Projection

    @cached_property
    def territory(self) -> Territory:
        return self.replay.territory(self.projection)

    def at(self, step: int, canvas: Canvas, lane: int | None, case: int | None) -> StreamScene:
        frame, territory = self.replay.frame(step, lane), self.territory
        shown = step, frame.members, self.projection, canvas, territory.picture(frame.members, canvas)
        agreement = territory.agreement(frame.members)
        return StreamScene(*shown, self.replay, territory, frame, frame.shown.id == lane, case, agreement)
