import tracemalloc
from io import BytesIO

import numpy as np
import pytest

from casesculpt import InputError, StreamSettings, load, replay
from casesculpt.data.finding import read_chunks
from casesculpt.files.options import ImportOptions
from casesculpt.stream.disk import sorted_on_disk
from casesculpt.stream.passes import one_pass
from casesculpt.stream.settings import ORDERS


def sorted_by_class(rows):
    """Lines of a file whose later classes, and their colours, do not show in its first rows."""
    random, lines = np.random.default_rng(0), ["id,x,y,colour,label"]
    for row in range(rows):
        label = row * 4 // rows
        x, y = random.normal(5 * label, 1, 2)
        colour = ["red", "green", "blue", "grey", "pink"][label + random.integers(2)]
        lines.append(f"{row + 1},{x:.3f},{'' if row % 50 == 7 else f'{y:.2f}'},{colour},c{label}")
    return lines


def run(lines, rows, **settings):
    chunks = read_chunks(BytesIO("\n".join(lines).encode()), rows=rows)
    return one_pass(chunks, ImportOptions(), StreamSettings(**settings))


@pytest.mark.parametrize("length", [None, 430])
@pytest.mark.parametrize("method", ["sieve", "swap", "rc-fp"])
@pytest.mark.parametrize("order", ORDERS)
def test_chunks_on_disk_keep_what_a_replay_keeps(tmp_path, order, method, length):
    lines = sorted_by_class(900)
    (tmp_path / "rows.csv").write_text("\n".join(lines))
    settings = {"order": order, "method": method, "length": length, "capacity": 12, "seed": 3, "initial": 150}
    whole = replay(load(tmp_path / "rows.csv"), StreamSettings(held_out=0, rivals=(), **settings))
    done = run(lines, 110, **settings)
    assert (done.seen, done.ids.tolist()) == (length or 900, sorted(whole.kept))
    assert [",".join(row) for row in done.rows.rows()] == [lines[row + 1] for row in done.ids]


def test_a_sorted_file_keeps_every_class_unless_read_in_order():
    lines = sorted_by_class(6000)
    assert set(run(lines, 1000).rows.column(4)) == {"c0", "c1", "c2", "c3"}
    assert "hold one class (c0)" in run(lines, 1000, order="file").notes[0]


@pytest.mark.parametrize("order", ["shuffled", "file"])
@pytest.mark.parametrize(
    ("broken", "cause"), [("700,oops,1,red,c3", "oops.*row 700"), ("1,2,3,4,5,6,7", "70[01]")]
)
def test_a_broken_row_is_named(order, broken, cause):
    lines = sorted_by_class(900)
    lines[700] = broken
    with pytest.raises(InputError, match=cause):
        run(lines, 110, order=order)


def test_a_column_that_fills_up_late_is_not_left_out_unasked():
    lines = ["x,late", *(f"{row % 17}.5,{row % 9 if row >= 200 else ''}" for row in range(400))]
    with pytest.raises(InputError, match="column late, row 201, follows 100 rows"):
        run(lines, 100)
    chunks = read_chunks(BytesIO("\n".join(lines).encode()), rows=100)
    done = one_pass(chunks, ImportOptions("none", types={"late": "number"}), StreamSettings())
    assert done.head.feature_names == ["x", "late"]


@pytest.mark.parametrize("order", ORDERS)
def test_memory_does_not_grow_with_the_stream(order):
    (chunk,) = read_chunks(BytesIO("\n".join(sorted_by_class(2000)).encode()))

    def peak(chunks):
        tracemalloc.start()
        try:
            one_pass([chunk] * chunks, ImportOptions(), StreamSettings(order=order, capacity=5, initial=50))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)
    assert peak(30) < 1.4 * peak(3)


@pytest.mark.parametrize("sizes", [[1], [5, 1, 900], [700] * 6])
def test_sorting_on_disk_is_a_stable_sort(sizes):
    records = np.zeros(sum(sizes), [("key", float), ("id", int)])
    records["key"], records["id"] = (
        np.random.default_rng(0).integers(0, 200, len(records)),
        range(len(records)),
    )
    batches = list(sorted_on_disk(np.split(records, np.cumsum(sizes)[:-1]), 300))
    assert np.concatenate(batches).tolist() == sorted(records.tolist())
    assert max(map(len, batches)) < 900
