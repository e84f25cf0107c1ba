"""Show the working: from one reference case's votes or energies to a case's competence."""

from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple, Self

import numpy as np

from casesculpt.arrays import Floats
from casesculpt.compress.inspection import Ballot, Worth, with_and_without
from casesculpt.compress.runs import Run
from casesculpt.predictors.dense import DensePredictor
from casesculpt.predictors.local import LocalPredictor
from casesculpt.scenes.naming import Naming
from casesculpt.words import brief, figure, percent, signed


class Support(NamedTuple):
    """One class's bar. `length` runs from 0 to 1."""

    code: int
    name: str
    length: float
    text: str


def support_title(run: Run) -> str:
    predictor = run.problem.predictor
    if isinstance(predictor, DensePredictor):
        return "Clashes as each class (fewest wins)"
    return "Votes" if isinstance(predictor, LocalPredictor) else "Probabilities"


def supports(run: Run, naming: Naming, ballot: Ballot, codes: list[int], longest: float = 0) -> list[Support]:
    """Shares where the predictor has them, and otherwise its energies, of which `longest` fills a bar."""
    if run.problem.predictor.gives_shares:
        shares = ballot.shares.round(9)
        return [Support(code, naming.kind(code), shares[code], percent(shares[code])) for code in codes]
    values, longest = ballot.energies, longest or ballot.energies[codes].max() or 1
    return [Support(code, naming.kind(code), values[code] / longest, figure(values[code])) for code in codes]


class Triple(NamedTuple):
    """Rows such that `a` lies no further from `b`, of another class, than from its classmate `c`."""

    a: int
    b: int
    c: int
    supposed: int
    """The class that the reference case is given for this."""


class Stage(NamedTuple):
    title: str
    text: str
    hint: str


@dataclass(frozen=True, eq=False)
class Working:
    """For the reference case that the case sways most, which is `row`, at `place` among them."""

    worth: Worth
    place: int
    row: int
    with_it: Ballot
    without_it: Ballot
    triple: Triple | None

    sides = "← gap below zero: right", "above: wrong →"
    """Under the loss curve."""

    @classmethod
    def of(cls, run: Run, worth: Worth, xy: Floats) -> Self:
        sizes, away = np.abs(worth.sway), np.hypot(*(xy[run.references] - xy[worth.row]).T)
        # Where it sways none, the nearest other one shows why not.
        place = int(
            sizes.argmax() if sizes.any() else np.where(run.references == worth.row, np.inf, away).argmin()
        )
        row, ballots = int(run.references[place]), with_and_without(run, worth, place)
        supposed = ballots[0].rival if worth.influence[place] > 0 else ballots[0].toward
        is_dense = isinstance(run.problem.predictor, DensePredictor)
        return cls(worth, place, row, *ballots, _triple(run, worth, row, supposed, xy) if is_dense else None)

    def bars(self, run: Run, naming: Naming) -> list[list[Support]]:
        """The true class and its nearest rival, with the case and without it."""
        ballots = self.with_it, self.without_it
        longest = max(each.energies[[each.toward, each.rival]].max() for each in ballots)
        return [supports(run, naming, each, [each.toward, each.rival], longest) for each in ballots]

    def loss_curve(self, run: Run) -> tuple[Floats, Floats]:
        """Gaps over losses: a stretch of the curve, and the places on it with the case and without."""
        points = np.array([(each.gap, each.loss) for each in (self.with_it, self.without_it)]).T
        reach = 1.5 * np.abs(points[0]).max() or 1
        gaps = np.linspace(-reach, reach, 80)
        return np.array([gaps, run.problem.scoring.losses(gaps)]), points

    def stages(self, run: Run, naming: Naming) -> list[Stage]:
        worth, place, before, after = self.worth, self.place, self.with_it, self.without_it
        name, part = naming.both(self.row, before.toward), float(worth.parts[place])
        both = "{} with it, {} without.".format
        saved, whole = _subtraction(after.loss, before.loss), 1 / (worth.weights[place] * worth.unit or 1)
        return [
            Stage(
                support_title(run),
                f"Take the prediction for {name}. {self.triple_text(naming)}".strip(),
                "The paper's energies: the lowest wins. A clash is a violated triple.",
            ),
            Stage(
                "Gap: the rival class's lead",
                both(*alike(before.gap, after.gap)) + " Below zero, the answer is right.",
                "The true class's energy less the lowest other one, on the recipe's scale.",
            ),
            Stage(
                "Loss: the penalty for that gap",
                both(*alike(before.loss, after.loss)),
                "max(0, margin + gap), with the corner rounded if the recipe says so.",
            ),
            Stage(
                "Influence: the loss that it saves",
                f"{saved}, which counts as {signed(part)} predictions, at {figure(whole)} for one.",
                f"× its weight {worth.weights[place]:.3g} × {worth.unit:.3g} predictions for a unit of loss.",
            ),
            self._competence(),
        ]

    def _competence(self) -> Stage:
        worth, part = self.worth, float(self.worth.parts[self.place])
        rest = worth.total - part
        if min(abs(rest), abs(part)) >= 0.02:  # So that the figures add up as they are written.
            rest = _read(signed(worth.total)) - _read(signed(part))
        others = f"{signed(rest)} on all the others"
        return Stage(
            "Competence: all its influences",
            f"{signed(part)} here, and {others}, make {signed(worth.total)}.",
            f"In the paper's unit, {worth.competence:.3g}.",
        )

    def triple_text(self, naming: Naming) -> str:
        if self.triple is None:
            return ""
        a, b, c, supposed = self.triple
        first, second, third = (brief(naming.case(row)) for row in (a, b, c))
        return (
            f"Were it {brief(naming.kind(supposed))}, this would clash: {first} is as near to {second}, "
            f"of another class, as to its classmate {third}, or nearer."
        )


class NumberWorking(Working):
    sides = "← too low", "too high →"

    def bars(self, run: Run, naming: Naming) -> list[list[Support]]:
        """The prediction and the truth, with the case and without it."""
        target = run.problem.quantities

        def bar(name: str, value: float) -> Support:
            return Support(
                int(naming.looks(value)), name, float(target.fractions(np.array(value))), target.rough(value)
            )

        return [
            [bar("predicted", each.predicted), bar("true", each.toward)]
            for each in (self.with_it, self.without_it)
        ]

    def loss_curve(self, run: Run) -> tuple[Floats, Floats]:
        curve, points = super().loss_curve(run)
        spread = run.problem.quantities.extent.spread
        return curve * [[spread], [spread**2]], points * [[spread], [spread**2]]

    def stages(self, run: Run, naming: Naming) -> list[Stage]:
        worth, (gaps, squares) = self.worth, self.loss_curve(run)[1]
        both, part = "{} with it, {} without.".format, float(worth.parts[self.place])
        saved = _subtraction(squares[1], squares[0])
        mean = "weighted mean" if run.problem.predictor.graded else "mean"
        return [
            Stage(
                f"Prediction: the neighbours' {mean}",
                f"Take the prediction for {naming.both(self.row, self.with_it.toward)}.",
                "A value's energy is its mean squared difference from theirs. Their mean has the lowest.",
            ),
            Stage("Error: prediction less truth", both(*alike(*gaps)), "Above zero, it is too high."),
            Stage(
                "Loss: the error squared", both(*alike(*squares)), "The truth's energy less the lowest one."
            ),
            Stage(
                "Influence: the loss that it saves",
                f"{saved}, which counts as {signed(part)} typical errors.",
                f"Over the mean squared error at this step, {figure(abs(run.trace.accuracy[worth.step]))}.",
            ),
            self._competence(),
        ]


def alike(*values: float) -> list[str]:
    """With the same decimals, and enough of them to tell the first two apart."""
    apart = abs(values[0] - values[1])
    decimals = int(np.clip(1 - np.floor(np.log10(apart if apart > 1e-9 else abs(values[0]) or 1)), 0, 7))
    return [f"{value:z,.{decimals}f}".replace("-", "−") for value in values]


def _subtraction(first: float, second: float) -> str:
    """It holds for the figures as they are written."""
    texts = alike(first, second)
    decimals = len(texts[0].partition(".")[2])
    return f"{texts[0]} − {texts[1]} = {_read(texts[0]) - _read(texts[1]):z,.{decimals}f}".replace("-", "−")


def _read(text: str) -> float:
    return float(text.replace("−", "-").replace(",", "").replace("≈", ""))


def _triple(run: Run, worth: Worth, reference: int, supposed: int, xy: Floats) -> Triple | None:
    """A violated triple with both the case and the reference case in it: the plainest on the map."""
    third = run.train[run.trace.alive(worth.step)]
    if reference == worth.row or not len(third := third[(third != worth.row) & (third != reference)]):
        return None
    y, pair = run.labels(worth.step), np.array([worth.row, reference])
    y[reference] = supposed
    to_third = run.space.distance(run.X[pair], run.X[third])
    between = run.space.distance(run.X[pair[:1]], run.X[pair[1:]]).item()
    rows = np.broadcast_arrays(*pair, third)
    apart = {frozenset((0, 1)): between, frozenset((0, 2)): to_third[0], frozenset((1, 2)): to_third[1]}
    best, found = -np.inf, None
    for a, b, c in permutations(range(3)):
        is_violated = (
            (apart[frozenset((a, b))] <= apart[frozenset((a, c))])
            & (y[rows[a]] != y[rows[b]])
            & (y[rows[a]] == y[rows[c]])
        )
        near, far = (np.hypot(*(xy[rows[a]] - xy[rows[each]]).T) + 1e-12 for each in (b, c))
        plainness = np.where(
            is_violated, -np.abs(np.log(far / near / 2)), -np.inf
        )  # Twice as far reads best.
        if plainness.max() > best:
            at = plainness.argmax()
            best, found = (
                plainness[at],
                Triple(int(rows[a][at]), int(rows[b][at]), int(rows[c][at]), supposed),
            )
    return found
