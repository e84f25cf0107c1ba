import subprocess
import sys

import numpy as np
import pytest

from casesculpt import InputError, load
from casesculpt.data.catalogue import BUILT_IN


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_set_is_ready_to_use(name):
    dataset = load(name)
    assert dataset.source == name
    assert np.isfinite(dataset.X).all()
    assert len(dataset.feature_names) == len(dataset.columns) - 1
    assert not dataset.target_is_guess
    assert (len(dataset.target.group_names) > 1) == BUILT_IN[name].has_classes
    assert dataset.is_numeric == BUILT_IN[name].is_numeric


@pytest.mark.parametrize("name", ["moons", "rings", "spirals", "blobs", "checkerboard"])
def test_shapes_can_be_learnt_until_they_overlap(name):
    from sklearn.model_selection import cross_val_score
    from sklearn.neighbors import KNeighborsClassifier

    def accuracy(**controls):
        dataset = load(name, **controls)
        return cross_val_score(KNeighborsClassifier(7), dataset.X, dataset.y, cv=4).mean()

    assert accuracy() > 0.92
    assert accuracy(overlap=1) < 0.87


def test_controls():
    clean, noisy = load("moons", size=200, seed=3), load("moons", size=200, seed=3, label_noise=0.1)
    np.testing.assert_array_equal(clean.X, noisy.X)
    assert (clean.y != noisy.y).sum() == 20
    assert not np.array_equal(clean.X, load("moons", size=200, seed=4).X)
    for name, controls in [("moons", {"size": 0}), ("moons", {"overlap": 2}), ("iris", {"size": 50})]:
        with pytest.raises(InputError, match=next(iter(controls))):
            load(name, **controls)


def test_drifting_clusters_move():
    dataset = load("drift")
    for label in dataset.classes:
        points = dataset.X[dataset.y == label]
        assert np.linalg.norm(points[:50].mean(axis=0) - points[-50:].mean(axis=0)) > 3


def test_names_are_loose_and_a_file_wins(tmp_path, monkeypatch):
    assert load("Breast Cancer").source == load("breast_cancer").source == "breast-cancer"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "iris").write_text("a,class\n1,x\n2,y\n")
    (tmp_path / "wine").mkdir()
    assert (len(load("iris")), len(load("wine"))) == (2, 178)


def test_the_catalogue_and_options_are_light():
    code = "import sys, casesculpt.data.catalogue, casesculpt.files.options; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


# scikit-learn's iris has Fisher's values in the two rows that the UCI copy has wrong.
@pytest.mark.parametrize("name", [name for name, entry in BUILT_IN.items() if entry.paper and name != "iris"])
def test_shipped_sets_are_faithful(shared, name):
    def by_class(dataset):
        complete = ~np.isnan(dataset.values).any(axis=1)
        rows = dataset.values.round(6)
        return sorted(
            sorted(rows[complete & (dataset.outcomes == code)].tolist()) for code in set(dataset.outcomes)
        )

    reference = load(shared / "uci" / f"{name.replace('cancer', 'cancer-diagnostic')}.csv")
    assert by_class(load(name)) == by_class(reference)
