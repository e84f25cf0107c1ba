"""The game of picking a few cases to beat EnergyCompress."""

from dataclasses import dataclass

import numpy as np

from casesculpt.arrays import Array, Ints
from casesculpt.compress.subsets import answers, cases_among
from casesculpt.errors import InputError
from casesculpt.maps.regions import Canvas, Regions, build_map
from casesculpt.scenes.compress import CompressScenes
from casesculpt.scenes.compress_marks import plotted_rows
from casesculpt.scenes.selection import DEFAULT_LAYERS
from casesculpt.scenes.shapes import Layer, Marks, Showcase, mark_size
from casesculpt.scenes.spoken import read_out
from casesculpt.words import count, figure, out_of

_PICKS = 10


@dataclass(frozen=True, eq=False)
class Hand:
    """Some cases on the map, and how they do on the training rows."""

    canvas: Canvas
    pixels: Array | None
    layers: list[Layer]
    score: str
    names: list[str]

    def in_words(self) -> str:
        if not self.names:
            return "No case is picked."
        return f"{count(len(self.names), 'case')} picked: {read_out(self.names)}"


class Contest:
    """Both sides see the training rows only, and the test rows decide. For one thread at a time."""

    def __init__(self, scenes: CompressScenes) -> None:
        self.run, self.projection = scenes.run, scenes.projection
        run, wanted = scenes.run, max(_PICKS, len(scenes.run.problem.target.labels))
        if len(run.cases) < 2 * wanted or not len(run.test):
            raise InputError(f"This game needs at least {2 * wanted} cases, and some test rows to judge it.")
        self._step = int(np.abs(run.trace.sizes - wanted).argmin())
        self.theirs, self._regions = run.kept(self._step), Regions(self.projection)
        self.size, self.naming = len(self.theirs), scenes.frames.naming
        self._frame = scenes.frames.frame(run.trace.steps)
        self.offered = np.union1d(
            plotted_rows(run, self._frame, DEFAULT_LAYERS, None)["ghost"], run.kept(run.trace.steps)
        )

    def describe(self, row: int) -> str:
        return self.naming.told(row, self._frame.y[row])

    def advice(self, picked: int) -> str:
        if picked == self.size:
            return "Click a picked case to let it go, or see how you did on the test rows."
        if picked:
            return f"{count(self.size - picked, 'more case')} to pick. Click a picked case to let it go."
        return (
            f"Click {self.size} cases. The predictor will answer from those alone, "
            f"on test rows that neither you nor EnergyCompress has seen."
        )

    def hand(self, rows: Ints, canvas: Canvas) -> Hand:
        run, xy, looks, alive = self.run, self.projection.xy, self._frame.looks, cases_among(self.run, rows)
        others, small = np.setdiff1d(self.offered, rows), mark_size(len(self.offered), canvas.scale)
        layers: list[Layer] = [Marks(xy[others], "reference", 0.8 * small, looks[others])]
        if not len(rows):
            return Hand(canvas, None, layers, "", [])
        layers.append(Marks(xy[rows], "kept", canvas.px(15), looks[rows]))
        predictor, truth = run.problem.predictor, run.problem.scoring.target
        if not (predictor.local and self._regions.has_sharp(predictor, canvas)):
            self._regions.sharp = build_map(predictor, self.projection, canvas, alive, sharp=True)
        merits = truth.merits(answers(run, predictor, alive, run.references))
        if run.problem.is_numeric:
            score = f"error {figure(truth.measure(merits))} on the training rows"
        else:
            score = f"{out_of(int(merits.sum()), len(merits))} training rows right; × marks the wrong ones"
            wrong = np.intersect1d(run.references[~merits], self.offered)
            layers.append(Marks(xy[wrong], "wrong", max(3.0, 0.7 * small)))
        if self.naming.exhibits.kind:
            layers.append(Showcase(xy[rows], rows, looks[rows], self.naming.exhibits))
        pixels = self._regions.picture(predictor, alive, canvas, hurry=False)[0]
        names = [self.naming.both(row, self._frame.y[row]) for row in rows.tolist()]
        return Hand(canvas, pixels, layers, score, names)

    def verdict(self, rows: Ints) -> str:
        run = self.run
        mine, theirs = (
            answers(run, run.problem.predictor, cases_among(run, each), run.split.test)
            for each in (rows, self.theirs)
        )
        result = run.evaluation(self._step, (theirs, mine))
        lead = float(result.after.sum()) - float(result.before.sum())
        outcome = "A draw." if not lead else "You win!" if lead > 0 else "EnergyCompress wins."
        luck = " So small a difference may be luck." if lead and result.within_noise else ""
        return f"{outcome} Your cases {result.now_text}, and its cases {result.before_text}.{luck}"
