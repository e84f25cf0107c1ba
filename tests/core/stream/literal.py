"""The stream methods, written straight from their definitions. Each yields its state after every case.

They work on matrices of distances, in exact fractions, so that ties are ties.
"""

from fractions import Fraction

import numpy as np

from casesculpt.stream.labelled import LabelledDistance


def exact(matrix):
    return [[Fraction(float(cell)) for cell in row] for row in matrix]


def utility_function(X, W, distance):
    classless = np.c_[W[:, :-1], np.full(len(W), np.nan)] if isinstance(distance, LabelledDistance) else W
    to_W, within = exact(distance(X, W)), exact(distance(classless, W))
    phantom = min(within, key=sum)

    def f(cases):
        if not sum(phantom):
            return Fraction(0)
        return 1 - sum(map(min, zip(phantom, *(to_W[case] for case in cases), strict=True))) / sum(phantom)

    return f


def sieve(X, W, distance, k, epsilon, plus_plus=False, cycle=False):
    """Yields ({guess: members}, the case base)."""
    f, apart = utility_function(X, W, distance), distance(X, X)
    guesses = [(1 + epsilon) ** i for i in range(-200, 100)]
    sieves, largest, best, base = {}, 0, 0, []
    for case in range(len(X)):
        if not (cycle and any(apart[case, member] == 0 for member in base)):
            largest = max(largest, f([case]))
            low, high = largest, 2 * k * largest
            if plus_plus:
                low, high = max(best, largest) / (2 * k * (1 + epsilon)), largest
            sieves = {v: sieves.get(v, []) for v in guesses if float(low) <= v <= float(high)}
            for v, members in sieves.items():
                if len(members) < k:
                    gain = f([*members, case]) - f(members)
                    threshold = v if plus_plus else (Fraction(v) / 2 - f(members)) / (k - len(members))
                    if gain > 0 and gain >= threshold:
                        sieves[v] = [*members, case]
            base = max(sieves.values(), key=f) if sieves else [0]
            best = max(best, f(base))
        yield dict(sieves), base


def swap(X, W, distance, k, window=None):
    apart, members = distance(X, X), []
    for case in range(len(X)):
        away = distance(X, X[max(case + 1 - window, 0) : case + 1] if window else W)

        def loss(cases, away=away):
            return round(away[cases].min(axis=0).sum(), 9)

        if len(members) < k:
            if all(apart[case, member] > 0 for member in members):
                members = [*members, case]
        else:
            swapped = min(([m for m in members if m != gone] + [case] for gone in members), key=loss)
            members = swapped if loss(swapped) < loss(members) else members
        yield members


def greedy(X, W, distance, k):
    f, members = utility_function(X, W, distance), []
    while len(members) < k:
        best = max(range(len(X)), key=lambda case: f([*members, case]))
        if f([*members, best]) == f(members):
            break
        members.append(best)
    return sorted(members) or [0]


def footprint(name, X, y, distance, k, radius, cycle=False):
    solves = (distance(X, X) <= radius) & np.equal.outer(y, y)
    members, lower = [], max(k // 2, 1)
    for case in range(len(X)):
        if not (cycle and members and distance(X[[case]], X[members]).min() == 0):
            members = [*members, case]
        if len(members) >= max(k, 2):
            members = (_delete if name == "footprint-deletion" else _condense)(name, members, solves, lower)
        yield members


def _sets(members, solves):
    coverage = {a: {b for b in members if solves[a, b]} for a in members}
    return coverage, {b: {a for a in members if solves[a, b]} for b in members}


def _condense(name, members, solves, lower):
    coverage, reach = _sets(members, solves)
    rank = {
        "cnn-fp": lambda c: 0,
        "rc-fp": lambda c: -sum(Fraction(1, len(reach[other])) for other in coverage[c]),
        "cov-fp": lambda c: -len(coverage[c]),
        "rfc-fp": lambda c: len(reach[c]),
    }[name]
    order, kept = sorted(members, key=rank), []
    for case in order:
        if not reach[case] & set(kept):
            kept.append(case)
    return sorted([*kept, *(case for case in order if case not in kept)][:lower])


def _delete(name, members, solves, lower):
    while len(members) > lower:
        coverage, reach = _sets(members, solves)

        def order(case, coverage=coverage, reach=reach):
            others = reach[case] - {case}
            auxiliary = any(coverage[case] < coverage[other] for other in others)
            support = any(coverage[case] == coverage[other] for other in others)
            return 0 if auxiliary else 1 if support else 2 if others else 3, -len(others), -case

        doomed = min(members, key=order)
        members = [case for case in members if case != doomed]
    return members
