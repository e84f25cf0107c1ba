from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from casesculpt.scenes.crowding import MOST_THUMBNAILS, SIDES, apart, thumbnails_at


def test_thumbnails_shrink_in_a_crowd_and_then_give_way_to_marks():
    grid = np.indices((20, 20)).reshape(2, -1).T - 10.0
    sides = [thumbnails_at(grid * pitch, 1)[0] for pitch in (100, 30, 14, 3)]
    assert sides == [SIDES[0], 36, SIDES[-1], 0]
    assert thumbnails_at(np.arange(2.0 * MOST_THUMBNAILS + 2).reshape(-1, 2) * 100, 1)[0] == 0


def test_of_copies_the_first_gets_the_thumbnail():
    places = np.arange(20.0).reshape(10, 2) * 100
    assert thumbnails_at(np.vstack([places, places[:1]]), 1)[1].tolist() == list(range(10))


@given(st.lists(st.tuples(st.integers(-2, 12), st.integers(-2, 12)), max_size=30))
def test_labels_stay_inside_and_apart_and_none_is_dropped_needlessly(corners):
    def cells(box):
        return {(x, y) for x in range(box[0], box[2]) for y in range(box[1], box[3])}

    area, boxes = (0, 0, 12, 12), [(x, y, x + 4, y + 2) for x, y in corners]
    placed = apart([[box] for box in boxes], [], area)
    assert not any(cells(one) & cells(other) for one, other in combinations(placed.values(), 2))
    free = cells(area).difference(*map(cells, placed.values()))
    assert all(cells(box) <= cells(area) for box in placed.values())
    assert not any(cells(box) <= free for box in boxes)
