"""How well a vote that fades with distance predicts each row from the others: what a similarity maximises.

The measure is Σ log(P(own class) + 0.02), over each row's 32 nearest, with weights exp(−(d / h)²).
For numbers it is −(n/2)·log of the mean squared error.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize

from casesculpt.arrays import Floats, Ints
from casesculpt.jit import inline, kernel, lean
from casesculpt.space.distance import Distance
from casesculpt.space.examples import Examples
from casesculpt.space.search import NOBODY
from casesculpt.work import checkpoint

_FLOOR = 0.02  # So that a hopeless row, such as a mislabelled one, cannot steer the fit.
_LEAST_ERROR = 0.01  # spreads; so that an exact fit is not endlessly good
_STEPS = 12
_WIDTHS = 2.0 ** np.arange(-10, 1.3, 1 / 3)  # as multiples of the rows' typical distance
_STRIDE = 3
_AS_GOOD = 0.5  # Where classes do not touch, narrower is always a hair better.
_MOST_WIDENING, _SHARPENING = 1.7, 0.7
_SOFTENING = 1.15  # A mean has to blend the few cases that are left, where a vote need only pick one.


@np.errstate(invalid="ignore", over="ignore")
def vote_shares(distances: Floats, bandwidth: float) -> Floats:
    """From (queries, voters) distances, the nearest first."""
    nearest = distances[:, :1]
    powers = (nearest - distances) / bandwidth * ((nearest + distances) / bandwidth)
    weights = np.exp(np.where(distances == nearest, 0, powers))
    return weights / weights.sum(axis=1, keepdims=True)


def fit_bandwidth(examples: Examples, distance: Distance) -> float:
    """h is fitted against a few cases, since only a few will be left; but finer borders cap it."""
    examples = examples.tame(distance).at_most()
    sparse, dense = (
        _best_width(examples, distance, *examples.neighbours(distance, few)) for few in (True, False)
    )
    return (_SHARPENING if examples.numbers is None else _SOFTENING) * min(sparse, _MOST_WIDENING * dense)


def _best_width(examples: Examples, distance: Distance, cases: Ints, distances: Floats) -> float:
    some = examples.X[:: 1 + len(examples.X) // 40]
    apart = distance(some, some)
    widths = _WIDTHS * (float(np.median(apart[apart > 0])) if apart.any() else 1.0)
    fits, coarse = np.full(len(widths), -np.inf), np.arange(0, len(widths), _STRIDE)

    def widest_good(places: Ints) -> int:
        _fits_by_width(cases, distances, *_outcomes(examples), widths[places], found := np.zeros(len(places)))
        fits[places] = _measure(examples, found)[0]
        return int(np.flatnonzero(fits >= fits.max() - _AS_GOOD)[-1])

    nearby = widest_good(coarse) + np.r_[1 - _STRIDE : 0, 1:_STRIDE]
    return float(widths[widest_good(nearby[(nearby >= 0) & (nearby < len(widths))])])


def _outcomes(examples: Examples) -> tuple[Floats, bool]:
    return (examples.y * 1.0, False) if examples.numbers is None else (examples.numbers, True)


def _measure(examples: Examples, total: Any) -> tuple[Any, Any]:
    """From the sum of the rows' `_fit`; and its slope by that sum."""
    if examples.numbers is None:
        return total, 1.0
    squares = _LEAST_ERROR**2 * len(examples) - total
    return -len(examples) / 2 * np.log(squares), len(examples) / 2 / squares


@inline
def _offer(theirs: float, own: float, is_numeric: bool) -> float:
    """What a voter brings to a row's mean: its error, or else 1 for a classmate."""
    return theirs - own if is_numeric else 1.0 * (theirs == own)


@inline
def _fit(mean: float, is_numeric: bool) -> float:
    return -mean * mean if is_numeric else math.log(mean + _FLOOR)


@lean
def _fits_by_width(
    cases: Ints, distances: Floats, y: Floats, is_numeric: bool, widths: Floats, fits: Floats
) -> None:
    for t in range(len(cases)):
        nearest = distances[t, 0]
        for w in range(len(widths)):
            own, total = 0.0, 0.0
            for j in range(cases.shape[1]):
                power = (distances[t, j] - nearest) / widths[w] * ((distances[t, j] + nearest) / widths[w])
                if cases[t, j] == NOBODY or not power < 10:
                    break
                weight = math.exp(-power)
                own, total = own + weight * _offer(y[cases[t, j]], y[t], is_numeric), total + weight
            fits[w] += _fit(own / total, is_numeric) if total else 0.0


def improve(
    prior: Floats,
    stiffness: float,
    moved: Callable[[Floats], Floats],
    slope: Callable[[Floats], Floats],
    examples: Examples,
    among_few: bool = False,
) -> Floats:
    """Climb the measure, less `stiffness` times the squared change from `prior`, with h free as well.

    `moved` gives the rows under some parameters, and `slope` takes a gradient by rows back to those.
    """
    placed = replace(examples, X=moved(prior))
    distance = Distance.fit(placed.X[:1])
    cases, distances = placed.neighbours(distance, among_few)
    # From a very wide h, all cases weigh alike and nothing has a slope.
    width = min(
        _best_width(placed, distance, cases, distances), float(placed.X.var(axis=0).sum()) ** 0.5 or 1
    )

    def cost(point: Floats) -> tuple[float, Floats]:
        checkpoint()
        parameters, zoom = point[:-1].reshape(prior.shape), math.exp(min(point[-1], 30)) / width
        rows = np.ascontiguousarray(moved(parameters) * zoom)
        total = _fit_and_slopes(rows, cases, *_outcomes(examples), slopes := np.zeros_like(rows))
        fit, steepness = _measure(examples, total)
        slopes *= steepness
        change = parameters - prior
        gradient = np.append(2 * stiffness * change - zoom * slope(slopes), -(slopes * rows).sum())
        return stiffness * (change**2).sum() - fit, gradient

    found = minimize(cost, np.append(prior, 0), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
    return found.x[:-1].reshape(prior.shape)


@kernel
def _fit_and_slopes(rows: Floats, cases: Ints, y: Floats, is_numeric: bool, slopes: Floats) -> float:
    """The sum of the rows' fits at h = 1, and its gradient by each row."""
    weights, fit = np.empty(cases.shape[1]), 0.0
    for t in range(len(rows)):
        count, least, own, total = 0, np.inf, 0.0, 0.0
        while count < len(weights) and cases[t, count] != NOBODY:
            square, case = 0.0, cases[t, count]
            for c in range(rows.shape[1]):
                square += (rows[t, c] - rows[case, c]) ** 2
            weights[count], least, count = square, min(least, square), count + 1
        for j in range(count):
            weights[j] = math.exp(least - weights[j]) if weights[j] - least < 30 else 0.0
            own, total = own + weights[j] * _offer(y[cases[t, j]], y[t], is_numeric), total + weights[j]
        if total == 0:
            continue
        share = own / total
        fit += _fit(share, is_numeric)
        for j in range(count):
            case = cases[t, j]
            pull = 2 * weights[j] / total * (share - _offer(y[case], y[t], is_numeric))
            pull = -2 * share * pull if is_numeric else pull / (share + _FLOOR)
            if pull != 0:
                for c in range(rows.shape[1]):
                    step = pull * (rows[t, c] - rows[case, c])
                    slopes[t, c] += step
                    slopes[case, c] -= step
    return fit
