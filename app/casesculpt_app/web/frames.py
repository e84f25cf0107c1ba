"""Scenes as plain data for the page's scripts. Every word and figure is made here, or before."""

from dataclasses import dataclass

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.scenes.compress import CompressScene, Pairing
from casesculpt.scenes.crowding import SIDES, thumbnails_at
from casesculpt.scenes.explanations import Explanation
from casesculpt.scenes.neighbourhood import SideBySide
from casesculpt.scenes.scene import Scene
from casesculpt.scenes.shapes import Bars, Layer, LegendEntry, Lines, Marks, Names, Path, Showcase, Tag
from casesculpt.scenes.sieve_words import ONE_LANE
from casesculpt.scenes.stream import StreamScene
from casesculpt.scenes.tracks import position_text
from casesculpt.scenes.working import Support
from casesculpt.stream.registry import METHODS
from casesculpt_app.web.cast import Cast, Json
from casesculpt_app.web.grounds import Grounds

_LISTED, _MOST_SLOTS, _USUAL_MAP = 7, 120, (800, 440)
_FOR_ANY_ROW = ("next", "selected", "flip")


@dataclass(frozen=True, eq=False)
class FrameWriter:
    cast: Cast
    grounds: Grounds

    def frame(self, scene: Scene, previous: Scene | None = None, is_paired: bool = False) -> Json:
        words, (layers, key) = scene.words(), scene.marks(previous)
        words = Pairing.shared(words) if is_paired else words
        frame = {
            "step": scene.step,
            "caption": words.caption,
            "headline": words.headline,
            "result": words.result,
            "warning": words.warning,
            "agreement": words.agreement[0].partition(": try")[0],  # The page has no other view.
            "classes": legend(words.classes),
            "key": legend(key),
            "ground": self.grounds.of(scene),
            "layers": self.layers(layers),
            "plotted": self._numbers(scene.plotted()),
        }
        if isinstance(scene, StreamScene):
            case = scene.frame.arriving if scene.case is None else scene.case
            return frame | {
                "position": position_text(scene.step, scene.replay.length),
                "change": scene.verdict_so_far(),
                "lanes": _lanes(scene),
                "said": None if case is None else self.arrival(scene, case),
            }
        assert isinstance(scene, CompressScene)
        return frame | {
            "position": position_text(scene.step, scene.run.trace.steps),
            "change": ""
            if is_paired
            else f"{scene.change()[0]} {scene.frame.evaluation.as_read_text}".strip(),
            "grey": scene.colouring is not None,
            "bars": self.bars(scene.bars()),
            "ringed": self._numbers([] if scene.ringed is None else [scene.ringed]),
            "selected": self._numbers(sorted(scene.focus.rows)),
            "said": self.said(scene),
        }

    def said(self, scene: CompressScene) -> Json:
        focus, said = scene.focus, self.explanation(scene.explanation())
        if working := focus.working:
            curve, points = working.loss_curve(scene.run)
            low, reach = curve.min(axis=1, keepdims=True), np.ptp(curve, axis=1, keepdims=True) + 1e-300
            return {
                "title": said["title"],
                "stages": [stage[:2] for stage in working.stages(scene.run, scene.naming)],
                "sides": [*map(supports, working.bars(scene.run, scene.naming))],
                "loss": [((each - low) / reach).T.round(3).tolist() for each in (curve, points)],
                "gaps": working.sides,
            }
        if scene.is_about_the_kept or len(focus.rows) > 1:
            profile = scene.kept_profile() if scene.is_about_the_kept else scene.selection_profile()
            said["profile"] = " ".join(filter(None, profile.sentences))
        return said | self.beside(focus.beside)

    def explanation(self, said: Explanation) -> Json:
        written = {
            "title": said.title,
            "sentence": said.sentence,
            "standing": said.standing[0],
            "supportsTitle": said.supports_title,
            "supports": supports(said.supports),
            "barsTitle": said.bars and said.bars_title[0],
            "bars": said.bars and self.bars(said.bars, _LISTED),
            "rest": said.rest,
        }
        return {name: value for name, value in written.items() if value}

    def arrival(self, scene: StreamScene, row: int) -> Json:
        return {"title": scene.title(row), "sentence": scene.story(row)} | self.beside(scene.beside(row))

    def beside(self, table: SideBySide | None) -> Json:
        if table is None or self.cast.numbers[table.rows[0]] < 0:
            return {}
        pairs = zip(self.cast.numbers[list(table.rows)].tolist(), table.titles, strict=True)
        return {"beside": [pair for pair in pairs if pair[0] >= 0]}

    def bars(self, bars: Bars, most: int | None = None) -> Json | None:
        """Lengths are in thousandths of the whole width."""
        if not len(places := np.flatnonzero(self.cast.numbers[bars.rows] >= 0)[:most]):
            return None
        (zero, scale), values = bars.zero_and_scale(1000), bars.values[places]
        lengths = np.copysign(np.ceil(np.abs(values * scale)), values) * (np.abs(values) >= 1e-9)
        written = {
            "cases": self.cast.numbers[bars.rows[places]].tolist(),
            "zero": round(zero),
            "lengths": lengths.astype(int).tolist(),
            "texts": [*map(bars.text, values.tolist())],
        }
        return written if bars.merits is None else written | {"merits": np.sign(bars.merits[places]).tolist()}

    def layers(self, layers: list[Layer]) -> list[Json]:
        return [written for layer in layers if (written := self._layer(layer))]

    def _layer(self, layer: Layer) -> Json | None:
        cast = self.cast
        if isinstance(layer, Marks):
            if not len(layer.xy):
                return None
            shown = cast.has_case_at(layer.xy) | (layer.style in _FOR_ANY_ROW and len(layer.xy) == 1)
            if not shown.any():
                return None
            sizes = np.round(layer.size, 1)
            return {
                "kind": "vanishing" if layer.motion == "vanish" else "marks",
                "style": layer.style,
                "size": (sizes[shown] if sizes.ndim else sizes).tolist(),
                "opacity": layer.opacity,
                "at": cast.points(layer.xy[shown]),
                "codes": None if layer.codes is None else layer.codes[shown].tolist(),
            }
        if isinstance(layer, Lines):
            if not len(layer.ends):
                return None
            start, *ends = cast.points(np.vstack([layer.start, layer.ends]))
            lines = {
                "kind": "lines",
                "from": start,
                "at": ends,
                "colour": layer.colour,
                "dashed": layer.dashed,
            }
            return lines | {"weights": layer.weights.tolist()}
        if isinstance(layer, Path):
            return {"kind": "path", "places": cast.placed(layer.xy).ravel().tolist()}
        if isinstance(layer, Tag):
            return {
                "kind": "tag",
                "at": cast.points(layer.at),
                "text": layer.text,
                "below": bool(layer.is_below),
            }
        if isinstance(layer, Names):
            names = {"at": cast.points(layer.xy), "texts": layer.texts, "codes": layer.codes.tolist()}
            return {"kind": "names", "spare": layer.are_in_the_legend, **names}
        assert isinstance(layer, Showcase)
        xy, size = layer.xy[cast.numbers[layer.rows] >= 0], cast.projection.bounds[2:]
        units = cast.projection.shown_units
        side = thumbnails_at(xy / units * np.min(_USUAL_MAP / (size / units)), 1)[0] or SIDES[-1]
        return {
            "kind": "cases",
            "cases": self._numbers(layer.rows),
            "side": side,
            "wrong": self._numbers(sorted(layer.wrong)),
        }

    def _numbers(self, rows: Ints | list[int]) -> list[int]:
        numbers = self.cast.numbers[np.asarray(rows, int)]
        return numbers[numbers >= 0].tolist()


def supports(bars: list[Support]) -> list[list[object]]:
    return [[int(code), name, round(float(length), 3), text] for code, name, length, text in bars]


def legend(entries: list[LegendEntry]) -> list[list[object]]:
    """The page hatches nothing."""
    return [
        [e.style, int(e.code), e.name, e.detail, e.hint, e.ticks] for e in entries if e.style != "stripes"
    ]


def _lanes(scene: StreamScene) -> Json:
    frame, words, settings = scene.frame, scene.sieves, scene.replay.settings
    has_sieves = frame.leader.guess is not None
    lanes = words.few_lanes() if has_sieves else [frame.leader]
    return {
        "title": words.title(len(lanes)) if has_sieves else ONE_LANE,
        "about": words.about_sieves() if has_sieves else METHODS[settings.method].summary,
        "fate": words.verdict(frame.leader) if not has_sieves else words.fate() if frame.step else "",
        "slots": min(settings.capacity, scene.replay.length, _MOST_SLOTS),
        "rows": [
            {
                "name": words.temper(lane) if has_sieves else words.standing(lane),
                "ruling": words.ruling(lane) if has_sieves else "",
                "accepted": lane.accepted,
                "leads": has_sieves and lane is frame.leader,
                "shown": lane is frame.shown,
                "codes": scene.codes_of(lane.members[-_MOST_SLOTS:]).tolist(),
            }
            for lane in lanes
        ],
    }
