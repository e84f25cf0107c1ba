import numpy as np
import pytest

from casesculpt import Settings, View, load
from casesculpt.compress.runs import prepare
from casesculpt.data.sources import Sources
from casesculpt.maps.decision import DecisionMap, Grid
from casesculpt.maps.outlines import outline
from casesculpt.maps.picture import Paint

PAINT = Paint(np.zeros((256, 3)), np.zeros(3), np.zeros(3), 0.1, 0.3, np.zeros((256, 3)))


def crossings(points, ring):
    """A ray to the right of each point, edge by edge."""
    (x, y), (x1, y1), (x2, y2) = points.T[:, :, None], ring[:-1].T, ring[1:].T
    return (((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / np.where(y1 == y2, 1, y2 - y1))).sum(
        axis=1
    )


@pytest.mark.parametrize(
    ("data", "predictor", "k"), [("checkerboard", "knn", 2), ("zoo", "knn", 1), ("iris", "coat", 7)]
)
@pytest.mark.parametrize("kept", [1, 9, 1000])
def test_each_pixel_lies_in_the_area_of_its_class_alone(data, predictor, k, kept):
    run = prepare(Sources(load(data)), Settings(predictor, k))
    projection, alive = run.project(View()), np.arange(len(run.train)) < kept
    grid = Grid(projection, projection.bounds, (50, 70))
    field = DecisionMap(run.problem.predictor, grid, alive).field(alive)
    winners = field.draw(grid.presence, (120, 90), PAINT).winner
    points = np.stack(np.meshgrid((np.arange(120) + 0.5) / 120, 1 - (np.arange(90) + 0.5) / 90), -1).reshape(
        -1, 2
    )
    covered = np.zeros((len(points), len(run.target.labels)), bool)
    for colour, rings in outline(field, PAINT, True).areas:
        covered[:, colour] = sum(crossings(points, ring) for ring in rings) % 2
    assert (covered == np.eye(covered.shape[1], dtype=bool)[winners.ravel()]).all(axis=1).mean() > 0.985
