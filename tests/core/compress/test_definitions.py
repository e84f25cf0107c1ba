"""Every fast path against the literal definitions."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import SVC

from casesculpt import (
    KNN,
    SVM,
    AnalogicalProportions,
    CoAT,
    CtCoAT,
    EnergyCompress,
    EnergyCompressRegressor,
    Probabilistic,
    ShrinkingKNN,
    WeightedVote,
    WeightedVoteRegressor,
)
from casesculpt.compress import examining, strides
from casesculpt.compress.editing import edited
from casesculpt.compress.edits import Edit
from casesculpt.compress.examining import Examiner
from casesculpt.compress.loop import grow
from casesculpt.compress.partition import cast
from casesculpt.compress.problem import Problem
from casesculpt.compress.recipes import RECOMMENDED
from casesculpt.compress.trace import Trace
from casesculpt.data.target import Classes
from casesculpt.predictors import coat, coat_ranks, dense, panels
from tests.core import literal

PREDICTORS = {
    "1-nn": (KNN(1), literal.knn(1)),
    "3-nn": (KNN(3), literal.knn(3)),
    "7-nn": (KNN(), literal.knn(7)),
    "vote": (WeightedVote(16, "euclidean", "given", 1.3), literal.weighted_vote(16, 1.3)),
    "vote of 4": (WeightedVote(4, "euclidean", "given", 2.0), literal.weighted_vote(4, 2.0)),
    "vote of 1": (WeightedVote(1, "euclidean", "given", 1.0), literal.weighted_vote(1, 1.0)),
    "narrow vote": (WeightedVote(3, "euclidean", "given", 0.02), literal.weighted_vote(3, 0.02)),
    "coat": (CoAT(), literal.added_complexity(literal.coat_gamma)),
    "ctcoat": (CtCoAT(), literal.added_complexity(literal.ctcoat_gamma)),
    "ap": (AnalogicalProportions(), literal.proportions),
    "refitted": (
        Probabilistic(MultinomialNB(), n_jobs=1),
        literal.refitted(lambda X, y: MultinomialNB().fit(X, y).predict_proba),
    ),
}


def is_lone(row, X, y, ranks):
    def nearest_other(row):
        others = (case for case in range(len(X)) if case != row)
        return min((np.linalg.norm(X[row] - X[case]), ranks[case], y[case]) for case in others)

    usual, (apart, _, its_class) = (
        np.median([nearest_other(each)[0] for each in range(len(X))]),
        nearest_other(row),
    )
    return 0 < 2 * usual < apart and its_class != y[row]


def twin_of(model, energies, X, y, training):
    problem = model.trace_.problem
    rows = model.trace_.reference_rows
    leaves_out = model.recipe == "recommended" and not problem.predictor.refits
    own = np.where((rows < training) & leaves_out, rows, -1)
    cases, given = (X[:training], y[:training]), y[rows[rows >= training]]
    if leaves_out and problem.predictor.local:
        with_own = literal.LiteralRun(energies, problem.recipe, *cases, *cases, [-1] * training, given)
        predicted = with_own.predictions(range(training))
        for row in range(training):
            classmates = (y[:training] == y[row]).sum()
            if isinstance(problem.predictor, KNN):
                needs_own = classmates <= problem.predictor.k_for(training) // 2 + 1
            else:
                needs_own = is_lone(row, *cases, problem.cases.ranks)
            if needs_own and classmates > 1 and predicted[row] == y[row]:
                own[rows == row] = -1
    return literal.LiteralRun(energies, problem.recipe, *cases, X[rows], y[rows], own, given, problem.doubted)


def assert_run_is_literal(model, twin, exact_ties=True):
    trace = model.trace_
    members = list(np.flatnonzero(trace.alive(0)))
    for step, deleted in enumerate(trace.order):
        competence, gap_change = twin.appraise(members)
        np.testing.assert_allclose(
            Examiner(trace).competence(step)[members], list(competence.values()), atol=1e-9
        )
        assert np.isnan(np.delete(Examiner(trace).competence(step), members)).all()
        assert deleted == twin.next_case(members, competence, gap_change), f"step {step}"
        assert trace.loss[step] == pytest.approx(twin.weights @ twin.losses(twin.gaps(members)), abs=1e-9)
        if exact_ties:
            assert trace.accuracy[step] == pytest.approx(twin.accuracy(members))
            assert trace.plain_accuracy[step] == pytest.approx(
                (twin.predictions(members) == twin.y_ref).mean()
            )
        case = members[step % len(members)]
        np.testing.assert_allclose(
            Examiner(trace).consequences(step, case).influence, twin.influence(members, case), atol=1e-9
        )
        members.remove(deleted)
    assert members == []


class RunWithoutKin(literal.LiteralRun):
    def __init__(self, k, recipe, X, y, kin):
        super().__init__(literal.knn(k), recipe, X, y, X, y, [-1] * len(y))
        self.k, self.kin = k, kin
        others = [((y == y[row]) & (kin != kin[row])).sum() for row in range(len(y))]
        keeps_votes = (np.array(others) <= k // 2) & (np.bincount(y)[y] > 1)
        self.own = np.where(keeps_votes & (self.predictions(range(len(y))) == y), -1, np.arange(len(y)))

    def table(self, members):
        table = np.zeros((len(self.y), self.classes))
        for row, own in enumerate(self.own):
            used = [case for case in self.in_order(members) if own < 0 or self.kin[case] != self.kin[own]]
            nearest = np.array(used, int)[
                np.linalg.norm(self.X[used] - self.X[row], axis=1).argsort(kind="stable")
            ]
            voters = np.clip(len(members) - (own in members), 1, self.k)
            table[row] = -np.bincount(self.y[nearest[: self.k]], minlength=self.classes) / voters
        return table


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("k", [1, 3, 7])
def test_a_run_without_kin_is_literal(k, seed):
    X, y = literal.awkward_table(seed, 20)
    kin, predictor = np.random.default_rng(seed).integers(0, 2 + seed, 20), KNN(k)
    casting = cast(predictor, RECOMMENDED, Classes.of(y), 20, 0, kin)
    trace = grow(Trace(Problem.pose(predictor, RECOMMENDED, X, Classes.of(y), casting, 0)))
    assert_run_is_literal(SimpleNamespace(trace_=trace), RunWithoutKin(k, RECOMMENDED, X, y, kin))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("recipe", ["paper", "recommended"])
@pytest.mark.parametrize("name", PREDICTORS)
def test_whole_run_is_literal(name, recipe, seed):
    predictor, energies = PREDICTORS[name]
    X, y = literal.awkward_table(seed, 15, classes=4)
    X, training = np.abs(X), 15 if seed < 2 else 11
    given = (X[training:], y[training:]) if seed >= 2 else ()
    model = EnergyCompress(predictor, recipe).fit(X[:training], y[:training], *given)
    # Sums of exponentials that tie on paper may round either way.
    exact_ties = seed % 2 == 1 or name not in ("ctcoat", "ap", "refitted")
    assert_run_is_literal(model, twin_of(model, energies, X, y, training), exact_ties)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("recipe", "margin"), [("paper", 0.1), ("paper", 0.0), ("recommended", None)])
def test_knn_is_literal_when_its_lists_run_dry(recipe, margin, seed):
    X, y = literal.awkward_table(seed, 58)
    given = (X[46:], y[46:]) if recipe == "paper" else ()
    model = EnergyCompress(KNN(2), recipe, margin=margin).fit(X[:46], y[:46], *given)
    assert_run_is_literal(model, twin_of(model, literal.knn(2), X, y, 46))


@pytest.mark.parametrize("recipe", ["paper", "recommended"])
@pytest.mark.parametrize(
    ("predictor", "rows"), [(KNN(), 1500), (WeightedVote(), 1500), (CoAT(), 640), (CtCoAT(), 640)]
)
@pytest.mark.parametrize("seed", range(2))
def test_large_runs_agree_with_fresh_fits(predictor, rows, recipe, seed, monkeypatch):
    """Threads, tiles and the bounds that skip work come into play only at this size."""
    monkeypatch.setattr(dense, "_PAIRS_A_PART", 90_000)
    X, y = literal.awkward_table(seed, rows, classes=5, width=3)
    trace = EnergyCompress(predictor, recipe).fit(X, y).trace_
    problem = trace.problem
    twin = literal.LiteralRun(None, problem.recipe, X, y, X, y, (), doubted=problem.doubted)
    for step in (rows - 30, 0, rows // 2, rows - 8):
        alive, competence = trace.alive(step), Examiner(trace).competence(step)
        fresh = problem.appraiser(problem.predictor.state(X, problem.own_rows(np.arange(rows)), alive))
        np.testing.assert_allclose(competence, fresh.competence(alive), atol=1e-8)
        assert trace.loss[step] == pytest.approx(fresh.loss)
        assert trace.order[step] == twin.next_case(
            list(np.flatnonzero(alive)), fresh.competence(alive), fresh.gap_change
        )
        for case in np.flatnonzero(alive)[:: alive.sum() // 7]:
            assert trace.influence(step, case) @ trace.weights() == pytest.approx(competence[case], abs=1e-8)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", PREDICTORS)
def test_energies_are_literal(name, seed):
    predictor, energies = PREDICTORS[name]
    X, y = literal.awkward_table(seed, 14)
    X, queries, classes = np.abs(X), np.abs(literal.awkward_table(seed + 2, 6)[0]), y.max() + 1
    expected = [energies(X, y, t, classes)[0] for t in [*queries, X[0]]]
    np.testing.assert_allclose(predictor.fit(X, y).energies([*queries, X[0]]), expected, atol=1e-9)


def test_proportions_survive_votes_of_very_different_sizes():
    X, y = literal.awkward_table(1, 9)
    model = EnergyCompress(AnalogicalProportions()).fit(X * 40, y)
    assert_run_is_literal(model, twin_of(model, literal.proportions, X * 40, y, 9), exact_ties=False)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("recipe", ["paper", "recommended"])
def test_svm_shortcuts_equal_refitting(kernel, recipe):
    X, y = literal.awkward_table(3, 21)
    X += 2 * y[:, None]
    model = EnergyCompress(SVM(kernel, n_jobs=1), recipe).fit(X, y)
    fixed = model.predictor_

    def fit(rows, labels):
        present = np.unique(labels)
        machines = {
            (a, b): SVC(kernel=kernel, gamma=fixed.gamma_, tol=1e-9).fit(rows[both], labels[both])
            for a in present
            for b in present[present > a]
            for both in [np.isin(labels, (a, b))]
        }

        def probabilities(t):
            beats = {}
            for (a, b), machine in machines.items():
                logit = np.clip(fixed.slopes_[a, b] * machine.decision_function(t)[0], -100, 100)
                beats[a, b], beats[b, a] = 1 / (1 + np.exp(logit)), 1 / (1 + np.exp(-logit))
            p = np.array(
                [1 / (sum(1 / beats[a, b] for b in present if b != a) - len(present) + 2) for a in present]
            )
            return [p / p.sum()]

        return probabilities

    twin, trace = twin_of(model, literal.refitted(fit), X, y, len(X)), model.trace_
    for step in range(0, trace.steps, 4):
        members = list(np.flatnonzero(trace.alive(step)))
        expected = list(twin.appraise(members)[0].values())
        np.testing.assert_allclose(Examiner(trace).competence(step)[members], expected, atol=1e-3)


def test_coat_matches_the_authors_values(shared):
    for case in json.loads((shared / "coat-golden.json").read_text()):
        assert CoAT().fit(case["X"], case["y"]).energies(case["X_ref"]).tolist() == case["energies"]
        model = EnergyCompress(CoAT(), "paper").fit(case["X"], case["y"], case["X_ref"], case["y_ref"])
        np.testing.assert_allclose(model.trace_.competence(0), case["competence"], atol=1e-8)


@pytest.mark.parametrize(
    ("predictor", "before", "after", "kept"),
    [(CoAT(), 0.95, 0.99, 12), (CtCoAT(), 0.97, 1.0, 18), (KNN(3), 0.96, 0.99, 14)],
)
def test_figure_one(predictor, before, after, kept):
    X, y = load_iris(return_X_y=True)
    model = EnergyCompress(predictor, "paper").fit(X, y)
    assert round(model.trace_.accuracy[0], 2) == before
    assert (round(model.score(X, y), 2), len(model.sample_indices_)) == (after, kept)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("bandwidth", [0.05, 1.0])
def test_the_vote_is_literal_when_its_lists_run_dry(bandwidth, seed):
    """With gap changes too, and with kin left out."""
    X, y = literal.awkward_table(seed, 44, classes=4)
    vote, recipe = (
        WeightedVote(3, "euclidean", "given", bandwidth),
        replace(RECOMMENDED, guards_accuracy=False),
    )
    kin = np.random.default_rng(seed).integers(0, 25, 44) if seed > 1 else np.arange(44)
    trace = grow(
        Trace(Problem.pose(vote, recipe, X, Classes.of(y), cast(vote, recipe, Classes.of(y), 44, 0, kin), 0))
    )

    class Twin(literal.LiteralRun):
        def table(self, members):
            used = [[case for case in self.in_order(members) if kin[case] != kin[row]] for row in range(44)]
            return np.array(
                [self.energies(X[u], y[u], t, self.classes)[1] for u, t in zip(used, X, strict=True)]
            )

    twin = Twin(literal.weighted_vote(3, bandwidth), recipe, X, y, X, y, ())
    assert_run_is_literal(SimpleNamespace(trace_=trace), twin, exact_ties=seed % 2 == 1)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "model",
    [
        EnergyCompress(KNN(3), stop="best"),
        EnergyCompress(KNN(2), "paper"),
        EnergyCompress(WeightedVote(4, "euclidean", "given", 1.3), stop="best"),
        EnergyCompressRegressor(WeightedVoteRegressor(3, "euclidean", "given", 1.3), stop="best"),
    ],
)
def test_merging_identical_rows_changes_nothing(model, seed, monkeypatch):
    """Rows alike by chance or true copies, with some that stand alone and some only for reference."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(8, 9))[rng.integers(0, 8, 330)] if seed % 2 else rng.integers(0, 2, (330, 3)) * 1.0
    X[: 10 * (seed // 2)] += rng.normal(size=X.shape)[: 10 * (seed // 2)]
    y = (X[:, 0] + rng.normal(size=330)).round().clip(0, 2)
    data, merged = (X[:300], y[:300], X[300:], y[300:]) if seed > 3 else (X, y), []
    monkeypatch.setattr(strides, "merged", lambda *given: merged.append(panels.merged(*given)) or merged[-1])
    monkeypatch.setattr(panels, "ROWS_A_SEAT", 1)
    fast = model.fit(*data, pinned=[5, 50]).trace_
    assert merged[0] is not None
    monkeypatch.setattr(panels, "ROWS_A_SEAT", 1000)
    slow = model.fit(*data, pinned=[5, 50]).trace_
    assert fast.order.tolist() == slow.order.tolist()
    np.testing.assert_allclose(fast.measures, slow.measures, rtol=1e-12, atol=1e-10)


@pytest.mark.parametrize("recipe", ["paper", "recommended"])
def test_coat_is_literal_in_the_form_for_many_cases(recipe, monkeypatch):
    for module, name in (
        (coat, "_MOST_IN_16_BITS"),
        (coat_ranks, "_MOST_SIGNED"),
        (coat_ranks, "_MOST_KEPT"),
    ):
        monkeypatch.setattr(module, name, 12)
    monkeypatch.setattr(coat, "_PAIRS_A_BLOCK", 60)
    X, y = literal.awkward_table(0, 18, classes=4)
    model = EnergyCompress(CoAT(), recipe).fit(X[:14], y[:14], X[14:], y[14:])
    assert_run_is_literal(model, twin_of(model, PREDICTORS["coat"][1], X, y, 14))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "model",
    [
        EnergyCompress(stop="best"),
        EnergyCompress(recipe="paper"),
        EnergyCompress(ShrinkingKNN(), stop="best"),
        EnergyCompress(WeightedVote(similarity="given"), stop="best"),
        EnergyCompressRegressor(stop="best"),
    ],
)
def test_playing_forward_shows_what_a_jump_does(model, seed, monkeypatch):
    monkeypatch.setattr(examining, "_WORTH_A_RERUN", 0)
    monkeypatch.setattr(examining, "_A_SHORT_WAY", 1)
    X, y = literal.awkward_table(seed, 200, classes=4)
    trace = model.fit(X.round() if seed else X, y).trace_
    trace = grow(edited(trace, Edit("restore", trace.order[:3], 50)))
    playing = Examiner(trace)
    for step in [*range(0, 170, 7), 30, 31, *range(170, 200)]:
        np.testing.assert_allclose(playing.competence(step), Examiner(trace).competence(step), atol=1e-12)
        assert np.array_equal(playing.predictions(step), Examiner(trace).predictions(step))
