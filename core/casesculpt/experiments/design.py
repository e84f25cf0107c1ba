"""What an experiment compares, and by which protocol. Light to import."""

from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from casesculpt.compress.recipes import RECIPES
from casesculpt.compress.settings import Settings
from casesculpt.errors import InputError, require_choice
from casesculpt.predictors.registry import FOR_NUMBERS, PREDICTORS, TAKE_K
from casesculpt.selectors.registry import SELECTORS
from casesculpt.space.registry import Weights

ENERGY_COMPRESS, CONTROL = "ec", "random"
SAME_SIZE = (CONTROL, "medoids")
"""The rivals that keep as many cases as EnergyCompress did."""
MOST_SPLITS = 1000
TABLES = {
    "table3": "Table 3: selectors",
    "table4": "Table 4: accuracy",
    "matrix": "Figure 2: matrix",
    "matrix_tests": "Figure 2: tests",
    "learning": "Similarity and compression",
    "upper_bound": "Upper bound",
    "data_sets": "Each data set",
    "runs": "Every run",
}
_EVERYDAY_CASES_FOR_KNN, _EVERYDAY_CASES = 600, 120
_ENERGY_PREDICTORS = ("coat", "ctcoat", "knn")


@dataclass(frozen=True)
class Protocol:
    """How rows are split, and the defaults that go with it."""

    label: str
    summary: str
    splits: int
    recipe: str
    predictors: tuple[str, ...]


PROTOCOLS = {
    "paper": Protocol(
        "The paper's",
        "Complete rows only: up to 50 cases, with a fifth of the rows (up to 100) as the reference set and "
        "as many as test rows.",
        10, "paper", (*_ENERGY_PREDICTORS, "svm-linear", "svm-poly", "svm-rbf"),
    ),
    "everyday": Protocol(
        "Everyday use",
        f"Complete rows only: a quarter held out, and up to {_EVERYDAY_CASES_FOR_KNN} of the rest as cases "
        f"for k-NN and the vote, {_EVERYDAY_CASES} for other predictors.",
        20, "recommended", _ENERGY_PREDICTORS,
    ),
    "whole": Protocol(
        "Every row",
        "As in Compress: missing cells filled, a quarter of the rows held out, and all the rest as cases.",
        10, "recommended", ("knn",),
    ),
}  # fmt: skip


class Cell(NamedTuple):
    """One EnergyCompress run, with all that depends on it. `data` is a place in the list of data sets."""

    data: int
    split: int
    predictor: str


@dataclass(frozen=True)
class Design:
    """What to `compare`. What is left empty takes the protocol's default.

    Parameters:
        protocol: "paper", "everyday" or "whole".
        predictors, rivals: By name. EnergyCompress always takes part.
        splits, seed: The number of splits of each data set, and the first one's seed.
        sample: At most this many training rows. The paper's protocol has its own sizes.
        recipe, stop, k, scaling, distance, weights, similarity: As in `Settings`.
        learning: Run everything both with and without a learnt similarity, for the "learning" table.
    Example:
        >>> Design("everyday").splits
        20
    """

    protocol: str = "paper"
    predictors: tuple[str, ...] = ()
    rivals: tuple[str, ...] = tuple(SELECTORS)
    splits: int = 0
    recipe: str = ""
    stop: str | int | float | None = None
    k: int = 7
    sample: int | None = None
    seed: int = 0
    scaling: str = "standard"
    distance: str = "euclidean"
    weights: Weights | None = None
    similarity: str | None = None
    learning: bool = False

    def __post_init__(self) -> None:
        require_choice("protocol", self.protocol, PROTOCOLS)
        protocol = PROTOCOLS[self.protocol]
        vars(self).update(
            predictors=tuple(dict.fromkeys(self.predictors or protocol.predictors)),
            rivals=tuple(dict.fromkeys(name for name in self.rivals if name != ENERGY_COMPRESS)),
            splits=self.splits or protocol.splits,
            recipe=self.recipe or protocol.recipe,
        )
        require_choice("recipe", self.recipe, RECIPES)
        for name in self.rivals:
            require_choice("selector", name, (ENERGY_COMPRESS, *SELECTORS))
        if not isinstance(self.splits, int) or not 1 <= self.splits <= MOST_SPLITS:
            raise InputError(f"The number of splits must be from 1 to {MOST_SPLITS:,}, not {self.splits}.")
        for name in self.predictors:
            self.settings(name, self.splits - 1)

    def for_numbers(self) -> "Design":
        """Without the entrants that need classes, unless only such predictors were asked for by name."""
        is_usual = len(self.predictors) > 1 and self.predictors in (
            PROTOCOLS[self.protocol].predictors,
            _ENERGY_PREDICTORS,
        )
        able = tuple(name for name in self.predictors if name in FOR_NUMBERS)
        rivals = tuple(name for name in self.rivals if name in SAME_SIZE)
        return replace(self, predictors=FOR_NUMBERS if is_usual else able or self.predictors, rivals=rivals)

    @property
    def selectors(self) -> tuple[str, ...]:
        return (ENERGY_COMPRESS, *self.rivals)

    @property
    def similarity_text(self) -> str:
        each = (self.settings(name) for name in self.predictors)
        return ", or ".join(dict.fromkeys(it.space.text() for it in each))

    def cells(self, data_sets: int) -> list[Cell]:
        return [Cell(*each) for each in product(range(data_sets), range(self.splits), self.predictors)]

    def settings(self, predictor: str, split: int = 0) -> Settings:
        sample = self.sample
        if self.protocol == "everyday" and sample is None:
            sample = _EVERYDAY_CASES_FOR_KNN if predictor in (*TAKE_K, "vote") else _EVERYDAY_CASES
        return Settings(
            predictor=predictor, k=self.k, recipe=self.recipe, stop=self.stop, seed=self.seed + split,
            scaling=self.scaling, distance=self.distance, weights=self.weights, similarity=self.similarity,
            sample=sample, protocol="paper" if self.protocol == "paper" else "whole",
        )  # fmt: skip


FIGURE_ONE = tuple(
    Settings(predictor=name, k=3, recipe="paper", scaling="none", test_share=0)
    for name in (*_ENERGY_PREDICTORS, "svm-rbf")
)
"""The paper's Figure 1: all of Iris, unscaled, as its own reference set."""


def selector_label(name: str) -> str:
    return "EnergyCompress" if name == ENERGY_COMPRESS else SELECTORS[name].label


def predictor_label(name: str) -> str:
    return PREDICTORS[name].label
