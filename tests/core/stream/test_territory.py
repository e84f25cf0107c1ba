import numpy as np
import pytest

from casesculpt import StreamSettings, load, replay
from casesculpt.loading import from_arrays
from casesculpt.maps.opening import quick_view
from casesculpt.maps.picture import Paint
from casesculpt.maps.regions import Canvas
from casesculpt.space.views import View
from casesculpt.stream.ordering import shuffle_keys

# Colour i tints channel i % 3, so a pixel's brightest channel tells its colour.
PAINT = Paint(
    np.resize(255 * np.eye(3), (256, 3)),
    np.zeros(3),
    np.zeros(3),
    0.5,
    0.5,
    np.linspace((255, 0, 0), (0, 0, 255), 256),
)
SIDE = 120


def colours(territory, members, points):
    left, bottom, width, height = rect = territory.projection.bounds
    pixels = territory.picture(members, Canvas(rect, (SIDE, SIDE), PAINT))
    across, up = ((points - (left, bottom)) / (width, height) * SIDE).astype(int).T
    return pixels[SIDE - 1 - up, across, 2::-1].argmax(axis=1)


def retrieved(run, members, X):
    return members[run.space.distance(X, run.X[members]).argmin(axis=1)]


def test_an_exact_map_shows_the_class_of_the_nearest_kept_case():
    run = replay(load("moons"), StreamSettings(capacity=12, rivals=()))
    territory = run.territory(quick_view(run)[0])
    assert territory.projection.is_exact
    assert territory.agreement(run.kept) == 1
    expected = run.dataset.outcomes[retrieved(run, run.kept, run.X)]
    assert (colours(territory, run.kept, run.X) == expected).mean() > 0.97


def test_without_classes_a_case_keeps_its_colour_as_others_arrive():
    run = replay(from_arrays(load("moons").X, None), StreamSettings(capacity=12, rivals=()))
    territory, some = run.territory(quick_view(run)[0]), run.kept[4:9]
    assert not territory.by_class
    own = colours(territory, some, run.X[some])
    assert len(set(own)) > 1
    assert (own == colours(territory, run.kept, run.X[some])).all()


def test_agreement_is_judged_on_rows_that_did_not_shape_the_view():
    run = replay(from_arrays(load("wine").X, None), StreamSettings(capacity=15, rivals=()))
    territory = run.territory(run.project(View("pca")))
    rows, projection = territory.judged, territory.projection
    assert not np.isin(rows, projection.training).any()
    on_map = retrieved(run, run.kept, projection.cases_at(projection.xy[rows]))
    assert territory.agreement(run.kept) == (on_map == retrieved(run, run.kept, run.X[rows])).mean() < 1


def test_with_categories_the_agreement_is_that_of_the_picture():
    run = replay(load("holidays", target="Transport", size=900), StreamSettings(capacity=15, rivals=()))
    territory = run.territory(run.project(View("pca")))
    rows = territory.judged
    assert not territory.projection.is_plane
    really = run.dataset.outcomes[retrieved(run, run.kept, run.X[rows])]
    right = colours(territory, run.kept, territory.projection.xy[rows]) == really
    by_class = np.mean([right[really == code].mean() for code in np.unique(really)])
    assert territory.agreement(run.kept) == pytest.approx(by_class, abs=0.08)


def test_the_rows_stay_put_when_the_stream_changes():
    iris = load("iris")
    first, second = (
        replay(iris, settings).project(View("pca")).xy
        for settings in (StreamSettings(), StreamSettings(order="class", length=60, method="swap"))
    )
    assert np.array_equal(first, second)


def test_shuffling_does_not_follow_the_numbers_that_made_the_data():
    keys = shuffle_keys(StreamSettings())(np.zeros((500, 1)), np.full(500, -1))
    assert abs(np.corrcoef(keys, np.random.default_rng(0).random(500))[0, 1]) < 0.2
