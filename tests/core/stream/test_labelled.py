import numpy as np
import pytest

from casesculpt import SieveStreaming, StreamSettings, load, replay
from casesculpt.choices import DISTANCES
from casesculpt.loading import from_arrays
from casesculpt.space.distance import Distance
from casesculpt.stream.labelled import LabelledDistance, with_rare_classes_repeated


def kept_classes(dataset, **settings):
    run = replay(dataset, StreamSettings(rivals=(), held_out=0, **settings))
    return len(set(dataset.outcomes[run.kept]))


@pytest.mark.parametrize("kind", DISTANCES)
def test_another_class_doubles_the_typical_distance(kind):
    X = np.random.default_rng(0).normal(size=(5, 3))
    plain = Distance.fit(X, kind, "standard")
    apart = plain(X, X)
    labelled, cases = LabelledDistance.extending(plain, apart[0, 1]), np.c_[X, [0, 1, 0, 0, 0]]
    assert labelled(cases, cases)[0] == pytest.approx(apart[0] * [1, 2, 1, 1, 1])


def test_every_class_gets_its_least_share_of_the_evaluation_set():
    labels = np.repeat([-1, 0, 1, 2], [1, 119, 2, 30])
    sample = with_rare_classes_repeated(np.arange(120), labels)
    assert np.bincount(labels[sample] + 1).tolist() == [1, 119, 10, 10]
    assert len(set(sample)) == 120 + 2 + 10


@pytest.mark.parametrize("seed", range(3))
def test_rare_classes_among_the_others_are_kept(seed):
    y = np.repeat([0, 1, 2, 3], [2900, 90, 9, 1])
    dataset = from_arrays(np.random.default_rng(seed).normal(size=(len(y), 3)), y)
    assert kept_classes(dataset, capacity=12, seed=seed) == 4
    assert kept_classes(dataset, capacity=12, seed=seed, use_classes=False) < 4


def test_letter_keeps_its_26_classes(shared):
    assert kept_classes(load(shared / "large" / "letter.csv", "letter"), length=4000) == 26


def test_the_estimator_itself_ignores_classes():
    data = load("iris")
    with_y, without = (SieveStreaming(5).fit(data.X, y, X_eval=data.X[::3]) for y in (data.y, None))
    assert with_y.sample_indices_.tolist() == without.sample_indices_.tolist()
