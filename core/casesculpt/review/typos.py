"""The chance that each number is mistyped.

Trees that never saw a row say what to expect of it, and how surely. A value is either one of those, or a slip
of one: a decimal point, a sign, two digits swapped, or anything at all. EM fits how common slips are.
"""

import numpy as np
import pandas as pd

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.data.quantities import Quantities
from casesculpt.work import checkpoint, in_slices, one_blas_thread, part_of

_SLIPS = np.array([10, 0.1, 100, 0.01, 1000, 0.001, -1])  # What undoes each.
_THEIR_SHARES, _SWAPS, _ANYTHING = np.array([0.12, 0.12, 0.04, 0.04, 0.02, 0.02, 0.04]), 0.15, 0.45
_USUAL_RATE, _ROWS_FOR_THE_RATE, _HIGHEST_RATE = 0.005, 200, 0.1
_FREEDOM, _MEDIAN_MISS = 3, 0.765  # Student's t: real errors have long tails too.
_LEAST_SCALE = 0.02  # spreads
_TREES, _LEAF, _MOST_TRIES, _MOST_KNOWN, _FEW_ROWS = (4, 10), 2, 12, 4000, 3000
_MOST_FOR_A_LINE, _RIDGE = 512, 3.0


def typos_among(columns: Array, y: Floats, kin: Ints | None, seed: int) -> tuple[Floats, Floats]:
    """For each row, that chance, and the value that was likeliest meant. `columns` is (features, rows)."""
    target, rows = Quantities(y), np.ascontiguousarray(columns.T)
    extent, chance, meant = target.extent, 1.0 * target.is_far_out, y
    tamed = Quantities(y.clip(extent.low_fence, extent.high_fence), extent).standard
    for turn in range(2):  # The second time, the suspects no longer teach.
        with part_of("Looking for mistyped values", turn, 2), one_blas_thread():
            # Values that are far out teach at first, since a rare kind of case may really have them.
            outcomes, trusted = (target.standard, chance < 0.5) if turn else (tamed, chance >= 0)
            expected, doubt = _out_of_fold(rows, outcomes, kin, trusted, seed ^ turn, _TREES[turn])
            scale = _scale_of(np.abs(outcomes - expected), expected, doubt, trusted)
            expected = extent.centre + extent.spread * expected
            chance, meant = _weighed(target, tamed if not turn else None, expected, extent.spread * scale)
    return chance, meant


def swapped(y: Floats) -> Floats:
    """With the first two digits in each other's place; NaN where nobody would have typed that."""
    with np.errstate(all="ignore"):
        unit = 10.0 ** (np.floor(np.log10(np.abs(y))) - 1)
        first, second = np.divmod(np.floor(np.abs(y) / unit + 1e-9), 10)
        return np.where(
            (second > 0) & (second != first), y + np.sign(y) * 9 * (second - first) * unit, np.nan
        )


def slip_between(given: float, meant: float) -> str:
    """In words, if one would turn the value that was meant into the one that is given."""
    if given and np.isclose(meant, given * _SLIPS, rtol=1e-9, atol=0).any():
        return "Its sign may be wrong" if meant == -given else "A decimal point or a zero may have slipped"
    is_swap = np.isclose(meant, swapped(np.array(given)), rtol=1e-9, atol=0)
    return "Its first two digits may be swapped" if is_swap else ""


def _out_of_fold(
    rows: Array, y: Floats, kin: Ints | None, trusted: Mask, seed: int, trees: int
) -> tuple[Floats, Floats]:
    """The trees' median for each row, and how far they differ."""
    from sklearn.tree import ExtraTreeRegressor

    families, folds = np.arange(len(y)) if kin is None else pd.factorize(kin)[0], 2 + 2 * (len(y) < _FEW_ROWS)
    fold_of = np.random.RandomState(seed).permutation(families.max() + 1)[families] % folds
    answers = np.zeros((trees, len(y)), np.float32)

    def judge(some: slice) -> None:
        for fold in range(folds)[some]:
            random, asked = np.random.RandomState([seed, fold]), np.flatnonzero(fold_of == fold)
            known = random.permutation(np.flatnonzero(trusted & (fold_of != fold)))[:_MOST_KNOWN]
            if not (len(known) and len(asked)):
                continue
            taught, new = _with_a_line(rows[known], y[known], rows[asked])
            # Every other tree leaves half of the work to the line, which is smoother than it.
            for place in range(trees):
                checkpoint()
                tries, share = min(taught.shape[1], _MOST_TRIES), place % 2 / 2
                tree = ExtraTreeRegressor(min_samples_leaf=_LEAF, max_features=tries, random_state=random)
                tree.fit(taught, y[known] - share * taught[:, -1], check_input=False)
                answers[place, asked] = tree.predict(new, check_input=False) + share * new[:, -1]

    in_slices(judge, folds, 500 * len(y))
    return answers.mean(axis=0, dtype=float), answers.std(axis=0, dtype=float)


def _with_a_line(known: Array, y: Floats, asked: Array) -> list[Array]:
    """Both with one more column: a ridge regression's answer, which trees could only climb in steps."""
    widest = np.argsort(-known.var(axis=0), kind="stable")[:_MOST_FOR_A_LINE]
    centred = (known[:, widest] - (centre := known[:, widest].mean(axis=0))).astype(float)
    ridge = _RIDGE * (centred.var(axis=0).mean() or 1) * np.eye(len(widest))
    slopes = np.linalg.solve(centred.T @ centred + ridge, centred.T @ (y - y.mean()))
    lines = ((each[:, widest] - centre) @ slopes + y.mean() for each in (known, asked))
    return [
        np.column_stack([each, line.clip(y.min(), y.max())]).astype(np.float32)
        for each, line in zip((known, asked), lines, strict=True)
    ]


def _scale_of(misses: Floats, expected: Floats, doubt: Floats, trusted: Mask) -> Floats:
    """How far each value may be off: more where the trees differ, and as a rule where values are large."""
    floor = max(_LEAST_SCALE, 0.3 * float(np.median(misses)))
    signs = np.column_stack([np.ones(len(misses)), np.log(doubt + floor), np.tanh(expected / 2)])
    logs, rows = np.log(misses + floor), trusted if trusted.any() else ~trusted
    scale = np.exp(signs @ np.linalg.lstsq(signs[rows], logs[rows])[0])
    return np.maximum(scale * np.median(misses / scale) / _MEDIAN_MISS, _LEAST_SCALE)


def _density(values: Floats, centre: Floats | float, scale: Floats | float, freedom: int) -> Floats:
    """Student's, for 1 or 3 degrees of freedom; 0 for NaN."""
    squares = np.minimum(np.abs(values - centre) / scale, 1e60) ** 2 / freedom
    peak = 1 / np.pi if freedom == 1 else 2 / np.pi / np.sqrt(3)
    return np.nan_to_num(peak * (1 + squares) ** (-(freedom + 1) / 2) / scale)


def _weighed(
    target: Quantities, tamed: Floats | None, expected: Floats, scale: Floats
) -> tuple[Floats, Floats]:
    y, extent = target.y, target.extent
    if tamed is not None:
        y = extent.centre + extent.spread * tamed
    undone = np.vstack([np.where(y == 0, np.nan, y) * _SLIPS[:, None], swapped(y)])
    if extent.decimals is not None:  # Nobody meant more decimals than any value has.
        undone[~np.isclose(undone, undone.round(extent.decimals), rtol=1e-9, atol=0)] = np.nan
    shares = np.append(_THEIR_SHARES * np.abs(_SLIPS), _SWAPS)[:, None]
    slips = shares * _density(undone, expected, scale, _FREEDOM)
    anything = _ANYTHING * _density(y, extent.centre, extent.spread, 1)
    rate, right = _USUAL_RATE, _density(y, expected, scale, _FREEDOM)
    for _ in range(8):
        # Many surprises that no slip explains mean a missing feature, so their rate is not fitted.
        slipped = rate * slips.sum(axis=0)
        chance = slipped / (total := slipped + _USUAL_RATE * anything + (1 - rate) * right + 1e-300)
        rate = min(
            (chance.sum() + _ROWS_FOR_THE_RATE * _USUAL_RATE) / (len(y) + _ROWS_FOR_THE_RATE), _HIGHEST_RATE
        )
    chance = chance + _USUAL_RATE * anything / total
    best = undone[slips.argmax(axis=0), np.arange(len(y))]
    is_slip = (slips.max(axis=0) > anything) & (np.abs(best - expected) < 2.5 * scale)
    meant = target.rounded(expected)
    meant[is_slip] = [float(f"{each:.12g}") for each in best[is_slip]]  # 0.1 × 24980 is not quite 2498.
    return chance, meant
