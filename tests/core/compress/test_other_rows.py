"""A second file of rows is read as the first was."""

import numpy as np
import pandas as pd
import pytest

from casesculpt import (
    InputError,
    load,
    run,
)
from tests.conftest import FAULTS
from tests.core.data.samples import read


def test_other_rows_are_matched_by_name(tmp_path):
    data = load("wine")
    frame = pd.DataFrame(data.table.rows(), columns=data.table.headers)
    frame.iloc[::-1, ::-1].to_csv(tmp_path / "other.csv", index=False)
    other, result = load(tmp_path / "other.csv"), run(data)
    expected = result.predict(data)[::-1].tolist()
    assert result.predict(other).tolist() == result.predict(tmp_path / "other.csv").tolist() == expected
    assert run(data, test=other).evaluation().after.mean() > 0.93
    assert run(data, reference=other).X[len(data) :].tolist() == data.values[::-1].tolist()
    frame.rename(columns={"alcohol": "spirit"}).to_csv(tmp_path / "other.csv", index=False)
    with pytest.raises(InputError, match=r"lacks columns.*alcohol"):
        result.predict(load(tmp_path / "other.csv"))
    with pytest.raises(InputError, match="ndarray"):
        result.predict(data.X)


def test_another_data_set_keeps_its_own_options_and_takes_the_models_codes():
    data = read(
        "x,colour,class\n" + "".join(f"{n}.5,{['blue', 'red'][n % 2]},{'ab'[n % 2]}\n" for n in range(20))
    )
    other = read("colour\tx\nred\t1,250\nred\t-999\n", decimal="comma", missing=["-999"])
    np.testing.assert_array_equal(data.read_like(other).values, [[1.25, 1], [np.nan, 1]])


def test_libsvm_files_may_differ_in_width(cli, tmp_path):
    wide, narrow = load(FAULTS / "wide_train.svm"), FAULTS / "narrow_test.svm"
    assert wide.read_like(narrow).values[0].tolist() == [1.45, 10.417, 19.056, 0]
    assert cli("compress", wide.source, "--predict", narrow, tmp_path / "out.csv")[0] == 0
    predicted = [line.split(",")[-1] for line in (tmp_path / "out.csv").read_text().split()]
    assert predicted == ["1", "-1"] * 10
    (tmp_path / "test.svm").write_text("1 1:4 2:10 3:20\n-1 1:-3 2:10 3:20\n")
    assert "2 → 2 of 2" in cli("compress", wide.source, "--test", tmp_path / "test.svm")[1]
    assert wide.read_like(read("1 1:4 9:1\n-1 0:7 2:5\n")).values.tolist() == [[4, 0, 0, 0], [0, 5, 0, 0]]
    assert read("1 0:1 1:2\n-1 2:3\n").read_like(read("1 1:5\n-1 1:6\n")).values.tolist() == [
        [0, 5, 0],
        [0, 6, 0],
    ]
