"""The scenes of Stream."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.data.sources import Sources
from casesculpt.maps.projection import Projection
from casesculpt.maps.regions import Canvas
from casesculpt.maps.territory import Territory
from casesculpt.scenes.guiding import MapGuide
from casesculpt.scenes.naming import Naming
from casesculpt.scenes.neighbourhood import SideBySide
from casesculpt.scenes.scene import Scene, Words
from casesculpt.scenes.selection import RUSH, STILL, Spotlight
from casesculpt.scenes.shapes import (
    LOW_AGREEMENT,
    MOST_ANIMATED,
    Layer,
    LegendEntry,
    Lines,
    Marks,
    Tag,
    mark_size,
)  # fmt: skip
from casesculpt.scenes.sieve_words import SieveWords
from casesculpt.stream.frames import StreamFrame, StreamFrames
from casesculpt.stream.replays import Replay
from casesculpt.words import brief, figure, out_of, percent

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
    beat: str
    served: str
    """How well the nearest kept case gives the held-out rows' outcomes."""

    def name(self, row: int) -> str:
        return self.naming.told(row, self.replay.target.y[row])

    @property
    def cases(self) -> Ints:
        return self.replay.ids[: self.step]

    @property
    def sieves(self) -> SieveWords:
        return SieveWords(self.replay.settings, self.frame)

    def title(self, row: int) -> str:
        return " · ".join(filter(None, [self.naming.tag(row), self.naming.kind(self.replay.target.y[row])]))

    def beside(self, row: int | None) -> SideBySide | None:
        """A row, and the case that was retrieved when it came."""
        if row is None:
            return None
        came, rows, titles = (
            self.replay.arrival(row),
            [row],
            ["arriving" if row == self.frame.arriving else "this case"],
        )
        if came and came <= self.step and (place := self.replay.trace.retrieval[0][came - 1]) >= 0:
            rows, titles = [row, int(self.replay.ids[place])], [*titles, "nearest kept"]
        marks = self.codes_of(np.array(rows)).tolist()
        return SideBySide(self.naming, rows, self.replay.target.y[rows].tolist(), titles, marks=marks)

    def story(self, case: int) -> str:
        frame, came = self.frame, self.replay.arrival(case)
        if came is None:
            return "It is not in this stream."
        if came > frame.step:
            return f"It comes at step {came:,}."
        text = f"It came at step {came:,}."
        if came == frame.step and frame.retrieved is not None:
            name = self.naming.tag(frame.retrieved)
            text += f" {name} was retrieved for it, at a distance of {frame.retrieval_distance:.3g}."
        if frame.leader.guess is None:
            return f"{text} It is {'in' if case in frame.members else 'not in'} the case base."
        live = [lane for lane in frame.lanes if not lane.retired]
        runs = [list(run) for holds, run in groupby(live, lambda lane: case in lane.members) if holds]
        if not runs:
            return f"{text} No sieve holds it."
        ends = [run[:1] + run[1:][-1:] for run in runs]
        spans = ", ".join(" to ".join(f"{lane.guess:.3g}" for lane in pair) for pair in ends)
        leader = "the leader among them" if case in frame.leader.members else "but not the leader"
        marked = "" if self.case is None else " Its slots are marked in the lanes."
        guesses = f"{self.sieves.guess_symbol()}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{spans}"
        return (
            f"{text} It is in {sum(map(len, runs)):,} of {len(live):,} sieves, {leader}: {guesses}.{marked}"
        )

    def verdict_so_far(self) -> str:
        """What the method is after, and how near it has come."""
        room, is_over = self.replay.settings.capacity, self.step == self.replay.length
        spreads = self.frame.leader.guess is not None or self.replay.settings.method == "swap"
        text = f"Cases arrive one at a time, and only {room:,} can stay."
        if is_over:
            has_room = self.frame.leader.guess is not None and len(self.frame.leader.members) < room
            text = "Done. No other case added enough to fill the last slots." if has_room else "Done."
        if spreads:
            text += " Those kept are a spread: each stands for rows like it." if is_over else ""
        if (coverage := self._coverage()) is None or (coverage[1] <= 0 and not self.replay.arrivals.drifting):
            return text
        if self.replay.arrivals.drifting:  # Offline greedy goes by the first rows, so it is no yardstick.
            return f"{text} Their coverage of the latest unseen rows is {max(coverage[0], 0):.2f}, out of 1."
        share = min(max(coverage[0], 0) / coverage[1], 1)
        grade = "a good result" if share >= 0.95 else "a fair result" if share >= 0.8 else "a poor result"
        ending = f": {grade}" if is_over else ""
        text += f" They stand in for unseen rows {percent(share)} as well as the best choice would{ending}."
        return f"{text} {self.served}".strip()

    def codes_of(self, rows: Ints, plain: int = 0) -> Ints:
        """The rows' marks, which repeat after so many classes. With no classes, they are all `plain`."""
        target = self.replay.target
        if self.naming.is_numeric:
            return self.naming.looks(target.y[rows])
        return np.fmod(target.y[rows], _MARKS) if len(target.labels) else np.full(len(rows), plain)

    @property
    def _most_seen(self) -> int:
        return _MOST_SEEN_UNDER_DRIFT if self.replay.arrivals.drifting else _MOST_SEEN

    @property
    def _seen(self) -> Ints:
        return self.replay.ids[: self.step][-self._most_seen :]

    def plotted(self) -> Ints:
        return self.guidance.among(np.r_[self.kept, self._seen])

    def marks(self, previous: Scene | None) -> tuple[list[Layer], list[LegendEntry]]:
        frame, xy, replay, px, seen = self.frame, self.projection.xy, self.replay, self.canvas.px, self._seen
        guidance, kept = self.guidance, self.kept
        small = max(3.0, 0.62 * mark_size(min(replay.length, self._most_seen), self.canvas.scale))
        size = mark_size(2 * min(replay.settings.capacity, replay.length), self.canvas.scale)
        layers: list[Layer] = [
            Marks(xy[seen], "ghost", small, self.codes_of(seen, -1), dimmed=guidance.dimmed(seen))
        ]
        if frame.arriving is not None and frame.retrieved is not None:
            layers.append(Lines(xy[frame.arriving], xy[[frame.retrieved]], np.ones(1), "help"))
        layers.append(Marks(xy[kept], "kept", size, self.codes_of(kept), dimmed=guidance.dimmed(kept)))
        layers += [
            *guidance.showcase(self.naming, xy, kept, self.codes_of(kept)),
            *filter(None, [guidance.names]),
        ]
        if len(left := self.left_since(previous)) <= MOST_ANIMATED:
            layers.append(Marks(xy[left], "kept", size, self.codes_of(left), "vanish"))
        if frame.retrieved is not None:
            layers.append(Marks(xy[[frame.retrieved]], "flip", size + px(8)))
        if frame.arriving is not None:
            arriving = np.array([frame.arriving])
            if frame.arriving not in self.kept:
                layers.append(Marks(xy[arriving], "test", px(7), self.codes_of(arriving)))
            layers.append(Marks(xy[arriving], "next", px(22), motion="appear"))
        return layers + ([] if self.case is None else self.marks_of(self.case)), self._key()

    def marks_of(self, case: int) -> list[Layer]:
        """What shows that it is selected."""
        xy = self.projection.xy
        return [Marks(xy[[case]], "selected", self.canvas.px(24)), Tag(xy[case], self.naming.case(case))]

    def words(self) -> Words:
        frame, headline = self.frame, f"{len(self.kept):,} kept of {self.step:,} seen"
        result = self.replay.trace.label if frame.shown is frame.leader else "not the leading sieve"
        warning, on_map = " ".join(self.replay.notes), "" if self.step else "No case has arrived yet."
        return Words(
            self._caption(),
            headline,
            result,
            self.naming.scale or self.guidance.legend(self._classes()),
            warning,
            self._agreement(),
            on_map,
        )

    def _marked(self) -> list[str]:
        arriving = self.frame.arriving
        return [
            "Nothing is selected" if self.case is None else f"{self.title(self.case)} is selected",
            "" if arriving is None else f"{self.title(arriving)} has just arrived",
        ]

    def _caption(self) -> str:
        if self.beat != RUSH:
            return self.frame.sentence
        return f"Arrived so far: {out_of(self.step, self.replay.length)}. Kept: {len(self.kept):,}."

    def _coverage(self) -> tuple[float, float] | None:
        """The method's now, and offline greedy's."""
        own, best = (trace.charts["competence"] for trace in (self.replay.trace, self.replay.reference))
        if not (len(own.steps) and self.step):
            return None
        return float(np.interp(self.step, own.steps, own.values)), float(
            np.interp(self.step, best.steps, best.values)
        )

    def _key(self) -> list[LegendEntry]:
        most = self._most_seen
        region = (
            f"the {self.replay.target.noun} of the nearest kept case"
            if self.territory.by_class or self.territory.by_value
            else "the kept case that serves it"
        )
        kept = f"In the sieve or case base on show. Each region shows {region}."
        retrieved = "Retrieved: the nearest case of the case base, just before this step."
        return [
            LegendEntry("kept", -1, "kept", hint=kept),
            LegendEntry("ghost", -1, "seen" if self.replay.length <= most else f"latest {most:,}"),
            LegendEntry("next", -1, "arriving"),
            LegendEntry("flip", -1, "its nearest kept", hint=retrieved),
        ]

    def _classes(self) -> list[LegendEntry]:
        dataset, widest = self.replay.dataset, "0" * len(str(self.replay.settings.capacity))
        if len(dataset.classes) > 1 and not self.territory.by_class:
            return []  # Far too many to name.
        counts = dataset.target.counts(self.kept)
        names = map(self.naming.kind, range(len(counts)))
        return [
            LegendEntry("kept", code, name, f"{count} kept", f"{name}: {count:,} kept", f"{widest} kept")
            for code, (name, count) in enumerate(zip(names, counts.tolist(), strict=True))
        ]

    def _agreement(self) -> tuple[str, str]:
        if self.projection.is_exact:
            return "The map is exact: the cases have only these features.", ""
        if self.agreement is None:
            return "", ""
        text = f"Map agrees with retrieval on {self.agreement:.0%} of rows"
        if self.territory.by_value:
            text = f"Map shows {self.agreement:.0%} of how the retrieved values vary"
            return text, f"{text}.\nRetrieval uses all the features, and the map is one view of them."
        if self.agreement < LOW_AGREEMENT:
            text += ": a rough guide"
        measure = "class, averaged over classes" if self.territory.by_class else "case"
        return text, (
            f"{text}.\nRetrieval uses all the features, and the map is one view of them. This is how often "
            f"a row that did not shape the view lies in the region of the retrieved {measure}."
        )


@dataclass(eq=False)
class StreamScenes:
    """Makes the scenes of one replay in one view. For one thread at a time."""

    replay: Replay
    projection: Projection
    is_discreet: bool = False

    @cached_property
    def frames(self) -> StreamFrames:
        return StreamFrames(self.replay.trace, self.naming.case) if self.is_discreet else self.replay.frames

    @cached_property
    def territory(self) -> Territory:
        return self.replay.territory(self.projection)

    @cached_property
    def naming(self) -> Naming:
        replay = self.replay
        naming = Naming(Sources(replay.dataset), replay.target, replay.space, replay.ids, self.is_discreet)
        _ = naming.ranking, naming.spread  # Here, rather than when a view first paints.
        return naming

    @cached_property
    def _guide(self) -> MapGuide:
        return MapGuide(self.naming, self.projection.xy)

    def at(
        self,
        step: int,
        canvas: Canvas,
        lane: int | None,
        case: int | None,
        beat: str = STILL,
        spotlight: Spotlight | None = None,
    ) -> StreamScene:
        frame, territory = self.frames(step, lane), self.territory
        guidance = self._guide.under(spotlight or Spotlight())
        painted = guidance.painted(canvas) if territory.by_class else canvas
        pixels = None if canvas.is_bare else territory.picture(frame.members, painted)
        shown = step, frame.members, self.projection, canvas, pixels, self.naming, guidance
        agreement, served = territory.agreement(frame.members), self._served(frame.members)
        return StreamScene(
            *shown,
            self.replay,
            territory,
            frame,
            frame.shown.id == lane,
            case,
            agreement,
            beat,
            served,
        )

    def _served(self, kept: Ints) -> str:
        """Not under drift, where only the rows nearest in time are a fair test."""
        replay, held, target = self.replay, self.replay.arrivals.held_out, self.replay.target
        if self.territory.by_value:
            held, kept = held[target.known[held]], kept[target.known[kept]]
        has_outcomes = self.territory.by_class or self.territory.by_value
        if replay.arrivals.drifting or not (len(held) and len(kept) and has_outcomes):
            return ""
        nearest = kept[replay.space.distance(replay.X[held], replay.X[kept]).argmin(axis=1)]
        truth = target.take(held)
        merits = truth.merits(target.y[nearest])
        if self.territory.by_class:
            right = out_of(int((merits & truth.known).sum()), len(held))
            return f"The nearest kept case has the right class for {right} of them."
        error, guessing = (figure(truth.measure(each)) for each in (merits, truth.merits(target.guess())))
        name = brief(replay.dataset.target_column)
        return f"The nearest kept case gives their {name} with an error of {error} (guessing: {guessing})."
