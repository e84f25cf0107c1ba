"""What lessons show besides a run: chance's results, and small charts of their own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.compress.case_base import merits_along
from casesculpt.compress.edits import Edit
from casesculpt.compress.reports import accuracy_on_test_rows, ranked_features
from casesculpt.compress.runs import Run, run
from casesculpt.compress.subsets import cases_among, merits
from casesculpt.predictors.registry import PREDICTORS
from casesculpt.scenes.shapes import PLAIN_BAR
from casesculpt.scenes.timelines import round_sizes
from casesculpt.scenes.tracks import DASHED, Curve, Level, Peaks, Track
from casesculpt.scenes.working import Support
from casesculpt.words import percent

_ORDERS, _DRAWS, _SPLITS, _PAIR = 20, 21, 10, ("knn", "coat")


class Board(NamedTuple):
    title: str
    bars: list[Support]
    note: str


def keeping_only(of: Run, rows: tuple[int, ...]) -> Run:
    """The run whose step 1 has just these cases."""
    return of.edited(Edit("delete", np.setdiff1d(of.cases, rows))).finish()


def random_cases(of: Run) -> Ints:
    """As many as the run keeps. Of several draws the middling one, so that chance is shown fairly."""
    random = np.random.default_rng(0)
    draws = [random.choice(of.cases, len(of.kept()), replace=False) for _ in range(_DRAWS)]
    return sorted(draws, key=lambda rows: _accuracy(of, rows))[_DRAWS // 2]


def _accuracy(of: Run, rows: Ints) -> float:
    return float(merits(of, of.problem.predictor, cases_among(of, rows), of.test).mean())


@dataclass(frozen=True, eq=False)
class RandomOrders:
    """The test accuracy by step: of the run, and (orders, steps) of deleting at random."""

    run: Run
    own: Floats
    chance: Floats

    @property
    def start(self) -> float:
        return float(self.own[0])

    @property
    def peak(self) -> float:
        return float(self.chance.max(axis=1).mean())

    def track(self, chart: str) -> Track:
        """The chart "test" has the run's own curve, "peeking" chance's with their peaks, and "fair" both."""
        steps, of = np.arange(len(self.own)), self.run
        own = Curve("EnergyCompress, on the test rows", steps, self.own)
        mean = Curve("Deleting at random, on average", steps, self.chance.mean(axis=0), "ink")
        each = [Curve("", steps, values, "muted", width=0.6, opacity=0.4) for values in self.chance]
        each[0] = replace(each[0], name=f"{len(each)} random orders")
        best = max(self.own.max(), self.chance.max())
        track = Track(
            of.trace.steps,
            [own],
            "{:.1%}",
            levels=[Level("all cases", self.start, "muted", DASHED)],
            sizes=round_sizes(of),
            limits=(self.start - 0.1, best + 0.01),
        )
        if chart == "peeking":
            name = f"each one's peak, on average {self.peak:.1%}"
            peaks = Peaks(name, self.chance.argmax(axis=1), self.chance.max(axis=1))
            return replace(track, curves=[mean, *each], peaks=peaks)
        if chart == "fair":
            mean = replace(mean, name=f"at random, on average {mean.values[of.step]:.1%} at the ★")
        curves = [own, mean] if chart == "fair" else [own]
        return replace(track, curves=curves, chosen=of.step, chosen_name="the stop rule's step")


@lru_cache(1)
def random_orders(of: Run) -> RandomOrders:
    random, start, chance = np.random.default_rng(0), of.trace.at(0), []
    for _ in range(_ORDERS):
        turns = np.full(len(of.train), -1)
        turns[start.alive] = random.permutation(len(of.cases))
        bases = (replace(start, alive=turns >= step) for step in range(len(of.cases)))
        chance.append(merits_along(bases, of.X[of.test], of.target.take(of.test)).mean(axis=1))
    return RandomOrders(of, accuracy_on_test_rows(of)[1][: len(of.cases)], np.array(chance))


def _weights(of: Run) -> Board:
    bars = [Support(PLAIN_BAR, name, weight, percent(weight)) for name, weight in ranked_features(of)]
    return Board("How much each feature counts", bars, "As learnt from the training rows. The most is 100%.")


def _pairings(of: Run) -> Board:
    accuracy = {(user, chooser): 0.0 for user, other in (_PAIR, _PAIR[::-1]) for chooser in (user, other)}
    for seed in range(_SPLITS):
        runs = {name: run(of.sources, replace(of.settings, predictor=name, seed=seed)) for name in _PAIR}
        for user, chooser in accuracy:
            accuracy[user, chooser] += _accuracy(runs[user], runs[chooser].kept()) / _SPLITS
    bars = []
    for (user, chooser), share in accuracy.items():
        whose = "its own" if user == chooser else f"{PREDICTORS[chooser].label}'s"
        bars.append(Support(PLAIN_BAR, f"{PREDICTORS[user].label} with {whose} cases", share, percent(share)))
    return Board("Test rows right", bars, f"The mean of {_SPLITS} splits into cases and test rows.")


BOARDS: dict[str, Callable[[Run], Board]] = {"weights": _weights, "pairings": _pairings}
