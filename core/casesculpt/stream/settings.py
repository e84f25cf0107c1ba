"""Everything that decides a stream's result. Light to import."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING

from casesculpt.choices import DISTANCES, SCALINGS
from casesculpt.data.catalogue import BUILT_IN
from casesculpt.errors import InputError, require_choice
from casesculpt.space.registry import SPACES, SpaceSettings, Weights
from casesculpt.stream.registry import METHODS

if TYPE_CHECKING:
    from casesculpt.space.base import Space

ORDERS = {"shuffled": "Shuffled", "file": "As in the file", "class": "Class by class", "drift": "Drifting"}
MOST_SIEVES = 10_000
MOST_EVALUATION_CASES = 10_000
LONGEST_REPLAY = 200_000
_FEWEST_INITIAL, _MOST_INITIAL = 50, 1000
_WINDOW_UNDER_DRIFT = 200


@dataclass(frozen=True)
class StreamSettings:
    """How to `replay`. None always means "decide from the data".

    Parameters:
        method, rivals, capacity, epsilon: The methods' names, the most cases kept, the sieves' spacing.
        initial: The first cases, which give the scales and the evaluation set: see `initial_cases`.
        evaluation: The most initial cases in the evaluation set.
        held_out: Rows that never arrive and only measure competence. None: a sixth, up to a limit.
        length: The most cases that arrive, the initial ones included.
        seed, order: The order of arrival.
        drifts: Whether the cases change with time. None: in drifting order, and `drift` in file order.
        window: Swap judges by this many latest cases; 0 is the evaluation set. None: 200 under drift, else 0.
        distance, scaling, similarity: No distance is Gower with categories, and otherwise Euclidean.
        weights: As in `Settings`.
        use_classes: Whether a case serves its own class better than others.
        radius: How near a case must be to solve another, for the footprint methods.
    Example:
        >>> from casesculpt import StreamSettings
        >>> StreamSettings(method="swap", rivals=("sieve",)).methods
        ('swap', 'sieve')
    """

    method: str = "sieve"
    rivals: tuple[str, ...] = ("cnn-fp", "rc-fp")
    capacity: int = 50
    epsilon: float = 0.1
    initial: int | None = None
    evaluation: int = 1000
    held_out: int | None = None
    length: int | None = None
    seed: int = 0
    order: str = "shuffled"
    drifts: bool | None = None
    window: int | None = None
    distance: str | None = None
    scaling: str = "standard"
    use_classes: bool = True
    radius: float | None = None
    similarity: str = "given"
    weights: Weights | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "rivals", tuple(self.rivals))  # JSON gives a list.
        object.__setattr__(self, "weights", None if self.weights is None else tuple(self.weights))
        for name in self.methods:
            require_choice("method", name, METHODS)
        require_choice("similarity", self.similarity, SPACES)
        require_choice("order", self.order, ORDERS)
        require_choice("scaling", self.scaling, SCALINGS)
        if self.distance is not None:
            require_choice("distance", self.distance, DISTANCES)
        require_count("capacity", self.capacity)
        require_epsilon(self.epsilon, self.capacity)
        require_count("evaluation size", self.evaluation, most=MOST_EVALUATION_CASES)
        require_count("seed", self.seed, least=0)
        require_radius(self.radius)
        for what, count, least, most in (
            ("number of initial cases", self.initial, 1, LONGEST_REPLAY),
            ("number of held-out cases", self.held_out, 0, MOST_EVALUATION_CASES),
            ("stream length", self.length, 1, math.inf),
            ("window", self.window, 0, MOST_EVALUATION_CASES),
        ):
            if count is not None:
                require_count(what, count, least, most)

    @property
    def methods(self) -> tuple[str, ...]:
        """The method, then its rivals, each once."""
        return tuple(dict.fromkeys((self.method, *self.rivals)))

    def initial_cases(self, length: int) -> int:
        """By default a quarter of the stream, from 50 to 1,000 cases."""
        return min(self.initial or min(max(length // 4, _FEWEST_INITIAL), _MOST_INITIAL), length)

    def is_drifting(self, source: str) -> bool:
        """`source` is the data set's name."""
        by_default = self.order == "drift" or (self.order == "file" and source == BUILT_IN["drift"].title)
        return by_default if self.drifts is None else self.drifts

    def parameters(self, source: str) -> dict[str, float | None]:
        """What the estimators take, each as far as it has a parameter of that name."""
        by_default = _WINDOW_UNDER_DRIFT if self.is_drifting(source) else 0
        window = by_default if self.window is None else self.window
        return {"capacity": self.capacity, "epsilon": self.epsilon, "window": window, "radius": self.radius}

    @property
    def text(self) -> str:
        return f"{METHODS[self.method].label}, with room for {self.capacity:,} cases"

    def suited_for(self, space: "Space") -> str:
        measure = SpaceSettings.among(self).text(space)
        return f"The kept rows are chosen for retrieving the nearest one ({measure})."

    @property
    def lookahead(self) -> int:
        """Streams of at least this length all have the same number of initial cases."""
        return self.initial or 4 * _MOST_INITIAL


def require_count(what: str, value: object, least: int = 1, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"The {what} must be a whole number {span}, not {value!r}.")


def require_epsilon(epsilon: object, capacity: int) -> None:
    if not isinstance(epsilon, Real) or not 0 < float(epsilon) < 1:
        raise InputError(f"Epsilon (ε) must lie between 0 and 1, both excluded, not {epsilon!r}.")
    if math.log(2 * capacity) > MOST_SIEVES * math.log1p(epsilon):
        raise InputError(f"Epsilon (ε) of {epsilon} needs more than {MOST_SIEVES:,} sieves. Raise it.")


def require_radius(radius: object) -> None:
    if radius is not None and not (isinstance(radius, Real) and 0 <= float(radius) < math.inf):
        raise InputError(f"The radius must be a number of at least 0, not {radius!r}.")
