"""The interface behind every predictor."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.data.kinship import find_copies
from casesculpt.data.target import Classes, Target
from casesculpt.errors import InputError, TooLarge
from casesculpt.predictors.scoring import Scoring
from casesculpt.space.base import Space
from casesculpt.space.distance import Distance
from casesculpt.space.examples import Examples
from casesculpt.space.fitting import learn
from casesculpt.space.registry import AUTO
from casesculpt.space.tabulated import PRECOMPUTED, DistanceChoice, TabulatedDistance, is_tabulated
from casesculpt.validation import checked_cases, checked_rows

NO_OWN_ROW = -1
_PAIRS_AT_ONCE = 20_000_000
_SOFTNESS = 0.05  # The recipe's margin for gaps that have no bound.


@dataclass(frozen=True, eq=False)
class Cases:
    """Rows, their outcomes, and which of them are in the starting case base CB0."""

    X: Floats
    target: Target
    distance: Distance
    initial: Mask
    ranks: Ints
    """Who goes first among cases that tie: the lowest."""
    kin: Ints | None = None
    """For k-NN, a number that each case shares with the cases that are left out along with it."""

    def __len__(self) -> int:
        return len(self.X)

    @property
    def y(self) -> Array:
        return self.target.y

    @property
    def classes(self) -> Classes:
        assert isinstance(self.target, Classes)
        return self.target

    @property
    def n_classes(self) -> int:
        return len(self.target.labels)


class State(ABC):
    """The scores of fixed queries, kept up to date while cases leave and return.

    A score is an energy less whatever is the same for every class, in the predictor's own unit
    (votes, say), so that none is rounded away. `own[t]` is a case that query t must not use.
    """

    def __init__(self, predictor: "Predictor", own: Ints, alive: Mask) -> None:
        self.predictor, self.cases = predictor, predictor.cases_
        self.own, self.alive = own, alive.copy()

    def move_to(self, alive: Mask) -> None:
        """A state that keeps sums brings them up to date here."""
        self.alive = alive.copy()

    def at(self, alive: Mask) -> Self:
        if not np.array_equal(self.alive, alive):
            self.move_to(alive)
        return self

    @abstractmethod
    def scores(self) -> Array:
        """(queries, classes); the lowest wins."""

    def predictions(self) -> Ints:
        return self.cases.target.answers(self.scores())

    def scores_without(self, case: int) -> Array:
        twin, alive = self.copy(), self.alive.copy()
        alive[case] = False
        twin.move_to(alive)
        return twin.scores()

    def scores_without_each(self) -> Array:
        """(present cases, queries, classes)."""
        return np.array([self.scores_without(case) for case in np.flatnonzero(self.alive).tolist()])

    def energies(self) -> Array:
        """(queries, classes), exactly as defined."""
        return self.scores()

    def probabilities(self) -> Floats:
        scaled = self.scaled(scores := self.scores(), True)
        if self.predictor.gives_shares:
            shares = np.maximum(
                -scaled + (1 + scaled.sum(axis=1, keepdims=True)).round(9) / scaled.shape[1], 0
            )
        else:
            shares = np.exp((scaled.min(axis=1, keepdims=True) - scaled) / _SOFTNESS)
        # The class that wins a tie must also be the likeliest.
        rows, won = np.arange(len(shares)), self.cases.target.answers(scores)
        shares[rows, won] += 1e-12 * (shares.argmax(axis=1) != won)
        return shares / shares.sum(axis=1, keepdims=True)

    def copy(self) -> Self:
        """An independent state. Subclasses that change arrays in place must copy those too."""
        return copy.copy(self)

    def skips_own_row(self) -> Mask:
        """The queries whose own case is present."""
        return np.append(self.alive, False)[self.own]  # NO_OWN_ROW picks the last.

    def sizes(self, without: int | Ints | None = None) -> Ints:
        """How many cases each query uses, also once `without` (a case, or a column of them) is gone."""
        size = self.alive.sum() - self.skips_own_row()
        return size if without is None else size - (self.own != without)

    def units(self, scores: Array, scaled: bool, without: int | Ints | None = None) -> Floats:
        return self.predictor.unit(scores, self.sizes(without), scaled)

    def scaled(self, scores: Array, scaled: bool, without: int | Ints | None = None) -> Floats:
        """Scores in the unit that the recipe takes gaps in."""
        return scores * self.units(scores, scaled, without)[..., None]

    def gaps(self, scores: Array, scoring: Scoring, without: int | Ints | None = None) -> Floats:
        return scoring.target.gaps(scores) * self.units(scores, scoring.scaled, without)


class Appraiser:
    """What the deletion loop needs at each step. This one serves any state; fast ones override it.

    Competence is `offset + key * key_unit`, so that a shift or scale common to all cases need not
    touch each. `changed` lists the cases whose key or gap change moved, or is None for all.
    """

    offset, key_unit = 0.0, 1.0
    tie = 1e-9
    """Competences that differ by less are equal."""
    changed: Ints | None = None
    tally: Any  # as `Scoring.tally`
    loss: float

    def __init__(self, state: State, scoring: Scoring) -> None:
        self.state, self.scoring = state, scoring
        self.key, self.gap_change = np.zeros(len(state.alive)), np.zeros(len(state.alive))
        self._begin()

    def competence(self, alive: Mask) -> Floats:
        return np.where(alive, self.offset + self.key * self.key_unit, np.nan)

    def remove(self, case: int) -> None:
        alive = self.state.alive.copy()
        alive[case] = False
        self.state.move_to(alive)
        self._begin()

    def _begin(self) -> None:
        state, scoring = self.state, self.scoring
        self.tally, self.loss = measure(state, scoring)
        if state.alive.any():
            present = np.flatnonzero(state.alive)
            before = state.gaps(state.scores(), scoring)
            after = state.gaps(state.scores_without_each(), scoring, present[:, None])
            influence = scoring.losses(after) - scoring.losses(before)
            self.key[present] = (influence * scoring.weights).sum(axis=1)
            self.gap_change[present] = ((after - before) * scoring.weights).sum(axis=1)


def measure(state: State, scoring: Scoring) -> tuple[Array, float]:
    """An appraiser's `tally` and `loss`."""
    scores = state.scores()
    loss = float((scoring.losses(state.gaps(scores, scoring)) * scoring.weights).sum())
    return scoring.tally(state.cases.target.answers(scores), loss), loss


class Predictor(ClassifierMixin, BaseEstimator, ABC):
    """Gives each class an energy for a situation, and predicts the lowest."""

    distance: DistanceChoice
    similarity: str = "given"
    refits: ClassVar[bool] = False
    """Whether leaving a case out means fitting again."""
    local: ClassVar[bool] = False
    """Whether a query depends on a few cases only, so that any number of reference cases is cheap."""
    gives_shares: ClassVar[bool] = True
    """Whether scaled scores are vote shares or probabilities, so that gaps lie within ±1."""
    graded: ClassVar[bool] = False
    """Whether one case can hold a neighbourhood, and every case near it counts a little."""
    fixes: ClassVar[dict[str, int]] = {}
    """The positive numbers that are fitted on CB0, each with how many axes of classes it has."""
    target_type: ClassVar[type[Target]] = Classes
    state_type: ClassVar[Any]
    appraiser_type: ClassVar[type[Appraiser]] = Appraiser

    @property
    @abstractmethod
    def max_cases(self) -> int:
        """The largest case base that can be compressed."""

    def unit(self, scores: Array, sizes: Ints, scaled: bool) -> Floats:
        """What a point of score is worth: as raw energy, or on a scale that does not move with n."""
        return np.ones(sizes.shape)

    def query_cost(self) -> float:
        """Roughly the nanoseconds that a new query takes; maps choose their resolution by it."""
        return 1000.0 + self.cases_.X.size

    def fewest_cases(self) -> int:
        """With fewer, every situation gets the same prediction."""
        return 1

    def bare_majority(self) -> int:
        """The fewest cases of one class that win any vote in which they all take part."""
        return 1

    def lone_cases(self) -> Mask:
        """Those that alone stand for a stretch of ground, so that no other case can vouch for them."""
        return np.zeros(len(self.cases_), bool)

    def run_seconds(self, references: int) -> float:
        """A rough guess at a whole run's time, made before the first step."""
        return 0.0

    def fit(self, X: Any, y: Any) -> Self:
        X, y = checked_cases(self, X, y)
        target = self.target_type.of(y)
        distance = self.space_for(Examples(X, target, self.copies_in(X))).distance
        return self.fit_cases(Cases(X, target, distance, np.ones(len(X), bool), np.arange(len(X))))

    def copies_in(self, X: Floats) -> Ints | None:
        return None if self.similarity == "given" else find_copies(X)

    def space_for(self, examples: Examples) -> Space:
        """What `distance` and `similarity` ask for."""
        if not is_tabulated(choice := self.distance):
            return learn(Space.of_rows(Distance.of(choice, examples.X)), self.similarity, examples)
        if self.similarity not in ("given", AUTO):
            raise InputError("A similarity is learnt from features, so it cannot go with your own distance.")
        return Space.of_rows(
            choice if isinstance(choice, Distance) else TabulatedDistance.among(examples.X, choice)
        )

    def measuring(self, distance: DistanceChoice, similarity: str = "given") -> Self:
        """An unfitted twin, with these in place of its own."""
        twin = clone(self)
        twin.distance, twin.similarity = distance, similarity
        return twin

    def fit_cases(self, cases: Cases) -> Self:
        """Fit on encoded cases; their target may name classes that have no case."""
        self._forget()
        self.cases_, self.n_features_in_ = cases, cases.X.shape[1]
        if self.target_type is Classes:
            self.classes_ = cases.target.labels
        return self

    @property
    def fixed(self) -> dict[str, Array]:
        """What it took from CB0, and keeps however many cases leave."""
        return {name: np.asarray(getattr(self, name)) for name in self.fixes}

    def restore(self, cases: Cases, fixed: dict[str, Array]) -> Self:
        """Fit on these cases, with what an earlier fit had `fixed`."""
        for name, axes in self.fixes.items():
            values = fixed[name].astype(float).reshape((cases.n_classes,) * axes)
            if not ((values > 0) & (values < np.inf)).all():
                raise ValueError(f"{name} must be above zero.")
            setattr(self, name, values[()])
        return Predictor.fit_cases(self, cases) if self.fixes else self.fit_cases(cases)

    def keeping(self, kept: Mask) -> Self:
        """This predictor on some of its cases, with the same classes and whatever CB0 fixed."""
        twin, cases = copy.copy(self), self.cases_
        twin._forget()
        kin = None if cases.kin is None else cases.kin[kept]
        twin.cases_ = Cases(
            cases.X[kept], cases.target.take(kept), cases.distance, kept[kept], cases.ranks[kept], kin
        )
        return twin

    def state(self, queries: Floats, own: Ints | None = None, alive: Mask | None = None) -> State:
        own = np.full(len(queries), NO_OWN_ROW) if own is None else own
        return self.state_type(self, queries, own, self.cases_.initial if alive is None else alive)

    def asked(self, X: Floats) -> Iterator[State]:
        """States for these queries, a batch at a time, from which no case will leave."""
        return map(self.state, np.array_split(X, 1 + len(X) * len(self.cases_) // _PAIRS_AT_ONCE))

    def energies(self, X: Any) -> Array:
        """(queries, classes)."""
        return np.concatenate([state.energies() for state in self.asked(self._checked(X))])

    @available_if(is_classifier)
    def predict_proba(self, X: Any) -> Floats:
        """(queries, classes). Shares of the vote, or for CoAT and CtCoAT a softmax. Not calibrated."""
        return self.probabilities(self._checked(X))

    def probabilities(self, X: Floats) -> Floats:
        return np.concatenate([state.probabilities() for state in self.asked(X)])

    def predict(self, X: Any) -> Array:
        answers = self.answers(self._checked(X))
        return self.cases_.target.outcomes(answers)

    def answers(self, X: Floats) -> Array:
        """Predictions in the target's own form. With no case, every class ties."""
        if not len(X) or not len(self.cases_):
            return self.cases_.target.answers(np.zeros((len(X), self.cases_.target.n_scores)))
        return np.concatenate([state.predictions() for state in self.asked(X)])

    def require_size(self, cases: int, references: int, classes: int) -> None:
        if cases > self.max_cases:
            raise TooLarge(
                f"{self.title} takes at most {self.max_cases:,} cases, and this case base has {cases:,}.",
                self.max_cases,
                knn_would_do=not self.local,
            )

    @property
    def title(self) -> str:
        return type(self).__name__

    def _checked(self, X: Any) -> Floats:
        check_is_fitted(self)
        return checked_rows(self, X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.distance == PRECOMPUTED
        return tags

    @property
    def cache(self) -> dict[str, Any]:
        """What states share and can rebuild from the cases; never pickled."""
        return self.__dict__.setdefault("_cache", {})

    def _forget(self) -> None:
        self._cache: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_cache"}
