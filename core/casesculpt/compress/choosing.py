"""The automatic similarity: the one in which the compressed vote does best out of fold.

The registry of spaces names it, though it needs the deletion loop: a space that suits all the cases,
or a random few, is often not the one that suits the chosen few.
"""

from dataclasses import replace

import numpy as np

from casesculpt.compress.checking import merits_at
from casesculpt.compress.loop import grow
from casesculpt.compress.partition import cast
from casesculpt.compress.problem import Problem
from casesculpt.compress.recipes import recipe_for
from casesculpt.compress.trace import Trace
from casesculpt.data.split import folds_holding
from casesculpt.predictors.regressors import WeightedVoteRegressor
from casesculpt.predictors.vote import WeightedVote
from casesculpt.space.base import Space
from casesculpt.space.discriminant import Discriminant
from casesculpt.space.examples import Examples
from casesculpt.space.weighted import Weighted
from casesculpt.work import part_of

_CANDIDATES, _HEAD_START = ("given", "weights", "discriminant"), np.array([0.003, 0, 0])
_HANDICAP = np.array([1.03, 1.03, 1])  # For numbers, mixtures are nearly always the best on fresh rows.
_MOST_ROWS, _HELD_ROWS, _FEWEST_ROWS = 3750, 350, 20
_SHARES = np.geomspace(1, 0.05, 18)


def best_similarity(given: Space, examples: Examples) -> str:
    if examples.numbers is not None and examples.X.shape[1] == 1:  # There is nothing to weigh or to mix.
        return "given"
    examples, right, held_rows = examples.at_most(_MOST_ROWS), np.zeros(len(_CANDIDATES)), 0
    # Not the folds that check the stop, which would then flatter the winner.
    folds = folds_holding(examples.y, _HELD_ROWS, examples.seed ^ 1, examples.kin)
    for number, held in enumerate(folds if len(examples) >= _FEWEST_ROWS else ()):
        if (rest := examples.take(~held)).y.max() == 0:
            continue
        with part_of("Learning the similarity", number, len(folds)):
            weighted = given.as_kind(Weighted).taught(rest)
            mixed = weighted.as_kind(Discriminant).taught(rest)  # It goes on from the weights.
            # One block of vectors has nothing to be weighed against.
            is_one_block = len(given.weights) == len(given.blocks) == 1
            spaces = given, None if is_one_block else weighted, mixed
            right += [_right(space, rest, examples.take(held)) if space else -np.inf for space in spaces]
            held_rows += held.sum()
    if examples.numbers is not None and held_rows:
        return _CANDIDATES[(-right * _HANDICAP**2).argmin()]
    return _CANDIDATES[(right / max(held_rows, 1) + _HEAD_START).argmax()]


def _right(space: Space, cases: Examples, held: Examples) -> float:
    """The held rows' total merit, on average over the sizes."""
    vote = (WeightedVote if cases.numbers is None else WeightedVoteRegressor)(distance=space.distance)
    both = vote.target_type.of(np.r_[cases.target.y, held.target.y])
    target, met = both.learnt_from(np.arange(len(cases)))
    recipe = replace(recipe_for("recommended", vote), most_doubt=None)  # That would only take time.
    casting = cast(vote, recipe, met, len(cases), cases.seed, cases.kin)
    trace = Trace(Problem.pose(vote, recipe, cases.X, met, casting, cases.seed))
    grow(trace, until=len(cases) - round(_SHARES[-1] * len(cases)))
    return float(merits_at(trace, _SHARES, held.X, target.take(slice(len(cases), None))).mean(axis=0).sum())
