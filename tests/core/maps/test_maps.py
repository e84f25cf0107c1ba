from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import maximum_filter, minimum_filter
from sklearn.decomposition import PCA

from casesculpt import Settings, View, load, run
from casesculpt.compress.examining import Examiner
from casesculpt.compress.runs import prepare
from casesculpt.data.sources import Sources
from casesculpt.maps import opening
from casesculpt.maps.decision import DecisionMap, Grid, agreement
from casesculpt.maps.picture import Field, Paint, draw
from casesculpt.maps.projection import Projection
from casesculpt.maps.regions import Canvas, Regions
from casesculpt.space.base import Placed

PAINT = Paint(
    np.eye(3)[np.arange(256) % 3] * 255,
    np.full(3, 255.0),
    np.zeros(3),
    0.2,
    0.5,
    np.linspace((255, 0, 0), (0, 0, 255), 256),
)


def prepared(name, **settings):
    return prepare(Sources(load(name)), Settings(**settings))


def test_pca_pixels_lie_on_the_principal_plane():
    result = prepared("wine")
    projection, vectors = result.project(View()), result.space.distance.vectors(result.X)
    pca = PCA(2).fit(vectors[result.train])
    on_plane = result.space.distance.vectors(projection.cases_at(projection.xy))
    np.testing.assert_allclose(on_plane, pca.inverse_transform(pca.transform(vectors)), atol=1e-8)


@pytest.mark.parametrize("kind", ["pca", "lda", "features"])
def test_two_features_make_an_exact_map(kind):
    result = prepared("moons")
    projection = result.project(View(kind))
    assert projection.is_exact
    np.testing.assert_allclose(projection.cases_at(projection.xy), result.X, atol=1e-9)


@pytest.mark.parametrize("kind", ["pca", "lda", "tsne"])
def test_test_rows_shape_no_view(kind):
    result = prepared("iris")
    X, y = result.X.copy(), result.target.y.copy()
    X[result.test], y[result.test] = 99, 0
    other, first = (
        Projection.fit(View(kind), Placed(result.space, X), replace(result.target, y=y), result.train),
        result.project(View(kind)),
    )
    np.testing.assert_allclose(other.xy[result.train], first.xy[result.train], atol=1e-9)
    np.testing.assert_allclose(other.cases_at(first.xy[:9]), first.cases_at(first.xy[:9]), atol=1e-6)


def test_pixels_of_categorical_data_hold_real_categories():
    result = prepare(Sources(load("zoo", types={"legs": "category", "hair": "category"})), Settings())
    projection = result.project(View())
    cases = projection.cases_at(Grid(projection, projection.bounds, (9, 9)).points)
    assert result.space.distance.levels.any()
    for column in np.flatnonzero(result.space.distance.levels):
        assert set(cases[:, column]) <= set(result.X[result.train, column])


@pytest.mark.parametrize("predictor", ["knn", "coat", "ctcoat"])
def test_maps_and_territory_equal_refitted_models(predictor):
    result = run(load("iris"), Settings(predictor=predictor))
    projection, model = result.project(View()), result.problem.predictor
    grid = Grid(projection, projection.bounds, (30, 40))
    decisions, cases = DecisionMap(model, grid, result.trace.alive(0)), projection.cases_at(grid.points)
    for step in (100, 3, 4, 95):
        alive, case = result.trace.alive(step), result.trace.order[-5]
        without = alive & (np.arange(len(alive)) != case)
        for mask, left_out in ((alive, None), (without, case)):
            exact = model.keeping(mask).answers(cases).reshape(30, 40)
            assert (model.cases_.target.answers(scores := decisions.scores(alive, left_out)) == exact).all()
            is_inland = maximum_filter(exact, 3) == minimum_filter(exact, 3)  # Borders are rounded off.
            assert (Field.of(scores, model).winner == exact)[is_inland].all()

    canvas, regions = Canvas(projection.bounds, (200, 150), PAINT), Regions(projection)
    case = np.nanargmax(Examiner(result.trace).competence(step))
    without = alive & (np.arange(len(alive)) != case)
    plain, hatched = (regions.picture(model, alive, canvas, True, held)[0] for held in (None, case))
    coarse = regions._coarse
    pictures = [
        draw(Field.of(coarse.scores(mask), model), coarse.grid.presence, canvas.size, PAINT)
        for mask in (alive, without)
    ]
    territory, marked = pictures[0].winner != pictures[1].winner, (plain != hatched).any(axis=2)
    near = territory | np.roll(territory, 1, 0) | np.roll(territory, 1, 1)
    assert marked[territory].mean() > 0.2 and not marked[~near].any()


def test_the_picture_shows_the_model_the_right_way_up():
    result = prepared("moons")
    projection, model = result.project(View("features")), result.problem.predictor
    grid, (left, bottom, width, height) = Grid(projection, projection.bounds, (120, 160)), projection.bounds
    field = Field.of(DecisionMap(model, grid, model.cases_.initial).scores(model.cases_.initial), model)
    picture = draw(field, grid.presence, (400, 300), PAINT)
    columns, rows = ((projection.xy - (left, bottom + height)) * (400 / width, -300 / height)).astype(int).T
    assert (result.target.labels[picture.winner[rows, columns]] == model.predict(result.X)).mean() > 0.98
    assert (picture.pixels[rows, columns, 2::-1].argmax(axis=1) == picture.winner[rows, columns]).all()


def test_agreement_counts_each_predicted_class_alike():
    assert agreement(np.zeros(10, int), np.array([0] * 9 + [2])) == 0.5


def opening_agreement(source, splits):
    results = [prepare(Sources(load(source)), Settings(seed=seed)) for seed in range(splits)]
    return np.mean([opening.best_view(result, opening.quick_view(result))[1] for result in results])


@pytest.mark.parametrize("name", ["iris", "wine", "breast-cancer", "digits", "spirals"])
def test_the_opening_view_agrees_with_the_model(name):
    assert opening_agreement(name, 1 if name == "digits" else 3) >= 0.85


def test_learning_in_the_view_makes_the_map_exact():
    result = run(load("wine"), replace(Settings(), learn_in=View("lda")))
    assert result.X.shape[1] == 2 and result.project(View("features")).is_exact
