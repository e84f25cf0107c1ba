"""An experiment's results, whole or so far, and the statistics over them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from casesculpt import words
from casesculpt.arrays import Floats
from casesculpt.compress.runs import Run
from casesculpt.data.sources import Sources
from casesculpt.display import as_html
from casesculpt.experiments.design import ENERGY_COMPRESS, Cell, Design, predictor_label
from casesculpt.experiments.gathering import Data, gather, suited
from casesculpt.experiments.grid import run_grid
from casesculpt.experiments.trials import Failure, Trial, prepared
from casesculpt.files.options import ImportOptions

_ROUNDING = 1e-12
_LONGEST_NAME = 30


class Spread(NamedTuple):
    mean: float
    deviation: float


class Band(NamedTuple):
    """A mean curve, with its standard deviation over the splits."""

    kept: Floats
    mean: Floats
    deviation: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    design: Design
    data: Sequence[Sources]
    outcomes: Sequence[Trial | Failure] = ()
    data_notes: Sequence[str] = ()

    @cached_property
    def trials(self) -> list[Trial]:
        """In the grid's order, whatever order they came in."""
        return sorted((each for each in self.outcomes if isinstance(each, Trial)), key=self._place)

    @cached_property
    def failures(self) -> list[Failure]:
        return sorted((each for each in self.outcomes if isinstance(each, Failure)), key=self._place)

    @property
    def is_numeric(self) -> bool:
        """Then a score's accuracy is the share of the variance that is explained."""
        return self.data[0].main.is_numeric

    @property
    def planned(self) -> int:
        return len(self.data) * self.design.splits * len(self.design.predictors)

    @cached_property
    def names(self) -> list[str]:
        """Files of the same name are told apart by their paths."""
        names = [sources.main.name for sources in self.data]
        return [
            name if names.count(name) == 1 else sources.main.source or name
            for name, sources in zip(names, self.data, strict=True)
        ]

    @property
    def description(self) -> str:
        design = self.design
        sets = f"{len(self.data)} data sets" if len(self.data) > 1 else brief(self.names[0])
        splits = f"{design.splits} split{'s' if design.splits > 1 else ''}"
        protocols = {"paper": "the paper's protocol (50 cases at most)", "everyday": "everyday use"}
        parts = [sets, splits, protocols.get(design.protocol, "a quarter held out")]
        if design.sample and design.protocol != "paper":
            parts.append(f"samples of {design.sample:,}")
        parts += [f"{design.recipe} recipe", design.similarity_text]
        if design.stop:
            parts.append(f"stop: {design.stop}")
        return " · ".join(parts)

    def of(self, predictor: str, data: int | None = None) -> list[Trial]:
        return [t for t in self.trials if t.cell.predictor == predictor and data in (None, t.cell.data)]

    def run(self, cell: Cell) -> Run:
        """That cell's run, not yet started."""
        return prepared(self.data[cell.data], self.design, cell)

    @cached_property
    def notes(self) -> list[str]:
        """What was guessed, and what is missing from the figures, and why."""
        alike = defaultdict(list)
        for failure in self.failures:
            alike[failure.cell.data, failure.cell.predictor].append(failure)
        lines = [*self.data_notes]
        if len(self.data) == 1:
            lines += self.data[0].main.cautions
        for (data, predictor), failures in alike.items():
            first = failures[0]
            advice = f" Use a sample (--sample {first.limit})." if first.limit else ""
            lines.append(
                f"{self.names[data]} with {predictor_label(predictor)}, {len(failures)} of "
                f"{self.design.splits} splits failed: {first.cause}{advice}"
            )
        return lines

    def __repr__(self) -> str:
        return f"<Results of {words.count(len(self.trials), 'run')}: {self.description}>"

    def _repr_html_(self) -> str:
        name = "Explained" if self.is_numeric else "Accuracy"
        measures: dict[str, Callable[[Trial], float]] = {
            f"{name} before": lambda trial: trial.before.accuracy,
            f"{name} after": lambda trial: trial.after[ENERGY_COMPRESS].accuracy,
            "Share kept": lambda trial: trial.after[ENERGY_COMPRESS].kept,
        }
        means = {
            title: {
                predictor_label(name): spread(self.of(name), measure).mean for name in self.design.predictors
            }
            for title, measure in measures.items()
        }
        return as_html("EnergyCompress", [self.description, *self.notes], pd.DataFrame(means))

    def _place(self, outcome: Trial | Failure) -> tuple[int, int, int]:
        return outcome.cell.data, self.design.predictors.index(outcome.cell.predictor), outcome.cell.split


def brief(name: str) -> str:
    return words.brief(name, _LONGEST_NAME)


def compare(
    data: Iterable[Data],
    design: Design | None = None,
    options: ImportOptions | None = None,
    n_jobs: int | None = None,
) -> Results:
    """Run an experiment. It takes up any joblib back end.

    Parameters:
        data, options: Built-in names, files, folders or data sets, and how to read the files.
        design: By default the paper's.
        n_jobs: Processes to use; by default one a core.
    Returns:
        The results, for `tables`.
    Example:
        >>> from casesculpt.experiments.design import Design
        >>> len(compare(["iris"], Design(predictors=("knn",), splits=2)).trials)
        2
    """
    design = design or Design()
    usable, data_notes = gather(data, design, options)
    design = suited(design, usable)
    return Results(design, usable, list(run_grid(usable, design, n_jobs)), data_notes)


def spread(trials: Sequence[Trial], measure: Callable[[Trial], float]) -> Spread:
    """Over the data sets' means, so that each set counts once; with one set, over its splits."""
    by_set = defaultdict(list)
    for trial in trials:
        by_set[trial.cell.data].append(measure(trial))
    groups = list(by_set.values())
    values = np.array(groups[0] if len(groups) == 1 else [sum(group) / len(group) for group in groups])
    mean = float(values.mean()) if len(values) else math.nan
    return Spread(mean, float(values.std(ddof=1)) if len(values) > 1 else math.nan)


def paired_p(differences: Sequence[float]) -> float:
    """The two-sided p-value of Student's paired test; NaN for fewer than two pairs."""
    if len(differences) < 2:
        return math.nan
    mean, error = abs(np.mean(differences)), np.std(differences, ddof=1) / math.sqrt(len(differences))
    if error < _ROUNDING:
        return 1.0 if mean < _ROUNDING else 0.5 ** (len(differences) - 1)  # All alike: the sign test's.
    return float(2 * stdtr(len(differences) - 1, -mean / error))


def gain(trial: Trial, selector: str = ENERGY_COMPRESS) -> float:
    return trial.after[selector].accuracy - trial.before.accuracy


def typical(trials: Sequence[Trial]) -> Cell | None:
    """The run whose gain is nearest to the mean: what stands for a row of averages."""
    mean = spread(trials, gain).mean
    return min(trials, key=lambda trial: abs(gain(trial) - mean)).cell if trials else None


def band(trials: Sequence[Trial], curve: str) -> Band:
    kept = trials[0].curves[curve].kept[::-1]
    curves = [trial.curves[curve] for trial in trials]
    accuracies = np.array([np.interp(kept, each.kept[::-1], each.shown[::-1]) for each in curves])
    return Band(kept, accuracies.mean(axis=0), accuracies.std(axis=0, ddof=min(1, len(trials) - 1)))
