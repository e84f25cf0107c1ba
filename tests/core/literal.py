"""The definitions, written as slowly and literally as they are stated."""

import itertools

import numpy as np
from scipy.spatial.distance import cdist

TIE = 1e-9


def knn(k):
    def energies(X, y, t, classes):
        nearest = np.argsort(cdist([t], X)[0], kind="stable")[:k]
        votes = np.array([(y[nearest] == r).sum() for r in range(classes)])
        return 1 - votes / max(len(X), 1), -votes / max(len(nearest), 1)

    return energies


def weighted_vote(k, bandwidth):
    def energies(X, y, t, classes):
        distances = cdist([t], X)[0]
        nearest = np.argsort(distances, kind="stable")[:k]
        powers = (distances[nearest] / bandwidth) ** 2
        weights = np.exp(powers.min(initial=np.inf) - powers)  # A common factor, lest all underflow.
        shares = np.bincount(y[nearest], weights, classes) / (weights.sum() or 1)
        return 1 - shares, 1 - shares

    return energies


def coat_gamma(X, y):
    d, same = cdist(X, X), y[:, None] == y
    return ((d[:, :, None] <= d[:, None, :]) & ~same[:, :, None] & same[:, None, :]).sum()


def ctcoat_gamma(X, y):
    s, same = np.exp(-cdist(X, X)), (y[:, None] == y) * 1.0
    return (1 - (s[:, :, None] - s[:, None, :]) * (same[:, :, None] - same[:, None, :])).sum() / 2


def added_complexity(gamma):
    def energies(X, y, t, classes):
        raw = np.array([gamma(np.vstack([X, t]), np.append(y, r)) - gamma(X, y) for r in range(classes)])
        return raw, raw / max(len(X), 1) ** 2

    return energies


def proportions(X, y, t, classes):
    votes = np.zeros(classes)
    a, b, c = np.array(list(itertools.product(range(len(X)), repeat=3)), int).reshape(-1, 3).T
    weight = np.exp(-np.linalg.norm(t - (X[c] - X[a] + X[b]), axis=1))
    np.add.at(votes, np.where(y[a] == y[b], y[c], y[b]), weight * ((y[a] == y[b]) | (y[a] == y[c])))
    return 1 - votes / max(len(X), 1) ** 3, -votes / (votes.sum() or 1)


def refitted(fit):
    """`fit(X, y)` returns a function from rows to the probabilities of the classes in y."""
    fits = {}

    def energies(X, y, t, classes):
        probability, present = np.zeros(classes), np.unique(y)
        if len(present) > 1:
            key = (X.tobytes(), y.tobytes())
            if key not in fits:
                fits[key] = fit(X, y)
            probability[present] = fits[key](t[None])[0]
        else:
            probability[present] = 1
        return 1 - probability, 1 - probability

    return energies


class LiteralRun:
    """`energies(X, y, t, classes)` gives the raw energies, and those on the scale that ignores n."""

    def __init__(self, energies, recipe, X, y, X_ref, y_ref, own, given=(), doubted=()):
        self.energies, self.recipe, self.X, self.y = energies, recipe, X, y
        self.X_ref, self.y_ref, self.own = X_ref, y_ref, own
        self.classes = max(y.max(), y_ref.max()) + 1
        common = recipe.common_share * len(y_ref) / len(set(y_ref)) if recipe.common_share else np.inf
        weights = np.array([1 / min((y_ref == r).sum(), common) ** recipe.class_weight_power for r in y_ref])
        self.doubted = list(doubted)
        weights[self.doubted] = 0
        self.weights = weights / weights.sum()
        self.lot = (
            np.random.RandomState([0, 1]).permutation(len(y)) if recipe.ignores_order else np.arange(len(y))
        )
        self._in_turn = [*y[self.lot.argsort()], *given]

    def in_order(self, members):
        """Of equally near cases, the first in this order is the nearer."""
        return sorted(members, key=self.lot.__getitem__)

    def predictions(self, members):
        def standing(r):
            seen = self._in_turn
            return (-seen.count(r), [*seen, r].index(r)) if self.recipe.ignores_order else r

        return np.array(
            [min(np.flatnonzero(e <= e.min() + 1e-12), key=standing) for e in self.table(members)]
        )

    def table(self, members):
        members = self.in_order(members)
        used = [[case for case in members if case != own] for own in self.own]
        pairs = zip(used, self.X_ref, strict=True)
        return np.array(
            [self.energies(self.X[u], self.y[u], t, self.classes)[self.recipe.scaled] for u, t in pairs]
        )

    def gaps(self, members):
        return np.array(
            [e[r] - np.delete(e, r).min() for e, r in zip(self.table(members), self.y_ref, strict=True)]
        )

    def losses(self, gaps):
        margin, ceiling = self.recipe.margin, self.recipe.ceiling
        x, width = margin + gaps, self.recipe.softness * margin
        loss = np.where(np.abs(x) < width, (x + width) ** 2 / (4 * width or 1), np.maximum(0, x))
        return loss if ceiling is None else np.minimum(loss, ceiling * margin)

    def influence(self, members, case):
        return self.losses(self.gaps([u for u in members if u != case])) - self.losses(self.gaps(members))

    def appraise(self, members):
        before = self.gaps(members)
        after = {case: self.gaps([u for u in members if u != case]) for case in members}
        competence = {c: self.weights @ (self.losses(gap) - self.losses(before)) for c, gap in after.items()}
        return competence, {c: self.weights @ (gap - before) for c, gap in after.items()}

    def next_case(self, members, competence, gap_change, pinned=()):
        candidates = [case for case in members if case not in pinned]
        if self.recipe.keeps_classes:
            candidates = [c for c in candidates if (self.y[members] == self.y[c]).sum() > 1] or candidates
        for case in self.doubted:
            if case in candidates:
                return case
        for measure in [competence, gap_change] if self.recipe.breaks_ties_by_gap else [competence]:
            lowest = min(measure[case] for case in candidates)
            candidates = [case for case in candidates if measure[case] <= lowest + TIE]
        return self.in_order(candidates)[0]

    def accuracy(self, members):
        right = self.predictions(members) == self.y_ref
        weights = [1 / (self.y_ref == r).sum() ** self.recipe.accuracy_weight_power for r in self.y_ref]
        return np.average(right, weights=weights)


def awkward_table(seed, rows, classes=3, width=2):
    """Small integers for even seeds, so that ties and duplicates abound; a rare last class."""
    rng = np.random.default_rng(seed)
    y = np.minimum(rng.geometric(0.45, rows) - 1, classes - 1)
    y[:2] = 0, 1
    y = np.unique(y, return_inverse=True)[1]
    X = (
        rng.integers(0, 3, (rows, width)) + y[:, None]
        if seed % 2 == 0
        else rng.normal(y[:, None], 1, (rows, width))
    )
    X[-1] = X[0]
    return X.astype(float), y
