"""scikit-learn's `LogisticRegression(max_iter=1000)`, compiled.

scikit-learn stops well short of the optimum, by more than competences differ. So to delete in the same order,
this takes the same steps: L-BFGS with ten pairs, Moré and Thuente's line search, and SciPy's tolerances.
It leaves two kinds of fit to scikit-learn: those with a rare turn of the line search, and those that take so
long, as on unscaled features, that rounding would show in the result.
"""

from collections.abc import Callable

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.jit import inline, kernel, lean

_MOST_ITERATIONS, _PAIRS = 35, 10
_FLAT, _EPSILON = 1e-4, float(np.finfo(float).eps)
_ENOUGH_DESCENT, _ENOUGH_FLATTENING = 1e-3, 0.9

Trial = tuple[float, float, float]
"""A step's length, and the loss and its slope there."""


def fit_logistic(vectors: Floats, y: Ints, classes: int) -> Callable[[Floats], Floats] | None:
    """Returns the function from queries to each class's log odds, or None if it gives up."""
    columns = np.ones((vectors.shape[1] + 1, len(y)))
    columns[:-1] = vectors.T
    weights = np.zeros((classes, len(columns)))
    if not _minimise(columns, y, weights.ravel()):
        return None
    return lambda queries: queries @ weights[:, :-1].T + weights[:, -1]


@lean
def _loss(columns: Floats, y: Ints, weights: Floats, odds: Floats, gradient: Floats) -> float:
    """The mean log loss with the penalty. Of two classes, the first keeps weights of zero."""
    (width, rows), classes, total = columns.shape, len(odds), 0.0
    for r in range(classes):
        for i in range(rows):
            odds[r, i] = 0.0
        for c in range(width):
            for i in range(rows):
                odds[r, i] += weights[r * width + c] * columns[c, i]
    for i in range(rows):
        top, mass = odds[0, i], 0.0
        for r in range(classes):
            top = max(top, odds[r, i])
        total += top - odds[y[i], i]
        for r in range(classes):
            odds[r, i] = np.exp(odds[r, i] - top)
            mass += odds[r, i]
        total += np.log(mass)
        for r in range(classes):
            odds[r, i] = odds[r, i] / mass - (r == y[i])
    for r in range(1 if classes == 2 else 0, classes):
        for c in range(width):
            weight = weights[r * width + c] if c < width - 1 else 0.0
            total += 0.5 * weight * weight
            gradient[r * width + c] = (_dot(odds[r], columns[c]) + weight) / rows
    return total / rows


@lean
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@lean
def _add(a: Floats, factor: float, b: Floats, out: Floats) -> None:
    for i in range(len(a)):
        out[i] = a[i] + factor * b[i]


@kernel
def _minimise(columns: Floats, y: Ints, weights: Floats) -> bool:
    size = len(weights)
    odds, (gradient, way, start, before) = np.empty((size // len(columns), len(y))), np.zeros((4, size))
    moves, turns, shares = np.empty((_PAIRS, size)), np.empty((_PAIRS, size)), np.empty(_PAIRS)
    loss = _loss(columns, y, weights, odds, gradient)
    for known in range(_MOST_ITERATIONS):
        steepest = 0.0
        for i in range(size):
            steepest = max(steepest, abs(gradient[i]))
            way[i], start[i], before[i] = -gradient[i], weights[i], gradient[i]
        if steepest <= _FLAT:
            return True
        _bend(way, moves, turns, known, shares)
        origin, step = (0.0, loss, _dot(gradient, way)), 1.0 if known else 1 / np.sqrt(_dot(way, way))
        best, brackets = origin, 0
        while True:
            _add(start, step, way, weights)
            loss = _loss(columns, y, weights, odds, gradient)
            trial = step, loss, _dot(gradient, way)
            has_descended = loss <= origin[1] + _ENOUGH_DESCENT * step * origin[2]
            if has_descended and abs(trial[2]) <= -_ENOUGH_FLATTENING * origin[2]:
                break
            step, brackets = _next_step(best, trial, has_descended, brackets)
            if not step > 0:
                return False
            best = trial if loss <= best[1] else best
        if origin[1] - loss <= 64 * _EPSILON * max(origin[1], loss, 1.0):
            return True
        _add(weights, -1.0, start, moves[known % _PAIRS])
        _add(gradient, -1.0, before, turns[known % _PAIRS])
    return False


@inline
def _bend(way: Floats, moves: Floats, turns: Floats, known: int, shares: Floats) -> None:
    """Multiply by the inverse Hessian that the last moves, and the gradient's turns along them, suggest."""
    for pair in range(known - 1, max(known - _PAIRS, 0) - 1, -1):
        move, turn = moves[pair % _PAIRS], turns[pair % _PAIRS]
        shares[pair % _PAIRS] = _dot(move, way) / _dot(move, turn)
        _add(way, -shares[pair % _PAIRS], turn, way)
    if known:
        move, turn = moves[(known - 1) % _PAIRS], turns[(known - 1) % _PAIRS]
        scale = _dot(move, turn) / _dot(turn, turn)
        for i in range(len(way)):
            way[i] *= scale
    for pair in range(max(known - _PAIRS, 0), known):
        move, turn = moves[pair % _PAIRS], turns[pair % _PAIRS]
        _add(way, shares[pair % _PAIRS] - _dot(turn, way) / _dot(move, turn), move, way)


@lean
def _next_step(best: Trial, trial: Trial, has_descended: bool, brackets: int) -> tuple[float, int]:
    """The step to try next, or 0 for a rare turn; and how often the minimum has been bracketed."""
    (a, loss_a, slope_a), (b, loss_b, slope_b) = best, trial
    chord = (loss_b - loss_a) / (b - a)
    bend = slope_a + slope_b - 3 * chord
    root = np.sign(b - a) * np.sqrt(max(bend * bend - slope_a * slope_b, 0.0))
    cubic = b - (b - a) * (slope_b + root - bend) / (slope_b - slope_a + 2 * root)
    secant = b + slope_b / (slope_b - slope_a) * (a - b)
    if brackets == 2 or (loss_b <= loss_a and not has_descended):
        return 0.0, brackets
    if loss_b > loss_a:
        quadratic = a + slope_a / (slope_a - chord) / 2 * (b - a)
        return cubic if abs(cubic - a) < abs(quadratic - a) else (cubic + quadratic) / 2, brackets + 1
    if slope_a * slope_b < 0:
        return cubic if abs(cubic - b) > abs(secant - b) else secant, brackets + 1
    if brackets or not abs(slope_b) < abs(slope_a):
        return 0.0, brackets
    least, most = b + 1.1 * (b - a) if a else 0.0, b + 4 * (b - a)
    return min(max(cubic if root and cubic > b else most, secant, least), most), 0
