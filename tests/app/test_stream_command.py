import io
import json

import pytest

from casesculpt import StreamSettings, load, replay
from casesculpt.stream.registry import MEASURES, METHODS
from casesculpt_app.state.streaming import suited_to
from tests.core.stream.test_passes import sorted_by_class


@pytest.fixture
def result(cli):
    def call(*arguments):
        status, out, errors = cli("stream", *arguments, "--json")
        assert status == 0, errors
        return json.loads(out)

    return call


@pytest.fixture
def piped(monkeypatch):
    return lambda text: monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


@pytest.mark.parametrize("seed", range(3))
def test_defaults_keep_every_class_of_iris(result, tmp_path, seed):
    found = result("iris", "--seed", seed, "--out", tmp_path / "kept.csv")
    kept = load(tmp_path / "kept.csv")
    assert (found["seen"], found["kept"], len(kept.classes)) == (150, len(kept), 3)


@pytest.mark.parametrize("extra", [(), ("--rivals", "swap"), ("--order", "drift", "--method", "swap")])
def test_the_printed_settings_replay_to_the_same_rows(result, extra):
    found = result("holidays", "--capacity", 9, "--length", 300, *extra)
    run = replay(load("holidays"), StreamSettings(**found["settings"]))
    assert (found["seen"], found["kept_rows"]) == (300, sorted(run.kept + 1))


def test_the_windows_capacity_and_held_out_count_give_its_rows(result):
    data = load("wine")
    shown = replay(data, suited_to(data))
    found = result("wine", "--capacity", shown.settings.capacity, "--held-out", len(shown.arrivals.held_out))
    assert found["kept_rows"] == sorted(shown.kept + 1)


def test_rivals_say_that_they_hold_rows_out(result):
    assert "25 rows are held out" in result("iris", "--rivals", "swap")["notes"][-1]
    assert result("iris", "--rivals", "swap", "--held-out", 0)["kept_rows"] == result("iris")["kept_rows"]


@pytest.mark.parametrize("order", ["shuffled", "file"])
def test_standard_input_gives_rows_as_they_came(result, piped, tmp_path, order):
    lines = sorted_by_class(300)
    piped("\n".join(lines))
    found = result("-", "--order", order, "--capacity", 7, "--out", tmp_path / "kept.csv")
    assert (tmp_path / "kept.csv").read_text().splitlines() == [
        lines[row] for row in [0, *found["kept_rows"]]
    ]
    assert found["features"] == ["x", "y", "colour"]


def test_rivals_get_the_four_measures(cli, result):
    measures = result("iris", "--rivals", "all", "--capacity", 10)["measures"]
    assert list(measures) == [*METHODS, "greedy"]
    assert all(row[name] > 0 for row in measures.values() for name in MEASURES)
    status, out, _ = cli("stream", "iris", "--rivals", "CNN-FP, rc-fp")
    assert status == 0
    assert all(word in out for word in ("Coverage", "CNN-FP", "RC-FP", "Offline greedy", "25 held-out"))


@pytest.mark.parametrize("length", [100, 200, 500, 1000])
def test_the_papers_experiment_runs(result, shared, length):
    found = result(shared / "travel.csv", "--length", length, "--rivals", "cnn-fp,rc-fp")
    assert (found["seen"], found["target"], found["distance"]) == (length, None, "gower")
    assert "JourneyCode" not in found["features"]
    assert all(0.2 < row["competence"] < 0.6 for row in found["measures"].values())
    assert result(shared / "travel.csv", "--length", length)["kept_rows"] == found["kept_rows"]


@pytest.mark.parametrize(
    ("text", "seen", "kept"),
    [("a,b\n" + "1.5,2\n" * 80, 80, {1}), ("a,b\n1,2\n", 1, {1}), ("a,b\n1.5,2\n7,1.1\n3,9\n", 3, {2, 3})],
    ids=["identical", "one row", "short"],
)
def test_odd_streams_get_a_sensible_result(result, piped, text, seen, kept):
    piped(text)
    found = result("-", "--target", "none")
    assert found["seen"] == seen
    assert found["kept"] in kept


@pytest.mark.parametrize(
    ("arguments", "text", "cause"),
    [
        (["iris", "--capacity", 0], "", "capacity"),
        (["iris", "--epsilon", 1], "", "Epsilon"),
        (["iris", "--method", "best"], "", "Unknown method"),
        (["iris", "--out", "kept.pdf"], "", "kept.pdf"),
        (["iris", "--method", "rc-fp", "--capacity", 5000], "", "2,000"),
        (["-"], "", "empty"),
        (["-"], "a,b\n", "no rows"),
    ],
)
def test_bad_input_names_its_cause(cli, piped, arguments, text, cause):
    piped(text)
    status, out, errors = cli("stream", *arguments)
    assert (status, out) == (1, "")
    assert cause in errors


def test_the_input_is_never_overwritten(cli, tmp_path):
    path, text = tmp_path / "rows.csv", "\n".join(sorted_by_class(80))
    path.write_text(text)
    assert cli("stream", path, "--out", path)[0] == 1
    assert path.read_text() == text
