"""Generated data of many awkward kinds, with as many fresh rows as a test wants."""

from functools import partial

import numpy as np


def _blobs(rng, classes, width, apart, shares=None):
    centres = rng.normal(0, apart, (classes, width))

    def draw(rows):
        y = rng.choice(classes, rows, p=shares)
        return centres[y] + rng.normal(size=(rows, width)), y

    return draw


def _rule(rng, width, rule):
    def draw(rows):
        X = rng.uniform(-1, 1, (rows, width))
        return X, rule(X).astype(int)

    return draw


def _changed(draw, change):
    return lambda rows: change(*draw(rows))


def _chequers(squares, X):
    return np.floor(X * squares).sum(axis=1) % 2


def _spiral(X):
    return np.sin(7 * np.hypot(*X.T) + np.arctan2(*X.T)) > 0


KINDS = {
    "blobs": lambda r: _blobs(r, r.integers(2, 6), r.integers(2, 12), r.uniform(0.5, 3)),
    "many classes": lambda r: _blobs(r, r.integers(12, 40), r.integers(4, 16), r.uniform(1, 3)),
    "a rare class": lambda r: _blobs(r, 2, 4, r.uniform(0.1, 1.5), [1 - (p := r.uniform(0.02, 0.1)), p]),
    "a long tail": lambda r: _blobs(r, 8, 5, r.uniform(0.5, 2), 0.5 ** np.minimum(np.arange(1, 9), 7)),
    "no signal": lambda r: _blobs(r, 3, 5, 0),
    "wide": lambda r: _blobs(r, 3, 150, r.uniform(0.1, 0.4)),
    "one column": lambda r: _rule(r, 1, partial(_chequers, r.integers(1, 6))),
    "chequers": lambda r: _rule(r, 2, partial(_chequers, r.integers(1, 4))),
    "parity in noise": lambda r: _rule(r, r.integers(3, 10), lambda X: X[:, 0] * X[:, 1] > 0),
    "a ring": lambda r: _rule(r, r.integers(2, 6), lambda X: (X**2).mean(axis=1) > 0.3),
    "a spiral": lambda r: _rule(r, 2, _spiral),
    "ties": lambda r: _changed(_blobs(r, 3, r.integers(2, 6), 1.2), lambda X, y: (X.round(), y)),
    "ticks": lambda r: _changed(_blobs(r, 2, r.integers(3, 12), 0.7), lambda X, y: (X > 0, y)),
    "heavy tails": lambda r: _changed(_blobs(r, 3, 5, 1.5), lambda X, y: (np.exp(1.5 * X), y)),
    "noise columns": lambda r: _changed(
        _blobs(r, 3, 3, 2), lambda X, y: (np.c_[X, r.normal(size=(len(y), 40))], y)
    ),
    "islands": lambda r: _changed(_blobs(r, 16, 2, 8), lambda X, y: (X, y % 2)),
}


def awkward_data(seed, fresh=2000):
    """Its kind, training rows and fresh rows. The training rows may be mislabelled, copied or sorted."""
    rng, kind = np.random.default_rng(seed), list(KINDS)[seed % len(KINDS)]
    draw = KINDS[kind](rng)
    X, y = draw(int(rng.choice([60, 120, 250, 500, 1000])))
    if rng.random() < 0.25:
        y = np.where(rng.random(len(y)) < 0.1, rng.permutation(y), y)
    if rng.random() < 0.2:
        rows = np.repeat(np.arange(len(y)), rng.integers(1, 5, len(y)))
        X, y = X[rows], y[rows]
    if rng.random() < 0.3:
        X, y = X[y.argsort(kind="stable")], np.sort(y)
    return kind, (X, y), draw(fresh)
