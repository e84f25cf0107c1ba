"""Everything that decides a run, besides the data. Light to import."""

from dataclasses import dataclass

from casesculpt.choices import DISTANCES, SCALINGS
from casesculpt.compress.recipes import RECIPES, Recipe
from casesculpt.errors import InputError, require_choice
from casesculpt.predictors.registry import PREDICTORS
from casesculpt.space.views import View

PROTOCOLS = ("everyday", "paper")
SIMILARITY = ("scaling", "distance", "weights")
"""The settings that say how far apart two rows are."""


@dataclass(frozen=True)
class Settings:
    predictor: str = "knn"
    k: int = 7
    recipe: str | Recipe = "recommended"
    margin: float | None = None
    stop: str | int | float | None = None
    scaling: str = "standard"
    distance: str = "euclidean"
    weights: tuple[float, ...] | None = None
    """One for each feature; it multiplies that feature's differences."""
    test_share: float = 0.25
    seed: int = 0
    sample: int | None = None
    """Use at most this many training rows, as a stratified sample."""
    learn_in: View | None = None
    """Learn from the rows' places in this view, instead of their features."""
    protocol: str = "everyday"
    """"paper" splits as the paper's experiments do, and ignores `test_share` and `sample`."""

    def __post_init__(self) -> None:
        require_choice("predictor", self.predictor, PREDICTORS)
        require_choice("scaling", self.scaling, SCALINGS)
        require_choice("distance", self.distance, DISTANCES)
        require_choice("protocol", self.protocol, PROTOCOLS)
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
