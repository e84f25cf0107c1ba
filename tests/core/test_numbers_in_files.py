"""Numbers from the file to the file: reading, models, workspaces, review, streams and experiments."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from casesculpt import (
    Edit,
    InputError,
    Settings,
    StreamSettings,
    load,
    load_model,
    open_workspace,
    replay,
    review,
    run,
)
from casesculpt.compress import exports
from casesculpt.experiments.design import Design
from casesculpt.experiments.results import compare
from casesculpt.experiments.tables import summary, tables
from casesculpt.files.options import ImportOptions
from casesculpt.loading import from_arrays, to_predict
from casesculpt.review.exports import write_corrected
from casesculpt.workspace import Workspace, save_workspace

FIXTURES = Path(__file__).parents[1] / "fixtures"


def flats(rows=120):
    rng = np.random.default_rng(0)
    area, town = rng.integers(30, 120, rows), rng.choice(["Aix", "Bonn", "Cork"], rows)
    price = area * pd.Series(town).map({"Aix": 21, "Bonn": 26, "Cork": 17}) + rng.normal(0, 30, rows)
    return pd.DataFrame({"area": area, "town": town, "price": price.round(1)})


def in_euros(frame):
    prices = [f"{price:,.1f} €".translate({44: ".", 46: ","}) for price in frame.price]
    return "Flats to let\r\n\r\n" + frame.assign(price=prices).to_csv(
        sep=";", index=False, lineterminator="\r\n"
    )


def test_what_is_a_number():
    frame = flats().assign(stars=np.resize([1, 2, 2, 3, 3, 3, 3, 3, 3, 4, 4, 5], 120))
    assert load(frame, "price").y.tolist() == frame.price.tolist()
    assert len(load(frame, "price", bins=3).classes) == 3
    assert len((stars := load(frame, "stars")).classes) == 5 and "--outcome number" in " ".join(stars.notes)
    assert load(frame, "stars", outcome="number").y.dtype == float
    assert not load(frame.head(9), "price", outcome="class").is_numeric
    assert load(frame, outcome="number").target_column == "price"
    with pytest.raises(InputError, match=r"“Bonn” in column town, row 1, is not a number"):
        run(load(frame, "town", outcome="number"))
    with pytest.raises(InputError, match="is 5 in every row"):
        run(load(frame.assign(price=5), "price", outcome="number"))
    with pytest.raises(InputError, match="not both"):
        load(frame, "price", outcome="number", bins=3)


def test_a_number_is_guessed_only_where_something_must_be_predicted():
    data = load(flats().drop(columns="town"))
    assert data.target_column is None and data.feature_names == ["area", "price"]
    assert (to_predict(data).target_column, to_predict(data).target_is_guess) == ("price", True)


def test_rows_without_a_number_are_left_out_and_named():
    frame = flats().astype({"price": object})
    frame.loc[[3, 4], "price"] = ["", "ask"]
    data = load(frame, "price")
    assert len(run(data, Settings(test_share=0)).cases) == 118
    assert "“ask”" in " ".join(data.notes) and "2 rows have no value" in " ".join(data.notes)


@pytest.mark.parametrize("predictor", ["vote", "knn"])
def test_a_model_and_a_workspace_give_the_runs_numbers(predictor, tmp_path):
    (path := tmp_path / "flats.csv").write_bytes(in_euros(flats()).encode())
    result = run(load(path, "price"), Settings(predictor), [Edit("relabel", [0, 5], label=1234.5)])
    expected = result.model().predict(result.X)
    result.save_model(tmp_path / "m.casemodel")
    model = load_model(tmp_path / "m.casemodel")
    assert model.predict(flats()[["town", "area"]]).tolist() == expected.tolist()
    near = model.neighbours(flats().head(1))
    assert near.value @ near.share == pytest.approx(expected[0])
    with pytest.raises(InputError, match="price is a number"):
        model.predict_proba(flats())
    exports.write_predictions(model, path, tmp_path / "out.csv", explained=True)
    written = pd.read_csv(tmp_path / "out.csv", sep=";", decimal=",")
    np.testing.assert_allclose(written["predicted price"], expected)
    save_workspace(Workspace(result.sources, result), tmp_path / "w.casesculpt")
    again = open_workspace(tmp_path / "w.casesculpt").run
    assert again.evaluation().headline == result.evaluation().headline and again.target.y[5] == 1234.5
    exec(exports.script(result), copied := {})
    assert copied["kept"].tolist() == result.kept().tolist()
    with pytest.raises(InputError, match="'dear' is not one"):
        result.edited(Edit("relabel", [0], label="dear"))


def test_released_files_with_numbers_open_whole():
    folder = FIXTURES / "format-4"
    expected, saved = (
        json.loads((folder / "flats.json").read_text()),
        open_workspace(folder / "flats.casesculpt"),
    )
    assert saved.run.kept().tolist() == expected["kept"]
    assert saved.corrected.main.outcomes[:6].tolist() == expected["prices"]
    for model in (saved.run, load_model(FIXTURES / "model-2" / "flats.casemodel")):
        np.testing.assert_allclose(model.predict(pd.DataFrame(expected["rows"])), expected["predicted"])


def test_review_finds_slips_and_the_table_comes_back_as_it_was_meant(tmp_path):
    meant, typed = flats(), flats()
    meant.loc[[7, 50, 90], "price"] = (meant.price[[7, 50, 90]] // 10) * 10
    typed.price = meant.price * pd.Series({7: 10, 50: 0.1, 90: -1}).reindex(meant.index, fill_value=1)
    (path := tmp_path / "flats.csv").write_bytes(in_euros(typed).encode())
    found = review(data := load(path, "price"))
    assert sorted(found.index[:3]) == [7, 50, 90] and found.suspicion.iloc[2] > 0.5 > found.suspicion.iloc[3]
    assert found.attrs["summary"].startswith("3 of 120 values look mistyped")
    write_corrected(data.reviewed(found.suggested[:3].to_dict()), out := tmp_path / "out.csv")
    assert load(out, "price").y.tolist() == meant.price.tolist()
    pairs = zip(path.read_bytes().split(b"\r\n"), out.read_bytes().split(b"\r\n"), strict=True)
    assert [new.endswith("€".encode()) for old, new in pairs if old != new] == [True] * 3


def test_a_stream_minds_the_value_in_any_unit_and_in_one_pass(tmp_path, cli):
    data, settings = load("hills"), StreamSettings(capacity=12)
    first, other = (replay(from_arrays(data.X, times * data.y, number="h"), settings) for times in (1, 1e-4))
    assert all(
        trace.kept.tolist() == other.traces[name].kept.tolist() for name, trace in first.traces.items()
    )
    blind = replay(data, StreamSettings(capacity=12, use_classes=False))
    assert first.kept.tolist() != blind.kept.tolist()
    rising = replay(data, StreamSettings(order="class"))
    assert (np.diff(data.y[rising.ids]) >= 0).all()
    flats().to_csv(path := tmp_path / "flats.csv", index=False)
    cli("stream", path, "--target", "price", "--capacity", 8, "--out", tmp_path / "kept.csv")
    whole = replay(load(path, "price"), StreamSettings(capacity=8, held_out=0))
    assert sorted(pd.read_csv(tmp_path / "kept.csv").price) == sorted(flats().price[whole.kept])


def test_compare_sets_it_against_medoids_and_chance():
    results = compare([load("hills", size=150)], Design("whole", splits=3), ImportOptions())
    rows = {row["selector"]: row for row in summary(results)["table3"]}
    assert list(rows) == ["EnergyCompress", "Medoids", "Random", "All cases"]
    assert rows["EnergyCompress"]["error_after"] < rows["Random"]["error_after"]
    own = np.mean([results.run(trial.cell).finish().evaluation().errors[1] for trial in results.trials])
    assert rows["EnergyCompress"]["error_after"] == pytest.approx(own)
    assert not any(
        "ccuracy" in sheet.text() or "Balanced" in sheet.text() for sheet in tables(results).values()
    )
    mixed = compare(["iris", "hills"], Design(predictors=("knn",), rivals=(), splits=1))
    assert mixed.names == ["Iris"] and "not measured alike: Hills" in mixed.notes[0]
