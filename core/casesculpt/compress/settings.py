"""Everything that decides a run, besides the data. Light to import."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from casesculpt.choices import DISTANCES, SCALINGS
from casesculpt.compress.recipes import RECIPES, Recipe
from casesculpt.errors import InputError, require_choice
from casesculpt.predictors.registry import PREDICTORS, TAKE_K
from casesculpt.space.registry import SPACES, SpaceSettings, Weights
from casesculpt.space.views import View

if TYPE_CHECKING:
    from casesculpt.space.base import Space

SPLITS = ("whole", "paper")
SIMILARITY = ("similarity", "scaling", "distance", "weights")
"""The settings that say how far apart two rows are."""


@dataclass(frozen=True)
class Settings:
    """How to `run`.

    Parameters:
        predictor, k: The predictor's name, and its number of neighbours if it takes one.
        recipe, margin, stop, tolerance: As for `EnergyCompress`.
        scaling, distance: How far apart two rows are.
        similarity: "given", "weights", "discriminant" or "auto". None is "auto" for the vote, else "given".
        weights: One for each feature; it multiplies that feature's differences. None is 1, or as learnt.
        test_share, seed: The share of rows held out, and the seed of every random choice.
        sample: Use at most this many training rows, as a stratified sample.
        learn_in: Learn from the rows' places in this view, instead of their features.
        protocol: "paper" splits as the paper's experiments do, and ignores `test_share` and `sample`.
    Example:
        >>> from casesculpt import Settings, load, run
        >>> len(run(load("iris"), Settings(predictor="coat", stop=12)).kept())
        12
    """

    predictor: str = "knn"
    k: int = 7
    recipe: str | Recipe = "recommended"
    margin: float | None = None
    stop: str | int | float | None = None
    scaling: str = "standard"
    distance: str = "euclidean"
    weights: Weights | None = None
    test_share: float = 0.25
    seed: int = 0
    sample: int | None = None
    learn_in: View | None = None
    protocol: str = "whole"
    similarity: str | None = None
    tolerance: float | None = None

    @property
    def space(self) -> SpaceSettings:
        similarity = self.similarity or PREDICTORS[self.predictor].similarity
        return SpaceSettings.among(self)._replace(similarity=similarity)

    def describe(self, space: "Space", k: int | None = None) -> str:
        """What kept rows are for: they may not suit another predictor, k or scaling."""
        label = PREDICTORS[self.predictor].label
        predictor = f"{k}-NN" if self.predictor in TAKE_K and k else f"{label} with k = {k}" if k else label
        return f"{predictor} ({self.space.text(space)})"

    def __post_init__(self) -> None:
        if self.protocol == "everyday":  # Programs and saved workspaces spell it so.
            object.__setattr__(self, "protocol", "whole")
        require_choice("similarity", self.similarity or "given", SPACES)
        require_choice("predictor", self.predictor, PREDICTORS)
        require_choice("scaling", self.scaling, SCALINGS)
        require_choice("distance", self.distance, DISTANCES)
        require_choice("protocol", self.protocol, SPLITS)
        if not isinstance(self.recipe, Recipe):
            require_choice("recipe", self.recipe, RECIPES)
        if not isinstance(self.learn_in, View | None):
            raise InputError(f"learn_in takes a View, such as View('pca'), not {self.learn_in!r}.")
        if not 0 <= self.test_share <= 0.95:
            raise InputError(f"The test share must be from 0 to 0.95, not {self.test_share}.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"The seed must be from 0 to {2**32 - 1}, not {self.seed}.")
        if self.sample is not None and self.sample < 2:
            raise InputError(f"A sample needs at least 2 rows, not {self.sample}.")
