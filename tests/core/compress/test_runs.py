"""The one entry, its stop rules, its refusals and what it achieves."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from casesculpt import (
    KNN,
    SVM,
    Cancelled,
    CoAT,
    CtCoAT,
    EnergyCompress,
    InputError,
    Settings,
    ShrinkingKNN,
    load,
    run,
    work,
)
from casesculpt.compress.examining import Examiner
from casesculpt.compress.reports import notes_on
from casesculpt.compress.runs import Split, prepare
from casesculpt.data.sources import Sources
from casesculpt.data.split import held_out, stratified
from casesculpt.errors import TooLarge
from casesculpt.files.reading import table_from_text
from casesculpt.loading import from_arrays, loaded
from tests.core import literal
from tests.core.compress.test_definitions import assert_run_is_literal, twin_of


def table(text, **options):
    from casesculpt.files.options import ImportOptions

    return loaded(table_from_text(text), ImportOptions(**options))


@pytest.mark.parametrize("predictor", ["knn", "coat", "ctcoat"])
def test_test_rows_steer_nothing(predictor):
    data = load("wine")
    first = run(data, Settings(predictor=predictor))
    X, y = data.X.copy(), data.y.copy()
    X[first.test], y[first.test] = X[first.test] * -50, np.roll(y[first.test], 17)
    second = prepare(Sources(from_arrays(X, y)), first.settings, first.split).finish()
    assert second.trace.order.tolist() == first.trace.order.tolist()
    assert second.kept().tolist() == first.kept().tolist()


def test_a_class_or_category_seen_only_in_test_rows_changes_nothing():
    text = "x,colour,kind\n" + "".join(
        f"{i % 7 + i / 50},{'red' if i % 3 else 'blue'},{'pq'[i % 7 > 3]}\n" for i in range(40)
    )
    data = table(text, target="kind")
    odd = data.read_like(table_from_text("x,colour,kind\n1,green,a\n5,red,q\n"))
    settings = Settings(predictor="coat", test_share=0)
    with_test = run(data, settings, test=odd)
    assert with_test.trace.order.tolist() == run(data, settings).trace.order.tolist()
    assert with_test.evaluation().test.counts().tolist() == [0, 1, 1]


@given(st.lists(st.integers(1, 30), min_size=1, max_size=6), st.floats(0, 0.95), st.integers(0, 99))
def test_splits_are_stratified_and_leave_every_class_a_row(counts, share, seed):
    y = np.repeat(np.arange(len(counts)), counts)
    taken = np.bincount(y[held_out(y, share, seed)], minlength=len(counts))
    assert (taken < counts).all()
    assert taken.sum() == min(np.ceil(share * len(y) - 1e-9), len(y) - len(counts))
    sample = np.bincount(y[stratified(y, len(counts) + 3, seed)])
    assert sample.all() and sample.sum() == min(len(counts) + 3, len(y))


def test_a_group_stays_on_one_side():
    data = table(
        "patient,x,kind\n" + "".join(f"p{i // 4},{i * 0.37 % 5},{'ab'[i // 4 % 2]}\n" for i in range(80)),
        roles={"patient": "group"},
    )
    result = run(data)
    assert 12 <= len(result.test) <= 28
    assert not set(data.groups[result.test]) & set(data.groups[result.train])


@pytest.mark.parametrize("recipe", ["paper", "recommended"])
@pytest.mark.parametrize("seed", range(4))
def test_stop_rules_are_as_defined(recipe, seed):
    X, y = literal.awkward_table(seed, 60)
    trace = EnergyCompress(KNN(3), recipe).fit(X, y).trace_
    steps = [s for s in range(60) if recipe == "paper" or len(set(y[trace.alive(s)])) == len(set(y))]
    by_size = [s for s in steps if recipe == "paper" or 60 - s > 3]
    if recipe == "recommended":
        plain, counts = trace.plain_accuracy, np.bincount(y)
        holds = plain >= plain[0] - (plain[0] * (1 - plain[0]) / 60) ** 0.5 - 1e-12
        gains = trace.accuracy > trace.accuracy[0] + (1 / counts).sum() ** 0.5 / len(counts)
        steps = [s for s in by_size if holds[s] or gains[s]]
    best, lowest = trace.accuracy[steps].max(), trace.loss[steps].min()
    assert trace.choose("best").step == max(s for s in steps if trace.accuracy[s] >= best - 1e-12)
    assert trace.choose("one_se").step == max(
        s for s in steps if trace.accuracy[s] >= best - (best * (1 - best) / 60) ** 0.5 - 1e-12
    )
    assert trace.choose("loss").step == max(s for s in steps if trace.loss[s] <= lowest + 1e-12)
    assert [trace.choose(size).step for size in (20, 0.25, 999, 1)] == [40, 45, 0, by_size[-1]]


def test_the_fitted_model_keeps_a_class_that_ran_out():
    X, y = literal.awkward_table(1, 30)
    model = EnergyCompress(CoAT(), "paper", stop=1).fit(X, y)
    assert model.energies(X).shape == (30, 3)
    assert (model.predict(X) == y).mean() == pytest.approx(model.trace_.accuracy[model.step_])


def test_the_next_change_is_the_next_step_with_other_predictions():

    for predictor in (KNN(3), CoAT(), CtCoAT()):
        trace = EnergyCompress(predictor).fit(*literal.awkward_table(1, 50)).trace_
        predictions = [Examiner(trace).predictions(step).tolist() for step in range(51)]
        for step in range(50):
            assert trace.next_change(step) == next(
                (s for s in range(step, 51) if predictions[s] != predictions[step]), 50
            )


def test_results_do_not_depend_on_the_number_of_cores(monkeypatch):
    X, y = literal.awkward_table(1, 700)
    fits = []
    for cores in (1, 5):
        monkeypatch.setattr(work, "CORES", cores)
        fits.append(EnergyCompress(CtCoAT()).fit(X, y).trace_)
    assert np.array_equal(fits[0].order, fits[1].order) and np.array_equal(fits[0].loss, fits[1].loss)


def test_progress_is_reported_and_can_cancel():
    heard = []

    def progress(stage, done):
        heard.append(done)
        if stage == "Deleting cases" and done > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        EnergyCompress().fit(*literal.awkward_table(1, 100), progress=progress)
    assert 0.5 < max(heard) < 0.6


def test_a_pickled_model_works_its_competences_out_again():
    model = EnergyCompress(CoAT()).fit(*literal.awkward_table(0, 40))
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(model)).trace_.competence(9), model.trace_.competence(9), atol=1e-12
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,class\n1.5,a\n2.5,a\n3.1,a\n", "only one class"),
        ("x,class\n1,a\n1,b\n1,a\n1,b\n", "no usable column"),
        ("x,class\n1.5,a\n2.5,b\n", "at least 3"),
        ("x,class\n1.5,a\ninf,b\n3.5,a\n2.2,b\n", "infinite"),
    ],
)
def test_unusable_tables_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        run(table(text, target="class"))


@pytest.mark.parametrize("predictor", ["knn", "coat", "ctcoat", "ap", "svm-rbf", "logistic"])
def test_a_tiny_table_with_a_constant_column_and_a_lone_row_works(predictor):
    data = table(
        "x,same,class\n1.1,7,a\n1.4,7,a\n1.9,7,a\n4.2,7,b\n4.4,7,b\n4.9,7,b\n9.5,7,c\n", target="class"
    )
    result = run(data, Settings(predictor=predictor, k=50))
    assert set(data.y[result.kept()]) == {"a", "b", "c"}
    assert ("all of them vote" in " ".join(notes_on(result))) == (predictor == "knn")


def test_a_large_k_takes_fewer_cases():
    X, y = np.zeros((146_001, 1)), np.arange(146_001) % 2
    with pytest.raises(TooLarge, match="k = 100 takes at most 146,000 cases"):
        EnergyCompress(KNN(100)).fit(X, y)
    assert KNN(1).max_cases == KNN().max_cases == 1_000_000


def test_a_refusal_for_size_says_what_sample_would_do():
    data = load("moons", size=900)
    with pytest.raises(TooLarge, match="at most 300 cases") as refusal:
        run(data, Settings(predictor="logistic"))
    sampled = prepare(Sources(data), Settings(predictor="logistic", sample=refusal.value.limit))
    assert len(sampled.cases) == 300
    assert any("150 training rows are set aside" in note for note in notes_on(sampled))


def test_a_sampled_reference_set_is_announced():
    notes = notes_on(prepare(Sources(load("moons", size=2000)), Settings(predictor="coat")))
    assert notes == ["The reference set is a sample: 1,000 of 1,500 rows."]


def test_a_rare_class_gains_on_average():
    sets = [load("pima"), load("breast-cancer")]
    assert np.mean([rare_class_gain(data, seed) for data in sets for seed in range(10)]) >= 0.03


def test_a_rare_class_gains_on_average_with_ionosphere_too(shared):
    sets = [load("pima"), load("breast-cancer"), load(shared / "uci/ionosphere.csv")]
    assert np.mean([rare_class_gain(data, seed) for data in sets for seed in range(10)]) >= 0.03


def rare_class_gain(data, seed):
    """Balanced test accuracy gained when the training rows are thinned to 95/5."""
    rare, train = np.bincount(data.outcomes).argmin(), np.flatnonzero(~held_out(data.outcomes, 0.25, seed))
    common, scarce = (
        train[data.outcomes[train] != rare],
        np.random.default_rng(seed).permutation(train[data.outcomes[train] == rare]),
    )
    train = np.sort(np.concatenate([common, scarce[: round(len(common) / 19)]]))
    split = Split(train, train[:0], np.setdiff1d(np.arange(len(data)), train))
    outcome = prepare(Sources(data), Settings(), split).finish().evaluation()
    assert outcome.kept.all()
    return outcome.balanced_accuracy(outcome.after) - outcome.balanced_accuracy(outcome.before)


def suspects_auroc(data, seed):
    rng, y = np.random.default_rng(seed), data.outcomes.copy()
    flipped = np.isin(np.arange(len(y)), rng.choice(len(y), len(y) // 10, replace=False))
    y[flipped] = (y[flipped] + rng.integers(1, len(data.classes), flipped.sum())) % len(data.classes)
    return roc_auc_score(flipped, EnergyCompress().fit(scale(data.X), y).suspicion_)


@pytest.mark.parametrize("name", ["wine", "breast-cancer", "digits"])
def test_suspicion_finds_flipped_labels(name):
    data = load(name)
    assert np.mean([suspects_auroc(data, seed) for seed in range(2)]) >= 0.95


def svm_fit_share(monkeypatch, recipe):
    data, fits, refit = load("breast-cancer"), [], SVM.refit
    rows = np.random.default_rng(0).permutation(len(data))[: 200 if recipe == "paper" else 299]
    monkeypatch.setattr(SVM, "refit", lambda self, members: fits.append(1) or refit(self, members))
    cases = len(EnergyCompress(SVM(n_jobs=1), recipe).fit(scale(data.X[rows]), data.y[rows]).trace_.order)
    assert cases == 200
    return len(fits) / (cases * (cases + 1) / 2)


@pytest.mark.parametrize("recipe", ["paper", "recommended"])
def test_an_svm_run_skips_most_fits(monkeypatch, recipe):
    assert svm_fit_share(monkeypatch, recipe) <= 0.25


def test_shrinking_k_is_literal():
    def energies(X, y, t, classes):
        return literal.knn(3 if len(X) >= 24 else 1)(X, y, t, classes)

    X, y = literal.awkward_table(0, 42)
    model = EnergyCompress(ShrinkingKNN(3), "paper").fit(X[:30], y[:30], X[30:], y[30:])
    assert_run_is_literal(model, twin_of(model, energies, X, y, 30))


def test_shrinking_k_says_which_k_the_kept_rows_need():
    result = run(load("iris"), Settings(predictor="knn-shrinking"))
    assert "At the chosen step k is 1. Use that k with the kept rows." in notes_on(result)
    plain = replace(result.problem.cases, initial=result.trace.alive(result.step))
    assert (KNN(1).fit_cases(plain).predict(result.X) == result.model().predict(result.X)).all()
    for step in range(result.trace.steps):
        case = result.trace.order[step]
        assert Examiner(result.trace).consequences(
            step, case
        ).influence @ result.trace.weights() == pytest.approx(
            Examiner(result.trace).competence(step)[case], abs=1e-12
        )


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (lambda i: f"{40 + i % 20}%" if i % 2 else f"0.{40 + i % 20}", "no % sign"),
        (lambda i: "<0.5" if i % 9 == 0 else f"{1 + i * 0.137:.3f}", "“<0.5” in column crp, row 1"),
        (lambda i: f"{i + 1}00 g" if i % 2 else f"{i + 1}.5 kg", "same unit"),
    ],
)
def test_ambiguous_measurements_are_refused_rather_than_misread(cells, cause):
    text = "crp,x,class\n" + "".join(f"{cells(i)},{i % 7}.5,{'ab'[i % 2]}\n" for i in range(80))
    with pytest.raises(InputError, match=cause):
        run(table(text))
    assert run(table(text, roles={"crp": "ignored"})).dataset.feature_names == ["x"]


def test_the_estimator_takes_a_mask_of_pins_even_when_it_sets_rows_aside():
    X, y = literal.awkward_table(1, 24)
    assert {18, 19, 20, 21, 22, 23} <= set(
        EnergyCompress(SVM()).fit(X, y, pinned=np.arange(24) > 17).sample_indices_
    )


def test_the_estimator_names_what_would_spoil_it():
    X, y = literal.awkward_table(1, 24)
    with pytest.warns(UserWarning, match="all of them vote"):
        trace = EnergyCompress(KNN(60)).fit(X, y).trace_
    with pytest.raises(InputError, match="Unknown stop rule"):
        trace.choose("Loss")
    for factor in (1e160, 1e-170):
        with pytest.raises(InputError, match="Rescale"):
            EnergyCompress().fit(X * factor, y)
