"""The choices that EnergyCompress leaves open."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING

from casesculpt.errors import InputError, require_choice

if TYPE_CHECKING:
    from casesculpt.predictors.base import Predictor


@dataclass(frozen=True)
class Recipe:
    """Workspaces save every field, so a run keeps its meaning when the default recipe changes.

    Parameters:
        margin: The loss's λ.
        softness: Half the width over which the hinge's corner is rounded, as a multiple of the margin.
        ceiling: The most that one reference case can lose, as a multiple of the margin.
        leaves_own_row_out: CB0 is its own reference set, each case scored without itself.
        most_references: Beyond this many, the reference set is a sample, except for k-NN.
        class_weight_power: A reference case's loss is weighted by 1 / (those of its class) to this power.
        common_share: Classes with this share of an even split weigh alike, so that only rare ones gain.
        accuracy_weight_power: The power for the stop rule's accuracy: 0 is plain, and 1 is balanced.
        scaled, breaks_ties_by_gap: Gaps are on a scale that does not move with n; and settle ties.
        keeps_classes, stop: A class's last case goes last, and no stop rule loses one; the default rule.
        ignores_order: Ties go by lot and to the commoner class, not by the rows' order and classes' names.
        minds_copies: Copies of a row stay on one side of every split.
        guards_accuracy: No stop rule lets every case vote, or gives up plain accuracy for noise.
        most_doubt: A case whose label is likelier than this to be wrong goes first, and judges no other.
    Example:
        >>> from casesculpt import load, run
        >>> run(load("iris")).problem.recipe.family
        'recommended'
    """

    margin: float
    softness: float
    ceiling: float | None
    leaves_own_row_out: bool
    most_references: int | None
    class_weight_power: float
    common_share: float | None
    accuracy_weight_power: float
    scaled: bool
    breaks_ties_by_gap: bool
    keeps_classes: bool
    stop: str
    ignores_order: bool = False
    minds_copies: bool = False
    guards_accuracy: bool = False
    most_doubt: float | None = None

    @property
    def family(self) -> str:
        """The named recipe that this is, or is an earlier form of."""
        return "recommended" if self.scaled else "paper"

    def sets_rows_aside(self, predictor: "Predictor") -> bool:
        return self.leaves_own_row_out and predictor.refits

    @property
    def accuracy_name(self) -> str:
        kind = {0.0: "Reference", 1.0: "Balanced reference"}.get(
            self.accuracy_weight_power, "Class-weighted reference"
        )
        return f"{kind} accuracy"


PAPER = Recipe(
    margin=0.1,
    softness=0,
    ceiling=None,
    leaves_own_row_out=False,
    most_references=None,
    class_weight_power=0,
    common_share=None,
    accuracy_weight_power=0,
    scaled=False,
    breaks_ties_by_gap=False,
    keeps_classes=False,
    stop="best",
)
RECOMMENDED = Recipe(
    margin=0.3,
    softness=1.25,
    ceiling=None,
    leaves_own_row_out=True,
    most_references=1000,
    class_weight_power=0.85,
    common_share=0.5,
    accuracy_weight_power=1,
    scaled=True,
    breaks_ties_by_gap=True,
    keeps_classes=True,
    stop="one_se",
    ignores_order=True,
    minds_copies=True,
    guards_accuracy=True,
)
# CoAT's gaps have no bound, so without a ceiling a few hopeless reference cases would steer the run.
_FOR_UNBOUNDED_GAPS = replace(
    RECOMMENDED,
    margin=0.05,
    softness=1,
    ceiling=3,
    class_weight_power=0.25,
    common_share=None,
    accuracy_weight_power=0.5,
)
_FOR_COUNTED_VOTES = replace(RECOMMENDED, stop="guarded", most_doubt=0.06)
# A nearly straight loss favours typical cases over those that just win a border row, and so overfits less.
_FOR_GRADED_VOTES = replace(
    _FOR_COUNTED_VOTES,
    margin=0.9,
    softness=0.125,
    common_share=0.25,
    breaks_ties_by_gap=False,
    stop="checked",
)
RECIPES = {"recommended": RECOMMENDED, "paper": PAPER}


def named_recipe(recipe: str | Recipe) -> Recipe:
    if isinstance(recipe, Recipe):
        return recipe
    require_choice("recipe", recipe, RECIPES)
    return RECIPES[recipe]


def recipe_for(recipe: str | Recipe, predictor: "Predictor", margin: float | None = None) -> Recipe:
    if predictor.target_type.noun != "class":
        return _for_numbers(recipe, margin)
    if recipe == "recommended" and predictor.local:
        recipe = _FOR_GRADED_VOTES if predictor.graded else _FOR_COUNTED_VOTES
    elif recipe == "recommended" and not predictor.gives_shares:
        recipe = _FOR_UNBOUNDED_GAPS
    recipe = named_recipe(recipe)
    if margin is None:
        return recipe
    if not isinstance(margin, Real) or not 0 <= margin < math.inf:
        raise InputError(f"The margin must be a number, zero or more, not {margin!r}.")
    return replace(recipe, margin=float(margin))


def _for_numbers(recipe: str | Recipe, margin: float | None) -> Recipe:
    """The loss's shape and the classes' weights do not count, and any `most_doubt` sends wild cases first."""
    if margin is not None:
        raise InputError("A margin needs classes. For a number, the loss is the squared error.")
    if recipe == "paper":  # It has no numbers, so it has no say on wild ones.
        return replace(PAPER, most_doubt=_FOR_GRADED_VOTES.most_doubt)
    own = _FOR_GRADED_VOTES if recipe == "recommended" else named_recipe(recipe)
    return replace(own, keeps_classes=False, guards_accuracy=False, breaks_ties_by_gap=False)
