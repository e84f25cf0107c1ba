import json
import zipfile
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

from casesculpt import Edit, InputError, Settings, View, load, open_workspace, run
from casesculpt.compress import exports, recipes
from casesculpt.compress.examining import Examiner
from casesculpt.compress.reports import summary
from casesculpt.scenes.frames import Frames
from casesculpt.workspace import Workspace, save_workspace
from tests.core.data.samples import read
from tests.core.saved import meaning

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def orchard(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "orchard.csv"
    rows = [
        f"Tree {i};{rng.normal(3 + i % 3):.2f};{'' if i == 7 else f'{rng.normal(i % 3):.1f}'};"
        f"{rng.choice(['sun', 'shade'])};{['apple', 'Pear', '=plum'][i % 3]}"
        for i in range(48)
    ]
    path.write_text("name;height;girth;site;fruit\n" + "\n".join(rows).replace(".", ","))
    return path


def edited_run(path, **settings):
    first = run(load(path, "fruit"), Settings(**settings))
    cases = first.cases
    edits = [
        Edit("pin", cases[:1], 9),
        Edit("relabel", cases[1:2], 4, "apple"),
        Edit("pin", cases[1:2], 5),
        Edit("delete", cases[2:4], 6),
    ]
    return run(first.dataset, first.settings, edits)


def assert_same_frames(first, second, projection, again):
    np.testing.assert_array_equal(projection.xy, again.xy)
    assert second.kept().tolist() == first.kept().tolist() and second.edits == first.edits
    for step in (0, 5, 7, first.step, first.trace.steps):
        ours, theirs = Frames(first, projection).frame(step), Frames(second, again).frame(step)
        np.testing.assert_allclose(ours.competence, theirs.competence, atol=1e-10)
        assert ours.predicted.tolist() == theirs.predicted.tolist()
        assert (ours.next_row, ours.evaluation.headline, ours.agreement) == (
            theirs.next_row,
            theirs.evaluation.headline,
            theirs.agreement,
        )


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"predictor": "coat", "recipe": "paper", "stop": 9},
        {"learn_in": View("lda"), "weights": (1.0, 2.0, 0.5), "stop": 0.5},
    ],
)
def test_a_workspace_reopens_to_the_same_frames_without_the_file(orchard, tmp_path, settings):
    first = edited_run(orchard, **settings)
    projection = first.project(View("tsne"))
    save_workspace(
        Workspace(first.sources, first, projection, pages={"compress": {"step": 3}}),
        tmp_path / "w.casesculpt",
    )
    orchard.unlink()
    opened = open_workspace(tmp_path / "w.casesculpt")
    assert_same_frames(first, opened.run, projection, opened.projection)
    assert opened.run.settings == first.settings and opened.pages == {"compress": {"step": 3}}


def test_a_workspace_outlives_the_default_recipe(orchard, tmp_path, monkeypatch):
    first = edited_run(orchard)
    projection = first.project(View())
    save_workspace(Workspace(first.sources, first, projection), tmp_path / "w.casesculpt")
    monkeypatch.setitem(
        recipes.RECIPES, "recommended", replace(recipes.RECOMMENDED, margin=0.9, class_weight_power=1)
    )
    opened = open_workspace(tmp_path / "w.casesculpt")
    assert_same_frames(first, opened.run, projection, opened.projection)


def test_names_can_be_left_out(orchard, tmp_path):
    first = edited_run(orchard)
    save_workspace(Workspace(first.sources, first), tmp_path / "w.casesculpt", anonymous=True)
    with zipfile.ZipFile(tmp_path / "w.casesculpt") as archive:
        everything = b"".join(map(archive.read, archive.namelist()))
    assert b"Tree" not in everything and str(tmp_path).encode() not in everything
    assert open_workspace(tmp_path / "w.casesculpt").run.kept().tolist() == first.kept().tolist()


def test_format_1_still_opens():
    """Never regenerate this fixture: it stands for the files that users saved."""
    expected, opened = (
        json.loads((FIXTURES / "format-1.json").read_text()),
        open_workspace(FIXTURES / "format-1.casesculpt"),
    )
    frame = Frames(opened.run, opened.projection).frame(opened.pages["compress"]["step"])
    assert opened.run.kept().tolist() == expected["kept"]
    assert frame.predicted.tolist() == expected["predicted"]
    assert [text for _, text in opened.sources.preview(7)] == expected["row 8"]
    np.testing.assert_allclose(frame.competence[frame.alive], expected["competence"], atol=1e-10)
    np.testing.assert_allclose(opened.projection.xy[0], expected["first place"])


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        index = json.loads(old.read("workspace.json"))
        change(index)
        new.writestr("workspace.json", json.dumps(index))
        new.writestr("main.jsonl", old.read("main.jsonl"))
    return target


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda index: index.update(format=99), "newer CaseSculpt"),
        (lambda index: index.pop("tables"), "damaged"),
        (lambda index: index["run"]["train"].append(9999), "damaged"),
        (lambda index: index["run"]["events"].append(9999), "damaged"),
        (lambda index: index["run"]["references"].append(9999), "damaged"),
        (lambda index: index["run"]["places"].pop(), "damaged"),
        (lambda index: index["run"].update(references=[]), "damaged"),
        (lambda index: index["run"]["train"].append(10**30), "damaged"),
        (lambda index: index["run"]["edits"][0]["rows"].append(9999), "damaged"),
        (lambda index: index["run"]["events"].__setitem__(-1, index["run"]["events"][-2]), "damaged"),
        (lambda index: index["run"]["settings"].update(predictor="oracle"), "damaged"),
    ],
)
def test_a_wrong_workspace_names_the_cause(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        open_workspace(rewritten(FIXTURES / "format-1.casesculpt", tmp_path / "w.casesculpt", change))


@pytest.mark.parametrize("seed", range(25))
def test_a_corrupt_workspace_is_refused_or_intact(tmp_path, seed):
    raw, rng = bytearray((FIXTURES / "format-1.casesculpt").read_bytes()), np.random.default_rng(seed)
    place = rng.integers(len(raw))
    raw[place] ^= 0x55
    (tmp_path / "w.casesculpt").write_bytes(raw[:place] if seed % 3 == 0 else raw)
    try:
        kept = open_workspace(tmp_path / "w.casesculpt").run.kept().tolist()
    except InputError as error:
        assert "damaged" in str(error)
    else:
        assert kept == json.loads((FIXTURES / "format-1.json").read_text())["kept"]


@pytest.mark.parametrize(
    "settings", [{}, {"predictor": "ctcoat", "learn_in": View(), "seed": 4}, {"recipe": recipes.PAPER}]
)
def test_the_copied_script_keeps_the_same_rows(orchard, settings):
    first, names = edited_run(orchard, **settings), {}
    exec(exports.script(first), names)
    assert names["kept"].tolist() == first.kept().tolist()


def test_exports_hold_what_the_run_does(orchard, tmp_path):
    result = edited_run(orchard)
    exports.write_kept(result, tmp_path / "kept.csv")
    kept, relabelled = load(tmp_path / "kept.csv", "fruit").table.rows(), result.cases[1]
    originals = [result.dataset.table.row(row) for row in result.kept()]
    originals[result.kept().tolist().index(relabelled)][-1] = "apple"
    assert kept == originals

    exports.write_influences(result, tmp_path / "influences.csv", 8)
    matrix = np.loadtxt(tmp_path / "influences.csv", delimiter=",", skiprows=1, usecols=range(1, 37))
    np.testing.assert_allclose(
        matrix[1:] @ matrix[0], Examiner(result.trace).competence(8)[result.trace.alive(8)], atol=1e-12
    )

    exports.write_cases(result, tmp_path / "cases.xlsx", 8, result.project(View()).xy)
    cases = load(tmp_path / "cases.xlsx", "role")
    assert cases.class_counts == {
        "deleted": 36 - len(result.kept(8)),
        "kept": len(result.kept(8)),
        "test": 12,
    }

    exports.write_predictions(result.takeaway(), orchard, tmp_path / "predicted.csv")
    assert load(tmp_path / "predicted.csv").table.column(5) == result.model().predict(result.X).tolist()


def test_new_numbers_take_the_tables_decimal_mark(orchard, tmp_path):
    result = edited_run(orchard)
    xy = result.project(View()).xy
    exports.write_cases(result, tmp_path / "cases.csv", 0, xy)
    cases = load(tmp_path / "cases.csv", "fruit")
    for name, values in (("height", result.X[:, 0]), ("map x", xy[:, 0])):
        np.testing.assert_allclose(cases.values[:, cases.feature_names.index(name)], values)


def test_a_test_files_own_names_are_left_out_too(orchard, tmp_path):
    data = load(orchard, "fruit")
    (tmp_path / "test.csv").write_text(
        "owner,height,girth,site,fruit\nSecret,3.5,1.5,sun,apple\nSecret,4.5,2.5,sun,Pear\n"
    )
    first = run(data, test=data.read_like(tmp_path / "test.csv"))
    save_workspace(Workspace(first.sources, first), tmp_path / "w.casesculpt", anonymous=True)
    with zipfile.ZipFile(tmp_path / "w.casesculpt") as archive:
        assert b"Secret" not in archive.read("test.jsonl")
    np.testing.assert_array_equal(open_workspace(tmp_path / "w.casesculpt").run.X, first.X)


def test_an_edit_of_a_row_that_is_now_a_test_row_is_saved(orchard, tmp_path):
    first = run(load(orchard, "fruit"))
    edited = first.edited(Edit("relabel", first.test[:2], 0, "apple")).finish()
    save_workspace(Workspace(first.sources, edited), tmp_path / "w.casesculpt")
    assert open_workspace(tmp_path / "w.casesculpt").run.edits[0].rows == tuple(first.test[:2])


SAVED = {
    f"{path.parent.name}/{name}": expected
    for path in sorted(FIXTURES.glob("format-*/expected.json"))
    for name, expected in json.loads(path.read_text("utf-8")).items()
}


@pytest.mark.parametrize("name", SAVED)
def test_a_released_format_keeps_its_meaning_however_such_files_are_now_read(name, tmp_path):
    """Never regenerate these fixtures either. Saving one again must not change it."""
    opened = open_workspace(FIXTURES / f"{name}.casesculpt")
    assert meaning(opened) == SAVED[name]
    save_workspace(opened, tmp_path / "again.casesculpt")
    assert meaning(open_workspace(tmp_path / "again.casesculpt")) == SAVED[name]


@pytest.mark.parametrize(
    "name",
    [
        "tick_boxes.csv",
        "cased_labels.arff",
        "quoted_question_mark.arff",
        "orange_missing.tab",
        "repeated_record_id.csv",
        "wide_train.svm",
    ],
)
def test_what_a_format_declares_is_saved(name, tmp_path):
    data = load(FIXTURES / "faults" / name)
    result = run(data, test=data.read_like(FIXTURES / "faults" / name))
    saved = Workspace(result.sources, result, result.project(View()))
    save_workspace(saved, tmp_path / "no suffix")
    assert meaning(open_workspace(tmp_path / "no suffix")) == meaning(saved)
    with pytest.raises(InputError, match="is a workspace"):
        load(tmp_path / "no suffix")


def test_groups_are_numbered_where_names_are_left_out(tmp_path):
    rows = "".join(f"Secret {row // 4},{row * 0.37 % 5:.2f},{'ab'[row // 4 % 2]}\n" for row in range(80))
    first = run(read("patient,x,kind\n" + rows))
    save_workspace(Workspace(first.sources, first), tmp_path / "w.casesculpt", anonymous=True)
    with zipfile.ZipFile(tmp_path / "w.casesculpt") as archive:
        assert b"Secret" not in b"".join(map(archive.read, archive.namelist()))
    assert open_workspace(tmp_path / "w.casesculpt").sources.main.groups.tolist() == [
        row // 4 for row in range(80)
    ]


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 1)):
            yield from places_in(value[key], (*path, key))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("odd", [None, [], {}, -1, 0, 10**30, 1e308, "x"], ids=repr)
def test_any_odd_value_in_a_workspace_is_refused_or_harmless(tmp_path, odd):
    with zipfile.ZipFile(FIXTURES / "format-1.casesculpt") as archive:
        paths = list(places_in(json.loads(archive.read("workspace.json"))))[1:]
    refused = 0
    for *parents, last in paths:

        def change(index, parents=parents, last=last):
            reduce(getitem, parents, index)[last] = odd

        try:
            opened = open_workspace(
                rewritten(FIXTURES / "format-1.casesculpt", tmp_path / "w.casesculpt", change)
            )
            if opened.run:
                summary(opened.run.finish())
                Frames(opened.run, opened.projection or opened.run.project(View())).frame(opened.run.step)
        except InputError:
            refused += 1
    assert refused > len(paths) / 4
