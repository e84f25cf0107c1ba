import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.metrics import average_precision_score

from casesculpt import Distance, InputError, load, review
from casesculpt.review.findings import Findings
from casesculpt.review.opinions import Judges
from casesculpt.review.strays import strangeness
from tests.core.literal import awkward_table


def frame_of(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(kind=y)


def with_flips(name, share, seed=0):
    data, rng = load(name), np.random.default_rng(seed)
    y, rows = data.outcomes.copy(), rng.choice(len(data), round(share * len(data)), replace=False)
    y[rows] = (y[rows] + rng.integers(1, len(data.classes), len(rows))) % len(data.classes)
    return load(frame_of(data.X, data.classes[y]), target="kind"), rows, data.y


@pytest.mark.parametrize("name", ["wine", "breast-cancer", "digits", "rings"])
def test_flipped_labels_are_found_counted_and_put_right(name):
    data, flipped, truth = with_flips(name, 0.1)
    found = review(data)
    assert list(found) == ["label", "suggested", "suspicion"] and sorted(found.index) == [*range(len(data))]
    assert found.suspicion.is_monotonic_decreasing and found.suspicion.between(0, 1).all()
    assert found.suspicion[: 2 * len(flipped)].nunique() > 1.8 * len(flipped)
    assert average_precision_score(found.index.isin(flipped), found.suspicion) > 0.85
    assert 0.6 < found.suspicion.sum() / len(flipped) < 1.4
    assert (found.suggested[flipped] == truth[flipped]).mean() > 0.8
    assert (found.suggested == found.label)[found.suspicion < 0.25].all()


def test_the_summary_counts_or_says_why_it_cannot():
    assert review(load("wine")).attrs["summary"] == "No label is clearly wrong."
    assert review(load("wine").reviewed({3: "cultivar 3"})).attrs["summary"].startswith("1 of 178 labels is")
    assert "overlap too much" in review(load("liver-disorders")).attrs["summary"]
    assert "Too few rows" in review(load("blobs", size=20)).attrs["summary"]


@pytest.mark.parametrize("apart", [0, 0.5, 1, 2])
def test_a_rare_class_is_no_error_in_itself(apart):
    X, y = make_classification(1000, 6, weights=[0.9], flip_y=0, class_sep=apart or 1, random_state=3)
    X = X if apart else np.random.default_rng(0).normal(size=X.shape)
    found = review(load(frame_of(X, np.array(["common", "rare"])[y])))
    assert (found.suspicion[found.label == "rare"] >= 0.5).mean() < 0.05
    assert (found.label[:100] == "rare").mean() < 0.45


@pytest.mark.parametrize("members", [1, 2, 3])
def test_a_class_of_a_few_rows_is_not_accused(members):
    data = load("wine")
    y = data.y.astype(object)
    y[[5, 70, 150][:members]] = "odd"
    found = review(load(frame_of(data.X, y), target="kind"))
    assert found.suspicion[found.label == "odd"].max() < 0.25


def test_copies_of_a_wrong_row_do_not_vouch_for_it():
    data, flipped, _ = with_flips("wine", 0.05)
    thrice = load(pd.concat([frame_of(data.X, data.y)] * 3, ignore_index=True), target="kind")
    assert np.isin(review(thrice).index[: 3 * len(flipped)] % len(data), flipped).mean() > 0.8


@pytest.mark.parametrize("seed", range(6))
def test_no_judge_has_seen_the_row_or_its_kin(seed, monkeypatch):
    X, y = awkward_table(seed, 50)
    kin, calls = np.random.default_rng(seed).integers(0, 30, 50), []
    judged = Judges._judged
    monkeypatch.setattr(Judges, "_judged", lambda *given: calls.append(given[1:3]) or judged(*given))
    Judges(X.T.astype(np.float32), y, kin).opinions(seed)
    assert all({*kin[known]}.isdisjoint(kin[asked]) for known, asked in calls)
    assert (np.bincount(np.concatenate([asked for _, asked in calls])) == len(calls) // 2).all()


def test_the_classes_names_and_the_features_units_do_not_count():
    data, _, _ = with_flips("iris", 0.1)
    renamed = frame_of(data.X * 1024, pd.Series(data.y).map({"setosa": 9, "versicolor": 3, "virginica": 5}))
    first, second = review(data), review(load(renamed, target="kind"))
    np.testing.assert_allclose(first.suspicion, second.suspicion.loc[first.index], atol=1e-6)
    assert second.label.dtype == second.suggested.dtype == np.int64


def test_copies_that_disagree_and_strays_are_named():
    data = load("wine")
    rows = frame_of(data.X, data.y)
    rows.loc[178], rows.loc[179] = rows.loc[60], rows.loc[0]
    rows.loc[178, "kind"], rows.loc[100, "x0"] = "cultivar 1", 1229
    found = review(load(rows, target="kind"), kinds=True)
    assert found.kind[found.kind != ""].to_dict() == {178: "copies", 100: "stray"}
    assert found.suggested[178] == data.y[60]


def test_rows_that_are_alike_by_chance_are_no_copies():
    X = np.random.default_rng(0).integers(0, 2, (400, 3))
    y = np.where(X.sum(axis=1) + np.random.default_rng(1).normal(0, 0.7, 400) > 1.5, "a", "b")
    assert not Findings.of(load(frame_of(X, y), target="kind")).kinds["copies"].any()


@pytest.mark.parametrize("seed", range(6))
def test_the_quick_search_for_strays_is_literal(seed, monkeypatch):
    monkeypatch.setitem(strangeness.__globals__, "_SAMPLE", 100)
    X = np.random.default_rng(seed).standard_t(2, (400, 3)).round(seed % 2)
    apart = cdist(X, X) + np.diag(np.full(400, np.inf))
    away, sample = apart.min(axis=1), np.random.RandomState(seed).permutation(400)[:100]
    usual, far = np.percentile(away[sample][away[sample] > 0], [50, 90])
    wanted = np.where(away > max(far + 4 * (far - usual), 1.5 * far), away / usual, 0)
    np.testing.assert_allclose(strangeness(X, Distance.fit(X), None, seed), wanted)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(8))
def test_tiny_and_odd_tables_get_finite_scores(seed):
    X, y = awkward_table(seed, [3, 4, 7, 25][seed % 4], width=[1, 2, 40][seed % 3])
    found = review(load(frame_of(X, y.astype(str)), target="kind"), kinds=True)
    assert len(found) == len(y) and found.suspicion.between(0, 1).all()


def test_thousands_of_categories_do_not_hide_a_flip():
    rng = np.random.default_rng(0)
    rows = frame_of(X := rng.normal(size=(3000, 2)), np.where(X[:, 0] > 0, "a", "b"))
    rows["town"] = [f"town {code}" for code in rng.integers(0, 1500, len(rows))]
    rows.loc[flipped := X[:, 0].argmax(), "kind"] = "b"
    assert review(load(rows, target="kind", roles={"town": "feature"})).index[0] == flipped


def test_rows_with_no_class_are_passed_over_and_no_class_is_refused():
    assert 7 not in review(load("iris").reviewed({7: None})).index
    with pytest.raises(InputError, match="class"):
        review(load("holidays"))


def test_review_is_the_function_whatever_was_imported_first():
    code = "import casesculpt.review.findings; from casesculpt import review; print(review.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "review"
